"""Rules that are written in numpy, as a model with one loop whose expressions call them.

It serves for whatever `translation` cannot follow, and for a trace.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from sims.dice.draw import Draw, nested, prefixed
from sims.engine.handwritten.contract import Choice, Stepwise, Varied
from sims.engine.handwritten.steps import (
    as_state,
    in_order,
    in_sight,
    is_over,
    kind_in,
    open_options,
    opening,
    settled,
    stepped,
)
from sims.engine.model.arithmetic.algebra import call, lookup, negated, select
from sims.engine.model.arithmetic.nodes import Kind, Number, Var
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import STEPS
from sims.engine.model.program import (
    OBJECTIVE,
    Carried,
    Choose,
    Drawn,
    Gain,
    If,
    Loop,
    Model,
    Named,
    Option,
    Options,
    Roll,
    Statement,
)
from sims.errors import OddsmithError
from sims.rows import Array, Columns, spread, take

Rule = Callable[[Columns, int], Mapping[Any, Any]]  # of some columns, and their length


def as_model(rules: Stepwise, seen: bool = False) -> Model:
    """With `seen`, each choice says what is in sight."""
    return _Builder(rules, seen).model()


class _Builder:
    """It plays the rules on a few first states, to learn the names and kinds of what they give."""

    def __init__(self, rules: Stepwise, seen: bool) -> None:
        self.rules, self.seen = rules, seen
        self.body: list[Statement] = []
        self.examples: dict[Number, Array] = {}
        self.size = 0

    def model(self) -> Model:
        rules, start = self.rules, opening(self.rules)
        first = {name: Var(name, kind_in(column * 1)) for name, column in start.outcomes.items()}
        body: list[Statement] = [Roll(tuple(first.values()), Drawn(lambda: start))]
        states = as_state(start.outcomes, len(start))
        going = np.flatnonzero(~is_over(rules, states, len(start)))[:1]
        if not len(going):
            return Model({}, tuple(body), first, (STEPS, *rules.tallies))
        self.size, examples = 1, take(states, going)
        while True:  # a variable that starts whole may come to hold fractions
            state = {name: Var(name, kind_in(column)) for name, column in examples.items()}
            self.body, self.examples = [], {state[name]: column for name, column in examples.items()}
            following = self._round(state or {"": Var("nothing", "i")})
            wider = [name for name in state if following[name].kind == "f" != state[name].kind]
            if not wider:
                break
            examples |= {name: examples[name] * 1.0 for name in wider}

        self.examples |= {first[name]: column for name, column in take(states, going).items()}
        starts, again = self._goes_on(first), self._goes_on(following)
        carried = tuple(Carried(state[name], first[name], following[name]) for name in state)
        body.append(If(starts, (Loop(carried, tuple(self.body), again, self._goes_on(state)),)))
        ends = {name: select(starts, following[name], first[name]) for name in state}
        aim = None
        if any(isinstance(statement, Choose) for statement in self.body):
            aim, ends[OBJECTIVE] = self._objective({**ends})
        return Model({}, tuple(body), ends, (STEPS, *rules.tallies), aim)

    def _goes_on(self, state: Mapping[str, Any]) -> Any:
        return negated(self._calls(lambda columns, size: {"": is_over(self.rules, columns, size)}, state)[""])

    def _round(self, state: dict[str, Var]) -> dict[str, Any]:
        rules, rolled = self.rules, dict[str, Var]()
        plans = self._choices(lambda seen: rules.plans(SimpleNamespace(**seen)), state)
        seen = state | plans
        for name, roll in rules.rolls(SimpleNamespace(**self._example(seen))).items():
            rolled |= self._roll(name, roll, seen)

        def split(columns: Columns) -> tuple[Columns, Columns]:
            return {name: columns[name] for name in seen}, {name: columns["." + name] for name in rolled}

        def options(columns: Columns) -> Mapping[str, Choice]:
            before, dice = split(columns)
            return rules.options(SimpleNamespace(**before), nested(dice))

        known = seen | {"." + name: variable for name, variable in rolled.items()}
        picks = self._choices(options, known)

        def step(columns: Columns, size: int) -> dict[Any, Any]:
            picked = {name: columns[":" + name] for name in picks}
            after, gains = stepped(rules, {name: columns[name] for name in state}, *split(columns), picked, size)
            return {**after} | {(tally,): amount for tally, amount in gains.items()}

        changed = self._calls(step, known | {":" + name: pick for name, pick in picks.items()})
        self.body += [Gain(name[0], amount) for name, amount in changed.items() if isinstance(name, tuple)]
        return {name: changed[name] for name in state}

    def _roll(self, name: str, roll: Draw | Varied, seen: Mapping[str, Any]) -> dict[str, Var]:
        keys: Sequence[Any] = ()
        if isinstance(roll, Varied):

            def keyed(columns: Columns, size: int) -> dict[int, Any]:
                varied = self.rules.rolls(SimpleNamespace(**columns))[name]
                assert isinstance(varied, Varied)
                return dict(enumerate(varied.keys))

            keys = tuple(self._calls(keyed, seen).values())
        make = roll.make if isinstance(roll, Varied) else lambda: roll
        draw = make(*(self.examples[key].item() for key in keys))
        outputs = {field: Var(field, kind_in(column)) for field, column in prefixed(name, draw.outcomes).items()}
        self.examples |= {one: column[:1] for one, column in zip(outputs.values(), draw.outcomes.values(), strict=True)}
        table = Drawn(partial(in_order, make, list(draw.outcomes)))
        self.body.append(Roll(tuple(outputs.values()), table, tuple(keys)))
        return outputs

    def _choices(self, offer: Callable[[Columns], Mapping[str, Choice]], known: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._choice(name, one, offer, known) for name, one in offer(self._example(known)).items()}

    def _choice(
        self, name: str, choice: Choice, offer: Callable[[Columns], Mapping[str, Choice]], known: Mapping[str, Any]
    ) -> Any:
        def plain(columns: Columns) -> Columns:
            return {path.lstrip("."): column for path, column in columns.items()}

        def pick(columns: Columns, size: int) -> dict[str, Any]:
            return {"": settled(self.rules, name, offer(columns)[name], plain(columns), size)}

        def opens(columns: Columns, size: int) -> dict[int, Any]:
            if list((offered := offer(columns)[name]).options) != list(choice.options):
                raise OddsmithError(f"The choice {name} must always list the same options, with where each is open.")
            return dict(enumerate(open_options(name, offered, plain(columns), size)[1].T))

        if name in self.rules.stated or choice.picked is not None:
            return self._calls(pick, known)[""]
        labels, place = tuple(choice.options), Var(name, "i", (0, len(choice.options) - 1))
        tests = tuple(self._calls(opens, known).values())
        shown = self._calls(lambda columns, size: in_sight(self.rules, plain(columns)), known) if self.seen else {}
        seen = {word: Named(value) for word, value in shown.items()}
        self.body.append(
            Choose((Options(name, place, tests, tuple(Option(one, str(one)) for one in labels)),), seen=seen)
        )
        picked = lookup(place, list(map(int, labels)))
        self.examples[picked] = np.array([labels[[self.examples[test][0] for test in tests].index(True)]], np.int64)
        return picked

    def _objective(self, ends: Mapping[str, Any]) -> tuple[dict[str, float], Any]:
        text, more_is_better = self.rules.aim()
        measure, sign = Measure(self.rules, text), 1.0 if more_is_better else -1.0
        none = {name: np.zeros(0, np.int64) for name in ends}
        if (form := measure.linear(none)) is None:
            raise OddsmithError(
                f"Best play cannot aim at {text!r}. An objective is a number or a yes/no of the last state, plus "
                "totals times fixed numbers; to aim at anything else, keep that total in the state."
            )

        def worth(*columns: Any) -> Array:
            state = dict(zip(ends, np.broadcast_arrays(*map(np.atleast_1d, columns)), strict=True))
            size = len(next(iter(state.values())))
            values, ended = np.zeros(size), is_over(self.rules, state, size)  # a metric need make sense only at an end
            values[ended] = sign * getattr(measure.linear(take(state, ended)), "rest", 0)
            return values

        return {name: sign * rate for name, rate in form.rates.items()}, call(worth, list(ends.values()), "f")

    def _example(self, known: Mapping[str, Any]) -> Columns:
        return {name: self.examples[value] for name, value in known.items()}

    def _calls(self, rule: Rule, known: Mapping[str, Any]) -> dict[Any, Any]:
        """A node for each thing that a rule gives. The rule is run once for all of them."""
        names, last = list(known), [([], {})]  # type: list[str], list[tuple[list[bytes], Mapping[Any, Any]]]

        def part(key: Any, kind: Kind, *given: Any) -> Array:
            size = next((column.size for column in given if getattr(column, "size", 1) != 1), 1)
            columns = [one if getattr(one, "shape", ()) == (size,) else np.full(size, one) for one in given]
            before, results = last[0]
            if (now := [column.tobytes() for column in columns]) != before:
                results = rule({name: column.copy() for name, column in zip(names, columns, strict=True)}, size)
                last[0] = now, results
            result = spread(results[key], size)
            if kind_in(result) == "f" != kind:
                raise OddsmithError(f"{self.rules.name} gives fractions where it first gave whole numbers.")
            return result.astype({"b": bool, "i": np.int64, "f": float}[kind])

        nodes = {}
        for key, value in rule(self._example(known), self.size).items():
            example = spread(value, self.size)
            nodes[key] = call(partial(part, key, kind_in(example)), list(known.values()), kind_in(example))
            self.examples[nodes[key]] = example
        return nodes
