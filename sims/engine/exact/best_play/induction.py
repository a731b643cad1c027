"""Backward induction over strongly connected components: best play in one pass, with a proof where one is at hand.

Each component is solved as soon as Tarjan's search has found it, while it is still in the processor's cache. A state
outside any loop takes one step of the `bellman` equation. Of `loops`, those with one or two feedback states are solved
exactly, and any other by value iteration, which `large_loops` speeds up. The play is *proved* best if in each loop the
values have settled, and either every other option is clearly worse or no choice among the close ones keeps play there
for long. Dead ends, stalemates, slow loops and ties in stiff ones fail that test, and the result is then a first guess
for `mdp` or `two_player`.

The odds are read from their table, and nothing is kept for each transition, so a huge graph needs little more room.
"""

import numpy as np

from sims.engine.exact.best_play.bellman import (
    MIXED,
    SETTLED,
    UNSETTLED,
    Found,
    Game,
    iterate,
    lingers,
    mark_near,
    start_below,
    update,
)
from sims.engine.exact.best_play.large_loops import LARGE_LOOP, improve_values, is_suited
from sims.engine.exact.best_play.loops import CLEAR, FAILED, NO_COPY, copy_loop, new_loop, solve_loop, sweep_loop
from sims.engine.exact.best_play.matrix_games import MAX_SIMPLEX, matrix_widths, mixes_by_highs
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import OPPONENT, PLAYER, TOGETHER, Graph
from sims.engine.exact.graphs.scc import (
    BEYOND_CACHE,
    LOOP,
    PLAIN,
    TRAP,
    Components,
    find_components,
    new_search,
    unsigned,
)
from sims.engine.kernels.arrays import Bools, Floats, Floats2D, Int8s, Int32s, Int64s, UInt32s
from sims.engine.kernels.intrinsics import prefetch
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

GUESS_SWEEPS = 40
_PROOF_SWEEPS = 200
_PAYING_SWEEPS = 4
_LEAVING = 1 / 300  # the least chance of leaving a loop with each sweep, for a proof
_BATCH = 1000  # states that are found before they are solved

# How a pass treats loops.
PROVING = 0  # it gives up at the first that it cannot prove
GUESSING = 1  # it goes on, and starts each from the value of its worst way out
FROM_VALUES = 2  # it only sweeps, from the values that it is given

_FINISHED, _AT_LARGE_LOOP = -1, -2  # why the kernel stopped, if not at a matrix game
_NOT_SWEPT = 0
_NONE = np.zeros(0)


class Induction:
    """One pass. `values` has what the ends are worth, and is overwritten.

    Given a policy (`played`, its probabilities) and a `margin` for each state, a decision keeps its option unless
    another is better by that much.
    """

    def __init__(
        self,
        graph: Graph,
        odds: Coded,
        reward: Coded,
        values: Array,
        how: int,
        sweeps: int = GUESS_SWEEPS,
        played: Array | None = None,
        margin: Array = _NONE,
    ) -> None:
        assert graph.mover is not None
        size, moves, mover = len(graph), len(graph.target), graph.mover.astype(np.int8, copy=False)
        self.graph, self.odds, self.reward, self.values = graph, odds, reward, values
        self.picks = np.empty(size, np.uint32) if played is None else picks_of(graph, played)
        self._mover, secret = mover, (mover == TOGETHER).nonzero()[0]
        self.shares = np.zeros(moves if len(secret) else 0)  # of the transitions of secret choices
        widths, cells = np.zeros(size if len(secret) else 0, np.int32), 0
        if len(secret):
            widths[secret], cells, mover = matrix_widths(graph, secret), int(graph.degree[secret].max()), mover.copy()
        game = *unsigned(graph), odds.codes, odds.numbers, mover, *reward
        found = (
            values,
            np.abs(values) if how != FROM_VALUES and _both_signs(values, reward) else _NONE,
            self.picks,
        )
        tableau, names = np.empty((MAX_SIMPLEX + 1, MAX_SIMPLEX + 1)), np.empty(2 * MAX_SIMPLEX, np.int32)
        secrets = widths, np.empty(cells), np.empty(cells + 1), tableau, names
        search = np.zeros(0, bool) if odds.numbers.all() else (odds.numbers > 0)[odds.codes], *new_search(size)
        scratch = *new_loop(size, moves), np.empty(moves, bool), np.zeros(size)
        arrays = *game, *found, margin, self.shares, *secrets, *search, *scratch
        work, done, self.proved = 12 * (moves + 20 * cells * len(secret)), 0, how != FROM_VALUES
        (_, order, bounds, _, place, *_), swept = search, _NOT_SWEPT
        self.largest_loop = 0  # in states, of those that `large_loops` has swept
        while True:
            done, state, self.proved = _induct(work, *arrays, how, sweeps, LARGE_LOOP, done, swept, self.proved)
            if state == _FINISHED:
                break
            if state == _AT_LARGE_LOOP:
                states = order[bounds[done] : bounds[done + 1]]
                swept = SETTLED if improve_values(game, values, states, place) else UNSETTLED
                self.largest_loop = max(self.largest_loop, len(states))
                continue
            # This matrix game is too much for the kernel, which goes on with its mixes as fixed odds.
            cell, work, swept = np.arange(graph.first[state], graph.first[state + 1]), 0, _NOT_SWEPT
            payoffs = (values[graph.target[cell]] + reward.at(cell)).reshape(-1, widths[state])
            self.shares[cell], mover[state] = np.outer(*mixes_by_highs(payoffs)).ravel(), MIXED
        self.order = order if how == GUESSING and not self.proved else None  # of the sweeps, for a later proof

    def played(self) -> Array:
        """The probability of each transition under the policy that was found."""
        played = np.empty(len(self.graph.target))
        game = unsigned(self.graph)[0], self.odds.codes, self.odds.numbers, self._mover
        _write_chances(len(played), *game, self.picks, self.shares, played)
        return played


