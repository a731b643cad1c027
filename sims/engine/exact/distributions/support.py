"""The support of a Markov chain's endings: which last states and tallies can occur together, however unlikely."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from sims.engine.exact.graphs.arrivals import standing
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.paths import longest, shortest
from sims.engine.exact.linear.equations import Equations
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.forms import Linear, Rates, Related, Span
from sims.engine.model.arithmetic.fractions import PARTS
from sims.engine.results.endings import FAR, Cases
from sims.rows import Array, group

ANYTHING = Bounds(-np.inf, np.inf)


class ChainSupport:
    """For each kind of last state, the range of any sum of tallies, from the longest and shortest paths to it.

    `visited` marks the states that play can come to before any trap, and `trapped` all those of the traps it can enter.
    """

    def __init__(self, graph: Graph, start: Array, paths: Equations, visited: Array, trapped: Array) -> None:
        self.graph, self.start, self.paths, self.components = graph, start, paths, paths.components
        self.ends, self.trapped = np.flatnonzero(visited & graph.ended), np.flatnonzero(trapped)
        self._reachable = visited | trapped
        self._spans: dict[tuple[tuple[str, float], ...], Span] = {}

    def cover(
        self, tallies: frozenset[str], variables: frozenset[str], within: Mapping[str, Bounds]
    ) -> Iterator[Cases]:
        for last, span in self._parts(variables):
            yield Cases({**last.columns, **_related(tallies, span, within)}, last.size)

    def witnesses(self, tallies: frozenset[str], variables: frozenset[str]) -> Iterator[Cases]:
        """Each sum of tallies that has been asked about is held at its least, and then at its most."""
        for (last, span), key, side in product(self._parts(variables), list(self._spans), (0, 1)):
            yield Cases({**last.columns, **_related(tallies, partial(_held, span, dict(key), side), {})}, last.size)

    def _parts(self, variables: frozenset[str]) -> Iterator[tuple[Cases, Callable[[Rates], Span]]]:
        """The variables and the spans of play that ends, and then of play that does not."""
        examples, span = self._kinds(variables)
        yield Cases({name: self.graph.states[name][examples] for name in variables}, len(examples)), span
        if len(self.trapped):
            low, high = standing(self.graph, self.trapped)
            yield Cases({name: Bounds(low[name], high[name]) for name in variables}, len(self.trapped)), self._limit

    def _limit(self, rates: Rates) -> Span:
        """What a sum tends to in each state of a trap. It has no bounds (NaN) where it goes both ways for ever."""
        graph, label = self.graph, self.components.label
        gain, each = graph.reward(rates) * (self.paths.chances > 0), self._span(rates)
        rises, falls = (np.isin(label[self.trapped], label[graph.source[way * gain > 1e-12]]) for way in (1, -1))
        tests, limits = [rises & falls, rises, falls], [np.nan, np.inf, -np.inf]
        low, high = (np.select(tests, limits, end[self.trapped]) for end in (each.low, each.high))
        return Span(low, high)

    def _kinds(self, variables: frozenset[str]) -> tuple[Array, Callable[[Rates], Span]]:
        """One absorbing state for each value of the variables, and the spans over all that share it."""
        examples, kinds = group([self.graph.states[name][self.ends] for name in sorted(variables)], len(self.ends))

        def span(rates: Rates) -> Span:
            each = self._span(rates)
            low, high = np.full(len(examples), np.inf), np.full(len(examples), -np.inf)
            np.minimum.at(low, kinds, each.low[self.ends])
            np.maximum.at(high, kinds, each.high[self.ends])
            offsets = each.offset[self.ends]
            stride = np.gcd.reduce(offsets - offsets[examples][kinds], initial=each.stride) if each.stride else 0
            return Span(low, high, int(stride), offsets[examples])

        return self.ends[examples], span

    def _span(self, rates: Rates) -> Span:
        """With a row for each state."""
        key = tuple(sorted(rates.items()))
        if key not in self._spans:
            graph, gain = self.graph, self.graph.reward(rates)
            low, high = (
                find(graph, self.paths.chances, self.components, gain, self.start) for find in (shortest, longest)
            )
            possible = (self.paths.chances > 0) & self._reachable[graph.source]
            stride, offset = 0, np.zeros(len(graph), np.int64)
            if not (gain[possible] % 1).any():
                # Any number for each state will do as an offset; the length of one path to it gives the widest stride.
                offset = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0)).astype(np.int64)
                slips = gain.astype(np.int64) + offset[graph.source] - offset[graph.target]
                stride = int(np.gcd.reduce(np.append(slips[possible], offset[self.start > 0])))
            else:
                low, high = _cleaned(low), _cleaned(high)
            self._spans[key] = Span(low, high, stride, offset)
        return self._spans[key]


def _cleaned(lengths: Array) -> Array:
    """Without the rounding that a long sum of simple fractions gathers."""
    simple = np.rint(lengths * PARTS) / PARTS
    return np.where(np.isclose(simple, lengths, 1e-12, 1e-12), simple, lengths)


def _related(tallies: frozenset[str], span: Callable[[Rates], Span], within: Mapping[str, Bounds]) -> dict[str, Any]:
    return {name: Related(Linear({name: 1}), span, within.get(name, ANYTHING)) for name in tallies}


def _held(span: Callable[[Rates], Span], held: Rates, side: int, rates: Rates) -> Span:
    """As `span`, among only the paths that make one sum its least (side 0) or its most."""
    if rates != held:
        return span(rates)
    end = span(rates)[side]
    return Span(np.where(end == np.inf, FAR, end), np.where(end == -np.inf, -FAR, end))
