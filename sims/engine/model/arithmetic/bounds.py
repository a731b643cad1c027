"""Interval arithmetic, to find what is known of a metric when its inputs are known only to lie in ranges.

`Bounds` is a stand-in: it passes through a metric's own arithmetic in place of a column of numbers. Arithmetic that a
stand-in cannot follow raises TypeError.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sims.rows import Array


class StandIn(NDArrayOperatorsMixin):
    def __bool__(self) -> bool:
        raise TypeError("Not a number.")

    def __array__(self, *args: Any, **kwargs: Any) -> Array:
        raise TypeError("Not an array.")


class Bounds(StandIn):
    """For each row, the least and the most that a number can be. A yes or no is between 0 and 1."""

    def __init__(self, low: Any, high: Any) -> None:
        self.low = np.where(np.isnan(low), -np.inf, low)
        self.high = np.where(np.isnan(high), np.inf, high)

    @staticmethod
    def of(value: Any) -> "Bounds":
        if isinstance(value, Bounds):
            return value
        if np.asarray(value).dtype.kind not in "biuf":
            raise TypeError("Text has no bounds.")
        return Bounds(value, value)

    def rounded(self, rounding: Callable[[Array], Array]) -> "Bounds":
        """The same number, with the noise of floating point taken off its bounds."""
        rounded = copy(self)
        rounded.low, rounded.high = rounding(self.low), rounding(self.high)
        return rounded

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs or ufunc not in _RULES:
            return NotImplemented
        with np.errstate(all="ignore"):
            return _RULES[ufunc](*map(Bounds.of, inputs))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.where:
            return NotImplemented
        test, yes, no = map(Bounds.of, args)
        surely, maybe = _truth(test).low > 0, _truth(test).high > 0
        low = np.minimum(np.where(maybe, yes.low, np.inf), np.where(surely, np.inf, no.low))
        high = np.maximum(np.where(maybe, yes.high, -np.inf), np.where(surely, -np.inf, no.high))
        return Bounds(low, high)


def _rising(ufunc: np.ufunc) -> Callable[..., Bounds]:
    return lambda *inputs: Bounds(ufunc(*(one.low for one in inputs)), ufunc(*(one.high for one in inputs)))


def _corners(combine: Callable[[Array, Array], Array], a: Bounds, b: Bounds, sound: Any = True) -> Bounds:
    corners = np.broadcast_arrays(*(combine(x, y) for x in (a.low, a.high) for y in (b.low, b.high)))
    return Bounds(np.where(sound, np.fmin.reduce(corners), np.nan), np.where(sound, np.fmax.reduce(corners), np.nan))


def _times(a: Bounds, b: Bounds) -> Bounds:
    return _corners(lambda x, y: np.where((x == 0) | (y == 0), 0, x * y), a, b)


def _divided(a: Bounds, b: Bounds) -> Bounds:
    endless = (b.low == 0) & (b.high == 0) & (a.low > 0)  # as when a cost is set against no saving
    return _corners(np.divide, a, Bounds(b.low + 0.0, b.high + 0.0), (b.low > 0) | (b.high < 0) | endless)


def _remainder(a: Bounds, b: Bounds) -> Bounds:
    known = (a.low == a.high) & (b.low == b.high)
    exact = a.low % b.low
    return Bounds(np.where(known, exact, np.minimum(b.low, 0)), np.where(known, exact, np.maximum(b.high, 0)))


def _power(a: Bounds, b: Bounds) -> Bounds:
    whole = (b.low == b.high) & (b.low >= 0) & (b.low % 1 == 0)
    size, even = _absolute(a), whole & (b.low % 2 == 0)
    base = Bounds(np.where(even, size.low, a.low) * 1.0, np.where(even, size.high, a.high) * 1.0)
    return _corners(np.power, base, b, (a.low >= 0) | whole)


def _absolute(a: Bounds) -> Bounds:
    return Bounds(np.maximum(np.maximum(a.low, -a.high), 0), np.maximum(-a.low, a.high))


def _both_endless(a: Bounds, b: Bounds) -> Array:
    """Of two numbers that both grow for ever, or both fall, either may be the greater."""
    return np.asarray(((a.low == np.inf) & (b.low == np.inf)) | ((a.high == -np.inf) & (b.high == -np.inf)))


def _equal(a: Bounds, b: Bounds) -> Bounds:
    return np.minimum(a <= b, a >= b)


def _truth(a: Bounds) -> Bounds:
    return Bounds((a.low > 0) | (a.high < 0), (a.low != 0) | (a.high != 0))


_RULES: dict[np.ufunc, Callable[..., Any]] = {
    **{ufunc: _rising(ufunc) for ufunc in (np.add, np.minimum, np.maximum, np.floor, np.ceil, np.rint, np.positive)},
    np.negative: lambda a: Bounds(-a.high, -a.low),
    np.subtract: lambda a, b: a + -b,
    np.multiply: _times,
    np.divide: _divided,
    np.floor_divide: lambda a, b: np.floor(a / b),
    np.remainder: _remainder,
    np.power: _power,
    np.absolute: _absolute,
    np.less: lambda a, b: Bounds(a.high < b.low, (a.low < b.high) | _both_endless(a, b)),
    np.less_equal: lambda a, b: 1 - (b < a),
    np.greater: lambda a, b: b < a,
    np.greater_equal: lambda a, b: b <= a,
    np.equal: _equal,
    np.not_equal: lambda a, b: 1 - _equal(a, b),
    **dict.fromkeys((np.logical_and, np.bitwise_and), lambda a, b: np.minimum(_truth(a), _truth(b))),
    **dict.fromkeys((np.logical_or, np.bitwise_or), lambda a, b: np.maximum(_truth(a), _truth(b))),
    **dict.fromkeys((np.logical_not, np.invert), lambda a: 1 - _truth(a)),
}
