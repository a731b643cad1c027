"""A slip that plain Python would pass over, or meet only by luck, is an error that says where and why."""

from textwrap import dedent, indent

import pytest

import sims
from sims import OddsmithError
from tests.making import game_from_text

TOP = """\
foes = table({"Orc": {"hp": 5, "kind": "beast"}, "Wight": {"hp": 9, "kind": "undead"}})
events = table({"1-3": {"gold": 1}, "4-5": {"gold": 9}})
style = constant("bold", "How to fight.", choices=["bold", "careful"])
def hits(bonus):
    total = roll("d20") + bonus
def damage(die):
    if die > 1:
        return die
@procedure
def play(foe=foes["Orc"], time="light", jokers=0):
    me, bag, x = record(hp=5, armour=1), {"gold": 1, "food": 2}, 0
    action = pick(["attack", "defend"])
"""
RARELY = "if chance(1e-9):\n    "


def played(lines, method="exact"):
    rules = TOP + indent(dedent(lines), "    ") + '\n    return {"x": x}\n'
    return sims.evaluate(game_from_text("game.py", rules).procedure("play")(), how=sims.Method(method, 100))["x"].mean


@pytest.mark.parametrize("method", ["exact", "sample"])
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('x = action == "atack"', "line 13: Nothing in these rules is ever 'atack'. Did you mean 'attack'"),
        ('x = "Attack" != action', "Did you mean 'attack'"),
        ('x = action in ["attack", "defned"]', "Did you mean 'defend'"),
        ('x = pick(foes).kind == "undaed"', "Did you mean 'undead'"),
        ('x = foe.kind == "undaed"', "Did you mean 'undead'"),
        ('x = style == "carefull"', "Did you mean 'careful'"),
        ('x = "glod" in bag', "Did you mean 'gold'"),
        ('x = bag.get("fod", 0)', "Did you mean 'food'"),
        ('x = deck({"skull": 2, "star": 3}).draw(2).count("skul")', "Did you mean 'skull'"),
        ('x = roll("d6") == "6"', "is a number, so it is never the word '6'. Write a number without quotes"),
        ('x = roll("d6") == "hit"', "is a number, so it is never the word 'hit'"),
        ("x = action == 1", "action is a word, such as 'attack', so it is never 1"),
        ('x = roll("d6") > "3"', "cannot be put in order"),
        ('x = foe == "Orc"', r"row\.name == 'Orc'"),
        ('x = "Orc" in [pick(foes)]', r"holds rows, not words.*foes\['Orc'\]"),
        ('x = pool("2d6") == 7', r"sum\(…\)"),
        ('x = pool("2d6") >= 7', r"sum\(…\)"),
        ('x = "d6" + 1', r"roll\(…\)"),
        ("x = bag.keys == 3", "add brackets"),
        ("if hits(2):\n    x = 1", "hits gives nothing back"),
        ('x = 1 + damage(roll("d6"))', "gives None if it ends without a return"),
        ("dice = [2, 1]\ndice = dice.sort()", "gives nothing back"),
        (RARELY + "x = me.armor", "line 14: This record has no field 'armor'. Did you mean armour"),
        (RARELY + "me.armor = 3", "line 14: This record has no field 'armor'. Did you mean armour"),
        (RARELY + "me.HP -= 1", "line 14: This record has no field 'HP'. Did you mean hp"),
        (RARELY + 'bag["glod"] += 1', "line 14: This dict has no key 'glod'. Did you mean gold"),
        (RARELY + 'bag["glod"] = 0', "line 14: This dict has no key 'glod'. Did you mean 'gold'"),
        (RARELY + "x = pick(foes)['hp']", "line 14: Write a dot to read"),
        (RARELY + "x = pick(foes).hpp", "line 14: foes has no column 'hpp'. Did you mean hp"),
        ("while chance(0.5):\n    " + RARELY + "    x = me.armor", "line 15: This record has no field 'armor'"),
        ("cards = deck([1, 2])\nwhile chance(0.9):\n    x += cards.draw()", "line 15: The deck is empty"),
        ('die = roll("d6")\nx = events[die].gold', "line 14: events has no row for this number.*Here die = 6"),
        ('die = roll("d3")\nx = [1, 2, 3][die]', "line 14: There is no item at this place.*Here die = 3"),
        ('x = {"attack": 1}[action]', "line 13: This dict has no .*'defend'"),
        ("x = foes[action].hp", "foes has no row called"),
        ('die = roll("d3") - 1\nx = 6 / die', "line 14: This divides by zero.*Here die = 0"),
        ("x = chance(30)", "write 30% as 0.3"),
        ("if chance(0.5):\n    y = 1\nx = y", "y has no value yet"),
        ("dice = pool('3d6')\nfor die in dice:\n    if die < 3:\n        dice.remove(die)", "Go through a copy"),
        ("far = lambda die: die - x\nx = 3\nx = max([1, 2], key=far)", "This lambda reads x, which changes later"),
        ('x = pick([None, 1, 2])', "must be a number in all play, but it can be None"),
        ('if chance(0.5):\n    return {"y": 1}', "Each return must give the same metrics"),
    ],
)  # fmt: skip
def test_a_slip_is_an_error(lines, message, method):
    with pytest.raises(OddsmithError, match=message):
        played(lines, method)


@pytest.mark.parametrize(
    ("lines", "mean"),
    [
        ('x = time == "night"', 0),  # a situation can be set to any word
        ('x = foe.kind == "undead"', 0),
        ('x = action == "flee"', 0),  # as when an option has been taken out for now
        ('x = deck({"joker": jokers, 1: 1, 2: 1}).draw() == "joker"', 0),
        ('x = pick([1, "skull"]) == 1', 0.5),
        ('me.armours = 2\nx = me.armours + me.armour', 3),
        ('bag["fold"] = 2\nx = bag["fold"]', 2),
        ('mood = "calm"\nwhile mood != "clam":\n    x += 1\n    mood = pick(["calm", "clam"])', 2),
    ],
)  # fmt: skip
def test_what_only_looks_like_a_slip_is_played(lines, mean):
    assert played(lines) == pytest.approx(mean)
