"""The steps that read a fixed table by each lane's own index."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from sims.engine.sample.lanes.operations import BITS, BYTE, FEW_ENTRIES, FLAG, FLOAT, INT, LONG, SHORT, STAIRS
from sims.engine.sample.lanes.steps import Steps
from sims.engine.sample.lanes.sums import total
from sims.engine.sample.lanes.values import Value, constant, type_for
from sims.rows import Array

LOOKING_UP = 20  # operations on bytes that cost as much as reading the table lane by lane


def looked_up(steps: Steps, index: Value, entries: Sequence[Any] | Array, start: int = 0) -> Value:
    """The first entry is for an index of `start`. An index beyond the entries takes the nearest."""
    first, last = (int(min(max(end - start, 0), len(entries) - 1)) for end in (index.low, index.high))
    return in_runs(steps, index, np.array(entries[first : last + 1]), np.ones(last + 1 - first, int), start + first)


def in_runs(steps: Steps, index: Value, entries: Array, lengths: Array, start: int = 0) -> Value:
    """The same, where each entry is for so many values of the index. It takes the cheapest of three ways."""
    index = steps.converted(index, BYTE) if index.type == FLAG else index
    entries = entries.astype(FLOAT if entries.dtype.kind == "f" else LONG)
    low, high = entries.min().item(), entries.max().item()
    if low == high:
        return constant(low)
    type, size = type_for("f" if isinstance(low, float) else "i", low, high), int(lengths.sum())
    changes = np.diff(entries)
    if {type, index.type} <= {BYTE, SHORT}:
        by_stairs = np.count_nonzero(changes) / STAIRS * max(BITS[type], BITS[index.type]) / 6
        by_sixteens = (-(-size // FEW_ENTRIES) + (index.type == SHORT)) * BITS[type] / 8 if size <= 256 else inf
        if by_stairs <= min(by_sixteens, LOOKING_UP):
            found = _by_stairs(steps, index, entries, start + lengths.cumsum(), type)
            return Value(found.register, type, low, high)
        if by_sixteens <= LOOKING_UP:
            found = _by_sixteens(steps, _within(steps, index, start, size), entries.repeat(lengths), start, type)
            return Value(found.register, type, low, high)
    index = _within(steps, index, start, size) if index.type == LONG else index
    found = word(steps, total(steps, [1], [index], -start, INT), steps.table.added(entries.repeat(lengths)), size)
    return field(steps, found, 0, type, low, high)


def _within(steps: Steps, index: Value, start: int, size: int) -> Value:
    for name, end, is_past in (
        ("most", start, index.low < start),
        ("least", start + size - 1, index.high >= start + size),
    ):
        index = steps.step(name, index.type * 3, index, constant(end)) if is_past else index
    return index


def _by_stairs(steps: Steps, index: Value, entries: Array, ends: Array, type: str) -> Value:
    """From the first entry, it goes up or down at each place where they do."""
    found, changes = constant(entries[0].item()), np.diff(entries)
    stairs, types = np.array([ends[:-1], changes])[:, changes != 0], type + index.type + type
    for first in range(0, stairs.shape[1], STAIRS):
        if (some := stairs[:, first : first + STAIRS]).shape[1] == 1:
            return steps.step("step", types, index, found, k=some.item(0), m=some.item(1))
        padded = np.zeros((2, STAIRS), np.int64)
        padded[:, : some.shape[1]] = some
        found = steps.step("steps", types, index, found, m=steps.table.added(padded))
    return found


def _by_sixteens(steps: Steps, index: Value, entries: Array, start: int, type: str) -> Value:
    """A few entries at a time, and a byte of them at a time. The index wraps round with the start of each few."""
    if type == SHORT:
        halves = (_by_sixteens(steps, index, entries >> bits, start, BYTE) for bits in (0, 8))
        return steps.step("pair", SHORT + BYTE * 2, *halves)
    padded = np.resize(entries.astype(BYTE), -(-len(entries) // FEW_ENTRIES) * FEW_ENTRIES)
    found = constant(padded.item(0))
    for part, few in enumerate(padded.reshape(-1, FEW_ENTRIES)):
        if (few != padded[0]).any():
            place = steps.table.added(few.view(LONG))
            found = steps.step("few entries", BYTE * 3, index, found, k=start + part * FEW_ENTRIES, m=place)
    return found


def word(steps: Steps, index: Value, place: int, size: int = 2**30) -> Value:
    """From the part of the table that starts at this place."""
    return steps.step("look up", LONG + INT, index, k=size - 1, m=place)


def field(steps: Steps, word: Value, shift: int, type: str, low: Any, high: Any) -> Value:
    """A number that is kept in some of the bits of a word of the table."""
    found = word if BITS[type] == 64 else steps.step("field", type + LONG, word, k=shift)
    return Value(found.register, type, low, high)
