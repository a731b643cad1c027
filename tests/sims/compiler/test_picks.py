"""A pick from whichever of several fixed tables play has come to is one roll."""

import pytest

from sims import OddsmithError, simulate, solve
from sims.engine.model.blocks import walk
from sims.engine.model.program import Pick
from tests.fuzzing.agreement import check
from tests.making import game_from_text

WALK = """
doors = {tables}

@procedure
def play(n=2, k=1, p=0.5):
    thief, guard, met = {first}, {first}, 0
    for _ in range(n + 2):
        thief = pick(doors[thief])
        if chance(p):
            guard = pick(doors[guard])
        met += thief == guard
    return {{"met": met, "home": thief == {first}}}
"""
TABLES = {
    "rooms": '{"hall": ["yard", "crypt", "yard"], "yard": ["hall"], "crypt": ["yard", "vault"], "vault": ["hall"]}',
    "weights": '{"hall": {"hall": 1, "yard": 0.5}, "yard": {"hall": 0, "yard": 2, "crypt": 1}, "crypt": {"hall": 1}}',
    "mixed": '{"hall": ("yard", "crypt"), "yard": {"crypt": 3, "hall": 1}, "crypt": ["crypt", "hall", "hall"]}',
    "numbers": "[[1, 2], [0, 2, 3], [3], [0, 0, 1, 3]]",
    "places": "{(0, 0): [(0, 1), (1, 0)], (0, 1): [(0, 0)], (1, 0): [(0, 0), (0, 1), (1, 0)]}",
}
STARTS = {"numbers": "0", "places": "(0, 0)"}


def walking(tables, first=None):
    return WALK.format(tables=tables, first=first or '"hall"')


@pytest.mark.parametrize("kind", TABLES)
def test_it_agrees_with_plain_python_and_has_one_roll_for_each_pick(kind):
    rules = walking(TABLES[kind], STARTS.get(kind))
    assert check(rules, {"n": 1, "k": 1, "p": 0.5}) == "agreed"
    body = game_from_text("walk.py", rules).procedure("play")().compiled().play
    assert sum(isinstance(one, Pick) for one in walk(body)) == 3


@pytest.mark.parametrize(
    ("crypt", "message"), [("[]", "nothing to pick"), ('{"hall": 0}', "nothing to pick"), ('{"hall": -1}', "below 0")]
)
@pytest.mark.parametrize("ask", [solve, simulate])
def test_a_faulty_table_is_an_error_only_if_play_comes_to_it(crypt, message, ask):
    tables = '{{"hall": ["yard", "hall"], "yard": ["hall", {}], "crypt": {}}}'
    faulty = game_from_text("walk.py", walking(tables.format('"crypt"', crypt))).procedure("play")()
    with pytest.raises(OddsmithError, match=message):
        ask(faulty).statistic("met")
    safe = game_from_text("walk.py", walking(tables.format('"yard"', crypt))).procedure("play")()
    assert ask(safe)["home"].mean == pytest.approx(0.5, abs=0.01)


def test_two_names_are_equal_by_their_words_and_not_by_their_places():
    rules = """
@procedure
def play():
    return {"same": pick(["ace", "king", None, "jack"]) == pick(["jack", "queen", "ace", "ace", None])}
"""
    assert solve(game_from_text("snap.py", rules).procedure("play")())["same"].mean == pytest.approx(4 / 20)
