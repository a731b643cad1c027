"""A stretch of a program without a loop, which the machine runs from end to end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from math import prod
from typing import Any

from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import Interval, Kind, kind_of
from sims.engine.model.interval_analysis import table_bounds
from sims.engine.model.program import Binomial, Drawn, Hypergeometric, Roll
from sims.engine.sample.lanes.fusion import fused, only_needed
from sims.engine.sample.lanes.lookups import word
from sims.engine.sample.lanes.operations import BYTE, FLAG, FLOAT, INT, LONG, SHORT
from sims.engine.sample.lanes.requests import Learnt, Request
from sims.engine.sample.lanes.sums import total
from sims.engine.sample.lanes.tables import Layout
from sims.engine.sample.lanes.throws import Thrower
from sims.engine.sample.lanes.values import Step, Value, constant, type_for
from sims.errors import OddsmithError

MAX_CASES = 6  # of a roll's keys, for which plain dice are all thrown
MAX_CODES = 2**21  # combinations of a roll's keys that have a place in a directory


class Segment(Thrower):
    """Its `steps` come first, then the `saves` of what later segments read, and last the `moves` of lanes to those.

    A loop's variables get their next values one by one, among the moves. So a move may read its own register, but no
    other variable's: whatever takes work from the steps into a move must see to that.

    Segments in the body of the same loop have the same `level`. `waiting` marks the lanes that wait for it, and
    `playing` those of them that take part in this run.
    """

    def __init__(self, number: int, level: int, registers: Iterator[int], learnt: Learnt) -> None:
        super().__init__(registers, learnt.table)
        self.number, self.level, self._learnt = number, level, learnt
        self.waiting, self.playing = self.new(FLAG), self.new(FLAG)
        self.going = self.playing  # those that have not been cut off since
        self.saves: list[Step] = []
        self.moves: list[Step] = [Step("drop", self.waiting, (self.playing,))]
        self.leads_to: dict[Segment, None] = {self: None}
        self.python_columns = 0  # that Python reads or writes in every run

    def keep(self, register: Value, value: Value, lanes: Value, steps: list[Step]) -> None:
        """Sets a lasting register in some lanes."""
        while value.type == register.type and (change := self.change_to(register, value)):
            if change[1].register >= 0 and change[1].register not in self._results:  # it may be set before this is
                break
            lanes, value = self.within(lanes, change[0]), change[1]
        value, lanes = self.converted(value, register.type), self.converted(lanes, FLAG)
        if value.register < 0 and register.type in (BYTE, SHORT):
            steps.append(Step("set", register, (lanes,), m=value.low))
        else:
            steps.append(Step("keep", register, (value, lanes)))

    @contextmanager
    def after_the_moves(self) -> Iterator[None]:
        """For steps that read what the moves so far have kept. They share no work with the steps before."""
        before = self.steps, self._taken
        self.steps, self._taken = self.moves, {}
        yield
        self.steps, self._taken = before

    def send(self, lanes: Value, target: "Segment") -> None:
        if lanes.register >= 0:
            self.moves.append(Step("join", target.waiting, (lanes,)))
            self.leads_to[target] = None

    def ask(
        self, lanes: Value, answer: Callable[..., Any], reads: Sequence[tuple[Value, Kind]], result: Value | None = None
    ) -> None:
        if lanes.register >= 0:
            operands = (lanes, *(value for value, _ in reads if value.register >= 0), *filter(None, [result]))
            self.steps.append(Step("ask", result, operands, Request(lanes, answer, reads, result)))

    def by_python(
        self, lanes: Value, answer: Callable[..., Any], reads: Sequence[tuple[Value, Kind]], result: Value
    ) -> Value:
        """A value that only Python can work out. Other lanes hold 0."""
        self.python_columns += 1 + len(reads)
        self.steps.append(Step("copy", result, (self.converted(constant(0), result.type),)))
        self.ask(lanes, answer, reads, result)
        return result

    def roll(self, roll: Roll, keys: Sequence[Value], rolling: Callable[[], Value]) -> list[Value]:
        """Its outputs, in the lanes that are `rolling`."""
        # Rules in numpy need not have a table for keys that play never comes to.
        cases = [] if keys and isinstance(roll.table, Drawn) else _few_cases(keys)
        try:
            tables = [self._learnt.outcomes(roll.table, case) for case in cases]
        except (OddsmithError, IndexError) as error:  # it is one only if a trial comes to it
            if isinstance(error, TableTooLarge) and len(cases) == 1:
                raise
            tables = []
        kinds = [output.kind for output in roll.outputs]
        tables = [(list(map(as_kind, outcomes, kinds)), chances) for outcomes, chances in tables]
        if len(tables) == 1:
            return self.fixed(kinds, *tables[0])
        if not tables:
            return self._keyed(roll, keys, rolling(), _output_bounds(roll, keys))
        columns = zip(*(outcomes for outcomes, _ in tables), strict=True)
        bounds = [(min(one.min() for one in each).item(), max(one.max() for one in each).item()) for each in columns]
        thrown = [outputs for table in tables if (outputs := self.plain(*table)) is not None]
        if len(thrown) < len(tables):
            return self._keyed(roll, keys, rolling(), bounds)
        case, found = self._code(keys, BYTE), []
        for value, *others in zip(*thrown, strict=True):
            for place, other in enumerate(others, 1):
                value = self.either(self.step("reaches", FLAG + BYTE, case, k=place), other, value)
            found.append(value)
        return found

    def _code(self, keys: Sequence[Value], type: str) -> Value:
        """The place of each lane's keys among all that they can be."""
        varying = [key for key in keys if key.register >= 0]
        strides = [prod(key.high - key.low + 1 for key in varying[place + 1 :]) for place in range(len(varying))]
        start = -sum(stride * key.low for stride, key in zip(strides, varying, strict=True))
        return total(self, strides, varying, start, type)

    def _keyed(self, roll: Roll, keys: Sequence[Value], rolling: Value, bounds: Sequence[Interval]) -> list[Value]:
        learnt, table, codes = self._learnt, roll.table, _combinations(keys)
        layout = Layout([type_for(output.kind, *span) for output, span in zip(roll.outputs, bounds, strict=True)])
        reads = list(zip(keys, map(kind_of, roll.keys), strict=True))
        if codes <= MAX_CODES:
            directory, code = self.table.reserved(codes), self._code(keys, INT)
            entry = word(self, code, directory, codes)
            missing = self.all_of([rolling, self.step("is", FLAG + LONG, entry)])
            self.ask(missing, learnt.filling(table, layout, directory), [(code, "i"), *reads], entry)
        elif isinstance(table, Binomial | Hypergeometric):
            return [self.by_python(rolling, learnt.directly(table), reads, self.new(layout.types[0], *bounds[0]))]
        else:
            entry = self.by_python(
                rolling, lambda lanes, *keys: learnt.entries(table, layout, keys, len(lanes)), reads, self.new(LONG)
            )
        return self.drawn(entry, layout, bounds)

    def finished(self) -> list[Step]:
        """All its steps in order, without those that nothing reads."""
        waits = [Step("wait", None, (target.waiting,), target.number) for target in self.leads_to]
        needed: set[int] = set()
        steps = only_needed([*self.steps, *self.saves, *self.moves, *waits], needed)
        return fused(only_needed(self.throwing(needed, self.waiting, self.playing), needed) + steps)


def _combinations(keys: Sequence[Value]) -> Any:
    varying = [key for key in keys if key.register >= 0]
    return prod(MAX_CODES + 1 if key.type == FLOAT else min(key.high - key.low + 1, MAX_CODES + 1) for key in varying)


def _few_cases(keys: Sequence[Value]) -> list[tuple[Any, ...]]:
    """The values that a roll's keys can have, or none if they are too many for every trial to try each."""
    if _combinations(keys) > MAX_CASES:
        return []
    return list(product(*([key.low] if key.register < 0 else range(key.low, key.high + 1) for key in keys)))


def _output_bounds(roll: Roll, keys: Sequence[Value]) -> list[Interval]:
    bounds = [(output.low, output.high) for output in roll.outputs]
    if any(type_for(output.kind, output.low, output.high) not in (FLAG, BYTE, FLOAT) for output in roll.outputs):
        with suppress(OddsmithError):
            for place, (low, high) in enumerate(table_bounds(roll.table, [key[2:] for key in keys])[: len(bounds)]):
                low = max(low, bounds[place][0])
                bounds[place] = low, max(low, min(high, bounds[place][1]))
    return bounds
