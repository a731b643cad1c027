"""A Markov chain laid out so that one pass over it does one tick, where a tally serves as the clock.

A transition is *free* if it adds nothing to the tally. The nodes are in an order in which free transitions lead only
downwards. So that there is one, each state in a loop of free transitions becomes two nodes: an inlet, which leads to
the outlets of its loop with the mean visits to each, and an outlet, which has the transitions that leave the loop.
Those visits are found without subtraction. Loops too large for that are left to `Equations`, once for each tick.
"""

from functools import cached_property

import numpy as np

from sims.engine.exact.graphs.graph import Graph, linked
from sims.engine.exact.graphs.scc import Components
from sims.engine.exact.linear.equations import Equations
from sims.engine.kernels.arrays import Floats2D, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.split_mix import split_mix
from sims.rows import Array, group, runs

UNDERFLOW = 1e-150  # arithmetic much below this is slow, and then silently gives 0
SPARE = 2000  # transitions that loops may add to a graph, however small it is


class Network:
    """Of the transitions that are `possible`. Each adds its `ticks`, and `passes` is about how many will be made.

    `kind` is the node of each state at which play stops, counting from 0, and -1 for other states.
    """

    def __init__(self, graph: Graph, possible: Array, ticks: Array, kind: Array, passes: int) -> None:
        self.graph, self.kinds = graph, int(kind.max()) + 1
        free = possible & (ticks == 0)
        components = Components(graph, 1.0 * free)
        order = components.order[kind[components.order] < 0]
        self.inlet = self.outlet = kind.astype(np.int32)
        self.inlet[order] = np.arange(self.kinds, self.kinds + len(order))
        self._inner = self._leaving = self._sizes = np.zeros(0, np.int64)
        self._free: Array | None = None
        first, rows = graph.first, order
        if components.acyclic:
            target = np.where(possible, self.inlet[graph.target], -1)
        else:
            inner = free & (components.label[graph.source] == components.label[graph.target])
            sizes = components.sizes[np.bincount(components.label[graph.source[inner]], minlength=len(components)) > 0]
            room = len(ticks) + SPARE
            if (sizes**2.0).sum() > 4 * room or (sizes**3.0).sum() > passes * room:
                self._free, self._paying = free, possible & ~free
                target = np.where(self._paying, self.inlet[graph.target], -1)
            else:
                first, rows, target = self._opened(components, order, possible, inner)
                ticks = np.append(ticks, np.zeros(len(target) - len(ticks), ticks.dtype))

        self.size = self.kinds + len(rows)
        self.first = np.zeros(self.size + 1, np.uint32)
        self._merged, examples = np.full(len(target), -1, np.int32), np.empty(len(target), np.int32)
        ticks, seen = ticks.astype(np.int32, copy=False), np.full(self.size, -1, np.int32)
        count = _merge(
            2 * len(target), rows, first, target, ticks, seen, self.first[self.kinds :], self._merged, examples
        )
        self.target, self.ticks = target[examples[:count]].astype(np.uint32), ticks[examples[:count]]
        self.ring = int(ticks.max(initial=0)) + 1  # how many ticks must be held at once

    def _opened(self, components: Components, order: Array, possible: Array, inner: Array) -> tuple[Array, ...]:
        """The graph with a row for each inlet after its own: where rows begin, the row of each node, the targets."""
        graph, label = self.graph, components.label
        loops = np.unique(label[graph.source[inner]])
        self._sizes = sizes = components.sizes[loops].astype(np.int64)
        members = components.order[runs(components.bounds[loops], sizes)]
        width, rank = sizes.repeat(sizes), runs(0 * sizes, sizes)
        self.outlet = self.inlet.copy()
        added = np.zeros(self.kinds + len(order) + 1, np.int32)
        added[self.inlet[members[sizes.cumsum() - 1]] + 1] = sizes
        self.outlet[order] += added.cumsum(dtype=np.int32)[self.kinds : -1]
        self.inlet = self.outlet.copy()
        self.inlet[members] += width
        rows = np.empty(len(order) + len(members), np.int32)
        rows[self.outlet[order] - self.kinds] = order
        rows[self.inlet[members] - self.kinds] = len(graph) + np.arange(len(members))

        # The square blocks of the loops lie end to end, and then the chance of leaving from each of their states.
        member = np.full(len(graph), -1)
        member[members] = np.arange(len(members))
        self._inner = np.flatnonzero(possible & (member >= 0)[graph.source])
        source, target = member[graph.source[self._inner]], member[graph.target[self._inner]]
        within = (width.cumsum() - width)[source] + rank[target]
        self._leaving = np.where(inner[self._inner], within, width.sum() + source)
        onward = np.where(possible & ~inner, self.inlet[graph.target], -1)
        targets = np.append(onward, runs(self.outlet[members] - rank, width)).astype(np.int32)
        return np.append(graph.first, len(inner) + width.cumsum()).astype(np.int32), rows, targets

    def chances(self, chances: Array) -> Array:
        """Of its transitions, from those of the graph's."""
        if len(self._sizes):
            chances = np.append(chances, self._visits(chances[:, None], self._inner))
        return np.bincount(self._merged + 1, chances, len(self.target) + 1)[1:]

    def odds(self, odds: Array) -> Array:
        """The same for several columns of the graph's odds, as a table in which each transition has one of `rows`."""
        if len(self._sizes):
            odds = np.vstack([odds, self._visits(odds, self.graph.outcome[self._inner])])
        rows, places, outcomes = self._shared
        return _sums(odds, outcomes, places, int(rows.max(initial=0)) + 1)

    @property
    def rows(self) -> Array:
        return self._shared[0]

    @cached_property
    def _shared(self) -> tuple[Array, Array, Array]:
        """Each transition's row, and pairs of a row and an outcome that it adds up.

        Transitions that were merged from the same outcomes share a row: they have the same sum of random numbers.
        """
        graph, added = self.graph, len(self._merged) - len(self.graph.outcome)
        outcome = np.append(graph.outcome, np.arange(len(graph.odds), len(graph.odds) + added))
        marks = np.zeros(len(self.target) + 1, np.uint64)
        bits = split_mix(np.arange(1, len(graph.odds) + added + 1, dtype=np.uint64))
        np.add.at(marks, self._merged, bits[outcome])
        examples, rows = group([marks[:-1].view(np.int64)], len(self.target))
        chosen = np.zeros(len(marks), bool)
        chosen[examples] = True
        parts = np.flatnonzero(chosen[self._merged])
        return rows.astype(np.uint32), rows[self._merged[parts]], outcome[parts]

    def held(self, channels: int) -> int:
        """About how many numbers it takes to follow one column of odds."""
        loops = 8 * len(self._merged) if self.is_tangled else 2 * int(self._sizes @ self._sizes)
        return channels * (self.ring + 1) * self.size + loops

    def _visits(self, odds: Array, rows: Array) -> Array:
        """Within each loop, from each state to each, for each column. They are NaN where it cannot be left."""
        sizes, columns = self._sizes, odds.shape[1]
        entries = int(sizes @ sizes)
        table = _sums(odds, rows, self._leaving, entries + int(sizes.sum()))
        _close(int((sizes**3).sum()) * columns, sizes, table[:entries], table[entries:], np.nan)
        return table[:entries]

    @property
    def is_tangled(self) -> bool:
        """Whether the free transitions were left out, for `free_play` to follow."""
        return self._free is not None

    def free_play(self, chances: Array) -> Equations:
        """The chain that stops, in one more state, when the tally rises. It has the nodes once for each column."""
        graph, free, columns = self.graph, self._free, chances.shape[1]
        source = self.inlet[graph.source]
        paid = _sums(chances, np.flatnonzero(self._paying), source[self._paying], self.size)
        shift = self.size * np.arange(columns)
        sources = np.append(source[free][:, None] + shift, np.arange(self.size)[:, None] + shift)
        targets = np.append(self.inlet[graph.target[free]][:, None] + shift, np.full(paid.size, paid.size))
        chances = np.append(chances[free], paid)
        whole, order = linked(paid.size + 1, sources[chances > 0], targets[chances > 0])
        return Equations(whole, chances[chances > 0][order])


