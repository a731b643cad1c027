"""What a program is made of: values in registers, each in the narrowest type that holds it, and steps."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from sims.engine.model.arithmetic.nodes import Kind
from sims.engine.sample.lanes.operations import BITS, BYTE, FLAG, FLOAT, INT, LONG, SHORT


def type_for(kind: Kind, low: Any, high: Any) -> str:
    """The narrowest type that holds these bounds."""
    if kind != "i":
        return FLOAT if kind == "f" else FLAG
    size = max(-1 - low, high)
    return BYTE if size < 2**7 else SHORT if size < 2**15 else INT if size < 2**31 else LONG


class Value(NamedTuple):
    """A register and bounds on what it holds. A constant has the register -1."""

    register: int
    type: str
    low: Any = -inf
    high: Any = inf


def constant(number: Any) -> Value:
    return Value(-1, FLOAT if isinstance(number, float) else type_for("i", number, number), number, number)


ZERO = constant(0)


def is_same(a: Value, b: Value) -> bool:
    """Whatever is known of their bounds."""
    return a.register == b.register and (a.register >= 0 or a.low == b.low)


class Step(NamedTuple):
    """An operation, or one of the machine's controls. One that is `pure` does nothing but make its result."""

    name: str
    result: Value | None
    operands: Sequence[Value]
    k: Any = 0
    m: Any = 0
    pure: bool = False

    @property
    def types(self) -> str:
        return "".join([value.type for value in (self.result, *self.operands) if value])


def wrapped(number: int, type: str) -> int:
    half = 1 << BITS[type] - 1
    return (number + half) % (2 * half) - half
