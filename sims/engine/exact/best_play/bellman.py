"""The Bellman equation: a state's value is the mean, the best or the worst of r + v(t) over its transitions.

These are parts of the kernel in `induction`. Within a loop, sweeps of the equation are Gauss–Seidel value iteration.
Values that no longer move are right if play does not linger in the loop; otherwise they are only a first guess for
policy iteration. Each sweep costs time linear in the transitions.
"""

from typing import TypeAlias

import numpy as np

from sims.engine.exact.best_play.matrix_games import quick_mixes
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER
from sims.rows import Array

TIE = 1e-12  # options whose values differ by less than this share of what is at stake are tied
NEAR = 1e-10  # and by less than this, too close to be ruled out without a look at how often play comes back
STILL = 1e-14  # a value that moves by less has settled
HOPEFUL = 1e-4  # and values that move by less, on the whole, are well on the way
MIXED = TOGETHER + 1  # the mover of a secret choice whose mixes are given

SETTLED, UNSETTLED = -1, -2

# first, target, outcome, odds and mover; then the reward, `coded`.
Game: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, Array]
# For each state its value, its stakes, its pick and its margin; for each transition of a secret choice, its share.
# Stakes are gains and losses added up without their signs, and are empty if those are all of one sign. With margins,
# a decision keeps its pick unless another is better by more than that.
Found: TypeAlias = tuple[Array, Array, Array, Array, Array]
# For each secret choice the opponent's number of options, and then room for `quick_mixes`.
Secrets: TypeAlias = tuple[Array, Array, Array, Array, Array]


def gain_of(game: Game, edge: int) -> float:
    return game[5][game[6][edge]] if len(game[6]) else 0.0


def update(game: Game, found: Found, state: int) -> None:
    """Applies the equation to a state that is not an end. Of tied options, the first is picked."""
    first, target, outcome, odds, mover, _, codes = game
    values, stakes, picks, margin, shares = found
    start, stop, who, value, stake = first[state], first[state + 1], mover[state], 0.0, 0.0
    if PLAYER <= who <= OPPONENT:
        sign, pick = 1.0 if who == PLAYER else -1.0, picks[state] if len(margin) else start
        gain, slack = gain_of(game, pick), margin[state] if len(margin) else 0.0
        value, stake = gain + values[target[pick]], abs(gain) + stakes[target[pick]] if len(stakes) else 0.0
        picks[state], best = pick, sign * value
        for edge in range(start, stop):
            gain = gain_of(game, edge)
            option = gain + values[target[edge]]
            best = max(best, sign * option)
            if sign * (option - value) > TIE * abs(option) + slack:
                its_stake = abs(gain) + stakes[target[edge]] if len(stakes) else 0.0
                if sign * (option - value) > TIE * max(stake, its_stake):
                    picks[state], value, stake = edge, option, its_stake
        if not len(margin):  # or a value at the edge of a tie might never settle
            value = sign * best
    elif who == CHANCE and not len(codes) and not len(stakes):
        for edge in range(start, stop):
            value += odds[outcome[edge]] * values[target[edge]]
    else:
        for edge in range(start, stop):
            chance, gain = odds[outcome[edge]] if who == CHANCE else shares[edge], gain_of(game, edge)
            value += chance * (gain + values[target[edge]])
            if len(stakes):
                stake += chance * (abs(gain) + stakes[target[edge]])
    values[state] = value
    if len(stakes):
        stakes[state] = max(stake, abs(value))  # going round in circles adds none


