"""Tells that a game is far too large to solve, by looking at the states of some trials that do not count.

If trials seldom meet in the same state of a loop, it has many more than were seen, and Chao's estimator makes that a
number. It errs on the low side, and so does the choice of variables: only those that every model must keep are read.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import prod

import numpy as np

from sims.engine.exact.budget import FarTooLarge, blame
from sims.engine.exact.search.first_look import breadth, steering_of
from sims.engine.exact.search.scouting import chao
from sims.engine.model.arithmetic.algebra import subtract
from sims.engine.model.arithmetic.nodes import Node
from sims.engine.model.program import Block, Carried, Choose, If, Loop, Model, Pick, Roll, walk
from sims.engine.sample.game import Game, stream
from sims.errors import OddsmithError
from sims.rows import Array

FEWEST_VARIABLES = 3  # a loop with fewer may have a shortcut, and its search is soon given up
UNSEEN = 3  # states in all, at the least, for each that the estimate finds
LOOKS = 12


def too_large_at_sight(game: Game) -> FarTooLarge | None:
    """Why no exact answer would fit the game's budget, if that is plain."""
    rules, most = game.compiled.play, game.budget.states
    if any(isinstance(one, Choose) for one in walk(rules)) or not any(_is_suspect(one, most) for one in _loops(rules)):
        return None
    with suppress(OddsmithError):  # that is for the solver or the sampler to report
        return game.with_either_model(game.everything, lambda model: _verdict(game, model))
    return None


def _loops(block: Block) -> Iterator[Loop]:
    """The outermost. Those inside them may be solved on their own."""
    for statement in block:
        if isinstance(statement, If):
            yield from _loops(statement.then + statement.otherwise)
        elif isinstance(statement, Loop):
            yield statement


def _is_suspect(loop: Loop, most: int) -> bool:
    return len(loop.carried) >= FEWEST_VARIABLES and prod(map(breadth, loop.carried)) > most


def _kept(loop: Loop) -> list[Carried]:
    """A counter of rounds is left out, since a solver may step through those."""
    kept = [one for one in steering_of(loop) if isinstance(subtract(one.next, one.variable), Node)]
    return kept if len(kept) >= FEWEST_VARIABLES else []


def _verdict(game: Game, model: Model) -> FarTooLarge | None:
    watched = {loop: kept for loop in _loops(model.body) if (kept := _kept(loop))}
    if not watched:
        return None
    seen = game.player(model).looks(stream(game.procedure, 0, -3), watched, LOOKS)
    for loop, (lanes, rounds, *columns) in seen.items():
        # Whatever has run out is taken to be the same state, as it mostly is in a model for solving.
        for place, one in enumerate(watched[loop]):
            if not isinstance(one.first, Node) and one.first > 0 and columns[place].dtype.kind == "i":
                columns[place] = np.maximum(columns[place], 0)
        # An attack may be two rolls here and one in that model, and some may be passed over.
        stops = max(sum(isinstance(one, Roll | Pick) for one in walk(loop.body)) / 3, 1)
        if len(lanes) and UNSEEN * stops * _states(lanes, rounds, columns) > game.budget.states:
            examples = [(one.variable.name, column[-1000:]) for one, column in zip(watched[loop], columns, strict=True)]
            return FarTooLarge(f"it seems to have more than {game.budget.states:,} states{blame(examples)}")
    return None


def _states(lanes: Array, rounds: Array, columns: list[Array]) -> float:
    """From the later half of the sightings, since play spreads out. A lane that stays in a state counts once."""
    codes = np.zeros(len(lanes), np.int64)
    for column in columns:
        codes *= 0x2545F4914F6CDD1D
        codes += column.view(np.int64) % 1_000_000_007 if column.dtype.kind == "f" else column
    codes = np.sort(((codes * 0x2545F4914F6CDD1D) >> 16 << 16 | lanes)[rounds >= rounds.mean()])
    codes = codes[np.append(True, codes[1:] != codes[:-1])] >> 16
    return chao([codes], len(codes))
