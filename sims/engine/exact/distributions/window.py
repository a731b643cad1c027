"""The distribution of a tally that loops can both raise and lower, as a lead in points is.

The tally is counted in the state, within a window that is widened until play as good as never leaves it. One solve of
that chain then gives the distribution, however long play lasts.
"""

from math import log

import numpy as np

from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.clocks import whole_numbers
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.linear.equations import Equations
from sims.engine.results.endings import TAIL, Endings
from sims.errors import TooLarge
from sims.rows import Array

MAX_TRANSITIONS = 3_000_000
DEVIATIONS = 12  # to either side of the mean, at first


def within_a_window(chain: Chain, tally: str) -> Endings:
    """It raises `TooLarge` if play may never end, or if the window would be too wide."""
    graph, gain = chain.graph, chain.graph.gain(tally) * chain.transient
    if chain.trapped.any():
        raise TooLarge("it may never end")
    whole, parts = whole_numbers(gain)
    steps = whole.astype(np.int64) // (unit := int(np.gcd.reduce(whole)) or 1)
    flow = chain.visits.repeat(graph.degree) * chain.chances
    # As if the gains were independent. It is only a first guess.
    mean, width = float(flow @ steps), DEVIATIONS * float(flow @ steps**2.0) ** 0.5
    reach, allowed = [width + float(np.abs(steps).max())] * 2, TAIL / 2 / float(chain.burden.max())
    while True:
        low, high = int(min(mean, 0) - reach[0]), int(max(mean, 0) + reach[1])
        if (high - low + 1) * len(steps) > MAX_TRANSITIONS:
            raise TooLarge(f"{tally} has too many values")
        weights, outside = _ends(chain, steps, low, high)
        if outside.max() < allowed:
            break
        # The tails thin at least geometrically, which shows how much further they go.
        further = (1.15 * log(allowed) / log(min(one, 0.01)) if one >= allowed else 1 for one in outside)
        reach = [side * times for side, times in zip(reach, further, strict=True)]
    totals, ends = (kept := weights > TAIL * 1e-9).nonzero()
    totals = (totals + low) * unit
    part = chain.reached[ends], {tally: totals if parts == 1 else totals / parts}, weights[kept]
    endings = arrived(graph, None, chain.transient, [part])
    endings.tails.append(chain.cut_off({tally: (-np.inf, np.inf)}, float(outside.sum() + weights[~kept].sum())))
    return endings


def _ends(chain: Chain, steps: Array, low: int, high: int) -> tuple[Array, Array]:
    """The chance of each total (rows) at each end that play comes to; and of leaving the window below, and above."""
    graph, size, width = chain.graph, len(chain.graph), high - low + 1
    totals = np.arange(width)[:, None] + steps
    target = np.where(
        totals < 0, width * size, np.where(totals >= width, width * size + 1, totals * size + graph.target)
    )
    degree = np.bincount(graph.source[chain.transient], minlength=size)
    first = np.concatenate([[0], np.tile(degree, width), [0, 0]]).cumsum()
    start = np.zeros(width * size + 2)
    start[-low * size : (1 - low) * size] = chain.start
    wider = Graph(first, target[:, chain.transient].ravel(), np.zeros(0), np.zeros((0, 1)), [])
    visits = Chain(wider, start, Equations(wider, np.tile(chain.chances[chain.transient], width))).visits
    return visits[:-2].reshape(width, size)[:, chain.reached], visits[-2:]
