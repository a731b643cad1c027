import pytest

from analysis import sweep
from analysis.views.summary import summarise
from sims import load, soulshards


def test_a_note_claims_a_whole_mean_only_where_there_is_one():
    spiral = soulshards.Lost(navigation_dl=12)
    assert "in full" in " ".join(summarise(spiral).notes())
    assert "only bounds" in " ".join(summarise(spiral, given="hours > 24").notes())


def test_a_run_and_a_sweep_agree_on_a_category_that_may_never_be_settled(tmp_path):
    (tmp_path / "maze.toml").write_text("""
state = { room = 0 }
rolls = { door = "d4" }
step = { room = "door if room == 0 else 7 - room" }
end = { when = "room in (1, 2)" }
metrics = { fate = "'free' if room in (1, 3) else 'lost'", free = "room == 1" }
""")
    maze = load(tmp_path / "maze.toml")
    assert ["fate: free", "25.0% to 75.0%"] in [row[:2] for row in summarise(maze).table().rows]
    assert sweep(maze, metrics="fate")["fate == 'free' at_most"][0] == pytest.approx(0.75)
    assert "50.0%, before the condition" in summarise(maze, given="free").notes()[0]


def test_only_what_is_too_large_is_sampled(monkeypatch, tmp_path):
    monkeypatch.setattr("sims.engine.exact.distributions.clocks.MAX_TRANSITIONS", 100)
    monkeypatch.setattr("sims.engine.exact.distributions.transient.MAX_ROWS", 100)
    (tmp_path / "race.toml").write_text(
        '[state]\nn = 0\n[rolls]\na = "d6"\n[step]\nn = "n + 1"\n[totals]\nx = "a"\ny = "a * a % 7"\n'
        '[end]\nwhen = "n == 12"\n'
    )
    summary = summarise(load(tmp_path / "race.toml"), ["x", "x * x > 60 * y"])
    assert summary.how.startswith("partly sampled from 100,000 trials")
    assert [summary.estimates[name]["mean"].method for name in ("x", "x * x > 60 * y")] == ["exact", "sample"]


def test_a_word_that_only_the_cut_tail_could_give_is_not_ruled_out(tmp_path):
    (tmp_path / "size.toml").write_text(
        "[rolls]\ndie = 'd6!'\n[metrics]\nsize = \"'vast' if die > 130 else 'small'\"\n"
    )
    rows = summarise(load(tmp_path / "size.toml"), ["size"]).table().rows
    assert dict(map(tuple, rows)) == {"size: vast": "<0.1%", "size: small": ">99.9%"}
