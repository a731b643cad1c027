"""The fewest cells that show a trouble, so that many changes of the rules can be tried on it cheaply."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from analysis.audit.detectors import Sign
from analysis.audit.grid import Grid
from analysis.audit.patterns import Pattern, family, signs
from analysis.audit.survey import Change, Survey
from analysis.questions.levers import Lever
from analysis.questions.work import spend
from sims.engine.exact.budget import Budget
from sims.engine.plan import Method
from sims.engine.sweep import TRANSITIONS_IN_ONE, WORK_OF_A_GROUP
from sims.errors import OddsmithError, TooLarge

SMALL, LARGE = Budget(states=200_000, edges=2_000_000), Budget(states=5_000_000, edges=40_000_000)

# These are claims about a whole sweep, which no part of it can show.
_OF_THE_WHOLE = ("choice", "plateau", "unreached", "idle")


@dataclass(frozen=True)
class Witness:
    survey: Survey
    grid: Grid
    rows: list[int]
    sign: Sign  # one of those that it shows

    @staticmethod
    def of(pattern: Pattern, shown: Sequence[Sign]) -> "Witness":
        """The cells of these signs; or, where it takes their neighbours to see them, their lines."""
        assert pattern.survey
        grid, sign = pattern.grid, shown[0]
        cells = {row for one in shown for row in one.rows}
        lines = [line for line in grid.lines(sign.axis, sign.statistic) if cells & set(line)] if sign.axis else []
        for rows in () if pattern.family in _OF_THE_WHOLE else (cells, cells.union(*lines)):
            witness = Witness(pattern.survey, grid, sorted(rows), sign)
            if {one.rows for one in witness.left(grid.part(witness.rows))} >= {one.rows for one in shown}:
                return witness
        return Witness.whole(pattern)

    @staticmethod
    def whole(pattern: Pattern) -> "Witness":
        assert pattern.survey
        return Witness(pattern.survey, pattern.grid, list(range(pattern.grid.size)), pattern.first)

    @property
    def levers(self) -> frozenset[Lever]:
        return frozenset().union(*{self.survey.reads[row] for row in self.rows})

    @cached_property
    def _how(self) -> Method:
        """A change that makes an exact sweep far larger is soon given up, and is not sampled."""
        how = self.survey.how
        if how.method != "auto" or not self.grid.part(self.rows).is_exact:
            return how
        question, _, values = self.survey.place(self.rows[-1])
        try:
            replace(question.holding(values), grid={}, rows={}).estimates(replace(how, method="exact", budget=SMALL))
        except TooLarge:
            return replace(how, method="exact", budget=LARGE)
        return replace(how, method="exact", budget=SMALL)

    def left(self, part: Grid) -> list[Sign]:
        """The signs of its trouble in its rows, under any rules. A cliff that has become endless still counts."""
        own, found = family(self.sign.kind), []
        for sign in signs(part, self.survey):
            if self.survey.looks_for:
                found.append(sign)
            elif sign.statistic == self.sign.statistic:
                rows = tuple(self.rows[row] for row in sign.rows)
                worse = own == "cliff" and sign.kind == "endless" and self.grid.low[sign.statistic][rows[0]] < inf
                along = own == "cliff" or sign.axis == self.sign.axis
                found += [sign] if worse or (family(sign.kind) == own and along) else []
        if part.size != len(self.rows):
            return found
        return [sign._replace(rows=tuple(self.rows[row] for row in sign.rows)) for sign in found]

    def tried(self, change: Change, as_fix: bool = True) -> list[Sign] | None:
        """The signs that are left under a change. None if it cannot be played, or is no fair fix."""
        try:
            part = self.survey.retried(self.grid, self.rows, change, self._how)
        except OddsmithError as error:
            spend(self._how.budget.edges // TRANSITIONS_IN_ONE if isinstance(error, TooLarge) else WORK_OF_A_GROUP)
            return None
        return self.left(part) if not as_fix or self._is_fair(self.grid.part(self.rows), part) else None

    def _is_fair(self, before: Grid, after: Grid) -> bool:
        """To forbid a cell, or to leave nothing to be had there, is no way to be rid of its trouble."""
        if before.size != after.size:
            return False
        if self.survey.looks_for == "options" and _twins(after, self.survey.about) > _twins(before, self.survey.about):
            return False
        # But a scale may be cut short of an end that no one reaches.
        spared = {sign.rows[0] for sign in signs(before, self.survey)} if self.survey.looks_for == "scale" else ()
        for name in before.judged:
            cells = list(zip(before.cells[name], after.cells[name], strict=True))
            if any(was.allowed and not now.allowed and row not in spared for row, (was, now) in enumerate(cells)):
                return False
            emptied = [before.better(name) >= 0 and now.high == 0 < was.low for was, now in cells]
            lost = {row for row, (was, now) in enumerate(cells) if emptied[row] or was.high < now.low == inf}
            # An option may become hopeless in some cases, so long as another is left there.
            is_choice = self.survey.looks_for == "options"
            lines = before.lines(self.survey.about, name) if is_choice else [[row] for row in lost]
            if any(map(lost.issuperset, lines)):
                return False
        return True


def _twins(grid: Grid, axis: str) -> int:
    """How many options only repeat another. To make one a copy of another leaves no choice either."""
    numbers: dict[Hashable, list[str]] = {}
    for row, option in enumerate(grid.values[axis]):
        numbers.setdefault(option, []).extend(f"{grid.low[name][row]:.9g}" for name in grid.judged)
    return len(numbers) - len(set(map(tuple, numbers.values())))


def severity(left: Sequence[Sign] | None) -> tuple[float, float]:
    """How many things are wrong, and then how badly. It is (0, 0) when nothing is."""
    if left is None:
        return inf, inf
    worst: dict[Hashable, float] = {}
    for sign in left:
        key = sign.subject, sign.statistic if sign.kind == "unreached" else ""
        worst[key] = max(worst.get(key, 0), sign.size + (sign.kind in ("endless", "choice", "unpicked")))
    return len(worst), round(sum(worst.values()) + len(left) / 1000, 9)
