"""Moves a crowd of trials over a state graph.

Trials in one state, with the same tallies, are one row with a count, which one multinomial draw splits. Those that have
finished a round wait for the rest, so that a tally that only counts rounds never divides them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sims.engine import progress
from sims.engine.exact.graphs.arrivals import arrived
from sims.engine.exact.graphs.graph import Graph
from sims.engine.model.arithmetic.fractions import summed
from sims.engine.results.endings import Endings, cut_off
from sims.engine.sample.lanes.lowering import ROUNDS
from sims.engine.sample.lanes.player import PATIENCE
from sims.engine.sample.picker import Picker
from sims.engine.sample.pile import Pile, counted
from sims.rows import Array, Columns, merge, runs, stack, take

STATE, SOURCE = "the state", "the source"

MAX_CROWD = 1_000_000  # outcomes in one step of a crowd
BATCH = 2**16  # single trials in play at once
# What things cost, in nanoseconds.
STEP, OUTCOME, SINGLE, JOINING = 30_000, 40, 10, 150
SPREAD = 10  # about how many values of its tallies the trials in a state have
LONG = 200  # rounds after which it is worth finding the states from which play never ends


class Rows(NamedTuple):
    columns: Columns  # the state, and each tally that does more than count rounds
    counts: Array


def padded(first: Array, widths: Array, chances: Array) -> tuple[Array, Array]:
    """Runs of `chances` as rows of one length: their places, and the chances there.

    A run's last place is repeated, with no chance of its own, since that is where numpy puts any rounding error.
    """
    steps = np.arange(widths.max())
    places = first[:, None] + np.minimum(steps, widths[:, None] - 1)
    return places, chances.take(places, mode="clip") * ((steps < widths[:, None]) * (1 - 1e-14))


class Moves:
    """The transitions that play can take. `columns` has each one's target, whether it ends a round, and its gains."""

    def __init__(self, states: int, source: Array, columns: Columns, chances: Array) -> None:
        self.source, self.columns, self.chances = source, columns, chances
        self.widths = np.bincount(source, minlength=states)
        self.first = self.widths.cumsum() - self.widths
        self.width = int(self.widths.max())
        self.places = columns[STATE] + np.intp(states) * columns[ROUNDS]  # past all states, if in the next round

    def padded(self, states: Array) -> tuple[Array, Array]:
        if len(self.widths) * self.width <= 8 * len(self.source):
            return self._all_padded[0].take(states, 0), self._all_padded[1].take(states, 0)
        return padded(self.first[states], self.widths[states], self.chances)

    @cached_property
    def _all_padded(self) -> tuple[Array, Array]:
        return padded(self.first, self.widths, self.chances)

    @cached_property
    def picker(self) -> tuple[Picker, Array]:
        """And each state's offset in it."""
        goes_on = self.widths > 0
        picker = Picker(int(np.clip(np.log2(2**21 / goes_on.sum()), 4, 12)))
        picker.add(list(self.columns.values()), self.chances, self.widths[goes_on])
        return picker, (goes_on.cumsum() - 1) << picker.bits

    def joined(self) -> "Moves | None":
        """With each transition that stays within a round taken one step further, unless that makes too many."""
        target = self.columns[STATE]
        further = (self.widths[target] > 0) & ~self.columns[ROUNDS]
        lengths = self.widths[target[further]]
        if not 0 < lengths.sum() <= 6 * len(target) + 10_000:
            return None
        before, after = further.nonzero()[0].repeat(lengths), runs(self.first[target[further]], lengths)
        longer = {name: column[before] + column[after] for name, column in self.columns.items()}
        longer = {SOURCE: self.source[before]} | longer | {STATE: target[after]}
        columns, chances = merge(
            stack([{SOURCE: self.source[~further]} | take(self.columns, ~further), longer]),
            np.concatenate([self.chances[~further], self.chances[before] * self.chances[after]]),
        )
        joined = Moves(len(self.widths), columns.pop(SOURCE), columns, chances)
        return joined if joined.width <= max(4 * self.width, 64) else None


