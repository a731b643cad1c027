"""What can follow what: strongly connected components, reachability and attractors.

These are facts of the graph, so they are exact however small a probability is. A transition counts if its probability
is above 0. Components come from Tarjan's algorithm, and everything costs time linear in the transitions.
"""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.engine.kernels.arrays import Bools, Floats, Int8s, Int32s, Int64s, UInt32s
from sims.engine.kernels.heap import heap_pop, heap_push
from sims.engine.kernels.intrinsics import prefetch
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

PLAIN, LOOP, TRAP = range(3)  # a component is one state that is never come back to; or a loop; or one with no way out
BEYOND_CACHE = 200_000  # states
ALL = np.zeros(0)  # in place of the probabilities, to `Components` and `reachable`: every transition counts
_UNSEEN = 2**31 - 1
_SHORT = 24  # states in a loop

Search: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, Array]


class Components:
    """The strongly connected components of a graph: the largest sets of states that all lead to one another.

    They are numbered so that no transition leads to a higher number. Component c has the states
    order[bounds[c] : bounds[c + 1]], in the order in which a depth-first search finished with them. A state's `place`
    is its index in that order.
    """

    def __init__(self, graph: Graph, chances: Array) -> None:
        self._graph, search = graph, new_search(len(graph))
        count = _all_components(2 * len(graph.target) + 4 * len(graph), *unsigned(graph), chances, *search)
        order, bounds, kinds, self.place = search[:4]
        self.order, self.bounds, self.kinds = order.view(np.int32), bounds[: count + 1], kinds[:count]
        worst = self.kinds.max(initial=PLAIN)
        self.acyclic = bool(worst == PLAIN)
        # For each state from which play can never get out, its component; else -1. None if there are none.
        self.trap = np.where(self.kinds[self.label] == TRAP, self.label, -1) if worst == TRAP else None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def last(self) -> Array:
        """For each state, whether it is an end or in a trap."""
        return self._graph.ended if self.trap is None else self._graph.ended | (self.trap >= 0)

    @cached_property
    def sizes(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def label(self) -> Array:
        """Each state's component."""
        return np.arange(len(self), dtype=np.int32).repeat(self.sizes).take(self.place)


def unsigned(graph: Graph) -> tuple[Array, Array]:
    """`first` and `target` for a kernel, which then need not check for indices that count from the end."""
    return graph.first.view(np.uint32), graph.target.view(np.uint32)


def new_search(size: int) -> Search:
    """Room for `find_components`: order, bounds, kinds and place as in `Components`, and then its own three arrays."""
    found = np.empty(size, np.uint32), np.zeros(size + 1, np.int32), np.zeros(size, np.int8)
    own = np.empty(size, np.uint32), np.empty(3 * size, np.uint32), np.array([0, 0, -_UNSEEN, 0, 0, size - 1], np.int64)
    return *found, np.full(size, _UNSEEN, np.int32), *own


@Kernel
def _all_components(
    first: UInt32s,
    target: UInt32s,
    chances: Floats,
    order: UInt32s,
    bounds: Int32s,
    kinds: Int8s,
    place: Int32s,
    waiting: UInt32s,
    path: UInt32s,
    cursor: Int64s,
) -> int:
    return find_components(first, target, chances, (order, bounds, kinds, place, waiting, path, cursor), len(order))


def find_components(first: Array, target: Array, chances: Array, search: Search, wanted: int) -> int:
    """For a kernel: goes on with Tarjan's search until so many states have places, and gives the components so far.

    Empty `chances` make every transition count. Until a state has its place, it has a negative number there: the time
    at which it was found, and later the earliest such time that it leads back to. `path` has three numbers for each
    state that is being searched from: the state, its next transition, and the earliest time so far, without its sign.

    States mostly lead to later ones, so searches that start from the last are short, and go through memory in order.
    But a long loop is best entered where play enters it. So the first search that meets one is undone, and the
    others start from the first state.
    """
    order, bounds, kinds, place, waiting, path, cursor = search
    root, depth, clock, waits, count, back = cursor[0], cursor[1], cursor[2], cursor[3], cursor[4], cursor[5]
    placed, wanted = bounds[count], min(wanted, len(order))
    while placed < wanted:
        if back >= 0 and waits > _SHORT:
            for at in range(0, depth, 3):
                place[path[at]] = _UNSEEN
            for at in range(waits):
                place[waiting[at]] = _UNSEEN
            back, depth, waits = -1, 0, 0
        if depth:
            depth -= 3
            state, start, least = path[depth], path[depth + 1], 0 - path[depth + 2]
        else:
            while back >= 0 and place[back] != _UNSEEN:
                back -= 1
            while back < 0 and place[root] != _UNSEEN:
                root += 1
            path[0], clock = back if back >= 0 else root, clock + 1
            state = path[0]
            start, least, place[state] = first[state], 0, clock
        descends = True
        while descends:
            descends = False
            for edge in range(start, first[state + 1]):
                if len(chances) == 0 or chances[edge] > 0:
                    if place[target[edge]] == _UNSEEN:
                        path[depth], path[depth + 1], path[depth + 2] = state, edge, -least
                        state, depth, clock, descends = target[edge], depth + 3, clock + 1, True
                        start, least, place[state] = first[state], 0, clock
                        if len(order) > BEYOND_CACHE:
                            _fetch_around(first, target, place, state)
                        break
                    least = min(least, place[target[edge]])
        found = place[state]
        if least < found:
            waiting[waits], waits, place[state] = state, waits + 1, least
            continue
        if least == found:
            since, begin = waits, placed
            while since and place[waiting[since - 1]] >= found:
                since -= 1
            for member in waiting[since:waits]:
                order[placed], place[member], placed = member, placed, placed + 1
            order[placed], place[state], waits = state, placed, since
            kinds[count] = LOOP if _is_left(first, target, chances, order[begin : placed + 1], place, begin) else TRAP
        order[placed], place[state] = state, placed
        placed, count = placed + 1, count + 1
        bounds[count] = placed
    cursor[0], cursor[1], cursor[2], cursor[3], cursor[4], cursor[5] = root, depth, clock, waits, count, back
    return count


def _fetch_around(first: Array, target: Array, place: Array, state: int) -> None:
    """The search will soon come to a state's successors, and later to its neighbours in memory."""
    for edge in range(first[state], first[state + 1]):
        prefetch(place, target[edge])
        prefetch(target, first[target[edge]])
    for way in (-1, 1):
        prefetch(place, state + 16 * way)
        prefetch(first, state + 16 * way)
        prefetch(target, first[state] + 22 * way)


def _is_left(first: Array, target: Array, chances: Array, states: Array, place: Array, begin: int) -> bool:
    for state in states:
        for edge in range(first[state], first[state + 1]):
            if place[target[edge]] < begin and (len(chances) == 0 or chances[edge] > 0):
                return True
    return False


def reachable(graph: Graph, chances: Array, start: Array) -> Array:
    """Which states play can come to from those where `start` is not 0, themselves included."""
    found = start != 0
    _search(
        len(graph.target) + len(graph), graph.first, graph.target, chances > 0, found, np.empty(len(graph), np.int32)
    )
    return found


@Kernel
def _search(first: Int32s, target: Int32s, possible: Bools, found: Bools, queue: Int32s) -> None:
    served, queued = 0, 0
    for state in range(len(found)):
        if found[state]:
            queue[queued] = state
            queued += 1
    while served < queued:
        for edge in range(first[queue[served]], first[queue[served] + 1]):
            if not found[target[edge]] and (len(possible) == 0 or possible[edge]):
                found[target[edge]], queue[queued] = True, target[edge]
                queued += 1
        served += 1


def reaching(graph: Graph, chances: Array, goal: Array, components: Components | None = None) -> Array:
    """From which states play can come to one where `goal` is not 0, those included."""
    components, found = components or Components(graph, chances), goal != 0
    _reach_back(len(chances) + len(graph), *unsigned(graph), chances, components.order, components.bounds, found)
    return found


@Kernel
def _reach_back(first: UInt32s, target: UInt32s, chances: Floats, order: Int32s, bounds: Int32s, found: Bools) -> None:
    for component in range(len(bounds) - 1):
        states, reaches = order[bounds[component] : bounds[component + 1]], False
        for state in states:
            reaches |= found[state]
            for edge in range(first[state], first[state + 1]):
                reaches |= found[target[edge]] and chances[edge] > 0
        for state in states:
            found[state] = reaches


def likeliest_way(graph: Graph, chances: Array, goal: Array) -> Array:
    """For each state, the next one on the likeliest single path to the goal (Dijkstra); negative if there is none."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    possible = chances > 0
    ends = graph.target[possible], graph.source[possible]
    lengths = sparse.csr_array((chances[possible], ends), shape=(len(graph), len(graph)))
    lengths.data = 1e-9 - np.log(lengths.data.clip(max=1))
    return dijkstra(lengths, indices=np.flatnonzero(goal), min_only=True, return_predecessors=True)[1]


def attractor(
    graph: Graph, transitions: Array, goal: Array, needed: Array | None = None, tiers: Array | None = None
) -> tuple[Array, Array]:
    """Grows the goal backwards: a state joins once `needed` of these transitions (or just one) lead from it to members.

    Gives the members, and the transition by which each joined (-1 for the goal and for outsiders). The last
    transitions may have `tiers`, which must not fall. Those are used only when no other will serve, and then all of
    the lowest tier that does are used at once, so that the order of the states makes no difference.
    """
    size, count, tiers = len(graph), len(transitions), np.zeros(0, np.int64) if tiers is None else tiers
    missing = np.ones(size, np.int32) if needed is None else needed.astype(np.int32)
    members, via = goal | (missing <= 0), np.full(size, -1, np.int32)
    scratch = np.full(size, -1, np.int32), np.empty(size, np.int32), *np.empty((2, count), np.int32)
    ends = graph.source[transitions], graph.target[transitions]
    _attract(3 * count + size, *ends, missing, members, via, tiers, *scratch)
    via[via >= 0] = transitions[via[via >= 0]]
    return members, via


@Kernel
def _attract(
    source: Int32s,
    target: Int32s,
    missing: Int32s,
    members: Bools,
    via: Int32s,
    tiers: Int64s,
    incoming: Int32s,
    joined: Int32s,
    following: Int32s,
    reserve: Int32s,
) -> None:
    """New members wait on the stack `joined`, and the transitions into them that have tiers in the heap `reserve`."""
    for edge in range(len(source)):  # those into each state form a linked list
        following[edge], incoming[target[edge]] = incoming[target[edge]], edge
    stacked, reserved, willing = 0, 0, len(source) - len(tiers)
    for state in range(len(members)):
        if members[state]:
            joined[stacked], stacked = state, stacked + 1
    while stacked or reserved:
        if stacked:
            edge, stacked = incoming[joined[stacked - 1]], stacked - 1
            while edge >= 0:
                if edge < willing:
                    stacked = _join(source[edge], edge, missing, members, via, joined, stacked)
                else:
                    heap_push(reserve, reserved, edge)
                    reserved += 1
                edge = following[edge]
        else:
            tier = tiers[reserve[0] - willing]
            while reserved and tiers[reserve[0] - willing] == tier:
                edge, reserved = heap_pop(reserve, reserved), reserved - 1
                stacked = _join(source[edge], edge, missing, members, via, joined, stacked)


def _join(state: int, edge: int, missing: Array, members: Array, via: Array, joined: Array, stacked: int) -> int:
    missing[state] -= 1
    if members[state] or missing[state] > 0:
        return stacked
    members[state], via[state], joined[stacked] = True, edge, state
    return stacked + 1
