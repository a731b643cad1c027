"""A strongly connected component that is too tangled to eliminate in the order in which it was found.

After `thinning` it can be put in minimum-degree order, which keeps the fill of elimination low when the states form a
line or a sheet. With more dimensions no order does, and it is solved by a `series` instead, in breadth-first order.
"""

from functools import cached_property, partial

import numpy as np

from sims.engine.exact.kernels import Kernel
from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.series import Series
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.thinning import Thinning
from sims.rows import Array

WORTH_THINNING = 0.8  # the share of the states that may be kept
FEWEST_TO_THIN = 100


class LargeComponent:
    """`chain` is `first`, `target` and the probabilities. `place` numbers the `states` from `begin` on."""

    def __init__(self, chain: tuple[Array, ...], states: Array, place: Array, begin: int) -> None:
        self._states, size = states.copy(), len(states)
        self._moves = moves = int((chain[0][states + 1] - chain[0][states]).sum())
        self._own = *chain, self._states, place, begin
        first, column, weight = np.zeros(size + 1, np.uint32), np.empty(moves, np.uint32), np.empty(moves)
        self._leaves = np.zeros(size)
        count = _copy(moves, *self._own, first, column, weight, self._leaves)
        self._matrix, self._thinnings = Matrix(first, column[:count], weight[:count]), list[Thinning]()
        while (
            size >= FEWEST_TO_THIN and len((step := Thinning(self._matrix, self._leaves)).kept) < WORTH_THINNING * size
        ):
            self._thinnings.append(step)
            (self._matrix, self._leaves), size = step.rest(), len(step.kept)
        self.size, self.sweep_work = size, len(self._matrix.column) + 2 * size
        self.work = 0  # multiplications spent on series
        self.fronts: Fronts | None = None

    @cached_property
    def elimination_work(self) -> float:
        """A rough guess. A set of states that cuts the component in two ends up as a dense block, which costs most."""
        # Seen from a far corner, the layers of a breadth-first search are such cuts.
        size, ends = self.size, self._matrix.breadth_first(int(self._outward[-1]))[1]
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
        found = self._solve(0, False, allowed, reward)
        if found is not None:
            values[self._states] = found
        return found is not None

    def push_visits(self, visits: Array, allowed: float) -> bool:
        """Turns arrivals into visits, and passes on those that leave. False as above."""
        found = self._solve(0, True, allowed, visits[self._states])
        if found is not None:
            _push_out(self._moves, *self._own, found, visits)
        return found is not None

    def in_order(self, tree: AssemblyTree) -> Array:
        """The states, in an order of elimination that ends with the tree's."""
        parts, states = [], self._states
        for step in self._thinnings:
            parts.append(np.delete(states, step.kept))
            states = states[step.kept]
        return np.concatenate([*parts, states[tree.order]])

    def _solve(self, thinned: int, forward: bool, allowed: float, vector: Array) -> Array | None:
        if thinned < len(self._thinnings):
            return self._thinnings[thinned].solve(vector, forward, partial(self._solve, thinned + 1, forward, allowed))
        if self.fronts:
            return self.fronts.visits(vector) if forward else self.fronts.values(vector)
        return self._summed(self._forward if forward else self._backward, vector, allowed)

    @cached_property
    def _pivot(self) -> Array:
        return self._leaves + self._matrix.times(np.ones(self.size))

    @cached_property
    def _outward(self) -> Array:
        """From the last state, near which the component was entered."""
        return self._matrix.breadth_first(self.size - 1)[0]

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
    new_first: Array, column: Array, weight: Array, leaves: Array,
) -> int:
    # fmt: on
    """Lists the transitions to other states of the component."""
    count = 0
    for here in range(len(states)):
        for edge in range(first[states[here]], first[states[here] + 1]):
            there = place[target[edge]] - begin
            if chances[edge] > 0 and there != here:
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
