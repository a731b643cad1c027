"""Best play of a model, to be looked up state by state."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.exact.best_play.play import Play
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Number, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.compiled import Wanted
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import Choose, Model
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, runs, spread


class Strategy:
    """A model's graph for some values of its inputs, and best play on it."""

    def __init__(self, model: Model, inputs: Mapping[str, Any], budget: Budget, tables: Tables | None = None) -> None:
        self._graphs = CellGraphs(model, inputs, 1, (tables or Tables(budget)).__getitem__, budget)
        self.space, self.graph = self._graphs.space, self._graphs.graph
        self.choices = [location for location in self.space.locations if location.kind == "choose"]

    @staticmethod
    def of(procedure: Procedure, budget: Budget, tables: Tables | None = None) -> "Strategy":
        """With no more in its state than play needs."""
        compiled = procedure.compiled()
        return Strategy.of_either_model(compiled.least_model, Wanted(), inputs_of(procedure, compiled), budget, tables)

    @staticmethod
    def of_either_model(
        model: Callable[[Wanted], Model],
        wanted: Wanted,
        inputs: Mapping[str, Any],
        budget: Budget,
        tables: Tables | None = None,
    ) -> "Strategy":
        """If a part of the rules is too large for a table, or may never end, its states join the graph instead."""
        with suppress(TableTooLarge):
            return Strategy(model(wanted), inputs, budget, tables)
        return Strategy(model(replace(wanted, subprograms=False)), inputs, budget, tables)

    @cached_property
    def play(self) -> Play:
        return self._graphs.play(0)

    @cached_property
    def played(self) -> Array:
        """The probability of each transition at best play."""
        return self.graph.chances() if self.graph.mover is None else self.play.chances

    @property
    def value(self) -> float:
        """The mean of what the player makes as high as it can be."""
        start = self.graph.start(0)
        return float(start[start > 0] @ self.play.values[start > 0])

    def places(self, choose: Choose) -> list[tuple[Number, ...]]:
        """The state at a choice, as expressions of the model's variables. Empty if play cannot come to it."""
        return [self.space.walk.control.in_model(location) for location in self._locations(choose)]

    def chances(self, choose: Choose, columns: list[Any], size: int) -> Array:
        """For rows of that state, the probability of each option: by the player's, and then the opponent's if any."""
        location = self._locations(choose)[0]
        state = [as_kind(spread(one, size), kept.kind) for one, kept in zip(columns, location.variables, strict=True)]
        states = self.space.find(location, state, size)
        found = self.by_option(location, states[states >= 0], self.played, 0.0)
        if len(found) == size:
            return found
        # Only a roll beyond the table of its dice leads off the graph. There the first open option is taken.
        chances, (rows, picks, _) = np.zeros((size, *found.shape[1:])), self.space.walk.options(location, state, size)
        firsts = rows.searchsorted(np.arange(size))
        chances[(np.arange(size), *(pick[firsts] for pick in picks))] = 1
        chances[states >= 0] = found
        return chances

    def by_option(self, location: Location, states: Array, values: Array, closed: float) -> Array:
        """A value for each transition of some states at a choice, as a table with a place for every option."""
        graph, sides = self.graph, location.statement.sides
        table = np.full((len(states), *(len(side.open) for side in sides)), closed)
        if len(states):
            assert graph.options is not None
            moves = runs(graph.first[states], graph.degree[states])
            rows = np.arange(len(states)).repeat(graph.degree[states])
            table[(rows, *graph.options[graph.outcome[moves]].T[: len(sides)])] = values[moves]
        return table

    def _locations(self, choose: Choose) -> list[Location]:
        return [one for one in self.choices if one.statement.sides[0].output is choose.sides[0].output]


def out_of_reach(procedure: Procedure, reason: TooLarge | str) -> OddsmithError:
    return OddsmithError(
        f"Best play is out of reach for {procedure.name}: {str(reason).rstrip('.')}. State a policy to play instead."
    )


def as_written(number: Number) -> Number:
    """An expression of a model's variables, in terms of those that the rules were written with."""
    while made := {one: one.meaning for one in variables_of(number) if one.meaning is not None}:
        number = Substitution(made)(number)
    return number
