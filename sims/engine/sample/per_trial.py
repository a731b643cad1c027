"""Plays single trials in chunks, on every core once that pays, and keeps how they ended for all that may be asked."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Model
from sims.engine.sample.game import Game, has_choice, stream
from sims.engine.sample.pile import Pile, counted, counted_quickly, pile_of
from sims.engine.workers import spread
from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, take

# A chunk has its own random numbers, so that any process may play it. The first goes on until it has this many trials
# and has cost this many nanoseconds, and the others are twice as large.
CHUNK_TRIALS, CHUNK_WORK = 2**17, 10**8
AT_ONCE = 128  # chunks whose results are held
MAX_KEPT = 2**26  # bytes of rows that have all the columns

Names = frozenset[str]


@dataclass
class Played:
    """How some trials ended: by each of several sets of columns, and by all of them too if that takes little room.

    The first set is needed. The others are dropped if they grow too large.
    """

    stopped: Pile  # the tallies of those that were cut off
    piles: dict[Names, Pile]
    empty: Columns
    unmerged: list[tuple[Columns, Array | int]] | None = field(default_factory=list)
    trials: int = 0
    work: float = 0.0

    def finished(self, names: Names) -> tuple[Columns, Array] | None:
        """By these columns, if they were kept."""
        if self.unmerged is not None and names not in self.piles:
            pile = pile_of(self.empty, names)
            for columns, counts in self.unmerged:
                pile.add(*_only(pile.names, columns, counts))
            self.piles[names] = pile
        if not (wider := [kept for kept in self.piles if names <= kept]):
            return None
        columns, counts = self.piles[min(wider, key=len)].whole()
        return merge({name: columns[name] for name in sorted(names)}, counts)

    def add_batch(self, cut: Array, columns: Columns) -> None:
        size, self.trials = len(cut), self.trials + len(cut)
        if stopped := int(np.count_nonzero(cut)):
            self.stopped.add(*_only(self.stopped.names, take(columns, cut), stopped))
            columns, size = take(columns, ~cut), size - stopped
        columns, counts = counted_quickly(columns, size) or (columns, size)
        self._fill(partial(_only, columns=columns, counts=counts))
        if self.unmerged is not None:
            self.unmerged.append((columns, counts))
            if sum(column.nbytes for kept, _ in self.unmerged for column in kept.values()) > MAX_KEPT:
                self.unmerged = None

    def add(self, other: "Played") -> None:
        self.unmerged, self.trials, self.work = None, self.trials + other.trials, self.work + other.work
        self.stopped.add(*other.stopped.whole())
        self.piles = {names: pile for names, pile in self.piles.items() if names in other.piles}
        self._fill(lambda names: other.piles[names].whole())

    def _fill(self, rows: Callable[[Any], tuple[Columns, Array]]) -> None:
        for place, (names, pile) in enumerate(list(self.piles.items())):
            try:
                pile.add(*rows(names))
            except TooLarge:
                if not place:
                    raise
                del self.piles[names]


def play(game: Game, wanted: Wanted, trials: int, seed: int) -> Played:
    """The same trials whatever is wanted, unless the rules leave a choice that this does not rest on."""
    sets, whole = [wanted.ends | wanted.tallies], game.everything
    chooses = has_choice(game.compiled.model(whole))
    whole = wanted if chooses else whole
    total = _chunk(game, whole, seed, sets, (0, trials))
    if total.trials == trials:
        return total
    sets += [] if chooses else game.read_by_metrics()
    for names in sets:
        with suppress(TooLarge):
            total.finished(names)
    size, watcher = 2 * total.trials, progress.watcher()

    def report(work: str, share: float) -> None:
        if watcher:
            watcher(work, (total.trials + share * min(AT_ONCE * size, trials - total.trials)) / trials)

    while total.trials < trials:
        jobs = [(start, min(size, trials - start)) for start in range(total.trials, trials, size)[:AT_ONCE]]
        with progress.watching(report):
            chunks = spread(partial(_chunk, game, whole, seed, sets), jobs, "Sampling", at_once=True)
        for chunk in chunks:
            total.add(chunk)
    return total


def _chunk(game: Game, wanted: Wanted, seed: int, sets: Sequence[Names], job: tuple[int, int]) -> Played:
    """A job is the number of its first trial, and how many it has."""
    start, trials = job

    def played(model: Model, tables: Tables) -> Played:
        player, empty = game.player(model, tables), game.empty(model)
        found = Played(pile_of(empty, model.tallies), {names: pile_of(empty, names) for names in sets}, empty)
        found.unmerged = None if start else []

        def enough(started: int) -> bool:
            return not start and CHUNK_TRIALS <= started <= trials / 2 and player.work >= CHUNK_WORK

        for batch in player.batches(trials, stream(game.procedure, seed, start), enough=enough):
            found.add_batch(*batch)
        found.work = player.work
        return found

    return game.with_either_model(wanted, played)


def _only(names: Iterable[str], columns: Columns, counts: Array | int) -> tuple[Columns, Array]:
    """Some columns of rows that have counts, or of so many single trials."""
    columns = {name: columns[name] for name in names}
    return counted(columns, counts) if isinstance(counts, int) else (columns, counts)
