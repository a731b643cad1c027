"""What it costs to find that a game must be sampled, and what more cores gain."""

import os
import sys

from sims import Method, evaluate
from sims.engine.workers import Workers, using
from tests.benchmarks.peers import afresh
from tests.benchmarks.timing import duration, race, times, verdict
from tests.samples import rule_file

TOO_LARGE = {
    "dungeon.py": "A delve",
    "warbands.py": "Five against five",
    "deck_builder.py": "A deck-builder",
    "chariots.py": "A chariot race",
    "dragon.py": "A dragon hunt",
    "voyage.toml": "A long voyage",
    "outbreak.py": "An outbreak",
    "harvest.py": "Twenty harvests",
    "expedition.py": "A polar expedition",
    "election.py": "An election",
    "fleets.py": "Two fleets",
    "auction.py": "An auction (untuned)",
    "starship.py": "A starship's run (untuned)",
}


def means(file, how, jobs=1):
    """Reading and compiling the file are timed too."""
    with using(Workers(jobs=jobs)):
        result = evaluate(afresh(rule_file(file)), how=how)
        return result.method, [result[name].mean for name in result]


def deciding(file):
    (unasked, found), (asked, wanted) = race(lambda: means(file, Method()), lambda: means(file, Method("sample")))
    if found != wanted:
        sys.exit(f"{file} gives {found} by default, and {wanted} when it is sampled.")
    share = max(unasked / asked - 1, 0)
    work = f"{TOO_LARGE[file]}: by default, against asking for a sample"
    return [work, duration(unasked), duration(asked), f"{share:.0%} more", "under 10%", verdict(share < 0.1)]


def cores(file, trials=20_000_000):
    how = Method("sample", trials)
    (spread, found), (alone, wanted) = race(lambda: means(file, how, None), lambda: means(file, how), least=1)
    work = f"{TOO_LARGE[file]}, {trials:,} trials: on {os.cpu_count()} cores, against one"
    return [work, duration(spread), duration(alone), times(alone / spread), "the same answer", verdict(found == wanted)]


def table():
    return [["Work", "Time", "Against", "Difference", "Goal", "Met"], *map(deciding, TOO_LARGE), cores("dungeon.py")]
