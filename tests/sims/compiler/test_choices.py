"""Choices among subsets and among the numbers of a range, which are not lowered one option at a time."""

from functools import cache

import pytest

from sims import OddsmithError, load, solve, trace
from sims.compiler.lower import subsets
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.decisions import decisions
from tests.making import game_from_text


def game(text):
    return game_from_text("game.py", text).procedure("play")()


HAND = """
def fits(some, total):
    return len(some) > 0 and all(die != 2 or some.count(die) > 1 for die in some) and sum(some) <= total

def spread(some):
    counts = [0] * 6
    for die in range(6):
        counts[die] = some.count(die)
    return max(counts)

def in_pairs(some):
    for die in some:
        if die > 1 and some.count(die) < 2:
            return False
    return len(some) > 0

def noted(some, notes):
    notes[0] += 1
    return notes[0] % 7 == len(some)

@procedure(maximize="score")
def play():
    hand = [5, 4, 4, 3, 2, 2, 1]
    hand.remove(roll("d4"))
    total = roll("2d4")
    {ways}
    if not ways:
        return dict(score=0)
    kept = choose(ways)
    return dict(score=len(kept) * 10 + sum(kept))
"""
WAYS = [
    "ways = [some for some in subsets(hand) if sum(some) == total]",
    "ways = [some for some in subsets(hand) if some if max(some) < total and len(some) < 3]",
    "ways = [some for some in subsets(hand) if fits(some, total)]",
    "ways = [some for some in subsets(hand) if len(some) == 2 and some[0] - some[1] == total - 2]",
    "ways = [some for some in subsets(hand) if some and total // len(some) == 2]",
    "ways = [some for some in subsets(hand) if spread(some) == 2 and sum(some) < total + 4]",
    "notes = [0]; ways = [some for some in subsets([6, 5, 4, 3, 2]) if noted(some, notes) and sum(some) < total]",
    "ways = [some for some in subsets(hand) if in_pairs(some) and sum(some) <= total]",
    "ways = [some + [1] for some in subsets(hand) if sum(some) == total + 1]",
    "ways = [[1]] if any(sum(some) == 2 * total for some in subsets(hand) if 1 not in some) else []",
    "ways = [[1]] if all(sum(some) != 2 * total + 3 for some in subsets(hand)) else []",
    "ways = []\n    for some in subsets(hand):\n        if sum(some) == total:\n            ways.append(some)",
    "parts = subsets(hand)\n    ways = [some for some in parts if sum(some) == total]\n"
    "    if total == 3:\n        for some in [one for one in parts if len(one) == 1]:\n            some.append(1)",
]


@pytest.mark.parametrize("ways", WAYS)
def test_subsets_that_are_sifted_together_are_those_that_pass_one_by_one(ways, monkeypatch):
    together = solve(game(HAND.format(ways=ways)))["score"].mean
    monkeypatch.setattr(subsets, "FEW", 10**6)
    assert 0 < together == pytest.approx(solve(game(HAND.format(ways=ways) + "# again"))["score"].mean, rel=1e-12)


def test_a_test_that_goes_wrong_for_one_subset_is_an_error():
    with pytest.raises(OddsmithError, match="empty list"):
        solve(game(HAND.format(ways="ways = [some for some in subsets(hand) if max(some) < total]")))


STAKES = """
@procedure(maximize="won")
def play(purse=20, goal=90):
    for _ in range(3):
        stake = choose({options})
        purse += stake if chance(0.4) else -stake
    return dict(won=purse >= goal)
"""


@pytest.mark.parametrize(
    "options", ["range(purse + 1)", "range(purse, -1, -3)", "range(purse // 2, purse + 1)", "range(min(purse, 9) + 1)"]
)
def test_best_play_in_a_range_takes_only_its_open_numbers(options):
    @cache
    def won(purse, left):
        if not left:
            return purse >= 45
        stakes = eval(options, {"purse": purse})
        return max(0.4 * won(purse + stake, left - 1) + 0.6 * won(purse - stake, left - 1) for stake in stakes)

    assert solve(game(STAKES.format(options=options)).replace(goal=45))["won"].mean == pytest.approx(won(20, 3))


def test_the_numbers_of_a_long_range_are_named_and_traced():
    stakes = game(STAKES.format(options="range(purse + 1)"))
    stake = decisions(stakes)["stake"]
    assert [option.label for option in stake.options][:30] == list(range(30))
    assert (stake.pick <= stake.seen["purse"]).all()
    assert all("purse = -" not in str(trace(stakes, seed=seed)) for seed in range(5))


def test_an_empty_range_has_nothing_to_choose_from():
    with pytest.raises(OddsmithError, match="nothing to choose"):
        solve(game(STAKES.format(options="range(1, purse + 1)")).replace(purse=40))


REROLLS = """
@procedure(maximize="best - cost * rerolls")
def play(cost=0.5):
    best, rerolls = roll("d6"), 0
    while choose(["keep", "reroll"]) == "reroll":
        best, rerolls = roll("d6"), rerolls + 1
    return {"best": best, "rerolls": rerolls}
"""


@pytest.mark.parametrize(("cost", "least_kept"), [(0.1, 6), (0.4, 5), (0.75, 4), (9, 1)])
def test_an_objective_may_price_a_count_without_limit_by_a_parameter(cost, least_kept, tmp_path):
    (path := tmp_path / "rerolls.py").write_text(REROLLS)
    result = solve(load(path).replace(cost=cost), budget=Budget(states=1000))
    assert result["best"].mean == pytest.approx((least_kept + 6) / 2)
    assert result["rerolls"].mean == pytest.approx((least_kept - 1) / (7 - least_kept))


def test_an_objective_may_divide_a_count_without_limit_by_a_parameter(tmp_path):
    (path := tmp_path / "rerolls.py").write_text(REROLLS.replace("cost * rerolls", "rerolls / cost"))
    assert solve(load(path).replace(cost=2.5), budget=Budget(states=1000))["best"].mean == pytest.approx(5.5)
    with pytest.raises(OddsmithError, match="divides by zero"):
        solve(load(path).replace(cost=0))
