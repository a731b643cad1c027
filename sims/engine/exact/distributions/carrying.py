"""Takes rows of a state and its totals along the transitions of a chain, and merges those that then agree.

Where a row fits one word, a transition only adds a number to that word, and rows are merged as they are made.
"""

import numpy as np

from sims.engine.exact.distributions.chain import Chain
from sims.engine.exact.distributions.clocks import whole_numbers
from sims.engine.kernels.arrays import Floats, Int64s
from sims.engine.kernels.kernel import Kernel
from sims.engine.model.arithmetic.evaluation import within_limit
from sims.engine.model.arithmetic.fractions import summed
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.engine.results.endings import FAINTEST
from sims.errors import TooLarge
from sims.rows import Array, Columns, group, merge, runs, take

STATE = "/state"  # no tally can have this name
PACKED = 6  # rows that are followed as words in the time of one that is not
GOLDEN, SILVER, HALF = 0x4F1BBCDD, 0x3504F333, 2**31 - 1  # for a hash whose arithmetic stays within 63 bits


class Carrier:
    """It raises `TooLarge` rather than hold more than `most_rows`."""

    def __init__(self, chain: Chain, tallies: list[str], most_rows: int) -> None:
        graph, self._most_rows = chain.graph, most_rows
        self.gains = {name: graph.gain(name) for name in tallies}
        self.first, self._target, self._chances = graph.first, graph.target, chain.chances
        if len(graph.target) <= most_rows or not chain.chances.all():
            columns = take({"/from": graph.source, "/to": graph.target} | self.gains, chain.transient)
            self.gains, self._chances = merge(columns, chain.chances[chain.transient])
            self.first = self.gains.pop("/from").searchsorted(np.arange(len(graph) + 1))
            self._target = self.gains.pop("/to")
        self.degree = np.diff(self.first)
        self._parts = _parts_of(self.gains)
        self.cost = 1 / PACKED if self._parts else 1.0  # of following a row along a transition, as it last was

    def too_large(self) -> TooLarge:
        return TooLarge(f"the distribution of {' and '.join(self.gains)} has too many cases")

    def onward(self, rows: Columns, weights: Array) -> tuple[Columns, Array]:
        """Each distinct row that these lead to, in no order."""
        if self._parts and (found := self._as_words(rows, weights, self._parts)):
            return found
        self.cost, states = 1.0, rows[STATE]
        if (degree := self.degree[states]).sum() > self._most_rows:
            raise self.too_large()
        taken = runs(self.first[states], degree)
        ahead = {name: within_limit(summed(rows[name].repeat(degree), one[taken])) for name, one in self.gains.items()}
        return merge({STATE: self._target[taken]} | ahead, weights.repeat(degree) * self._chances[taken])

    def _as_words(self, rows: Columns, weights: Array, parts: dict[str, int]) -> tuple[Columns, Array] | None:
        """None if they do not fit."""
        examples, owners = group([rows[STATE]], len(weights))
        degree = self.degree[states := rows[STATE][examples]]
        taken = runs(self.first[states], degree)
        words, steps, room = np.zeros(len(weights), np.int64), np.zeros(len(taken), np.int64), 1
        fields: list[tuple[str, int, int]] = []  # each with its least value, and how many it may have
        for name, gain in (self.gains | {STATE: self._target}).items():
            so_far = np.zeros(1, np.int64) if name == STATE else _in_parts(rows[name], parts[name])
            added = _in_parts(gain[taken], parts.get(name, 1))
            low, least = int(so_far.min()), int(added.min())
            span = int(so_far.max()) + int(added.max()) - low - least + 1
            if room * span >= 2**62 or abs(low + least) + span > MAX_NUMBER:
                return None
            words += (so_far - low) * room
            steps += (added - least) * room
            fields.append((name, low + least, span))
            room *= span
        moves = np.append(0, degree.cumsum(dtype=np.int64)), steps, self._chances[taken]
        words, weights = self._merged((words, owners.astype(np.int64), weights), moves, room)
        found = {}
        for name, low, span in fields:
            rest = words // span
            whole, words = words - rest * span + low, rest
            found[name] = whole / parts[name] if name != STATE and self.gains[name].dtype.kind == "f" else whole
        return found, weights

    def _merged(self, rows: tuple[Array, ...], moves: tuple[Array, ...], room: int) -> tuple[Array, Array]:
        """The words that come of it, which are all below `room`, and their weights."""
        work = int(np.diff(moves[0])[rows[1]].sum())
        wanted = min(work, 3 * len(rows[0]) + len(moves[1]))
        if room <= min(work + 8 * wanted, self._most_rows):
            _add_in_place(work, *rows, *moves, sums := np.zeros(room))
            return (used := np.flatnonzero(sums > 0)), sums[used]
        while True:
            size = 2 << min(wanted, self._most_rows).bit_length()
            words, sums, most = np.full(size, -1, np.int64), np.zeros(size), min(size // 2, self._most_rows)
            if _add_by_hash(work, *rows, *moves, most, words, sums):
                return words[used := np.flatnonzero(words >= 0)], sums[used]
            if most == self._most_rows:
                raise self.too_large()
            wanted = min(2 * most, work)


def _parts_of(gains: Columns) -> dict[str, int] | None:
    """For each tally, the fewest parts of 1 in which it can be counted. None if one cannot be."""
    try:
        counted = {name: whole_numbers(gain) for name, gain in gains.items()}
    except TooLarge:
        return None
    return {
        name: parts // int(np.gcd(np.gcd.reduce(whole), parts)) if parts > 1 else 1
        for name, (whole, parts) in counted.items()
    }


def _in_parts(column: Array, parts: int) -> Array:
    return (np.rint(column * parts) if column.dtype.kind == "f" else column).astype(np.int64, copy=False)


@Kernel
def _add_in_place(
    words: Int64s, owners: Int64s, weights: Floats, first: Int64s, steps: Int64s, chances: Floats, sums: Floats
) -> None:
    """A word is its own place. The masks show the compiler that no index counts from the end."""
    for row in range(len(words)):
        word, weight = words[row], weights[row]
        for move in range(first[owners[row]], first[owners[row] + 1]):
            sums[(word + steps[move & HALF]) & HALF] += max(weight * chances[move & HALF], FAINTEST)


@Kernel
def _add_by_hash(
    words: Int64s, owners: Int64s, weights: Floats, first: Int64s, steps: Int64s, chances: Floats,
    most: int, found: Int64s, sums: Floats,
) -> bool:  # fmt: skip
    """Fills a table that is probed linearly. False if more than the `most` words turn up."""
    mask, count = (len(found) - 1) & HALF, 0
    for row in range(len(words)):
        for move in range(first[owners[row]], first[owners[row] + 1]):
            word = words[row] + steps[move]
            place = ((((word & HALF) * GOLDEN + (word >> 31) * SILVER) & HALF) * len(found) >> 31) & mask
            while found[place] != word and found[place] >= 0:
                place = (place + 1) & mask
            count += found[place] < 0
            if count > most:
                return False
            found[place] = word
            sums[place] += max(weights[row] * chances[move], FAINTEST)
    return True
