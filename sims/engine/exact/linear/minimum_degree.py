"""An order of elimination that keeps the fill low: approximate minimum degree, after Amestoy, Davis and Duff (1996).

Transitions count in both directions. The state with the fewest neighbours goes next, and becomes an *element*: the
list of those neighbours, which stands for all the links among them. An element absorbs those that it covers, and is
their parent in the assembly tree. States with the same neighbours are merged, and a state's `weight` says how many it
stands for. The cost is close to linear in the transitions.

Each node of the tree is a front for `multifrontal`. A hub, such as a fresh start, would make the search quadratic, so
all hubs are set aside for the root.
"""

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Int32s, Int64s, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

_NONE = -1
_PER_ENTRY, _PER_COPY, _PER_FRONT = 40, 8, 1000  # what these cost, in multiplications


class AssemblyTree:
    """The fronts of a matrix, children first. Each eliminates the next `own` states of `order`, and has `children`.

    No front has more than `rest` other states. `work` is in multiplications, and `stack` is the room for fronts that
    wait for their parents.
    """

    def __init__(self, matrix: Matrix, transposed: Matrix) -> None:
        size, links = matrix.size, 2 * len(matrix.column)
        room, count, most = 3 * links + 2 * size, -1, int(100 + 10 * size**0.5)
        while count < 0:
            lists, (start, length, elements, pivots) = np.empty(room, np.uint32), np.zeros((4, size + 1), np.uint32)
            (weight, degree, parent, own, *chains), mark = np.zeros((9, size + 1), np.int32), np.zeros(size, np.int64)
            used = _link(links, *matrix[:2], *transposed[:2], most, lists, start, length, weight, mark)
            tree, room = (degree, parent, own, pivots), 4 * room
            count = _eliminate(30 * links, used, lists, start, length, elements, weight, mark, *chains, *tree)
        hubs = size - int(own.sum())
        self.order, children, (*scratch, stacked) = start[:size], chains[0], np.zeros((4, size + 1), np.int64)
        children[:], own[size], pivots[count] = 0, hubs, size
        tree = degree, parent, own, pivots[:count]
        self.stack = _arrange(4 * size, *tree, self.order, children, stacked, *scratch)
        nodes = own.nonzero()[0]
        nodes = nodes[scratch[1][nodes].argsort()]
        self.order, self.own, self.children = self.order.copy(), own[nodes], children[nodes]
        self.rest = degree[nodes] + hubs * (nodes < size)
        mine, rest = self.own.astype(float), self.rest.astype(float)
        self.entries = int(mine @ (mine + 2 * rest))
        self.work = float(mine @ (rest * (rest + mine) + mine * mine / 3))


@Kernel
def _link(
    first: UInt32s,
    target: UInt32s,
    first_in: UInt32s,
    source: UInt32s,
    most: int,
    lists: UInt32s,
    start: UInt32s,
    length: UInt32s,
    weight: Int32s,
    mark: Int64s,
) -> int:
    """Lists each state's neighbours once, and gives the room that takes. A hub, with over `most`, has no weight."""
    used = 0
    for state in range(len(mark)):
        begin = used
        for side in range(2):
            others = source[first_in[state] : first_in[state + 1]] if side else target[first[state] : first[state + 1]]
            for other in others:
                if mark[other] <= state:
                    lists[used], mark[other], used = other, state + 1, used + 1
        start[state], length[state], weight[state] = begin, used - begin, int(used - begin <= most)
    return used


@Kernel
def _eliminate(
    used: int, lists: UInt32s, start: UInt32s, length: UInt32s, elements: UInt32s, weight: Int32s, mark: Int64s,
    head: Int32s, after: Int32s, before: Int32s, bucket: Int32s, alike: Int32s,
    degree: Int32s, parent: Int32s, own: Int32s, pivots: UInt32s,
) -> int:  # fmt: skip
    """Gives how many `pivots` there are, or -1 if `lists` is too short.

    A state's list has its `elements` first and then its neighbours. The states of each degree are in a chain from
    `head`, linked by `after` and `before`. Those of the newest element have a negative weight. An element that has
    been absorbed has a `mark` of 0.
    """
    size, chains, graph = len(mark), (head, after, before), (lists, start, length, elements)
    left, count, least, clock, largest = 0, 0, 0, 2, 0
    for state in range(size):
        head[state], bucket[state], parent[state], mark[state] = _NONE, _NONE, size, 1
    for state in range(size):
        if weight[state]:
            degree[state], left = length[state], left + 1
            _insert(chains, state, degree[state])
    while left:
        while head[least] == _NONE:
            least += 1
        pivot, begin, total = head[least], used, 0
        if used + left > len(lists):
            return -1
        _remove(chains, pivot, least)
        mine, weight[pivot], middle = weight[pivot] + 0, 0, start[pivot] + (elements[pivot] + 0)
        for at in range(start[pivot], middle + 1):  # its elements, and last its own neighbours
            owner = lists[at] if at < middle else pivot
            for state in lists[start[owner] if at < middle else middle : start[owner] + (length[owner] + 0)]:
                if weight[state] > 0:
                    total, weight[state], lists[used], used = total + weight[state], -weight[state], state, used + 1
                    _remove(chains, state, degree[state])
            if at < middle:
                parent[owner], mark[owner] = pivot, 0
        members = lists[begin:used]
        for state in members:  # each element's mark becomes the clock plus its weight outside the new one
            for element in lists[start[state] : start[state] + (elements[state] + 0)]:
                if mark[element]:
                    so_far = mark[element] if mark[element] >= clock else degree[element] + clock
                    mark[element] = so_far + weight[state]
        for state in members:
            outside, digest = _prune(graph, weight, mark, parent, clock, pivot, state)
            if outside == 0:
                parent[state], total, mine, weight[state] = pivot, total + weight[state], mine - weight[state], 0
            else:
                degree[state], before[state] = min(degree[state], outside), digest
                alike[state], bucket[digest] = bucket[digest], state
        largest = max(largest, total + mine)
        clock += largest + 1
        for state in members:
            if weight[state] < 0 and bucket[before[state]] != _NONE:
                clock = _merge_alike(graph, weight, mark, parent, clock, bucket[before[state]], alike)
                bucket[before[state]] = _NONE
        left, used = left - mine, begin
        for state in members:
            if weight[state] < 0:
                weight[state], lists[used], used = -weight[state], state, used + 1
                degree[state] = min(degree[state] + total, left) - weight[state]
                _insert(chains, state, degree[state])
                least = min(least, degree[state])
        start[pivot], length[pivot], degree[pivot], own[pivot], mark[pivot] = begin, used - begin, total, mine, 1
        pivots[count], count = pivot, count + 1
    return count


