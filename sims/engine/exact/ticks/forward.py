"""Tracked values tick by tick, found by pushing the distribution of the state through the rules themselves.

No graph is built, so a value may grow without limit, as gold or a count of rounds does: only the states of the ticks
asked for are ever met. A loop between two ticks is followed until what is left in it is below `NEGLIGIBLE`. With whole
numbers of trials for weights, and random shares, the same walk is a sample.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy, as_written
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.walk import Walk
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.exact.solving.tables import Tables
from sims.engine.exact.ticks.timeline import PLAYING, Tick
from sims.engine.model.compiled import Wanted
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import Model, Named
from sims.engine.results.endings import TAIL, as_chance
from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, runs, spread, stack, take

NEGLIGIBLE = 1e-20  # of the play that is still going

Rows = tuple[Columns, Array]  # a location's variables by their place, then the last tracked values; and the weights


class Forward:
    """The ticks of one procedure, with these of its tracked values."""

    def __init__(self, procedure: Procedure, names: Sequence[str], budget: Budget) -> None:
        compiled, self.names, self.budget = procedure.compiled(), names, budget
        inputs, self._tables, seen = inputs_of(procedure, compiled), Tables(budget), None
        if compiled.in_sight:  # best play is solved without the tracked values, and looked up
            self._strategy = Strategy.of(procedure, budget, self._tables)
            choices = [location.statement for location in self._strategy.choices]
            seen = {
                choose.sides[0].output: {
                    str(place): Named(as_written(number))
                    for place, number in enumerate(self._strategy.places(choose)[0])
                }
                for choose in choices
            }
        model = compiled.least_model(Wanted(tracked=frozenset(names), seen=seen, subprograms=budget.subprograms))
        self._control = ControlFlow(Model(model.inputs, model.body, {}))
        self._walk = Walk(self._control, inputs)
        self._waiting: dict[Location, list[Rows]] = {}
        self._work, self._allowed, self._missing = 0, 0, 0.0
        self.latest = 0  # the transitions that the last whole tick took

    def ticks(self, total: float = 1.0, allowed: int | None = None) -> Iterator[Tick]:
        """Ticks 1, 2, 3 and so on without end. It raises `TooLarge` past the budget, or the transitions `allowed`."""
        control, names = self._control, self.names
        self._work, self._allowed, self._missing = 0, allowed or 2 * self.budget.edges, 0.0
        self._waiting = {control.start: [({}, np.array([total]))]}
        stopped: list[Rows] = []
        unseen, playing = 0.0, total
        while True:
            before = self._work
            self._until_tick(playing)
            self.latest = self._work - before
            for columns, weights in self._waiting.pop(control.end, ()):
                if PLAYING in columns:
                    last = {name: columns[name] for name in names} | {PLAYING: np.zeros(len(weights), bool)}
                    stopped = [_merged([*stopped, (last, weights)])]
                else:
                    unseen += weights.sum()
            ticking = {location: self._noted(location) for location in list(self._waiting)}
            now = [({name: rows[name] for name in (*names, PLAYING)}, weights) for rows, weights in ticking.values()]
            playing = sum(weights.sum() for _, weights in now)
            columns, weights = _merged(now + stopped) if now or stopped else ({}, np.zeros(0))
            over = unseen + sum(weights.sum() for _, weights in stopped)
            yield Tick(as_chance(playing, over), columns, weights, self._missing)
            for location, (columns, weights) in ticking.items():
                self._go_on(location, columns, [], weights)

    def shares(self, weights: Array, first: Array, count: Array, chances: Array) -> tuple[Array, Array, Array]:
        """Divides each row's weight among its outcomes: the row, the outcome and the weight of each part."""
        self._spend(int(count.sum()))
        rows, outcomes = np.arange(len(weights)).repeat(count), runs(first, count)
        parts = weights[rows] * chances[outcomes]
        kept = parts.nonzero()[0]
        return rows[kept], outcomes[kept], parts[kept]

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > self._allowed:
            raise TooLarge(f"its ticks have more than {self._allowed:,} moves between states")

    def _until_tick(self, playing: float) -> None:
        between = [location for location in self._control.locations if location.kind not in ("track", "end")]
        for _ in range(self.budget.rounds):
            for location in (location for location in between if location in self._waiting):
                self._visit(location, *_merged(self._waiting.pop(location)))
            left = sum(weights.sum() for location in between for _, weights in self._waiting.get(location, ()))
            if left <= NEGLIGIBLE * playing:
                self._missing = TAIL if left else self._missing
                self._waiting = {location: rows for location, rows in self._waiting.items() if location not in between}
                return
        raise TooLarge(f"play can go on for more than {self.budget.rounds:,} rounds without a tick")

    def _variables(self, location: Location, columns: Columns) -> list[Any]:
        return [*self._walk.free, *(columns[str(place)] for place in range(len(location.variables)))]

    def _noted(self, location: Location) -> Rows:
        """The rows that wait at a tick, with its values in place of those of the tick before."""
        places = [str(place) for place in range(len(location.variables))]
        parts = [({name: rows[name] for name in places}, weights) for rows, weights in self._waiting.pop(location)]
        columns, weights = _merged(parts)
        shown = location.statement.values
        values = location.code([one.value for one in shown.values()])(*self._variables(location, columns))
        noted = {name: spread(value, len(weights)) for name, value in zip(shown, values, strict=True)}
        return columns | noted | {PLAYING: np.ones(len(weights), bool)}, weights

    def _visit(self, location: Location, columns: Columns, weights: Array) -> None:
        size, given = len(weights), self._variables(location, columns)
        if location.kind == "roll":
            table = self._tables[location.statement.table]
            first, count = (spread(one, size) for one in table.rows(location.question(*given), size))
            rows, outcomes, weights = self.shares(weights, first, count, table.chances)
            self._missing = TAIL if table.is_cut else self._missing
            outputs = [column[outcomes] for column in table.columns]
        elif location.kind == "choose":
            choose = location.statement
            state = location.code([one.value for one in choose.seen.values()])(*given)
            chances = self._strategy.chances(choose, list(state), size)
            width = chances[0].size
            rows, picks, weights = self.shares(weights, np.arange(size) * width, np.full(size, width), chances.ravel())
            outputs = [pick.astype(np.int64) for pick in np.unravel_index(picks % width, chances.shape[1:])]
        else:
            rows, outputs = np.arange(size), []
        self._go_on(location, take(columns, rows), outputs, weights)

    def _go_on(self, location: Location, columns: Columns, outputs: list[Array], weights: Array) -> None:
        given = [*self._variables(location, columns)[len(self._walk.free) :], *outputs]
        last = {name: column for name, column in columns.items() if not name.isdigit()}
        for target, rows, _, state in self._walk.onward(location, given, len(weights), [], through=False):
            these = slice(None) if rows is None else rows
            arriving = {str(place): column for place, column in enumerate(state)} | take(last, these)
            self._waiting.setdefault(target, []).append((arriving, weights[these]))


def _merged(parts: Sequence[Rows]) -> Rows:
    return merge(stack([columns for columns, _ in parts]), np.concatenate([weights for _, weights in parts]))
