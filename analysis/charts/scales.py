"""Axes: where a value falls, and which round numbers to label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor, log10

from analysis.charts.sheet import BODY, INK, LEADING, MUTED, RULE, SMALL, Sheet, corners
from analysis.text.numbers import setting

LINE = SMALL * LEADING


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False
    chance: bool = False
    whole: bool = False
    start: float = 0.0  # where the low and the high end are on the sheet
    end: float = 1.0

    def __call__(self, value: float) -> float:
        low, high, value = (self.low, self.high, min(max(value, self.low), self.high))
        if self.log:
            low, high, value = log10(low), log10(high), log10(value)
        return self.start + (self.end - self.start) * (value - low) / (high - low)

    def between(self, start: float, end: float) -> "Scale":
        return replace(self, start=start, end=end)

    def ticks(self, most: int) -> list[float]:
        if self.log:
            first, last = ceil(log10(self.low) - 1e-9), floor(log10(self.high) + 1e-9)
            stride = next(step for step in (1, 2, *range(3, 700, 3)) if (last - first) // step <= most)
            return [10.0**power for power in range(first, last + 1) if power % stride == 0]
        slack = (self.high - self.low) * 1e-9
        found = _round_numbers(self.low, self.high, most, self.whole)
        return [tick for tick in found if self.low - slack <= tick <= self.high + slack]

    def label(self, value: float) -> str:
        return f"{setting(100 * value)}%" if self.chance else setting(value)


def _round_numbers(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """From at or below `low` to at or above `high`: `most` steps or so, each 1, 2 or 5 times a power of ten."""
    least = (high - low) / most
    power = 10.0 ** floor(log10(least))
    steps = [power * times for times in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)]
    steps = steps[: 1 + next(place for place, step in enumerate(steps) if step >= least)]
    for step in reversed(steps):  # a finer one is needed only if no number would fall within
        step = max(step, 1) if whole and floor(high) >= ceil(low) else step
        if ceil(low / step - 1e-10) <= floor(high / step + 1e-10):
            break
    return [count * step for count in range(floor(low / step + 1e-10), ceil(high / step - 1e-10) + 1)]


def value_scale(values: Sequence[float], chance: bool, log: bool = False) -> Scale:
    """A scale for a statistic: from zero, or over whole powers of ten."""
    if log:
        powers = [log10(value) for value in values if value > 0]
        first = floor(min(powers))
        return Scale(10.0**first, 10.0 ** min(308, max(ceil(max(powers)), first + 1)), True, chance)
    low, high = min([0.0, *values]), max([0.0, *values])
    if low == high or (chance and low == 0 and 0.7 < high < 1.1):
        return Scale(0, 1, chance=chance)
    ticks = _round_numbers(low, high, 6)
    return Scale(ticks[0] if low else 0, ticks[-1] if high else 0, chance=chance)


def setting_scale(values: Sequence[float], log: bool = False) -> Scale:
    """A scale for a parameter or an outcome: just what was seen."""
    low, high = min(values, default=0), max(values, default=0)
    margin = 0.5 if low == high else 0
    return Scale(low - margin, high + margin, log, whole=all(float(value).is_integer() for value in values))


def bottom_axis(sheet: Sheet, scale: Scale, label: str) -> None:
    """Label a horizontal scale at the sheet's height, with as many round numbers as have room."""
    for most in range(max(2, int(abs(scale.end - scale.start) / 18)), 0, -1):
        ticks = scale.ticks(most)
        widths = [sheet.width(scale.label(tick)) for tick in ticks]
        places = [sheet.within(scale(tick), width) for tick, width in zip(ticks, widths, strict=True)]
        spans = pairwise(zip(places, widths, strict=True))
        if all(right - left >= (one + other) / 2 + 7 for (left, one), (right, other) in spans):
            break
    else:
        ticks, places = ticks[:1], places[:1]
    for tick, place in zip(ticks, places, strict=True):
        sheet.line([(scale(tick), sheet.y), (scale(tick), sheet.y + 2.5)], MUTED)
        sheet.text(scale.label(tick), place, sheet.y + 3.5 + LINE / 2, "center", MUTED)
    sheet.y += LINE + 5
    sheet.paragraph(scale_name(label, scale), BODY, INK, around=(scale.start + scale.end) / 2)


def scale_name(label: str, scale: Scale) -> str:
    return f"{label} (log scale)".strip() if scale.log else label


def plot_height(sheet: Sheet) -> float:
    return min(max(0.33 * sheet.room, 85), 90 if sheet.stacked else 150)


def plot_area(
    sheet: Sheet, x: Scale, y: Scale, x_label: str, spare: float = 0.0, lanes: Sequence[tuple[str, float]] = ()
) -> tuple[Scale, Scale, dict[str, float]]:
    """Draw both axes, leaving `spare` room at the right. Lanes, by name and height, go above for what has no number.

    Gives the scales as placed, and the middle of each lane.
    """
    ticks = y.ticks(6)
    left = sheet.left + sheet.widest([*map(y.label, ticks), *(name for name, _ in lanes)]) + 4
    right = sheet.right - spare
    middles = {}
    for name, height in lanes:
        middles[name] = sheet.y + height / 2
        sheet.area(corners(left, sheet.y, right, sheet.y + height), "#f0f0f0")
        sheet.text(name, left - 3, middles[name], "right")
        sheet.y += height + 2
    top = sheet.y + LINE / 2
    sheet.y = top + plot_height(sheet)
    x, y = x.between(left + 5, right - 5), y.between(sheet.y, top)
    for tick in ticks:
        sheet.line([(left, y(tick)), (right, y(tick))], RULE if tick else MUTED)
        sheet.text(y.label(tick), left - 3, y(tick), "right", MUTED)
    sheet.line([(left, sheet.y), (right, sheet.y)], MUTED)
    bottom_axis(sheet, x, x_label)
    return x, y, middles
