"""Two large pools that are compared place by place."""

import operator
from collections import Counter
from itertools import product

import pytest

from sims import load, solve
from tests.making import game_from_text


def solved(text):
    return solve(game_from_text("pools.py", text).procedure("pools")())


def sorted_throws(dice, sides):
    ways = Counter(tuple(sorted(faces, reverse=True)) for faces in product(range(1, sides + 1), repeat=dice))
    return [(faces, count / sides**dice) for faces, count in ways.items()]


@pytest.mark.parametrize(
    "test",
    [
        "a > b",
        "a >= b",
        "a < b",
        "a + 2 <= b",
        "2 * a > 3 * b",
        "a == b",
        "a + b > 11",
        "max(a, 4) > b",
        "a % 3 > b % 4",
    ],
)
@pytest.mark.parametrize("order", ["", "[::-1]"])
def test_any_test_of_two_dice_is_counted_rightly(test, order):
    result = solved(f"""
@procedure
def pools():
    return {{"wins": sum({test} for a, b in zip(pool("3d10"), pool("2d9"){order}))}}
""")
    passes, expected = eval(f"lambda a, b: {test}"), Counter()
    for (ours, chance), (theirs, other) in product(sorted_throws(3, 10), sorted_throws(2, 9)):
        expected[sum(map(passes, ours, theirs[::-1] if order else theirs))] += chance * other
    assert dict(zip(result["wins"].values, result["wins"].probabilities, strict=True)) == pytest.approx(expected)


def battle(red, blue, hits_of):
    """The attacker's chance, when each round costs the loser of each pair one army."""
    chances = {}
    for ours, theirs in product(range(red + 1), range(blue + 1)):
        chances[ours, theirs] = float(ours > 0)
        if ours and theirs:
            throws = product(sorted_throws(min(ours, 3), 10), sorted_throws(min(theirs, 2), 10))
            outcomes = ((hits_of(a, b), chance * other) for (a, chance), (b, other) in throws)
            chances[ours, theirs] = sum(
                chance * chances[max(ours - lost, 0), max(theirs - won, 0)] for (won, lost), chance in outcomes
            )
    return chances[red, blue]


def test_pools_of_many_faces_may_have_sizes_that_only_the_loop_bounds():
    result = solved("""
@procedure
def pools(red=4, blue=3):
    while red > 0 and blue > 0:
        ours = 3 if red >= 3 else red
        for a, b in zip(pool(f"{ours}d10"), pool(f"{2 if blue >= 2 else 1}d10")):
            if a > b:
                blue -= 1
            else:
                red -= 1
    return {"won": red > 0}
""")
    expected = battle(4, 3, lambda a, b: (sum(map(operator.gt, a, b)), sum(map(operator.le, a, b))))
    assert result["won"].mean == pytest.approx(expected)


TOML = """
[state]
red = {red}
blue = {blue}
[rolls]
r = "(min(red, {ours}))d10"
b = "(min(blue, {theirs}))d10"
[step]
hits = "{hits}"
blue = "max(0, blue - hits)"
red = "max(0, red - {places} + hits)"
[end]
when = "red == 0 or blue == 0"
[metrics]
won = "red > 0"
"""


def as_toml(folder, places, **numbers):
    hits = " + ".join(f"(highest(r, {place + 1}) > highest(b, {place + 1}))" for place in range(places))
    (file := folder / "battle.toml").write_text(TOML.format(hits=hits, places=places, **numbers))
    return load(file)


def test_a_die_that_a_pool_lacks_counts_as_0(tmp_path):
    def hits_of(a, b):
        hits = sum(map(operator.gt, (*a, 0, 0), (*b, 0, 0)[:3]))
        return hits, 3 - hits

    game = as_toml(tmp_path, 3, red=6, blue=3, ours=3, theirs=2)
    assert solve(game)["won"].mean == pytest.approx(battle(6, 3, hits_of))


def test_eight_dice_against_seven_are_one_small_table(tmp_path):
    result = solve(as_toml(tmp_path, 4, red=150, blue=150, ours=8, theirs=7))
    assert 0.099 < result["won"].mean < 0.103  # as 100,000 trials have it
    assert [len(one.graph) < 6000 for one in result._source._solutions.values()] == [True]
