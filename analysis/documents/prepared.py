"""A document with its charts drawn and its tables written, once for all formats."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, groupby
from math import isfinite
from typing import TYPE_CHECKING, Any

from analysis import frames
from analysis.charts.alt import describe
from analysis.charts.drawing import svgs
from analysis.charts.looks import shared_looks
from analysis.charts.plan import plan
from analysis.distributions import CUMULATIVE, added_up
from analysis.documents.model import Chapter, Document, Exhibit, Finding, Page, slugify
from analysis.tables import Table, tabulate, to_csv, to_latex, to_markdown, to_typst
from analysis.text.numbers import setting
from sims.errors import OddsmithError, TooLarge, find_name

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 500  # in the document itself; the files beside it hold them all
_THIN = "<0.1%"

Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Piece:
    """An exhibit, ready to place."""

    name: str
    title: str
    caption: str
    command: str
    svgs: dict[float, str]  # its chart at each width, in mm; none when only the table is shown
    strips: list[str]  # its chart for the PDF, cut where a page may end
    alt: str
    table: Table
    tabled: bool
    repeats: bool  # the chart already has every number of the table written on it
    noted: tuple[str, ...]  # the notes that are written under the chart
    files: dict[str, str]  # what goes beside the document, by path

    @property
    def under_chart(self) -> Table:
        """The table, without the notes that its chart has."""
        return replace(self.table, notes=[note for note in self.table.notes if note not in self.noted])


@dataclass(frozen=True)
class Prepared:
    document: Document
    chapters: list[tuple[Chapter, list[Piece]]]

    @property
    def pieces(self) -> list[Piece]:
        return [piece for _, pieces in self.chapters for piece in pieces]

    def shown_in(self, finding: Finding) -> Piece | None:
        by_name = {piece.name: piece for piece in self.pieces}
        return by_name[find_name(slugify(finding.exhibit), by_name, "figure")] if finding.exhibit else None


def numbered(charted: Mapping[str, bool]) -> dict[str, str]:
    """Figure 1, Table 1, Figure 2 and so on, for pieces by name that have a chart or do not."""
    counters = {True: count(1), False: count(1)}
    return {name: f"{'Figure' if has else 'Table'} {next(counters[has])}" for name, has in charted.items()}


def prepare(document: Document, widths: Sequence[float], paged: bool, map: Map) -> Prepared:
    """Each chart is drawn for its own file, at each of these widths and, if it is `paged`, for the PDF."""
    exhibits = _in_shared_colours([exhibit for chapter in document.chapters for exhibit in chapter.exhibits])
    names = unique_names([exhibit.slug for exhibit in exhibits])
    jobs = [(exhibit, name, document.page, widths, paged) for exhibit, name in zip(exhibits, names, strict=True)]
    pieces = iter(list(map(_piece, jobs)))
    return Prepared(document, [(chapter, [next(pieces) for _ in chapter.exhibits]) for chapter in document.chapters])


def _in_shared_colours(exhibits: list[Exhibit]) -> list[Exhibit]:
    plans = {}
    for exhibit in (one for one in exhibits if one.show != "table"):
        with suppress(OddsmithError):  # it is reported when the chart is drawn
            plans[exhibit] = plan(exhibit.frame, exhibit.chart)
    looks = dict(zip(plans, shared_looks(list(plans.values())), strict=True))
    return [replace(one, chart=replace(one.chart, looks={**looks.get(one, {}), **one.chart.looks})) for one in exhibits]


def unique_names(slugs: list[str]) -> list[str]:
    """The first of a name keeps it, and the rest are numbered, even on a disk that takes ß for ss."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFD", name.casefold())

    wanted, taken, names = set(map(folded, slugs)), set[str](), []
    for slug in slugs:
        name = slug
        if folded(slug) in taken:
            name = next(other for n in count(2) if folded(other := f"{slug}-{n}") not in taken | wanted)
        taken.add(folded(name))
        names.append(name)
    return names


