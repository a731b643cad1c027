"""A sum of tallies followed as one, and a percentile found by squaring, give what the long way gives."""

import random
from itertools import product

import numpy as np
import pytest

from sims import load, solve, soulshards
from sims.engine.exact.distributions.solved import Solved
from sims.engine.exact.solving.one_cell import Exact
from sims.engine.model.cells import Cells
from sims.engine.sweep import estimates

RAID = """
@procedure
def raid(locks=3, skill=0, patience=4):
    alarm, turns, picks, loot = 0, 0, 0, 0
    while locks > 0 and alarm < patience:
        turns += 1
        result = roll("2d6") + skill
        if result >= {hard}:
            locks -= 1
            loot += {prize}
        elif result >= {easy}:
            picks += 1
            alarm = max(alarm - 1, 0)
            {idle}
        else:
            alarm += {noise}
    return {{"opened": locks == 0, "turns": turns, "picks": picks, "loot": loot, "net": 2 * loot - 3 * turns + 4,
            "ahead": 7 * loot + 3 >= 5 * turns}}
"""
ONE_SUM = [
    ("loot > turns", None),
    ("loot == turns", None),
    ("2 * loot >= 3 * turns - 1", None),
    ("loot + 1 > 0.3 * turns + 0.7", None),
    ("3 * loot <= 7 * picks + 2", None),
    ("0.1 * loot >= 0.3 * picks", None),
    ("opened and loot + locks > turns + picks", None),
    ("abs(loot - turns) <= 2", None),
    ("-2 < loot - turns < 3", None),
    ("net >= 0", None),
    ("net.p25", None),
    ("(0.3 * loot - 0.7 * turns + opened).p60", None),
    ("max(loot - turns, 0).p90", None),
    ("opened", "loot >= turns"),
    ("(loot - turns).p50", "turns - loot < 2"),
    ("loot > picks", "opened"),
]
OTHERS = [
    ("ahead", None),
    ("net % 3 == 0", None),
    ("picks < turns", None),
    ("picks > turns", None),
    ("loot > turns and turns > 2", None),
    ("loot * opened > turns", None),
    ("min(loot, 3) > picks", None),
    ("loot > turns", "picks < 2"),
]
PLAIN = {"hard": 9, "easy": 7, "prize": 'roll("d4")', "noise": 2, "idle": "pass"}
SPIRAL = """
@procedure
def spiral(depth=6, luck=2):
    place, cost, hours = 1, 0, 0
    while place > 0:
        hours += {hours}
        if roll("d6") <= luck:
            place -= 1
            cost += {cost}
        elif place < depth:
            place += 1
            cost += {climb}
    return {{"hours": hours, "cost": cost}}
"""


def written(tmp_path, text):
    (path := tmp_path / "game.py").write_text(text)
    return load(path)


def swept(game, rows, statistic, given):
    return estimates(Cells.listed(game, rows), [statistic], given=given)


def cells_of(grid):
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def assert_as_one_at_a_time(game, rows, statistic, given):
    found = swept(game, rows, statistic, given)
    for place, row in enumerate(rows):
        alone = swept(game, [row], statistic, given)
        assert (found.refusals[place], found.trials[place]) == (alone.refusals[0], alone.trials[0])
        for side in ("value", "low", "high"):
            together, expected = getattr(found, side)[place], getattr(alone, side)[0]
            assert together == pytest.approx(expected, rel=1e-9, abs=1e-14, nan_ok=True), (statistic, given, row)
            assert (np.isin(together, (0, 1)) == np.isin(expected, (0, 1))).all(), (statistic, given, row)


@pytest.mark.parametrize(("statistic", "given"), ONE_SUM)
def test_tallies_read_as_one_sum_keep_the_cells_together(monkeypatch, tmp_path, statistic, given):
    game, rows = written(tmp_path, RAID.format(**PLAIN)), cells_of({"locks": [2, 3], "skill": [0, 2]})
    assert_as_one_at_a_time(game, rows, statistic, given)
    monkeypatch.delattr(Exact, "solution")
    assert not np.isnan(swept(game, rows, statistic, given).value).any()


