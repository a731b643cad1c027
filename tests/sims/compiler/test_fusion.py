"""Battles whose dice depend on the state, in the ways that designers write them: one state for each position."""

from collections import Counter
from functools import cache
from itertools import product
from textwrap import indent

import numpy as np
import pytest

from sims import load, simulate, solve
from sims.engine.exact.solving import tables
from sims.engine.sample.game import QUICK_OUTCOMES
from tests.making import game_from_text

COMPARE = "for x, y in zip(a, d):\n    if x > y:\n        blue -= 1\n    else:\n        red -= 1"
POP = "while a and d:\n    if a.pop() > d.pop():\n        blue -= 1\n    else:\n        red -= 1"
LOSE_ONE = "if x > y:\n    blue -= 1\nelse:\n    red -= 1"


def sorted_pairs(a, d):
    return zip(sorted(a)[::-1], sorted(d)[::-1], strict=False)


def highest(a, d):
    return [(max(a), max(d))]


def as_they_fall(a, d):
    return zip(a, d, strict=False)


ROUNDS = {
    "a comprehension": (
        sorted_pairs,
        'a = sorted([roll("d4") for _ in range(min(red, 3))], reverse=True)\n'
        'd = sorted([roll("d4") for _ in range(min(blue, 2))], reverse=True)\n' + COMPARE,
    ),
    "append": (
        sorted_pairs,
        'a, d = [], []\nfor _ in range(min(red, 3)):\n    a.append(roll("d4"))\n'
        'for _ in range(min(blue, 2)):\n    d.append(roll("d4"))\na.sort(reverse=True)\nd.sort(reverse=True)\n'
        + COMPARE,
    ),
    "pop": (sorted_pairs, 'a, d = sorted(pool(f"{min(red, 3)}d4")), sorted(pool(f"{min(blue, 2)}d4"))\n' + POP),
    "the best of a generator": (
        highest,
        'x = max(roll("d4") for _ in range(min(red, 3)))\ny = max(roll("d4") for _ in range(min(blue, 2)))\n'
        + LOSE_ONE,
    ),
    "the best so far": (
        highest,
        'x = y = 0\nfor _ in range(min(red, 3)):\n    x = max(x, roll("d4"))\n'
        'for _ in range(min(blue, 2)):\n    y = max(y, roll("d4"))\n' + LOSE_ONE,
    ),
    "extra dice": (
        highest,
        'x, y = roll("d4"), roll("d4")\nif red > 1:\n    x = max(x, roll("d4"))\n'
        'if blue > 1:\n    y = max(y, roll("d4"))\nif red > 2:\n    x = max(x, roll("d4"))\n' + LOSE_ONE,
    ),
    "a pair at a time": (
        as_they_fall,
        'for _ in range(min(red, blue, 2)):\n    x, y = roll("d4"), roll("d4")\n' + indent(LOSE_ONE, "    "),
    ),
}


@cache
def wins(pairs, red, blue):
    if not (red and blue):
        return float(red > 0)
    total, attack = 0, min(red, 3)
    throws = list(product(range(4), repeat=attack + min(blue, 2)))
    for dice in throws:
        won = [x > y for x, y in pairs(dice[:attack], dice[attack:])]
        total += wins(pairs, red - won.count(False), blue - won.count(True))
    return total / len(throws)


@pytest.mark.parametrize("form", ROUNDS)
def test_a_round_is_one_table_however_its_dice_are_counted(tmp_path, form):
    pairs, body = ROUNDS[form]
    (file := tmp_path / "battle.py").write_text(
        f"@procedure\ndef battle(red=7, blue=6):\n    while red > 0 and blue > 0:\n{indent(body, ' ' * 8)}\n"
        "    return {'won': red > 0}\n"
    )
    result = solve(load(file))
    assert result["won"].mean == pytest.approx(wins(pairs, 7, 6), rel=1e-12)
    assert len(result._source.solution(frozenset(), frozenset()).graph) <= 7 * 6 + 3


def test_a_loop_over_what_was_rolled_may_never_end(tmp_path):
    (file := tmp_path / "stuck.py").write_text(
        "@procedure\ndef stuck(hp=2):\n    while hp > 0:\n        cut, cap = roll('d4'), roll('d2')\n"
        "        while cut > cap:\n            cut -= cut < 4\n        hp -= cut\n    return {'hp': hp}\n"
    )
    # A 4 never comes down. Of the 8 ways, 2 cut by 2 and 4 cut by 1.
    found = solve(load(file))["hp"]
    assert (found.values.tolist(), found.probabilities) == ([-1, 0], pytest.approx([1 / 8, 1 / 2]))
    assert simulate(load(file), 20_000).never == pytest.approx(3 / 8, abs=0.02)


def test_hits_wounds_and_saves_are_one_roll_for_each_side(tmp_path):
    def battle(name, losses):
        (file := tmp_path / name).write_text(
            'def kept(dice, least):\n    return roll(f"{dice}d6>={least}")\n'
            f"def losses(dice):\n    return {losses}\n@procedure\ndef battle(red=25, blue=24):\n"
            "    while red > 0 and blue > 0:\n        blue = max(0, blue - losses(red))\n"
            "        red = max(0, red - losses(blue))\n    return {'won': red > 0}\n"
        )
        result = solve(load(file))
        return result["won"].mean, len(result._source.solution(frozenset(), frozenset()).graph)

    won, states = battle("in_turn.py", "kept(kept(kept(dice, 4), 4), 5)")
    assert won == pytest.approx(battle("at_once.py", 'roll(f"{dice}d12>=12")')[0], rel=1e-12)
    assert states < 2 * 26 * 25


