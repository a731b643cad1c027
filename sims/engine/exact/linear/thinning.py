"""The first step of eliminating a large component: states with so few ways in and out that they leave no fill.

Each roll and each choice of a round has states of its own, and most can be passed through like this. Minimum degree
would do worse with them, since it links those that lead to a state with one another. As ever, nothing is subtracted.
"""

from collections.abc import Callable

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, Int8s, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

MOST_FILL = 2  # transitions that the loss of a state may add
_KEPT, _BESIDE, _GONE = range(3)


class Thinning:
    """Picks such states, no two of which are neighbours. `leaves` has the chance of leaving the component from each."""

    def __init__(self, matrix: Matrix, leaves: Array) -> None:
        self._matrix, self._leaves, self._pivot = matrix, leaves, leaves + matrix.times(np.ones(matrix.size))
        fate, ways_in = np.zeros(matrix.size, np.int8), np.zeros(matrix.size, np.int32)
        _pick(3 * len(matrix.column), matrix.first, matrix.column, self._pivot, ways_in, fate)
        self.kept = fate != _GONE
        self.size = int(np.count_nonzero(self.kept))

    def rest(self) -> tuple[Matrix, Array]:
        """The matrix and the chances of leaving, for the chain that is seen only in the states that are kept."""
        size, room = self.size, len(self._matrix.column) + MOST_FILL * self._matrix.size
        place, leaves = np.full(self._matrix.size, -1, np.int32), self._leaves[self.kept]
        place[self.kept] = np.arange(size, dtype=np.int32)
        first, column, weight = np.zeros(size + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
        given = *self._matrix, self._leaves, self._pivot, place
        count = _pass_through(2 * room, *given, first, column, weight, leaves, np.full(size, -1, np.int64))
        return Matrix(first, column[:count], weight[:count]), leaves

    def solve(self, vector: Array, forward: bool, solve_rest: Callable[[Array], Array | None]) -> Array | None:
        """Values from rewards, or if `forward` visits from arrivals, given the same for the rest."""
        times, found, gone = self._matrix.times, np.zeros(len(vector)), ~self.kept
        np.divide(vector, self._pivot, out=found, where=gone)
        if (rest := solve_rest((vector + times(found, forward))[self.kept])) is None:
            return None
        found[self.kept] = rest
        return np.divide(vector + times(found, forward), self._pivot, out=found, where=gone)


@Kernel
def _pick(first: UInt32s, column: UInt32s, pivot: Floats, ways_in: Int32s, fate: Int8s) -> None:
    """Those that add nothing come first."""
    for there in column:
        ways_in[there] += 1
    for most in (-1, MOST_FILL):
        for state in range(len(fate)):
            onward = column[first[state] : first[state + 1]]
            fill = ways_in[state] * len(onward) - ways_in[state] - len(onward)
            goes = fate[state] == _KEPT and fill <= most and pivot[state] > 1e-290
            for there in onward[: len(onward) if goes else 0]:
                goes &= fate[there] != _GONE
            if goes:
                for there in onward:
                    fate[there] = _BESIDE
                fate[state] = _GONE


@Kernel
def _pass_through(
    first: UInt32s, column: UInt32s, weight: Floats, leaves: Floats, pivot: Floats, place: Int32s,
    new_first: UInt32s, new_column: UInt32s, new_weight: Floats, new_leaves: Floats, entry_of: Int64s,
) -> int:  # fmt: skip
    """A return to the same state is dropped, and transitions to the same state are added up."""
    count = 0
    for state in range(len(place)):
        here, begin = place[state], count
        if here < 0:
            continue
        for entry in range(first[state], first[state + 1]):
            through, share, start, stop = column[entry], 1.0, entry + 0, entry + 1
            if place[through] < 0:
                share, start, stop = weight[entry] / pivot[through], first[through] + 0, first[through + 1] + 0
                new_leaves[here] += share * leaves[through]
            for onward in range(start, stop):
                there = place[column[onward]]
                if entry_of[there] >= begin:
                    new_weight[entry_of[there]] += share * weight[onward]
                elif there != here:
                    new_column[count], new_weight[count], entry_of[there] = there, share * weight[onward], count
                    count += 1
        new_first[here + 1] = count
    return count
