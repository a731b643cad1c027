"""Choices that are none: options that never pay, and those that nearly always do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, prod
from typing import TYPE_CHECKING, Any

from analysis import frames
from analysis.audit.around import values_around, with_role
from analysis.audit.detectors import Sign
from analysis.audit.grid import Grid
from analysis.audit.survey import Change, Survey
from analysis.frames import is_numeric
from analysis.questions.question import Question
from analysis.questions.wording import better_of, command
from analysis.questions.work import spend
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.policies.usage import Usage
from sims.engine.plan import Method
from sims.engine.sweep import TRANSITIONS_IN_ONE, WORK_OF_A_GROUP

if TYPE_CHECKING:
    import pandas as pd

NEARLY_ALL_CASES = 0.8
FEWEST_CASES = 6  # of which such a share means anything
NEARLY_ALL_PICKS = 0.95
MOST_OPTIONS = 12  # beyond this they are moves on a board, and some are bound to be bad
MOST_CELLS = 400  # to which a sweep is widened
CHOICE, OPTION, SHARE = "choice", "option", "share"

Line = dict[Any, int]  # the row of each option that is allowed in one case


def widened(survey: Survey, axis: str) -> Survey:
    """An option that loses here may win on another metric, at another task or in other hands. This has those too."""
    survey = replace(survey, looks_for="options", about=axis)
    if not (procedure := survey.only):
        return survey
    judged = [name for name in procedure.metrics if better_of(procedure, name) in ("more", "less")]
    question = survey.questions[""]
    grid = dict(question.grid)
    for name in [*with_role(procedure, "advantage")[:1], *with_role(procedure, "obstacle")]:
        values = values_around(procedure, name)
        size = max(len(question.rows), 1) * prod(map(len, grid.values())) * len(values)
        if values and name not in survey.varied and size <= MOST_CELLS:
            grid[name] = values
    metrics = list(dict.fromkeys([*question.metrics, *(() if survey.better else judged)]))
    return replace(survey, questions={"": replace(question, grid=grid, metrics=metrics)})


def options(grid: Grid, axis: str) -> Iterator[Sign]:
    """Each option that another matches or beats in every case and on everything judged; failing that, a near thing."""
    if not (judged := [name for name in grid.judged if grid.better(name)]):
        return
    lines = [{grid.values[axis][row]: row for row in line} for line in grid.lines(axis, judged[0])]
    dominated = [sign for loser in grid.levels[axis] for sign in _dominated(grid, axis, judged, lines, loser)]
    yield from dominated or _lopsided(grid, axis, judged, [line for line in lines if len(line) > 1])


def _dominated(grid: Grid, axis: str, judged: list[str], lines: list[Line], loser: Any) -> list[Sign]:
    """Against whichever option beats it most clearly. The size is the least by which it loses."""
    own, found = [line for line in lines if loser in line], list[Sign]()
    for winner in grid.levels[axis]:
        pairs = [(line[loser], line[winner]) for line in own if winner in line]
        if pairs and len(pairs) == len(own) and all(_no_better(grid, judged, *pair) for pair in pairs):
            size = min(max(_gap(grid, name, *pair) for name in judged) for pair in pairs)
            lost = [
                Sign("choice", name, pair, size, axis, loser)
                for name in judged
                for pair in pairs
                if grid.change(name, *pair) == grid.better(name)
            ]
            found = lost if lost and (not found or size > found[0].size) else found
    return found


def _lopsided(grid: Grid, axis: str, judged: list[str], lines: list[Line]) -> list[Sign]:
    """One option beats all the rest in nearly every case; or, of amounts, some beats none. The size is that share."""

    def beats(line: Line, winner: Any, loser: Any) -> bool:
        pair = line[loser], line[winner]
        return _no_better(grid, judged, *pair) and any(grid.change(name, *pair) == grid.better(name) for name in judged)

    def gap(pair: tuple[int, int]) -> float:
        return max(_gap(grid, name, *pair) for name in judged)

    if len(lines) < FEWEST_CASES:
        return []
    contests: dict[Any, list[tuple[int, int]]] = {}  # by the winner, which is None for any amount
    for line in lines:
        if is_numeric(grid.levels[axis]) and 0 in line and (won := [one for one in line if beats(line, one, 0)]):
            contests.setdefault(None, []).append(max(((line[0], line[one]) for one in won), key=gap))
        for winner in (one for one in line if all(beats(line, one, other) for other in line if other != one)):
            pairs = [(row, line[winner]) for other, row in line.items() if other != winner]
            contests.setdefault(winner, []).append(min(pairs, key=gap))
    for winner, pairs in sorted(contests.items(), key=lambda contest: contest[0] is None):
        if (share := len(pairs) / len(lines)) >= NEARLY_ALL_CASES:
            name = max(judged, key=lambda one: sum(_gap(grid, one, *pair) for pair in pairs))
            return [Sign("lopsided", name, pair, share, axis, winner) for pair in pairs]
    return []


def _no_better(grid: Grid, judged: list[str], loser: int, winner: int) -> bool:
    for name in judged:
        most, least = (loser, winner) if grid.better(name) > 0 else (winner, loser)
        low = grid.low[name][least]
        if not grid.high[name][most] <= low + 1e-9 * abs(low) + 1e-12:
            return False
    return True


def _gap(grid: Grid, statistic: str, one: int, other: int) -> float:
    """As a share of the larger."""
    first, second = grid.low[statistic][one], grid.low[statistic][other]
    larger = max(abs(first), abs(second))
    return 0.0 if first == second else 1.0 if larger == inf else abs(first - second) / larger


@dataclass(frozen=True)
class Picks(Survey):
    """The choices that are made in play: a row for each option, with the share of the times that best play picks it."""

    looks_for: str = "picks"

    def _shares(self) -> dict[tuple[str, Any], float]:
        strategy = Strategy.of(self.procedures[0], Budget())
        spend(WORK_OF_A_GROUP + len(strategy.graph.target) // TRANSITIONS_IN_ONE)
        found = {} if strategy.graph.mover is None else Usage(strategy).shares(MOST_OPTIONS)
        return {(choice, option): share for choice, shares in found.items() for option, share in shares.items()}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(*key, share) for key, share in self._shares().items()]
        meaning = frames.About((CHOICE, OPTION), (SHARE,), frozenset({SHARE}))
        return frames.described(pd.DataFrame(rows, columns=[CHOICE, OPTION, SHARE], dtype=object), meaning)

    @cached_property
    def reads(self) -> Any:
        """Its rows, however many they prove to be, are all of its one cell."""
        return Survey(self.questions).reads * MOST_CELLS

    def retried(
        self, grid: Grid, rows: Sequence[int], change: Change, how: Method, statistics: Sequence[str] = ()
    ) -> Grid:
        return self.under(change).grid()

    def place(self, row: int) -> tuple[Question, str, dict[str, Any]]:
        return super().place(0)

    def within(self, cells: Any, whole: str = "") -> Survey:
        return self

    def asking(self, metrics: Sequence[str]) -> Survey:
        return self

    def commands(self) -> list[str]:
        return [command("policy", self.procedures[0])]


def picks(grid: Grid, _: str) -> Iterator[Sign]:
    """In the grid of `Picks`: each option that is never picked; failing that, one that nearly always is."""
    shares = grid.low[SHARE]
    for line in grid.lines(OPTION, SHARE):
        choice, usual = grid.values[CHOICE][line[0]], max(line, key=shares.__getitem__)
        never = [row for row in line if shares[row] == 0]
        yield from (Sign("unpicked", SHARE, (row, usual), 0.5, OPTION, choice) for row in never)
        if not never and shares[usual] >= NEARLY_ALL_PICKS:
            yield Sign("habit", SHARE, (usual,), shares[usual], OPTION, choice)
