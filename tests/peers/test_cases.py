"""The peers of the public cases give the published values."""

import pytest

from tests.optional import needs
from tests.peers import numpy_yahtzee
from tests.samples import PUBLIC

VALUES = {case["file"].removesuffix(".py"): case["value"] for case in PUBLIC.values()}


@pytest.mark.parametrize("name", sorted(VALUES.keys() - {"pig", "yahtzee"}))
def test_icepool(name):
    needs("icepool")
    from tests.peers import icepool_cases

    assert float(getattr(icepool_cases, name)()) == pytest.approx(VALUES[name], rel=1e-9)


def test_value_iteration():
    from tests.peers import numba_pig

    assert numba_pig.by_parts() == pytest.approx(VALUES["pig"], rel=1e-9)


def test_the_recursion_for_yahtzee():
    assert numpy_yahtzee.best_mean() == pytest.approx(VALUES["yahtzee"], rel=1e-9)
