"""Dice that are listed first and read later."""

import numpy as np
import pytest
from scipy.stats import binom

from sims import load, solve
from sims.compiler.lower import keeping


def test_a_list_of_dice_that_are_rolled_again_is_played_a_die_at_a_time(tmp_path):
    (tmp_path / "volley.py").write_text(
        "@procedure\ndef volley():\n    dice = [roll('d6') for _ in range(10 + roll('d4'))]\n"
        "    dice = [roll('d6') if die == 1 else die for die in dice]\n"
        "    return {'hits': sum(die >= 5 for die in dice)}\n"
    )
    expected = binom.pmf(np.arange(15), np.arange(11, 15)[:, None], 1 / 3 + 1 / 18).mean(axis=0)
    assert solve(load(tmp_path / "volley.py"))["hits"].probabilities == pytest.approx(expected)


def test_the_length_of_a_list_that_rolls_for_each_item_is_a_sum(tmp_path):
    (tmp_path / "flock.py").write_text(
        "@procedure\ndef flock():\n    sheep = 3000 + roll('d2')\n"
        "    return {'lost': len([one for one in range(sheep) if chance(0.15)])}\n"
    )
    assert solve(load(tmp_path / "flock.py"))["lost"].mean == pytest.approx(3001.5 * 0.15)


@pytest.mark.parametrize(
    ("reading", "mean"), [("dice.count(6)", 5), ("len([die for die in dice if die > 2])", 20), ("dice[0]", 3.5)]
)
def test_a_long_list_of_dice_is_a_pool_only_if_its_order_is_not_read(tmp_path, monkeypatch, reading, mean):
    pools, pool = [], keeping.pool
    monkeypatch.setattr(keeping, "pool", lambda *given: pools.append(given) or pool(*given))
    (tmp_path / "volley.py").write_text(
        "@procedure\ndef volley():\n    n = 28 + roll('d3')\n    dice = [roll('d6') for _ in range(n)]\n"
        f"    return {{'hits': {reading}}}\n"
    )
    volley = load(tmp_path / "volley.py")
    assert solve(volley)["hits"].mean == pytest.approx(mean)
    assert bool(pools) == (reading != "dice[0]")
