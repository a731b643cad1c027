"""Inner loops that are written once, in plain Python, and run as machine code when that pays.

Installing compiles them all. One that has no machine code, as after an edit, is compiled when a process has interpreted
enough to repay that. Both ways do the same arithmetic in the same order, and give the same bits.

A kernel takes and gives what its annotations declare: numbers, and the contiguous arrays of `arrays.py`, which it only
indexes and slices. It makes no arrays and raises nothing. It may call plain functions of the same kind.
numba cannot read `:=`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from sims.engine.kernels import machine_code
from sims.rows import Array

# Work is counted in passes of an inner loop, at about 0.2 microseconds each when interpreted.
WORTH_CALLING = 30  # any less is done sooner than machine code can be called
WORTH_COMPILING = 150_000  # of all kernels together
WORTH_A_BYTE = 20  # of one kernel, for each byte of its code: a long one takes ten seconds to compile

_forced: ContextVar[bool | None] = ContextVar("compiled", default=None)


@contextmanager
def compiling(compiled: bool) -> Iterator[None]:
    """Within this block kernels are compiled, or interpreted, whatever their size. Tests compare the two ways."""
    token = _forced.set(compiled)
    try:
        yield
    finally:
        _forced.reset(token)


class Kernel:
    """A decorator. The first argument of each call is then an estimate of its work, in passes of the inner loop."""

    _interpreted = 0  # the work of all kernels so far, of which each has its `_own`

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._own = function, 0

    def __call__(self, work: int, *arguments: Any) -> Any:
        return self.prepared(work, *arguments)()

    def prepared(self, work: int, *arguments: Any) -> Callable[[], Any]:
        """A call that can be made many times, for a kernel that stops and goes on. It keeps its arrays alive."""
        forced = _forced.get()
        # A large call is seldom the last of its size.
        large = Kernel._interpreted + 3 * work > WORTH_COMPILING
        worth_loading = work > WORTH_CALLING and (large or machine_code.loads_at_once())
        if worth_loading and _has_numba() if forced is None else forced:
            signature = machine_code.signature_of(arguments)
            repays = large and self._own + 3 * work > WORTH_A_BYTE * machine_code.size_of(self.function)
            if run := machine_code.loaded(self.function, signature, may_compile=repays or bool(forced)):
                return partial(run, machine_code.passed(arguments))
        Kernel._interpreted, self._own = Kernel._interpreted + work, self._own + work
        # A memoryview gives Python's own numbers, which are several times quicker than numpy's scalars.
        return partial(self.function, *(one.data if isinstance(one, np.ndarray) else one for one in arguments))


@cache
def _has_numba() -> bool:
    """Python in a browser has none."""
    return find_spec("numba") is not None


def _each_compiled(function: Callable[..., Any], size: int, out: Array, a: Array, b: Array, c: Array, k: Any) -> None:
    for row in range(size):
        out[row] = function(a[row], b[row], c[row], k)


@machine_code.compiled_as(_each_compiled)
def each(function: Callable[..., Any], size: int, out: Array, a: Array, b: Array, c: Array, k: Any) -> None:
    """Sets the first `size` rows of `out` to `function(a, b, c, k)`, which must work on numbers and on columns alike.

    Whole numbers wrap round at 64 bits, as they do not in the rest of an interpreted kernel.
    """
    with np.errstate(all="ignore"):
        np.asarray(out)[:size] = function(np.asarray(a[:size]), np.asarray(b[:size]), np.asarray(c[:size]), k)