class Crowd:
    """One run over a graph whose gains include the rounds. `chances` has each transition's, under best play."""

    def __init__(self, graph: Graph, chances: Array, tallies: Sequence[str], horizon: int) -> None:
        self.graph, self.chances, self.tallies, self.horizon = graph, chances, tallies, horizon
        self.possible = used = chances > 0
        rounds = graph.gain(ROUNDS)[used] > 0
        columns = {STATE: graph.target[used], ROUNDS: rounds}
        self.rates = {}  # of the tallies that gain the same in every round
        for name in tallies:
            gain = graph.gain(name)[used]
            rate = gain[rounds][0].item() * 1 if rounds.any() else 0
            if gain.dtype.kind != "f" and np.array_equal(gain, rate * rounds):
                self.rates[name] = rate
            else:
                columns[name] = gain.astype(float if gain.dtype.kind == "f" else np.int64)
        self.moves = Moves(len(graph), graph.source[used], columns, chances[used])
        self.varying = [name for name in tallies if name not in self.rates]
        self.last = graph.ended
        self.trap: Array | None = None
        empty = {STATE: graph.target[:0]} | {name: columns[name][:0] for name in self.varying}
        self._empty = empty
        self.finished, self.stopped = (Pile(empty | {ROUNDS: np.zeros(0, np.int64)}) for _ in range(2))
        self.work, self._joinable = 0.0, True

    def pays(self, trials: int) -> bool:
        """Whether so many trials would share states enough, or else some could get into play that never ends."""
        if len(self.moves.source) * (SPREAD if self.varying else 1) <= max(trials // 20, 20_000):
            return True
        self._find_traps()
        return self.trap is not None

    def play(self, trials: int, rng: np.random.Generator) -> Endings:
        states, chances = self.graph.starts[0]
        counts = rng.multinomial(trials, chances / chances.sum())
        columns = {name: np.zeros(len(states), column.dtype) for name, column in self._empty.items()}
        now = Rows(take(columns | {STATE: states}, counts > 0), counts[counts > 0])
        for done in range(self.horizon + 1):
            if done in (LONG, self.horizon):
                self._find_traps()
            waiting: list[Rows] = []
            while len((now := self._going_on(now, done)).counts):
                if done == self.horizon:
                    self._leave(self.stopped, now, done)
                    break
                moved = self._step(now, rng)
                if moved is None:
                    for rows, rounds in [(now, done), *((rows, done + 1) for rows in waiting)]:
                        self._singly(rows, rounds, rng)
                    return self._endings()
                now, later = moved
                waiting += [later] if len(later.counts) else []
            if not waiting:
                break
            now = waiting[0]
            if len(waiting) > 1:
                tables, weights = zip(*waiting, strict=True)
                now = Rows(*merge(stack(tables), np.concatenate(weights)))
            if done % 64 == 0:
                progress.report("Sampling", max(1 - now.counts.sum() / trials, done / self.horizon))
            while self._joinable and self.work > JOINING * len(self.moves.source) + 10 * STEP:
                joined = self.moves.joined()
                self.moves, self._joinable = joined or self.moves, joined is not None
        return self._endings()

    def _find_traps(self) -> None:
        if self.trap is None:
            from sims.engine.exact.graphs.scc import Components

            components = Components(self.graph, self.chances)
            self.trap, self.last = components.trap, components.last

    def _going_on(self, rows: Rows, done: int) -> Rows:
        if not len(rows.counts) or not (over := self.last[rows.columns[STATE]]).any():
            return rows
        self._leave(self.finished, Rows(take(rows.columns, over), rows.counts[over]), done)
        return Rows(take(rows.columns, ~over), rows.counts[~over])

    def _leave(self, pile: Pile, rows: Rows, done: int) -> None:
        pile.add(rows.columns | {ROUNDS: np.full(len(rows.counts), done if self.rates else 0)}, rows.counts)

    def _step(self, rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows] | None:
        """Those that are then in the same round, and those in the next. None if single trials would be quicker."""
        states, moves, size = rows.columns[STATE], self.moves, len(self.graph)
        if len(states) * moves.width > 6000:
            outcomes = len(states) * int(moves.widths[states].max())
            if outcomes > min(max(int(rows.counts.sum()) * SINGLE // OUTCOME, 6000), MAX_CROWD):
                return None
        taken, odds = moves.padded(states)
        drawn = rng.multinomial(rows.counts, odds).ravel()
        self.work += STEP + OUTCOME * len(drawn)
        if not self.varying and size < 8 * len(drawn) + 4000:
            arriving = np.bincount(moves.places.take(taken.ravel()), drawn)
            places = arriving.nonzero()[0]
            columns, counts = {STATE: places}, arriving[places].astype(np.int64)
        else:
            used = drawn.nonzero()[0]
            parents, chosen = used // taken.shape[1], taken.ravel()[used]
            sums = {name: summed(rows.columns[name][parents], moves.columns[name][chosen]) for name in self.varying}
            columns, counts = merge({STATE: moves.places[chosen]} | sums, drawn[used])
        split = int(columns[STATE].searchsorted(size))
        later = take(columns, slice(split, None))
        return Rows(take(columns, slice(split)), counts[:split]), Rows(
            later | {STATE: later[STATE] - size}, counts[split:]
        )

    def _singly(self, rows: Rows, done: int, rng: np.random.Generator) -> None:
        self._find_traps()
        ends = rows.counts.cumsum()
        for start in range(0, int(ends[-1]), BATCH):
            times = np.diff(ends.clip(start, start + BATCH), prepend=start)
            batch = {name: column.repeat(times) for name, column in rows.columns.items()}
            self._batch(batch | {ROUNDS: np.full(times.sum(), done, np.int32)}, rng)
            progress.report("Sampling", start / ends[-1])

    def _batch(self, batch: Columns, rng: np.random.Generator) -> None:
        picker, offsets = self.moves.picker
        patience = PATIENCE // SINGLE
        while size := len(batch[STATE]):
            over = self.last.take(batch[STATE])
            leaving = over | (batch[ROUNDS] >= (self.horizon if patience > 0 else 0))
            if leaving.any():
                for pile, these in ((self.finished, over), (self.stopped, leaving & ~over)):
                    if len(places := these.nonzero()[0]):
                        rows = take(batch, places)
                        pile.add(*counted(rows | {ROUNDS: rows[ROUNDS] * bool(self.rates)}, len(places)))
                batch = take(batch, (~leaving).nonzero()[0])
                patience = min(patience + int(np.count_nonzero(over)) * self.horizon, PATIENCE // SINGLE)
            picked = picker.pick(rng, len(batch[STATE]), offsets.take(batch[STATE]))
            moved = dict(zip(self.moves.columns, picked, strict=True))
            batch = {STATE: moved.pop(STATE)} | {name: summed(batch[name], gain) for name, gain in moved.items()}
            patience, self.work = patience - size, self.work + STEP + SINGLE * size

    def _endings(self) -> Endings:
        def tallies(columns: Columns) -> Columns:
            return {
                name: columns[name] if name in self.varying else self.rates[name] * columns[ROUNDS]
                for name in self.tallies
            }

        columns, counts = self.finished.whole()
        endings = arrived(self.graph, self.trap, self.possible, [(columns[STATE], tallies(columns), counts)])
        columns, counts = self.stopped.whole()
        rising = {name: not (self.graph.gain(name)[self.possible] < 0).any() for name in self.tallies}
        endings.open.append(cut_off(self.graph.states, tallies(columns), rising, counts))
        return endings
