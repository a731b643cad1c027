"""Exploding dice whose excess makes no difference, against a recursion over their faces."""

from functools import cache

import pytest

from analysis import sweep
from sims import load, solve

RULES = """
@procedure
def duel(hp=12):
    a, b = hp, hp
    while True:
        blow = roll("d6!")
        if roll("d6") >= 5:
            blow += roll("{more}")
        armour = roll("d2") - 1 if b > 4 else 0
        b = {left}
        if b <= 0:
            return {{"won": True, "left": b}}
        a -= roll("d4!")
        if a <= 0:
            return {{"won": False, "left": b}}
"""


def exploding(faces):
    return [(faces * times + face, faces ** -(times + 1)) for times in range(26) for face in range(1, faces)]


def by_recursion(hp, left, more):
    blows = [(face, chance * 2 / 3) for face, chance in exploding(6)]
    blows += [(face + other, chance * share / 3) for face, chance in exploding(6) for other, share in more]
    after = eval(f"lambda b, blow, armour, hp: {left}")

    @cache
    def ours(a, b):
        ways = [(after(b, blow, armour * (b > 4), hp), chance / 2) for blow, chance in blows for armour in (0, 1)]
        return sum(chance * (1 if b <= 0 else theirs(a, b)) for b, chance in ways)

    @cache
    def theirs(a, b):
        return sum(chance * ours(a - blow, b) for blow, chance in exploding(4) if blow < a)

    return ours(hp, hp)


@pytest.mark.parametrize(
    "left",
    [
        "b - blow",
        "b - max(blow - armour, 0)",
        "b - 2 * blow + armour",
        "b - 1 if blow == b + 3 else b - blow",
        "min(b + 2 - blow, hp)",
        "b - blow % 9",
    ],
)
def test_a_duel_with_exploding_dice(tmp_path, left):
    (tmp_path / "duel.py").write_text(RULES.format(left=left, more="d2").replace(', "left": b', ""))
    game, expected = load(tmp_path / "duel.py"), [by_recursion(hp, left, [(1, 0.5), (2, 0.5)]) for hp in (7, 12)]
    result = solve(game)
    assert result["won"].mean == pytest.approx(expected[1], rel=1e-12)
    (chain,) = result._source._solutions.values()
    assert chain.graph.degree.max() <= 16
    assert sweep(game, {"hp": [7, 12]}, "won")["won"].tolist() == pytest.approx(expected, rel=1e-12)


def test_an_excess_that_is_read_is_kept_and_so_is_its_tail(tmp_path):
    (tmp_path / "duel.py").write_text(RULES.format(left="b - blow", more="d4!"))
    result = solve(load(tmp_path / "duel.py").replace(hp=1))
    plain, doubled = 6.0**-5, sum(p * q for a, p in exploding(6) for b, q in exploding(4) if a + b > 30)
    assert result["left <= -30"].mean == pytest.approx(plain * 2 / 3 + doubled / 3, rel=1e-9)
    assert 0 < result["left < -1000"].mean < 1e-12


def test_wounds_that_count_up_to_a_parameter(tmp_path):
    (tmp_path / "duel.py").write_text(
        "@procedure\ndef duel(hp=12):\n    a, b = 0, 0\n    while a < hp and b < hp:\n"
        "        b += roll('d6!') + (roll('d2') if roll('d6') >= 5 else 0)\n"
        "        if b < hp:\n            a += roll('d4!')\n    return {'won': b >= hp}\n"
    )
    game = load(tmp_path / "duel.py")
    expected = [by_recursion(hp, "b - blow", [(1, 0.5), (2, 0.5)]) for hp in (7, 12)]
    result = solve(game)
    assert result["won"].mean == pytest.approx(expected[1], rel=1e-12)
    (chain,) = result._source._solutions.values()
    assert chain.graph.degree.max() <= 12
    assert sweep(game, {"hp": [7, 12]}, "won")["won"].tolist() == pytest.approx(expected, rel=1e-12)
