"""Products, quotients, powers, rounding, extremes and calls; and any node again, with other arguments."""

from collections.abc import Callable, Sequence
from math import floor, inf, isfinite
from typing import Any

from sims.engine.model.arithmetic.algebra.conditions import (
    all_of,
    any_of,
    at_least,
    equal,
    lookup,
    negated,
    select,
    truth,
)
from sims.engine.model.arithmetic.algebra.sums import add, linear, negative, subtract
from sims.engine.model.arithmetic.fractions import tidy_number
from sims.engine.model.arithmetic.nodes import (
    Kind,
    Node,
    Number,
    bounds_of,
    kind_of,
    make,
    same,
    widest,
)


def multiply(a: Number, b: Number) -> Any:
    if not isinstance(a, Node):
        return a * b if type(a) is type(b) is int else linear(((a * 1, b),))
    if not isinstance(b, Node):
        return linear(((b * 1, a),))
    if a.kind == "b" or b.kind == "b":
        return add(select(a, b, 0) if a.kind == "b" else select(b, a, 0), 0)
    for flag, other in (a, b), (b, a):
        if flag.kind == "i" and flag.low == 0 and flag.high == 1:
            return add(select(at_least(flag, 1), other, 0), 0)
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
    "mul": lambda data, args: multiply(*args),
    "div": lambda data, args: divide(*args),
    "floordiv": lambda data, args: floor_divide(*args),
    "mod": lambda data, args: remainder(*args),
    "pow": lambda data, args: power(args[0], args[1], data),
    "min": lambda data, args: _extreme("min", *args),
    "max": lambda data, args: _extreme("max", *args),
    "floor": lambda data, args: round_down(*args),
    "eq": lambda data, args: equal(*args),
    "and": lambda data, tests: all_of(map(truth, tests)),
    "checked": lambda data, args: checked(args[0], args[1], data),
}


def _looked_up(node: Node, index: Number) -> Any:
    """A table that is still read from end to end need not be gone through again, unless it may rise by even steps."""
    table = node.data
    if isinstance(index, Node) and index.kind == "i" and index.op != "lookup" and len(table) > 2:
        is_whole = max(index.low, node.args[0].low) <= 0 and min(index.high, node.args[0].high) >= len(table) - 1
        if is_whole and (node.kind != "i" or table[1] - table[0] != table[2] - table[1]):
            return make("lookup", (index,), node.kind, table)
    return lookup(index, table)


def rebuilt(node: Node, args: Sequence[Any]) -> Any:
    """The same op of other arguments, simplified."""
    op, data = node.op, node.data
    if op == "sum":  # the commonest come first
        return linear(zip(data[0], args), data[1])  # noqa: B905 (a keyword makes it three times as slow)
    if op == "ge":
        return at_least(args[0], args[1])
    if op == "not":
        return negated(truth(args[0]))
    if op == "select":
        return select(truth(args[0]), args[1], args[2])
    if op == "lookup":
        return _looked_up(node, args[0])
    return call(data, args, node.kind) if op == "call" else _BUILDERS[op](data, args)
