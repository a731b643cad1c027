"""What an exact distribution leaves out as too unlikely, and whether that matters.

It matters in two ways. Never and always are facts about what is possible, so they are decided from bounds and from the
support, and not from a small number. And a metric that grows fast enough has much of its mean out there.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, floor, inf
from typing import Any, NamedTuple

import numpy as np

from sims.dice.support import Support
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.forms import Related, Span
from sims.engine.model.measures import Measure
from sims.engine.results.endings import FAR, Cases, Endings
from sims.errors import TooLarge
from sims.rows import Array

MARGIN = 2000  # values of a roll that are looked at one by one, beyond those that follow no pattern
MAX_VALUES = 2_000_000
# Where a tail is extrapolated to, in multiples of the width of the table.
SHELLS = np.arange(1, 129) / 8


class Exceptions(NamedTuple):
    """How likely, at most, a value other than the one in the table is; and whether one is known to be possible."""

    chance: float = 0.0
    proven: bool = False


@dataclass
class Tails:
    measure: Measure
    condition: Measure | None
    endings: Endings

    def __bool__(self) -> bool:
        return bool(self.endings.missing) or any(tail.weights.any() for tail in self.endings.tails)

    @property
    def _measures(self) -> list[Measure]:
        return [self.measure, self.condition] if self.condition else [self.measure]

    def _limits(self) -> dict[str, Bounds]:
        return {name: Bounds(*ends) for one in self._measures for name, ends in one.limits().items()}

    def _rows(self) -> Iterator[tuple[dict[str, Bounds], float, bool]]:
        """Each cut tail of a tally: its bounds, its chance, and whether those bounds are themselves possible."""
        for tail in self.endings.tails:
            for row in np.flatnonzero(tail.weights):
                bounds = {name: Bounds(low[row], tail.high[name][row]) for name, low in tail.low.items()}
                yield bounds, float(tail.weights[row]), tail.attained

    def _judged(self, cases: Cases) -> tuple[Array, Array, Array, Array]:
        """For each set of endings: the measure's bounds, whether some of them may count, and whether all do."""
        surely, maybe = self.condition.bounds(*cases) if self.condition else np.ones((2, cases.size))
        for column in cases.columns.values():
            maybe = maybe * (column.low <= column.high) if isinstance(column, Bounds) else maybe
        return *self.measure.bounds(*cases), maybe > 0, (surely > 0) & (maybe > 0)

    def _may_differ(self, sets: Iterable[Cases], value: Any) -> bool:
        if self.measure.kind == "category":
            return any(maybe.any() for _, _, maybe, _ in map(self._judged, sets))
        return any(
            (((low != value) | (high != value)) & maybe).any() for low, high, maybe, _ in map(self._judged, sets)
        )

    def _must_differ(self, sets: Iterable[Cases], value: Any) -> bool:
        if self.measure.kind == "category":
            return False
        return any(
            (((low > value) | (high < value)) & surely).any() for low, high, _, surely in map(self._judged, sets)
        )

    def exceptions(self, value: Any) -> Exceptions:
        """What is known of endings in which the measure is not this value."""
        if not self._may_differ([Cases(self._limits(), 1)], value):
            return Exceptions()
        support, names = self.endings.support, Measure.columns(self._measures)
        chance, proven = 0.0, False
        for bounds, weight, attained in self._rows():
            whole = [Cases(bounds, 1)]
            if not self._may_differ(whole, value):
                continue
            proven = proven or self._must_differ([*whole, *(_extremes(bounds) if attained else ())], value)
            with suppress(TooLarge):
                if support and not proven:
                    if not self._may_differ(support.cover(*names, bounds), value):
                        continue
                    proven = self._must_differ(support.witnesses(*names), value)
            chance += weight
        if self.endings.missing:
            beyond = replace(self, condition=self.condition or self.endings.condition)
            cover, witnesses = beyond._of_one_roll()
            if beyond._may_differ(cover, value):
                chance, proven = chance + self.endings.missing, proven or beyond._must_differ(witnesses, value)
        return Exceptions(chance, proven and not self.endings.overruns)

    def _of_one_roll(self) -> tuple[list[Cases], list[Cases]]:
        """A cover and witnesses for rolls beyond the tables. Only of a single roll is more known than the limits."""
        limits, supports = self._limits(), self.measure.procedure.supports()
        if len(limits) != 1 or (name := next(iter(limits))) not in supports:
            return [Cases(limits, 1)], []
        cover = list(_rolls(name, supports[name]))
        whole = {name: Bounds(float(supports[name].least), float(supports[name].greatest))}
        witnesses = [*cover, *(far for cases in cover or [Cases(whole, 1)] for far in _extremes(*cases))]
        return cover or [Cases(whole, 1)], witnesses if supports[name].exact else []

    def chance_of_yes(self) -> float:
        """How much of what was left out could meet a yes or no."""
        rows = sum(weight for bounds, weight, _ in self._rows() if self._may_differ([Cases(bounds, 1)], 0))
        return rows + self.endings.missing

    def parts(self) -> Iterator[tuple[float, float, float]]:
        """For each part that was left out and may count: its chance, and the least and most of the measure in it."""
        for bounds, weight in self._parts():
            low, high, maybe, _ = self._judged(Cases(bounds, 1))
            if maybe[0]:
                yield weight, float(low[0]), float(high[0])

    def _parts(self) -> Iterator[tuple[dict[str, Bounds], float]]:
        limits = self._limits()
        for bounds, weight, _ in self._rows():
            yield {name: _both(bounds[name], limit) for name, limit in limits.items()}, weight
        if self.endings.missing:
            yield limits, min(self.endings.missing, 1e-12)

    def moment(self, about: float, power: int, largest: float) -> float:
        """Roughly the most that the tails could add to the mean of |measure - about| ** power.

        Where the measure has no bound, each tail is taken to go on thinning as fast as it did across the table, as
        those of Markov chains and of exploding dice do. `largest` is the greatest such distance in the table, and
        stands in where the measure's arithmetic cannot be followed.
        """
        added = 0.0
        for bounds, weight in self._parts():
            shells = {name: self._shells(name, within) for name, within in bounds.items()}
            low, high, maybe, _ = self._judged(Cases(shells, len(SHELLS)))
            size = np.maximum(abs(low - about), abs(high - about))
            size = np.where(np.isfinite(size), size, largest)
            with np.errstate(all="ignore"):
                terms = np.exp(np.log(weight) * (1 + SHELLS - SHELLS[0]) + power * np.log(size))
            added += float(terms[maybe].sum())
        return added

    def _shells(self, name: str, within: Bounds) -> Bounds:
        """Ever wider ranges around the values in the table. What was never below 0 is not taken to go there."""
        column = self.endings.columns[name]
        least, most = (float(column.min()), float(column.max())) if len(column) else (0.0, 0.0)
        reach = SHELLS * (most - least)
        low, high = least - reach * (least < 0), most + reach * (most > 0)
        return Bounds(*(np.clip(end, within.low, within.high) for end in (low, high)))


