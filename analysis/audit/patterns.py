"""From many signs to a few findings: neighbouring cells and repeats of one cause are merged, and the rest ranked."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from analysis.audit import probes
from analysis.audit.around import with_role
from analysis.audit.detectors import Sign, shapes
from analysis.audit.grid import Grid
from analysis.audit.options import options, picks, widened
from analysis.audit.survey import Survey
from analysis.questions.levers import rulebook_for
from analysis.questions.question import ROW
from sims.errors import OddsmithError

# What takes players unawares comes first. A plain wall is among the least, as a designer can see it from the dice.
WEIGHTS = {
    "cliff": 6.0,
    "spiral": 5.9,
    "shortcut": 7.5,
    "reversal": 7.0,
    "trade": 7.0,
    "exploit": 7.0,
    "choice": 6.5,
    "unpicked": 6.0,
    "lopsided": 5.5,
    "habit": 5.0,
    "endless": 5.0,
    "plateau": 3.5,
    "unreached": 3.2,
    "idle": 3.1,
    "wall": 3.0,
    "foregone": 1.0,
}
# Kinds that are one trouble in different degrees.
FAMILIES = {"spiral": "cliff", "lopsided": "choice", "unpicked": "choice", "habit": "choice", "endless": "wall"}
EXAMPLES = 3
LIFT = 6  # of an advantage, to see whether it gets over a wall

_DETECTORS: dict[str, Callable[[Grid, str], Iterator[Sign]]] = {
    "options": options,
    "picks": picks,
    "exploit": probes.exploits,
    "words": probes.unreached_words,
    "scale": probes.unreached_end,
    "idle": probes.idle,
    "shortcut": probes.shortcuts,
}


def signs(grid: Grid, survey: Survey | None) -> list[Sign]:
    return list(_DETECTORS[survey.looks_for](grid, survey.about)) if survey and survey.looks_for else shapes(grid)


def family(kind: str) -> str:
    return FAMILIES.get(kind, kind)


@dataclass(frozen=True, eq=False)
class Pattern:
    """Signs of one kind, in one statistic of one sweep."""

    grid: Grid
    survey: Survey | None  # None for a bare frame, which cannot be asked again
    signs: list[Sign]
    origin: Hashable = None  # the key of the survey that was asked, of which its own may be a wider form
    is_price: bool = False  # whether the same step, in other cells, buys something

    @property
    def first(self) -> Sign:
        return self.examples[0]

    @property
    def family(self) -> str:
        return family(self.signs[0].kind)

    @property
    def key(self) -> Hashable:
        """What it is known by under other rules, where it may be in other cells."""
        sign = self.signs[0]
        if self.family == "choice":
            return self.origin, self.family, sign.axis, sign.subject
        return self.origin, self.family, sign.statistic, *(() if self.family == "cliff" else (sign.axis, sign.subject))

    @cached_property
    def examples(self) -> list[Sign]:
        """The first sign in each of the first few lines: where players meet the trouble soonest."""
        if self.signs[0].kind == "exploit":
            return [max(self.signs, key=lambda sign: round(sign.size, 9))]
        firsts: dict[str, Sign] = {}
        for sign in self.signs:
            firsts.setdefault(self.grid.where(sign.rows[0], but=sign.axis), sign)
        found = list(firsts.values())
        if found[0].kind in ("choice", "lopsided"):
            found.sort(key=self._distance_from_usual)
            return found[:1]
        return found[:EXAMPLES]

    def _distance_from_usual(self, sign: Sign) -> int:
        procedure = self.survey.only if self.survey else None
        cell = self.grid.cell(sign.rows[0]).items()
        return sum(procedure.settings.get(name) != value for name, value in cell) if procedure else 0

    @property
    def weight(self) -> float:
        sign = self.first
        if sign.kind in ("cliff", "spiral"):
            return WEIGHTS[sign.kind] + 3 * sign.size
        return WEIGHTS[sign.kind] + (sign.size if sign.axis else len(self.signs) / self.grid.size / 2)

    @cached_property
    def lifted_by(self) -> str:
        """For a wall: an advantage, held fixed in its sweep, with enough of which the first example is none."""
        survey, sign = self.survey, self.first
        if self.family != "wall" or not survey or not (procedure := survey.only):
            return ""
        question, _, cell = survey.place(sign.rows[0])
        for name in (one for one in with_role(procedure, "advantage") if one not in survey.varied | survey.pinned):
            with suppress(OddsmithError):
                more = procedure.parameters[name].accept(procedure[name] + LIFT)
                found = replace(question.holding(cell | {name: more}), grid={}, rows={}).estimates(survey.how)
                cells = {one: [found.column(place).cell(0)] for place, one in enumerate(self.grid.cells)}
                left = shapes(self.grid.part(sign.rows, cells))
                if found.allowed.all() and not any(one[:2] == sign[:2] for one in left):
                    return name
        return ""

    @cached_property
    def causes(self) -> set[Hashable]:
        """Two patterns that share any of these are taken for one trouble, which one change of the rules would mend."""
        sign, procedure = self.first, self.survey.only if self.survey else None
        owner: Hashable = procedure.name if procedure else self.origin
        if self.family == "choice":
            whose = self.origin if sign.axis == ROW else owner
            return {("choice", whose, sign.subject if sign.kind in ("unpicked", "habit") else sign.axis)}
        if sign.kind in ("unreached", "idle"):
            return {("unreached", owner)} | ({(sign.kind, owner, sign.subject)} if sign.subject else set())
        if sign.kind in ("reversal", "plateau", "trade", "exploit", "shortcut"):
            step = self.grid.level(sign.axis, sign.rows[0]) if sign.kind == "reversal" and not self.is_price else ""
            return {(sign.kind, owner, "" if sign.kind == "plateau" else sign.axis, step)}
        # Procedures that share an obstacle share the rule that reads it.
        obstacles = [procedure.parameters[name] for name in with_role(procedure, "obstacle")] if procedure else []
        game = rulebook_for(type(procedure)) if procedure else ""
        keys: list[Hashable] = [self.origin]
        keys += [(game, one.name, one.about) for one in obstacles if one.name in self.grid.axes]
        keys += [owner] if obstacles else [(owner, axis) for axis in ([sign.axis] if sign.axis else self.grid.axes)]
        # Walls that the same advantage gets over are where the same dice fall short.
        keys += [(game, self.lifted_by)] if self.lifted_by else []
        return {(self.family, key) for key in keys}

    def narrowed(self, shown: Sequence[Sign]) -> Survey | None:
        """What must be asked to see these of its signs again."""
        if not self.survey:
            return None
        sign = self.first
        if self.survey.looks_for in ("options", "words", "scale"):
            return self.survey
        cells = [self.grid.cell(row) for example in shown for row in example.rows]
        statistics = [sign.statistic, sign.subject] if sign.kind == "spiral" else [sign.statistic]
        return self.survey.within(cells, "" if sign.axis == ROW else sign.axis).asking(statistics)


class Weighing(NamedTuple):
    """The options along one axis of a sweep, in as many cases as it takes to judge them."""

    axis: str
    survey: Survey | None
    grid: Grid | None  # None if the sweep's own is enough


def weighings(grid: Grid, survey: Survey | None) -> list[Weighing]:
    found = []
    for axis in (axis for axis in grid.axes if grid.role(axis) == "choice" and not (survey and survey.looks_for)):
        wide = widened(survey, axis) if survey else None
        whole = wide.grid() if survey and wide and wide.questions != survey.questions else None
        found.append(Weighing(axis, wide and wide.ordered_as(whole or grid), whole))
    return found


def patterns(grid: Grid, survey: Survey | None = None, weighed: Sequence[Weighing] | None = None) -> list[Pattern]:
    """A `survey` must be `ordered_as` the grid. Its `weighings` are worked out, unless they are given."""
    origin = survey.key if survey else None
    found = _grouped(grid, survey, signs(grid, survey), origin)
    for axis, wide, whole in weighings(grid, survey) if weighed is None else weighed:
        found += _grouped(whole or grid, wide, list(options(whole or grid, axis)), origin)
    return found


def _grouped(grid: Grid, survey: Survey | None, seen: list[Sign], origin: Hashable) -> list[Pattern]:
    groups: dict[Hashable, list[Sign]] = {}
    for sign in seen:
        groups.setdefault((sign.kind, sign.statistic, sign.axis, sign.subject), []).append(sign)
    found = []
    for group in groups.values():
        if kept := [sign for sign in group if not (survey and _buys_access(survey, grid, sign))]:
            found.append(Pattern(grid, survey, kept, origin, is_price=len(kept) < len(group)))
    return found


def _buys_access(survey: Survey, grid: Grid, sign: Sign) -> bool:
    """A step that does worse is a price, and no fault, where it lets someone do what the rules otherwise forbid."""
    if sign.kind != "reversal" or grid.role(sign.axis) != "advantage" or not (procedure := survey.only):
        return False

    def is_allowed(row: int, lacking: dict[str, Any]) -> bool:
        return not procedure.holding(procedure.settings | survey.place(row)[2] | lacking).refusal()

    lacks = [{name: False} for name in probes.requirements(procedure)]
    return any(not is_allowed(sign.rows[0], one) and is_allowed(sign.rows[1], one) for one in lacks)


def merged(found: Sequence[Pattern]) -> list[list[Pattern]]:
    """The patterns of each cause, the clearest first; and the causes, the gravest first."""
    groups: list[list[Pattern]] = []
    for pattern in found:
        kin = [same for same in groups if any(pattern.causes & one.causes for one in same)]
        groups = [same for same in groups if same not in kin] + [[*(one for same in kin for one in same), pattern]]

    def clearest_first(one: Pattern) -> tuple[float, bool, int]:
        weight = one.weight if one.first.kind in ("trade", "exploit") else WEIGHTS[one.first.kind]
        if one.lifted_by and one.survey:  # dice that fall short show best in the simplest rule
            weight = -len(one.survey.procedures[0].parameters)
        return -round(weight, 9), not any(one.grid.role(axis) == "obstacle" for axis in one.grid.axes), found.index(one)

    def gravest_first(same: list[Pattern]) -> tuple[float, int]:
        return -max(one.weight for one in same if one.lifted_by or one is same[0]), found.index(same[0])

    return sorted((sorted(same, key=clearest_first) for same in groups), key=gravest_first)
