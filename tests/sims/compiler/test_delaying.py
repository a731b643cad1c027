"""Dice that are listed first and read later."""

import numpy as np
import pytest
from scipy.stats import binom

from sims import load, solve


def test_a_list_of_dice_that_are_rolled_again_is_played_a_die_at_a_time(tmp_path):
    (tmp_path / "volley.py").write_text(
        "@procedure\ndef volley():\n    dice = [roll('d6') for _ in range(10 + roll('d4'))]\n"
        "    dice = [roll('d6') if die == 1 else die for die in dice]\n"
        "    return {'hits': sum(die >= 5 for die in dice)}\n"
    )
    expected = binom.pmf(np.arange(15), np.arange(11, 15)[:, None], 1 / 3 + 1 / 18).mean(axis=0)
    assert solve(load(tmp_path / "volley.py"))["hits"].probabilities == pytest.approx(expected)
