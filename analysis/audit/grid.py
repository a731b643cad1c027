"""A sweep's frame as the detectors see it: each cell an interval, and the cells in lines along a parameter."""

import re
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from itertools import pairwise
from math import nan, prod
from typing import TYPE_CHECKING, Any

from analysis import frames
from analysis.frames import distinct, estimates, is_numeric, settings
from analysis.text.numbers import column, setting
from analysis.text.prose import Quantity, listed, named, placed, quoted
from sims.engine.results.differences import exceeds
from sims.engine.results.estimates import Estimate

if TYPE_CHECKING:
    import pandas as pd

ERRORS = 3  # by which a sampled cell may be off
ERRORS_APART = ERRORS * 2**0.5  # of their difference, for two cells to differ: by chance about once in 45,000


class Grid:
    def __init__(self, frame: "pd.DataFrame") -> None:
        self.meaning, self.size = frames.about(frame), len(frame)
        self.values = {name: settings(frame, name) for name in self.meaning.varied}
        self.levels = {name: distinct(values) for name, values in self.values.items()}
        self.axes = [name for name, levels in self.levels.items() if len(levels) > 1]
        self._fill({name: estimates(frame, name) for name in self.meaning.statistics})

    def _fill(self, cells: dict[str, list[Estimate]]) -> None:
        self.cells = cells
        # The least and the most that each cell can be. NaN, where it is not allowed, loses every comparison.
        ends = {
            name: [cell.interval(ERRORS) if cell.allowed else (nan, nan) for cell in cells]
            for name, cells in self.cells.items()
        }
        self.low, self.high = ({name: [one[side] for one in ends[name]] for name in ends} for side in (0, 1))

    def part(self, rows: Sequence[int], cells: dict[str, list[Estimate]] | None = None) -> "Grid":
        """Some of its rows: as they are, or with these estimates in place of theirs."""
        part = copy(self)
        part.size, part.values = len(rows), {name: [own[row] for row in rows] for name, own in self.values.items()}
        part._fill(cells or {name: [own[row] for row in rows] for name, own in self.cells.items()})
        return part

    @property
    def is_exact(self) -> bool:
        return all(cell.method == "exact" for cells in self.cells.values() for cell in cells)

    @property
    def judged(self) -> list[str]:
        return [name for name in self.cells if self.meaning.better.get(name) != "neither"]

    def better(self, statistic: str) -> int:
        """1 if more of it is better, -1 if less is, and 0 if nobody has said."""
        return {"more": 1, "less": -1}.get(self.meaning.better.get(statistic, ""), 0)

    def role(self, axis: str) -> str:
        return self.meaning.roles.get(axis, "")

    def is_chance(self, statistic: str) -> bool:
        return statistic in self.meaning.chances

    def places(self, axis: str) -> dict[Any, float] | None:
        """Where each value lies on a scale, if the values have an order. Names such as d4, d6, d8 have one."""
        levels = self.levels[axis]
        if is_numeric(levels):
            return {level: level for level in levels}
        if self.role(axis) in ("choice", "trade"):
            return None
        if all(isinstance(level, bool) for level in levels):
            return {level: int(level) for level in levels}
        numbers = [int(found[0]) for level in levels if (found := re.search(r"\d+", setting(level)))]
        rising = {after > before for before, after in pairwise(numbers)}
        if len(set(numbers)) == len(levels) and len(rising) == 1:
            return dict(zip(levels, numbers, strict=True))
        return {level: place for place, level in enumerate(levels)} if self.role(axis) else None

    def lines(self, axis: str, statistic: str) -> list[list[int]]:
        """The allowed rows that differ only in this parameter, in its order."""
        lines: dict[tuple[Any, ...], list[int]] = {}
        others = [values for name, values in self.values.items() if name != axis]
        for row, cell in enumerate(self.cells[statistic]):
            if cell.allowed:
                lines.setdefault(tuple(values[row] for values in others), []).append(row)
        if places := self.places(axis):
            return [sorted(line, key=lambda row: places[self.values[axis][row]]) for line in lines.values()]
        return list(lines.values())

    def change(self, statistic: str, before: int, after: int) -> int:
        """1 for a rise and -1 for a fall that is beyond error and large enough to matter; otherwise 0."""
        first, second = self.cells[statistic][before], self.cells[statistic][after]
        way, lower, upper = (1, first, second) if second.low > first.high else (-1, second, first)
        slight = self.slight(statistic, min(abs(lower.high), abs(upper.low)))
        return way if first.allowed and second.allowed and exceeds(upper, lower, slight, ERRORS_APART).yes else 0

    def is_same(self, statistic: str, one: int, other: int) -> bool:
        """Whether two cells are surely too close for a player to notice."""
        low, high = self.low[statistic], self.high[statistic]
        if low[one] == high[one] == low[other] == high[other]:
            return True
        most = max(high[one] - low[other], high[other] - low[one])
        return most <= self.slight(statistic, min(abs(low[one]), abs(low[other])))

    def slight(self, statistic: str, size: float) -> float:
        """A difference that no player would notice."""
        return 0.001 if self.is_chance(statistic) else 0.005 * size + 1e-12

    def cell(self, row: int) -> dict[str, Any]:
        return {name: values[row] for name, values in self.values.items()}

    # In words.

    def text(self, statistic: str, row: int) -> str:
        return column([self.cells[statistic][row]], chance=self.is_chance(statistic))[0]

    def printed(self, statistic: str, row: int) -> str:
        """With the digits that it has in the table."""
        return column(self.cells[statistic], chance=self.is_chance(statistic))[row]

    def quantity(self, statistic: str) -> Quantity:
        return Quantity.of(self.meaning.label(statistic), self.is_chance(statistic))

    def level(self, axis: str, row: int) -> str:
        return named(self.meaning.label(axis), self.values[axis][row])

    def where(self, row: int, but: str = "") -> str:
        """As a heading: Tier 1, DL 6."""
        return ", ".join(self.level(axis, row) for axis in self.axes if axis != but)

    def at(self, row: int, but: str = "") -> str:
        """Inside a sentence: at Tier 1 and DL 6."""
        return placed((self.meaning.label(axis), self.values[axis][row], "") for axis in self.axes if axis != but)

    def region(self, rows: Iterable[int], but: Collection[str] = ()) -> str:
        """Cells as ranges of the parameters, leaving out any that makes no difference; or "" if they are scattered."""
        axes, rows = [axis for axis in self.axes if axis not in but], set(rows)
        taken = {axis: {self.values[axis][row] for row in rows} for axis in axes}
        if len(rows) < prod(map(len, taken.values())):
            return "" if but else self._bands(rows)
        partial = [axis for axis in axes if len(taken[axis]) < len(self.levels[axis])]
        return placed(self._span(axis, taken[axis]) for axis in partial or axes)

    def _bands(self, rows: set[int]) -> str:
        """Cells that fill whole rows and columns of the grid, or ""."""
        others = set(range(self.size)) - rows
        full = {axis: set(self.levels[axis]) - {self.values[axis][row] for row in others} for axis in self.axes}
        covered = all(any(self.values[axis][row] in full[axis] for axis in full) for row in rows)
        return listed([placed([self._span(axis, levels)]) for axis, levels in full.items() if levels and covered])

    def _span(self, axis: str, taken: set[Any]) -> tuple[str, Any, str]:
        levels = sorted(self.levels[axis]) if is_numeric(self.levels[axis]) else self.levels[axis]
        chosen = [level for level in levels if level in taken]
        first = levels.index(chosen[0])
        if len(chosen) > 2 and is_numeric(levels) and chosen == levels[first : first + len(chosen)]:
            values = f"{setting(chosen[0])} to {setting(chosen[-1])}"
        else:
            values = listed(list(map(quoted, chosen)), "or") if len(chosen) > 1 else ""
        return self.meaning.label(axis), chosen[0], values
