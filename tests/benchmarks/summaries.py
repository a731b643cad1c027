"""The games that are timed beside Storm: one mean, and then all that `run` says, with every metric's distribution."""

from analysis.views.summary import summarise
from sims import load, solve
from tests.benchmarks.storm import JOBS
from tests.benchmarks.timing import duration, race, times


def row(work, file, metric, settings):
    game = load(file).replace(**settings)
    (mean, _), (whole, summary) = race(lambda: solve(game)[metric].mean, lambda: summarise(game), seconds=0.3, least=2)
    return [work, duration(mean), duration(whole), times(whole / mean), summary.how]


def table():
    return [["Work", "One mean", "Every distribution", "Ratio", "Method"], *(row(*job) for job in JOBS)]
