"""Tracked values over time, against closed forms and against every other way to work them out."""

import json
from math import comb
from pathlib import Path

import numpy as np
import pytest

from analysis import frames, report, sweep, timeline
from analysis.charts import Chart
from analysis.charts.plan import plan
from analysis.questions.timeline import Timeline
from sims import OddsmithError, load, solve, tote
from sims.engine import over_time
from sims.engine.exact.budget import Budget

FILES = Path(__file__).parents[2] / "rule_files"
close = pytest.approx

TORCH = """
    @procedure
    def torch(fuel=2):
        while fuel > 0:
            if roll("d6") <= 2:
                fuel -= 1
            track(fuel=fuel, light="bright" if fuel > 1 else "dim" if fuel else "out")
        return {"out": True}
"""
MARKET = """
    @procedure
    def market():
        gold = 0
        while True:
            gold += 1 if chance(0.75) else 0
            track(gold=gold, even=gold % 2 == 0)
"""


def test_each_tick_has_its_chance_and_ended_play_keeps_its_last_values(rules):
    frame = timeline(rules(TORCH), metrics=["fuel", "fuel.p90", "fuel == 0", "light"], ticks=6)
    assert frame.tick.tolist() == [1, 2, 3, 4, 5, 6]

    def left(ticks):
        return (2 / 3) ** ticks, ticks / 3 * (2 / 3) ** (ticks - 1)

    assert frame.playing.tolist() == close([sum(left(tick - 1)) for tick in frame.tick])
    assert frame.fuel.tolist() == close([2 * left(tick)[0] + left(tick)[1] for tick in frame.tick])
    assert frame["fuel == 0"].tolist() == close([1 - sum(left(tick)) for tick in frame.tick])
    assert frame["light == 'dim'"].tolist() == close([left(tick)[1] for tick in frame.tick])
    assert frame["fuel.p90"].tolist() == [2, 2, 2, 2, 2, 1]


def test_a_condition_can_leave_out_the_play_that_has_ended(rules):
    frame = timeline(rules(TORCH, fuel=1), metrics="fuel", ticks=5, given="playing")
    assert frame.fuel.tolist() == close([2 / 3] * 5)


def test_by_default_it_goes_on_until_nearly_all_play_of_every_cell_has_ended(rules):
    frame = timeline(rules(TORCH), {"fuel": [1, 2]}, "fuel")
    alone = timeline(rules(TORCH), metrics="fuel")
    assert alone.playing.iloc[-1] >= 0.01 > timeline(rules(TORCH), ticks=len(alone) + 1).playing.iloc[-1]
    assert frame.groupby("fuel").size().tolist() == [len(alone)] * 2
    assert frame["fuel.mean"][len(alone) :].tolist() == close(alone.fuel.tolist())


def test_a_value_without_limit_is_exact(rules):
    frame = timeline(rules(MARKET), metrics=["gold", "gold.sd", "gold == 10"], method="exact")
    assert len(frame) == 50 and set(frame.playing) == {1}
    assert frame.gold.tolist() == close(0.75 * frame.tick)
    assert frame["gold.sd"].tolist() == close(np.sqrt(0.1875 * frame.tick))
    assert frame["gold == 10"][19] == close(comb(20, 10) * 0.1875**10)


@pytest.mark.parametrize("stated", [None, "action = 'drink' if me.hp < 8 else 'attack'"])
def test_every_way_agrees_at_best_play_and_with_a_policy(stated, monkeypatch):
    duel = load(FILES / "ironwood.py")
    duel, asked = duel.following(stated) if stated else duel, {"metrics": ["hp", "hp > 0"], "ticks": 60}
    exact = timeline(duel, **asked)
    assert exact["hp > 0"].iloc[-1] == close(solve(duel)["won"].mean)
    sampled = timeline(duel, **asked | {"ticks": 6}, trials=20_000)
    for name in ("playing", "hp"):
        assert (abs(sampled[name] - exact[name][:6]) <= 4.5 * sampled[frames.stderr(name)]).all()
    monkeypatch.setattr(over_time, "SMALL", Budget(states=2))
    assert timeline(duel, **asked | {"ticks": 8}).to_numpy() == close(exact.to_numpy()[:8])
    monkeypatch.setattr(over_time, "BRIEFLY", exact.size)  # which is too brief, so a larger graph is tried
    assert timeline(duel, **asked | {"ticks": 8}).to_numpy() == close(exact.to_numpy()[:8])


def test_best_play_for_a_sum_that_is_also_tracked(rules):
    game = rules("""
        @procedure(maximize="gold")
        def mine():
            gold = 0
            while True:
                die = roll("d6")
                action = choose(["keep", "reroll"])
                gold += die if action == "keep" else roll("d6")
                track(gold=gold)
                if chance(0.1):
                    return {"gold": gold}
    """)
    frame = timeline(game, ticks=4, method="exact")
    assert frame.gold.tolist() == close([4.25 * (1 - 0.9**tick) / 0.1 for tick in range(1, 5)])


