"""Rules that are written in numpy, as a model in plain expressions: they are called once, on `symbols`.

The engine then needs no numpy to play them, and one model serves the cells of a sweep.
"""

from collections.abc import Callable, Iterator, Mapping
from contextvars import copy_context
from functools import partial
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np

from sims.dice.draw import VALUE, Draw, joint, nested, prefixed
from sims.engine.handwritten.contract import Stepwise, Varied
from sims.engine.handwritten.steps import in_order, kind_in
from sims.engine.handwritten.symbols import Symbol, outcome
from sims.engine.model.arithmetic.algebra import add, negated, select, truth
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.arithmetic.nodes import UNBOUNDED, Number, Var
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import STEPS
from sims.engine.model.program import Carried, Drawn, Gain, If, Loop, Model, Roll, Statement
from sims.rows import Columns

MAX_WAYS = 1000  # that the rolls of a step may fall in, to be listed


class _Watched(Mapping[str, Any]):
    """The values of parameters, which notes those that are read."""

    def __init__(self, values: Mapping[str, Any], read: set[str]) -> None:
        self._values, self._read = values, read

    def __getitem__(self, name: str) -> Any:
        self._read.add(name)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def translated(rules: Stepwise, opened: frozenset[str]) -> Model | None:
    """With as many of these parameters left open as can be. None if the rules do what symbols cannot follow."""
    opened = frozenset(name for name in opened if type(rules[name]) is int)
    return _translated(rules, opened, listed=False) or copy_context().run(_translated, rules, opened, listed=True)


def _translated(rules: Stepwise, opened: frozenset[str], listed: bool) -> Model | None:
    while True:
        translation, model = _Translation(rules, opened, listed), None
        try:
            model = translation.model()
        except Exception:  # if the fault is the rules' own, they will raise it again on real columns
            translation.fixed |= translation.lately_read
        if opened.isdisjoint(translation.fixed):
            return model
        opened -= translation.fixed


class _Translation:
    """If the rolls are `listed`, numpy may do anything with them alone, such as look them up in a table."""

    def __init__(self, rules: Stepwise, opened: frozenset[str], listed: bool) -> None:
        self.listed = listed
        self.inputs = {name: Var(name, "i") for name in sorted(opened)}
        self.fixed: set[str] = set()  # the parameters that cannot be left open
        self.lately_read: set[str] = set()
        symbols = {name: Symbol(variable, False, is_column=False) for name, variable in self.inputs.items()}
        self.rules = rules.holding(_Watched(rules.settings, self.fixed))
        self._open = rules.holding(_Watched(rules.settings | symbols, self.lately_read))
        self.examples: dict[Var, Any] = {variable: rules[name] for name, variable in self.inputs.items()}

    def _called(self, rule: str, *arguments: Any) -> Any:
        self.lately_read.clear()
        return getattr(self._open, rule)(*arguments)

    def model(self) -> Model:
        rules, body = self.rules, list[Statement]()
        if self.inputs:
            rules.refusal()
            for name in rules.metrics:
                Measure(rules, name)
        start = self._called("start")
        if isinstance(start, Draw):
            start = self._roll(rules.start(), body, lambda fields: fields)
        first = {name: _number(value) for name, value in start.items()}
        tallies, state = (STEPS, *rules.tallies), {name: Var(name, "i") for name in first}
        if (starts := self._goes_on(first)) is False:
            return Model(self.inputs, tuple(body), first, tallies)
        self.examples |= zip(state.values(), evaluated(list(first.values()), self.examples), strict=True)
        round_, following = self._round(state)
        carried = tuple(Carried(state[name], first[name], following[name]) for name in state)
        loop = Loop(carried, tuple(round_), self._goes_on(following), self._goes_on(state))
        ends = {name: select(starts, following[name], first[name]) for name in state}
        return Model(self.inputs, (*body, loop if starts is True else If(starts, (loop,))), ends, tallies)

    def _goes_on(self, state: Mapping[str, Number]) -> Any:
        return negated(truth(Symbol.of(self._called("over", _columns(state))).value))

    def _round(self, state: Mapping[str, Var]) -> tuple[list[Statement], dict[str, Number]]:
        body, rolled = list[Statement](), dict[str, Any]()
        self.lately_read.clear()
        rolls = self.rules.rolls(_columns(state))
        if self.listed:
            rolled = self._every_way(rolls, body)
        else:
            for name, roll in rolls.items():
                rolled |= self._roll(roll, body, partial(prefixed, name))
        if self._called("plans", _columns(state)) or self._called("options", _columns(state), nested(rolled)):
            raise TypeError("Choices are left to numpy.")
        changed, gains = self._called("step", _columns(state), nested(rolled), SimpleNamespace())
        if changed.keys() - state.keys() or gains.keys() - {STEPS, *self.rules.tallies}:
            raise TypeError("Not in the state.")
        gains = dict.fromkeys(self.rules.tallies, 0) | {STEPS: 1} | gains
        body += [Gain(tally, _number(amount)) for tally, amount in gains.items()]
        following = {name: _number(changed.get(name, variable)) for name, variable in state.items()}
        outcome.set(None)
        return body, following

    def _every_way(self, rolls: Mapping[str, Any], body: list[Statement]) -> Columns:
        if any(isinstance(roll, Varied) or roll.cut is not None for roll in rolls.values()):
            raise TypeError("They cannot be listed.")
        if not 1 < (ways := prod(map(len, rolls.values()))) <= MAX_WAYS:
            raise TypeError("They fall in too many ways.")
        whole, row = joint(**rolls), Var("outcome", "i", (0, ways - 1))
        body.append(Roll((row,), Drawn(lambda: Draw({VALUE: np.arange(ways)}, whole.chances, whole.throw))))
        outcome.set(row)
        return {name: one.astype(np.int64) if one.dtype.kind == "i" else one for name, one in whole.outcomes.items()}

    def _roll(self, roll: Any, body: list[Statement], named: Callable[[Any], Any]) -> dict[str, Symbol]:
        keys = [Symbol.of(key).value for key in roll.keys] if isinstance(roll, Varied) else []
        make: Callable[..., Draw] = roll.make if isinstance(roll, Varied) else lambda: roll
        if isinstance(roll, Varied):
            self.fixed.update(self.inputs)  # `make` may read any of them later
        draw, outputs = make(*(np.asarray(key).item() for key in evaluated(keys, self.examples))), {}
        for field, column in named(draw.outcomes).items():
            known = not isinstance(roll, Varied) and draw.cut is None and column.min() < column.max()
            outputs[field] = Var(field, kind_in(column), (int(column.min()), int(column.max())) if known else UNBOUNDED)
            self.examples[outputs[field]] = column[0].item()
        body.append(Roll(tuple(outputs.values()), Drawn(partial(in_order, make, list(draw.outcomes))), tuple(keys)))
        return {field: Symbol.of(variable) for field, variable in outputs.items()}


def _columns(state: Mapping[str, Number]) -> SimpleNamespace:
    return SimpleNamespace(**{name: Symbol(value, False) for name, value in state.items()})


def _number(value: Any) -> Any:
    return add(Symbol.of(value).value, 0)
