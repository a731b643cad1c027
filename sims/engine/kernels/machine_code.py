"""Kernels as machine code: compiled by numba once for each computer, and from then on loaded without it.

The code is made when Oddsmith is installed, and lies in the package. Any that is missing there, or was made for another
processor, is made when a job needs it, and lies in the user's cache.

numba's own cache needs numba, which takes 0.3 s and 130 MB to start: as much as a whole command. A kernel allocates
nothing and raises nothing, so its object code stands alone. On Linux with a C compiler, that links it into a shared
library, which costs next to nothing to load. Elsewhere llvmlite loads it, in 0.02 s and 50 MB.
"""

import ctypes
import hashlib
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, get_args

import numpy as np

from sims.engine import progress

Function: TypeAlias = Callable[..., Any]
# For each argument, its type and its number of dimensions; 0 for a number.
Signature: TypeAlias = tuple[tuple[np.dtype[Any], int], ...]
Runner: TypeAlias = Callable[[list[Any]], Any]  # of what `passed` gives
F = TypeVar("F", bound=Function)

BUILT = Path(__file__).with_name("built")
_ENTRY = "kernel"
# Where numpy's C interface has an array's pointers to its items and to its shape, counted in pointers.
_DATA = object.__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
_SHAPE = _DATA + 2
_runners: dict[tuple[Function, Signature], Runner | None] = {}
_twins: dict[Function, Function] = {}
_sources: dict[Function, tuple[Path, ...]] = {}


def compiled_as(twin: Function, *sources: Path) -> Callable[[F], F]:
    """A decorator, for a function that kernels call and whose machine code is made from another.

    `sources` are the files of any code that writes the instructions of that one.
    """

    def noted(function: F) -> F:
        _twins[function], _sources[function] = twin, sources
        return function

    return noted


def signature_of(arguments: tuple[Any, ...]) -> Signature:
    kinds = [(one.dtype, one.ndim) if isinstance(one, np.ndarray) else (np.dtype(type(one)), 0) for one in arguments]
    return tuple(kinds)


def passed(arguments: tuple[Any, ...]) -> list[Any]:
    """An array is passed twice: for the machine code to read its address, and its shape. Python is slow to do that."""
    words: list[Any] = []
    for one in arguments:
        if isinstance(one, np.ndarray):
            if not one.flags.c_contiguous:
                raise TypeError("A kernel needs contiguous arrays.")
            words.append(one)
        words.append(one)
    return words


def declared(function: Function) -> Signature:
    """The signature that its annotations give."""
    kinds = [get_args(one)[1:] or (one, 0) for name, one in function.__annotations__.items() if name != "return"]
    return tuple((np.dtype(item), dimensions) for item, dimensions in kinds)


def built(function: Function, signature: Signature) -> Path:
    """Its file in the package, which is made if it is not there."""
    path = BUILT / _file_name(function, signature)
    if not path.exists():
        _save(_wrapped(function, signature), path)
    return path


def loaded(function: Function, signature: Signature, may_compile: bool) -> Runner | None:
    """The kernel's machine code, unless it would have to be compiled and may not be."""
    key = function, signature
    if key not in _runners or (may_compile and _runners[key] is None):
        path, _runners[key] = BUILT / _file_name(function, signature), None
        if not path.exists():
            path = _cache() / path.name
        with suppress(OSError):
            _runners[key] = _runner(function, signature, *_from_file(path))
        if may_compile and _runners[key] is None:
            progress.report("Compiling a solver, once only", 0)
            wrapped = _wrapped(function, signature)
            with suppress(OSError):  # without a cache, it is only slower
                _save(wrapped, path)
            _runners[key] = _runner(function, signature, wrapped, wrapped.address)
    return _runners[key]


@cache
def size_of(function: Function) -> int:
    """The bytes of Python's code for a kernel, with each function as often as it is written out there."""
    parts = list(_with_callees(function))
    written = sum(path.stat().st_size for part in parts for path in _sources.get(part, ()))
    return written + sum(len(_twins.get(part, part).__code__.co_code) for part in parts)


def loads_at_once() -> bool:
    """Whether loading is so quick that even the smallest job gains."""
    return _linker() is not None


def _runner(function: Function, signature: Signature, owner: Any, address: Any) -> Runner:
    kinds: list[Any] = []
    for dtype, dimensions in signature:
        kinds += [ctypes.py_object] * 2 if dimensions else [np.ctypeslib.as_ctypes_type(dtype)]
    entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *kinds)(address)
    results = _results(function)
    room = ctypes.c_double * len(results)

    def run(words: list[Any], owner: Any = owner) -> Any:  # the code lasts as long as its owner
        entry(found := room(), *words)
        values = tuple(kind(value) for kind, value in zip(results, found, strict=True))
        return values[0] if len(values) == 1 else values or None

    return run


