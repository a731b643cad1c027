"""The arrays that the machine works on, which grow as it needs."""

import mmap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from sims.engine.exact.interpreter import machine, records
from sims.engine.exact.interpreter.assembler import MARGIN, Bytecode, word
from sims.engine.exact.interpreter.machine import HASHED, LIMIT, RECORDS, STATES, TRANSITIONS, USED
from sims.engine.exact.interpreter.packing import as_bits, of_bits
from sims.engine.exact.interpreter.records import HEAD, LENGTH, LOW, QUEUE, TAIL, TOTAL
from sims.engine.kernels.alignment import aligned_bytes
from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.nodes import Node, Var
from sims.errors import TooLarge
from sims.rows import Array

MOST_BASE = 2**24  # words of all the earlier searches that have used an index
MOST = 2**31 - 1 - MOST_BASE  # words of the pool, or transitions
LARGE = 2**19  # items, past which an array is given all the room that it may soon need
HUGE = 2**24  # which is so many at first
PASSES = 12  # of an inner loop, for each transition

_spare: list[tuple[Array, int]] = []  # an index that no search is using, with its next base


@dataclass
class Needs:
    """What a program needs: kinds of record, places in the index, and for a row the most new records and words."""

    kinds: int
    index: int = 0
    records: int = 0
    words: int = 0
    gains: bool = False  # whether any transition adds to a tally


