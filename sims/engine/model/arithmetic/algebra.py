"""The arithmetic of rules: each function takes numbers or nodes, and gives the simplest form of its result.

Sums are kept flat, with like terms gathered, and a choice between two sums has their common part taken out. So
`hp - damage if hit else hp` becomes `hp` plus a term without `hp`, and the passes can see what only adds up.
A sum of whole numbers is a multiple of a *base*, plus a constant; comparisons are of bases, so `a > b` and `b >= a`
share one.

>>> from sims.engine.model.arithmetic.nodes import Var
>>> hp = Var("hp", "i")
>>> subtract(add(hp, 3), hp)
3
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from math import ceil, floor, gcd, inf, isfinite
from operator import ne
from typing import Any

from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.fractions import tidy_number, true_sum
from sims.engine.model.arithmetic.nodes import (
    MAX_NUMBER,
    Kind,
    Node,
    Number,
    Var,
    bounds_of,
    by_age,
    kind_of,
    make,
    negation_of,
    same,
    widest,
)

Terms = dict[Node, Any]  # the coefficient of each


def terms_of(number: Number) -> tuple[Terms, Any]:
    """As a sum: its terms, none of which is a sum, and its constant."""
    terms: Terms = {}
    return terms, _gather(terms, 1, number)


def _gather(terms: Terms, factor: Any, number: Number) -> Any:
    if not isinstance(number, Node):
        return factor * number
    op = number.op
    if op == "sum":
        factors, constant = number.data
        constant *= factor
        for at, term in enumerate(number.args):
            if term.op == "sum" or term in terms:
                constant += _gather(terms, factor * factors[at], term)
            else:
                terms[term] = factor * factors[at]
        return constant
    if op == "not":
        return factor + _gather(terms, -factor, number.args[0])
    terms[number] = true_sum(terms[number], factor) if number in terms else factor
    return 0


def linear(parts: Iterable[tuple[Any, Number]], constant: Any = 0) -> Any:
    """The sum of each coefficient times its number, plus a constant."""
    terms: Terms = {}
    for factor, number in parts:
        if more := _gather(terms, factor, number):
            constant = constant + more if type(more) is type(constant) is int else true_sum(constant, more)
    return from_terms(terms, constant) if terms else constant


def from_terms(terms: Terms, constant: Any = 0) -> Any:
    nodes, factors, whole = [], [], True
    for term in sorted(terms, key=by_age) if len(terms) > 1 else terms:
        if factor := terms[term]:
            if type(factor) is not int:
                factor = _neat(factor)
                whole = whole and type(factor) is int
            if term.kind == "f":
                whole = False
            nodes.append(term)
            factors.append(factor)
    if not nodes:
        return constant
    if type(constant) is not int:
        constant = _neat(constant)
        whole = whole and type(constant) is int
    if len(nodes) == 1:
        return _scaled(factors[0], nodes[0], constant, "i" if whole else "f")
    if not whole:
        return make("sum", tuple(nodes), "f", (tuple(factors), constant))
    scale = gcd(*factors) if factors[0] > 0 else -gcd(*factors)
    factors = factors if scale == 1 else [factor // scale for factor in factors]
    base = make("sum", tuple(nodes), "i", (tuple(factors), 0))
    return _scaled(scale, base, constant, "i") if isinstance(base, Node) else scale * base + constant


def _scaled(scale: Any, base: Node, constant: Any, kind: Kind) -> Any:
    if not constant and scale == 1 and base.kind != "b":
        return base
    return make("sum", (base,), kind, ((scale,), constant))


def _neat(number: Any) -> Any:
    return int(number) if abs(number) <= MAX_NUMBER and number == int(number) else float(number)


def based(number: Node) -> tuple[Any, Node, Any]:
    """A node as scale × base + constant."""
    if number.op == "sum" and len(number.args) == 1:
        return number.data[0][0], number.args[0], number.data[1]
    return 1, number, 0


def add(a: Number, b: Number) -> Any:
    if type(b) is int:
        if type(a) is int:
            return a + b
        if isinstance(a, Node) and a.kind != "b":
            if not b:
                return a
            if a.kind == "i":
                scale, base, constant = based(a)
                return _scaled(scale, base, constant + b, "i")
    return linear(((1, a), (1, b)))


def subtract(a: Number, b: Number) -> Any:
    if type(b) is int and (type(a) is int or (isinstance(a, Node) and a.kind == "i")):
        return add(a, -b)
    return linear(((1, a), (-1, b)))


def negative(a: Number) -> Any:
    return linear(((-1, a),))


def total(numbers: Iterable[Number]) -> Any:
    return linear((1, number) for number in numbers)


def multiply(a: Number, b: Number) -> Any:
    if not isinstance(a, Node):
        return a * b if type(a) is type(b) is int else linear(((a * 1, b),))
    if not isinstance(b, Node):
        return linear(((b * 1, a),))
    if a.kind == "b" or b.kind == "b":
        return add(select(a, b, 0) if a.kind == "b" else select(b, a, 0), 0)
    return make("mul", (a, b) if a.serial < b.serial else (b, a), widest((a, b)))


def divide(a: Number, b: Number) -> Any:
    if isinstance(b, Node):
        return make("div", (a, b), "f")
    return multiply(a, 1 / (b or 1)) if isinstance(a, Node) else a / (b or 1)


def floor_divide(a: Number, b: Number) -> Any:
    if widest((a, b)) == "f":
        return round_down(divide(a, b))
    if isinstance(a, Node) or isinstance(b, Node):
        return add(a, 0) if same(b, 1) else make("floordiv", (add(a, 0), add(b, 0)), "i")
    return a // (b or 1)


def remainder(a: Number, b: Number) -> Any:
    if widest((a, b)) == "f":
        return subtract(a, multiply(b, floor_divide(a, b)))
    if not isinstance(a, Node) and not isinstance(b, Node):
        return a % (b or 1)
    if bounds_of(a)[0] >= 0 and bounds_of(a)[1] < bounds_of(b)[0]:
        return add(a, 0)
    return make("mod", (add(a, 0), add(b, 0)), "i")


def power(a: Number, b: Number, whole: bool) -> Any:
    """`whole` says that both are whole numbers and that the exponent is not negative."""
    if isinstance(a, Node) or isinstance(b, Node):
        if same(b, 1) or same(b, 0):
            return add(a, 0) if same(b, 1) else 1
        return make("pow", (add(a, 0), add(b, 0)), "i" if whole else "f", whole)
    try:
        result = float(a) ** (max(b, 0) if whole else b)
    except (OverflowError, ZeroDivisionError):
        return inf
    if isinstance(result, complex):
        return 0.0
    return a ** max(b, 0) if whole and abs(result) < 2**62 else result


def round_down(a: Number) -> Any:
    if kind_of(a) != "f":
        return add(a, 0)
    if isinstance(a, Node):
        return make("floor", (a,), "i")
    return floor(tidy_number(a)) if isfinite(a) else 0


def round_up(a: Number) -> Any:
    return negative(round_down(negative(a)))


def round_half_up(a: Number) -> Any:
    return round_down(add(a, 0.5) if kind_of(a) == "f" else a)


def maximum(a: Number, b: Number) -> Any:
    return _extreme("max", a, b)


def minimum(a: Number, b: Number) -> Any:
    return _extreme("min", a, b)


def _extreme(op: str, a: Number, b: Number) -> Any:
    if type(a) is type(b) is int:
        return max(a, b) if op == "max" else min(a, b)
    if kind_of(a) == kind_of(b) == "b":
        return any_of((a, b)) if op == "max" else all_of((a, b))
    (a_low, a_high), (b_low, b_high) = bounds_of(a), bounds_of(b)
    if a is b or a_low >= b_high or b_low >= a_high:
        return add(a if (a_low >= b_high) == (op == "max") else b, 0)
    if not isinstance(a, Node) or (isinstance(b, Node) and b.serial < a.serial):
        a, b = b, a
    assert isinstance(a, Node)
    if a.op == op and not isinstance(b, Node) and not isinstance(a.args[1], Node):
        a = a.args[0]  # the outer limit is the tighter one, or it would have been dropped above
    return make(op, (add(a, 0), add(b, 0)), "f" if widest((a, b)) == "f" else "i")


def absolute(a: Number) -> Any:
    return maximum(a, negative(a))


def at_least(a: Number, b: Number) -> Any:
    """a >= b"""
    if type(b) is int:
        if type(a) is int:
            return a >= b
        if isinstance(a, Node) and a.kind == "i":
            return _scaled_reaches(a, b)
    if kind_of(a) == "f" or kind_of(b) == "f":
        if not isinstance(a, Node) and not isinstance(b, Node):
            return tidy_number(a) >= tidy_number(b)
        if kind_of(a) != "f" and not isinstance(b, Node) and isfinite(b):
            return at_least(a, ceil(tidy_number(b)))
        if kind_of(b) != "f" and not isinstance(a, Node) and isfinite(a):
            return at_least(floor(tidy_number(a)), b)
        return a is b or make("ge", (a, b), "b")
    gap = subtract(a, b)
    return _scaled_reaches(gap, 0) if isinstance(gap, Node) else gap >= 0


def _scaled_reaches(number: Node, least: int) -> Any:
    scale, base, constant = based(number)
    if scale > 0:
        return _reaches(base, -((constant - least) // scale))
    return negated(_reaches(base, (constant - least) // -scale + 1))


def _reaches(base: Node, least: int) -> Any:
    if base.low >= least or base.high < least:
        return base.low >= least
    if base.kind == "b":
        return base
    if base.op in ("min", "max") and not isinstance(base.args[1], Node):
        return at_least(base.args[0], least)
    inside = _inside(base, at_least, least)
    return make("ge", (base, least), "b") if inside is None else inside


def equal(a: Number, b: Number) -> Any:
    if type(a) is type(b) is int:
        return a == b
    if type(b) is int and isinstance(a, Node) and a.kind == "i":
        scale, base, constant = based(a)
        constant -= b
    elif kind_of(a) == "f" or kind_of(b) == "f":
        if not isinstance(a, Node):
            a, b = b, a
        if not isinstance(a, Node):
            return tidy_number(a) == tidy_number(b)
        if a.kind != "f" and not isinstance(b, Node):
            return tidy_number(b) % 1 == 0 and equal(a, int(tidy_number(b)))
        return a is b or make("eq", (a, b), "b")
    elif isinstance(gap := subtract(a, b), Node):
        scale, base, constant = based(gap)
    else:
        return gap == 0
    value = -constant // scale
    if constant % scale or not base.low <= value <= base.high:
        return False
    inside = _inside(base, equal, value)
    if inside is not None:
        return inside
    if value == base.low:
        return negated(_reaches(base, value + 1))
    return _reaches(base, value) if value == base.high else make("eq", (base, value), "b")


def _inside(base: Node, test: Callable[[Number, Number], Any], value: int) -> Any:
    """The test moved into a table, or into a choice with a fixed side; None for any other node."""
    if base.op == "lookup":
        tested = {entry: test(entry, value) for entry in set(base.data)}
        return lookup(base.args[0], list(map(tested.__getitem__, base.data)))
    if base.op == "select" and not (isinstance(base.args[1], Node) and isinstance(base.args[2], Node)):
        return select(base.args[0], test(base.args[1], value), test(base.args[2], value))
    return None


def above(a: Number, b: Number) -> Any:
    if type(b) is int and isinstance(a, Node) and a.kind != "f":  # by far the commonest, as in "is there any?"
        return a if a.kind == "b" and b == 0 and a.low != a.high else at_least(a, b + 1)
    return negated(at_least(b, a))


def truth(a: Number) -> Any:
    if isinstance(a, Node):
        return a if a.kind == "b" else negated(equal(a, 0))
    return a != 0


def negated(test: Number) -> Any:
    if not isinstance(test, Node):
        return not test
    return test.args[0] if test.op == "not" else negation_of(test)


def conjuncts(test: Node) -> tuple[Node, ...]:
    return test.args if test.op == "and" else (test,)


def all_of(tests: Iterable[Number]) -> Any:
    held: set[Node] = set()
    for test in tests:
        if isinstance(test, Node):
            if test.op == "and":
                held.update(test.args)
            else:
                held.add(test)
        elif not test:
            return False
    if len(held) < 2:
        return held.pop() if held else True
    ordered = sorted(held, key=by_age)
    for test in ordered:
        if test.op == "not":
            # Not all of these hold. Those that are known to hold cannot be the reason.
            doubted = conjuncts(test.args[0])
            for one in doubted:
                if one.op == "not" and one.args[0] in held:
                    spend(len(held))
                    return all_of(held - {test})
            if not held.isdisjoint(doubted):
                if held.issuperset(doubted):
                    return False
                spend(len(held))
                return all_of([*(held - {test}), negated(all_of([one for one in doubted if one not in held]))])
    return make("and", tuple(ordered), "b")


def any_of(tests: Iterable[Number]) -> Any:
    return negated(all_of(map(negated, tests)))


def select(test: Number, a: Number, b: Number) -> Any:
    """a if test else b"""
    if not isinstance(test, Node):
        return a if test else b
    if a is b:
        return a
    if test.op == "not":
        test, a, b = test.args[0], b, a
    if isinstance(a, Node) and a.op == "select" and a.args[0] is test:
        a = a.args[1]
    if isinstance(b, Node) and b.op == "select" and b.args[0] is test:
        b = b.args[2]
    kind = widest((a, b))
    if same(a, b):
        return a if kind_of(a) == kind else b
    if kind == "b":
        if a is True or b is True:
            return any_of((test, b)) if a is True else any_of((negated(test), a))
        if a is False or b is False:
            return all_of((test, a)) if b is False else all_of((negated(test), b))
        return any_of((all_of((test, a)), all_of((negated(test), b))))
    if kind == "i" and (yes := _as_test(a)) is not None and (no := _as_test(b)) is not None:
        return linear(((1, select(test, yes, no)),))
    if not isinstance(a, Node) or not isinstance(b, Node):
        if kind == "i" and not isinstance(a, Node) and not isinstance(b, Node):
            return linear(((a - b, test),), int(b))
        return make("select", (test, add(a, 0), add(b, 0)), kind)
    (first, first_constant), (second, second_constant) = terms_of(a), terms_of(b)
    common = {term: factor for term, factor in first.items() if second.get(term) == factor}
    if not common:
        return make("select", (test, add(a, 0), add(b, 0)), kind)
    for term in common:
        del first[term], second[term]
    rest = select(test, from_terms(first, true_sum(first_constant, -second_constant)), from_terms(second, 0))
    return add(from_terms(common, second_constant), rest)


def _as_test(number: Number) -> Any:
    """A 0 or a 1 as a no or a yes; None for anything else."""
    if not isinstance(number, Node):
        return bool(number) if number in (0, 1) else None
    scale, base, constant = based(number)
    if base.kind != "b" or (scale, constant) not in ((1, 0), (-1, 1)):
        return None
    return base if scale == 1 else negated(base)


def lookup(index: Number, table: Sequence[Number]) -> Any:
    """table[index], whose entries may be nodes too."""
    last, (low, high) = len(table) - 1, bounds_of(index)
    low, high = int(min(max(low, 0), last)), int(min(max(high, 0), last))
    entries = table[low : high + 1]
    spend(1 + (high if low < high else 0))
    types = set(map(type, entries))
    varies = Node in types or Var in types
    kind = widest(entries) if varies else "f" if float in types else "i" if int in types else "b"
    if entries.count(entries[0]) == len(entries):
        return entries[0] if kind == "b" else add(entries[0], 0)
    assert isinstance(index, Node)
    if len(entries) > 32 and varies:
        # Halved, since a chain of a thousand choices would be too deep to rewrite.
        half = (low + high + 1) // 2
        return select(at_least(index, half), lookup(subtract(index, half), table[half:]), lookup(index, table[:half]))
    if len(entries) == 2 or varies:
        value = entries[0]
        for place in range(low + 1, high + 1):
            if not same(table[place], table[place - 1]):
                value = select(at_least(index, place), table[place], value)
        return value
    if index.op == "lookup":
        return lookup(index.args[0], [lookup(place, table) for place in index.data])
    within = index.low >= 0 and index.high <= last
    if kind == "b":
        changes = list(compress(range(low + 1, high + 1), map(ne, entries, entries[1:])))
        if len(changes) == 1:
            return select(at_least(index, changes[0]), table[high], table[low])
        if len(changes) == 2 and changes[1] == changes[0] + 1:
            return select(equal(index, changes[0]), table[changes[0]], table[low])
    elif kind == "i" and within:
        step = subtract(entries[1], entries[0])
        if all(entry == add(entries[0], step * place) for place, entry in enumerate(entries)):
            return linear(((step, index),), add(entries[0], -step * low))
    convert = {"b": bool, "i": int, "f": float}[kind]
    data = (convert(entries[0]),) * low + tuple(map(convert, entries))
    return make("lookup", (add(index, 0),), kind, data)


def checked(value: Number, bad: Number, message: str) -> Any:
    if bad is False:
        return value
    return make("checked", (value, bad), kind_of(value), message)


def call(function: Callable[..., Any], args: Sequence[Any], kind: Kind) -> Any:
    """Its arguments are all plain numbers only in a branch that is not taken, where any value will do."""
    if any(isinstance(arg, Node) for arg in args):
        return make("call", tuple(args), kind, function)
    return {"b": False, "i": 0, "f": 0.0}[kind]


_BUILDERS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": lambda data, terms: linear(zip(data[0], terms, strict=False), data[1]),
    "mul": lambda data, args: multiply(*args),
    "div": lambda data, args: divide(*args),
    "floordiv": lambda data, args: floor_divide(*args),
    "mod": lambda data, args: remainder(*args),
    "pow": lambda data, args: power(args[0], args[1], data),
    "min": lambda data, args: _extreme("min", *args),
    "max": lambda data, args: _extreme("max", *args),
    "floor": lambda data, args: round_down(*args),
    "ge": lambda data, args: at_least(*args),
    "eq": lambda data, args: equal(*args),
    "not": lambda data, args: negated(truth(*args)),
    "and": lambda data, tests: all_of(map(truth, tests)),
    "select": lambda data, args: select(truth(args[0]), args[1], args[2]),
    "lookup": lambda data, args: lookup(args[0], data),
    "checked": lambda data, args: checked(args[0], args[1], data),
}


def rebuilt(node: Node, args: Sequence[Any]) -> Any:
    """The same op of other arguments, simplified."""
    return call(node.data, args, node.kind) if node.op == "call" else _BUILDERS[node.op](node.data, args)
