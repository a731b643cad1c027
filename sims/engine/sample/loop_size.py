"""How large a search of one loop would be, judged by the states that some trials were seen in.

A trial keeps more than a solver needs to. So only the variables that a question rests on are read, and values that a
solver may not tell apart are made alike. Where there is doubt, the estimate is kept low.
"""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from sims.engine.exact.budget import Budget, blame
from sims.engine.exact.search.size import row_hashes, states_reachable
from sims.engine.model.arithmetic.algebra import subtract
from sims.engine.model.arithmetic.evaluation import as_kind, evaluated
from sims.engine.model.arithmetic.nodes import Node, Var, bounds_of, by_age, in_order, variables_in
from sims.engine.model.blocks import any_value, each_round, reads, sets, walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import FAR_LIMIT, Block, Carried, Check, Gain, If, Loop, Model, Pick, Roll
from sims.rows import Array

if TYPE_CHECKING:
    from sims.engine.sample.lanes.lowering import Branches
    from sims.engine.sample.lanes.player import Sightings

FEWEST_VARIABLES = 2  # a loop with one may be a convolution, however many states it has
DOUBTFUL, PLAIN = 0.2, 1.5  # budgets, between which an estimate is worth making closer
FURTHER = 3.5  # times that the estimate is taken to rise again, which leaves it seldom over twice too high
EXAMPLES = 64  # lanes that are read where a rough idea will do