class Memory:
    """For one search. `inputs` are the variables that are the same for all rows."""

    def __init__(self, program: Bytecode, inputs: Mapping[Var, Any], needs: Needs) -> None:
        self.program, self._needs = program, needs
        self.index, base = _spare_index(needs.index)
        stride = program.batch + MARGIN
        self.registers = aligned_bytes(8 * program.registers * stride).view(np.int64).reshape(-1, stride)
        self.registers[list(program.constants)] = np.array(list(program.constants.values()))[:, None]
        for register, variable in program.inputs.items():
            self.registers[register] = as_bits(np.array([inputs[variable]]), variable.kind)
        self.status = np.zeros(machine.STATUS, np.int64)
        self.status[[USED, machine.LEFT, machine.BATCH, machine.STRIDE]] = 1, -1, program.batch, stride
        self.status[machine.BASE] = base
        self.queues = np.zeros((needs.kinds, QUEUE), np.int64)
        self.pool, self.slots, self.entries = np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64)
        # Each state's record, first transition and mover; each transition's target, outcome and gains.
        self.records, self.first, self.mover = np.zeros(0, np.int32), np.zeros(1, np.int32), np.zeros(0, np.int8)
        self.target, self.outcome, self.gains = np.zeros((3, 0), np.int32)
        self._call: Callable[[], int] | None = None

    def run(self, limits: Mapping[int, int]) -> int:
        """Runs the machine until it stops. It pauses at these limits on its counters, if not sooner."""
        call, self._call = self._call or self._prepared(limits), None
        if (reason := call()) >= 0:  # after a request it goes on with the same room and limits
            self._call = call
        return reason

    def _prepared(self, limits: Mapping[int, int]) -> Callable[[], int]:
        """Makes room for the machine to go on."""
        used, _, known, states, transitions, _ = self.status[:LIMIT].tolist()
        new_records, new_words = self._needs.records * self.program.batch, self._needs.words * self.program.batch
        if used + new_words > MOST:
            raise TooLarge("its states hold too many numbers")
        if used + new_words > len(self.pool):
            self.pool = grown(self.pool, used, used + new_words)
        if 2 * (known + new_records) > len(self.slots):
            self._rehash(known + new_records)
        if (needed := states + self.program.batch + 1) > len(self.records):
            self.records, self.mover = grown(self.records, states, needed), grown(self.mover, states, needed)
            self.first = grown(self.first, states + 1, needed)
        if transitions >= len(self.target):
            stored = self.status.item(machine.STORED)
            self.target, self.outcome = (grown(one, stored, transitions) for one in (self.target, self.outcome))
            self.gains = grown(self.gains, stored, transitions, np.zeros) if self._needs.gains else self.gains
        room = {
            USED: min(len(self.pool), MOST) - new_words,
            RECORDS: MOST,
            HASHED: len(self.slots) // 2 - new_records,
            STATES: len(self.records) - self.program.batch - 1,
            TRANSITIONS: len(self.target),
            machine.ROUNDS: MOST,
        }
        for counter, most in room.items():  # a limit that is already passed would stop it for ever
            self.status[LIMIT + counter] = min(most, max(limits.get(counter, most), self.status.item(counter)))
        registers = self.registers.ravel()
        return machine.run.prepared(
            PASSES * transitions + 100,
            *(self.program.code, self.status, registers, registers.view(float), self.program.tables, self.entries),
            *(self.pool, self.slots, self.index, self.queues.ravel(), self.records, self.first, self.mover),
            *(self.target, self.outcome, self.gains),
        )

    def finish(self) -> None:
        """Frees what only the search needs. The index of a small one can serve the next."""
        used = self.status.item(USED)
        if used < LARGE and (base := self.status.item(machine.BASE) + used) < MOST_BASE:
            _spare[:] = [(self.index, base)]
        del self.slots, self.index, self.entries

    def _rehash(self, wanted: int) -> None:
        bits = max(((8 if wanted < 2**19 else 2) * wanted).bit_length(), 13)
        old, self.slots, self.status[machine.SHIFT] = self.slots, np.zeros(1 << bits, np.int64), 63 - bits
        if len(old):
            records.rehash(len(old), old, self.slots, 63 - bits)

    def asked_rows(self) -> Array:
        """The rows that the latest request is about."""
        register = self._instruction()[2] // self.registers.shape[1]
        return self.registers[register, : self.status[machine.SIZE]].nonzero()[0]

    def _instruction(self) -> Array:
        return self.program.code[self.status[machine.AT] - machine.INSTRUCTION :]

    def answer(self, node: Node) -> None:
        """Works a node out in numpy, as the machine has asked."""
        rows, places = self.asked_rows(), iter(range(len(node.args)))
        arguments = [
            of_bits(self.registers[word(next(places))].take(rows), arg.kind) if isinstance(arg, Node) else arg
            for arg in node.args
        ]
        with np.errstate(all="ignore"):
            values = as_bits(np.asarray(operation(node)(*arguments)), node.kind)
        self.registers[self._instruction()[1] // self.registers.shape[1], rows] = values

    def enter(self, kind: int, columns: Sequence[Array], size: int) -> None:
        """Fills an empty queue with records that have a word for each column, and that nothing will look for."""
        used, width = self.status.item(USED), 1 + len(columns)
        self.pool, places = grown(self.pool, used, used + size * width), used + width * np.arange(size, dtype=np.int64)
        for place, column in enumerate([(kind << 32) + places + width, *columns]):
            self.pool[places + place] = column
        self.status[USED], self.queues[kind, [HEAD, TAIL, LENGTH]] = used + size * width, (used, places[-1], size)

    def drained(self, kind: int, most: int = MOST) -> Array:
        """Takes the records from a queue."""
        found = np.empty(min(self.queues.item(kind, LENGTH), most), np.int64)
        if len(found):
            records.drain(len(found), self.pool, self.queues.ravel(), kind, found)
        return found

    def resume(self, waiting: int, kind: int) -> None:
        """Moves the states that have waited to their own queue, which is empty."""
        self.queues[kind, :TOTAL], self.queues[waiting, LENGTH] = self.queues[waiting, :TOTAL], 0

    def give_values(self, found: Array, values: Array) -> None:
        """To records that have left their queue, for `records.resolve` to look up."""
        self.pool[found] = (self.pool[found] & ~LOW) | values

    def add_entries(self, used: int, rows: Array) -> None:
        """Appends outcomes of rolls, or options of choices, to the `used` numbers that the entries have so far."""
        if used + rows.size > len(self.entries):
            self.entries = grown(self.entries, used, used + rows.size)
        self.entries[used : used + rows.size] = rows.ravel()


def _spare_index(size: int) -> tuple[Array, int]:
    """An index, and a number that none of its contents is above. To a small search, fresh pages are the main cost."""
    with suppress(IndexError):
        index, base = _spare.pop()
        if len(index) > size:
            return index, base
    # Most of it is never touched. numpy would ask the system for it in pages of megabytes.
    return np.frombuffer(mmap.mmap(-1, 4 * size + 4, access=mmap.ACCESS_COPY), np.int32), 0


def grown(array: Array, used: int, needed: int, make: Callable[..., Array] = np.empty) -> Array:
    """With room for more than is needed. The system gives a page only when it is first written to."""
    room = max(HUGE, 4 * len(array)) if needed >= LARGE else min(max(16 * needed, 2**14), LARGE)
    larger = make(max(min(room, MOST), needed + needed // 8), array.dtype)
    larger[: min(used, len(array))] = array[:used]
    return larger
