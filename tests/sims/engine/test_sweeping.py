"""Percentiles and chances found for many cells at once are those of each cell alone."""

from itertools import product

import numpy as np
import pytest

from analysis import sweep
from sims import load, solve, soulshards, tote
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.exact.solving.one_cell import Exact
from sims.engine.model.measures import Measure, Statistic
from sims.errors import NotAllowed

WALK = """
[parameters]
need = 3
skill = 3
sticky = 0
[state]
left = "need"
hurt = 0
[rolls]
hit = "d6 <= (skill)"
luck = "d4"
[step]
left = "left - (hit and not (sticky and hurt))"
hurt = "hurt + (luck == 1 and not (sticky and hurt))"
[totals]
gold = "6 * (luck == 4) + 4 * (luck == 3 and hit)"
debt = "-0.25 * luck"
[end]
when = "left <= 0 or hurt >= 3"
[metrics]
won = "left <= 0"
wounds = "hurt"
"""
STATISTICS = [
    "gold.p50",
    "(-gold).p10",
    "steps.p90",
    "wounds.p50",
    "(gold * won).p75",
    "won",
    "gold >= 2 * need",
    "won and steps > 4",
    "steps < need",
    "steps > 60",
    "gold % 4 == 0",
    "steps.sd",
    "wounds.sd",
    "(gold - 2 * steps + wounds).sd",
    "gold * won",
    "min(steps, 7)",
    "min(steps, 7).sd",
    "debt.p25",
    "(2 * steps - debt + wounds).p60",
    "debt < -1.2",
    "steps <= 6 and gold >= 8",
    "steps + gold < 14 or wounds == 2",
    "steps < 3 and gold < 7 and debt > -1",
]
CONDITIONS = ["won", "wounds >= need - 1", "steps <= 4", "steps > 3", "gold < 9 and steps < 6", "need > 1"]


FORAY = """
from sims.rules import *

@procedure(maximize="home")
def foray(food=6, far=8):
    days = 0
    while food > 0 and far > 0:
        days += 1
        if choose(["walk", "run"]) == "run":
            far, food = far - roll("d4"), food - roll("d3")
        else:
            far, food = far - roll("d2"), food - 1
    return {"home": far <= 0, "days": days}
"""
DRIFT = """
from sims.rules import *

@procedure
def drift(place=3, luck=3):
    storms = 0
    while 0 < place < 40:
        place += 1 if roll("d6") <= luck else -1
        storms += roll("d10") == 1
    return {"east": place > 0, "storms": storms}
"""

STALL = """
from sims.rules import *

@procedure
def stall(days=5, skill=0, fee=0):
    mood, profit = 1, 0
    while days > 0:
        if roll("d6") + skill + mood >= 6:
            profit += 2 * roll("d4")
            days, mood = days - 1, 2
        elif roll("d4") == 1 or mood == 0:
            profit -= roll("d6") / 2
            days, mood = days - 1, 1
        else:
            profit -= fee
            mood = roll("d2") - 1
    return {"profit": profit, "glad": mood == 2}
"""


def alone(cell, statistic, given):
    try:
        return solve(cell, given=given).statistic(statistic).value
    except NotAllowed:
        return None


