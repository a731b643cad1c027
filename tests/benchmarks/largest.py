"""The largest games that are to be exact, each solved once in a process of its own."""

import sys
import time

from tests.benchmarks.storm import GAMES
from tests.benchmarks.timing import duration, process, verdict
from tests.peers import numpy_yahtzee
from tests.samples import rule_file

MOST_MEMORY = 4096  # MB
SLOWEST = 60  # times a recursion that is written for Yahtzee alone
TWENTY_MILLION = [
    (
        "Risk, 6,000 against 6,700: 20.1 million states",
        GAMES / "risk.toml",
        {"attackers": 6000, "defenders": 6700},
        "won",
    ),
    ("A duel, 3,170 hit points each: 20.1 million", GAMES / "long_duel.py", {"hero": 3170, "foe": 3170}, "won"),
    ("A duel with potions, best play: 20.5 million", GAMES / "potions.py", {"most": 900, "foe": 1200}, "won"),
    ("An orrery: 19.9 million, all in one loop", GAMES / "orrery.py", {"teeth": 271}, "night"),
]
SOLVING = """
import sys
from sims import load, solve
mean = solve(load(sys.argv[1]).replace(**eval(sys.argv[2])))[sys.argv[3]].mean
sys.exit(bool(sys.argv[4:]) and abs(mean / float(sys.argv[4]) - 1) > 1e-9)
"""


def solved(file, settings, metric, *value):
    return process([sys.executable, "-c", SOLVING, str(file), repr(settings), metric, *map(str, value)], runs=1)


def table():
    yield ["Game", "Time", "Peak memory", "Goal", "Met"]
    for work, *job in TWENTY_MILLION:
        seconds, peak = solved(*job)
        yield [work, duration(seconds), f"{peak:,.0f} MB", "4 GB", verdict(peak <= MOST_MEMORY)]
    started = time.perf_counter()
    value = float(numpy_yahtzee.best_mean())
    theirs = time.perf_counter() - started
    seconds, peak = solved(rule_file("yahtzee.py"), {}, "score", value)
    goal = f"{SLOWEST}× the {duration(theirs)} of a numpy recursion"
    yield ["Yahtzee alone, best play", duration(seconds), f"{peak:,.0f} MB", goal, verdict(seconds <= SLOWEST * theirs)]
