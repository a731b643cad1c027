"""A graph together with what its states mean in the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.scc import reachable
from sims.engine.exact.search.found import Found
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.walk import Arrival, Walk
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.evaluation import Code
from sims.engine.model.arithmetic.nodes import Number, bounds_of, variables_of
from sims.engine.model.program import Named
from sims.rows import Array, Columns, group, runs, spread


@dataclass(eq=False)
class StateSpace:
    graph: Graph
    column: Array  # each cell's column of the graph's odds
    start: Array  # which of the graph's starts each cell has
    walk: Walk
    odds: Odds
    found: Found

    @property
    def locations(self) -> list[Location]:
        """Those that can have states."""
        return list(self.found.places)

    def at(self, location: Location) -> tuple[Array, list[Array]]:
        """The states of a location, and the values of its variables."""
        return self.found.at(location)

    def find(self, location: Location, columns: Sequence[Array], size: int) -> Array:
        """The state for each row of a location's variables, or -1."""
        if location not in self._kept:
            self._kept[location] = self.at(location)
        states, known = self._kept[location]
        for place, column in enumerate(columns):
            near = ((column.min() <= known[place]) & (known[place] <= column.max())).nonzero()[0]
            states, known = states.take(near), [one.take(near) for one in known]
        examples, sets = group(map(np.append, known, columns), len(states) + size)
        by_set = np.full(len(examples), -1)
        by_set[sets[: len(states)]] = states
        return by_set.take(sets[len(states) :])

    @cached_property
    def _kept(self) -> dict[Location, tuple[Array, list[Array]]]:
        return {}

    def read(self, location: Location, shown: Mapping[str, Named]) -> tuple[Array, Columns]:
        """The states of a location, and in each some values of its statement."""
        states, columns = self.at(location)
        values = location.code([one.value for one in shown.values()])(*self.walk.free, *columns)
        return states, {name: spread(value, len(states)) for name, value in zip(shown, values, strict=True)}

    def tracked(self) -> tuple[Array, Columns]:
        """The states that are ticks of time, and the values that are tracked in each."""
        parts = [self.read(one, one.statement.values) for one in self.locations if one.kind == "track"]
        names = dict.fromkeys(name for _, values in parts for name in values)
        columns = {
            name: np.concatenate([values.get(name, np.full(len(states), np.nan)) for states, values in parts])
            for name in names
        }
        return np.concatenate([np.zeros(0, np.int32), *(states for states, _ in parts)]), columns

    def played(self, chances: Array | Coded) -> Graph:
        """The graph, able to say where play stands if it never ends when transitions have these probabilities."""
        graph = replace(self.graph, standing=partial(self._standing, chances))
        vars(graph).update({name: vars(self.graph)[name] for name in vars(self.graph).keys() - vars(graph).keys()})
        return graph

    def _standing(self, odds: Array | Coded, states: Array) -> tuple[Columns, Columns]:
        """The hull of what the ends would be if play were stopped when it next goes round its outermost loop."""
        graph, (stops, low, high) = self.graph, self._stops
        chances = odds.whole() if isinstance(odds, Coded) else odds
        least, most = np.full((2, len(graph), len(graph.states)), np.inf) * np.array([1, -1])[:, None, None]
        possible = (chances > 0) & reachable(graph, chances, np.bincount(states, minlength=len(graph)))[graph.source]
        last, through = possible & stops, np.flatnonzero(possible & ~stops)
        np.minimum.at(least, graph.source[last], low[last])
        np.maximum.at(most, graph.source[last], high[last])
        while True:
            before = least.copy(), most.copy()
            np.minimum.at(least, graph.source[through], least[graph.target[through]])
            np.maximum.at(most, graph.source[through], most[graph.target[through]])
            if np.array_equal(before[0], least) and np.array_equal(before[1], most):
                break
        found: tuple[Columns, Columns] = {}, {}
        for place, (name, end) in enumerate(self.walk.control.model.ends.items()):
            known = least[states, place] <= most[states, place]
            for side, values in enumerate((least, most)):
                found[side][name] = np.where(known, values[states, place], float(bounds_of(end)[side]))
        return found

    @cached_property
    def _stops(self) -> tuple[Array, Array, Array]:
        """Which transitions go round an outermost loop, and the least and the most of each end if they did not."""
        graph = self.graph
        stops = np.zeros(len(graph.target), bool)
        low, high = np.zeros((2, len(stops), len(graph.states)))
        for location in self.locations:
            states, columns = self.at(location)
            if location.loop is None or not len(states):
                continue
            transitions = runs(graph.first[states], graph.degree[states])
            columns, _ = self.odds.transitions(location, columns, len(states))
            passed: list[Arrival] = [(location, None, len(transitions), columns)]
            passed += [
                one for one in self.walk.onward(location, columns, len(transitions), []) if not one[0].holds_states
            ]
            for here, some, size, values in passed:
                if here.flow.stopped is not None:
                    test, *ends = self._bounded(here, here.flow.stopped(), values)
                    may = spread(test.high > 0, size)
                    chosen = (transitions if some is None else transitions[some])[may]
                    stops[chosen] = True
                    for place, end in enumerate(ends):
                        low[chosen, place], high[chosen, place] = (
                            spread(end.low, size)[may],
                            spread(end.high, size)[may],
                        )
        return stops, low, high

    def _bounded(self, location: Location, numbers: Sequence[Number], columns: Sequence[Array]) -> list[Bounds]:
        """Bounds on expressions that may read variables which the state does not have."""
        given = [*location.free, *location.variables, *location.outputs]
        found = []
        for number in numbers:
            lost = list(variables_of(number).difference(given))
            try:
                values: list[Any] = [*self.walk.free, *columns, *(Bounds(one.low, one.high) for one in lost)]
                found.append(Bounds.of(Code([*given, *lost], [number])(*values)[0]))
            except (TypeError, AttributeError):
                found.append(Bounds(*bounds_of(number)))
        return found
