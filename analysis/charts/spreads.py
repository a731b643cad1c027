"""A distribution: as a histogram, or as the chance of at least, or at most, each value."""

from itertools import pairwise
from math import ceil, isfinite

import numpy as np
from numpy.typing import NDArray

from analysis.charts.bars import draw_bars
from analysis.charts.keys import bar_sample, legend, line_sample
from analysis.charts.lines import reference_line
from analysis.charts.plan import Panel, Plan, labelled
from analysis.charts.remainder import VISIBLE, draw_remainder, remainder_bars, slot_width
from analysis.charts.scales import Scale, plot_area, scale_name, setting_scale, value_scale
from analysis.charts.sheet import BODY, THICK, XY, Sheet, tint
from analysis.charts.style import Look
from analysis.distributions import CUMULATIVE, Distribution, span
from analysis.frames import is_numeric
from analysis.text.numbers import number, setting

_TAIL = 0.002  # a long tail that holds less than this is told in a note
_MOST_STEPS = 400  # more than the eye can see
_FEW = 40  # so few values are all shown

Floats = NDArray[np.float64]


def draw_distribution(sheet: Sheet, plan: Plan, panel: Panel) -> list[str]:
    if not is_numeric(point.x for point in panel.points):
        return draw_bars(sheet, plan, panel)
    everyone = [series.distribution for peer in plan.peers(panel) for series in peer.series]
    shown = _shown(everyone)
    edges, step = _bins(shown, int(sheet.room / 4))
    middles = (edges[:-1] + edges[1:]) / 2

    def binned(one: Distribution) -> Floats:
        return np.histogram(one.values, edges, weights=one.chances)[0]

    extra = remainder_bars(everyone)
    heights = [float(height) for one in everyone for height in (*binned(one), *(bar.chance(one) for bar in extra))]
    reference = [] if plan.chart.reference is None else [plan.chart.reference]
    y = value_scale(heights + reference, True, bool(plan.chart.log) and any(heights))
    count = len(panel.series)
    as_bars = count == 1 or count * len(middles) * 4.5 < sheet.room
    legend(sheet, plan.by_label, panel.series, bar_sample if as_bars else line_sample)
    sheet.paragraph(scale_name(panel.measure, y), BODY)
    whole = setting_scale(shown.tolist()).whole
    slots = len(extra) * slot_width(sheet, extra)
    sheet.right -= slots
    x, y, _ = plot_area(sheet, Scale(edges[0], edges[-1], whole=whole), y, plan.x_label)
    sheet.right += slots
    draw_remainder(sheet, extra, [(series.distribution, sheet.look(series.look)) for series in panel.series], y)
    pitch = x(edges[1]) - x(edges[0])
    for index, series in enumerate(panel.series):
        look = sheet.look(series.look)
        spots = [(x(middle), y(height)) for middle, height in zip(middles, binned(series.distribution), strict=True)]
        width = 0.82 * pitch / count
        if as_bars:
            spots = [(at + (index - (count - 1) / 2) * width, top) for at, top in spots]
            for at, top in spots:
                if top < y.start:
                    sheet.bar(at - width / 2, top, at + width / 2, y.start, look)
        else:
            _curve(sheet, spots, spots, look, index / count)
        for point in series.points:
            if point.marked and edges[0] < point.x < edges[-1]:
                sheet.ring(*spots[int(np.searchsorted(edges, point.x, "right")) - 1])
    reference_line(sheet, plan, x, y)
    notes = [f"Values are grouped, {setting(step)} at a time."] if step else []
    return notes + _left_out(plan, panel, edges[0], edges[-1])