def test_a_pool_of_unknown_size_that_is_read_as_a_score_and_the_dice_used(tmp_path):
    scoring = """
def scored(dice):
    triples = sum(face for face in (2, 3, 4, 6) if dice.count(face) >= 3)
    return triples + 2 * dice.count(1) + dice.count(5), dice.count(1) + dice.count(5) + 3 * (triples > 0)
"""
    (file := tmp_path / "press.py").write_text(
        f"{scoring}@procedure\ndef press(goal=12):\n    pot, left = 0, 4\n    while pot < goal:\n"
        "        points, used = scored(pool(f'{left}d6'))\n        if points == 0:\n            break\n"
        "        pot, left = pot + points, left - used or 4\n    return {'made': pot >= goal}\n"
    )
    exec(scoring, plain := {})

    @cache
    def makes(pot, left):
        if pot >= 12:
            return 1
        throws = [plain["scored"](dice) for dice in product(range(1, 7), repeat=left)]
        return sum(makes(pot + points, left - used or 4) for points, used in throws if points) / len(throws)

    result = solve(load(file))
    assert result["made"].mean == pytest.approx(makes(0, 4), rel=1e-12)
    assert len(result._source.solution(frozenset(), frozenset()).graph) <= 12 * 4 + 3


def test_a_way_and_a_distance_are_thrown_as_one():
    text = """
@procedure
def maze(size=6):
    place, steps = [size // 2] * 2, 0
    while all(0 < x < size for x in place):
        steps += 1
        place[roll("d2") - 1] += pick([-1, 1])
    return {"steps": steps}
"""
    result = solve(game_from_text("maze.py", text).procedure("maze")())
    line = np.eye(5, k=1) + np.eye(5, k=-1)
    moves = (np.kron(line, np.eye(5)) + np.kron(np.eye(5), line)) / 4
    assert result["steps"].mean == pytest.approx(np.linalg.solve(np.eye(25) - moves, np.ones(25))[12])
    assert [len(one.graph) for one in result._source._solutions.values()] == [27]  # with the start and the end


def test_a_contest_of_exploding_dice_is_one_roll_of_its_margin():
    text = """
@procedure
def duel(hp=9, foe_hp=6):
    while hp > 0 and foe_hp > 0:
        mine, theirs = roll("d6!"), roll("d4!")
        if mine > theirs:
            foe_hp -= mine - theirs
        else:
            hp -= theirs - mine
    return {"won": hp > 0}
"""
    mine, theirs = ({n: sides ** -(n // sides + 1) for n in range(120) if n % sides} for sides in (6, 4))
    margins = Counter()
    for a, b in product(mine, theirs):
        margins[a - b] += mine[a] * theirs[b]
    moving = 1 - margins.pop(0)

    @cache
    def wins(hp, foe_hp):
        if min(hp, foe_hp) <= 0:
            return hp > 0
        return sum(p * wins(hp + min(by, 0), foe_hp - max(by, 0)) for by, p in margins.items()) / moving

    result = solve(game_from_text("duel.py", text).procedure("duel")())
    assert result["won"].mean == pytest.approx(wins(9, 6), rel=1e-12)
    assert [len(one.graph) for one in result._source._solutions.values()] == [9 * 6 + 3]  # with the start and the ends


def test_a_season_of_matches_is_sampled_without_trying_for_one_table_of_it_all(monkeypatch):
    rules = """
@procedure
def play():
    teams = [record(points=0, goals=0, form=0) for _ in range(6)]
    for home in teams:
        for away in teams:
            if home is not away:
                lead = roll(f"{5 + home.form}d6>=5") - roll(f"{5 + away.form}d6>=5")
                home.goals, away.goals = home.goals + lead, away.goals - lead
                home.points += 3 * (lead > 0) + (lead == 0)
                away.points += 3 * (lead < 0) + (lead == 0)
                home.form, away.form = int(lead > 0), int(lead < 0)
    best = max(teams, key=lambda team: (team.points, team.goals))
    return {"first": best is teams[0], "top": best.points}
"""
    monkeypatch.setattr(tables, "pushed", lambda *_: pytest.fail("it tried for a table"))
    assert simulate(game_from_text("season.py", rules).procedure("play")())["first"].mean == pytest.approx(
        1 / 6, abs=0.03
    )


@pytest.mark.parametrize(("dice", "tries_for_a_table"), [("3d6", False), ("d12", True)])
def test_a_table_that_would_cost_more_than_the_trials_is_played_roll_by_roll(monkeypatch, dice, tries_for_a_table):
    rules = f"""
@procedure
def play():
    ours, theirs = [roll("{dice}") for _ in range(7)], [roll("{dice}") for _ in range(7)]
    return {{"lead": sum((a > b) - (a < b) for a, b in zip(sorted(ours), sorted(theirs)))}}
"""
    allowed, pushed = [], tables.pushed
    monkeypatch.setattr(tables, "pushed", lambda *given: allowed.append(given[-1].outcomes) or pushed(*given))
    lead = simulate(game_from_text("scores.py", rules).procedure("play")())["lead"]
    assert lead.mean == pytest.approx(0, abs=4 * lead.stderr)
    assert lead.sd > 4
    assert bool(allowed) == tries_for_a_table
    assert max(allowed, default=0) <= QUICK_OUTCOMES
