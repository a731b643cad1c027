"""The exact answers for cells whose rules compile alike. A graph is found when a question first needs it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from sims.engine.exact.budget import Boundless, Budget, FarTooLarge, StillGrowing, TooManyEnds
from sims.engine.exact.distributions.family import Part
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.search.pushing import as_one_roll, may_be_cut_off
from sims.engine.exact.search.race import is_race, race
from sims.engine.exact.solving.cell_graphs import CellGraphs, sharing, taken, varied_in
from sims.engine.exact.solving.likeness import holds_all
from sims.engine.exact.solving.recall import searched
from sims.engine.exact.solving.rounds import with_rounds_apart
from sims.engine.exact.solving.tables import Tables, TooManyStarts
from sims.engine.exact.solving.unlimited import WithoutLimit
from sims.engine.model.arithmetic.evaluation import as_kind, evaluated
from sims.engine.model.arithmetic.nodes import variables_of
from sims.engine.model.blocks import walk
from sims.engine.model.cells import Cells
from sims.engine.model.compiled import Compiled, Wanted
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import Loop, Model
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, grouped

SizeCheck: TypeAlias = Callable[[Wanted], TooLarge | None]  # why a graph would be far too large, if that is plain

SMALL = 300_000  # transitions for each cell, up to which a loop of so many rounds stays in the graph
CONVOLVING = 1000  # what it costs to convolve one cell, in transitions of a graph
FEWEST_RACES = 12  # cells, for which finding a graph may pay


def inputs_of(procedure: Procedure, compiled: Compiled) -> dict[str, Any]:
    """The value of each input, as the kind of number that the rules were compiled for."""
    kinds = {"b": bool, "i": int, "f": float}
    return {name: kinds[variable.kind](procedure[name]) for name, variable in compiled.inputs.items()}


class Shared:
    """Cells with one `Compiled`. An input is a number, or a column with a row for each cell.

    `size_check` judges one of the cells. If it says that a graph would be far too large, none is sought.
    """

    def __init__(
        self,
        cells: Cells,
        compiled: Compiled,
        inputs: dict[str, Any],
        tables: Tables,
        size_check: SizeCheck | None = None,
    ) -> None:
        self.cells, self.compiled, self.inputs = cells, compiled, inputs
        self.tables, self.size_check = tables, size_check
        self._graphs: dict[Model, CellGraphs | TooLarge] = {}
        self._measures: dict[str, Measure] = {}
        self._hurried: set[Model] = set()  # those whose search was given up early
        self._for_races: dict[Model, CellGraphs | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _compiled_again, (self.cells.trimmed(), self.inputs, self.tables.budget, self.size_check)

    @property
    def transitions(self) -> int:
        """Of the graphs that have been found so far. One that proved too large counts as all that it was allowed."""
        most = self.tables.budget.edges
        return sum(most if isinstance(one, TooLarge) else len(one.graph.target) for one in self._graphs.values())

    def take(self, rows: Array) -> "Shared":
        return Shared(self.cells.take(rows), self.compiled, taken(self.inputs, rows), self.tables)

    def wanted(self, tallies: frozenset[str], variables: frozenset[str]) -> Wanted:
        return Wanted(variables, tallies, subprograms=self.tables.budget.subprograms)

    def hopeless(self, wanted: Wanted) -> TooLarge | None:
        return self.size_check(wanted) if self.size_check else None

    def convolves(self, wanted: Wanted) -> bool:
        return self.tables.budget.convolution and not self.hopeless(wanted) and is_race(self.compiled.model(wanted))

    def model(self, wanted: Wanted) -> Model:
        """The one that serves the most questions, unless what else it holds would keep the cells from sharing."""
        model = self.compiled.model(wanted)
        if varied_in(model, self.inputs) and (kept := sharing(model, self.inputs).kept_through_loops):
            least = self.compiled.least_model(wanted)
            return least if sharing(least, self.inputs).kept_through_loops < kept else model
        return model

    def graphs(self, wanted: Wanted) -> CellGraphs:
        """Of the model that serves the most, or else of the least, or else of the one without large tables."""
        if reason := self.hopeless(wanted):
            raise TooLarge(str(reason))
        found = self._first_that_fits(wanted, hasty=self.tables.budget.tails)
        if isinstance(found, StillGrowing):
            found = self._first_that_fits(wanted, hasty=False)
        if isinstance(found, TooLarge):
            raise TooLarge(str(found))
        return found

    def _first_that_fits(self, wanted: Wanted, hasty: bool) -> CellGraphs | TooLarge:
        found = self._explored(model := self.model(wanted), hasty)
        # Other tallies can keep an inner loop from being solved apart. Otherwise the least model is not far smaller.
        loops = sum(isinstance(statement, Loop) for statement in walk(model.body)) if isinstance(found, TooLarge) else 0
        if isinstance(found, FarTooLarge) and (loops == 1 or wanted.tallies.issuperset(model.tallies)):
            return found
        fullest = model
        if isinstance(found, TooLarge):
            found = self._explored(model := self.compiled.least_model(wanted), hasty)
        if isinstance(found, TableTooLarge):
            found = self._explored(model := self.compiled.least_model(replace(wanted, subprograms=False)), hasty)
        if isinstance(found, Boundless) and self.tables.budget.tails:
            # If more ends cost no more states, one cut serves the other questions too.
            serves_more = fullest.tallies == model.tallies and self._holds_all(model, fullest)
            for whole in filter(None, map(as_one_roll, [fullest, model] if serves_more else [model])):
                if isinstance(cut := self._explored(whole), CellGraphs):
                    return cut
        return found

    def _measure(self, text: str) -> Measure:
        """In the first cell."""
        if text not in self._measures:
            self._measures[text] = Measure(self.cells.procedure(0), text)
        return self._measures[text]

    def _wants(self, texts: Sequence[str]) -> list[Wanted]:
        """For each measure that needs a graph."""
        wants = []
        for text in texts:
            with suppress(OddsmithError):  # it may not apply here, which each cell will say
                measure = self._measure(text)
                if not (measure.fixed or self.convolves(wanted := self.wanted(measure.tallies, measure.variables))):
                    wants.append(wanted)
        return wants

    def _explored(self, model: Model, hasty: bool = False) -> CellGraphs | TooLarge:
        if model not in self._graphs or (model in self._hurried and not hasty):
            budget = replace(self.tables.budget, hasty=hasty and may_be_cut_off(model))
            self._hurried.discard(model)
            try:
                found = self._foregone(model, budget.hasty) or self._searched(model, budget)
            except TooLarge as reason:
                found = reason.without_traceback()
            if budget.hasty and isinstance(found, StillGrowing):
                self._hurried.add(model)
            self._graphs[model] = found
        return self._graphs[model]

    def _foregone(self, model: Model, hasty: bool) -> TooLarge | None:
        """The failure of another model, if this one has all its states, apart from the ends."""
        for other, found in self._graphs.items():
            if other is model or not isinstance(found, TooLarge) or (other in self._hurried and not hasty):
                continue
            if isinstance(found, TableTooLarge | TooManyEnds) and not isinstance(found, TooManyStarts):
                continue  # that failure may be due to its ends
            if self._holds_all(model, other) and (self._has_shortcut(other) or not self._has_shortcut(model)):
                return found
        return None

    def _has_shortcut(self, model: Model) -> bool:
        return bool(with_rounds_apart(model) or self.compiled.unlimited(model))

    def _holds_all(self, model: Model, other: Model) -> bool:
        return holds_all(sharing(model, self.inputs), sharing(other, self.inputs))

    def _searched(self, model: Model, budget: Budget) -> CellGraphs:
        """Unless the graph is small, it is best made without a copy of each round that a loop counts.

        A limit on the rounds may be left out, if play never comes near it; or the rounds may be stepped through.
        """
        size, tables = len(self.cells), self.tables.__getitem__
        search = partial(searched, inputs=self.inputs, size=size, tables=tables)
        apart = with_rounds_apart(model) if budget.subprograms and budget.nested else None
        rules = self.compiled.unlimited(model) if budget.tails and budget.nested else None
        unlimited = WithoutLimit(rules, self.inputs, size, tables, budget) if rules else None
        with suppress(TooLarge):
            if apart or (unlimited and unlimited.is_far):
                return search(model, budget=replace(budget, edges=min(SMALL * size, budget.edges)))
        if unlimited and unlimited.is_preferred() and unlimited.graphs:
            return unlimited.graphs
        with suppress(TooLarge):
            if apart:
                return search(apart, budget=budget)
        try:
            return search(model, budget=budget)
        except TooLarge:
            if unlimited and unlimited.graphs:
                return unlimited.graphs
            raise

    def for_all(self, wanted: Wanted) -> CellGraphs | None:
        """The graph for all the cells at once, unless they are quicker to convolve one by one."""
        if not self.convolves(wanted):
            return self.graphs(wanted)
        model, size = self.compiled.model(wanted), len(self.cells)
        if model not in self._for_races:
            self._for_races[model] = None
            ends = (race(model, taken(self.inputs, np.array([row])), self.tables.__getitem__) for row in (0, size - 1))
            edges = min(size * CONVOLVING, self.tables.budget.edges)
            if size >= FEWEST_RACES and all(one is None or one.target * len(one.gains) <= edges for one in ends):
                with suppress(OddsmithError):
                    budget = replace(self.tables.budget, edges=4 * edges)
                    self._for_races[model] = CellGraphs(model, self.inputs, size, self.tables.__getitem__, budget)
        return self._for_races[model]

    def parts(self, text: str, given: str | None = None) -> list[Part]:
        """The cells, divided so that a measure and a condition are the same functions of the end within each part."""

        def part(rows: Array) -> Part:
            procedure = self.cells.procedure(rows[0])
            condition = Measure(procedure, given) if given else None
            measure = Measure(procedure, text) if rows[0] else self._measure(text)
            return Part(rows, measure, None if condition and condition.fixed else condition)

        first = part(np.zeros(1, int))
        mentions = {name for measure in first.measures for name in measure.mentions}
        metrics = (self.compiled.metrics[name].value for name in mentions if name in self.compiled.metrics)
        read = {variable for value in metrics for variable in variables_of(value)}
        names = mentions.union(name for name, variable in self.compiled.inputs.items() if variable in read)
        return [part(rows) if rows[0] else first._replace(rows=rows) for rows in self.cells.alike(names)]

    def divided(self, texts: Sequence[str]) -> list[Array]:
        """The rows of each part, if the cells cannot all share the graphs for these measures. A part may divide again.

        A cell that fails comes to be in a part of its own kind.
        """
        varies = any(isinstance(value, np.ndarray) for value in self.inputs.values())
        names = self._dividing(self._wants(texts)) if varies else []
        return list(grouped([self.inputs[name] for name in names], len(self.cells))) if names else []

    def _dividing(self, wants: list[Wanted]) -> list[str]:
        """The inputs by which the cells must be divided before they can share graphs."""
        if any(map(self.hopeless, wants)):  # perhaps not in every cell
            return [name for name, value in self.inputs.items() if isinstance(value, np.ndarray)]
        models = list(map(self.model, wants))
        if kept := {name for model in models for name in sharing(model, self.inputs).kept_through_loops}:
            return sorted(kept)
        for wanted, model in zip(wants, models, strict=True):
            try:
                self.graphs(wanted)
            except OddsmithError:
                # The fault may be that of only some cells; and together they may reach states that none does alone.
                checks = sharing(model, self.inputs).start.flow.checks.values()
                checked = {variable for check in checks for variable in variables_of(check[0])}
                return sorted(varied_in(model, self.inputs), key=lambda name: model.inputs[name] not in checked)[:1]
        return []


def _compiled_again(cells: Cells, inputs: dict[str, Any], budget: Budget, size_check: SizeCheck | None) -> Shared:
    return Shared(cells, cells.procedure(0).compiled(), inputs, Tables(budget), size_check)


def compiled_alike(cells: Cells, budget: Budget) -> Iterator[Shared]:
    """The cells in groups whose rules compile alike, with the parameters that vary left open where they can be."""
    tables, varying = Tables(budget), cells.varying()
    cells = replace(cells, base=cells.base.opened(varying))
    forms = {name: np.array([_form(value) for value in cells.values[name]]) for name in varying}
    waiting = np.ones(len(cells), bool)
    while waiting[row := int(waiting.argmax())]:
        procedure = cells.procedure(row)
        try:
            compiled = procedure.compiled()
        except OddsmithError as error:
            raise cells.error_in(row, error) from None
        inputs, alike = inputs_of(procedure, compiled), waiting.copy()
        for name in varying:
            code = cells.codes[name]
            if name in compiled.fixed:
                alike &= code == code[row]
            elif name in inputs:
                alike &= (forms[name] == forms[name][code[row]])[code]
        rows = np.flatnonzero(alike)
        for name in inputs.keys() & varying - compiled.fixed.keys():
            numbers = np.array([value if _form(value) else 0 for value in cells.values[name]])
            inputs[name] = as_kind(numbers[cells.codes[name][rows]], compiled.inputs[name].kind)
        values = {compiled.inputs[name]: value for name, value in inputs.items()}
        holds = np.ones(len(rows), bool)
        columns = {variable for variable, value in values.items() if isinstance(value, np.ndarray) and len(rows) > 1}
        tests = [test for test in compiled.assumed if not columns.isdisjoint(test.variables)]
        for test, found in zip(tests, evaluated(tests, values), strict=True):
            holds &= found == compiled.assumed[test]
        holds[0] = True
        waiting[rows[holds]] = False
        group = replace(cells, compiled=compiled).take(rows[holds])
        yield Shared(group, compiled, taken(inputs, np.flatnonzero(holds)), tables)


def _form(value: Any) -> int:
    """Values of one form can stand in the same input. It is 0 for those that are not numbers."""
    if isinstance(value, bool):
        return 1
    return 0 if not isinstance(value, int | float) else 2 if value % 1 == 0 else 3
