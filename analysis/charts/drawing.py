"""Charts onto matplotlib's axes, and into files."""

import io
import re
import threading
import warnings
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

FORMATS = ("svg", "pdf", "png")
DPI = 600
_DRAWING = threading.Lock()  # matplotlib's settings are global, and a cluster's worker has several threads
_CREATOR = "Oddsmith"
_OWN = re.compile(
    rb"<\?xml[^>]*>\s*<!DOCTYPE[^>]*>\s*<svg[^>]*>\s*<metadata>.*?<cc:Agent>\s*<dc:title>Oddsmith</dc:title>"
    rb"|%PDF.*/Creator \(Oddsmith\)\s+/Producer \(Oddsmith\)"
    rb"|\x89PNG.{0,200}tEXtSoftware\0Oddsmith",
    re.DOTALL,
)


def draw(axes: "Axes", frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None) -> float:
    """Draw a whole chart, labels and all, in the width of these axes, whose height is then set to fit it.

    Gives that height in points. The axes, not the style, decide the width.
    """
    from analysis.charts.layout import lay_out

    box = axes.get_position()
    width, height = (size * 72 / axes.figure.dpi for size in axes.bbox.size)
    sheet = lay_out(plan(frame, chart or Chart()), width, style or Style())
    share = box.height * sheet.y / height
    axes.set_position((box.x0, box.y1 - share, box.width, share))
    axes.set(xlim=(0, width), ylim=(sheet.y, 0))
    axes.set_axis_off()
    axes.add_artist(sheet)
    return sheet.y


def load_drawing() -> None:
    """Imports now what the first chart would."""
    for module in ("matplotlib.figure", "matplotlib.backends.backend_svg", "analysis.charts.layout"):
        import_module(module)


def render(
    frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None, format: str = "svg", dpi: int = DPI
) -> bytes:
    """A chart's file, exactly as wide as the style says. The same input gives the same bytes."""
    return _files(plan(frame, chart or Chart()), style, format, dpi)[0]


def with_alt_text(frame: "pd.DataFrame", chart: Chart, style: Style | None = None) -> tuple[bytes, str]:
    """A chart as an SVG, and in words."""
    made = plan(frame, chart)
    return _files(made, style, "svg", DPI)[0], describe(made)


def strips(frame: "pd.DataFrame", chart: Chart, style: Style) -> list[str]:
    """A chart as an SVG for each row of its panels, so that a page may end between two."""
    return [file.decode() for file in _files(plan(frame, chart), style, "svg", DPI, in_strips=True)]


def _files(made: Plan, style: Style | None, format: str, dpi: int, in_strips: bool = False) -> list[bytes]:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.transforms import Affine2D

    from analysis.charts.fonts import find_font, unprintable
    from analysis.charts.layout import lay_out

    if format not in FORMATS:
        raise OddsmithError(f"A chart is saved as .svg, .pdf or .png, not as {format!r}.")
    style = style or Style()
    width = style.millimetres * POINTS_PER_MM
    own: Any = {
        "svg.fonttype": "path" if style.outlines else "none",
        "svg.hashsalt": _CREATOR,
        "pdf.fonttype": 42,
        "hatch.linewidth": 0.75,
    }
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # a reader's own matplotlib settings must not change the book
        matplotlib.rcParams.update(own)
        as_shapes = format == "pdf" and (style.outlines or not find_font(style.font).embeds)
        sheet = lay_out(made, width, replace(style, outlines=as_shapes))
        if lacking := unprintable("".join(words.text for words in sheet.words), sheet.font):
            if format != "svg" or style.outlines:
                raise OddsmithError(f"No installed font has the letters {lacking}. Name a font that does.")
            warnings.filterwarnings("ignore", "Glyph")  # an SVG's text is set by whatever shows it
        alt = describe(made)
        metadata = {
            "svg": {"Creator": _CREATOR, "Date": None, "Description": alt},
            "pdf": {"Creator": _CREATOR, "Producer": _CREATOR, "CreationDate": None, "Subject": alt},
            "png": {"Software": _CREATOR, "Description": alt},
        }
        files = []
        for top, part in sheet.strips() if in_strips else [(0.0, sheet)]:
            # A PNG is a whole number of pixels.
            across, down = (
                round(size * dpi / 72) / dpi + 1e-9 if format == "png" else size / 72 for size in (width, part.y - top)
            )
            figure, file = Figure((across, down)), io.BytesIO()
            place = Affine2D().translate(0, -top).scale(1 / 72, -1 / 72).translate(0, down)
            part.set_transform(place + figure.dpi_scale_trans)
            figure.add_artist(part)
            figure.savefig(file, format=format, dpi=dpi, metadata=metadata[format])
            files.append(file.getvalue())
    return files


def save(path: str | Path, frame: "pd.DataFrame", chart: Chart | None = None, style: Style | None = None) -> None:
    """Write a chart in the format that its name ends in. It may replace an earlier chart, but no other file."""
    data = render(frame, chart, style, Path(path).suffix[1:].casefold())
    write_file(path, data, replaces=lambda earlier: _OWN.match(earlier) is not None)
