"""One play-through with real dice, so that a designer can see that the rules are as meant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import eq, ge, mul, not_
from typing import Any

import numpy as np

from sims.dice.hand import Hand
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.search.walk import failure
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.fractions import tidy_number, true_sum
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order
from sims.engine.model.compiled import Compiled, Wanted
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import (
    Binomial,
    Block,
    Check,
    Choose,
    Dice,
    Drawn,
    Gain,
    If,
    Loop,
    Named,
    Note,
    Pick,
    Repeated,
    Roll,
    Subprogram,
    Table,
    Weights,
)
from sims.engine.sample.game import stream
from sims.engine.sample.odds import as_counts
from sims.errors import NotAllowed
from sims.rows import Array

MAX_STEPS = 1000
MAX_SIDES = 1300  # of a die that stands for a pick
MAX_SHOWN = 100  # throws of one roll whose faces are shown

_TYPES = {"b": bool, "i": int, "f": float}
_PLAIN: dict[str, Callable[..., Any]] = {
    "ge": ge,
    "eq": eq,
    "not": not_,
    "min": min,
    "max": max,
    "and": lambda *tests: all(tests),
    "select": lambda test, a, b: a if test else b,
}


@dataclass(frozen=True)
class Line:
    text: str
    line: int  # in the rules
    depth: int  # of calls


@dataclass(frozen=True)
class Trace:
    """`lines` tell the play. `states` has the variables of the outermost loops, at the start and after each round."""

    procedure: Procedure
    lines: list[Line]
    states: list[dict[str, Any]]
    steps: int  # rounds of loops
    metrics: dict[str, Any] | None  # None if it was stopped

    @property
    def finished(self) -> bool:
        return self.metrics is not None


def trace(procedure: Procedure, seed: int = 0, max_steps: int = MAX_STEPS, hand: Hand | None = None) -> Trace:
    """With dice from the seed, or from `hand`. Play is stopped after `max_steps` rounds of its loops."""
    compiled = procedure.compiled(narrate=True)
    if compiled.refusal:
        raise NotAllowed(compiled.refusal)
    rng = stream(procedure, seed)
    play = _Play(compiled, inputs_of(procedure, compiled), rng, hand, max_steps)
    with np.errstate(all="ignore"):
        finished = play.block(compiled.narrated, outermost=True)
        metrics = {name: play.shown(named) for name, named in compiled.narrated_metrics.items()} if finished else None
    if play.hand.shown:
        play.lines.append(Line(" ".join(play.hand.shown), 0, 0))
    return Trace(procedure, play.lines, play.states, play.steps, metrics)


def narrated(play: Trace) -> list[str]:
    """Its lines, with those inside a call indented."""
    return ["  " * line.depth + line.text for line in play.lines]


def _worked_out(node: Node, args: list[Any]) -> Any:
    """Python's own arithmetic is ten times quicker than numpy's on one number, and the same on whole ones."""
    if node.op == "sum" and node.kind == "i":
        return sum(map(mul, node.data[0], args), node.data[1])
    if node.op in _PLAIN and float not in map(type, args):
        return _PLAIN[node.op](*args)
    return np.asarray(operation(node)(*(np.array([arg]) for arg in args))).item()


class _Play:
    def __init__(
        self, compiled: Compiled, inputs: Mapping[str, Any], rng: np.random.Generator, hand: Hand | None, max_steps: int
    ) -> None:
        self.compiled, self.inputs, self.rng, self.max_steps = compiled, inputs, rng, max_steps
        self.hand = Hand(hand.face if hand else lambda sides: int(rng.integers(sides)) + 1)
        self.lines: list[Line] = []
        self._pool: list[Any] = []  # the faces of a pool that are not yet counted
        self._headings: list[Line] = []  # that wait for a line to come under them
        self.states: list[dict[str, Any]] = []
        self.steps, self.tables = 0, Tables()
        self._variables: dict[Node, Any] = {variable: inputs[name] for name, variable in compiled.inputs.items()}
        self._variables |= dict.fromkeys(compiled.tallies.values(), 0)
        self._worked: dict[Node, Any] = {}  # in this round

    def value(self, number: Number) -> Any:
        if not isinstance(number, Node):
            return number
        worked = self._worked
        if number in worked:
            return worked[number]
        for node in in_order([number], worked):
            if not isinstance(node, Var):
                args = [worked[arg] if isinstance(arg, Node) else arg for arg in node.args]
                worked[node] = _TYPES[node.kind](_worked_out(node, args))
            elif node in self._variables or node.meaning is None:
                # A variable of a branch that was not taken may have any value.
                worked[node] = _TYPES[node.kind](self._variables.get(node, 0))
            else:
                worked[node] = self.value(node.meaning)
        return worked[number]

    def values(self, numbers: Sequence[Number]) -> list[Any]:
        return [tidy_number(self.value(number)) for number in numbers]

    def shown(self, named: Named) -> Any:
        value = tidy_number(self.value(named.value))
        return named.words[value] if named.words else value

    def _set(self, variables: Sequence[Var], values: Sequence[Any]) -> None:
        self._variables.update(zip(variables, values, strict=True))
        if any(variable in self._worked for variable in variables):
            self._worked = {}

    def block(self, block: Block, outermost: bool = False) -> bool:
        """Whether play came to its end, rather than being stopped."""
        for statement in block:
            match statement:
                case Roll():
                    thrown = self._thrown(statement.table, self.values(statement.keys))
                    self._set(statement.outputs, thrown[: len(statement.outputs)])  # a call's objective comes last
                case Pick():
                    self._set([statement.output], self._thrown(Weights(), self.values(statement.weights)))
                case Choose():
                    self._set([side.output for side in statement.sides], self._picks(statement))
                case Check() if self.value(statement.bad):
                    raise failure(statement, self.values(statement.values))
                case Gain() if statement.tally in self.compiled.tallies:
                    tally = self.compiled.tallies[statement.tally]
                    self._set([tally], [true_sum(self._variables[tally], self.value(statement.amount))])
                case Note():
                    self._tell(statement)
                case If():
                    if not self.block(statement.then if self.value(statement.test) else statement.otherwise, outermost):
                        return False
                case Loop():
                    if not self._loop(statement, outermost):
                        return False
        return True

    def _tell(self, note: Note) -> None:
        if text := note.text(self.values(note.values), self.hand.shown):
            self._headings = [line for line in self._headings if line.depth < note.depth]
            self._headings += [Line(line, note.line, note.depth) for line in text.splitlines()]
            if self.hand.shown or not note.heading:
                self.lines += self._headings
                self._headings, self.hand.shown = [], []

    def _loop(self, loop: Loop, outermost: bool) -> bool:
        variables = [one.variable for one in loop.carried]
        values, again = [self.value(one.first) for one in loop.carried], True
        while True:
            if outermost:
                self.states.append({one.name: tidy_number(value) for one, value in zip(variables, values, strict=True)})
            if not again or self.steps >= self.max_steps:
                return not again
            self.steps += 1
            self._set(variables, values)
            if not self.block(loop.body):
                return False
            values, again = [self.value(one.next) for one in loop.carried], self.value(loop.again)

    def _thrown(self, table: Table, keys: list[Any]) -> Sequence[Any]:
        match table:
            case Dice():
                return list(table.draw(keys).throw(self.hand).values())
            case Drawn():
                return list(table.make(*keys).throw(self.hand).values())
            case Binomial() if table.die is not None:
                return [self._showing(table, keys[0])]
            case Weights():
                return [self._by_hand(np.array(keys) / sum(keys))]
            case Repeated() if keys[0] <= MAX_SHOWN:
                return [sum(self._thrown(table.table, keys[1:])[0] for _ in range(keys[0]))]
            case Subprogram() if not table.solved:
                self._set(list(table.model.inputs.values()), keys)
                self.block(table.model.body)
                return [self.value(end) for end in table.model.ends.values()]
        outcomes = self.tables[table]
        first, count = outcomes.rows(keys, 1)
        row = first + self._place(outcomes.chances[first : first + count])
        return [column[row].item() for column in outcomes.columns]

    def _showing(self, table: Binomial, dice: int) -> int:
        """A pool is thrown when its first face is asked about. Its other faces follow, from the top down."""
        left = self._pool
        if table.face == table.die.values[-1]:
            faces, chances = table.die.values.tolist(), table.die.chances
            if faces == list(range(1, len(faces) + 1)) and np.ptp(chances) == 0:
                left = self.hand.roll(dice, len(faces))
            else:
                left = [faces[self._by_hand(chances)] for _ in range(dice)]
                self.hand.shown += [f"pool {left}"] * bool(left)
        self._pool = [face for face in left if face != table.face]
        return dice - len(self._pool)

    def _by_hand(self, chances: Array) -> int:
        """A place among them: by a die whose faces are shared out in order, if one will do."""
        possible = chances.nonzero()[0]
        counts = as_counts(chances[possible], MAX_SIDES) if len(possible) <= MAX_SHOWN else None
        if counts is None:
            return self._place(chances)
        return int(possible[counts.cumsum().searchsorted(self.hand.face(int(counts.sum())))])

    def _place(self, chances: Array) -> int:
        sums = chances.cumsum()
        return int(sums.searchsorted(self.rng.random() * sums[-1], "right"))

    def _picks(self, choose: Choose) -> Sequence[int]:
        open_options = [np.flatnonzero(self.values(side.open[: self.value(side.limit)])) for side in choose.sides]
        # A choice that makes no difference to the objective is not in the strategy.
        if all(len(options) == 1 for options in open_options) or not (places := self._strategy.places(choose)):
            return [int(options[0]) for options in open_options]
        state = [np.array([self.value(number)]) for number in places[0]]
        chances = self._strategy.chances(choose, state, 1)[0]
        return [int(place) for place in np.unravel_index(self._place(chances.ravel()), chances.shape)]

    @cached_property
    def _strategy(self) -> Strategy:
        return Strategy.of_either_model(self.compiled.model, Wanted(), self.inputs, Budget(), self.tables)