def _insert(chains: tuple[Array, Array, Array], state: int, degree: int) -> None:
    head, after, before = chains
    after[state], before[state] = head[degree], _NONE
    before[head[degree]], head[degree] = state, state  # the last cell is spare, for when there is none


def _remove(chains: tuple[Array, Array, Array], state: int, degree: int) -> None:
    head, after, before = chains
    before[after[state]] = before[state]
    if before[state] == _NONE:
        head[degree] = after[state]
    else:
        after[before[state]] = after[state]


def _prune(
    graph: tuple[Array, ...], weight: Array, mark: Array, parent: Array, clock: int, pivot: int, state: int
) -> tuple[int, int]:
    """Puts the new element in a state's list, in place of all that it covers.

    Gives a bound on the weight of its neighbours outside that element, and a hash of its list.
    """
    lists, start, length, elements = graph
    begin, outside, digest = start[state] + 0, 0, 0
    kept = begin
    for element in lists[begin : begin + elements[state]]:
        if mark[element] > clock:
            outside, digest, lists[kept], kept = outside + mark[element] - clock, digest + element, element, kept + 1
        elif mark[element]:
            parent[element], mark[element] = pivot, 0
    middle = kept
    for other in lists[begin + elements[state] : begin + length[state]]:
        if weight[other] > 0:
            outside, digest, lists[kept], kept = outside + weight[other], digest + other, other, kept + 1
    lists[kept] = lists[middle]
    lists[middle] = lists[begin]
    lists[begin], elements[state], length[state] = pivot, middle - begin + 1, kept - begin + 1
    return outside, (digest & 0xFFFFFF) * 40503 % 2**24 * len(mark) >> 24


def _merge_alike(
    graph: tuple[Array, ...], weight: Array, mark: Array, parent: Array, clock: int, state: int, alike: Array
) -> int:
    """Merges the states with equal lists in a chain of those with the same hash. Gives a clock past all marks."""
    lists, start, length, elements = graph
    while alike[state] != _NONE:
        if weight[state]:
            for entry in lists[start[state] + 1 : start[state] + (length[state] + 0)]:
                mark[entry] = clock
            other = alike[state]
            while other != _NONE:
                same = weight[other] != 0 and length[other] == length[state] and elements[other] == elements[state]
                for entry in lists[start[other] + 1 : start[other] + (length[other] + 0 if same else 0)]:
                    same &= mark[entry] == clock
                if same:
                    parent[other], weight[state], weight[other] = state, weight[state] + weight[other], 0
                other = alike[other]
            clock += 1
        state = alike[state]
    return clock


@Kernel
def _arrange(
    degree: Int32s,
    parent: Int32s,
    own: Int32s,
    pivots: UInt32s,
    order: UInt32s,
    children: Int32s,
    stacked: Int64s,
    total: Int64s,
    next_place: Int64s,
    free: Int64s,
) -> int:
    """Merges small fronts into their parents and puts children first. Gives the most that can be on the stack.

    Node len(order) is the root. A node that is left with no states of its own has a parent that has some.
    """
    root, most = len(order), 0
    for node in pivots:
        above, mine, rest = parent[node], own[node] + 0, degree[node] + 0
        total[node] += mine
        # Merging makes work on zeros, and saves a front and the copying of its rest.
        wider = own[above] + degree[above] - rest
        waste = mine * wider * (wider + 2 * (rest + mine) + _PER_ENTRY)
        if above != root and waste < _PER_COPY * rest * rest + _PER_FRONT:
            own[above], own[node], total[node] = own[above] + mine, 0, total[node] - mine
            stacked[above] += stacked[node]
        else:
            stacked[above] += (rest + own[root]) * (rest + own[root] + 1)
        total[above] += total[node]
    next_place[root] = free[root] = root - own[root]
    for at in range(len(pivots) - 1, -1, -1):
        node = pivots[at]
        above = parent[node] = parent[node] if own[parent[node]] or parent[node] == root else parent[parent[node]]
        if own[node]:
            next_place[node] = free[node] = free[above] - own[node]
            free[above] -= total[node]
            children[above], stacked[node] = children[above] + 1, stacked[node] + stacked[above]
            most = max(most, stacked[node])
    for state in range(root):
        node = state
        while node != root and not own[node]:
            node = parent[node]
        below = state
        while below != node:
            above, parent[below] = parent[below], node
            below = above
        order[next_place[node]] = state
        next_place[node] += 1
    return most
