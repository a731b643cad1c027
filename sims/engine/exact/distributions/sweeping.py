"""Statistics that need a distribution, such as percentiles and chances, for all the cells that share a graph.

Working back from the ends gives, for every start and every column of odds together, the chance that play stops in each
class of ends after exactly t more ticks of a tally, and after more than t. It goes on only until what is still to come
cannot change an answer.
"""

from collections.abc import Iterator

import numpy as np

from sims.engine.exact.distributions.backward import OVERHEAD, BackwardPass
from sims.engine.exact.distributions.classes import Classes, Judged
from sims.engine.exact.distributions.family import Family, Part
from sims.engine.exact.distributions.network import Network
from sims.engine.exact.graphs.scc import ALL, Components
from sims.engine.model.measures import Statistic
from sims.engine.results.endings import NEARLY_CERTAIN, TAIL
from sims.engine.results.table import REACH
from sims.rows import Array

MAX_HELD = 30_000_000  # numbers, for one column of odds or for the distributions of its cells
SOON = 64  # ticks that are taken at once, if they are known to settle every cell
MAX_TICKS = 4000  # a cell that is not settled by then is likely to be a spiral, which has only bounds
ONE_CELL = 10_000_000  # what a small cell costs when it is worked out alone, in multiplications
PASS = 50  # and each transition besides
STAGE = 2_000_000  # what it costs to see which cells are settled, in the same terms


def swept(family: Family, parts: list[Part], statistic: Statistic) -> Array:
    """The statistic in each cell, or NaN where that cell must be worked out alone."""
    found, classes = np.full(len(family), np.nan), Classes(family, parts)
    family, graph = classes.family, classes.family.graph
    is_chance = statistic.summary == "mean" and parts[0].measure.kind == "chance"
    by_rank = statistic.summary == "quantile"
    due = None if by_rank or not classes.timed else classes.settled_by(parts)
    endless = classes.timed and due is None and not (by_rank or is_chance)
    if endless and not Components(graph, ALL).acyclic:
        return found  # a mean needs the whole tail, which each cell alone can judge
    whole = family.network(classes.of_ends) if classes.reads_state else None
    timed = family.network(classes.of_ends, classes.ticks) if classes.timed else None
    # Subtraction leaves what is still to come good to 15 decimal places, which will do for a percentile.
    rough = by_rank and not (parts[0].condition and parts[0].condition.tallies)
    if due and due <= SOON:  # so it will if the condition leaves all of that out
        late = np.arange(classes.timed), np.full(classes.timed, due), np.ones(classes.timed, bool)
        rough = not any(classes.judged(part, *late).counts.any() for part in parts)
    held = (whole.held(classes.size) if whole else 1) + (timed.held(classes.timed * (2 - rough)) if timed else 0)
    lanes = classes.size * len(np.unique(family.column))  # a cell alone goes forwards, to all classes in one pass
    if held > MAX_HELD or lanes * len(graph.target) > len(family) * (ONE_CELL + PASS * len(graph.target)):
        return found
    part_of = np.zeros(len(family), int)
    for place, part in enumerate(parts):
        part_of[part.rows] = place
    for odds, rows, column in family.batches(held):
        batch = _Batch(classes, whole, timed, rough, odds, family.start[rows], column)
        for endings, weights in batch.stages(due):
            cells = rows[batch.waiting]
            for place in np.unique(part_of[cells]).tolist():
                own = part_of[cells] == place
                judged = classes.judged(parts[place], *endings)
                found[cells[own]] = _statistic(
                    statistic, is_chance, judged, weights[:, own] if len(parts) > 1 else weights
                )
            batch.keep(np.isnan(found[cells]) & ~np.isnan(weights.sum(axis=0)))
        if is_chance and batch.underflow:
            found[rows[np.isin(found[rows], (0, 1))]] = np.nan
    return found


