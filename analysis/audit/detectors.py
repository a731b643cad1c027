"""The shapes that trouble takes in a sweep. Each detector claims only what holds for any value within the errors."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import inf, log10
from typing import Any, NamedTuple

from analysis.audit.grid import Grid
from analysis.frames import is_numeric
from sims.engine.model.procedure import STEPS

RUNAWAY = 10  # times: a step that is a cliff, or a mean this far above its median
STEEPER = 4  # times the steps on either side
OUTEARNS = 3
WOBBLE = 0.2  # of itself: a percentile moves in jumps, so a smaller step the wrong way means nothing
_CERTAIN = 1e-12
_PERCENTILE = re.compile(r"(.+)\.(p[\d.]+|median)")


class Sign(NamedTuple):
    """One sight of trouble: in a cell, or between two."""

    kind: str
    statistic: str
    rows: tuple[int, ...]
    size: float  # from 0 to 1
    axis: str = ""  # along which the rows differ
    subject: Any = None  # the option or the trade that it is about
    traps: tuple[int, ...] = ()  # the cells for a chart to point out


def walls(grid: Grid, statistic: str) -> Iterator[Sign]:
    """What never ends, cannot succeed, or cannot fail."""
    allowed = [row for row, cell in enumerate(grid.cells[statistic]) if cell.allowed]
    better, low, high = grid.better(statistic), grid.low[statistic], grid.high[statistic]
    if not grid.is_chance(statistic):
        yield from (Sign("endless", statistic, (row,), 0.5) for row in allowed if low[row] == inf)
        return
    for row in allowed:
        never, always = high[row] == 0, low[row] == 1
        if always if better < 0 else never:
            yield Sign("wall", statistic, (row,), 0.5)
        elif always:
            yield Sign("foregone", statistic, (row,), 0.5)


def median_beside(grid: Grid, statistic: str) -> str | None:
    """The median of the same metric as a mean or a high percentile, if the grid has it."""
    metric = statistic.removesuffix(".mean").removesuffix(".p90")
    return next((name for name in (f"{metric}.p50", f"{metric}.median") if name in grid.cells), None)


def spirals(grid: Grid, statistic: str) -> Iterator[Sign]:
    """A mean, or a high percentile, far beyond the median."""
    median = median_beside(grid, statistic)
    if median and not grid.is_chance(statistic):
        for row, (tail, middle) in enumerate(zip(grid.low[statistic], grid.high[median], strict=True)):
            if 0 < RUNAWAY * middle <= tail < inf:
                yield Sign("spiral", statistic, (row,), scaled(tail / middle), subject=median, traps=(row,))


def cliffs(grid: Grid, statistic: str, axis: str, line: list[int]) -> Iterator[Sign]:
    """One step that changes the outcome out of all proportion, to the parameter or to the steps beside it."""
    if not is_numeric(grid.levels[axis]):
        return
    low, high, at = grid.low[statistic], grid.high[statistic], grid.values[axis]
    steps = list(pairwise(line))
    steepest = [max(high[b] - low[a], high[a] - low[b]) / (at[b] - at[a]) for a, b in steps]
    for place, (a, b) in enumerate(steps):
        small, large = (a, b) if high[a] < low[b] else (b, a)
        gap = low[large] - high[small]
        if not 0 < gap < inf:
            continue
        beside = [steepest[other] for other in (place - 1, place + 1) if 0 <= other < len(steps)]
        sudden = len(beside) == 2 and all(gap / (at[b] - at[a]) >= STEEPER * other for other in beside)
        if grid.is_chance(statistic):
            # In long strides, any bell curve looks like a cliff.
            found, size = sudden and gap >= 0.3 and at[b] - at[a] <= 1, gap / 2
        else:
            ratio = low[large] / max(high[small], 1)
            # Ten times the miles may well take ten times the hours, or a hundred.
            proportion = (at[b] / at[a]) ** 3 if at[a] > 0 else 0
            sudden = sudden and not _PERCENTILE.fullmatch(statistic)  # a percentile always moves in jumps
            found = high[small] > 0 and (ratio >= max(RUNAWAY, proportion) or (sudden and ratio >= 2 and gap >= 3))
            size = scaled(ratio)
        # The last step before a wall is always steep, and the wall is the finding.
        foot = place + 2 < len(line) and low[line[place + 2]] == inf and size < scaled(RUNAWAY**2)
        if found and not foot:
            bad = small if grid.better(statistic) > 0 else large
            beyond = line[place + 1 :] if bad == b else line[: place + 1]
            traps = tuple(row for row in beyond if grid.change(statistic, bad, row) != (-1 if bad == large else 1))
            yield Sign("cliff", statistic, (a, b), size, axis, traps=traps)


def reversals(grid: Grid, statistic: str, axis: str, line: list[int]) -> Iterator[Sign]:
    """A step that goes against what is declared; or, with nothing declared, against the run of the series."""
    if not grid.places(axis) or grid.role(axis) == "choice":
        return
    steps = list(pairwise(line))
    ways = [grid.change(statistic, a, b) for a, b in steps]
    declared = grid.better(statistic) * {"advantage": 1, "obstacle": -1}.get(grid.role(axis), 0)
    # A contest lasts longest where it is even, which is no fault.
    if not declared and statistic == STEPS and any(not name.startswith(STEPS) for name in grid.judged):
        return
    run = declared or (1 if sum(ways) > 0 else -1)
    if not declared and 2 * ways.count(-run) > ways.count(run):
        return
    values = [grid.cells[statistic][row].number for row in line]
    gains = [run * (after - before) for before, after in pairwise(values)]
    for place, (a, b) in enumerate(steps):
        if ways[place] == -run and (declared or _is_kink(ways, gains, place, run)):
            ends = sorted(abs(value) for value in values[place : place + 2])
            size = 1 - ends[0] / ends[1] if 0 < ends[1] < inf else 1
            if not _PERCENTILE.fullmatch(statistic) or (size > WOBBLE and ends[1] - ends[0] > 1):
                yield Sign("reversal", statistic, (a, b), size, axis, traps=(b,))


def _is_kink(ways: list[int], gains: list[float], place: int, run: int) -> bool:
    """Rather than part of a smooth turn, such as the top of a trade-off."""
    if 0 < place < len(ways) - 1:
        return ways[place - 1] == ways[place + 1] == run
    near, far = (1, 2) if place == 0 else (place - 1, place - 2)
    # A curve that is about to turn has been slowing down.
    return ways[near] == ways[far] == run and gains[near] > 0.7 * gains[far]


def plateaus(grid: Grid, axis: str) -> Iterator[Sign]:
    """A stat whose last two steps, or more, change nothing that is judged, in any line, with room left to improve."""
    declared = grid.role(axis) == "advantage" and all(map(grid.better, grid.judged))
    smooth = [name for name in grid.judged if not _PERCENTILE.fullmatch(name)]
    if not is_numeric(grid.levels[axis]) or (grid.role(axis) and not declared):
        return
    found = []
    for name in smooth:
        low, high = grid.low[name], grid.high[name]
        for line in grid.lines(axis, name):
            last, flat = line[-1], len(line) - 1
            if high[last] == inf or (grid.is_chance(name) and not 0.05 < high[last] < 0.95):
                continue
            if any(grid.is_chance(one) and grid.high[one][last] == 0 for one in smooth):
                continue  # nothing changes beyond a wall, and the wall is the finding
            allowance = grid.slight(name, abs(high[last])) if declared else _CERTAIN
            while flat and max(high[last] - low[line[flat - 1]], high[line[flat - 1]] - low[last]) <= allowance:
                flat -= 1
            if len(line) - flat < 3:
                return
            if flat or declared:
                found.append(Sign("plateau", name, (line[flat], last), 1 - flat / len(line), axis))
    yield from found


def trades(grid: Grid, statistic: str, axis: str, line: list[int]) -> Iterator[Sign]:
    """A trade that earns several times what the ordinary one does, which is the first; or, for the first, the rest."""
    if grid.role(axis) != "trade" or grid.better(statistic) < 0 or grid.is_chance(statistic):
        return
    low, high, at = grid.low[statistic], grid.high[statistic], grid.values[axis]
    for row in line:
        rest = sorted((other for other in line if other != row), key=high.__getitem__)
        for rival in [other for other in rest if at[other] == grid.levels[axis][0]] or rest[-1:]:
            if 0 < OUTEARNS * high[rival] <= low[row] < inf:
                yield Sign("trade", statistic, (rival, row), scaled(low[row] / high[rival]), axis, at[row], (row,))


def scaled(ratio: float) -> float:
    return min(log10(max(ratio, 1)) / 3, 1)


_ALONG: list[Callable[[Grid, str, str, list[int]], Iterator[Sign]]] = [cliffs, reversals, trades]


def shapes(grid: Grid) -> list[Sign]:
    """Obstacles come first, since a cliff is best told as what a harder task does."""
    axes = sorted(grid.axes, key=lambda axis: grid.role(axis) != "obstacle")
    found = [sign for name in grid.judged for detector in (walls, spirals) for sign in detector(grid, name)]
    # Where the mean is there too, a percentile only repeats it more coarsely.
    along = [name for name in grid.judged if _PERCENTILE.sub(r"\1", name) not in grid.cells.keys() - {name}]
    for axis in axes:
        found += plateaus(grid, axis)
        for name in along:
            lines = grid.lines(axis, name)
            found += [sign for detector in _ALONG for line in lines for sign in detector(grid, name, axis, line)]
    return found
