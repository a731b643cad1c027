"""The exact answers for one cell, which may share its graphs with others."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.distributions.convolution import Convolved
from sims.engine.exact.distributions.solved import Solved
from sims.engine.exact.search.race import race
from sims.engine.exact.solving.cell_graphs import taken
from sims.engine.exact.solving.shared import Shared, SizeCheck, inputs_of
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.cells import Cells
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.results.endings import Endings
from sims.errors import TooLarge

Solution: TypeAlias = Solved | Convolved


class Exact:
    """The exact answer for one cell, from as many Markov chains as its questions turn out to need."""

    def __init__(self, shared: Shared, row: int = 0) -> None:
        self.shared, self.row = shared, row
        self._solutions: dict[Any, Solution | None] = {}

    @staticmethod
    def of(procedure: Procedure, budget: Budget, size_check: SizeCheck | None = None) -> "Exact":
        cells, compiled = Cells.listed(procedure, [{}]), procedure.compiled()
        return Exact(Shared(cells, compiled, inputs_of(procedure, compiled), Tables(budget), size_check))

    def __reduce__(self) -> tuple[Any, ...]:
        return Exact.of, (self.shared.cells.procedure(self.row), self.shared.tables.budget, self.shared.size_check)

    def solution(self, tallies: frozenset[str], variables: frozenset[str]) -> Solution:
        shared, known = self.shared, self._solutions
        for solution in known.values():
            if solution and _serves(solution, tallies, variables):
                return solution
        wanted = shared.wanted(tallies, variables)
        if shared.convolves(wanted):
            if (model := shared.compiled.model(wanted)) not in known:
                found = race(model, taken(shared.inputs, np.array([self.row])), shared.tables.__getitem__)
                known[model] = Convolved(found) if found else None
            if (convolved := known[model]) and _serves(convolved, tallies, variables):
                return convolved
            if len(shared.cells) > 1:
                self.shared, self.row = shared.take(np.array([self.row])), 0
        graphs = self.shared.graphs(wanted)
        chain = known[graphs] = known.get(graphs) or Solved(*graphs.chain(self.row))
        return chain

    def begin(self, measures: Iterable[Measure]) -> None:
        """Solves for the first of these that is not too large. If all are, it raises that."""
        reason = None
        for measure in (measure for measure in measures if not measure.fixed):
            try:
                self.solution(measure.tallies, measure.variables)
                return
            except TooLarge as error:
                if reason is None and not self.shared.hopeless(self.shared.wanted(measure.tallies, measure.variables)):
                    self.solution(frozenset(), frozenset())  # if play itself is too large, there is no need to go on
                reason = reason or error
        if reason:
            raise reason

    def solver(self, measure: Measure) -> str:
        """How a measure is worked out, in the field's words."""
        if measure.fixed:
            return "arithmetic"
        solution = self.solution(measure.tallies, measure.variables)
        if isinstance(solution, Convolved):
            return "convolution"
        return "Markov chain" if solution.graph.mover is None else "best play"

    def endings(self, tallies: frozenset[str], variables: frozenset[str], depth: int | None = None) -> Endings:
        return self.solution(tallies, variables).endings(tallies, variables, depth)

    def moment(self, measure: Measure, spread: bool) -> float | None:
        return self.solution(measure.tallies, measure.variables).moment(measure, spread)

    def far_quantile(self, measure: Measure, share: float) -> tuple[float, float] | None:
        solution = self.solution(measure.tallies, measure.variables)
        return solution.far_quantile(measure, share) if isinstance(solution, Solved) else None

    def summed(self, measure: Measure, condition: Measure | None) -> tuple[Solved, Measure, Measure | None] | None:
        tallies, variables = Measure.columns([measure, condition] if condition else [measure])
        solution = self.solution(tallies, variables) if len(tallies) > 1 else None
        return solution.summed(measure, condition) if isinstance(solution, Solved) else None

    def given(self, condition: Measure) -> "Exact | None":
        if condition.tallies or condition.fixed:
            return None
        given = _Given(self, condition)
        return given if given.solves(frozenset(), frozenset()) else None


def _serves(solution: Solution, tallies: frozenset[str], variables: frozenset[str]) -> bool:
    if isinstance(solution, Convolved):
        return tallies <= solution.race.tallies.keys() and variables <= solution.race.ends.keys()
    return tallies <= set(solution.graph.gains) and variables <= solution.graph.states.keys()


class _Given(Exact):
    """Only the play that meets a condition on the last state."""

    def __init__(self, whole: Exact, condition: Measure) -> None:
        super().__init__(whole.shared, whole.row)
        self.whole, self.condition = whole, condition

    def __reduce__(self) -> tuple[Any, ...]:
        return _Given, (self.whole, self.condition)

    def solves(self, tallies: frozenset[str], variables: frozenset[str]) -> Solution | None:
        whole = self.whole.solution(tallies, variables | self.condition.variables)
        if whole not in self._solutions:
            self._solutions[whole] = whole.given(self.condition)
        return self._solutions[whole]

    def solution(self, tallies: frozenset[str], variables: frozenset[str]) -> Solution:
        if (found := self.solves(tallies, variables)) is None:
            raise TooLarge("its condition cannot be followed in play that may never end")
        return found
