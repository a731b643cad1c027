"""An absorbing Markov chain, which is a graph with a probability on each transition, and where play goes in it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sims.engine.exact.graphs.arrivals import standing
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.paths import longest
from sims.engine.exact.graphs.scc import reachable
from sims.engine.exact.linear.equations import Equations
from sims.engine.kernels.arrays import Bools, Floats, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.results.endings import FAINTEST, TAIL, TOO_LONG, Open
from sims.errors import OddsmithError
from sims.rows import Array

# A table of dice is cut where its rows have dwindled, so what lies beyond is no more than this many times the last.
BEYOND = 1e6


class Chain:
    """`start` has the probability of beginning in each state, and `paths` has that of each transition."""

    def __init__(self, graph: Graph, start: Array, paths: Equations) -> None:
        self.graph, self.start, self.paths, self.last = graph, start, paths, paths.last

    @property
    def chances(self) -> Array:
        return self.paths.chances

    @cached_property
    def visits(self) -> Array:
        """How often each state is reached, on average. It is above 0 for every state that can be reached."""
        graph = self.graph
        with np.errstate(all="ignore"):
            visits = self.paths.visits(self.start)
        if not visits.sum() < 1e300:
            raise OddsmithError(TOO_LONG)
        seen = visits > 0
        if seen.all():
            return visits
        odds = self.paths.odds.numbers
        if self.paths.acyclic and visits[seen].min(initial=1) * odds[odds > 0].min(initial=1) > FAINTEST:
            return visits  # no chance can have become too small for a float
        onward = self.paths.possible if self.paths.trap is None else ~self.last.repeat(graph.degree) * self.chances
        visits[~seen & reachable(graph, onward, seen)] = FAINTEST
        return visits

    @cached_property
    def reached(self) -> Array:
        """The absorbing states, and the first states of traps, that play can come to."""
        return (self.last & (self.visits > 0)).nonzero()[0]

    @cached_property
    def transient(self) -> Array:
        """Whether each transition is one that play can take before it comes to one of those."""
        return (self.chances > 0) & ((self.visits > 0) & ~self.last).repeat(self.graph.degree)

    def longest(self, gain: Array) -> Array:
        """The most that play can have gained on coming to each state, with traps taken as ends."""
        return longest(self.graph, self.transient, self.paths.components, gain, self.start)

    @cached_property
    def trapped(self) -> Array:
        """Whether each state is in a trap that play can come to, and never leave."""
        trap = self.paths.trap
        return np.zeros(len(self.graph), bool) if trap is None else np.isin(trap, trap[self.reached]) & (trap >= 0)

    @cached_property
    def burden(self) -> Array:
        """The mean length of play from each state, as a multiple of that from the start; at least 1."""
        ahead = 1 + self.paths.values(1.0 * ((self.visits > 0) & ~self.last))
        return np.maximum(ahead / (self.start @ ahead), 1)

    @cached_property
    def missing(self) -> float:
        """At most this probability is of rolls that lie beyond the tables of their dice."""
        graph, missing = self.graph, 0.0
        if graph.cut is not None:
            each, visits = np.zeros(len(graph)), np.maximum(self.visits, self.trapped)
            _beyond(len(graph.target), graph.first, graph.outcome.view(np.uint32), graph.cut, *self.paths.odds, each)
            missing += max(float(visits @ each), FAINTEST * bool(((visits > 0) & (each > 0)).any()))
        return min(missing, 1)

    def cut_off(self, tallies: Mapping[str, tuple[float, float]], weight: float) -> Open:
        """Play that is not followed to its end, given the least and the most that each tally could come to."""
        graph, ends = self.graph, self.reached[self.graph.ended[self.reached]]
        ranges = dict(tallies)
        if self.trapped.any():
            low, high = standing(graph, np.flatnonzero(self.trapped))
            looping = self.trapped[graph.source] & (self.chances > 0)
            for name, (least, most) in tallies.items():
                gains = graph.gain(name)[looping]
                ranges[name] = -np.inf if gains.min() < 0 else least, np.inf if gains.max() > 0 else most
        for name, column in graph.states.items():
            values = np.concatenate([column[ends], *([low[name], high[name]] if self.trapped.any() else [])])
            ranges[name] = values.min(), values.max()
        low, high = ({name: np.array([ends[side]], float) for name, ends in ranges.items()} for side in (0, 1))
        return Open(low, high, np.array([weight]), never=False)


@Kernel
def _beyond(first: Int32s, outcome: UInt32s, cut: Bools, odds: Floats, codes: UInt32s, each: Floats) -> None:
    """At most this probability is of a roll beyond its table, at each visit to each state."""
    for state in range(len(each)):
        total = 0.0
        for move in range(first[state], first[state + 1]):
            total += min(BEYOND * odds[codes[move]], TAIL) * cut[outcome[move]]
        each[state] = total
