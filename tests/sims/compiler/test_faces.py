"""Pools whose faces are read alike, against every throw."""

from itertools import product

import numpy as np
import pytest

from sims import load, simulate, solve
from sims.compiler.simplify import pipeline
from sims.engine.model.program import Roll

# What is read of a pool, and how many draws that takes.
READINGS = {
    "dice.count(6) - dice.count(1)": 1,
    "sum(die >= 4 for die in dice) + dice.count(6)": 1,
    "max(0, 2 * dice.count(1) + 2 * dice.count(5) - n)": 1,
    "2 * dice.count(6) + 3 * dice.count(5)": 2,
    "sum(die >= 5 for die in dice) * (dice.count(1) <= n // 2)": 2,
    "(dice.count(6) + dice.count(2)) * (1 + dice.count(4)) + dice.count(6) / 2": 3,
    "sum(die for die in dice if die > 2) % 5": 4,
}


@pytest.mark.parametrize("reading", READINGS)
def test_a_pool_is_drawn_only_as_finely_as_it_is_read(tmp_path, monkeypatch, reading):
    draws, merged = [], pipeline.with_faces_merged

    def watched(program):
        program = merged(program)
        draws.append(sum(isinstance(one, Roll) for one in program.statements))
        return program

    monkeypatch.setattr(pipeline, "with_faces_merged", watched)
    (tmp_path / "pool.py").write_text(
        "@procedure\ndef throw(most=4):\n    n = roll(f'd{most}')\n    dice = pool(f'{n}d6')\n"
        f"    return {{'score': {reading}}}\n"
    )
    throws = [(n, list(dice)) for n in range(1, 5) for dice in product(range(1, 7), repeat=n)]
    scores = np.array([eval(reading, {"n": n, "dice": dice}) for n, dice in throws])
    values, places = np.unique(scores, return_inverse=True)
    chances = np.bincount(places, [6.0**-n / 4 for n, _ in throws])
    found = solve(game := load(tmp_path / "pool.py"))["score"]
    assert (found.values, found.probabilities) == (pytest.approx(values), pytest.approx(chances))
    assert draws[-1] == 1 + READINGS[reading]
    assert simulate(game, 20_000)["score"].mean == pytest.approx(found.mean, abs=0.03 * found.sd)
