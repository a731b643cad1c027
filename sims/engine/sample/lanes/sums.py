"""The steps that add numbers up. Sums share their first terms, and a comparison may do without its sum."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from sims.engine.sample.lanes.operations import BYTE, FLAG, FLOAT, LONG, SHORT
from sims.engine.sample.lanes.steps import Steps
from sims.engine.sample.lanes.values import ZERO, Value, constant, is_same, type_for, wrapped


def total(steps: Steps, factors: Sequence[Any], terms: Sequence[Value], plus: Any, type: str) -> Value:
    if type == FLOAT:
        return _fractional_total(steps, factors, terms, plus)
    parts = _with_mask_apart(steps, factors, terms, type)
    if len(parts) == 1 and (inner := steps.sums.get(parts[0][1].register)) and parts[0][1].type == type:
        scale = parts[0][0]
        if scale == 1 or (scale == -1 and len(inner[0]) <= 2):  # it takes no more steps to start again
            parts, plus = [(scale * factor, term) for factor, term in inner[0]], plus + scale * inner[1]
    numbers, flags = [], []
    for factor, term in parts:
        if term.register in steps.opposites:
            plus, factor, term = plus + factor, -factor, steps.opposites[term.register]
        if term.register in steps.negatives:
            factor, term = -factor, steps.negatives[term.register]
        if term.register < 0:
            plus += factor * term.low
        elif term.type == FLAG:
            flags.append((factor, term))
        elif abs(factor) == 1:
            numbers.append((factor, term))
        else:
            numbers.append((1, steps.step("multiply", type * 3, term, constant(wrapped(factor, type)))))
    found = _sum(steps, numbers, 0 if flags else plus, type)
    for place, (factor, flag) in enumerate(flags, 1):
        k = plus * (place == len(flags))
        if found.register < 0:
            found = steps.select(flag, constant(k + factor), constant(k), type)
        else:
            found = steps.step("count", type * 2 + FLAG, found, flag, k=k, m=factor)
    if found.register >= 0 and all(found.register != term.register for _, term in numbers):
        steps.sums.setdefault(found.register, (numbers + flags, plus))
    return found


def _sum(steps: Steps, terms: list[tuple[int, Value]], plus: int, type: str) -> Value:
    """Of terms that are each added or taken away."""
    if not terms:
        return steps.converted(constant(plus), type)
    first = next((place for place, (sign, _) in enumerate(terms) if sign > 0), 0)
    (sign, found), rest = terms[first], terms[:first] + terms[first + 1 :]
    if sign < 0 and not (plus or rest):
        return steps.negative(found, type)
    if sign < 0 or (plus and not rest):
        found, plus = steps.step("offset" if sign > 0 else "take from", type * 2, found, k=plus), 0
    for place, (sign, term) in enumerate(rest, 1):
        widens = sign > 0 and type == SHORT and term.type == BYTE and found.type in (BYTE, SHORT)
        types = SHORT + found.type + BYTE if widens else type * 3
        found = steps.step("add" if sign > 0 else "subtract", types, found, term, k=plus * (place == len(rest)))
    return steps.converted(found, type)


def _with_mask_apart(
    steps: Steps, factors: Sequence[Any], terms: Sequence[Value], type: str
) -> list[tuple[Any, Value]]:
    """The terms of a sum. If all are 0 unless one test holds, as a pile's cards may be, they are added up first."""
    choices = [one for term in terms if (one := steps.choices.get(term.register)) and is_same(one[2], ZERO)]
    if len(choices) < max(len(terms), 3) or any(test != choices[0][0] for test, _, _ in choices):
        return list(zip(factors, terms, strict=True))
    whole = total(steps, factors, [value for _, value, _ in choices], 0, type)
    return [(1, steps.select(choices[0][0], whole, ZERO, type))]


def compared(steps: Steps, op: str, value: Value, mark: int) -> Value | None:
    """A comparison with a fixed number, if that of a flag, of a count of flags or of a margin comes to less."""
    if value.type == FLAG:
        return steps.said(value, mark == 1)
    terms, plus = steps.sums.get(value.register, ((), 0))
    if terms and op == "ge" and mark - plus == 1 and all(one > 0 and term.type == FLAG for one, term in terms):
        return steps.any_of(term for _, term in terms)
    if sorted(factor for factor, _ in terms) != [-1, 1] or mark - plus not in ((0, 1) if op == "ge" else (0,)):
        return None
    (_, b), (_, a) = sorted(terms)
    both = type_for("i", min(a.low, b.low), max(a.high, b.high))
    if both == LONG:  # a term that has no bounds, such as a multiple, may have wrapped round
        return None
    if mark == plus:
        return steps.step("at least" if op == "ge" else "equal", FLAG + both * 2, a, b)
    return steps.negated(steps.step("at least", FLAG + both * 2, b, a))


def _fractional_total(steps: Steps, factors: Sequence[Any], terms: Sequence[Value], plus: Any) -> Value:
    parts = [
        term if factor == 1 else steps.step("multiply", FLOAT * 3, term, constant(factor))
        for factor, term in zip(factors, terms, strict=True)
    ]
    found = reduce(lambda a, b: steps.step("add", FLOAT * 3, a, b), parts + [constant(plus)] * bool(plus))
    size = reduce(lambda a, b: steps.step("add size", FLOAT * 3, a, b), parts, constant(abs(plus)))
    return steps.step("simplest", FLOAT * 3, found, size)
