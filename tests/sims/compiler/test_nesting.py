"""One duel in the ways that designers write it: the same odds, from about the same graph."""

from functools import cache
from textwrap import indent

import pytest

from sims import load, solve, tote
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Roll

BLOW = 'if roll("d20") >= 11:\n    foe -= roll("d4")\n'
ROUNDS = {
    "nested": BLOW + 'if foe > 0:\n    if roll("d20") >= 14:\n        hero -= roll("d6")',
    "and": BLOW + 'if foe > 0 and roll("d20") >= 14:\n    hero -= roll("d6")',
    "the roll first": BLOW + 'if roll("d20") >= 14 and foe > 0:\n    hero -= roll("d6")',
    "continue": BLOW + 'if foe <= 0 or roll("d20") < 14:\n    continue\nhero -= roll("d6")',
    "damage first": BLOW + 'harm = roll("d6")\nif foe > 0 and roll("d20") >= 14:\n    hero -= harm',
    "all dice first": 'harm, hit = roll("d6"), roll("d20")\n' + BLOW + "if foe > 0 and hit >= 14:\n    hero -= harm",
    "elif": BLOW
    + 'hit = roll("d20")\nif foe > 0 and hit == 20:\n    hero -= roll("d6")\n'
    + 'elif foe > 0 and hit >= 14:\n    hero -= roll("d6")',
}


@cache
def wins(hero, foe):
    if foe <= 0 or hero <= 0:
        return float(foe <= 0)

    def struck(foe):
        return sum(wins(hero - harm, foe) for harm in range(1, 7)) / 6

    hit = sum(1 if harm >= foe else 0.65 * wins(hero, foe - harm) + 0.35 * struck(foe - harm) for harm in range(1, 5))
    return (0.5 * hit / 4 + 0.5 * 0.35 * struck(foe)) / (1 - 0.5 * 0.65)


def solved(folder, body, heading="@procedure"):
    (file := folder / "duel.py").write_text(
        f"{heading}\ndef duel(hero=20, foe=20):\n    while hero > 0 and foe > 0:\n{indent(body, ' ' * 8)}\n"
        "    return {'won': foe <= 0}\n"
    )
    return solve(load(file))


@pytest.mark.parametrize("form", ROUNDS)
def test_a_blow_in_return_is_one_roll_however_it_is_written(tmp_path, form):
    result = solved(tmp_path, ROUNDS[form])
    assert result["won"].mean == pytest.approx(wins(20, 20), rel=1e-12)
    assert len(result._source.solution(frozenset(), frozenset()).graph) <= 2 * 20 * 20 + 3


def test_a_roll_that_a_player_has_seen_is_not_put_off(tmp_path):
    """One who sees the die always picks the side that it favours. One who does not would win half the time."""
    body = (
        'high = roll("d6") >= 4\nside = choose([True, False])\n'
        'if hero + roll("d2") > 21:\n    foe, hero = (0, hero) if side == high else (foe, 0)'
    )
    assert solved(tmp_path, body, '@procedure(maximize="won")')["won"].mean == 1


def test_a_roll_that_sets_an_inner_loop_up_is_solved_with_it():
    model = tote.Wealth().compiled().model(Wanted(frozenset(tote.Wealth().compiled().ends)))
    (roll,) = (one for one in walk(model.body) if isinstance(one, Roll))
    assert roll.table.solved


def test_a_roll_whose_guard_reads_both_sides_of_a_branch(tmp_path):
    body = (
        'harm = roll("d3")\nif foe > 1:\n    y = roll("d2")\nelse:\n'
        "    y = max(pick([0, 1, 3]) for _ in range(min(hero, 3)))\n"
        "if y > 1:\n    foe -= 1\nelif foe > 1:\n    hero -= harm"
    )

    @cache
    def chance(hero, foe):
        if hero <= 0 or foe == 1:
            return float(hero > 0)
        return chance(hero, foe - 1) / 2 + sum(chance(hero - harm, foe) for harm in (1, 2, 3)) / 6

    assert solved(tmp_path, body)["won"].mean == pytest.approx(chance(20, 20), rel=1e-12)
