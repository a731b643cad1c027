"""What a designer should fix, without the rest of a report."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from analysis import frames
from analysis.audit.around import grids_around, with_medians
from analysis.audit.changes import Changed, changed
from analysis.audit.found import Found, as_frame, audit, described, unused_rules
from analysis.audit.grid import Grid
from analysis.audit.patterns import merged, patterns
from analysis.audit.probes import probes
from analysis.audit.review import Look, Review
from analysis.audit.survey import Survey
from analysis.balance.file import Balance
from analysis.house_rules import HouseRules, Rules, is_balance_file, located, subject, whole_game
from analysis.questions.question import Question
from analysis.reporting.figures import Planned, planned
from analysis.reporting.sources import Source, source_of
from analysis.workers import workers
from sims import catalogue
from sims.compiler.game import Game
from sims.engine.exact.solving.recall import recalling
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method
from sims.engine.workers import alongside
from sims.errors import NotAllowed, OddsmithError

PRINTED = HouseRules()


def findings(
    source: Procedure | pd.DataFrame | str | Path | None = None,
    grid: Mapping[str, Any] | None = None,
    metrics: str | Sequence[str] | None = None,
    *,
    given: str | None = None,
    rules: Rules = None,
    rows: Mapping[str, Mapping[str, Any]] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **method: Any,
) -> pd.DataFrame:
    """A row for each finding, the gravest first: in a procedure, a frame, a balance file, a game or, by default, all.

    With no values to vary, a procedure's parameters are swept around their own. Under house rules, `new` marks the
    findings that they create, and `attrs["gone"]` has the headlines of those that they remove. A frame cannot be asked
    again, so its findings have no fix, no readings and no command.
    """
    house, earlier = HouseRules.of(rules), None
    with workers(jobs, scheduler), recalling(graphs=True):
        if (
            isinstance(source, Procedure)
            or callable(source)
            or (isinstance(source, str | Path) and not has_figures(source))
        ):
            ask = partial(_of_procedure, source, grid, metrics, given, rows, Method.asked(**method))
            review = ask(house)
            found = audit(review)[0]
            game = catalogue.game_of(type(subject(source, house)))
            # A function in a script or a notebook has names around it that are no rules.
            if game and len(game.functions) == 1 and game.files[0].text is None and not grid:
                found += unused_rules(game)
            with suppress(OddsmithError):  # the house rules may be what makes this question possible
                earlier = ask(PRINTED) if _changes_any(house) else None
        elif grid or metrics or given or rows or any(value is not None for value in method.values()):
            raise OddsmithError("Values, metrics and a method go with a procedure. Name one, such as tote.working.")
        elif isinstance(source, pd.DataFrame):
            return as_frame(list(map(described, merged(patterns(Grid(source))))))
        else:
            whole = source_of(source, rules)
            plans = list(_plans(whole))
            sweeps = [partial(_look_at, plan, whole.own) for plan in plans if plan.is_audited and plan.ask == "sweep"]
            probed, looks = alongside(partial(looks_at_probes, whole, plans), sweeps, "Working out")
            review = _review(whole, plans, [*looks, *probed])
            found = [*audit(review)[0], *_unused(whole, plans)]
            before = source_of(source).rules if whole.own and rules else PRINTED
            if _changes_any(house if whole.own else whole.rules):
                earlier = _under(whole, before)
        return as_frame(found) if earlier is None else _with_changes(found, changed(earlier, review))


def has_figures(name: str | Path) -> bool:
    """Whether it names a game or a balance file, rather than a procedure."""
    return bool(whole_game(name)) or is_balance_file(name)


def audited(
    source: Source, plans: Sequence[Planned], looks: Sequence[Look], most: int | None = None
) -> tuple[list[Found], int]:
    """The findings in these looks at the figures and the probes, and how many more than `most` there are."""
    if not any(plan.is_audited for plan in plans):
        return [], 0
    found, untold = audit(_review(source, plans, looks), most)
    return [*found, *_unused(source, plans)], untold


def findings_changed(source: Source, before: HouseRules = PRINTED) -> Changed:
    """What going from the rules `before` to those of the source removes and creates."""
    return changed(_under(source, before), Review(_surveys(source, list(_plans(source, lenient=True)))))


def changed_in_games(
    kinds: Sequence[type[Procedure]], before: HouseRules, after: HouseRules, alone: bool = False
) -> Changed:
    """The same anywhere in the games of these procedures; or, with `alone`, in the procedures themselves."""
    procedures = [kind.draft({}) for kind in kinds] if alone else _distinct([kind.draft({}) for kind in kinds])
    earlier, later = (
        Review([survey for one in procedures for survey in _surroundings(one, rules, alone)])
        for rules in (before, after)
    )
    return changed(earlier, later)


def _changes_any(rules: HouseRules) -> bool:
    return bool(rules.amendments or rules.changes().tables)


def _with_changes(found: list[Found], change: Changed) -> pd.DataFrame:
    frame, new = as_frame(found), {one.key for finding in change.new for one in finding.seen}
    frame["new"] = pd.array([bool(one.seen) and one.seen[0].key in new for one in found], dtype=bool)
    meaning = frames.about(frame)
    frames.described(frame, replace(meaning, notes=tuple(change.lines()), labels={**meaning.labels, "new": "New"}))
    frame.attrs["gone"] = [one.headline for one in change.gone]
    return frame


def _plans(source: Source, lenient: bool = False) -> Iterator[Planned]:
    """With `lenient`, without any that makes no sense under these rules, as of a procedure that they lack."""
    for book in source.books:
        for figure in book.figures:
            with suppress(*[OddsmithError] * lenient):
                yield planned(book, figure)


def _look_at(plan: Planned, own: bool) -> Look:
    with suppress(NotAllowed if own else OddsmithError), located(plan.place):
        return Look.of(plan.survey, plan.survey.grid())
    return Look(plan.survey, [], failed=True)


def _kinds(plans: Sequence[Planned]) -> list[type[Procedure]]:
    return list(dict.fromkeys(type(one) for plan in plans for one in plan.survey.procedures))


def _figures(plans: Sequence[Planned]) -> list[Survey]:
    return [plan.survey for plan in plans if plan.is_audited and plan.ask == "sweep"]


def _probes(source: Source, plans: Sequence[Planned]) -> list[Survey]:
    """A designer's own figures say what matters, so only what they show is probed."""
    figures = _figures(plans)
    if source.own:
        policies = [plan.survey.procedures[0] for plan in plans if plan.is_audited and plan.ask == "policy"]
        return [*probes([], figures), *(one for one in probes(policies, []) if one.looks_for == "picks")]
    usual = [source.rules.draft(kind, {}) for kind in _kinds(plans)]
    settled = frozenset(name for table in source.rules.changes().tables.values() for name in table)
    return [replace(one, settled=settled) for one in probes(usual, figures)]


