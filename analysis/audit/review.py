"""All that is looked at in an audit, and what each look shows: under the rules in force, and under a change."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from analysis.audit.grid import Grid
from analysis.audit.patterns import Pattern, Weighing, patterns, weighings
from analysis.audit.probes import USUAL, has_named_rows_of_words, rows_with_every_word
from analysis.audit.survey import Change, Survey
from analysis.questions.levers import Lever
from analysis.questions.work import counting, spend
from sims.engine.workers import spread
from sims.errors import OddsmithError


class Effects(NamedTuple):
    """What a change does, as patterns under the changed rules."""

    new: list[Pattern]
    spread: list[Pattern]  # those that were there, and now are in more cells
    left: list[Pattern]  # of those that it was meant to remove
    failed: list[Survey]  # those that can no longer be worked out
    skipped: list[Survey]  # those that were not looked at

    @property
    def harms(self) -> int:
        return len(self.new) + len(self.spread) + len(self.failed)


class Look(NamedTuple):
    """A survey that has been worked out. It then knows which rules it reads, even if that was in another process."""

    survey: Survey
    patterns: list[Pattern]
    grid: Grid | None = None  # if all of it was needed, and could be worked out
    failed: bool = False
    weighed: Sequence[Weighing] = ()

    @staticmethod
    def of(survey: Survey, grid: Grid) -> "Look":
        survey = _knowing_levers(survey.ordered_as(grid))
        weighed = weighings(grid, survey)
        for one in weighed:
            levers_of(one.survey or survey)
        return Look(survey, patterns(grid, survey, weighed), grid, weighed=weighed)

    @staticmethod
    def at(survey: Survey) -> "Look":
        """A survey that cannot be worked out shows nothing. For a designer's own, that has been an error already."""
        try:
            return _at_words(survey) if has_named_rows_of_words(survey) else Look.of(survey, survey.grid())
        except OddsmithError:
            return Look(survey, [], failed=True)

    def under(self, change: Change) -> "Look":
        """Only the cells that read what is changed are worked out again."""

        def again(survey: Survey, grid: Grid) -> Grid:
            return survey.retried(grid, range(grid.size), change, survey.how)

        changed = self.survey.under(change)
        if not self.grid:
            return Look.at(changed)
        try:
            grid = again(self.survey, self.grid)
            weighed = [
                Weighing(axis, wide.under(change), whole and again(wide, whole))
                for axis, wide, whole in self.weighed
                if wide
            ]
            return Look(changed, patterns(grid, changed, weighed), grid)
        except OddsmithError:
            return Look(changed, [], failed=True)


def _at_words(survey: Survey) -> Look:
    """The rows that showed every word last time, or else the usual case, are likely to be enough."""
    likely = survey.enough or [USUAL]
    found = survey.estimates(survey.only_rows(likely).questions[""], survey.how)
    if not (found.value > 0).any(axis=0).all():
        survey = replace(survey, enough=())
        if not (likely := rows_with_every_word(grid := survey.grid())):
            return Look.of(survey, grid)
    return Look(replace(survey, enough=likely), [])