def possible_range(measure: Measure, endings: Endings) -> tuple[float, float]:
    """The least and the most that a measure can be, however unlikely, as far as the rules and the support tell."""
    low, high = measure.range()
    if endings.support and not endings.missing:
        with suppress(TooLarge):
            ends = [measure.bounds(*cases) for cases in endings.support.cover(measure.tallies, measure.variables, {})]
            least, most = (np.concatenate(side) for side in zip(*ends, strict=True))
            return max(low, float(least.min())), min(high, float(most.max()))
    return low, high


def _both(first: Bounds, second: Bounds) -> Bounds:
    return Bounds(np.maximum(first.low, second.low), np.minimum(first.high, second.high))


def _extremes(bounds: Mapping[str, Bounds], size: int = 1) -> Iterator[Cases]:
    """The two ends of ranges whose ends are possible."""
    for ends in ({name: one.low for name, one in bounds.items()}, {name: one.high for name, one in bounds.items()}):
        far = {name: Bounds(np.minimum(end, FAR), np.maximum(end, -FAR)) for name, end in ends.items()}
        yield Cases(far, size)


def _rolls(name: str, support: Support) -> Iterator[Cases]:
    """Every value of a roll: one by one, and then in arithmetic progressions. Nothing if they are too many."""
    if not support.whole:
        return
    low, high = max(support.least, support.window[0] - MARGIN), min(support.greatest, support.window[1] + MARGIN)
    if high - low + support.period > MAX_VALUES:
        return
    low, high = ceil(low), floor(high)
    values = support.between(low, high)
    yield Cases({name: Bounds(values, values)}, len(values))
    for edge, end, way in ((low, float(support.least), -1), (high, float(support.greatest), 1)):
        if edge == end:
            continue
        if abs(end) < inf:
            yield Cases({name: Bounds(min(edge, end), max(edge, end))}, 1)
            continue
        firsts = support.between(*sorted([edge + way, edge + way * support.period]))
        span = Span(np.minimum(firsts, end), np.maximum(firsts, end), support.period, firsts)
        yield Cases({name: Related.progression(span)}, len(firsts))
