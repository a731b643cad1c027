"""Sweeps of percentiles, chances and conditional statistics, each beside the same sweep of a mean."""

from functools import partial

from analysis import sweep
from sims import load, soulshards, tote
from tests.benchmarks.peers import GRID
from tests.benchmarks.storm import DUEL, GAMES
from tests.benchmarks.timing import duration, race, times, verdict

GOAL = 5
OF_A_DUEL = ["steps", "steps.p50", "steps.p90", "won and steps <= 5", "steps given won", "steps.p50 given won"]


def sweeps():
    """The name of each, its procedure, its grid, and its statistics. The first of those is the mean."""
    yield (
        "1,600 scenes",
        tote.Working(spend="always"),
        GRID,
        [
            "tests",
            "tests.p50",
            "tests.p90",
            "tests.sd",
            "final_count.p50",
            "tests <= 6",
            "completed and tests <= 6",
            "tests given completed",
            "tests.p50 given completed",
            "completed given tests <= 6",
        ],
    )
    yield (
        "120 scenes at best play",
        tote.Working(spend="optimal"),
        {"skill": range(1, 6), "stag": range(1, 4), "wealth": range(8)},
        ["tests", "tests.p50", "completed and tests <= 6", "tests given completed"],
    )
    yield (
        "120 journeys",
        soulshards.Journey(terrain_roll="always"),
        {"tier": range(2, 6), "miles": range(5, 55, 5), "bonus": range(3)},
        ["hours", "hours.p50", "hours.p90", "hours <= 24", "hours <= 24 and hours_lost <= 2", "hours given got_lost"],
    )
    yield (
        "45 times Lost, some in a spiral",
        soulshards.Lost(),
        {"tier": range(1, 6), "navigation_dl": range(4, 13)},
        ["hours", "hours.p50", "hours <= 8"],
    )
    yield (
        "2,000 objects crafted",
        soulshards.Crafting(),
        {"tier": range(1, 6), "craft_tier": range(1, 5), "progress": range(1, 101)},
        ["hours", "hours.p50", "hours.p90", "hours <= 24", "hours given hours <= 24"],
    )
    yield "256 duels, by hit points", load(DUEL), {"hp": range(10, 41, 2), "foe_hp": range(10, 41, 2)}, OF_A_DUEL
    yield "100 duels, by armour", load(DUEL), {"armour": range(6, 16), "foe_armour": range(6, 16)}, OF_A_DUEL
    yield (
        "300 heists",
        load(GAMES / "heist.py"),
        {"locks": range(4, 14), "skill": range(5), "patience": range(4, 10)},
        [
            "turns",
            "loot.p90",
            "(turns + picks).p90",
            "loot >= 20 and turns <= 15",
            "turns given picks <= 2",
            "loot > turns",
        ],
    )


def job(procedure, grid, text):
    statistic, _, given = text.partition(" given ")
    return partial(sweep, procedure, grid, statistic, given=given or None, jobs=1)


def table():
    yield ["Sweep", "Statistic", "Time", "The mean", "Ratio", f"Within {GOAL}×"]
    for name, procedure, grid, (mean, *others) in sweeps():
        for text in others:
            (taken, _), (usual, _) = race(job(procedure, grid, text), job(procedure, grid, mean), seconds=0.3, least=2)
            yield [name, text, duration(taken), duration(usual), times(taken / usual), verdict(taken <= GOAL * usual)]
