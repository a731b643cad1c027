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
from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.counting import NEGLIGIBLE, Counter, Lattice
from sims.engine.exact.distributions.joint import Joint
from sims.engine.exact.distributions.window import within_a_window
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.model.arithmetic.evaluation import within_limit
from sims.engine.model.arithmetic.fractions import summed
from sims.engine.results.endings import FAINTEST, TAIL, Endings, Open
from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, runs, stack, take

MAX_WORK = 60_000_000  # rows followed along a transition, besides one for each transition
MAX_ROWS = 4_000_000
LITTLE_WORK = 500_000
OVERHEAD = 2000  # what a round of a loop costs, in rows
SPARSE = 200  # ticks in one gain, past which most ticks may well be empty
STATE = "/state"  # no tally can have this name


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

    # With many tallies the rows multiply, while a chance is often settled by the first few units of each.
    may_be_capped = bool(joint) and len(tallies) > 2 and not chain.paths.acyclic
    may_be_capped = may_be_capped and all(chain.graph.gain(name).min() >= 0 for name in tallies)

    @cache
    def until(depth: int | None) -> Endings:
        with suppress(TooLarge):
            if joint:
                return joint.until(None if chain.paths.acyclic else depth)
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


def _carried(chain: Chain, tallies: list[str], most_work: int, cap: int | None = None) -> Endings:
    graph = chain.graph
    first, target, chances, gains = _transitions(chain, tallies)
    states = np.flatnonzero(chain.start)
    rows = {STATE: states} | {name: np.zeros(len(states), np.result_type(one, np.int64)) for name, one in gains.items()}
    weights, work, unmerged, forecast_at = chain.start[states], 0, 0, float(LITTLE_WORK)
    # A state's level is the most transitions that can lead to it. All in or after a loop go together, last.
    levels = np.where(chain.last, np.nan, chain.longest(np.ones(len(graph.target))))
    done: list[tuple[Columns, Array]] = []
    dropped: list[tuple[Columns, Array]] = []
    while True:
        own = levels[rows[STATE]]
        level, last = np.fmin.reduce(own, initial=np.inf), np.isnan(own)
        done.append((take(rows, last), weights[last]))
        waiting = own > level
        due, flow = merge(take(rows, own == level), weights[own == level])
        keep = flow > NEGLIGIBLE
        if level == np.inf and len(flow):
            # A tail is cut only when the play that it has to go is negligible too: it may lead into a spiral.
            left = flow * chain.burden[due[STATE]]
            keep = (left > (TAIL * 1e-9 if left.sum() >= TAIL else TAIL)) & (flow > 1e-200)
        if not keep.all():
            extremes = {name: np.array([due[name][~keep].min(), due[name][~keep].max()]) for name in gains}
            dropped.append((extremes, flow[~keep]))
        if not keep.any() and not waiting.any():
            break
        states = due[STATE][keep]
        degree = first[states + 1] - first[states]
        work += int(degree.sum()) + len(weights) // 8 + OVERHEAD * (level == np.inf)
        to_come = 0.0
        if work > forecast_at and len(gains) > 2 and level < np.inf and len(states) and cap is None:
            # A state has no fewer totals than one that leads to it, and with many tallies they multiply.
            each = len(states) / (1 + np.count_nonzero(np.diff(states)))
            forecast_at, to_come = 1.5 * work, each * np.diff(first)[levels > level].sum()
        if work + to_come / 2 > most_work or degree.sum() > MAX_ROWS:
            raise TooLarge(f"the distribution of {' and '.join(gains)} has too many cases")
        progress.report("Working out the distribution", work / MAX_WORK)
        taken = runs(first[states], degree)
        ahead = {name: within_limit(summed(due[name][keep].repeat(degree), gains[name][taken])) for name in gains}
        ahead = ahead if cap is None else {name: np.minimum(totals, cap) for name, totals in ahead.items()}
        rows = stack([{STATE: target[taken]} | ahead, take(rows, waiting)])
        weights = np.append(flow[keep].repeat(degree) * chances[taken], weights[waiting])
        if (unmerged := unmerged + int(last.sum())) > MAX_ROWS:
            done, unmerged = [_merged(done)], 0
    totals, weights = _merged(done)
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


def _transitions(chain: "Chain", tallies: list[str]) -> tuple[Array, Array, Array, Columns]:
    """Those that play can take, with those that are alike merged if there is room: first, target, chance, gains."""
    graph, gains = chain.graph, {name: chain.graph.gain(name) for name in tallies}
    if len(graph.target) > MAX_ROWS and chain.chances.all():
        return graph.first, graph.target, chain.chances, gains
    columns = take({"/from": graph.source, "/to": graph.target} | gains, chain.transient)
    gains, chances = merge(columns, chain.chances[chain.transient])
    return gains.pop("/from").searchsorted(np.arange(len(graph) + 1)), gains.pop("/to"), chances, gains


def _merged(parts: list[tuple[Columns, Array]]) -> tuple[Columns, Array]:
    return merge(stack([rows for rows, _ in parts]), np.concatenate([weights for _, weights in parts]))
