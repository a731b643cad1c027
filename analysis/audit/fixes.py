"""The search for the smallest change of the rules that removes a finding and makes no other.

Each rule that the finding's cells read is moved a step each way, and then further in the ways that help. That is tried
on the few cells that show the trouble at its worst. Whatever clears those is then checked in full, on everything in
the game that reads the changed rule. If no one rule will do, the search goes on from the changes that remove
most.

The rules go in three rounds: those named for what the finding is about, then the others of its part of the game, and
last those that most of the game stands on. A later round is needed only if the earlier ones remove nothing.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from analysis.audit.patterns import Pattern
from analysis.audit.review import Effects, Review
from analysis.audit.survey import Change
from analysis.audit.witness import Severity, Witness, severity
from analysis.questions.levers import Lever, in_order, rulebook_for
from analysis.questions.question import ROW
from analysis.questions.work import Count, counting

PROMISING = 4  # ways that are followed beyond their first step, for each thing that is wrong
MOST_CHECKS = 3  # in full, of changes that then did harm
FAR_RUNG = 7  # of a ladder of values, at which a rule is tried again if its first step did nothing
BRANCHES = 3  # changes that remove a part, from each of which the search goes on
MOST_RULES = 5  # in one fix
BASIC_STEPS = 3  # of a rule that most of a game stands on; more would make it another game
MOST_WORK = 20_000_000  # on one finding, as `Estimates.work` counts it: some seconds

Tried = tuple[Severity, Change]  # a change, after the `severity` that it leaves


class Fix(NamedTuple):
    change: Change  # empty if none was found
    effects: Effects | None
    lever: Lever | None  # the rule that the trouble turns on most
    tried: int  # rules
    finished: bool  # False if the search came to its limit of work


@dataclass
class _Way:
    """One rule, moved in one direction."""

    lever: Lever
    values: list[Any]
    severity: Severity


@dataclass
class _Search:
    same: Sequence[Pattern]
    review: Review
    witness: Witness
    count: Count
    harmful: list[tuple[Change, Effects]] = field(default_factory=list)
    helpful: list[tuple[Severity, Lever]] = field(default_factory=list)  # each with what a change of it left
    tried: set[Lever] = field(default_factory=set)

    @property
    def is_spent(self) -> bool:
        return self.count.work > MOST_WORK

    def run(self, levers: list[Lever], start: Tried | None = None) -> tuple[Change, Effects] | None:
        """A fix that does no harm, on top of any changes that it has to `start` from."""
        now, base = start or (self.witness.severity, {})
        partial: dict[Lever, Tried] = {}
        for after, change in _zeros_last(self._changes([one for one in levers if one not in base], base, now), base):
            if not after[0] and (effects := self._checked(change)):
                return change, effects
            if len(self.harmful) >= (1 if self.review.is_basic(levers[0]) else MOST_CHECKS):
                return None
            if 0 < after[0] < partial.get(last := list(change)[-1], (now,))[0][0]:
                partial[last] = after, change
        for onward in sorted(partial.values(), key=lambda tried: tried[0][0])[:BRANCHES]:
            if len(base) + 1 < MOST_RULES and len(self.harmful) < MOST_CHECKS and (found := self.run(levers, onward)):
                return found
        return None

    def _checked(self, change: Change) -> Effects | None:
        if self.is_spent:
            return None
        # Where one harm is enough to set a change aside, or nearly everything would have to be redone, one will do.
        hasty = bool(self.harmful) or any(map(self.review.is_basic, change))
        effects = self.review.effects(change, self.same, MOST_WORK - self.count.work, hasty)
        if effects.harms and not effects.left:
            self.harmful.append((change, effects))
        return None if effects.harms or effects.left or effects.skipped else effects

    def _changes(self, levers: list[Lever], base: Change, now: Severity) -> Iterator[Tried]:
        """Each change that is tried, the smallest first, with how bad the trouble then is."""
        most = BASIC_STEPS if any(map(self.review.is_basic, levers)) else None
        ways = [_Way(lever, values[:most], now) for lever in levers for values in lever.ladders()]
        rung = 0
        while ways := [way for way in ways if rung < len(way.values)]:
            ways.sort(key=lambda way: self.review.reach[way.lever])
            onward, flat = list[_Way](), list[_Way]()
            for way, after in self._tried(ways, rung, base):
                harmful = len(self.harmful)
                yield after, {**base, way.lever: way.values[rung]}
                if after < now and not base:
                    self.helpful.append((after, way.lever))
                if after <= way.severity and len(self.harmful) == harmful:
                    (flat if after == now and not rung else onward).append(way)
                way.severity = after
            if not rung:
                onward = sorted(onward, key=lambda way: way.severity)[: PROMISING * int(now[0])]
                # Some numbers matter only once they pass a point, so one that did nothing is tried far off.
                far = self._tried([way for way in flat if len(way.values) > 1], FAR_RUNG, base)
                onward += [way for way, after in far if after < now or (after[0] == inf and len(levers) == 1)]
            ways, rung = onward, rung + 1

    def _tried(self, ways: list[_Way], rung: int, base: Change) -> Iterator[tuple[_Way, Severity]]:
        for way in (way for way in ways if not self.is_spent):
            self.tried.add(way.lever)
            yield way, severity(self.witness.tried({**base, way.lever: way.values[: rung + 1][-1]}))


def _zeros_last(tried: Iterator[Tried], base: Change) -> Iterator[Tried]:
    """To set a number to 0 does away with its rule, which is more of a change than to move any."""
    held = []
    for after, change in tried:
        if any(value == 0 and value is not False for lever, value in change.items() if lever not in base):
            held.append((after, change))
        else:
            yield after, change
    yield from held


def fix_for(same: Sequence[Pattern], review: Review, guesses: Collection[Lever] = ()) -> Fix:
    """For the patterns of one cause. It is known to turn on the `guesses`."""
    lead = same[0]
    alike = [one for one in same if one.grid is lead.grid] if lead.family in ("trade", "exploit") else [lead]
    worst = [max(reversed(one.signs), key=lambda sign: sign.size) for one in alike]
    witness = Witness.of(lead, worst + ([lead.signs[0]] if lead.family == "wall" else []))
    topic = _topic(same)

    def round_of(lever: Lever) -> int:
        named = bool(lever.row or topic & _stems(lever.name))
        return 2 if review.is_basic(lever) else 0 if named or lever in guesses else 1

    levers, found = _levers(same, witness), None
    with counting() as count:
        search = _Search(same, review, witness, count)
        for own in ([one for one in levers if round_of(one) == place] for place in range(3)):
            if own and not found and not search.harmful:
                found = search.run(own)
    change, effects = found or next(iter(search.harmful), ({}, None))
    best = min(search.helpful, key=lambda one: one[0])[1] if search.helpful else None
    return Fix(change, effects, next(iter(change), best), len(search.tried), bool(found) or not search.is_spent)


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall("[a-z]{4,}", text.lower())}


def _topic(same: Sequence[Pattern]) -> set[str]:
    """The words of what varies in a finding, and of what is measured."""
    sign, grid = same[0].first, same[0].grid
    words = [sign.axis, grid.meaning.label(sign.statistic) * (same[0].family in ("cliff", "unreached"))]
    words += [str(one.first.subject or "") for one in same if one.family != "cliff"]
    words += [str(grid.levels[sign.axis][0])] if sign.kind == "trade" else []
    return _stems(" ".join(words))


def _levers(same: Sequence[Pattern], witness: Witness) -> list[Lever]:
    survey, sign = witness.survey, same[0].first
    levers = in_order(witness.levers)
    if sign.kind == "idle":
        return [Lever.of(survey.procedures[0], survey.about)]
    if same[0].family == "choice" and sign.axis == ROW and (procedure := survey.only):
        # Options that a figure spells out are rules too.
        rulebook, rows = rulebook_for(type(procedure)), survey.questions[""].rows
        own = [Lever(rulebook, name, row, value, procedure) for row in rows for name, value in rows[row].items()]
        return own + levers
    # A rule can mend only what reads it.
    origins = {one.survey.key: one.survey for one in same if one.survey}.values()
    return [lever for lever in levers if all(lever in one.levers for one in origins)] or levers
