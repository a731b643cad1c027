"""A loop of so many rounds gives the same answers when it is stepped as when the graph has a copy of each round."""

from math import comb

import numpy as np
import pytest

from analysis import sweep
from sims import load, solve, tote
from sims.engine.exact.budget import Budget
from sims.engine.exact.solving.rounds import Rounds
from sims.errors import OddsmithError, TooLarge

GAMES = """
from sims.rules import *

@procedure
def trade(days=12, coins=3):
    morale = roll("d3") + 2
    for _ in range(days):
        if roll("d10") <= morale:
            coins, morale = coins + roll("d3"), min(morale + 1, 6)
        else:
            coins, morale = max(coins - roll("d4"), 0), max(morale - 2, 2)
    return {"coins": coins / 2, "rich": coins > 9}

@procedure
def winter(days=15, stock=4):
    day, hp = 0, 4
    while day < days and hp > 0:
        day += 1
        stock = min(stock + roll("d6") - 4, 6)
        if stock < 0:
            hp, stock = hp + stock, 0
    return {"alive": hp > 0, "stock": stock + (roll("d4") if hp > 1 else 0)}

@procedure
def hunts(days=9):
    pelts = 0
    while days > 0:
        days -= 1
        beast = 2 + pelts % 3
        while beast > 0 and roll("d4") > 1:
            beast -= roll("d2")
        pelts += beast <= 0
    return {"pelts": pelts}

@procedure
def streak(days=400):
    run = 0
    for _ in range(days):
        run = min(run + 1, 200) if roll("d100") == 1 else 0
    return {"perfect": run == 200, "impossible": run > days}

@procedure
def longest(flips=3000):
    run, best = 0, 0
    for _ in range(flips):
        run = run + 1 if chance(0.5) else 0
        best = max(best, run)
    return {"best": best}

@procedure
def shares(days=3):
    left, share = 5, 0
    for _ in range(days):
        left -= roll("d2") - 1
        share = 12 // left
    return {"share": share}

@procedure
def fortunes(classes=1):
    coins = 10_000 * roll(f"d{classes}")
    for _ in range(5):
        coins = max(coins + roll("d100") - 50, 0)
    return {"coins": coins}

@procedure
def lamps():
    lit, oil = [1] + [0] * 39, 0
    for _ in range(60):
        if chance(0.5):
            lit, oil = lit[-1:] + lit[:-1], (oil + roll("d20")) % 20
    return {"dry": lit[0] == 1 and oil == 0}
"""


@pytest.fixture
def game(tmp_path):
    (tmp_path / "games.py").write_text(GAMES)
    return lambda name, **values: load(f"{tmp_path / 'games.py'}:{name}").replace(**values)


@pytest.fixture
def stepped(monkeypatch):
    """Steps every such loop, however small. It lists those that were followed to their end."""
    done, listing = [], Rounds.listing
    monkeypatch.setattr("sims.engine.exact.solving.shared.SMALL", 0)
    monkeypatch.setattr(Rounds, "listing", lambda *arguments: done.append(listing(*arguments)) or done[-1])
    return done


def assert_as_with_copies(procedure):
    ours, copied = solve(procedure), solve(procedure, budget=Budget(subprograms=False))
    for name in procedure.metrics:
        assert ours[name].values.tolist() == copied[name].values.tolist()
        assert ours[name].probabilities == pytest.approx(copied[name].probabilities, rel=1e-11)


@pytest.mark.parametrize("name", ["trade", "winter", "hunts"])
@pytest.mark.parametrize("days", [1, 2, 11])
def test_the_same_distributions(game, stepped, name, days):
    assert_as_with_copies(game(name, days=days))
    assert stepped


def test_a_campaign_of_scenes(stepped):
    assert_as_with_copies(tote.Wealth(scenes=4, spend="always"))
    assert stepped


def test_a_sweep_of_the_rounds(game, stepped):
    found = sweep(game("winter"), {"days": [3, 9], "stock": [0, 5]}, "alive", jobs=1)["alive"]
    cells = [game("winter", days=days, stock=stock) for days in (3, 9) for stock in (0, 5)]
    assert np.allclose(found, [solve(cell, budget=Budget(subprograms=False))["alive"].mean for cell in cells])
    assert stepped


def test_what_is_too_unlikely_for_a_float_is_still_possible(game, stepped):
    assert 0 < solve(game("streak"))["perfect"].mean < 1e-250
    assert solve(game("streak", days=199))["perfect"].mean == 0
    assert stepped


def test_states_that_play_is_hardly_ever_in_are_cut_off(game, stepped):
    def no_run_of(length):
        steps = np.eye(length, k=1) / 2
        steps[:, 0] = 0.5
        return np.linalg.matrix_power(steps, 3000)[0].sum()

    result = solve(game("longest"))
    assert stepped
    for length in (8, 14, 20):
        assert result[f"best < {length}"].mean == pytest.approx(no_run_of(length), rel=1e-10)
    assert 0 < result["best == 500"].mean < 1e-14
    assert result["best"].values.max() < 150


def test_a_fault_counts_only_if_there_are_rounds_enough_to_come_to_it(game, stepped):
    assert solve(game("shares", days=4))["share"].values.tolist() == [2, 3, 4, 6, 12]
    assert stepped
    with pytest.raises(OddsmithError, match=r"zero|by 0"):
        solve(game("shares", days=5))


def test_all_the_starts_share_one_budget(game, stepped):
    budget = Budget(edges=200_000)
    assert solve(game("fortunes"), budget=budget)["coins"].mean == pytest.approx(10_002.5)
    assert stepped
    with pytest.raises(TooLarge):
        solve(game("fortunes", classes=4), budget=budget)
    assert solve(game("fortunes", classes=4))["coins"].mean == pytest.approx(25_002.5)


def test_a_state_of_many_numbers_takes_more_of_the_budget(game, stepped, monkeypatch):
    budget = Budget(edges=100_000)
    with pytest.raises(TooLarge):
        solve(game("lamps"), budget=budget)
    monkeypatch.setattr("sims.engine.exact.budget.WIDE", 100)
    assert solve(game("lamps"), budget=budget)["dry"].mean == pytest.approx((1 + comb(60, 40) / 20) / 2**60)
    assert stepped
