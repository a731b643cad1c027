"""A question that reads several tallies only through one sum of them, as `loot > turns` does, made one of that sum."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from sims.engine.exact.distributions.family import Family, Part
from sims.engine.model.arithmetic.bounds import Bounds, StandIn
from sims.engine.model.arithmetic.forms import COMPARISONS, Linear, Rates
from sims.engine.model.arithmetic.fractions import tidy
from sims.engine.model.measures import Measure
from sims.rows import take

SUM = "the sum"  # with its space, it can be no designer's name
MARGIN = 1e-9


class _Reading(NamedTuple):
    """A sum of tallies with which a measure does more than add to it or scale it."""

    rates: Rates
    use: Literal["compared", "result", "other"]


class _Traced(StandIn):
    """Passes through a measure's arithmetic in a tally's place. With no `form`, it is a function of what was `read`."""

    def __init__(self, read: list[_Reading], form: Linear | None = None) -> None:
        self.read, self.form = read, form

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs:
            return NotImplemented
        forms: list[Any] = [one.form if isinstance(one, _Traced) else one for one in inputs]
        form = None
        if all(one is not None for one in forms):
            with suppress(TypeError):
                form = np.subtract(*forms) if ufunc in COMPARISONS else ufunc(*forms)
        if not (isinstance(form, Linear) and form.uniform):
            self.read += [_Reading(rates, "other") for rates in _sums(inputs)]
        elif ufunc in COMPARISONS:
            self.read.append(_Reading(form.rates, "compared"))
        else:
            return _Traced(self.read, form)
        return _Traced(self.read)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.where:
            return NotImplemented
        self.read += [_Reading(rates, "other") for rates in _sums(args)]
        return _Traced(self.read)


def _sums(values: Iterable[Any]) -> list[Rates]:
    return [one.form.rates for one in values if isinstance(one, _Traced) and one.form is not None]


class _Summed(Measure):
    """A measure in which one tally, the `holder`, makes up the whole sum at its `rate`, and the others are 0."""

    def __init__(self, measure: Measure, holder: str, rate: float) -> None:
        vars(self).update(vars(measure))
        self.tallies, self._zeros = frozenset({SUM}), dict.fromkeys(measure.tallies, 0)
        self._holder, self._rate = holder, rate

    def _read(self, end: Any) -> Any:
        total = getattr(end, SUM)
        if isinstance(total, Bounds):  # so that rounding cannot settle a tie at its edge
            total = Bounds(total.low - MARGIN, total.high + MARGIN)
        held = {self._holder: total if self._rate == 1 else total / self._rate}
        return super()._read(SimpleNamespace(**vars(end) | self._zeros | held))


def as_one_tally(family: Family, parts: list[Part]) -> tuple[Family, list[Part]] | None:
    """The same question of one new tally, if it reads several and only as one sum."""
    measures = [one for part in parts for one in part.measures]
    if len(tallies := Measure.columns(measures)[0]) < 2:
        return None
    read: list[_Reading] = []
    ends = take(family.graph.states, family.ends)
    columns = ends | {name: _Traced(read, Linear({name: 1})) for name in tallies}
    try:
        results = [measure.of_stand_ins(columns) for measure in measures]
    except (TypeError, AttributeError, IndexError):
        return None
    read += [_Reading(rates, "result") for rates in _sums(results)]
    if (found := _common_sum(read, sorted(tallies))) is None:
        return None
    holder, rates, is_exact = found
    # A ratio such as a third leaves some rounding. A result ignores that, and so does a comparison in the question
    # itself; but the metrics of the rules are compiled for whole numbers.
    uses = {reading.use for reading in read}
    if not is_exact and ("other" in uses or ("compared" in uses and not all(map(_of_bare_tallies, measures)))):
        return None

    def summed(measure: Measure) -> Measure:
        return _Summed(measure, holder, rates[holder]) if measure.tallies else measure

    graph = replace(family.graph, gains={SUM: family.graph.reward(rates)})
    parts = [Part(rows, summed(measure), condition and summed(condition)) for rows, measure, condition in parts]
    return replace(family, graph=graph), parts


def _common_sum(read: list[_Reading], tallies: list[str]) -> tuple[str, Rates, bool] | None:
    """A sum of which all these are multiples: a tally in it, its rates, and whether floats hold their ratios."""
    table = np.array([[one.rates.get(name, 0) for name in tallies] for one in read], float).reshape(-1, len(tallies))
    table = table[table.any(axis=1)]
    if not len(table) or not np.isfinite(table).all():
        return None
    places = sorted(np.flatnonzero(table.all(axis=0)).tolist(), key=lambda place: abs(table[0, place]))
    for place in places:
        ratios = tidy(table / table[:, [place]])
        if (ratios != ratios[0]).any():
            return None
        if not (ratios * 1024 % 1).any():
            return tallies[place], dict(zip(tallies, ratios[0].tolist(), strict=True)), True
    return (tallies[places[0]], dict(zip(tallies, table[0].tolist(), strict=True)), False) if places else None


def _of_bare_tallies(measure: Measure) -> bool:
    """Whether each metric that it names is a tally as it stands, or reads none."""
    for name in measure.mentions & measure.procedure.metrics.keys():
        if (metric := Measure(measure.procedure, name)).tallies:
            form = None if metric.variables else metric.linear({})
            if form is None or form.rest or list(form.rates.values()) != [1]:
                return False
    return True
