"""Keeps how single trials ended, for all the questions that may be asked of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sims.engine.sample.lanes.player import Player
from sims.engine.sample.pile import Pile, counted, pile_of
from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, take

CHUNK = 2**21  # trials that have their own random numbers, so that any process may play them
MAX_KEPT = 2**27  # bytes of single trials

Names = frozenset[str]


@dataclass
class Played:
    """How some trials ended: by each of several sets of columns, and one by one too if they were few enough."""

    stopped: Pile  # the tallies of those that were cut off
    piles: dict[Names, Pile]
    empty: Columns
    singly: list[tuple[Columns, int]] | None = field(default_factory=list)
    work: float = 0.0

    def finished(self, names: Names) -> tuple[Columns, Array] | None:
        """By these columns, if they were kept."""
        if self.singly is not None and names not in self.piles:
            pile = pile_of(self.empty, names)
            for columns, size in self.singly:
                pile.add(*counted({name: columns[name] for name in pile.names}, size))
            self.piles[names] = pile
        if not (wider := [kept for kept in self.piles if names <= kept]):
            return None
        columns, counts = self.piles[min(wider, key=len)].whole()
        return merge({name: columns[name] for name in sorted(names)}, counts)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"singly": None}  # from a worker, which had one chunk among several

    def add(self, other: "Played", needed: Names) -> None:
        self.singly, self.work = None, self.work + other.work
        self.stopped.add(*other.stopped.whole())
        self.piles = {names: pile for names, pile in self.piles.items() if names in other.piles}
        self.fill(lambda names: other.piles[names].whole(), needed)

    def fill(self, rows: Callable[[Names], tuple[Columns, Array]], needed: Names) -> None:
        """A pile that grows too large is an error only if it is the one that is `needed`."""
        for names, pile in list(self.piles.items()):
            try:
                pile.add(*rows(names))
            except TooLarge:
                if names == needed:
                    raise
                del self.piles[names]


def play(game: Player, trials: int, empty: Columns, tallies: Names, sets: Sequence[Names]) -> Played:
    """Of the `sets` of columns, the first is needed. The others may be asked for later."""
    played = Played(pile_of(empty, tallies), {names: pile_of(empty, names) for names in sets}, empty)
    kept = 0
    for cut, columns in game.batches(trials):
        size = len(cut)
        if stopped := int(np.count_nonzero(cut)):
            played.stopped.add(*counted({name: columns[name][cut] for name in tallies}, stopped))
            columns, size = take(columns, ~cut), size - stopped
        played.fill(lambda names: counted({name: columns[name] for name in sorted(names)}, size), sets[0])  # noqa: B023
        kept += sum(column.nbytes for column in columns.values())
        if played.singly is not None:
            played.singly = [*played.singly, (columns, size)] if kept <= MAX_KEPT else None
    played.work = game.work
    return played
