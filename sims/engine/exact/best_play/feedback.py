"""An order for Gauss–Seidel sweeps of a Markov chain with little *feedback*: chance of moving to states not yet swept.

A sweep carries a value along any number of transitions that follow its order, but along only one that goes against it.
The best order is a minimum feedback arc set, which is too hard to find. This one is greedy: the next state is always
one with the least chance of moving to those that are left. So a chain without loops is solved in about one sweep.
"""

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Bools, Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

GRADES = 16  # chances are told apart to 1 in so many
# Sweeps in a new order take about twice as long, as they jump about in memory. So it must gain much.
WORTH_TRYING = 0.25  # feedback for each state
GAIN = 3  # how many times less feedback it must have


def better_order(chain: Matrix, states: Array) -> Array | None:
    """None unless it is far better than the order of the states' numbers. Row i of the chain is that of states[i]."""
    size, count = chain.size, int(chain.first[-1])
    chain, place = Matrix(chain.first, chain.column[:count], chain.weight[:count]), np.arange(size, dtype=np.uint32)
    if (plain := _feedback(count, *chain, states, place)) < WORTH_TRYING * size:
        return None
    waiting, order, heads = np.empty(size), np.empty_like(states), np.arange(GRADES + 1, dtype=np.uint32)
    waiting[states] = chain.times(np.ones(size))
    queues = *np.empty((2, len(heads) + size + count), np.uint32), heads, heads.copy()
    _take_least(3 * count, *chain.transposed(), states, waiting, *queues, np.zeros(size, bool), order)
    place[order] = place.copy()
    return order if GAIN * _feedback(count, *chain, states, place) < plain else None


@Kernel
def _feedback(first: UInt32s, column: UInt32s, weight: Floats, states: UInt32s, place: UInt32s) -> float:
    total = 0.0
    for row in range(len(states)):
        for entry in range(first[row], first[row + 1]):
            total += weight[entry] * (place[column[entry]] > place[states[row]])
    return total


@Kernel
def _take_least(
    first: UInt32s, source: UInt32s, weight: Floats, states: UInt32s, waiting: Floats,
    member: UInt32s, after: UInt32s, heads: UInt32s, tails: UInt32s, taken: Bools, order: UInt32s,
) -> None:  # fmt: skip
    """`waiting` has each state's chance of moving to those not yet taken.

    Each grade has a queue: a linked list of nodes after its head. A state joins another whenever its grade falls.
    """
    nodes, grade, count = len(heads), 0, 0
    for state in range(len(order)):
        nodes = _join(member, after, tails, nodes, state, _grade(waiting[state]))
    while count < len(order):
        while heads[grade] == tails[grade]:
            grade += 1
        heads[grade] = after[heads[grade]]
        state = member[heads[grade]]
        if taken[state]:
            continue
        order[count], taken[state], count = state, True, count + 1
        for entry in range(first[state], first[state + 1]):
            other = states[source[entry]]
            if not taken[other]:
                old, waiting[other] = _grade(waiting[other]), waiting[other] - weight[entry]
                new = _grade(waiting[other])
                if new < old:
                    nodes, grade = _join(member, after, tails, nodes, other, new), min(grade, new)


def _grade(chance: float) -> int:
    return min(int(chance * GRADES + 0.5), GRADES)


def _join(member: Array, after: Array, tails: Array, node: int, state: int, grade: int) -> int:
    member[node], after[tails[grade]], tails[grade] = state, node, node
    return node + 1
