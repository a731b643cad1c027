"""The fewest cells that show a trouble, so that many changes of the rules can be tried on it cheaply."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf

from analysis.audit.detectors import Sign, median_beside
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

Severity = tuple[float, float]  # how many things are wrong, and then how badly

# These are claims about a whole sweep, which no part of it can show.
_OF_THE_WHOLE = ("choice", "plateau", "unreached", "idle")


@dataclass
class Witness:
    survey: Survey
    grid: Grid
    rows: list[int]
    sign: Sign  # one of those that it shows
    _is_large: bool | None = None  # under the rules in force; to tell takes a search, so it waits until it matters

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
    def _before(self) -> Grid:
        return self.grid.part(self.rows)

    @cached_property
    def severity(self) -> Severity:
        """Under the rules in force."""
        return severity(self.left(self._before))

    @cached_property
    def _showing(self) -> list[str]:
        """The statistics in which its trouble can be seen."""
        if self.survey.looks_for or self.sign.kind == "plateau":
            return list(self.grid.cells)
        median = median_beside(self.grid, self.sign.statistic) if family(self.sign.kind) == "cliff" else None
        return list(dict.fromkeys(filter(None, [self.sign.statistic, median])))

    def _under(self, change: Change, statistics: Sequence[str]) -> Grid:
        """A change that makes an exact sweep far larger is soon given up, and is not sampled."""
        retried = partial(self.survey.retried, self.grid, self.rows, change, statistics=statistics)
        if self.survey.how.method != "auto" or not self._before.is_exact:
            return retried(self.survey.how)
        if not self._is_large:
            try:
                return retried(self._exact(SMALL))
            except TooLarge:
                self._is_large = self._is_large is None and not self._fits(SMALL)
                if not self._is_large:
                    raise
        return retried(self._exact(LARGE))

    def _exact(self, budget: Budget) -> Method:
        return replace(self.survey.how, method="exact", budget=budget)

    def _fits(self, budget: Budget) -> bool:
        question, _, values = self.survey.place(self.rows[-1])
        try:
            replace(question.holding(values), grid={}, rows={}).estimates(self._exact(budget))
        except TooLarge:
            return False
        return True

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
            left = self.left(part := self._under(change, self._showing))
            # The other statistics matter only if the change might be taken up.
            if as_fix and len(self._showing) < len(self.grid.cells) and severity(left) < self.severity:
                part = self._under(change, list(self.grid.cells))
        except OddsmithError as error:
            budget = LARGE if self._is_large else SMALL
            spend(budget.edges // TRANSITIONS_IN_ONE if isinstance(error, TooLarge) else WORK_OF_A_GROUP)
            return None
        return left if not as_fix or self._is_fair(self._before, part) else None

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


def severity(left: Sequence[Sign] | None) -> Severity:
    """Of the signs that are left under a change. It is (0, 0) when there are none."""
    if left is None:
        return inf, inf
    worst: dict[Hashable, float] = {}
    for sign in left:
        key = sign.subject, sign.statistic if sign.kind == "unreached" else ""
        worst[key] = max(worst.get(key, 0), sign.size + (sign.kind in ("endless", "choice", "unpicked")))
    return len(worst), round(sum(worst.values()) + len(left) / 1000, 9)
