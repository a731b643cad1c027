"""Gives each register of some segments a place in memory, and writes their steps as the machine's instructions."""

from collections.abc import Collection, Sequence
from copy import copy
from itertools import pairwise
from math import sqrt
from typing import Any

import numpy as np

from sims.engine.kernels.alignment import CACHE_LINE, aligned_bytes
from sims.engine.sample.lanes.machine import CONTROLS
from sims.engine.sample.lanes.operations import CODES, FLOAT, LONG, OPERATIONS, TYPES, WIDTHS
from sims.engine.sample.lanes.requests import Request
from sims.engine.sample.lanes.segment import Segment
from sims.engine.sample.lanes.values import Step, Value, wrapped
from sims.rows import Array

# What things cost, where an operation on bytes costs 1.
PYTHON = 300  # for each column that Python reads or writes
_COSTS = {
    "word": 8,
    "slot": 12,
    "look up": 35,
    "tidy": 40,
    "below": 14,
    "four entries": 2,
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
        self._free: dict[int, list[int]] = {width: [] for width in WIDTHS.values()}
        for value in lasting:
            self._place(value)
        end = [CONTROLS["end"], 0, 0, 0, 0, 0, log_rows, 0]
        code, starts, self.costs, self.most_notes = [end], [], [], 1
        for segment in segments:
            steps = segment.finished()
            starts.append(len(code))
            code += [*self._instructions(steps), end]
            self.costs.append(sum(map(_cost, steps)) + PYTHON * segment.python_columns)
            self.most_notes = max(self.most_notes, sum(step.name == "note" for step in steps))
        self.code = np.array(code, np.int64)
        # Costly loops wait for more lanes: the square root makes the total cost least.
        levels = [segment.level for segment in segments]
        totals = np.bincount(levels, self.costs).astype(float)
        totals[:2] /= SELDOM if any(level < after for level, after in pairwise(levels) if level > 1) else 1
        rows = [[start, round(2**20 / sqrt(totals[level])), 0, 0] for start, level in zip(starts, levels, strict=True)]
        self.segments = np.array(rows, np.int64)
        memory = aligned_bytes(self._size)
        self.views = {type: memory.view(type) for type in TYPES}
        for value in self._constants:
            self.row(value)[:] = value.low

    def narrowed(self, lanes: int) -> "Assembly":
        """The same program and memory, with only the first so many lanes in use."""
        narrow = copy(self)
        narrow.lanes = lanes
        return narrow

    def row(self, value: Value) -> Array:
        first = self._places[_key(value)] // WIDTHS[value.type]
        return self.views[value.type][first : first + self.lanes]

    def _place(self, value: Value) -> int:
        key = _key(value)
        if key not in self._places:
            free = self._free[WIDTHS[value.type]]
            if value.register >= 0 and free:
                self._places[key] = free.pop()
            else:
                # A line is left after each row, or all rows would compete for the same lines of the cache.
                self._places[key] = self._size
                self._size += WIDTHS[value.type] * self.lanes + CACHE_LINE
                self._constants += [value] * (value.register < 0)
        return self._places[key]

    def _instructions(self, steps: list[Step]) -> list[list[int]]:
        """A place is used again after its value's last reading, though not by the step that reads it."""
        last = {operand.register: step for step in steps for operand in step.operands}
        code = []
        for step in steps:
            name, result, operands, k, m, _ = step
            if name == "bits" and result:
                self._place(result)
                result = result._replace(type=LONG)
            values = (result, *operands) if result else operands
            places = [self._place(value) // WIDTHS[value.type] for value in values]
            if name == "ask":
                self.requests.append(k)
                code.append([CONTROLS[name], 0, places[bool(result)], 0, 0, 0, len(self.requests) - 1, 0])
            elif name in CONTROLS:
                code.append([CONTROLS[name], 0, places[0], 0, 0, 0, k, m])
            else:
                number = CODES[name, "".join([value.type for value in values])]
                if k or m:
                    k, m = map(_fitted, (k, m), OPERATIONS[number].constant_types)
                code.append([number, *places, *[0] * (5 - len(places)), k, m])
            for operand in operands:
                if (
                    operand.register >= 0
                    and last.get(operand.register) is step
                    and operand.register not in self._lasting
                ):
                    del last[operand.register]
                    self._free[WIDTHS[operand.type]].append(self._places[operand.register])
        return code


def _cost(step: Step) -> int:
    return _COSTS.get(step.name) or (WIDTHS[step.result.type] if step.result else 1)


def _key(value: Value) -> Any:
    return value.register if value.register >= 0 else (value.type, value.low)


def _fitted(number: Any, type: str) -> int:
    return 0 if type == FLOAT else wrapped(int(number), type)
