"""Writes the instructions that work out expressions, and gives them their registers.

They agree to the bit with `sims.engine.model.arithmetic.evaluation`. What is rare or cannot be done without numpy, such
as comparing two fractions that differ only in their last digits, the machine asks of that module, for just those rows.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count
from struct import pack, unpack
from typing import Any, Self

import numpy as np

from sims.engine.exact.interpreter import arithmetic as op
from sims.engine.exact.interpreter.machine import ASK, HELD, INSTRUCTION, LOOK_UP, SCRATCH, SKIP, WORD, ZERO
from sims.engine.exact.interpreter.packing import as_bits
from sims.engine.kernels.arrays import Int64s
from sims.engine.kernels.kernel import Kernel
from sims.engine.model.arithmetic.evaluation import entries_of, operation
from sims.engine.model.arithmetic.fractions import NOISE, PARTS
from sims.engine.model.arithmetic.nodes import Kind, Node, Number, Var, bounds_of, in_order, kind_of
from sims.rows import Array

MARGIN = 8  # rows past a batch that an instruction may write
TABULATED = 12  # bits of a whole number, for each value of which a power is worked out beforehand
_VIRTUAL = 2**24  # registers from here on are given their places at the end
_WHOLE = {"min": op.LEAST, "max": op.MOST, "ge": op.AT_LEAST, "eq": op.EQUAL, "mul": op.MULTIPLY}
_FLOAT = {"min": op.FLOAT_LEAST, "max": op.FLOAT_MOST, "mul": op.PRODUCT, "div": op.DIVIDE}


def held(place: int) -> int:
    """A register that keeps its value while a batch of states is expanded."""
    return HELD + 2 * place


def word(place: int) -> int:
    """A register for a word of a record, or for an argument of a request."""
    return WORD + 2 * place


@dataclass
class Bytecode:
    code: Array
    tables: Array
    batch: int  # rows
    registers: int
    constants: dict[int, int]  # the bits in each of these registers
    inputs: dict[int, Var]
    requests: list[Any]  # a node for numpy to work out, or whatever else was given to `ask`


class Assembler:
    """`inputs` are the variables that are the same for all rows."""

    def __init__(self, inputs: Sequence[Var]) -> None:
        self.code: list[int] = []
        self.requests: list[Any] = []
        self.asks_always = False  # whether some node needs numpy in every row
        self.fresh = count(_VIRTUAL + 1).__next__
        self._constants = {0: ZERO}
        self._inputs = {variable: self.fresh() for variable in inputs}
        self._tables: dict[Any, int] = {}
        self._entries: list[Array] = [np.zeros(0, np.int64)]
        self._known: dict[Any, int] = {}
        self._open: list[tuple[int, dict[Any, int], int, int]] = []  # of each block: its jump, and what held before it
        self.live = self.yes = self.constant(True)  # the rows for which the values matter

    def begin(self, variables: Sequence[Var], registers: Sequence[int], live: int | None = None) -> None:
        """From here on, expressions are of these variables."""
        self._known = self._inputs | dict(zip(variables, registers, strict=True))
        self.live = self.yes if live is None else live

    def constant(self, number: Any) -> int:
        bits = unpack("q", pack("d", number))[0] if isinstance(number, float) else number
        if bits not in self._constants and (bits := (bits + 2**63) % 2**64 - 2**63) not in self._constants:
            self._constants[bits] = self.fresh()
        return self._constants[bits]

    def emit(self, code: int, a: int = ZERO, b: int = ZERO, c: int = ZERO, k: int = 0, m: int = 0, d: int = -1) -> int:
        """Gives the register `d`, which is a new one unless it is named."""
        if d < 0:
            d = self.fresh()
        self.code += code, d, a, b, c, k, m
        return d

    def here(self) -> int:
        """The address of the next instruction."""
        return len(self.code)

    def skippable(self, code: int, a: int = ZERO, b: int = ZERO, k: int = 0) -> Self:
        """Emits an instruction that may jump to the end of a `with` block, whose values are then forgotten."""
        self.code += code, ZERO, a, b, ZERO, k, 0
        self._open.append((len(self.code) - 1, self._known, len(self._known), self.live))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        jump, self._known, before, self.live = self._open.pop()
        self.code[jump] = len(self.code)
        while len(self._known) > before:
            self._known.popitem()

    def both(self, a: int, b: int) -> int:
        return b if a == self.yes else a if b == self.yes else self.emit(op.BOTH, a, b)

    def ask(self, where: int, request: Any, result: int = SCRATCH, arguments: Sequence[int] = ()) -> None:
        """Stops the machine if `where` is other than 0 in any live row."""
        if where == ZERO:
            return
        rows = where if self.live == self.yes else self.emit(op.SELECT, self.live, where)
        with self.skippable(SKIP, rows):
            for place, argument in enumerate(arguments):
                self.emit(op.ADD, argument, d=word(place))
            self.emit(ASK, rows, k=len(self.requests), d=result)
        self.requests.append(request)

    def value(self, number: Number, kind: Kind | None = None) -> int:
        """The register of an expression, as this kind of number if it is not its own."""
        if not isinstance(number, Node):
            return self.constant({"b": bool, "i": int, "f": float}[kind or kind_of(number)](number))
        known = self._known
        if number not in known:
            for node in in_order((number,), known):
                known[node] = self._node(node)
        if kind is None or kind == number.kind or (kind == "i" and number.kind == "b"):
            return known[number]
        if (number, kind) not in known:
            whole = known[number] if number.kind != "f" else self.emit(op.FLOOR, known[number])
            if kind == "b":
                whole = self.emit(op.SUBTRACT, self.yes, self.emit(op.EQUAL, whole))
            known[number, kind] = self.emit(op.FLOAT, whole) if kind == "f" else whole
        return known[number, kind]

    def _node(self, node: Node) -> int:
        name, args, emit, value = node.op, node.args, self.emit, self.value
        if name == "sum":
            return self._float_sum(node) if node.kind == "f" else self._whole_sum(node)
        if name == "not":
            return emit(op.SUBTRACT, self.yes, value(args[0], "b"))
        if name == "and":
            return reduce(self.both, [value(test, "b") for test in args])
        if name == "select":
            return emit(op.SELECT, value(args[0], "b"), value(args[1], node.kind), value(args[2], node.kind))
        if name == "lookup":
            return self._look_up(value(args[0]), node.data, entries_of(node), node.kind)
        if name == "var":
            raise KeyError(f"{node} has no value here.")
        if name in _WHOLE and node.kind != "f" and "f" not in map(kind_of, args):
            return emit(_WHOLE[name], value(args[0]), value(args[1]))
        if name in _FLOAT and node.kind == "f":
            return emit(_FLOAT[name], value(args[0], "f"), value(args[1], "f"))
        result, doubt = self._in_plain_cases(node)
        arguments = [value(arg) for arg in args if isinstance(arg, Node)]
        self.ask(doubt, node, SCRATCH if name == "checked" else result, arguments)
        return result

    def _in_plain_cases(self, node: Node) -> tuple[int, int]:
        """A register that has the value, except in the rows where a second register is not 0."""
        name, args, emit, value = node.op, node.args, self.emit, self.value
        if name in ("ge", "eq"):
            a, b = value(args[0], "f"), value(args[1], "f")
            return emit(op.FLOAT_AT_LEAST if name == "ge" else op.FLOAT_EQUAL, a, b), self._close(a, b)
        if name == "floor":
            a = value(args[0], "f")
            return emit(op.FLOOR, a), self._close(a, emit(op.ROUND, a, self.constant(1.0)))
        if name == "checked":
            return value(args[0], node.kind), value(args[1], "b")
        if name in ("floordiv", "mod") and "f" not in map(kind_of, args):
            a, b = value(args[0]), value(args[1])
            if (bounds := bounds_of(args[1]))[0] <= 0 <= bounds[1]:
                b = emit(op.ADD, b, emit(op.EQUAL, b))
            result, doubt = emit(op.QUOTIENT, a, b), ZERO
            for arg in args:
                doubt = self._outside(doubt, arg, -(2**op.EXACT_BITS), op.EXACT_BITS + 1)
            return result if name == "floordiv" else emit(op.SUBTRACT, a, emit(op.MULTIPLY, result, b)), doubt
        unknown = [arg for arg in args if isinstance(arg, Node)]
        if name == "pow" and len(unknown) == 1 and (arg := unknown[0]).kind != "f":
            low = int(min(max(arg.low, -(2**TABULATED) // 8), 2**52))
            values = np.arange(low, int(max(min(arg.high, low + 2**TABULATED - 1), low)) + 1, dtype=np.int64)
            with np.errstate(all="ignore"):
                powers = operation(node)(*(values if one is arg else one for one in args))
            place = emit(op.SUBTRACT, value(arg), self.constant(low))
            return self._look_up(place, node, powers, node.kind), self._outside(ZERO, arg, low, TABULATED)
        self.asks_always = True
        return emit(op.ADD), self.yes

    def _outside(self, doubt: int, number: Number, low: int, bits: int) -> int:
        least, most = bounds_of(number)
        if low <= least and most < low + 2**bits:
            return doubt
        return self.emit(op.SPILL, doubt, self.value(number), self.constant(low), bits)

    def _close(self, a: int, b: int) -> int:
        """Where rounding to 14 digits could make two different floats equal."""
        tolerance = self.emit(op.SIZE, a, self.constant(1e-12), self.constant(1e-21))
        return self.emit(op.SUBTRACT, self.emit(op.WITHIN, a, b, tolerance), self.emit(op.FLOAT_EQUAL, a, b))

    def _whole_sum(self, node: Node) -> int:
        total = self.constant(node.data[1])
        for factor, term in zip(node.data[0], node.args, strict=True):
            total = self.scaled(total, self.value(term), factor)
        return total

    def scaled(self, total: int, term: int, factor: int) -> int:
        """total + term × factor, of whole numbers."""
        if factor == 1:
            return term if total == ZERO else self.emit(op.ADD, total, term)
        return self.emit(op.SUBTRACT, total, term) if factor == -1 else self.emit(op.SCALE, total, term, k=factor)

    def _float_sum(self, node: Node) -> int:
        emit, constant, (factors, rest) = self.emit, self.constant, node.data
        total, size = ZERO, constant(abs(float(rest)))
        for factor, term in zip(factors, node.args, strict=True):
            parts = self.value(term, "f"), constant(float(factor))
            total, size = emit(op.PRODUCT, *parts, total), emit(op.SIZE, *parts, size)
        if rest:
            total = emit(op.PRODUCT, total, constant(1.0), constant(float(rest)))
        simple, noise = emit(op.ROUND, total, constant(float(PARTS))), emit(op.PRODUCT, size, constant(NOISE))
        return emit(op.SELECT, emit(op.WITHIN, simple, total, noise), simple, total)

    def _look_up(self, place: int, name: Any, table: Array, kind: Kind) -> int:
        if (first := self._tables.get((name, kind))) is None:
            first = self._tables[name, kind] = sum(map(len, self._entries))
            self._entries.append(as_bits(table, kind))
        return self.emit(LOOK_UP, place, k=first, m=len(table) - 1)

    def finished(self, batch: int) -> Bytecode:
        """`batch` is the number of rows in a register."""
        code = np.frombuffer(array("q", self.code), np.int64)
        # Those that hold a constant or an input have their places throughout, after those with a fixed use.
        lasting = [*list(self._constants.values())[1:], *self._inputs.values()]
        places, free = np.zeros((2, self.fresh() - _VIRTUAL), np.int64)
        fixed, size = _allocate(len(code), code, np.array(lasting, np.int64), places, free, batch + MARGIN)
        given = {ZERO: ZERO} | {register: place for place, register in enumerate(lasting, fixed)}
        constants = {given[register]: bits for bits, register in self._constants.items()}
        inputs = {given[register]: variable for variable, register in self._inputs.items()}
        return Bytecode(code, np.concatenate(self._entries), batch, size, constants, inputs, self.requests)


@Kernel
def _allocate(code: Int64s, lasting: Int64s, places: Int64s, free: Int64s, stride: int) -> tuple[int, int]:
    """Puts where each register is in the code. Says how many have a fixed use, and how many places there are.

    A place that is not `lasting` is used again once its value has been read for the last time, so that few are in the
    processor's cache. `places` is 0 for a register that has none yet.
    """
    fixed = WORD + 1
    for at in range(len(code)):
        if 0 < at % INSTRUCTION < 5 and fixed <= code[at] < _VIRTUAL:
            fixed = code[at] + 1
    for at in range(len(lasting)):
        places[lasting[at] - _VIRTUAL] = fixed + at
    kept = fixed + len(lasting)
    size, unused = kept, 0
    for line in range(len(code) - INSTRUCTION, -1, -INSTRUCTION):
        for operand in range(line + 1, line + 5):
            if code[operand] >= _VIRTUAL:
                register = code[operand] - _VIRTUAL
                if not places[register]:
                    if not unused:
                        free[0], unused, size = size, 1, size + 1
                    unused -= 1
                    places[register] = free[unused]
                code[operand] = places[register]
        if code[line + 1] >= kept and code[line] != ASK:
            free[unused], unused = code[line + 1], unused + 1
        for operand in range(line + 1, line + 5):
            code[operand] *= stride
    return fixed, size
