"""The joint distribution of several tallies: one serves as the clock, and the others are counted in the state.

Each is counted only as far as its own distribution reaches. The cost is that of one tally, times their values.
"""

import numpy as np

from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.clocks import Clock, transitions_with_counts, with_counts
from sims.engine.exact.distributions.counting import Counter, Lattice
from sims.engine.exact.linear.equations import Equations
from sims.engine.results.endings import TAIL, Endings, Open
from sims.errors import TooLarge
from sims.rows import take


class Joint:
    """It raises `TooLarge` unless play always ends, and each tally moves only one way."""

    def __init__(self, chain: Chain, tallies: list[str], variables: list[str]) -> None:
        if chain.trapped.any():
            raise TooLarge("it may never end")
        self.chain, self.variables = chain, variables
        self.clocks = {name: Clock.of(chain.graph.gain(name) * chain.transient) for name in tallies}
        self._alone = {name: _counter(chain, name, []) for name in tallies}

    def until(self, depth: int | None) -> Endings:
        """Whole, or at least as far as so many ticks of each."""
        chain, (tally, caps) = self.chain, self._caps(depth)
        graph = with_counts(chain.graph, self.clocks, caps)
        start = np.append(chain.start, np.zeros(len(graph) - len(chain.start)))
        wider = Chain(graph, start, Equations(graph, np.resize(chain.chances, len(graph.target))))
        found = _counter(wider, tally, [*self.variables, *caps]).until(depth)
        full = np.any([found.columns[name] == cap for name, cap in caps.items()], axis=0)
        columns = take(found.columns, ~full)
        endings = Endings(
            columns | {name: self.clocks[name].total(columns[name]) for name in caps}, found.weights[~full]
        )
        endings.open, endings.tails = (
            [self._in_totals(part, caps) for part in parts] for parts in (found.open, found.tails)
        )
        if full.any():
            rows, weights = take(found.columns, full), found.weights[full]
            if weights.sum() > 2 * TAIL * len(caps):
                endings.open.append(self._in_totals(Open(rows, rows, weights, never=False), caps))
            else:
                low, high = (
                    {name: pick(one, keepdims=True) for name, one in rows.items()} for pick in (np.min, np.max)
                )
                endings.tails.append(self._in_totals(Open(low, high, weights.sum(keepdims=True), never=False), caps))
        return endings

    def transitions(self) -> int:
        """Of the graph that the whole distribution needs. It raises `TooLarge` if they are too many."""
        return transitions_with_counts(self.chain.graph, self._caps(None)[1])

    def _caps(self, depth: int | None) -> tuple[str, dict[str, int]]:
        """The tally that serves as the clock, and how far each of the others is counted."""
        caps = {name: self._reach(name, depth) for name in self.clocks}
        caps.pop(tally := max(caps, key=caps.__getitem__))
        return tally, caps

    def _reach(self, name: str, depth: int | None) -> int:
        """The first tick that it need not tell from those beyond."""
        clock, endings = self.clocks[name], self._alone[name].until(depth)
        if endings.open and depth:
            return depth + 1
        return round(float(np.abs(endings.columns[name]).max(initial=0)) * clock.parts / abs(clock.unit)) + 1

    def _in_totals(self, part: Open, caps: dict[str, int]) -> Open:
        """From bounds on the ticks that the state has counted."""
        low, high = dict(part.low), dict(part.high)
        for name, cap in caps.items():
            least, most = (self.clocks[name].totals(ticks, ticks >= cap) for ticks in (low[name], high[name]))
            low[name], high[name] = np.minimum(least.low, most.low), np.maximum(least.high, most.high)
        return Open(low, high, part.weights, part.never)


def _counter(chain: Chain, tally: str, variables: list[str]) -> Counter:
    return Counter(chain, tally, variables, Lattice.of(chain, chain.graph.gain(tally)))
