"""The equations of a component that is too tangled to eliminate in the order in which it was found.

After `thinning` it can be put in minimum-degree order, which keeps the fill of elimination low when the states form a
line or a sheet. With more dimensions no order does, and it is solved by a `series` instead, in breadth-first order.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.series import summed
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweep_order import by_shape
from sims.engine.exact.linear.sweeps import System
from sims.engine.exact.linear.thinning import Thinning
from sims.rows import Array

WORTH_THINNING = 0.8  # the share of the states that may be kept
FEWEST_TO_THIN = 100


class Tangle:
    """`copy` gives the probabilities among a component's states, and that of leaving it from each.

    They take more room than the graph does, so they are made again whenever they have been used up.
    """

    def __init__(self, copy: Callable[[], tuple[Matrix, Array]]) -> None:
        self._copy, self._thinnings, (matrix, leaves) = copy, list[Thinning](), copy()
        while matrix.size >= FEWEST_TO_THIN:
            step = Thinning(matrix, leaves)
            if step.size >= WORTH_THINNING * matrix.size:
                break
            self._thinnings.append(step)
            self._copy = step.rest
            matrix, leaves = step.rest()
        self._chain = matrix, leaves
        self.size, self.sweep_work = matrix.size, len(matrix.column) + 2 * matrix.size
        self.work = 0  # multiplications spent on series
        self.fronts: Fronts | None = None
        self._systems: dict[bool, tuple[Array, System]] = {}

    @cached_property
    def elimination_work(self) -> float:
        """A rough guess. A set of states that cuts the component in two ends up as a dense block, which costs most."""
        # Seen from a far corner, the layers of a breadth-first search are such cuts.
        size, ends = self.size, self._chain[0].breadth_first(self._outward[-1:])[1]
        middle = slice(ends.searchsorted(0.4 * size), ends.searchsorted(0.6 * size) + 1)
        cut = float(np.diff(ends, prepend=0)[middle].min())
        return 15 * cut**3 + size * cut

    def eliminate(self, most_work: float, most_entries: int) -> AssemblyTree:
        """Finds `fronts`, unless the tree shows that they would take more than this."""
        matrix, leaves = self._chain
        tree = AssemblyTree(matrix, transposed := matrix.transposed())
        if tree.work <= most_work and tree.entries <= most_entries:
            self.fronts = Fronts(matrix, transposed, leaves, tree)
            for name in ("_chain", "_systems", "_outward"):  # to free their room
                vars(self).pop(name, None)
        return tree

    def in_order(self, states: Array, tree: AssemblyTree) -> Array:
        """The states, in an order of elimination that ends with the tree's."""
        parts = []
        for step in self._thinnings:
            parts.append(states[~step.kept])
            states = states[step.kept]
        return np.concatenate([*parts, states[tree.order]])

    def solve(self, vector: Array, forward: bool, allowed: float, thinned: int = 0) -> Array | None:
        """Values from rewards, or if `forward` visits from arrivals. None if `work` would pass `allowed`.

        It may overwrite the vector.
        """
        if thinned < len(self._thinnings):
            return self._thinnings[thinned].solve(
                vector, forward, lambda rest: self.solve(rest, forward, allowed, thinned + 1)
            )
        if self.fronts:
            return self.fronts.visits(vector) if forward else self.fronts.values(vector)
        return self._summed(vector, forward, allowed)

    @cached_property
    def _chain(self) -> tuple[Matrix, Array]:
        return self._copy()

    @cached_property
    def _outward(self) -> Array:
        """From the last state, near which the component was entered."""
        return self._chain[0].breadth_first(np.array([self.size - 1]))[0]

    def _system(self, forward: bool) -> tuple[Array, System]:
        """The order of a sweep, and the equations in that order."""
        if forward not in self._systems:
            order = by_shape(self._chain[0], self._outward if forward else self._outward[::-1].copy(), forward)
            self._systems[forward] = order, System.of(*self._chain, order, forward)
            del self._chain
        return self._systems[forward]

    def _summed(self, vector: Array, forward: bool, allowed: float) -> Array | None:
        order, system = self._system(forward)
        before, vector[:] = system.sweeps, vector[order]
        system.most_sweeps = before + (allowed - self.work) / self.sweep_work
        found = summed(system, vector)
        self.work += (system.sweeps - before) * self.sweep_work
        if found is None:
            return None
        vector[order] = found
        return vector
