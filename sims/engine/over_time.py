"""Statistics of tracked values, tick by tick or in the long run, and the choice of how to work them out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, ClassVar

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.exact.ticks.forward import Forward
from sims.engine.exact.ticks.long_run import long_run
from sims.engine.exact.ticks.timeline import PLAYING, Tick, timeline
from sims.engine.model.arithmetic.nodes import hull
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Tracked, Wanted
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.measures import Measure, Statistic
from sims.engine.model.procedure import Metric, Procedure
from sims.engine.model.program import Track
from sims.engine.model.ranges import Ranges
from sims.engine.plan import MAX_TRIALS, TRIALS, Method, as_condition, too_large
from sims.engine.results.endings import TAIL, Endings
from sims.engine.results.estimates import Estimate, Estimates
from sims.engine.results.measurement import Measurement
from sims.engine.results.sampling import chance_stderr
from sims.engine.sample.game import Game
from sims.engine.sample.ticks import GROUPS, sampled_long_run, sampled_timeline
from sims.errors import OddsmithError, TooLarge

MAX_TICKS = 10_000
# Unless told how many ticks, a timeline goes on while at least this share is playing, but no further than this.
STILL_PLAYING, USUAL_TICKS = 0.01, 50
BRIEFLY = 1_000_000  # transitions that are followed through the rules before a larger graph is tried
QUICKER = 20  # times as quick as the rules, a graph takes a transition
SMALL = Budget(states=30_000, edges=600_000, rounds=400)  # a graph that is worth trying before anything else
# A sampled long run: how many trials by default, how many ticks each has, and the standard errors by which a run a
# quarter as long may differ.
LONG_TRIALS, LONG_TICKS, DRIFT = 2000, 2000, 5


class AtTick(Procedure):
    """A procedure as a timeline sees it: its metrics are the tracked values, and `playing`."""

    whole: ClassVar[Procedure]
    tracked: ClassVar[Mapping[str, Tracked]]

    def limits(self) -> Mapping[str, tuple[float, float]]:
        return self._limits

    @cached_property
    def _limits(self) -> dict[str, tuple[float, float]]:
        procedure, found = self.whole.holding(self.settings), dict[str, tuple[float, float]]()
        compiled = procedure.compiled()
        inputs = {compiled.inputs[name]: (value, value) for name, value in inputs_of(procedure, compiled).items()}
        for name in compiled.tracked:
            with suppress(OddsmithError):  # not every tick gives it, so nothing can be asked of it
                body = compiled.least_model(Wanted(tracked=frozenset({name}))).body
                ranges = Ranges({**Analysis(body, inputs).variables, **inputs})
                ticks = [ranges(one.values[name].value) for one in walk(body) if isinstance(one, Track)]
                found |= {name: reduce(hull, ticks)} if ticks else {}
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return at_tick, (self.whole.holding(self.settings), self.tracked)


def at_tick(procedure: Procedure, usual: Mapping[str, Tracked] | None = None) -> AtTick:
    """`usual` is what other situations track, which may be asked about in this one too; by default, the usual one."""
    compiled = procedure.compiled()
    usual = type(procedure).draft({}).compiled().tracked if usual is None else usual
    if not (own := {**usual, **compiled.tracked}):
        raise OddsmithError(
            f"{procedure.name} tracks nothing, so it has no timeline. In a rule file, write a line such as "
            "track(hp=hp) at the place where one tick of time has passed."
        )
    tracked = {
        name: replace(one, words=tuple(dict.fromkeys((*usual.get(name, one).words, *one.words))))
        for name, one in own.items()
    }
    metrics = {name: Metric("", partial(_read, name, own[name]), labels=one.words) for name, one in tracked.items()}
    metrics.setdefault("playing", Metric("", partial(_read, PLAYING, Tracked(True, ())), "Still playing"))
    members = {"name": procedure.name, "title": procedure.title, "parameters": procedure.parameters}
    kind: Any = type("AtTick", (AtTick,), members | {"metrics": metrics, "whole": procedure, "tracked": tracked})
    watched: AtTick = kind.draft({})._with(_values=procedure.settings, _stated=procedure.stated)
    return watched


def _read(name: str, tracked: Tracked, _: Procedure, tick: Any) -> Any:
    column = getattr(tick, name)
    if tracked.words:
        return np.array(tracked.words).take(column.astype(np.intp))
    return column != 0 if tracked.is_yes_or_no else column * 1


@dataclass(frozen=True)
class Asked:
    """What is asked of each cell. With `ticks` of None, there are as many as it takes for most play to end."""

    statistics: Sequence[str]
    ticks: int | None = None
    long_run: bool = False
    given: str | None = None
    usual: Mapping[str, Tracked] | None = None  # see `at_tick`


def over_time(procedure: Procedure, asked: Asked, how: Method) -> Estimates:
    """A row for each tick, or one for the long run. The columns are the statistics, then the chance of the condition if
    there is one, and last the chance of still playing.
    """
    procedure.allow()
    reader, note = _Reader(at_tick(procedure, asked.usual), asked), ""
    if not procedure.compiled().tracked:  # here, play ends before its first tick
        return reader.estimates([Tick(0.0, {}, np.zeros(0))] * (asked.ticks or 1))
    if how.method != "sample":
        try:
            return reader.estimates(_exactly(procedure, reader, how.budget))
        except TooLarge as reason:
            if how.method == "exact":
                raise TooLarge(f"{too_large(procedure, reason)}. It can be sampled.") from None
            note = f"{too_large(procedure, reason)}, so it was sampled."
    game = Game(procedure, how.horizon, how.budget)
    trials = how.trials if not asked.long_run else LONG_TRIALS if how.trials == TRIALS else max(how.trials, 5 * GROUPS)
    while True:
        if asked.long_run:
            found = _sampled_long_run(game, reader, trials, how.seed)
        else:
            ticks = sampled_timeline(game, reader.names, asked.ticks or USUAL_TICKS, trials, how.seed)
            found = reader.estimates(reader.first(ticks), trials)
        worst = found.stderr[~np.isnan(found.value)].max(initial=0)
        if how.precision is None or worst <= how.precision:
            return replace(found, notes=[*filter(None, [note]), *found.notes])
        if (trials := int(1.1 * trials * (worst / how.precision) ** 2)) > MAX_TRIALS:
            raise OddsmithError(f"A precision of {how.precision} needs more than {MAX_TRIALS:,} trials.")


def _exactly(procedure: Procedure, reader: "_Reader", budget: Budget) -> list[Tick]:
    """A graph serves any number of ticks cheaply; but where a tracked value has no limit, only `Forward` is finite."""
    on_graph = partial(_on_graph, procedure, reader)
    if not reader.asked.long_run:
        with suppress(TooLarge):
            return on_graph(SMALL if budget.states > SMALL.states else budget)
        with suppress(TooLarge):
            forward = Forward(procedure, reader.names, budget)
            with suppress(TooLarge):
                return reader.first(forward.ticks(allowed=min(BRIEFLY, budget.edges)))
            with suppress(TooLarge):
                return on_graph(replace(budget, edges=min(QUICKER * forward.latest, budget.edges)))
            return reader.first(forward.ticks())
    try:
        return on_graph(budget)
    except TableTooLarge:
        return on_graph(replace(budget, subprograms=False))


def _on_graph(procedure: Procedure, reader: "_Reader", budget: Budget) -> list[Tick]:
    compiled = procedure.compiled()
    model = compiled.least_model(Wanted(tracked=frozenset(reader.names), subprograms=budget.subprograms))
    strategy = Strategy(model, inputs_of(procedure, compiled), budget)
    graph, (states, values) = strategy.graph, strategy.space.tracked()
    chain = graph, strategy.played, graph.start(0), states, values
    ticks = [long_run(*chain)] if reader.asked.long_run else reader.first(timeline(*chain))
    return [replace(tick, missing=TAIL) for tick in ticks] if graph.is_cut else ticks


def _sampled_long_run(game: Game, reader: "_Reader", trials: int, seed: int) -> Estimates:
    """By the method of batch means. A statistic that a shorter run gives otherwise has no long run to be found."""

    def run(ticks: int, seed: int) -> Estimates:
        groups = sampled_long_run(game, reader.names, ticks, trials, seed)
        each, whole = reader.estimates(groups, trials), reader.estimates([Tick.pooled(groups)], trials)
        sizes = np.array([[group.weights.sum()] for group in groups]) * ~np.isnan(each.value)
        squares = np.nansum((sizes * (each.value - whole.value)) ** 2, axis=0) / np.maximum(sizes.sum(axis=0), 1) ** 2
        count = np.count_nonzero(sizes, axis=0)
        return replace(whole, stderr=np.fmax(whole.stderr, np.sqrt(squares * count / np.maximum(count - 1, 1))))

    found, shorter = run(LONG_TICKS, seed), run(LONG_TICKS // 4, seed + 1)
    moving = np.abs(found.value - shorter.value) > DRIFT * np.hypot(found.stderr, shorter.stderr) + found.rounding
    found.put(moving, Estimate(np.nan))
    names = [*reader.asked.statistics, *filter(None, [reader.asked.given]), "playing"]
    if unsettled := [name for name, moves in zip(names, moving[0], strict=True) if moves]:
        found.notes.append(f"No long run was found for {', '.join(unsettled)}: still changing at tick {LONG_TICKS:,}.")
    return found


class _Source:
    """One tick, as though play ended there."""

    def __init__(self, tick: Tick) -> None:
        self._endings = Endings(tick.columns, tick.weights, missing=tick.missing)

    def endings(self, tallies: frozenset[str], variables: frozenset[str], depth: int | None = None) -> Endings:
        return self._endings

    def moment(self, measure: Measure, spread: bool) -> None:
        return None

    def given(self, condition: Measure) -> None:
        return None


class _Reader:
    """Takes the statistics that were asked for from ticks."""

    def __init__(self, watched: AtTick, asked: Asked) -> None:
        self.asked, self.statistics = asked, [Statistic.parse(text) for text in asked.statistics]
        self.measures = {one.measure: Measure(watched, one.measure) for one in self.statistics}
        self.condition = Measure(watched, asked.given) if asked.given else None
        if self.condition:
            as_condition(self.condition)
        every = [*self.measures.values(), *filter(None, [self.condition])]
        self.names = sorted({name for measure in every for name in measure.names} - {PLAYING})

    def first(self, ticks: Iterable[Tick]) -> list[Tick]:
        """As many as were asked for."""
        found: list[Tick] = []
        for tick in ticks:
            if not self.asked.ticks and found and tick.playing < STILL_PLAYING * found[0].playing:
                break
            found.append(tick)
            progress.report("Following play", len(found) / (self.asked.ticks or USUAL_TICKS))
            if len(found) == (self.asked.ticks or USUAL_TICKS) or not (self.asked.ticks or tick.playing):
                break
        return found

    def estimates(self, ticks: Sequence[Tick], trials: int = 0) -> Estimates:
        found = Estimates.unknown(len(ticks), len(self.statistics) + bool(self.condition) + 1)
        found.trials[:] = trials
        for row, tick in enumerate(ticks):
            found.put((row, -1), Estimate(tick.playing, chance_stderr(tick.playing, trials) if trials else 0.0))
            if not len(tick.weights):
                continue
            measured: Callable[..., Measurement] = partial(Measurement, source=_Source(tick), sampled=bool(trials))
            if self.condition:
                found.put((row, -2), measured(self.condition).estimate(Statistic("", "mean")))
                if not self.condition.values(tick.columns, len(tick.weights)).any():
                    continue
            each = {text: measured(measure, condition=self.condition) for text, measure in self.measures.items()}
            for column, statistic in enumerate(self.statistics):
                found.put((row, column), each[statistic.measure].estimate(statistic))
        if not self.asked.long_run and ticks[0].playing < 1 and not trials:
            found.notes.append("Play that ends before the first tick has no tracked values, and is left out of them.")
        return found
