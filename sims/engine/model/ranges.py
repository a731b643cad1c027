"""Interval analysis: the least and the most that each expression can be at each place in a program."""

from collections.abc import Mapping
from functools import partial
from math import inf, isinf
from typing import Any

from sims.engine.model.arithmetic.algebra import based, conjuncts, negated, terms_of
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import UNBOUNDED, Interval, Node, Number, Var, in_order, interval, variables_of
from sims.engine.model.arithmetic.nodes import hull as hull
from sims.engine.model.dice import dice_bounds
from sims.engine.model.program import (
    Binomial,
    Block,
    Carried,
    Check,
    Choose,
    Dice,
    Gain,
    Hypergeometric,
    If,
    Loop,
    Pick,
    Repeated,
    Roll,
    Subprogram,
    Table,
)

MAX_TERMS = 6  # of a sum whose bounds are passed on to its terms
MAX_TESTS = 2  # in one sum, whose outcomes are looked at one by one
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

    def __call__(self, number: Number, depth: int = DEPTH) -> Interval:
        if not isinstance(number, Node):
            return number, number
        if (found := self._here.get(number)) and found[0] >= depth:
            return found[1]
        if self.variables:
            low, high = span = self._anywhere.get(number) or self._from_variables(number)
        else:
            low, high = span = number.low, number.high
        if low == high or self.tested.isdisjoint(number.variables):
            return span
        if self._unread:
            self._read_tests()
        if depth and number.args:
            spend(2 + 2 * len(number.args))
            spans = []
            for arg in number.args:
                spans.append(self.__call__(arg, depth - 1) if isinstance(arg, Node) else (arg, arg))
            least, most = interval(number.op, number.data, number.kind, spans)
            low, high = least if least > low else low, most if most < high else high
        if known := self._known.get(number):
            low, high = max(low, known[0]), min(high, known[1])
        span = low, high if high > low else low  # they cross only where play cannot come
        self._here[number] = depth if number.args else DEPTH, span
        return span

    def _from_variables(self, number: Node) -> Interval:
        found = self._anywhere
        for node in in_order((number,), found) if number.args else (number,):
            if isinstance(node, Var):
                found[node] = self.variables.get(node) or (node.low, node.high)
            else:
                args = [found[arg] if isinstance(arg, Node) else (arg, arg) for arg in node.args]
                found[node] = interval(node.op, node.data, node.kind, args)
        return found[number]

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
            spend(3 + len(before._known) // 32)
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


class Analysis:
    """Bounds on every variable of a program, and on every tally, given bounds on its inputs."""

    def __init__(self, body: Block, inputs: Mapping[Var, Interval] | None = None) -> None:
        self.variables: dict[Var, Interval] = dict(inputs or {})
        self.tallies: dict[str, Interval] = {}
        self.never: set[Check] = set()  # checks that cannot fail
        self.reported: dict[Check, list[Interval]] = {}  # bounds on the values of each check
        self.at_end = Ranges(self.variables)
        self._block(body, self.at_end, self.tallies)

    def _set(self, variable: Var, bounds: Interval) -> None:
        low = max(bounds[0], variable.low)
        self.variables[variable] = low, max(low, min(bounds[1], variable.high))

    def _block(self, block: Block, here: Ranges, gains: dict[str, Interval]) -> None:
        for statement in block:
            match statement:
                case Roll():
                    keys = [here(key) for key in statement.keys]
                    for variable, bounds in zip(statement.outputs, table_bounds(statement.table, keys), strict=False):
                        self._set(variable, bounds)
                case Pick() | Choose():
                    pass
                case Check():
                    (self.never.discard if here(statement.bad)[1] else self.never.add)(statement)
                    self.reported[statement] = [here(value) for value in statement.values]
                case Gain():
                    _gained(gains, statement.tally, here(statement.amount))
                case If():
                    self._branches(statement, here, gains)
                case Loop():
                    self._loop(statement, here, gains)

    def _branches(self, branch: If, here: Ranges, gains: dict[str, Interval]) -> None:
        either: list[dict[str, Interval]] = []
        for holds, block in ((True, branch.then), (False, branch.otherwise)):
            if not block:
                either.append({})
            elif (inside := here.given(branch.test, holds)).possible:
                either.append({})
                self._block(block, inside, either[-1])
        for tally in {tally for one in either for tally in one}:
            _gained(gains, tally, hull(either[0].get(tally, (0, 0)), either[-1].get(tally, (0, 0))))

    def _loop(self, loop: Loop, here: Ranges, gains: dict[str, Interval]) -> None:
        """Bounds that grow are made infinite until none does, and two more rounds then bring back what they can."""
        firsts = [(False, True) if _is_free_flag(one, loop) else here(one.first) for one in loop.carried]
        bounds = list(map(_first_guess, loop.carried, firsts))
        narrowing = 0
        while True:
            for one, span in zip(loop.carried, bounds, strict=True):
                self._set(one.variable, span)
            inside = here.afresh().given(loop.invariant)
            each_round: dict[str, Interval] = {}
            self._block(loop.body, inside, each_round)
            going_on = inside.given(loop.again)
            nexts = (
                list(map(partial(_when_changed, going_on), loop.carried, firsts, bounds))
                if going_on.possible
                else firsts
            )
            reached = list(map(hull, firsts, nexts))
            if not narrowing and list(map(hull, bounds, reached)) != bounds:
                bounds = list(map(_widened, bounds, reached))
            elif reached == bounds or narrowing == 2:
                break
            else:
                bounds, narrowing = (
                    [(max(a[0], b[0]), min(a[1], b[1])) for a, b in zip(bounds, reached, strict=True)],
                    narrowing + 1,
                )
        for tally, (low, high) in each_round.items():
            _gained(gains, tally, (-inf if low < 0 else low, inf if high > 0 else high))


def _is_free_flag(carried: Carried, loop: Loop) -> bool:
    """A yes or no nearly always changes, unless it is what keeps the loop going. It is dear to make sure."""
    if carried.variable.kind != "b" or not isinstance(carried.next, Node) or not isinstance(loop.again, Node):
        return False
    needed = set(conjuncts(loop.again))
    return needed.isdisjoint((*conjuncts(carried.next), *conjuncts(negated(carried.next))))


def _first_guess(carried: Carried, first: Interval) -> Interval:
    """A count that starts from one number and goes one way will move, and no round need be followed to see that."""
    if first[0] != first[1] or not isinstance(carried.next, Node):
        return first
    for branch in _branches(carried.next):  # but `player = 1 - player` only goes to and fro
        if isinstance(branch, Node) and branch.op == "sum" and terms_of(branch)[0] == {carried.variable: -1}:
            return hull(first, (branch.data[1] - first[0],) * 2)
    if carried.next.op != "sum":
        return first
    terms, step = terms_of(carried.next)
    if terms.pop(carried.variable, 0) != 1 or any(carried.variable in term.variables for term in terms):
        return first
    low, high = interval("sum", (tuple(terms.values()), step), "f", [(term.low, term.high) for term in terms])
    return first if low < 0 < high else _widened(first, (first[0] - (low < 0), first[1] + (high > 0)))


def _widened(old: Interval, new: Interval) -> Interval:
    """A bound that has moved goes to 0 first, where so many rules stop."""
    low = old[0] if new[0] >= old[0] else 0 if new[0] >= 0 else -inf
    return low, old[1] if new[1] <= old[1] else 0 if new[1] <= 0 else inf


def _branches(number: Number) -> list[Number]:
    """The values that it selects among."""
    branches, leaves = [number], []
    for branch in branches:
        if isinstance(branch, Node) and branch.op == "select" and len(branches) < 30:
            branches += branch.args[1:]
        else:
            leaves.append(branch)
    return leaves


def _when_changed(here: Ranges, carried: Carried, first: Interval, within: Interval) -> Interval:
    """Bounds on its next value in the rounds that set it. A round that leaves it alone brings no new value."""
    if first == UNBOUNDED or (carried.variable.kind == "b" and first[0] != first[1]):
        return first
    low, high = here(carried.next)
    if first[0] <= low and high <= first[1]:
        return low, high
    if low < within[0] or high > within[1] or (isinf(low) and low < first[0]) or (isinf(high) and high > first[1]):
        low, high = _branchwise(here, carried.next)
    leaves = [here(branch) for branch in _branches(carried.next) if branch is not carried.variable]
    if not leaves:
        return low, high
    least, most = max(low, min(span[0] for span in leaves)), min(high, max(span[1] for span in leaves))
    return (least, most) if least <= most else (low, high)


def _branchwise(here: Ranges, number: Number) -> Interval:
    """Bounds that use the test of each choice: `x - 1 if x > 0 else x` never falls below 0."""
    low, high = here(number)
    if not isinstance(number, Node):
        return low, high
    base = based(number)[1]
    terms = base.args if base.op == "sum" else (base,)
    tests = [term.args[0] if term.op == "select" else term for term in terms if term.op == "select" or term.kind == "b"]
    # A test says something of the rest only through the variables that they share.
    sides = [side for term in terms for side in (term.args if term.op == "select" else (term,))]
    if base.kind != "b":
        tests = [test for test in tests if sum(not test.variables.isdisjoint(variables_of(side)) for side in sides) > 1]
    if not 0 < len(tests) <= MAX_TESTS:
        return low, high
    places = [here]
    for test in tests:
        places = [case for place in places for holds in (True, False) if (case := place.given(test, holds)).possible]
    spans = [place(number) for place in places] or [(low, high)]
    return max(low, min(span[0] for span in spans)), min(high, max(span[1] for span in spans))


def _gained(gains: dict[str, Interval], tally: str, amount: Interval) -> None:
    low, high = gains.get(tally, (0, 0))
    gains[tally] = low + amount[0], high + amount[1]


def table_bounds(table: Table, keys: list[Interval]) -> list[Interval]:
    """On a table's outputs, given bounds on its keys. Those that are left out have none."""
    match table:
        case Binomial():
            return [(0, keys[0][1])]
        case Hypergeometric():
            return [(0, min(keys[0][1], keys[2][1]))]
        case Repeated():
            each = table_bounds(table.table, keys[1:]) or [UNBOUNDED]
            return [interval("mul", None, "i", [keys[0], each[0]])]
        case Dice():
            return [dice_bounds(table, keys)]
    if not isinstance(table, Subprogram):
        return []
    inside = Analysis(table.model.body, dict(zip(table.model.inputs.values(), keys, strict=True)))
    return [inside.at_end(end) for end in table.model.ends.values()]
