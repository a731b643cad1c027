"""Values for a large loop in which one player decides, by modified policy iteration (Puterman and Shin, 1978).

Play may take hundreds of steps to cross such a loop, and value iteration needs as many sweeps. Here they are cheap:

- A chance node with only one way in is folded into the state before it, so an option and its rolls are one *row*.
- Most sweeps follow the options that were last picked, and look at no others.
- States are swept in order of their distance from the best way out, so that one sweep carries its value to them all.
  Where the policy mostly goes against that order, as in gathering strength for each step, it gets one of its own, with
  less `feedback`.

Nothing here is taken on trust. The values are a guess, for `induction` to prove or for `mdp` to improve.
"""

from functools import partial
from typing import TypeAlias

import numpy as np

from sims.engine.exact.best_play.bellman import STILL, TIE, Game, gain_of
from sims.engine.exact.best_play.feedback import better_order
from sims.engine.exact.best_play.loops import MAX_TRANSITIONS
from sims.engine.exact.graphs.graph import CHANCE, PLAYER
from sims.engine.exact.linear.large import fetch_ahead
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, Int8s, Int32s, Int64s, UInt32s
from sims.engine.kernels.intrinsics import prefetch
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

LARGE_LOOP = 2000  # states
MAX_ROUNDS = 60
POLICY_SWEEPS = 16  # in each round, after one that picks the options
_PROOF_ROUNDS = 36  # play lingers too long for a proof if the values take more to settle
_LAST_ROUNDS = 12  # that take about as long as an exact solve
_STALE = 0.25  # switches for each decision, after which a policy needs a new order
_SLOW = 0.7  # of one round's change that is left in the next
_FEW = 0.1  # of the decisions
_FOLDED = -1

# Row r is worth fixed[r] + Σ weight · value[column], over its entries first[r] .. first[r + 1].
Rows: TypeAlias = tuple[Array, Array, Array, Array]


def is_suited(game: Game, states: Array) -> bool:
    """For a kernel: whether a loop has no opponent, and a copy of it is not too large."""
    first, mover, moves = game[0], game[4], 0
    for state in states:
        if mover[state] > PLAYER:
            return False
        moves += (first[state + 1] + 0) - first[state]
    return moves <= MAX_TRANSITIONS


def improve_values(game: Game, values: Array, states: Array, place: Array) -> bool:
    """Sweeps the `values` of a component, whose `states` have consecutive `place`s. Gives whether they settled.

    The states are left in the order of these sweeps, which suits those of the proof too.
    """
    first, size = game[0], len(states)
    moves, loop = int((first[states + 1] - first[states]).sum()), (*game, values, states, place)
    free, source, way_out = np.zeros(size + 2, np.uint32), np.empty(moves, np.uint32), np.full(size, -np.inf)
    _reverse(2 * moves, *game[:4], values, states, place, free, source, way_out)
    ways_in = Matrix(free[:-1], source, np.zeros(0))
    order = ways_in.breadth_first(np.flatnonzero(way_out == way_out.max()))[0]
    decides = game[4][states] != CHANCE
    kept = order[(decides | (np.diff(ways_in.first) > 1))[order]]
    number, count = np.full(size, _FOLDED, np.int32), len(kept)
    number[kept] = np.arange(count)

    rows, options, folded = _new_rows(moves, moves), np.zeros(count + 1, np.uint32), np.empty(size - count, np.uint32)
    scratch = np.empty(size, np.uint32), np.empty(size), np.full(count, -1, np.int64)
    folds = np.zeros(count + 1, np.uint32)
    _fold(3 * moves, *loop, kept, number, options, *rows, folds, folded, *scratch)

    kept = states[kept]
    settled, order = _sweep(options, rows, own := values[kept], int(decides.sum()) or 1)
    values[kept] = own
    _unfold(moves, *game, values, kept, order, folds, folded, states)
    return settled


