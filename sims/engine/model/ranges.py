"""The least and the most that each expression can be at one place in a program, given the tests on the way there."""

from math import inf, isinf
from typing import Any

from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import Interval, Node, Number, Var, in_order, interval, variables_of

MAX_TERMS = 6  # of a sum whose bounds are passed on to its terms
DEPTH = 3  # how far into an expression the tests on the way are applied; further in, the variables' bounds hold
_NONE: frozenset[Var] = frozenset()


class Ranges:
    """What is known at one place: bounds on the variables, and on the nodes that the tests on the way there limit.

    What follows from a test is worked out only once something that it bears on is asked about.
    """

    __slots__ = ("_anywhere", "_here", "_known", "_possible", "_unread", "tested", "variables")

    def __init__(self, variables: dict[Var, Interval] | None = None) -> None:
        self.variables = {} if variables is None else variables
        self.tested: frozenset[Var] = _NONE  # the variables of the tests on the way
        self._known: dict[Node, Interval] = {}  # bounds on the parts of those tests
        self._possible = True
        self._unread: tuple[Ranges, Number, bool] | None = None  # the place before, and the test since
        self._anywhere: dict[Node, Interval] = {}  # from the variables alone
        self._here: dict[Node, tuple[int, Interval]] = {}  # each with the depth to which it was looked into

    @property
    def possible(self) -> bool:
        """Whether play can come here at all."""
        self._read_tests()
        return self._possible

    def __call__(self, number: Number) -> Interval:
        if not isinstance(number, Node):
            return number, number
        if self.variables and number not in self._anywhere:
            self._from_variables(number)
        if self.tested.isdisjoint(number.variables):
            return self._anywhere.get(number, number.bounds)
        if self._unread:
            self._read_tests()
        return self._under_tests(number, DEPTH)

    def _under_tests(self, node: Node, depth: int) -> Interval:
        if (found := self._here.get(node)) and found[0] >= depth:
            return found[1]
        anywhere, known = self._anywhere, self._known
        low, high = anywhere.get(node, node.bounds)
        if low == high:
            return low, high
        if node.args:
            spans, is_narrower = [], False
            for arg in node.args:
                if not isinstance(arg, Node):
                    spans.append((arg, arg))
                    continue
                span = usual = anywhere.get(arg, arg.bounds)
                if not self.tested.isdisjoint(arg.variables):
                    if (arg.args and depth > 1) or arg in self._here:
                        span = self._under_tests(arg, depth - 1)
                    else:
                        span = known.get(arg, usual)
                    is_narrower = is_narrower or span != usual
                spans.append(span)
            if len(spans) > 3:
                spend(2 * len(spans))
            if is_narrower:
                least, most = interval(node.op, node.data, node.kind, spans)
                low, high = least if least > low else low, most if most < high else high
        if node in known:
            least, most = known[node]
            low, high = least if least > low else low, most if most < high else high
        span = low, high if high > low else low  # they cross only where play cannot come
        self._here[node] = depth, span
        return span

    def _from_variables(self, number: Node) -> None:
        found = self._anywhere
        for node in in_order((number,), found) if number.args else (number,):
            if isinstance(node, Var):
                found[node] = self.variables.get(node, node.bounds)
            else:
                spans = []
                for arg in node.args:
                    spans.append(found.get(arg) or (arg, arg))
                found[node] = interval(node.op, node.data, node.kind, spans)

    def afresh(self) -> "Ranges":
        """The same place, after the bounds on some variables have changed."""
        again = Ranges(self.variables)
        again._possible, again._known, again.tested = self.possible, self._known, self.tested
        return again

    def decided(self, test: Number) -> Any:
        """The test, or True or False if that follows from what is known."""
        if not isinstance(test, Node):
            return test
        low, high = self.__call__(test)
        return bool(low) if low >= high and test.low < test.high else test

    def given(self, test: Number, holds: bool = True) -> "Ranges":
        """What is known where a test holds, or where it does not."""
        more = Ranges(self.variables)
        more._unread, more._anywhere = (self, test, holds), self._anywhere
        more.tested = self.tested | variables_of(test)
        return more

    def _read_tests(self) -> None:
        places, place = [], self
        while unread := place._unread:
            places.append((place, *unread))
            place = unread[0]
        for place, before, test, holds in reversed(places):
            spend(10 + len(before._known) // 32)
            place._known, place._possible, place._unread = dict(before._known), before._possible, None
            place._limit(test, holds, holds, before)

    def _limit(self, number: Number, low: Any, high: Any, before: "Ranges") -> None:
        least, most = self._known.get(number) or before(number) if isinstance(number, Node) else (number, number)
        if low <= least and most <= high:
            return
        low, high = low if low > least else least, high if high < most else most
        if low > high:
            self._possible = False
            return
        assert isinstance(number, Node)
        self._known[number] = low, high
        op, args = number.op, number.args
        if op == "not":
            self._limit(args[0], not low, not low, before)
        elif op == "and":
            doubted = args if low else [test for test in args if not (self._known.get(test) or before(test))[0]]
            for test in doubted if low or len(doubted) == 1 else ():
                self._limit(test, low, low, before)
        elif op in ("ge", "eq") and isinstance(args[0], Node) and isinstance(args[1], int):
            self._compared(op, args[0], args[1], bool(low), before)
        elif op == "sum" and number.kind == "i":
            self._limit_terms(number, low, high, before)
        elif op in ("min", "max"):
            for arg in args:
                self._limit(arg, low if op == "min" else -inf, inf if op == "min" else high, before)

    def _compared(self, op: str, node: Node, value: int, holds: bool, before: "Ranges") -> None:
        if node.kind == "f":
            return
        if op == "ge":
            self._limit(node, value if holds else -inf, inf if holds else value - 1, before)
        elif holds:
            self._limit(node, value, value, before)
        else:
            low, high = self._known.get(node) or before(node)
            self._limit(node, low + (low == value), high - (high == value), before)

    def _limit_terms(self, node: Node, low: Any, high: Any, before: "Ranges") -> None:
        factors, constant = node.data
        if len(factors) > MAX_TERMS:
            return
        spans = [self._known.get(term) or before(term) for term in node.args]
        for place, factor in enumerate(factors):
            others = factors[:place] + factors[place + 1 :], constant
            least, most = interval("sum", others, "i", spans[:place] + spans[place + 1 :])
            first, last = (low - most, high - least) if factor > 0 else (least - high, most - low)
            if (size := abs(factor)) > 1:
                first, last = first if isinf(first) else -(-first // size), last if isinf(last) else last // size
            if first > spans[place][0] or last < spans[place][1]:
                self._limit(node.args[place], first, last, before)