def assert_as_alone(procedure, grid, statistic, given=None):
    found = sweep(procedure, grid, statistic, given=given, jobs=1)[statistic]
    cells = [procedure.replace(**dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
    expected = np.array([alone(cell, statistic, given) for cell in cells], float)
    assert found.tolist() == pytest.approx(expected.tolist(), rel=1e-9, abs=1e-14, nan_ok=True)
    if Measure(procedure, Statistic.parse(statistic).measure).kind == "chance":
        assert (np.isin(found, (0, 1)) == np.isin(expected, (0, 1))).all()


def assert_together(monkeypatch, procedure, grid, statistic, given=None):
    assert_as_alone(procedure, grid, statistic, given)
    with monkeypatch.context() as patch:
        patch.delattr(Exact, "solution")
        assert sweep(procedure, grid, statistic, given=given, jobs=1)[statistic].notna().all()


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return load(tmp_path / name)


@pytest.mark.parametrize("sticky", [0, 1])
@pytest.mark.parametrize("statistic", STATISTICS)
def test_with_loops_idle_steps_and_dead_ends(tmp_path, statistic, sticky):
    walk = written(tmp_path, "walk.toml", WALK).replace(sticky=sticky)
    assert_as_alone(walk, {"need": [0, 2, 5], "skill": [0, 3]}, statistic)


@pytest.mark.parametrize("given", CONDITIONS)
@pytest.mark.parametrize("statistic", ["steps", "steps.sd", "steps.p50", "wounds == 1", "wounds.p75", "steps < 3"])
def test_with_a_condition(tmp_path, statistic, given):
    assert_as_alone(written(tmp_path, "walk.toml", WALK), {"need": [0, 2, 4], "skill": [0, 4]}, statistic, given)


def test_a_spiral_among_other_cells_is_left_to_itself():
    assert_as_alone(soulshards.Lost(), {"navigation_dl": [3, 6, 9, 12]}, "hours.p90")


@pytest.mark.parametrize(
    ("statistic", "given"),
    [
        ("tests.p50", None),
        ("tests.sd", None),
        ("completed and tests > 5", None),
        ("tests", "completed"),
        ("tests.p90", "not completed"),
        ("completed", "tests <= 6"),
        ("tests.sd", "tests > 4"),
    ],
)
def test_no_scene_is_worked_out_alone(monkeypatch, statistic, given):
    assert_together(monkeypatch, tote.Working(), {"skill": [1, 3, 5], "stag": [2, 4]}, statistic, given)


@pytest.mark.parametrize("statistic", ["hours.p90", "hours_lost.p75", "hours <= 12 and hours_lost <= 2"])
def test_no_journey_is_worked_out_alone(monkeypatch, statistic):
    assert_together(monkeypatch, soulshards.Journey(), {"tier": [3, 4], "miles": [3, 6]}, statistic)


@pytest.mark.parametrize("statistic", ["hours", "hours.sd", "hours.p90", "hours <= 9"])
def test_many_small_targets_share_a_graph(monkeypatch, statistic):
    assert_together(monkeypatch, soulshards.Crafting(), {"tier": [2, 4], "progress": range(5, 45, 5)}, statistic)


@pytest.mark.parametrize(("statistic", "given"), [("days.p50", None), ("home and days < 4", None), ("days", "home")])
def test_cells_at_best_play_share_it(monkeypatch, tmp_path, statistic, given):
    foray = written(tmp_path, "foray.py", FORAY)
    assert_together(monkeypatch, foray, {"food": [4, 6], "far": [5, 7, 9]}, statistic, given)


@pytest.mark.parametrize(
    ("statistic", "given"), [("storms.p90", None), ("east and storms < 9", None), ("storms", "east")]
)
@pytest.mark.parametrize("spare", [10**6, -500])
def test_a_large_loop_in_which_the_tally_stands_still(monkeypatch, tmp_path, statistic, given, spare):
    monkeypatch.setattr("sims.engine.exact.distributions.network.SPARE", spare)  # opened up, or left tangled
    drift = written(tmp_path, "drift.py", DRIFT)
    assert_together(monkeypatch, drift, {"place": [3, 20], "luck": [3, 4]}, statistic, given)


@pytest.mark.parametrize("fee", [0, 1])  # a loop that loses is counted downwards
@pytest.mark.parametrize(
    ("statistic", "given"),
    [("profit.p10", None), ("profit > 0", None), ("profit.p50", "glad"), ("glad", "profit >= 3")],
)
def test_a_tally_that_goes_both_ways(monkeypatch, tmp_path, statistic, given, fee):
    stall = written(tmp_path, "stall.py", STALL).replace(fee=fee)
    assert_together(monkeypatch, stall, {"days": [2, 3, 7], "skill": [0, 1]}, statistic, given)


FAIR = """
@procedure
def play(start=7, jackpot=0.0):
    won, purse = 0, start
    while 0 < purse < 20:
        step = roll("dF")
        won, purse = won + 3 * step, purse + step
    return {"won": won, "net": purse - start, "prize": 1000 * chance(jackpot)}
"""


def test_a_fair_game_has_a_mean_of_exactly_0_and_a_rare_prize_does_not(tmp_path):
    (path := tmp_path / "fair.py").write_text(FAIR)
    game = load(path).replace(jackpot=1e-30)
    table, result = sweep(game, {"start": range(1, 9)}), solve(game)
    assert (table[["won", "net"]] == 0).all(axis=None)
    assert result["won"].mean == result["net"].mean == 0
    assert [*table["prize"], result["prize"].mean] == pytest.approx([1e-27] * 9, rel=1e-9, abs=0)


ENDLESS = """
@procedure
def play(goal=5):
    work, hours = 0, 0
    while work < goal:
        work, hours = max(work - roll("d2"), 0), hours + 1
    return {"hours": hours, "spare": work > goal}
"""


def test_a_sweep_in_which_no_cell_ever_ends(tmp_path):
    (path := tmp_path / "endless.py").write_text(ENDLESS)
    table = sweep(load(path), {"goal": range(1, 9)}, ["hours.p50", "hours <= 3", "spare and hours <= 3"])
    assert table.iloc[:, 1:4].to_numpy().tolist() == [[np.inf, 0, 0]] * 8


@pytest.mark.parametrize("statistic", ["gold > 2 * steps", "gold + debt >= wounds", "(gold - steps).p40"])
@pytest.mark.parametrize("sticky", [0, 1])
def test_a_sum_that_loops_both_raise_and_lower(tmp_path, statistic, sticky):
    walk = written(tmp_path, "walk.toml", WALK).replace(sticky=sticky)
    assert_as_alone(walk, {"need": [0, 2], "skill": [0, 4]}, statistic)


@pytest.mark.parametrize(("statistic", "given"), [("2 * runs > days", None), ("home", "days - runs != 3")])
def test_a_sum_of_tallies_at_best_play(monkeypatch, tmp_path, statistic, given):
    text = FORAY.replace("days = 0", "days = runs = 0").replace('"days": days', '"days": days, "runs": runs')
    foray = written(tmp_path, "foray.py", text.replace('== "run":', '== "run":\n            runs += 1'))
    assert_together(monkeypatch, foray, {"food": [4, 6], "far": [5, 7, 9]}, statistic, given)


PUTTING = """
@procedure(minimize="strokes")
def putting(distance=30):
    strokes = 0
    while distance > 0:
        strokes += 1
        club = choose([2, 6])
        length = roll(f"d{club}")
        if length <= distance:
            distance -= length
    return {"strokes": strokes}
"""


@pytest.mark.parametrize("statistic", ["strokes", "strokes.p50", "strokes <= 6"])
def test_one_best_play_serves_every_start_though_play_can_stand_still(tmp_path, monkeypatch, statistic):
    (file := tmp_path / "putting.py").write_text(PUTTING)
    game, plays, play = load(str(file)), [], CellGraphs.play
    alone = [solve(game.replace(distance=far)).statistic(statistic).value for far in range(1, 21)]
    monkeypatch.setattr(CellGraphs, "play", lambda graphs, row: plays.append(row) or play(graphs, row))
    assert sweep(game, {"distance": "1..20"}, statistic, jobs=1)[statistic].tolist() == pytest.approx(alone, rel=1e-12)
    assert len(plays) == 1
