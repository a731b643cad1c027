"""The exact joint distribution of some tallies and the last state, by transient analysis of the Markov chain.

Tallies are kept outside the state, so here they are carried forward with it: a row for each state and set of totals
that play can be in. Where there are no loops the states go in topological order, and each is passed once. Tallies
that move by whole ticks have quicker ways (`counting`, `window` and `joint`), which are tried first.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from sims.engine import progress
from sims.engine.exact.distributions.carrying import STATE, Carrier
from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.counting import NEGLIGIBLE, Counter, Lattice
from sims.engine.exact.distributions.joint import Joint
from sims.engine.exact.distributions.window import within_a_window
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.results.endings import FAINTEST, TAIL, Endings, Open
from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, stack, take

MAX_WORK = 60_000_000  # rows followed along a transition, besides one for each transition
MAX_ROWS = 4_000_000
LITTLE_WORK = 500_000
OVERHEAD = 2000  # what a round of a loop costs, in rows
SPARSE = 200  # ticks in one gain, past which most ticks may well be empty


def distribution(chain: Chain, tallies: list[str], variables: list[str]) -> Callable[[int | None], Endings]:
    """Gives the endings: whole, or at least as far as so many units of each tally."""
    size, joint = len(chain.graph.target), None
    if len(tallies) == 1:
        with suppress(TooLarge):
            lattice = Lattice.of(chain, chain.graph.gain(tallies[0]))
            if chain.paths.acyclic and lattice.ring > SPARSE:
                with suppress(TooLarge):
                    few = _carried(chain, tallies, LITTLE_WORK + 4 * size)
                    return lambda depth: few
            return Counter(chain, tallies[0], variables, lattice).until
        with suppress(TooLarge):
            if not chain.paths.acyclic:
                within = within_a_window(chain, tallies[0])
                return lambda depth: within
    else:
        with suppress(TooLarge):
            joint = Joint(chain, tallies, variables)

    @cache
    def whole() -> Endings | str:
        """Or why it is too large, so that no other metric tries again."""
        try:
            return _carried(chain, tallies, MAX_WORK + size)
        except TooLarge as reason:
            return str(reason)

    @cache
    def without_loops(joint: Joint) -> Endings:
        """`Joint` has a copy of the graph for all totals, of which play may come to few. So rows go first."""
        with suppress(TooLarge):
            if (work := joint.transitions()) > OVERHEAD * chain.longest(np.ones(size)).max():
                return _carried(chain, tallies, work)
        return joint.until(None)

    # With many tallies the rows multiply, while a chance is often settled by the first few units of each.
    may_be_capped = bool(joint) and len(tallies) > 2 and not chain.paths.acyclic
    may_be_capped = may_be_capped and all(chain.graph.gain(name).min() >= 0 for name in tallies)

    @cache
    def until(depth: int | None) -> Endings:
        with suppress(TooLarge):
            if joint:
                return without_loops(joint) if chain.paths.acyclic else joint.until(depth)
        found = _capped(chain, tallies, depth) if depth and may_be_capped else whole()
        if isinstance(found, str):
            raise TooLarge(found)
        return found

    return until


def _capped(chain: Chain, tallies: list[str], depth: int) -> Endings:
    """Of tallies that never fall. Where one has passed `depth`, it is known only to be at least 1 more."""
    found = _carried(chain, tallies, MAX_WORK + len(chain.graph.target), depth + 1)
    past = np.any([found.columns[name] == depth + 1 for name in tallies], axis=0)
    low = take(found.columns, past)
    high = low | {name: np.where(low[name] == depth + 1, np.inf, low[name]) for name in tallies}
    unknown = [Open(low, high, found.weights[past], never=False)] if past.any() else []
    return replace(found, columns=take(found.columns, ~past), weights=found.weights[~past], open=found.open + unknown)


def _carried(chain: Chain, tallies: list[str], most_work: float, cap: int | None = None) -> Endings:
    carrier, states = Carrier(chain, tallies, MAX_ROWS), np.flatnonzero(chain.start)
    gains = carrier.gains
    rows = {STATE: states} | {name: np.zeros(len(states), np.result_type(one, np.int64)) for name, one in gains.items()}
    weights, work, unmerged, forecast_at = chain.start[states], 0.0, 0, float(LITTLE_WORK)
    # A state's level is the most transitions that can lead to it. All in or after a loop go together, last.
    levels = np.where(chain.last, np.nan, chain.longest(np.ones(len(chain.graph.target))))
    done: list[tuple[Columns, Array]] = []
    dropped: list[tuple[Columns, Array]] = []
    may_repeat = False  # whether two rows may be the same
    while True:
        own = levels[rows[STATE]]
        level, last = np.fmin.reduce(own, initial=np.inf), np.isnan(own)
        done.append(_only(last, rows, weights))
        due, flow = _only(own == level, rows, weights)
        if may_repeat:
            due, flow = merge(due, flow)
        keep = flow > NEGLIGIBLE
        if level == np.inf and len(flow):
            # A tail is cut only when the play that it has to go is negligible too: it may lead into a spiral.
            left = flow * chain.burden[due[STATE]]
            keep = (left > (TAIL * 1e-9 if left.sum() >= TAIL else TAIL)) & (flow > 1e-200)
        if not keep.all():
            extremes = {name: np.array([due[name][~keep].min(), due[name][~keep].max()]) for name in gains}
            dropped.append((extremes, flow[~keep]))
        due, flow = _only(keep, due, flow)
        waiting = own > level
        if not len(flow) and not waiting.any():
            break
        work += carrier.cost * int(carrier.degree[due[STATE]].sum()) + len(flow) + len(weights) // 8
        work, to_come = work + OVERHEAD * (level == np.inf), 0.0
        if work > forecast_at and len(gains) > 2 and level < np.inf and len(flow) and cap is None:
            # A state has no fewer totals than one that leads to it, and with many tallies they multiply.
            each, later = len(flow) / np.count_nonzero(np.bincount(due[STATE])), levels > level
            forecast_at, to_come = 1.5 * work, each * (carrier.cost * carrier.degree[later].sum() + later.sum())
        if work + to_come / 2 > most_work:
            raise carrier.too_large()
        progress.report("Working out the distribution", work / MAX_WORK)
        ahead, flow = carrier.onward(due, flow) if len(flow) else (due, flow)
        if cap:
            ahead |= {name: np.minimum(ahead[name], cap) for name in gains}
        may_repeat = bool(cap or waiting.any())
        rows = stack([ahead, take(rows, waiting)]) if may_repeat else ahead
        weights = np.append(flow, weights[waiting])
        if (unmerged := unmerged + int(last.sum())) > MAX_ROWS:
            done, unmerged = [_merged(done)], 0
    totals, weights = done[-1] if not cap and sum(len(one) for _, one in done[:-1]) == 0 else _merged(done)
    endings = arrived(chain.graph, chain.paths.trap, chain.paths.possible, [(totals.pop(STATE), totals, weights)])
    if not dropped:
        return endings
    so_far = stack([extremes for extremes, _ in dropped])
    ranges = {
        name: (so_far[name].min() if gain.min() >= 0 else -np.inf, so_far[name].max() if gain.max() <= 0 else np.inf)
        for name, gain in gains.items()
    }
    # A probability too small for a float is still above 0.
    weight = max(sum(float(flow.sum()) for _, flow in dropped), FAINTEST)
    return replace(endings, tails=[chain.cut_off(ranges, weight)])


def _only(chosen: Array, rows: Columns, weights: Array) -> tuple[Columns, Array]:
    if chosen.all():
        return dict(rows), weights
    places = np.flatnonzero(chosen)
    return take(rows, places), weights[places]


def _merged(parts: list[tuple[Columns, Array]]) -> tuple[Columns, Array]:
    return merge(stack([rows for rows, _ in parts]), np.concatenate([weights for _, weights in parts]))
