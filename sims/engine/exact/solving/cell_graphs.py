"""One model for many values of its inputs: which of them share a graph, and the Markov chain of each."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.exact.best_play.following import at_once, followed
from sims.engine.exact.best_play.induction import Induction
from sims.engine.exact.best_play.play import Play
from sims.engine.exact.budget import Budget
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import OPPONENT, PLAYER, Graph, Objective
from sims.engine.exact.graphs.scc import ALL, Components
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.explorer import explore
from sims.engine.exact.search.walk import Lookup
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.blocks import has_any
from sims.engine.model.program import OBJECTIVE, Choose, Model
from sims.errors import OddsmithError
from sims.rows import Array, runs


def varied_in(model: Model, inputs: Mapping[str, Any]) -> list[str]:
    """The model's inputs that are columns."""
    return [name for name in model.inputs if isinstance(inputs[name], np.ndarray)]


def taken(inputs: Mapping[str, Any], rows: Array) -> dict[str, Any]:
    """The inputs of some cells. One on which they agree is a plain number."""
    if len(rows) == 1:
        return {name: value.item(rows[0]) if isinstance(value, np.ndarray) else value for name, value in inputs.items()}
    columns = {name: value[rows] for name, value in inputs.items() if isinstance(value, np.ndarray)}
    return {**inputs} | {name: one.item(0) if (one == one[0]).all() else one for name, one in columns.items()}


def sharing(model: Model, inputs: Mapping[str, Any]) -> ControlFlow:
    """The control flow in which cells with these inputs differ, as far as they can, only in their odds and start."""
    return ControlFlow.of(model, frozenset(varied_in(model, inputs)), as_odds=True)


def budget_for(model: Model, budget: Budget) -> Budget:
    """Best play cannot be sampled instead, so it has the whole budget in place of the usual one."""
    return budget.widened() if has_any(model.body, Choose) else budget


