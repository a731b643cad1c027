"""The statistics of an exact distribution: each a value if what was cut off cannot matter, and otherwise bounds."""

from math import inf, nan
from typing import Any

import numpy as np

from sims.engine.results.estimates import Estimate
from sims.engine.results.table import Table

SETTLED = 1e-6  # a tail that could add less than this share to a moment is ignored
NOTHING = 1e-12  # so is one that could add less than this in all
# A mean nearer to 0 than this may be only rounding. A standard deviation below it may come of one very rare event.
SLIGHT = 1e-6


def is_rounding(mean: Any, deviation: Any) -> Any:
    """Whether a mean is no more than what rounding leaves when gains and losses cancel out, as in a fair game."""
    return (abs(mean) <= NOTHING * deviation) & (deviation > SLIGHT) & (deviation < inf)


def mean(table: Table) -> Estimate:
    low, high = table.mean(table.low), table.mean(table.high)
    if table.is_chance:
        if low < high == 1:  # however near they are, one is always and the other is not
            return Estimate(nan, 0.0, low, high)
        if table.exceptions.chance and not table.exceptions.proven:
            doubt = min(max(table.exceptions.chance / table.total, 2**-52 * round(low)), 1)
            return Estimate(low, 0.0, *((1 - doubt, 1.0) if low > 0.5 else (0.0, doubt)))
    elif low == high and not _settled(table, 0.0, 1):
        parts = [(weight / table.total, *ends) for weight, *ends in table.tails.parts()]
        low += sum(share * min(least - low, 0) for share, least, _ in parts)
        high += sum(share * max(most - high, 0) for share, _, most in parts)
    return Estimate.between(low, high)


def deviation(table: Table) -> Estimate:
    if len(table.low):
        return Estimate(inf) if (table.low == table.high).any() else Estimate(nan, at_least=0)
    found = table.deviation(table.low)
    return (
        Estimate(found) if table.is_chance or _settled(table, table.mean(table.low), 2) else Estimate(nan, 0.0, found)
    )


def quantile(table: Table, share: float) -> Estimate:
    return Estimate.between(table.quantile(table.low, share), table.quantile(table.high, share))


def _settled(table: Table, about: float, power: int) -> bool:
    """Whether the tails are too thin to change the mean of |value - about| ** power."""
    if not table.tails or len(table.low):
        return True
    sizes = np.abs(table.values - float(about))
    added = table.tails.moment(about, power, float(sizes.max()))
    return added <= SETTLED * float(sizes**power @ table.weights) + NOTHING * table.total
