"""Random numbers for kernels. Each is a function of its place in one long stream, so a kernel only keeps a count."""

from functools import lru_cache
from math import exp, floor, log, pi
from typing import Any

import numpy as np

from sims.engine.kernels.machine_code import compiled_as
from sims.engine.kernels.split_mix import split_mix

STREAM = 2**62  # a run may start anywhere before this place
FEW = 20  # successes on average, up to which a binomial is drawn by inversion


def as_share(bits: Any) -> Any:
    """A fraction from 0 up to just under 1."""
    return (bits >> np.uint64(11)) * 2.0**-53


def _uniform(place: int) -> Any:
    return as_share(split_mix(np.uint64(place)))


@lru_cache(1)
def _block(number: int) -> list[float]:
    shares: list[float] = as_share(split_mix(np.arange(256, dtype=np.uint64) + np.uint64(256 * number))).tolist()
    return shares


@compiled_as(_uniform)
def uniform(place: int) -> float:
    return _block(place >> 8)[place & 255]


def binomial(trials: int, chance: float, place: int) -> tuple[int, int]:
    """The successes among some trials, for a chance of at most a half; and the next unused place of the stream."""
    odds = chance / (1 - chance)
    if trials * chance <= FEW:
        none = _power(1 - chance, trials) if trials < 256 else exp(trials * _log_of_one_plus(-chance))
        while True:
            left, exactly, successes = uniform(place), none, 0
            place += 1
            while left >= exactly > 0:
                left -= exactly
                successes += 1
                exactly *= odds * (trials + 1 - successes) / successes
            if exactly > 0:  # else rounding has led it past the last outcome
                return successes, place
    # Hörmann's transformed rejection with a squeeze (BTRS), with the constants of that method.
    deviation = exp(log(trials * chance * (1 - chance)) / 2)  # machine code has no `sqrt`
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * chance
    while True:
        across, height = uniform(place) - 0.5, 1 - uniform(place + 1)
        place += 2
        edge = max(0.5 - abs(across), 1e-300)
        point = (2 * a / edge + b) * across + trials * chance + 0.5
        if not 0 <= point < trials + 1:
            continue
        successes = floor(point)
        if edge >= 0.07 and height <= 0.92 - 4.2 / b:
            return successes, place
        height *= (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b)
        mode = floor((trials + 1) * chance)
        ways = _log_factorial_ratio(mode, successes) + _log_factorial_ratio(trials - mode, trials - successes)
        if log(height) <= ways + (successes - mode) * log(odds):
            return successes, place


def _power(base: float, exponent: int) -> float:
    """By squaring, for an exponent of up to 8 bits."""
    power = 1.0
    for bit in range(8):
        power, base = power * (base if exponent >> bit & 1 else 1.0), base * base
    return power


def _log_of_one_plus(small: float) -> float:
    """Machine code has no `log1p`. The quotient makes up for what the sum has rounded."""
    return small if 1 + small == 1 else log(1 + small) * small / ((1 + small) - 1)


def _log_factorial_ratio(a: int, b: int) -> float:
    """Of a! to b!, by Stirling's series, without subtracting two large numbers."""
    return (b + 0.5) * _log_of_one_plus((a - b) / (b + 1)) + (a - b) * (log(a + 1) - 1) + _beyond(a) - _beyond(b)


def _beyond(number: int) -> float:
    """What the logarithm of a factorial has beyond Stirling's formula."""
    after = number + 1.0
    if number < 16:
        factorial = 1.0
        for factor in range(2, number + 1):
            factorial *= factor
        return log(factorial) - log(2 * pi) / 2 - (number + 0.5) * log(after) + after
    square = 1 / (after * after)
    return (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / after
