"""Charts onto matplotlib's axes, and into files."""

import re
import threading
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.charts.alt import describe
from analysis.charts.plan import Plan, plan
from analysis.charts.spec import Chart
from analysis.charts.style import POINTS_PER_MM, Style
from analysis.saving import write_file
from sims.errors import OddsmithError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from analysis.charts.sheet import Sheet

FORMATS = ("svg", "pdf", "png")
DPI = 600
_DRAWING = threading.Lock()  # matplotlib's settings and fonts are shared, and a cluster's worker has several threads
_CREATOR = "Oddsmith"
_OWN = re.compile(
    rb"<\?xml[^>]*>\s*(<!DOCTYPE[^>]*>\s*)?<svg[^>]*>\s*<metadata>.*?<cc:Agent>\s*<dc:title>Oddsmith</dc:title>"
    rb"|%PDF.*/Creator \(Oddsmith\)\s+/Producer \(Oddsmith\)"
    rb"|\x89PNG.{0,200}tEXtSoftware\0Oddsmith",
    re.DOTALL,
)


def draw(axes: "Axes", frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None) -> float:
    """Draw a whole chart, labels and all, in the width of these axes, whose height is then set to fit it.

    Gives that height in points. The axes, not the style, decide the width.
    """
    from analysis.charts.layout import lay_out
    from analysis.charts.painting import Painting

    box = axes.get_position()
    width, height = (size * 72 / axes.figure.dpi for size in axes.bbox.size)
    sheet = lay_out(plan(frame, chart or Chart()), width, style or Style())
    share = box.height * sheet.y / height
    axes.set_position((box.x0, box.y1 - share, box.width, share))
    axes.set(xlim=(0, width), ylim=(sheet.y, 0))
    axes.set_axis_off()
    axes.add_artist(Painting(sheet))
    return sheet.y


def load_drawing() -> None:
    """Imports now what the first SVG would."""
    for module in ("layout", "svg"):
        import_module(f"analysis.charts.{module}")


def render(
    frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None, format: str = "svg", dpi: int = DPI
) -> bytes:
    """A chart's file, exactly as wide as the style says. The same input gives the same bytes."""
    made, style = plan(frame, chart or Chart()), style or Style()
    if format not in FORMATS:
        raise OddsmithError(f"A chart is saved as .svg, .pdf or .png, not as {format!r}.")
    return svgs(made, style)[0].encode() if format == "svg" else _painted(made, style, format, dpi)


def with_alt_text(frame: "pd.DataFrame", chart: Chart, style: Style | None = None) -> tuple[bytes, str]:
    """A chart as an SVG, and in words."""
    made = plan(frame, chart)
    return svgs(made, style or Style())[0].encode(), describe(made)


def svgs(made: Plan, style: Style, in_strips: bool = False) -> list[str]:
    """A chart as one SVG; or as one for each row of its panels, so that a page may end between two."""
    from analysis.charts.svg import svg

    with _DRAWING:
        # Unless it is outlined, an SVG's text is set by whatever shows it, which may have more fonts.
        sheet, alt = _laid_out(made, style, needs_letters=style.outlines), describe(made)
        parts = sheet.strips() if in_strips else [(0.0, sheet)]
        return [svg(part, style.millimetres * POINTS_PER_MM, top, alt, _CREATOR) for top, part in parts]


def _painted(made: Plan, style: Style, format: str, dpi: int) -> bytes:
    import matplotlib

    from analysis.charts.fonts import find_font
    from analysis.charts.painting import painted
    from analysis.charts.sheet import HATCH_WEIGHT

    metadata: dict[str, dict[str, Any]] = {
        "pdf": {"Creator": _CREATOR, "Producer": _CREATOR, "CreationDate": None, "Subject": describe(made)},
        "png": {"Software": _CREATOR, "Description": describe(made)},
    }
    with _DRAWING, matplotlib.rc_context():
        matplotlib.rcdefaults()  # a reader's own matplotlib settings must not change the book
        matplotlib.rcParams.update({"pdf.fonttype": 42, "hatch.linewidth": HATCH_WEIGHT})
        as_shapes = format == "pdf" and (style.outlines or not find_font(style.font).embeds)
        sheet = _laid_out(made, replace(style, outlines=as_shapes), needs_letters=True)
        return painted(sheet, style.millimetres * POINTS_PER_MM, format, dpi, metadata[format])


def _laid_out(made: Plan, style: Style, needs_letters: bool) -> "Sheet":
    from analysis.charts.fonts import unprintable
    from analysis.charts.layout import lay_out

    sheet = lay_out(made, style.millimetres * POINTS_PER_MM, style)
    if needs_letters and (lacking := unprintable("".join(words.text for words in sheet.words), sheet.font)):
        raise OddsmithError(f"No installed font has the letters {lacking}. Name a font that does.")
    return sheet


def save(path: str | Path, frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None) -> None:
    """Write a chart in the format that its name ends in. It may replace an earlier chart, but no other file."""
    data = render(frame, chart, style, Path(path).suffix[1:].casefold())
    write_file(path, data, replaces=lambda earlier: _OWN.match(earlier) is not None)
