"""Statistics for many cells at once."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from sims.engine import progress
from sims.engine.exact.solving.batch import together
from sims.engine.exact.solving.shared import Exact, Shared, compiled_alike
from sims.engine.model.cells import Cells
from sims.engine.model.measures import Statistic
from sims.engine.plan import RARE, Method, Result, answer
from sims.engine.results.estimates import Estimates
from sims.errors import NotAllowed, OddsmithError
from sims.rows import Array


class OneByOne(Exception):
    """Some cells would have to be worked out one at a time."""


class TooLargeToShare(Exception):
    """Some cells have no state graph, so nothing is gained by working them out together."""


def estimates(
    cells: Cells,
    statistics: Sequence[str],
    how: Method | None = None,
    given: str | None = None,
    one_pass: bool = False,
    shared: bool = False,
) -> Estimates:
    """A row for each cell and a column for each statistic; with a condition, its chance is one more column.

    With `one_pass`, it raises `OneByOne` rather than work out more than a few cells alone.
    With `shared`, it raises `TooLargeToShare` rather than sample any cell for its size.
    """
    how, cells = how or Method(), cells.renumbered()
    found = Estimates.unknown(len(cells), len(statistics) + bool(given))
    parsed, done, alone = [Statistic.parse(text) for text in statistics], 0, 0

    def read(place: int, columns: list[int], result: Result) -> None:
        row = [result.statistic(statistics[column]) for column in columns] + [result.chance] * bool(given)
        for column, estimate in zip([*columns, -1], row, strict=False):
            found.put((place, column), estimate)
        found.trials[place] = result.trials or 0
        found.notes += [result.note] if result.note and result.note not in found.notes else []

    measures = [statistic.measure for statistic in parsed] + ([given] if given else [])
    for part, group in _groups(cells, measures, how, found.refusals):
        wanted = np.ones((len(part), len(statistics)), bool)
        if group:
            known = _together(group, parsed, given)
            rows, columns = np.nonzero(~np.isnan(known))
            places = part.places[rows], columns
            found.value[places] = found.low[places] = found.high[places] = known[rows, columns]
            wanted = np.isnan(known[:, : len(statistics)])
        alone += int(wanted.any(axis=1).sum())
        if shared and group and not group.fits(measures):
            raise TooLargeToShare
        if one_pass and alone > len(cells) // 50:
            raise OneByOne
        for row in np.flatnonzero(wanted.any(axis=1)).tolist():
            place, asked = int(part.places[row]), np.flatnonzero(wanted[row]).tolist()
            exact = None if group is None else partial(Exact, group, row)
            try:
                with progress.part("Sweeping", (done + row) / len(cells), 1 / len(cells)):
                    answer(part.procedure(row), partial(read, place, asked), how, statistics, given, exact)
            except NotAllowed as rule:
                found.refusals[place] = str(rule)
            except OddsmithError as error:
                cell = ", ".join(f"{name}={value}" for name, value in part.changes(row).items())
                raise type(error)(f"{error} (With {cell}.)" if cell and done + row else str(error)) from None
            progress.report("Sweeping", (done + row + 1) / len(cells))
        done += len(part)
    return found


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


def _groups(cells: Cells, measures: list[str], how: Method, refusals: Array) -> Iterator[tuple[Cells, Shared | None]]:
    """Groups of cells, with what each shares if it is to be solved. Refused cells may get their rule instead."""
    if how.method == "sample":
        yield cells, None
        return
    for alike in compiled_alike(cells, how.budget):
        if alike.compiled.refusal:
            refusals[alike.cells.places] = [alike.cells.procedure(row).refusal() for row in range(len(alike.cells))]
        else:
            yield from ((shared.cells, shared) for shared in alike.ready(measures))
