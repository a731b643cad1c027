"""A rough solution of (I − G)z = v, where G is a Gauss–Seidel sweep: van der Vorst's BiCGSTAB. `refinement` checks it.

With W = L + U split at the diagonal, I − G is (I − L)⁻¹(I − W). It is preconditioned from the right by (I − U)⁻¹, which
by Eisenstat's trick costs no more than one sweep: if t = (I − U)⁻¹y, then (I − G)t = t + (I − L)⁻¹(y − t).

Without a `coarse` copy, each row of W is first multiplied by a *boost*, which is the inverse of its pivot in a relaxed
incomplete factorisation (Axelsson and Lindskog). That saves some steps, and changes nothing about the solution.

With one, Uy is first solved there for a correction c. Then t = (I − U)⁻¹(y + Lc), and (I − G)t is
t − c + (I − L)⁻¹(y + c − t). That costs twice as much, and the steps no longer grow with the size of the component.
"""

from typing import TypeAlias

import numpy as np

from sims.engine.exact.linear.coarse import Coarse
from sims.engine.exact.linear.multifrontal import pull
from sims.engine.exact.linear.sweeps import System, add_entries
from sims.engine.kernels.arrays import Floats, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

MAX_STEPS = 400
STRETCH = 10**8  # entries times steps, between two reports of progress
RELAXATION = 0.9  # the share of the dropped fill that the pivots make up for
OVERSHOOT = 1.6  # a correction that is flat within each aggregate falls short by about this factor

Arrays: TypeAlias = tuple[Array, ...]
_NO_COARSE = tuple(np.zeros(0, kind) for kind in (np.uint32, float, np.int32, np.int32, np.uint32, float, float, float))


