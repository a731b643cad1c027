"""Sparse Grassmann–Taksar–Heyman elimination, and the substitutions that use it.

Within a strongly connected component, I − Q is factored as (D − L)(I − U), a row at a time. The pivot in D, the
chance of leaving a state, is the sum of its ways out and never 1 minus its chance of staying. Nothing is subtracted,
so each number is right to nearly every digit, in a spiral of 1e13 hours as in a short walk. The cost is linear in the
transitions plus the fill, which depends on the order of the states.

A state's *place* is its index in that order. The row at place p has its part of L in `column` and `weight` from
rows[3p] to rows[3p + 1], and its part of U from there to rows[3p + 2]. A component of one state needs no row, and
nor do `simple_loops`.
"""

from sims.engine.exact.linear.simple_loops import SIMPLE, factor_simple, pull_simple, push_simple
from sims.engine.kernels.arrays import Bools, Floats, Int32s, Int64s, UInt32s
from sims.engine.kernels.heap import heap_pop, heap_push
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

DONE, OUT_OF_ROOM, OUT_OF_PATIENCE, UNDERFLOW = range(4)


@Kernel
def factor(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    order: UInt32s,
    place: Int32s,
    rows: Int32s,
    pivot: Floats,
    column: Int32s,
    weight: Floats,
    begins: Int32s,
    ends: Int32s,
    used: int,
    patience: float,
    allowance: float,
    leaving: Floats,
    dense: Floats,
    packed: Floats,
    nested: Bools,
    pending: Int32s,
    recent: Int64s,
) -> tuple[int, int, int]:
    """Factors the components at places begins[c] .. ends[c], writing entries from `used` on.

    A component may take `allowance` multiplications, plus `patience` for each transition. Gives why it stopped, how
    many components it finished, and the entries that they fill. The last six arrays are scratch: the row in hand is
    spread out in `dense`, and the heap `pending` lists its entries. `recent` has the latest component of each size,
    whose factors serve again for one that is just like it.
    """
    system = first, target, outcome, odds, order, place, rows, pivot, weight
    for component in range(len(begins)):
        begin, end, before, allowed = begins[component], ends[component], used, allowance
        if used + 2 * (end - begin) > len(column):
            return OUT_OF_ROOM, component, before
        if factor_simple(system, begin, end, used, leaving):
            used += 2 * (end - begin)
            continue
        twin, recent[(end - begin) % len(recent)] = recent[(end - begin) % len(recent)], component
        if twin >= 0 and _alike(first, target, outcome, odds, order, place, begins[twin], ends[twin], begin, end):
            for here in range(end - begin):
                pivot[begin + here] = pivot[begins[twin] + here]
            for at in range(3 * (end - begin)):
                rows[3 * begin + at] = rows[3 * begins[twin] + at]
            continue
        for here in range(end - begin):
            if used + end - begin > len(column):
                return OUT_OF_ROOM, component, before
            if allowed < 0:
                return OUT_OF_PATIENCE, component, before
            state, row, count, leaves = order[begin + here], 3 * (begin + here), 0, 0.0
            dense[here] = 1.0  # so that a return to this state is never listed
            for edge in range(first[state], first[state + 1]):
                allowed += patience if odds[outcome[edge]] > 0 else 0.0
                if place[target[edge]] < begin:
                    leaves += odds[outcome[edge]]
                else:
                    count = _add(dense, pending, count, place[target[edge]] - begin, odds[outcome[edge]])
            rows[row] = used
            while count and pending[0] < here:
                through = heap_pop(pending, count)
                count -= 1
                if dense[through] == 0:
                    continue
                # A supernode: each further row has the entries of the one before, less the first. Its sum is packed.
                start, stop, members = rows[3 * (begin + through) + 1], rows[3 * (begin + through) + 2], 0
                for entry in range(stop - start):
                    packed[entry] = 0.0
                while members == 0 or (through < here and nested[through]):
                    share = dense[through] + (packed[members - 1] if members else 0.0)
                    column[used], weight[used], dense[through] = through, share, 0.0
                    leaves += share * leaving[through]
                    _add_scaled(packed, members, share, weight, rows[3 * (begin + through) + 1], stop - start - members)
                    allowed -= stop - start - members
                    used, through, members = used + 1, through + 1, members + 1
                for entry in range(members - 1, stop - start):
                    count = _add(dense, pending, count, column[start + entry], packed[entry])
            rows[row + 1], rows[row + 2], dense[here] = used, used + count, 0.0
            nested[here] = here > 0 and _is_nested(column, rows[row - 2], rows[row - 1], here, count, dense)
            total = leaves
            for entry in range(count):
                there = column[rows[row - 2] + 1 + entry] if nested[here] else heap_pop(pending, count - entry)
                column[used + entry], total = there, total + dense[there]
            if total < 1e-305:
                return UNDERFLOW, component, before
            for entry in range(used, used + count):
                weight[entry], dense[column[entry]] = dense[column[entry]] / total, 0.0
            pivot[begin + here], leaving[here], used = total, leaves / total, used + count
    return DONE, len(begins), used


