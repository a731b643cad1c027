"""The equations x = b + Wx of a component, packed for Gauss–Seidel sweeps.

Most states of a game roll the same dice, so rows with the same weights share them. Entry e of row i is in `column[e]`,
and its weight is in `numbers`, `shift[i]` places on from e. The entries left of the diagonal end at `middle[i]`.
Just before its weights a row has two more numbers: its state's pivot, the chance of not staying there; and its excess,
how far rounding has taken that state's chances past 1, which in long play would add up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sims.engine import progress
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.rounding import two_sum
from sims.rows import Array

PIVOT, EXCESS = 2, 1  # how far before a row's weights these are
_WORTH_TELLING = 2 * 10**6  # entries, from which sweeps report their progress
_RECALLED = 2**14  # rows that another may share its weights with


class Rows(NamedTuple):
    first: Array
    middle: Array
    column: Array
    shift: Array
    numbers: Array


@dataclass
class System:
    """`rows` has W. If `forward`, a row lists the ways into its state, and x counts the last visit of each stay."""

    rows: Rows
    forward: bool
    least_pivot: float
    sweeps: int = 0  # so far, or work that is worth as many
    most_sweeps: float = np.inf

    @staticmethod
    def of(matrix: Matrix, leaves: Array, order: Array, forward: bool) -> "System":
        """For sweeps in this order. To save room, it overwrites the matrix and the chances of leaving."""
        size, count = matrix.size, len(matrix.column)
        first, place, pivot = np.zeros(size + 2, np.uint32), np.empty(size, np.uint32), np.empty(size)
        _divide(3 * count, matrix.first, matrix.weight, leaves, pivot)
        _list_entries(3 * count, *matrix[:2], order, forward, place, first, entries := np.empty(count, np.uint32))
        rows = Rows(first[:-1], place, entries, np.empty(size, np.uint32), np.empty(count + 2 * size))
        scratch = np.empty(count, np.uint32), np.zeros(_RECALLED, np.uint32)
        used = _pack(4 * count, *matrix[1:], pivot, leaves, order, *rows, *scratch)
        return System(rows._replace(numbers=rows.numbers[:used]), forward, pivot.min())

    @property
    def size(self) -> int:
        return len(self.rows.middle)

    @property
    def entries(self) -> int:
        return len(self.rows.column)

    @property
    def is_spent(self) -> bool:
        return self.sweeps >= self.most_sweeps

    def spend(self, sweeps: int) -> None:
        self.sweeps += sweeps
        if self.entries > _WORTH_TELLING:
            progress.report("Solving a large loop", min(self.sweeps / self.most_sweeps, 1))

    def swept(self, vector: Array, constant: Array | None = None) -> Array:
        """Overwrites the vector."""
        self.spend(1)
        _one_sweep(100 * self.entries, *self.rows, np.zeros(0) if constant is None else constant, vector)
        return vector

    def divide_by_pivots(self, vector: Array) -> None:
        _by_pivots(100 * self.size, *self.rows, vector)


def weight_of(rows: tuple[Array, ...], row: int, entry: int) -> float:
    """For a kernel. The shift wraps round, and the mask also shows the compiler that no index is negative."""
    return rows[4][(rows[3][row] + 0 + entry) & 0xFFFFFFFF]


def add_entries(rows: tuple[Array, ...], row: int, begin: int, end: int, vector: Array, total: float) -> float:
    """For a kernel: adds what these entries of a row take from the vector.

    The compiler would unroll the loop for long rows, at a cost to the short ones that games have.
    """
    column, entry = rows[2], begin + 0
    while entry < end:
        for ahead in range(4):
            if entry + ahead == end:
                return total
            total += weight_of(rows, row, entry + ahead) * vector[column[entry + ahead]]
        entry = (entry + 4) & 0xFFFFFFFF
    return total


def sweep(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats, constant: Floats, vector: Floats
) -> None:
    """For a kernel. An empty `constant` stands for zeros."""
    rows = first, middle, column, shift, numbers
    for row in range(len(vector)):
        vector[row] = add_entries(
            rows, row, first[row], first[row + 1], vector, constant[row] if len(constant) else 0.0
        )


_one_sweep = Kernel(sweep)


@Kernel
def _by_pivots(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats, vector: Floats
) -> None:
    for row in range(len(vector)):
        vector[row] /= weight_of((first, middle, column, shift, numbers), row, first[row] - PIVOT)


@Kernel
def _divide(first: UInt32s, weight: Floats, leaves: Floats, pivot: Floats) -> None:
    """Divides each row by its pivot, and turns its chance of leaving into its excess."""
    for row in range(len(pivot)):
        whole = leaves[row]
        for entry in range(first[row], first[row + 1]):
            whole += weight[entry]
        pivot[row] = whole = max(whole, 1e-308)
        total, errors = two_sum(leaves[row] / whole, -1.0)
        for entry in range(first[row], first[row + 1]):
            weight[entry] /= whole
            total, lost = two_sum(total, weight[entry])
            errors += lost
        leaves[row] = total + errors


@Kernel
def _list_entries(
    first: UInt32s, column: UInt32s, order: UInt32s, forward: bool, place: UInt32s, free: UInt32s, entries: UInt32s
) -> None:
    """Lists the old entries of each new row from free[row] on, and gives them their new columns."""
    for here in range(len(order)):
        place[order[here]] = here
    for state in range(len(order)):
        for entry in range(first[state], first[state + 1]):
            column[entry] = place[column[entry]]
            free[(column[entry] if forward else place[state]) + 2] += 1
    for here in range(len(order)):
        free[here + 2] += free[here + 1]
    for state in range(len(order)):
        for entry in range(first[state], first[state + 1]):
            row = (column[entry] if forward else place[state]) + 1
            entries[free[row]] = entry
            free[row] += 1
            if forward:
                column[entry] = place[state]


@Kernel
def _pack(
    old_column: UInt32s, weight: Floats, pivot: Floats, excess: Floats, order: UInt32s,
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats, entries: UInt32s, seen: UInt32s,
) -> int:  # fmt: skip
    """`column` has at first the old entries. Gives how many numbers there are. `seen` has where some rows' begin."""
    used = 0
    for row in range(len(order)):
        begin, width = first[row] + 0, (first[row + 1] + 0) - first[row]
        own, lower, upper = numbers[used : used + width + 2], 0, width
        for entry in column[begin : begin + width]:
            entries[lower] = entries[upper - 1] = entry  # it stays at one end, and no branch is mispredicted
            is_lower = int(old_column[entry] < row)
            lower, upper = lower + is_lower, upper - 1 + is_lower
        own[0], own[1] = pivot[order[row]], excess[order[row]]
        digest = own[0]
        for at in range(width):
            column[begin + at], own[at + 2] = old_column[entries[at]], weight[entries[at]]
            digest = 0.7316 * digest + own[at + 2]
        slot = int(digest * 1e11) & (_RECALLED - 1)
        same = seen[slot] + len(own) <= used
        for at in range(len(own) if same else 0):
            same &= numbers[seen[slot] + at] == own[at]
        if not same:
            seen[slot], used = used, used + len(own)
        middle[row], shift[row] = begin + lower, (seen[slot] + 2 - begin) & 0xFFFFFFFF
    return used
