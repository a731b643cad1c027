"""Compiles every kernel into the package, so that no job has to wait for numba. Installing Oddsmith runs this.

It needs only numpy and numba. After editing a kernel, run `python build_kernels.py`.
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
    """The longest comes first."""
    root = Path(__file__).parent
    found: list[Kernel] = []
    for path in sorted([*root.glob("sims/**/*.py"), *root.glob("analysis/**/*.py")]):
        if b"import Kernel" in path.read_bytes():  # other modules may need libraries that are not installed yet
            module = import_module(".".join(path.relative_to(root).with_suffix("").parts))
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
