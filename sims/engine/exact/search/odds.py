"""The odds of the cells that share a graph: a row for each outcome, and a column for each way that the cells roll."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.search.foresight import Foresight
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.outcomes import Listing, Outcomes, by_weight, each_outcome
from sims.engine.exact.search.walk import Arrival, Lookup, Walk
from sims.engine.model.arithmetic.evaluation import Code
from sims.engine.model.arithmetic.nodes import kind_of
from sims.engine.model.program import Subprogram, Weights
from sims.errors import TooLarge
from sims.rows import Array, group, spread


class Odds:
    def __init__(self, walk: Walk, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> None:
        self.walk, self.tables, self.budget = walk, tables, budget
        stand_ins = walk.control.odds
        examples, self.column = group([inputs[name] for name in stand_ins], size)  # each cell's
        self.width = len(examples)
        self._inputs = {variable: inputs[name][examples] for name, variable in stand_ins.items()}
        self._rolls: dict[Location, tuple[Outcomes, Code]] = {}
        self._foresights: dict[Location, Foresight] = {}

    def rows(self, location: Location, columns: Sequence[Array], size: int) -> tuple[Outcomes, Any, Any]:
        """The table of a roll, and for each of these states where its outcomes begin there and how many they are."""
        table, keys = self._rolls[location] = self._rolls.get(location) or self._roll(location)
        values = keys(*self.walk.free, *columns)
        if location in self._foresights:
            self._foresights[location].look_ahead(values, size)
        return table, *table.rows(values, size)

    def _roll(self, location: Location) -> tuple[Outcomes, Code]:
        """A roll's table, and what works out its keys."""
        roll, swept = location.statement, self.walk.control.swept_rolls
        if location in swept:
            return self._by_column(location)
        if isinstance(roll.table, Weights) and any(kind_of(key) != "b" for key in roll.keys):
            return Outcomes(by_weight, as_quick=True), location.question
        if isinstance(roll.table, Subprogram) and not roll.table.solved and location.loop:
            self._foresights[location] = Foresight(self.tables(roll.table), roll.keys)
        return self.tables(roll.table), location.question

    def transitions(self, location: Location, columns: Sequence[Array], size: int) -> tuple[list[Array], int]:
        """A row for each transition of some states, with their variables and then its outputs; and how many."""
        if location.kind == "roll":
            outcome, rolled = self.walk.rolled(columns, size, *self.rows(location, columns, size))
            return rolled, len(outcome)
        if location.kind == "choose":
            rows, picks, _ = self.walk.options(location, columns, size)
            return [*(column[rows] for column in columns), *picks], len(rows)
        return list(columns), size

    def arrivals(self, location: Location, columns: Sequence[Array], size: int) -> list[Arrival]:
        """Where the transitions of some states lead."""
        return list(self.walk.onward(location, *self.transitions(location, columns, size), []))

    def _by_column(self, location: Location) -> tuple[Outcomes, Code]:
        """A table of all that any cell can roll, and its keys: the parts of the roll's own that the state decides."""
        roll, parts = location.statement, self.walk.control.swept_rolls[location]
        keys = Code([*location.free, *self._inputs, *parts.variables], parts.rest)

        def for_each_column(known: list[Array], size: int) -> list[Any]:
            inputs = (np.tile(column, size) for column in self._inputs.values())
            return keys(*self.walk.free, *inputs, *(column.repeat(self.width) for column in known))

        table = self.tables(roll.table)
        return Outcomes(lambda known, size: self._listed(table, for_each_column, known, size)), location.code(
            parts.values
        )

    def _listed(
        self, table: Outcomes, keys: Callable[[list[Array], int], list[Any]], known: list[Array], size: int
    ) -> Listing:
        pairs = size * self.width
        self.check(pairs)
        first, count = (spread(one, pairs) for one in table.rows(keys(known, size), pairs))
        self.check(int(count.sum()))
        outcome = each_outcome(first, count, pairs)
        key, column = np.divmod(np.arange(pairs).repeat(count), self.width)
        values = [one.take(outcome) for one in table.columns]
        examples, rows = group([key, *values], len(outcome))
        self.check(len(examples) * self.width)
        odds = np.bincount(rows * self.width + column, table.chances.take(outcome), len(examples) * self.width)
        cut = np.bincount(rows, table.cut.take(outcome)) > 0 if table.is_cut else None
        return Listing(np.bincount(key[examples]), [one[examples] for one in values], odds.reshape(-1, self.width), cut)

    def check(self, entries: int) -> None:
        if entries > min(self.budget.edges, 10_000_000):
            raise TooLarge("its cells roll too differently to be solved together")
