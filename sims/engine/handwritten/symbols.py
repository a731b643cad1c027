"""A stand-in for a column of whole numbers, which notes the arithmetic that numpy is asked to do on it.

It follows only what means just the same in a model as in numpy. Anything else, fractions included, raises TypeError.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import reduce
from typing import Any, NoReturn

import numpy as np

from sims.engine.model.arithmetic import algebra
from sims.engine.model.arithmetic.algebra import above, add, all_of, any_of, at_least, equal, negated, select, truth
from sims.engine.model.arithmetic.bounds import StandIn
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Node, Number, kind_of

# While the rolls are given as real columns, with a row for each way that they can fall, this says which way they did.
outcome: ContextVar[Node | None] = ContextVar("outcome", default=None)


class Symbol(StandIn):
    """It stands for a plain Python number, such as a parameter, unless it `is_column`."""

    def __init__(self, value: Number, is_test: bool, is_column: bool = True) -> None:
        self.value = truth(value) if is_test else add(value, 0)
        self.is_test, self.is_column = is_test, is_column

    @staticmethod
    def of(value: Any) -> "Symbol":
        if isinstance(value, Symbol):
            return value
        if isinstance(value, Node) and value.kind != "f":
            return Symbol(value, value.kind == "b")
        row = outcome.get() if isinstance(value, np.ndarray) and value.dtype.kind in "bi" else None
        if row is not None and value.shape == (row.high + 1,):
            return Symbol(algebra.lookup(row, value.tolist()), value.dtype.kind == "b")
        if type(value) not in (bool, int, np.bool_, np.int64) or abs(int(value)) > MAX_NUMBER:
            raise TypeError("Not a whole number.")
        plain = value.item() if isinstance(value, np.generic) else value
        return Symbol(plain, kind_of(plain) == "b", is_column=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        given = list(map(Symbol.of, inputs))
        is_column, tests = any(one.is_column for one in given), all(one.is_test for one in given)
        values = [one.value for one in given]
        if method != "__call__" or kwargs or (tests and not is_column):  # True + True is 2 in Python
            return NotImplemented
        if ufunc in _TESTS:
            return Symbol(_TESTS[ufunc](*(add(value, 0) for value in values)), True, is_column)
        if ufunc not in (rules := _OF_TESTS if tests else _OF_NUMBERS):
            return NotImplemented
        if ufunc in (np.floor_divide, np.remainder) and (isinstance(values[1], Node) or values[1] <= 0):
            return NotImplemented
        return Symbol(rules[ufunc](*(values if tests else [add(value, 0) for value in values])), tests, is_column)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _FUNCTIONS[function](*args, **kwargs) if function in _FUNCTIONS else NotImplemented

    def astype(self, kind: Any) -> "Symbol":
        if not self.is_column or np.dtype(kind) not in (np.bool_, np.int64):
            raise TypeError("Not a whole number.")
        return Symbol(self.value, np.dtype(kind) == np.bool_)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def __repr__(self) -> NoReturn:
        raise TypeError("Its value is not known.")  # so that it cannot slip into text, such as dice notation


def _where(test: Any, yes: Any, no: Any) -> Symbol:
    test, yes, no = map(Symbol.of, (test, yes, no))
    return Symbol(select(truth(test.value), yes.value, no.value), yes.is_test and no.is_test)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    pairs = list(zip(condlist, choicelist, strict=True))
    return reduce(lambda otherwise, pair: _where(pair[0], pair[1], otherwise), reversed(pairs), default)


def _both(*numbers: Number) -> Any:
    return all_of(map(truth, numbers))


def _either(*numbers: Number) -> Any:
    return any_of(map(truth, numbers))


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.clip: lambda column, low, high: Symbol.of(column).clip(low, high),
}
_TESTS: dict[np.ufunc, Callable[..., Any]] = {
    np.greater: above,
    np.greater_equal: at_least,
    np.less: lambda a, b: above(b, a),
    np.less_equal: lambda a, b: at_least(b, a),
    np.equal: equal,
    np.not_equal: lambda a, b: negated(equal(a, b)),
    np.logical_and: _both,
    np.logical_or: _either,
    np.logical_not: lambda a: negated(truth(a)),
}
_OF_TESTS: dict[np.ufunc, Callable[..., Any]] = {
    np.bitwise_and: _both,
    np.multiply: _both,
    np.minimum: _both,
    np.bitwise_or: _either,
    np.add: _either,
    np.maximum: _either,
    np.invert: negated,
}
_OF_NUMBERS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: add,
    np.subtract: algebra.subtract,
    np.multiply: algebra.multiply,
    np.floor_divide: algebra.floor_divide,
    np.remainder: algebra.remainder,
    np.negative: algebra.negative,
    np.absolute: algebra.absolute,
    np.minimum: algebra.minimum,
    np.maximum: algebra.maximum,
}
