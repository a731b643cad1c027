"""The ends from each of many starts, beside a solve for each."""

from random import Random

import numpy as np
import pytest

from sims import solve
from sims.engine.exact.graphs.graph import CHANCE
from sims.engine.exact.graphs.scc import reachable
from sims.engine.exact.linear import many_starts
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.solving import cell_ends
from sims.engine.kernels.kernel import compiling
from tests.making import game_from_text
from tests.sims.engine.graphs import random_toy


@pytest.mark.parametrize("compiled", [False, True])
def test_each_start_comes_to_the_ends_that_its_own_solve_gives(compiled):
    checked = 0
    for seed in range(20):
        graph, chances, *_ = random_toy(Random(seed), 120, [CHANCE], finals=range(40), ends=40).arrays()
        if (equations := Equations(graph, chances)).trap is not None or not equations.is_easy:
            continue
        starts = [(np.array([state, 0]), np.array([0.75, 0.25])) for state in range(len(graph))]
        with compiling(compiled):
            batches = list(many_starts.landings(equations, starts))
        counts, _, ends, shares = (np.concatenate(part) for part in list(zip(*batches, strict=True))[:4])
        for (states, weights), stop, count in zip(starts, counts.cumsum(), counts, strict=True):
            start, own = np.bincount(states, weights, len(graph)), slice(stop - count, stop)
            assert sorted(ends[own]) == np.flatnonzero(reachable(graph, chances, start) & graph.ended).tolist()
            assert shares[own] == pytest.approx(equations.visits(start)[ends[own]], rel=1e-12)
        checked += 1
        if checked == 3:
            break
    assert checked == 3


REFILLING = """
@procedure
def play():
    bag, tray, gold = deck({1: 5, 2: 4, 3: 3}), [], 0
    while len(bag) >= 3 and gold < 14:
        while len(tray) < 3:
            tray.append(bag.draw())
        stake = tray.pop(0)
        gold += stake if stake in tray else -1
        if chance(0.5):
            tray = []
    return {"rich": gold >= 14, "left": len(bag)}
"""


def test_an_inner_loop_has_the_same_table_when_its_starts_are_solved_together(monkeypatch):
    calls, landings = [], cell_ends.landings
    monkeypatch.setattr(cell_ends, "landings", lambda *given: calls.append(1) or landings(*given))
    together = solve(game_from_text("together.py", REFILLING).procedure("play")())
    means = [together[name].mean for name in together]
    assert calls
    monkeypatch.setattr(cell_ends, "MANY", 10**6)
    singly = solve(game_from_text("singly.py", REFILLING.replace("stake", "bet")).procedure("play")())
    assert [singly[name].mean for name in singly] == pytest.approx(means, rel=1e-12)
