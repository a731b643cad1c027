"""A rough solution of (I − G)z = v, where G is a Gauss–Seidel sweep: van der Vorst's BiCGSTAB. `refinement` checks it.

With W = L + U split at the diagonal, I − G is (I − L)⁻¹(I − W). It is preconditioned from the right by (I − U)⁻¹, which
by Eisenstat's trick costs no more than one sweep: if t = (I − U)⁻¹y, then (I − G)t = t + (I − L)⁻¹(y − t).

With a `coarse` copy, Uy is first solved there for a correction c. Then t = (I − U)⁻¹(y + Lc), and (I − G)t is
t − c + (I − L)⁻¹(y + c − t). That costs twice as much, and the steps no longer grow with the size of the component.
"""

from typing import TypeAlias

import numpy as np

from sims.engine.exact.linear.coarse import Coarse
from sims.engine.exact.linear.multifrontal import pull
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

MAX_STEPS = 400
OVERSHOOT = 1.6  # a correction that is flat within each aggregate falls short by about this factor

Arrays: TypeAlias = tuple[Array, ...]
_NO_COARSE = tuple(np.zeros(0, kind) for kind in (np.uint32, float, np.int32, np.int32, np.uint32, float, float, float))


class Krylov:
    """It works in units of `sizes`, so that a small entry counts as much as a large one."""

    def __init__(self, matrix: Matrix, sizes: Array, coarse: Coarse | None = None) -> None:
        size, count = matrix.size, len(matrix.column)
        self._sizes, self._work = sizes, 200 * count
        # Both triangles share one array, the lower from the front and the upper from the back.
        self._triangles = *np.zeros((2, size + 1), np.uint32), np.empty(count, np.uint32), np.empty(count)
        _split(count, *matrix, sizes, *self._triangles)
        self._cost = 7 if coarse else 3  # of a step, in sweeps
        self._coarse = _NO_COARSE
        if coarse:
            room = np.empty(coarse.size), np.empty(coarse.fronts.widest)
            self._coarse = coarse.aggregate, coarse.share, *coarse.fronts.factors, *room

    def solve(self, vector: Array, tolerance: float) -> tuple[Array, int]:
        """Also gives the number of sweeps that it cost."""
        scale = np.abs(scaled := vector / self._sizes).max()  # or its squares might underflow
        found, *scratch = np.zeros((7, len(vector)))
        steps = _bicgstab(self._work, *self._triangles, *self._coarse, scaled / scale, tolerance, found, *scratch)
        return found * scale * self._sizes, self._cost * steps


@Kernel
def _split(
    first: UInt32s,
    column: UInt32s,
    weight: Floats,
    sizes: Floats,
    lower: UInt32s,
    upper: UInt32s,
    columns: UInt32s,
    weights: Floats,
) -> None:
    """Row i has the entries lower[i] .. lower[i + 1], and upper[i + 1] .. upper[i]."""
    front, back, upper[0] = 0, len(column), len(column)
    for row in range(len(sizes)):
        for entry in range(first[row], first[row + 1]):
            if column[entry] < row:
                at, front = front, front + 1
            else:
                at = back = back - 1
            columns[at], weights[at] = column[entry], weight[entry] * (sizes[column[entry]] / sizes[row])
        lower[row + 1], upper[row + 1] = front, back


@Kernel
def _bicgstab(
    lower: UInt32s, upper: UInt32s, columns: UInt32s, weights: Floats,
    aggregate: UInt32s, share: Floats, owns: Int32s, sizes: Int32s, members: UInt32s, blocks: Floats,
    correction: Floats, dense: Floats,
    shadow: Floats, tolerance: float, found: Floats,
    residual: Floats, direction: Floats, image: Floats, bent: Floats, solved: Floats, rest: Floats,
) -> int:  # fmt: skip
    """Gives the steps that it took. It stops short where the method breaks down."""
    triangles, along = (lower, upper, columns, weights), 0.0
    coarse = aggregate, share, owns, sizes, members, blocks, correction, dense
    for row in range(len(found)):
        residual[row], direction[row], along = shadow[row], shadow[row], along + shadow[row] * shadow[row]
    enough = tolerance * tolerance * along
    for steps in range(1, MAX_STEPS + 1):
        across, _ = _apply(triangles, coarse, direction, solved, rest, image, shadow)
        if not 1e-200 < abs(across) < 1e200:
            return steps
        step = along / across
        for row in range(len(found)):
            found[row] += step * solved[row]
            residual[row] -= step * image[row]
        across, square = _apply(triangles, coarse, residual, solved, rest, bent, residual)
        if not (1e-200 < abs(across) < 1e200 and square > 0):
            return steps
        smoothing, before, along, left = across / square, along, 0.0, 0.0
        for row in range(len(found)):
            found[row] += smoothing * solved[row]
            residual[row] -= smoothing * bent[row]
            along, left = along + shadow[row] * residual[row], left + residual[row] * residual[row]
        if not left > enough or along == 0 or smoothing == 0:
            return steps
        kept = along / before * step / smoothing
        for row in range(len(found)):
            direction[row] = residual[row] + kept * (direction[row] - smoothing * image[row])
    return MAX_STEPS


def _apply(
    triangles: Arrays, coarse: Arrays, vector: Array, solved: Array, rest: Array, image: Array, other: Array
) -> tuple[float, float]:
    """Writes t into `solved` and (I − G)t into `image`. Gives that image's products with `other` and with itself."""
    lower, upper, columns, weights = triangles
    across, square, corrected = 0.0, 0.0, len(coarse[0]) > 0
    if corrected:
        _correct(triangles, coarse, vector, image)
    for row in range(len(vector) - 1, -1, -1):
        total = vector[row]
        if corrected:
            for entry in range(lower[row], lower[row + 1]):
                total += weights[entry] * image[columns[entry]]
        for entry in range(upper[row + 1], upper[row]):
            total += weights[entry] * solved[columns[entry]]
        solved[row] = total
    for row in range(len(vector)):
        own = solved[row] - image[row] if corrected else solved[row]
        total = vector[row] - own
        for entry in range(lower[row], lower[row + 1]):
            total += weights[entry] * rest[columns[entry]]
        rest[row], total = total, total + own
        image[row], across, square = total, across + total * other[row], square + total * total
    return across, square


def _correct(triangles: Arrays, coarse: Arrays, vector: Array, found: Array) -> None:
    """Writes c."""
    _, upper, columns, weights = triangles
    aggregate, share, owns, sizes, members, blocks, correction, dense = coarse
    for place in range(len(correction)):
        correction[place] = 0.0
    for row in range(len(vector)):
        total = 0.0
        for entry in range(upper[row + 1], upper[row]):
            total += weights[entry] * vector[columns[entry]]
        correction[aggregate[row]] += share[row] * total
    pull(owns, sizes, members, blocks, correction, dense)
    for row in range(len(vector)):
        found[row] = OVERSHOOT * correction[aggregate[row]]
