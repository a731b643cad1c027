"""Means for many columns of odds at once, on a graph without loops.

One pass of backward induction, v(s) = Σ p · (r + v(t)), does every column side by side. A state may lead to itself:
its sum is then divided by the probabilities of its other transitions, so nothing is subtracted. The cost is the
transitions times the columns.
"""

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.scc import Components
from sims.engine.kernels.arrays import Floats, Floats2D, Int32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

MAX_AT_ONCE = 4_000_000  # values held in one pass


def means_by_odds(graph: Graph, odds: Array, final: Array, reward: Array | None, states: Array) -> Array | None:
    """From each of these states (rows), by each column of odds, the mean of `final` at the end plus the rewards.

    None if the graph has a loop of several states, or if play can stay in one for ever.
    """
    components = Components(graph, odds.max(axis=1, initial=0).take(graph.outcome))
    if len(components) < len(graph):
        return None
    final, reward = np.asarray(final, float), np.zeros(0) if reward is None else np.asarray(reward, float)
    means = np.empty((len(states), odds.shape[1]))
    batch = max(MAX_AT_ONCE // len(graph), 1)
    for begin in range(0, odds.shape[1], batch):
        part = np.ascontiguousarray(odds[:, begin : begin + batch], float)
        width = part.shape[1]
        values, chain = np.zeros((len(graph), width)), (graph.first, graph.target, graph.outcome, components.order)
        if not _backward(
            len(graph.target) * width, *chain, part, final, reward, values, np.empty(width), np.empty(width)
        ):
            return None
        means[:, begin : begin + batch] = values[states]
    return means


@Kernel
def _backward(
    first: Int32s,
    target: Int32s,
    outcome: Int32s,
    order: Int32s,
    odds: Floats2D,
    final: Floats,
    reward: Floats,
    values: Floats2D,
    total: Floats,
    leaves: Floats,
) -> bool:
    width = len(total)
    for state in order:
        stays = False
        for way in range(width):
            total[way] = final[state] if first[state] == first[state + 1] else 0.0
        for edge in range(first[state], first[state + 1]):
            row, ahead, gain = outcome[edge], target[edge], reward[edge] if len(reward) else 0.0
            if ahead == state:
                stays = True
                for way in range(width):
                    total[way] += odds[row, way] * gain
            else:
                for way in range(width):
                    total[way] += odds[row, way] * (gain + values[ahead, way])
        if stays:
            for way in range(width):
                leaves[way] = 0.0
            for edge in range(first[state], first[state + 1]):
                if target[edge] != state:
                    for way in range(width):
                        leaves[way] += odds[outcome[edge], way]
            for way in range(width):
                if leaves[way] == 0:
                    return False
                total[way] /= leaves[way]
        for way in range(width):
            values[state, way] = total[way]
    return True
