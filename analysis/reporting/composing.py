"""A report's chapters, in order: what is broken, what was changed, what to fix, and then the figures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from analysis.audit.found import Found
from analysis.audit.grid import Grid
from analysis.audit.patterns import Pattern
from analysis.audit.review import Look
from analysis.balance.file import Balance
from analysis.charts.drawing import load_drawing
from analysis.documents import Chapter, Document, Exhibit, Finding, Listing, slugify
from analysis.documents.prepared import unique_names
from analysis.documents.web import page_template
from analysis.gate import outputs
from analysis.gate.checking import checked
from analysis.reporting import printed
from analysis.reporting.effects import moved_numbers
from analysis.reporting.figures import Planned, Worked, for_players, planned, worked
from analysis.reporting.findings import audited, looks_at_probes
from analysis.reporting.premises import inputs, readings_assumed
from analysis.reporting.rule_changes import as_table, rule_changes
from analysis.reporting.sources import Source
from analysis.tables import Table
from analysis.text.prose import sentence
from sims import catalogue
from sims.engine.workers import alongside

MOST_FINDINGS = 12
MOST_EFFECTS = 10
_TRAPS = {
    "cliff": "past a cliff",
    "spiral": "a spiral",
    "reversal": "a step the wrong way",
    "trade": "pays far more",
}


@dataclass(frozen=True)
class Composed:
    document: Document
    findings: Sequence[Found] = ()
    changed: Sequence[str] = ()
    failed: Sequence[str] = ()
    outcome: Sequence[str] = ()


def composed(source: Source) -> Composed:
    settings, page = source.settings, source.page
    audit = settings.findings and not source.for_players
    figures = [(book, figure) for book in source.books for figure in book.figures if source.has(figure)]
    plans = [planned(book, figure) for book, figure in figures]
    plans = list(map(for_players, plans)) if source.for_players else plans
    jobs = [partial(worked, plan, source.own, audit) for plan in plans]
    probed, results = alongside(partial(_getting_ready, source, plans if audit else []), jobs, "Working out")
    looks = [*(result.look for result in results if result.look), *probed]
    told, untold = audited(source, plans, looks, MOST_FINDINGS) if audit else ([], 0)

    slugs = unique_names([slugify(plan.figure.title) for plan in plans])
    links = {pattern: slug for result, slug in zip(results, slugs, strict=True) for pattern in result.seen}
    reported = {pattern for one in told for pattern in one.seen}
    linked = [(one, links.get(one.seen[0], "") if one.seen else "") for one in told]
    chapters = _chapters(source, [book for book, _ in figures], plans, results, slugs, reported)
    if source.for_players:
        return Composed(Document(settings.title or "", chapters, settings.intro, page))

    kinds = list(dict.fromkeys(type(one) for plan in plans for one in plan.survey.procedures))
    theirs = [kind for kind in kinds if (len(kinds) == 1 and not source.own) or not catalogue.built_in_of(kind)]
    chapters = [*inputs(source.rules, theirs), *chapters, *readings_assumed(source.rules, kinds, settings.errata)]
    changes = rule_changes(source.rules, settings.errata)
    house = [Chapter("House rules", listings=[Listing(as_table(changes))])] if changes else []
    if not audit:  # a book's appendix lists its house rules at the end, and has no verdicts
        return Composed(Document(settings.title or "", [*chapters, *house], settings.intro, page))
    failed = _failed_targets(source.books[0])
    opening = [Chapter("Targets that do not hold", listings=[Listing(failed)])] if failed.rows else []
    opening += house
    if changes:
        effects = Listing(moved_numbers(source.rules, MOST_EFFECTS))
        opening.append(Chapter("What the house rules change", listings=[effects]))
    if any(plan.is_audited for plan in plans):
        findings = [as_finding(one, slug) for one, slug in linked]
        opening.append(Chapter("Findings", findings=findings, note=_findings_note(len(linked), untold)))
    document = Document(settings.title or "", [*opening, *chapters], settings.intro, page)
    return Composed(
        document, [one for one, _ in linked], [one.setting for one in changes], [row[0] for row in failed.rows]
    )


def _getting_ready(source: Source, audited: Sequence[Planned]) -> list[Look]:
    """What would otherwise be done while the other cores wait, or by each of them."""
    load_drawing()
    page_template()
    return looks_at_probes(source, audited)


def _chapters(
    source: Source,
    books: Sequence[Balance],
    plans: Sequence[Planned],
    results: Sequence[Worked],
    slugs: Sequence[str],
    reported: Collection[Pattern],
) -> list[Chapter]:
    """The figures, in the order of each chapter's first."""
    groups = {book.path: group for book, group in zip(source.books, source.groups, strict=False)}
    chapters: dict[tuple[str, str], Chapter] = {}
    for book, plan, result, slug in zip(books, plans, results, slugs, strict=True):
        key = group, title = groups.get(book.path, ""), plan.figure.chapter
        chapter = chapters.get(key) or Chapter(title, [], book.report.chapters.get(title, ""), group=group)
        if result.exhibit:
            exhibit = _marked(result.exhibit, [pattern for pattern in result.seen if pattern in reported])
            if source.for_players:
                exhibit = replace(exhibit, frame=printed.for_players(exhibit.frame), command="")
            chapters[key] = replace(chapter, exhibits=[*chapter.exhibits, replace(exhibit, slug=slug)])
        elif not source.for_players:
            chapters[key] = replace(chapter, intro=f"{chapter.intro}\n\n{result.excuse}")
    return list(chapters.values())


def _failed_targets(book: Balance) -> Table:
    """Those that are broken or unproven. Drift from a baseline is left to `check`."""
    if not book.targets:
        return Table([], [])
    outcome = checked(book, drift=False)
    rows = [
        [name, outcome.status(name), " ".join(outputs.findings(outcome.targets[name], 3))] for name in outcome.failed
    ]
    return Table(["Target", "Verdict", "Why"], rows, notes=[outputs.summary(outcome), *outcome.notes])


def _findings_note(told: int, lesser: int) -> str:
    if not told:
        return "These figures show no wall, cliff, spiral, reversal or empty choice."
    return f"These are the {told} that matter most. “oddsmith findings” lists all {told + lesser}." if lesser else ""


def _marked(exhibit: Exhibit, seen: Sequence[Pattern]) -> Exhibit:
    """With the traps of its findings pointed out."""
    # A cliff is marked along one parameter only: seen from the side, its far edge is the same cells or their foot.
    along = next((one.first.axis for one in seen if one.first.kind == "cliff"), "")
    seen = [one for one in seen if one.first.traps and (one.first.kind != "cliff" or one.first.axis == along)]
    if not seen:
        return exhibit
    rows = sorted({row for pattern in seen for sign in pattern.signs for row in sign.traps})
    words = ", or ".join(dict.fromkeys(_TRAPS[pattern.first.kind] for pattern in seen))
    marks = list(map(Grid(exhibit.frame).cell, rows))
    key = sentence(f"{words}: see the findings")
    marked = [pattern.first.statistic for pattern in seen]
    return replace(exhibit, chart=replace(exhibit.chart, marks=marks, marked=marked, mark_label=key))


def as_finding(one: Found, slug: str = "") -> Finding:
    remedy = sentence(one.remedy.removeprefix("To fix it, ").removesuffix("."))  # it is headed "Fix"
    fix = f"{remedy} {one.breaks}".strip()
    return Finding(one.headline, one.evidence, one.readings, slug, one.command, one.game, one.cause, fix, one.fix)
