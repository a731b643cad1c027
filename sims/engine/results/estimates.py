"""A statistic's value with its error, its bounds and its method: for one cell, and for many."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf, isfinite, isinf, isnan, nan
from typing import Any, Literal, NamedTuple

import numpy as np

from sims.rows import Array

ROUNDING = 1e-9  # a relative difference below this is none

# What stands in place of a number. The first three are for one that is infinite.
NEVER = "never ends"
MAY_NEVER = "may never end"
INFINITE = "infinite"
UNKNOWN = "unknown"
FORBIDDEN = "not allowed"


class Estimate(NamedTuple):
    """What is known of one statistic, such as a mean or a percentile.

    If trials were cut off it may be unknown, and then there are only its bounds. A chance that may be exactly 0 or 1,
    or only very near it, has both a value and bounds.

    >>> hours = Estimate.between(100_000, inf)
    >>> hours.value, hours.at_least
    (None, 100000)
    """

    number: float  # the value, or NaN if it is unknown
    stderr: float = 0.0
    at_least: float = -inf
    at_most: float = inf
    method: Literal["exact", "sample"] = "exact"
    allowed: bool = True  # whether the rules allow the situation
    endless: str = NEVER  # what to call it if it is infinite

    @staticmethod
    def between(low: float, high: float, stderr: float = 0.0) -> "Estimate":
        if low == high or (isfinite(low) and abs(high - low) <= 1e-13 * abs(low)):
            return Estimate(low, stderr if isfinite(low) else 0.0)
        return Estimate(nan, stderr, -inf if isnan(low) else low, inf if isnan(high) else high)

    @property
    def value(self) -> float | None:
        return None if isnan(self.number) else self.number

    @property
    def low(self) -> float:
        """The least that it can be, sampling error aside."""
        return self.at_least if isnan(self.number) or self.at_least > -inf else self.number

    @property
    def high(self) -> float:
        return self.at_most if isnan(self.number) or self.at_most < inf else self.number

    def interval(self, errors: float) -> tuple[float, float]:
        """Its bounds, each moved out by so many standard errors."""
        return self.low - errors * self.stderr, self.high + errors * self.stderr

    @property
    def word(self) -> str:
        """Why there is no finite number, or "" when there is one."""
        if not self.allowed:
            return FORBIDDEN
        if isinf(self.number):
            return self.endless if self.number > 0 else "endlessly less"
        return UNKNOWN if isnan(self.number) else ""

    def __repr__(self) -> str:
        shown = {"value": self.value, "stderr": self.stderr, "at_least": self.at_least, "at_most": self.at_most}
        facts = [f"{name}={one}" for name, one in shown.items() if name == "value" or one != self._field_defaults[name]]
        return f"Estimate({', '.join(facts)}, method={self.method!r})"


@dataclass
class Estimates:
    """The same for many cells: a row for each, and a column for each statistic if there are several.

    The truth is from `low` to `high`, which are the value itself where it is known. They leave sampling error aside
    until they are `widened`, or set to a confidence interval.
    """

    value: Array  # NaN where unknown or not allowed
    stderr: Array
    low: Array
    high: Array
    refusals: Array  # the rule that forbids each cell, or ""
    trials: Array  # of each cell; 0 where exact
    notes: list[str] = field(default_factory=list)
    noise: Array | float = 0.0  # rounding that came with larger numbers, as when it is the difference of two
    work: int = 0  # roughly the microseconds that they take, as a count that is the same on every computer

    @staticmethod
    def unknown(cells: int, statistics: int) -> "Estimates":
        value, stderr, low, high = (np.full((cells, statistics), fill) for fill in (nan, 0.0, -inf, inf))
        return Estimates(value, stderr, low, high, np.full(cells, "", object), np.zeros(cells, np.int64))

    @staticmethod
    def joined(parts: "Sequence[Estimates]") -> "Estimates":
        """One after another."""
        if len(parts) == 1:
            return parts[0]
        names = "value", "stderr", "low", "high", "refusals", "trials"
        value, stderr, low, high, refusals, trials = (
            np.concatenate([getattr(part, name) for part in parts]) for name in names
        )
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        return Estimates(value, stderr, low, high, refusals, trials, notes, work=sum(part.work for part in parts))

    @property
    def allowed(self) -> Array:
        return self.refusals == ""

    @property
    def rounding(self) -> Array:
        """A difference this small is only the rounding of floating point."""
        return np.maximum(ROUNDING * size_of(self.value), self.noise)

    def take(self, rows: Any) -> "Estimates":
        return replace(self._indexed(rows), refusals=self.refusals[rows], trials=self.trials[rows])

    def column(self, place: int) -> "Estimates":
        """Of one statistic."""
        return self._indexed((slice(None), place))

    def _indexed(self, index: Any) -> "Estimates":
        value, stderr, low, high = (part[index] for part in (self.value, self.stderr, self.low, self.high))
        noise = self.noise[index] if isinstance(self.noise, np.ndarray) else self.noise
        return replace(self, value=value, stderr=stderr, low=low, high=high, noise=noise)

    def cell(self, row: int) -> Estimate:
        """Where there is one statistic."""
        value, stderr, low, high = (float(part[row]) for part in (self.value, self.stderr, self.low, self.high))
        bounds = (-inf, inf) if low == value == high else (low, high)
        return Estimate(value, stderr, *bounds, "sample" if self.trials[row] else "exact", not self.refusals[row])

    def put(self, index: Any, estimate: Estimate) -> None:
        self.value[index], self.stderr[index] = estimate.number, estimate.stderr
        self.low[index], self.high[index] = estimate.low, estimate.high

    def at_face_value(self) -> "Estimates":
        """With each value that is known taken at its word."""
        low, high = (np.where(np.isnan(self.value), end, self.value) for end in (self.low, self.high))
        return replace(self, low=low, high=high)

    def widened(self, margin: Array) -> "Estimates":
        with np.errstate(invalid="ignore"):
            return replace(self, low=np.fmax(self.low - margin, -inf), high=np.fmin(self.high + margin, inf))


def size_of(values: Array) -> Array:
    """The magnitude of each number that is finite, and 0 for the rest."""
    return np.where(np.isfinite(values), abs(values), 0)
