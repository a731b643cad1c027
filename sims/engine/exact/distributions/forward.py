"""Where play has come to in a network, tick by tick from its start.

At each tick, the probability that has just arrived spreads through the transitions that add nothing. It then takes the
transitions that add something, and waits in a queue for as many ticks as they add. The cost is the ticks times the
transitions of the states that play can be in at each.
"""

from functools import cached_property

import numpy as np

from sims.engine.exact.distributions.network import UNDERFLOW, Network
from sims.engine.kernels.arrays import Bools, Floats, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

BITS = 4  # nodes are passed over in groups of 2 ** BITS while all are empty
CROWDED = 0.45  # with play at this share of the nodes, it is quicker to take every transition than to look first
ROOM = 2**18  # endings listed at a time
# Play is spread over less than half as many states if probabilities are dropped below this, and not at UNDERFLOW.
FAINT, LONG = 1e-32, 10_000_000  # that is done after so much work


class ForwardPass:
    """The queue is a ring, in which a node's place moves on by `size` with each tick.

    `chances` and `start` are in the graph's terms, and each first state begins `head_start` ticks on. `burden` is how
    much more each state counts than the start does, for the play that is still to come from it.
    """

    def __init__(
        self, network: Network, chances: Array, start: Array, head_start: Array, ring: int, burden: Array | None
    ) -> None:
        self.network, self.size = network, -(-network.size >> BITS) << BITS
        self.now = self.work = 0
        self.dropped, self.first_drop = 0.0, 0  # the probability that was too small to keep, and from which tick on
        self._queue = np.zeros(1 << (ring * self.size - 1).bit_length())
        self._occupied = np.zeros(len(self._queue) >> BITS, bool)
        starts = np.flatnonzero(start)
        np.add.at(self._queue, places := head_start * self.size + network.inlet[starts], start[starts])
        self._occupied[places >> BITS] = True
        self._ahead = network.target + network.ticks.astype(np.uint32) * self.size
        self._chances = network.chances(chances)
        self._free_play = network.free_play(chances[:, None]) if network.is_tangled else None
        self._burden = np.ones(self.size)
        if burden is not None:
            self._burden[network.inlet] = burden
        self._faint = max(FAINT / float(self._burden.max()), UNDERFLOW)
        self._busy = 0.1  # the share of the nodes that play was at lately

    @cached_property
    def _every_move(self) -> tuple[Array, Array, Array]:
        """The source, the place ahead and the probability of each transition, from the highest node down."""
        source = np.arange(self.network.size, dtype=np.uint32).repeat(np.diff(self.network.first))
        return source[::-1].copy(), self._ahead[::-1].copy(), self._chances[::-1].copy()

    def advance(self, ticks: int) -> tuple[Array, Array, Array]:
        """What comes to an end in so many more ticks, or in fewer if that is much: ticks, kinds and probabilities."""
        network, queue, stop, count = self.network, self._queue, self.now + ticks, 0
        room = min(ticks * network.kinds, ROOM + network.kinds)
        found = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
        while self.now < stop and count + network.kinds <= room:
            now, until = self.now, self.now + 1 if self._free_play else stop
            if self._free_play:
                places = (now * self.size + np.arange(network.size)) % len(queue)
                queue[places] = self._free_play.visits(np.append(queue[places], 0))[:-1]
                self._occupied[places >> BITS] = True
            least = self._faint if self.work > LONG else UNDERFLOW
            crowded, each_tick = self._busy > CROWDED, len(self._ahead) + network.size
            flow, moves = (
                (_flow_all, self._every_move) if crowded else (_flow, (network.first, self._ahead, self._chances))
            )
            state = network.kinds, self.size, queue, self._occupied, least, now, until, count
            self.now, count, busy, faint = flow(int(self._busy * each_tick * (until - now)), *moves, *state, *found)
            self._busy = busy / (network.size * (self.now - now))
            self.work += (self.now - now) * (int(self._busy * each_tick) + (self.size >> BITS))
            self.first_drop, self.dropped = self.first_drop if self.dropped else now, self.dropped + faint * least
        return found[0][:count].copy(), found[1][:count].copy(), found[2][:count].copy()

    def left(self) -> tuple[float, float]:
        """The probability that is still in the queue: as it is, and weighted by its burden."""
        work = len(self._occupied) + (int(np.count_nonzero(self._occupied)) << BITS)
        found: tuple[float, float] = _waiting(work, self._queue, self._occupied, self._burden, self.now)
        return found


