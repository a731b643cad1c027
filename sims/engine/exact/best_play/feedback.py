"""Best play in a loop whose every cycle passes through one of two states, as when sides take turns until one scores.

These are parts of the kernel in `induction`. Call the values of those two feedback states x and y. Under a policy,
every other state is worth a + u·x + w·y, where u and w are its chances of coming to each before it leaves the loop.
One pass in the order of the search finds these forms, picking the best options as it goes. The two equations for x and
y are then solved without subtraction. That is policy iteration, and it takes two to four passes as a rule.

A form is four numbers in `forms`: a, the chance of leaving, u and w. The first three forms stand for having left, for
x and for y, and those of the loop's states follow. A *slot* is the index at which a form begins.
"""

from typing import TypeAlias

import numpy as np

from sims.engine.exact.best_play.bellman import NEAR, TIE, Found, Game, gain_of
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER
from sims.rows import Array

MAX_TRANSITIONS = 2**20  # in one loop
MAX_PASSES = 8
_LEFT, _X, _Y, _OWN = 0, 4, 8, 12

FAILED, CLOSE, CLEAR = range(3)  # no values; the best values, but some options are near the best; the only best play

# A copy of the loop. For each transition, its slot and its probability, or for an option what it gains. For each
# state, where its transitions end, its side's sign (0 for chance), and the part of its form that no policy changes.
Loop: TypeAlias = tuple[Array, Array, Array, Array, Array]


def new_loop(transitions: int) -> tuple[Array, ...]:
    """Room for a `Loop`, for its picks and for its forms."""
    size = min(transitions, MAX_TRANSITIONS) + 1
    (slots, ends, picks), forms = np.empty((3, size), np.uint32), np.empty(4 * size + _OWN)
    forms[:_OWN], ends[0] = (0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1), 0
    return slots, np.empty(size), ends, np.empty(size, np.int8), np.empty(2 * size), picks, forms


def solve_loop(game: Game, found: Found, states: Array, place: Array, loop: Loop, picks: Array, forms: Array) -> int:
    """Writes the values and the picks of a component, unless it gives FAILED."""
    values, size = found[0], len(states)
    at_x, (at_y, x) = _OWN + 4 * (size - 1), _copy(game, values, states, place, loop)
    y, verdict = x, FAILED
    for _ in range(MAX_PASSES if at_y >= 0 else 0):
        _choose(loop, size, x, y, picks, forms)
        onward = forms[at_y + 1] + forms[at_y + 2]
        if onward < 1e-290:
            break
        through = forms[at_x + 3] / onward
        leaves = forms[at_x + 1] + through * forms[at_y + 1]
        if leaves < 1e-290:
            break
        x = (forms[at_x] + through * forms[at_y]) / leaves
        y = (forms[at_y] + forms[at_y + 2] * x) / onward
        verdict = _judge(loop, size, x, y, picks, forms)
        if verdict != FAILED:
            for here in range(size):
                state, slot = states[here], _OWN + 4 * here
                values[state] = forms[slot] + forms[slot + 2] * x + forms[slot + 3] * y
                if loop[3][here]:
                    found[2][state] = game[0][state] + (picks[here] + 0) - loop[2][here]
            break
    return verdict


def _copy(game: Game, values: Array, states: Array, place: Array, loop: Loop) -> tuple[int, float]:
    """Gives the slot of y's own form, or -1 if this is no such loop; and the value of some way out, to start from."""
    first, target, outcome, odds, mover = game[:5]
    slots, weights, ends, signs, fixed = loop
    begin, last, other, count, way_out = place[states[0]], len(states) - 1, -1, 0, 0.0
    for here in range(len(states)):
        state, gained, leaves = states[here], 0.0, 0.0
        who = mover[state]
        if who > OPPONENT or count + (first[state + 1] + 0) - first[state] >= len(slots) or here + 1 >= len(ends):
            return -1, 0.0
        for edge in range(first[state], first[state + 1]):
            there, chance = place[target[edge]] - begin, odds[outcome[edge]]
            gain, slot = gain_of(game, edge), _OWN + 4 * there
            if not chance > 0:
                continue
            if there < 0:
                way_out = values[target[edge]]
                gain, slot = gain + way_out, _LEFT
            elif there == last:
                slot = _X
            elif there >= here:
                if other >= 0 and other != there:
                    return -1, 0.0
                other, slot = there, _Y
            if who != CHANCE:
                slots[count], weights[count], count = slot, gain, count + 1
            elif there < 0:
                gained, leaves = gained + chance * gain, leaves + chance
            else:
                slots[count], weights[count], count, gained = slot, chance, count + 1, gained + chance * gain
        ends[here + 1], signs[here] = count, 0 if who == CHANCE else 1 if who == PLAYER else -1
        fixed[2 * here], fixed[2 * here + 1] = gained, leaves
    return (_OWN + 4 * other if other >= 0 else _LEFT), way_out


def _choose(loop: Loop, size: int, x: float, y: float, picks: Array, forms: Array) -> None:
    """Finds the forms of the policy that is best if x and y are right."""
    slots, weights, ends, signs, fixed = loop
    for here in range(size):
        if signs[here]:
            best, pick = -np.inf, ends[here]
            for edge in range(ends[here], ends[here + 1]):
                slot = slots[edge]
                option = signs[here] * (weights[edge] + forms[slot] + (forms[slot + 2] * x + forms[slot + 3] * y))
                if option > best:
                    best, pick = option, edge
            picks[here], slot = pick, slots[pick]
            a, leaves, u, w = weights[pick] + forms[slot], forms[slot + 1], forms[slot + 2], forms[slot + 3]
        else:
            a, leaves, u, w = fixed[2 * here], fixed[2 * here + 1], 0.0, 0.0
            for edge in range(ends[here], ends[here + 1]):
                slot, chance = slots[edge], weights[edge]
                a, leaves = a + chance * forms[slot], leaves + chance * forms[slot + 1]
                u, w = u + chance * forms[slot + 2], w + chance * forms[slot + 3]
        own = _OWN + 4 * here
        forms[own], forms[own + 1], forms[own + 2], forms[own + 3] = a, leaves, u, w


def _judge(loop: Loop, size: int, x: float, y: float, picks: Array, forms: Array) -> int:
    """Compares every option with the one picked. FAILED if any is better."""
    slots, weights, ends, signs, _ = loop
    verdict = CLEAR
    for here in range(size):
        if signs[here]:
            own = _OWN + 4 * here
            value = forms[own] + (forms[own + 2] * x + forms[own + 3] * y)
            for edge in range(ends[here], ends[here + 1]):
                if edge != picks[here]:
                    slot = slots[edge]
                    option = weights[edge] + forms[slot] + (forms[slot + 2] * x + forms[slot + 3] * y)
                    advantage = signs[here] * (option - value)
                    if not advantage < -NEAR * abs(value):
                        if not advantage <= TIE * abs(value):
                            return FAILED
                        verdict = CLOSE
    return verdict
