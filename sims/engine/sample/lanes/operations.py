"""What the machine can do to a row of lanes. Each operation is one formula, from which come both a numpy expression
and a loop for numba to vectorise.

A formula reads the registers `a` to `d`, the earlier value of its `result`, the whole numbers `k` and `m`, and the
`table`. `random` is 64 new random bits for each lane. Whole results wrap round at their width.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sims.engine.kernels.machine_code import compiled_as
from sims.engine.kernels.split_mix import split_mix
from sims.engine.model.arithmetic.fractions import simplest, simplest_number
from sims.engine.sample.variates import as_share

# Types go by numpy's letters. A yes or no is a byte that holds 1 or 0.
BYTE, SHORT, INT, LONG, FLOAT = TYPES = "b", "h", "i", "q", "d"
WIDTHS = dict(zip(TYPES, (1, 2, 4, 8, 8), strict=True))
_NAMES = dict(zip(TYPES, ("int8", "int16", "int32", "int64", "float64"), strict=True))

BLOCK = 1024  # the lanes are a multiple of this

# The types of the result and then of each register, and the formula. W is any whole type, the same wherever it stands,
# and T is any type. V is any whole type again, and N and M are each a byte or a short.
_FORMULAS = [
    ("bits", "q", "random"),  # a quarter of a row of these is a row of shorts
    ("below", "bb", "((random >> np.uint64(8)) * np.uint64(np.uint8(a))) >> np.uint64(56)"),
    ("below", "ii", "np.int32(as_share(random) * a)"),
    ("share", "dd", "as_share(random) * a"),
    ("word", "q", "random"),
    # By the random bits `a`, a slot of the alias table with the entry `b`, and whether they pass its threshold `c`.
    ("slot", "iqq", "(b >> 6) + np.int64(np.uint64(a) >> np.uint64(1) >> np.uint64(63 - (b & 63))) * k"),
    ("passes", "bqqq", "np.int64(np.uint64(a) << np.uint64(b & 63) >> np.uint64(2)) >= c"),
    ("die", "hhh", "np.int16((np.uint32(np.uint16(a)) * np.uint32(np.uint16(b))) >> 16) + m"),
    ("fair", "bhb", "b & (np.uint16(a) >= np.uint16(k))"),
    ("add", "TTT", "a + b + k"),
    ("subtract", "TTT", "a - b + k"),
    ("offset", "WW", "a + k"),
    ("take from", "WW", "k - a"),
    ("multiply", "TTT", "a * b"),
    ("shift", "WW", "a >> k"),
    ("low bits", "WW", "a & k"),
    ("least", "TTT", "_where(a < b, a, b)"),
    ("most", "TTT", "_most(a, b)"),
    ("at least", "bTT", "a >= b"),
    ("equal", "bTT", "a == b"),
    ("reaches", "bW", "a >= k"),
    ("is", "bW", "a == k"),
    ("outside", "bWb", "b | (a < k) | (a > m)"),
    ("and", "bbb", "a & b"),
    ("or", "bbb", "a | b"),
    ("and not", "bbb", "a & ~b"),
    ("select", "TTTb", "_where(c != 0, a, b)"),
    ("select both", "NbbNN", "_where((a & b) != 0, c, d)"),
    ("select unless", "NbbNN", "_where((a & ~b) != 0, c, d)"),
    ("masked", "WWb", "_where(b != 0, a, k)"),
    ("unmasked", "WWb", "_where(b != 0, k, a)"),
    ("step", "MNM", "b + _where(a >= k, m, 0)"),
    ("step", "bqb", "b + _where(a >= k, m, 0)"),
    ("add masked", "bbbb", "c + _where(b != 0, a, 0)"),
    ("add unmasked", "bbbb", "c + _where(b != 0, 0, a)"),
    ("subtract masked", "bbbb", "c - _where(b != 0, a, 0)"),
    ("subtract unmasked", "bbbb", "c - _where(b != 0, 0, a)"),
    ("add is", "bbb", "b + (a == k)"),
    ("subtract is", "bbb", "b - (a == k)"),
    ("add three", "NNNN", "a + b + c + k"),
    ("add four", "bbbbb", "a + b + c + d + k"),
    ("count reached", "bbbb", "c + (a >= b)"),
    ("count two reached", "bbbbb", "d + (a >= b) + (a >= np.int8(b + c))"),
    (
        "outside three",
        "bbbbb",
        "d | (_most(_most(np.uint8(a - k), np.uint8(b - k)), np.uint8(c - k)) > np.uint8(m - k))",
    ),
    # Where `a` is k or one of the next three, that byte of m.
    ("four entries", "bbb", reduce("_where(a == np.int8(k + {1}), np.int8(m >> 8 * {1}), {0})".format, range(4), "b")),
    ("and three", "bbbb", "a & b & c"),
    ("or three", "bbbb", "a | b | c"),
    ("and neither", "bbbb", "c & ~(a | b)"),
    ("reaches and", "bNb", "(a >= k) & (b != 0)"),
    ("keep", "TTb", "_where(b != 0, a, result)"),
    ("set", "Nb", "_where(a != 0, m, result)"),
    ("keep add", "bbbb", "_where(c != 0, np.int8(a + b + k), result)"),
    ("keep subtract", "bbbb", "_where(c != 0, np.int8(a - b + k), result)"),
    ("keep subtract is", "bbbb", "_where(c != 0, np.int8(b - (a == k)), result)"),
    ("add to is", "bbb", "result + ((a == k) & (b != 0))"),
    ("subtract from is", "bbb", "result - ((a == k) & (b != 0))"),
    ("add to", "NNb", "result + _where(b != 0, a + k, 0)"),
    ("subtract from", "NNb", "result - _where(b != 0, a - k, 0)"),
    ("join", "Wb", "result + a"),
    ("drop", "bb", "result - a"),
    ("convert", "VW", "a"),
    ("field", "Wq", "a >> k"),
    ("look up", "qi", "table[np.uint32(_where(a < 0, np.int32(0), _where(a > m, m, a)) + k)]"),
    ("float", "dq", "a"),
    ("divide", "ddd", "a / (b + (b == 0))"),
    ("add size", "ddd", "a + np.abs(b)"),
    ("simplest", "ddd", "simplest(a, b)"),
    ("tidy", "dd", "_tidy(a)"),
    ("floor", "qd", "_floor(a)"),
    # A float holds these quotients so closely that none is rounded past a whole number.
    ("quotient", "hhh", "np.int32(np.floor(np.float32(a) / np.float32(b | (b == 0))))"),
    ("quotient", "iii", "np.int64(np.floor(np.float64(a) / np.float64(b | (b == 0))))"),
    ("quotient", "qqq", "a // (b | (b == 0))"),
]


def _choice(test: Any, a: Any, b: Any) -> Any:
    return a if test else b


@compiled_as(_choice)
def _where(test: Any, a: Any, b: Any) -> Any:
    return np.where(test, a, b)


def _most(a: Any, b: Any) -> Any:
    return _where(a > b, a, b)


compiled_as(simplest_number)(simplest)  # which makes it fit for a formula


def _tidy(value: Any) -> Any:
    """As `fractions.tidy`, though without a logarithm, which machine code would have to call a library for."""
    size = np.abs(value)
    scale = _where(size * 1e7 < 1e14, 1e7, 1.0)
    scale = _where(size * (scale * 1e8) < 1e14, scale * 1e8, scale)
    scale = _where(size * (scale * 1e4) < 1e14, scale * 1e4, scale)
    scale = _where(size * (scale * 1e2) < 1e14, scale * 1e2, scale)
    scale = _where(size * (scale * 1e1) < 1e14, scale * 1e1, scale)
    rounded = np.rint(value * scale) / scale
    return _where(rounded == 0, value, rounded)


def _floor(value: Any) -> Any:
    """As a whole number of 64 bits, even for a float that is too large for one, or NaN."""
    return np.int64(_where(np.abs(value) < 2.0**62, np.floor(value), (1.0 * (value > 0) - (value < 0)) * 2.0**62))


class Operation(NamedTuple):
    name: str
    types: str
    formula: str

    @property
    def constant_types(self) -> tuple[str, str]:
        """`k` has the type of `a`, and `m` of the result, unless it is compared with `a` or is a packed table."""
        first = self.types[1:2] or LONG
        return first, {"outside": first, "look up": first, "four entries": INT}.get(self.name, self.types[0])


def _operations() -> Iterator[Operation]:
    for name, pattern, formula in _FORMULAS:
        choices = {"W": TYPES[:4], "V": TYPES[:4], "T": TYPES, "N": TYPES[:2], "M": TYPES[:2]}
        letters = [letter for letter in choices if letter in pattern]
        for chosen in product(*map(choices.__getitem__, letters)):
            types = pattern.translate(str.maketrans("".join(letters), "".join(chosen)))
            if name != "convert" or types[0] != types[1] != LONG:
                yield Operation(name, types, formula)


OPERATIONS = list(_operations())
CODES = {operation[:2]: code for code, operation in enumerate(OPERATIONS)}
RANDOM = sum("random" in operation.formula for operation in OPERATIONS)  # they come first

_ARGUMENTS = "code, lanes, count, table, int8, int16, int32, int64, float64, result, a, b, c, d, k, m"


def _statement(operation: Operation, row: str, place: str) -> str:
    """`row` makes the index of a register from its name, and `place` is the lanes' numbers."""
    registers = zip(("result", *"abcd"), operation.types, strict=False)
    words = {name: f"{_NAMES[kind]}[{row.format(name)}]" for name, kind in registers}
    words |= {name: f"np.{_NAMES[kind]}({name})" for name, kind in zip("km", operation.constant_types, strict=True)}
    words["random"] = f"split_mix(np.uint64(count) + {place})"
    return re.sub(r"\b(result|[abcdkm]|random)\b", lambda found: words[found[0]], f"result = {operation.formula}")


