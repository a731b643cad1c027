"""A coarse copy of a component, in which each state stands for some dozens of neighbours (an aggregation).

A sweep passes a change on by only a few states, so play that wanders without drift takes ever more sweeps as the
component grows. The coarse copy is small enough to eliminate, and passes a change on to all the states at once.
"""

import numpy as np

from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweeps import System, weight_of
from sims.engine.kernels.arrays import Floats, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.sorting import counting_sort
from sims.rows import Array

MEMBERS = 32, 256, 2048  # of an aggregate: the first of these for which elimination is quick
QUICK = 500  # multiplications of that elimination, for each transition of the component
SMOOTHING, MOST_FITS = 8, 30  # sweeps after each fit, and fits
MAX_ENTRIES = 2**24  # of its factors
FAINT = 1e-280  # a size that is too small to work in
STRONG = 0.3  # the share of a state's likeliest transition, from which another makes a neighbour


class Coarse:
    """The aggregates of x = b + Wx, found by the `sizes` of x. `fit` makes their equations, which are then `fronts`.

    Those are in units of the sizes. Equations of values count alike within an aggregate. Those of visits count by their
    sizes, and so keep all of the probability.
    """

    fronts: Fronts
    wholes: Array  # for each aggregate, how much its equations count in all

    def __init__(self, system: System, sizes: Array, members: int) -> None:
        self._system, aggregate = system, np.full(system.size, -1, np.int32)
        self._order = np.empty(system.size, np.uint32)
        self.size = _gather(3 * system.entries, *system.rows, sizes, members, aggregate, self._order)
        self.aggregate = aggregate.view(np.uint32)
        _sort(2 * system.size, self.aggregate, np.empty(self.size + 1, np.uint32), self._order)
        small = self._merged(sizes)[0]
        self._tree = AssemblyTree(small, small.transposed())

    @staticmethod
    def of(system: System, sizes: Array) -> "Coarse | None":
        """The finest that is quick to eliminate, if any is."""
        most_work, most_entries = QUICK * system.entries, min(system.entries, MAX_ENTRIES)
        copies = (Coarse(system, sizes, members) for members in MEMBERS)
        return next((one for one in copies if one._tree.work <= most_work and one._tree.entries <= most_entries), None)

    def fit(self, sizes: Array) -> bool:
        """False if the factors are not sound."""
        vars(self).pop("fronts", None)  # to free their room
        small, leaves = self._merged(sizes)
        self.fronts = Fronts(small, small.transposed(), leaves, self._tree)
        return self.fronts.sound

    def factors(self, constant: Array, sizes: Array) -> Array:
        """For each aggregate, how many times their sizes its entries of x are, if that is alike within it."""
        counted = constant if self._system.forward else constant / sizes
        return self.fronts.values(np.bincount(self.aggregate, counted) / self.wholes)

    def finish(self) -> None:
        """Frees what only another fit would need."""
        del self._order, self._tree

    def _merged(self, sizes: Array) -> tuple[Matrix, Array]:
        system, count, leaves = self._system, self._system.entries, np.zeros(self.size)
        self.wholes = np.bincount(self.aggregate, sizes if system.forward else None).astype(float)
        small = Matrix(np.zeros(self.size + 1, np.uint32), np.empty(count, np.uint32), np.empty(count))
        given = *system.rows, system.forward, sizes, self.aggregate, self._order, self.wholes
        entries = _merge(2 * count, *given, *small, leaves, np.full(self.size, -1, np.int64))
        return Matrix(small.first, small.column[:entries], small.weight[:entries]), leaves


def sized(system: System, constant: Array) -> tuple[Array, Coarse] | None:
    """About the size of each entry of x, with a copy that fits those: iterative aggregation and disaggregation.

    It begins from level sizes. Those of a short series fall off too steeply to be right within an aggregate.
    """

    def smoothed(vector: Array, constant: Array | None = None) -> Array:
        for _ in range(SMOOTHING):
            system.swept(vector, constant)
        return vector

    sizes, is_sized = smoothed(np.ones(len(constant))), False
    coarse = Coarse.of(system, sizes) if sizes.min() > FAINT else None
    for _ in range(MOST_FITS):
        system.spend(SMOOTHING)
        if not (coarse and sizes.min() > FAINT and coarse.fit(sizes)):
            return None
        if is_sized:
            coarse.finish()
            return sizes, coarse
        factors = coarse.factors(constant, sizes)
        sizes *= factors[coarse.aggregate]
        sizes, is_sized = smoothed(sizes, constant), 1 / 3 < factors.min() <= factors.max() < 3
    return None


@Kernel
def _gather(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats,
    sizes: Floats, members: int, aggregate: Int32s, queue: UInt32s,
) -> int:  # fmt: skip
    """Grows each aggregate breadth first, and gives how many there are. One that stays small joins a neighbour."""
    rows, count = (first, middle, column, shift, numbers), 0
    for root in range(len(aggregate)):
        if aggregate[root] >= 0:
            continue
        queue[0], aggregate[root], served, queued, beside = root, count, 0, 1, count
        while served < queued < members:
            state, served, most = queue[served], served + 1, 0.0
            for entry in range(first[state] + 0, first[state + 1] + 0):
                most = max(most, weight_of(rows, state, entry) * sizes[column[entry]])
            for entry in range(first[state] + 0, first[state + 1] + 0):
                other = column[entry]
                if weight_of(rows, state, entry) * sizes[other] >= STRONG * most:
                    if aggregate[other] < 0:
                        queue[queued], aggregate[other], queued = other, count, queued + 1
                    elif beside == count:
                        beside = aggregate[other] + 0
        if 4 * queued <= members and beside != count:
            for state in queue[:queued]:
                aggregate[state] = beside
        else:
            count += 1
    return count


_sort = Kernel(counting_sort)


@Kernel
def _merge(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats,
    forward: bool, sizes: Floats, aggregate: UInt32s, order: UInt32s, wholes: Floats,
    new_first: UInt32s, new_column: UInt32s, new_weight: Floats, leaves: Floats, entry_of: Int64s,
) -> int:  # fmt: skip
    """Adds up the equations of each aggregate, whose states stand together in `order`. Gives the entries."""
    rows, count = (first, middle, column, shift, numbers), 0
    for state in order:
        here = aggregate[state]
        scale = 1 / wholes[here] if forward else 1 / wholes[here] / sizes[state]
        left = scale * sizes[state]
        for entry in range(first[state] + 0, first[state + 1] + 0):
            there, chance = aggregate[column[entry]], weight_of(rows, state, entry) * sizes[column[entry]] * scale
            left -= chance
            if entry_of[there] >= new_first[here]:
                new_weight[entry_of[there]] += chance
            elif there != here:
                new_column[count], new_weight[count], entry_of[there], count = there, chance, count, count + 1
        leaves[here], new_first[here + 1] = leaves[here] + left, count
    return count
