"""A crowd of trials on a state graph: the same experiment as playing each, at a cost that need not grow with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sims.engine import progress
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.exact.graphs.graph import Graph
from sims.engine.results.endings import Endings, cut_off
from sims.engine.sample import crowding
from sims.engine.sample.crowding import (
    COUNT,
    EVEN,
    FULL,
    HEAD,
    LOGGED,
    ODD,
    PLACE,
    ROUND,
    SINGLES,
    SPLITS,
    STATE,
    TALLIES,
)
from sims.engine.sample.memories import ROUNDS
from sims.engine.sample.pile import Pile
from sims.engine.sample.variates import STREAM
from sims.rows import Array, Columns

_STATE = "the state"

MAX_ROWS = 2**20  # in a queue; of more, half are set aside
LOG_ROWS = 2**12
BETWEEN_PAUSES = 2**20  # draws
SPLIT_COST, SINGLE_COST = 30, 15  # of a draw for a row and for one trial, in nanoseconds
PATIENCE = 200_000_000  # draws for single trials, of which hardly any has finished, after which the rest are cut off
LONG = 200  # rounds after which it is worth finding the states from which play never ends


class Rows(NamedTuple):
    """Some of the crowd, as the kernel has them: those still in a round, and those that have finished it."""

    round: int
    now: Array
    next: Array


class Crowd:
    """One run over a graph whose gains include the rounds. `chances` has each transition's, under best play.

    It follows `tallies`, and those others that only count rounds, as they divide no rows. `work` is the cost so far
    in nanoseconds, by a clock that is the same on every machine.
    """

    def __init__(self, graph: Graph, chances: Array, tallies: Sequence[str], horizon: int) -> None:
        self.graph, self.chances, self.horizon = graph, chances, horizon
        self.possible = used = chances > 0
        self._ends_round = rounds = graph.gain(ROUNDS)[used] > 0
        self.rates = {}  # of the tallies that gain the same in every round
        self.varying: Columns = {}  # the gains of the others
        for name in sorted(graph.gains.keys() - {ROUNDS}):
            gain = graph.gain(name)[used]
            rate = gain[rounds][0].item() * 1 if rounds.any() else 0
            if gain.dtype.kind != "f" and np.array_equal(gain, rate * rounds):
                self.rates[name] = rate
            elif name in tallies:
                self.varying[name] = gain
        self.tallies = [*self.rates, *self.varying]
        self.last = graph.ended
        self.trap: Array | None = None
        empty = self._columns(np.zeros((0, TALLIES + len(self.varying))), np.zeros(0, np.int64))
        self.finished, self.stopped = Pile(empty), Pile(empty)
        self.work = 0.0

    def may_never_end(self) -> bool:
        if self.trap is None:
            from sims.engine.exact.graphs.scc import Components

            components = Components(self.graph, self.chances)
            self.trap, self.last = components.trap, components.last
        return self.trap is not None

    def play(self, trials: int, rng: np.random.Generator) -> Endings:
        first = np.append(0, self.possible.cumsum())[self.graph.first].astype(np.int32)
        chances = self.chances[self.possible].astype(float, copy=False)
        crowding.sum_backwards(len(chances), first, chances, later := np.empty(len(chances)))
        gains = np.array(list(self.varying.values()), float).reshape(len(self.varying), len(chances))
        fractional = np.array([gain.dtype.kind == "f" for gain in self.varying.values()], np.int8)
        ends_round = self._ends_round.view(np.int8)
        self._moves = first, self.graph.target[self.possible], chances, later, ends_round, gains, fractional
        self._widest, self._trials, self._ended = int(np.diff(first).max()), trials, 0
        self._log = np.empty((LOG_ROWS, TALLIES + len(gains))), np.empty(LOG_ROWS, np.int64)
        self._status = np.zeros(crowding.STATUS, np.int64)

        states, odds = self.graph.starts[0]
        rows = np.zeros((len(states), TALLIES + len(gains)))
        rows[:, COUNT], rows[:, STATE] = rng.multinomial(trials, odds / odds.sum()), states
        self._status[PLACE], self._patience = rng.integers(STREAM), PATIENCE
        waiting = [Rows(0, rows[rows[:, COUNT] > 0], rows[:0])]
        while waiting:
            waiting += self._moved(waiting.pop())
        self.work += float(self._status[SPLITS] * SPLIT_COST + self._status[SINGLES] * SINGLE_COST)
        return self._endings()

    def _moved(self, rows: Rows) -> list[Rows]:
        """Plays some rows to their end, unless they outgrow their queues: then it gives what is left to play."""
        room = 1 << max(8 * (len(rows.now) + len(rows.next)), 2 * self._widest, 2048).bit_length()
        room = max(min(room, MAX_ROWS), 1 << (max(len(rows.now), len(rows.next)) + 2 * self._widest).bit_length())
        queues, seen = np.empty((2, room, rows.now.shape[1])), np.zeros((2, 2 * room), np.int32)
        status, now = self._status, rows.round & 1
        queues[now, : len(rows.now)], queues[1 - now, : len(rows.next)] = rows.now, rows.next
        status[[ROUND, HEAD, EVEN + now, ODD - now]] = rows.round, 0, len(rows.now), len(rows.next)
        while True:
            until, singles = min(LONG, self.horizon) if status[ROUND] < LONG else self.horizon, status[SINGLES]
            arrays = *self._moves, self.last.view(np.int8), queues, seen, *self._log, status
            work = min(self._trials, 300 * len(self._moves[1])) * 5 if status[ROUND] < LONG else BETWEEN_PAUSES
            reason = crowding.move(work, *arrays, until, BETWEEN_PAUSES)
            ended = self._leave(self.finished, *(part[: status[LOGGED]] for part in self._log))
            status[LOGGED], self._ended = 0, self._ended + ended
            if reason == crowding.DONE:
                return []
            self._patience = min(self._patience + ended * self.horizon - int(status[SINGLES] - singles), PATIENCE)
            done, now = int(status[ROUND]), status[ROUND] & 1
            rows = Rows(done, queues[now, status[HEAD] : status[EVEN + now]], queues[1 - now, : status[ODD - now]])
            if done >= min(LONG, self.horizon) or self._patience <= 0:
                self.may_never_end()
            if done == self.horizon or self._patience <= 0:
                self._stop(rows)
                return []
            progress.report("Sampling", max(self._ended / self._trials, done / self.horizon))
            if reason == FULL:
                return _halves(rows) if len(rows.now) + len(rows.next) > MAX_ROWS // 2 else [rows]

    def _stop(self, rows: Rows) -> None:
        for done, part in (rows.round, rows.now), (rows.round + 1, rows.next):
            over = self.last[part[:, STATE].astype(np.intp)]
            for pile, these in (self.finished, part[over]), (self.stopped, part[~over]):
                self._ended += self._leave(pile, these, np.full(len(these), done))

    def _leave(self, pile: Pile, rows: Array, rounds: Array) -> int:
        counts = rows[:, COUNT].astype(np.int64)
        if len(counts):
            pile.add(self._columns(rows, rounds), counts)
        return int(counts.sum())

    def _columns(self, rows: Array, rounds: Array) -> Columns:
        columns = {_STATE: rows[:, STATE].astype(np.int32)} | {name: rate * rounds for name, rate in self.rates.items()}
        for place, (name, gain) in enumerate(self.varying.items(), TALLIES):
            columns[name] = rows[:, place].astype(float if gain.dtype.kind == "f" else np.int64)
        return columns

    def _endings(self) -> Endings:
        columns, counts = self.finished.whole()
        endings = arrived(self.graph, self.trap, self.possible, [(columns.pop(_STATE), columns, counts)])
        columns, counts = self.stopped.whole()
        rising = {name: not (self.graph.gain(name)[self.possible] < 0).any() for name in self.tallies}
        endings.open.append(cut_off(self.graph.states, {name: columns[name] for name in self.tallies}, rising, counts))
        return endings


def _halves(rows: Rows) -> list[Rows]:
    """Rows that are near in their tallies stay together, as they may yet meet."""
    ordered = [part[np.lexsort(part[:, STATE:].T)] for part in rows[1:]]
    return [Rows(rows.round, *parts) for parts in zip(*(np.array_split(part, 2) for part in ordered), strict=True)]
