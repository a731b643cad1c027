"""A far percentile of the ticks that play takes in a small network, by repeated squaring of the matrix of one tick.

The cost grows with the logarithm of the ticks. Nothing is subtracted, so a spiral keeps its digits.
"""

import numpy as np

from sims.engine.exact.distributions.network import UNDERFLOW, Network
from sims.rows import Array

MAX_SIZE = 200  # rows of the matrix
DRIFT = 1e-14  # the most that rounding is taken to move a probability in each tick, here or tick by tick
CLOSE = 1e-10  # and besides that


def first_tick(network: Network, chances: Array, start: Array, share: float, horizon: int) -> int | None:
    """The first tick by which this share of play has ended, or `horizon + 1` if there is none until then.

    It is None if the network does not suit, or if the call is so close that rounding could decide it.
    """
    if (found := _one_tick(network, chances, start)) is None:
        return None
    powers, (matrix, before) = [], found
    if before[0] >= share:
        return None
    for _ in range(horizon.bit_length()):
        powers.append(matrix)
        if before @ matrix[:, 0] >= share:
            break
        matrix = matrix @ matrix
        matrix[matrix < UNDERFLOW] = 0
    tick = 0  # the last that is known to fall short
    for bit in reversed(range(len(powers))):
        if tick + 2**bit <= horizon and (later := before @ powers[bit])[0] < share:
            tick, before = tick + 2**bit, later
    doubt = CLOSE + DRIFT * tick
    is_clear = before[0] < share - doubt and (tick == horizon or before @ powers[0][:, 0] > share + doubt)
    return tick + 1 if is_clear else None


def _one_tick(network: Network, chances: Array, start: Array) -> tuple[Array, Array] | None:
    """The matrix, and where play is after tick 0. Row 0 is the end; any other is a node and the ticks until it."""
    size, target, ticks = network.size, network.target.astype(np.int64), network.ticks.astype(np.int64)
    if network.is_tangled or network.kinds != 1 or size > 2 * MAX_SIZE:
        return None
    waits = np.zeros(size, np.int64)
    np.maximum.at(waits, target, ticks)
    if (rows := 1 + int(waits.sum())) > MAX_SIZE:
        return None
    first = 1 + waits.cumsum() - waits  # the row of what comes to each node at the next tick
    chances, onward = network.chances(chances), np.zeros((size, rows))  # from each node, to where a tick leaves play
    onward[0, 0] = 1
    source, free = np.arange(size).repeat(np.diff(network.first)), ticks == 0
    np.add.at(onward, (source[~free], (first[target] + ticks - 1)[~free]), chances[~free])
    for node in np.unique(source[free]).tolist():  # free transitions lead only downwards
        own = slice(network.first[node], network.first[node + 1])
        onward[node] += (chances[own] * free[own]) @ onward[target[own]]
    matrix = np.eye(rows, k=-1)
    matrix[0, 0], matrix[first[waits > 0]] = 1, onward[waits > 0]
    return matrix, start[start > 0] @ onward[network.inlet[start > 0]]
