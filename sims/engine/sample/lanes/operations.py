"""What the machine can do to a row of lanes. Each operation is one formula, for numpy and for machine code alike.

A formula takes its registers, and by name any of: the earlier value of its `result`, the whole numbers `k` and `m`,
and the `lanes`, which give random bits and a table. Whole results wrap round at their width.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, product
from operator import add, and_, or_
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy import where

from sims.engine.model.arithmetic.fractions import simplest
from sims.engine.sample.variates import as_share

# Types go by numpy's letters, and capitals have no sign. A flag is a yes or no, which takes one bit.
FLAG, BYTE, SHORT, INT, LONG, FLOAT = TYPES = "?", "b", "h", "i", "q", "d"
BITS = dict(zip(TYPES, (1, 8, 16, 32, 64, 64), strict=True))

BLOCK = 1024  # the lanes are a multiple of this
MOST_OPERANDS = 9  # moving rows costs more than arithmetic, so one operation reads many
STAIRS = 4  # places where a table goes up or down, that one operation takes in
FEW_ENTRIES = 16  # bytes, which a processor looks up in one instruction

CODE, K, M, RESULT, OPERANDS = range(5)  # the words of an instruction. It names a register by its first byte


class Lanes(Protocol):
    """Those that an instruction works on. Its table is the machine's, from the word m on."""

    def register(self, word: int, type: str) -> Any: ...

    def number(self, word: int, type: str) -> Any: ...

    def random(self) -> Any:
        """64 new bits for each."""

    def words(self, index: Any) -> Any:
        """From the table, by each one's index."""

    def bytes(self, index: Any) -> Any:
        """The same, from its first few bytes."""

    def word(self, place: int, type: Any) -> Any:
        """From the table, for all alike."""

    def where_seldom(self, test: Any, rare: Callable[[], Any], usual: Any) -> Any:
        """`rare()` where the test holds."""


def _top_half(a: Any, b: Any) -> Any:
    """Of the product of two shorts without signs."""
    return (a.astype("H").astype("I") * b.astype("H").astype("I") >> 16).astype("H")


def _below(a: Any, b: Any, *, lanes: Lanes) -> Any:
    """`a` times a random fraction of 64 bits, rounded down. `b` has its first 16, and the others seldom matter."""
    limit, first = a.astype("H"), b.astype("H")
    near, rest = _top_half(first, limit), first * limit

    def exactly() -> Any:
        return near + (rest + ((lanes.random() >> 16) * limit >> 48) >> 16).astype("H")

    return lanes.where_seldom(rest > ~limit, exactly, near)


def _one_of_few(a: Any, b: Any, *, k: Any, lanes: Lanes) -> Any:
    """Where `a` is k or not far above, that one of the table's few bytes."""
    place = (a - k).astype("B")
    return where(place < FEW_ENTRIES, lanes.bytes(place & FEW_ENTRIES - 1), b)


def _first_that_holds(value: Any, *rest: Any) -> Any:
    """Each value but the last is followed by its test."""
    return where(rest[0], value, _first_that_holds(*rest[1:])) if rest else value


def _counted(total: Any, *flags: Any, k: Any, m: Any) -> Any:
    """Plus k, and m for each flag that is set."""
    return reduce(lambda so_far, flag: where(flag, so_far + m, so_far), flags, total + k)


def _reached(point: Any, first: Any, *weights: Any) -> Any:
    """How many of the weights it takes in, one after another."""
    sums = accumulate(weights, initial=first.astype(point.dtype))
    return reduce(add, [(point >= so_far).astype(point.dtype) for so_far in sums])


def _stairs(a: Any, b: Any, *, lanes: Lanes) -> Any:
    """`b` takes each of a few steps that `a` reaches. The table has where each is, and then how high."""
    for stair in range(STAIRS):
        b = where(a >= lanes.word(stair, a.dtype), b + lanes.word(STAIRS + stair, b.dtype), b)
    return b


