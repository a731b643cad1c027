"""A large strongly connected component within its graph: what passes in and out of its `tangle`."""

from functools import partial
from typing import Any

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.tangle import Tangle
from sims.engine.kernels.arrays import Floats, Int32s, UInt32s
from sims.engine.kernels.intrinsics import prefetch
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array


class LargeComponent:
    """`chain` is `first`, `target`, `outcome` and `odds`, as in a graph.

    `place` numbers the `states` from `begin` on. Components with the same equations share a `tangle`.
    """

    def __init__(
        self, chain: tuple[Array, ...], states: Array, place: Array, begin: int, tangle: Tangle | None
    ) -> None:
        self._states = states.copy()
        self._moves = int((chain[0][states + 1] - chain[0][states]).sum())
        self._own = *chain, self._states, place, begin
        self.tangle = tangle or Tangle(partial(_inside, self._moves, *self._own))

    def pull_values(self, values: Array, allowed: float) -> bool:
        """Turns these states' rewards into values. False, with nothing changed, if the work would pass `allowed`."""
        reward = values[self._states]
        _pull_in(self._moves, *self._own, values, reward)
        found = self.tangle.solve(reward, False, allowed)
        if found is not None:
            values[self._states] = found
        return found is not None

    def push_visits(self, visits: Array, allowed: float) -> bool:
        """Turns arrivals into visits, and passes on those that leave. False as above."""
        found = self.tangle.solve(visits[self._states], True, allowed)
        if found is not None:
            _push_out(self._moves, *self._own, found, visits)
        return found is not None


def _inside(moves: int, *own: Any) -> tuple[Matrix, Array]:
    size = len(own[4])
    first, column, weight = np.zeros(size + 1, np.uint32), np.empty(moves, np.uint32), np.empty(moves)
    count = _copy(moves, *own, np.empty(size, np.uint32), first, column, weight, leaves := np.zeros(size))
    return Matrix(first, column[:count], weight[:count]), leaves


def fetch_ahead(first: Array, target: Array, outcome: Array, states: Array, here: int) -> None:
    """The transitions of a state a little further on. In the order of the search, they lie all over the graph."""
    if here + 16 < len(states):
        prefetch(first, states[here + 16])
        prefetch(target, first[states[here + 8]])
        prefetch(outcome, first[states[here + 8]])


@Kernel
def _copy(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, states: Int32s, place: Int32s, begin: int,
    number: UInt32s, new_first: UInt32s, column: UInt32s, weight: Floats, leaves: Floats,
) -> int:  # fmt: skip
    """Lists the transitions to other states of the component. Elimination may have given those new places."""
    count = 0
    for here in range(len(states)):
        number[place[states[here]] - begin] = here
    for here in range(len(states)):
        fetch_ahead(first, target, outcome, states, here)
        for edge in range(first[states[here]], first[states[here] + 1]):
            there = place[target[edge]] - begin
            if odds[outcome[edge]] > 0 and target[edge] != states[here]:
                if there < 0:
                    leaves[here] += odds[outcome[edge]]
                else:
                    column[count], weight[count], count = number[there], odds[outcome[edge]], count + 1
        new_first[here + 1] = count
    return count


@Kernel
def _pull_in(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    states: Int32s,
    place: Int32s,
    begin: int,
    values: Floats,
    reward: Floats,
) -> None:
    for here in range(len(states)):
        fetch_ahead(first, target, outcome, states, here)
        for edge in range(first[states[here]], first[states[here] + 1]):
            if place[target[edge]] < begin and odds[outcome[edge]] > 0:
                reward[here] += odds[outcome[edge]] * values[target[edge]]


@Kernel
def _push_out(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    states: Int32s,
    place: Int32s,
    begin: int,
    found: Floats,
    visits: Floats,
) -> None:
    for here in range(len(states)):
        fetch_ahead(first, target, outcome, states, here)
        visits[states[here]] = found[here]
        for edge in range(first[states[here]], first[states[here] + 1]):
            if place[target[edge]] < begin:
                visits[target[edge]] += found[here] * odds[outcome[edge]]
