"""The equations of a component that is too tangled to eliminate in the order in which it was found.

After `thinning` it can be put in minimum-degree order, which keeps the fill of elimination low when the states form a
line or a sheet. With more dimensions no order does, and it is solved by a `series` instead, in breadth-first order.
"""

from functools import cached_property

import numpy as np

from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.series import summed
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweeps import System, excess_of
from sims.engine.exact.linear.thinning import Thinning
from sims.rows import Array

WORTH_THINNING = 0.8  # the share of the states that may be kept
FEWEST_TO_THIN = 100


class Tangle:
    """`matrix` has the probabilities among a component's states, and `leaves` that of leaving it from each."""

    def __init__(self, matrix: Matrix, leaves: Array) -> None:
        self._matrix, self._leaves, self._thinnings, size = matrix, leaves, list[Thinning](), matrix.size
        while size >= FEWEST_TO_THIN:
            step = Thinning(self._matrix, self._leaves)
            if len(step.kept) >= WORTH_THINNING * size:
                break
            self._thinnings.append(step)
            (self._matrix, self._leaves), size = step.rest(), len(step.kept)
        self.size, self.sweep_work = size, len(self._matrix.column) + 2 * size
        self.work = 0  # multiplications spent on series
        self.fronts: Fronts | None = None
        self._systems: dict[bool, tuple[Array, System]] = {}

    @cached_property
    def elimination_work(self) -> float:
        """A rough guess. A set of states that cuts the component in two ends up as a dense block, which costs most."""
        # Seen from a far corner, the layers of a breadth-first search are such cuts.
        size, ends = self.size, self._matrix.breadth_first(self._outward[-1:])[1]
        middle = slice(ends.searchsorted(0.4 * size), ends.searchsorted(0.6 * size) + 1)
        cut = float(np.diff(ends, prepend=0)[middle].min())
        return 15 * cut**3 + size * cut

    def eliminate(self, most_work: float, most_entries: int) -> AssemblyTree:
        """Finds `fronts`, unless the tree shows that they would take more than this."""
        tree = AssemblyTree(self._matrix, transposed := self._matrix.transposed())
        if tree.work <= most_work and tree.entries <= most_entries:
            self.fronts = Fronts(self._matrix, transposed, self._leaves, tree)
            for name in ("_matrix", "_systems", "_outward"):  # to free their room
                vars(self).pop(name, None)
        return tree

    def in_order(self, states: Array, tree: AssemblyTree) -> Array:
        """The states, in an order of elimination that ends with the tree's."""
        parts = []
        for step in self._thinnings:
            parts.append(np.delete(states, step.kept))
            states = states[step.kept]
        return np.concatenate([*parts, states[tree.order]])

    def solve(self, vector: Array, forward: bool, allowed: float, thinned: int = 0) -> Array | None:
        """Values from rewards, or if `forward` visits from arrivals. None if `work` would pass `allowed`."""
        if thinned < len(self._thinnings):
            return self._thinnings[thinned].solve(
                vector, forward, lambda rest: self.solve(rest, forward, allowed, thinned + 1)
            )
        if self.fronts:
            return self.fronts.visits(vector) if forward else self.fronts.values(vector)
        return self._summed(vector, forward, allowed)

    @cached_property
    def _pivot(self) -> Array:
        return self._leaves + self._matrix.times(np.ones(self.size))

    @cached_property
    def _outward(self) -> Array:
        """From the last state, near which the component was entered."""
        return self._matrix.breadth_first(np.array([self.size - 1]))[0]

    def _system(self, forward: bool) -> tuple[Array, System]:
        """The order of a sweep, and the equations in that order. Those of visits count only the last of each stay."""
        if forward not in self._systems:
            first, column, weight = self._matrix
            chances = Matrix(first, column, weight / self._pivot.repeat(np.diff(first).astype(np.int32)))
            order = self._outward if forward else self._outward[::-1]
            matrix = (chances if forward else chances.transposed()).transposed(order)
            excess = excess_of(chances, self._leaves / self._pivot)
            self._systems[forward] = order, System(matrix, excess[order], forward)
        return self._systems[forward]

    def _summed(self, vector: Array, forward: bool, allowed: float) -> Array | None:
        """Gains and losses are summed apart, since the bounds need terms of one sign."""
        (order, system), found = self._system(forward), np.zeros(len(vector))
        constant = (vector if forward else vector / self._pivot)[order]
        for sign in (1, -1):
            if (part := (sign * constant).clip(0)).any():
                before = system.sweeps
                system.most_sweeps = before + (allowed - self.work) / self.sweep_work
                total = summed(system, part)
                self.work += (system.sweeps - before) * self.sweep_work
                if total is None:
                    return None
                found[order] += sign * total
        return found / self._pivot if forward else found