def _sweep(options: Array, rows: Rows, values: Array, decisions: int) -> tuple[bool, Array]:
    """Goes on until the values settle, or until an exact solve is the quicker way on. Gives the last order too."""
    picks, before, ratio, entries = options[:-1].copy(), 0.0, 1.0, int(rows[0][options[-1]])
    policy, outward = _new_rows(len(values), entries), np.arange(len(values), dtype=np.uint32)
    improve, order, stale = partial(_improve, entries, options, *rows, *policy, picks), outward, 0
    for turn in range(MAX_ROUNDS):
        switched, close, change, settled = improve(order, values)
        if settled:
            return True, order
        change /= max(np.abs(values).sum(), change)
        earlier, ratio, before = ratio, min(change / before, 1) if before else 1.0, change
        left = max(min(_LAST_ROUNDS, _PROOF_ROUNDS - turn), 0)
        is_slow = max(_SLOW, earlier) < ratio < 1 and switched < _FEW * decisions  # and getting slower
        is_late = ratio < 1 and not (switched or close) and change * ratio**left > STILL
        is_stuck, stale = is_slow or is_late, stale + switched
        if turn == 0 or (order is not outward and stale > (0 if is_stuck else _STALE * decisions)):
            better = better_order(Matrix(*policy[:3]), order)
            if better is not None or order is not outward:
                order = outward if better is None else better
                stale, before, is_stuck = improve(order, values)[0], 0.0, False
        sweeps = POLICY_SWEEPS if order is outward else POLICY_SWEEPS // 2  # each of those does far more
        _evaluate(sweeps * entries, *policy, order, sweeps, values)
        if is_stuck:
            break
    return False, order


def _new_rows(rows: int, entries: int) -> Rows:
    return np.zeros(rows + 1, np.uint32), np.empty(entries, np.uint32), np.empty(entries), np.empty(rows)


@Kernel
def _reverse(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, values: Floats, states: UInt32s, place: Int32s,
    free: UInt32s, source: UInt32s, way_out: Floats,
) -> None:  # fmt: skip
    """Lists the ways into each state from within the loop, from free[i] on, and finds its best way out of the loop."""
    begin = place[states[0]]
    for listing in (False, True):  # they are counted first
        for here in range(len(states)):
            fetch_ahead(first, target, outcome, states, here)
            for edge in range(first[states[here]], first[states[here] + 1]):
                there = place[target[edge]] - begin
                if not odds[outcome[edge]] > 0:
                    continue
                if there < 0:
                    way_out[here] = max(way_out[here], values[target[edge]])
                elif listing:
                    source[free[there + 1]] = here
                    free[there + 1] += 1
                else:
                    free[there + 2] += 1
        for here in range(0 if listing else len(states)):
            free[here + 2] += free[here + 1]


@Kernel
def _fold(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, mover: Int8s, reward: Floats, codes: UInt32s,
    values: Floats, states: UInt32s, place: Int32s, kept: UInt32s, number: Int32s,
    options: UInt32s, row_first: UInt32s, column: UInt32s, weight: Floats, fixed: Floats,
    folds: UInt32s, folded: UInt32s, waiting: UInt32s, shares: Floats, entry_of: Int64s,
) -> None:  # fmt: skip
    """Writes a row for each option of a kept state, or one for its roll; and lists the `folded` states as they come.

    Those of kept state i begin at folds[i]. Those that a row has yet to take in are `waiting`, and `shares` has
    the chance of coming to each.
    """
    game, begin, row, count, listed = (first, target, outcome, odds, mover, reward, codes), place[states[0]], 0, 0, 0
    for here in range(len(kept)):
        state = states[kept[here]]
        rolls = mover[state] == CHANCE
        for option in range(first[state] + 0, first[state] + 1 if rolls else first[state + 1] + 0):
            start, stop, share, gained, waits = option, first[state + 1] + 0 if rolls else option + 1, 1.0, 0.0, 0
            while waits >= 0:
                for edge in range(start, stop):
                    if not odds[outcome[edge]] > 0:
                        continue
                    chance, there = share * odds[outcome[edge]], place[target[edge]] - begin
                    gained += chance * gain_of(game, edge)
                    if there < 0:
                        gained += chance * values[target[edge]]
                    elif number[there] == _FOLDED:
                        waiting[waits], shares[waits], folded[listed] = target[edge], chance, target[edge]
                        waits, listed = waits + 1, listed + 1
                    elif entry_of[number[there]] >= row_first[row]:
                        weight[entry_of[number[there]]] += chance
                    else:
                        column[count], weight[count], entry_of[number[there]] = number[there], chance, count
                        count += 1
                waits -= 1
                if waits >= 0:
                    start, stop, share = first[waiting[waits]] + 0, first[waiting[waits] + 1] + 0, shares[waits]
            fixed[row], row_first[row + 1], row = gained, count, row + 1
        options[here + 1], folds[here + 1] = row, listed


