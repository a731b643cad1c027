"""Statistics for many cells at once, on as many cores as pays. Their number changes no estimate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from sims.engine import progress
from sims.engine.exact.solving.batch import together
from sims.engine.exact.solving.one_cell import Exact
from sims.engine.exact.solving.shared import Shared, compiled_alike
from sims.engine.garbage import collect_if_grown
from sims.engine.model.cells import Cells
from sims.engine.model.measures import Statistic
from sims.engine.plan import RARE, Method, Result, answer
from sims.engine.results.estimates import Estimates
from sims.engine.sample.census import Census
from sims.engine.sample.game import Game
from sims.engine.workers import spread
from sims.errors import NotAllowed, OddsmithError
from sims.rows import Array

T = TypeVar("T")

MOST_TOGETHER = 4000  # cells
BATCHES, LARGEST_BATCH = 32, 250  # of the cells that are worked out one at a time

# What `Estimates.work` counts, besides 1 for each trial.
WORK_OF_A_GROUP, WORK_OF_A_CELL, TRANSITIONS_IN_ONE = 4000, 500, 8


def estimates(
    cells: Cells, statistics: Sequence[str], how: Method | None = None, given: str | None = None
) -> Estimates:
    """A row for each cell and a column for each statistic; with a condition, its chance is one more column."""
    sweep, cells = _Sweep(statistics, how or Method(), given), cells.renumbered()
    sampled = sweep.how.method == "sample"
    size = _batch_size(len(cells)) if sampled else MOST_TOGETHER
    if len(cells) <= size and not sampled:
        return sweep.solved(cells)
    batches = [cells.take(slice(first, first + size)).trimmed() for first in range(0, len(cells), size)]
    return Estimates.joined(spread(sweep.sampled if sampled else sweep.solved, batches, "Sweeping"))


def _batch_size(cells: int) -> int:
    return min(max(cells // BATCHES, 1), LARGEST_BATCH)


@dataclass(frozen=True)
class _Sweep:
    statistics: Sequence[str]
    how: Method
    given: str | None

    def unknown(self, cells: int) -> Estimates:
        return Estimates.unknown(cells, len(self.statistics) + bool(self.given))

    def sampled(self, cells: Cells) -> Estimates:
        every = list(range(len(self.statistics)))
        return self.one_by_one(cells, None, [(row, every) for row in range(len(cells))])

    def solved(self, cells: Cells) -> Estimates:
        groups = list(compiled_alike(cells, self.how.budget))
        return self.of_parts([(group, np.arange(len(group.cells))) for group in groups])

    def of_parts(self, parts: list[tuple[Shared, Array]]) -> Estimates:
        """For some rows of each of some groups, in the order of their cells."""
        if len(parts) == 1:
            return self.of_part(parts[0])
        # A few large parts go in turn, so that the cells of each can be spread.
        in_turn = len(parts) ** 2 < max(len(rows) for _, rows in parts)
        found = _in_turn(self.of_part, parts) if in_turn else spread(self.of_part, parts, "Sweeping")
        places = np.concatenate([group.cells.places[rows] for group, rows in parts])
        return Estimates.joined(found).take(places.argsort())

    def of_part(self, part: tuple[Shared, Array]) -> Estimates:
        collect_if_grown()
        group = part[0].take(part[1])  # which holds its graphs no longer than this
        cells, found = group.cells, self.unknown(len(group.cells))
        if group.compiled.refusal:
            found.refusals[:] = [cells.procedure(row).refusal() for row in range(len(cells))]
            return found
        if self.how.method == "auto":
            games = (
                Game(cells.procedure(row), self.how.horizon, self.how.budget) for row in sorted({0, len(cells) - 1})
            )
            group.size_check = max(map(Census, games), key=lambda census: census.room)
        parsed = [Statistic.parse(text) for text in self.statistics]
        if smaller := group.divided([one.measure for one in parsed] + ([self.given] if self.given else [])):
            return self.of_parts([(group, rows) for rows in smaller])
        known = _together(group, parsed, self.given)
        where = ~np.isnan(known)
        found.value[where] = found.low[where] = found.high[where] = known[where]
        wanted = ~where[:, : len(parsed)]
        left = [(row, np.flatnonzero(wanted[row]).tolist()) for row in np.flatnonzero(wanted.any(axis=1)).tolist()]
        if not left:
            return replace(found, work=_work(group, 0))
        # The first goes ahead, and finds the graphs for the rest.
        with progress.part("Sweeping", 0, 1 / len(left)):
            alone = [self.one_by_one(cells, group, left[:1])]
        work = _work(group, len(left))
        size = _batch_size(len(left))
        if batches := [left[first : first + size] for first in range(1, len(left), size)]:
            with progress.part("Sweeping", 1 / len(left), 1 - 1 / len(left)):
                alone += spread(partial(self.one_by_one, cells, group), batches, "Sweeping")
        return _filled(found, left, Estimates.joined(alone), work)

    def one_by_one(self, cells: Cells, group: Shared | None, asked: list[tuple[int, list[int]]]) -> Estimates:
        """A row for each that is asked: a row of the cells, with the columns that are wanted of it."""
        found = self.unknown(len(asked))

        def read(place: int, columns: list[int], result: Result) -> None:
            row = [result.statistic(self.statistics[column]) for column in columns] + [result.chance] * bool(self.given)
            for column, estimate in zip([*columns, -1], row, strict=False):
                found.put((place, column), estimate)
            found.trials[place] = result.trials or 0
            found.notes += [result.note] if result.note and result.note not in found.notes else []

        census = group.size_check if group and len(cells) == 1 else None
        game = census.game if isinstance(census, Census) else None
        for place, (row, columns) in enumerate(asked):
            if place:
                collect_if_grown()
            exact = None if group is None else partial(Exact, group, row)
            try:
                with progress.part("Sweeping", place / len(asked), 1 / len(asked)):
                    reading = partial(read, place, columns)
                    answer(cells.procedure(row), reading, self.how, self.statistics, self.given, exact, game=game)
            except NotAllowed as rule:
                found.refusals[place] = str(rule)
            except OddsmithError as error:
                raise cells.error_in(row, error) from None
            progress.report("Sweeping", (place + 1) / len(asked))
        return replace(found, work=WORK_OF_A_CELL * len(asked) + int(found.trials.sum()))


def _work(group: Shared, cells_alone: int) -> int:
    return WORK_OF_A_GROUP + group.transitions * (1 + cells_alone) // (2 * TRANSITIONS_IN_ONE)


def _together(group: Shared, statistics: list[Statistic], given: str | None) -> Array:
    """A column for each statistic and for the condition, with NaN for whatever must be worked out alone."""
    found = np.full((len(group.cells), len(statistics) + bool(given)), np.nan)
    if given:
        found[:, -1] = together(group, Statistic(given, "mean"))
    if (usable := found[:, -1] >= RARE if given else np.ones(len(found), bool)).any():
        for column, statistic in enumerate(statistics):
            found[:, column] = together(group, statistic, given)
    found[~usable] = np.nan
    return found


def _filled(found: Estimates, asked: list[tuple[int, list[int]]], alone: Estimates, work: int) -> Estimates:
    """With what was worked out alone in the places of what was not known."""
    rows = np.array([row for row, _ in asked])
    unknown = np.isnan(found.value[rows])
    for name in ("value", "stderr", "low", "high"):
        getattr(found, name)[rows] = np.where(unknown, getattr(alone, name), getattr(found, name)[rows])
    found.refusals[rows], found.trials[rows] = alone.refusals, alone.trials
    return replace(found, notes=alone.notes, work=work + alone.work)


def _in_turn(function: Callable[[T], Estimates], items: Sequence[T]) -> list[Estimates]:
    found = []
    for place, item in enumerate(items):
        with progress.part("Sweeping", place / len(items), 1 / len(items)):
            found.append(function(item))
    return found
