"""A policy as lines that a player reads from the top: the first that fits decides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.questions.pure_limits import PureLimits
from sims.engine.exact.policies.decisions import Decision
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, group

MAX_LINES = 500
MAX_WORK = 150_000_000  # values looked at in the search for an exact table
FEW_MOVES = 4  # with more, only the line that looks best is worked out again after each line
MOST_ROWS = 20_000  # positions that a rule of thumb is fitted to; of more, it takes a sample by what is at stake
REFITS = 3
CLEARLY_LESS = 0.75  # the share of a rule of thumb's loss below which another takes its place
ASTRAY = 0.01  # how much a position counts that only the other side's mistakes lead to, beside an average one


class Cue(NamedTuple):
    """A number to set limits on: a variable, or whether a variable is one word."""

    name: str
    word: str | None = None


Limits = dict[Cue, tuple[float, float]]


@dataclass(frozen=True)
class Line:
    """If each of these is within its limits, make this move. With `if_open`, only where the rules allow it."""

    limits: Limits
    move: int
    if_open: bool = False

    def fits(self, cues: Mapping[Cue, Array], decision: Decision) -> Array:
        fits = np.ones(len(decision.move), bool)
        for cue, (low, high) in self.limits.items():
            fits &= (cues[cue] >= low) & (cues[cue] <= high)
        for option in decision.parts(self.move) if self.if_open else ():
            fits &= np.isfinite(decision.loss[:, option])
        return fits


def cues_of(decision: Decision) -> dict[Cue, Array]:
    cues: dict[Cue, Array] = {}
    for name, column in decision.seen.items():
        if words := decision.words.get(name):
            cues |= {Cue(name, words[place]): (column == place) * 1 for place in np.unique(column).tolist()}
        else:
            cues[Cue(name)] = column * 1
    return cues


def deciding(lines: list[Line], decision: Decision) -> Array:
    """For each position, the first line that fits; or the number of lines, if none does."""
    cues, first = cues_of(decision), np.full(len(decision.move), len(lines))
    for place, line in reversed(list(enumerate(lines))):
        first[line.fits(cues, decision)] = place
    return first


class _Positions:
    """Some positions, with each cue's values numbered in order, so that all its cuts are tried in one pass."""

    def __init__(self, decision: Decision) -> None:
        self.decision, self.cues = decision, cues_of(decision)
        self.coded = {cue: np.unique(column, return_inverse=True) for cue, column in self.cues.items()}

    def cuts(self, rows: Array, weights: Array) -> Iterator[tuple[Cue, bool, Array, Array]]:
        """For each cue and side, each limit that would leave some rows out, and the sum of the weights within it."""
        for cue, (values, codes) in self.coded.items():
            places = codes[rows]
            there = np.bincount(places).nonzero()[0]
            if len(there) > 1:
                sums = np.bincount(places, weights)[there]
                for upper, order in (True, slice(None)), (False, slice(None, None, -1)):
                    yield cue, upper, values[there][order][:-1], sums[order].cumsum()[:-1]

    def cut(self, limits: Limits, rows: Array, cue: Cue, upper: bool, value: float) -> Array:
        """Adds a limit, and says which of the rows are within it."""
        low, high = limits.get(cue, (-np.inf, np.inf))
        limits[cue] = (low, value) if upper else (value, high)
        return self.cues[cue][rows] <= value if upper else self.cues[cue][rows] >= value


def exact_lines(decision: Decision) -> list[Line]:
    """Right in every position, as far as what is seen tells them apart. Each line settles as many as it can.

    Where the options are lists, few are open at once, and a line is only for where its own is.
    """
    if_open = any(option.items is not None for option in decision.options)
    decision = _one_move_each(decision)
    moves, left, cues = decision.move, np.arange(len(decision.move)), list(_Positions(decision).coded.items())
    search = PureLimits(np.array([codes for _, (_, codes) in cues], int).reshape(len(cues), len(moves)).T)
    found: dict[int, tuple[Line, Array]] = {}

    def best_for(move: int) -> tuple[Line, Array]:
        rows = left[Line({}, move, True).fits({}, decision)[left]] if if_open else left
        ends, rows = search.find(rows, moves == move)
        limits = {}
        for column, low, high in ends:
            cue, (values, _) = cues[column]
            limits[cue] = -np.inf if low is None else values.item(low), np.inf if high is None else values.item(high)
        return Line(limits, move, if_open), rows

    lines: list[Line] = []
    while len(left):
        if len(lines) == MAX_LINES or search.work > MAX_WORK:
            raise TooLarge(f"Best play does not fit in {MAX_LINES} lines.")
        wanted = np.bincount(moves[left]).nonzero()[0].tolist()
        stale = {} if len(wanted) <= FEW_MOVES else {move: one for move, one in found.items() if len(one[1])}
        if if_open:  # an order of preference is the easiest to follow, so look for a line that needs no limits
            is_open = np.isfinite(decision.loss[left][:, : len(decision.options)])
            plain = (move for move in wanted if move < is_open.shape[1])
            stale |= {move: best_for(move) for move in plain if (moves[left[is_open[:, move]]] == move).all()}
            search.work += is_open.size // 8
        found = {move: stale.get(move) or best_for(move) for move in wanted}
        best = max(found, key=lambda move: (if_open and not found[move][0].limits, len(found[move][1])))
        line, settled = max([best_for(best), found[best]], key=lambda one: len(one[1])) if stale else found[best]
        lines.append(line)
        waiting = np.ones(len(moves), bool)
        waiting[settled] = False
        left, found = left[waiting[left]], {move: (one, rows[waiting[rows]]) for move, (one, rows) in found.items()}
    return [*lines[:-1], replace(lines[-1], limits={})]


