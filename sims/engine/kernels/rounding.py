"""Sums and products together with exactly what their rounding lost, for arithmetic to twice the digits."""

from typing import TypeVar

from sims.rows import Array

Number = TypeVar("Number", float, Array)


def two_sum(one: Number, other: Number) -> tuple[Number, Number]:
    """Knuth's."""
    total = one + other
    part = total - one
    return total, (one - (total - part)) + (other - part)


def two_product(one: float, other: float) -> tuple[float, float]:
    """Dekker's."""
    product, scaled_one, scaled_other = one * other, one * 134217729.0, other * 134217729.0
    high_one, high_other = scaled_one - (scaled_one - one), scaled_other - (scaled_other - other)
    low_one, low_other = one - high_one, other - high_other
    return product, high_one * high_other - product + high_one * low_other + low_one * high_other + low_one * low_other
