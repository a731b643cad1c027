"""Expressions as a directed acyclic graph. Equal expressions are one node, so `is` compares them.

A value that is known when the rules are compiled is a plain Python number; only what depends on a variable is a `Node`.
Build nodes with `sims.engine.model.arithmetic.algebra`, which keeps them in the normal form that this table describes.

| op            | args         | data                     | value                                       |
|---------------|--------------|--------------------------|---------------------------------------------|
| var           |              |                          | set by a statement, or an input             |
| sum           | terms        | (coefficients, constant) | yes and no count as 1 and 0                 |
| mul, div      | a, b         |                          | a divisor of 0 counts as 1                  |
| floordiv, mod | a, b         |                          | the same, of whole numbers                  |
| pow           | a, b         | whether it is whole      | a whole power takes exponents below 0 as 0  |
| min, max      | a, b         |                          |                                             |
| floor         | a            |                          | of a fraction at 14 digits                  |
| ge, eq        | a, b         |                          | fractions are compared at 14 digits         |
| not, and      | tests        |                          |                                             |
| select        | test, a, b   |                          | a if test else b                            |
| lookup        | index        | the table                | an index out of range takes the nearest end |
| checked       | value, bad   | the message              | the value; an error where `bad` holds       |
| call          | any          | a function of columns    | for rules that are written in numpy         |

Every op but `checked` has a value for any operands, so a node may be worked out for rows that will not use it.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from math import floor, inf, isinf, isnan
from operator import attrgetter
from typing import Any, Literal, TypeAlias

from sims.engine.model.arithmetic.effort import spend

Kind: TypeAlias = Literal["b", "i", "f"]  # yes or no, whole number, any number: as in numpy
Interval: TypeAlias = tuple[Any, Any]  # the least and the most, which may be infinite

UNBOUNDED: Interval = (-inf, inf)
MAX_NUMBER = 10**15  # whole numbers up to here are exact as floats too

_serials, _made = count(), count()
by_age, _bounds = attrgetter("serial"), attrgetter("bounds")


class Node:
    """`low` and `high` bound it wherever it is used. Its arguments are older: they have a lower `serial`."""

    __slots__ = ("_users", "args", "bounds", "data", "high", "kind", "low", "op", "parts", "serial", "variables")

    op: str
    args: tuple[Any, ...]
    parts: tuple["Node", ...]  # the arguments that are nodes
    data: Any
    kind: Kind
    low: Any
    high: Any
    bounds: Interval  # those two
    variables: frozenset["Var"]
    serial: int
    _users: dict[Any, "Node"]  # those whose youngest part it is, so that they are freed with it and need no lock

    def __bool__(self) -> bool:
        raise TypeError("The value of a node is not known until play.")

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))}{'' if self.data is None else f'; {self.data}'})"


class Var(Node):
    """A variable that one statement sets. Where that statement did not run, it has any value and nothing reads it.

    `name` is the designer's word for it. A pass that puts a variable in place of an expression keeps that as `meaning`.
    """

    __slots__ = ("meaning", "name")

    def __init__(self, name: str, kind: Kind, bounds: Interval = UNBOUNDED, meaning: "Number | None" = None) -> None:
        self.op, self.data, self.kind = "var", None, kind
        self.args = self.parts = ()
        self.low, self.high = self.bounds = (0, 1) if kind == "b" else bounds
        self.variables, self.serial, self._users = frozenset((self,)), next(_serials), {}
        self.name, self.meaning = name, meaning

    def __repr__(self) -> str:
        return f"{self.name}#{self.serial}"


class _Table(tuple[Any, ...]):
    """The data of a lookup. It may be long, so the `bounds` on each stretch of it are worked out once."""

    def __init__(self, entries: Iterable[Any]) -> None:
        self.bounds: dict[tuple[int, int], Interval] = {}


Number: TypeAlias = Node | int | float

_KINDS: dict[type, Kind] = {bool: "b", int: "i", float: "f"}
_NO_VARIABLES: frozenset[Var] = frozenset()


def kind_of(number: Number) -> Kind:
    return number.kind if isinstance(number, Node) else _KINDS[type(number)]


def widest(numbers: Iterable[Number]) -> Kind:
    """The kind that can hold each of these."""
    found: Kind = "b"
    for number in numbers:
        kind = number.kind if isinstance(number, Node) else _KINDS[type(number)]
        if kind == "f":
            return kind
        found = found if kind == "b" else kind
    return found


def bounds_of(number: Number) -> Interval:
    return number.bounds if isinstance(number, Node) else (number, number)


def variables_of(number: Number) -> frozenset[Var]:
    return number.variables if isinstance(number, Node) else _NO_VARIABLES


def variables_in(numbers: Iterable[Number]) -> frozenset[Var]:
    return _NO_VARIABLES.union(*[number.variables for number in numbers if isinstance(number, Node)])


def same(a: Number, b: Number) -> bool:
    return a is b or (not isinstance(a, Node) and not isinstance(b, Node) and a == b)


def make(op: str, args: tuple[Any, ...], kind: Kind, data: Any = None) -> Any:
    """The one node with these arguments, or a plain number if its bounds leave it only one value."""
    youngest: Any = None
    parts, spans = [], []
    for arg in args:
        if isinstance(arg, Node):
            parts.append(arg)
            spans.append(arg.bounds)
            if youngest is None or arg.serial > youngest.serial:
                youngest = arg
        else:
            spans.append((arg, arg))
    if op == "lookup" and type(data) is not _Table:
        data = _Table(data)
    known = youngest._users.get(key := (op, args, kind, data))
    return _of_several(youngest, key, tuple(parts), spans) if known is None else known


def of_parts(op: str, parts: tuple[Node, ...], kind: Kind, data: Any = None) -> Any:
    """The same for any number of nodes, oldest first."""
    if len(parts) > 3:
        spend(len(parts))
    known = parts[-1]._users.get(key := (op, parts, kind, data))
    return _of_several(parts[-1], key, parts, list(map(_bounds, parts))) if known is None else known


def _of_several(youngest: Node, key: tuple[Any, ...], parts: tuple[Node, ...], spans: list[Interval]) -> Any:
    op, args, kind, data = key
    low, high = bounds = interval(op, data, kind, spans)
    if low == high and op != "checked":
        return bool(low) if kind == "b" else low
    node = _new(youngest, key, op, args, kind, data, bounds)
    if len(parts) > 1:
        node.parts, variables, more = parts, node.variables, []
        for part in parts:
            if part is not youngest and not part.variables <= variables:
                more.append(part.variables)
        if more:  # otherwise they are shared, which saves memory
            node.variables = variables = variables.union(*more)
        if len(variables) > 63:
            spend(len(parts) * (len(variables) >> 6))
    return node


def _new(youngest: Node, key: Any, op: str, args: tuple[Any, ...], kind: Kind, data: Any, bounds: Interval) -> Node:
    node = youngest._users[key] = Node()
    node.op, node.args, node.data = op, args, data
    node.kind, node.serial, node._users = kind, next(_serials), {}
    node.parts, node.variables = (youngest,), youngest.variables
    node.low, node.high = node.bounds = bounds
    if not next(_made) & 63:
        spend(64 * 10)
    return node


# Most nodes are of these three forms, which have one part and need little of what `make` does.


def negation_of(test: Node) -> Node:
    known = test._users.get("not")
    return _new(test, "not", "not", (test,), "b", None, (False, True)) if known is None else known


def reaching(whole: Node, least: int) -> Node:
    """whole >= least, which its bounds must leave open."""
    known = whole._users.get(least)
    return _new(whole, least, "ge", (whole, least), "b", None, (False, True)) if known is None else known


def scaled(scale: Any, base: Node, constant: Any, kind: Kind) -> Any:
    """scale × base + constant"""
    if not constant and scale == 1 and base.kind != "b":
        return base
    if (known := base._users.get(key := (scale, constant, kind))) is not None:
        return known
    low, high = bounds = interval("sum", data := ((scale,), constant), kind, (base.bounds,))
    return low if low == high else _new(base, key, "sum", (base,), kind, data, bounds)


def in_order(roots: Iterable[Any], done: Container[Node] = ()) -> list[Node]:
    """The nodes that these need, each after its arguments, without going into those that are in `done`."""
    found = {root for root in roots if isinstance(root, Node) and root not in done}
    nodes = list(found)
    for node in nodes:
        for part in node.parts:
            if part not in found and part not in done:
                found.add(part)
                nodes.append(part)
    spend(len(nodes))
    nodes.sort(key=by_age)
    return nodes


def interval(op: str, data: Any, kind: Kind, args: Sequence[Interval]) -> Interval:
    """Bounds on an op's value, from bounds on its arguments. The commonest ops come first."""
    if op == "sum":
        factors, low = data
        high = low
        for at, (least, most) in enumerate(args):
            if (factor := factors[at]) > 0:
                low, high = low + factor * least, high + factor * most
            else:
                low, high = low + factor * most, high + factor * least
    elif op == "ge":
        a, b = args
        return a[0] >= b[1], a[1] >= b[0]
    elif op == "not":
        return not args[0][1], not args[0][0]
    elif op == "and":
        surely = True
        for least, most in args:
            if not most:
                return False, False
            surely = surely and bool(least)
        return surely, True
    elif op == "select":
        test, a, b = args
        low, high = a if test[0] else b if not test[1] else hull(a, b)
    else:
        low, high = (0, 1) if op == "call" and kind == "b" else _INTERVALS[op](data, *args)
    if kind == "f":  # leave room for rounding
        return -inf if isnan(low) else low - abs(low) * 1e-13, inf if isnan(high) else high + abs(high) * 1e-13
    return low if low > -(2**62) else -inf, high if high < 2**62 else inf


