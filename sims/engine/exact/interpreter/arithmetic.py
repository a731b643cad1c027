"""The instructions that work out expressions. Each sets the register `d` from `a`, `b`, `c` and the number `k`.

A register holds whole numbers, or the bits of floats. A yes or no is 1 or 0. Each formula takes all four operands,
whether or not it reads them, so that one vector loop, `each`, serves them all.
"""

from typing import Any

import numpy as np

from sims.engine.kernels.kernel import each
from sims.rows import Array

ADD, SUBTRACT, SCALE, MULTIPLY, QUOTIENT, LEAST, MOST, AT_LEAST, EQUAL, BOTH, SELECT, FIELD, SPILL, MIX = range(14)
FLOAT, FLOAT_AT_LEAST, FLOAT_EQUAL, WITHIN, FLOOR, PRODUCT, SIZE, DIVIDE, FLOAT_LEAST, FLOAT_MOST, ROUND = range(14, 25)
ARITHMETIC = 25  # how many there are

EXACT_BITS = 52  # `QUOTIENT` is right for numbers of no more than these, without their sign
_HUGE = 2.0**62
_GOLDEN, _ODD = -0x61C8864680B583EB, 0x2545F4914F6CDD1D  # odd numbers that stir the bits of a hash


def calculate(op: int, size: int, whole: Array, floats: Array, d: int, a: int, b: int, c: int, k: int) -> None:
    """`whole` and `floats` are the same registers, and each operand is where one begins."""
    if op < FLOAT:
        _of_whole_numbers(op, size, whole[d:], whole[a:], whole[b:], whole[c:], k)
    elif op == FLOAT:
        each(_add, size, floats[d:], whole[a:], whole[b:], whole[c:], k)
    elif op < PRODUCT:
        _to_whole_numbers(op, size, whole[d:], floats[a:], floats[b:], floats[c:], k)
    else:
        _of_floats(op, size, floats[d:], floats[a:], floats[b:], floats[c:], k)


def _of_whole_numbers(op: int, size: int, d: Array, a: Array, b: Array, c: Array, k: int) -> None:
    if op == ADD:
        each(_add, size, d, a, b, c, k)
    elif op == SUBTRACT:
        each(_subtract, size, d, a, b, c, k)
    elif op == SCALE:
        each(_scale, size, d, a, b, c, k)
    elif op == MULTIPLY:
        each(_product, size, d, a, b, c, k)
    elif op == QUOTIENT:
        each(_quotient, size, d, a, b, c, k)
    elif op == LEAST:
        each(_least, size, d, a, b, c, k)
    elif op == MOST:
        each(_most, size, d, a, b, c, k)
    elif op == AT_LEAST:
        each(_at_least, size, d, a, b, c, k)
    elif op == EQUAL:
        each(_equal, size, d, a, b, c, k)
    elif op == BOTH:
        each(_both, size, d, a, b, c, k)
    elif op == SELECT:
        each(_select, size, d, a, b, c, k)
    elif op == FIELD:
        each(_field, size, d, a, b, c, k)
    elif op == SPILL:
        each(_spill, size, d, a, b, c, k)
    else:
        each(_mix, size, d, a, b, c, k)


def _to_whole_numbers(op: int, size: int, d: Array, a: Array, b: Array, c: Array, k: int) -> None:
    if op == FLOAT_AT_LEAST:
        each(_at_least, size, d, a, b, c, k)
    elif op == FLOAT_EQUAL:
        each(_equal, size, d, a, b, c, k)
    elif op == WITHIN:
        each(_within, size, d, a, b, c, k)
    else:
        each(_floor, size, d, a, b, c, k)


def _of_floats(op: int, size: int, d: Array, a: Array, b: Array, c: Array, k: int) -> None:
    if op == PRODUCT:
        each(_product, size, d, a, b, c, k)
    elif op == SIZE:
        each(_size, size, d, a, b, c, k)
    elif op == DIVIDE:
        each(_divide, size, d, a, b, c, k)
    elif op == FLOAT_LEAST:
        each(_least, size, d, a, b, c, k)
    elif op == FLOAT_MOST:
        each(_most, size, d, a, b, c, k)
    else:
        each(_round, size, d, a, b, c, k)


def _add(a: Any, b: Any, c: Any, k: int) -> Any:
    return a + b


def _subtract(a: Any, b: Any, c: Any, k: int) -> Any:
    return a - b


def _scale(a: Any, b: Any, c: Any, k: int) -> Any:
    return a + b * k


def _product(a: Any, b: Any, c: Any, k: int) -> Any:
    return a * b + c


def _quotient(a: Any, b: Any, c: Any, k: int) -> Any:
    """Processors divide many floats at once, but whole numbers one by one."""
    return np.floor(a / b)


def _least(a: Any, b: Any, c: Any, k: int) -> Any:
    return np.minimum(a, b)


def _most(a: Any, b: Any, c: Any, k: int) -> Any:
    return np.maximum(a, b)


def _at_least(a: Any, b: Any, c: Any, k: int) -> Any:
    return a >= b


def _equal(a: Any, b: Any, c: Any, k: int) -> Any:
    return a == b


def _both(a: Any, b: Any, c: Any, k: int) -> Any:
    return a & b


def _select(a: Any, b: Any, c: Any, k: int) -> Any:
    """`b` where `a` holds, and otherwise `c`."""
    return c ^ ((b ^ c) & -a)


def _field(a: Any, b: Any, c: Any, k: int) -> Any:
    """The bits of the mask `b` from the `k`th of `a`, counted from `c`."""
    return ((a >> (k & 63)) & b) + c


def _spill(a: Any, b: Any, c: Any, k: int) -> Any:
    """Not 0 where `a` is not 0, or where `b`, counted from `c`, does not fit in `k` bits."""
    return a | ((b - c) >> (k & 63))


def _mix(a: Any, b: Any, c: Any, k: int) -> Any:
    """The hash `a`, with the word `b` stirred in. Its high bits are the good ones."""
    stirred = (a ^ b) * _GOLDEN
    return (stirred ^ (stirred >> 29)) * _ODD


def _within(a: Any, b: Any, c: Any, k: int) -> Any:
    return np.abs(a - b) <= c


def _floor(a: Any, b: Any, c: Any, k: int) -> Any:
    return np.minimum(np.maximum(np.floor(a), -_HUGE), _HUGE)


def _size(a: Any, b: Any, c: Any, k: int) -> Any:
    return np.abs(a * b) + c


def _divide(a: Any, b: Any, c: Any, k: int) -> Any:
    return a / (b + (b == 0))


def _round(a: Any, b: Any, c: Any, k: int) -> Any:
    """To the nearest multiple of 1 / `b`."""
    return np.rint(a * b) / b + 0.0
