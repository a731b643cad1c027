"""The ends that each cell of a graph comes to, for a part of the rules that is solved apart and then rolled on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.linear.many_starts import landings
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.model.program import OBJECTIVE
from sims.engine.results.endings import FAINTEST
from sims.errors import NotAllowed
from sims.rows import Array

MANY = 4  # cells with the same odds, from which it pays to do them together

# For each outcome its cell; the transitions that were followed; and the probabilities, cut marks and values.
Batch: TypeAlias = tuple[Array, int, list[Array]]


def ends_of_cells(graphs: CellGraphs) -> Iterator[Batch]:
    """It raises an error if any cell may never end."""
    alike = defaultdict(list)
    for row in range(graphs.size):
        alike[graphs.way_of_playing(row)].append(row)
    for rows in map(alike.__getitem__, sorted(alike)):
        equations = graphs.solved(rows[0])[1] if len(rows) >= MANY and graphs.graph.mover is None else None
        if not (equations and equations.is_easy and equations.trap is None):
            yield from (_of_one(graphs, row) for row in rows)
            continue
        cells = np.array(rows)
        for counts, is_cut, ends, chances, work in landings(
            equations, [graphs.graph.starts[way] for way in graphs.space.start[cells].tolist()]
        ):
            yield cells[: len(counts)].repeat(counts), work, _outcomes(graphs.graph, counts, is_cut, ends, chances)
            cells = cells[len(counts) :]


def _of_one(graphs: CellGraphs, row: int) -> Batch:
    from sims.engine.exact.distributions.solved import Solved

    chain = Solved(*graphs.chain(row))
    ends = chain.reached
    if not chain.graph.ended[ends].all():
        if graphs.model.aim is None:
            raise TableTooLarge("a part of it may never end")
        raise NotAllowed("It calls a procedure that is played for its own objective, and that may never end.")
    outcomes = _outcomes(chain.graph, np.array([len(ends)]), np.array([chain.missing > 0]), ends, chain.visits[ends])
    return np.full(len(ends), row), len(graphs.graph.target), outcomes


def _outcomes(graph: Graph, counts: Array, is_cut: Array, ends: Array, chances: Array) -> list[Array]:
    """Of cells with so many ends each. The likeliest end of a cell that `is_cut` bears the mark."""
    begins, chances = counts.cumsum() - counts, np.maximum(chances, FAINTEST)
    cut = np.zeros(len(ends), bool)
    if is_cut.any():
        cut[np.lexsort((-chances, np.arange(len(counts)).repeat(counts)))[begins]] = is_cut
    values = [column[ends] for name, column in graph.states.items() if name != OBJECTIVE]
    return [chances / np.add.reduceat(chances, begins).repeat(counts), cut, *values]