class Krylov:
    """It measures in units of `sizes`, so that a small entry counts as much as a large one."""

    def __init__(self, system: System, sizes: Array, coarse: Coarse | None = None) -> None:
        self._system, self._sizes = system, sizes
        self._cost = 7 if coarse else 3  # of a step, in sweeps
        self._coarse, self.boost = _NO_COARSE, np.empty(0 if coarse else len(sizes))
        _relax(300 * system.entries, *system.rows, sizes, self.boost, np.empty(len(self.boost)))
        if coarse:
            room = np.empty(coarse.size), np.empty(coarse.fronts.widest)
            self._coarse = coarse.aggregate, coarse.wholes, *coarse.fronts.factors, *room

    def add_solution(self, vector: Array, enough: float, found: Array) -> None:
        """Adds z to `found`. It leaves in v what remains of it, once no entry of that is over `enough` of its size."""
        system, scratch, along = self._system, np.empty((4, len(vector))), 0.0
        given = *system.rows, system.forward, self._sizes, self.boost, *self._coarse, enough, found, vector, *scratch
        stretch = min(1 + STRETCH // system.entries, MAX_STEPS)
        for _ in range(0, MAX_STEPS, stretch):
            steps, along = _bicgstab(200 * system.entries, *given, stretch, along)
            system.spend(self._cost * steps)
            if not along:
                return


@Kernel
def _bicgstab(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats, forward: bool, sizes: Floats,
    boost: Floats, aggregate: UInt32s, wholes: Floats, owns: Int32s, widths: Int32s, members: UInt32s, blocks: Floats,
    correction: Floats, dense: Floats,
    enough: float, found: Floats, residual: Floats, direction: Floats, image: Floats, bent: Floats, rest: Floats,
    most: int, along: float,
) -> tuple[int, float]:  # fmt: skip
    """Gives the steps that it took, and the `along` to go on from. That is 0 at first, and again when it has finished.

    It stops short where the method breaks down. The shadow residual is all ones.
    """
    rows = first, middle, column, shift, numbers
    coarse = aggregate, wholes, owns, widths, members, blocks, correction, dense
    for row in range(0 if along else len(found)):
        direction[row], along = residual[row], along + residual[row] / sizes[row]
    for steps in range(1, most + 1):
        _, across, _, _ = _apply(rows, forward, sizes, boost, coarse, direction, rest, image)
        if not 1e-200 < abs(across) < 1e200:
            return steps, 0.0
        step = along / across
        if _advance(sizes, coarse, step, rest, image, enough, found, residual):
            return steps, 0.0
        before, onward, across, square = _apply(rows, forward, sizes, boost, coarse, residual, rest, bent)
        if not (1e-200 < abs(across) < 1e200 and square > 0):
            return steps, 0.0
        smoothing = across / square
        if _advance(sizes, coarse, smoothing, rest, bent, enough, found, residual) or not smoothing * along:
            return steps, 0.0
        before, along = along, before - smoothing * onward
        kept = along / before * step / smoothing
        for row in range(len(found)):
            direction[row] = residual[row] + kept * (direction[row] - smoothing * image[row])
    return most, along


def _apply(
    rows: Arrays, forward: bool, sizes: Array, boost: Array, coarse: Arrays, vector: Array, rest: Array, image: Array
) -> tuple[float, float, float, float]:
    """Writes (I − G)t into `image`, and its last term into `rest`.

    Gives the sums of y and of the image, and then the products of both with the image.
    """
    first, middle, corrected = rows[0], rows[1], len(coarse[0]) > 0
    if corrected:
        _correct(rows, forward, sizes, coarse, vector, rest)
    for row in range(len(vector) - 1, -1, -1):
        if corrected:
            total = add_entries(rows, row, first[row], middle[row], rest, vector[row])
            image[row] = add_entries(rows, row, middle[row], first[row + 1], image, total)
        else:
            image[row] = vector[row] + boost[row] * add_entries(rows, row, middle[row], first[row + 1], image, 0.0)
    along, onward, across, square = 0.0, 0.0, 0.0, 0.0
    for row in range(len(vector)):
        own, unit = image[row] - rest[row] if corrected else image[row], 1 / sizes[row]
        more = 1.0 if corrected else boost[row]
        total = vector[row] + (more - 2) * own + more * add_entries(rows, row, first[row], middle[row], rest, 0.0)
        rest[row] = total
        given, made = vector[row] * unit, (total + own) * unit
        image[row], along, onward = total + own, along + given, onward + made
        across, square = across + made * given, square + made * made
    return along, onward, across, square


def _advance(
    sizes: Array, coarse: Arrays, step: float, rest: Array, image: Array, enough: float, found: Array, residual: Array
) -> bool:
    """Takes a step along the last t, which is worked out again to save its room. Gives whether that was enough."""
    aggregate, correction, over = coarse[0], coarse[6], 0
    for row in range(len(aggregate)):
        rest[row] -= correction[aggregate[row]] * sizes[row]
    for row in range(len(found)):
        found[row] += step * (image[row] - rest[row])
    for row in range(len(found)):
        residual[row] = left = residual[row] - step * image[row]
        over += abs(left) > enough * sizes[row]
    return over == 0


def _correct(rows: Arrays, forward: bool, sizes: Array, coarse: Arrays, vector: Array, found: Array) -> None:
    """Writes c."""
    first, middle = rows[0], rows[1]
    aggregate, wholes, owns, widths, members, blocks, correction, dense = coarse
    for place in range(len(correction)):
        correction[place] = 0.0
    for row in range(len(vector)):
        total = add_entries(rows, row, middle[row], first[row + 1], vector, 0.0)
        correction[aggregate[row]] += total if forward else total / sizes[row]
    for place in range(len(correction)):
        correction[place] *= OVERSHOOT / wholes[place]
    pull(owns, widths, members, blocks, correction, dense)
    for row in range(len(vector)):
        found[row] = correction[aggregate[row]] * sizes[row]


@Kernel
def _relax(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats,
    sizes: Floats, boost: Floats, onward: Floats,
) -> None:  # fmt: skip
    """Writes each `boost`, from 1 to 10. No pivot is less than either triangle of its row, so that no sweep grows."""
    rows = first, middle, column, shift, numbers
    for row in range(len(boost)):
        lower = add_entries(rows, row, first[row], middle[row], sizes, 0.0)
        upper = add_entries(rows, row, middle[row], first[row + 1], sizes, 0.0)
        fill = add_entries(rows, row, first[row], middle[row], onward, 0.0)
        boost[row] = max(sizes[row] / max(sizes[row] - RELAXATION * fill, lower, upper, 0.1 * sizes[row]), 1.0)
        onward[row] = boost[row] * upper