class LoopSize:
    """Of a loop of a model for single trials."""

    def __init__(self, model: Model, loop: Loop, seen: "Sightings", budget: Budget) -> None:
        self._model, self._loop, self._seen, self._budget = model, loop, seen, budget
        self._late = slice(len(seen.inside) // 4, None)  # the first looks show only the commonest states
        self._inside = seen.inside[self._late]
        self._steps = {one: subtract(one.next, one.variable) for one in loop.carried}
        self._counters = {one: step for one, step in self._steps.items() if not isinstance(step, Node) and step}
        self._gains = [one for one in walk(model.body) if isinstance(one, Gain)]
        self._checked = [one.bad for one in walk(model.body) if isinstance(one, Check) and one.about is None]
        self._sources = _sources(model.body)
        self._budgets: dict[tuple[tuple[Carried, ...], bool], float] = {}
        self._columns: dict[Carried, Array] = {}

    @cached_property
    def far_counters(self) -> frozenset[Var]:
        """The counts of rounds that no trial has taken even halfway to what they are compared with."""
        far = set()
        for one, step in self._counters.items():
            if not isinstance(one.first, Node) and abs(step) == 1:
                way = max(self._seen.marks.get(one.variable, 0), abs(one.first))
                gone = np.abs(self._seen.values[one][self._seen.inside].astype(int) - one.first).max(initial=0)
                far |= {one.variable} if way >= max(FAR_LIMIT, 2 * gone) else set()
        return frozenset(far)

    @cached_property
    def _remembered(self) -> dict[Node, Array]:
        """What was rolled before the loop, but not terms that it adds together. A search keeps only their sum."""
        steady, added = self._seen.steady, set[Node]()
        for total in in_order(each_round(self._loop), steady) if steady else ():
            if total.op == "sum" and len(terms := steady.keys() & total.args) > 1:
                added |= terms
        return {node: column for node, column in steady.items() if node not in added}

    def budgets(self, wanted: Wanted, left_out: frozenset[Var] = frozenset()) -> float:
        """How many times over its states seem to fill the budget."""
        gains, needed = {one for one in self._gains if one.tally in wanted.tallies}, self._needed(wanted) - left_out
        kept = tuple(one for one in self._loop.carried if one.variable in needed)
        counted = not self._counters.keys().isdisjoint(kept)
        key = kept, counted and gains.isdisjoint(walk(self._loop.body))
        if key not in self._budgets:
            self._budgets[key] = self._filled(needed, *key)
        return self._budgets[key]

    def blamed(self, wanted: Wanted) -> str:
        """Words for the variables that vary most."""
        needed, step = self._needed(wanted), 1 + self._inside.size // EXAMPLES
        kept = (one for one in self._loop.carried if one.variable in needed)
        return blame((one.variable.name, self._column(one).flat[::step]) for one in kept)

    def _needed(self, wanted: Wanted) -> frozenset[Var]:
        """The variables on which the loop's going on, a check of the rules, or what is wanted rests."""
        numbers = [self._loop.again, *self._checked, *(self._model.ends[name] for name in wanted.ends)]
        numbers += [one.amount for one in self._gains if one.tally in wanted.tallies]
        new = needed = variables_in(numbers)
        while new := frozenset[Var]().union(*(self._sources.get(variable, ()) for variable in new)) - needed:
            needed |= new
        return needed

    def _filled(self, needed: frozenset[Var], kept: tuple[Carried, ...], may_be_stepped: bool) -> float:
        counters = {one: step for one, step in self._counters.items() if one in kept}
        if len(others := [self._column(one) for one in kept if one not in counters]) < FEWEST_VARIABLES:
            return 0
        others += [column[self._late] for node, column in self._remembered.items() if node.variables <= needed]
        filled = self._states([*others, *map(self._column, counters)]) / self._budget.states
        for counter, step in list(counters.items())[:1]:  # the rounds between the looks have their states too
            rounds = set(self._column(counter)[:, :EXAMPLES][self._inside[:, :EXAMPLES]].tolist()) or {0}
            filled *= ((max(rounds) - min(rounds)) / abs(step) + 1) / len(rounds)
        # A search has states at each roll of a round.
        rolls = list(_rolls(self._loop.body, needed, ()))
        stops = max(rolls.count(()), 1)
        filled *= max(self._taken(rolls), 1) if filled * stops < PLAIN and filled * len(rolls) > DOUBTFUL else stops
        if not may_be_stepped or filled < DOUBTFUL:
            return filled
        # A loop of so many rounds needs no copy for each, if the table of one round is small enough to step through.
        return min(filled, self._states(others) * self._successors(kept) / (self._budget.edges / 3))

    def _states(self, columns: list[Array]) -> float:
        return states_reachable(columns, np.arange(self._inside.shape[1]), FURTHER, self._inside)

    def _taken(self, rolls: list["Branches"]) -> float:
        """How many of some branches a round takes on average, if each roll gave any value within its bounds."""
        tests = list(dict.fromkeys(test for branches in rolls for test, _ in branches))
        looks, lanes = self._inside[:, :EXAMPLES].nonzero()
        values = {
            one.variable: as_kind(self._seen.values[one][self._late][looks, lanes], one.variable.kind)
            for one in self._loop.carried
        }
        rng = np.random.default_rng(0)
        for one in sorted(variables_in(tests) - values.keys(), key=by_age):
            span = one.high - one.low + 1
            values[one] = (
                as_kind(one.low + rng.random(len(looks)) * span // 1, one.kind) if span < 2**31 else any_value(one)
            )
        found = dict(zip(tests, evaluated(tests, values), strict=True))
        ways = (reduce(np.logical_and, (found[test] == holds for test, holds in one), True) for one in rolls)
        return sum(np.count_nonzero(way) / np.size(way) for way in ways)

    def _successors(self, kept: tuple[Carried, ...]) -> int:
        """About how many states one round can lead to: those of the first look in which trials differ."""
        for look, inside in enumerate(self._seen.inside):
            hashes = row_hashes(self._seen.values[one][look] for one in kept)
            if (states := len(set(hashes[inside].tolist()))) > 1:
                return states
        return 1

    def _column(self, carried: Carried) -> Array:
        """Its values, with those made alike that a solver may not tell apart: run out, or past every test."""
        if carried not in self._columns:
            variable, first, column = carried.variable, carried.first, self._seen.values[carried][self._late]
            if variable.kind == "i" and isinstance(step := self._steps[carried], Node):
                least, most = bounds_of(step)
                past = min(self._seen.marks.get(variable, np.inf) + 1, np.iinfo(column.dtype).max)
                if least >= 0 or _keeps_its_best(carried):
                    column = np.minimum(column, past)
                elif bounds_of(first)[0] > 0:
                    column = np.maximum(column, 0)
                elif most <= 0:
                    column = np.maximum(column, -past)
            self._columns[carried] = column
        return self._columns[carried]


def _keeps_its_best(carried: Carried) -> bool:
    following = carried.next
    return isinstance(following, Node) and following.op == "max" and carried.variable in following.args


def _rolls(block: Block, needed: frozenset[Var], branches: "Branches") -> Iterator["Branches"]:
    """The way to each roll that is needed. An inner loop counts as one, since it may be solved on its own."""
    for one in block:
        if isinstance(one, If):
            yield from _rolls(one.then, needed, (*branches, (one.test, True)))
            yield from _rolls(one.otherwise, needed, (*branches, (one.test, False)))
        elif not needed.isdisjoint(sets(one)):
            yield branches


def _sources(block: Block) -> dict[Var, frozenset[Var]]:
    """What each variable is worked out from. One in a loop rests also on how long that goes on."""
    found = {}
    for statement in walk(block):
        if isinstance(statement, Loop):
            for one in statement.carried:
                found[one.variable] = variables_in((one.first, one.next, statement.again))
        elif isinstance(statement, Roll | Pick):
            found |= dict.fromkeys(sets(statement), variables_in(reads(statement)))
    return found
