"""The parts of a control-flow graph: a location, where play has a state, and the flow from it to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from typing import Any, Literal, TypeAlias, cast

from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    all_of,
    at_least,
    conjuncts,
    linear,
    select,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.evaluation import Code
from sims.engine.model.arithmetic.nodes import Node, Number, Var, variables_in
from sims.engine.model.blocks import Rewrite, reads, sets
from sims.engine.model.program import Check

Guarded: TypeAlias = tuple[Number, ...]  # a test, and then values that matter only where it holds


@dataclass(eq=False)
class Flow:
    """What happens on the way from one location to the next. Each row takes exactly one of the `exits`."""

    exits: dict["Location", Guarded] = field(default_factory=dict)  # with the values of that location's variables
    gains: dict[str, Number] = field(default_factory=dict)
    checks: dict[tuple[int, Check], Guarded] = field(default_factory=dict)  # one with a higher number comes first
    # Where play goes round an outermost loop again, the ends if it were stopped instead. Few questions need these.
    stopped: Callable[[], Guarded] | None = None

    def numbers(self) -> list[Number]:
        guarded = [*self.exits.values(), *self.checks.values()]
        return [*(number for numbers in guarded for number in numbers), *self.gains.values()]

    def preceded(self, gains: dict[str, Number], checks: dict[tuple[int, Check], Guarded]) -> "Flow":
        """With these before it."""
        sums = {tally: add(amount, self.gains.get(tally, 0)) for tally, amount in gains.items()}
        return Flow(self.exits, self.gains | sums, self.checks | checks, self.stopped)

    def rewritten(self, rewrite: Rewrite) -> "Flow":
        def each(entries: dict[Any, Guarded]) -> dict[Any, Guarded]:
            return {
                key: (test, *map(rewrite, numbers[1:]))
                for key, numbers in entries.items()
                if (test := rewrite(numbers[0])) is not False
            }

        gains = {tally: rewrite(amount) for tally, amount in self.gains.items()}
        stopped = self.stopped
        later = None if stopped is None else cache(lambda: tuple(map(rewrite, stopped())))
        return Flow(each(self.exits), gains, each(self.checks), later)


def either(test: Number, yes: Flow, no: Flow) -> Flow:
    if not isinstance(test, Node):
        return yes if test else no

    def joined(a: Guarded | None, b: Guarded | None) -> Guarded:
        if a and b:
            return tuple(select(test, one, other) for one, other in zip(a, b, strict=True))
        only = a or b or ()
        return select(test, a[0] if a else False, b[0] if b else False), *only[1:]

    def each(a: dict[Any, Guarded], b: dict[Any, Guarded]) -> dict[Any, Guarded]:
        return {key: joined(a.get(key), b.get(key)) for key in a | b}

    def stopped() -> Guarded:
        return joined(yes.stopped() if yes.stopped else None, no.stopped() if no.stopped else None)

    gains = {name: select(test, yes.gains.get(name, 0), no.gains.get(name, 0)) for name in yes.gains | no.gains}
    later = cache(stopped) if yes.stopped or no.stopped else None
    return Flow(each(yes.exits, no.exits), gains, each(yes.checks, no.checks), later)


@dataclass(eq=False)
class Location:
    """Each of its `variables` holds one of the `meanings`, which are expressions of what came before.

    Rows pass through the start, and through a loop's head, without becoming states if nothing needs one there.
    """

    kind: Literal["start", "roll", "choose", "track", "head", "end"]
    variables: Sequence[Var]
    meanings: Sequence[Node] = ()
    statement: Any = None  # in terms of the variables; a pick is a roll of `Weights`
    flow: Flow = field(default_factory=Flow)
    free: Sequence[Var] = ()  # the inputs that are the same for all rows
    holds_states: bool = True
    loop: "Location | None" = None  # the head of the outermost loop that it is in
    carried: int = 0  # at a head, how many of the variables change from round to round; those come first
    going_on: tuple[Number, Number, Sequence[Number]] = True, True, ()  # a loop's invariant, `again` and next values

    @property
    def outputs(self) -> tuple[Var, ...]:
        return sets(self.statement) if self.statement else ()

    @cached_property
    def invariant(self) -> Number:
        """At a head, what its variables are likely to meet in every round. It serves only to tell progress."""
        stated, again, nexts = self.going_on
        in_sight, before = frozenset([*self.free, *self.variables]), dict(zip(self.variables, nexts, strict=False))
        tests = [*conjuncts(stated)] if isinstance(stated, Node) else []
        for test in conjuncts(again) if isinstance(again, Node) and not tests else ():
            comparison = test.args[0] if test.op == "not" else test
            if comparison.op == "ge":  # it is of the next values, so the round's changes are taken off again
                gap = subtract(*comparison.args)
                moved = [(factor, one) for one, factor in terms_of(gap)[0].items() if one in before]
                gap = linear([(1, gap), *((factor, subtract(one, before[one])) for factor, one in moved)])
                tests.append(at_least(gap, 0) if comparison is test else above(0, gap))
        return cast(Number, all_of(test for test in tests if isinstance(test, Node) and test.variables <= in_sight))

    @cached_property
    def question(self) -> Code:
        """Works out what a roll's table is looked up by, who chooses and which options are open, or an invariant."""
        if self.kind == "head":
            return self.code([self.invariant])
        if self.kind == "roll":
            return self.code(self.statement.keys)
        sides = self.statement.sides
        return self.code([self.statement.opponent, *(test for side in sides for test in (*side.open, side.limit))])

    @cached_property
    def onward(self) -> Code:
        """Works out the flow: whether each check fails, the gains, and then each exit."""
        flow = self.flow
        exits = (number for numbers in flow.exits.values() for number in numbers)
        return self.code([*(check[0] for check in flow.checks.values()), *flow.gains.values(), *exits], self.outputs)

    def guards(self, unknown: frozenset[Var]) -> dict[Var, Number]:
        """The variables that only some exits read, each with a test of the state that holds if those are taken."""
        flow, later = self.flow, unknown.union(self.outputs)
        if len(flow.exits) < 2:
            return {}
        always = [*reads(self.statement), *flow.gains.values(), *chain(*flow.checks.values())]
        tests: dict[Var, tuple[Node, ...]] = {}
        for test, *values in flow.exits.values():
            parts = conjuncts(test) if isinstance(test, Node) else ()
            always += (known := [part for part in parts if later.isdisjoint(part.variables)])
            for variable in variables_in((test, *values)):
                tests[variable] = tuple(part for part in tests.get(variable, known) if part in known)
        read = variables_in(always)
        return {one: all_of(tests[one]) for one in self.variables if tests.get(one) and one not in read}

    def code(self, roots: Sequence[Number], more: Sequence[Var] = ()) -> Code:
        return Code([*self.free, *self.variables, *more], roots)
