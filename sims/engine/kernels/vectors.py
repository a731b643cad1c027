"""Makes vector instructions of a formula that is written for numpy: given `Vector`s for columns, it writes its code.

numba's own vectoriser knows no columns of single bits and no small tables, and will not write where it reads.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

BYTE, INDEX = ir.IntType(8), ir.IntType(32)
SPREADS_BITS = ("x86",)  # elsewhere LLVM would make a vector of a word one bit at a time
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div", "left_shift": "shl"}
_ARITHMETIC |= {"bitwise_and": "and_", "bitwise_or": "or_", "bitwise_xor": "xor"}
_OF_FLOATS = {"absolute": "fabs", "floor": "floor", "rint": "rint"}


def item_type(dtype: Any) -> Any:
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return ir.DoubleType() if dtype.itemsize == 8 else ir.FloatType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


class Vector(np.lib.mixins.NDArrayOperatorsMixin):
    """A few rows of a column. Its types follow numpy's rules, so that both give the same bits."""

    def __init__(self, builder: Any, value: Any, dtype: Any) -> None:
        self.builder, self.value, self.dtype, self.size = builder, value, np.dtype(dtype), value.type.count

    @classmethod
    def of(cls, builder: Any, number: Any, dtype: Any, size: int) -> "Vector":
        """One of LLVM's numbers in every row."""
        first = builder.insert_element(ir.VectorType(number.type, size)(ir.Undefined), number, INDEX(0))
        return cls(builder, _shuffled(builder, first, [0] * size), dtype)

    @classmethod
    def loaded(cls, builder: Any, address: Any, dtype: Any, size: int) -> "Vector":
        """A yes or no takes one bit."""
        if np.dtype(dtype).kind != "b":
            kind = ir.VectorType(item_type(dtype), size)
            return cls(builder, builder.load(builder.bitcast(address, kind.as_pointer()), align=1), dtype)
        if builder.module.triple.startswith(SPREADS_BITS):
            word = builder.load(builder.bitcast(address, ir.IntType(size).as_pointer()), align=1)
            return cls(builder, builder.bitcast(word, ir.VectorType(ir.IntType(1), size)), bool)
        eights = cls.loaded(builder, address, np.uint8, size // 8).value
        spread = cls(builder, _shuffled(builder, eights, [row // 8 for row in range(size)]), np.uint8)
        bits: Vector = spread & np.array([1 << row % 8 for row in range(size)], np.uint8) != 0
        return bits

    def store(self, address: Any) -> None:
        builder = self.builder
        value = builder.bitcast(self.value, ir.IntType(self.size)) if self.dtype.kind == "b" else self.value
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)

    def astype(self, dtype: Any) -> "Vector":
        old, new, builder = self.dtype, np.dtype(dtype), self.builder
        if new.kind == "b" and old.kind != "b":
            return self._like((self != 0).value, bool)
        if old.kind == "f":
            cast = builder.fptosi if new.kind != "f" else builder.fpext if new > old else builder.fptrunc
        elif new.kind == "f":
            cast = builder.sitofp if old.kind == "i" else builder.uitofp
        else:
            cast = builder.trunc if new.itemsize < old.itemsize else builder.sext if old.kind == "i" else builder.zext
        return self._like(cast(self.value, ir.VectorType(item_type(new), self.size)), new)

    def mapped(self, each: Callable[[Any], Any], dtype: Any) -> "Vector":
        """Row by row. `each` takes one of LLVM's numbers, and gives another."""
        builder, found = self.builder, ir.VectorType(item_type(dtype), self.size)(ir.Undefined)
        for row in map(INDEX, range(self.size)):
            found = builder.insert_element(found, each(builder.extract_element(self.value, row)), row)
        return self._like(found, dtype)

    def where(self, a: Any, b: Any) -> "Vector":
        """`a` where this holds, and otherwise `b`."""
        dtype = np.result_type(getattr(a, "dtype", a), getattr(b, "dtype", b))
        return self._like(self.builder.select(self.value, self._as(dtype, a), self._as(dtype, b)), dtype)

    def where_seldom(self, rare: Callable[[], "Vector"], usual: "Vector") -> "Vector":
        """`rare()` where this holds, which is worked out only if it does in some row."""
        builder, before = self.builder, self.builder.block
        bits = builder.bitcast(self.value, ir.IntType(self.size))
        with builder.if_then(builder.icmp_unsigned("!=", bits, bits.type(0)), likely=False):
            mixed, inside = self.where(rare(), usual), builder.block
        either = builder.phi(usual.value.type)
        either.add_incoming(usual.value, before)
        either.add_incoming(mixed.value, inside)
        return self._like(either, usual.dtype)

    def __getitem__(self, everything: tuple[()]) -> "Vector":
        return self

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return Vector.where(*arguments) if function is np.where else NotImplemented

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> Any:
        name, builder = ufunc.__name__, self.builder
        *kinds, dtype = ufunc.resolve_dtypes((*(getattr(one, "dtype", type(one)) for one in inputs), None))
        values, kind = list(map(self._as, kinds, inputs)), kinds[0].kind
        if name in _COMPARISONS:
            floats = builder.fcmp_unordered if name == "not_equal" else builder.fcmp_ordered
            compare = floats if kind == "f" else builder.icmp_signed if kind == "i" else builder.icmp_unsigned
            return self._like(compare(_COMPARISONS[name], *values), dtype)
        if name in _OF_FLOATS:
            called = f"llvm.{_OF_FLOATS[name]}.v{self.size}f{8 * dtype.itemsize}"
            function = builder.module.declare_intrinsic(called, fnty=ir.FunctionType(values[0].type, [values[0].type]))
            return self._like(builder.call(function, values), dtype)
        if name == "floor_divide":
            return self._floor_divided(*(self._like(one, dtype) for one in values))
        shift = "ashr" if kind == "i" else "lshr"
        instruction = {"right_shift": shift, "invert": "not_", **_ARITHMETIC}[name]
        return self._like(getattr(builder, "f" * (kind == "f") + instruction)(*values), dtype)

    def _floor_divided(self, a: "Vector", b: "Vector") -> Any:
        """By anything but 0. The processor rounds towards 0, and stops at the least number divided by -1."""
        near = self._like(self.builder.sdiv(a.value, (b == -1).where(1, b).value), a.dtype)
        return (b == -1).where(0 - a, near - ((near * b != a) & (a ^ b < 0)))

    def _like(self, value: Any, dtype: Any) -> "Vector":
        return Vector(self.builder, value, dtype)

    def _as(self, dtype: Any, given: Any) -> Any:
        """LLVM's value for another vector, or for numbers that are known now."""
        if isinstance(given, Vector):
            return given.astype(dtype).value
        numbers = np.broadcast_to(given, self.size).astype(dtype).tolist()
        return ir.VectorType(item_type(dtype), self.size)(list(map(item_type(dtype), numbers)))


def _shuffled(builder: Any, value: Any, rows: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(INDEX, len(rows))(list(map(INDEX, rows))))
