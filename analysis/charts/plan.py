"""Sorting a frame into a chart's panels, series and points, and choosing what the chart's spec left open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose, isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from analysis import frames
from analysis.charts.spec import Chart
from analysis.distributions import Distribution
from analysis.frames import distinct, estimates, is_numeric, settings
from analysis.text.numbers import column, setting
from analysis.text.prose import Quantity, counts
from sims.engine.results.estimates import ROUNDING, UNKNOWN, Estimate
from sims.errors import OddsmithError, TooLarge, find_name

if TYPE_CHECKING:
    import pandas as pd

MOST_SERIES = 8
MOST_PANELS = 16
MOST_BOUNDS = 4  # that a note spells out
Z95 = 1.96
SPREADS = ("distribution", "at_least", "at_most")
_WHOLE_ROWS = ("stacked", "tornado", "agreement")  # kinds whose statistics share a row
_PERCENTILE = re.compile(r"(.+)\.(?:p(\d+(?:\.\d+)?)|median)")


class Point(NamedTuple):
    x: Any
    cell: Estimate
    marked: bool = False
    band: tuple[Estimate, Estimate] | None = None


@dataclass(frozen=True)
class Series:
    label: str
    look: int  # the same in every panel
    points: list[Point]

    @cached_property
    def distribution(self) -> Distribution:
        return Distribution.of([point.x for point in self.points], [point.cell.number for point in self.points])


class Panel(NamedTuple):
    title: str
    measure: str  # what is plotted; panels of one measure share a scale
    chance: bool
    series: list[Series]

    @property
    def points(self) -> list[Point]:
        return [point for series in self.series for point in series.points]

    def texts(self, signed: bool = False) -> list[dict[Any, str]]:
        """For each series, the number to print at each x."""
        texts = iter(column([point.cell for point in self.points], chance=self.chance, signed=signed))
        return [{point.x: next(texts) for point in series.points} for series in self.series]


@dataclass(frozen=True)
class Plan:
    chart: Chart
    kind: str
    x_label: str
    by_label: str  # "" when the series are statistics
    panels: list[Panel]
    notes: list[str]
    signed: bool = False  # its numbers are changes

    def peers(self, panel: Panel) -> list[Panel]:
        return [other for other in self.panels if other.measure == panel.measure]

    def values(self, panel: Panel) -> list[float]:
        """Every number that this panel's scale must hold."""
        points = [point for peer in self.peers(panel) for point in peer.points]
        cells = [cell for point in points for cell in (point.cell, *(point.band or ()))]
        reference = [] if self.chart.reference is None else [self.chart.reference]
        return [cell.number for cell in cells if not cell.word] + reference

    def is_log(self, panel: Panel) -> bool:
        values = self.values(panel)
        positive = [value for value in values if value > 0]
        negative = min(values, default=0) < 0
        if self.chart.log and negative:
            raise OddsmithError(f"A log scale cannot show the negative values of {panel.measure}.")
        if self.chart.log is not None:
            return self.chart.log and bool(positive)
        return not panel.chance and not negative and bool(positive) and max(positive) >= 1000 * max(min(positive), 0.1)