def _mix(game: Game, found: Found, secrets: Secrets, state: int) -> bool:
    """Writes the shares of a secret choice, unless it needs HiGHS."""
    first, target = game[:2]
    values, _, _, _, shares = found
    widths, payoffs, mixes, tableau, names = secrets
    start, width, cells = first[state] + 0, widths[state], 0
    for edge in range(first[state], first[state + 1]):
        payoffs[cells], cells = values[target[edge]] + gain_of(game, edge), cells + 1
    height = cells // width
    if not quick_mixes(payoffs, height, width, mixes, tableau, names):
        return False
    for cell in range(cells):
        shares[start + cell] = mixes[cell // width] * mixes[height + cell % width]
    return True


def iterate(game: Game, found: Found, secrets: Secrets, states: Array, sweeps: int, most: int) -> int:
    """Sweeps a component so many times, or up to `most` times if it is well on the way to settling.

    Gives SETTLED, UNSETTLED, or the secret choice that needs HiGHS.
    """
    mover, values, stakes = game[4], found[0], found[1]
    for turn in range(most):
        change, scale, settled = 0.0, 0.0, True
        for state in states:
            if mover[state] == TOGETHER and not _mix(game, found, secrets, state):
                return state + 0
            old, old_stake = values[state], stakes[state] if len(stakes) else 0.0
            update(game, found, state)
            step, stake = abs(values[state] - old), stakes[state] if len(stakes) else abs(values[state])
            change, scale = change + step, scale + stake
            settled &= step <= STILL * stake and (not len(stakes) or stake <= 1.001 * old_stake)
        if settled:
            return SETTLED
        if turn + 1 >= sweeps and change > HOPEFUL * scale:
            break
    return UNSETTLED


def start_below(game: Game, values: Array, states: Array) -> None:
    """Gives a loop's states the value of its worst way out, less its greatest cost for each of them.

    From below, the sweeps head for the ways out. From above, they would go round in circles at the least cost.
    """
    first, target, least, cost = game[0], game[1], np.inf, 0.0
    for state in states:
        values[state] = np.inf
    for state in states:
        for edge in range(first[state], first[state + 1]):
            least, cost = min(least, values[target[edge]]), min(cost, gain_of(game, edge))
    for state in states:
        values[state] = least + cost * len(states) if least < np.inf else 0.0


def mark_near(game: Game, found: Found, states: Array, near: Array) -> None:
    """Marks the options of these states that are about as good as the one picked, and all those of secret choices."""
    first, target, _, _, mover = game[:5]
    values, stakes, picks, _, _ = found
    for state in states:
        if mover[state] != CHANCE:
            for edge in range(first[state], first[state + 1]):
                option = values[target[edge]] + gain_of(game, edge)
                stake = max(stakes[state], stakes[target[edge]]) if len(stakes) else abs(option)
                played = mover[state] >= TOGETHER or edge == picks[state]
                near[edge] = played or abs(option - values[state]) <= NEAR * stake


def lingers(
    game: Game, near: Array, states: Array, staying: Array, sizes: Array, sweeps: int, rate: float, least: float
) -> bool:
    """Whether play might stay long in a component, using only the options that are marked in `near`.

    It cannot if after some number of sweeps, under every policy and from everywhere, the chance of having left is at
    least `least`, and `rate` for each sweep. What the odds lack of 1 counts as leaving.
    `staying` is 0 for every state, before and after.

    With `sizes`, play that stays counts by the size of where it is, against that of where it began.
    That bounds errors in proportion to the sizes. If they are the values, then paying a share of one counts as leaving.
    """
    first, target, outcome, odds, mover = game[:5]
    for state in states:
        staying[state] = _size(sizes, state)
    long, before = True, 1.0 * len(states)
    for turn in range(sweeps):
        most, total = 0.0, 0.0
        for state in states:
            chance = 0.0
            for edge in range(first[state], first[state + 1]):
                if mover[state] == CHANCE:
                    chance += odds[outcome[edge]] * staying[target[edge]]
                elif near[edge]:
                    chance = max(chance, odds[outcome[edge]] * staying[target[edge]])
            share = chance / _size(sizes, state)
            staying[state], most, total = chance, max(most, share), total + share
        long = 1 - most < max(least, rate * (turn + 1))
        if not long or total >= before * (1 - rate):
            break
        before = total
    for state in states:
        staying[state] = 0.0
    return long


def _size(sizes: Array, state: int) -> float:
    return max(abs(sizes[state]), 1e-200) if len(sizes) else 1.0
