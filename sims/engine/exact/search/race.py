"""Recognises rules in which the same roll is added up until it reaches a target, such as hours of crafting."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.search.walk import Gains, Lookup, Walk
from sims.engine.model.arithmetic.algebra import add, multiply, subtract, terms_of
from sims.engine.model.arithmetic.evaluation import Code
from sims.engine.model.arithmetic.nodes import Node, Number, kind_of, variables_of
from sims.engine.model.blocks import walk
from sims.engine.model.program import Loop, Model, Pick, Roll
from sims.rows import Array, spread


@dataclass(frozen=True)
class Race:
    """Play ends with the first round after which the gains add up to `target` or more. Some gain is above 0."""

    gains: Array  # whole numbers, none below 0
    chances: Array
    is_cut: bool
    target: int
    tallies: Mapping[str, tuple[Any, Any]]  # what each has before the first round, and what each round adds
    ends: Mapping[str, Any]  # those that do not depend on the rolls


@dataclass(frozen=True)
class _Shape:
    """Play goes on while `direction` times the roll's only variable, after its `move`, is below `goal`."""

    roll: Location
    direction: int
    move: Number
    goal: Number
    limit: Number  # past which the variable is not moved, times the direction
    each_round: Mapping[str, Number]
    ends: Mapping[str, Number]

    @cached_property
    def code(self) -> Code:
        roots = [self.move, self.goal, self.limit, *self.each_round.values(), *self.ends.values()]
        return self.roll.code(roots, self.roll.outputs)


def race(model: Model, inputs: Mapping[str, Any], tables: Lookup) -> Race | None:
    """The race that a model is for these values of its inputs, if it is one."""
    if not is_race(model):
        return None
    control, shape = ControlFlow.of(model), model.derived[Race]
    walking, roll = Walk(control, inputs), shape.roll
    gains: Gains = []
    *_, (there, _, _, state) = walking.onward(control.start, [], 1, gains)
    if there is not roll:
        return None
    table = tables(roll.statement.table)
    try:
        first, count = table.rows(roll.question(*walking.free, *state), 1)
    except TableTooLarge:
        return None  # a graph may still be found, one roll at a time
    rows = slice(first, first + count)
    move, goal, limit, *rest = shape.code(*walking.free, *state, *(one[rows] for one in table.columns))
    moves, target = spread(move, count) * shape.direction, int(goal - shape.direction * state[0][0])
    if target <= 0 or limit < goal or moves.min() < 0 or moves.max() == 0:
        return None
    tallies = dict.fromkeys(model.tallies, (0, 0))
    for name, amount in zip(shape.each_round, rest, strict=False):
        tallies[name] = 0, amount * 1
    before = len(control.start.flow.gains)  # those after are the head's, in the first round
    for name, _, amount in gains[:before]:
        tallies[name] = amount * 1, tallies[name][1]
    ends = dict(zip(shape.ends, rest[len(shape.each_round) :], strict=True))
    return Race(moves, table.chances[rows], bool(table.cut[rows].any()), target, tallies, ends)


def is_race(model: Model) -> bool:
    """Whether it has that shape, whatever its inputs."""
    if Race not in model.derived:
        # Most models are ruled out by their statements, without the cost of a control flow.
        kinds = Counter(map(type, walk(model.body)))
        may_be = kinds[Loop] == kinds[Roll] + kinds[Pick] == 1
        model.derived[Race] = _shape(ControlFlow.of(model)) if may_be else None
    return model.derived[Race] is not None


def _shape(control: ControlFlow) -> _Shape | None:
    if [location.kind for location in control.locations] != ["start", "head", "roll", "end"]:
        return None
    _, head, roll, end = control.locations
    if len(head.variables) != 1 or list(head.flow.exits) != [roll] or roll.flow.exits.keys() != {head, end}:
        return None
    if list(roll.meanings) != list(head.variables) or head.flow.checks or roll.flow.checks:
        return None
    free, (variable,), (again, following) = frozenset(roll.free), roll.variables, roll.flow.exits[head]
    each_round = {
        name: add(head.flow.gains.get(name, 0), roll.flow.gains.get(name, 0))
        for name in head.flow.gains | roll.flow.gains
    }
    if any(not variables_of(number) <= free for number in (*roll.statement.keys, *each_round.values())):
        return None

    # A limit such as max(needed - gain, 0) does nothing while play goes on, if it is at the goal or beyond.
    limit: Number = np.inf
    sides = {"max": -1, "min": 1}
    side = sides.get(following.op, 0) if isinstance(following, Node) else 0
    if side:
        assert isinstance(following, Node)
        following, bound = sorted(following.args, key=lambda arg: variable not in variables_of(arg))
        limit = multiply(bound, side)
    move = subtract(following, variable)
    if not isinstance(again, Node) or variable in variables_of(move) or kind_of(following) != "i":
        return None
    test, below = (again.args[0], True) if again.op == "not" else (again, False)
    if test.op != "ge" or "f" in map(kind_of, test.args):
        return None
    gap = subtract(*test.args)
    if abs(sign := terms_of(gap)[0].get(variable, 0)) != 1:
        return None
    rest = subtract(gap, multiply(following, sign))  # so the test is sign × following + rest >= 0
    direction, goal = (sign, multiply(rest, -1)) if below else (-sign, add(rest, 1))
    if side == -direction or not variables_of(goal) | variables_of(limit) <= free:
        return None
    ends = dict(zip(control.model.ends, roll.flow.exits[end][1:], strict=True))
    fixed = {name: value for name, value in ends.items() if variables_of(value) <= free}
    return _Shape(roll, direction, move, goal, limit, each_round, fixed)
