"""Solves a model without its limit on the rounds, where play as good as never comes to that limit.

With T for the rounds that play lasts, the chance that T reaches n is at most E[C(T, k)] / C(n, k), for any k (Markov's
inequality). Each of those binomial moments is one more solve of the chain's equations; with choices, it is at most what
the policy that makes it greatest gets. What the limit would have changed is then carried like the tail of a die
that explodes.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.exact.best_play.induction import PROVING, Induction
from sims.engine.exact.budget import Budget
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import PLAYER, CodedGains, Graph
from sims.engine.exact.graphs.paths import longest
from sims.engine.exact.graphs.scc import ALL, Components, unsigned
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.scouting import SOON, is_fading
from sims.engine.exact.search.walk import Lookup, Walk
from sims.engine.exact.solving.cell_graphs import CellGraphs, budget_for, sharing
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.program import FAR_LIMIT, LIMITED, Unlimited
from sims.errors import OddsmithError
from sims.rows import Array

NEGLIGIBLE = 1e-17  # the chance of coming to the limit
MOST_MOMENTS = 200
VERY_FAR = 2000  # rounds, which no rule is likely to mean


class WithoutLimit:
    """For `size` cells. An input is a number, or a column with a row for each cell."""

    def __init__(self, rules: Unlimited, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> None:
        self._model, self._inputs, self._size, self._tables = rules.model, inputs, size, tables
        values = {variable: inputs[name] for name, variable in rules.model.inputs.items()}
        self._limit = int(np.min(evaluated([rules.rounds], values)[0]))  # the nearest serves for all
        self.is_far = self._limit >= FAR_LIMIT
        # A state that still grows at the limit would be held back only by that.
        rounds = min(budget.rounds, max(self._limit // budget.native_rounds, FAR_LIMIT))
        native = min(budget.native_rounds, 2 * self._limit // rounds)
        self._budget = replace(budget_for(rules.model, budget), rounds=rounds, native_rounds=native, hasty=False)

    def is_preferred(self) -> bool:
        """To the model with the limit, even if that would fit."""
        if self._budget.strict or not self._seems_safe() or self.graphs is None:
            return False
        # However unlikely the limit is, it may be all that there is to play for, as in holding out until then.
        return not (self.graphs.graph.overruns and self.graphs.has_ties_at_zero())

    def _seems_safe(self) -> bool:
        """Whether the limit is likely to be only for safety, by a look that costs little."""
        if not self.is_far or self._limit >= VERY_FAR:
            return self.is_far
        control = sharing(self._model, self._inputs)
        odds = Odds(Walk(control, self._inputs), self._inputs, self._size, self._tables, self._budget)
        try:
            return is_fading(odds, [self._inputs[name] for name in control.varied], max(SOON, self._limit // 8))
        except OddsmithError:
            return False

    @cached_property
    def graphs(self) -> CellGraphs | None:
        """None if the limit matters in any cell. Also if play goes wrong, as it may only beyond the limit."""
        if not self.is_far:
            return None
        try:
            graphs = CellGraphs(self._model, self._inputs, self._size, self._tables, self._budget)
            graph, columns = graphs.graph, graphs.space.column
            if _most_rounds(graph) >= self._limit:  # otherwise nothing is cut, and what is never stays so
                graph.overruns, graph.cut = True, np.zeros(len(graph.odds), bool) if graph.cut is None else graph.cut
                graph.cut[graph.outcome[: graph.first[len(graph.starts)]]] = True  # all play begins with one of these
                if not all(self._ends_in_time(graphs, np.flatnonzero(columns == one)) for one in np.unique(columns)):
                    return None
        except OddsmithError:
            return None
        assert isinstance(graph.gains, CodedGains)
        del graph.gains.amounts[LIMITED]
        return graphs

    def _ends_in_time(self, graphs: CellGraphs, rows: Array) -> bool:
        """For cells with the same odds."""
        next_moments = (_by_equations if graphs.graph.mover is None else _by_longest_play)(graphs, rows[0])
        starts, moments, bounds = graphs.space.start[rows], np.ones(len(graphs.graph)), np.ones(len(rows))
        for order in range(min(self._limit, MOST_MOMENTS)):
            # Divided by C(n, k) as they go, or they would overflow.
            moments = next_moments(moments) * ((order + 1) / (self._limit - order))
            before, bounds = bounds, moments[starts]
            if not (bounds <= np.maximum(before, NEGLIGIBLE)).all() or bounds.max() <= NEGLIGIBLE:
                break
        return bool(bounds.max() <= NEGLIGIBLE)


def _most_rounds(graph: Graph) -> float:
    """That any play from any start can last."""
    starts, every = np.arange(len(graph)) < len(graph.starts), np.ones(len(graph.target), bool)
    return float(longest(graph, every, Components(graph, ALL), graph.gain(LIMITED), starts).max())


def _by_equations(graphs: CellGraphs, row: int) -> Callable[[Array], Array]:
    """What gives each state's next moment from the last ones. It is infinite if play may never end."""
    graph, equations = graphs.solved(row)
    counting = Matrix(*unsigned(graph), equations.chances * graph.gain(LIMITED))
    return lambda moments: equations.values(counting.times(moments)) if equations.trap is None else moments + np.inf


def _by_longest_play(graphs: CellGraphs, row: int) -> Callable[[Array], Array]:
    """The same with choices, all of which are made so as to make it greatest."""
    graph = graphs.graph
    assert graph.mover is not None
    together, odds = replace(graph, mover=np.minimum(graph.mover, PLAYER)), Coded.odds(graph, graphs.space.column[row])

    def next_moments(moments: Array) -> Array:
        reward = Coded.each(graph.gain(LIMITED) * moments[graph.target])
        most = Induction(together, odds, reward, np.zeros(len(graph)), PROVING)
        return most.values if most.proved else moments + np.inf

    return next_moments
