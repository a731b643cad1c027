"""The answer for one cell, and the ways to ask for it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

from sims.engine.exact.budget import Budget
from sims.engine.exact.solving.one_cell import Exact
from sims.engine.model.measures import Measure, Statistic
from sims.engine.model.parameters import Parameter
from sims.engine.model.procedure import STEPS, Procedure
from sims.engine.results.endings import HORIZON, Source
from sims.engine.results.estimates import Estimate
from sims.engine.results.measurement import Measurement
from sims.engine.sample.census import Census
from sims.engine.sample.game import Game
from sims.engine.sample.sampler import Sampled
from sims.errors import NotAllowed, OddsmithError, TooLarge, find_name

TRIALS = 100_000
MAX_TRIALS = 10**12
RARE = 1e-6  # beside a rarer condition, the tails that were cut off may count
LEFT_OUT = 1e-6  # they do, if they could hold this share of its chance
RAREST = 1e-250  # or if floats cannot hold the chances of its parts
TOO_RARE = "is too rare to measure anything given it"

T = TypeVar("T")

_LIMITS = [
    Parameter("situation", "auto", "", choices=dict.fromkeys(["auto", "exact", "sample"], ""), name="method"),
    Parameter("situation", TRIALS, "", 2, MAX_TRIALS, name="trials"),
    Parameter("situation", 0, "", 0, 2**64, name="seed"),
    Parameter("situation", None, "", 1e-9, 10**9, type=float, name="precision"),
    Parameter("situation", HORIZON, "", 1, 10**9, name="horizon"),
]


@dataclass(frozen=True)
class Method:
    """How to work an answer out. `auto` is exact if that fits the budget, and otherwise sampled."""

    method: Literal["auto", "exact", "sample"] = "auto"
    trials: int = TRIALS
    seed: int = 0
    precision: float | None = None  # more trials are played until each standard error is at most this
    horizon: int = HORIZON  # the steps after which a sampled trial is cut off
    budget: Budget = field(default_factory=Budget)  # if it is left as it is, `exact` has the whole budget

    def __post_init__(self) -> None:
        for limit in _LIMITS:
            object.__setattr__(self, limit.name, limit.accept(getattr(self, limit.name)))
        if self.method == "exact":
            object.__setattr__(self, "budget", self.budget.widened())

    @staticmethod
    def asked(**options: Any) -> "Method":
        """From a caller's options, leaving out those that are None. Asking for trials or a precision means sampling."""
        known = [one.name for one in fields(Method)]
        given = {find_name(name, known, "option"): value for name, value in options.items() if value is not None}
        if isinstance(given.get("trials"), str):
            given["trials"] = re.sub(r",(?=\d{3}\b)", "", given["trials"])
        if "trials" in given or "precision" in given:
            given.setdefault("method", "sample")
        return Method(**given)


