"""The part of a graph that a policy comes to. It is often small, and every other question is asked of it alone."""

import numpy as np

from sims.engine.exact.best_play.induction import Induction
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, Graph, gains_of
from sims.engine.exact.graphs.scc import unsigned
from sims.engine.kernels.arrays import Floats, Int8s, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array, take

LARGE = 200_000  # states; with fewer, following the policy costs little


def followed(graph: Graph, odds: Coded, picks: Array, start: tuple[Array, Array]) -> tuple[Graph, Array]:
    """A Markov chain, in which each decision has only the transition in `picks`; and which states it has, in order."""
    assert graph.mover is not None
    (starts, chances), number = start, np.zeros(len(graph), np.uint32)
    game = *unsigned(graph), odds.codes, odds.numbers, graph.mover.astype(np.int8, copy=False), picks
    number[starts], work = 1, len(graph.target) + len(graph)
    size, count = _number(work, *game, number, np.empty(len(graph), np.uint32))
    first, states, target, moves = (np.empty(room, np.int32) for room in (size + 1, size, count, count))
    outcome = np.empty(count, np.int32)
    _copy(work, *game, number, states, first, target, outcome, moves)
    ways = [(number[starts].view(np.int32) - 1, chances)]
    rest = take(graph.states, states), gains_of(graph.gains, moves), graph.mover[states]
    chain = Graph(first, target, outcome, odds.numbers[:, None], ways, *rest, cut=graph.cut, overruns=graph.overruns)
    return chain, states


def at_once(best: Induction, start: tuple[Array, Array]) -> Graph | None:
    """For a large game that is only won or lost: one roll with the same ends, whose odds are the game's value.

    None if there is more to know, or if either end is too unlikely to keep its digits in a difference.
    """
    graph, (starts, chances) = best.graph, start
    if len(graph) < LARGE or graph.gains or graph.is_cut or len(ends := graph.ended.nonzero()[0]) != 2:
        return None
    worth, value = best.values[ends], chances @ best.values[starts]
    odds = np.abs(value - worth[::-1])
    if odds.min() <= 0.01 * np.abs(worth).max() or worth[0] == worth[1]:
        return None
    first, target, ways = np.array([0, 2, 2, 2]), np.array([1, 2]), [(np.zeros(1, int), np.ones(1))]
    states, mover = take(graph.states, ends[[0, 0, 1]]), np.full(3, CHANCE, np.int8)
    return Graph(first, target, target - 1, odds[:, None] / odds.sum(), ways, states, mover=mover)


def _open(first: Array, mover: Array, picks: Array, state: int) -> tuple[int, int]:
    """The range of a state's transitions that the policy allows."""
    if PLAYER <= mover[state] <= OPPONENT and first[state] < first[state + 1]:
        return picks[state] + 0, picks[state] + 1
    return first[state] + 0, first[state + 1] + 0


@Kernel
def _number(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    mover: Int8s,
    picks: UInt32s,
    number: UInt32s,
    stack: UInt32s,
) -> tuple[int, int]:
    """Numbers the states that the marked ones lead to, from 1, and counts them and their transitions.

    It takes them in order as far as it can, which suits the cache.
    """
    size, count = 0, 0
    for furthest in range(len(number)):
        stack[0], stacked = furthest, int(number[furthest] > 0)
        while stacked:
            stacked -= 1
            start, stop = _open(first, mover, picks, stack[stacked])
            for edge in range(start, stop):
                if odds[outcome[edge]] > 0:
                    ahead, count = target[edge], count + 1
                    if ahead < furthest and not number[ahead]:
                        stack[stacked], stacked = ahead, stacked + 1
                    number[ahead] = 1
    for state in range(len(number)):
        size += number[state]
        number[state] *= size
    return size, count


@Kernel
def _copy(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, mover: Int8s, picks: UInt32s, number: UInt32s,
    states: Int32s, new_first: Int32s, new_target: Int32s, new_outcome: Int32s, moves: Int32s,
) -> None:  # fmt: skip
    size, count, new_first[0] = 0, 0, 0
    for state in range(len(number)):
        if number[state]:
            start, stop = _open(first, mover, picks, state)
            for edge in range(start, stop):
                if odds[outcome[edge]] > 0:
                    new_target[count], new_outcome[count], moves[count] = number[target[edge]] - 1, outcome[edge], edge
                    count += 1
            states[size], new_first[size + 1], size = state, count, size + 1
