"""A list of steps as it is being made, with those for tests and for choices between values.

Every value has the narrowest type that holds it, and most games fit in one byte a number. Whole numbers are added and
multiplied in the width of the result, where they wrap round: the result is right whenever it fits, whatever its parts
do. Lanes that are out of play may break the bounds. They then get any value, which nothing reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import inf
from typing import Any

from sims.engine.model.arithmetic.nodes import Interval, Kind
from sims.engine.sample.lanes.operations import BYTE, FLAG, FLOAT, LONG, MOST_OPERANDS
from sims.engine.sample.lanes.tables import WordTable
from sims.engine.sample.lanes.values import ZERO, Step, Value, constant, is_same, type_for, wrapped
from sims.rows import Array


class Steps:
    """No step is taken twice. What is known of each register is kept, so that a later step may do without it."""

    def __init__(self, registers: Iterator[int], table: WordTable) -> None:
        self.steps: list[Step] = []
        self.table, self._registers = table, registers
        self._taken: dict[tuple[Any, ...], Value] = {}
        self._results: set[int] = set()  # of those steps, which never change
        self._nested: dict[int, tuple[Value, Value]] = {}  # the outer and the inner test that each is both of
        self.opposites: dict[int, Value] = {}  # the test that each negation is of
        self.choices: dict[int, tuple[Value, Value, Value]] = {}  # the test and the two values of each `select`
        self.sums: dict[int, tuple[list[tuple[int, Value]], int]] = {}  # the terms of each, and its constant
        self.negatives: dict[int, Value] = {}  # the number that each negative is of
        self.places: set[int] = set()  # in lists, which are mostly tested for being one place
        self.tabulated: dict[int, tuple[Value, Array]] = {}  # fractions, for each value of a whole number

    def new(self, type: str, low: Any = -inf, high: Any = inf) -> Value:
        return Value(next(self._registers), type, low, high)

    def step(self, name: str, types: str, *operands: Value, k: Any = 0, m: Any = 0) -> Value:
        """`types` are those of the result and of the operands, which are converted if need be."""
        operands = tuple(map(self.converted, operands, types[1:]))
        key = name, types, k, m, *[one.register if one.register >= 0 else (one.low,) for one in operands]
        if (found := self._taken.get(key)) is None:
            found = self._taken[key] = self.new(types[0])
            self.steps.append(Step(name, found, operands, k, m, True))
            self._results.add(found.register)
        return found

    def converted(self, value: Value, type: str) -> Value:
        """A whole number that does not fit wraps round."""
        if value.type == type:
            return value
        if value.register < 0:
            number = float(value.low) if type == FLOAT else value.low if type == FLAG else wrapped(int(value.low), type)
            return Value(-1, type, number, number)
        if type == FLOAT:
            found = self.step("float", FLOAT + LONG, value)
        elif type == FLAG:
            found = self.step("reaches", FLAG + value.type, value, k=1)
        elif value.type == FLAG:
            found = self.select(value, constant(1), ZERO, type)
        else:
            found = self.step("field" if value.type == LONG else "convert", type + value.type, value)
        return Value(found.register, type, value.low, value.high)

    def copied(self, value: Value) -> Value:
        """As a lasting register is now."""
        copy = self.new(*value[1:])
        self.steps.append(Step("copy", copy, (value,), pure=True))
        return copy

    def bounded(self, value: Value, kind: Kind, low: Any, high: Any) -> Value:
        """In the type for these bounds, which it is known to keep. A flag stays one, though it be a whole number."""
        if value.type == FLAG and value.register >= 0 and kind != "f":
            return Value(value.register, FLAG, 0, 1)
        value = self.converted(value, type_for(kind, low, high))
        return value if value.register < 0 else Value(value.register, value.type, low, high)

    def negative(self, value: Value, type: str) -> Value:
        found = self.step("take from", type * 2, value)
        if type_for("i", -value.high, -value.low) == type:
            self.negatives[found.register] = value
        return found

    def select(self, test: Value, a: Value, b: Value, type: str) -> Value:
        """Tests cost little, so a choice within a choice of the same value, as when a square is written to, is one."""
        if test.register < 0:
            return a if test.low else b
        if test.register in self.opposites:
            test, a, b = self.opposites[test.register], b, a
        for holds, side, other in (True, a, b), (False, b, a):
            if side.type == type and (change := self.change_to(other, side)):
                return self.select(self.within(self.said(test, holds), change[0]), change[1], other, type)
            if is_same(other, ZERO) and side.type == type and (positive := self.negatives.get(side.register)):
                return self.negative(self.either(self.said(test, holds), positive, ZERO), type)
        # A row of choices can be one operation if each is what stands otherwise in the next.
        is_turned = a.register in self.choices and b.register not in self.choices
        found = self._chosen(self.negated(test), b, a, type) if is_turned else self._chosen(test, a, b, type)
        self.choices[found.register] = test, a, b
        return found

    def _chosen(self, test: Value, a: Value, b: Value, type: str) -> Value:
        if type == FLAG:
            return self._chosen_flag(test, a, b)
        if type == FLOAT or min(a.register, b.register) >= 0:
            return self.step("select", type * 2 + FLAG + type, a, test, b)
        if a.register >= 0:
            return self.step("masked", type * 2 + FLAG, a, test, k=b.low)
        if b.register >= 0:
            return self.step("unmasked", type * 2 + FLAG, b, test, k=a.low)
        return self.step("choose", type + FLAG, test, k=b.low, m=a.low)

    def _chosen_flag(self, test: Value, a: Value, b: Value) -> Value:
        if min(a.register, b.register) >= 0:
            return self.step("select", FLAG * 4, a, test, b)
        if a.register >= 0:
            test, a, b = self.negated(test), b, a
        return self.step("or" if a.low else "and not", FLAG * 3, b, test)

    def change_to(self, old: Value, new: Value) -> tuple[Value, Value] | None:
        """If `new` is a choice between `old` and another value: where it is the other, and that value."""
        if choice := self.choices.get(new.register):
            test, a, b = choice
            return (test, a) if is_same(b, old) else (self.negated(test), b) if is_same(a, old) else None
        return None

    def within(self, outer: Value, test: Value) -> Value:
        """Both tests. The squares of a board share all their tests but the innermost, so those are joined first."""
        if parts := self._nested.get(test.register):
            outer, test = self.all_of([outer, parts[0]]), parts[1]
        if (both := self.all_of([outer, test])).register >= 0:
            self._nested.setdefault(both.register, (outer, test))
        return both

    def said(self, test: Value, holds: bool) -> Value:
        return test if holds else self.negated(test)

    def either(self, test: Value, a: Value, b: Value) -> Value:
        """`select`, with bounds."""
        kind: Kind = "f" if FLOAT in (a.type, b.type) else "i"
        bounds = min(a.low, b.low), max(a.high, b.high)
        return self.bounded(self.select(test, a, b, type_for(kind, *bounds)), kind, *bounds)

    def negated(self, test: Value) -> Value:
        """Most that read it can use the test itself, and then this step is dropped."""
        if test.register < 0:
            return constant(not test.low)
        if test.register in self.opposites:
            return self.opposites[test.register]
        opposite = self.step("not", FLAG * 2, test)
        self.opposites[opposite.register] = test._replace(low=0, high=1)
        return opposite

    def all_of(self, tests: Sequence[Value]) -> Value:
        if any(test.register < 0 and not test.low for test in tests):
            return constant(False)
        holding = [test for test in tests if test.register >= 0 and test.register not in self.opposites]
        failing = [self.opposites[test.register] for test in tests if test.register in self.opposites]

        def joined(name: str, values: list[Value]) -> Value:
            return reduce(lambda a, b: self.step(name, FLAG * 3, a, b), values)

        if not failing:
            return joined("and", holding) if holding else constant(True)
        if not holding:
            return self.negated(joined("or", failing))
        return self.step("and not", FLAG * 3, joined("and", holding), joined("or", failing))

    def any_of(self, tests: Iterable[Value]) -> Value:
        return self.negated(self.all_of(list(map(self.negated, tests))))

    def outside(self, values: Iterable[tuple[Value, Interval]]) -> Value:
        """Whether any of these values is outside its bounds."""
        tests, alike = [], defaultdict[tuple[str, Interval], list[Value]](list)
        for value, bounds in values:
            alike[BYTE if value.type == FLAG else value.type, bounds].append(value)
        for (type, (low, high)), some in alike.items():
            at_once, k, m = MOST_OPERANDS if type == BYTE else 1, max(low, -(2**62)), min(high, 2**62)
            for first in range(0, len(some), at_once):
                few = some[first : first + at_once]
                tests.append(self.step("outside", FLAG + type * len(few), *few, k=k, m=m))
        return self.any_of(tests)