def looks_at_probes(source: Source, plans: Sequence[Planned]) -> list[Look]:
    return Review(_probes(source, plans)).looks if any(plan.is_audited for plan in plans) else []


def _surveys(source: Source, plans: Sequence[Planned]) -> list[Survey]:
    return [*_figures(plans), *_probes(source, plans)]


def _review(source: Source, plans: Sequence[Planned], looks: Sequence[Look]) -> Review:
    def elsewhere() -> list[Survey]:
        procedures = [one for plan in plans for one in plan.survey.procedures]
        partly = [one for one in _distinct(procedures) if not _is_whole(source, plans, one)]
        return [survey for one in partly for survey in _surroundings(one, source.rules)]

    return Review([look.survey for look in looks], looks, elsewhere)


def _under(source: Source, rules: HouseRules) -> Review:
    """The same figures under other rules."""
    other = replace(source, rules=rules, books=[replace(book, rules=rules, _found={}) for book in source.books])
    return Review(_surveys(other, list(_plans(other, lenient=True))))


def _game(procedure: Procedure) -> Game | None:
    game = catalogue.game_of(type(procedure))
    return game.unamended if game else None


def _distinct(procedures: Sequence[Procedure]) -> list[Procedure]:
    """One of each game, and each that is of none."""
    return list({_game(one) or type(one): one for one in procedures}.values())


def _is_whole(source: Source, plans: Sequence[Planned], procedure: Procedure) -> bool:
    """Whether the source is of all of this procedure's game."""
    game, names = _game(procedure), {kind.name for kind in _kinds(plans)}
    return not source.own and (not game or names.issuperset(map(game.full_name, game.functions)))


def _surroundings(procedure: Procedure, rules: HouseRules, alone: bool = False) -> list[Survey]:
    """All that an audit of its game looks at; or only what is of this procedure."""
    with suppress(OddsmithError):
        if not (game := _game(procedure)) or game.files[0].text is not None:
            usual = rules.draft(type(procedure), {})
            return _around(Question.of(usual, None, with_medians(usual)), Method(), frozenset())
        source = source_of(game.files[0].game or os.path.relpath(game.files[0].path), rules.only_for(type(procedure)))
        if alone:
            name = catalogue.short_name(type(procedure))
            source = replace(source, books=[_only(book, name) for book in source.books])
        return _surveys(source, list(_plans(source, lenient=True)))
    return []


def _only(book: Balance, name: str) -> Balance:
    """With the figures that have the procedure of this short name."""
    figures = [
        figure
        for figure in book.figures
        if any(re.split("[.:]", one.procedure or "")[-1] == name for one in figure.split().values())
    ]
    return replace(book, figures=figures)


def _unused(source: Source, plans: Sequence[Planned]) -> list[Found]:
    procedures = _distinct([one for plan in plans for one in plan.survey.procedures])
    games = [game for one in procedures if _is_whole(source, plans, one) and (game := _game(one))]
    amended = [source.rules.amend(game) for game in games if not game.is_built_in]
    return [one for game in amended for one in unused_rules(game)]


def _around(question: Question, how: Method, settled: frozenset[str]) -> list[Survey]:
    (case,) = question.cases.values()
    grids = grids_around(case.procedure)
    figures = [Survey({"": replace(question, grid=grid)}, how, settled=settled) for grid in grids]
    probing = [] if question.given else probes([case.procedure], figures)
    return [*figures, *(replace(one, how=how, settled=settled) for one in probing)]


def _of_procedure(
    source: Any, grid: Any, metrics: Any, given: str | None, rows: Any, how: Method, rules: HouseRules
) -> Review:
    procedure = subject(source, rules)
    question = Question.of(procedure, grid, metrics or with_medians(procedure), given, rows)
    settled = frozenset(rules.changes().for_procedure(type(procedure)))
    asked = Survey({"": question}, how, settled=settled)
    elsewhere = partial(_surroundings, procedure, rules) if _game(procedure) or len(question) > 1 else tuple
    if len(question) > 1:
        return Review([asked], [Look.of(asked, asked.grid())], elsewhere)
    asked.procedures[0].allow()
    asked.questions[""].check()
    review = Review(_around(question, how, settled), elsewhere=elsewhere)
    # What is wrong with the situation itself shows in the sweeps around it, unless there are none.
    if any(look.grid and not look.survey.looks_for for look in review.looks):
        return review
    look = Look.of(asked, asked.grid())
    return Review([asked, *review.surveys], [look, *review.looks], elsewhere) if look.patterns else review
