"""Does an operation to a row of lanes: with numpy, or in machine code by the loops of `vector_loops.py`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sims import engine
from sims.engine.kernels.intrinsics import Intrinsic
from sims.engine.kernels.machine_code import compiled_as
from sims.engine.kernels.split_mix import split_mix
from sims.engine.sample.lanes.operations import BITS, CODE, FLAG, OPERATIONS, RESULT, M
from sims.rows import Array

# The machine code is made from these, and so must be made again if one changes.
_SOURCES = [
    Path(engine.__file__).parent / f"{name}.py"
    for name in (
        "sample/lanes/operations",
        "sample/lanes/vector_loops",
        "sample/variates",
        "kernels/vectors",
        "kernels/split_mix",
        "model/arithmetic/fractions",
    )
]


def read(memory: Array, place: int, type: str, size: int) -> Array:
    """So many items from this byte on. Flags are a copy, and the others a view."""
    part = memory[place : place + size * BITS[type] // 8]
    return np.unpackbits(part, bitorder="little").view(bool) if type == FLAG else part.view(type)


def write(memory: Array, place: int, type: str, column: Array) -> None:
    if type == FLAG:
        memory[place : place + len(column) // 8] = np.packbits(column, bitorder="little")
    else:
        read(memory, place, type, len(column))[:] = column


class _Row(NamedTuple):
    """The `Lanes` of one instruction, all at once."""

    instruction: Any
    size: int
    position: int
    table: Array
    memory: Array

    def register(self, word: int, type: str) -> Array:
        return read(self.memory, self.instruction[word], type, self.size)

    def number(self, word: int, type: str) -> Any:
        return np.int64(self.instruction[word]).astype(type)

    def random(self) -> Any:
        return split_mix(np.arange(self.position, self.position + self.size, dtype=np.uint64))

    def words(self, index: Array) -> Array:
        return self.table[index]

    def word(self, place: int, type: Any) -> Any:
        return self.table[place].astype(type)

    def bytes(self, index: Array) -> Array:
        return self.table.view(np.int8)[index]

    def where_seldom(self, test: Array, rare: Any, usual: Array) -> Array:
        return np.where(test, rare(), usual)


@Intrinsic
def _loops(*arguments: Any) -> None:
    from sims.engine.sample.lanes.vector_loops import write_loops

    write_loops(*arguments)


@compiled_as(
    lambda instruction, lanes, count, table, memory: _loops(instruction, lanes, count, table, memory), *_SOURCES
)
def operate(instruction: Any, lanes: int, count: int, table: Any, memory: Any) -> None:
    """`count` is the place in the stream of random numbers."""
    operation, memory = OPERATIONS[instruction[CODE]], memory.obj.view(np.uint8)
    row = _Row(instruction, lanes // operation.lanes_each, count, table.obj[instruction[M] :], memory)
    write(memory, instruction[RESULT], operation.layout[RESULT], operation.result(row))