def picks_of(graph: Graph, played: Array) -> Array:
    """For each decision, the transition that has a probability."""
    _read_picks(len(played), graph.first, played, picks := np.empty(len(graph), np.uint32))
    return picks


def _both_signs(values: Array, reward: Coded) -> bool:
    def among(gains: Array) -> bool:
        return bool(gains.min(initial=values.min()) < 0 < gains.max(initial=values.max()))

    if not among(reward.numbers):
        return False
    used = np.zeros(len(reward.numbers), bool)
    used[reward.codes] = True
    return among(reward.numbers[used])


@Kernel
def _read_picks(first: Int32s, played: Floats, picks: UInt32s) -> None:
    for state in range(len(picks)):
        for edge in range(first[state], first[state + 1]):
            if played[edge] > 0:
                picks[state] = edge
                break


@Kernel
def _write_chances(
    first: UInt32s, outcome: UInt32s, odds: Floats, mover: Int8s, picks: UInt32s, shares: Floats, played: Floats
) -> None:
    for state in range(len(picks)):
        for edge in range(first[state], first[state + 1]):
            if mover[state] in (PLAYER, OPPONENT):
                played[edge] = 1.0 if edge == picks[state] else 0.0
            else:
                played[edge] = shares[edge] if mover[state] == TOGETHER else odds[outcome[edge]]


