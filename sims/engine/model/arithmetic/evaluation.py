"""Works out expressions on numpy columns, which may be of any shapes that broadcast, or on plain numbers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from sims.engine.model.arithmetic.bounds import StandIn
from sims.engine.model.arithmetic.fractions import simplest, tidy
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Kind, Node, Number, bounds_of, in_order, kind_of
from sims.errors import OddsmithError

_HUGE = 2.0**62
_TYPES = {"b": np.dtype(bool), "i": np.dtype(np.int64), "f": np.dtype(float)}
PAST_THE_LIMIT = f"a number passes the limit of {MAX_NUMBER:,}"


class Fault(OddsmithError):
    """An expression has no value in this row."""

    def __init__(self, cause: str, row: int = 0) -> None:
        super().__init__(cause)
        self.row = row


class Code:
    """Some expressions, ready to be worked out many times.

    >>> from sims.engine.model.arithmetic.algebra import add
    >>> from sims.engine.model.arithmetic.nodes import Var
    >>> hp = Var("hp", "i")
    >>> Code([hp], [add(hp, 1)])(np.array([1, 2]))
    [array([2, 3])]
    """

    def __init__(self, given: Sequence[Node], roots: Sequence[Number]) -> None:
        places = {node: place for place, node in enumerate(given)}
        self._constants: list[Any] = []
        self._steps: list[tuple[Callable[..., Any], int, list[int]]] = []

        def place_of(number: Any) -> int:
            if isinstance(number, Node):
                return places[number]
            self._constants.append(number)
            return len(given) + len(self._constants) - 1

        nodes = in_order(roots, places)
        # A column that nothing more reads gives up its place, or a long formula would hold thousands at once.
        last_reader = {part: node for node in nodes for part in node.parts}
        kept, free = {*given, *roots}, list[int]()
        for node in nodes:
            if node.op == "var":
                raise KeyError(f"{node} has no value here.")
            arguments = [place_of(arg) for arg in node.args]
            free += {places[part] for part in node.parts if last_reader[part] is node and part not in kept}
            places[node] = free.pop() if free else place_of(None)
            self._steps.append((operation(node), places[node], arguments))
        self._results = [place_of(root) for root in roots]

    def __call__(self, *given: Any) -> list[Any]:
        values = [*given, *self._constants]
        with np.errstate(all="ignore"):  # rows that will not use a value may give it any
            for work, place, arguments in self._steps:
                values[place] = work(*[values[argument] for argument in arguments])
        return [values[place] for place in self._results]


def evaluated(roots: Sequence[Number], values: Mapping[Any, Any]) -> list[Any]:
    """Once, given the value of each variable."""
    found = list(map(values.get, roots, roots))
    if not any(isinstance(one, Node) for one in found):  # as for most keys of rolls
        return found
    return Code(list(values), roots)(*values.values())


def as_kind(column: Any, kind: Kind) -> Any:
    """A column in the type that expressions expect of a variable of this kind."""
    return column.astype(_TYPES[kind], copy=False)


def entries_of(lookup: Node) -> Any:
    """Its table, as a column."""
    return np.fromiter(lookup.data, _TYPES[lookup.kind], len(lookup.data))


def extent(column: Any) -> tuple[float, float]:
    """The least and the most of a column that is not empty."""
    return float(column.flat[column.argmin()]), float(column.flat[column.argmax()])


def within_limit(value: Any) -> Any:
    """The same value. Raises `Fault` for a row in which it is too large to be exact."""
    if isinstance(value, StandIn) or (column := np.asarray(value)).dtype.kind in "bU" or not column.size:
        return value
    low, high = (float(value),) * 2 if not column.ndim else extent(column)
    if not -MAX_NUMBER <= low <= high <= MAX_NUMBER:
        raise Fault(PAST_THE_LIMIT, int(np.argmin(np.abs(column) <= MAX_NUMBER)))
    return value


def operation(node: Node) -> Callable[..., Any]:
    """The function of its arguments' values. Whole numbers have 64 bits, and a yes or no is a bool."""
    op = node.op
    if op == "sum":
        return _sum(node)
    if op in ("ge", "eq"):
        test = np.greater_equal if op == "ge" else np.equal
        return partial(_compared, test) if "f" in map(kind_of, node.args) else test
    if op == "lookup":
        table = entries_of(node)
        return lambda index: table.take(index, mode="clip")
    if op == "pow":
        return _whole_power if node.data else lambda a, b: np.power(a * 1.0, b)
    if op == "checked":
        return lambda value, bad: _checked(value, bad, node.data)
    if op in ("div", "floordiv", "mod") and bounds_of(node.args[1])[0] > 0:
        return {"div": np.divide, "floordiv": np.floor_divide, "mod": np.remainder}[op]
    return node.data if op == "call" else _OPERATIONS[op]


def _compared(test: np.ufunc, a: Any, b: Any) -> Any:
    """Rounding to 14 digits is slow, and matters only in the rows where the two are close."""
    small = getattr(a, "size", 1) < 1000 and getattr(b, "size", 1) < 1000
    if small or isinstance(a, StandIn) or isinstance(b, StandIn):
        return test(tidy(a), tidy(b))
    a, b = np.broadcast_arrays(a * 1, b * 1)
    holds, gap = test(a, b), np.abs(a - b)
    close = np.flatnonzero(gap <= 1e-12 * np.abs(a) + 1e-21)
    holds.flat[close] = test(tidy(a.flat[close]), tidy(b.flat[close]))
    return holds


def _sum(node: Node) -> Callable[..., Any]:
    factors, constant = node.data
    # In numpy, adding two yes-or-no columns means "or".
    plain = [factor == 1 and term.kind != "b" for factor, term in zip(factors, node.args, strict=True)]

    def whole(*terms: Any) -> Any:
        total = terms[0] if plain[0] else terms[0] * factors[0]
        for factor, term in zip(factors[1:], terms[1:], strict=True):
            total = total + term if factor == 1 else total - term if factor == -1 else total + term * factor
        return total + constant if constant else total

    def fractional(*terms: Any) -> Any:
        total = whole(*terms)
        if isinstance(total, StandIn):
            return total
        size = sum((abs(term * factor) for factor, term in zip(factors, terms, strict=True)), abs(constant))
        return simplest(total, size)

    return fractional if node.kind == "f" else whole


def _as_whole(value: Any) -> Any:
    if isinstance(value, StandIn):
        return value
    return np.minimum(np.maximum(np.where(value == value, value, 0), -_HUGE), _HUGE).astype(np.int64)


def _whole_power(a: Any, b: Any) -> Any:
    power = np.power(a * 1.0, np.maximum(b, 0))
    return power if isinstance(power, StandIn) else _as_whole(np.rint(power))


def _divisor(b: Any) -> Any:
    return b if isinstance(b, StandIn) else b + (b == 0)


def _checked(value: Any, bad: Any, message: str) -> Any:
    if not isinstance(bad, StandIn) and np.any(bad):
        raise Fault(message, int(np.argmax(bad)))
    return value


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "mul": np.multiply,
    "div": lambda a, b: np.divide(a, _divisor(b)),
    "floordiv": lambda a, b: np.floor_divide(a, _divisor(b)),
    "mod": lambda a, b: np.remainder(a, _divisor(b)),
    "min": np.minimum,
    "max": np.maximum,
    "floor": lambda a: _as_whole(np.floor(tidy(a))),
    "not": np.logical_not,
    "and": lambda *tests: reduce(np.logical_and, tests),
    "select": np.where,
}
