"""Counts that grow or start again, such as streaks, are carried only as far as the rules can tell them apart."""

import random

import pytest

from sims import solve
from sims.compiler.simplify import pipeline
from tests.making import game_from_text


def solved(text):
    return solve(game_from_text("streak.py", text).procedure("streak")())


def test_a_streak_that_gives_a_bonus_has_few_values():
    result = solved("""
@procedure
def streak():
    stars, wins, games = 0, 0, 0
    while stars < 500:
        games += 1
        wins = wins + 1 if chance(0.5) else 0
        stars += 2 if wins >= 3 else 1 if wins else 0
    return {"games": games}
""")
    assert result["games"].mean == pytest.approx(500 / (1 / 2 + 1 / 8), rel=0.002)
    assert [len(one.graph) < 1600 for one in result._source._solutions.values()] == [True]


def game_of_streaks(seed):
    rng = random.Random(seed)

    def line():
        a, b, mark = *rng.sample("xy", 2), rng.randint(-3, 4)
        return rng.choice(
            [
                f"{a} = {a} + {rng.choice([1, 1, -1, 2])} if chance(0.5) else {rng.randint(-1, 2)}",
                f"{a} = {rng.choice(['min', 'max'])}({a}, {b} + {rng.randint(-1, 1)})",
                f"{a} = {rng.choice([0, b, f'{a} - 1'])} if {a} {rng.choice(['>=', '==', '<'])} {mark} else {a}",
                f"gold += {rng.choice([a, 'max(x, y)', 'min(x, y)'])} {rng.choice(['>=', '==', '<'])} {mark}",
                f"gold += {rng.choice(['min', 'max'])}({a}, {mark}) * chance(0.5)",
            ]
        )

    lines = "".join(f"        {line()}\n" for _ in range(rng.randint(2, 4)))
    return f"""
@procedure
def streak():
    x, y, gold = 0, 0, 0
    for _ in range(9):
        x = x + 1 if roll("d3") > 1 else 0
{lines}    return {{"gold": gold, "long": {rng.choice("xy")} >= {rng.randint(1, 4)}}}
"""


@pytest.mark.parametrize("seed", range(30))
def test_it_changes_no_answer(seed, monkeypatch):
    def answers(text):
        result = solved(text)
        return [result.statistic(name).value for name in ("long", "gold", "gold.sd")]

    found = answers(text := game_of_streaks(seed))
    monkeypatch.setattr(pipeline, "saturated", lambda program: program)
    assert found == pytest.approx(answers(f"{text}# again"), abs=1e-9)
