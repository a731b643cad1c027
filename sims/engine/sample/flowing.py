"""Moves a crowd of trials through the rules themselves, for games whose states coincide but are too many to list.

The crowd visits the locations of the control-flow graph in order, and goes round each loop until none is left in it.
Trials that come to a location in the same state, with the same tallies, are one row with a count.
"""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.walk import Gains, Walk
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.fractions import summed
from sims.engine.sample.pile import Pile
from sims.rows import Array, Columns, merge, spread, stack, take

MAX_ROWS = 200_000  # at one location, in a trial run
MAX_CROWD = 1_000_000  # outcomes in one step
STEP, OUTCOME = 30_000, 40  # what things cost, in nanoseconds

Rows = tuple[Columns, Array]  # a location's variables by their place, then the tallies; and the counts


def padded(first: Array, widths: Array, chances: Array) -> tuple[Array, Array]:
    """Runs of `chances` as rows of one length: their places, and the chances there.

    A run's last place is repeated, with no chance of its own, since that is where numpy puts any rounding error.
    """
    steps = np.arange(widths.max())
    places = first[:, None] + np.minimum(steps, widths[:, None] - 1)
    return places, chances.take(places, mode="clip") * ((steps < widths[:, None]) * (1 - 1e-14))


class Flowing:
    """One run of a model without inputs or choices.

    It gives up once it has cost more than `worth` nanoseconds for each roll of each trial so far.
    """

    def __init__(
        self, flow: ControlFlow, tables: Tables, tallies: Sequence[str], horizon: int, worth: float = inf
    ) -> None:
        self.flow, self.tables, self.tallies, self.horizon, self.worth = flow, tables, tallies, horizon, worth
        self.work, self._rolls, self._walk = 0.0, 0, Walk(flow, {})
        self._order = {location: place for place, location in enumerate(self.flow.locations)}
        # Rows that go back to a loop's head wait until the last location that can send any there has had its turn.
        self._back = {
            head: place + 0.5 - self._order[head] / (4 * len(self._order))
            for location, place in self._order.items()
            for head in location.flow.exits
            if self._order[head] <= place
        }
        self._waiting: dict[tuple[float, Location], list[Rows]] = {}

    def play(self, trials: int, rng: np.random.Generator, finished: Pile, stopped: Pile) -> bool:
        """Whether it went through with it. The piles get the ends and the tallies."""
        start = {name: np.zeros(1, np.int64) for name in self.tallies}
        self._waiting = {(0, self.flow.start): [(start, np.array([trials], np.int64))]}
        rounds = 0
        while self._waiting:
            turn, location = min(self._waiting, key=lambda key: key[0])
            tables, weights = zip(*self._waiting.pop((turn, location)), strict=True)
            columns, counts = merge(stack(tables), np.concatenate(weights))
            rounds += turn % 1 > 0
            if location is self.flow.end:
                ends = {name: columns[str(place)] for place, name in enumerate(self.flow.model.ends)}
                finished.add(columns | ends, counts)
            elif turn % 1 and rounds >= self.horizon:
                stopped.add(columns, counts)
            elif self.worth < inf and (len(counts) > MAX_ROWS or self.work > self.worth * self._rolls + 100 * STEP):
                return False
            else:
                self._visit(location, columns, counts, rng)
            if turn % 1 and rounds % 64 == 0:
                progress.report("Sampling", max(1 - counts.sum() / trials, rounds / self.horizon))
        return True

    def _visit(self, location: Location, columns: Columns, counts: Array, rng: np.random.Generator) -> None:
        self.work += 2 * STEP
        if location.kind != "roll":
            return self._go_on(location, columns, [], counts)
        table = self.tables[location.statement.table]
        keys = location.question(*_variables(location, columns))
        first, widths = (spread(one, len(counts)) for one in table.rows(keys, len(counts)))
        self._rolls += int(counts.sum())
        step = max(MAX_CROWD // int(widths.max()), 1)
        for start in range(0, len(counts), step):
            part = slice(start, start + step)
            places, odds = padded(first[part], widths[part], table.chances)
            drawn = rng.multinomial(counts[part], odds)
            rows, outcomes = drawn.nonzero()
            self.work += OUTCOME * (drawn.size + len(rows))
            outputs = [column[places[rows, outcomes]] for column in table.columns]
            self._go_on(location, take(columns, start + rows), outputs, drawn[rows, outcomes])
        return None

    def _go_on(self, location: Location, columns: Columns, outputs: list[Array], counts: Array) -> None:
        gains: Gains = []
        given, sums = [*_variables(location, columns), *outputs], {name: columns[name] for name in self.tallies}
        arrivals = list(self._walk.onward(location, given, len(counts), gains, through=False))
        sums |= {name: summed(sums[name], amount) for name, _, amount in gains if name in sums}
        for target, rows, _, state in arrivals:
            these = slice(None) if rows is None else rows
            arriving = {str(place): column for place, column in enumerate(state)} | take(sums, these)
            turn = self._order[target] if self._order[target] > self._order[location] else self._back[target]
            self._waiting.setdefault((turn, target), []).append(merge(arriving, counts[these]))


def _variables(location: Location, columns: Columns) -> list[Any]:
    return [columns[str(place)] for place in range(len(location.variables))]
