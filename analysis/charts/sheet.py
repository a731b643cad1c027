"""A sheet to lay a chart out on, in points from its top left corner.

Text is measured before it is placed, so a chart is laid out once and drawn once. matplotlib's own ticks and layout
engines draw a figure several times over, and still let labels collide.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from matplotlib.colors import to_hex, to_rgba
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from analysis.charts.fonts import find_font
from analysis.charts.style import THEMES, Look, Style
from analysis.text.prose import one_line

SMALL, BODY, TITLE = 7.0, 7.5, 9.0  # text sizes
LEADING = 1.25
THIN, THICK, HATCH_WEIGHT = 0.75, 1.25, 0.75  # line widths
INK, MUTED, RULE, PAPER = "#1a1a1a", "#555555", "#dddddd", "#ffffff"
EDGE = 2.0
_ANCHORS = {"left": 0.0, "center": 0.5, "right": 1.0}

XY = tuple[float, float]


@dataclass(frozen=True)
class Words:
    text: str
    x: float
    y: float  # the middle of the line
    width: float
    size: float
    align: str
    colour: str
    bold: bool

    @property
    def left(self) -> float:
        return self.x - self.width * _ANCHORS[self.align]

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size


@dataclass(frozen=True)
class Shape:
    path: Path
    ink: str | None
    fill: str | None = None
    weight: float = THIN
    dashes: tuple[float, ...] = ()
    hatch: str = ""


class Sheet:
    """Holds the words and shapes. `left` and `right` bound what is being laid out, and `y` is how far down it is."""

    def __init__(self, width: float, style: Style) -> None:
        self.font = find_font(style.font)
        self.theme = THEMES[style.theme]
        self.grey = style.theme == "grey"
        self.outlines = style.outlines
        self.stacked = False  # it has several rows of panels, which must be low to fit a page
        self.words: list[Words] = []
        self.shapes: list[Shape] = []
        self.backings: list[Shape] = []  # over the shapes, under the words
        self.left, self.right, self.y = EDGE, width - EDGE, EDGE
        self._cuts = [(0.0, 0, 0, 0)]  # heights, each with the number of words, shapes and backings above it

    def allow_cut(self) -> None:
        """A page may end here."""
        self._cuts.append((self.y, len(self.words), len(self.shapes), len(self.backings)))

    def strips(self) -> "Iterator[tuple[float, Sheet]]":
        """The parts between those places: the height at which each starts, and a sheet with only its contents."""
        end = (self.y, len(self.words), len(self.shapes), len(self.backings))
        for (top, *firsts), (bottom, *lasts) in pairwise([*self._cuts, end]):
            strip, (words, shapes, backings) = copy(self), map(slice, map(int, firsts), map(int, lasts))
            strip.words, strip.shapes, strip.backings = self.words[words], self.shapes[shapes], self.backings[backings]
            strip.y = bottom
            yield top, strip

    @property
    def room(self) -> float:
        return self.right - self.left

    def look(self, index: int) -> Look:
        """Past the theme's own looks, they come round again under a hatch."""
        lap, place = divmod(index, len(self.theme.looks))
        look = self.theme.looks[place]
        return look._replace(hatch=look.hatch + ("", "|||", "---")[lap % 3])

    def width(self, text: str, size: float = SMALL, bold: bool = False) -> float:
        return self.font.width(one_line(text), size, bold)

    def widest(self, texts: Sequence[str], size: float = SMALL) -> float:
        return max((self.width(text, size) for text in texts), default=0.0)

    def wrap(self, text: str, room: float, size: float = SMALL, bold: bool = False) -> list[str]:
        """Lines that fit, broken between words; or inside one that is too long, as in scripts without spaces."""
        lines: list[str] = []
        room += 0.01
        for word in one_line(text).split(" "):
            if lines and self.width(f"{lines[-1]} {word}", size, bold) <= room:
                lines[-1] += f" {word}"
                continue
            lines.append("")
            for piece in [word] if self.width(word, size, bold) <= room else word:
                if lines[-1] and self.width(lines[-1] + piece, size, bold) > room:
                    lines.append("")
                lines[-1] += piece
        return [line for line in lines if line]

    def text(
        self,
        lines: str | Sequence[str],
        x: float,
        y: float,
        align: str = "left",
        colour: str = INK,
        size: float = SMALL,
        bold: bool = False,
        backing: str | None = None,
    ) -> None:
        """Write a line, or several, centred on a height. A backing colour keeps rules and hatches out of it."""
        lines = [one_line(lines)] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            middle = y + (index - (len(lines) - 1) / 2) * size * LEADING
            if not line:
                continue
            words = Words(line, x, middle, self.width(line, size, bold), size, align, colour, bold)
            self.words.append(words)
            if backing:
                box = corners(words.left - 1, middle - 0.6 * size, words.left + words.width + 1, middle + 0.6 * size)
                self.backings.append(Shape(Path([*box, box[0]], closed=True), None, backing))

    def paragraph(
        self, text: str, size: float = SMALL, colour: str = INK, bold: bool = False, around: float | None = None
    ) -> None:
        """Write wrapped text and move down past it. It starts at the left, or is centred `around` a place."""
        lines = self.wrap(text, self.room, size, bold)
        height = len(lines) * size * LEADING
        if around is None:
            self.text(lines, self.left, self.y + height / 2, "left", colour, size, bold)
        else:
            self.text(lines, self.within(around, self.widest(lines, size)), self.y + height / 2, "center", colour, size)
        self.y += height + (2 if lines else 0)

    def within(self, x: float, width: float) -> float:
        """The nearest place to centre something this wide without leaving the sheet."""
        return min(max(x, self.left + width / 2), self.right - width / 2)

    def line(self, points: Sequence[XY], ink: str, weight: float = THIN, dashes: tuple[float, ...] = ()) -> None:
        if len(points) > 1:
            self.shapes.append(Shape(Path(points), ink, None, weight, dashes))

    def area(
        self, points: Sequence[XY], fill: str | None, ink: str | None = None, weight: float = THIN, hatch: str = ""
    ) -> None:
        self.shapes.append(Shape(Path([*points, points[0]], closed=True), ink, fill, weight, hatch=hatch))

    def bar(self, left: float, top: float, right: float, bottom: float, look: Look) -> None:
        self.area(corners(left, top, right, bottom), look.fill, INK if self.grey else None, hatch=look.hatch)

    def marker(self, x: float, y: float, look: Look, size: float = 3.4) -> None:
        fill = PAPER if look.dashes else look.ink
        self.shapes.append(Shape(_marker(look.marker, x, y, size), look.ink, fill))

    def ring(self, x: float, y: float) -> None:
        self.shapes.append(Shape(_marker("o", x, y, 8), self.theme.alarm, None, 1.0))


def corners(left: float, top: float, right: float, bottom: float) -> list[XY]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def tint(ink: str) -> str:
    """A pale shade of a colour, for a band."""
    red, green, blue = (0.8 + 0.2 * part for part in to_rgba(ink)[:3])
    return to_hex((red, green, blue))


@cache
def ink_on(fill: str) -> str:
    """Black or white, whichever reads better on this colour."""
    light = np.dot(np.array(to_rgba(fill)[:3]) ** 2.2, (0.2126, 0.7152, 0.0722))
    return "#000000" if light > 0.19 else PAPER


@cache
def _unit_marker(name: str) -> Path:
    marker = MarkerStyle(name, "full")
    return marker.get_path().transformed(marker.get_transform() + Affine2D().scale(1, -1))


def _marker(name: str, x: float, y: float, size: float) -> Path:
    unit = _unit_marker(name)
    return Path(np.asarray(unit.vertices) * size * (0.85 if name in "sD" else 1) + (x, y), unit.codes)
