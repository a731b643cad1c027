"""A chart in words, for a reader who cannot see it."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from math import isfinite
from typing import TYPE_CHECKING

from analysis.charts.plan import (
    MOST_SERIES,
    SPREADS,
    Z95,
    Panel,
    Plan,
    Point,
    Series,
    bounds_in_words,
    gap,
    labelled,
    place,
    plan,
)
from analysis.charts.spec import Chart
from analysis.distributions import CUMULATIVE, outcome_text
from analysis.frames import is_numeric
from analysis.text.numbers import number
from analysis.text.prose import one_line

if TYPE_CHECKING:
    import pandas as pd

_THIN = 1e-9
_NAMES = {
    "distribution": "Distribution",
    "at_least": "At-least curve",
    "at_most": "At-most curve",
    "lines": "Line chart",
    "heatmap": "Heat map",
    "stacked": "Stacked bar chart",
    "bars": "Bar chart",
    "tornado": "Tornado chart",
    "agreement": "Dot chart",
}


def alt_text(frame: "pd.DataFrame", chart: Chart | None = None) -> str:
    return describe(plan(frame, chart or Chart()))


def describe(made: Plan) -> str:
    measures = dict.fromkeys(panel.measure or ", ".join(s.label for s in panel.series) for panel in made.panels)
    if made.kind in SPREADS:
        subject, over = made.x_label, made.by_label
    else:
        subject, over = " and ".join(measures), " and ".join(filter(None, (made.x_label, made.by_label)))
    sentences = [f"{made.chart.title.rstrip('.')}."] if made.chart.title else []
    sentences.append(f"{_NAMES[made.kind]} of {subject}{f' by {over}' if over else ''}.")
    for panel in {panel.measure: panel for panel in made.panels}.values():
        sentences += _agreement(made) if made.kind == "agreement" else _extremes(made, panel)
    words = Counter(point.cell.word for panel in made.panels for point in panel.points if point.cell.word)
    sentences += [
        f"{word.capitalize()} in {count} {'case' if count == 1 else 'cases'}." for word, count in words.items()
    ]
    return one_line(" ".join(sentences + bounds_in_words(made, made.panels)))


def _extremes(made: Plan, panel: Panel) -> list[str]:
    found = [
        (peer, series, point)
        for peer in made.peers(panel)
        for series in peer.series
        for point in series.points
        if not point.cell.word
    ]

    def told(peer: Panel, series: Series, point: Point) -> str:
        value = number(point.cell.number, point.cell.stderr, chance=peer.chance, signed=made.signed)
        return f"{value} ({place(made, peer, series, point)})"

    if not found:
        return []
    if made.kind in CUMULATIVE:
        return _curves(made, panel)
    low, high = (pick(found, key=lambda item: item[2].cell.number) for pick in (min, max))
    if made.kind in SPREADS:
        rest = [item for item in found if isinstance(item[2].x, float) and not isfinite(item[2].x)]
        reach = _reach([point for _, _, point in found], "known values" if rest else "values")
        others = [told(*item) for item in rest if item is not high][:MOST_SERIES]
        return [*reach, f"The likeliest has {told(*high)}.", *[f"Beside these: {'; '.join(others)}."] * bool(others)]
    partly = any(point.cell.word for peer in made.peers(panel) for point in peer.points if point.cell.allowed)
    subject = panel.measure or "The value"
    return [f"{subject}{', where it has a value,' * partly} runs from {told(*low)} to {told(*high)}."]


def _reach(points: list[Point], which: str) -> list[str]:
    """Where the finite values lie. A thin tail may go on past the last that is listed, so its end is not told."""
    numeric = {kind for kind, x in {type(point.x): point.x for point in points}.items() if is_numeric([x])}
    finite = sorted((point.x, point.cell.number) for point in points if type(point.x) in numeric and isfinite(point.x))
    if not finite:
        return []
    if min(finite[0][1], finite[-1][1]) >= _THIN:
        return [f"{which.capitalize()} run from {number(finite[0][0])} to {number(finite[-1][0])}."]
    sums = list(accumulate(chance for _, chance in finite))
    low, high = (finite[bisect_left(sums, share * sums[-1])][0] for share in (0.001, 0.999))
    return [f"Nearly all {which} lie from {number(low)} to {number(high)}."]


def _curves(made: Plan, panel: Panel) -> list[str]:
    """Each cumulative curve by its median, and what lies off its end."""
    sentences = []
    for peer in made.peers(panel):
        for series in peer.series:
            if (one := series.distribution).is_there:
                which = labelled(made.by_label, series.label) if len(peer.series) > 1 else ""
                name = ", ".join(filter(None, (peer.title, which)))
                median = f"The median{f' for {name}' if name else ''} is {outcome_text(one.quantile(0.5))}"
                rest = f"; off the axis: {', '.join(one.rest_in_words())}" if one.rest else ""
                sentences.append(f"{median}{rest}.")
    return sentences[:MOST_SERIES]


def _agreement(made: Plan) -> list[str]:
    pairs = [pair for panel in made.panels for pair in zip(*(series.points for series in panel.series), strict=True)]
    gaps = [gap(exact.cell, sampled.cell) for exact, sampled in pairs]
    close = sum(not isinstance(found, str) and abs(found) <= Z95 for found in gaps)
    return [f"The 95% interval holds the exact value in {close} of {len(gaps)}."]