@Kernel
def _flow(
    first: UInt32s,
    ahead: UInt32s,
    chances: Floats,
    kinds: int,
    size: int,
    queue: Floats,
    occupied: Bools,
    least: float,
    now: int,
    stop: int,
    count: int,
    ticks: Int64s,
    ends: Int32s,
    weights: Floats,
) -> tuple[int, int, int, int]:
    """Goes on until `stop`, or until the list of what has ended is full.

    Gives the next tick, the length of that list, how many nodes play was at in all, and how many probabilities were
    dropped for being below the `least`.
    """
    mask, busy, faint = (len(queue) - 1) & 0x7FFFFFFF, 0, 0  # the constant shows the compiler that it is not negative
    while now < stop and count + kinds <= len(weights):
        base = now * size & mask
        for lowest in range(size - (1 << BITS), -1, -(1 << BITS)):
            corner = (base + lowest) & mask
            if not occupied[corner >> BITS]:
                continue
            for step in range((1 << BITS) - 1, -1, -1):
                chance, node = queue[(corner + step) & mask], (lowest + step) & mask
                if chance == 0:
                    continue
                queue[(corner + step) & mask], busy = 0.0, busy + 1
                if chance < least:
                    faint += 1
                elif node < kinds:
                    ticks[count], ends[count], weights[count] = now, node, chance
                    count += 1
                else:
                    for edge in range(first[node], first[node + 1]):
                        place = (base + ahead[edge]) & mask
                        queue[place] += chance * chances[edge]
                        occupied[place >> BITS] = True
            occupied[corner >> BITS] = False
        now += 1
    return now, count, busy, faint


@Kernel
def _flow_all(
    source: UInt32s,
    ahead: UInt32s,
    chances: Floats,
    kinds: int,
    size: int,
    queue: Floats,
    occupied: Bools,
    least: float,
    now: int,
    stop: int,
    count: int,
    ticks: Int64s,
    ends: Int32s,
    weights: Floats,
) -> tuple[int, int, int, int]:
    """The same, taking every transition. What is too faint is dropped only now and then."""
    mask, busy, faint = (len(queue) - 1) & 0x7FFFFFFF, 0, 0
    while now < stop and count + kinds <= len(weights):
        base = now * size & mask
        for edge in range(len(source)):
            queue[(base + ahead[edge]) & mask] += queue[(base + source[edge]) & mask] * chances[edge]
        for node in range(kinds):
            chance = queue[(base + node) & mask]
            if chance >= least:
                ticks[count], ends[count], weights[count] = now, node, chance
                count += 1
            faint += 0 < chance < least
        for lap in range(2):  # the tick's places may run over the end of the ring
            begin, end = base * (1 - lap), max(base + size - lap * len(queue), 0)
            part = queue[begin:end]
            for node in range(len(part)):
                busy, part[node] = busy + (part[node] >= least), 0.0
        now += 1
        if now % 32 == 0:
            for place in range(len(queue)):
                faint += (queue[place] > 0) & (queue[place] < least)
                queue[place] *= queue[place] >= least
    for place in range(len(occupied)):
        occupied[place] = True
    return now, count, busy, faint


@Kernel
def _waiting(queue: Floats, occupied: Bools, burden: Floats, now: int) -> tuple[float, float]:
    plain, weighted, groups, lowest = 0.0, 0.0, len(occupied), 0
    for ahead in range(groups):
        group = (now * (len(burden) >> BITS) + ahead) & (groups - 1)
        if occupied[group]:
            for step in range(1 << BITS):
                plain += queue[(group << BITS) + step]
                weighted += queue[(group << BITS) + step] * burden[lowest + step]
        lowest = lowest + (1 << BITS) if lowest + (1 << BITS) < len(burden) else 0
    return plain, weighted
