"""A draw's table and its throw tell the same story."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from sims.dice import Draw, certain, die, joint
from sims.errors import TooLarge
from sims.rows import tuples
from tests.making import scripted


def rows(draw):
    return dict(zip(tuples(draw.outcomes.values(), len(draw)), draw.chances.tolist(), strict=True))


@pytest.mark.parametrize(
    ("draw", "sizes"),
    [
        (certain({"hours": 2, "lost": True}), []),
        (die(6).map(lambda face: face // 2), [6]),
        (die(6).map(lambda face: {"hit": face > 4, "cost": 1}), [6]),
        (joint(a=die(2), b=die(3), c=die(4)), [2, 3, 4]),
        (joint(pair=joint(a=die(3), b=die(4)), c=die(2)).map(lambda r: r.pair.a * r.c - r.pair.b), [3, 4, 2]),
    ],
)
def test_the_table_lists_every_throw(draw, sizes):
    scripts = list(product(*[range(1, sides + 1) for sides in sizes]))
    thrown = [draw.throw(scripted(script)) for script in scripts]
    seen = Counter(tuple(outcome[name] for name in draw.outcomes) for outcome in thrown)
    assert len(draw) == len(seen)
    assert rows(draw) == pytest.approx({outcome: times / len(scripts) for outcome, times in seen.items()})


def test_impossible_outcomes_are_left_out():
    assert rows(Draw({"value": np.arange(3)}, np.array([0.25, 0, 0.75]), None)) == {(0,): 0.25, (2,): 0.75}


def test_joint_fields_are_named_after_their_draws():
    assert list(joint(a=die(2), b=certain({"x": 1, "y": 2})).outcomes) == ["a", "b.x", "b.y"]


def test_too_many_joint_outcomes_are_refused():
    with pytest.raises(TooLarge, match="1,000,000,000 outcomes"):
        joint(a=die(1000), b=die(1000), c=die(1000))
