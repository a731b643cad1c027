"""Solves x = b + Wx by iteration, with a proved bound on the relative error of every entry, however small.

Neither b nor W has a negative entry. With G for one Gauss–Seidel sweep, x = t + Gt + G²t + …, where t is the sweep of
b, and nothing is subtracted. If every entry of a term is between λ and Λ < 1 times what it was, so is every later one
(Collatz and Wielandt), which puts the rest of the sum between two geometric series. That takes a few times as many
sweeps as play takes steps to forget where it began.

If that is slow, then once the sum has the right size in every entry, `refinement` finds the rest. Where play is too
long even for the sizes, they come from a `coarse` copy. The proof is always that of `refinement`: one sweep can be
thousands of steps of play, whose rounding the ratios know nothing of.

The aim is 13 digits, and the promise 10.
"""

from typing import NamedTuple

import numpy as np

from sims.engine.exact.linear.coarse import sized
from sims.engine.exact.linear.refinement import AIM, Refinement
from sims.engine.exact.linear.sweeps import System, sweep
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

_BATCH = 8  # sweeps between two looks at the bound
_LAZINESS = 0.05  # the share of each term that is put off to the next, or a periodic chain's ratios would never settle
_SIZED = 0.1  # the sum has about its size once no term adds more than this share
_SLOW = 0.85  # of a term's entries that is left in the next
_LONG = (64, 0.996), (112, 0.98)  # play is long if after so many terms, so much of the whole of one is left in the next
_SCALE, _FLOOR, _HIGHEST = 2.0**332, 1e-250, 1e260
_FAINT = 1e-280  # a term's entries below this add nothing to the floor


class _Sum(NamedTuple):
    """The `total` of so many `terms`."""

    total: Array
    terms: int
    limit: Array | None = None  # of the series, if its ratios have shown that
    is_long: bool = False
    is_vain: bool = False  # whether more terms would show no more


@np.errstate(all="ignore")  # a guess that runs wild fails its proof
def summed(system: System, vector: Array) -> Array | None:
    """Values from rewards, or visits from arrivals, which it overwrites. Gains and losses are summed apart.

    None if the promise cannot be kept before the system's sweeps are spent.
    """
    if system.least_pivot < 1e-305:
        return None
    if not system.forward:
        system.divide_by_pivots(vector)
    if not np.isfinite(whole := vector.sum()):  # every state leads to every other
        return np.full(len(vector), whole)
    losses = _lifted(system, (-vector).clip(0)) if vector.min() < 0 else 0.0
    if losses is None or (found := _lifted(system, vector.clip(0, out=vector))) is None:
        return None
    found -= losses
    if system.forward:
        system.divide_by_pivots(found)
    return found


def _lifted(system: System, constant: Array) -> Array | None:
    """Solves with b scaled up and on a floor, which is far below what a float can hold once it is scaled back.

    So no entry is too faint for the proof, which then also shows that no faint one is only slow to come.
    """
    if not (most := constant.max()):
        return np.zeros(len(constant))
    scale = min(_SCALE, _HIGHEST / most)
    constant *= scale
    constant += _FLOOR
    found = _solved(system, constant)
    if found is None or (scale < _SCALE and found.min() < 1e50 * _FLOOR):
        return None
    found /= scale
    return found


def _solved(system: System, constant: Array) -> Array | None:
    fewest, may_be_long = 0, True
    while part := _series(system, constant, fewest, may_be_long):
        total, terms, limit, is_long, is_vain = part
        if is_long:
            del part, total, limit  # to free their room
            start, may_be_long = sized(system, constant), False
            found = Refinement(system, constant, *start).proved_by_bound() if start else None
        else:
            guess = total.copy() if limit is None else limit
            found, fewest = Refinement(system, constant, total).proved(guess, terms), 2 * terms
        if found is not None or is_vain:
            return found
    return None


def _series(system: System, constant: Array, fewest: int, may_be_long: bool) -> _Sum | None:
    """Adds terms, at least the `fewest`, until another way on is quicker. None if the sweeps are spent."""
    term = (1 - _LAZINESS) * system.swept(np.zeros(len(constant)), constant)
    total, before, terms = term.copy(), np.empty(len(term)), 1
    while not system.is_spent:
        system.spend(_BATCH)
        terms += _BATCH
        least, most, share = _add_terms(100 * system.entries, *system.rows, before, term, total)
        if share == 0:
            return _Sum(total, terms, total.copy(), is_vain=True)
        is_vain = most - least < 2e-15 or least > 1 - 1e-7
        if most < 1:
            low, high = least / (1 - least), most / (1 - most)
            error = (high - low) / 2 * min(share, 1 / low if low > 0 else np.inf)
            if (error <= AIM and terms >= fewest) or (is_vain and most < 1 - 1e-7):
                return _Sum(total, terms, total + term * (low + high) / 2, is_vain=is_vain)
        is_sized = share < _SIZED and least + most > 2 * _SLOW and terms >= fewest
        lasts = (
            term.sum() > left * before.sum() for so_many, left in _LONG if terms > so_many or (is_sized and left > 0.99)
        )
        if may_be_long and (is_vain or any(lasts)):
            return _Sum(total, terms, is_long=True)
        if is_vain or is_sized:
            return _Sum(total, terms, is_vain=is_vain)
    return None


@Kernel
def _add_terms(
    first: UInt32s, middle: UInt32s, column: UInt32s, shift: UInt32s, numbers: Floats,
    before: Floats, term: Floats, total: Floats,
) -> tuple[float, float, float]:  # fmt: skip
    """Gives the least and the greatest ratio of the last term to the one before, and its greatest share of the sum."""
    for _ in range(_BATCH):
        for row in range(len(term)):
            before[row] = term[row]
        sweep(first, middle, column, shift, numbers, term[:0], term)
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
