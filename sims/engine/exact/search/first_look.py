"""Tells that a game is far too large to solve before any work goes into its model, by playing it a little.

Only a loop with many variables is looked at, such as a fight of a whole party. It is played for a few rounds as it
stands, and its states are judged as in `scouting`.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np

from sims.engine.exact.budget import Budget, FarTooLarge, blame
from sims.engine.exact.search.scouting import chao
from sims.engine.exact.search.walk import Lookup
from sims.engine.model.arithmetic.evaluation import as_kind, operation
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order, variables_of
from sims.engine.model.program import (
    Block,
    Carried,
    Choose,
    If,
    Loop,
    Pick,
    Roll,
    Subprogram,
    Weights,
    reads,
    walk,
)
from sims.errors import OddsmithError
from sims.rows import Array, spread

WALKS, ROUNDS = 1000, 8
SUSPECT = 100  # times the budget: a box of states that is smaller is not worth the look
UNSEEN = 8  # states in all for each that one round's estimate finds: at least, and often 40


def too_large_at_sight(body: Block, inputs: Mapping[Var, Any], tables: Lookup, budget: Budget) -> FarTooLarge | None:
    budget = max(budget, Budget(), key=lambda one: one.states)  # it is too rough to judge a small graph by
    statements = list(walk(body))
    if any(isinstance(one, Choose) or isinstance(getattr(one, "table", None), Subprogram) for one in statements):
        return None
    loops = [one for one in statements if isinstance(one, Loop) and len(one.carried) > 4]
    if all(prod(map(breadth, loop.carried)) < SUSPECT * budget.states for loop in loops):
        return None
    play = _Play(tables, budget)
    with suppress(OddsmithError), np.errstate(all="ignore"):  # that is for the solver or the sampler to report
        play.block(body, dict(inputs), np.ones(WALKS, bool), outermost=True)
    return play.verdict


def breadth(carried: Carried) -> float:
    """A guess at how many values a variable takes."""
    start = 20 if isinstance(carried.first, Node) else max(abs(carried.first) + 1, 10)
    return float(min(carried.variable.high - carried.variable.low + 1, start))


def steering_of(loop: Loop) -> list[Carried]:
    """The variables on which it depends whether the loop goes on, so that every model has them in its state."""
    sources = {one.variable: variables_of(one.next) for inner in walk((loop,)) for one in getattr(inner, "carried", ())}
    for statement in walk(loop.body):
        if isinstance(statement, Roll | Pick):
            outputs = statement.outputs if isinstance(statement, Roll) else (statement.output,)
            sources |= dict.fromkeys(outputs, frozenset[Var]().union(*map(variables_of, reads(statement))))
    found, waiting = set[Var](), list(variables_of(loop.again))
    while waiting:
        if (variable := waiting.pop()) not in found:
            found.add(variable)
            waiting += sources.get(variable, ())
    return [one for one in loop.carried if one.variable in found]


class _Play:
    """Every walk works out every expression. Only those that are `live` count, and only they roll."""

    def __init__(self, tables: Lookup, budget: Budget) -> None:
        self.tables, self.budget, self.rng = tables, budget, np.random.default_rng(0)
        self.verdict: FarTooLarge | None = None
        self._operations: dict[Node, Any] = {}

    def values(self, numbers: Sequence[Number], known: dict[Any, Any]) -> list[Any]:
        for node in in_order(numbers, known):
            if node.op == "var":  # of a branch that no walk took
                known[node] = as_kind(np.zeros(WALKS), node.kind)
                continue
            work = self._operations[node] = self._operations.get(node) or operation(node)
            known[node] = work(*[known[arg] if isinstance(arg, Node) else arg for arg in node.args])
        return [known[number] if isinstance(number, Node) else number for number in numbers]

    def block(self, block: Block, known: dict[Any, Any], live: Array, outermost: bool) -> None:
        for statement in block:
            if self.verdict or not live.any():
                return
            if isinstance(statement, If):
                (test,) = self.values([statement.test], known)
                self.block(statement.then, known, live & test, outermost)
                self.block(statement.otherwise, known, live & np.logical_not(test), outermost)
            elif isinstance(statement, Loop):
                live = live & ~self._loop(statement, known, live, outermost)
            elif isinstance(statement, Pick):
                self._roll(Roll((statement.output,), Weights(), statement.weights), known, live)
            elif isinstance(statement, Roll):
                self._roll(statement, known, live)

    def _roll(self, roll: Roll, known: dict[Any, Any], live: Array) -> None:
        table, example = self.tables(roll.table), live.argmax()
        keys = [np.where(live, key, key[example]) if np.ndim(key) else key for key in self.values(roll.keys, known)]
        first, count = table.rows(keys, WALKS)
        outcome = first + (self.rng.random(WALKS) * count).astype(np.intp)
        for variable, column in zip(roll.outputs, table.columns, strict=True):
            known[variable] = as_kind(column.take(outcome), variable.kind)

    def _loop(self, loop: Loop, known: dict[Any, Any], live: Array, outermost: bool) -> Array:
        """Gives the walks that are still in the loop when it is left off."""
        variables, last = [one.variable for one in loop.carried], dict[Var, Any]()
        values = firsts = self.values([one.first for one in loop.carried], known)
        steering = steering_of(loop) if outermost else []
        for _ in range(ROUNDS):
            inside = known | {
                one: as_kind(spread(value, WALKS), one.kind) for one, value in zip(variables, values, strict=True)
            }
            self.block(loop.body, inside, live, outermost=False)
            again, *values = self.values([loop.again, *(one.next for one in loop.carried)], inside)
            for variable in (node for node in inside.keys() - known.keys() if isinstance(node, Var)):
                last[variable] = np.where(live, inside[variable], last.get(variable, inside[variable]))
            if not (live := live & again).any():
                break
            # Whatever has run out is taken to be the same state, as it mostly is in the model.
            columns = [
                (one.variable.name, np.where(first > 0, np.maximum(value, 0), value)[live])
                for one, first, value in zip(loop.carried, firsts, values, strict=True)
                if one in steering and np.ndim(value)
            ]
            # An attack may be two rolls here and one in the model, and some may be passed over.
            stops = max(sum(isinstance(one, Roll | Pick) for one in walk(loop.body)) / 3, 1)
            states = chao([column for _, column in columns], int(live.sum())) * stops
            if UNSEEN * states > self.budget.states:
                self.verdict = FarTooLarge(f"it seems to have more than {self.budget.states:,} states{blame(columns)}")
                break
        known |= last
        return live
