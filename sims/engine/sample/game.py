"""One cell's rules, as the sampler needs them."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from math import prod
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order, kind_of, variables_in, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, read_in, rewritten_with_ends, set_in, sets, tally_kinds, walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import STEPS, Procedure
from sims.engine.model.program import Block, Choose, Gain, If, Loop, Model, Pick, Roll, Table
from sims.engine.model.ranges import Ranges
from sims.engine.sample.striding import with_strides
from sims.errors import NotAllowed, OddsmithError
from sims.rows import Array, Columns

if TYPE_CHECKING:
    from sims.engine.sample.lanes.player import Player

T = TypeVar("T")

QUICK_OUTCOMES = 150_000  # which take about as long to list as the usual number of trials do to play
PREPARING = 20  # transitions that could be found in the time that one part of an expression takes at one roll


def stream(procedure: Procedure, seed: int, part: int = 0) -> np.random.Generator:
    """A cell's own random numbers, whatever else is computed with it."""
    digest = hashlib.sha256(f"{seed} {procedure!r} {part}".encode()).digest()
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest)))


class Game:
    def __init__(self, procedure: Procedure, horizon: int, budget: Budget) -> None:
        self.procedure, self.horizon, self.budget = procedure, horizon, budget
        self.compiled = compiled = procedure.compiled()
        if compiled.refusal:
            raise NotAllowed(compiled.refusal)
        self.inputs = inputs_of(procedure, compiled)
        self.everything = Wanted(frozenset(compiled.ends), frozenset(compiled.tallies), "trials")
        self.tables = Tables(budget)
        # For tables that only save time, and so are not worth much of it.
        self.quick_tables = Tables(replace(budget, outcomes=min(QUICK_OUTCOMES, budget.outcomes)))
        self._bound: dict[Model, Model] = {}
        self._prepared: dict[Model, Model] = {}
        self._players: dict[tuple[Model, Tables], Player] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.procedure, self.horizon, self.budget)

    def bound(self, model: Model) -> Model:
        """With this cell's values in place of the inputs."""
        if model not in self._bound:
            body, ends = rewritten_with_ends(model.body, model.ends, self._inputs_of(model))
            self._bound[model] = Model({}, body, ends, model.tallies) if model.inputs else model
        return self._bound[model]

    def prepared(self, model: Model) -> Model:
        """Also with strides."""
        if model not in self._prepared:
            self._prepared[model] = with_strides(self.bound(model), partial(outcomes_in, self.tables))
        return self._prepared[model]

    def player(self, model: Model, tables: Tables) -> "Player":
        """Of a prepared model's single trials, with all its tallies."""
        from sims.engine.sample.lanes.player import Player

        if (model, tables) not in self._players:
            self._players[model, tables] = Player(model, partial(outcomes_in, tables), self.horizon, model.tallies)
        return self._players[model, tables]

    def strides(self, model: Model) -> bool:
        return self.prepared(model) is not self.bound(model)

    def with_either_model(self, wanted: Wanted, use: Callable[[Model, Tables], T]) -> T:
        """If a part of the rules proves too large for a table, it is played instead."""
        with suppress(TableTooLarge):
            return use(self.prepared(self.compiled.model(wanted)), self.quick_tables)
        return use(self.prepared(self.compiled.model(replace(wanted, subprograms=False))), self.tables)

    def transitions_guessed(self, model: Model) -> float:
        """Roughly how large its graph is, erring on the small side. Long rules count for more, as a search must first
        work out what to remember of them at each roll.
        """
        return max(_transitions(model.body, frozenset(), self._inputs_of(model)), PREPARING * _length(model))

    def _inputs_of(self, model: Model) -> Substitution:
        return Substitution({variable: self.inputs[name] for name, variable in model.inputs.items()})

    def empty(self, model: Model) -> Columns:
        """Its ends and tallies, with no rows."""
        kinds = {name: kind_of(end) for name, end in model.ends.items()} | tally_kinds(model)
        kinds |= {
            name: one.kind
            for name, one in (*self.compiled.ends.items(), *self.compiled.tallies.items())
            if name in kinds
        }
        return {name: as_kind(np.zeros(0), kind) for name, kind in kinds.items()}

    def read_by_metrics(self) -> list[frozenset[str]]:
        """For each metric that applies, its ends and tallies."""
        found = []
        for name in self.procedure.metrics:
            with suppress(OddsmithError):
                measure = Measure(self.procedure, name)
                found.append(measure.tallies | measure.variables)
        return found

    @cached_property
    def rising(self) -> dict[str, bool]:
        """Whether each tally can never fall."""
        model = self.bound(self.compiled.model(self.everything))
        ranges = Ranges(Analysis(model.body).variables)
        falling = {one.tally for one in walk(model.body) if isinstance(one, Gain) and ranges(one.amount)[0] < 0}
        return {name: name == STEPS or name not in falling for name in model.tallies}


def outcomes_in(tables: Tables, table: Table, keys: tuple[Any, ...]) -> tuple[Sequence[Array], Array]:
    """The columns of one key's outcomes, and their chances."""
    outcomes = tables[table]
    first, count = outcomes.rows(keys, 1)
    return [column[first : first + count] for column in outcomes.columns], outcomes.chances[first : first + count]


def has_choice(model: Model) -> bool:
    return has_any(model.body, Choose)


def _length(model: Model) -> int:
    """Its rolls times the parts of its expressions."""
    if _length not in model.derived:
        rolls = sum(isinstance(one, Roll | Pick) for one in walk(model.body))
        model.derived[_length] = rolls * len(in_order([*read_in(model.body), *model.ends.values()]))
    return int(model.derived[_length])


def _transitions(block: Block, counted: frozenset[Var], put: Substitution) -> float:
    """For each state of the loops round it, whose variables are `counted`."""

    def values(variable: Var, first: Number = 0) -> float:
        return float(min(variable.high - variable.low + 1, 4 if isinstance(first, Node) else max(abs(first), 4)))

    found = 0.0
    for statement in block:
        if isinstance(statement, If):
            found += _transitions(statement.then + statement.otherwise, counted, put)
        elif isinstance(statement, Loop):
            own = set_in((statement,))
            read = variables_in(read_in(statement.body))
            new = [one for one in statement.carried if counted.isdisjoint(variables_of(one.first))]
            states = prod(values(one.variable, put(one.first)) for one in new) * min(
                2 ** len(read - own - counted - put.values.keys()), 32
            )
            inside = counted.union(one.variable for one in statement.carried)
            found += states * _transitions(statement.body, inside, put)
        else:
            found += min(prod(values(one, 8) for one in sets(statement)) - 1, 8)
    return found
