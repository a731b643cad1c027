"""A strongly connected component that is too tangled to eliminate in the order in which it was found.

It can be put in minimum-degree order, which keeps the fill of elimination low when the states form a line or a sheet.
With more dimensions no order does, and it is solved by iteration instead (`series`), in breadth-first order.
"""

from functools import cached_property

import numpy as np

from sims.engine.exact.kernels import Kernel
from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.series import Series
from sims.engine.exact.linear.sparse import Matrix
from sims.rows import Array


class LargeComponent:
    """`chain` is `first`, `target` and the probabilities. `place` numbers the `states` from `begin` on."""

    def __init__(self, chain: tuple[Array, ...], states: Array, place: Array, begin: int) -> None:
        self._states, size = states.copy(), len(states)
        self._moves = moves = int((chain[0][states + 1] - chain[0][states]).sum())
        self._own = *chain, self._states, place, begin
        first, column, weight = np.zeros(size + 1, np.uint32), np.empty(moves, np.uint32), np.empty(moves)
        self._leaves, self._pivot = np.zeros((2, size))
        count = _copy(moves, *self._own, first, column, weight, self._leaves, self._pivot)
        self._matrix = Matrix(first, column[:count], weight[:count])
        self.sweep_work = count + 2 * size
        self.work = 0  # multiplications spent on series
        self.fronts: Fronts | None = None

    @cached_property
    def elimination_work(self) -> float:
        """A rough guess. A set of states that cuts the component in two ends up as a dense block, which costs most."""
        # Seen from a far corner, the layers of a breadth-first search are such cuts.
        size, ends = len(self._states), self._matrix.breadth_first(int(self._outward[-1]))[1]
        middle = slice(ends.searchsorted(0.4 * size), ends.searchsorted(0.6 * size) + 1)
        cut = float(np.diff(ends, prepend=0)[middle].min())
        return 15 * cut**3 + size * cut

    def eliminate(self, most_work: float, most_entries: int) -> AssemblyTree:
        """Finds `fronts`, unless the tree shows that they would take more than this."""
        tree = AssemblyTree(self._matrix, transposed := self._matrix.transposed())
        if tree.work <= most_work and tree.entries <= most_entries:
            self.fronts = Fronts(self._matrix, transposed, self._leaves, tree)
            for name in ("_matrix", "_forward", "_backward", "_outward"):  # to free their room
                vars(self).pop(name, None)
        return tree

    def pull_values(self, values: Array, allowed: float) -> bool:
        """Turns these states' rewards into values. False, with nothing changed, if `work` would pass `allowed`."""
        reward = values[self._states]
        _pull_in(self._moves, *self._own, values, reward)
        found = self.fronts.values(reward) if self.fronts else self._summed(self._backward, reward, allowed)
        if found is not None:
            values[self._states] = found
        return found is not None

    def push_visits(self, visits: Array, allowed: float) -> bool:
        """Turns arrivals into visits, and passes on those that leave. False as above."""
        arrivals = visits[self._states]
        found = self.fronts.visits(arrivals) if self.fronts else self._summed(self._forward, arrivals, allowed)
        if found is not None:
            _push_out(self._moves, *self._own, found, visits)
        return found is not None

    @cached_property
    def _outward(self) -> Array:
        """From the last state, by which the component was entered."""
        return self._matrix.breadth_first(len(self._states) - 1)[0]

    @cached_property
    def _backward(self) -> tuple[Array, Series]:
        order = self._outward[::-1]
        return order, self._series(order, self._matrix.transposed().transposed(order))

    @cached_property
    def _forward(self) -> tuple[Array, Series]:
        return self._outward, self._series(self._outward, self._matrix.transposed(self._outward))

    def _series(self, order: Array, matrix: Matrix) -> Series:
        matrix.weight[:] /= self._pivot[order].repeat(np.diff(matrix.first).astype(np.int32))
        return Series(matrix)

    def _summed(self, system: tuple[Array, Series], constant: Array, allowed: float) -> Array | None:
        """Gains and losses are summed apart, since the bounds need terms of one sign."""
        (order, series), found = system, np.zeros(len(constant))
        for sign in (1, -1):
            if (part := (sign * constant / self._pivot)[order].clip(0)).any():
                before = series.sweeps
                total = series.solve(part, before + (allowed - self.work) / self.sweep_work)
                self.work += (series.sweeps - before) * self.sweep_work
                if total is None:
                    return None
                found[order] += sign * total
        return found


# fmt: off
@Kernel
def _copy(
    first: Array, target: Array, chances: Array, states: Array, place: Array, begin: int,
    new_first: Array, column: Array, weight: Array, leaves: Array, pivot: Array,
) -> int:
    # fmt: on
    """Lists the transitions to other states of the component. `pivot` is their chance plus that of leaving it."""
    count = 0
    for here in range(len(states)):
        for edge in range(first[states[here]], first[states[here] + 1]):
            there = place[target[edge]] - begin
            if chances[edge] > 0 and there != here:
                pivot[here] += chances[edge]
                if there < 0:
                    leaves[here] += chances[edge]
                else:
                    column[count], weight[count], count = there, chances[edge], count + 1
        new_first[here + 1] = count
    return count


@Kernel
def _pull_in(
    first: Array, target: Array, chances: Array, states: Array, place: Array, begin: int, values: Array, reward: Array
) -> None:
    for here in range(len(states)):
        for edge in range(first[states[here]], first[states[here] + 1]):
            if place[target[edge]] < begin and chances[edge] > 0:
                reward[here] += chances[edge] * values[target[edge]]


@Kernel
def _push_out(
    first: Array, target: Array, chances: Array, states: Array, place: Array, begin: int, found: Array, visits: Array
) -> None:
    for here in range(len(states)):
        visits[states[here]] = found[here]
        for edge in range(first[states[here]], first[states[here] + 1]):
            if place[target[edge]] < begin:
                visits[target[edge]] += found[here] * chances[edge]
