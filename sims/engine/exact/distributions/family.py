"""The Markov chains of many cells that have one graph, and what is asked of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from sims.engine.exact.distributions.network import Network
from sims.engine.exact.graphs.graph import Graph
from sims.engine.model.measures import Measure
from sims.rows import Array, take

SUM = "the sum"  # with its space, it can be no designer's name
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


class _Summed(Measure):
    """A sum of several tallies and of something of the end, which reads their sum as one tally."""

    def __init__(self, measure: Measure) -> None:
        vars(self).update(vars(measure))
        self.tallies, self._zeros = frozenset({SUM}), dict.fromkeys(measure.tallies, 0)

    def _read(self, end: Any) -> Any:
        return getattr(end, SUM) + super()._read(SimpleNamespace(**vars(end), **self._zeros))


def as_one_tally(family: Family, parts: list[Part]) -> tuple[Family, list[Part]]:
    """The same question of one new tally, if the measure adds up several."""
    if len(parts[0].measure.tallies) < 2 or (parts[0].condition and parts[0].condition.tallies):
        return family, parts
    forms = [part.measure.linear(take(family.graph.states, family.ends)) for part in parts]
    if (first := forms[0]) is None or any(form is None or form.rates != first.rates for form in forms):
        return family, parts
    graph = replace(family.graph, gains={SUM: family.graph.reward(first.rates)})
    return replace(family, graph=graph), [part._replace(measure=_Summed(part.measure)) for part in parts]
