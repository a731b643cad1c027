"""The arithmetic operators with their checks, for rules and questions alike, so that no slip becomes a wrong number."""

import ast
import operator
from collections.abc import Callable
from math import isfinite
from typing import Any, Literal, NoReturn, Protocol, TypeAlias

from sims.engine.model.arithmetic import algebra
from sims.engine.model.arithmetic.algebra import above, all_of, at_least, equal, negated
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Interval, Node, Number, kind_of, widest

CheckKind: TypeAlias = Literal["error", "overflow", "refusal", "size"]

MAX_EXPONENT = 1000
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}

TOO_BIG = f"A number passes the limit of {MAX_NUMBER:,}."
EXPONENT_TOO_BIG = f"An exponent passes the limit of {MAX_EXPONENT:,}."
ZERO_DIVISOR = "This divides by zero."
ZERO_BASE = "This divides by zero: 0 has no power below 0."
NEGATIVE_ROOT = "This is a root of a negative number."


class Checker(Protocol):
    """What is known where an operator stands, and where its checks go."""

    @property
    def facts(self) -> Callable[[Number], Interval]:
        """Gives the least and the most that a number can be here."""

    def decided(self, test: Number) -> Any:
        """True or False if the test is sure to come out so here; otherwise a test."""

    def check(self, bad: Number, message: str, about: Number | None = None, kind: CheckKind = "error") -> None:
        """Notes an error for where `bad` holds. It need only be looked for if the node `about` is used."""

    def fail(self, message: str) -> NoReturn:
        """For an operation that goes wrong whenever it is reached."""


def neat(number: Any) -> Any:
    """A whole number that was written as a fraction, such as 2.0, as a whole number."""
    return int(number) if type(number) is float and abs(number) <= MAX_NUMBER and number.is_integer() else number


def operate(checker: Checker, sign: str, a: Number, b: Number) -> Any:
    """a + b, and so on for each of the `SIGNS`."""
    if type(a) is type(b) is int and sign in _OF_WHOLE and abs(whole := _OF_WHOLE[sign](a, b)) <= MAX_NUMBER:
        return whole
    result = _OPERATORS[sign](checker, a, b)
    if not isinstance(result, Node):
        if not (abs(result) <= MAX_NUMBER or (type(result) is float and isfinite(result))):
            checker.fail(TOO_BIG)
        return neat(result)
    if result.op == "sum" and max(map(abs, (*result.data[0], result.data[1]))) > MAX_NUMBER:
        checker.fail(TOO_BIG)
    return result


def _within_limit(checker: Checker, result: Number, too_big: Callable[[], Number]) -> Any:
    """`too_big` tests a whole result without working it out in 64 bits, where it could wrap round."""
    # A small multiple of a number that is within the limit still fits in 64 bits.
    scaled = isinstance(result, Node) and result.op == "sum" and max(map(abs, result.data[0])) > 4000
    if isinstance(result, Node) and (result.op in ("mul", "pow") or scaled):
        limit = MAX_NUMBER if result.kind == "i" else 1e300
        low, high = checker.facts(result)
        if not -limit <= low <= high <= limit:
            checker.check(too_big() if result.kind == "i" else _passes(result, limit), TOO_BIG, result, "overflow")
    return result


def _passes(number: Number, limit: float = MAX_NUMBER) -> Any:
    return above(algebra.absolute(number), limit)


def _multiply(checker: Checker, a: Number, b: Number) -> Any:
    def too_big() -> Any:
        for number, factor in ((a, b), (b, a)):
            if not isinstance(factor, Node):
                return _passes(number, MAX_NUMBER / abs(factor))
        return _passes(algebra.multiply(algebra.divide(a, 2), algebra.multiply(b, 2)))

    return _within_limit(checker, algebra.multiply(a, b), too_big)


def _dividing(divide: Callable[[Number, Number], Any]) -> Callable[[Checker, Number, Number], Any]:
    def checked(checker: Checker, a: Number, b: Number) -> Any:
        result = divide(a, b)
        atom = isinstance(result, Node) and result.op in ("div", "floordiv", "mod", "floor")
        checker.check(equal(b, 0), ZERO_DIVISOR, result if atom else None)
        return result

    return checked


def _power(checker: Checker, a: Number, b: Number) -> Any:
    if not isinstance(b, Node) and abs(b) > MAX_EXPONENT:
        checker.fail(EXPONENT_TOO_BIG)
    whole = widest((a, b)) != "f" and (checker.facts(b)[0] >= 0 or checker.decided(at_least(b, 0)) is True)
    result = algebra.power(a, b, whole)
    about = result if isinstance(result, Node) and result.op == "pow" else None
    checker.check(all_of((equal(a, 0), above(0, b))), ZERO_BASE, about)
    if kind_of(b) == "f":
        fraction = negated(equal(algebra.round_down(b), b))
        checker.check(all_of((above(0, a), fraction)), NEGATIVE_ROOT, about)
    if whole and not isinstance(result, Node) and abs(result) > MAX_NUMBER:
        checker.fail(TOO_BIG)
    return _within_limit(checker, result, lambda: _passes(algebra.power(a, b, False)))


_OF_WHOLE = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_OPERATORS: dict[str, Callable[[Checker, Number, Number], Any]] = {
    "+": lambda checker, a, b: algebra.add(a, b),
    "-": lambda checker, a, b: algebra.subtract(a, b),
    "*": _multiply,
    "/": _dividing(algebra.divide),
    "//": _dividing(algebra.floor_divide),
    "%": _dividing(algebra.remainder),
    "**": _power,
}
