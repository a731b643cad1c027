"""What is possible in a Markov chain, however unlikely: the longest and the shortest paths to each state."""

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.scc import Components
from sims.engine.kernels.arrays import Bools, Floats, Int32s
from sims.engine.kernels.kernel import Kernel
from sims.errors import TooLarge
from sims.rows import Array

MAX_RELAXATIONS = 1_000_000_000


def longest(graph: Graph, chances: Array, components: Components, gain: Array, start: Array) -> Array:
    """The most that can have been gained on coming to each state: inf after a loop that gains, -inf out of reach.

    This is the Bellman–Ford algorithm, one strongly connected component after another. A loop that gains soon shows as
    a cycle among the states' best predecessors.
    """
    best, before = np.where(start > 0, 0.0, -np.inf), np.full(len(graph), -1, np.int32)
    chain = graph.first, graph.target, chances > 0, np.ascontiguousarray(gain, float)
    if not _relax(
        3 * len(chances) + len(graph), *chain, components.order, components.bounds, components.label, best, before
    ):
        raise TooLarge("its longest paths take too long to find")
    return best


def shortest(graph: Graph, chances: Array, components: Components, gain: Array, start: Array) -> Array:
    return -longest(graph, chances, components, -1.0 * gain, start)


@Kernel
def _relax(
    first: Int32s,
    target: Int32s,
    chances: Bools,
    gain: Floats,
    order: Int32s,
    bounds: Int32s,
    label: Int32s,
    best: Floats,
    before: Int32s,
) -> bool:
    work = 0
    for component in range(len(bounds) - 2, -1, -1):
        begin, end = bounds[component], bounds[component + 1]
        while True:
            improved = -1
            for place in range(end - 1, begin - 1, -1):
                state = order[place]
                for move in range(first[state], first[state + 1]):
                    ahead, offered = target[move], best[state] + gain[move]
                    # Fractions that cancel round a loop may leave some rounding, which is no gain.
                    if chances[move] > 0 and offered > best[ahead] + 1e-10:
                        best[ahead] = offered
                        if label[ahead] == component:
                            before[ahead], improved = state, ahead
                work += first[state + 1] - first[state]
            if improved < 0:
                break
            if work > MAX_RELAXATIONS:
                return False
            for _ in range(end - begin):
                improved = before[improved] if improved >= 0 else improved
            if improved >= 0:
                for place in range(begin, end):
                    best[order[place]] = np.inf
    return True
