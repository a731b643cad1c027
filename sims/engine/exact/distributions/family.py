"""The Markov chains of many cells that have one graph, and what is asked of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sims.engine.exact.distributions.network import Network
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.scc import reaching
from sims.engine.model.measures import Measure
from sims.rows import Array

MAX_AT_ONCE = 2_000_000  # numbers held for one set of columns, unless a single column takes more


class Part(NamedTuple):
    """Cells in which the measure, and the condition if there is one, are the same functions of the end."""

    rows: Array
    measure: Measure
    condition: Measure | None

    @property
    def measures(self) -> list[Measure]:
        return [self.measure, self.condition] if self.condition else [self.measure]


@dataclass
class Family:
    graph: Graph
    column: Array  # each cell's, in the graph's odds
    start: Array  # each cell's first state

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def ends(self) -> Array:
        return np.flatnonzero(self.graph.ended)

    def always_ends(self) -> Array:
        """For each cell, whether play can come only to states from which an end can be reached."""
        graph, found = self.graph, np.ones(len(self), bool)
        if reaching(graph, graph.odds.min(axis=1)[graph.outcome], 1.0 * graph.ended).all():
            return found
        for column in np.unique(self.column).tolist():
            chances, own = graph.chances(column), self.column == column
            stuck = ~reaching(graph, chances, 1.0 * graph.ended)
            found[own] = ~reaching(graph, chances, 1.0 * stuck)[self.start[own]]
        return found

    def network(self, kinds: Array, ticks: Array | None = None) -> Network:
        """In which each end is the node that `kinds` gives it."""
        graph, kind = self.graph, np.full(len(self.graph), -1)
        kind[self.ends] = kinds
        possible = (graph.odds.max(axis=1) > 0)[graph.outcome]
        if ticks is None:
            return Network(graph, possible, np.zeros(len(possible), np.int32), kind, passes=4)
        return Network(graph, possible, ticks, kind, passes=200)

    def batches(self, held: int) -> Iterator[tuple[Array, Array, Array]]:
        """Given the numbers held for each column: some columns of odds, their cells, and the column of each."""
        columns, place = np.unique(self.column, return_inverse=True)
        step = max(MAX_AT_ONCE // held, 1)
        step = -(-len(columns) // -(-len(columns) // step))
        for first in range(0, len(columns), step):
            rows = np.flatnonzero((place >= first) & (place < first + step))
            yield self.graph.odds.take(columns[first : first + step], axis=1), rows, place[rows] - first
