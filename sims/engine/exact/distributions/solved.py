"""The exact answer for one cell: the distributions, means and spreads that its Markov chain gives."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import proxy

import numpy as np

from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.support import ChainSupport
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.linear.equations import Equations
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.forms import Linear
from sims.engine.model.measures import Measure
from sims.engine.results.endings import FAINTEST, Endings, as_chance
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, take

PART = 2**16  # states
MAX_EXPONENTIAL_STATES = 100_000
FEW_STATES, LONG = 2000, 300  # states, and mean steps of play, for which a percentile is sought by squaring
STIFF = 1e6  # mean visits to one state, past which an LU factorisation is not trusted


class Solved(Chain):
    """A chain as a `Source` of results."""

    def __init__(self, graph: Graph, start: Array, paths: Equations) -> None:
        super().__init__(graph, start, paths)
        self.condition: Measure | None = None  # that it was made to meet
        self._distributions: dict[tuple[frozenset[str], frozenset[str]], Callable[[int | None], Endings]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_distributions": {}}  # work in progress does not pickle

    @cached_property
    def _support(self) -> ChainSupport:
        return ChainSupport(self.graph, self.start, self.paths, self.visits > 0, self.trapped)

    def endings(self, tallies: frozenset[str], variables: frozenset[str], depth: int | None = None) -> Endings:
        if not tallies or depth == 0:
            return self._landed
        if (tallies, variables) not in self._distributions:
            from sims.engine.exact.distributions.transient import distribution

            # Through a proxy, so that the chain's arrays are freed as soon as it is let go.
            self._distributions[tallies, variables] = distribution(proxy(self), sorted(tallies), sorted(variables))
        return self._completed(self._distributions[tallies, variables](depth))

    @cached_property
    def _landed(self) -> Endings:
        weights = self.visits[self.reached]
        endings = arrived(self.graph, self.paths.trap, self.paths.possible, [(self.reached, {}, weights)])
        return self._completed(endings)

    def _completed(self, endings: Endings) -> Endings:
        missing, overruns = self.missing, self.graph.overruns
        return replace(endings, missing=missing, overruns=overruns, support=self._support, condition=self.condition)

    def far_quantile(self, measure: Measure, share: float) -> tuple[float, float] | None:
        """For a multiple of one tally, in long play among few states."""
        if len(measure.tallies) != 1 or measure.variables or self.paths.acyclic or len(self.graph) > FEW_STATES:
            return None
        if self.visits.sum() < LONG or self.trapped.any() or (form := measure.linear({})) is None:
            return None
        from sims.engine.exact.distributions.counting import Counter, Lattice

        (tally,) = measure.tallies
        try:
            counter = Counter(self, tally, [], Lattice.of(self, self.graph.gain(tally)))
        except TooLarge:
            return None
        way = form.rates.get(tally, 0) * counter.lattice.sign
        if not way or (totals := counter.by_squaring(share if way > 0 else 1 - share)) is None:
            return None
        if totals[0] == totals[1]:
            value = float(measure.values({tally: np.array(totals[:1])}, 1)[0])
            return value, value
        low, high = measure.bounds({tally: Bounds(*np.array(totals, float)[:, None])}, 1)
        return float(low[0]), float(high[0])

    def moment(self, measure: Measure, spread: bool) -> float | None:
        if not spread and (mean := self._mean_of_objective(measure)) is not None:
            return mean
        if not measure.tallies:
            return None
        graph = self.graph
        ends = self.reached[graph.ended[self.reached]]
        if (form := measure.linear(take(graph.states, ends), uniform=False)) is not None:
            if form.uniform:
                return self._linear_moment(form, ends, spread)
            return None if spread or self.trapped.any() else self._mean_by_end(form, ends)
        if self.paths.acyclic or self.trapped.any() or self.missing or len(graph) > MAX_EXPONENTIAL_STATES:
            return None
        if (powers := measure.exponential(take(graph.states, ends))) is None or self.visits.max() > STIFF:
            return None
        from sims.engine.exact.distributions.exponential import moment

        return moment(graph, self.chances * (self.visits > 0)[graph.source], self.start, ends, powers, spread)

    def _mean_of_objective(self, measure: Measure) -> float | None:
        """Best play has found that already. A chance near 0 or 1 is left to the ends, which tell never and always."""
        graph = self.graph
        if (aim := graph.objective) is None or graph.is_cut or self.condition:
            return None
        form = None
        with suppress(OddsmithError):  # it may be at fault only in an end that is out of reach
            form = measure.linear(take(graph.states, graph.ended.nonzero()[0]))
        if form is None:
            return None
        for sign in (1, -1):
            if (sign * form.rest == aim.worth).all() and _nonzero(form.rates, sign) == _nonzero(aim.rates, 1):
                mean = sign * float(self.start[: len(aim.means)] @ aim.means) + 0.0
                return mean if measure.kind != "chance" or 1e-100 < mean < 0.99 else None
        return None

    def _linear_moment(self, form: Linear, ends: Array, spread: bool) -> float | None:
        graph = self.graph
        final = np.zeros(len(graph))
        if self.trapped.any():
            looping = graph.reward(form.rates)[self.trapped[graph.source] & (self.chances > 0)]
            rises, falls = (looping > 1e-12).any(), (looping < -1e-12).any()
            if rises != falls:
                return np.inf if rises or spread else -np.inf
            if rises or np.ndim(form.rest):
                return None
            final[self.reached] = form.rest
        final[ends] = form.rest
        mean = float(sum(flow @ gains for _, _, flow, gains in self._flows(form.rates)) + self.visits @ final)
        return self._deviation(mean, form.rates, final) if spread else mean

    def _flows(self, rates: Mapping[str, float]) -> Iterator[tuple[slice, slice, Array, Array]]:
        """A part of the graph at a time, to save room: states, transitions, how often each is taken, what it adds."""
        graph = self.graph
        for begin in range(0, len(graph), PART):
            states = slice(begin, end := min(begin + PART, len(graph)))
            moves = slice(graph.first[begin], graph.first[end])
            flow = (self.visits[states] * ~self.last[states]).repeat(graph.degree[states])
            yield states, moves, flow * self.paths.odds.whole(moves), graph.reward(rates, moves)

    def _mean_by_end(self, form: Linear, ends: Array) -> float:
        """Each gain counts at the mean rate of the ends that lie ahead of it."""
        graph, mean = self.graph, float(np.sum(self.visits[ends] * form.rest))
        flow = (self.visits * ~self.last).repeat(graph.degree) * self.chances
        for tally, rate in form.rates.items():
            rates = np.zeros(len(graph))
            rates[ends] = rate
            mean += float((flow * graph.gain(tally)) @ self.paths.values(rates)[graph.target])
        return mean

    def _deviation(self, mean: float, rates: Mapping[str, float], final: Array) -> float:
        graph = self.graph
        scale = max(abs(mean), 1.0)  # so that the square of a long spiral does not overflow
        mean, rates, values = mean / scale, {name: rate / scale for name, rate in rates.items()}, final / scale
        variance = self.visits @ values**2 - mean**2
        for states, moves, _, gains in self._flows(rates):
            own = np.arange(size := states.stop - states.start).repeat(graph.degree[states])
            each_step = np.bincount(own, self.paths.odds.whole(moves) * gains, size)
            values[states] += each_step * (~self.last[states] & (self.visits[states] > 0))
        values = self.paths.values(values)
        for _, moves, flow, gains in self._flows(rates):
            variance += flow @ (gains * (gains + 2 * values[graph.target[moves]]))
        if variance < 1e-3 * mean**2:
            # Too little is left of that difference. Add up each step's surprise instead, which a spiral would spoil.
            variance = self.start @ (values - mean) ** 2
            for states, moves, flow, gains in self._flows(rates):
                surprise = gains + values[graph.target[moves]] - values[states].repeat(graph.degree[states])
                variance += flow @ surprise**2
        return float(scale * np.sqrt(variance)) if variance > 1e-26 else 0.0

    def summed(self, measure: Measure, condition: Measure | None) -> "tuple[Solved, Measure, Measure | None] | None":
        from sims.engine.exact.distributions.family import Family, Part
        from sims.engine.exact.distributions.one_sum import as_one_tally

        if self.trapped.any() or self.missing:  # what is known of such play is known of each tally
            return None
        found, cell = None, np.zeros(1, int)
        with suppress(OddsmithError):  # it may be at fault only in an end that is out of reach
            found = as_one_tally(Family(self.graph, cell, cell), [Part(cell, measure, condition)])
        if found is None:
            return None
        family, (part,) = found
        chain = Solved(family.graph, self.start, self.paths)
        chain.condition, chain.missing, chain.visits = self.condition, 0.0, self.visits
        return chain, part.measure, part.condition

    def given(self, condition: Measure) -> "Solved | None":
        """For a condition on the last state: Doob's transform weights each transition by the chance of meeting it."""
        graph = self.graph
        if condition.tallies or self.trapped.any():
            return None
        met = np.zeros(len(graph))
        met[self.reached] = condition.values(take(graph.states, self.reached), len(self.reached))
        chance = as_chance(self.visits @ met, self.visits[self.reached] @ (1 - met[self.reached]))
        if chance in (0, 1):
            chain, missing = Solved(graph, self.start, self.paths), self.missing
        else:
            ahead = self.paths.values(met)
            before = ahead[graph.source]
            weight = np.divide(ahead[graph.target], before, out=np.ones(len(before)), where=before > 0)
            chain = Solved(graph, self.start * ahead / chance, Equations(graph, self.chances * weight))
            # The new chain may have lost the transitions where dice were cut, and others to underflow.
            missing = min(self.missing / chance + FAINTEST * bool(((ahead > 0) & (ahead < 1e-250)).any()), 1)
        chain.condition, chain.missing = condition, missing
        return chain


def _nonzero(rates: Mapping[str, float], sign: int) -> dict[str, float]:
    return {tally: sign * rate for tally, rate in rates.items() if rate}
