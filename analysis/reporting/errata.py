"""The errata for a game's house rules: what to print, what it moves, and what it mends and breaks."""

from itertools import groupby

from analysis.audit.changes import Changed
from analysis.documents import Chapter, Document, Listing
from analysis.reporting.composing import Composed, as_finding
from analysis.reporting.effects import moved_figure, moved_numbers
from analysis.reporting.findings import findings_changed
from analysis.reporting.rule_changes import as_table, rule_changes
from analysis.reporting.sources import Source
from analysis.text.prose import listed
from sims.engine.workers import spread
from sims.errors import OddsmithError


def errata_of(source: Source) -> Composed:
    changes = rule_changes(source.rules, source.settings.errata)
    if not changes:
        raise OddsmithError(
            "No rule is changed, so there are no errata. Name a balance file that has house rules, or an amendment."
        )
    games = {game: [one.sentence for one in own] for game, own in groupby(changes, lambda one: one.game)}
    chapters = [
        Chapter("Changes to the rules" + f" of {game}" * (len(games) > 1), points=own) for game, own in games.items()
    ]
    jobs = [(book, figure) for book in source.books for figure in book.figures if source.has(figure)]
    figures = [one for one in spread(moved_figure, jobs, "Comparing", at_once=True) if one]
    chapters.append(Chapter("Before and after", listings=[Listing(moved_numbers(source.rules))]))
    audit = source.settings.findings and not source.for_players
    mended = findings_changed(source) if audit else Changed()
    for title, verb, found in (("Findings gone", "remove", mended.gone), ("New findings", "create", mended.new)):
        if audit:
            intro = f"These changes {verb} {'the following' if found else 'no finding'}."
            chapters.append(Chapter(title, intro=intro, findings=list(map(as_finding, found))))
    if figures:
        intro = "An arrow leads from a number under the old rules to the same under the new. The others stand."
        chapters.append(Chapter("Tables that change", intro=intro, listings=figures))
    if not source.for_players:
        chapters.append(Chapter("The settings behind each change", listings=[Listing(as_table(changes))]))
    title = f"Errata for {listed(list(games))}"
    document, told = Document(title, chapters, page=source.page), mended.lines() if audit else []
    return Composed(document, mended.new, [one.sentence for one in changes], outcome=told)
