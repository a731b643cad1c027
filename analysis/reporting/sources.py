"""What a report is of: a whole game, a designer's figures or targets, or one procedure."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from inspect import cleandoc
from pathlib import Path
from typing import Any

from analysis.audit.around import grids_around, outcome_metrics
from analysis.balance.file import Balance, read_balance, read_unchecked
from analysis.balance.parts import Figure, Report, Target
from analysis.documents import Page
from analysis.house_rules import HouseRules, Rules, is_balance_file, whole_game
from analysis.questions.wording import metric_label
from analysis.reporting.sentences import GAMES
from analysis.text.numbers import setting
from analysis.text.prose import counted, in_sentence, listed
from sims import catalogue
from sims.compiler.game import Game, built_in_game, load_game
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.over_time import at_tick
from sims.errors import NotAllowed, OddsmithError, find_name, plain

PLAYERS = "players"
EDITIONS = ("designers", PLAYERS)
TARGET_NOTE = "The target is that it should"
_ROUNDS = {"rounds", "turns", "rolls", "throws", "swings", "attempts", "tries"}  # words that a game has for steps


@dataclass(frozen=True)
class Source:
    books: Sequence[Balance]
    settings: Report
    name: str = "report"  # of the Markdown and PDF files
    own: bool = False  # the figures are the designer's, so one that cannot be made is an error, and is not left out
    rules: HouseRules = field(default_factory=HouseRules)
    groups: Sequence[str] = ()  # where there are several books, the game of each

    @property
    def for_players(self) -> bool:
        return find_name(self.settings.edition, EDITIONS, "edition") == PLAYERS

    @property
    def page(self) -> Page:
        settings = self.settings
        return Page(settings.page, settings.columns, settings.theme, settings.font, settings.outlines)

    def has(self, figure: Figure) -> bool:
        """Whether its edition has this figure. Unless it says, players get none about the sampler or other rules."""
        if figure.edition:
            return (find_name(figure.edition, EDITIONS, "edition") == PLAYERS) == self.for_players
        kinds = {plain(word or "") for word in (figure.ask, figure.chart)}
        of_rules = bool(kinds & {"sensitivity", "tornado"}) and figure.over in ("constants", "readings")
        return not (self.for_players and (of_rules or "agreement" in kinds))


def source_of(name: str | Path | None, rules: Rules = None, game: str | None = None) -> Source:
    house = HouseRules.of(rules)
    if game and name is None and (catalogue.is_rule_file(game) or house.alone):
        name, game = game, None
    if catalogue.is_rule_file(name) and load_game(str(name)).is_amendment and not game:
        name, house = None, replace(HouseRules.of(name).then(house), alone=load_game(str(name)))
    if name is None and house.alone:
        name = house.alone.root.game or os.path.relpath(house.alone.root.path)
    whole = whole_game(name)
    if whole and whole.root.game and not game:
        house.check_bearing(*catalogue.procedures_of(whole, list(whole.functions)[:1]))
        name, game = None, whole.root.game
    if name is None:
        return _built_in(house, Report(), game)
    if is_balance_file(name):
        book = read_balance(name, house)
        if not book.figures and not book.targets:
            return _built_in(book.rules, book.report, game) if game else _of_rules(book)
        book = replace(book, figures=book.figures or [_charted(book, target) for target in book.targets])
        source = Source([book], _filled(book.report, title="Balance report"), own=True, rules=book.rules)
    else:
        source = _of_game(whole, house, Report()) if whole else _of_procedure(str(name), house, Report())
    if game:
        raise OddsmithError(f"A game picks a part of the built-in report, but {name} makes a report of its own.")
    return source


def _of_rules(book: Balance) -> Source:
    """A file that has only house rules reports on the file that they are for, or else on the built-in games."""
    files = [rulebook for rulebook in book.rules.tables if rulebook not in catalogue.GAMES]
    if len(files) == len(book.rules.tables) == 1:
        if not catalogue.is_rule_file(files[0]):
            return _of_procedure(os.path.relpath(files[0]), book.rules, book.report)
        return _of_game(load_game(files[0], os.path.relpath(files[0])), book.rules, book.report)
    return _built_in(book.rules, book.report, None)


def _filled(settings: Report, **usual: Any) -> Report:
    return settings.model_copy(update={key: value for key, value in usual.items() if not getattr(settings, key)})


def _built_in(rules: HouseRules, settings: Report, game: str | None) -> Source:
    games = [find_name(game, catalogue.GAMES, "game")] if game else list(catalogue.GAMES)
    rules = rules.only_for(*(catalogue.procedures_of(built_in_game(one))[0] for one in games))
    books = [read_unchecked(GAMES / f"{one}.toml", rules) for one in games]
    books = [replace(book, report=book.report.model_copy(update={"labels": settings.labels})) for book in books]
    if game:
        settings = _filled(settings, title=books[0].report.title, intro=books[0].report.intro)
        return Source(books, settings, "appendix", rules=rules)
    titles = listed([built_in_game(one).title for one in games])
    intro = f"The odds of {titles}. Every number is exact unless it has a margin of error."
    groups = [built_in_game(one).title.rpartition(": ")[2] for one in games]
    return Source(books, _filled(settings, title="How the rules really play", intro=intro), rules=rules, groups=groups)


def _charted(book: Balance, target: Target) -> Figure:
    asked = target.model_dump(by_alias=True, include=Figure.model_fields.keys() & Target.model_fields.keys())
    meaning = book.question(target).about
    unit = (lambda limit: f"{100 * limit:g}%") if meaning.statistics[0] in meaning.chances else setting
    limits = {f"at {side} {unit(limit)}": limit for side, limit in _limits(target)}
    line = next(({"reference": limit, "reference_label": f"Target: {words}"} for words, limit in limits.items()), {})
    aims = [f"be {listed(list(limits))}"] if limits else []
    aims += [f"{way} with {name}" for way, name in (("rise", target.rises_with), ("fall", target.falls_with)) if name]
    note = f"{TARGET_NOTE} {listed(aims)}." if aims else ""
    return Figure.model_validate(asked | line | {"title": target.name, "ask": "sweep", "note": note})


def _limits(target: Target) -> list[tuple[str, float]]:
    return [(side, limit) for side, limit in (("least", target.min), ("most", target.max)) if limit is not None]


def _of_game(game: Game, rules: HouseRules, settings: Report) -> Source:
    """A chapter for each procedure."""
    if not (kinds := rules.procedures(game)):
        game.only()
    rules.check_bearing(*kinds)
    rules = rules.only_for(*kinds)
    figures, chapters = [], dict[str, str]()
    titles = [kind.title for kind in kinds]
    for kind in kinds:
        chapter = kind.title if titles.count(kind.title) == 1 else f"{kind.title} ({catalogue.short_name(kind)})"
        try:
            own = _figures(rules.draft(kind, {}), kind.name, settings.labels)
        except NotAllowed:
            continue
        chapters[chapter] = _about(kind)
        figures += [one.model_copy(update={"chapter": chapter, "title": f"{chapter}: {one.title}"}) for one in own]
    settings = _filled(settings, title=game.title, intro=game.description, chapters=chapters)
    return Source([Balance(Path(Path(game.name).name), rules, {}, [], figures, settings)], settings, rules=rules)


def _of_procedure(name: str, rules: HouseRules, settings: Report) -> Source:
    kind = rules.find(name)
    rules.check_bearing(kind)
    rules = rules.only_for(kind)
    figures = _figures(rules.draft(kind, {}), name, settings.labels)
    settings = _filled(settings, title=kind.title, intro=_about(kind))
    return Source(
        [Balance(Path(Path(name).name or "procedure"), rules, {}, [], figures, settings)], settings, rules=rules
    )


def _about(kind: type[Procedure]) -> str:
    about = cleandoc(kind.__doc__ or "")
    return "" if about.removesuffix(".") == kind.title.removesuffix(".") else about


def _tracks(procedure: Procedure) -> bool:
    """Whether its rule file has a `track` line."""
    with suppress(OddsmithError):
        return catalogue.is_rule_file(procedure.name.rpartition(":")[0]) and bool(at_tick(procedure).tracked)
    return False


def _figures(procedure: Procedure, name: str, labels: Mapping[str, str]) -> list[Figure]:
    procedure.allow()
    if not procedure.metrics:  # it never ends
        over_time = {"chapter": "How it plays", "procedure": name, "ask": "timeline"}
        both: list[dict[str, Any]] = [
            {"title": "As play goes on"},
            {"title": "In the long run", "long_run": True, "show": "table"},
        ]
        return [Figure.model_validate(over_time | figure) for figure in both]
    # The count of steps that every procedure file has is left out where the file has a word of its own for them.
    metrics = [one for one in procedure.metrics if one != "steps" or not _ROUNDS & set(procedure.metrics)]
    outcomes, grids = [one for one in outcome_metrics(procedure) if one in metrics], grids_around(procedure)
    figures: list[dict[str, Any]] = [
        {"chapter": "How it plays", "title": "At a glance", "ask": "sweep", "show": "table", "findings": not grids}
        | {"metric": metrics}
    ]
    for metric in metrics:
        measure = Measure(procedure, metric)
        if measure.kind == "category" or (measure.kind == "number" and metric in outcomes):
            title = labels.get(metric) or metric_label(measure)
            figures.append({"chapter": "How it plays", "title": title, "metric": metric, "ask": "distribution"})
    if not catalogue.built_in_of(type(procedure)) and _tracks(procedure):
        # A game that counts its turns has its word for a tick.
        word = next((counted("1", one).removeprefix("1 ").capitalize() for one in metrics if one in _ROUNDS), "Tick")
        own = {"tick": labels.get("tick", word)}
        over = {"title": "As play goes on", "ask": "timeline", "show": "chart", "labels": own}
        figures.append({"chapter": "How it plays", **over})
    if procedure.choices and not catalogue.built_in_of(type(procedure)):
        figures.append({"chapter": "How it plays", "title": "Best play", "ask": "policy"})
    for grid in grids:
        varied = [in_sentence(labels.get(one) or procedure.parameters[one].heading) for one in grid]
        title = f"The effect of {listed(varied)}"
        figures.append({"chapter": "What changes it", "title": title, "with": grid, "metric": outcomes or None})
    if grids and outcomes:
        figures.append(
            {
                "chapter": "What changes it",
                "title": "What one step is worth",
                "ask": "sensitivity",
                "metric": outcomes[0],
            }
        )
    return [Figure.model_validate(figure | {"procedure": name}) for figure in figures]
