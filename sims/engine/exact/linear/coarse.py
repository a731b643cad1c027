"""A coarse copy of a component, in which each state stands for some dozens of neighbours (an aggregation).

A sweep passes a change on by only a few states, so play that wanders without drift takes ever more sweeps as the
component grows. The coarse copy is small enough to eliminate, and passes a change on to all the states at once.
"""

import numpy as np

from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.multifrontal import Fronts
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweeps import System
from sims.engine.kernels.arrays import Floats, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

MEMBERS = 32, 256, 2048  # of an aggregate: the first of these for which elimination is quick
QUICK = 500  # multiplications of that elimination, for each transition of the component
SMOOTHING, MOST_FITS = 8, 30  # sweeps after each fit, and fits
FAINT = 1e-250  # a size that is too small to work in
STRONG = 0.3  # the share of a state's likeliest transition, from which another makes a neighbour


class Coarse:
    """The aggregates of x = b + Wx, found by the `sizes` of x. `fit` makes their equations, which are then `fronts`."""

    fronts: Fronts
    share: Array  # of each state in its aggregate's equation

    def __init__(self, matrix: Matrix, sizes: Array, members: int) -> None:
        self._matrix, aggregate = matrix, np.full(matrix.size, -1, np.int32)
        queue = np.empty(matrix.size, np.uint32)
        self.size = _gather(3 * len(matrix.column), *matrix, sizes, members, aggregate, queue)
        self.aggregate, self._order = aggregate.view(np.uint32), aggregate.argsort(kind="stable").astype(np.uint32)
        small = self._merged(sizes, sizes)[0]
        self._tree = AssemblyTree(small, small.transposed())

    @staticmethod
    def of(matrix: Matrix, sizes: Array) -> "Coarse | None":
        """The finest that is quick to eliminate, if any is."""
        count, copies = len(matrix.column), (Coarse(matrix, sizes, members) for members in MEMBERS)
        return next((one for one in copies if one._tree.work <= QUICK * count and one._tree.entries <= count), None)

    def fit(self, sizes: Array, importance: Array) -> bool:
        """In units of `sizes`, with each state's equation counting by its `importance`. False if that is not sound."""
        self.share = importance / np.bincount(self.aggregate, importance)[self.aggregate]
        small, leaves = self._merged(sizes, self.share)
        self.fronts = Fronts(small, small.transposed(), leaves, self._tree)
        return self.fronts.sound

    def factors(self, constant: Array) -> Array:
        """How many times its size each entry of x is, if that is alike within an aggregate. It takes b over sizes."""
        return self.fronts.values(np.bincount(self.aggregate, self.share * constant))[self.aggregate]

    def _merged(self, sizes: Array, share: Array) -> tuple[Matrix, Array]:
        count, leaves = len(self._matrix.column), np.zeros(self.size)
        small = Matrix(np.zeros(self.size + 1, np.uint32), np.empty(count, np.uint32), np.empty(count))
        given = *self._matrix, sizes, self.aggregate, self._order, share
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
    coarse = Coarse.of(system.matrix, sizes) if sizes.min() > FAINT else None
    for _ in range(MOST_FITS):
        system.sweeps += SMOOTHING
        # Weighted by their sizes, the equations of visits keep all of the probability.
        if not (coarse and sizes.min() > FAINT and coarse.fit(sizes, sizes if system.forward else np.ones(len(sizes)))):
            return None
        if is_sized:
            return sizes, coarse
        factors = coarse.factors(constant / sizes)
        sizes, is_sized = smoothed(sizes * factors, constant), 1 / 3 < factors.min() <= factors.max() < 3
    return None


@Kernel
def _gather(
    first: UInt32s, column: UInt32s, weight: Floats, sizes: Floats, members: int, aggregate: Int32s, queue: UInt32s
) -> int:
    """Grows each aggregate breadth first, and gives how many there are. One that stays small joins a neighbour."""
    count = 0
    for root in range(len(aggregate)):
        if aggregate[root] >= 0:
            continue
        queue[0], aggregate[root], served, queued, beside = root, count, 0, 1, count
        while served < queued < members:
            state, served, most = queue[served], served + 1, 0.0
            for entry in range(first[state], first[state + 1]):
                most = max(most, weight[entry] * sizes[column[entry]])
            for entry in range(first[state], first[state + 1]):
                other = column[entry]
                if weight[entry] * sizes[other] >= STRONG * most:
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


@Kernel
def _merge(
    first: UInt32s, column: UInt32s, weight: Floats, sizes: Floats, aggregate: UInt32s, order: UInt32s, share: Floats,
    new_first: UInt32s, new_column: UInt32s, new_weight: Floats, leaves: Floats, entry_of: Int64s,
) -> int:  # fmt: skip
    """Adds up the equations of each aggregate, whose states stand together in `order`. Gives the entries."""
    count = 0
    for state in order:
        here, left = aggregate[state], share[state]
        for entry in range(first[state], first[state + 1]):
            there = aggregate[column[entry]]
            chance = share[state] * weight[entry] * (sizes[column[entry]] / sizes[state])
            left -= chance
            if entry_of[there] >= new_first[here]:
                new_weight[entry_of[there]] += chance
            elif there != here:
                new_column[count], new_weight[count], entry_of[there], count = there, chance, count, count + 1
        leaves[here], new_first[here + 1] = leaves[here] + left, count
    return count
