"""The crowd's binomial draws, and its queues."""

import numpy as np
import pytest
from scipy.stats import binom, chisquare

from sims import load, solve
from sims.engine.exact.budget import Budget
from sims.engine.kernels.arrays import Int64s
from sims.engine.kernels.kernel import Kernel
from sims.engine.plan import Result
from sims.engine.results.endings import HORIZON
from sims.engine.sample import multinomial
from sims.engine.sample.sampler import Sampled
from sims.engine.sample.variates import binomial
from tests.samples import rule_file


@Kernel
def fill(drawn: Int64s, trials: int, chance: float) -> None:
    place = 0
    for row in range(len(drawn)):
        drawn[row], place = binomial(trials, chance, place)


@pytest.mark.parametrize(
    ("trials", "chance"),
    [(2, 0.5), (40, 0.5), (41, 0.5), (1000, 0.021), (1000, 1e-4), (10**6, 0.3), (10**12, 3e-12), (10**12, 0.4)],
)
def test_a_binomial_has_its_chances(trials, chance):
    fill(10**6, drawn := np.zeros(10**6, np.int64), trials, chance)
    edges = np.unique(binom.ppf(np.linspace(1e-4, 1 - 1e-4, 60), trials, chance))
    edges = np.union1d(edges[edges < trials], [0] if trials * chance < 5 else [])
    expected = np.diff([0, *binom.cdf(edges, trials, chance), 1])
    assert chisquare(np.bincount(edges.searchsorted(drawn), minlength=len(expected)), 10**6 * expected).pvalue > 1e-3


def test_rows_that_outgrow_their_queues_are_all_played(monkeypatch):
    monkeypatch.setattr(multinomial, "MAX_ROWS", 512)
    procedure, text = load(rule_file("wilds.py")), "days * fights"
    sample = Result(procedure, Sampled(procedure, 100_000, 0, HORIZON, Budget(), "graph"))[text]
    assert sample.trials == 100_000
    assert sample.mean == pytest.approx(solve(procedure)[text].mean, abs=4.5 * sample.stderr)
