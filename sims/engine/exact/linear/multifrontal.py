"""The elimination of a component with much fill, worked out in dense blocks: the multifrontal method.

A few states with much the same neighbours are eliminated together in one dense square, their front. What that adds
among the neighbours waits on a stack for the front of the parent. As in `elimination`, nothing is subtracted.

A front of `size` members, of which the first `own` are eliminated, leaves its own rows whole, with the pivots on the
diagonal, and then the first `own` columns of its other rows.
"""

import numpy as np

from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array


class Fronts:
    """`matrix` has the probabilities among a component's states, and `leaves` that of leaving it from each.

    The factors are of no use unless they are `sound`: no pivot underflowed.
    """

    def __init__(self, matrix: Matrix, transposed: Matrix, leaves: Array, tree: AssemblyTree) -> None:
        bounds = tree.own + tree.rest
        self.widest = widest = int(bounds.max())
        members, blocks = np.empty(int(bounds.sum()), np.uint32), np.empty(tree.entries)
        self.factors = tree.own, np.empty_like(tree.own), members, blocks
        room = np.empty(widest * (widest + 8)), np.empty(tree.stack), np.empty(len(bounds), np.int64)
        lists = np.zeros(matrix.size, np.int32), np.empty(widest + 1, np.uint32)
        given = *matrix, *transposed, leaves, tree.order, tree.children
        self.sound: bool = _factor(int(tree.work) + tree.entries, *given, *self.factors, *room, *lists)

    def values(self, reward: Array) -> Array:
        """Overwrites the rewards."""
        _pull(len(self.factors[3]), *self.factors, reward, np.empty(self.widest))
        return reward

    def visits(self, arrivals: Array) -> Array:
        """Overwrites the arrivals."""
        _push(len(self.factors[3]), *self.factors, arrivals, np.empty(self.widest))
        return arrivals


@Kernel
def _factor(
    first: UInt32s, target: UInt32s, chances: Floats, first_in: UInt32s, source: UInt32s, chances_in: Floats,
    leaves: Floats, order: UInt32s, children: Int32s,
    owns: Int32s, sizes: Int32s, members: UInt32s, blocks: Floats,
    front: Floats, stack: Floats, waiting: Int64s, spot: Int32s, spots: UInt32s,
) -> bool:  # fmt: skip
    """A front has a row and a column for each of its members, a column for leaving the component, and some padding.

    A state's `spot` is 1 more than its index among the members, 0 if it is not one, and -1 once it is eliminated.
    `waiting` has where the members end of each front whose rest is on the `stack`, times 2**24, plus their number.
    """
    done, listed, filled, top, waits = 0, 0, 0, 0, 0
    for node in range(len(owns)):
        own, these, size = owns[node] + 0, members[listed:], 0
        for state in order[done : done + own]:
            size = _enrol(these, spot, size, state)
        for child in waiting[waits - children[node] : waits]:
            for state in members[(child >> 24) - (child & 0xFFFFFF) : child >> 24]:
                size = _enrol(these, spot, size, state)
        for state in these[:own]:
            for other in target[first[state] : first[state + 1]]:
                size = _enrol(these, spot, size, other)
            for other in source[first_in[state] : first_in[state + 1]]:
                size = _enrol(these, spot, size, other)
        width = (size + 4) & -4
        cleared = front[: size * width]
        for cell in range(size * width):
            cleared[cell] = 0.0
        for here in range(own):
            state = these[here]
            front[here * width + size] = leaves[state]
            for edge in range(first[state], first[state + 1]):
                if spot[target[edge]] > 0:
                    front[here * width + spot[target[edge]] - 1] += chances[edge]
            for edge in range(first_in[state], first_in[state + 1]):
                if spot[source[edge]] > own:
                    front[(spot[source[edge]] - 1) * width + here] += chances_in[edge]
        for _ in range(children[node]):
            waits -= 1
            end, rest = waiting[waits] >> 24, waiting[waits] & 0xFFFFFF
            top -= rest * (rest + 1)
            for entry in range(rest):
                spots[entry] = spot[members[end - rest + entry]] - 1
            spots[rest] = size
            for entry in range(rest):
                row, part = front[spots[entry] * width :], stack[top + entry * (rest + 1) :]
                for cell in range(rest + 1):
                    row[spots[cell]] += part[cell]
        for here in range(size):
            row = front[here * width : (here + 1) * width]
            _reduce(row, front, min(here, own))
            if here < own:
                total, part = 0.0, row[here + 1 : size + 1]
                for chance in part:
                    total += chance
                if total < 1e-305:
                    return False
                for cell in range(len(part)):
                    part[cell] /= total
                row[here], spot[these[here]] = total, -1
                filled = _append(blocks, filled, row[:size])
            else:
                filled, top = _append(blocks, filled, row[:own]), _append(stack, top, row[own : size + 1])
                spot[these[here]] = 0
        sizes[node], done, listed = size, done + own, listed + size
        waiting[waits], waits = (listed << 24) + size - own, waits + 1
    return True


