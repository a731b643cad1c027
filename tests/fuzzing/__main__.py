"""`python -m tests.fuzzing 0 1000` checks those seeds, and prints each new kind of failure as a small rule file.

A third argument, one of `SORTS`, gives games of that kind. With `mangled`, the files make
little sense and need only give a result or a clear error.
"""

import ast
import re
import signal
import sys
import traceback
from collections import Counter
from functools import partial
from time import monotonic

from sims import OddsmithError
from tests.fuzzing.agreement import Disagreement, check
from tests.fuzzing.boards import game_of_boards
from tests.fuzzing.counts import game_of_counts
from tests.fuzzing.mutations import mutated, try_out
from tests.fuzzing.piles import game_of_decks, game_of_holders, game_of_piles
from tests.fuzzing.programs import SITUATIONS, program
from tests.fuzzing.queues import game_of_queues
from tests.fuzzing.rounds import game_of_rounds
from tests.fuzzing.rows import game_of_rows

PATIENCE = 4  # seconds of work on one file
SHRINKING = 8  # seconds
SORTS = {
    "": program,
    "rounds": game_of_rounds,
    "counts": game_of_counts,
    "piles": game_of_piles,
    "decks": game_of_decks,
    "holders": game_of_holders,
    "queues": game_of_queues,
    "rows": game_of_rows,
    "boards": game_of_boards,
    "mangled": mutated,
}


class TooSlow(BaseException):
    pass


def _give_up(*_):
    raise TooSlow


def outcome(text, judge):
    """Its kind, and for a failure the details."""
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE, 0.1)  # again and again, as a finaliser may swallow it
    try:
        try:
            return judge(text), None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except Disagreement as error:
        return error.args[0], str(error.args[1:])[:400]
    except OddsmithError as error:
        return re.sub(r"[\d-]+|^.*?line \d+: | Here .*|'.*'", "", str(error).splitlines()[0]), str(error)
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = " > ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames[2:][-12:])
        return "slow" if isinstance(
            error, TooSlow
        ) else f"{type(error).__name__} in {frames[-1].name}", f"{error} {where}"


def _simpler(node):
    """What might stand in a node's place."""
    if isinstance(node, ast.stmt):
        return [[], *(getattr(node, part) for part in ("body", "orelse") if getattr(node, part, None))]
    if isinstance(node, ast.Dict) and len(node.keys) > 1:
        return [ast.Dict([key], [value]) for key, value in zip(node.keys, node.values, strict=True)]
    if isinstance(node, ast.Name | ast.Constant | ast.FormattedValue) or not isinstance(node, ast.expr):
        return []
    return [ast.Constant(1), *(part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))]


def _variants(tree):
    """Changes the tree in each way in turn. Send True to keep a change."""
    for parent in ast.walk(tree):
        for name, held in ast.iter_fields(parent):
            for node in reversed(held) if isinstance(held, list) else [held] * (name != "func"):
                for other in _simpler(node):
                    before, others = getattr(parent, name), other if isinstance(other, list) else [other]
                    listed = isinstance(before, list)
                    after = [new for old in before for new in (others if old is node else [old])] if listed else other
                    setattr(parent, name, after)
                    if (yield):
                        break
                    setattr(parent, name, before)


def shrunk(text, judge, kind):
    deadline, last = monotonic() + SHRINKING, None
    while text != last:
        tree, last, kept = ast.parse(text), text, None
        variants = _variants(tree)
        while monotonic() < deadline:
            try:
                variants.send(kept)
            except StopIteration:
                break
            smaller = ast.unparse(tree)
            kept = outcome(smaller, judge)[0] == kind
            text = smaller if kept else text
    return text


def main(first, last, sort=""):
    kinds = Counter()
    for seed in range(int(first), int(last)):
        situation = SITUATIONS[seed % len(SITUATIONS)]
        text = SORTS[sort](seed)
        judge = try_out if sort == "mangled" else partial(check, situation=situation)
        kind, details = outcome(text, judge)
        kinds[kind] += 1
        if details and kinds[kind] <= (3 if len(kind) < 20 else 1):
            text = text if kind == "slow" else shrunk(text, judge, kind)
            details = details if kind == "slow" else outcome(text, judge)[1]
            print(f"# seed {seed}, {situation}: {kind}\n# {details}\n{text}\n", flush=True)
    print(*kinds.most_common(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