def _most(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


def _any_outside(*values: Any, k: Any, m: Any) -> Any:
    """Of bytes. Counted from k and without a sign, one that is too low is far too high."""
    return reduce(_most, [(one - k).astype("B") for one in values]) > (m - k).astype("B")


def _tidy(a: Any) -> Any:
    """As `fractions.tidy`, though without a logarithm, which machine code would have to call a library for."""
    size = abs(a)
    scale = where(size * 1e7 < 1e14, 1e7, 1.0)
    for factor in (1e8, 1e4, 1e2, 1e1):
        scale = where(size * (scale * factor) < 1e14, scale * factor, scale)
    rounded = np.rint(a * scale) / scale
    return where(rounded == 0, a, rounded)


def _floor(a: Any) -> Any:
    """As a whole number of 64 bits, even for a float that is too large for one, or NaN."""
    return where(abs(a) < 2.0**62, np.floor(a), (1.0 * (a > 0) - (a < 0)) * 2.0**62)


# The name, the types of the result and then of each register, and the formula. W is any whole type, the same wherever
# it stands, and T is that or a float. V is any whole type again, and N and M are each a byte or a short. What is in
# brackets stands once or more.
_Formulas: TypeAlias = list[tuple[str, str, Callable[..., Any]]]
_RANDOM: _Formulas = [
    ("bits", "h", lambda *, lanes: lanes.random()),
    ("below", "NNh", _below),
    ("below", "ii", lambda a, *, lanes: as_share(lanes.random()) * a),
    ("share", "dd", lambda a, *, lanes: as_share(lanes.random()) * a),
    ("word", "q", lambda *, lanes: lanes.random()),
]
_FORMULAS: _Formulas = [
    # By the random bits `a`, a slot of the alias table with the entry `b`, and whether they pass its threshold `c`.
    ("slot", "iqq", lambda a, b, *, k: (b >> 6) + (a.astype("Q") >> 1 >> (63 - (b & 63)).astype("Q")).astype("q") * k),
    ("passes", "?qqq", lambda a, b, c: ((a << (b & 63)).astype("Q") >> 2).astype("q") >= c),
    # A die of `b` sides from m up, by what is left of the random bits `a` after dice that have k ways to fall.
    ("die", "Nhh", lambda a, b, *, k, m: _top_half(a * k, b) + m.astype("H")),
    ("fair", "?h", lambda a, *, k, m: (a * m).astype("H") >= k.astype("H")),
    *(("add", types, lambda *terms, k: sum(terms, k)) for types in ("TTT", "NNN(N)", "hN(b)")),
    ("subtract", "TTT", lambda a, b, *, k: a - b + k),
    ("offset", "WW", lambda a, *, k: a + k),
    ("take from", "WW", lambda a, *, k: k - a),
    ("multiply", "TTT", lambda a, b: a * b),
    ("shift", "WW", lambda a, *, k: a >> k),
    ("low bits", "WW", lambda a, *, k: a & k),
    ("least", "TTT", lambda a, b: where(a < b, a, b)),
    ("most", "TTT", _most),
    ("at least", "?TT", lambda a, b: a >= b),
    ("equal", "?TT", lambda a, b: a == b),
    ("reaches", "?W", lambda a, *, k: a >= k),
    ("is", "?W", lambda a, *, k: a == k),
    ("outside", "?W", lambda a, *, k, m: (a < k) | (a > m)),
    ("outside", "?b(b)", _any_outside),
    ("not", "??", lambda a: ~a),
    ("and", "??(?)", lambda *flags: reduce(and_, flags)),
    ("or", "??(?)", lambda *flags: reduce(or_, flags)),
    ("and not", "???", lambda a, b: a & ~b),
    ("and neither", "????", lambda a, b, c: c & ~(a | b)),
    *(("select", types, _first_that_holds) for types in ("TT?T", "NN?(N?)N")),
    ("select", "????", lambda a, b, c: a & b | c & ~b),
    ("masked", "WW?", lambda a, b, *, k: where(b, a, k)),
    ("unmasked", "WW?", lambda a, b, *, k: where(b, k, a)),
    ("choose", "W?", lambda a, *, k, m: where(a, m, k)),
    *(("count", types, _counted) for types in ("WW?", "NN?(?)")),
    ("count from", "N?(?)", lambda a, *more, k, m: _counted(where(a, m + k, k), *more, k=0, m=m)),
    *(("step", types, lambda a, b, *, k, m: where(a >= k, b + m, b)) for types in ("MNM", "bqb")),
    ("steps", "MNM", _stairs),
    ("add masked", "NN?N", lambda a, b, c: where(b, c + a, c)),
    ("add unmasked", "NN?N", lambda a, b, c: where(b, c, c + a)),
    ("subtract masked", "NN?N", lambda a, b, c: where(b, c - a, c)),
    ("subtract unmasked", "NN?N", lambda a, b, c: where(b, c, c - a)),
    ("count reached", "bN(b)", _reached),
    ("few entries", "bbb", _one_of_few),
    ("pair", "hbb", lambda a, b: a.astype("B") | b.astype("h") << 8),
    ("keep", "TT?", lambda a, b, *, result: where(b, a, result)),
    ("keep", "???", lambda a, b, *, result: a & b | result & ~b),
    ("set", "N?", lambda a, *, m, result: where(a, m, result)),
    ("keep add", "NNN?", lambda a, b, c, *, k, result: where(c, a + b + k, result)),
    ("keep subtract", "NNN?", lambda a, b, c, *, k, result: where(c, a - b + k, result)),
    ("keep select", "N(N?)N?", lambda *all, result: where(all[-1], _first_that_holds(*all[:-1]), result)),
    ("keep count", "NN??", lambda a, b, c, *, k, m, result: where(c, _counted(a, b, k=k, m=m), result)),
    ("count in", "W?", lambda a, *, m, result: where(a, result + m, result)),
    ("add to", "Wb?", lambda a, b, *, result: where(b, result + a, result)),
    ("join", "??", lambda a, *, result: result | a),
    ("drop", "??", lambda a, *, result: result & ~a),
    *(("copy", types, lambda a: a) for types in ("TT", "??")),
    ("convert", "VW", lambda a: a),
    ("field", "Wq", lambda a, *, k: a >> k),
    ("look up", "qi", lambda a, *, k, lanes: lanes.words(where(a < 0, 0, where(a > k, k, a)))),
    ("float", "dq", lambda a: a),
    ("divide", "ddd", lambda a, b: a / (b + (b == 0))),
    ("add size", "ddd", lambda a, b: a + abs(b)),
    ("simplest", "ddd", lambda a, b: simplest(a, b)),
    ("tidy", "dd", _tidy),
    ("floor", "qd", _floor),
    # A float holds these quotients so closely that none is rounded past a whole number.
    ("quotient", "hhh", lambda a, b: np.floor(a.astype("f") / (b | (b == 0)).astype("f")).astype("i")),
    ("quotient", "iii", lambda a, b: np.floor(a.astype("d") / (b | (b == 0)).astype("d")).astype("q")),
    ("quotient", "qqq", lambda a, b: a // (b | (b == 0))),
]

_COUNTING_IN_A = "die", "step", "slot", "field", "look up"  # their k has the type of `a`, as it has in any test
_WORDS = {"k": K, "m": M, "result": RESULT}


@dataclass
class Operation:
    name: str
    types: str
    formula: Callable[..., Any]

    @cached_property
    def lanes_each(self) -> int:
        """How many a number stands for. Where no lane need be told from the next, whole words of them are worked on."""
        return 64 // BITS[self.types[0]] if self.name == "bits" or set(self.types) == {FLAG} else 1

    @cached_property
    def layout(self) -> str:
        """The type of each word of its instruction."""
        types = self.types if self.lanes_each == 1 else LONG * len(self.types)
        is_test = types[0] == FLAG
        k = types[1] if is_test or self.name in _COUNTING_IN_A else types[0]
        return LONG + k + (k if is_test else types[0]) + types

    def result(self, lanes: Lanes) -> Any:
        def given(word: int) -> Any:
            return (lanes.number if word < RESULT else lanes.register)(word, self.layout[word])

        code = self.formula.__code__
        names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        named = {name: lanes if name == "lanes" else given(_WORDS[name]) for name in names}
        return self.formula(*map(given, range(OPERANDS, len(self.layout))), **named)


def _operations(formulas: _Formulas) -> Iterator[Operation]:
    choices = {"W": TYPES[1:5], "V": TYPES[1:5], "T": TYPES[1:], "N": TYPES[1:3], "M": TYPES[1:3]}
    for name, pattern, formula in formulas:
        first, again, last = (*re.split("[()]", pattern), "", "")[:3]
        letters = [letter for letter in choices if letter in pattern]
        for chosen in product(*map(choices.__getitem__, letters)):
            for times in range(1, (1 + MOST_OPERANDS - len(first + last)) // len(again) + 1) if again else [0]:
                types = (first + again * times + last).translate(str.maketrans("".join(letters), "".join(chosen)))
                if name != "convert" or types[0] != types[1] != LONG:
                    yield Operation(name, types, formula)


OPERATIONS = list(_operations(_RANDOM))
RANDOM = len(OPERATIONS)  # so many come first, and move the stream of random numbers on
OPERATIONS += _operations(_FORMULAS)
CODES = {(operation.name, operation.types): code for code, operation in enumerate(OPERATIONS)}
