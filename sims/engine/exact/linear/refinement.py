"""Brings a guess at the solution of x = b + Wx to a proved error, by iterative refinement.

With G for one Gauss–Seidel sweep and r for the swept residual, the error is at most z, for any z with z − Gz ≥ |r|. In
long play z is far larger than r, so the residual is worked out to twice the digits, and so is the guess. That holds
until play lasts some trillions of steps.
"""

from collections.abc import Callable, Iterator
from itertools import takewhile

import numpy as np

from sims.engine.exact.linear.coarse import Coarse
from sims.engine.exact.linear.krylov import Krylov
from sims.engine.exact.linear.sweeps import EXCESS, System, weight_of
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.rounding import two_product, two_sum
from sims.rows import Array

AIM, PROMISE = 1e-13, 1e-10  # relative errors
ATTEMPTS = 4  # rounding can lead BiCGSTAB astray, and then it is begun again
MOST_GROWTH = 1e13  # of errors, past which no rough solve is of any use
FINEST = 1e-15  # the most that one rough solve can take off a residual
_NONE = np.zeros(0)


class Refinement:
    """Residuals are measured against the `sizes`, which are all above 0."""

    def __init__(self, system: System, constant: Array, sizes: Array, coarse: Coarse | None = None) -> None:
        self._system, self._constant, self._sizes = system, constant, sizes
        self._krylov = Krylov(system, sizes, coarse)

    def proved(self, guess: Array, terms: int) -> Array | None:
        """The solution to the promised error, or None, if the sizes are the sum of so many terms of its series.

        Then z = x + Gx + … + Gᵏ⁻¹x will do: it is at most kx, and z − Gz is the sum of the first k terms.
        """
        return self._improved(guess, lambda: terms)

    def proved_by_bound(self) -> Array | None:
        """The same for any sizes, with a z that is solved for. It needs a coarse copy, so that sweeps are plain."""
        assert not len(self._krylov.boost)
        if not (growth := self._growth()) <= MOST_GROWTH:
            return None
        guess = self._sizes.copy()
        return self._improved(guess, lambda: growth * (self._sizes / guess).max())

    def _improved(self, guess: Array, growth: Callable[[], float]) -> Array | None:
        """Overwrites the guess. Its relative error is at most its doubt times the `growth`."""
        lacking = np.zeros(len(guess))  # the digits that the guess has no room for
        residual, doubt = self._residual(self._constant, guess, lacking)
        for _ in self._attempts():
            if not doubt * growth() > PROMISE:
                break
            self._krylov.add_solution(residual, max(PROMISE / 100 / growth(), FINEST * doubt), lacking)
            _carry(10 * len(guess), guess, lacking)
            residual, doubt = self._residual(self._constant, guess, lacking)
        return guess if doubt * growth() <= PROMISE else None

    def _growth(self) -> float:
        """At most how many times the sizes a z is for which z − Gz is at least the sizes."""
        sizes = self._sizes
        bound, short = np.zeros(len(sizes)), sizes.copy()
        for _ in self._attempts():
            self._krylov.add_solution(short, 0.4, bound)
            short = self._residual(_NONE, bound, _NONE)[0]
            short += sizes
            if (covered := 1 - (short / sizes).max()) > 0.3:
                return float((bound / sizes).max() / (covered - 0.1))  # less what rounding may hide
        return np.inf

    def _attempts(self) -> Iterator[int]:
        return takewhile(lambda attempt: not (attempt and self._system.is_spent), range(ATTEMPTS))

    def _residual(self, constant: Array, guess: Array, lacking: Array) -> tuple[Array, float]:
        """The residual, swept as `krylov` takes it, and its doubt.

        That is the greatest share of a size that it could be, with any signs, after a plain sweep.
        """
        system, residual, doubt = self._system, np.empty(len(guess)), np.empty(len(guess))
        system.spend(3)
        _residual(100 * system.entries, *system.rows, constant, guess, lacking, self._krylov.boost, residual, doubt)
        return residual, float(np.divide(doubt, self._sizes, out=doubt).max())


@Kernel
def _carry(guess: Floats, lacking: Floats) -> None:
    """The guess stays above 0."""
    for row in range(len(guess)):
        least = -0.999999 * guess[row]
        guess[row], lacking[row] = two_sum(guess[row], lacking[row] if lacking[row] > least else least)


@Kernel
def _residual(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats,
    constant: Floats, guess: Floats, lacking: Floats, boost: Floats, found: Floats, doubt: Floats,
) -> None:  # fmt: skip
    """An empty `constant` or `lacking` stands for zeros, and an empty `boost` for ones."""
    rows = first, middle, column, shift, numbers
    for row in range(len(found)):
        total, errors = two_sum(constant[row] if len(constant) else 0.0, -guess[row])
        errors -= weight_of(rows, row, first[row] - EXCESS) * guess[row] + (lacking[row] if len(lacking) else 0.0)
        passed, passed_doubt = 0.0, 1e-29 * guess[row]
        for entry in range(first[row] + 0, first[row + 1] + 0):
            weight, other = weight_of(rows, row, entry), column[entry]
            term, lost = two_product(weight, guess[other])
            total, dropped = two_sum(total, term)
            errors += (weight * lacking[other] if len(lacking) else 0.0) + lost + dropped
            if entry < middle[row]:
                passed, passed_doubt = passed + weight * found[other], passed_doubt + weight * doubt[other]
        found[row] = (total + errors + passed) * (boost[row] if len(boost) else 1.0)
        doubt[row] = abs(total + errors) + passed_doubt