def hull(a: Interval, b: Interval) -> Interval:
    """The least interval that holds both."""
    return b[0] if b[0] < a[0] else a[0], b[1] if b[1] > a[1] else a[1]


def _product(data: Any, a: Interval, b: Interval) -> Interval:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


def _quotient(data: Any, a: Interval, b: Interval) -> Interval:
    if b[0] <= 0 <= b[1]:
        return UNBOUNDED
    corners = [0 if isinf(y) else x / y for x in a for y in b]
    return min(corners), max(corners)


def _floor(data: Any, a: Interval) -> Interval:
    return a[0] if isinf(a[0]) else floor(a[0]), a[1] if isinf(a[1]) else floor(a[1] + abs(a[1]) * 1e-13)


def _remainder(data: Any, a: Interval, b: Interval) -> Interval:
    if b[0] < 0:
        return b[0], max(b[1], 1)
    top = max(b[1], 1) - 1
    return 0, min(top, a[1]) if a[0] >= 0 else top


def _power(whole: bool, a: Interval, b: Interval) -> Interval:
    if whole:
        b = max(b[0], 0), max(b[1], 0)
    if a[0] < 0:
        if not whole:
            return UNBOUNDED
        most = _power(whole, (0, max(-a[0], a[1])), b)[1]
        return 0 if b[0] == b[1] and b[0] % 2 == 0 else -most, most

    def raised(x: Any, y: Any) -> Any:
        try:
            power = float(x) ** y
        except (OverflowError, ZeroDivisionError):
            return inf
        return round(power) if whole and power < 2**53 else inf if whole else power

    corners = [raised(x, y) for x in a for y in b]
    return min(*corners, 2**53), max(corners)


def _lookup(table: _Table, index: Interval) -> Interval:
    last = len(table) - 1
    reached = int(min(max(index[0], 0), last)), int(min(max(index[1], 0), last))
    if reached not in table.bounds:
        distinct = set(table[reached[0] : reached[1] + 1])
        table.bounds[reached] = min(distinct), max(distinct)
    return table.bounds[reached]


_INTERVALS: dict[str, Callable[..., Interval]] = {
    "mul": _product,
    "div": _quotient,
    "floordiv": lambda data, a, b: _floor(data, _quotient(data, a, (max(b[0], 1), max(b[1], 1)) if b[0] == 0 else b)),
    "mod": _remainder,
    "pow": _power,
    "min": lambda data, a, b: (min(a[0], b[0]), min(a[1], b[1])),
    "max": lambda data, a, b: (max(a[0], b[0]), max(a[1], b[1])),
    "floor": _floor,
    "eq": lambda data, a, b: (a[0] == a[1] == b[0] == b[1], a[0] <= b[1] and b[0] <= a[1]),
    "lookup": _lookup,
    "checked": lambda data, value, bad: value,
    "call": lambda data, *args: UNBOUNDED,
}
