"""One play of a rule file, told line by line."""

import pytest

from sims import load, trace
from sims.dice.hand import Hand
from sims.engine.sample.trace import narrated
from sims.errors import OddsmithError
from tests.making import scripted

DUEL = """
def attack(target):
    if roll("d20") >= 11:
        target.hp -= roll("2d6")

@procedure
def duel():
    foe, rounds = record(hp=12), 0
    while foe.hp > 0:
        rounds += 1
        attack(foe)
    return {"rounds": rounds, "how": "cleanly" if foe.hp == 0 else "messily"}
"""

PIG = """
@procedure(maximize="banked")
def turn():
    held = 0
    while held < 40:
        action = choose(["stop", "go"])
        if action == "stop":
            break
        die = roll("d6")
        if die == 1:
            return {"banked": 0}
        held += die
    return {"banked": held}
"""


@pytest.fixture
def rules(tmp_path):
    def written(text):
        (tmp_path / "game.py").write_text(text)
        return load(tmp_path / "game.py")

    return written


def test_it_throws_only_the_dice_that_play_comes_to(rules):
    script = iter([3, 11, 4, 5, 20, 1, 2])
    play = trace(rules(DUEL), hand=scripted(script))
    assert (play.metrics, play.steps, list(script)) == ({"rounds": 3, "how": "cleanly"}, 3, [])
    (damage,) = [line for line in play.lines if "[4, 5]" in line.text]
    assert (damage.line, damage.depth) == (4, 1)
    assert f"  {damage.text}" in narrated(play)


def test_it_leaves_out_what_a_helper_only_works_out(rules):
    text = """
def hits(dice):
    needed = 4 + len(dice) // 3
    return sum(face >= needed for face in dice)

@procedure
def volley():
    total = 0
    while roll("d4") > 1:
        total += hits(pool("3d6"))
    return {"total": total, "lucky": roll("d2") == 2}
"""
    assert narrated(trace(rules(text), hand=scripted([3, 2, 6, 5, 1, 2]))) == [
        "total = 0",
        "roll('d4') > 1? yes   (1d4 [3])",
        "total = 2   (3d6 [2, 6, 5])",
        "roll('d4') > 1? no   (1d4 [1])",
        "1d2 [2]",
    ]


def test_it_stops_after_so_many_rounds(rules):
    play = trace(rules(DUEL), max_steps=5, hand=Hand(lambda sides: 1))
    assert (play.finished, play.metrics, play.steps) == (False, None, 5)


def test_choices_follow_best_play(rules):
    assert trace(rules(PIG), hand=Hand(lambda sides: 3)).metrics == {"banked": 21}


def test_an_error_in_play_gives_its_line(rules):
    text = '@procedure\ndef play():\n    bag = deck([1])\n    bag.draw(roll("d2") - 1)\n    return {"card": bag.draw()}'
    with pytest.raises(OddsmithError, match="line 5"):
        trace(rules(text), hand=scripted([2]))
