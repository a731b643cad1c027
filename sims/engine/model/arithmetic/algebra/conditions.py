"""Comparisons, logic, and values that are picked by a test or by an index.

Whole numbers are compared by the base of their difference, so `a > b` and `b >= a` share one. A choice between two sums
has their common part taken out: `hp - damage if hit else hp` becomes `hp` plus a term without `hp`, and the compiler's
passes can see what only adds up.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from math import ceil, floor, isfinite
from operator import ne
from typing import Any

from sims.engine.model.arithmetic.algebra.sums import add, based, from_terms, linear, subtract, terms_of
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.fractions import tidy_number, true_sum
from sims.engine.model.arithmetic.nodes import (
    Node,
    Number,
    Var,
    bounds_of,
    by_age,
    kind_of,
    make,
    negation_of,
    of_parts,
    reaching,
    same,
    widest,
)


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
    if number.op != "sum":
        return _reaches(number, least)
    scale, base, constant = based(number)
    if scale > 0:
        return _reaches(base, -((constant - least) // scale))
    return negated(_reaches(base, (constant - least) // -scale + 1))


def _reaches(base: Node, least: int) -> Any:
    if base.low >= least or base.high < least:
        return base.low >= least
    if base.kind == "b":
        return base
    if base.op in ("min", "max") and len(base.parts) == 1:
        return at_least(base.args[0], least)
    return _inside(base, at_least, least) if _can_go_inside(base) else reaching(base, least)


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
    if _can_go_inside(base):
        return _inside(base, equal, value)
    if value == base.low:
        return negated(_reaches(base, value + 1))
    return _reaches(base, value) if value == base.high else make("eq", (base, value), "b")


def _can_go_inside(base: Node) -> bool:
    """Whether it is a table, or a choice with a fixed side."""
    return base.op == "lookup" or (base.op == "select" and len(base.parts) < 3)


def _inside(base: Node, test: Callable[[Number, Number], Any], value: int) -> Any:
    if base.op == "select":
        return select(base.args[0], test(base.args[1], value), test(base.args[2], value))
    tested = {entry: test(entry, value) for entry in set(base.data)}
    return lookup(base.args[0], list(map(tested.__getitem__, base.data)))


def above(a: Number, b: Number) -> Any:
    if type(b) is int and isinstance(a, int):
        return a > b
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


def margin_of(test: Node) -> Number | None:
    """A whole number that is 0 or more just when the test holds. None unless it is a >= or < of whole numbers."""
    compared = test.args[0] if test.op == "not" else test
    if compared.op != "ge" or "f" in map(kind_of, compared.args):
        return None
    over = subtract(*compared.args)
    return over if compared is test else subtract(-1, over)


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
    return of_parts("and", tuple(ordered), "b")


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
    kind, other = kind_of(a), kind_of(b)
    if kind == other == "b":
        return _select_test(test, a, b)
    whole = kind != "f" and other != "f"
    if a == b:  # nodes are equal only to themselves
        return a if kind == ("i" if whole else "f") else b
    if whole and (yes := _as_test(a)) is not None and (no := _as_test(b)) is not None:
        return linear(((1, _select_test(test, yes, no)),))
    if whole and not isinstance(a, Node) and not isinstance(b, Node):
        return linear(((a - b, test),), int(b))
    if isinstance(a, Node) and isinstance(b, Node) and not a.variables.isdisjoint(b.variables):
        (first, first_constant), (second, second_constant) = terms_of(a), terms_of(b)
        if common := {term: factor for term, factor in first.items() if second.get(term) == factor}:
            for term in common:
                del first[term], second[term]
            rest = select(test, from_terms(first, true_sum(first_constant, -second_constant)), from_terms(second, 0))
            return add(from_terms(common, second_constant), rest)
    a, b = a if kind == "i" else add(a, 0), b if other == "i" else add(b, 0)
    return make("select", (test, a, b), "i" if whole else "f")


def _select_test(test: Node, a: Number, b: Number) -> Any:
    """The same for a yes or no on each side."""
    if a is b:
        return a
    if a is True or b is True:
        return any_of((test, b)) if a is True else any_of((negated(test), a))
    if a is False or b is False:
        return all_of((test, a)) if b is False else all_of((negated(test), b))
    if isinstance(a, Node) and isinstance(b, Node) and not a.variables.isdisjoint(b.variables):
        # What holds on both sides, or fails on both, is left outside, as a flag is that only one side sets.
        for flip in (truth, negated):
            ours, theirs = set(conjuncts(flip(a))), set(conjuncts(flip(b)))
            if common := ours & theirs:
                return flip(all_of((*common, _select_test(test, all_of(ours - common), all_of(theirs - common)))))
    return any_of((all_of((test, a)), all_of((negated(test), b))))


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
    if index.kind == kind == "i" and index.bounds == (low, high) == (low, low + 1) and {*entries} == {low, high}:
        return index if entries[0] == low else subtract(low + high, index)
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
