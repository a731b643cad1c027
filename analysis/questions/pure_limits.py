"""Limits on some columns that only wanted rows meet, added one at a time by FOIL's measure of gain (Quinlan, 1990)."""

from typing import Any

import numpy as np

from sims.engine.kernels.arrays import Bools, Floats, Int32s, Int32s3D, Int64s2D, UInt32s, UInt32s2D
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array


class PureLimits:
    """`codes` has the columns side by side, with the values of each numbered in order from 0. No two rows are equal."""

    def __init__(self, codes: Array) -> None:
        self._codes, self._tops = np.ascontiguousarray(codes, np.uint32), codes.max(axis=0, initial=0)
        self._logs = np.log(np.arange(len(codes) + 1).clip(1))
        self._counts = np.zeros((codes.shape[1], self._tops.max(initial=0) + 1, 2), np.int32)
        self.work = 0  # values looked at so far, with a fixed charge for each limit

    def find(self, rows: Array, wanted: Array) -> tuple[list[tuple[Any, ...]], Array]:
        """The columns with limits, each with its least and greatest code or None; and the rows within them all."""
        width = len(self._tops)
        rows, ends, order = rows.astype(np.uint32), np.full((width, 2), -1), np.empty(width, np.int32)
        spans = np.column_stack([np.zeros(width, int), self._tops])
        given = self._codes, wanted, self._logs, self._counts, spans
        size, limited, work = _narrow(5 * len(rows) * width, *given, rows, ends, order)
        self.work += work
        limits = [(at, *(None if end < 0 else end for end in ends[at].tolist())) for at in order[:limited].tolist()]
        return limits, rows[:size].astype(int)


@Kernel
def _narrow(
    codes: UInt32s2D,
    wanted: Bools,
    logs: Floats,
    counts: Int32s3D,
    spans: Int64s2D,
    rows: UInt32s,
    ends: Int64s2D,
    order: Int32s,
) -> tuple[int, int, int]:
    """Moves the rows that are kept to the front. Gives their number, that of the columns in `order`, and the work.

    For each column and code, `counts` has the wanted rows and all the rows. It is 0 before and after.
    """
    size, limited, work, width = len(rows), 0, 0, len(order)
    while True:
        hits = 0
        for row in rows[:size]:
            hits += wanted[row]
        if hits == size:
            return size, limited, work
        for row in rows[:size]:
            for column in range(width):
                counts[column, codes[row, column], 0] += wanted[row]
                counts[column, codes[row, column], 1] += 1
        best, work = (-np.inf, -1, 0, 0), work + (size + 2000) * width
        for column in range(width):
            low, high = spans[column, 0], spans[column, 1]
            for side in (1, 0):  # an upper limit, and then a lower one
                yes, every = 0, 0
                for step in range(high - low):
                    code = low + step if side else high - step
                    yes, every = yes + counts[column, code, 0], every + counts[column, code, 1]
                    if counts[column, code, 1] and yes and every < size:
                        gain = yes * ((logs[yes] - logs[every]) - (logs[hits] - logs[size]))
                        best = (gain, column, side, code) if gain > best[0] else best
            for code in range(low, high + 1):
                counts[column, code, 0], counts[column, code, 1] = 0, 0
        _, column, side, code = best
        if column < 0:
            return size, limited, work
        if ends[column, 0] < 0 and ends[column, 1] < 0:
            order[limited], limited = column, limited + 1
        ends[column, side], spans[column, side], kept = code, code, 0
        for row in rows[:size]:
            rows[kept] = row
            kept += spans[column, 0] <= codes[row, column] <= spans[column, 1]
        size = kept
