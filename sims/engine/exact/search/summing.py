"""The outcomes of a sum of separate rolls, by convolution, where pushing would list every pair of their outcomes."""

from collections.abc import Mapping
from math import prod

import numpy as np

from sims.engine.exact.search.outcomes import Listing
from sims.engine.exact.search.walk import Lookup
from sims.engine.model.arithmetic.algebra import from_terms, terms_of
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.arithmetic.nodes import Number, kind_of, variables_in
from sims.engine.model.program import Model, Roll
from sims.engine.results.endings import FAINTEST
from sims.rows import Array, spread

FEW_WAYS = 2000  # for the rolls of one key to fall, which are pushed as quickly
SPARSE = 8  # values that a roll's part may span for each that it has


def sum_of_rolls(model: Model, inputs: Mapping[str, Array], size: int, tables: Lookup) -> Listing | None:
    """None unless the model's one end is such a sum, of rolls with many outcomes."""
    if not (found := _parts(model)):
        return None
    parts, rest = found
    known = {model.inputs[name]: column for name, column in inputs.items()}
    spans = [tables(roll.table).rows(evaluated(list(roll.keys), known), size) for roll in parts]
    if np.mean(prod(count * 1.0 for _, count in spans)) < FEW_WAYS:
        return None
    values, chances, cuts = [], [], []
    for row, least in enumerate(spread(evaluated([rest], known)[0] * 1, size).tolist()):
        own = {variable: column[row] for variable, column in known.items()}
        weights, ways, cut = np.ones(1), np.ones(1), np.zeros(1)  # `cut` counts the ways that stand in for a tail
        for (roll, part), span in zip(parts.items(), spans, strict=True):
            table, (first, count) = tables(roll.table), (one[row] if np.ndim(one) else one for one in span)
            rolled = {
                one: column[first : first + count] for one, column in zip(roll.outputs, table.columns, strict=True)
            }
            amounts = spread(evaluated([part], own | rolled)[0], count).astype(np.int64)
            if np.ptp(amounts) > SPARSE * count:
                return None
            least += int(amounts.min())
            places, rows = amounts - amounts.min(), slice(first, first + count)
            weights = np.convolve(weights, np.bincount(places, table.chances[rows]))
            # What is possible is counted apart, since its chance may be too small for a float.
            seen, marked = np.bincount(places) > 0, np.bincount(places, table.cut[rows]) > 0
            ways, cut = np.convolve(ways, seen), np.convolve(cut, seen) + np.convolve(ways, marked)
        values.append(least + (possible := np.flatnonzero(ways)))
        chances.append(np.maximum(weights[possible], FAINTEST))
        cuts.append(cut[possible] > 0)
    return Listing(np.array(list(map(len, values))), [np.concatenate(values)], *map(np.concatenate, (chances, cuts)))


def _parts(model: Model) -> tuple[dict[Roll, Number], Number] | None:
    """What each roll adds to the end, and what is added whatever is rolled."""
    inputs, ends = frozenset(model.inputs.values()), list(model.ends.values())
    rolls = [one for one in model.body if isinstance(one, Roll) and variables_in(one.keys) <= inputs]
    if not 1 < len(rolls) == len(model.body) or len(ends) != 1 or kind_of(ends[0]) != "i":
        return None
    terms, constant = terms_of(ends[0])
    rest = from_terms({term: terms.pop(term) for term in list(terms) if term.variables <= inputs}, constant)
    parts = {}
    for roll in rolls:
        own = inputs.union(roll.outputs)
        parts[roll] = from_terms({term: terms.pop(term) for term in list(terms) if term.variables <= own})
    return None if terms else (parts, rest)