def plan(frame: "pd.DataFrame", chart: Chart) -> Plan:
    meaning = frames.about(frame)
    names = [find_name(name, meaning.statistics, "statistic") for name in chart.statistics or meaning.statistics]
    if not names or not len(frame):
        raise OddsmithError("There is nothing to chart: the table has no numbers.")
    cells = {name: estimates(frame, name) for name in names}
    values = {name: settings(frame, name) for name in meaning.varied}
    levels = {name: distinct(values[name]) for name in values}
    x, by, split = (name and find_name(name, values, "varied parameter") for name in (chart.x, chart.by, chart.panels))
    if len(chosen := [name for name in (x, by, split) if name]) > len(set(chosen)):
        raise OddsmithError("A chart's x, by and panels must be different parameters.")
    spread = frames.VALUE in values and frames.PROBABILITY in names
    free = [name for name in values if name not in chosen and (len(levels[name]) > 1 or name == frames.VALUE)]
    free = free if free or x else [name for name in values if name not in chosen][:1]
    used = {name: levels[name] for name in values if name in free or name in (x, by)}
    kind = chart.kind or meaning.chart or _choose_kind(used, cells, meaning, spread)
    if over_time := kind == "timeline":  # lines, with a panel for each number, and the share still playing last
        if frames.TICK not in values:
            raise OddsmithError("A timeline chart needs ticks. Use the timeline command, without --long-run.")
        kind, x = "lines", x or frames.TICK
        names.sort(key=lambda name: name == frames.PLAYING)
    across, by, apart = _assign(kind, x, by, free, levels, spread)
    apart = [split, *apart] if split else apart
    lines, notes = _bands(names) if kind == "lines" else (dict.fromkeys(names, ()), [])
    if kind in ("tornado", "agreement") and len(names) != 2:
        pair = "the change for a step down, and for a step up" if kind == "tornado" else "exact, then sampled"
        raise OddsmithError(f"The {kind} chart needs two statistics: {pair}.")

    def named(columns: Sequence[str], row: int) -> str:
        return ", ".join(labelled(meaning.label(name), values[name][row]) for name in columns)

    marks = [
        {find_name(key, values, "varied parameter"): setting(at) for key, at in mark.items()} for mark in chart.marks
    ]
    looks = {level: index for index, level in enumerate(levels[by] if by else lines)}
    # A name given to the axis says that they are all of one unit.
    units = {name: "" if chart.y_label and name not in meaning.chances else _unit(meaning, name) for name in names}
    one_each = kind == "heatmap" or (by is not None and len(lines) > 1)
    grouped: dict[tuple[str, str, bool, int], dict[Any, list[Point]]] = {}
    for name, band in lines.items():
        chance = set(names) <= meaning.chances if kind in _WHOLE_ROWS else name in meaning.chances
        kin = [name] if one_each else [n for n in lines if kind in _WHOLE_ROWS or units[n] == units[name]]
        if over_time and (not chance or frames.PLAYING in kin):
            kin = [n for n in kin if n != frames.PLAYING] if chance and name != frames.PLAYING else [name]
        measure = meaning.label(name) if len(kin) == 1 else "Chance" if chance else _shared_name(units, kin)
        # Bands would hide each other, so a few cases over time get a panel each.
        own = [by] if over_time and band and by and not apart and len(levels[by]) * len(lines) <= MOST_SERIES else []
        titled, may_mark = [*apart, *own], marks and name in (chart.marked or names)
        for row, cell in enumerate(cells[name]):
            key = values[by][row] if by else name
            at = values[across[0]][row] if len(across) == 1 else named(across, row)
            if not across and kind not in _WHOLE_ROWS:
                at = meaning.label(name)  # with nothing varied, each statistic is a row
            lap = 0 if kind in ("heatmap", "stacked") or not across else looks[key] // MOST_SERIES
            marked = bool(may_mark) and any(
                all(setting(values[n][row]) == level for n, level in mark.items()) for mark in marks
            )
            point = Point(at, cell, marked, (cells[band[0]][row], cells[band[1]][row]) if band else None)
            panel = grouped.setdefault((named(titled, row) if titled else "", measure, chance, lap), {})
            panel.setdefault(key if across or kind in _WHOLE_ROWS else kin[0], []).append(point)
    if len(grouped) > MOST_PANELS:
        raise TooLarge(
            f"This chart would need {len(grouped)} panels, and {MOST_PANELS} is the most. "
            "Vary fewer parameters, or show the table."
        )

    def series(key: Any, points: list[Point]) -> Series:
        if len({point.x for point in points}) < len(points):
            raise OddsmithError("Two rows of the table are for the same cell, so they cannot be charted.")
        look = looks[key] if kind in _WHOLE_ROWS else looks[key] % MOST_SERIES if across else 0
        look *= not over_time or bool(by) or key in meaning.chances - {frames.PLAYING}
        label = setting(key) if by else meaning.label(key)
        return Series(label, chart.looks.get(labelled(meaning.label(by) if by else "", label), look), points)

    panels = [Panel(*key[:3], [series(*item) for item in found.items()]) for key, found in grouped.items()]
    if chart.y_label is not None and len({panel.measure for panel in panels}) == 1:
        panels = [panel._replace(measure=chart.y_label) for panel in panels]
    if fixed := [name for name in values if name not in (*across, by, *apart)]:
        notes.insert(0, f"{named(fixed, 0)}.")
    x_label = meaning.label(across[0]) if len(across) == 1 else ""
    if kind == "stacked" and not spread and not set(names) <= meaning.chances:
        raise OddsmithError("Stacked outcomes need statistics that are chances.")
    signed = kind == "tornado" or set(names) <= meaning.changes
    made = Plan(chart, kind, x_label, meaning.label(by) if by else "", panels, [*notes, *meaning.notes], signed)
    return made if chart.x_label is None else replace(made, x_label=chart.x_label)


def _unit(meaning: frames.About, statistic: str) -> str:
    """What a statistic is counted in. Only those of one unit share an axis."""
    if statistic in meaning.chances:
        return "chance"
    if statistic not in meaning.labels:
        return found[1] if (found := _PERCENTILE.fullmatch(statistic)) else statistic.removesuffix(".mean")
    label = re.sub(r"^[^:]+: | \((percentile|standard).*\)$", "", meaning.label(statistic))
    quantity = Quantity.of(label)
    unit = (quantity.unit or quantity.noun).lower()
    return unit.split()[0] if counts(unit) else unit  # hours Lost are hours


def _shared_name(units: dict[str, str], statistics: list[str]) -> str:
    first, *others = {units[name] for name in statistics}
    return "" if others else first.replace("_", " ").capitalize()


def labelled(label: str, value: object) -> str:
    """A setting that can stand alone: "Tier 3", but "Forest"."""
    return value if isinstance(value, str) and not value[:1].isdigit() else f"{label} {setting(value)}".strip()


