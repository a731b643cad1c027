"""Two parameters against each other, with the number written in every cell."""

from functools import cache
from math import ceil, isinf
from typing import Any, NamedTuple

from matplotlib.colors import LinearSegmentedColormap, to_hex

from analysis.charts.plan import Panel, Plan, Point
from analysis.charts.scales import LINE, Scale, value_scale
from analysis.charts.sheet import BODY, MUTED, PAPER, RULE, Sheet, corners, ink_on
from analysis.frames import distinct
from analysis.text.numbers import setting
from sims.errors import TooLarge

MOST_CELLS = 900
_PAD = 3.0


class Side(NamedTuple):
    label: str
    levels: list[str]


def draw_heatmap(sheet: Sheet, plan: Plan, panel: Panel) -> list[str]:
    if len(panel.points) > MOST_CELLS:
        raise TooLarge(f"A heat map has room for {MOST_CELLS} cells, not {len(panel.points):,}. Use lines.")
    cells: dict[Any, tuple[Point, str]] = {
        (series.label, setting(point.x)): (point, texts[point.x].replace("± ", "±\xa0"))
        for series, texts in zip(panel.series, panel.texts(), strict=True)
        for point in series.points
    }
    down = Side(plan.by_label, [series.label for series in panel.series])
    across = Side(plan.x_label, distinct(setting(point.x) for point in panel.points))
    least = sheet.widest([word for _, text in cells.values() for word in text.split(" ")]) + _PAD

    def blocks(down: Side, across: Side) -> int:
        narrowest = max(least, min(sheet.widest(" ".join(across.levels).split()) + _PAD, sheet.room / 2))
        return ceil(len(across.levels) / max(1, int((sheet.room - _names_width(sheet, down)) / narrowest)))

    # A grid too wide for the page is turned, and then split, rather than set in smaller type.
    if blocks(across, down) < blocks(down, across):
        down, across, cells = across, down, {key[::-1]: cell for key, cell in cells.items()}
    each = ceil(len(across.levels) / blocks(down, across))
    values, log = plan.values(panel), plan.is_log(panel)
    low, high = min(values, default=0), max(values, default=0)
    shade = value_scale(values, panel.chance, log) if log or panel.chance or low == high else Scale(low, high)
    sheet.paragraph(panel.measure, BODY)
    for first in range(0, len(across.levels), each):
        _block(sheet, down, Side(across.label, across.levels[first : first + each]), each, cells, shade)
    return ["Shading is on a log scale."] if log else []


def _names_width(sheet: Sheet, down: Side) -> float:
    return min(max(sheet.widest(down.levels), sheet.widest(down.label.split())), 0.3 * sheet.room) + 4


def _wrapped(sheet: Sheet, text: str, width: float) -> list[str]:
    """Words wrap well before they reach a cell's edge, but a number is never broken for the sake of a margin."""
    return sheet.wrap(text, max(width - 2 * _PAD, min(width - _PAD, sheet.widest(text.split(" ")))))


def _tone(sheet: Sheet, share: float) -> str:
    tones = _tones(sheet.theme.ramp)
    return tones[min(int(share * len(tones)), len(tones) - 1)]


@cache
def _tones(ramp: tuple[str, ...]) -> list[str]:
    colours = LinearSegmentedColormap.from_list("", ramp)
    return [to_hex(tuple(colour)) for colour in colours(range(colours.N)).tolist()]


def _block(
    sheet: Sheet, down: Side, across: Side, each: int, cells: dict[Any, tuple[Point, str]], shade: Scale
) -> None:
    left = sheet.left + _names_width(sheet, down)
    width = (sheet.right - left) / each
    sheet.paragraph(across.label, colour=MUTED, around=left + width * len(across.levels) / 2)
    corner = sheet.wrap(down.label, left - sheet.left - 4)
    heads = [sheet.wrap(level, width - _PAD) for level in across.levels]
    sheet.y += LINE * max(map(len, [corner, *heads])) - 1
    sheet.text(corner, left - 4, sheet.y - len(corner) * LINE / 2, "right", MUTED)
    for index, lines in enumerate(heads):
        sheet.text(lines, left + (index + 0.5) * width, sheet.y - len(lines) * LINE / 2, "center")
    sheet.y += 1.5
    marked = []
    for level in down.levels:
        name = sheet.wrap(level, left - sheet.left - 4)
        row = {index: cells[level, head] for index, head in enumerate(across.levels) if (level, head) in cells}
        texts = {index: _wrapped(sheet, text, width) for index, (_, text) in row.items()}
        height = LINE * max(map(len, [name, *texts.values()])) + 6
        sheet.text(name, left - 4, sheet.y + height / 2, "right")
        for index, (point, _) in row.items():
            x, word = left + index * width, point.cell.word
            endless = point.cell.allowed and isinf(point.cell.number)
            fill = sheet.theme.alarm if endless else PAPER if word else _tone(sheet, shade(point.cell.number))
            box = corners(x + 0.5, sheet.y + 0.5, x + width - 0.5, sheet.y + height - 0.5)
            sheet.area(box, fill, RULE if fill == PAPER else None)
            ink = MUTED if fill == PAPER else ink_on(fill)
            sheet.text(texts[index], x + width / 2, sheet.y + height / 2, "center", ink)
            if point.marked and not endless:  # which stands out already
                marked.append(corners(x, sheet.y, x + width, sheet.y + height))
        sheet.y += height
    for box in marked:  # on a white edge, to stand out from dark cells
        sheet.area(box, None, PAPER, 3.0)
    for box in marked:
        sheet.area(box, None, sheet.theme.alarm, 1.5)
    sheet.y += 5
