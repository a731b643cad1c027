"""The outcomes of every kind of table, for the exact solver and the sampler alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sims.dice.basic import total
from sims.dice.draw import VALUE, Draw
from sims.engine.exact.budget import Budget, StillGrowing
from sims.engine.exact.search.crossing import crossed
from sims.engine.exact.search.outcomes import (
    Listing,
    Outcomes,
    TableTooLarge,
    binomial,
    by_weight,
    hypergeometric,
    of_draws,
)
from sims.engine.exact.search.pushing import may_be_cut_off, only_adds_up, pushed
from sims.engine.exact.search.summing import sum_of_rolls
from sims.engine.exact.solving.cell_ends import ends_of_cells
from sims.engine.exact.solving.cell_graphs import CellGraphs, sharing, taken
from sims.engine.exact.solving.recall import listed, twin_of
from sims.engine.exact.solving.rounds import Rounds
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.program import (
    Binomial,
    Dice,
    Drawn,
    Hypergeometric,
    Model,
    Repeated,
    Table,
    Weights,
)
from sims.engine.results.endings import FAINTEST
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, grouped, tuples

SOLVING = 2000  # the least that it costs to solve for one key, in transitions
BRIEF_PUSH, BRIEF_SEARCH = 20_000, 400_000  # outcomes and transitions, each of which take some milliseconds


class TooManyStarts(TableTooLarge):
    """A part of the rules can begin in too many ways to be solved for each, whatever is read of it."""


class Tables:
    """Each table's outcomes, worked out once for each key. Keep one for a run.

    >>> two_dice = Tables()[Dice((None, "d6"), "an example")]
    >>> two_dice.rows([2], 1)
    (0, 11)
    """

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._known: dict[Table, Outcomes] = {}

    def __getitem__(self, table: Table) -> Outcomes:
        if table not in self._known:
            make = partial(self._listed, (twin := twin_of(table)) or table)
            self._known[table] = Outcomes(partial(listed, twin, self.budget.outcomes, make) if twin else make)
        return self._known[table]

    def _listed(self, table: Table, keys: list[Array], size: int) -> Listing:
        match table:
            case Dice():
                return of_draws([table.draw(key) for key in tuples(keys, size)])
            case Drawn():
                return of_draws([table.make(*key) for key in tuples(keys, size)])
            case Binomial():
                return binomial(keys[0], table.probability, table.cut)
            case Hypergeometric():
                return hypergeometric(*keys)
            case Weights():
                return by_weight(keys, size)
            case Repeated():
                sums = (total(max(int(n), 0), self.draw(table.table, key)) for n, *key in tuples(keys, size))
                return of_draws(list(map(_with_the_faintest, sums)))
        model = table.model
        inputs = {name: as_kind(key, one.kind) for (name, one), key in zip(model.inputs.items(), keys, strict=True)}
        if not table.solved:
            found = sum_of_rolls(model, inputs, size, self.__getitem__)
            found = found or crossed(model, inputs, size, self.__getitem__, self.budget.outcomes)
            return found or pushed(model, inputs, size, self.__getitem__, self.budget)
        if not self.budget.nested:
            raise TooLarge("it rolls a whole procedure")
        if rounds := Rounds.of(model):
            return rounds.listing(self[rounds.table], inputs, size, self.budget)
        if self.budget.tails and only_adds_up(model):
            outcomes, edges = min(BRIEF_PUSH, self.budget.outcomes), min(BRIEF_SEARCH, self.budget.edges)
            with suppress(TableTooLarge):
                return pushed(model, inputs, size, self.__getitem__, replace(self.budget, outcomes=outcomes))
            # The total may have a bound that the rules do not show, as where each point takes a card from a deck.
            with suppress(StillGrowing, TableTooLarge):
                return self._solved(model, inputs, size, replace(self.budget, edges=edges, hasty=True))
            with suppress(TableTooLarge):
                return pushed(model, inputs, size, self.__getitem__, self.budget)
        elif self.budget.tails and may_be_cut_off(model):
            with suppress(StillGrowing):
                return self._solved(model, inputs, size, replace(self.budget, hasty=True))
            with suppress(TableTooLarge):
                return pushed(model, inputs, size, self.__getitem__, self.budget)
        return self._solved(model, inputs, size, self.budget)

    def draw(self, table: Table, key: Sequence[Any]) -> Draw:
        """One key of a table with one output. It cannot be thrown."""
        outcomes = self[table]
        first, count = outcomes.rows(key, 1)
        rows = first + outcomes.columns[0][first : first + count].argsort()
        cut = outcomes.cut[rows] if outcomes.cut[rows].any() else None
        return Draw({VALUE: outcomes.columns[0][rows] * 1}, outcomes.chances[rows], lambda hand: {}, cut)

    def _solved(self, model: Model, inputs: dict[str, Array], size: int, budget: Budget) -> Listing:
        """From a Markov chain with a start for each key."""

        def check(work: int) -> None:
            if work > self.budget.edges and model.aim is None:
                raise TooManyStarts("a part of it would have to be solved for too many starts")

        kept = sharing(model, inputs).kept_through_loops if size > 1 else ()
        parts: list[list[Array]] = []
        waiting = list(grouped([inputs[name] for name in kept], size))
        check(work := size * SOLVING)
        while waiting:
            rows = waiting.pop()
            try:
                graphs = CellGraphs(model, taken(inputs, rows), len(rows), self.__getitem__, budget)
            except OddsmithError as error:
                if budget.hasty and isinstance(error, StillGrowing):
                    raise
                if len(rows) > 1:  # together, the keys may reach states that none of them does alone
                    waiting += np.array_split(rows, 2)
                    continue
                raise TableTooLarge(str(error)) if isinstance(error, TooLarge) else error from None
            for cells, cost, columns in ends_of_cells(graphs):
                check(work := work + cost // 4)
                parts.append([rows[cells], *columns])
        keys, *columns = map(np.concatenate, zip(*parts, strict=True))
        order = keys.argsort(kind="stable")
        weights, cut, *outputs = (column[order] for column in columns)
        return Listing(np.bincount(keys), outputs, weights, cut)


def _with_the_faintest(draw: Draw) -> Draw:
    """With the totals that were left out only as they are too unlikely for a float, if those are few."""
    if draw.cut is None or draw.chances[draw.cut].max() > 1e20 * FAINTEST or not (support := draw.support):
        return draw
    if not support.exact or support.greatest - support.least > 4 * len(draw):
        return draw
    values = support.between(int(support.least), int(support.greatest))
    chances = np.full(len(values), FAINTEST)
    chances[values.searchsorted(draw.values)] = np.maximum(draw.chances, FAINTEST)
    return Draw({VALUE: values}, chances, draw.throw)