def _enrol(members: Array, spot: Array, count: int, state: int) -> int:
    """Makes a state a member of the front unless it is one or is eliminated, and gives how many there are."""
    if spot[state]:
        return count
    members[count], spot[state] = state, count + 1
    return count + 1


def _append(store: Array, used: int, numbers: Array) -> int:
    room = store[used:]
    for cell in range(len(numbers)):
        room[cell] = numbers[cell]
    return used + len(numbers)


def _reduce(row: Array, front: Array, done: int) -> None:
    """Passes a row's first entries on through the finished rows, four at a time to spare reading and writing it."""
    width = len(row)
    for at in range(0, done, 4):
        last = done - 1
        one, two = front[at * width + at :], front[min(at + 1, last) * width + at :]
        three, four = front[min(at + 2, last) * width + at :], front[min(at + 3, last) * width + at :]
        rest = row[at:]
        a = rest[0]
        rest[1] += a * one[1]
        b = rest[1] if at + 1 < done else 0.0
        rest[2] += a * one[2] + b * two[2]
        c = rest[2] if at + 2 < done else 0.0
        rest[3] += a * one[3] + b * two[3] + c * three[3]
        d = rest[3] if at + 3 < done else 0.0
        if a + b + c + d > 0:
            rest, one, two, three, four = rest[4:], one[4:], two[4:], three[4:], four[4:]
            for cell in range(len(rest)):
                rest[cell] += (a * one[cell] + b * two[cell]) + (c * three[cell] + d * four[cell])


def pull(owns: Int32s, sizes: Int32s, members: UInt32s, blocks: Floats, values: Floats, dense: Floats) -> None:
    """For a kernel: `Fronts.values`, given its `factors` and room for the `widest` front."""
    listed, filled = 0, 0
    for node in range(len(owns)):
        own, size, these = owns[node] + 0, sizes[node] + 0, members[listed:]
        for here in range(size):
            total = values[these[here]] + _dot(blocks[filled:], dense, min(here, own))
            if here < own:
                total = dense[here] = total / blocks[filled + here]
            values[these[here]], filled = total, filled + (size if here < own else own)
        listed += size
    for node in range(len(owns) - 1, -1, -1):
        own, size = owns[node] + 0, sizes[node] + 0
        listed, filled = listed - size, filled - own * (2 * size - own)
        for here in range(size - 1, -1, -1):
            state = members[listed + here]
            if here < own:
                values[state] += _dot(blocks[filled + here * size + here + 1 :], dense[here + 1 :], size - here - 1)
            dense[here] = values[state]


_pull = Kernel(pull)


@Kernel
def _push(owns: Int32s, sizes: Int32s, members: UInt32s, blocks: Floats, visits: Floats, dense: Floats) -> None:
    listed, filled = 0, 0
    for node in range(len(owns)):
        own, size, these = owns[node] + 0, sizes[node] + 0, members[listed:]
        for here in range(size):
            dense[here] = visits[these[here]]
        for here in range(size):
            visits[these[here]] = dense[here]
            if here < own:
                _add_scaled(dense[here + 1 : size], dense[here], blocks[filled + here * size + here + 1 :])
        listed, filled = listed + size, filled + own * (2 * size - own)
    for node in range(len(owns) - 1, -1, -1):
        own, size = owns[node] + 0, sizes[node] + 0
        listed -= size
        for here in range(size):
            dense[here] = visits[members[listed + here]]
        for here in range(size - 1, -1, -1):
            filled -= size if here < own else own
            if here < own:
                dense[here] = visits[members[listed + here]] = dense[here] / blocks[filled + here]
            _add_scaled(dense[: min(here, own)], dense[here], blocks[filled:])


def _dot(one: Array, other: Array, count: int) -> float:
    total = 0.0
    for cell in range(count):
        total += one[cell] * other[cell]
    return total


def _add_scaled(sums: Array, scale: float, terms: Array) -> None:
    for cell in range(len(sums)):
        sums[cell] += scale * terms[cell]