@pytest.mark.parametrize("statistic", ["loot > 0.3 * turns", "(loot - 0.7 * turns).p30"])
def test_an_early_end_may_forgo_many_ticks(monkeypatch, tmp_path, statistic):
    game, rows = written(tmp_path, RAID.format(**PLAIN)), cells_of({"locks": [5, 9], "skill": [2, 3]})
    assert_as_one_at_a_time(game, rows, statistic, None)
    monkeypatch.delattr(Exact, "solution")
    assert not np.isnan(swept(game, rows, statistic, None).value).any()


@pytest.mark.parametrize("seed", range(12))
def test_random_sweeps_of_several_tallies(tmp_path, seed):
    pick = random.Random(seed)
    rules = {
        "hard": pick.choice([8, 9, 10]),
        "easy": pick.choice([6, 7]),
        "prize": pick.choice(['roll("d4")', '2 * roll("d2")', 'roll("d3") / 2', 'roll("d4") - 2']),
        "noise": pick.choice([1, 2, 2, 0]),
        "idle": pick.choice(["pass", "pass", "loot += 1", 'loot += 3 * (roll("d4") == 1)']),
    }
    game = written(tmp_path, RAID.format(**rules))
    rows = cells_of({"locks": pick.sample(range(4), 2), "skill": pick.sample([0, 1, 2, 5], 2)})
    for statistic, given in [*pick.sample(ONE_SUM, 2), pick.choice(OTHERS)]:
        assert_as_one_at_a_time(game, rows, statistic, given)


@pytest.mark.parametrize("statistic", ["loot > turns", "(loot - turns).p50"])
def test_a_sum_has_no_meaning_where_play_never_ends(tmp_path, statistic):
    game = written(tmp_path, RAID.format(**PLAIN | {"noise": 0, "easy": 2, "hard": 11}))
    assert_as_one_at_a_time(game, cells_of({"locks": [1, 2], "skill": [-2, 3, 4]}), statistic, None)


def assert_as_tick_by_tick(monkeypatch, game, statistics):
    """Gives how many of them squaring found."""
    found, far_quantile = [], Solved.far_quantile
    monkeypatch.setattr(Solved, "far_quantile", lambda *args: found.append(far_quantile(*args)) or found[-1])
    quick = list(map(solve(game).statistic, statistics))
    monkeypatch.setattr(Solved, "far_quantile", lambda *args: None)
    assert list(map(repr, quick)) == [repr(one) for one in map(solve(game).statistic, statistics)]
    return sum(one is not None for one in found)


@pytest.mark.parametrize(("tier", "navigation_dl"), [(1, 9), (2, 10), (2, 12), (5, 12)])
def test_percentiles_of_a_spiral_come_from_squaring(monkeypatch, tier, navigation_dl):
    statistics = ["hours.p50", "hours.p90", "(hours / 8 + 1).p75", "(-hours).p10", "(3 - 2 * hours).p45"]
    lost = soulshards.Lost(tier=tier, navigation_dl=navigation_dl)
    assert assert_as_tick_by_tick(monkeypatch, lost, statistics) == len(statistics)


@pytest.mark.parametrize("seed", range(10))
def test_random_spirals(monkeypatch, tmp_path, seed):
    pick = random.Random(seed)
    rules = {
        "hours": pick.choice(["1", "2", 'roll("d3")', 'roll("d4") == 1', "0.5"]),
        "cost": pick.choice(["0", "-1", "3", 'roll("d3")']),
        "climb": pick.choice(["1", "2", "-2"]),
    }
    game = written(tmp_path, SPIRAL.format(**rules)).replace(depth=pick.randint(7, 11))
    statistics = [f"hours.p{share}" for share in (0, pick.randint(35, 99), 99.9)]
    statistics += ["cost.p70", "(-cost).p20"] * (rules["cost"] == "0")
    assert assert_as_tick_by_tick(monkeypatch, game, statistics) >= 1


def test_a_tie_is_left_to_the_long_way(monkeypatch, tmp_path):
    text = """
@procedure
def wait():
    days, sides = 0, 2
    while sides > 0:
        days += 1
        sides = 0 if chance(1 / sides) else 1000
    return {"days": days}
"""
    game = written(tmp_path, text)
    assert assert_as_tick_by_tick(monkeypatch, game, ["days.p50", "days.p75"]) == 1
    assert [solve(game)["days"].quantile(share) for share in (0.5, 0.75)] == [1, 694]
