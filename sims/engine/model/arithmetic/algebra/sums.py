"""Sums, which are kept flat, with like terms gathered.

A sum of whole numbers is a multiple of a *base*, plus a constant: `2 * a + 4 * b + 1` has the base `a + 2 * b`.
"""

from collections.abc import Iterable
from math import gcd
from typing import Any

from sims.engine.model.arithmetic.fractions import true_sum
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Node, Number, by_age, of_parts, scaled

Terms = dict[Node, Any]  # the coefficient of each
_OPENED = "sum", "not"  # the ops that are no terms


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
        if isinstance(number, Node) and number.op not in _OPENED and number not in terms:
            terms[number] = factor
        elif more := _gather(terms, factor, number):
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
        return scaled(factors[0], nodes[0], constant, "i" if whole else "f")
    if not whole:
        return of_parts("sum", tuple(nodes), "f", (tuple(factors), constant))
    scale = gcd(*factors) if factors[0] > 0 else -gcd(*factors)
    factors = factors if scale == 1 else [factor // scale for factor in factors]
    base = of_parts("sum", tuple(nodes), "i", (tuple(factors), 0))
    return scaled(scale, base, constant, "i") if isinstance(base, Node) else scale * base + constant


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
                return scaled(scale, base, constant + b, "i")
    return linear(((1, a), (1, b)))


def subtract(a: Number, b: Number) -> Any:
    if type(b) is int and (type(a) is int or (isinstance(a, Node) and a.kind == "i")):
        return add(a, -b)
    return linear(((1, a), (-1, b)))


def negative(a: Number) -> Any:
    return linear(((-1, a),))


def total(numbers: Iterable[Number]) -> Any:
    return linear((1, number) for number in numbers)
