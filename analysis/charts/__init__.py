"""Charts of frames, at their printed size. Importing this needs no matplotlib."""

from analysis.charts.alt import alt_text
from analysis.charts.drawing import FORMATS, draw, render, save, with_alt_text
from analysis.charts.spec import KINDS, Chart
from analysis.charts.style import PAPERS, THEMES, Style

__all__ = [
    "FORMATS",
    "KINDS",
    "PAPERS",
    "THEMES",
    "Chart",
    "Style",
    "alt_text",
    "draw",
    "render",
    "save",
    "with_alt_text",
]
