"""A turn that adds up points, inside a longer game: it is pushed round by round, or searched if that is quicker."""

import pytest

from sims import solve
from sims.engine.exact.solving import tables
from tests.making import game_from_text

RULES = """
def turn():
    bag, points = deck({{"gem": 4, "skull": 1}}), 0
    while {} == "gem":
        points += roll("d2")
    return points

@procedure
def play():
    purse = 0
    for _ in range(5):
        purse = turn() + purse % 2
    return {{"points": purse}}
"""


@pytest.mark.parametrize(("draw", "is_searched"), [("bag.draw()", True), ("pick({'gem': 2, 'skull': 1})", False)])
def test_a_turn_that_is_slow_to_push_is_searched_if_its_points_prove_to_have_a_bound(draw, is_searched, monkeypatch):
    def points(name):
        return solve(game_from_text(name, RULES.format(draw)).procedure("play")())["points"]

    pushed, pushes, wanted = tables.pushed, [], points("first.py")
    monkeypatch.setattr(tables, "BRIEF_PUSH", 1)
    monkeypatch.setattr(tables, "pushed", lambda *given: pushes.append(given[-1].outcomes) or pushed(*given))
    found = points("second.py")
    assert (found.mean, found.sd) == pytest.approx((wanted.mean, wanted.sd), rel=1e-12)
    # Two gems of 1.5 points each; and the purse is as likely odd as even once any of four turns has had a gem.
    assert found.mean == pytest.approx(3 + (1 - (5 if is_searched else 3) ** -4) / 2, rel=1e-12)
    assert (set(pushes) == {1}) == is_searched
