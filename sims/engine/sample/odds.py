"""The odds of a roll, as every way of playing it reads them."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

import numpy as np

from sims.engine.model.program import Table
from sims.rows import Array

# A table's outcomes for some values of its keys: a column for each output, and the chances.
Outcomes: TypeAlias = Callable[[Table, tuple[Any, ...]], tuple[Sequence[Array], Array]]


def as_counts(chances: Array, most: int) -> Array | None:
    """The chances as so many equally likely ways, if there need be no more than `most` of those."""
    ways = 1
    while ways <= most:
        counts = (chances * ways).round()
        uneven = np.abs(chances * ways - counts) > 1e-14 * counts
        if not uneven.any():
            return counts.astype(np.intp)
        more = lcm(ways, Fraction(float(chances[uneven.argmax()])).limit_denominator(most).denominator)
        ways = more if more > ways else most + 1
    return None