def _one_move_each(decision: Decision) -> Decision:
    """Of positions that look alike, only the one that play comes to most."""
    sets = group(decision.seen.values(), len(decision.move))[1]
    order = np.argsort(-decision.times, kind="stable")
    return decision.take(np.sort(order[np.unique(sets[order], return_index=True)[1]]))


def short_lines(decision: Decision, most: int) -> list[Line]:
    """A rule of thumb. A line whose move is not always open is only for where it is.

    It is first fitted to the positions of best play. But a mistake leads to other positions, and to more mistakes
    there; so it is fitted again with those that its own play comes to (as in Ross, Gordon and Bagnell's DAgger).
    """
    best = lines = _fitted(decision, most)
    if not (whole := decision.whole) or not whole.times_under:
        return best
    times, least = whole.times, np.inf
    for refit in range(REFITS + 1):
        lines = _fitted(replace(whole, times=times), most) if refit else lines
        moves = np.array([*(line.move for line in lines), -1])[deciding(lines, whole)]
        moves = np.where(moves < 0, np.isfinite(whole.loss).argmax(axis=1), moves)
        try:
            own = whole.times_under(moves)
        except OddsmithError:  # these lines go on too long to measure
            break
        # This is all that the lines lose, while other choices are made as before: the performance difference lemma.
        if (lost := own @ whole.loss[np.arange(len(moves)), moves]) < CLEARLY_LESS * least:
            best, least = lines, lost
        if lost <= 1e-12 * (own @ np.nan_to_num(whole.loss, posinf=0).max(axis=1)):
            break
        times = (times * (refit + 1) + own) / (refit + 2)
    return best


def _fitted(decision: Decision, most: int) -> list[Line]:
    """The one move that loses least, and above it the exceptions that win most back."""
    decision, weights = _at_stake(decision)
    positions, is_open = _Positions(decision), np.isfinite(decision.loss)
    loss = np.where(is_open, decision.loss, 0) * weights[:, None]

    def line(limits: Limits, move: int) -> Line:
        return Line(limits, move, not decision.always_open[list(decision.parts(move))].all())

    # Where the usual move is not open, any other may come to be made.
    lost = loss.sum(axis=1) / is_open.sum(axis=1)
    usual = int(np.where(is_open, loss, lost[:, None]).sum(axis=0).argmin())
    lines, lost = [line({}, usual)], np.where(is_open[:, usual], loss[:, usual], lost)
    while len(lines) < most:
        gains = (lost[:, None] - loss) * is_open
        hopes, best = gains.clip(0).sum(axis=0), (1e-12 * loss.sum() / loss.shape[1], Limits(), -1)
        for move in np.argsort(-hopes, kind="stable").tolist():
            if hopes[move] > best[0] and (box := _richest(positions, gains[:, move]))[0] > best[0]:
                best = (*box, move)
        if best[2] < 0:
            break
        lines.insert(0, line(_plainest(positions, gains[:, best[2]], best[1]), best[2]))
        lost = np.where(lines[0].fits(positions.cues, decision), loss[:, best[2]], lost)
    return lines


def _plainest(positions: _Positions, gain: Array, limits: Limits) -> Limits:
    """Without the limits that gain next to nothing."""

    def worth(limits: Limits) -> float:
        return float(gain[Line(limits, 0).fits(positions.cues, positions.decision)].sum())

    enough = 0.99 * worth(limits)
    for cue in list(limits):
        for side in 0, 1:
            low, high = (-np.inf, limits[cue][1]) if side else (limits[cue][0], np.inf)
            if worth(wider := limits | {cue: (low, high)}) >= enough:
                limits = wider
    return {cue: ends for cue, ends in limits.items() if np.isfinite(ends).any()}


def _at_stake(decision: Decision) -> tuple[Decision, Array]:
    """The positions to fit to, and how much each counts."""
    weights = np.where(decision.times > 0, decision.times, ASTRAY * decision.times.mean() or 1)
    stakes = weights * np.where(np.isfinite(decision.loss), decision.loss, 0).max(axis=1)
    if len(weights) <= MOST_ROWS or not stakes.any():
        return decision, weights
    chances = np.minimum(MOST_ROWS * stakes / stakes.sum(), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    return decision.take(rows), weights[rows] / chances[rows]


def _richest(positions: _Positions, gain: Array) -> tuple[float, Limits]:
    """Limits around much gain. Losses first count for little, or the first cut would give up nearly everything."""
    found: list[tuple[float, Limits]] = [(0.0, {})]
    for caution in (0.02, 0.2, 1, 1e-3, 1e-5):
        if caution < 0.02 and max(worth for worth, _ in found) > 0:
            break
        limits: Limits = {}
        rows = np.arange(len(gain))
        while True:
            weights = np.where(gain[rows] < 0, caution * gain[rows], gain[rows])
            cuts = [
                (sums.max(), cue, upper, values[sums.argmax()].item())
                for cue, upper, values, sums in positions.cuts(rows, weights)
            ]
            best = max(cuts, key=lambda cut: cut[0], default=None)
            if best and best[0] > weights.sum() + 1e-3 * abs(weights.sum()):
                rows = rows[positions.cut(limits, rows, *best[1:])]
            elif caution < 1:
                caution = min(3 * caution, 1)
            else:
                break
        found.append((gain[rows].sum(), limits))
    return max(found, key=lambda box: box[0])
