"""Writes the search of a control-flow graph as a program for the interpreter.

Each location has a loop that takes a batch of its states, makes a row for each of their transitions, and finds the
state that each comes to. The locations of one outermost loop of the rules are gone round until no new state turns up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from sims.engine.exact.graphs.graph import CHANCE, PLAYER, TOGETHER
from sims.engine.exact.interpreter import arithmetic as op
from sims.engine.exact.interpreter import machine
from sims.engine.exact.interpreter.assembler import Assembler, held
from sims.engine.exact.interpreter.finding import Finder
from sims.engine.exact.interpreter.machine import COUNT, FIRST, LABEL, PARENT, RECORD, ROW, TARGET, WEIGHT, ZERO
from sims.engine.exact.interpreter.packing import LAST_TRY, WHOLE_WORD, Packing
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, by_age, widest
from sims.engine.model.blocks import reads
from sims.engine.model.program import FEW_OPTIONS, Weights
from sims.engine.results.endings import FAINTEST

BATCH = 256  # rows, so that the registers stay in the processor's nearest caches
NUMPY_BATCH = 4096  # where each batch calls numpy
FEW_BITS = 10  # of gains that need no records
MAX_PLACES = 256  # of a pick that needs no table

# Each location has a kind of record, or at least a queue, for each of these. One more kind is for probabilities.
STATE, WAITING, KEY, GAINS, KINDS = range(5)

NO_WEIGHT = "A pick has no weight above 0."  # as a request, an error's message


class Broken(NamedTuple):
    """A request: some transition from a location fails a check."""

    location: Location


@dataclass
class Place:
    """How the records of a location are packed."""

    kind: int
    state: Packing
    key_words: int = 0
    tallies: Sequence[str] = ()
    gains: Packing | None = None
    first_code: int = 0  # where the gains are so few that their packed word, counted from here, is their code


class Script:
    """`attempt` says how much room is given to numbers without tight bounds: see `packing`."""

    def __init__(self, control: ControlFlow, attempt: int) -> None:
        self.control, self.attempt, self._asm = control, attempt, Assembler(list(control.free.values()))
        self._label_attempt = attempt + (attempt == LAST_TRY)  # keys and gains may be past the limit of numbers
        with_states = [one for one in control.locations if one.holds_states or one.kind == "start"]
        # The start comes first. Python writes its records, with a whole word for each number.
        self.places = {
            location: Place(KINDS * index, Packing(location.variables, attempt if index else LAST_TRY + 1))
            for index, location in enumerate(with_states)
        }
        self.chances = KINDS * len(self.places)  # the kind of the records of probabilities
        self.outputs = max(len(location.outputs) for location in self.places)
        self.codes = 1  # of gains; the first is for none
        self._most_places, self._finder = 0, Finder(self._asm, self.chances + 1, len(self.places) - 1)
        self.needs = self._finder.needs
        for loop, members in groupby(self.places, lambda location: location.loop):
            for group in [list(members)] if loop else ([one] for one in members):
                top = self._asm.here()
                for location in group:
                    self._location(location)
                self._asm.emit(machine.AGAIN, k=loop is not None, m=top, d=ZERO)
        self.bytecode = self._asm.finished(NUMPY_BATCH if self._asm.asks_always else max(BATCH, 8 * self._most_places))

    def _location(self, location: Location) -> None:
        asm, place, top = self._asm, self.places[location], self._asm.here()
        self._finder.new_batch()
        with asm.skippable(machine.GATHER, k=place.kind):
            words = [asm.emit(machine.LOAD, k=index, d=held(index)) for index in range(place.state.words)]
            self._begin(location, words)
            if weights := self._weights(location):
                self._pick(location, words, weights)
            elif location.kind == "end":
                asm.emit(machine.ADMIT, d=ZERO)
            else:
                self._rows_of_a_table(location, words)
            asm.emit(machine.SKIP, m=top, d=ZERO)

    def _begin(self, location: Location, words: Sequence[int], outputs: Sequence[int] = ()) -> None:
        """Takes the location's variables from their words."""
        asm = self._asm
        values = []
        for _, at, shift, bits, low in self.places[location].state.fields:
            field = words[at], asm.constant(2**bits - 1), asm.constant(low), shift
            values.append(words[at] if bits == WHOLE_WORD else asm.emit(op.FIELD, *field))
        asm.begin([*location.variables, *location.outputs[: len(outputs)]], [*values, *outputs])

    def _weights(self, location: Location) -> Sequence[Number]:
        """Those of a pick whose chances depend on the state, and on no input that is swept."""
        if location.kind != "roll" or not isinstance(location.statement.table, Weights):
            return ()
        weights: Sequence[Number] = location.statement.keys
        plain = location not in self.control.swept_rolls and len(weights) <= MAX_PLACES
        return weights if plain and self._varying(location, weights) else ()

    def _varying(self, location: Location, numbers: Sequence[Number]) -> list[Node]:
        nodes = (one for one in numbers if isinstance(one, Node) and not one.variables.isdisjoint(location.variables))
        return list(dict.fromkeys(nodes))

    def _pick(self, location: Location, words: Sequence[int], weights: Sequence[Number]) -> None:
        asm, emit, first = self._asm, self._asm.emit, len(words) + 1
        self._most_places = max(self._most_places, len(weights))
        total, closed = ZERO, ZERO
        for place, number in enumerate(weights):
            weight = emit(op.FLOAT_MOST, asm.value(number, "f"), d=held(first + place))
            into = held(first - 1) if place + 1 == len(weights) else -1  # only the whole total must last
            total = emit(op.PRODUCT, weight, asm.constant(1.0), total, d=into)
            closed = asm.scaled(closed, emit(op.FLOAT_EQUAL, weight), 1)
        asm.ask(emit(op.EQUAL, count := emit(op.SUBTRACT, asm.constant(len(weights)), closed)), NO_WEIGHT)
        emit(machine.ADMIT, count, d=ZERO)
        top = asm.here()
        with asm.skippable(machine.SPREAD, held(first), k=len(weights)):
            chance = emit(
                op.FLOAT_MOST, emit(op.DIVIDE, WEIGHT, emit(machine.TAKE, total, PARENT)), asm.constant(FAINTEST)
            )
            record = self._finder.found(self.chances, Packing([0.5], 0), [chance], LABEL)
            self._transitions(location, words, [ROW], emit(op.SUBTRACT, ZERO, record), top)

    def _rows_of_a_table(self, location: Location, words: Sequence[int]) -> None:
        asm, emit, place = self._asm, self._asm.emit, self.places[location]
        first, count, mover = ZERO, asm.yes, asm.constant(CHANCE)
        if location.outputs or location.kind == "roll":
            keys = self._varying(location, self._keys(location))
            packing = Packing(keys, self._label_attempt)
            key = self._finder.found(place.kind + KEY, packing, [asm.value(one) for one in keys], LABEL, RECORD)
            emit(machine.SPAN, key, m=packing.words, d=ZERO)
            first, count, place.key_words = FIRST, COUNT, packing.words
        if location.kind == "choose":
            alone = asm.scaled(asm.constant(PLAYER), asm.value(location.statement.opponent, "b"), 1)
            mover = alone if len(location.statement.sides) == 1 else asm.constant(TOGETHER)
        emit(machine.ADMIT, count, mover, k=place.kind + WAITING, d=ZERO)
        top = asm.here()
        with asm.skippable(machine.EXPAND, first, count):
            outputs = [emit(machine.ENTRY, ROW, k=index, m=self.outputs) for index in range(len(location.outputs))]
            self._transitions(location, words, outputs, ROW, top)

    def _keys(self, location: Location) -> Sequence[Number]:
        """States that agree on these have the same outcomes, or the same open options."""
        if location in self.control.swept_rolls:
            return self.control.swept_rolls[location].values
        if location.kind == "roll":
            return tuple(location.statement.keys)
        tests = set(reads(replace(location.statement, seen={}, opponent=False)))
        if len(tests) > FEW_OPTIONS:
            return sorted({variable for test in tests for variable in test.variables}, key=by_age)
        return sorted(tests, key=by_age)

    def _transitions(
        self, location: Location, words: Sequence[int], outputs: Sequence[int], outcome: int, top: int
    ) -> None:
        """Follows the rows to the next location that has states, through any heads that have none."""
        asm, place = self._asm, self.places[location]
        self._begin(location, [asm.emit(machine.TAKE, one, PARENT) for one in words], outputs)
        passed = _in_flowing_order(location)
        amounts: dict[str, list[Number]] = {}
        for here in passed:
            for tally, amount in here.flow.gains.items():
                amounts.setdefault(tally, []).append(amount)
        sums = {tally: _sum_of(parts) for tally, parts in amounts.items()}
        gains = dict.fromkeys(sums, ZERO)
        arrived: dict[Location, tuple[int, list[int]]] = {}
        for here in passed:
            if here is not location:
                asm.begin(here.variables, arrived[here][1], arrived[here][0])
            for bad, *_ in here.flow.checks.values():
                asm.ask(asm.value(bad, "b"), Broken(location))
            for tally, amount in here.flow.gains.items():
                gain = asm.value(amount, sums[tally].kind)
                gain = gain if asm.live == asm.yes else asm.emit(op.SELECT, asm.live, gain)
                if sums[tally].kind == "f":
                    gains[tally] = asm.emit(op.PRODUCT, gain, asm.constant(1.0), gains[tally])
                else:
                    gains[tally] = asm.scaled(gains[tally], gain, 1)
            for there, (test, *values) in here.flow.exits.items():
                self._exit(there, asm.both(asm.live, asm.value(test, "b")), values, arrived)
        asm.live, code = asm.yes, ZERO
        if gains:
            self.needs.gains = True
            place.tallies, place.gains = list(gains), Packing(list(sums.values()), self._label_attempt)
            if place.gains.bits <= FEW_BITS:
                place.first_code, self.codes = self.codes, self.codes + 2**place.gains.bits
                code = self._finder.code(place.gains, list(gains.values()), place.first_code)
            else:
                record = self._finder.found(place.kind + GAINS, place.gains, list(gains.values()), LABEL)
                code = asm.emit(op.SUBTRACT, ZERO, record)
        asm.emit(machine.STORE, outcome, code, k=bool(gains), m=top, d=ZERO)

    def _exit(
        self, there: Location, rows: int, values: Sequence[Number], arrived: dict[Location, tuple[int, list[int]]]
    ) -> None:
        asm, pairs = self._asm, list(zip(values, there.variables, strict=True))
        if there.holds_states:
            with asm.skippable(machine.SKIP, rows):
                asm.live, place = rows, self.places[there]
                registers = [asm.value(value, variable.kind) for value, variable in pairs]
                self._finder.found(place.kind, place.state, registers, TARGET)
            return
        registers = [asm.value(value, variable.kind) for value, variable in pairs]
        if there in arrived:
            others, before = arrived[there]
            registers = [asm.emit(op.SELECT, rows, *both) for both in zip(registers, before, strict=True)]
            rows = asm.emit(op.MOST, rows, others)
        arrived[there] = rows, registers


def _in_flowing_order(location: Location) -> list[Location]:
    """The location, and the heads that its rows can flow through, each after all that lead to it."""
    finished: dict[Location, None] = {}

    def visit(here: Location) -> None:
        for there in here.flow.exits:
            if not there.holds_states and there not in finished:
                visit(there)
        finished[here] = None

    visit(location)
    return list(reversed(finished))


def _sum_of(amounts: Sequence[Number]) -> Var:
    """A stand-in with the kind and the bounds of the sum of any of these."""
    lows, highs = zip(*map(bounds_of, amounts), strict=True)
    bounds = sum(min(low, 0) for low in lows), sum(max(high, 0) for high in highs)
    return Var("gain", "f" if widest(amounts) == "f" else "i", bounds)
