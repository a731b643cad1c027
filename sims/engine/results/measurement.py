"""What is known of one measure: its distribution, mean, spread and percentiles, each with its error or its bounds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from math import inf
from typing import Any, Literal

import numpy as np

from sims.engine.model.measures import Measure, Statistic
from sims.engine.results import exactly, sampling
from sims.engine.results.endings import NEARLY_CERTAIN, FarSighted, Source, Summing
from sims.engine.results.estimates import Estimate
from sims.engine.results.sampling import Spread
from sims.engine.results.table import Table, constant, tabulated
from sims.engine.results.tails import possible_range
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array

DEPTHS = (128, 512, 2048)  # of a tally, at which a percentile or a chance may already be settled
JOINT_DEPTHS = (8, 32, 128)  # the same for several tallies, whose cost is the product of theirs
MANY = 100  # when so many trials all agree, it is worth solving the rules to see what they missed
MEAN, SD = Statistic("", "mean"), Statistic("", "sd")


class Measurement:
    """The distribution of one metric, and its statistics, as `result["hours"]` gives them.

    Everything is worked out when it is first asked for. What cannot be known is None.

    `fallback` gives a sampled measurement for whatever proves too large. For a sample, `solved` gives the exact one if
    the rules can be solved (with little effort, unless it is passed True); that serves only to judge errors.
    """

    def __init__(
        self,
        measure: Measure,
        source: Source,
        sampled: bool,
        condition: Measure | None = None,
        fallback: "Callable[[TooLarge], Measurement] | None" = None,
        solved: "Callable[[bool], Measurement | None] | None" = None,
    ) -> None:
        self.measure, self.kind, self._sampled = measure, measure.kind, sampled and not measure.fixed
        self._source, self._condition, self._fallback, self._solved = source, condition, fallback, solved
        self._tables: dict[int | None, Table] = {}
        self._too_large: TooLarge | None = None
        self._estimates: dict[tuple[str, float], Estimate] = {}
        self._spreads: dict[bool, Spread] = {}

    @property
    def values(self) -> Array:
        """The finite values, in order. With `probabilities` they leave out what is `infinite` or `unknown`."""
        return self.table.values

    @cached_property
    def probabilities(self) -> Array:
        table = self.table
        many = len(table.weights) + len(table.open_weights) > 1 or table.exceptions.chance
        return np.minimum(table.weights / table.total, NEARLY_CERTAIN if many else 1)

    @property
    def infinite(self) -> float:
        """The chance that it grows for ever."""
        return self.table.open_share(self.table.low == self.table.high)

    @property
    def unknown(self) -> float:
        """The share of trials in which its value is not known, as they did not end."""
        return self.table.open_share(self.table.low != self.table.high)

    @property
    def remainder(self) -> tuple[Array, Array, Array]:
        """What `values` leave out, in parts: the least and the greatest value of each, and its probability.

        A part that grows or falls for ever has the same infinity for both.
        """
        table = self.table
        return table.low, table.high, table.open_weights / table.total

    @property
    def unfinished(self) -> float:
        """The share of trials that were cut off."""
        return self.table.cut_off / self.table.total

    @property
    def has_tail(self) -> bool:
        """Whether very unlikely values were left out."""
        return bool(self.table.tails)

    @property
    def sampled(self) -> bool:
        """Whether the distribution is from trials. A statistic that needs no distribution may be exact all the same."""
        return self._sampled or (self._fallback is not None and self._tabulator is not self)

    @property
    def trials(self) -> int | None:
        return int(self.table.total) if self.sampled else None

    @property
    def mean(self) -> float | None:
        return None if self.kind == "category" else self.estimate(MEAN).value

    @property
    def stderr(self) -> float | None:
        """Of the mean."""
        return None if self.mean is None else self.estimate(MEAN).stderr

    @property
    def sd(self) -> float | None:
        return None if self.kind == "category" else self.estimate(SD).value

    def quantile(self, share: float) -> float | None:
        return self.estimate(Statistic("", "quantile", share)).value

    def estimate(self, statistic: Statistic) -> Estimate:
        if self.kind == "category":
            example = f"{self.measure.text} == {str(self.values[0]) if len(self.values) else '…'!r}"
            raise OddsmithError(
                f"{self.measure.text} is a category, not a number. Ask for a chance, such as {example}."
            )
        if not 0 <= statistic.share <= 1:
            raise OddsmithError(f"A quantile is from 0 to 1, not {statistic.share}.")
        key = statistic.summary, statistic.share
        if key not in self._estimates:
            method: Literal["exact", "sample"] = "sample" if self._sampled else "exact"
            try:
                found = self._from_trials(*key) if self._sampled else self._exactly(*key)
                self._estimates[key] = found._replace(method=method)
            except TooLarge as reason:
                self._estimates[key] = self._instead(reason).estimate(statistic)
        return self._estimates[key]

    def chance_stderr(self, chance: Any) -> Any:
        """Of a share of these trials. It is not 0 for a share of 0 or 1, which a sample cannot make certain."""
        return sampling.chance_stderr(chance, self.table.total) if self.sampled else chance * 0.0

    def spread(self, thorough: bool = True) -> Spread:
        """For a sample, what the rules tell of the measure."""
        if thorough not in self._spreads:
            spread = Spread(*self.measure.range())
            with suppress(OddsmithError):  # an ending that no trial came to may be at fault, or too large to solve
                if exact := self._solved and self._solved(thorough):
                    spread = Spread(*exact._range) if thorough else spread
                    spread = replace(spread, deviation=exact._deviation(thorough))
            self._spreads[thorough] = spread
        return self._spreads[thorough]

    def __repr__(self) -> str:
        return f"<Measurement of {self.measure.text}{'' if self.kind == 'category' else f': mean {self.mean}'}>"

    def _from_trials(self, summary: str, share: float) -> Estimate:
        table = self.table
        if summary == "quantile":
            return sampling.quantile(table, share)
        if self.kind == "chance" and summary == "mean":
            return sampling.chance(table)
        suspect = len(table.values) == 1 and table.total >= MANY
        spread = Spread(0, 1) if self.kind == "chance" or len(table.low) else self.spread(thorough=suspect)
        return sampling.mean(table, spread) if summary == "mean" else sampling.deviation(table, spread)

    def _exactly(self, summary: str, share: float) -> Estimate:
        if summary == "quantile":
            far = self._far_quantile(share)
            return Estimate.between(*far) if far else self._soonest(partial(exactly.quantile, share=share))
        found = self._moment(summary == "sd")
        if summary == "sd":
            return exactly.deviation(self._table_to(None)) if found is None else Estimate(found)
        if self.kind == "chance":
            return self._soonest(exactly.mean) if found is None else Estimate(found)
        mean = exactly.mean(self._table_to(None)) if found is None else Estimate(found)
        if 0 < abs(mean.number) < exactly.SLIGHT:
            with suppress(TooLarge):
                return Estimate(0.0) if exactly.is_rounding(mean.number, self._exactly("sd", 0).number) else mean
        return mean

    def _far_quantile(self, share: float) -> tuple[float, float] | None:
        if self._condition or len(self.measure.tallies) != 1 or not isinstance(self._source, FarSighted):
            return None
        return self._source.far_quantile(self.measure, share)

    def _moment(self, spread: bool) -> float | None:
        return None if self._condition or self.measure.fixed else self._source.moment(self.measure, spread)

    def _deviation(self, thorough: bool) -> float | None:
        """Unless `thorough`, only if it needs no distribution of a tally. One that has no known bound is infinite."""
        if not thorough and (self.measure.tallies or self._condition):
            return self._moment(spread=True)
        return inf if self.sd is None else self.sd

    def _soonest(self, work: Callable[[Table], Estimate]) -> Estimate:
        tallies = self.measure.tallies | (self._condition.tallies if self._condition else frozenset())
        for depth in (JOINT_DEPTHS if len(tallies) > 1 else DEPTHS) if self.measure.tallies else ():
            if (estimate := work(self._table_to(depth))).value is not None:
                return estimate
        return work(self._table_to(None))

    @cached_property
    def _range(self) -> tuple[float, float]:
        # Asked without its tallies, the source may answer from a graph that does not count them.
        measure = self.measure
        return possible_range(measure, self._source.endings(measure.tallies, measure.variables, depth=0))

    def _instead(self, reason: TooLarge) -> "Measurement":
        if self._fallback is None:
            raise reason
        return self._fallback(reason)

    @cached_property
    def _tabulator(self) -> "Measurement":
        """Itself, or the sampled measurement that stands in for it."""
        try:
            self._table_to(None)
        except TooLarge as reason:
            return self._instead(reason)
        return self

    @property
    def table(self) -> Table:
        return self._tabulator._table_to(None)

    def _table_to(self, depth: int | None) -> Table:
        if depth not in self._tables:
            if self._too_large:
                raise self._too_large
            try:
                self._tables[depth] = self._tabulated(depth)
            except TooLarge as reason:
                self._too_large = reason
                raise
        return self._tables[depth]

    @cached_property
    def _summed(self) -> tuple[Source, Measure, Measure | None] | None:
        return self._source.summed(self.measure, self._condition) if isinstance(self._source, Summing) else None

    def _from_endings(self, depth: int | None) -> Table:
        def table(source: Source, measure: Measure, condition: Measure | None) -> Table:
            names = Measure.columns([measure, condition] if condition else [measure])
            return tabulated(measure, condition, source.endings(*names, depth))

        if self._summed:
            with suppress(TooLarge):
                return table(*self._summed)
            self._summed = None  # the tallies may yet fit apart, where each goes only one way
        return table(self._source, self.measure, self._condition)

    def _tabulated(self, depth: int | None) -> Table:
        measure = self.measure
        if measure.fixed:
            value = measure.values({}, 1)
            return constant(measure, value * 1 if self.kind == "chance" else value)
        # How tallies are related may settle a yes or no, with no need for their joint distribution.
        decidable = self.kind == "chance" and not self._sampled
        if not (decidable and len(measure.tallies) > 1 and self._range[0] == self._range[1]):
            table = self._from_endings(depth)
            if not (decidable and len(table.low) and depth is None and self._range[0] == self._range[1]):
                return table
        return constant(measure, np.array([int(self._range[0])]))
