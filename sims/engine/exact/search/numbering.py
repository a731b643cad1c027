"""Gives each distinct row a number, and remembers it.

A row is packed into whole numbers, by its place in a box around all rows so far. While the box is small, that place
indexes an array. Otherwise it is looked up in a hash table with linear probing.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from sims.engine.exact.budget import Boundless
from sims.engine.model.arithmetic.nodes import MAX_NUMBER
from sims.rows import Array, runs

SMALL_BOX = 2**16
SPARSEST = 24  # places in a larger box for each row
LONG = 4096  # rows from which it pays to store columns in a narrow type
_WORD = 2**62
_MIX = np.uint64(0x9E3779B97F4A7C15)


def extremes(column: Array) -> tuple[Any, Any]:
    if len(column) > LONG:
        return column.min().item(), column.max().item()
    return column.item(column.argmin()), column.item(column.argmax())  # quicker to call


def narrowed(column: Array) -> Array:
    """In the least room, for keeping rather than for arithmetic."""
    if len(column) < LONG or column.dtype.kind != "i":
        return column
    low, high = extremes(column)
    return column.astype(np.min_scalar_type(-max(-low, high) - 1), copy=False)


def widened(column: Array) -> Array:
    return column.astype(np.int64, copy=False) if column.dtype.kind == "i" else column


class Numbering:
    """`names` are those of the columns, for messages. A column must always be of the same kind.

    >>> numbering = Numbering(["hp"])
    >>> numbering([np.array([7, 9, 9])], 3, 0)
    (array([0, 1, 1], dtype=int32), 2)
    >>> numbering([np.array([9, 1])], 2, 2)
    (array([1, 2], dtype=int32), 1)
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.size = names, 0
        self.batches: list[tuple[int, int, list[Array]]] = []  # of new rows: the first number, how many, the columns
        self._seen: dict[int, tuple[int, int]] = {}  # the least and the most in each column but those of fractions
        self._box: dict[int, tuple[int, int]] = {}
        self._packing: list[tuple[list[tuple[int, int]], int]] = []  # for each word: (column, stride)s and a constant
        self._numbers = np.zeros(0, np.int32)  # at each place; below 0 where there is no row
        self._words: list[Array] = []  # at each place of a hash table

    def __call__(self, columns: Sequence[Array], size: int, unused: int) -> tuple[Array, int]:
        """The number of each row, and how many are new. Those are numbered from `unused`, and are the last batch."""
        places = self._places(columns, size)
        numbers = self._numbers.take(places)
        missing = (numbers < 0).nonzero()[0]
        if not len(missing):
            return numbers, 0
        # Of equal rows, the one that is written last stands for all.
        places, order = places.take(missing), np.arange(len(missing), dtype=np.int32)
        self._numbers[places] = order
        firsts = (self._numbers.take(places) == order).nonzero()[0]
        self._numbers[places.take(firsts)] = np.arange(unused, unused + len(firsts), dtype=np.int32)
        numbers[missing] = self._numbers.take(places)
        rows = missing.take(firsts)
        self.batches.append((unused, len(rows), [narrowed(column.take(rows)) for column in columns]))
        self.size += len(rows)
        return numbers, len(rows)

    def rows(self, batches: slice = slice(None)) -> tuple[Array, list[Array]]:
        """The number of each row so far, and the columns."""
        chosen = self.batches[batches]
        if not chosen:
            return np.zeros(0, np.int32), [np.zeros(0, np.int64)] * len(self.names)
        if len(chosen) == 1:
            first, size, columns = chosen[0]
            return np.arange(first, first + size), list(map(widened, columns))
        firsts, sizes, parts = zip(*chosen, strict=True)
        columns = [widened(np.concatenate(column)) for column in zip(*parts, strict=True)]
        return runs(np.array(firsts), np.array(sizes)), columns

    def _places(self, columns: Sequence[Array], size: int) -> Array:
        fits = len(self._numbers) > 0 and (not self._words or self.size + size <= 0.7 * len(self._numbers))
        for place, column in enumerate(columns):
            kind = column.dtype.kind
            if kind == "f" or (kind == "b" and place in self._box):
                continue
            low, high = (0, 1) if kind == "b" else extremes(column)
            least, most = self._seen.get(place, (low, high))
            self._seen[place] = min(low, least), max(high, most)
            fits = fits and self._box[place][0] <= low and high <= self._box[place][1]
        if not fits:
            self._rebuild(columns, size)
        return self._located(columns, size)

    def _rebuild(self, columns: Sequence[Array], size: int) -> None:
        for place, (low, high) in self._seen.items():
            if max(-low, high) > MAX_NUMBER:
                raise Boundless(f"{self.names[place]} can grow past {MAX_NUMBER:,}")
        room = max(SMALL_BOX, SPARSEST * (self.size + size)) if len(self._seen) == len(columns) else 0
        for slack in 2.0, 1.0, 0.25, 0.06:
            box = self._padded(columns, slack)
            if dense := (volume := prod(high - low + 1 for low, high in box.values())) <= min(room, 2**29):
                break
        self._box = box if dense else self._padded(columns, 1.0)

        self._packing, stride = [([], int(not dense))], 1  # in a hash table, a first word of 0 marks an empty place
        for place, (low, high) in reversed(self._box.items()):
            if stride * (high - low + 1) > _WORD:
                self._packing, stride = [*self._packing, ([], 0)], 1
            terms, constant = self._packing[-1]
            # The words may wrap round on the way, and come right in the end.
            self._packing[-1] = [*terms, (place, stride)], (constant - low * stride + 2**63) % 2**64 - 2**63
            stride *= high - low + 1
        self._words = []
        if not dense:
            wanted = self.size + size
            volume = 1 << ((8 * wanted if wanted < 2**18 else 2 * wanted).bit_length())
            words = len(self._packing) + len(columns) - len(self._box)
            self._words = [np.zeros(volume, np.int64) for _ in range(words)]
        self._numbers = np.full(volume, -1, np.int32)
        step = max(len(self.batches) * 2**20 // max(self.size, 1), 1)
        for first in range(0, len(self.batches), step):
            numbers, known = self.rows(slice(first, first + step))
            self._numbers[self._located(known, len(numbers))] = numbers

    def _padded(self, columns: Sequence[Array], slack: float) -> dict[int, tuple[int, int]]:
        """A box with room to grow, on each side where it has grown or has yet to show that it will not."""
        box = {}
        for place, (low, high) in self._seen.items():
            more = 0 if columns[place].dtype.kind == "b" else int((high - low + 3) * slack)
            if place not in self._box:
                box[place] = low - min(more, low if low >= 0 else more), high + more
            else:
                least, most = self._box[place]
                box[place] = (
                    low - min(more, low if low >= 0 else more) if low < least else max(least, low - more),
                    high + more if high > most else min(most, high + more),
                )
        return box

    def _located(self, columns: Sequence[Array], size: int) -> Array:
        words = []
        for terms, constant in self._packing:
            word = np.add(columns[terms[0][0]], constant, dtype=np.int64) if terms else np.full(size, constant)
            for place, stride in terms[1:]:
                word += np.multiply(columns[place], stride, dtype=np.int64)
            words.append(word)
        if not self._words:
            return words[0]
        words += [(column + 0.0).view(np.int64) for column in columns if column.dtype.kind == "f"]
        return self._probed(words)

    def _probed(self, words: list[Array]) -> Array:
        """The place of each row in the hash table, where it is put if it is new."""
        mixed = np.zeros(len(words[0]), np.uint64)
        for word in words:
            mixed += word.astype(np.int64, copy=False).view(np.uint64)
            mixed *= _MIX
            mixed ^= mixed >> np.uint64(29)
        mixed *= _MIX
        last = len(self._numbers) - 1
        places = found = (mixed >> np.uint64(64 - last.bit_length())).astype(np.intp)
        rows = None
        while True:
            first = self._words[0].take(places)
            if len(empty := (first == 0).nonzero()[0]):
                claimed = places.take(empty)
                for held, word in zip(self._words, words, strict=True):
                    held[claimed] = word.take(empty)
                first[empty] = self._words[0].take(claimed)
            differs = first != words[0]
            for held, word in zip(self._words[1:], words[1:], strict=True):
                differs |= held.take(places) != word
            if not len(others := differs.nonzero()[0]):
                return found
            rows = others if rows is None else rows.take(others)
            words, places = [word.take(others) for word in words], (places.take(others) + 1) & last
            found[rows] = places
