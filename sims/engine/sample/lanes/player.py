"""Plays a model's trials on the machine."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.model.arithmetic.nodes import Kind, kind_of
from sims.engine.model.program import Model
from sims.engine.sample.lanes import machine
from sims.engine.sample.lanes.assembly import Program
from sims.engine.sample.lanes.instructions import Value
from sims.engine.sample.lanes.lowering import CUT_OFF, TICKED, Lowering, Survey
from sims.engine.sample.lanes.machine import COUNT, DONE, LOGGED, PAUSED, PLACE, RUNS, UNSTARTED
from sims.engine.sample.lanes.operations import BLOCK, FLOAT
from sims.engine.sample.lanes.requests import Known
from sims.engine.sample.lanes.throws import Outcomes
from sims.engine.sample.variates import STREAM
from sims.rows import Array, Columns, stack, take

LANES = 2048  # their registers fit the processor's nearest caches
PYTHON_LANES = 2**15  # if each run calls Python
LOG_ROWS = 2**15
BATCH = 2**16  # trials that are handed over at once
BETWEEN_PAUSES = 2**22  # lanes that are run through a segment
NANOSECONDS = 0.012  # for each lane, in a unit of a segment's cost

# After this many rounds of single trials in which none has finished, trials are cut off before the horizon.
PATIENCE = 2_000_000_000

DTYPES: dict[Kind, Any] = {"b": bool, "i": np.int64, "f": float}


class Player:
    """Some trials of a model without inputs or choices. `memories` are the wanted tallies, or the like.

    `work` is the cost so far in nanoseconds, by a clock that is the same on every machine.
    """

    def __init__(
        self,
        model: Model,
        outcomes: Outcomes,
        rng: np.random.Generator,
        horizon: int,
        memories: Sequence[str],
        ticks: int | None = None,
    ) -> None:
        self._survey, self._known = Survey(model, horizon), Known(outcomes, rng)
        self._horizon, self._ticks, self._logged = horizon, ticks, memories
        self.kinds = self._survey.kinds | {name: kind_of(end) for name, end in model.ends.items()}
        self._state = np.zeros(6, np.int64)
        self._state[COUNT] = rng.integers(STREAM)
        self._idle = 0
        self.work = 0.0

    def batches(
        self, trials: int, tick: Callable[[Columns], None] | None = None, enough: Callable[[int], bool] | None = None
    ) -> Iterator[tuple[Array, Columns]]:
        """For some trials at a time: which were cut off, and the columns of them all. `tick` gets those of ticks.

        No more are started once `enough`, which is told how many have been, says so. All that start are played out.
        """
        self._trials, self._lanes = trials, min(LANES, -(-trials // BLOCK) * BLOCK)
        self._state[UNSTARTED] = trials
        self._assemble({})
        parts: list[Columns] = []
        rows = ended = 0
        while True:
            done = self._run()
            parts.append(self._emptied_log())
            rows += len(parts[-1][""])
            if done or rows >= BATCH:
                columns, parts, rows = stack(parts), [], 0
                reasons = columns.pop("")
                if tick and (ticked := reasons == TICKED).any():
                    tick(take(columns, ticked))
                    columns, reasons = take(columns, ~ticked), reasons[~ticked]
                ended += len(reasons)
                yield reasons == CUT_OFF, columns
            progress.report("Sampling", max(ended / trials, min(self._idle / PATIENCE, 1)))
            if done:
                return
            if enough and self._state[UNSTARTED] and enough(trials - int(self._state[UNSTARTED])):
                self._state[UNSTARTED] = 0
            if self._known.outgrown or self._is_impatient():
                self._assemble(self._saved())

    def _saved(self) -> dict[Any, Any]:
        """Every trial in play, as it waits."""
        lasting = self._lowering.lasting.items()
        saved = {key: one.low if one.register < 0 else self._program.row(one) for key, one in lasting}
        for variable, lanes, values in self._known.outgrown:
            saved[variable] = saved[variable].astype(np.int64)
            saved[variable][lanes] = values
        self._known.outgrown.clear()
        return saved

    def _assemble(self, saved: dict[Any, Any]) -> None:
        """Makes the program for the bounds and the horizon that now hold, and fills its lanes."""
        lowering = self._lowering = Lowering(self._survey, self._known, self._logged, self._horizon, self._ticks)
        before = self._lanes if saved else 0
        if any(segment.needs_python for segment in lowering.segments):
            self._lanes = min(PYTHON_LANES, -(-self._trials // BLOCK) * BLOCK)
        program = self._program = Program(lowering.segments, lowering.lasting.values(), self._lanes, LOG_ROWS)
        for key, value in lowering.lasting.items():
            if key in saved and value.register >= 0:
                program.row(value)[:before] = saved[key]
        starting = min(self._lanes - before, self._state[UNSTARTED])
        program.row(lowering.start.waiting)[before : before + starting] = 1
        program.segments[:, 2] = [np.count_nonzero(program.row(one.waiting)) for one in lowering.segments]
        self._state[PLACE], self._state[UNSTARTED] = 0, self._state[UNSTARTED] - starting
        self._noted = np.zeros(self._lanes + 1, np.int32)
        columns = 1 + len(self._logged) + len(lowering.ends)
        self._log = np.empty((columns, LOG_ROWS + program.most_notes * self._lanes), np.int64)

    def _run(self) -> bool:
        """Until a pause. Whether all trials have ended."""
        program, state = self._program, self._state
        state[RUNS], program.segments[:, 3] = BETWEEN_PAUSES // program.lanes, 0
        read: dict[Any, Array] = {}
        while True:
            arrays = program.code, state, program.segments, self._noted, self._log, self._known.table.array
            work = len(program.code) * min(self._trials // program.lanes + 10, 100)
            number = machine.run(work, *arrays, *program.views.values())
            if number in (PAUSED, DONE):
                self.work += float(program.segments[:, 3] @ program.costs) * program.lanes * NANOSECONDS
                return bool(number == DONE)
            read = read if read.get("run") == state[RUNS] else {"run": state[RUNS]}
            self._answer(number, read)
            if self._known.outgrown:
                state[RUNS] = 0

    def _answer(self, number: int, read: dict[Any, Array]) -> None:
        """`read` has the columns that were read in this run: rules in numpy are run once for the same columns."""
        program, request = self._program, self._program.requests[number]
        asking = request.lanes.register
        if asking not in read:
            read[asking] = program.row(request.lanes).nonzero()[0]
        lanes = read[asking]
        for value, kind in request.reads:
            if (asking, value) not in read:
                column = program.row(value)[lanes] if value.register >= 0 else np.full(len(lanes), value.low)
                read[asking, value] = column.astype(DTYPES[kind], copy=False)
        with np.errstate(all="ignore"):
            answer = request.answer(lanes, *(read[asking, value] for value, _ in request.reads))
            if request.result:
                program.row(request.result)[lanes] = answer
        self.work += 5000 + 5 * len(lanes) * (1 + len(request.reads))

    def _emptied_log(self) -> Columns:
        """Its columns by name. The reasons have none."""
        reasons, *rest = self._log[:, : self._state[LOGGED]]
        self._state[LOGGED] = 0
        names, lowering = [*self._logged, *self._survey.model.ends], self._lowering
        values = [*(lowering.lasting[name] for name in self._logged), *lowering.ends]
        columns = {"": reasons.astype(np.int8)}
        for name, column, value in zip(names, rest, values, strict=True):
            columns[name] = _typed(column, value, self.kinds[name])
        if columns[""].all():
            self._idle += BETWEEN_PAUSES * (len(reasons) < LOG_ROWS)
        return columns

    def _is_impatient(self) -> bool:
        """Whether the horizon has just been brought nearer. It stays well beyond every trial that has finished."""
        longest = int(self._program.row(self._lowering.longest).max())
        nearer = max(PATIENCE // min(self._trials, 2**18), 2 * longest) + (self._ticks or 0)
        if self._idle < PATIENCE or nearer >= self._horizon:
            return False
        self._horizon = nearer
        return True


def _typed(column: Array, value: Value, kind: Kind) -> Array:
    return (
        column.view(float).copy() if value.type == FLOAT else column.astype(value.type if kind == "i" else DTYPES[kind])
    )
