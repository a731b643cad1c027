"""The plain way to write a common mechanic is solved exactly, and gives what plain Python gives."""

import re
from pathlib import Path

import pytest

import sims
from tests.fuzzing.agreement import check_solved
from tests.fuzzing.enumeration import enumerated
from tests.making import game_from_text

TEXT = (Path(__file__).parents[2] / "rule_files" / "mechanics.py").read_text("utf-8")
GAME = game_from_text("mechanics.py", TEXT)


@pytest.mark.parametrize("name", re.findall(r"@procedure.*\ndef (\w+)", TEXT))
def test_a_mechanic_is_exact_and_right(name):
    procedure, expected = GAME.procedure(name)(), enumerated(TEXT, name, {}, most=1200)
    assert not expected.errors
    assert expected.unfinished < 0.8
    result = sims.evaluate(procedure)
    check_solved(expected, procedure, result)
    assert result.method == "exact"
    assert sims.trace(procedure).finished


@pytest.mark.parametrize(
    ("name", "metric", "mean"),
    [
        ("first_road", "turns", 36 / 10 + 36 / 5),  # the first of two cards, and then the other
        ("aces_in_a_list", "total", 2.5 / (1 - 1 / 4)),
        ("collecting", "packs", 3 * (1 + 1 / 2 + 1 / 3)),
        ("usage_die", "uses", 8 / 2 + 6 / 2 + 4 / 2),
    ],
)
def test_a_mean_that_is_known(name, metric, mean):
    assert sims.evaluate(GAME.procedure(name)())[metric].mean == pytest.approx(mean)


def test_a_hand_whose_order_is_never_read_has_no_limit_on_its_length():
    rules = """
@procedure
def play():
    hand = []
    while len(hand) < 100:
        hand.append(roll("d2"))
    return {"total": sum(hand)}
"""
    assert sims.solve(game_from_text("long.py", rules).procedure("play")())["total"].mean == pytest.approx(150)