class Result(Mapping[str, Measurement]):
    """The measurement of each metric, by name. An expression of metrics is a key too.

    With `how`, an exact result samples whatever proves too large, if that method allows, and its own `method` then
    becomes "mixed"; and a sampled result judges its errors by the state graph, if that fits the budget.
    A `game` that was made for it before saves work.
    """

    def __init__(
        self, procedure: Procedure, source: Source, note: str = "", how: Method | None = None, game: Game | None = None
    ) -> None:
        self.procedure, self.note = procedure, note  # the note says why the sampler was used unasked
        self.method = "sample" if isinstance(source, Sampled) else "exact"
        self.trials = source.trials if isinstance(source, Sampled) else None
        self.seed = source.seed if isinstance(source, Sampled) else None
        self.condition: str | None = None
        self.chance = Estimate(1.0)  # of the condition
        self._source, self._how, self._game = source, how, game
        self._filter: Measure | None = None
        self._measurements: dict[str, Measurement] = {}
        self._sample: Result | None = None  # that stands in for an exact result
        self._solved: dict[bool, Result | None] = {}  # by whether it had the whole budget

    def __getitem__(self, text: str) -> Measurement:
        if text not in self._measurements:
            sampled, how = self.method == "sample", self._how
            fallback = partial(self._sampled_instead, text) if how and how.method == "auto" and not sampled else None
            solved = partial(self._exact_measurement, text) if how and sampled else None
            measure = Measure(self.procedure, text)
            self._measurements[text] = Measurement(measure, self._source, sampled, self._filter, fallback, solved)
        return self._measurements[text]

    def __iter__(self) -> Iterator[str]:
        return iter(self.procedure.metrics)

    def __len__(self) -> int:
        return len(self.procedure.metrics)

    def __contains__(self, name: object) -> bool:
        return name in self.procedure.metrics

    def __repr__(self) -> str:
        return f"<Result of {self.procedure!r}, {self.method}: {', '.join(self)}>"

    def statistic(self, text: str) -> Estimate:
        """Such as "completed", "hours.p90" or "(hours / 8).sd"."""
        statistic = Statistic.parse(text)
        return self[statistic.measure].estimate(statistic)

    def solver(self, text: str) -> str:
        """How a statistic was worked out: by arithmetic, convolution, Markov chain, best play or sampling."""
        if self.statistic(text).method == "sample":
            return "sampling"
        measure = self[Statistic.parse(text).measure].measure
        return self._source.solver(measure) if isinstance(self._source, Exact) else "arithmetic"

    @cached_property
    def never(self) -> float:
        """The chance of never ending."""
        return self._source.endings(frozenset(), frozenset()).share(never=True)

    @cached_property
    def unfinished(self) -> float:
        """The share of trials that are still going at the horizon, though they may yet end.

        In an exact result only a tally's distribution has a horizon: that of the steps, or else the one cut most.
        """
        if self.method == "sample":
            return self._source.endings(frozenset(), frozenset()).share(never=False)
        tallies = {name for metric in self for name in self[metric].measure.tallies}
        shares = [0.0]
        for name in {STEPS} & tallies or tallies:
            with suppress(TooLarge):  # then there is no such distribution to be cut short
                shares.append(self._source.endings(frozenset({name}), frozenset()).share(never=False))
        return max(shares)

    def given(self, condition: str) -> "Result":
        """The same, counting only the trials in which a yes/no metric or expression holds."""
        if self.condition:
            raise OddsmithError("A result takes one condition; join several with `and`.")
        measurement = self[condition]
        as_condition(measurement.measure)
        chance = self.statistic(condition)
        if self._sample is not None and chance.method == "sample":
            return self._sample.given(condition)
        if chance.value == 0:
            how = "never happens" if chance.method == "exact" else f"happened in none of {self.trials:,} trials"
            raise NotAllowed(f"{condition} {how}, so there is nothing to measure given it.")
        rare = chance.method == "exact" and chance.value is not None and chance.value < RARE
        if rare and (chance.value or 0) < max(measurement.table.tails.chance_of_yes() / LEFT_OUT, RAREST):
            raise NotAllowed(f"{condition} {TOO_RARE}.")
        shorter = None
        with suppress(TooLarge):
            shorter = self._source.given(measurement.measure)
        result = Result(self.procedure, shorter or self._source, self.note, self._how, self._game)
        result.condition, result.chance, result._filter = condition, chance, None if shorter else measurement.measure
        return result

    def _sampled_instead(self, text: str, reason: TooLarge) -> Measurement:
        if self._sample is None:
            assert self._how is not None
            self.method = "mixed"
            self.note = f"{too_large(self.procedure, reason)}, so some statistics were sampled."
            why = _why_sampled(self.procedure, reason)
            self._sample = sampled(self.procedure, self._how, (), self.condition, why, self._game)
            self.trials, self.seed = self._sample.trials, self._sample.seed
        return self._sample[text]

    def _exact_measurement(self, text: str, thorough: bool) -> Measurement | None:
        assert self._how is not None and isinstance(self._source, Sampled)
        if not thorough and not self.condition and (chain := self._source.chain(self[text].measure)):
            return Result(self.procedure, chain)[text]
        edges = min(max((self.trials or 0) // 100, 10_000), 200_000, self._how.budget.edges)
        if not thorough and self._source.is_vast(self[text].measure, edges):
            return None
        if thorough not in self._solved:
            budget, self._solved[thorough] = self._how.budget, None
            if not thorough:
                budget = Budget(min(edges, budget.states), edges, edges // 100, edges, nested=False)
            exact = Result(self.procedure, Exact.of(self.procedure, budget))
            self._solved[thorough] = exact.given(self.condition) if self.condition else exact
        solved = self._solved[thorough]
        return None if solved is None else solved[text]


def _begun(result: Result) -> Result:
    """It raises `TooLarge` now, rather than when a metric is read, if no metric can be had exactly."""
    if isinstance(source := result._source, Exact):
        source.begin(result[name].measure for name in result)
    return result


def as_condition(measure: Measure) -> None:
    if measure.kind != "chance":
        raise OddsmithError(f"A condition is a yes or no, such as hours <= 24, which {measure.text!r} is not.")


def too_large(procedure: Procedure, reason: TooLarge) -> str:
    return f"{procedure.name} is too large to solve exactly: {str(reason).rstrip('.')}"


def _why_sampled(procedure: Procedure, reason: TooLarge) -> str:
    return f"{too_large(procedure, reason)}, so it was sampled."


def sampled(
    procedure: Procedure,
    how: Method,
    statistics: Sequence[str],
    given: str | None,
    note: str = "",
    game: Game | None = None,
) -> Result:
    """With enough trials to bring these statistics to the wanted precision, if there is one."""
    trials, game = how.trials, game or Game(procedure, how.horizon, how.budget)
    while True:
        result = Result(
            procedure,
            Sampled(procedure, trials, how.seed, how.horizon, how.budget, game=game),
            note,
            None if note else how,
        )
        result = result.given(given) if given else result
        if how.precision is None:
            return result
        asked = statistics or [name for name in result if result[name].kind != "category"]
        estimates = [result.statistic(text) for text in asked]
        worst = max((estimate.stderr for estimate in estimates if estimate.value is not None), default=0)
        if worst <= how.precision:
            return result
        trials = int(1.1 * trials * (worst / how.precision) ** 2)
        if trials > MAX_TRIALS:
            raise OddsmithError(f"A precision of {how.precision} needs more than {MAX_TRIALS:,} trials.")


def answer(
    procedure: Procedure,
    read: Callable[[Result], T],
    how: Method | None = None,
    statistics: Sequence[str] = (),
    given: str | None = None,
    exact: Callable[[], Source] | None = None,
    mixed: bool = False,
    game: Game | None = None,
) -> T:
    """What `read` makes of the result. It is called again with a sampled one if the exact one proves too large.

    A result that may be `mixed` samples each statistic that proves too large by itself, whenever it is asked for.
    A caller that gives the `exact` source may give the `game` by which it judged the size.
    """
    if not isinstance(procedure, Procedure):
        raise OddsmithError(f'Expected a procedure, such as tote.Working() or load("duel.toml"), not {procedure!r}.')
    how, note = how or Method(), ""
    game = Game(procedure, how.horizon, how.budget) if how.method == "auto" and not exact else game
    if how.method != "sample":
        try:
            census = Census(game) if game and not exact else None
            if mixed and census and (vast := census.of_every_metric()):
                raise vast
            source = exact() if exact else Exact.of(procedure, how.budget, census)
            result = Result(procedure, source, how=how if mixed else None, game=game)
            return read(result.given(given) if given else result)
        except TooLarge as reason:
            if how.method == "exact":
                raise TooLarge(f"{too_large(procedure, reason)}. It can be sampled.") from None
            note = _why_sampled(procedure, reason)
    return read(sampled(procedure, how, statistics, given, note, game))


def solve(procedure: Procedure, *, given: str | None = None, budget: Budget | None = None) -> Result:
    """The exact answer. Raises `TooLarge` if the states do not fit the budget."""
    return answer(procedure, _begun, Method("exact", budget=budget or Budget()), given=given)


def simulate(
    procedure: Procedure,
    trials: int = TRIALS,
    seed: int = 0,
    *,
    given: str | None = None,
    precision: float | None = None,
    metrics: Sequence[str] = (),
    horizon: int = HORIZON,
) -> Result:
    """A Monte Carlo answer. With `precision`, trials are added until no standard error of `metrics` is above it."""
    return answer(procedure, lambda result: result, Method("sample", trials, seed, precision, horizon), metrics, given)


def evaluate(procedure: Procedure, *, given: str | None = None, how: Method | None = None) -> Result:
    """Each statistic is exact if that fits the budget, or else sampled, with the reason in the result's `note`."""
    return answer(procedure, _begun, how, given=given, mixed=True)
