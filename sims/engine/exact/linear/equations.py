"""Sums over all paths of an absorbing Markov chain: values v = r + Qv, and visits x = s + xQ.

The strongly connected components are solved one after another. This is the one place where the method for each is
chosen, from the cheapest on:

1. A component of one state is a sum, divided by its chance of being left. `simple_loops` take little more.
2. Elimination without subtraction (`elimination`), in the order in which the states were found, as long as that takes
   little work for each transition. Nearly every digit is right, however long play lasts.
3. Iteration to a proved error (`series`), as long as that has cost less than 4 is expected to.
4. Elimination in minimum-degree order, in dense blocks (`multifrontal`).

A component that has the same equations as an earlier one uses its factors. The cost is linear in the transitions,
plus the fill or the sweeps within components.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.scc import ALL, LOOP, Components, unsigned
from sims.engine.exact.linear import elimination
from sims.engine.exact.linear.large import LargeComponent
from sims.engine.exact.linear.tangle import Tangle
from sims.engine.results.endings import TOO_LONG
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array

MAX_ENTRIES = 150_000_000  # of the factors that are found a row at a time, at 12 bytes each
MAX_WORK = 2e10  # multiplications for one component, a row at a time: ten or twenty seconds
MAX_DENSE_WORK = 2e11  # in dense blocks, which are so much quicker
PATIENCE = 6  # multiplications for each transition, before the order of finding is given up
SMALL_WORK = 1e5  # and this many besides
FEWEST_STATES = 500  # a series is not tried on a smaller component
FEWEST_SWEEPS = 600  # a series is not tried if elimination should cost less
SLOWER = 3  # how many of the multiplications in `elimination_work` take as long as one in a series

_USUAL = Budget()

Method = Literal["auto", "elimination", "series"]


class TooLong(OddsmithError):
    """The mean length of play is past what floating point holds."""

    def __init__(self, message: str = TOO_LONG) -> None:
        super().__init__(message)


class Equations:
    """The linear equations of a graph with these probabilities. A path stops on reaching an end or a trap.

    `method` forces 4 or 3 on every component of several states. With `later`, loops are factored only when a sum is
    first asked for.

    >>> first, target = np.array([0, 2, 2]), np.array([0, 1])  # roll until a 6
    >>> graph = Graph(first, target, np.arange(2), np.array([[5 / 6], [1 / 6]]), [])
    >>> Equations(graph, graph.chances()).visits(np.array([1.0, 0.0])).tolist()
    [6.0, 1.0]
    """

    def __init__(
        self,
        graph: Graph,
        chances: Array | Coded,
        method: Method = "auto",
        components: Components | None = None,
        later: bool = False,
        budget: Budget = _USUAL,
    ) -> None:
        if not isinstance(chances, Coded):
            self.chances = np.ascontiguousarray(chances, float)
            chances = Coded(self.chances, np.arange(len(chances), dtype=np.uint32))
        self.graph, self.odds, self.method, self._budget = graph, chances, method, budget
        self.components = components = components or Components(graph, self.possible)
        self.acyclic, self.trap, self.last = components.acyclic, components.trap, components.last
        self._order, self._bounds = components.order, components.bounds
        self._place, self._rows, self._column = components.place, np.empty(0, np.int32), np.empty(0, np.int32)
        self._pivot = self._weight = np.empty(0)
        self._used = self._in_fronts = 0  # entries
        self._large: dict[int, LargeComponent] = {}
        self._is_factored = len(components) == len(graph)
        if not later:
            self._factor()

    @cached_property
    def chances(self) -> Array:
        """Of each transition. They take as much room as the whole graph, so means do without them."""
        return self.odds.whole()

    @property
    def possible(self) -> Array:
        """The same, or `ALL` if none is 0."""
        return ALL if self.odds.numbers.all() else self.chances

    @property
    def is_easy(self) -> bool:
        """Whether no component has needed a series or dense blocks."""
        return not self._large

    @property
    def iterates(self) -> bool:
        """Whether any component is solved by a series, so that each further sum costs as much as the first."""
        return any(not large.tangle.fronts for large in self._large.values())

    def values(self, reward: Array) -> Array:
        """From each state, the mean sum of the rewards of the states passed, the last included."""
        self._factor()
        values, begin = np.array(reward, float), 0
        for component, large in sorted(self._large.items()):
            elimination.pull_values(*self._system(begin, component), values)
            begin = component + self._solved(component, large.pull_values, values)
        elimination.pull_values(*self._system(begin, len(self.components)), values)
        return values

    def visits(self, start: Array) -> Array:
        """How often each state is reached, on average. Each row of `start` is done on its own."""
        self._factor()
        visits = np.array(start, float, order="C")
        for row in np.atleast_2d(visits):
            end = len(self.components)
            for component, large in sorted(self._large.items(), reverse=True):
                elimination.push_visits(*self._system(component + 1, end), row)
                end = component + 1 - self._solved(component, large.push_visits, row)
            elimination.push_visits(*self._system(0, end), row)
        return visits

    @property
    def factors(self) -> tuple[Array, ...]:
        """The chain and what has been found of its factors, as the kernels of `elimination` take them."""
        chain = *unsigned(self.graph), self.odds.codes, self.odds.numbers
        return *chain, self._order.view(np.uint32), self._place, self._rows, self._pivot, self._column, self._weight

    def _system(self, begin: int, end: int) -> tuple[Any, ...]:
        """What a substitution needs for these components, after an estimate of its work."""
        return (
            len(self.graph.target) + len(self.graph) + self._used,
            *self.factors,
            self._bounds[begin : end + 1],
            self.last,
        )

    def _factor(self) -> None:
        if self._is_factored:
            return
        size, sizes = len(self.graph), self.components.sizes
        loops = np.flatnonzero((sizes > 1) & (self.components.kinds == LOOP))
        self._rows, self._pivot = np.empty(3 * size, np.int32), np.empty(size)
        looping = int(sizes[loops].sum())
        self._grow(8 * looping + min(24 * looping, 2**21))  # a component that runs out of room is begun again
        latest: dict[int, int] = {}  # the large component of each size
        while len(loops := self._eliminate(loops, PATIENCE, SMALL_WORK) if self.method == "auto" else loops):
            # The loops of a game tend to be alike, so none of about this size, or a few times it, is tried that way.
            ratio = sizes[loops] / sizes[loops[0]]
            tangled = ((ratio > 0.8) & (ratio < 5)) | (self.method != "auto")
            for component in loops[tangled].tolist():
                self._add_large(component, latest)
            loops = loops[~tangled]
        self._is_factored = True

    def _add_large(self, component: int, latest: dict[int, int]) -> None:
        begin, end = self._bounds[component : component + 2].tolist()
        other, latest[end - begin], tangle = latest.get(end - begin, -1), component, None
        if other in self._large:
            places = *self._bounds[other : other + 2].tolist(), begin, end
            if elimination.alike(5 * (end - begin), *self.factors[:6], *places):
                tangle = self._large[other].tangle
        large = LargeComponent(self.factors[:4], self._order[begin:end], self._place, begin, tangle)
        self._large[component], tangle = large, large.tangle
        if not tangle.fronts and self.method != "series":
            cheap = tangle.size < FEWEST_STATES or tangle.elimination_work < FEWEST_SWEEPS * SLOWER * tangle.sweep_work
            if cheap or self.method == "elimination":
                self._reorder_and_eliminate(component, tangle)

    def _solved(self, component: int, solve: Callable[[Array, float], bool], vector: Array) -> bool:
        """Solves a large component, or else leaves it factored a row at a time for the caller.

        A series that fails, or has cost too much, gives way to elimination.
        """
        tangle = self._large[component].tangle
        if not tangle.fronts:
            hopeless = self.method == "series" or tangle.elimination_work > MAX_WORK * SLOWER
            if solve(vector, tangle.work + self._budget.work if hopeless else tangle.elimination_work / SLOWER):
                return True
            if self.method == "series" or tangle.elimination_work > MAX_DENSE_WORK:
                raise self._too_large(component)
            self._reorder_and_eliminate(component, tangle)
        return bool(tangle.fronts) and solve(vector, 0)

    def _reorder_and_eliminate(self, component: int, tangle: Tangle) -> None:
        tree = tangle.eliminate(MAX_DENSE_WORK, self._budget.entries - self._used - self._in_fronts)
        if tangle.fronts:
            self._in_fronts += tree.entries
            if not tangle.fronts.sound:
                raise TooLong
            return
        # Where transitions lead only one way, a row at a time may need far fewer entries.
        begin, end = self._bounds[component : component + 2]
        self._order[begin:end] = tangle.in_order(self._order[begin:end], tree)
        self._place[self._order[begin:end]] = np.arange(begin, end)
        self._grow(self._used + 100 * int(end - begin))
        if len(self._eliminate(np.array([component]), 0, MAX_WORK)):
            raise self._too_large(component)
        del self._large[component]

    def _too_large(self, component: int) -> TooLarge:
        size = self.components.sizes[component]
        return TooLarge(f"{size:,} of its states lead back to one another, in too many ways and for too long")

    def _eliminate(self, loops: Array, patience: float, allowance: float) -> Array:
        """Factors these components in turn. Gives the first that takes too much work or room, and all after it."""
        while len(loops):
            begins, ends = self._bounds[loops], self._bounds[loops + 1]
            longest = int((ends - begins).max())
            work = 4 * len(self.graph.target) + int(min(longest**3 / 10, allowance))
            scratch = *np.zeros((3, longest)), np.empty(longest, bool), np.empty(longest, np.int32), np.full(61, -1)
            limits = self._used, float(patience), float(allowance)
            why, done, self._used = elimination.factor(work, *self.factors, begins, ends, *limits, *scratch)
            loops = loops[done:]
            if why == elimination.UNDERFLOW:
                raise TooLong
            if why != elimination.OUT_OF_ROOM or len(self._column) == MAX_ENTRIES:
                break
            self._grow(8 * len(self._column))
        return loops

    def _grow(self, entries: int) -> None:
        if entries <= len(self._column):
            return
        column, weight = np.empty(min(entries, MAX_ENTRIES), np.int32), np.empty(min(entries, MAX_ENTRIES))
        column[: self._used], weight[: self._used] = self._column[: self._used], self._weight[: self._used]
        self._column, self._weight = column, weight