def _sums(table: Array, rows: Array, places: Array, size: int) -> Array:
    """A new table, in which each of these rows of the old is added at its place."""
    sums, indices = np.zeros((size, table.shape[1])), (rows.astype(np.int32), places.astype(np.int32))
    _add_rows(len(rows) * table.shape[1], np.ascontiguousarray(table, float), *indices, sums)
    return sums


@Kernel
def _add_rows(table: Floats2D, rows: Int32s, places: Int32s, sums: Floats2D) -> None:
    for entry in range(len(rows)):
        row, place = rows[entry], places[entry]
        for column in range(table.shape[1]):
            sums[place, column] += table[row, column]


@Kernel
def _merge(
    rows: Int32s,
    first: Int32s,
    target: Int32s,
    ticks: Int32s,
    seen: Int32s,
    bounds: UInt32s,
    merged: Int32s,
    examples: Int32s,
) -> int:
    """Lists the transitions of these rows, joining those with the same target and ticks. Gives how many remain."""
    count = 0
    for node in range(len(rows)):
        begin = count
        for edge in range(first[rows[node]], first[rows[node] + 1]):
            ahead = target[edge]
            if ahead >= 0:
                if seen[ahead] < begin or ticks[examples[seen[ahead]]] != ticks[edge]:
                    seen[ahead], examples[count] = count, edge
                    count += 1
                merged[edge] = seen[ahead]
        bounds[node + 1] = count
    return count


@Kernel
def _close(sizes: Int64s, blocks: Floats2D, leaving: Floats2D, trapped: float) -> None:
    """Turns each block Q into I + Q + Q² + …, by Kleene's algorithm. A pivot is the sum of a state's ways out."""
    for column in range(blocks.shape[1]):
        corner, before = 0, 0
        for size in sizes:
            for pivot in range(size):
                own, out = corner + pivot * size, leaving[before + pivot, column]
                for other in range(pivot + 1, size):
                    out += blocks[own + other, column]
                # A state with no transitions at all is one that this column never comes to.
                visits = 1 / out if out > 1e-300 else trapped if blocks[own + pivot, column] != 0 else 0.0
                for state in range(size):
                    row = corner + state * size
                    if state != pivot and blocks[row + pivot, column] != 0:
                        share = blocks[row + pivot, column] * visits
                        for other in range(size):
                            blocks[row + other, column] += share * blocks[own + other, column]
                        leaving[before + state, column] += share * leaving[before + pivot, column]
                for other in range(size):
                    blocks[own + other, column] *= visits
            for state in range(size):
                blocks[corner + state * (size + 1), column] += 1
            corner, before = corner + size * size, before + size
