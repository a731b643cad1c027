"""Limits on the rounds of a loop that are there only for safety, as in `while hp > 0 and rounds < 1000`.

Such a count in the state makes a copy of every state for each round. So the solver is offered the same rules without
the limit, which it uses if it can show that play as good as never lasts so long.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from sims.compiler.simplify.editing import Program, carrying, reads_any
from sims.compiler.simplify.liveness import liveness_of, pruned
from sims.engine.model.arithmetic.algebra import add, based, minimum, multiply, negated, subtract, terms_of
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, variables_in, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import FAR_LIMIT, LIMITED, Carried, Gain, Loop, Model, Track, Unlimited


class _Limit(NamedTuple):
    loop: Loop
    counter: Carried
    tests: dict[Node, bool]  # of the counter, each with what it gives until the limit
    rounds: Number  # for which all of them do

    def is_far(self, inputs: Mapping[Var, Any]) -> bool:
        whole = {variable: value for variable, value in inputs.items() if isinstance(value, int)}
        rounds = Substitution(whole)(self.rounds)
        return not isinstance(rounds, Node) and rounds >= FAR_LIMIT

    def is_shared(self, program: Program) -> bool:
        """Whether anything else reads the count."""
        others = [root for root in program.roots if root is not self.counter.next]
        return reads_any([*others, *program.results.values()], self.counter.variable.variables, self.tests)

    def left_out(self, program: Program) -> Program | None:
        """With a tally of the rounds in its place. None if the loop would then have no end."""
        loop = self.loop
        if not isinstance(Substitution(self.tests)(loop.again), Node):
            return None
        counting = Loop(loop.carried, (*loop.body, Gain(LIMITED, 1)), loop.again, loop.invariant)
        return program.replacing(loop, (counting,), self.tests)


def with_limits_apart(program: Program, defaults: Mapping[Var, Any]) -> Program:
    """Gives a far limit its own copy of the count, if `tallies` and `counters` can see to all its other uses."""
    for limit in _limits(program):
        if limit.is_far(defaults) and limit.is_shared(program) and _is_only_tested(program, limit.counter.variable):
            (loop, counter, tests, _), count = limit, limit.counter.variable
            copied = Substitution({count: (copy := Var(count.name, "i", count.bounds, count))})
            both = carrying(loop, (*loop.carried, Carried(copy, counter.first, copied(counter.next))))
            return with_limits_apart(program.replacing(loop, (both,), {test: copied(test) for test in tests}), defaults)
    return program


def _is_only_tested(program: Program, count: Var) -> bool:
    """Whether play reads it only as in `rounds > 5` and `rounds % 3`."""
    own = program.inputs | {count}
    tests = [one for one in program.nodes if one.op in ("ge", "eq", "mod") and count in one.variables <= own]
    others = Substitution({test: Var("", test.kind, test.bounds) for test in tests})
    return count not in liveness_of(program.rewritten(others)).also(()).variables


def without_limits(model: Model) -> Unlimited | None:
    """None if it has no limit that could be left out."""
    program, rounds = _without(Program(frozenset(model.inputs.values()), model.body, model.ends))
    if not rounds:
        return None
    unlimited = Model(model.inputs, program.body, dict(program.results), (*model.tallies, LIMITED), model.aim)
    return Unlimited(unlimited, reduce(minimum, rounds))


def _without(program: Program) -> tuple[Program, list[Number]]:
    """Also gives the rounds that each of the limits allowed."""
    for limit in _limits(program):
        if (free := limit.left_out(program)) and limit.counter.variable not in _needed(free):
            free, others = _without(pruned(free))
            return free, [limit.rounds, *others]
    return program, []


def _needed(program: Program) -> set[Var]:
    return liveness_of(program).also(program.results.values()).variables


def _limits(program: Program) -> Iterator[_Limit]:
    """Of each count of rounds that is one of several ways to end its loop, unless it is plainly a near one."""
    for loop in program.loops if Track not in program.kinds else ():
        if not isinstance(loop.again, Node) or loop.again.op != "and":
            continue
        for counter in loop.carried:
            count = counter.variable
            if count in loop.again.variables and count.kind == "i" and variables_of(counter.first) <= program.inputs:
                yield from filter(None, [_limit(program, loop, counter)])


def _limit(program: Program, loop: Loop, counter: Carried) -> _Limit | None:
    count, following, tests, spans = counter.variable, counter.next, dict[Node, bool](), []
    if isinstance(following, Node) and following.op in ("min", "max") and isinstance(following.args[1], int):
        # `saturation` has made the count stop there.
        spans.append(multiply(1 if following.op == "min" else -1, subtract(following.args[1], counter.first)))
        following = following.args[0]
    scale, base, step = based(following) if isinstance(following, Node) else (0, count, 0)
    if scale != 1 or base is not count or abs(step) != 1:
        return None
    rounds: dict[Node, Number] = {}  # for which each test of the count gives what it does at first
    for node in (one for one in program.nodes if one.op in ("ge", "eq") and count in one.variables):
        terms = terms_of(gap := subtract(*node.args))[0]
        if abs(rate := step * terms.pop(count, 0)) == 1 and gap.kind == "i" and variables_in(terms) <= program.inputs:
            tests[node] = node.op == "ge" and rate < 0
            rounds[node] = add(multiply(-rate, Substitution({count: counter.first})(gap)), int(tests[node]))
    assert isinstance(loop.again, Node)
    ending = [rounds[test] for test, holds in tests.items() if (test if holds else negated(test)) in loop.again.args]
    if not ending:
        return None
    # Such a test as `rounds >= 1000` in a metric goes with the limit. One that comes sooner is a rule of play.
    late = {test: holds for test, holds in tests.items() if bounds_of(subtract(rounds[test], ending[0]))[0] >= -2}
    allowed = reduce(minimum, [*spans, *(rounds[test] for test in late)])
    return _Limit(loop, counter, late, allowed) if bounds_of(allowed)[1] >= FAR_LIMIT else None
