"""Where play ends from each of many starts, in time that depends only on the states that each start leads to.

An inner loop that fills a hand can begin in thousands of ways, each of which comes to a few dozen states.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sims.engine.exact.linear.elimination import push_through
from sims.engine.exact.linear.equations import Equations
from sims.engine.kernels.arrays import Bools, Floats, Int32s, UInt32s
from sims.engine.kernels.heap import heap_pop, heap_push
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

STRETCH = 10**6  # transitions that are followed in one batch


class Landings(NamedTuple):
    """For some starts, one after another."""

    counts: Array  # of the ends that each can come to
    is_cut: Array  # whether it can come to dice that roll beyond their table
    ends: Array
    chances: Array  # which may be 0, if they are too small for a float
    work: int  # transitions that were followed


def landings(equations: Equations, starts: Sequence[tuple[Array, Array]]) -> Iterator[Landings]:
    """A start is some states and their probabilities. The equations must be easy, and have no trap."""
    graph, components, size = equations.graph, equations.components, len(equations.graph)
    begins = np.cumsum([0, *(len(states) for states, _ in starts)], dtype=np.int32)
    states, shares = (np.concatenate(part) for part in zip(*starts, strict=True))
    states, shares = states.astype(np.int32), shares.astype(float)
    cut = np.zeros(0, bool) if graph.cut is None else graph.cut
    chain = *equations.factors, components.bounds, equations.last, components.label, graph.outcome, cut
    scratch = np.zeros(size), np.zeros(len(components), bool), np.empty(len(components), np.int32)
    room, done = 2 * size + 50 * len(starts), 0
    while left := len(starts) - done:
        found = np.zeros(left, np.int32), np.zeros(left, bool), np.empty(room, np.int32), np.empty(room)
        given = begins[done:], states, shares
        some, count, work = _land(min(100 * left + size, STRETCH), *chain, *given, *scratch, *found)
        yield Landings(found[0][:some], found[1][:some], found[2][:count], found[3][:count], work)
        done += some


@Kernel
def _land(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, order: UInt32s, place: Int32s, rows: Int32s,
    pivot: Floats, column: Int32s, weight: Floats, bounds: Int32s, last: Bools, label: Int32s, roll: Int32s, cut: Bools,
    begins: Int32s, states: Int32s, shares: Floats, visits: Floats, is_waiting: Bools, heap: Int32s,
    counts: Int32s, is_cut: Bools, ends: Int32s, chances: Floats,
) -> tuple[int, int, int]:  # fmt: skip
    """Gives how many starts it did before its room or its stretch ran out, their ends in all, and the work.

    The heap has the components that play has come to, with the sign changed, so that the earliest in play is first.
    """
    count, work = 0, 0
    for start in range(len(counts)):
        if count + len(visits) > len(ends) or work > STRETCH:
            return start, count, work
        waiting = 0
        for entry in range(begins[start], begins[start + 1]):
            visits[states[entry]] += shares[entry]
            waiting = _wait(heap, waiting, is_waiting, label[states[entry]])
        while waiting:
            component, waiting = -heap_pop(heap, waiting), waiting - 1
            own = bounds[component : component + 2]
            push_through(first, target, outcome, odds, order, place, rows, pivot, column, weight, own, last, visits)
            for state in order[own[0] : own[1]]:
                if last[state]:
                    ends[count], chances[count], count = state, visits[state], count + 1
                    counts[start] += 1
                visits[state] = 0.0
                for edge in range(first[state], first[state + 1]):
                    work += 1
                    if odds[outcome[edge]] > 0:
                        is_cut[start] |= len(cut) > 0 and cut[roll[edge]]
                        waiting = _wait(heap, waiting, is_waiting, label[target[edge]])
            is_waiting[component] = False
    return len(counts), count, work


def _wait(heap: Array, waiting: int, is_waiting: Array, component: int) -> int:
    if is_waiting[component]:
        return waiting
    is_waiting[component] = True
    heap_push(heap, waiting, -component)
    return waiting + 1