class CellGraphs:
    """The graph of `size` cells. An input is a number, or a column with a row for each cell."""

    def __init__(self, model: Model, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> None:
        self.model, self.inputs, self.size = model, inputs, size
        control, self._budget = sharing(model, inputs), budget_for(model, budget)
        self.space = explore(control, inputs, size, tables, self._budget)
        self.graph = self.space.graph
        self._solved: tuple[Any, Graph, Equations] | None = None
        self._induced: tuple[Any, Induction] | None = None
        self._for_every_start: dict[Any, bool] = {}  # whether one best play serves them all, by odds and objective

    def chain(self, row: int) -> tuple[Graph, Array, Equations]:
        """A cell's graph, the probability of each first state, and its equations at best play."""
        space, graph = self.space, self.graph
        if len(graph.starts) > 8 and not space.walk.control.has_loop:
            graph = _reached(graph, graph.starts[space.start[row]][0])
            chances, start = graph.chances(), graph.start(0)
            if graph.mover is None:
                return graph, start, Equations(graph, chances)
            return graph, start, self._best(graph, chances, start, row).equations
        if graph.mover is not None and (first := self._first_pass(row)).proved and not len(first.shares):
            way = graph.starts[space.start[row]]
            graph = at_once(first, way) or followed(graph, first.odds, first.picks, way)[0]
            graph.objective = Objective(self._rates(row), _final(graph)[graph.ended], first.values[way[0]])
            if self.size == 1:  # no other cell will want its room
                self._induced = None
                del first
            return graph, graph.start(0), Equations(graph, Coded.odds(graph, 0), later=True, budget=self._budget)
        played, equations = self.solved(row)
        return played, graph.start(space.start[row]), equations

    def solved(self, row: int) -> tuple[Graph, Equations]:
        """The whole graph and its equations. Neighbouring cells share them if they differ only in their start."""
        space, graph, key = self.space, self.graph, self.way_of_playing(row)
        if self._solved is None or self._solved[0] != key:
            if graph.mover is None:
                odds = Coded.odds(graph, space.column[row])
                self._solved = key, space.played(odds), Equations(graph, odds, budget=self._budget)
            else:
                play = self.play(row)
                played = space.played(play.chances)
                if play.components.trap is None and np.isfinite(means := play.values[: len(graph.starts)]).all():
                    played.objective = Objective(self._rates(row), play.final[graph.ended], means.copy())
                self._solved = key, played, play.equations
        return self._solved[1:]

    def way_of_playing(self, row: int) -> tuple[Any, ...]:
        """Cells for which this is equal have the same probability on every transition."""
        if self.graph.mover is None:
            return (self.space.column[row],)
        way = self.space.column[row], *self._rates(row).values()
        if way not in self._for_every_start:
            # With loops, one cell's start may lead to play that has no best. Then each is solved on its own.
            is_shared = self.size > 2 * self.space.odds.width
            self._for_every_start[way] = self._is_acyclic or (is_shared and self._first_pass(row).proved)
        return way[0], 0 if self._for_every_start[way] else self.space.start[row], *way[1:]

    def has_ties_at_zero(self) -> bool:
        """Whether any cell has a choice whose best options are worth exactly 0, so the least thing would decide."""
        graph = self.graph
        if graph.mover is None:
            return False
        is_turn = (graph.mover == PLAYER) | (graph.mover == OPPONENT)
        for row in {(self.space.column[row], *self._rates(row).values()): row for row in range(self.size)}.values():
            first = self._first_pass(row)
            states = np.flatnonzero(is_turn & (first.values == 0))
            moves = runs(graph.first[states], graph.degree[states])
            tied = states.repeat(graph.degree[states])[first.values[graph.target[moves]] == -first.reward.at(moves)]
            if (tied[1:] == tied[:-1]).any():
                return True
        return False

    @cached_property
    def _is_acyclic(self) -> bool:
        return len(self.graph.starts) > 1 and Components(self.graph, ALL).acyclic

    def play(self, row: int) -> Play:
        graph, first = self.graph, self._first_pass(row)
        if first.proved:
            return Play.proved(first)
        start = graph.start(self.space.start[row])
        return self._best(graph, graph.chances(self.space.column[row]), start, row, first)

    def _first_pass(self, row: int) -> Induction:
        from sims.engine.exact.best_play.two_player import first_pass

        graph, column, rates = self.graph, self.space.column[row], self._rates(row)
        if self._induced is None or self._induced[0] != (column, rates):
            coded = Coded.odds(graph, column), Coded.reward(graph, rates)
            self._induced = (column, rates), first_pass(graph, *coded, _final(graph))
        return self._induced[1]

    def _best(self, graph: Graph, chances: Array, start: Array, row: int, first: Induction | None = None) -> Play:
        from sims.engine.exact.best_play.two_player import best_play

        return best_play(graph, chances, _final(graph), graph.reward(self._rates(row)), start, first)

    def _rates(self, row: int) -> dict[str, float]:
        if (aim := self.model.aim) is None:
            raise OddsmithError("The rules have a choice but no objective, so there is no best play.")
        inputs = {
            variable: value[row] if isinstance(value := self.inputs[name], np.ndarray) else value
            for name, variable in self.model.inputs.items()
        }
        return dict(zip(aim, map(float, evaluated(list(aim.values()), inputs)), strict=True))


def _final(graph: Graph) -> Array:
    """What each end is worth. The search numbers the ends last."""
    values, ends = np.zeros(len(graph)), slice(graph.first.searchsorted(graph.first[-1]), None)
    values[ends] = graph.states[OBJECTIVE][ends] if OBJECTIVE in graph.states else 0
    return values


def _reached(graph: Graph, start: Array) -> Graph:
    """The part of a graph without loops that play comes to from one state, in time that depends only on that part."""
    layers = [start]
    while len(layers[-1]):
        layers.append(np.unique(graph.target[runs(graph.first[layers[-1]], graph.degree[layers[-1]])]))
    states = np.unique(np.concatenate(layers))
    part = graph.part(states, states.searchsorted, [(start, np.ones(1))])
    cut, options = (None if rows is None else rows[part.outcome] for rows in (part.cut, part.options))
    return replace(part, outcome=np.arange(len(part.target)), odds=part.odds[part.outcome], cut=cut, options=options)
