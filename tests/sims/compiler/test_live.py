"""`@procedure` on a function of a script or a notebook."""

import linecache
import pickle

import pytest

from analysis import sweep
from sims import OddsmithError, load, solve, tote
from sims.rules import constant, procedure, record, roll, situation, table
from sims.soulshards.checks import one_roll

crit_on = constant(19, "Lowest critical roll.", min=2, max=20)
base_hp = 10
most_hp = 2 * base_hp
monsters = table({"Orc": {"Hit Points": 15}, "Rat": {"Hit Points": 2}})
boss = monsters["Orc"]


def strike(target):
    target.hit_points -= 1 + (roll("d20") >= crit_on)


@procedure
def duel(foe=boss, rounds=situation(3, "Rounds fought.", min=1, max=9)):
    """A short duel"""
    it = record(foe)
    for _ in range(rounds):
        strike(it)
    return {"left": min(it.hit_points, most_hp)}


def test_a_function_brings_what_it_uses():
    one = load(duel)
    cells = {"monsters.Orc.hit_points": 15, "monsters.Rat.hit_points": 2}
    assert one.settings == {"foe": "Orc", "rounds": 3, "crit_on": 19, "base_hp": 10} | cells
    assert (one.name, one.title, one.parameters["crit_on"].high) == ("duel", "A short duel", 20)
    assert pickle.loads(pickle.dumps(one)) == one == load(duel)


def test_a_value_that_has_changed_is_taken_as_it_now_is(monkeypatch):
    monkeypatch.setitem(duel.__globals__, "most_hp", 7)
    assert load(duel).settings["most_hp"] == 7


def test_a_function_within_a_function():
    sides = 8

    @procedure
    def throw(dice=2):
        return {"total": roll(f"{dice}d{sides}")}

    assert load(throw).settings == {"dice": 2, "sides": 8}


def test_cells_of_a_notebook(monkeypatch):
    cells = [
        "from sims.rules import *\nimport random\nneed = constant(4, 'To hit.', max=6)\n",
        "@procedure\ndef shot():\n    return {'hit': roll('d6') >= need}\n",
        "@procedure\ndef wild():\n    return {'hit': random.random()}\n",
    ]
    scope = {"_ih": cells, "__name__": "__main__"}
    for number, cell in enumerate(cells):
        monkeypatch.setitem(linecache.cache, f"<{number}>", (0, None, cell.splitlines(True), f"<{number}>"))
        exec(compile(cell, f"<{number}>", "exec"), scope)
    assert load(scope["shot"]).parameters["need"].about == "To hit."
    with pytest.raises(OddsmithError, match=r"the cell with wild, line 3: .*Chance comes from"):
        load(scope["wild"])
    with pytest.raises(OddsmithError, match="put @procedure above it"):
        load(strike)


def test_every_question_takes_the_function():
    assert solve(duel)["left"].mean == pytest.approx(15 - 3 * 1.1)
    assert sweep(duel, {"foe": "all"}, "left")["left"].tolist() == pytest.approx([11.7, -1.3])


def test_a_function_of_a_built_in_game_is_that_procedure():
    assert load(tote.test) == load("tote.test")
    assert load(one_roll) == load("soulshards.roll")
