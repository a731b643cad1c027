"""The audit asks as little as it can. What it leaves out must not change what it says."""

from pathlib import Path

import pytest

from analysis import findings
from analysis.audit.probes import probes
from analysis.audit.review import Look
from analysis.questions.levers import Lever
from sims import load
from sims.engine.exact.budget import Budget

FISHING = """
pike_from = 9
bait_bonus = 1

@procedure
def fish(depth=2, bait=False):
    result = roll("d6") + depth + (bait_bonus if bait else 0)
    return {"catch": metric("pike" if result >= pike_from else "perch", "The fish.", words=["perch", "pike"])}
"""
CLIMB = """
height = 8

@procedure
def climb(cliff=situation(0, "More height.", min=0, max=3, role="obstacle")):
    made = roll("d6") >= height + cliff - 4
    return {
        "made": metric(made, "The top is reached.", better="more"),
        "fame": metric(max(height - %d, 0), "Fame.", better="more"),
    }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_word_that_only_a_nearby_case_shows_is_still_watched():
    Path("game.py").write_text(FISHING)
    procedure = load("game.py")
    (survey,) = (one for one in probes([procedure], []) if one.looks_for == "words")
    look = Look.at(survey)
    assert not look.patterns and not look.grid and look.survey.enough == ["as usual", "depth=5"]
    assert {lever.name for lever in look.survey.levers} == {"pike_from"}
    assert [len(look.under({Lever.of(procedure, "pike_from"): value}).patterns) for value in (11, 12)] == [0, 1]


@pytest.mark.parametrize(("unsung", "fix"), [(5, "height = 7"), (7, "")])
def test_a_change_that_empties_another_statistic_is_no_fix(unsung, fix):
    Path("game.py").write_text(CLIMB % unsung)
    (found,) = findings("game.py", {"cliff": "0..3"}, ["made", "fame"]).query("kind == 'wall'").itertuples()
    assert found.fix.partition("\n")[2] == fix


def test_a_game_past_the_small_budget_still_gets_its_fix(monkeypatch):
    monkeypatch.setattr("analysis.audit.witness.SMALL", Budget(states=1, edges=1))
    monkeypatch.setattr("analysis.audit.survey.TINY", Budget(states=1, edges=1))
    Path("game.py").write_text(CLIMB % 5)
    (found,) = findings("game.py", {"cliff": "0..3"}, "made").query("kind == 'wall'").itertuples()
    assert found.fix.partition("\n")[2] == "height = 7"
