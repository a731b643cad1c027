"""Functions for kernels whose machine code is written in LLVM's own instructions, as numba has no words for them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.kernels.machine_code import compiled_as
from sims.rows import Array


class Intrinsic:
    """A decorator. `write` takes llvmlite's builder and the arguments, of which an array is the address of its items.

    It gives a whole number of 64 bits, or nothing. numba asks for the type when it compiles a kernel, so nothing is
    imported before.
    """

    def __init__(self, write: Callable[..., Any]) -> None:
        self.write = write

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError("Only machine code can call this.")

    @cached_property
    def _numba_type_(self) -> Any:
        from numba import types
        from numba.core.cgutils import unpack_tuple
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def written(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args[0], unpack_tuple(builder, values[0]), strict=True)
            ]
            return self.write(builder, *arguments) or context.get_constant(types.int64, 0)

        self._intrinsic = intrinsic(lambda _, *kinds: (types.int64(types.StarArgTuple(kinds)), written))
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


@Intrinsic
def _prefetch(builder: Any, items: Any, index: Any) -> None:
    from llvmlite import ir

    word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
    address = builder.bitcast(builder.gep(items, [index]), pointer)
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [address, word(0), word(3), word(1)])  # read, keep, data


@Intrinsic
def _population(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@compiled_as(lambda array, index: _prefetch(array, index))
def prefetch(array: Array, index: int) -> None:
    """Starts to fetch an element without waiting for it. It changes nothing, and the index may be out of bounds."""


@compiled_as(lambda word: _population(word))
def bit_count(word: int | np.uint64) -> int:
    return int(word).bit_count()
