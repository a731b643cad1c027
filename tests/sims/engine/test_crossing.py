"""A few small rolls, listed in every way that they can fall, give what pushing gives."""

import numpy as np
import pytest

from sims.engine.exact.budget import Budget
from sims.engine.exact.search.crossing import crossed
from sims.engine.exact.search.pushing import pushed
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.arithmetic.algebra import add, at_least, divide, equal, select
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.program import Check, Dice, If, Model, Pick, Roll

COUNT = Var("count", "i")
HIT, DAMAGE, SIDE = Var("hit", "i", (1, 6)), Var("damage", "i", (0, 12)), Var("side", "i", (0, 2))
LANDS, SOME = at_least(add(HIT, COUNT), 6), at_least(COUNT, 0)
TO_HIT, TO_WOUND = Roll((HIT,), Dice(("d6",), "a test")), Roll((DAMAGE,), Dice((None, "d4"), "a test"), (COUNT,))
TO_PICK = Pick(SIDE, (1, HIT, 0.5))


def listed(way, body, ends, counts, *limit):
    model = Model({"count": COUNT}, body, {str(at): end for at, end in enumerate(ends)})
    return way(model, {"count": np.array(counts)}, len(counts), Tables().__getitem__, *limit)


@pytest.mark.parametrize(
    ("body", "ends", "counts"),
    [
        ((TO_HIT, TO_WOUND), [at_least(HIT, DAMAGE), 7], [2, 0, 3]),
        ((TO_HIT, TO_PICK), [divide(SIDE, 4), COUNT], [1, 2]),
        ((TO_HIT, If(LANDS, (TO_WOUND,), (TO_PICK,))), [LANDS, select(LANDS, DAMAGE, SIDE)], [0, 1, 3]),
        ((If(SOME, (TO_WOUND,)),), [select(SOME, DAMAGE, -1)], [-2, 2]),
        ((If(SOME, (TO_WOUND, Check(True, str))),), [select(SOME, DAMAGE, -1)], [-1]),
    ],
)
def test_it_gives_what_pushing_gives(body, ends, counts):
    quick, slow = listed(crossed, body, ends, counts, 10_000), listed(pushed, body, ends, counts, Budget())
    assert quick.counts.tolist() == slow.counts.tolist()
    assert [(one.dtype, one.tolist()) for one in quick.columns] == [(one.dtype, one.tolist()) for one in slow.columns]
    assert quick.chances == pytest.approx(slow.chances, rel=1e-13)


@pytest.mark.parametrize(
    ("body", "count", "most"),
    [
        ((TO_HIT, Check(equal(HIT, 3), str)), 1, 100),
        ((TO_HIT, Check(at_least(-1, COUNT), str), TO_WOUND), -1, 100),
        ((Roll((HIT,), Dice(("d6!",), "a test")),), 1, 1000),
        ((TO_HIT, TO_WOUND), 3, 59),
    ],
)
def test_errors_tails_and_many_ways_are_left_to_pushing(body, count, most):
    assert listed(crossed, body, [HIT], [count], most) is None
