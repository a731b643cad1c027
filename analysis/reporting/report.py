"""The main job: a report that opens with what to fix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.audit.found import as_frame
from analysis.documents import report_files
from analysis.house_rules import Rules
from analysis.reporting.composing import composed
from analysis.reporting.errata import errata_of
from analysis.reporting.sources import source_of
from analysis.saving import publish
from analysis.workers import workers
from sims.engine.exact.solving.recall import recalling
from sims.engine.workers import spread

if TYPE_CHECKING:
    import pandas as pd

FOLDER = "oddsmith-report"


@dataclass(frozen=True)
class Written:
    page: Path  # index.html
    files: list[Path]  # that, and any Markdown and PDF
    findings: "pd.DataFrame"
    changed: Sequence[str] = ()  # the house rules, such as "lost_cap = 3"; in errata, their sentences
    failed: Sequence[str] = ()  # the targets that are broken or unproven
    outcome: Sequence[str] = ()  # in errata, a sentence for each finding that is gone or new; `findings` has the new


def report(
    file: str | Path | None = None,
    out: str | Path = FOLDER,
    *,
    rules: Rules = None,
    game: str | None = None,
    errata: bool = False,
    edition: str | None = None,
    pdf: bool = False,
    markdown: bool = False,
    page: str | None = None,
    columns: int | None = None,
    theme: str | None = None,
    font: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Written:
    """Write the report of a balance file or a procedure; or, by default, the built-in one.

    With `errata`, it is only of what the house rules change. The "players" `edition` has only what a book would print.
    """
    source = source_of(file, rules, game)
    asked = {"page": page, "columns": columns, "theme": theme, "font": font, "edition": edition}
    settings = source.settings.model_copy(update={key: value for key, value in asked.items() if value is not None})
    formats = ["html", *["markdown"] * markdown, *["pdf"] * pdf]
    with workers(jobs, scheduler), recalling(graphs=True):
        made = (errata_of if errata else composed)(replace(source, settings=settings))
        files = report_files(
            made.document, formats, "errata" if errata else source.name, partial(spread, work="Drawing", at_once=True)
        )
    publish(out, files)
    paths = [Path(out, name) for name in files if "/" not in name]
    return Written(Path(out, "index.html"), paths, as_frame(made.findings), made.changed, made.failed, made.outcome)