class _Batch:
    """The cells that have some columns of odds, as long as they wait for an answer."""

    def __init__(
        self,
        classes: Classes,
        whole: Network | None,
        timed: Network | None,
        rough: bool,
        odds: Array,
        start: Array,
        column: Array,
    ) -> None:
        self.classes, self.rough, self.start, self.column = classes, rough, start, column
        self.waiting, self.underflow = np.arange(len(start)), False
        ends = np.eye(classes.size)[:, :, None].repeat(odds.shape[1], axis=2)
        self.left = np.ones((1, len(start)))  # by class and cell, the chance of what is still to come
        if whole:
            values = (backward := BackwardPass(whole, odds)).solve(ends)
            self.left, self.underflow = values[whole.inlet[start], :, column].T.copy(), backward.underflow
        self.landed = np.zeros((0, len(start)))  # by tick and timed class, and cell
        self.backward = BackwardPass(timed, odds) if timed else None
        if self.backward and timed:
            ends, before = ends[:, : classes.timed], None
            if not rough:  # a second channel for each class, in which all is still to come before the first tick
                before = np.zeros((timed.size, 2 * classes.timed, odds.shape[1]))
                before[timed.inlet, classes.timed :] = values[whole.inlet, : classes.timed] if whole else 1
                ends = np.hstack([ends, 0 * ends])
            self.backward.begin(ends, before)

    def stages(self, due: int | None) -> Iterator[tuple[tuple[Array, Array, Array], Array]]:
        """Now and then: sets of endings as `Classes.judged` takes them, and their chances in each waiting cell."""
        classes, backward, now, spent = self.classes, self.backward, 0, 0.0
        while len(self.waiting):
            if backward:
                step = max(1 + now // 5, min(STAGE // backward.cost, 32 + now), 0 if now else 4)
                step = due - now if due and now < due <= max(now + 8 * step, SOON) else step
                spent += (step * backward.cost + STAGE) / len(self.waiting)  # for each cell
                held = (now + step + int(classes.head_starts(self.start).max())) * len(self.waiting) * classes.timed
                alone = ONE_CELL + (now + step) * len(backward.network.target) * OVERHEAD
                if held > MAX_HELD or now > MAX_TICKS or spent > alone:
                    return
                self._advance(backward, now := now + step)
            early = classes.head_starts(self.start[self.waiting])
            landed = _delayed(self.landed, early * classes.timed)
            seen = np.flatnonzero(landed.any(axis=1))
            ticks, timed = np.divmod(seen, max(classes.timed, 1))
            every = np.arange(classes.size)
            later = np.where(every < classes.timed, now + early.min(), 0)
            or_more = np.arange(len(seen) + classes.size) >= len(seen)
            yield (np.append(timed, every), np.append(ticks, later), or_more), np.vstack([landed[seen], self.left])
            if not backward or (due and now >= due) or not self.left[: classes.timed].any():
                return

    def _advance(self, backward: BackwardPass, stop: int) -> None:
        timed = self.classes.timed
        nodes, node = np.unique(backward.network.inlet[self.start[self.waiting]], return_inverse=True)
        values = backward.advance(stop, nodes).transpose(0, 2, 1, 3)[:, :, node, self.column]
        self.landed = np.vstack([self.landed, values[:, :timed].reshape(-1, len(node))])
        self.left[:timed] = np.maximum(self.left[:timed] - values.sum(axis=0), 0) if self.rough else values[-1, timed:]
        self.underflow |= backward.underflow

    def keep(self, still: Array) -> None:
        """Goes on with only some of the waiting cells."""
        if still.all():
            return
        self.waiting, self.column = self.waiting[still], self.column[still]
        self.landed, self.left = self.landed[:, still], self.left[:, still]
        columns, column = np.unique(self.column, return_inverse=True)
        if self.backward and 0 < len(columns) <= 0.7 * self.backward.odds.shape[1]:
            self.backward.narrow(columns)
            self.column = column


def _delayed(table: Array, rows: Array) -> Array:
    """With each column moved down by so many rows."""
    if not rows.any():
        return table
    moved = np.zeros((len(table) + rows.max(), len(rows)))
    moved[np.arange(len(table))[:, None] + rows, np.arange(len(rows))] = table
    return moved


def _statistic(statistic: Statistic, is_chance: bool, judged: Judged, weights: Array) -> Array:
    """From the chance of each set of endings (rows) in some cells (columns). NaN where their bounds leave it open."""
    if not judged.counts.any():
        return np.full(weights.shape[1], np.nan)
    low, high = judged.low[judged.counts], judged.high[judged.counts]
    weights = weights if judged.counts.all() else weights[judged.counts]
    with np.errstate(all="ignore"):
        total = weights.sum(axis=0)
        if statistic.summary == "quantile":
            least, most = (_quantiles(side, weights, statistic.share * total - REACH * total) for side in (low, high))
            return np.where((least == most) & (total > 0), least, np.nan)
        if is_chance:
            yes, no, doubt = low @ weights, (1 - low) @ weights, (high - low) @ weights
            chance = np.where(no > 0, np.minimum(yes / total, NEARLY_CERTAIN), 1)
            return np.where((doubt <= TAIL * np.minimum(yes, no - doubt)) & (total > 0), chance, np.nan)
        known = low == high
        values, shares = low[known], weights[known] / total
        found = values @ shares
        if statistic.summary == "sd":
            found = np.sqrt(((values[:, None] - found) ** 2 * shares).sum(axis=0))
            found[found < 1e-9 * abs(values).max(initial=0)] = np.nan  # it may be exactly 0
        return np.where((weights[~known].sum(axis=0) == 0) & (total > 0), found, np.nan)


def _quantiles(values: Array, weights: Array, reach: Array) -> Array:
    order = values.argsort(kind="stable")
    short = (weights[order].cumsum(axis=0) < np.maximum(reach, 5e-324)).sum(axis=0)
    return np.asarray(values[order][np.minimum(short, len(order) - 1)])
