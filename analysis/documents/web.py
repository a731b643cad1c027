"""A document as one web page that needs nothing else to open."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING

from analysis.documents.model import USUAL_WIDTH, paragraphs
from analysis.documents.prepared import Piece, Prepared, numbered
from analysis.tables import to_html

if TYPE_CHECKING:
    from jinja2 import Template

# In mm. Shrunk to a phone, a chart's text would be too small to read, so there it is laid out afresh.
SCREEN_WIDTHS = (USUAL_WIDTH, 74.0)
_DOWNLOADS = {"svg": "SVG", "csv": "CSV", "md": "Markdown", "tex": "LaTeX", "typ": "Typst"}


@cache
def page_template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=PackageLoader("analysis.documents"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        paragraphs=paragraphs,
        table=lambda table: Markup(to_html(table)),
        charts=lambda piece, place: Markup(
            "\n".join(
                _inline(piece, width, shape, f"{shape}{place}-")
                for shape, width in zip(("wide", "narrow"), SCREEN_WIDTHS, strict=True)
            )
        ),
    )
    return environment.get_template("page.html")


def web_page(prepared: Prepared) -> str:
    pieces = prepared.pieces
    page = page_template().render(
        vars(prepared),
        shown_in=prepared.shown_in,
        places={piece.name: place for place, piece in enumerate(pieces)},
        labels=numbered({piece.name: bool(piece.svgs) for piece in pieces}),
        downloads=_DOWNLOADS,
        files={path: text for piece in pieces for path, text in piece.files.items()},
    )
    return page + "\n"


def _inline(piece: Piece, width: float, shape: str, prefix: str) -> str:
    """The chart as part of the page: named for a screen reader, and with ids that no other chart has."""
    found = re.search(r'viewBox="([^"]+)".*?</metadata>(.*)', piece.svgs[width], re.DOTALL)
    assert found
    box, body = found.groups()
    # Only in tags: a label may say id="x" too.
    for tag in ('<pattern id="', '<path style="fill: url(#'):
        body = body.replace(tag, tag + prefix)
    return f'<svg class="{shape}" viewBox="{box}" role="img" aria-label="{html.escape(piece.alt)}">{body}'