def _with_exact_chances(cumulative: "pd.DataFrame", frame: "pd.DataFrame") -> "pd.DataFrame":
    """A distribution's own rows and columns, with those of its cumulative chances after them."""
    meaning = frames.about(frame)
    return frames.described(frame.merge(cumulative, "left", list(meaning.varied)), meaning)


def _without_thin_runs(table: Table) -> Table:
    """A distribution's table, with one row for each long run of numbers that all have next to no chance."""

    def is_thin(row: Sequence[str]) -> bool:
        return bool(re.fullmatch(r"-?[\d,.]+", row[0])) and set(row[1:]) <= {_THIN, "–"}

    rows: list[Sequence[str]] = []
    for thin, own in groupby(table.rows, is_thin):
        run = list(own)
        merged = [f"{run[0][0]} to {run[-1][0]}", *[f"{_THIN} each"] * (len(table.headers) - 1)]
        rows += [merged] if thin and len(run) > 3 else run
    return replace(table, rows=rows)


def _piece(job: tuple[Exhibit, str, Page, Sequence[float], bool]) -> Piece:
    exhibit, name, page, widths, paged = job
    style, drawn, cut, alt = page.style, dict[float, str](), list[str](), ""
    files, repeats, noted = {}, False, tuple[str, ...]()
    try:
        made = (
            plan(exhibit.frame, exhibit.chart) if exhibit.show != "table" or exhibit.chart.kind in CUMULATIVE else None
        )
        frame = added_up(exhibit.frame, made.kind) if made and made.kind in CUMULATIVE else exhibit.frame
        table = tabulate(frame)
        if made and exhibit.show != "table":
            for width in dict.fromkeys([style.millimetres, *widths]):
                (drawn[width],) = svgs(made, replace(style, width=width))
            files[f"figures/{name}.svg"] = drawn[style.millimetres]
            if paged and len(made.panels) == 1 and page.figure_width in drawn:
                cut = [drawn[page.figure_width]]
            elif paged:
                cut = svgs(made, replace(style, width=page.figure_width), in_strips=True)
            alt, repeats, noted = describe(made), made.kind in ("heatmap", "tornado"), tuple(made.notes)
    except OddsmithError as error:
        if isinstance(error, TooLarge) and exhibit.show == "both":
            caption = f"{exhibit.caption} There is too much for one chart, so this is only a table.".strip()
            return _piece((replace(exhibit, show="table", caption=caption), *job[1:]))
        raise OddsmithError(f"In the figure {exhibit.title!r}: {error}") from error
    data = to_csv(frame if frame is exhibit.frame else _with_exact_chances(frame, exhibit.frame), words=True)
    files |= {
        f"tables/{name}.csv": data if data.isascii() else f"\ufeff{data}",  # Excel needs the mark to read UTF-8
        f"tables/{name}.md": to_markdown(table),
        f"tables/{name}.tex": to_latex(table),
        f"tables/{name}.typ": to_typst(table),
    }
    if frames.VALUE in frames.about(frame).varied and table.sides.startswith("r"):
        table = _without_thin_runs(table)
    if len(table.rows) > MOST_ROWS:
        # A distribution's last rows are for what was cut off or never ends, which may be most of it.
        outcomes = frames.settings(frame, frames.VALUE) if frames.VALUE in frames.about(frame).varied else []
        labels = {setting(one) for one in outcomes if isinstance(one, float) and not isfinite(one)}
        last = [row for row in table.rows[MOST_ROWS:] if labels.intersection(row)]
        note = f"These are the first {MOST_ROWS} of {len(table.rows):,} rows{', and the last' * bool(last)}."
        rows, notes = [*table.rows[:MOST_ROWS], *last], [f"{note} All are in tables/{name}.csv.", *table.notes]
        table = replace(table, rows=rows, notes=notes)
    tabled = exhibit.show != "chart"
    return Piece(
        name, exhibit.title, exhibit.caption, exhibit.command, drawn, cut, alt, table, tabled, repeats, noted, files
    )