def _size(operation: Operation) -> str:
    return "lanes >> 2" if operation.name == "bits" else "lanes"


def _defined(name: str, lines: list[str]) -> Callable[..., None]:
    called = _where, _most, simplest, _tidy, _floor, as_share, split_mix
    scope: dict[str, Any] = {"np": np, **{function.__name__: function for function in called}}
    exec("\n".join([f"def {name}({_ARGUMENTS}):", *lines]), scope)
    function: Callable[..., None] = scope[name]
    return function


def _as_loops() -> Callable[..., None]:
    """One function for numba, which has a loop over the lanes for each operation."""
    # Without a sign, an index needs no test for whether it counts from the end.
    lines = [f"    {name}_ = np.uint64({name})" for name in ("result", *"abcd")]
    for code, operation in enumerate(OPERATIONS):
        lines += f"    if code == {code}:", f"        for lane{code} in range(np.uint64({_size(operation)})):"
        lines += f"            {_statement(operation, f'{{}}_ + lane{code}', f'lane{code}')}", "        return"
    return _defined("loops", lines)


@cache
def _with_numpy(code: int) -> Callable[..., None]:
    operation = OPERATIONS[code]
    statement = _statement(operation, "{0} : {0} + size", "np.arange(size, dtype=np.uint64)")
    return _defined("columns", [f"    size = {_size(operation)}", f"    {statement}"])


@compiled_as(_as_loops())
def operate(code: int, lanes: int, count: int, *rest: Any) -> None:
    """Does the operation with this code. `count` is the place in the stream of random numbers.

    The rest are the table, the memory as each of the types, each register's first index there, and `k` and `m`.
    """
    _with_numpy(code)(code, lanes, count, *[view.obj for view in rest[:6]], *rest[6:])
