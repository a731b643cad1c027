"""How the trials of a procedure end: what every way of working it out delivers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.forms import Linear, Rates, Related, Span
from sims.engine.model.measures import Measure
from sims.errors import OddsmithError
from sims.rows import Array, Columns, stack

HORIZON = 100_000  # steps
TAIL = 1e-15  # a distribution is cut short where all that is left is this unlikely
FAR = 1e15  # what has no bound can pass this
FAINTEST = 1e-300  # the probability given to what is possible, but less likely than a float can say
NEARLY_CERTAIN = 1 - 2**-53  # the largest float below 1
TOO_LONG = "This goes on for more than 1e300 steps on average, which is too long to measure."


@dataclass
class Open:
    """Trials without an end, and the least and the most that each variable and tally would come to."""

    low: Columns
    high: Columns
    weights: Array
    never: bool  # rather than cut off
    attained: bool = False  # whether the bounds of each row are themselves possible
    drift: "Drift | None" = None

    @property
    def bounds(self) -> dict[str, Bounds]:
        found = {name: Bounds(low, self.high[name]) for name, low in self.low.items()}
        if drift := self.drift:
            found |= {name: Related(Linear({name: 1}), drift, found[name]) for name in drift.so_far}
        return found


@dataclass
class Drift:
    """What a sum of tallies tends to in trials that are trapped. Two may both be infinite, and one stay ahead."""

    so_far: Columns  # the tallies of each trial when it was trapped
    trap: Array  # the number of each trial's trap
    gains: Columns  # of the transitions in those traps
    owner: Array  # the trap of each transition

    def __call__(self, rates: Rates) -> Span:
        total, gain = (sum(rate * part[name] for name, rate in rates.items()) for part in (self.so_far, self.gains))
        rises, falls = (np.bincount(self.owner, way * gain > 1e-12)[self.trap] > 0 for way in (1, -1))
        low = np.where(falls, -np.inf, np.where(rises, np.inf, total))
        return Span(low, np.where(rises, np.inf, np.where(falls, -np.inf, total)))


class Cases(NamedTuple):
    """Sets of endings, a row for each. A column holds numbers, or `Bounds` on them."""

    columns: Mapping[str, Any]
    size: int


class Support(Protocol):
    """Which endings are possible, however unlikely."""

    def cover(
        self, tallies: frozenset[str], variables: frozenset[str], within: Mapping[str, Bounds]
    ) -> Iterator[Cases]:
        """Sets that between them hold every possible ending within these bounds."""

    def witnesses(self, tallies: frozenset[str], variables: frozenset[str]) -> Iterator[Cases]:
        """Sets that each hold at least one possible ending."""


@dataclass
class Endings:
    """Last states with their tallies. Weights are chances, or counts of trials."""

    columns: Columns
    weights: Array
    open: list[Open] = field(default_factory=list)
    tails: list[Open] = field(default_factory=list)  # too unlikely to count, but they keep a chance from being certain
    missing: float = 0.0  # at most this chance is of rolls beyond the tables of the dice, which could lead anywhere
    support: Support | None = None  # leaving those rolls aside
    condition: Measure | None = None  # that all these endings meet, but those rolls need not
    overruns: bool = False  # whether as much as is `missing` may be of play that the rules would have stopped

    def share(self, never: bool) -> float:
        parts = {kind: sum(part.weights.sum() for part in self.open if part.never == kind) for kind in (True, False)}
        return as_chance(parts[never], parts[not never] + self.weights.sum())

    def settled(self, measures: list[Measure]) -> "Endings":
        """Counting as ended the trials that go on for ever without changing anything that these measures read."""
        names, endings = frozenset.union(*Measure.columns(measures)), self
        for place, part in enumerate(self.open):
            if not part.never:
                continue
            still = np.all([np.isfinite(part.low[name]) & (part.low[name] == part.high[name]) for name in names], 0)
            rows = {name: part.low[name][still].astype(self.columns[name].dtype) for name in names}
            try:
                for measure in measures:
                    measure.values(rows, int(still.sum()))
            except OddsmithError:  # a metric need make sense only at an end
                continue
            rest = [*endings.open[:place], replace(part, weights=part.weights * ~still), *endings.open[place + 1 :]]
            columns = stack([{name: endings.columns[name] for name in names}, rows])
            endings = replace(self, columns=columns, weights=np.append(endings.weights, part.weights[still]), open=rest)
        return endings


class Source(Protocol):
    """A way of working a procedure out."""

    def endings(self, tallies: frozenset[str], variables: frozenset[str], depth: int | None = None) -> Endings:
        """With at least these columns. To save work, trials may be cut off where a tally passes `depth`.

        At a depth of 0, the tallies need be known only to the `support`.
        """

    def moment(self, measure: Measure, spread: bool) -> float | None:
        """The mean, or the standard deviation, if there is a shorter way to it than through `endings`."""

    def given(self, condition: Measure) -> "Source | None":
        """Only the trials that meet a condition, if there is a shorter way than through `endings`."""


@runtime_checkable
class FarSighted(Protocol):
    """A source that may find a percentile without the endings that come before it."""

    def far_quantile(self, measure: Measure, share: float) -> tuple[float, float] | None:
        """The bounds that `endings` would give it, if there is a shorter way to them."""


@runtime_checkable
class Summing(Protocol):
    """A source that can follow a sum of tallies as one tally."""

    def summed(self, measure: Measure, condition: Measure | None) -> tuple[Source, Measure, Measure | None] | None:
        """The same question of such a source, if it reads several tallies and only as one sum."""


def as_chance(yes: Any, no: Any) -> float:
    """Exactly 1 only for what is certain."""
    return min(float(yes / (yes + no)), NEARLY_CERTAIN) if no else 1.0


def cut_off(variables: Iterable[str], tallies: Columns, rising: dict[str, bool], weights: Array) -> Open:
    """Trials stopped early: their last state is unknown, and a tally that never falls is at least what it is."""
    anything = np.full(len(weights), np.inf)
    low = dict.fromkeys(variables, -anything) | {name: tallies[name] if rising[name] else -anything for name in tallies}
    return Open(low, dict.fromkeys(low, anything), weights, never=False)
