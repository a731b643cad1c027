"""Bounds on every variable and tally of a program, found by following its statements with `Ranges`."""

from collections.abc import Mapping
from functools import cached_property, partial
from math import inf, isinf

from sims.engine.model.arithmetic.algebra import based, conjuncts, negated, terms_of
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import (
    UNBOUNDED,
    Interval,
    Node,
    Number,
    Var,
    hull,
    interval,
    variables_in,
    variables_of,
)
from sims.engine.model.dice import dice_bounds
from sims.engine.model.program import (
    Binomial,
    Block,
    Carried,
    Check,
    Dice,
    Gain,
    Hypergeometric,
    If,
    Loop,
    Repeated,
    Roll,
    Statement,
    Subprogram,
    Table,
)
from sims.engine.model.ranges import Ranges

MAX_TESTS = 2  # in one sum, whose outcomes are looked at one by one


class Analysis:
    """Bounds on every variable of a program, and on every tally, given bounds on its inputs."""

    def __init__(self, body: Block, inputs: Mapping[Var, Interval] | None = None) -> None:
        self.variables: dict[Var, Interval] = dict(inputs or {})
        self.tallies: dict[str, Interval] = {}
        self.checks: dict[Check, Ranges] = {}  # what is known at each that play may come to
        self.at_end = Ranges(self.variables)
        self._block(body, self.at_end, self.tallies)

    @cached_property
    def never(self) -> set[Check]:
        """The checks that cannot fail."""
        return {check for check, there in self.checks.items() if not there(check.bad)[1]}

    def _set(self, variable: Var, bounds: Interval) -> None:
        low = max(bounds[0], variable.low)
        self.variables[variable] = low, max(low, min(bounds[1], variable.high))

    def _block(self, block: Block, here: Ranges, gains: dict[str, Interval]) -> None:
        spend(10 * len(block))
        for statement in block:
            if type(statement) is Roll:
                if _is_news(statement):
                    spans = table_bounds(statement.table, list(map(here, statement.keys)))
                    for variable, bounds in zip(statement.outputs, spans, strict=False):
                        self._set(variable, bounds)
            elif type(statement) is If:
                self._branches(statement, here, gains)
            elif type(statement) is Loop:
                self._loop(statement, here, gains)
            elif type(statement) is Gain:
                _gained(gains, statement.tally, here(statement.amount))
            elif type(statement) is Check:
                self.checks[statement] = here

    def _branches(self, branch: If, here: Ranges, gains: dict[str, Interval]) -> None:
        either: list[dict[str, Interval]] = []
        for holds, block in ((True, branch.then), (False, branch.otherwise)):
            if not any(map(_is_news, block)):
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
            nexts = firsts
            if going_on.possible:
                nexts = list(map(partial(_when_changed, going_on), loop.carried, firsts, bounds))
            reached = list(map(hull, firsts, nexts))
            if not narrowing and list(map(hull, bounds, reached)) != bounds:
                bounds = list(map(_widened, bounds, reached))
            elif reached == bounds or narrowing == 2:
                break
            else:
                bounds = [(max(a[0], b[0]), min(a[1], b[1])) for a, b in zip(bounds, reached, strict=True)]
                narrowing += 1
        for tally, (low, high) in each_round.items():
            _gained(gains, tally, (-inf if low < 0 else low, inf if high > 0 else high))


def _is_news(statement: Statement) -> bool:
    """Whether the tests on the way to it could tell anything. Fixed dice were given their bounds."""
    if type(statement) is If:
        return any(map(_is_news, statement.then + statement.otherwise))
    if type(statement) is Roll:
        return bool(statement.keys) or type(statement.table) is not Dice
    return type(statement) in (Loop, Gain, Check)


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
    low, high = interval("sum", (tuple(terms.values()), step), "f", [term.bounds for term in terms])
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
    escapes = low < within[0] or high > within[1]
    if escapes or (isinf(low) and low < first[0]) or (isinf(high) and high > first[1]):
        tests = _tests_in(carried.next)
        # What builds on itself, and has no bound, can be given one only by a test of itself.
        is_vain = not escapes and carried.variable in variables_of(carried.next) - variables_in(tests)
        if 0 < len(tests) <= MAX_TESTS and not is_vain:
            low, high = _branchwise(here, carried.next, tests)
    if len(branches := _branches(carried.next)) == 1:
        return low, high
    leaves = [here(branch) for branch in branches if branch is not carried.variable]
    least, most = max(low, min(span[0] for span in leaves)), min(high, max(span[1] for span in leaves))
    return (least, most) if least <= most else (low, high)


def _tests_in(number: Number) -> list[Node]:
    """Those that decide a term of a sum, and share a variable with the rest of it."""
    if not isinstance(number, Node):
        return []
    base = based(number)[1]
    terms = base.args if base.op == "sum" else (base,)
    tests = [term.args[0] if term.op == "select" else term for term in terms if term.op == "select" or term.kind == "b"]
    if base.kind == "b" or not tests:
        return tests
    sides = [side.variables for term in terms for side in (term.parts if term.op == "select" else (term,))]
    return [test for test in tests if list(map(test.variables.isdisjoint, sides)).count(False) > 1]


def _branchwise(here: Ranges, number: Number, tests: list[Node]) -> Interval:
    """Bounds for each outcome of these tests in turn: `x - 1 if x > 0 else x` never falls below 0."""
    low, high = here(number)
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
