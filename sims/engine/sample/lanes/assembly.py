"""Gives each register of some segments a place in memory, and writes their steps as the machine's instructions."""

from collections.abc import Collection, Sequence
from copy import copy
from itertools import pairwise
from math import sqrt
from typing import Any

import numpy as np

from sims.engine.kernels.alignment import CACHE_LINE, aligned_bytes
from sims.engine.sample.lanes.execution import read, write
from sims.engine.sample.lanes.machine import CONTROLS, WORDS
from sims.engine.sample.lanes.operations import BITS, CODES, FLAG, LONG
from sims.engine.sample.lanes.requests import Request
from sims.engine.sample.lanes.segment import Segment
from sims.engine.sample.lanes.values import Step, Value, wrapped
from sims.rows import Array

# What things cost, where an operation on bytes costs 1.
PYTHON = 300  # for each column that Python reads or writes
LEAST = 0.15  # for any
_COSTS = {
    "word": 8,
    "slot": 12,
    "look up": 25,
    "tidy": 40,
    "below": 2.5,
    "bits": 2.5,
    "share": 14,
    "quotient": 10,
    "note": 40,
    "log": 10,
}
# Where loops lie within loops, play is taken to start and end this many times less often than it goes round.
SELDOM = 16


class Assembly:
    """`code` for the machine, which starts at the first instruction, and the memory of so many lanes.

    The log is to be emptied once it has over `log_rows` rows.
    """

    def __init__(self, segments: Sequence[Segment], lasting: Collection[Value], lanes: int, log_rows: int) -> None:
        self.lanes, self._size = lanes, 0
        self.requests: list[Request] = []
        self._places: dict[Any, int] = {}  # in bytes
        self._constants: list[Value] = []
        self._lasting = {value.register for value in lasting}
        self._free: dict[int, list[int]] = {width: [] for width in BITS.values()}
        for value in lasting:
            self._place(value)
        end = [CONTROLS["end"], log_rows]
        code, starts, self.costs, self.most_notes = [end], [], [], 1
        for segment in segments:
            steps = segment.finished()
            starts.append(len(code))
            code += [*self._instructions(steps), end]
            self.costs.append(sum(map(_cost, steps)) + PYTHON * segment.python_columns)
            self.most_notes = max(self.most_notes, sum(step.name == "note" for step in steps))
        self.code = np.array([words + [0] * (WORDS - len(words)) for words in code], np.int64)
        # Costly loops wait for more lanes: the square root makes the total cost least.
        levels = [segment.level for segment in segments]
        totals = np.bincount(levels, self.costs).astype(float)
        totals[:2] /= SELDOM if any(level < after for level, after in pairwise(levels) if level > 1) else 1
        rows = [[start, round(2**20 / sqrt(totals[level])), 0, 0] for start, level in zip(starts, levels, strict=True)]
        self.segments = np.array(rows, np.int64)
        self.memory = aligned_bytes(self._size).view(np.uint8)
        for value in self._constants:
            self.set(value, slice(None), value.low)

    def narrowed(self, lanes: int) -> "Assembly":
        """The same program and memory, with only the first so many lanes in use."""
        narrow = copy(self)
        narrow.lanes = lanes
        return narrow

    def row(self, value: Value) -> Array:
        """What a register holds in each lane, until it is next changed."""
        return read(self.memory, self._places[_key(value)], value.type, self.lanes)

    def bytes_of(self, value: Value) -> Array:
        return self.memory[self._places[_key(value)] :][: self.lanes * BITS[value.type] // 8]

    def set(self, value: Value, lanes: Array | slice, numbers: Any) -> None:
        (row := self.row(value))[lanes] = numbers
        if value.type == FLAG:
            write(self.memory, self._places[_key(value)], FLAG, row)

    def _place(self, value: Value) -> int:
        key = _key(value)
        if key not in self._places:
            free = self._free[BITS[value.type]]
            if value.register >= 0 and free:
                self._places[key] = free.pop()
            else:
                # A line is left after each row, or all rows would compete for the same lines of the cache.
                self._places[key] = self._size
                self._size += BITS[value.type] * self.lanes // 8 + CACHE_LINE
                self._constants += [value] * (value.register < 0)
        return self._places[key]

    def _instructions(self, steps: list[Step]) -> list[list[int]]:
        """A value's place is free once it has been read for the last time, even for the step that reads it."""
        last = {operand.register: step for step in steps for operand in step.operands}
        code = []
        for step in steps:
            name, result, operands, k, m, _ = step
            places = list(map(self._place, operands))
            for operand in operands:
                register = operand.register
                if register >= 0 and last.get(register) is step and register not in self._lasting:
                    del last[register]
                    self._free[BITS[operand.type]].append(self._places[register])
            if name == "ask":
                self.requests.append(k)
                k = len(self.requests) - 1
            if name in CONTROLS:
                code.append([CONTROLS[name], k, m, 0, places[0]])
            elif result:
                number = CODES[name, step.types]
                code.append([number, wrapped(int(k), LONG), wrapped(int(m), LONG), self._place(result), *places])
        return code


def _cost(step: Step) -> float:
    moved = sum(map(BITS.__getitem__, step.types))
    return _COSTS.get(step.name) or LEAST + moved / 24


def _key(value: Value) -> Any:
    return value.register if value.register >= 0 else (value.type, value.low)
