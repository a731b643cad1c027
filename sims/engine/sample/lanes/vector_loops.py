"""Writes the machine code of each operation: a loop over the lanes, a vector of them at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sims.engine.kernels.split_mix import split_mix
from sims.engine.kernels.vectors import Vector, item_type
from sims.engine.sample.lanes.operations import BITS, BLOCK, CODE, FEW_ENTRIES, OPERATIONS, RESULT, M, Operation

WIDEST = 512  # bits of a vector. A processor that has only narrower ones takes it in parts
_WHOLE = item_type(np.int64)


def write_loops(builder: Any, instruction: Any, lanes: Any, count: Any, table: Any, memory: Any) -> None:
    """With a jump to that of the instruction's operation. These are the arguments of `execution.operate`."""
    memory, done = builder.bitcast(memory, item_type(np.uint8).as_pointer()), builder.append_basic_block()
    switch = builder.switch(builder.load(builder.gep(instruction, [_WHOLE(CODE)])), done)
    for code, operation in enumerate(OPERATIONS):
        switch.add_case(code, start := builder.append_basic_block())
        builder.position_at_end(start)
        words = [builder.load(builder.gep(instruction, [_WHOLE(word)])) for word in range(len(operation.layout))]
        _Loop(builder, operation, words, count, builder.gep(table, [words[M]]), memory).write(lanes, done)
    builder.position_at_end(done)


class _Loop:
    """The `Lanes` of one operation, a vector at a time. A pass of the loop takes several in turn."""

    def __init__(
        self, builder: Any, operation: Operation, words: list[Any], count: Any, table: Any, memory: Any
    ) -> None:
        self._builder, self._operation, self._words, self._count, self._table = builder, operation, words, count, table
        self._rows, self._before = [builder.gep(memory, [word]) for word in words], builder.block
        registers = operation.layout[RESULT:]
        # Some processors look up no more bytes than this at once.
        most = 2 * FEW_ENTRIES if operation.name == "few entries" else BLOCK
        self._size = min(WIDEST // max(map(BITS.__getitem__, registers)), most)
        self._each_pass = min((4 if len(registers) <= 4 else 2) * self._size, BLOCK // operation.lanes_each)
        self._passes: Any = None  # so far
        self._first = 0  # of the present vector, within its pass

    def write(self, lanes: Any, done: Any) -> None:
        builder, operation, type = self._builder, self._operation, self._operation.layout[RESULT]
        builder.branch(head := builder.append_basic_block())
        builder.position_at_end(head)
        self._passes = passes = builder.phi(_WHOLE)
        for first in range(0, self._each_pass, self._size):
            self._first = first
            operation.result(self).astype(type).store(self._address(RESULT, type))
        passes.add_incoming(_WHOLE(0), self._before)
        passes.add_incoming(following := builder.add(passes, _WHOLE(1)), builder.block)
        last = builder.udiv(lanes, _WHOLE(self._each_pass * operation.lanes_each))
        builder.cbranch(builder.icmp_unsigned("<", following, last), head, done)

    def _address(self, word: int, type: str) -> Any:
        builder = self._builder
        start = builder.gep(self._rows[word], [builder.mul(self._passes, _WHOLE(self._each_pass * BITS[type] // 8))])
        return builder.gep(start, [_WHOLE(self._first * BITS[type] // 8)])

    def register(self, word: int, type: str) -> Vector:
        return Vector.loaded(self._builder, self._address(word, type), type, self._size)

    def number(self, word: int, type: str) -> Vector:
        return self._everywhere(self._words[word]).astype(type)

    def random(self) -> Any:
        start = self._builder.add(self._count, self._builder.mul(self._passes, _WHOLE(self._each_pass)))
        return split_mix((self._everywhere(start) + np.arange(self._first, self._first + self._size)).astype(np.uint64))

    def words(self, index: Vector) -> Vector:
        return index.mapped(self._from_table, np.int64)

    def word(self, place: int, type: Any) -> Vector:
        with self._builder.goto_block(self._before):  # LLVM cannot tell that the loop leaves it alone
            return self._everywhere(self._from_table(_WHOLE(place))).astype(type)

    def bytes(self, index: Vector) -> Vector:
        entries = Vector.loaded(self._builder, self._table, np.int8, FEW_ENTRIES)
        return index.mapped(partial(self._builder.extract_element, entries.value), np.int8)

    def where_seldom(self, test: Vector, rare: Callable[[], Vector], usual: Vector) -> Vector:
        return test.where_seldom(rare, usual)

    def _from_table(self, place: Any) -> Any:
        return self._builder.load(self._builder.gep(self._table, [place]))

    def _everywhere(self, number: Any) -> Vector:
        return Vector.of(self._builder, number, np.int64, self._size)
