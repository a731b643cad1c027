"""The share of each option, against games that can be worked out by hand."""

import pytest

from sims import load
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.policies.usage import Usage

# A first roll of 4 or more is kept. With the second there is no choice.
REROLL = """
@procedure(maximize="face")
def game():
    for left in (1, 0):
        face = roll("d6")
        move = choose(["keep", "again", "give up"] if left else ["keep"])
        if move != "again":
            return {"face": face if move == "keep" else 0}
    return {"face": 0}
"""
# Both sides show 1 twice as often as 2.
MATCHING = """
@procedure(maximize="coins")
def game():
    mine, theirs = choose_together([1, 2], [1, 2])
    return {"coins": mine if mine == theirs else 0}
"""


def shares(tmp_path, rules, most=12):
    (file := tmp_path / "game.py").write_text(rules)
    return Usage(Strategy.of(load(str(file)), Budget())).shares(most)


def test_only_real_choices_count_and_an_option_that_is_never_taken_is_listed(tmp_path):
    assert shares(tmp_path, REROLL) == {"move": pytest.approx({"keep": 0.5, "again": 0.5, "give up": 0})}
    assert shares(tmp_path, REROLL, most=2) == {}


def test_each_side_of_a_secret_choice_has_its_mix(tmp_path):
    mix = pytest.approx({1: 2 / 3, 2: 1 / 3})
    assert shares(tmp_path, MATCHING) == {"mine": mix, "opponent.theirs": mix}
