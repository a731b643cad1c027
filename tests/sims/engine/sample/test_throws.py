"""Each way of throwing dice for a batch gives every outcome its chance."""

import numpy as np
import pytest
from scipy.stats import chisquare

from sims.dice.notation import parse
from sims.engine.model.arithmetic.algebra import add, multiply
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.program import Dice, Model, Pick, Roll
from sims.engine.sample.lanes.player import Player
from sims.engine.sample.lanes.tables import Layout, WordTable
from sims.rows import merge, take

TRIALS = 400_000


def outcomes(table, keys):
    draw = table.draw(keys)
    return [draw.values], draw.chances


def thrown(body, variables, trials=TRIALS):
    model = Model({}, tuple(body), {one.name: one for one in variables})
    parts = [columns for _, columns in Player(model, outcomes, 10, []).batches(trials, np.random.default_rng(1))]
    columns = {one.name: np.concatenate([part[one.name] for part in parts]) for one in variables}
    return merge(columns, np.ones(trials, int))


def chance(text, values):
    draw = parse(text).draw()
    assert np.isin(values, draw.values).all()
    return draw.chances[draw.values.searchsorted(values)]


def fits(counts, chances):
    return chances.sum() > 0.999 and chisquare(counts, counts.sum() * chances / chances.sum()).pvalue > 0.001


@pytest.mark.parametrize(
    "texts",
    [
        ["d4", "d20", "d6"],
        ["2d3+125", "3d2", "d7-3"],
        ["3d4kh2", "d200-100"],
        ["d[1,1,2]", "d20>=8"],
        ["d300", "d5"],
        ["4d12kh1", "9d3"],
        ["11d8kh1", "20d2"],
    ],
)
def test_rolls_have_their_chances_and_are_independent(texts):
    variables = [Var(text, "i") for text in texts]
    columns, counts = thrown([Roll((one,), Dice((one.name,), "")) for one in variables], variables)
    assert fits(counts, np.prod([chance(text, columns[text]) for text in texts], axis=0))


def test_a_roll_follows_its_keys():
    dice, sides, total = variables = [Var(name, "i") for name in ("dice", "sides", "total")]
    body = [Roll((dice,), Dice(("d3",), "")), Roll((sides,), Dice(("d2*5-3",), ""))]
    columns, counts = thrown([*body, Roll((total,), Dice((None, "d", None), ""), (dice, sides))], variables)
    for count, size in [(count, size) for count in (1, 2, 3) for size in (2, 7)]:
        rows = (columns["dice"] == count) & (columns["sides"] == size)
        assert fits(counts[rows], chance(f"{count}d{size}", take(columns, rows)["total"]))


@pytest.mark.parametrize("other", [1, 2, 3, 0.7, 5000, 2**40])
def test_a_pick_follows_its_weights(other):
    weight, place = variables = [Var("weight", "i"), Var("place", "i")]
    body = [Roll((weight,), Dice((f"(d3-1)*{int(other) + 1}",), "")), Pick(place, (weight, 0, other))]
    columns, counts = thrown(body, variables)
    assert set(columns["place"]) == {0, 2}
    assert fits(counts, np.where(columns["place"], other, columns["weight"]) / (columns["weight"] + other) / 3)


@pytest.mark.parametrize("each", [1, 30])
@pytest.mark.parametrize("kinds", [2, 9, 10, 18])
def test_a_pick_from_a_deck_of_many_kinds_follows_their_counts(kinds, each):
    extra, place = variables = [Var("extra", "i"), Var("place", "i")]
    weights = [add(multiply(extra, at % 3), each + at % 2) for at in range(kinds)]
    columns, counts = thrown([Roll((extra,), Dice(("d2-1",), "")), Pick(place, tuple(weights))], variables)
    cards = np.array([[more * (at % 3) + each + at % 2 for at in range(kinds)] for more in (0, 1)])
    assert fits(counts, (cards / cards.sum(axis=1, keepdims=True))[columns["extra"], columns["place"]] / 2)


@pytest.mark.parametrize("size", [2, 3, 16, 100, 1000])
@pytest.mark.parametrize("skew", [0, 1, 30])
def test_an_alias_table_rounds_no_chance(size, skew):
    chances, table = np.random.default_rng(size).random(size) ** skew, WordTable()
    first, power = divmod(Layout(["i"]).alias_table(table, [np.arange(size)], chances), 64)
    thresholds, own, other = table.array[first : first + 3 * 2**power].reshape(-1, 3).T
    shares = np.minimum(thresholds / 2**62, 1)
    found = np.bincount(own, shares, size) + np.bincount(other, 1 - shares, size)
    assert found / 2**power == pytest.approx(chances / chances.sum(), rel=1e-12, abs=1e-17)


@pytest.mark.parametrize("others", [0, 13])
def test_dice_that_do_not_divide_the_random_bits_are_fair(others):
    """If no random number were left out, half of the faces would be a fiftieth likelier than the rest."""
    variables = [Var(f"die {number}", "i") for number in range(others + 1)]
    body = [Roll((one,), Dice(("d1272",), "")) for one in variables]
    assert fits(thrown(body, variables[-1:], 6_000_000)[1], np.full(1272, 1 / 1272))
