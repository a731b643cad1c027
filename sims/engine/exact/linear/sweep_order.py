"""Reorders a Gauss–Seidel sweep so that rows of the same shape stand together, without changing what it works out.

A processor guesses where each row's entries end, and a wrong guess costs more than the row does. Rows that do not read
one another may be taken in any order. So within each stretch they are sorted by how many rows of it they must wait for
(level scheduling), and then by their entries on each side of the diagonal.
"""

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.sorting import counting_sort
from sims.rows import Array

STRETCH = 1024  # rows, which stay near one another in the processor's cache
LONG = 15  # entries on one side, from which rows count as alike


def by_shape(matrix: Matrix, order: Array, forward: bool) -> Array:
    """A new order of the states. If `forward`, a state's row is to list the ways into it."""
    size = len(order)
    place, shapes, found = np.empty(size, np.uint32), np.zeros(size, np.uint32), np.empty(size, np.uint32)
    scratch = np.empty((3, STRETCH + 1), np.uint32)
    _sort_rows(3 * len(matrix.column), matrix.first, matrix.column, order, forward, place, shapes, *scratch, found)
    return found


@Kernel
def _sort_rows(
    first: UInt32s, column: UInt32s, order: UInt32s, forward: bool, place: UInt32s, shapes: UInt32s,
    levels: UInt32s, free: UInt32s, by_shapes: UInt32s, found: UInt32s,
) -> None:  # fmt: skip
    for row in range(len(order)):
        place[order[row]] = row
    for state in range(len(order)):
        for entry in range(first[state], first[state + 1]):
            here, there = place[state] + 0, place[column[entry]] + 0
            row, other = (there, here) if forward else (here, there)
            shapes[row] = (shapes[row] + (1 << 16 if other < row else 1)) & 0xFFFFFFFF  # two counts in one word
    for begin in range(0, len(order), STRETCH):
        size = min(STRETCH, len(order) - begin)
        for row in range(size):
            lower, upper = min(shapes[begin + row] >> 16, LONG), min(shapes[begin + row] & 0xFFFF, LONG)
            levels[row], shapes[begin + row] = 0, lower * (LONG + 1) + upper
        for row in range(size):
            onward = column[first[order[begin + row]] : first[order[begin + row] + 1]]
            for state in onward:
                if 0 <= place[state] - begin < row:
                    levels[row] = max(levels[row], levels[place[state] - begin] + 1)
            for state in onward:
                if row < place[state] - begin < size:
                    levels[place[state] - begin] = max(levels[place[state] - begin], levels[row] + 1)
        keys, own = shapes[begin : begin + size], found[begin : begin + size]
        counting_sort(keys, free, by_shapes)
        for at in range(size):
            keys[at] = levels[by_shapes[at]]
        counting_sort(keys, free, own)
        for at in range(size):
            own[at] = order[begin + by_shapes[own[at]]]
