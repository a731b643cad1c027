"""The distribution of one tally, unit by unit: the tally serves as the Markov chain's clock.

A tally that only falls is counted downwards. One that goes both ways can still be counted if no loop loses (or none
gains): each state's shortest path is taken out of it, as in Johnson's reweighting, and put back at the end.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sims.engine import progress
from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.clocks import whole_numbers
from sims.engine.exact.distributions.forward import ForwardPass
from sims.engine.exact.distributions.network import Network
from sims.engine.exact.distributions.squaring import first_tick
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.results.endings import HORIZON, TAIL, Endings
from sims.errors import TooLarge
from sims.rows import Array, group

MAX_WORK = 1e10  # transitions times ticks
OVERHEAD = 5000  # what a tick may cost besides, in transitions
MAX_QUEUE = 2**25  # probabilities that wait for their tick
MAX_LANDINGS = 4_000_000  # pairs of a tick and a kind of end
NEGLIGIBLE = 1e-40  # play this unlikely is dropped even where there are no loops
BLOCK = 32  # the fewest ticks at a time


@dataclass
class Lattice:
    """A tally as `sign * (unit * ticks + offset[last state]) / parts`."""

    sign: int
    parts: int
    unit: int
    offset: Array
    ticks: Array  # of each transition; 0 for those that play cannot take
    head_start: Array  # the ticks of each first state

    @staticmethod
    def of(chain: Chain, every_gain: Array) -> "Lattice":
        graph, used, starts = chain.graph, chain.transient, np.flatnonzero(chain.start)
        whole, parts = whole_numbers(every_gain * used)
        for sign in (1, -1) if whole.max(initial=0) > 0 else (-1,):
            offset, reduced = np.zeros(len(graph), np.int64), sign * whole
            if reduced.min(initial=0) < 0:
                least = -chain.longest(np.rint(every_gain * float(-sign * parts)))
                if (least == -np.inf).any():
                    continue
                offset = np.where(np.isfinite(least), least, 0).astype(np.int64)
                reduced = reduced + (offset[graph.source] - offset[graph.target]) * used
            unit = 1 if (reduced == 1).any() else int(np.gcd.reduce(np.append(reduced, offset[starts]))) or 1
            return Lattice(sign, parts, unit, offset, reduced // unit if unit > 1 else reduced, -offset[starts] // unit)
        raise TooLarge("it goes both ways without end")

    @property
    def ring(self) -> int:
        """How many ticks must be held at once."""
        return int(max(self.ticks.max(initial=0), self.head_start.max())) + 1

    def total(self, ticks: Any, offset: Any) -> Any:
        whole = self.sign * (self.unit * ticks + offset)
        return whole if self.parts == 1 else whole / self.parts


class _Block(NamedTuple):
    """What came to an end in some ticks, and what was left after them."""

    ticks: Array
    kinds: Array
    weights: Array
    until: int  # the first tick that is not in it
    left: float
    burden: float  # the same, weighted by the play that it has to go
    dropped: float  # at most, so far, as too unlikely
    first_drop: int  # no tick before this one lost any


class Counter:
    """It raises `TooLarge` if the tally takes too many ticks."""

    def __init__(self, chain: Chain, tally: str, variables: list[str], lattice: Lattice) -> None:
        self.chain, self.tally, self.lattice = chain, tally, lattice
        graph, reached, ticks = chain.graph, chain.reached, lattice.ticks
        if lattice.ring * len(graph) > MAX_QUEUE:
            raise TooLarge(f"{tally} has too many values")
        self._due: float | None = None  # if its work has a limit, the tick to which it must come at least
        if chain.paths.acyclic:
            self.tail, self.horizon, self._due = NEGLIGIBLE, lattice.ring * len(graph), 0
        else:
            flow = chain.visits.repeat(graph.degree) * chain.chances
            mean, affordable = float(flow @ ticks), int(MAX_WORK / (len(ticks) + len(graph) + OVERHEAD))
            horizon = HORIZON * max(int(np.ceil(mean / max(flow @ (ticks > 0), 1e-300) - 1e-9)), 1)
            self.tail, self.horizon = TAIL, min(horizon, affordable)
            if affordable < min(2 * mean, horizon) and mean < 100 * horizon:
                # It may yet be in reach, if play is in few of its states at any one tick.
                self.horizon, self._due = horizon, min(mean, horizon)

        # Last states that no question can tell apart are treated as one of them.
        traps = [] if chain.paths.trap is None else [chain.paths.trap[reached]]
        alike = [graph.states[name][reached] for name in variables]
        examples, kinds = group([*alike, *traps, lattice.offset[reached]], len(reached))
        self.ends, kind = reached[examples], np.full(len(graph), -1)
        kind[reached] = kinds
        self._network = Network(graph, chain.transient, ticks, kind, passes=1000)
        self._known: list[_Block] = []
        self._landings = 0

    def until(self, depth: int | None) -> Endings:
        """The endings as far as this tick, or the horizon. It goes on from where an earlier call stopped."""
        chain, lattice, known = self.chain, self.lattice, self._known
        depth = min(depth or self.horizon, self.horizon)
        while not known or (known[-1].until <= depth and known[-1].burden >= self.tail):
            known.append(self._next_block())
            progress.report("Working out the distribution", known[-1].until / self.horizon)
        blocks = known[: next((place for place, one in enumerate(known) if one.until > depth), len(known)) + 1]
        ticks, kinds, weights = (np.concatenate([block[part] for block in blocks]) for part in range(3))
        later = weights[::-1].cumsum()[::-1] + blocks[-1].burden
        late = (ticks > depth) | ((later < self.tail) & (blocks[-1].left > 0))
        stop = min(int(ticks[late].min(initial=blocks[-1].until)), depth + 1)
        late = ticks >= stop
        ends = self.ends[kinds[~late]]
        part = ends, {self.tally: lattice.total(ticks[~late], lattice.offset[ends])}, weights[~late]
        endings = arrived(chain.graph, chain.paths.trap, chain.paths.possible, [part])

        def rest(tick: int, weight: float) -> Any:
            edge = lattice.total(tick, lattice.offset[self.ends].min())
            return chain.cut_off({self.tally: (edge, np.inf) if lattice.sign > 0 else (-np.inf, edge)}, weight)

        if left := blocks[-1].left + float(weights[late].sum()):
            if stop > depth and blocks[-1].burden + weights[late].sum() >= self.tail:
                endings.open.append(rest(depth, left))
            else:
                endings.tails.append(rest(stop, left))
        if blocks[-1].dropped:
            endings.tails.append(rest(blocks[-1].first_drop, blocks[-1].dropped))
        return endings

    def by_squaring(self, share: float) -> tuple[Any, Any] | None:
        """The bounds of the tally at the tick by which this share of play has ended, if squaring can tell."""
        chain, lattice = self.chain, self.lattice
        if lattice.head_start.any():
            return None
        if (tick := first_tick(self._network, chain.chances, chain.start, share, self.horizon)) is None:
            return None
        total = lattice.total(min(tick, self.horizon), lattice.offset[self.ends[0]])
        if tick <= self.horizon:
            return total, total
        return (total, np.inf) if lattice.sign > 0 else (-np.inf, total)

    @cached_property
    def _forward(self) -> ForwardPass:
        chain, lattice = self.chain, self.lattice
        burden = None if chain.paths.acyclic else chain.burden
        return ForwardPass(self._network, chain.chances, chain.start, lattice.head_start, lattice.ring, burden)

    def _next_block(self) -> _Block:
        forward = self._forward
        before, since = forward.work, forward.now
        ticks, kinds, weights = forward.advance(max(BLOCK, self.lattice.ring, forward.now // 8))
        self._landings += len(ticks)
        to_come = (forward.work - before) / (forward.now - since) * max((self._due or 0) - forward.now, 0)
        if self._landings > MAX_LANDINGS or (self._due is not None and forward.work + 2 * to_come > MAX_WORK / 4):
            raise TooLarge(f"the distribution of {self.tally} has too many cases")
        return _Block(ticks, kinds, weights, forward.now, *forward.left(), forward.dropped, forward.first_drop)