def place(made: Plan, panel: Panel, series: Series, point: Point) -> str:
    """Which cell a point is, such as "Tier 1, Navigation DL 12"."""
    which = labelled(made.by_label, series.label) if made.by_label or len(panel.series) > 1 else ""
    return ", ".join(filter(None, (panel.title, which, labelled(made.x_label, point.x))))


def bounds_in_words(made: Plan, panels: Sequence[Panel]) -> list[str]:
    """What is known of the points that have no value."""
    found: dict[str, list[str]] = {}
    for panel in panels:
        for series in panel.series:
            for point in (point for point in series.points if point.cell.word == UNKNOWN):
                (text,) = column([point.cell], chance=panel.chance, signed=made.signed)
                found.setdefault(text, []).append(place(made, panel, series, point))
    found.pop(UNKNOWN, None)
    told = [f"{text} ({own[0] if len(own) == 1 else f'{len(own)} cases'})" for text, own in found.items()]
    more = [f"and {len(told) - MOST_BOUNDS} more"] if len(told) > MOST_BOUNDS else []
    return [f"Known only as a bound: {'; '.join(told[:MOST_BOUNDS] + more)}."] if told else []


def gap(exact: Estimate, sampled: Estimate) -> float | str:
    """How many of its errors a sampled value lies above the exact one, or why that cannot be said."""
    if exact.word or sampled.word:
        return sampled.word or exact.word
    if sampled.stderr > 0:
        return (sampled.number - exact.number) / sampled.stderr
    return 0.0 if isclose(sampled.number, exact.number, rel_tol=ROUNDING) else "differs"


def _choose_kind(
    levels: dict[str, list[Any]], cells: dict[str, list[Estimate]], meaning: frames.About, spread: bool
) -> str:
    if spread:
        return "stacked" if len(levels) > 1 and not is_numeric(levels.get(frames.VALUE, ())) else "distribution"
    if len(cells) > 1 and cells.keys() <= meaning.chances:
        totals = [sum(cell.number for cell in row) for row in zip(*cells.values(), strict=True)]
        known = [total for total in totals if isfinite(total)]
        if known and len(totals) <= 40 and all(abs(total - 1) < 1e-6 for total in known):
            return "stacked"
    sizes = sorted(map(len, levels.values()))[-2:]
    if len(sizes) == 2 and len(cells) == 1 and sizes[0] >= 5 and sizes[1] <= 20:
        return "heatmap"
    return "lines" if any(_is_axis(found) and len(found) > 2 for found in levels.values()) else "bars"


def _is_axis(levels: list[Any]) -> bool:
    return is_numeric(levels) and all(map(isfinite, levels))


def _assign(
    kind: str, x: str | None, by: str | None, free: list[str], levels: dict[str, list[Any]], spread: bool
) -> tuple[list[str], str | None, list[str]]:
    """The columns that place a point, the one that makes series, and those that make panels."""
    if kind in SPREADS:
        if not spread or x not in (None, frames.VALUE) or frames.VALUE not in (x, *free):
            raise OddsmithError(f"The {kind} chart needs a distribution, with its values along the axis.")
        if kind != "distribution" and not is_numeric(levels[frames.VALUE]):
            raise OddsmithError(f"The {kind} chart needs values that are numbers.")
        x = frames.VALUE
    elif kind in _WHOLE_ROWS:
        outcome = frames.VALUE if spread and kind == "stacked" else None
        return [name for name in levels if name in (x, by, *free) and name != outcome], outcome, []
    elif kind == "lines":
        x = x or max(free, key=lambda name: (_is_axis(levels[name]), len(levels[name])), default=None)
        if x is None or not _is_axis(levels[x]):
            raise OddsmithError("Lines need a varied parameter that is a number. Bars can show this table.")
    elif kind == "heatmap":
        largest = sorted(free, key=lambda name: -len(levels[name]))[: (x is None) + (by is None)]
        pair = [name for name in free if name in largest]
        by = by or (pair.pop(0) if pair else None)
        x = x or (pair.pop(0) if pair else None)
        if x is None or by is None:
            raise OddsmithError("A heat map needs two varied parameters.")
    else:
        x, by = (x or free[0], by) if x or free else (by, None)
    rest = [name for name in free if name not in (x, by)]
    return [x] if x else [], by or (rest.pop(0) if rest else None), rest


def _bands(names: list[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The statistics to draw as lines, each with the pair of percentiles around it, if it has one."""
    ranks: dict[str, dict[float, str]] = {}
    for found in filter(None, map(_PERCENTILE.fullmatch, names)):
        ranks.setdefault(found[1], {})[float(found[2] or 50)] = found[0]
    lines: dict[str, tuple[str, ...]] = dict.fromkeys(names, ())
    notes = []
    for metric, ranked in ranks.items():
        mean = next(
            (name for name in (f"{metric}.mean", metric[1:-1]) if name in lines and metric not in lines), metric
        )
        low, high, middle = min(ranked), max(ranked), ranked.get(50, mean)
        if low < 50 < high and middle in lines:
            lines[middle] = (ranked[low], ranked[high])
            del lines[ranked[low]], lines[ranked[high]]
            notes.append(f"The range around a line runs from percentile {low:g} to {high:g}.")
    return lines, distinct(notes)
