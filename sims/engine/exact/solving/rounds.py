"""A loop of so many rounds, whose counter nothing else reads, such as the scenes of a campaign.

With the counter in the state, the graph would have a copy of the round for each of its values. Here one round is a
table, worked out once for each state that play comes to, and the probabilities are stepped through it. Memory then
grows with the states of a round, and time with their transitions times the rounds.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, log2, prod
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.outcomes import Listing, Outcomes, TableTooLarge
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.model.arithmetic.algebra import add, all_of, conjuncts, multiply, subtract, terms_of
from sims.engine.model.arithmetic.evaluation import as_kind, evaluated
from sims.engine.model.arithmetic.nodes import Node, Number, Var, kind_of, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution, frontier
from sims.engine.model.blocks import has_any, read_in, rewritten, set_in, walk
from sims.engine.model.program import Carried, Choose, Gain, Loop, Model, Pick, Roll, Subprogram, Track
from sims.engine.results.endings import FAINTEST
from sims.rows import Array, group, runs, spread

STEPS_PER_EDGE = 150  # transitions that can be stepped in the time that it takes to find one and solve for it
MAX_WIDTH = 300  # outcomes of a round from one state, past which its rolls are better taken one by one
MANY_OUTCOMES = 60_000  # from here on, their growth is watched


@dataclass(frozen=True)
class Rounds:
    """The keys of `table` are the carried variables and then the model's inputs.

    Its outputs are whether play would go on, the next value of each carried variable, and the model's ends.
    """

    model: Model
    table: Subprogram
    carried: list[Carried]
    repeats: Number  # the most rounds after the first; it may be below 0

    @staticmethod
    def of(model: Model) -> "Rounds | None":
        """If `with_rounds_apart` made the model."""
        return model.derived.get(Rounds)

    def listing(self, table: Outcomes, inputs: Mapping[str, Array], size: int, budget: Budget) -> Listing:
        values = {self.model.inputs[name]: column for name, column in inputs.items()}
        repeats, *firsts = (
            spread(one, size) for one in evaluated([self.repeats, *(one.first for one in self.carried)], values)
        )
        read = [values[variable] for variable in list(self.table.model.inputs.values())[len(firsts) :]]
        parts, work = [], 0.0
        for row in range(size):
            campaign = _Campaign(self, table, [one[row] for one in firsts], [one[row] for one in read], budget)
            parts.append(campaign.ends(max(int(repeats[row]), 0)))
            if (work := work + campaign.work) * size / (row + 1) > STEPS_PER_EDGE * budget.edges:
                raise TableTooLarge("its rounds would have to be followed from too many starts")
        chances, cut, *columns = map(np.concatenate, zip(*parts, strict=True))
        return Listing(np.array([len(part[0]) for part in parts]), columns, chances, cut)


def with_rounds_apart(model: Model) -> Model | None:
    """The same model with its last loop as a roll on a table, if that is a loop of so many rounds."""
    if Rounds.of(model):
        return None
    if with_rounds_apart not in model.derived:
        model.derived[with_rounds_apart] = _apart(model)
    found: Model | None = model.derived[with_rounds_apart]
    return found


def _apart(model: Model) -> Model | None:
    place = max((place for place, one in enumerate(model.body) if isinstance(one, Loop)), default=None)
    if place is None or has_any(model.body, Choose, Track):
        return None
    loop, after = model.body[place], model.body[place + 1 :]
    assert isinstance(loop, Loop)
    if has_any(loop.body, Gain) or has_any(after, Loop):
        return None
    inner = set_in((loop,))
    roots = [*read_in(after), *model.ends.values()]
    in_body = read_in(loop.body)
    if not (counted := _counted(loop, inner, [*roots, *in_body])):
        return None
    carried, again, repeats = counted
    later = set_in(after)
    kept = frontier(roots, lambda node: later.isdisjoint(node.variables), lambda node: inner.isdisjoint(node.variables))

    def named(variables: list[Any]) -> dict[str, Any]:
        return {str(place): variable for place, variable in enumerate(variables)}

    def outer(numbers: list[Number]) -> list[Var]:
        return sorted({one for number in numbers for one in variables_of(number)} - inner, key=lambda one: one.serial)

    ends = [again, *(one.next for one in carried), *kept.values]
    read = outer([*in_body, *ends])
    one_round = Model(named([*(one.variable for one in carried), *read]), loop.body, named(ends))
    keys = outer([*read, repeats, *(one.first for one in loop.carried)])
    whole = Model(named(keys), (loop,), named(kept.values))
    solved = has_any(loop.body, Loop)
    whole.derived[Rounds] = Rounds(whole, Subprogram(one_round, solved), carried, repeats)
    rest = {root: new for root, new in zip(roots, kept.rest, strict=True) if isinstance(root, Node)}

    def rewrite(number: Number) -> Number:
        return rest.get(number, number) if isinstance(number, Node) else number

    roll = Roll(tuple(kept.variables), Subprogram(whole, solved=True), tuple(keys))
    body = *model.body[:place], roll, *rewritten(after, rewrite)
    return Model(model.inputs, body, {name: rewrite(end) for name, end in model.ends.items()}, model.tallies)


def _counted(loop: Loop, inner: frozenset[Var], others: list[Number]) -> tuple[list[Carried], Number, Number] | None:
    """What the loop carries besides its counter, what else it needs to go on, and the most rounds after the first."""
    tests = list(conjuncts(loop.again)) if isinstance(loop.again, Node) else []
    for counter in loop.carried:
        variable, carried = counter.variable, [one for one in loop.carried if one is not counter]
        own = [test for test in tests if variable in variables_of(test)]
        if len(own) != 1 or any(variable in variables_of(one) for one in [*others, *(one.next for one in carried)]):
            continue
        test, negated = (own[0].args[0], True) if own[0].op == "not" else (own[0], False)
        if not isinstance(test, Node) or test.op != "ge" or "f" in map(kind_of, test.args):
            continue
        slack = subtract(*test.args)  # the test holds while this is 0 or more
        slack = subtract(-1, slack) if negated else slack
        factor, step = terms_of(slack)[0].get(variable, 0), subtract(counter.next, variable)
        steady = inner.isdisjoint(variables_of(subtract(slack, multiply(variable, factor))))
        if steady and not isinstance(step, Node) and factor * step == -1:
            again = all_of(test for test in tests if test is not own[0])
            return carried, again, add(Substitution({variable: counter.first})(slack), 1)
    return None


class _Campaign:
    """The rounds from one start. A state is known by the first of its rows in the table."""

    def __init__(self, rounds: Rounds, table: Outcomes, firsts: list[Any], read: list[Any], budget: Budget) -> None:
        self.rounds, self.table, self.read, self.budget = rounds, table, read, budget
        self.rolls = sum(isinstance(one, Roll | Pick) for one in walk(rounds.table.model.body))
        self.number = np.zeros(0, np.int32)  # for each row of the table that is a state's first, that state; else -1
        self.rows = self.counts = np.zeros(0, np.int64)  # of each state: where its rows begin, and how many they are
        # The transitions to the next round, of the states that have been followed.
        self.first, self.target, self.chances = np.zeros(1, np.uint32), np.zeros(0, np.uint32), np.zeros(0)
        self.work = 0.0
        self._numbered([np.array([value]) for value in firsts], 1)

    def ends(self, repeats: int) -> list[Array]:
        """The probability of each end, cut marks, and the values of the ends."""
        now, before, done = np.ones(1), np.zeros(1), 0  # where play is, and how often it has been there before
        sizes, passed = [], 0
        while done < repeats:
            is_growing = len(self.first) <= len(self.rows)
            if is_growing:
                self._follow()
                now, before = (np.append(one, np.zeros(len(self.rows) - len(one))) for one in (now, before))
                sizes.append(int(self.counts.sum()))
                passed += int(np.count_nonzero(now))
            steps = 1 if is_growing else min(repeats - done, 1 + 10**8 // (len(self.target) + len(now)))
            self._check(sizes, passed, repeats - done)
            self.work += (work := steps * (len(self.target) + len(now))) + 10**5
            _stepped(work, self.first, self.target, self.chances, now, before, np.zeros(len(now)), steps)
            progress.report("Playing the rounds", (done := done + steps) / repeats)
        rows, (again, *columns) = runs(self.rows, self.counts), self.table.columns
        reach = now.repeat(self.counts) + before.repeat(self.counts) * (again[rows] == 0)
        is_cut, rows, reach = self.table.cut[rows].any(), rows[reach > 0], reach[reach > 0]
        outputs = [column[rows] for column in columns[len(self.rounds.carried) :]]
        examples, alike = group(outputs, len(rows))
        weights, cut = np.bincount(alike, reach * self.table.chances[rows]), np.zeros(len(examples), bool)
        cut[weights.argmax()] = is_cut
        return [np.maximum(weights / weights.sum(), FAINTEST), cut, *(column[examples] for column in outputs)]

    def _follow(self) -> None:
        """Finds the transitions of the newest states."""
        new = slice(len(self.first) - 1, None)
        rows, counts = runs(self.rows[new], self.counts[new]), self.counts[new]
        again, *columns = self.table.columns
        goes_on = again[rows] != 0
        self.first = np.append(self.first, self.first[-1] + goes_on.cumsum(dtype=np.uint32)[counts.cumsum() - 1])
        if len(rows := rows[goes_on]):
            target = self._numbered([column[rows] for column in columns[: len(self.rounds.carried)]], len(rows))
            self.target = np.append(self.target, target.astype(np.uint32))
            self.chances = np.append(self.chances, self.table.chances[rows])

    def _numbered(self, columns: list[Array], size: int) -> Array:
        keys = [as_kind(column, one.variable.kind) for column, one in zip(columns, self.rounds.carried, strict=True)]
        rows, counts = (spread(one, size) for one in self.table.rows([*keys, *self.read], size))
        self.number = np.append(self.number, np.full(len(self.table.chances) - len(self.number), -1, np.int32))
        new = np.flatnonzero(self.number[rows] < 0)
        new = new[group([rows[new]], len(new))[0]]
        self.number[rows[new]] = np.arange(len(self.rows), len(self.rows) + len(new))
        self.rows, self.counts = np.append(self.rows, rows[new]), np.append(self.counts, counts[new])
        return np.asarray(self.number[rows])

    def _check(self, sizes: list[int], passed: int, left: int) -> None:
        """Gives up if it is no better than a graph, or too large. `sizes` are the outcomes known after each round."""
        rounds, outcomes, followed = len(sizes), float(sizes[-1]), len(self.first) - 1
        if followed < len(self.rows):
            if rounds > 4 and passed < 1.2 * followed:
                raise TableTooLarge("its states seldom come again")
            if outcomes > MANY_OUTCOMES:
                growth = (1 + left / rounds) ** log2(outcomes / sizes[(rounds - 1) // 2])
                outcomes *= min(growth, prod(_values_of(one.variable) for one in self.rounds.carried) / len(self.rows))
        if outcomes > self.budget.edges / 3 or rounds > self.budget.rounds:
            raise TableTooLarge("a round has too many outcomes")
        if self.rolls > 1 and sizes[-1] > MAX_WIDTH * len(self.rows):
            raise TableTooLarge("the rolls of a round have too many outcomes together")
        if (outcomes + sizes[-1]) / 2 * left > STEPS_PER_EDGE * self.budget.edges:
            raise TableTooLarge("it has too many rounds")


def _values_of(variable: Var) -> float:
    """How many it can have, by its bounds."""
    return inf if variable.kind == "f" else float(variable.high - variable.low + 1)


@Kernel
def _stepped(
    first: UInt32s, target: UInt32s, chances: Floats, now: Floats, before: Floats, then: Floats, steps: int
) -> None:
    """Moves the probabilities `now` on by some rounds, adding each round's to `before`. None that is possible is 0."""
    for _ in range(steps):
        for state in range(len(first) - 1):
            chance = now[state]
            if chance > 0:
                before[state] += chance
                for edge in range(first[state], first[state + 1]):
                    then[target[edge]] += max(chance * chances[edge], FAINTEST)
        for state in range(len(now)):
            now[state], then[state] = then[state], 0.0
