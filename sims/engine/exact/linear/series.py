"""Solves x = b + Wx by iteration, with a proved bound on the relative error of every entry, however small.

Neither b nor W has a negative entry. With G for one Gauss–Seidel sweep, x = t + Gt + G²t + …, where t is the sweep of
b, and nothing is subtracted. If every entry of a term is between λ and Λ < 1 times what it was, so is every later one
(Collatz and Wielandt), which puts the rest of the sum between two geometric series. That takes a few times as many
sweeps as play takes steps to forget where it began.

If that is slow, then once the sum has the right size in every entry, `refinement` finds the rest. The series often
supplies the z of its proof: for z = x + Gx + … + Gᵏ⁻¹x, which is at most kx, z − Gz is the sum of the first k terms.
Where play is too long even for the sizes, they come from a `coarse` copy.

The aim is 13 digits, and the promise 10.
"""

import numpy as np

from sims.engine.exact.linear.coarse import sized
from sims.engine.exact.linear.refinement import Refinement
from sims.engine.exact.linear.sweeps import System, sweep
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

AIM, PROMISE = 1e-13, 1e-10  # relative errors
_BATCH = 8  # sweeps between two looks at the bound
_LAZINESS = 0.05  # the share of each term that is put off to the next, or a periodic chain's ratios would never settle
_SIZED = 0.1  # the sum has about its size once no term adds more than this share
_SLOW = 0.85  # of a term's entries that is left in the next
_LONG = (64, 0.996), (112, 0.98)  # play is long if after so many terms, so much of the whole of one is left in the next
_CLOSE = 6e-15  # a relative residual that is small enough for most proofs
_FAINT = 1e-280  # entries below this are not worth a bound


def summed(system: System, constant: Array) -> Array | None:
    """None if the promise cannot be kept before the system's sweeps are spent."""
    found = _summed(system, constant)
    # A value too faint to follow may only be slow to come, unless play is shown to leave every state in time.
    is_doubtful = found is not None and not system.forward and found.min() <= _FAINT
    return None if is_doubtful and _summed(system, np.ones(len(constant))) is None else found


@np.errstate(all="ignore")  # a guess that runs wild fails its proof
def _summed(system: System, constant: Array) -> Array | None:
    term = (1 - _LAZINESS) * system.swept(np.zeros(len(constant)), constant)
    total, before, terms = term.copy(), np.empty(len(term)), 1
    refinement, last_resort, has_tried_coarse = None, 0, False
    while not system.is_spent:
        system.sweeps, terms = system.sweeps + _BATCH, terms + _BATCH
        least, most, share = _add_terms(100 * len(system.matrix.column), *system.matrix, before, term, total)
        if share == 0:
            return total
        settled = most - least < 2e-15
        least, most = least - 2e-16, most + 2e-16  # for rounding
        if most < 1:
            low, high = least / (1 - least), most / (1 - most)
            error = (high - low) / 2 * min(share, 1 / low if low > 0 else np.inf)
            if error <= (PROMISE if settled else AIM):
                return total + term * (low + high) / 2
        is_vain = settled or least > 1 - 1e-7
        is_long = any(terms > so_many and term.sum() > left * before.sum() for so_many, left in _LONG)
        if (is_long or is_vain) and not has_tried_coarse and not refinement:
            has_tried_coarse, start = True, sized(system, constant)
            if start and (found := Refinement(system, constant, *start).proved(PROMISE)) is not None:
                return found
        if not refinement and share < _SIZED and least + most > 2 * _SLOW and total.min() > _FAINT:
            refinement, last_resort = Refinement(system, constant, total.copy()), 2 * terms - 1
            refinement.improve(_CLOSE)
        if refinement and terms * (refinement.doubt / total).max() <= PROMISE:
            return refinement.guess
        if refinement and terms == last_resort and (found := refinement.proved(PROMISE)) is not None:
            return found
        if is_vain:
            return None
    return None


@Kernel
def _add_terms(
    first: UInt32s, column: UInt32s, weight: Floats, before: Floats, term: Floats, total: Floats
) -> tuple[float, float, float]:
    """Gives the least and the greatest ratio of the last term to the one before, and its greatest share of the sum."""
    for _ in range(_BATCH):
        for row in range(len(term)):
            before[row] = term[row]
        sweep(first, column, weight, term[:0], term)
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
