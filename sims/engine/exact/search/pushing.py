"""The outcomes of a part of the rules, by pushing probabilities forward through it for all its keys at once.

Equal rows merge at each location, so a pool costs only what is read from it. A loop is gone round until next to no
probability is left in it, which is then cut off like the tail of a die that explodes.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isinf
from typing import Any

import numpy as np

from sims.dice import TAIL
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.outcomes import Listing, TableTooLarge
from sims.engine.exact.search.walk import Gains, Lookup, Walk
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Var, bounds_of, kind_of, variables_of
from sims.engine.model.blocks import has_any, reads, tally_kinds, walk
from sims.engine.model.program import Block, Choose, Gain, Loop, Model, Roll, Subprogram, Track
from sims.engine.results.endings import FAINTEST
from sims.rows import Array, group

MAX_ROUNDS = 1000
FAINT = 1e-11  # the most that the last rounds may add to any mean square, as a share of it


def pushed(model: Model, inputs: Mapping[str, Array], size: int, tables: Lookup, budget: Budget) -> Listing:
    """The outputs are the model's ends, and then its tallies."""
    return _Push(model, inputs, size, tables, budget).listing()


def only_adds_up(model: Model) -> bool:
    """Whether an end has no bounds while all that steers play has, so that a graph could not be whole."""
    if model.aim is not None or not any(isinf(bound) for end in model.ends.values() for bound in bounds_of(end)):
        return False
    loops = [statement for statement in walk(model.body) if isinstance(statement, Loop)]
    nodes = [node for statement in walk(model.body) if not isinstance(statement, Loop) for node in reads(statement)]
    steering = {variable for number in (*nodes, *(loop.again for loop in loops)) for variable in variables_of(number)}
    carried = (one.variable for loop in loops for one in loop.carried)
    return not any(isinf(variable.high - variable.low) for variable in carried if variable in steering)


def may_be_cut_off(model: Model) -> bool:
    """Whether it carries a number without known bounds, and could be pushed if that proves to have none."""
    statements = list(walk(model.body))
    carried = (one.variable for loop in statements if isinstance(loop, Loop) for one in loop.carried)
    boundless = any(isinf(variable.high - variable.low) for variable in carried)
    return boundless and not any(isinstance(statement, Choose | Track) for statement in statements)


def as_one_roll(model: Model) -> Model | None:
    """The same model as a single roll on a table that is pushed, unless it has choices or ticks."""
    if has_any(model.body, Choose, Track):
        return None
    if as_one_roll not in model.derived:
        ends = {name: Var(name, kind_of(end), bounds_of(end)) for name, end in model.ends.items()}
        kinds = tally_kinds(model)
        tallies = [Var(name, "f" if kinds[name] == "f" else "i") for name in model.tallies]
        roll = Roll((*ends.values(), *tallies), Subprogram(model), tuple(model.inputs.values()))
        body: Block = roll, *(Gain(one.name, one) for one in tallies)
        model.derived[as_one_roll] = Model(model.inputs, body, ends, model.tallies)
    whole: Model = model.derived[as_one_roll]
    return whole


class _Push:
    """A row has a weight, a mark for cut dice, the number of its key, its tallies, and then the variables."""

    def __init__(self, model: Model, inputs: Mapping[str, Array], size: int, tables: Lookup, budget: Budget) -> None:
        self.control = ControlFlow.of(model, frozenset(inputs))
        self.walk, self.tables, self.budget, self.size = Walk(self.control, {}), tables, budget, size
        self.tallies = {name: 3 + place for place, name in enumerate(model.tallies)}
        self.waiting: dict[Location, list[list[Array]]] = defaultdict(list)
        self.marked, self.rows = False, 0
        carried = [np.ones(size), np.zeros(size, bool), np.arange(size), *np.zeros((len(self.tallies), size), np.int64)]
        self._send(self.control.start, carried, list(inputs.values()))

    def listing(self) -> Listing:
        end, left = self.control.end, np.zeros(self.size)
        squares: Any = 0.0  # of each output for each key, by weight, so far
        for _ in range(MAX_ROUNDS):
            ended = len(self.waiting[end])
            for location in self.control.locations[1:-1]:
                if location in self.waiting:
                    self._step(location)
            if len(self.waiting) == 1:
                break
            # An output may grow faster than its probability falls, so it is not enough that little play is left.
            latest = sum(self._squares(part) for part in self.waiting[end][ended:])
            squares += latest
            going = [part for location, parts in self.waiting.items() if location is not end for part in parts]
            for weights, _, key, *_ in going:
                left += np.bincount(key, weights, self.size)
            if left.max() < TAIL / 100 and len(self.waiting[end]) > ended and np.all(latest <= FAINT * squares):
                break
            left[:] = 0
        else:
            raise TableTooLarge("a part of it goes on too long to be followed")
        weights, cut, key, *columns = self._merged(end)
        counts = np.bincount(key)
        if left.any():
            least_likely = np.lexsort((weights, key))[counts.cumsum() - counts]
            self.marked, cut = True, cut.copy()
            cut[least_likely] |= left > 0
        outputs = [*columns[len(self.tallies) :], *columns[: len(self.tallies)]]
        return Listing(counts, outputs, np.maximum(weights, FAINTEST), cut if self.marked else None)

    def _squares(self, part: Sequence[Array]) -> Array:
        weights, _, key, *columns = part
        return np.array([np.bincount(key, weights * column * column, self.size) for column in columns])

    def _step(self, location: Location) -> None:
        rows, width = self._merged(location), 3 + len(self.tallies)
        size = len(rows[0])
        if location.kind == "roll":
            table = self.tables(location.statement.table)
            first, count = table.rows(location.question(*rows[width:]), size)
            outcomes = count * size if isinstance(count, int) else int(count.sum())
            self.rows = self.rows + outcomes if location.loop else outcomes
            if self.rows > self.budget.outcomes:
                raise TableTooLarge(f"some of its rolls have more than {self.budget.outcomes:,} outcomes together")
            outcome, rows = self.walk.rolled(rows, size, table, first, count)
            rows[0] *= table.chances.take(outcome)
            if table.is_cut:
                self.marked = True
                rows[1] |= self.walk.cut_short(location, rows[width:], table, outcome)
        self._send(location, rows[:width], rows[width:])

    def _send(self, location: Location, carried: list[Array], columns: list[Array]) -> None:
        gains: Gains = []
        arrivals = list(self.walk.onward(location, columns, len(carried[0]), gains))
        for tally, rows, amount in gains:
            total = carried[self.tallies[tally]]
            carried[self.tallies[tally]] = total = total.astype(np.result_type(total, amount))
            total[slice(None) if rows is None else rows] += amount
        for there, rows, _, values in arrivals:
            if there.holds_states:
                self.waiting[there].append(
                    [*(carried if rows is None else (one.take(rows) for one in carried)), *values]
                )

    def _merged(self, location: Location) -> list[Array]:
        parts = self.waiting.pop(location)
        weights, cut, *columns = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        if location.loop:
            for variable, column in zip(location.variables, columns[1 + len(self.tallies) :], strict=True):
                if variable.kind == "i" and np.abs(column).max() > MAX_NUMBER:
                    raise TableTooLarge(f"{variable.name} can grow past {MAX_NUMBER:,}")
        examples, sets = group(columns, len(weights))
        cut = np.bincount(sets, cut) > 0 if self.marked else cut[: len(examples)]
        return [np.bincount(sets, weights), cut, *(column.take(examples) for column in columns)]
