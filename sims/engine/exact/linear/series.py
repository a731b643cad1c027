"""Solves x = b + Wx by iteration, with a proved bound on the relative error of every entry, however small.

Neither b nor W has a negative entry. With G for one Gauss–Seidel sweep, x = t + Gt + G²t + …, where t is the sweep of
b, and nothing is subtracted. If every entry of a term is between λ and Λ < 1 times what it was, so is every later one
(Collatz and Wielandt), which puts the rest of the sum between two geometric series. That takes a few times as many
sweeps as play takes steps to forget where it began.

If that is slow, then once the sum has the right size in every entry, `krylov` guesses the rest, in units of those
sizes. The guess is checked by its residual r: its error is at most z, for any z with z − Gz ≥ |r|. The series often
supplies one: for z = x + Gx + … + Gᵏ⁻¹x, which is at most kx, z − Gz is the sum of the first k terms. Otherwise a
second rough solve finds one.

Either way the aim is 13 digits and the promise 10, which rounding breaks if play lasts over some 100,000 steps.
"""

import numpy as np

from sims.engine.exact.linear.krylov import Krylov
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

AIM, PROMISE = 1e-13, 1e-10  # relative errors
_BATCH = 8  # sweeps between two looks at the bound
_LAZINESS = 0.05  # the share of each term that is put off to the next, or a periodic chain's ratios would never settle
_SIZED = 0.1  # the sum has about its size once no term adds more than this share
_SLOW = 0.85  # of a term that is left in the next
_CLOSE, _CLOSEST = 6e-15, 2e-15  # relative residuals: enough for most proofs, and all that rounding allows
_ATTEMPTS = 4  # rounding can lead BiCGSTAB astray, and then it is begun again
_FAINT = 1e-280  # entries below this are not worth a bound


class Series:
    """`matrix` is W, in the order of a sweep."""

    def __init__(self, matrix: Matrix) -> None:
        self._rows = matrix
        self.sweeps = 0  # so far

    def solve(self, constant: Array, most_sweeps: float) -> Array | None:
        """None if the promise cannot be kept before `sweeps` comes to `most_sweeps`."""
        first = self._swept(np.zeros(len(constant)), constant)
        term = (1 - _LAZINESS) * first
        total, before, terms = term.copy(), np.empty(len(term)), 1
        guess, doubt, patience = None, total, np.inf
        while self.sweeps < most_sweeps:
            self.sweeps, terms = self.sweeps + _BATCH, terms + _BATCH
            least, most, share = _add_terms(100 * len(self._rows[1]), *self._rows, before, term, total)
            if share == 0:
                return total
            settled = most - least < 2e-15
            least, most = least - 2e-16, most + 2e-16  # for rounding
            if most < 1:
                low, high = least / (1 - least), most / (1 - most)
                error = (high - low) / 2 * min(share, 1 / low if low > 0 else np.inf)
                if error <= (PROMISE if settled else AIM):
                    return total + term * (low + high) / 2
            if settled or least > 1 - 1e-7:
                return None
            if guess is None and share < _SIZED and least + most > 2 * _SLOW and total.min() > _FAINT:
                (guess, doubt), patience = self._improved(total, first, total, _CLOSE), 2 * terms
            if guess is not None and terms * (doubt / total).max() <= PROMISE:
                return guess
            if guess is not None and terms >= patience:
                (guess, doubt), patience = self._improved(guess, first, total, _CLOSEST), np.inf
                if (doubt / guess).max() * self._growth_of_errors(guess) <= PROMISE:
                    return guess
        return None

    def _swept(self, vector: Array, constant: Array | None = None) -> Array:
        """Overwrites the vector."""
        self.sweeps += 1
        _one_sweep(100 * len(self._rows[1]), *self._rows, np.zeros(0) if constant is None else constant, vector)
        return vector

    def _improved(self, guess: Array, first: Array, total: Array, close: float) -> tuple[Array, Array]:
        """A guess whose relative residual is as a rule below `close`, and the size of that residual."""
        krylov = Krylov(self._rows, guess)
        for attempts in range(_ATTEMPTS, -1, -1):
            residual = first + self._swept(guess.copy()) - guess
            if not attempts or not (left := np.abs(residual / guess).max()) > close:
                break
            change, sweeps = krylov.solve(residual, close / 6 / left)
            guess, self.sweeps = np.maximum(guess + change, total), self.sweeps + sweeps
        return guess, np.abs(residual) + 1e-15 * guess  # with its own rounding

    def _growth_of_errors(self, guess: Array) -> float:
        """At most how many times larger than its relative residual the relative error of a guess is."""
        krylov, bound, short = Krylov(self._rows, guess), np.zeros(len(guess)), guess
        for _ in range(_ATTEMPTS):
            change, sweeps = krylov.solve(short, 0.3 / np.sqrt(len(guess)) / np.abs(short / guess).max())
            bound, self.sweeps = bound + change, self.sweeps + sweeps
            short = guess - (bound - self._swept(bound.copy()))
            if (covered := 1 - (short / guess).max()) > 0.3:
                break
        return float((bound / guess).max() / covered) if covered > 0 else np.inf


def _sweep(first: UInt32s, column: UInt32s, weight: Floats, constant: Floats, vector: Floats) -> None:
    """An empty `constant` stands for zeros."""
    for row in range(len(vector)):
        value = constant[row] if len(constant) else 0.0
        for entry in range(first[row], first[row + 1]):
            value += weight[entry] * vector[column[entry]]
        vector[row] = value


_one_sweep = Kernel(_sweep)


@Kernel
def _add_terms(
    first: UInt32s, column: UInt32s, weight: Floats, before: Floats, term: Floats, total: Floats
) -> tuple[float, float, float]:
    """Gives the least and the greatest ratio of the last term to the one before, and its greatest share of the sum."""
    for _ in range(_BATCH):
        for row in range(len(term)):
            before[row] = term[row]
        _sweep(first, column, weight, term[:0], term)
        for row in range(len(term)):
            value = (1 - _LAZINESS) * term[row] + _LAZINESS * before[row]
            term[row] = value if value > 1e-300 else 0.0  # arithmetic near underflow is very slow
            total[row] += term[row]
    least, most, share = np.inf, 0.0, 0.0
    for row in range(len(term)):
        if term[row] > _FAINT or before[row] > _FAINT:
            ratio = term[row] / before[row] if before[row] > 0 else np.inf
            least, most, share = min(least, ratio), max(most, ratio), max(share, term[row] / total[row])
    return least, most, share
