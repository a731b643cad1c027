"""The benchmark reaches into the engine, and is not run with the tests. So a renaming could break it unseen."""

from sims import load
from tests.benchmarks import scaling


def test_growth_is_measured_in_the_states_and_rounds_that_are_stepped():
    *_, states, steps = scaling.measured(load(scaling.GAMES / "caravan.py").replace(days=100))
    assert states > 1000
    assert steps == 100
