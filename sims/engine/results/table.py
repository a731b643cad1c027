"""A measure's values and their weights, from the endings of a procedure."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import sqrt

import numpy as np

from sims.engine.model.measures import Measure
from sims.engine.results.endings import Endings, Open, as_chance
from sims.engine.results.tails import Exceptions, Tails
from sims.rows import Array, Columns, merge, stack, take

# A percentile is the smallest value whose cumulative chance reaches it, less this.
REACH = 1e-12


@dataclass(frozen=True)
class Table:
    """Weights are probabilities, or counts of trials. A yes or no is 1 or 0."""

    values: Array  # finite, distinct and in order
    weights: Array
    low: Array  # the bounds of the trials whose value is infinite or unknown
    high: Array
    open_weights: Array
    cut_off: float  # the weight of the trials that were not followed to their end
    tails: Tails  # what was left out as too unlikely
    exceptions: Exceptions = field(default_factory=Exceptions)  # if there is one value, what else the tails hold

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum() + self.open_weights.sum())

    @property
    def is_chance(self) -> bool:
        return self.tails.measure.kind == "chance"

    def side(self, bound: Array) -> tuple[Array, Array]:
        """All values and weights, with each unknown value at one of its bounds: `low` or `high`."""
        if not len(bound):
            return self.values, self.weights
        merged, weights = merge({"": np.concatenate([self.values, bound])}, np.append(self.weights, self.open_weights))
        return merged[""], weights

    def open_share(self, rows: Array) -> float:
        return as_chance(self.open_weights[rows].sum(), self.open_weights[~rows].sum() + self.weights.sum())

    def mean(self, bound: Array) -> float:
        values, weights = self.side(bound)
        if self.is_chance:
            return as_chance(weights[values != 0].sum(), weights[values == 0].sum())
        with np.errstate(invalid="ignore"):
            return float(values[0] if len(values) == 1 else values @ (weights / weights.sum()))

    def deviation(self, bound: Array) -> float:
        values, weights = self.side(bound)
        return sqrt((values - self.mean(bound)) ** 2 @ (weights / self.total))

    def quantile(self, bound: Array, share: float) -> float:
        values, weights = self.side(bound)
        place = (weights.cumsum() / self.total).searchsorted(share - REACH)
        return float(values[min(place, len(values) - 1)])


def constant(measure: Measure, value: Array) -> Table:
    """Of a measure that can have only this value."""
    none = np.zeros(0)
    return Table(value, np.ones(1), none, none, none, 0.0, Tails(measure, None, Endings({}, none)))


def tabulated(measure: Measure, condition: Measure | None, endings: Endings) -> Table:
    """Counting only the endings that meet the condition."""
    endings = endings.settled([measure, condition] if condition else [measure])
    columns, weights = endings.columns, endings.weights
    if condition:
        met = condition.values(columns, len(weights))
        columns, weights = take(columns, met), weights[met]
    values = measure.values(columns, len(weights))
    values = values * 1 if measure.kind == "chance" else values

    unended = _unended(measure, condition, endings.open, values)
    low = unended["low"]
    if (known := (low == unended["high"]) & np.isfinite(low)).any():
        found = low[known].astype(np.int64) if (low[known] % 1 == 0).all() else low[known]
        values, weights = np.concatenate([values, found]), np.append(weights, unended["weights"][known])
    merged, weights = merge({"": values}, weights.astype(float))
    # So slight a chance may not be real. It is left to the tails, unless it is all that there is.
    slight = min(endings.missing, weights.max(initial=0) / 2) if endings.overruns and measure.kind == "chance" else 0
    order = np.flatnonzero(weights > slight)
    if measure.metric and (labels := measure.metric.labels):
        order = order[np.argsort([labels.index(label) for label in merged[""][order]])]
    low, high, open_weights = (unended[part][~known] for part in ("low", "high", "weights"))
    cut_off, tails = float(unended["weights"] @ unended["cut"]), Tails(measure, condition, endings)
    table = Table(merged[""][order], weights[order], low, high, open_weights, cut_off, tails)
    return _with_exceptions(table) if len(order) == 1 and not len(low) and tails else table


def _with_exceptions(table: Table) -> Table:
    """The other answer to a yes or no gets a row, unless it is ruled out: 0 and 1 mean never and always."""
    exceptions = table.tails.exceptions(table.values[0])
    if not (exceptions.chance and table.is_chance):
        return replace(table, exceptions=exceptions)
    weights = np.roll([table.weights[0], min(exceptions.chance, 1e-15 * table.total)], int(table.values[0]))
    return replace(table, values=np.arange(2), weights=weights, exceptions=exceptions)


def _unended(measure: Measure, condition: Measure | None, parts: list[Open], values: Array) -> Columns:
    """The bounds of the measure in trials that did not end, and that may meet the condition."""
    tables = [dict.fromkeys(["low", "high", "weights", "cut", "counts"], np.zeros(0))]
    for part in parts:
        size = len(part.weights)
        surely, maybe = condition.bounds(part.bounds, size) if condition else np.ones((2, size))
        low, high = measure.bounds(part.bounds, size)
        rows = {"low": low, "high": high, "weights": part.weights, "cut": np.full(size, not part.never)}
        tables.append(take(rows | {"counts": surely}, (maybe > 0) & (part.weights > 0)))
    unended = stack(tables)
    if measure.kind != "category" and (doubt := unended["counts"] == 0).any():
        # A trial that may not count could leave the answer anywhere among the others.
        everything = np.concatenate([values, unended["low"], unended["high"]])
        unended["low"][doubt], unended["high"][doubt] = everything.min(), everything.max()
    return unended
