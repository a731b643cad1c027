"""Which findings a change of the rules removes, and which it creates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from analysis.audit.found import Found, described
from analysis.audit.patterns import Pattern, merged
from analysis.audit.review import Review, levers_of
from analysis.audit.survey import Survey
from sims.engine.exact.solving.recall import recalling
from sims.engine.workers import spread


@dataclass(frozen=True)
class Changed:
    gone: Sequence[Found] = ()
    new: Sequence[Found] = ()

    def __bool__(self) -> bool:
        return bool(self.gone or self.new)

    def lines(self) -> list[str]:
        lines = [f"Removes a finding: {one.headline}." for one in self.gone]
        lines += [f"Creates a finding: {one.headline}." for one in self.new]
        return lines or ["The change removes no finding, and creates none."]


def between(before: Sequence[Pattern], after: Sequence[Pattern]) -> Changed:
    """A finding that has only moved to other cells, or shrunk, is neither gone nor new."""
    was, now = ({one.key for one in side} for side in (before, after))
    gone = [same for same in merged(before) if now.isdisjoint(one.key for one in same)]
    new = merged([one for one in after if one.key not in was])
    return Changed(list(map(described, gone)), list(map(described, new)))


def changed(before: Review, after: Review) -> Changed:
    """Only what reads a changed rule is worked out."""
    earlier, later = ({survey.key: survey for survey in reversed(side.surveys)} for side in (before, after))
    keys = list(dict.fromkeys(survey.key for side in (before, after) for survey in side.surveys))
    pairs = [(earlier.get(key), later.get(key)) for key in keys]
    with recalling(graphs=True):
        found = spread(partial(_on_each_side, before, after), pairs, "Comparing findings", at_once=True)
    by_key = dict(zip(keys, found, strict=True))
    was = [pattern for survey in before.surveys for pattern in by_key[survey.key][0]]
    return between(was, [pattern for survey in after.surveys for pattern in by_key[survey.key][1]])


def _on_each_side(before: Review, after: Review, pair: tuple[Survey | None, Survey | None]) -> list[list[Pattern]]:
    first, second = pair
    if first and second and _plays_alike(first, second):
        return [[], []]
    return [side.look(survey).patterns if survey else [] for side, survey in ((before, first), (after, second))]


def _plays_alike(first: Survey, second: Survey) -> bool:
    """If play under the first rules never reads a value that differs, play under the second does not come to one."""
    pairs = list(zip(first.procedures, second.procedures, strict=True))
    if any(type(one) is not type(other) for one, other in pairs):
        return False
    differing = {name for one, other in pairs for name in one.parameters if one[name] != other[name]}
    return not differing or differing.isdisjoint(lever.name for lever in levers_of(first) or levers_of(second))
