"""Every metric with its distribution, at two sizes: do time and memory grow faster than states times steps?

States are those of the largest graph, or of one round where rounds are stepped. Steps are the most ticks of a tally, or
rounds, that were followed. Memory is the most that Python and numpy held at once for the job.
"""

import tracemalloc
from contextlib import ExitStack
from unittest.mock import patch

from analysis.views.summary import summarise
from sims import load, soulshards, tote
from sims.engine.exact.distributions.forward import ForwardPass
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.exact.solving.stepping import Stepping
from tests.benchmarks.procedures import LARGE
from tests.benchmarks.storm import DUEL, GAMES
from tests.benchmarks.timing import duration, race, times, verdict

# Where the states, and the steps, can be read once a method has been called.
WATCHED = [
    (CellGraphs, "__init__", lambda graphs, *_: (len(graphs.graph), 1)),
    (ForwardPass, "advance", lambda forward, _: (1, forward.now)),
    (Stepping, "ends", lambda stepping, repeats: (len(stepping.rows), repeats + 1)),
]


def jobs():
    """The name of each, its procedure, and its values when small and when large."""
    yield "A campaign of 10 or 100 scenes", tote.Wealth(spend="always"), {"scenes": 10}, {"scenes": 100}
    yield "A journey of 24 or 240 miles", soulshards.Journey(terrain_roll="always"), {"miles": 24}, {"miles": 240}
    yield "A scene of one hero or of ten", tote.Working(spend="always"), {}, LARGE["tote.working"]
    yield "A small batch, or 500 objects", soulshards.Batch(), {}, LARGE["soulshards.batch"]
    yield "A duel at 20 or 200 hit points", load(DUEL), {"hp": 20, "foe_hp": 20}, {"hp": 200, "foe_hp": 200}
    yield "Trading for 100 or 1,000 days", load(GAMES / "caravan.py"), {"days": 100}, {"days": 1000}
    yield "A road of 3,000 or 30,000 squares", load(GAMES / "long_road.py"), {"squares": 3000}, {"squares": 30_000}
    yield "An album of 100 or 1,000 stickers", load(GAMES / "album.py"), {"stickers": 100}, {"stickers": 1000}
    yield "A siege of 12 or 120 days' patience", load(GAMES / "siege.py"), {"patience": 12}, {"patience": 120}
    yield "A heist of 8 or 80 locks", load(GAMES / "heist.py").replace(patience=30), {"locks": 8}, {"locks": 80}


def measured(procedure):
    """Seconds, megabytes, states and steps."""
    [(seconds, summary)] = race(lambda: summarise(procedure), seconds=0.3, least=2)
    assert summary.how == "exact"
    sizes = []

    def watching(method, read):
        def watched(*arguments, **named):
            found = method(*arguments, **named)
            sizes.append(read(*arguments))
            return found

        return watched

    with ExitStack() as stack:
        for owner, name, read in WATCHED:
            stack.enter_context(patch.object(owner, name, watching(getattr(owner, name), read)))
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        summarise(procedure)
        peak = tracemalloc.get_traced_memory()[1]
    return seconds, peak / 2**20, *map(max, zip(*sizes, strict=True))


def table():
    yield ["Work", "Small", "Large", "States × steps", "Their growth", "Time's", "Memory's", "No faster"]
    for name, procedure, *sizes in jobs():
        small, large = (measured(procedure.replace(**values)) for values in sizes)
        time, memory, states, steps = (after / before for before, after in zip(small, large, strict=True))
        yield [
            name,
            *(f"{duration(seconds)}, {peak:.1f} MB" for seconds, peak, _, _ in (small, large)),
            " to ".join(f"{states:,} × {steps:,}" for _, _, states, steps in (small, large)),
            *map(times, (states * steps, time, memory)),
            verdict(max(time, memory) <= states * steps),
        ]
