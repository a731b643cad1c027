"""Tells that a question is far too large to solve, by looking at the states of some trials that do not count.

If trials seldom meet in the same state of a loop, it has many more than were seen, and Chao's estimator makes that a
number. It errs on the low side, by a factor of 4 to 400 in most games, and only a part of that is made up for. Only
the variables that a solver must keep are read.

The trials are played by the sampler's own program, so a game that is then sampled has lost next to nothing.
"""

from contextlib import suppress
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from sims.engine.exact.budget import FarTooLarge, blame
from sims.engine.exact.search.scouting import chao, row_hashes
from sims.engine.model.arithmetic.algebra import subtract
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, in_order, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, read_in, reads, sets, walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Block, Carried, Choose, Gain, Loop, Model, Pick, Roll
from sims.engine.sample.game import Game, stream
from sims.errors import OddsmithError
from sims.rows import Array

FEWEST_VARIABLES = 3  # a loop with fewer may have a shortcut, and its search is soon given up
BREADTH = 30  # values that a variable without bounds is guessed to take, at the least
UNSEEN, MOST_UNSEEN = 3, 40  # the fewest and the most states that there are taken to be, for each that Chao's finds
COMMON = 0.02  # a share of sightings that are of a state seen twice before: more than if all were equally likely
SLOW = 100  # a loop must seem this many times larger to be worth a look, if its rolls need a table for each key
LOOKS = 12  # times that the trials are looked at


class _Sightings(NamedTuple):
    """A row for each time that a trial was seen in a loop."""

    lanes: Array
    rounds: Array
    values: dict[Carried, Array]


class Census:
    """Trials are played only if some loop's variables have room for `suspect` times the states of the budget."""

    def __init__(self, game: Game, suspect: int = 1) -> None:
        self.game, self.suspect = game, suspect
        self._verdicts: dict[Wanted, FarTooLarge | None] = {}
        self._too_large: dict[tuple[tuple[Carried, ...], bool], bool] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Census, (self.game, self.suspect)

    def __call__(self, wanted: Wanted) -> FarTooLarge | None:
        """Why no graph for what is wanted would fit the game's budget, if that is plain."""
        if wanted not in self._verdicts:
            self._verdicts[wanted] = self._verdict(wanted, *self._seen) if self._seen else None
        return self._verdicts[wanted]

    @cached_property
    def _seen(self) -> tuple[Model, dict[Loop, _Sightings]] | None:
        game, rules = self.game, self.game.compiled.play
        known = Substitution({variable: game.inputs[name] for name, variable in game.compiled.inputs.items()})
        room = max((_room(loop, known) for loop in _loops(rules)), default=0)
        if room > self.suspect * game.budget.states and not has_any(rules, Choose):
            with suppress(OddsmithError):  # that is for the solver or the sampler to report
                return game.with_either_model(game.everything, self._look)
        return None

    def _look(self, model: Model) -> tuple[Model, dict[Loop, _Sightings]] | None:
        watched = {loop: loop.carried for loop in _loops(model.body)}
        if not watched:
            return None
        looks = LOOKS + LOOKS // 2 * any(_loops(loop.body) for loop in watched)  # play with inner loops goes slowly
        seen = self.game.player(model).looks(stream(self.game.procedure, 0, -3), watched, looks)
        sightings = {}
        for loop, (lanes, rounds, *columns) in seen.items():
            if len(lanes):
                values = {one: _held(one, loop, column) for one, column in zip(loop.carried, columns, strict=True)}
                sightings[loop] = _Sightings(lanes, rounds, values)
        return model, sightings

    def _verdict(self, wanted: Wanted, model: Model, seen: dict[Loop, _Sightings]) -> FarTooLarge | None:
        gains = [one for one in walk(model.body) if isinstance(one, Gain) and one.tally in wanted.tallies]
        results = [*(model.ends[name] for name in wanted.ends), *(one.amount for one in gains)]
        for loop, sightings in seen.items():
            needed = self._needed(model, [loop.again, *results])
            kept = tuple(one for one in loop.carried if one.variable in needed)
            key = kept, any(one in gains for one in walk(loop.body))
            if key not in self._too_large:
                self._too_large[key] = self._is_too_large(loop, sightings, *key)
            if self._too_large[key]:
                examples = [(one.variable.name, sightings.values[one][-500:]) for one in kept]
                return FarTooLarge(f"it seems to have more than {self.game.budget.states:,} states{blame(examples)}")
        return None

    def _needed(self, model: Model, numbers: list[Number]) -> set[Var]:
        """The variables that these rest on."""
        if _sources not in model.derived:
            model.derived[_sources] = _sources(model.body)
        sources, found = model.derived[_sources], set[Var]()
        waiting = [variable for number in numbers for variable in variables_of(number)]
        while waiting:
            if (variable := waiting.pop()) not in found:
                found.add(variable)
                waiting += sources.get(variable, ())
        return found

    def _is_too_large(self, loop: Loop, seen: _Sightings, kept: tuple[Carried, ...], with_tallies: bool) -> bool:
        budget = self.game.budget
        counters = [one for one in kept if _step(one)]
        if len(others := [seen.values[one] for one in kept if one not in counters]) < FEWEST_VARIABLES:
            return False
        # An attack may be two rolls here and one in a model for solving, and some may be passed over.
        stops = max(_rolls(loop) / 3, 1)
        codes, late = row_hashes(others, len(seen.lanes)), seen.rounds >= seen.rounds.mean()  # play spreads out
        states = _states(seen.lanes[late], codes[late], others)
        copies = max([1, *((np.ptp(seen.values[one] * 1.0) / abs(_step(one)) + 1) / 2 for one in counters)])
        if states * stops > budget.states:
            return True
        # A counter makes a copy of the states for each round, unless a table of one round can be stepped through.
        steps = not with_tallies and states * _successors(seen.rounds, codes) <= budget.edges / 3
        return not steps and states * stops * copies > budget.states


