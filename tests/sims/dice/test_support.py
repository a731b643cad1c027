"""What is possible beyond the end of a table, against plain sets."""

import math
import operator
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sims.dice import die, joint, total
from sims.dice.notation import parse

FAR = 400  # the sets below are whole up to here, and are compared well inside that


@pytest.mark.parametrize(
    ("text", "least", "greatest", "possible", "impossible"),
    [
        ("d6!", 1, math.inf, [131, 10**12 + 1], [0, 6, 126, 6 * 10**9, 1.5]),
        ("1000d6", 1000, 6000, [1000, 4500, 6000], [999, 6001]),
        ("2000d[0,2,7]", 0, 14000, [2, 13995], [1, 3, 5, 13999]),
        ("10000d2kh1", 1, 2, [1], [0]),
        ("(d6!)>130", 0, 1, [0, 1], []),
        ("(1000d6)>=5900", 0, 1, [1], []),
        ("{3d6!!}>=500", 0, 3, [3], [4]),
        ("{d8!,d6!}kh1", 1, math.inf, [6, 1002], [24, 2400]),
        ("4d6!!kh1", 1, math.inf, [1001], [1002]),
        ("2*d6!-2*d4!", -math.inf, math.inf, [-2000, 2000], [-2001, 2001]),
        ("floor(d[2,8]!/2)", 1, math.inf, [1001], [1002]),
        ("d6!%1000", 1, 999, [996], []),
        ("10d10xcs>=8", 0, math.inf, [500], [-1]),
        ("4d6xdl1", 3, math.inf, [5000], [2]),
        ("d6!/2", 0.5, math.inf, [500.5], [0.25]),
    ],
)
def test_cut_tables(text, least, greatest, possible, impossible):
    draw = parse(text).draw()
    support = draw.support
    assert (support.least, support.greatest) == (least if "%" not in text else 0, greatest)
    assert support.allows(possible).all()
    assert not support.allows(impossible).any()
    assert support.allows(draw.values).all()
    assert draw.cut[-1] or greatest == draw.values[-1]
    assert draw.cut[0] or support.least == draw.values[0]


@pytest.mark.parametrize(
    "text", ["3d6", "100d20", "(d6!)>=6", "min(d6!,10)", "(d6!)=600", "d6!%6", "4d6xkh3", "{5d6!!}>=8", "5d10x1cs>=8"]
)
def test_a_table_that_has_every_possible_value_is_not_cut(text):
    draw = parse(text).draw()
    assert draw.cut is None
    assert draw.support.between(-10_000, 10_000).tolist() == draw.values.tolist()


def test_the_marks_are_carried():
    exploding = parse("d6!").draw()
    assert exploding.values[exploding.cut].tolist() == [exploding.values.max()]
    assert exploding.map(lambda value: value > 6).cut.tolist() == [False, True]
    assert joint(a=die(2), b=exploding).cut.sum() == 2
    assert total(2, exploding).support.greatest == math.inf
    assert total(10_000, die(2)).cut[[0, -1]].all()
    assert parse("3d6").pool(highest=[1]).cut is None


@st.composite
def exploding(draw):
    sides = draw(st.lists(st.integers(-7, 9), min_size=2, max_size=4, unique=True))
    again = sides[: draw(st.integers(1, len(sides) - 1))]
    totals = new = set(sides) - set(again)
    while new := {value + face for value in new for face in again if abs(value + face) <= FAR} - totals:
        totals = totals | new
    return f"d{sides}" + "".join(f"! ={face}" for face in again), totals


OPERATIONS = {
    "({})+({})": operator.add,
    "({})-({})": operator.sub,
    "max({},{})": max,
    "min({},{})": min,
    "({})=({})+3": lambda a, b: a == b + 3,
    "({})>=({})": operator.ge,
}
WITH_A_NUMBER = {"({})*{}": operator.mul, "({})//{}": operator.floordiv, "mod({},{})": operator.mod}
WITH_A_NUMBER |= {"abs({}+{})": lambda a, b: abs(a + b), "({})+{}": operator.add}


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(exploding(), exploding(), st.sampled_from(list(OPERATIONS)), st.sampled_from(list(WITH_A_NUMBER)), st.data())
def test_supports_agree_with_sets(one, other, outer, inner, data):
    number = data.draw(st.sampled_from([-3, -2, 1, 2, 3]))
    left = {WITH_A_NUMBER[inner](value, number) for value in one[1]}
    expected = {OPERATIONS[outer](a, b) for a, b in product(left, other[1])}
    support = parse(outer.format(inner.format(one[0], number), other[0])).support()
    assert support.exact
    assert support.between(-60, 60).tolist() == sorted(int(value) for value in expected if abs(value) <= 60)
    low, high = support.window
    for far, step in ((high + np.arange(1, 50), support.period), (low - np.arange(1, 50), -support.period)):
        assert (support.allows(far) == support.allows(far + step)).all()
