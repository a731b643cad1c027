"""The part of a graph that a policy comes to. It is often small, and every other question is asked of it alone."""

from collections.abc import Iterator, Mapping

import numpy as np

from sims.engine.exact.best_play.induction import Induction
from sims.engine.exact.graphs.graph import CHANCE, Graph
from sims.engine.exact.graphs.scc import unsigned
from sims.engine.exact.kernels import Kernel
from sims.rows import Array, take


def followed(best: Induction, start: tuple[Array, Array]) -> Graph:
    """A Markov chain, in which each decision has one transition. The graph must have no secret choices."""
    graph, (starts, chances) = best.graph, start
    assert graph.mover is not None
    size, count = len(graph), len(graph.target)
    number, (states, stack) = np.zeros(size, np.uint32), np.empty((2, size), np.uint32)
    first, target, moves = np.empty(size + 1, np.int32), np.empty(count, np.uint32), np.empty(count, np.uint32)
    outcome, distinct = np.empty_like(best.outcome), np.unique(starts)
    stack[: len(distinct)], number[distinct] = distinct, 1
    game = *unsigned(graph), best.outcome, best.odds, graph.mover.astype(np.int8, copy=False), best.picks
    size, count = _follow(count + size, *game, len(distinct), stack, number, states, first, target, outcome, moves)
    states = states[:size]
    return Graph(
        first[: size + 1],
        target[:count].view(np.int32),
        outcome[:count],
        best.odds[:, None],
        [(number[starts].view(np.int32) - 1, chances)],
        take(graph.states, states),
        _Taken(graph.gains, moves[:count]),
        graph.mover[states],
        cut=graph.cut,
    )


class _Taken(Mapping[str, Array]):
    """Some rows of columns, taken when each is first asked for."""

    def __init__(self, columns: Mapping[str, Array], rows: Array) -> None:
        self._columns, self._rows = columns, rows
        self._taken: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._taken:
            self._taken[name] = self._columns[name][self._rows]
        return self._taken[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


@Kernel
def _follow(
    first: Array,
    target: Array,
    outcome: Array,
    odds: Array,
    mover: Array,
    picks: Array,
    stacked: int,
    stack: Array,
    number: Array,
    states: Array,
    new_first: Array,
    new_target: Array,
    new_outcome: Array,
    moves: Array,
) -> tuple[int, int]:
    """Gives the numbers of states and of transitions. `number` counts from 1, depth first, which suits the cache."""
    size, count = 0, 0
    while stacked:
        state, stacked = stack[stacked - 1], stacked - 1
        states[size], new_first[size], size = state, count, size + 1
        number[state], start, stop = size, first[state], first[state + 1] + 0
        if mover[state] != CHANCE and start < stop:
            start, stop = picks[state], picks[state] + 1
        for edge in range(start, stop):
            if odds[outcome[edge]] > 0:
                ahead = target[edge]
                new_target[count], new_outcome[count], moves[count], count = ahead, outcome[edge], edge, count + 1
                if not number[ahead]:
                    number[ahead], stack[stacked], stacked = 1, ahead, stacked + 1
    new_first[size] = count
    for edge in range(count):
        new_target[edge] = number[new_target[edge]] - 1
    return size, count
