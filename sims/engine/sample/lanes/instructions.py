"""Chooses the operations that work out expressions, given bounds on what they read.

Every value has the narrowest type that holds it, and most games fit in one byte a number. Whole numbers are added and
multiplied in the width of the result, where they wrap round: the result is right whenever it fits, whatever its parts
do. Lanes that are out of play may break the bounds. They then get any value, which nothing reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import inf
from typing import Any

import numpy as np

from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.fractions import tidy
from sims.engine.model.arithmetic.nodes import Interval, Kind, Node, interval
from sims.engine.sample.lanes.operations import BITS, BYTE, FEW_ENTRIES, FLAG, FLOAT, INT, LONG, SHORT, STAIRS
from sims.engine.sample.lanes.tables import WordTable
from sims.engine.sample.lanes.values import ZERO, Step, Value, constant, is_same, type_for, wrapped
from sims.rows import Array

LOOKING_UP = 20  # operations on bytes that cost as much as reading the table lane by lane
MAX_CHANGES = 12  # of a quotient or a remainder, that are quicker to look up than to work out
MAX_TABLE = 4096  # values of a whole number, for each of which something slow is worked out beforehand


class Instructions:
    """A list of `steps`. No step is taken twice, so sums share their first terms."""

    def __init__(self, registers: Iterator[int], table: WordTable) -> None:
        self.steps: list[Step] = []
        self.table, self._registers = table, registers
        self._taken: dict[tuple[Any, ...], Value] = {}
        self._results: set[int] = set()  # of those steps
        self._nested: dict[int, tuple[Value, Value]] = {}  # the outer and the inner test that each is both of
        self._opposites: dict[int, Value] = {}  # the test that each negation is of
        self._choices: dict[int, tuple[Value, Value, Value]] = {}  # the test and the two values of each `select`
        self._sums: dict[int, tuple[list[tuple[int, Value]], int]] = {}  # the terms of each, and its constant
        self._negatives: dict[int, Value] = {}  # likewise, the number that each negative is of
        self._places: set[int] = set()  # in lists, which are mostly tested for being one place
        self._tabulated: dict[int, tuple[Value, Array]] = {}  # fractions, for each value of a whole number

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
        self.steps.append(Step("or" if value.type == FLAG else "most", copy, (value, value), pure=True))
        return copy

    def bounded(self, value: Value, kind: Kind, low: Any, high: Any) -> Value:
        """In the type for these bounds, which it is known to keep."""
        if value.type != FLAG or value.register < 0 or kind == "f":
            value = self.converted(value, type_for(kind, low, high))
        return value if value.register < 0 else Value(value.register, value.type, low, high)

    def node(self, node: Node, args: Sequence[Value]) -> Value | None:
        """Its value, unless that takes Python, as a power may."""
        low, high = interval(node.op, node.data, node.kind, [arg[2:] for arg in args])
        low = max(low, node.low)
        high = max(min(high, node.high), low)
        if low == high:
            return constant(float(low) if node.kind == "f" else low)
        type = type_for(node.kind, low, high)
        whole = type != FLOAT and all(arg.type != FLOAT for arg in args)
        if whole and node.op in ("floordiv", "mod") and _is_a_power_of_two(divisor := args[1]):
            name, k = (
                ("shift", divisor.low.bit_length() - 1) if node.op == "floordiv" else ("low bits", divisor.low - 1)
            )
            wide = max(args[0].type, divisor.type, key=BITS.__getitem__)
            return self.bounded(self.step(name, wide * 2, args[0], k=k), node.kind, low, high)
        if (not whole or node.op in ("pow", "floordiv", "mod")) and (found := self._from_table(node, args)):
            return found
        found = self._whole(node, args, type) if whole else self._fractional(node, args)
        return found and self.bounded(found, node.kind, low, high)

    def _whole(self, node: Node, args: Sequence[Value], type: str) -> Value | None:
        op = node.op
        if op == "sum" and len(args) == 1 and args[0].type == FLAG and node.data in (((1,), 0), ((-1,), 1)):
            return self.said(args[0], not node.data[1])
        if op == "sum":
            return self.total(node.data[0], args, node.data[1], type)
        if op == "select":
            return self.select(args[0], args[1], args[2], FLAG if all(map(_is_a_flag, args)) else type)
        if op == "not":
            return self.negated(args[0])
        if op == "and":
            return self.all_of(args)
        if op == "lookup":
            return self.looked_up(args[0], node.data)
        if op == "mul":
            return self.step("multiply", type * 3, *args)
        if op not in ("ge", "eq", "min", "max", "floordiv", "mod"):
            return None
        a, b = args
        both = type_for("i", min(a.low, b.low), max(a.high, b.high))
        if op in ("ge", "eq") and b.register < 0 and (test := self._without_the_sum(op, a, b.low)):
            return test
        if op == "ge" and b.register < 0 and a.high - a.low > 1 and b.low == a.low + 1 and a.register in self._places:
            return self.negated(self.step("is", FLAG + both, a, k=a.low))
        if op in ("ge", "eq") and b.register < 0:
            return self.step("is" if op == "eq" or b.low == a.high else "reaches", FLAG + both, a, k=b.low)
        if op in ("ge", "eq"):
            return self.step("at least" if op == "ge" else "equal", FLAG + both * 2, a, b)
        if op in ("min", "max"):
            if a.low >= b.high or b.low >= a.high:
                return a if (a.low >= b.high) == (op == "max") else b
            return self.step("most" if op == "max" else "least", both * 3, a, b)
        wide = type_for("i", -128, max(-a.low, a.high, -b.low, b.high, 128))
        quotient = self.step("quotient", wide * 3, a, b)
        if op == "floordiv":
            return quotient
        remainder = self.step("subtract", wide * 3, a, self.step("multiply", wide * 3, quotient, b))
        return remainder if b.low > 0 else self.select(self.step("is", FLAG + wide, b), constant(0), remainder, wide)

    def _without_the_sum(self, op: str, value: Value, mark: int) -> Value | None:
        """A comparison with a fixed number, if that of a flag, of a count of flags or of a margin comes to less."""
        if value.type == FLAG:
            return self.said(value, mark)
        terms, plus = self._sums.get(value.register, ((), 0))
        if terms and op == "ge" and mark - plus == 1 and all(one > 0 and term.type == FLAG for one, term in terms):
            return self.negated(self.all_of([self.negated(term) for _, term in terms]))
        if sorted(factor for factor, _ in terms) != [-1, 1] or mark - plus not in (0, op == "ge"):
            return None
        (_, b), (_, a) = sorted(terms)
        if (both := type_for("i", min(a.low, b.low), max(a.high, b.high))) == LONG:  # it may have wrapped round
            return None
        if mark == plus:
            return self.step("at least" if op == "ge" else "equal", FLAG + both * 2, a, b)
        return self.negated(self.step("at least", FLAG + both * 2, b, a))

    def total(self, factors: Sequence[Any], terms: Sequence[Value], plus: Any, type: str) -> Value:
        if type == FLOAT:
            return self._fractional_total(factors, terms, plus)
        parts = self._with_mask_apart(factors, terms, type)
        if len(parts) == 1 and (inner := self._sums.get(parts[0][1].register)) and parts[0][1].type == type:
            scale = parts[0][0]
            if scale == 1 or (scale == -1 and len(inner[0]) <= 2):  # it takes no more steps to start again
                parts, plus = [(scale * factor, term) for factor, term in inner[0]], plus + scale * inner[1]
        numbers, flags = [], []
        for factor, term in parts:
            if term.register in self._opposites:
                plus, factor, term = plus + factor, -factor, self._opposites[term.register]
            if term.register in self._negatives:
                factor, term = -factor, self._negatives[term.register]
            if term.register < 0:
                plus += factor * term.low
            elif term.type == FLAG:
                flags.append((factor, term))
            elif abs(factor) == 1:
                numbers.append((factor, term))
            else:
                numbers.append((1, self.step("multiply", type * 3, term, constant(wrapped(factor, type)))))
        total = self._sum(numbers, 0 if flags else plus, type)
        for place, (factor, flag) in enumerate(flags, 1):
            k = plus * (place == len(flags))
            if total.register < 0:
                total = self.select(flag, constant(k + factor), constant(k), type)
            else:
                total = self.step("count", type * 2 + FLAG, total, flag, k=k, m=factor)
        if total.register >= 0 and all(total.register != term.register for _, term in numbers):
            self._sums.setdefault(total.register, (numbers + flags, plus))
        return total

    def _sum(self, terms: list[tuple[int, Value]], plus: int, type: str) -> Value:
        """Of terms that are each added or taken away."""
        if not terms:
            return self.converted(constant(plus), type)
        first = next((place for place, (sign, _) in enumerate(terms) if sign > 0), 0)
        (sign, total), rest = terms[first], terms[:first] + terms[first + 1 :]
        if sign < 0 or (plus and not rest):
            term, total = total, self.step("offset" if sign > 0 else "take from", type * 2, total, k=plus)
            if not plus and not rest and type_for("i", -term.high, -term.low) == type:
                self._negatives[total.register] = term
            plus = 0
        for place, (sign, term) in enumerate(rest, 1):
            widens = sign > 0 and type == SHORT and term.type == BYTE and total.type in (BYTE, SHORT)
            types = SHORT + total.type + BYTE if widens else type * 3
            total = self.step("add" if sign > 0 else "subtract", types, total, term, k=plus * (place == len(rest)))
        return self.converted(total, type)

    def _with_mask_apart(self, factors: Sequence[Any], terms: Sequence[Value], type: str) -> list[tuple[Any, Value]]:
        """The terms of a sum. If all are 0 unless one test holds, as a pile's cards may be, they are added up first."""
        choices = [one for term in terms if (one := self._choices.get(term.register)) and one[2] == constant(0)]
        if len(choices) < max(len(terms), 3) or any(test != choices[0][0] for test, _, _ in choices):
            return list(zip(factors, terms, strict=True))
        whole = self.total(factors, [value for _, value, _ in choices], 0, type)
        return [(1, self.select(choices[0][0], whole, constant(0), type))]

    def select(self, test: Value, a: Value, b: Value, type: str) -> Value:
        """Tests cost little, so a choice within a choice of the same value, as when a square is written to, is one."""
        if test.register < 0:
            return a if test.low else b
        if test.register in self._opposites:
            test, a, b = self._opposites[test.register], b, a
        for holds, side, other in (True, a, b), (False, b, a):
            if side.type == type and (change := self.change_to(other, side)):
                return self.select(self.within(self.said(test, holds), change[0]), change[1], other, type)
            if is_same(other, ZERO) and side.type == type and (positive := self._negatives.get(side.register)):
                masked = self.select(self.said(test, holds), positive, ZERO, type)
                return self.total([-1], [self.bounded(masked, "i", min(positive.low, 0), max(positive.high, 0))], 0, type)
        # A row of choices can be one operation if each is what stands otherwise in the next.
        is_turned = a.register in self._choices and b.register not in self._choices
        found = self._chosen(self.negated(test), b, a, type) if is_turned else self._chosen(test, a, b, type)
        self._choices[found.register] = test, a, b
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
        if choice := self._choices.get(new.register):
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
        if test.register in self._opposites:
            return self._opposites[test.register]
        opposite = self.step("not", FLAG * 2, test)
        self._opposites[opposite.register] = test._replace(low=0, high=1)
        return opposite

    def all_of(self, tests: Sequence[Value]) -> Value:
        if any(test.register < 0 and not test.low for test in tests):
            return constant(False)
        holding = [test for test in tests if test.register >= 0 and test.register not in self._opposites]
        failing = [self._opposites[test.register] for test in tests if test.register in self._opposites]

        def joined(name: str, values: list[Value]) -> Value:
            return reduce(lambda a, b: self.step(name, FLAG * 3, a, b), values)

        if not failing:
            return joined("and", holding) if holding else constant(True)
        if not holding:
            return self.negated(joined("or", failing))
        return self.step("and not", FLAG * 3, joined("and", holding), joined("or", failing))

    def outside(self, values: Iterable[tuple[Value, Interval]]) -> Value:
        """Whether any of these values is outside its bounds."""
        found, alike = constant(False), defaultdict[tuple[str, Interval], list[Value]](list)
        for value, bounds in values:
            alike[BYTE if value.type == FLAG else value.type, bounds].append(value)
        for (type, (low, high)), some in alike.items():
            while type == BYTE and len(some) > 1:
                three, some = (some * 2)[:3], some[3:]
                found = self.step("outside three", FLAG + BYTE * 3 + FLAG, *three, found, k=low, m=high)
            for value in some:
                found = self.step("outside", FLAG + type + FLAG, value, found, k=max(low, -(2**62)), m=min(high, 2**62))
        return found

    def looked_up(self, index: Value, entries: Sequence[Any] | Array, start: int = 0) -> Value:
        """The first entry is for an index of `start`. An index beyond the entries takes the nearest."""
        first, last = (int(min(max(end - start, 0), len(entries) - 1)) for end in (index.low, index.high))
        return self.in_runs(index, np.array(entries[first : last + 1]), np.ones(last + 1 - first, int), start + first)

    def in_runs(self, index: Value, entries: Array, lengths: Array, start: int = 0) -> Value:
        """The same, where each entry is for so many values of the index. It takes the cheapest of three ways."""
        index = self.converted(index, BYTE) if index.type == FLAG else index
        entries = entries.astype(FLOAT if entries.dtype.kind == "f" else LONG)
        low, high = entries.min().item(), entries.max().item()
        if low == high:
            return constant(low)
        type, size = type_for("f" if isinstance(low, float) else "i", low, high), int(lengths.sum())
        changes = np.diff(entries)
        if {type, index.type} <= {BYTE, SHORT}:
            by_stairs = np.count_nonzero(changes) / STAIRS * max(BITS[type], BITS[index.type]) / 6
            by_sixteens = (-(-size // FEW_ENTRIES) + (index.type == SHORT)) * BITS[type] / 8 if size <= 256 else inf
            if by_stairs <= min(by_sixteens, LOOKING_UP):
                found = self._by_stairs(index, entries, start + lengths.cumsum(), type)
                return Value(found.register, type, low, high)
            if by_sixteens <= LOOKING_UP:
                found = self._by_sixteens(self._within(index, start, size), entries.repeat(lengths), start, type)
                return Value(found.register, type, low, high)
        index = self._within(index, start, size) if index.type == LONG else index
        word = self.word(self.total([1], [index], -start, INT), self.table.added(entries.repeat(lengths)), size)
        return self.field(word, 0, type, low, high)

    def _within(self, index: Value, start: int, size: int) -> Value:
        for name, end, is_past in ("most", start, index.low < start), ("least", start + size - 1, index.high >= start + size):
            index = self.step(name, index.type * 3, index, constant(end)) if is_past else index
        return index

    def _by_stairs(self, index: Value, entries: Array, ends: Array, type: str) -> Value:
        """From the first entry, it goes up or down at each place where they do."""
        found, changes = constant(entries[0].item()), np.diff(entries)
        stairs, types = np.array([ends[:-1], changes])[:, changes != 0], type + index.type + type
        for first in range(0, stairs.shape[1], STAIRS):
            if (some := stairs[:, first : first + STAIRS]).shape[1] == 1:
                return self.step("step", types, index, found, k=some.item(0), m=some.item(1))
            padded = np.zeros((2, STAIRS), np.int64)
            padded[:, : some.shape[1]] = some
            found = self.step("steps", types, index, found, m=self.table.added(padded))
        return found

    def _by_sixteens(self, index: Value, entries: Array, start: int, type: str) -> Value:
        """A few entries at a time, and a byte of them at a time. The index wraps round with the start of each few."""
        if type == SHORT:
            halves = (self._by_sixteens(index, entries >> bits, start, BYTE) for bits in (0, 8))
            return self.step("pair", SHORT + BYTE * 2, *halves)
        padded = np.resize(entries.astype(BYTE), -(-len(entries) // FEW_ENTRIES) * FEW_ENTRIES)
        found = constant(padded.item(0))
        for part, few in enumerate(padded.reshape(-1, FEW_ENTRIES)):
            if (few != padded[0]).any():
                place = self.table.added(few.view(LONG))
                found = self.step("few entries", BYTE * 3, index, found, k=start + part * FEW_ENTRIES, m=place)
        return found

    def word(self, index: Value, place: int, size: int = 2**30) -> Value:
        """From the part of the table that starts at this place."""
        return self.step("look up", LONG + INT, index, k=size - 1, m=place)

    def field(self, word: Value, shift: int, type: str, low: Any, high: Any) -> Value:
        """A number that is kept in some of the bits of a word of the table."""
        found = word if BITS[type] == 64 else self.step("field", type + LONG, word, k=shift)
        return Value(found.register, type, low, high)

    def _from_table(self, node: Node, args: Sequence[Value]) -> Value | None:
        """What is slow to work out, such as `floor(1.5 * damage)`, is looked up if it rests on one small number."""
        sources = {self._tabulated.get(arg.register, (arg,))[0] for arg in args if arg.register >= 0}
        source = sources.pop() if len(sources) == 1 else None
        if source is None or source.type == FLOAT or source.high - source.low >= MAX_TABLE:
            return None
        values = np.arange(source.low, source.high + 1, dtype=np.int64)
        columns = [arg.low if arg.register < 0 else self._tabulated.get(arg.register, (arg, values))[1] for arg in args]
        with np.errstate(all="ignore"):
            entries = operation(node)(*columns)
        if node.op in ("floordiv", "mod") and np.count_nonzero(np.diff(entries)) > MAX_CHANGES:
            return None
        if not np.isfinite(entries).all():
            return None
        found = self.looked_up(source, entries.astype(FLOAT if node.kind == "f" else LONG), source.low)
        if found.type == FLOAT and found.register >= 0:
            self._tabulated[found.register] = source, entries
        return found

    def _fractional(self, node: Node, args: Sequence[Value]) -> Value | None:
        op = node.op
        if op == "sum":
            return self._fractional_total(node.data[0], args, node.data[1])
        if op == "select":
            return self.select(args[0], args[1], args[2], FLOAT)
        if op == "lookup":
            return self.looked_up(args[0], [float(entry) for entry in node.data])
        if op in ("ge", "eq"):
            return self.step("at least" if op == "ge" else "equal", FLAG + FLOAT * 2, *map(self._tidy, args))
        if op == "floor":
            return self.step("floor", LONG + FLOAT, self._tidy(args[0]))
        name = {"mul": "multiply", "div": "divide", "min": "least", "max": "most"}.get(op)
        return self.step(name, FLOAT * 3, *args) if name else None

    def _tidy(self, value: Value) -> Value:
        if value.type == FLOAT and value.register < 0:
            return constant(float(tidy(value.low)))
        return self.step("tidy", FLOAT * 2, value) if value.type == FLOAT else value

    def _fractional_total(self, factors: Sequence[Any], terms: Sequence[Value], plus: Any) -> Value:
        parts = [
            term if factor == 1 else self.step("multiply", FLOAT * 3, term, constant(factor))
            for factor, term in zip(factors, terms, strict=True)
        ]
        total = reduce(lambda a, b: self.step("add", FLOAT * 3, a, b), parts + [constant(plus)] * bool(plus))
        size = reduce(lambda a, b: self.step("add size", FLOAT * 3, a, b), parts, constant(abs(plus)))
        return self.step("simplest", FLOAT * 3, total, size)


def _is_a_flag(value: Value) -> bool:
    return value.type == FLAG or (value.register < 0 and value.low in (0, 1))


def _is_a_power_of_two(value: Value) -> bool:
    return value.register < 0 and value.low > 0 and int(value.low).bit_count() == 1
