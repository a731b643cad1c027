"""Pools whose faces are read alike, against every throw."""

from itertools import product
from math import comb, factorial

import numpy as np
import pytest

from sims import load, simulate, solve
from sims.compiler.simplify import pipeline
from sims.engine.exact.budget import Budget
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
    "max(dice.count(face) * face for face in range(1, 7))": 5,
    "max(dice.count(face) + face for face in range(2, 6)) * (dice.count(6) + 1)": 5,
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


def test_a_pool_that_is_read_from_its_lowest_face_up_needs_little_remembered(tmp_path):
    (tmp_path / "alike.py").write_text(
        "@procedure\ndef alike(n=22):\n    dice, most = pool(f'{n}d10'), 0\n    for face in range(1, 11):\n"
        "        most = max(most, dice.count(face))\n    return {'most': most}\n"
    )
    at_most_three = np.polynomial.polynomial.polypow([1, 1, 1 / 2, 1 / 6], 10)[22] * factorial(22) / 10**22
    found = solve(load(tmp_path / "alike.py"), budget=Budget(5000, 50_000))["most <= 3"]
    assert found.mean == pytest.approx(at_most_three)


def test_a_hand_is_drawn_by_rank_where_its_suits_are_not_read(tmp_path):
    (tmp_path / "trips.py").write_text(
        "@procedure\ndef trips(n=9):\n"
        "    hand = deck([(rank, suit) for rank in range(1, 14) for suit in 'SHDC']).draw(n)\n"
        "    ranks = [rank for rank, suit in hand]\n"
        "    return {'most': max(ranks.count(rank) for rank in range(1, 14))}\n"
    )
    found = solve(load(tmp_path / "trips.py"), budget=Budget(5000, 50_000))["most <= 2"]
    assert found.mean == pytest.approx(np.polynomial.polynomial.polypow([1, 4, 6], 13)[9] / comb(52, 9))


@pytest.mark.parametrize("weight", [1, 2])
def test_a_choice_before_the_other_dice_are_thrown_again_does_not_see_them(tmp_path, weight):
    (tmp_path / "bet.py").write_text(
        "@procedure(maximize='right')\ndef bet():\n    kept = pool('4d6').count(6)\n    call = choose([True, False])\n"
        "    more = pool('d6', times=4 - kept).count(6)\n"
        f"    return {{'right': ({weight} * kept + more >= 2) == call}}\n"
    )

    def sixes(dice):
        return [(count, comb(dice, count) * 5 ** (dice - count) / 6**dice) for count in range(dice + 1)]

    made = [sum(chance for more, chance in sixes(4 - kept) if weight * kept + more >= 2) for kept in range(5)]
    right = sum(chance * max(made[kept], 1 - made[kept]) for kept, chance in sixes(4))
    assert solve(load(tmp_path / "bet.py"))["right"].mean == pytest.approx(right, rel=1e-12)