def _alike(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    order: UInt32s,
    place: Int32s,
    begin: int,
    end: int,
    since: int,
    until: int,
) -> bool:
    """Whether the components at two ranges of places have the same equations, as the floors of a dungeon may."""
    if end - begin != until - since:
        return False
    for here in range(end - begin):
        one, other = order[begin + here], order[since + here]
        shift = (first[other] + 0) - first[one]
        if first[one + 1] + shift != first[other + 1]:
            return False
        for edge in range(first[one], first[one + 1]):
            there, theirs = max(place[target[edge]] - begin, -1), max(place[target[edge + shift]] - since, -1)
            if there != theirs or odds[outcome[edge]] != odds[outcome[edge + shift]]:
                return False
    return True


alike = Kernel(_alike)


def _add(dense: Array, pending: Array, count: int, there: int, chance: float) -> int:
    """Adds to an entry of the row in hand, and gives how many are now listed."""
    if chance > 0:
        if dense[there] == 0:
            heap_push(pending, count, there)
            count += 1
        dense[there] += chance
    return count


def _add_scaled(total: Array, at: int, scale: float, terms: Array, start: int, count: int) -> None:
    """Slices let the compiler see that no index is negative, and so use vector instructions."""
    if count < 8:
        for entry in range(count):
            total[at + entry] += scale * terms[start + entry]
    else:
        sums, parts = total[at : at + count], terms[start : start + count]
        for entry in range(count):
            sums[entry] += scale * parts[entry]


def _is_nested(column: Array, start: int, stop: int, here: int, count: int, dense: Array) -> bool:
    """Whether the entries of the row before, from `start` to `stop`, are this state and then those of this row."""
    same = stop - start == count + 1 and column[start] == here
    for entry in range(start + 1, stop if same else 0):
        same &= dense[column[entry]] > 0
    return same


@Kernel
def pull_values(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    order: UInt32s,
    place: Int32s,
    rows: Int32s,
    pivot: Floats,
    column: Int32s,
    weight: Floats,
    bounds: Int32s,
    last: Bools,
    values: Floats,
) -> None:
    """Turns rewards into values, for the components between these bounds, from the end of play back."""
    system = first, target, outcome, odds, order, place, rows, pivot, weight
    for component in range(len(bounds) - 1):
        begin, end = bounds[component], bounds[component + 1]
        state = order[begin]
        if last[state]:
            continue
        if end == begin + 1:
            total, stays, leaves = values[state], False, 0.0
            for edge in range(first[state], first[state + 1]):
                if target[edge] == state:
                    stays |= odds[outcome[edge]] > 0
                elif odds[outcome[edge]] > 0:
                    total += odds[outcome[edge]] * values[target[edge]]
                    leaves += odds[outcome[edge]]
            values[state] = total / leaves if stays else total
            continue
        if rows[3 * begin] == SIMPLE:
            pull_simple(system, begin, end, values)
            continue
        for here in range(begin, end):
            state = order[here]
            total = values[state]
            for edge in range(first[state], first[state + 1]):
                if odds[outcome[edge]] > 0 and place[target[edge]] < begin:
                    total += odds[outcome[edge]] * values[target[edge]]
            for entry in range(rows[3 * here], rows[3 * here + 1]):
                total += weight[entry] * values[order[begin + column[entry]]]
            values[state] = total / pivot[here]
        for here in range(end - 2, begin - 1, -1):
            total = values[order[here]]
            for entry in range(rows[3 * here + 1], rows[3 * here + 2]):
                total += weight[entry] * values[order[begin + column[entry]]]
            values[order[here]] = total


def push_through(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    order: UInt32s,
    place: Int32s,
    rows: Int32s,
    pivot: Floats,
    column: Int32s,
    weight: Floats,
    bounds: Int32s,
    last: Bools,
    visits: Floats,
) -> None:
    """Turns starting probabilities into visits, for the components between these bounds, from the start of play on."""
    system = first, target, outcome, odds, order, place, rows, pivot, weight
    for component in range(len(bounds) - 2, -1, -1):
        begin, end = bounds[component], bounds[component + 1]
        state = order[begin]
        if last[state]:
            continue
        if end == begin + 1:
            flow, stays, leaves = visits[state], False, 0.0
            if flow == 0:
                continue
            for edge in range(first[state], first[state + 1]):
                if target[edge] == state:
                    stays |= odds[outcome[edge]] > 0
                else:
                    leaves += odds[outcome[edge]]
            if stays:
                flow /= leaves
            for edge in range(first[state], first[state + 1]):
                visits[target[edge]] += flow * odds[outcome[edge]]
            visits[state] = flow
            continue
        if rows[3 * begin] == SIMPLE:
            push_simple(system, begin, end, visits)
            continue
        for here in range(begin, end - 1):
            flow = visits[order[here]]
            for entry in range(rows[3 * here + 1], rows[3 * here + 2]):
                visits[order[begin + column[entry]]] += flow * weight[entry]
        for here in range(end - 1, begin - 1, -1):
            state = order[here]
            flow = visits[state] / pivot[here]
            visits[state] = flow
            for entry in range(rows[3 * here], rows[3 * here + 1]):
                visits[order[begin + column[entry]]] += flow * weight[entry]
            for edge in range(first[state], first[state + 1]):
                if place[target[edge]] < begin:
                    visits[target[edge]] += flow * odds[outcome[edge]]


push_visits = Kernel(push_through)
