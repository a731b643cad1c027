"""Stand-ins that find out how a metric depends on its tallies, by passing through its arithmetic in their place.

The mean of a `Linear` or an `Exponential` metric needs no distribution. `Related` is interval arithmetic that knows how
tallies move together. Arithmetic that a stand-in cannot follow raises TypeError.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sims.engine.model.arithmetic.bounds import Bounds, StandIn

Rates: TypeAlias = dict[str, float]  # by tally

COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_ROUNDING = 1e-12


class _Form(StandIn):
    """A formula in the tallies, whose numbers may differ between last states."""

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.where or isinstance(args[0], StandIn):
            return NotImplemented
        taken = np.asarray(args[0], bool)
        return args[1] * taken + args[2] * ~taken


class Linear(_Form):
    """The sum of each tally times its rate, plus `rest`, which may differ between last states.

    So may the rates, as for gold that counts only if it is carried out. It is then not `uniform`.
    """

    def __init__(self, rates: Rates, rest: Any = 0) -> None:
        self.rates, self.rest = rates, rest

    @property
    def uniform(self) -> bool:
        return all(map(_is_number, self.rates.values()))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        left, right = inputs[0], inputs[-1]
        if any(isinstance(one, StandIn) and not isinstance(one, Linear) for one in inputs):
            return NotImplemented
        if ufunc is np.negative:
            return self * -1
        if ufunc in (np.add, np.subtract):
            left, right = (one if isinstance(one, Linear) else Linear({}, one * 1) for one in inputs)
            names = left.rates | right.rates
            rates = {name: ufunc(left.rates.get(name, 0), right.rates.get(name, 0)) for name in names}
            return Linear(rates, ufunc(left.rest, right.rest))
        if ufunc is np.power and _is_number(left) and left > 0 and self.uniform:
            exponent = tuple(sorted((name, float(rate * np.log(left))) for name, rate in self.rates.items()))
            return Exponential({exponent: float(left) ** self.rest})
        if ufunc is np.multiply and right is self:
            left, right = right, left
        if (
            ufunc in (np.multiply, np.divide)
            and not isinstance(right, StandIn)
            and (ufunc is np.multiply or np.all(right))
        ):
            return Linear({name: ufunc(rate, right) for name, rate in left.rates.items()}, ufunc(left.rest, right))
        return NotImplemented


def _is_number(value: Any) -> bool:
    return not isinstance(value, StandIn) and np.ndim(value) == 0


class Exponential(_Form):
    """A sum of terms, each a factor times e to the power of a sum of tallies.

    A key of `terms` holds the rates of that sum. A factor may differ between last states.
    """

    def __init__(self, terms: dict[tuple[tuple[str, float], ...], Any]) -> None:
        self.terms = terms

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(isinstance(one, StandIn) and not isinstance(one, Exponential) for one in inputs):
            return NotImplemented
        if ufunc is np.negative:
            return self * -1
        if len(inputs) != 2:
            return NotImplemented
        left, right = (one if isinstance(one, Exponential) else Exponential({(): one * 1.0}) for one in inputs)
        if ufunc is np.subtract:
            return left + -right
        if ufunc is np.add:
            keys = left.terms | right.terms
            return Exponential({key: left.terms.get(key, 0) + right.terms.get(key, 0) for key in keys})
        if ufunc is np.divide and len(right.terms) == 1:
            ((key, factor),) = right.terms.items()
            return left * Exponential({tuple((name, -rate) for name, rate in key): 1 / factor})
        if ufunc is not np.multiply:
            return NotImplemented
        product = Exponential({})
        for first, factor in left.terms.items():
            for second, other in right.terms.items():
                rates = (Linear(dict(first)) + Linear(dict(second))).rates
                product = product + Exponential({tuple(sorted(rates.items())): factor * other})
        return product


class Span(NamedTuple):
    """For each row, the least and the most that a sum of tallies can be.

    If `stride` is not 0, the sum is always `offset` plus a whole number of strides.
    """

    low: Any
    high: Any
    stride: int = 0
    offset: Any = 0


class Related(Bounds):
    """The bounds of a sum of tallies, narrowed by what `span` knows of that very sum.

    Hits and steps may each be anything from 0 upwards, and yet `hits - steps` never be above 0.
    """

    def __init__(self, form: Linear, span: Callable[[Rates], Span], within: Bounds) -> None:
        self.form, self.span = form, span
        rates = {name: rate for name, rate in form.rates.items() if rate}
        known = span(rates) if rates else Span(0, 0)
        low, high = (np.where(abs(end + form.rest) < _ROUNDING, 0, end + form.rest) for end in known[:2])
        super().__init__(np.fmax(low, within.low), np.fmin(high, within.high))
        self.stride, self.offset = known.stride, known.offset + form.rest

    @staticmethod
    def progression(known: Span) -> "Related":
        """A number that is related to no other, but has a stride."""

        def span(rates: Rates) -> Span:
            ends, stride = (rates[""] * known.low, rates[""] * known.high), abs(rates[""]) * known.stride
            return Span(
                np.minimum(*ends), np.maximum(*ends), 0 if stride % 1 else int(stride), rates[""] * known.offset
            )

        return Related(Linear({"": 1}), span, Bounds(-np.inf, np.inf))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        plain = [Bounds(one.low, one.high) if isinstance(one, Related) else one for one in inputs]
        if any(isinstance(one, StandIn) and getattr(one, "span", None) is not self.span for one in inputs):
            return getattr(ufunc, method)(*plain, **kwargs)
        if ufunc in COMPARISONS:
            gap = inputs[0] - inputs[1]
            low, high = (np.where(abs(end) < _ROUNDING, 0, end) for end in (gap.low, gap.high))
            if ufunc in (np.equal, np.not_equal) and gap.stride:
                missed = abs(np.rint(gap.offset / gap.stride) * gap.stride - gap.offset) > 1e-9
                low, high = np.where(missed, 1, low), np.where(missed, 1, high)
            return ufunc(Bounds(low, high), 0)
        bounds = getattr(ufunc, method)(*plain, **kwargs)
        if ufunc is np.remainder and inputs[0] is self and self.stride and _is_whole(inputs[1]):
            common = np.gcd(self.stride, int(inputs[1]))
            least = self.offset % common
            low, high = np.maximum(bounds.low, least), np.minimum(bounds.high, inputs[1] - common + least)
            return Related.progression(Span(low, high, int(common), least))
        try:
            form = ufunc(*(one.form if isinstance(one, Related) else one for one in inputs))
        except TypeError:
            return bounds
        return Related(form, self.span, bounds) if isinstance(form, Linear) and form.uniform else bounds


def _is_whole(value: Any) -> bool:
    return _is_number(value) and bool(value > 0 and value % 1 == 0)
