import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from random import Random

import pytest

from sims.engine.exact.best_play.two_player import best_play
from sims.engine.exact.graphs import scc
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER
from sims.engine.kernels import machine_code
from sims.engine.kernels.kernel import compiling
from tests.sims.engine.graphs import random_toy

JOB = """
import sys
from pathlib import Path
import numpy as np
from sims.engine.kernels import machine_code
from sims.engine.exact.graphs.graph import linked
from sims.engine.exact.graphs.scc import reachable
size, machine_code.BUILT = int(sys.argv[1]), Path(sys.argv[2])
line, _ = linked(size + 1, np.arange(size), np.arange(size) + 1)
print(reachable(line, np.ones(size), np.arange(size + 1) == 2).sum(), *sorted({"numba", "llvmlite"} & set(sys.modules)))
"""


@pytest.mark.parametrize(
    ("movers", "shape"),
    [
        ([CHANCE, CHANCE, PLAYER], {"rare": (1e-13, 1, 1)}),
        ([CHANCE, PLAYER, OPPONENT], {}),
        ([CHANCE, TOGETHER], {"loops": False, "rewards": (0, 1, -2)}),
    ],
)
def test_compiled_kernels_give_the_same_bits(movers, shape):
    for seed in range(20):
        toy, found = random_toy(Random(seed), 12, movers, finals=(1, 2, 3), ends=3, **shape), []
        for compiled in (False, True):
            with compiling(compiled):
                play = best_play(*toy.arrays())
                visits = play.equations.visits(play.graph.start(0))
                found.append([one.tolist() for one in (play.chances, play.values, visits)])
        assert found[0] == found[1]


def job(size, package, cache, linked=True):
    """Its answer, and which compilers it imported, if machine code is looked for in these two folders."""
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)} | ({} if linked else {"PATH": ""})
    words = [sys.executable, "-c", JOB, str(size), str(package)]
    return subprocess.check_output(words, text=True, env=environment, cwd=Path(__file__).parents[3]).split()


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("linked", [True, False])
def test_without_machine_code_numba_starts_only_for_the_first_large_job(tmp_path, linked):
    linked = linked and bool(shutil.which("cc"))
    loader = [] if linked else ["llvmlite"]
    assert job(101, tmp_path, tmp_path, linked) == ["100"]
    assert job(100_001, tmp_path, tmp_path, linked) == ["100000", "llvmlite", "numba"]
    assert job(100_001, tmp_path, tmp_path, linked) == ["100000", *loader]
    if linked:
        unwritable = next(tmp_path.glob("oddsmith/*.so")) / "cache"
        assert job(100_001, tmp_path, unwritable) == ["100000", "llvmlite", "numba"]


def test_numba_never_starts_for_what_was_built(tmp_path, monkeypatch):
    monkeypatch.setattr(machine_code, "BUILT", tmp_path / "built")
    search = scc._search.function
    machine_code.built(search, machine_code.declared(search))
    answer, *imported = job(100_001, tmp_path / "built", tmp_path)
    assert answer == "100000"
    assert "numba" not in imported


def test_building_finds_every_kernel_with_only_numpy():
    script = """
import sys
from build_kernels import all_kernels
print(len(all_kernels()), *{name.partition(".")[0] for name in sys.modules})
"""
    root = Path(__file__).parents[3]
    count, *imported = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=root).split()
    sources = [path.read_text("utf-8") for folder in ("sims", "analysis") for path in (root / folder).rglob("*.py")]
    assert int(count) == sum(len(re.findall(r"(?m)^(@|\w+ = )Kernel\b", text)) for text in sources)
    assert set(imported) & set(packages_distributions()) <= {"numpy", "sims", "analysis", "_distutils_hack"}
