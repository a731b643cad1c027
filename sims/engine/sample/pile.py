"""Counts how trials end, in bounded memory."""

from collections.abc import Iterable, Mapping
from math import prod

import numpy as np

from sims.errors import TooLarge
from sims.rows import Array, Columns, merge, stack

MAX_ENDINGS = 1_000_000  # distinct ones kept


class Pile:
    """Rows with counts, merged whenever there are many."""

    def __init__(self, empty: Columns) -> None:
        """`empty` has the columns, with no rows."""
        self.names = list(empty)
        self._parts = [(empty, np.zeros(0, np.int64))]
        self._rows = self._merged = 0

    def add(self, columns: Mapping[str, Array], counts: Array) -> None:
        self._parts.append(({name: columns[name] for name in self.names}, counts))
        self._rows += len(counts) + 20
        if self._rows > self._merged + max(self._merged // 2, MAX_ENDINGS // 3):
            self.whole()

    def whole(self) -> tuple[Columns, Array]:
        tables, weights = zip(*self._parts, strict=True)
        columns, counts = merge(stack(tables), np.concatenate(weights))
        if len(counts) > MAX_ENDINGS:
            raise TooLarge(f"The trials end in more than {MAX_ENDINGS:,} different ways; use fewer of them.")
        self._parts, self._rows, self._merged = [(columns, counts)], len(counts), len(counts)
        return columns, counts


def pile_of(empty: Columns, names: Iterable[str]) -> Pile:
    return Pile({name: empty[name] for name in sorted(names)})


def counted(columns: Mapping[str, Array], size: int) -> tuple[Columns, Array]:
    """Each distinct row of single trials, and how many there are of it."""
    return counted_quickly(columns, size) or merge(columns, np.ones(size, np.int64))


def counted_quickly(columns: Mapping[str, Array], size: int) -> tuple[Columns, Array] | None:
    """The same, if the columns have so few values between them that it needs no sorting."""
    if not size or any(column.dtype.kind == "f" for column in columns.values()):
        return None
    lows = [int(column.min()) for column in columns.values()]
    spans = [int(column.max()) - low + 1 for column, low in zip(columns.values(), lows, strict=True)]
    if prod(spans) >= 2**16:
        return None
    code = np.zeros(size, np.uint16)
    for column, low, span in zip(columns.values(), lows, spans, strict=True):
        code *= span
        code += column.astype(np.uint16) - np.uint16(low % 2**16)
    counts = np.bincount(code).astype(np.int64)
    codes = counts.nonzero()[0]
    digits = [codes // prod(spans[at + 1 :]) % span for at, span in enumerate(spans)]
    rows = zip(columns.items(), digits, lows, strict=True)
    found = {name: (digit.astype(np.int64) + low).astype(one.dtype) for (name, one), digit, low in rows}
    return found, counts[counts > 0]
