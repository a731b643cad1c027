"""Best play in one loop, worked out on a compact copy of it. These are parts of the kernel in `induction`.

Often every cycle passes through one of two feedback states, as when sides take turns until one scores. Call their
values x and y. Under a policy, every other state is worth a + u·x + w·y, where u and w are its chances of coming to
each before it leaves the loop. One pass in the order of the search finds these forms, picking the best options as it
goes. The two equations for x and y are then solved without subtraction. That is policy iteration, and it takes one to
four passes as a rule. Any other loop has its values swept, which is several times quicker here than in the graph.

A form is four numbers in `forms`: a, the chance of leaving, u and w. The first three forms stand for having left, for
x and for y, and those of the loop's states follow. A *slot* is the index at which a form begins.
"""

from typing import TypeAlias

import numpy as np

from sims.engine.exact.best_play.bellman import HOPEFUL, NEAR, STILL, TIE, Found, Game, gain_of
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER
from sims.rows import Array

MAX_TRANSITIONS = 2**23  # in one loop
MAX_PASSES = 8
_LEFT, _X, _Y, _OWN = 0, 4, 8, 12
NO_COPY = -1  # for a loop that has a secret choice, is too large, or is not of the shape asked for

FAILED, CLOSE, CLEAR = range(3)  # no values; the best values, but some options are near the best; the only best play

# A copy of the loop. For each transition, its slot and its probability, or for an option what it gains. For each
# state, where its transitions end, its side's sign (0 for chance), and the part of its form that no policy changes.
Loop: TypeAlias = tuple[Array, Array, Array, Array, Array]


def new_loop(states: int, transitions: int) -> tuple[Array, ...]:
    """Room for a `Loop`, for its picks and for its forms."""
    moves, size = min(transitions, MAX_TRANSITIONS) + 1, min(states, MAX_TRANSITIONS // 4) + 1
    (ends, picks), forms = np.empty((2, size), np.uint32), np.empty(4 * size + 2 * _OWN)
    forms[:_OWN], ends[0] = (0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1), 0
    return np.empty(moves, np.uint32), np.empty(moves), ends, np.empty(size, np.int8), np.empty(2 * size), picks, forms


def solve_loop(
    game: Game, found: Found, states: Array, loop: Loop, at_y: int, x: float, picks: Array, forms: Array
) -> int:
    """Writes the values and the picks of a loop with feedback states, from a guess at x, unless it gives FAILED."""
    values, size = found[0], len(states)
    at_x, y, verdict = _OWN + 4 * (size - 1), x, FAILED
    for _ in range(MAX_PASSES):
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


def copy_loop(
    game: Game, values: Array, states: Array, place: Array, loop: Loop, any_shape: bool
) -> tuple[int, bool, float]:
    """Gives the slot of y's own form or NO_COPY, whether it has more feedback states, and the value of a way out."""
    first, target, outcome, odds, mover = game[:5]
    slots, weights, ends, signs, fixed = loop
    begin, last, other, count, way_out = place[states[0]], len(states) - 1, -1, 0, 0.0
    tangled = False
    for here in range(len(states)):
        state, gained, leaves = states[here], 0.0, 0.0
        who = mover[state]
        if who > OPPONENT or count + (first[state + 1] + 0) - first[state] >= len(slots) or here + 1 >= len(ends):
            return NO_COPY, True, 0.0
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
                if other < 0 or other == there:
                    other, slot = there, _Y
                elif any_shape:
                    tangled = True
                else:
                    return NO_COPY, True, 0.0
            if who != CHANCE:
                slots[count], weights[count], count = slot, gain, count + 1
            elif there < 0:
                gained, leaves = gained + chance * gain, leaves + chance
            else:
                slots[count], weights[count], count, gained = slot, chance, count + 1, gained + chance * gain
        ends[here + 1], signs[here] = count, 0 if who == CHANCE else 1 if who == PLAYER else -1
        fixed[2 * here], fixed[2 * here + 1] = gained, leaves
    return (_OWN + 4 * other if other >= 0 else _LEFT), tangled, way_out


def sweep_loop(found: Found, states: Array, loop: Loop, at_y: int, forms: Array, sweeps: int, most: int) -> bool:
    """Like `bellman.iterate`, but it only finds values. Gives whether they settled."""
    slots, weights, ends, signs, fixed = loop
    values, own, size, settled, floor = found[0], forms[_OWN:], len(states), False, 0.0  # one number for each slot
    own[_LEFT] = 0.0
    for here in range(size):
        own[3 + here] = values[states[here]]
    for turn in range(most):
        change, scale, excess = 0.0, 0.0, 0.0
        own[_X >> 2], own[_Y >> 2] = own[2 + size], own[at_y >> 2]
        for here in range(size):
            if signs[here]:
                value = -np.inf
                for edge in range(ends[here], ends[here + 1]):
                    value = max(value, signs[here] * (weights[edge] + own[slots[edge] >> 2]))
                value *= signs[here]
            else:
                value = fixed[2 * here]
                for edge in range(ends[here], ends[here + 1]):
                    value += weights[edge] * own[slots[edge] >> 2]
            step, own[3 + here] = abs(value - own[3 + here]), value
            change, scale, excess = change + step, scale + abs(value), max(excess, step - STILL * abs(value))
        settled = excess <= floor
        if settled or (turn + 1 >= sweeps and change > HOPEFUL * scale):
            break
        floor = STILL * scale / size if len(found[1]) else 0.0  # gains and losses may cancel
    for here in range(size):
        values[states[here]] = own[3 + here]
    return settled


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
