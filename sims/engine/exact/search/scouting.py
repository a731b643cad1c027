"""Estimates the size of a graph from a few thousand random walks, so that one far too large is given up at once.

If the walks seldom meet, there must be many more states than they have seen. Chao's estimator (1984) makes that a
number: with f1 states seen by one walk and f2 by two, about f1² / 2·f2 or more were seen by none. It errs on the low
side, since some states are likelier than others, and since the walks are compared only within one round.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.odds import Odds
from sims.rows import Array

ROUNDS = 12  # that the walks go on for
_MIX = 0x2545F4914F6CDD1D


@dataclass
class Size:
    """Of one location."""

    states: float  # about the least that it can have
    degree: float  # transitions of each
    examples: Sequence[Array]


def scout(odds: Odds, start: Sequence[Array]) -> Iterator[dict[Location, Size]]:
    """What is known after each round."""
    walk, rng = odds.walk, np.random.default_rng(0)
    waiting: dict[Location, list[tuple[int, list[Array]]]] = defaultdict(list)
    found: dict[Location, Size] = {}

    def send(location: Location, columns: Sequence[Array], size: int) -> None:
        for there, _, count, values in walk.onward(location, columns, size, []):
            if there.holds_states and there.kind != "end":
                waiting[there].append((count, values))

    walks = 1500 if len(walk.control.locations) > 10 else 3000
    send(walk.control.start, [column[:1].repeat(walks) for column in start], walks)
    for _ in range(ROUNDS):
        for location in walk.control.locations:
            if location not in waiting:
                continue
            sizes, parts = zip(*waiting.pop(location), strict=True)
            size = sum(sizes)
            columns = parts[0] if len(parts) == 1 else list(map(np.concatenate, zip(*parts, strict=True)))
            # Every outcome is as likely as another here, which spreads the walks more widely than real play would.
            count: Array = np.ones(1)
            outputs = []
            if location.kind == "roll":
                table, first, count = odds.rows(location, columns, size)
                outcome = first + (rng.random(size) * count).astype(np.intp)
                outputs = [one.take(outcome) for one in table.columns]
            elif location.kind == "choose":
                rows, picks, _ = walk.options(location, columns, size)
                count = np.bincount(rows)
                option = count.cumsum() - count + (rng.random(size) * count).astype(np.intp)
                outputs = [pick.take(option) for pick in picks]
            states = chao(row_hashes(columns, size))
            if location not in found or states > found[location].states:
                found[location] = Size(states, float(np.mean(count)), columns)
            send(location, [*columns, *outputs], size)
        yield found
        if not waiting:
            return


def row_hashes(columns: Sequence[Array], size: int) -> Array:
    """A number for each row, which is next to certain to differ where the rows do."""
    hashes = np.zeros(size, np.int64)
    for column in columns:
        hashes *= _MIX
        hashes += column.view(np.int64) % 1_000_000_007 if column.dtype.kind == "f" else column
    return hashes


def chao(hashes: Array) -> float:
    """About the least number of states, from the hash of each that was seen."""
    hashes, size = np.sort(hashes), len(hashes)
    seen_by = np.diff((hashes[1:] != hashes[:-1]).nonzero()[0], prepend=-1, append=size - 1)
    _, once, twice = np.bincount(seen_by, minlength=3)[:3].tolist()
    return float(len(seen_by) + once * (once - 1) / (2 * twice + 2))
