"""What is still to come from every state of a network, for several columns of odds and several questions at once.

The value of a node at tick t is the mean, over its transitions, of the target's value at t less the transition's ticks.
With 1 at some ends at tick 0, that is the chance that exactly t ticks are to come and play then stops there. With no
ticks at all, it solves v = r + Qv. Each question is a *channel*; channels and columns lie side by side, as *lanes*, so
that the processor does many in one instruction.
"""

import numpy as np

from sims.engine.exact.distributions.network import UNDERFLOW, Network
from sims.engine.kernels.arrays import Bools2D, Floats, Int32s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.errors import TooLarge
from sims.rows import Array

OVERHEAD = 8  # what a transition costs however few lanes there are, in lanes


class BackwardPass:
    """Values are indexed by node, channel and column. They are NaN where play could be trapped without ticking."""

    def __init__(self, network: Network, odds: Array) -> None:
        self.network, self.underflow = network, False
        self._use(odds, network.odds(odds))

    def _use(self, odds: Array, table: Array) -> None:
        network, self.odds, self._table = self.network, odds, table
        self._free_play = network.free_play(odds[network.graph.outcome]) if network.is_tangled else None
        if self._free_play and self._free_play.trap is not None:
            raise TooLarge("it may never end")

    def begin(self, reward: Array, before: Array | None = None) -> None:
        """`reward` is added at tick 0 to the first nodes, and `before` gives the values at all earlier ticks."""
        ring, size = self.network.ring, self.network.size
        if (trapped := np.isnan(self._table)).any():  # the NaN must spread even from where nothing else is to come
            edges, columns = trapped[self.network.rows].nonzero()
            reward = np.vstack([reward, np.zeros((size - len(reward), *reward.shape[1:]))])
            reward[self.network.first.searchsorted(edges, "right") - 1, :, columns] = np.nan
        self.now, self._reward = 0, np.ascontiguousarray(reward, float)
        self._history = np.zeros((ring, size, *reward.shape[1:]))
        self._nonzero = np.full((ring, size), before is not None)
        self._lanes = np.tile(self._table, reward.shape[1])
        if before is not None:
            self._history[1:] = before

    def narrow(self, columns: Array) -> None:
        """Goes on, after the first tick, with only these of its columns."""
        self._use(self.odds[:, columns], self._table.take(columns, axis=1))
        self._history = self._history.take(columns, axis=3)
        self._lanes = np.tile(self._table, self._history.shape[2])

    @property
    def cost(self) -> int:
        """Of a tick, in multiplications."""
        return (len(self.network.target) + self.network.size) * (self._lanes.shape[1] + OVERHEAD)

    def advance(self, stop: int, nodes: Array) -> Array:
        """The values of some nodes at each tick from now until `stop`."""
        network, history, first = self.network, self._history, self.now
        found, nodes = np.empty((stop - first, len(nodes), *history.shape[2:])), nodes.astype(np.int32)
        moves = network.first, network.target, network.ticks, network.rows, self._lanes.ravel()
        ring = history.ravel(), self._nonzero, np.empty(self._lanes.shape[1])
        while self.now < stop:
            span = self.now, self.now + 1 if self._free_play else stop
            work, results = self.cost * (span[1] - span[0]), found[self.now - first :].ravel()
            self.underflow |= _pull(work, *moves, self._reward.ravel(), *ring, *span, nodes, results)
            if self._free_play:
                values, self._nonzero[self.now % network.ring] = history[self.now % network.ring], True
                for channel in range(values.shape[1]):
                    solved = self._free_play.values(np.append(values[:, channel].T, 0))
                    values[:, channel] = solved[:-1].reshape(-1, network.size).T
                found[self.now - first] = values[nodes]
                self.underflow |= bool(((abs(values) < UNDERFLOW) & (values != 0)).any())
            self.now = span[1]
        return found

    def solve(self, reward: Array) -> Array:
        """For a network without ticks: from each node, the mean sum of the rewards of the nodes passed."""
        self.begin(reward)
        self.advance(1, np.zeros(0))
        return np.asarray(self._history[0])

    def ahead(self, gain: Array, values: Array) -> Array:
        """A reward for each state: the mean, over its transitions, of their gain times a value of their target."""
        network, graph, found = self.network, self.network.graph, np.zeros(values.shape)
        moves = graph.first, network.inlet[graph.target], graph.outcome.astype(np.int32, copy=False), gain
        arrays = np.tile(self.odds, values.shape[1]).ravel(), values.ravel(), found.ravel()
        _step(len(gain) * values[0].size, *moves, network.outlet, *arrays, values[0].size)
        return found


@Kernel
def _pull(
    first: UInt32s,
    target: UInt32s,
    ticks: Int32s,
    rows: UInt32s,
    odds: Floats,
    reward: Floats,
    history: Floats,
    nonzero: Bools2D,
    total: Floats,
    now: int,
    stop: int,
    nodes: Int32s,
    found: Floats,
) -> bool:
    """`history` is a ring of ticks, by node and lane. Gives whether anything was too faint to keep."""
    ring, size, width, faint = nonzero.shape[0], nonzero.shape[1], len(total), 0
    for tick in range(now, stop):
        slot = tick % ring
        for node in range(size):
            some = tick == 0 and node * width < len(reward)
            if some:
                for lane in range(width):
                    total[lane] = reward[node * width + lane]
            for edge in range(first[node], first[node + 1]):
                then = slot - ticks[edge] + (ring if ticks[edge] > slot else 0)
                if nonzero[then, target[edge]]:
                    chances, values = odds[rows[edge] * width :], history[(then * size + target[edge]) * width :]
                    if some:
                        for lane in range(width):
                            total[lane] += chances[lane] * values[lane]
                    else:
                        for lane in range(width):
                            total[lane] = chances[lane] * values[lane]
                    some = True
            own, kept = history[(slot * size + node) * width :], 0
            if some:
                for lane in range(width):
                    small = abs(total[lane]) < UNDERFLOW
                    own[lane] = 0.0 if small else total[lane]
                    faint, kept = faint + (small & (total[lane] != 0)), kept + (not small)
            elif nonzero[slot, node]:
                for lane in range(width):
                    own[lane] = 0.0
            nonzero[slot, node] = kept > 0
        for place in range(len(nodes)):
            values, copy = history[(slot * size + nodes[place]) * width :], found[place * width :]
            for lane in range(width):
                copy[lane] = values[lane]
        found = found[len(nodes) * width :]
    return faint > 0


@Kernel
def _step(
    first: Int32s,
    target: Int32s,
    outcome: Int32s,
    gain: Floats,
    outlet: Int32s,
    odds: Floats,
    values: Floats,
    found: Floats,
    width: int,
) -> None:
    for state in range(len(outlet)):
        total = found[outlet[state] * width :]
        for edge in range(first[state], first[state + 1]):
            if gain[edge] != 0:
                chances, ahead, scale = odds[outcome[edge] * width :], values[target[edge] * width :], gain[edge]
                for lane in range(width):
                    total[lane] += scale * chances[lane] * ahead[lane]
