"""Compiles every kernel into the package, so that no job has to wait for numba. Installing Oddsmith runs this.

It needs only numpy and numba. After editing a kernel, run `python -m sims.engine.kernels.build`.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path

from sims.engine.kernels import machine_code
from sims.engine.kernels.kernel import Kernel

MOST_WORKERS = 6  # any more would only wait for the longest kernel


@cache
def all_kernels() -> list[Kernel]:
    """Those of the whole engine, the longest first."""
    engine = Path(__file__).parents[1]
    found: list[Kernel] = []
    for path in sorted(engine.rglob("*.py")):
        if b"Kernel" in path.read_bytes():  # other modules may need libraries that an installer does not have yet
            module = import_module(".".join(("sims.engine", *path.relative_to(engine).with_suffix("").parts)))
            found += (one for one in vars(module).values() if isinstance(one, Kernel) and one not in found)
    return sorted(found, key=lambda kernel: -machine_code.size_of(kernel.function))


def _build(place: int) -> Path:
    function = all_kernels()[place].function
    return machine_code.built(function, machine_code.declared(function))


if __name__ == "__main__":
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS)) as workers:
        current = set(workers.map(_build, range(len(all_kernels()))))
    for stale in set(machine_code.BUILT.iterdir()) - current:
        stale.unlink()