def test_what_is_too_large_is_sampled_with_its_error(rules):
    frame = timeline(rules(MARKET), metrics="gold", ticks=30, budget=Budget(states=5, edges=20))
    assert (abs(frame.gold - 0.75 * frame.tick) < 4.5 * frame["gold stderr"]).all()
    assert any("so it was sampled" in note for note in frames.about(frame).notes)


def test_the_long_run_of_monopoly():
    (case,) = (case for case in json.loads((FILES / "public" / "index.json").read_text()) if case["long_run"])
    board = load(FILES / "public" / case["file"])
    frame = timeline(board, metrics=case["statistic"], long_run=True)
    assert frame.to_dict("records") == [{"playing": 1, case["statistic"]: close(case["value"], rel=1e-9)}]
    with pytest.raises(OddsmithError, match=r"never ends.*timeline"):
        sweep(board)


def test_a_sampled_long_run_gives_no_number_for_what_keeps_growing(rules):
    (row,) = timeline(rules(MARKET), long_run=True, trials=200).to_dict("records")
    assert np.isnan(row["gold"])
    assert row["even"] == close(0.5, abs=5 * row["even stderr"])


def test_what_is_certain_stays_so_beside_exploding_dice(rules):
    game = rules(MARKET.replace("1 if chance(0.75) else 0", 'roll("d6!")'))
    frame = timeline(game, metrics=["gold", "gold >= 1", "gold < 900"], ticks=2)
    assert frame.gold.tolist() == close([4.2, 8.4])
    assert set(frame["gold >= 1"]) == {1} and frame["gold < 900"].max() < 1


def test_play_that_has_no_tick(rules):
    frame = timeline(rules(TORCH), {"fuel": [0, 1]}, "fuel == 0", ticks=1)
    assert frame.playing.tolist() == [0, 1]
    assert frame["fuel == 0"].tolist() == close([np.nan, 1 / 3], nan_ok=True)


def test_the_state_of_a_procedure_file_is_tracked_at_each_step(tmp_path):
    text = '[state]\ntick = 0\n[rolls]\nd = "d2"\n[step]\ntick = "tick + d"\n[end]\nwhen = "tick >= 3"'
    (tmp_path / "clock.toml").write_text(text)
    frame = timeline(str(tmp_path / "clock.toml"))
    assert frame.to_dict("list") == {"tick": [1, 2, 3], "playing": [1, 1, 0.25], "tick.mean": [1.5, 3, 3.375]}


def test_a_scene_ends_with_the_prep_that_it_has_left():
    frame = timeline("tote.working", ticks=20, rules={"tote": {"wealth_base": 5}})
    result = solve(tote.Working(wealth_base=5))
    assert frame.prep.iloc[-1] == close(result["prep_left"].mean)
    assert frame.playing.sum() == close(result["tests"].mean)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"metrics": "fule"}, "Did you mean fuel"),
        ({"metrics": "light == 'dark'"}, "never 'dark'"),
        ({"ticks": 0}, "ticks must be"),
        ({"ticks": 3, "long_run": True}, "not both"),
    ],
)
def test_mistakes_are_named(rules, asked, message):
    with pytest.raises(OddsmithError, match=message):
        timeline(rules(TORCH), **asked)


def test_a_procedure_that_tracks_nothing_is_told_how():
    with pytest.raises(OddsmithError, match=r"tracks nothing.*track\(hp=hp\)"):
        timeline("tote.test")


def test_the_chart_has_a_band_for_each_number_and_the_share_still_playing():
    frame = Timeline.of(tote.Working(), metrics=["prep", "difficulty.p75"], ticks=8).with_bands().frame()
    prep, difficulty, playing = plan(frame, Chart()).panels
    assert [end.number for end in prep.points[-1].band] == frame[["prep.p10", "prep.p90"]].iloc[-1].tolist()
    assert [end.number for end in difficulty.points[-1].band] == [frame[f"difficulty.p{n}"][7] for n in (25, 75)]
    assert [point.cell.number for point in playing.points] == frame.playing.tolist()


def test_a_figure_asks_for_a_timeline(tmp_path):
    figure = 'title = "Prep"\nprocedure = "tote.working"\nask = "timeline"\nmetric = "prep"\nticks = 5'
    (tmp_path / "book.toml").write_text(f"[[figure]]\n{figure}\nwith = {{ spend = 'never', stag = 2 }}")
    report(tmp_path / "book.toml", out=tmp_path / "out")
    page = (tmp_path / "out" / "index.html").read_text()
    prep = solve(tote.Preparation(stag=2))["prep"].mean
    assert f"goes from {prep:.2f} to {prep:.2f}" in page
    assert "oddsmith timeline tote.working stag=2 spend=never --metric prep --ticks 5" in page
