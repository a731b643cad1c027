"""The outcomes of a few small rolls, from every way that they can fall together.

Pushing merges rows after each roll, but must first work out what each leaves to be remembered. For an attack roll and
its damage, that takes longer than the listing.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sims.engine.exact.search.outcomes import Listing, each_outcome
from sims.engine.exact.search.walk import Lookup
from sims.engine.model.arithmetic.algebra import all_of, any_of, negated
from sims.engine.model.arithmetic.evaluation import as_kind, evaluated
from sims.engine.model.arithmetic.nodes import Number, Var, kind_of
from sims.engine.model.blocks import any_value, sets
from sims.engine.model.program import Block, Check, If, Model, Pick, Roll, Statement, Weights
from sims.engine.results.endings import FAINTEST
from sims.rows import Array, group, spread

MAX_ROLLS = 4
MAX_WAYS = 4000  # for all the keys together


def crossed(model: Model, inputs: Mapping[str, Array], size: int, tables: Lookup, most: int) -> Listing | None:
    """None if the ways are too many, or more than `most`; or if a roll is cut off, or a check fails."""
    statements = list(_played(model.body, True))
    others = [one for one, _ in statements if not isinstance(one, Check)]
    if model.tallies or len(others) > MAX_ROLLS or not all(isinstance(one, Roll | Pick) for one in others):
        return None
    known: dict[Var, Array] = {model.inputs[name]: column for name, column in inputs.items()}
    key, weights, errors = np.arange(size), np.ones(size), list[Number]()
    for one, test in statements:
        if isinstance(one, Check):
            errors.append(all_of((test, one.bad)))
            continue
        assert isinstance(one, Roll | Pick)
        table, keys = (tables(one.table), one.keys) if isinstance(one, Roll) else (tables(Weights()), one.weights)
        asked: list[Any] = [any_of(errors), test, *keys]
        failed, played, *values = evaluated(asked, known)
        if np.count_nonzero(failed):
            return None
        outcome = rows = (played := spread(played, len(key))).nonzero()[0]
        ways = np.ones(len(key), np.intp)
        if len(rows):
            first, count = table.rows([value[rows] if np.ndim(value) else value for value in values], len(rows))
            ways[rows] = count
            if table.is_cut or ways.sum() > min(most, MAX_WAYS):
                return None
            outcome = each_outcome(first, count, len(rows))
        known = {variable: column.repeat(ways) for variable, column in known.items()}
        key, weights, played = key.repeat(ways), weights.repeat(ways), played.repeat(ways)
        known |= {output: as_kind(np.full(len(key), any_value(output)), output.kind) for output in sets(one)}
        for output, column in zip(sets(one), table.columns, strict=False):
            known[output][played] = column.take(outcome)
        weights[played] *= table.chances.take(outcome)
    ends = list(model.ends.values())
    failed, *values = evaluated([any_of(errors), *ends], known)
    if np.count_nonzero(failed):
        return None
    columns = [as_kind(spread(value, len(key)), kind_of(end)) for end, value in zip(ends, values, strict=True)]
    examples, alike = group([key, *columns], len(key))
    chances = np.maximum(np.bincount(alike, weights), FAINTEST)
    return Listing(np.bincount(key.take(examples)), [column.take(examples) for column in columns], chances)


def _played(block: Block, test: Number) -> Iterator[tuple[Statement, Number]]:
    """Each statement but the branches, with the test for its being played."""
    for statement in block:
        if isinstance(statement, If):
            yield from _played(statement.then, all_of((test, statement.test)))
            yield from _played(statement.otherwise, all_of((test, negated(statement.test))))
        else:
            yield statement, test