def draw_cumulative(sheet: Sheet, plan: Plan, panel: Panel) -> list[str]:
    everyone = [series.distribution for peer in plan.peers(panel) for series in peer.series]
    # The curves run on to where trials were cut off, as they are known that far.
    ends = [end for one in everyone for key, chance in one.rest.items() if chance >= VISIBLE for end in span(key)]
    ends = [end for end in ends if isfinite(end)]
    shown = np.unique(np.concatenate([*(one.values for one in everyone), ends])) if ends else _shown(everyone)
    wide = shown[-1] >= 1000 * shown[0] if plan.chart.log is None else plan.chart.log
    x = setting_scale(shown.tolist(), log=bool(wide and shown[-1] > shown[0] > 0))
    at_least = plan.kind == "at_least"
    legend(sheet, plan.by_label, panel.series, line_sample)
    sheet.paragraph(CUMULATIVE[plan.kind] if plan.chart.y_label is None else panel.measure, BODY)
    x, y, _ = plot_area(sheet, x, Scale(0, 1, chance=True), plan.x_label)
    reference_line(sheet, plan, x, y)
    if len(shown) > _MOST_STEPS:
        # Thinned by place on the axis and by chance, so that no large step is moved.
        even = (np.geomspace if x.log else np.linspace)(shown[0], shown[-1], _MOST_STEPS)
        steep = [shown.searchsorted(one.values[one.chances >= _TAIL]) for one in everyone]
        kept = np.concatenate([shown.searchsorted(even), *steep, *(places + 1 for places in steep)])
        shown = shown[np.unique(kept.clip(0, len(shown) - 1))]

    def spots_at(places: Floats, chances: Floats) -> list[XY]:
        return [(x(value), y(chance)) for value, chance in zip(places, chances, strict=True)]

    def path(spots: list[XY]) -> list[XY]:
        """Steps are true between the values too; small ones would only blur the dashes."""
        steps = spots[:1]
        for before, after in pairwise(spots):
            steps += [(before[0], after[1]) if at_least else (after[0], before[1]), after]
        return steps if x.log or len(shown) <= _FEW or ends else spots

    drawn = [(index, series, one) for index, series in enumerate(panel.series) if (one := series.distribution).is_there]
    notes = []
    for _, series, one in drawn:
        low, high = one.cumulative(plan.kind, shown)
        if (high - low)[:-1].max(initial=0) >= VISIBLE or (len(shown) == 1 and high[0] > low[0]):
            ink = sheet.look(series.look).ink
            sheet.area(path(spots_at(shown, low)) + path(spots_at(shown, high))[::-1], tint(ink), ink)
            notes = ["Where some trials have no known value, the chance lies in the shaded band."]
    for index, series, one in drawn:
        spots = spots_at(shown, one.cumulative(plan.kind, shown)[0])
        _curve(sheet, path(spots), spots, sheet.look(series.look), index / len(panel.series))
        marked = np.array([point.x for point in series.points if point.marked and x.low <= point.x <= x.high], float)
        for ring in spots_at(marked, one.cumulative(plan.kind, marked)[0]):
            sheet.ring(*ring)
    return notes + _left_out(plan, panel, -np.inf, np.inf)


def _curve(sheet: Sheet, line: list[XY], spots: list[XY], look: Look, phase: float) -> None:
    """A line with a marker every so often, staggered by `phase` so that curves that coincide all show."""
    sheet.line(line, look.ink, THICK, look.dashes)
    gap = 0.0 if len(spots) <= 12 else 36.0
    due = spots[0][0] + phase * gap
    for spot in spots:
        if spot[0] >= due:
            sheet.marker(*spot, look)
            due = spot[0] + gap


def _shown(spreads: list[Distribution]) -> Floats:
    """The values that get a place on the axis: all, or all but the faint ends of long tails."""
    values = np.unique(np.concatenate([one.values for one in spreads]))
    if len(values) <= _FEW:
        return values if len(values) else np.zeros(1)
    ends = [
        one.values[np.searchsorted(one.chances.cumsum(), one.chances.sum() * share)]
        for one in spreads
        if len(one.values)
        for share in (_TAIL, 1 - _TAIL)
    ]
    low, high = min(ends), max(ends)
    slack = (high - low) / 5
    low, high = (values[0] if low - values[0] <= slack else low), (values[-1] if values[-1] - high <= slack else high)
    return values[(low <= values) & (values <= high)]


def _bins(values: Floats, most: int) -> tuple[Floats, float]:
    """Edges that hold equally many of the possible values, and their spacing if they group any."""
    span = float(values[-1] - values[0])
    gaps = np.diff(values)
    unit = float(gaps.min()) if len(gaps) else 1.0
    if np.all(values == np.round(values)) and span < 2**62:
        unit = float(np.gcd.reduce(gaps.astype(np.int64))) or 1.0
    regular = np.allclose(gaps / unit, np.round(gaps / unit), rtol=0, atol=1e-6)
    count = max(1, ceil(span / unit / most)) if regular else 0
    if count > 2:
        size = 10 ** (len(str(count)) - 1)
        count = next(step * size for step in (1, 2, 5, 10) if step * size >= count)
    step = count * unit if regular else float(f"{span / most:.1g}")
    first = values[0] - min(unit, step) / 2
    return first + step * np.arange(int((values[-1] - first) / step) + 2), 0.0 if count == 1 else step


def _left_out(plan: Plan, panel: Panel, low: float, high: float) -> list[str]:
    """Notes on all the chance that is not drawn."""
    notes = []
    tails: dict[str, float] = {}
    for series in panel.series:
        one = series.distribution
        parts = one.rest_in_words()
        parts += dict.fromkeys(point.cell.word for point in series.points if point.cell.word)
        if parts:
            which = labelled(plan.by_label, series.label) if plan.by_label or len(panel.series) > 1 else ""
            name = ", ".join(filter(None, (panel.title, which)))
            text = "; ".join(parts)
            notes.append(f"{name}: {text}." if name else f"{text[0].upper()}{text[1:]}.")
        for side, outside in (("left", one.values < low), ("right", one.values > high)):
            tails[side] = max(tails.get(side, 0.0), one.chances[outside].sum())
    most = "up to " if len(panel.series) > 1 else ""
    return notes + [f"Off to the {side}: {most}{number(tail, chance=True)}." for side, tail in tails.items() if tail]
