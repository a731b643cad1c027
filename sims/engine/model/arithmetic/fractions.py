"""Fractions as a designer means them: compared at 14 digits, and added without rounding that builds up.

Each has a form for columns, and a much quicker one for the plain numbers that the compiler and kernels work with.
"""

from typing import Any

import numpy as np

from sims.engine.model.arithmetic.bounds import Bounds

PARTS = 360_360_000  # a multiple of 10,000 and of each number up to 16
_NUMPY = np.ndarray, np.generic
NOISE = 1e-15  # how far rounding can move a sum, as a share of the size of its terms


def is_fractional(value: Any) -> bool:
    return value.dtype.kind == "f" if isinstance(value, _NUMPY) else type(value) is float


def tidy(value: Any) -> Any:
    """Without the last bits of a fraction, so that 3 × 0.1 is 0.3."""
    if isinstance(value, Bounds):
        return value.rounded(tidy)
    if not is_fractional(value):
        return value
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.minimum(np.maximum(13 - np.floor(np.log10(np.abs(value))), 0), 22)
        rounded = np.rint(value * scale) / scale
        return np.where(rounded == 0, value, rounded)[()]


def tidy_number(number: Any) -> Any:
    """`tidy`, of a plain number."""
    return float(f"{number:.14g}") if type(number) is float and abs(number) < 1e13 else number


def simplest(total: Any, size: Any) -> Any:
    """A sum as the simple fraction that only rounding parts it from, if any. `size` adds its terms without signs."""
    simple = np.rint(total * float(PARTS)) / PARTS
    return np.where(abs(simple - total) <= NOISE * size, simple + 0.0, total)[()]


def simplest_number(total: float, size: float) -> float:
    """`simplest`, of plain numbers. Kernels may call it."""
    simple = float(np.rint(total * PARTS)) / PARTS
    return simple + 0.0 if abs(simple - total) <= NOISE * size else total


def summed(a: Any, b: Any) -> Any:
    """With simple fractions kept true: three thirds are 1, and 0.1 + 0.2 - 0.3 is 0."""
    total = a + b
    return simplest(total, abs(a) + abs(b)) if is_fractional(total) else total


def true_sum(a: Any, b: Any) -> Any:
    """`summed`, of plain numbers."""
    total = a + b
    return simplest_number(total, abs(a) + abs(b)) if type(total) is float else total