@Kernel
def _unfold(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, mover: Int8s, reward: Floats, codes: UInt32s,
    values: Floats, kept: UInt32s, order: UInt32s, folds: UInt32s, folded: UInt32s, states: UInt32s,
) -> None:  # fmt: skip
    """Writes the values of the folded states, and lists all the `states`: each kept one after those folded into it."""
    game, count = (first, target, outcome, odds, mover, reward, codes), 0
    for here in order:
        for state in folded[folds[here] : folds[here + 1]][::-1]:
            value = 0.0
            for edge in range(first[state], first[state + 1]):
                value += odds[outcome[edge]] * (gain_of(game, edge) + values[target[edge]])
            values[state], states[count], count = value, state, count + 1
        states[count], count = kept[here], count + 1


def _worth(rows: Rows, row: int, values: Array) -> float:
    first, column, weight, fixed = rows
    value = fixed[row]
    for entry in range(first[row], first[row + 1]):
        value += weight[entry] * values[column[entry]]
    return value


@Kernel
def _improve(
    options: UInt32s, first: UInt32s, column: UInt32s, weight: Floats, fixed: Floats,
    own_first: UInt32s, own_column: UInt32s, own_weight: Floats, own_fixed: Floats, picks: UInt32s,
    order: UInt32s, values: Floats,
) -> tuple[int, int, float, bool]:  # fmt: skip
    """Picks the best rows, and copies them side by side in the `order` of the sweep.

    Gives how many picks changed, how many won by less than their value moved, how far the values moved in all as the
    rows were picked, and whether they had settled.
    """
    rows = first, column, weight, fixed
    switched, close, change, settled, count = 0, 0, 0.0, True, 0
    for at in range(len(order)):
        here = order[at]
        if at + 16 < len(order):
            ahead = first[options[order[at + 8]]]
            prefetch(first, options[order[at + 16]])
            prefetch(fixed, options[order[at + 16]])
            prefetch(column, ahead)
            prefetch(weight, ahead)
        best, second, pick = -np.inf, -np.inf, options[here]
        for row in range(options[here], options[here + 1]):
            value = _worth(rows, row, values)
            second = max(second, min(best, value))
            if value > best:
                best, pick = value, row
        step, lead = abs(best - values[here]), best - second
        if lead > TIE * abs(best):
            switched, close = switched + (pick != picks[here]), close + (lead < step)
        values[here], picks[here], change = best, pick, change + step
        settled &= step <= STILL * abs(best)
        for entry in range(first[pick], first[pick + 1]):
            own_column[count], own_weight[count], count = column[entry], weight[entry], count + 1
        own_first[at + 1], own_fixed[at] = count, fixed[pick]
    return switched, close, change, settled


@Kernel
def _evaluate(
    first: UInt32s, column: UInt32s, weight: Floats, fixed: Floats, order: UInt32s, sweeps: int, values: Floats
) -> None:
    for _ in range(sweeps):
        for at in range(len(order)):
            values[order[at]] = _worth((first, column, weight, fixed), at, values)
