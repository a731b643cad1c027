"""Where the sample rule files are: those that users can copy are in the cookbook, and the rest are with the tests."""

import json
from pathlib import Path

from sims import cookbook

RULE_FILES = Path(__file__).parent / "rule_files"
# Questions that designers have asked in public, by the name of the rule file, each with its published answer.
PUBLIC = {case["file"]: case for case in json.loads((RULE_FILES / "public" / "index.json").read_text())}
GAMES = sorted([*cookbook.FOLDER.glob("[!_]*.py"), *RULE_FILES.glob("*.py"), *RULE_FILES.glob("public/*.py")])
AMENDMENTS = sorted(RULE_FILES.glob("amendments/*.py"))


def rule_file(name):
    timed = RULE_FILES.parent / "benchmarks" / "games" / name
    return next((path for path in [*GAMES, *RULE_FILES.glob("*.toml")] if path.name == name), timed)
