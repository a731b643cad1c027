"""Brings a guess at the solution of x = b + Wx to a proved error, by iterative refinement.

With G for one Gauss–Seidel sweep and r for the swept residual, the error is at most z, for any z with z − Gz ≥ |r|. In
long play z is far larger than r, so the residual is worked out to twice the digits, and so is the guess. That holds
until play lasts some trillions of steps.
"""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from sims.engine.exact.linear.coarse import Coarse
from sims.engine.exact.linear.krylov import Krylov
from sims.engine.exact.linear.sweeps import System
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.rounding import two_product, two_sum
from sims.rows import Array

ATTEMPTS = 4  # rounding can lead BiCGSTAB astray, and then it is begun again
MOST_GROWTH = 1e13  # of errors, past which rounding could spoil the proof itself
FINEST = 1e-15  # the most that one rough solve can take off a residual


class Refinement:
    """`guess` is at first the `sizes` of the solution. Its residual is `doubt` or less."""

    def __init__(self, system: System, constant: Array, sizes: Array, coarse: Coarse | None = None) -> None:
        self._system, self._constant, self._krylov = system, constant, Krylov(system.matrix, sizes, coarse)
        self.guess, self._lacking = sizes, np.zeros(len(sizes))  # the digits that the guess has no room for
        self._find_residual()

    def improve(self, close: float) -> None:
        """Until the doubt is at most this share of the guess, if a few attempts can do that."""
        for _ in self._attempts():
            if not (left := (self.doubt / self.guess).max()) > close:
                return
            change = self._solved(self._residual, max(close / 6 / left, FINEST))
            self.guess, self._lacking = two_sum(self.guess, np.fmax(self._lacking + change, -0.999999 * self.guess))
            self._find_residual()

    def proved(self, error: float) -> Array | None:
        """The solution to this relative error, or None."""
        self.improve(1e-3)  # so that it has the shape of the solution
        shape, bound = self.guess, self._bound(self.guess)
        if bound is None or (growth := np.abs(bound / shape).max()) > MOST_GROWTH:
            return None
        self.improve(error / 10 / growth)
        return self.guess if (self.doubt / shape).max() * (bound / self.guess).max() <= error else None

    def _bound(self, shape: Array) -> Array | None:
        """A z for which z − Gz is at least `shape`."""
        bound, short = np.zeros(len(shape)), shape
        for _ in self._attempts():
            bound = bound + self._solved(short, 0.3 / np.sqrt(len(shape)) / np.abs(short / shape).max())
            short = shape - (bound - self._system.swept(bound.copy()))
            if (covered := 1 - (short / shape).max()) > 0.3:
                return np.asarray(bound / (covered - 0.1))  # less what rounding may hide
        return None

    def _attempts(self) -> Iterator[int]:
        return takewhile(lambda attempt: not (attempt and self._system.is_spent), range(ATTEMPTS))

    def _solved(self, vector: Array, tolerance: float) -> Array:
        solution, sweeps = self._krylov.solve(vector, tolerance)
        self._system.sweeps += sweeps
        return solution

    def _find_residual(self) -> None:
        system, size = self._system, len(self.guess)
        given = *system.matrix, system.excess, self._constant, self.guess, self._lacking
        _residual(100 * len(system.matrix.column), *given, residual := np.empty(size))
        self._residual = system.swept(np.zeros(size), residual)
        self.doubt = system.swept(np.zeros(size), np.abs(residual)) + 1e-29 * self.guess


@Kernel
def _residual(
    first: UInt32s, column: UInt32s, weight: Floats, excess: Floats, constant: Floats, guess: Floats, lacking: Floats,
    found: Floats,
) -> None:  # fmt: skip
    for row in range(len(found)):
        total, errors = two_sum(constant[row], -guess[row])
        errors -= lacking[row] + excess[row] * guess[row]
        for entry in range(first[row], first[row + 1]):
            term, lost = two_product(weight[entry], guess[column[entry]])
            total, dropped = two_sum(total, term)
            errors += weight[entry] * lacking[column[entry]] + lost + dropped
        found[row] = total + errors
