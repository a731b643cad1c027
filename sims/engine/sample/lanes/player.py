"""Plays a model's trials on the machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sims.engine import progress
from sims.engine.garbage import seldom_sought
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Interval, Kind, Node, Var, kind_of
from sims.engine.model.program import Carried, Loop, Model
from sims.engine.sample.lanes import machine
from sims.engine.sample.lanes.assembly import Assembly
from sims.engine.sample.lanes.execution import read
from sims.engine.sample.lanes.facts import ModelFacts
from sims.engine.sample.lanes.lowering import CUT_OFF, FINISHED, SHORT_PLAY, TICKED, Lowering
from sims.engine.sample.lanes.machine import (
    COUNT,
    DONE,
    LOGGED,
    PLACE,
    RUNS,
    STATUS,
    TIMES_RUN,
    UNSTARTED,
    WAITING,
)
from sims.engine.sample.lanes.operations import BLOCK, FLAG, FLOAT
from sims.engine.sample.lanes.requests import Learnt, Widening
from sims.engine.sample.lanes.values import Value
from sims.engine.sample.memories import ROUNDS
from sims.engine.sample.odds import Outcomes
from sims.engine.sample.variates import STREAM
from sims.rows import Array, Columns, stack, take

LANES = 2048  # their registers fit the processor's nearest caches
PYTHON_LANES = 2**15  # if each run calls Python
LOG_ROWS = 2**15  # trials that have ended, or ticks, before Python empties the log
BATCH = 2**16  # trials that are handed over at once
BETWEEN_PAUSES = 2**22  # lanes that are run through a segment
MOST_PROGRAMS = 16  # that are kept
NANOSECONDS = 0.012  # for each lane, in a unit of a segment's cost

# After this many rounds of single trials in which none has finished, trials are cut off before the horizon.
PATIENCE = 2_000_000_000

SLOWING = 16  # looks at trials, after which there is one more run between them
MOST_TABLES = 100  # for the keys of rolls, past which looking would cost as much as a fair search
MOST_LOOKS = 64  # that are taken to see a trial through

_REASON = "the reason"  # why a row is in the log


class Sightings(NamedTuple):
    """Of the trials in one loop. Each array has a row for each look and a column for each lane."""

    inside: Array  # whether the lane's trial was in the loop
    values: Mapping[Carried, Array]
    steady: Mapping[Node, Array]  # what the loop reads that was rolled before it, unless it is within another
    marks: Mapping[Var, int]  # the largest number that each variable is compared with


class _Program(NamedTuple):
    lowering: Lowering
    assumed: dict[Var, Interval]  # the bounds that it was made for
    assemblies: dict[int, Assembly]  # by their lanes


class Player:
    """Plays a model without inputs or choices. `memories` are the tallies, and any of `memories.py`, to give back.

    `work` is the cost of the latest trials in nanoseconds, by a clock that is the same on every machine.
    """

    def __init__(
        self, model: Model, outcomes: Outcomes, horizon: int, memories: Sequence[str], ticks: int | None = None
    ) -> None:
        self._facts, self._logged = ModelFacts(model), memories
        self._whole_horizon, self._ticks = horizon, ticks
        self.kinds = self._facts.kinds | {name: kind_of(end) for name, end in model.ends.items()}
        self._learnt = Learnt(outcomes, np.random.default_rng(0), self._facts.small_count)
        self._programs: dict[Any, _Program] = {}  # each chunk of trials tends to need the same ones in turn
        self._lowering: Lowering
        self._program: Assembly

    def batches(
        self,
        trials: int,
        rng: np.random.Generator,
        tick: Callable[[Columns], None] | None = None,
        enough: Callable[[int], bool] | None = None,
    ) -> Iterator[tuple[Array, Columns]]:
        """For some trials at a time: which were cut off, and the columns of them all. `tick` gets those of ticks.

        No more are started once `enough`, which is told how many have been, says so. All that start are played out.
        """
        self._begin(trials, rng)
        parts: list[Columns] = []
        rows = ended = 0
        while True:
            done = self._run(BETWEEN_PAUSES // self._program.lanes)
            parts.append(self._emptied_log())
            rows += len(parts[-1][_REASON])
            if done or rows >= BATCH:
                columns, parts, rows = stack(parts), [], 0
                reasons = columns.pop(_REASON)
                if tick and (ticked := reasons == TICKED).any():
                    tick(take(columns, ticked))
                    columns, reasons = take(columns, ~ticked), reasons[~ticked]
                ended += len(reasons)
                yield reasons == CUT_OFF, columns
            progress.report("Sampling", max(ended / trials, min(self._idle / PATIENCE, 1)))
            if done:
                return
            if enough and self._status[UNSTARTED] and enough(trials - int(self._status[UNSTARTED])):
                self._status[UNSTARTED] = 0
            if self._nears_the_horizon() | self._is_impatient() or self._learnt.outgrown:
                self._go_on_afresh()

    def looks(self, rng: np.random.Generator, loops: Sequence[Loop], lanes: int, fewest: int) -> list[Sightings]:
        """Plays in some of the lanes until each has ended about one trial, with at least so many looks at them.

        The program stays as it is for the trials that count, so a trial that outgrows it is dropped for a new one.
        There are no sightings if the rolls need too many tables.
        """
        self._begin(2**30, rng)
        program, lowering, status = self._program.narrowed(lanes), self._lowering, self._status
        waiting, start = [one.waiting for one in lowering.segments], lowering.start.number
        steady = {loop: lowering.steady_in(loop) for loop in loops}
        watched = (node for loop in loops for node in (*(one.variable for one in loop.carried), *steady[loop]))
        registers = waiting + [lowering.lasting[node] for node in watched]
        as_bytes, seen = list(map(program.bytes_of, registers)), list[Array]()
        stops, runs, ended, gap = self._stops(program, len(program.code) * 2 * fewest), 0, 0, 1
        program.segments[start, WAITING] = lanes
        with np.errstate(all="ignore"):
            while (is_early := ended < lanes and len(seen) < MOST_LOOKS) or len(seen) < fewest:
                status[RUNS] = gap = 1 + runs // SLOWING if is_early else gap
                lost = []
                while (number := next(stops)) >= 0:
                    if isinstance((request := program.requests[number]).answer, Widening):
                        lost.append(program.row(request.lanes).nonzero()[0])
                        status[RUNS] = 0
                    else:
                        self._answer(program, number, {})
                        if len(self._learnt.entries_made) > MOST_TABLES:
                            return []
                for some in lost:
                    for place, register in enumerate(waiting):
                        program.set(register, some, place == start)
                    program.segments[start, WAITING] += len(some)
                seen.append(np.concatenate(as_bytes))
                runs, ended, status[LOGGED] = runs + gap, ended + status.item(LOGGED), 0
        parts = np.split(np.array(seen), list(accumulate(map(len, as_bytes)))[:-1], axis=1)
        columns = (
            read(part.ravel(), 0, register.type, len(seen) * lanes)
            .reshape(-1, lanes)
            .view(register.type.replace(FLAG, "b"))
            for part, register in zip(parts, registers, strict=True)
        )
        waited = dict(zip(lowering.segments, columns, strict=False))
        insides = [reduce(np.add, map(waited.__getitem__, lowering.loops[loop])) != 0 for loop in loops]
        return [
            Sightings(
                inside,
                {one: next(columns) for one in loop.carried},
                {one: next(columns) for one in steady[loop]},
                self._facts.marks,
            )
            for loop, inside in zip(loops, insides, strict=True)
        ]

    def _begin(self, trials: int, rng: np.random.Generator) -> None:
        """The same random numbers give the same trials, whatever was played before."""
        self._trials, self._horizon, self._idle, self.work = trials, self._whole_horizon, 0, 0.0
        self._is_far = self._horizon > 2 * BETWEEN_PAUSES // BLOCK  # so that no trial can come to it before a pause
        self._status = np.zeros(STATUS, np.int64)
        self._status[COUNT], self._status[UNSTARTED] = rng.integers(STREAM), trials
        self._learnt.rng, self._learnt.assumed, self._learnt.outgrown = rng, {}, []
        self._assemble()
        for value in self._lowering.lasting.values():
            if value.register >= 0:
                self._program.bytes_of(value)[:] = 0
        self._fill_lanes(0)

    def _go_on_afresh(self) -> None:
        """With a new program for the bounds and the horizon that now hold, and every trial where it was."""
        before, lasting = self._program, self._lowering.lasting.items()
        saved = {key: one.low if one.register < 0 else before.row(one) for key, one in lasting}
        for variable, lanes, values in self._learnt.outgrown:
            saved[variable] = saved[variable].astype(np.int64)
            saved[variable][lanes] = values
        self._learnt.outgrown.clear()
        self._assemble(before.lanes)
        for key, value in self._lowering.lasting.items():
            if value.register >= 0:
                self._program.set(value, slice(before.lanes, None), 0)
                self._program.set(value, slice(before.lanes), saved[key])
        self._fill_lanes(before.lanes)

    def _lanes(self) -> int:
        most = PYTHON_LANES if any(segment.python_columns for segment in self._lowering.segments) else LANES
        return min(most, -(-self._trials // BLOCK) * BLOCK)

    @seldom_sought()
    def _assemble(self, fewest_lanes: int = 0) -> None:
        learnt, horizon = self._learnt, None if self._is_far else self._horizon
        if (key := (horizon, frozenset(learnt.assumed.items()))) not in self._programs:
            lowering = Lowering(self._facts, learnt, self._logged, horizon, self._ticks)
            self._programs[key] = _Program(lowering, dict(learnt.assumed), {})
            if len(self._programs) > MOST_PROGRAMS:
                del self._programs[list(self._programs)[-2]]  # the first ones are those that every chunk needs
        lowering, assumed, assemblies = self._programs[key]
        self._lowering, learnt.assumed = lowering, dict(assumed)
        if (lanes := max(self._lanes(), fewest_lanes)) not in assemblies:
            assemblies[lanes] = Assembly(lowering.segments, lowering.lasting.values(), lanes, LOG_ROWS)
        self._program = assemblies[lanes]
        self._noted = np.zeros(lanes + 1, np.int32)
        columns = 1 + len(self._logged) + len(lowering.ends)
        self._log = np.empty((columns, LOG_ROWS + self._program.most_notes * lanes), np.int64)

    def _fill_lanes(self, first: int) -> None:
        """Starts a trial in each lane from this one on, while there are any."""
        program, lowering = self._program, self._lowering
        starting = min(program.lanes - first, self._status[UNSTARTED])
        program.set(lowering.start.waiting, slice(first, first + starting), True)
        program.segments[:, WAITING] = [np.count_nonzero(program.row(one.waiting)) for one in lowering.segments]
        self._status[PLACE], self._status[UNSTARTED] = 0, self._status[UNSTARTED] - starting

    def _run(self, runs: int) -> bool:
        """Until a pause, or so many runs of segments. Whether all trials have ended."""
        program, status = self._program, self._status
        status[RUNS], program.segments[:, TIMES_RUN] = runs, 0
        known: dict[Any, Array] = {}
        known_in, work = -1, len(program.code) * min(self._trials // program.lanes + 10, 100, runs)
        stops = self._stops(program, work)
        with np.errstate(all="ignore"):  # lanes that will not use a value may give it any
            while (number := next(stops)) >= 0:
                known, known_in = known if known_in == status[RUNS] else {}, status[RUNS]
                self._answer(program, number, known)
                if self._learnt.outgrown:
                    status[RUNS] = 0
        self.work += float(program.segments[:, TIMES_RUN] @ program.costs) * program.lanes * NANOSECONDS
        return number == DONE

    def _stops(self, program: Assembly, work: int) -> Iterator[int]:
        """Runs the machine on, and gives the reason each time that it stops."""
        while True:
            table, noted = self._learnt.table.array, self._noted[: program.lanes + 1]
            arrays = program.code.ravel(), self._status, program.segments, noted, self._log, table
            call = machine.run.prepared(work, *arrays, program.memory.view(np.uint64))
            while table is self._learnt.table.array:
                yield int(call())

    def _answer(self, program: Assembly, number: int, known: dict[Any, Array]) -> None:
        """`known` has the columns from earlier in this run of a segment, since rules in numpy read the same often."""
        request = program.requests[number]
        asking = request.lanes.register
        if asking not in known:
            known[asking] = program.row(request.lanes).nonzero()[0]
        lanes = known[asking]
        for value, kind in request.reads:
            if (asking, value) not in known:
                column = program.row(value)[lanes] if value.register >= 0 else np.full(len(lanes), value.low)
                known[asking, value] = as_kind(column, kind)
        answer = request.answer(lanes, *(known[asking, value] for value, _ in request.reads))
        if request.result:
            program.set(request.result, lanes, answer)

    def _emptied_log(self) -> Columns:
        """Its columns by name. A stretch of play that has finished no trial counts as idle."""
        reasons, *rest = self._log[:, : self._status[LOGGED]]
        self._status[LOGGED] = 0
        names, lowering = [*self._logged, *self._facts.model.ends], self._lowering
        values = [*(lowering.lasting[name] for name in self._logged), *lowering.ends]
        columns = {_REASON: reasons.astype(np.int8)}
        for name, column, value in zip(names, rest, values, strict=True):
            columns[name] = _typed(column, value, self.kinds[name])
        if len(reasons) < LOG_ROWS and not (columns[_REASON] == FINISHED).any():
            self._idle += BETWEEN_PAUSES
        return columns

    def _nears_the_horizon(self) -> bool:
        """Whether rounds must from now on be checked against it. A trial has at most one in each run."""
        rounds = self._program.row(self._lowering.lasting[ROUNDS])
        nears = self._is_far and int(rounds.max()) + BETWEEN_PAUSES // BLOCK >= min(self._horizon, SHORT_PLAY)
        self._is_far &= not nears
        return nears

    def _is_impatient(self) -> bool:
        """Whether the horizon has just been brought nearer. It stays well beyond every trial that has finished."""
        longest = int(self._program.row(self._lowering.longest).max())
        nearer = max(PATIENCE // min(self._trials, 2**18), 2 * longest) + (self._ticks or 0)
        if self._idle < PATIENCE or nearer >= self._horizon:
            return False
        self._horizon, self._is_far = nearer, False
        return True


def _typed(column: Array, value: Value, kind: Kind) -> Array:
    """A copy of a column of the log, without what it has beyond the value's own bits."""
    if value.type == FLOAT:
        return column.view(float).copy()
    return (
        (column & 1).astype(bool) if kind == "b" else (column & 1 if value.type == FLAG else column.astype(value.type))
    )
