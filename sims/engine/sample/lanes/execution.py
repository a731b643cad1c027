"""Does an operation to a row of lanes, with numpy or as machine code."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sims.engine.kernels import intrinsics
from sims.engine.kernels.intrinsics import Intrinsic
from sims.engine.kernels.machine_code import compiled_as
from sims.engine.kernels.split_mix import split_mix
from sims.engine.sample.lanes.operations import BITS, BLOCK, FEW_ENTRIES, FLAG, OPERATIONS, Operation, as_share, simplest
from sims.rows import Array

CODE, K, M, RESULT, OPERANDS = range(5)  # the words of an instruction; it names a register by its first byte
_WORDS: dict[Any, int] = {"k": K, "m": M, "result": RESULT}
VECTOR, AT_ONCE = 512, 4  # the bits of the widest vectors that processors have, and how many make a pass of a loop


def read(memory: Array, place: int, type: str, size: int) -> Array:
    """So many items from this byte on. Flags are a copy, and the others a view."""
    part = memory[place : place + size * BITS[type] // 8]
    return np.unpackbits(part, bitorder="little").view(bool) if type == FLAG else part.view(type)


def write(memory: Array, place: int, type: str, column: Array) -> None:
    if type == FLAG:
        memory[place : place + len(column) // 8] = np.packbits(column, bitorder="little")
    else:
        read(memory, place, type, len(column))[:] = column


class _Table(NamedTuple):
    words: Array

    def word(self, index: Array) -> Array:
        return self.words[index]

    def number(self, place: int, like: Array) -> Any:
        return self.words[place].astype(like.dtype)

    def byte(self, index: Array) -> Array:
        return self.words.view(np.int8)[index]


class _VectorTable(NamedTuple):
    address: Any
    whole: Any  # LLVM's type of a place
    before: Any  # the block that leads to the loop

    def word(self, index: Any) -> Any:
        return index.mapped(lambda place: index.builder.load(index.builder.gep(self.address, [place])), np.int64)

    def number(self, place: int, like: Any) -> Any:
        """The same for all lanes, and read before the loop over them."""
        with like.builder.goto_block(self.before):
            word = like.builder.load(like.builder.gep(self.address, [self.whole(place)]))
            return like.of(like.builder, word, np.int64, like.size).astype(like.dtype)

    def byte(self, index: Any) -> Any:
        entries = index.loaded(index.builder, self.address, np.int8, FEW_ENTRIES).value
        return index.mapped(partial(index.builder.extract_element, entries), np.int8)


@Intrinsic
def _loops(builder: Any, instruction: Any, *arguments: Any) -> None:
    """A jump to the operation's own loop over the lanes."""
    done = builder.append_basic_block()
    switch = builder.switch(builder.load(instruction), done)
    for code, operation in enumerate(OPERATIONS):
        switch.add_case(code, start := builder.append_basic_block())
        builder.position_at_end(start)
        _write_loop(builder, operation, instruction, *arguments)
        builder.branch(done)
    builder.position_at_end(done)


def _write_loop(builder: Any, operation: Operation, instruction: Any, lanes: Any, *rest: Any) -> None:
    from sims.engine.kernels.vectors import BYTE, Vector

    (types, each), whole, (count, table, memory) = operation.layout, lanes.type, rest
    words = [builder.load(builder.gep(instruction, [whole(place)])) for place in range(len(types))]
    size = VECTOR // max(map(BITS.__getitem__, types[RESULT:]))
    size = min(size, 2 * FEW_ENTRIES) if operation.name == "few entries" else size  # some processors look up no more at once
    step = min(max(AT_ONCE * 4 // len(types[RESULT:]) // 2 * 2, 2), AT_ONCE) * size
    memory, before, step = builder.bitcast(memory, BYTE.as_pointer()), builder.block, min(step, BLOCK // each)
    rows = [builder.gep(memory, [word]) for word in words]
    own_table = builder.gep(table, [words[M]])
    builder.branch(head := builder.append_basic_block())
    builder.position_at_end(head)
    passes = builder.phi(whole)

    def address(word: int, part: int) -> Any:
        start = builder.mul(passes, whole(step * BITS[types[word]] // 8))
        return builder.gep(builder.gep(rows[word], [start]), [whole(part * BITS[types[word]] // 8)])

    def given(name: str | int, part: int) -> Any:
        if name == "table":
            return _VectorTable(own_table, whole, before)
        if name == "random":
            first = Vector.of(builder, builder.add(count, builder.mul(passes, whole(step))), np.uint64, size)
            return lambda: split_mix(first + np.arange(part, part + size, dtype=np.uint64))
        if (word := _WORDS.get(name, name)) < RESULT:
            return Vector.of(builder, words[word], np.int64, size).astype(types[word])
        return Vector.loaded(builder, address(word, part), types[word], size)

    for part in range(0, step, size):
        _result(operation, partial(given, part=part)).astype(types[RESULT]).store(address(RESULT, part))
    passes.add_incoming(whole(0), before)
    passes.add_incoming(following := builder.add(passes, whole(1)), builder.block)
    more = builder.icmp_unsigned("<", following, builder.udiv(lanes, whole(step * each)))
    builder.cbranch(more, head, after := builder.append_basic_block())
    builder.position_at_end(after)


def _result(operation: Operation, given: Callable[[Any], Any]) -> Any:
    operands = map(given, range(OPERANDS, RESULT + len(operation.types)))
    return operation.formula(*operands, **{name: given(name) for name in operation.named})


def _compiled(instruction: Any, lanes: Any, count: Any, table: Any, memory: Any) -> None:
    _loops(instruction, lanes, count, table, memory)


_SOURCES = [Path(one.__code__.co_filename) for one in (_compiled, Operation.layout.fget, split_mix, as_share, simplest)]


@compiled_as(_compiled, *_SOURCES, Path(intrinsics.__file__).with_name("vectors.py"))
def operate(instruction: Any, lanes: int, count: int, table: Any, memory: Any) -> None:
    """`count` is the place in the stream of random numbers."""
    operation, memory = OPERATIONS[instruction[CODE]], memory.obj.view(np.uint8)
    types, each = operation.layout
    size = lanes // each

    def given(name: str | int) -> Any:
        if name == "table":
            return _Table(table.obj[instruction[M] :])
        if name == "random":
            return lambda: split_mix(np.arange(count, count + size, dtype=np.uint64))
        if (word := _WORDS.get(name, name)) < RESULT:
            return np.int64(instruction[word]).astype(types[word])
        return read(memory, instruction[word], types[word], size)

    write(memory, instruction[RESULT], types[RESULT], _result(operation, given))
