"""A sheet painted by matplotlib: on somebody's axes, or into a PDF or PNG file."""

import io
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal, PathEffectRenderer
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, IdentityTransform

from analysis.charts.sheet import INK, PAPER, Sheet


class Painting(Artist):
    def __init__(self, sheet: Sheet) -> None:
        super().__init__()
        self.sheet = sheet

    def draw(self, renderer: RendererBase) -> None:
        sheet, place = self.sheet, Affine2D(self.get_transform().get_matrix())
        for shape in sheet.shapes + sheet.backings:
            pen = renderer.new_gc()
            pen.set_foreground(shape.ink or PAPER)
            pen.set_linewidth(shape.weight if shape.ink else 0)
            pen.set_snap(False)
            if shape.dashes:
                pen.set_dashes(0, shape.dashes)
            if shape.hatch:
                pen.set_hatch(shape.hatch)
                pen.set_hatch_color(to_rgba(INK))
            renderer.draw_path(pen, shape.path, place, to_rgba(shape.fill) if shape.fill else None)
            pen.restore()
        writer = PathEffectRenderer([Normal()], renderer) if sheet.outlines else renderer
        # A figure that is saved as SVG takes its anchor from this, and so stays aligned in a stand-in font.
        anchor = Text(transform=IdentityTransform())
        height = renderer.get_canvas_width_height()[1]
        for words in sheet.words:
            (left, y), (x, _) = place.transform([(words.left, words.baseline), (words.x, words.baseline)])
            anchor.set_position((x, y))
            anchor.set_horizontalalignment(words.align)  # type: ignore[arg-type]
            pen = renderer.new_gc()
            pen.set_foreground(words.colour)
            font = sheet.font.properties(words.text, words.size, words.bold)
            writer.draw_text(pen, left, height - y if renderer.flipy() else y, words.text, font, 0, mtext=anchor)
            pen.restore()


def painted(sheet: Sheet, width: float, format: str, dpi: int, metadata: dict[str, Any]) -> bytes:
    # A PNG is a whole number of pixels.
    across, down = (round(size * dpi / 72) / dpi + 1e-9 if format == "png" else size / 72 for size in (width, sheet.y))
    figure, painting, file = Figure((across, down)), Painting(sheet), io.BytesIO()
    painting.set_transform(Affine2D().scale(1 / 72, -1 / 72).translate(0, down) + figure.dpi_scale_trans)
    figure.add_artist(painting)
    figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
    return file.getvalue()
