"""Whole commands, against the time that Python takes to import pandas and matplotlib.pyplot."""

import sys

from tests.benchmarks.timing import ODDSMITH, duration, process, verdict

LONG_BLUEPRINT = "run soulshards.blueprint craft_tier=3 blueprint=3 size=6 tier=5 bonus=3"
# The report's is what 0.1.0 took, before it searched for fixes.
BUDGETS = [
    ("--help", "--help", 0.5),
    ("run, a default scene", "run tote.working spend=always", 1),
    ("run, a blueprint of 145,800 Progress", LONG_BLUEPRINT, 2),
    ("report, the whole of it", "report", 7.4),
]


def table():
    unit, _ = process([sys.executable, "-c", "import pandas, matplotlib.pyplot"], runs=7)
    rows = [["The imports", duration(unit), "1", "", ""]]
    for work, line, budget in BUDGETS:
        seconds, _ = process([*ODDSMITH, *line.split()], runs=7 if budget < 5 else 2)
        rows.append(
            [work, duration(seconds), f"{seconds / unit:.2f}", f"under {budget}", verdict(seconds < budget * unit)]
        )
    return [["Command", "Time", "In imports", "Goal", "Met"], *rows]