class Review:
    """Findings are told of `surveys`. `elsewhere` gives the rest of their games, which a fix must not harm either.

    `looks` are at any of the surveys that have been worked out already.
    """

    def __init__(
        self, surveys: Sequence[Survey], looks: Iterable[Look] = (), elsewhere: Callable[[], Iterable[Survey]] = tuple
    ) -> None:
        self.surveys, self._elsewhere = surveys, elsewhere
        self._looks = {look.survey.key: look for look in looks}
        self._changed: dict[Hashable, tuple[Look, int]] = {}  # each with the work that it took

    def look(self, survey: Survey) -> Look:
        if survey.key not in self._looks:
            with counting():  # or the first search to need it would pay, and which is first depends on the cores
                self._looks[survey.key] = Look.at(survey)
        return self._looks[survey.key]

    def _under(self, survey: Survey, change: Change) -> tuple[Look, int]:
        """With the work that it takes. Findings often come to the same change, so it may have been kept."""
        if kept := self._changed.get(_key(survey, change)):
            return kept
        with counting() as count:
            is_told = any(one.key == survey.key for one in self.surveys)
            return self.look(survey).under(change) if is_told else Look.at(survey.under(change)), count.work

    @cached_property
    def looks(self) -> list[Look]:
        """At each of its surveys."""
        unseen = [survey for survey in self.surveys if survey.key not in self._looks]
        for look in spread(_first_look, unseen, "Looking for trouble", at_once=True):
            self._looks.setdefault(look.survey.key, look)
        return list(map(self.look, self.surveys))

    @property
    def seen(self) -> list[Pattern]:
        """In all of its surveys."""
        return [pattern for look in self.looks for pattern in look.patterns]

    @cached_property
    def watched(self) -> list[Survey]:
        """All that a fix is checked on: its own surveys, and those of the rest of their games."""
        told = {look.survey.key: look.survey for look in self.looks}
        others = [survey for survey in self._elsewhere() if survey.key not in told]
        every = {survey.key: survey for survey in spread(_knowing_levers, others, "Reading the rules", at_once=True)}
        return [survey for survey in (every | told).values() if levers_of(survey)]

    @cached_property
    def reach(self) -> Counter[Lever]:
        """How many procedures read each rule."""
        readers = {(lever, survey.procedures[0].title) for survey in self.watched for lever in survey.levers}
        return Counter(lever for lever, _ in readers)

    def is_basic(self, lever: Lever) -> bool:
        """Whether most of its game stands on it, as on the basic roll."""
        return self.reach[lever] > max(self._most_readers.get(lever.rulebook, 0) / 2, 3)

    @cached_property
    def _most_readers(self) -> dict[str, int]:
        """Of any rule in each rulebook."""
        return {lever.rulebook: count for lever, count in reversed(self.reach.most_common())}

    def effects(self, change: Change, meant: Sequence[Pattern], most_work: int, hasty: bool) -> Effects:
        """Looks again at whatever reads a changed rule, the smallest first.

        It stops once something that was `meant` to go is left, or its work is done; and if `hasty`, at the first harm.
        """
        origins, keys = {one.origin for one in meant}, {one.key for one in meant}
        surveys = [survey for survey in self.watched if not survey.levers.isdisjoint(change)]
        touched = origins.intersection(survey.key for survey in surveys)
        if any(lever.row for lever in change):
            surveys += [
                survey for survey in self.surveys if survey.key == meant[0].origin and survey.key not in touched
            ]
            touched.add(meant[0].origin)
        found = Effects([], [], [one for one in meant if one.origin not in touched], [], [])
        # Harm is likeliest where there is some trouble already.
        troubled = {one.origin for one in self.seen} if hasty else ()
        surveys.sort(key=lambda survey: (survey.key not in origins, survey.key not in troubled, _size(survey)))
        general = {lever: value for lever, value in change.items() if not lever.row}
        work, shared = 0, hasty
        for place, survey in enumerate(surveys):
            if found.left or work > most_work or (hasty and found.harms):
                found.skipped.append(survey)
                continue
            # All the rest will now be needed. They go to any idle cores, unless the first were too large to risk it.
            if not shared and survey.key not in origins and work * len(surveys) < most_work * place:
                rest, shared = surveys[place:], True
                looks = spread(partial(self._under, change=general), rest, "Checking a fix", at_once=True)
                self._changed |= {_key(one, general): look for one, look in zip(rest, looks, strict=True)}
            own = change if survey.key == meant[0].origin else general
            look, cost = self._changed[_key(survey, own)] = self._under(survey, own)
            work += cost
            spend(cost)
            if look.failed and not self.look(survey).failed:
                found.failed.append(survey)
            after = look.patterns
            cells, now = _cells(self.look(survey).patterns) if after else Counter[Hashable](), _cells(after)
            for one in after:
                if one.key in keys or (survey.key in origins and one.family == meant[0].family == "choice"):
                    found.left.append(one)
                elif not cells[one.key]:
                    found.new.append(one)
                elif now[one.key] > cells[one.key] and one.family not in ("choice", "plateau"):
                    found.spread.append(one)
        return found


def _key(survey: Survey, change: Change) -> Hashable:
    return survey.key, frozenset((lever, repr(value)) for lever, value in change.items())


def _first_look(survey: Survey) -> Look:
    """Which rules it reads is found now, while they are compiled, even if that is in another process."""
    levers_of((look := Look.at(survey)).survey)
    return look


def _knowing_levers(survey: Survey) -> Survey:
    levers_of(survey)
    return survey


def levers_of(survey: Survey) -> frozenset[Lever]:
    try:
        return survey.levers
    except OddsmithError:
        return frozenset()


def _size(survey: Survey) -> int:
    """A guess at its cost: its cells, times the square of the number of rules behind them."""
    return sum(len(one) for one in survey.questions.values()) * len(survey.levers) ** 2


def _cells(found: Sequence[Pattern]) -> Counter[Hashable]:
    """In how many places each trouble shows."""
    return Counter(one.key for one in found for _ in one.signs)
