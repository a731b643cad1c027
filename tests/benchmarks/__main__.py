"""python -m tests.benchmarks [PART …]

Prints a Markdown table for each of the PARTS, or those named, and exits 1 if Oddsmith and a peer disagree on an answer.
"""

import os
import platform
import sys
from importlib import import_module

PARTS = [
    "peers",
    "sampling",
    "storm",
    "forms",
    "cases",
    "largest",
    "sweeps",
    "scaling",
    "summaries",
    "budgets",
    "procedures",
    "commands",
    "growth",
    "redraw",
]


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the peers have one thread too
    from analysis.tables import Table, to_markdown
    from sims.errors import find_name

    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")
    for part in [find_name(name, PARTS, "part") for name in sys.argv[1:]] or PARTS:
        headers, *rows = import_module(f"tests.benchmarks.{part}").table()
        print(f"## {part.capitalize()}\n\n{to_markdown(Table(headers, rows))}", flush=True)


main()