def _from_file(path: Path) -> tuple[Any, Any]:
    """Puts the code in memory. Gives the object that owns it, and its address."""
    if _linker():
        library = ctypes.CDLL(str(path))
        return library, ctypes.cast(library[_ENTRY], ctypes.c_void_p).value
    code = path.read_bytes()
    from llvmlite import binding

    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine, engine.get_function_address(_ENTRY)


def _results(function: Function) -> tuple[type, ...]:
    """The types of the numbers that it gives."""
    declared = function.__annotations__["return"]
    return get_args(declared) or ((declared,) if declared else ())


@cache
def _linker() -> str | None:
    return shutil.which("cc") if sys.platform == "linux" else None


def _machine() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    use = {"reloc": "pic", "codemodel": "small"} if _linker() else {"codemodel": "jitdefault", "jit": True}
    return target.create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=3, **use
    )


@cache
def _computer() -> list[str]:
    """What decides whether code that was made elsewhere can run here."""
    if _linker():
        with open("/proc/cpuinfo") as lines:
            return [os.uname().machine, next((one for one in lines if one.startswith(("flags", "Features"))), "")]
    import llvmlite
    from llvmlite import binding

    return [llvmlite.__version__, binding.get_process_triple(), binding.get_host_cpu_features().flatten()]


@cache
def _cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("oddsmith")


def _file_name(function: Function, signature: Signature) -> str:
    """With a digest of all that the code depends on."""
    facts: list[Any] = [_computer(), [(dtype.str, dimensions) for dtype, dimensions in signature]]
    parts: list[Function] = [*dict.fromkeys(_with_callees(function)), _wrapped, _save]
    for called in parts:
        part = _twins.get(called, called)
        code = part.__code__
        constants = [value for name in code.co_names if isinstance(value := part.__globals__.get(name), int | float)]
        facts += code.co_code, code.co_names, [one for one in code.co_consts if not hasattr(one, "co_code")], constants
        facts += map(Path.read_bytes, _sources.get(called, ()))
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
    return f"{function.__name__.strip('_')}-{digest}.{'so' if _linker() else 'o'}"


def _wrapped(function: Function, signature: Signature) -> Any:
    """Compiles the function within one that C can call, and which writes its results through its first argument."""
    import numba

    for part in _with_callees(function):
        _register(part)
    names, kinds, passed = ["found"], [numba.types.CPointer(numba.float64)], []
    for place, (dtype, dimensions) in enumerate(signature):
        name, kind = f"argument{place}", numba.from_dtype(dtype)
        if dimensions:
            names += name, f"{name}_again"
            kinds += (numba.types.CPointer(numba.types.CPointer(item)) for item in (kind, numba.intp))
            shape = "".join(f"{name}_again[{_SHAPE}][{axis}], " for axis in range(dimensions))
            passed.append(f"carray({name}[{_DATA}], ({shape}))")
        else:
            names, kinds, passed = [*names, name], [*kinds, kind], [*passed, name]
    found = ", ".join(f"found[{place}]" for place in range(len(_results(function)))) or "_"
    scope: dict[str, Any] = {"function": function, "carray": numba.carray}
    exec(f"def entry({', '.join(names)}): {found} = function({', '.join(passed)})", scope)
    return numba.cfunc(numba.void(*kinds), forceinline=True, error_model="numpy")(scope["entry"])


def _save(wrapped: Any, path: Path) -> None:
    """Only code that calls nothing outside itself can be loaded without numba."""
    import subprocess

    from llvmlite import binding

    module = binding.parse_assembly(wrapped.inspect_llvm())
    module.get_function(wrapped.native_name).name = _ENTRY
    # This frees arrays that numba made, and there are none.
    module.link_in(binding.parse_assembly("define void @NRT_MemInfo_call_dtor(i8* %array) { ret void }"))
    if outside := [one.name for one in module.functions if one.is_declaration and not one.name.startswith("llvm.")]:
        warnings.warn(f"{path.stem} calls {outside}, so each run compiles it again.", RuntimeWarning, stacklevel=1)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    code, library = (path.with_suffix(f".{os.getpid()}.{ending}") for ending in ("o", "so"))
    code.write_bytes(_machine().emit_object(module))
    if linker := _linker():
        subprocess.run([linker, "-shared", "-nostdlib", "-o", library, code], capture_output=True, check=False)
        code.unlink()
    (library if linker else code).replace(path)


@cache
def _register(function: Function) -> None:
    from numba.extending import overload

    # Without numba's runtime, no references to arrays are counted.
    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    overload(function, jit_options=options, strict=False)(lambda *kinds: _twins.get(function, function))


def _with_callees(function: Function) -> Iterator[Function]:
    yield function
    body = _twins.get(function, function)
    for name in body.__code__.co_names:
        if isinstance(callee := body.__globals__.get(name), FunctionType):
            yield from _with_callees(callee)