@Kernel
def _induct(
    first: UInt32s, target: UInt32s, outcome: UInt32s, odds: Floats, mover: Int8s, reward: Floats, codes: UInt32s,
    values: Floats, stakes: Floats, picks: UInt32s, margin: Floats, shares: Floats,
    widths: Int32s, payoffs: Floats, mixes: Floats, tableau: Floats2D, names: Int32s,
    possible: Bools, order: UInt32s, bounds: Int32s, kinds: Int8s, place: Int32s, waiting: UInt32s,
    path: UInt32s, at: Int64s,
    slots: UInt32s, weights: Floats, ends: UInt32s, signs: Int8s, fixed: Floats, own_picks: UInt32s, forms: Floats,
    near: Bools, staying: Floats,
    how: int, sweeps: int, large: int, done: int, swept: int, proved: bool,
) -> tuple[int, int, bool]:  # fmt: skip
    """Goes on from component `done`. Gives how far it came, why or at which matrix game it stopped, and `proved`.

    After a stop at a large loop, `swept` says whether its values have now SETTLED.
    """
    game, found = (first, target, outcome, odds, mover, reward, codes), (values, stakes, picks, margin, shares)
    secrets, loop = (widths, payoffs, mixes, tableau, names), (slots, weights, ends, signs, fixed)
    while bounds[done] < len(order):
        search = order, bounds, kinds, place, waiting, path, at
        count = find_components(first, target, possible, search, bounds[done] + _BATCH)
        if len(order) > BEYOND_CACHE:
            _fetch(game, found, order[bounds[done] : bounds[count]])
        for component in range(done, count):
            state, kind = order[bounds[component]], kinds[component]
            if kind == PLAIN and mover[state] != TOGETHER:
                if first[state] < first[state + 1]:
                    update(game, found, state)
                continue
            states, verdict = order[bounds[component] : bounds[component + 1]], FAILED
            proved &= kind != TRAP
            least, most = sweeps, 1 if kind == PLAIN else max(_PROOF_SWEEPS, sweeps) if proved else sweeps
            if swept != _NOT_SWEPT:
                least, most, swept = 1, most if swept == SETTLED and proved else 1, _NOT_SWEPT
            elif most > 1:
                is_large = kind == LOOP and len(states) >= large and is_suited(game, states)
                at_y, tangled, way_out = copy_loop(game, values, states, place, loop, not is_large)
                if not tangled and how != FROM_VALUES:
                    verdict = solve_loop(game, found, states, loop, at_y, way_out, own_picks, forms)
                if verdict == CLEAR and not len(stakes):
                    continue
                if verdict == FAILED and how != FROM_VALUES:
                    start_below(game, values, states)
                if tangled and is_large:
                    return component, _AT_LARGE_LOOP, proved
                if verdict == FAILED and at_y != NO_COPY:  # what is then left is to pick the options
                    settled = sweep_loop(found, states, loop, at_y, forms, sweeps - 1, most - 1)
                    least, most = 1, most if settled and proved else 1
            ending = iterate(game, found, secrets, states, least, most)
            if ending >= 0:
                return component, ending, proved and kind == PLAIN
            proved &= kind == PLAIN or ending == SETTLED
            if kind != PLAIN and proved:
                proved = _is_brief(game, found, states, near, staying)
            if how == PROVING and not proved:
                return component, _FINISHED, False
        done = count
    return done, _FINISHED, proved


def _is_brief(game: Game, found: Found, states: Array, near: Array, staying: Array) -> bool:
    """Whether play that is about the best soon leaves a loop. What it pays can show that in far fewer sweeps."""
    mark_near(game, found, states, near)
    stakes = found[1] if len(found[1]) else found[0]
    if len(game[6]) and not lingers(game, near, states, staying, stakes, _PAYING_SWEEPS, _LEAVING, 0.0):
        return True
    return not lingers(game, near, states, staying, stakes[:0], _PROOF_SWEEPS, _LEAVING, 0.0)


def _fetch(game: Game, found: Found, states: Array) -> None:
    """What solving these states will read, and the search has not."""
    first, target, outcome, _, mover = game[:5]
    values, _, picks, _, _ = found
    for state in states:
        prefetch(outcome, first[state])
        prefetch(mover, state)
        prefetch(values, state)
        prefetch(picks, state)
        if first[state] < first[state + 1]:
            prefetch(values, target[first[state]])
            prefetch(values, target[first[state + 1] - 1])


def lingering(graph: Graph, components: Components, order: Array, chances: Array, near: Array, sweeps: int) -> Array:
    """For each state, whether play might stay long in its component, taking only the options marked in `near`.

    It cannot if, within so many sweeps in this `order`, every policy has a chance of 1 in 100 to leave from everywhere.
    """
    assert graph.mover is not None
    game = *unsigned(graph), np.arange(len(chances), dtype=np.uint32), chances, graph.mover.astype(np.int8)
    order = order[components.label[order].argsort(kind="stable")]
    long, found = np.zeros(len(components), bool), (order, components.bounds, components.kinds)
    _lingering(3 * len(chances), *game, near, *found, sweeps, np.zeros(len(graph)), long)
    return long[components.label]


@Kernel
def _lingering(
    first: UInt32s,
    target: UInt32s,
    outcome: UInt32s,
    odds: Floats,
    mover: Int8s,
    near: Bools,
    order: UInt32s,
    bounds: Int32s,
    kinds: Int8s,
    sweeps: int,
    staying: Floats,
    long: Bools,
) -> None:
    game = first, target, outcome, odds, mover, odds, outcome[:0]
    for component in range(len(long)):
        if kinds[component] != PLAIN:
            states = order[bounds[component] : bounds[component + 1]]
            long[component] = lingers(game, near, states, staying, staying[:0], sweeps, 0.0, 0.01)
