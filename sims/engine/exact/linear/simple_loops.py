"""Loops whose every cycle passes through one of two states, as when a round is played again until something happens.

These are parts of the kernels in `elimination`, which they spare nearly all its work. Call those two feedback states x
and y; x is the last in the order of the search. For each state it is enough to know u and w, its chances of next coming
to x and to y before it leaves the loop. That leaves two equations, which are solved without subtraction.

The loop at places begin .. end has u and w for each state in `weight`, from rows[3 * begin + 1] on. rows[3 * begin] is
SIMPLE, and rows[3 * begin + 2] is the place of y, or of x if it has no y. Its first two pivots are those of x and y.
"""

from typing import TypeAlias

from sims.rows import Array

SIMPLE = -1

# first, target, outcome, odds, order, place, rows, pivot and weight, as in `elimination`
System: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, Array, Array, Array]


def factor_simple(system: System, begin: int, end: int, used: int, leaving: Array) -> bool:
    """False if the loop is not of this kind, or if a pivot underflows. `leaving` is scratch."""
    first, target, outcome, odds, order, place, rows, pivot, weight = system
    forms, x = weight[used:], end - begin - 1
    y = x
    for here in range(end - begin):
        state, leaves, u, w = order[begin + here], 0.0, 0.0, 0.0
        for edge in range(first[state], first[state + 1]):
            there, chance = place[target[edge]] - begin, odds[outcome[edge]]
            if there < 0:
                leaves += chance
            elif there == x:
                u += chance
            elif there < here and there != y:
                leaves += chance * leaving[there]
                u, w = u + chance * forms[2 * there], w + chance * forms[2 * there + 1]
            elif chance > 0:
                if y != x and y != there:
                    return False
                y, w = there, w + chance
        leaving[here], forms[2 * here], forms[2 * here + 1] = leaves, u, w
    onward = leaving[y] + forms[2 * y] if y != x else 1.0
    pivot[begin], pivot[begin + 1] = leaving[x] + forms[2 * x + 1] * (leaving[y] / max(onward, 1e-305)), onward
    rows[3 * begin], rows[3 * begin + 1], rows[3 * begin + 2] = SIMPLE, used, begin + y
    return min(pivot[begin], onward) >= 1e-305


def pull_simple(system: System, begin: int, end: int, values: Array) -> None:
    first, target, outcome, odds, order, place, rows, pivot, weight = system
    forms, x, y = weight[rows[3 * begin + 1] :], end - 1, rows[3 * begin + 2]
    for state in order[begin:end]:  # what is gained until play leaves, or comes to x or y
        total = values[state]
        for edge in range(first[state], first[state + 1]):
            there = place[target[edge]]
            if there != x and there != y and odds[outcome[edge]] > 0:
                total += odds[outcome[edge]] * values[target[edge]]
        values[state] = total
    until_x = values[order[y]] / pivot[begin + 1]
    at_x = (values[order[x]] + forms[2 * (x - begin) + 1] * until_x) / pivot[begin]
    at_y = until_x + forms[2 * (y - begin)] / pivot[begin + 1] * at_x
    for here in range(end - begin):
        values[order[begin + here]] += forms[2 * here] * at_x + forms[2 * here + 1] * at_y
    values[order[y]], values[order[x]] = at_y, at_x


def push_simple(system: System, begin: int, end: int, visits: Array) -> None:
    first, target, outcome, odds, order, place, rows, pivot, weight = system
    forms, x, y = weight[rows[3 * begin + 1] :], end - 1, rows[3 * begin + 2]
    at_x, at_y = visits[order[x]], visits[order[y]] if y != x else 0.0
    for here in range(end - begin - 1):
        if begin + here != y:
            arrivals = visits[order[begin + here]]
            at_x, at_y = at_x + arrivals * forms[2 * here], at_y + arrivals * forms[2 * here + 1]
    at_x = (at_x + at_y * (forms[2 * (y - begin)] / pivot[begin + 1])) / pivot[begin]
    visits[order[y]], visits[order[x]] = (at_y + at_x * forms[2 * (x - begin) + 1]) / pivot[begin + 1], at_x
    for here in range(end - 1, begin - 1, -1):
        state = order[here]
        flow = visits[state]
        for edge in range(first[state], first[state + 1]):
            there = place[target[edge]]
            if there != x and there != y:
                visits[target[edge]] += flow * odds[outcome[edge]]
