"""Moves the probabilities of play through the table of one round, for so many rounds.

The round is worked out once for each state that play comes to. So memory grows with the states of a round, and time
with their transitions times the rounds. Once the states are many, one is followed only when play has more than a
faint chance of being in it, and the rest is cut off like the tail of a die that explodes.
"""

from bisect import bisect_left
from math import inf, log2, prod
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.outcomes import Outcomes, TableTooLarge
from sims.engine.kernels.arrays import Bools, Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.blocks import walk
from sims.engine.model.program import Model, Pick, Roll
from sims.engine.results.endings import FAINTEST
from sims.rows import Array, group, runs, spread

STEPS_PER_EDGE = 150  # transitions that can be stepped in the time that it takes to find one and solve for it
MAX_WIDTH = 300  # outcomes of a round from one state, past which its rolls are better taken one by one
MANY_OUTCOMES = 60_000  # from here on, their growth is watched
FEW_STATES = 1000  # which are all followed
# A state is followed before its chance passes the first of these, together with all whose chance has passed the second.
FAINT, FAINTER = 1e-28, 1e-34


class Stepping:
    """From one start. A state is known by the first of its rows in the table.

    The inputs of `one_round` are the carried variables, which begin as `firsts`, and then those that it only `read`s.
    The table had `before` outcomes ahead of the first start. All that starts add to it counts against one budget.
    """

    def __init__(
        self, one_round: Model, table: Outcomes, firsts: list[Any], read: list[Any], budget: Budget, before: int
    ) -> None:
        self.table, self.read, self.budget, self._before = table, read, budget, before
        self.carried = list(one_round.inputs.values())[: len(firsts)]
        self.rolls = sum(isinstance(one, Roll | Pick) for one in walk(one_round.body))
        self.number = np.zeros(0, np.int32)  # for each row of the table that is a state's first, that state; else -1
        self.rows = self.counts = np.zeros(0, np.int64)  # of each state: where its rows begin, and how many they are
        # The states that have been followed, and their transitions to the next round.
        self.sources, self.is_followed = np.zeros(0, np.uint32), np.zeros(0, bool)
        self.first, self.target, self.chances = np.zeros(1, np.uint32), np.zeros(0, np.uint32), np.zeros(0)
        self.work, self._passed = 0.0, 0  # the second adds up the states that play is in, each time that more are found
        self._sizes: list[tuple[int, int]] = []  # each of those times, the rounds done and the outcomes known
        self._numbered([np.array([value]) for value in firsts], 1)

    def ends(self, repeats: int) -> list[Array]:
        """The probability of each end, cut marks, and the values of the ends."""
        now, before = np.ones(1), np.zeros(1)  # where play is, and how often it has been there before
        done, is_cut = 0, False
        while done < repeats:
            may_cut = self.budget.tails and not self.budget.strict and len(self.rows) > FEW_STATES
            if len(due := np.flatnonzero(~self.is_followed & (now > may_cut * FAINTER))):
                self._follow(due)
                now, before = (np.append(one, np.zeros(len(self.rows) - len(one))) for one in (now, before))
                self._sizes.append((done + 1, int(self.counts.sum())))
                self._passed += int(np.count_nonzero(now))
            self._check(repeats - done, is_growing=len(due) > 0 and len(self.sources) < len(self.rows))
            each = len(self.target) + len(now)
            most, chain = min(repeats - done, 1 + 10**8 // each), (self.sources, self.first, self.target, self.chances)
            state = self.is_followed, now, before, np.zeros(len(now))
            steps, has_dropped = _stepped(most * each, *chain, *state, most, may_cut * FAINT)
            self.work, is_cut = self.work + steps * each + 10**5, is_cut or has_dropped
            progress.report("Playing the rounds", (done := done + steps) / repeats)
        rows, (again, *columns) = runs(self.rows, self.counts), self.table.columns
        reach = now.repeat(self.counts) + before.repeat(self.counts) * (again[rows] == 0)
        is_cut, rows, reach = is_cut or bool(self.table.cut[rows].any()), rows[reach > 0], reach[reach > 0]
        outputs = [column[rows] for column in columns[len(self.carried) :]]
        examples, alike = group(outputs, len(rows))
        weights, cut = np.bincount(alike, reach * self.table.chances[rows]), np.zeros(len(examples), bool)
        cut[weights.argmax()] = is_cut
        return [np.maximum(weights / weights.sum(), FAINTEST), cut, *(column[examples] for column in outputs)]

    def _follow(self, states: Array) -> None:
        """Finds their transitions."""
        rows, counts = runs(self.rows[states], self.counts[states]), self.counts[states]
        again, *columns = self.table.columns
        goes_on, self.is_followed[states] = again[rows] != 0, True
        self.sources = np.append(self.sources, states.astype(np.uint32))
        self.first = np.append(self.first, self.first[-1] + goes_on.cumsum(dtype=np.uint32)[counts.cumsum() - 1])
        if len(rows := rows[goes_on]):
            target = self._numbered([column[rows] for column in columns[: len(self.carried)]], len(rows))
            self.target = np.append(self.target, target.astype(np.uint32))
            self.chances = np.append(self.chances, self.table.chances[rows])

    def _numbered(self, columns: list[Array], size: int) -> Array:
        keys = [as_kind(column, one.kind) for column, one in zip(columns, self.carried, strict=True)]
        rows, counts = (spread(one, size) for one in self.table.rows([*keys, *self.read], size))
        self.number = np.append(self.number, np.full(len(self.table.chances) - len(self.number), -1, np.int32))
        new = np.flatnonzero(self.number[rows] < 0)
        new = new[group([rows[new]], len(new))[0]]
        self.number[rows[new]] = np.arange(len(self.rows), len(self.rows) + len(new))
        self.rows, self.counts = np.append(self.rows, rows[new]), np.append(self.counts, counts[new])
        self.is_followed = np.append(self.is_followed, np.zeros(len(new), bool))
        return np.asarray(self.number[rows])

    def _check(self, left: int, is_growing: bool) -> None:
        """Gives up if it is no better than a graph, or too large for the rounds that are `left`."""
        done, known = self._sizes[-1]
        outcomes = float(known)
        if is_growing and len(self._sizes) > 4 and self._passed < 1.2 * len(self.sources):
            raise TableTooLarge("its states seldom come again")
        if is_growing and known > MANY_OUTCOMES:
            earlier, fewer = self._sizes[max(bisect_left(self._sizes, (done / 2, 0)), 1) - 1]
            growth = (1 + left / done) ** (log2(known / fewer) / max(log2(done / earlier), 1))
            outcomes *= min(growth, prod(map(_values_of, self.carried)) / len(self.rows))
        held, room = len(self.table.chances) - self._before, self.budget.for_width(len(self.carried)).edges / 3
        if max(outcomes, held) > room or len(self._sizes) > self.budget.rounds:
            raise TableTooLarge("a round has too many outcomes")
        if self.rolls > 1 and known > MAX_WIDTH * len(self.rows):
            raise TableTooLarge("the rolls of a round have too many outcomes together")
        if (outcomes + known) / 2 * left > STEPS_PER_EDGE * self.budget.edges:
            raise TableTooLarge("it has too many rounds")


def _values_of(variable: Var) -> float:
    """How many it can have, by its bounds."""
    return inf if variable.kind == "f" else float(variable.high - variable.low + 1)


@Kernel
def _stepped(
    sources: UInt32s, first: UInt32s, target: UInt32s, chances: Floats,
    is_followed: Bools, now: Floats, before: Floats, then: Floats, steps: int, faint: float,
) -> tuple[int, bool]:  # fmt: skip
    """Moves the probabilities `now` on by some rounds, adding each round's to `before`. None that is possible is 0.

    It stops early if a state that is not followed has more than a `faint` chance. Gives the rounds done, and whether
    it has dropped any chance of such a state.
    """
    has_dropped = False
    for step in range(steps):
        for row in range(len(sources)):
            chance = now[sources[row]]
            if chance > 0:
                before[sources[row]] += chance
                for edge in range(first[row], first[row + 1]):
                    then[target[edge]] += max(chance * chances[edge], FAINTEST)
        is_due = False
        for state in range(len(now)):
            if not is_followed[state]:
                has_dropped, is_due = has_dropped or now[state] > 0, is_due or then[state] > faint
            now[state], then[state] = then[state], 0.0
        if is_due:
            return step + 1, has_dropped
    return steps, has_dropped
