"""The little that large components need of sparse matrices. Importing scipy's takes longer than most games do."""

from typing import NamedTuple

import numpy as np

from sims.engine.kernels.arrays import Bools, Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array


class Matrix(NamedTuple):
    """Square, in compressed sparse rows: row i has the entries first[i] .. first[i + 1], which may share a column."""

    first: Array
    column: Array
    weight: Array

    @property
    def size(self) -> int:
        return len(self.first) - 1

    def times(self, vector: Array, from_the_left: bool = False) -> Array:
        product = np.zeros(self.size)
        _multiply(len(self.column), *self, vector, from_the_left, product)
        return product

    def transposed(self) -> "Matrix":
        first = np.zeros(self.size + 2, np.uint32)
        other = Matrix(first[:-1], np.empty_like(self.column), np.empty_like(self.weight))
        _transpose(2 * len(self.column), *self, first, other.column, other.weight)
        return other

    def breadth_first(self, roots: Array) -> tuple[Array, Array]:
        """The rows in order of their distance from some that lead to all, and where in that each distance ends."""
        order, ends = np.empty((2, self.size), np.uint32)
        seen = np.zeros(self.size, bool)
        order[: len(roots)], seen[roots] = roots, True
        count = _breadth_first(len(self.column), self.first, self.column, len(roots), seen, order, ends)
        return order, ends[:count].astype(int)


@Kernel
def _multiply(
    first: UInt32s, column: UInt32s, weight: Floats, vector: Floats, from_the_left: bool, product: Floats
) -> None:
    for row in range(len(product)):
        if from_the_left:
            for entry in range(first[row], first[row + 1]):
                product[column[entry]] += vector[row] * weight[entry]
        else:
            total = 0.0
            for entry in range(first[row], first[row + 1]):
                total += weight[entry] * vector[column[entry]]
            product[row] = total


@Kernel
def _transpose(
    first: UInt32s,
    column: UInt32s,
    weight: Floats,
    free: UInt32s,
    new_column: UInt32s,
    new_weight: Floats,
) -> None:
    """Row i is counted in free[i + 2] and filled from free[i + 1], so that it ends up beginning at free[i]."""
    for there in column:
        free[there + 2] += 1
    for row in range(len(first) - 1):
        free[row + 2] += free[row + 1]
    for row in range(len(first) - 1):
        for entry in range(first[row], first[row + 1]):
            there = column[entry] + 1
            new_column[free[there]], new_weight[free[there]] = row, weight[entry]
            free[there] += 1


@Kernel
def _breadth_first(first: UInt32s, column: UInt32s, queued: int, seen: Bools, order: UInt32s, ends: UInt32s) -> int:
    served, count = 0, 0
    while served < queued:
        ends[count] = queued
        for row in order[served:queued]:
            for there in column[first[row] : first[row + 1]]:
                if not seen[there]:
                    order[queued], seen[there], queued = there, True, queued + 1
        served, count = ends[count] + 0, count + 1
    return count