def _loops(block: Block) -> list[Loop]:
    """Those worth a look. Each is judged by its own variables, since one inside another may be solved on its own."""
    loops = (one for one in walk(block) if isinstance(one, Loop))
    return [loop for loop in loops if len(loop.carried) >= FEWEST_VARIABLES and _rolls(loop)]


def _rolls(loop: Loop) -> int:
    return sum(isinstance(one, Roll | Pick) for one in walk(loop.body))


def _step(carried: Carried) -> float:
    """What a counter of rounds gains in each, or else 0."""
    step = subtract(carried.next, carried.variable)
    return 0 if isinstance(step, Node) else step


def _room(loop: Loop, known: Substitution) -> float:
    """A guess at its states, made smaller if trials would be slow, since each key of a roll needs its own table."""
    keys = (key for one in walk(loop.body) if isinstance(one, Roll) for key in one.keys)
    is_slow = any(isinstance(known(key), Node) for key in keys)
    return prod(_breadth(one.variable, known(one.first)) for one in loop.carried) / (SLOW if is_slow else 1)


def _breadth(variable: Var, first: Number) -> float:
    """A guess at how many values it takes."""
    start = 0 if isinstance(first, Node) else abs(first)
    return float(min(variable.high - variable.low + 1, max(start + 1, BREADTH)))


def _sources(block: Block) -> dict[Var, frozenset[Var]]:
    """What each variable is worked out from. One in a loop rests also on how long that goes on."""
    found = {}
    for statement in walk(block):
        if isinstance(statement, Loop):
            for one in statement.carried:
                found[one.variable] = variables_of(one.first) | variables_of(one.next) | variables_of(statement.again)
        elif isinstance(statement, Roll | Pick):
            found |= dict.fromkeys(sets(statement), frozenset[Var]().union(*map(variables_of, reads(statement))))
    return found


def _held(carried: Carried, loop: Loop, column: Array) -> Array:
    """The values, with those made alike that a solver may not tell apart: run out, or past every test."""
    variable, first = carried.variable, carried.first
    if variable.kind != "i":
        return column
    least, most = bounds_of(step := subtract(carried.next, variable))
    if not isinstance(step, Node):
        return column
    if not isinstance(first, Node) and first > 0 and least < 0:
        return np.maximum(column, 0)
    if least < 0 < most:
        return column
    nodes = in_order(read_in((loop,)))
    tests = [node.args[1] for node in nodes if node.op in ("ge", "eq") and variable in node.variables]
    limit = max((abs(one) + 1 for one in tests if isinstance(one, int)), default=np.inf)
    return np.minimum(column, limit) if least >= 0 else np.maximum(column, -limit)


def _states(lanes: Array, codes: Array, columns: list[Array]) -> float:
    """From the hash of each sighting's values. A lane that stays in a state counts once."""
    codes = np.sort(row_hashes([codes, codes >> 32], len(codes)) << 16 | lanes)
    codes = codes[np.append(True, codes[1:] != codes[:-1])] >> 16
    least = chao(codes)
    if np.count_nonzero(codes[2:] == codes[:-2]) < COMMON * len(codes):
        return UNSEEN * least
    # Some states are far likelier than others. Then play seldom comes to most, and the more so with more variables.
    spans = [np.inf if one.dtype.kind == "f" else float(one.max()) - float(one.min()) + 1 for one in columns]
    unseen = min(2 * sum(span > 1 for span in spans), MOST_UNSEEN)
    return max(UNSEEN * least, min(unseen * least, prod(spans)))


def _successors(rounds: Array, codes: Array) -> float:
    """About how many states one round can lead to, from the trials that were seen in their first rounds."""
    return max(chao(codes[rounds == number]) ** (1 / number) for number in (1, 2, 3))
