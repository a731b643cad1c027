import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from sims.engine.exact.best_play.two_player import best_play
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER
from sims.engine.kernels.kernel import compiling
from tests.sims.engine.graphs import random_toy

JOB = """
import sys
import numpy as np
from sims.engine.exact.graphs.graph import linked
from sims.engine.exact.graphs.scc import reachable
size = int(sys.argv[1])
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


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("linked", [True, False])
def test_numba_starts_only_for_the_first_large_job(tmp_path, linked):
    if linked and not shutil.which("cc"):
        linked = False

    def job(size, cache=tmp_path):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache)} | ({} if linked else {"PATH": ""})
        words = [sys.executable, "-c", JOB, str(size)]
        return subprocess.check_output(words, text=True, env=environment, cwd=Path(__file__).parents[3]).split()

    loader = [] if linked else ["llvmlite"]
    assert job(101) == ["100"]
    assert job(100_001) == ["100000", "llvmlite", "numba"]
    assert job(100_001) == ["100000", *loader]
    if linked:
        unwritable = next(tmp_path.glob("oddsmith/*.so")) / "cache"
        assert job(100_001, unwritable) == ["100000", "llvmlite", "numba"]
