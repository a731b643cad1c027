"""A hint for kernels that jump about in arrays too large for the processor's cache."""

from functools import cached_property
from typing import Any

from sims.engine.kernels.machine_code import compiled_as
from sims.rows import Array


class _Instruction:
    """LLVM's prefetch. numba asks for its type when it compiles a kernel, so nothing is imported before."""

    @cached_property
    def _numba_type_(self) -> Any:
        from llvmlite import ir
        from numba import types
        from numba.core.cgutils import get_or_insert_function
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def written(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(signature.args[0])(context, builder, values[0]).data
            address = builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])
            word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
            kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
            function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(function, [builder.bitcast(address, pointer), word(0), word(3), word(1)])  # read, keep, data
            return context.get_dummy_value()

        self._intrinsic = intrinsic(lambda _, array, index: (types.void(array, index), written))
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


_instruction: Any = _Instruction()


def _compiled(array: Array, index: int) -> None:
    _instruction(array, index)


@compiled_as(_compiled)
def prefetch(array: Array, index: int) -> None:
    """Starts to fetch an element without waiting for it. It changes nothing, and the index may be out of bounds."""
