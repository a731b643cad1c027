"""Moves rows of states through a control-flow graph, from one location to the next."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from sims.engine.exact.budget import Boundless
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.outcomes import Outcomes, each_outcome
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.blocks import reads
from sims.engine.model.program import FEW_OPTIONS, Check, Table
from sims.errors import NotAllowed, OddsmithError, TooLarge
from sims.rows import Array, group, runs

Lookup: TypeAlias = Callable[[Table], Outcomes]
# A location, which of the rows come to it (None for all), how many those are, and the values of its variables.
Arrival: TypeAlias = tuple[Location, Array | None, int, list[Array]]
Gains: TypeAlias = list[tuple[str, Array | None, Any]]  # a tally, the rows (None for all), and the amount


class Walk:
    """`inputs` has the value of each input that is the same for all rows."""

    def __init__(self, control: ControlFlow, inputs: Mapping[str, Any]) -> None:
        self.control = control
        self.free = [inputs[name] for name in control.free]

    def rolled(self, columns: Sequence[Array], size: int, table: Outcomes, first: Any, count: Any) -> Any:
        """Each row once for each of its outcomes: their rows in the table, and the columns followed by the outputs."""
        outcome = each_outcome(first, count, size)
        return outcome, [*(column.repeat(count) for column in columns), *(one.take(outcome) for one in table.columns)]

    def cut_short(self, location: Location, columns: Sequence[Array], table: Outcomes, outcome: Array) -> Array:
        """Which rolled rows stand in for a tail of dice that could have led elsewhere, unlike a die that is only
        compared with a number well short of its cut.
        """
        cut = table.cut.take(outcome)
        if not len(rows := table.above.take(outcome).nonzero()[0]):
            return cut
        *state, least = (column.take(rows) for column in columns)
        given: list[Any] = [*self.free, *state, Bounds(least, np.inf)]
        try:
            values = list(map(Bounds.of, location.onward(*given)))
        except (TypeError, AttributeError):
            return cut
        place, differs = len(location.flow.checks) + len(location.flow.gains), np.zeros(len(rows), bool)
        for value in values[:place]:
            differs |= value.low != value.high
        for target in location.flow.exits:
            test, *taken = values[place : (place := place + 1 + len(target.variables))]
            for value in test, *taken:
                differs |= (test.high > 0) & (value.low != value.high)
        cut[rows] = differs
        return cut

    def options(self, location: Location, columns: Sequence[Array], size: int) -> tuple[Array, list[Array], Any]:
        """For each open option, or pair of them: its row and each side's pick. Then where the opponent chooses."""
        if len(location.statement.sides[0].open) <= FEW_OPTIONS or size <= FEW_OPTIONS:
            return self.distinct_options(location, columns, size)
        # Many options are worked out only once for each value of the variables that decide which are open.
        read = {variable for node in reads(replace(location.statement, seen={})) for variable in node.variables}
        keys = [column for variable, column in zip(location.variables, columns, strict=True) if variable in read]
        examples, sets = group(keys, size)
        rows, picks, opponent = self.distinct_options(
            location, [column.take(examples) for column in columns], len(examples)
        )
        counts = np.bincount(rows)
        options = runs((counts.cumsum() - counts).take(sets), counts := counts.take(sets))
        opponent = opponent.take(sets) if np.ndim(opponent) else opponent
        return np.arange(size).repeat(counts), [pick.take(options) for pick in picks], opponent

    def distinct_options(
        self, location: Location, columns: Sequence[Array], size: int
    ) -> tuple[Array, list[Array], Any]:
        """The same, for rows that are known to differ in what decides their options."""
        opponent, *tests = location.question(*self.free, *columns)
        opens: list[Array] = []
        for side in location.statement.sides:
            table = np.empty((len(side.open), size), bool)
            for row, test in zip(table, tests, strict=False):
                row[:] = test
            table &= np.arange(len(table))[:, None] < tests[len(table)]
            if not table.any(axis=0).all():
                raise OddsmithError(f"The choice {side.name} has no option.")
            opens, tests = [*opens, table.T], tests[len(table) + 1 :]
        pairs = opens[0] if len(opens) == 1 else opens[0][:, :, None] & opens[1][:, None]
        rows, picks = np.flatnonzero(pairs), list[Array]()
        for width in pairs.shape[:0:-1]:
            rows, places = rows // width, rows
            picks.insert(0, as_kind(places - rows * width, "i"))
        return rows, picks, opponent

    def onward(
        self,
        location: Location,
        columns: Sequence[Array],
        size: int,
        gains: Gains,
        rows: Array | None = None,
        through: bool = True,
    ) -> Iterator[Arrival]:
        """Where rows go from a location, given its variables and outputs. They go `through` a head without states."""
        flow = location.flow
        values = location.onward(*self.free, *columns)
        if (place := len(flow.checks)) and any(np.count_nonzero(bad) for bad in values[:place]):
            raise self._failure(location, columns, values)
        for tally in flow.gains:
            gains.append((tally, rows, values[place]))
            place += 1
        for target in flow.exits:
            test, taken = values[place], values[place + 1 : place + 1 + len(target.variables)]
            place += 1 + len(taken)
            some = test.nonzero()[0] if isinstance(test, np.ndarray) and test.ndim else None
            if not (count := size * bool(test) if some is None else len(some)):
                continue
            some = None if count == size else some
            for index, (variable, value) in enumerate(zip(target.variables, taken, strict=True)):
                if not (isinstance(value, np.ndarray) and value.ndim):
                    value = np.full(count, value)
                elif some is not None:
                    value = value.take(some)
                taken[index] = as_kind(value, variable.kind)
            which = rows if some is None else some if rows is None else rows.take(some)
            yield target, which, count, taken
            if through and not target.holds_states:
                yield from self.onward(target, taken, count, gains, which)

    def _failure(self, location: Location, columns: Sequence[Array], values: list[Any]) -> OddsmithError:
        checks = zip(location.flow.checks.items(), values, strict=False)
        failed = [(*key, shown[1:], bad) for (key, shown), bad in checks if np.any(bad)]
        _, check, shown, bad = max(failed, key=lambda one: one[0])
        row = [column[np.argmax(bad)] for column in columns]
        found = location.code(shown, location.outputs)(*self.free, *row)
        error = failure(check, [np.asarray(value).item() for value in found])
        # A number may overflow, or a list outgrow its places, only after a run of luck that no sample would have.
        if check.kind == "size":
            return Boundless(str(error).splitlines()[0])
        return Boundless(str(error)) if check.kind == "overflow" else error


def failure(check: Check, values: Sequence[Any]) -> OddsmithError:
    return {"refusal": NotAllowed, "size": TooLarge}.get(check.kind, OddsmithError)(check.message(values))
