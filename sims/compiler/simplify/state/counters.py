"""Carries only what play reads of a count that has no end, so that the count itself is free to be a tally.

"On every third round" needs a variable with three values, and "from the fifth round on" one that stops at five.
"""

from collections.abc import Callable
from functools import reduce
from math import isinf, lcm
from typing import Any

from sims.compiler.simplify.editing import Program, carrying, reads_any, until_stable
from sims.engine.model.arithmetic.algebra import (
    add,
    conjuncts,
    linear,
    maximum,
    minimum,
    multiply,
    negated,
    remainder,
    select,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.nodes import (
    Node,
    Number,
    Var,
    bounds_of,
    in_order,
    kind_of,
    variables_in,
    variables_of,
)
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import each_round, has_any
from sims.engine.model.program import Carried, Choose, Loop

MAX_VALUES = 1000
_LIMITING = "ge", "eq", "min", "max"

Change = Callable[[Program, Loop, Carried], Program | None]


def with_counters_apart(program: Program) -> Program:
    if program.loops and any(node.op == "mod" for node in program.nodes):
        program = _for_each_counter(program, _with_remainder)
    return _for_each_counter(program, _with_cap)


def _for_each_counter(program: Program, change: Change) -> Program:
    def in_loop(program: Program, loop: Loop) -> Program | None:
        changed, loops = None, program.loops
        for at in range(len(loop.carried)):
            carried, place = loop.carried[at], program.loops.index(loop)
            count = carried.variable
            if count.kind == "i" and isinf(count.high - count.low) and (found := change(program, loop, carried)):
                changed = program = found
                if len(program.loops) != len(loops):
                    break
                loop = program.loops[place]
        return changed

    return until_stable(program, in_loop)


def _with_remainder(program: Program, loop: Loop, carried: Carried) -> Program | None:
    count = carried.variable

    def is_remainder(node: Node) -> bool:
        return node.op == "mod" and _rate(node, count) != 0 and node.args[1] > 1

    if count in variables_of(step := subtract(carried.next, count)):
        return None
    if not any(map(is_remainder, in_order(each_round(loop)))):
        return None
    remainders = list(filter(is_remainder, program.nodes))
    if (period := lcm(*(node.args[1] for node in remainders))) > MAX_VALUES:
        return None
    phase = Var(count.name, "i", (0, period - 1), remainder(count, period))
    new = Carried(phase, _remainder_within(carried.first, period), remainder(add(phase, step), period))
    values = {node: Substitution({count: phase})(node) for node in remainders}
    return program.replacing(loop, (carrying(loop, (*loop.carried, new)),), values)


def _remainder_within(number: Number, period: int) -> Number:
    """Taken on each side of a choice too, where an earlier loop that may have been played can then carry it."""
    terms, constant = terms_of(number)
    parts = (
        (factor, select(term.args[0], *(_remainder_within(side, period) for side in term.args[1:])))
        if term.op == "select" and isinf(term.high - term.low)
        else (factor, term)
        for term, factor in terms.items()
    )
    reduced: Number = remainder(linear(parts, constant), period)
    return reduced


def _with_cap(program: Program, loop: Loop, carried: Carried) -> Program | None:
    """For a count that only rises, and that does not end the loop. Best play is told by the count, so it stays."""
    count = carried.variable
    if count not in variables_of(carried.next) or (Choose in program.kinds and has_any(loop.body, Choose)):
        return None
    comparisons = {node for node in program.nodes if node.op in _LIMITING and count in node.variables}
    if not comparisons or bounds_of(step := subtract(carried.next, count))[0] < 0:
        return None
    read = [step, *each_round(carrying(loop, (one for one in loop.carried if one is not carried)))]
    if reads_any(read, count.variables, comparisons):
        return None
    found = ((node, _limit(node, count, program.inputs)) for node in in_order(each_round(loop)) if node in comparisons)
    limits = {node: limit for node, limit in found if limit is not None}
    going_on = conjuncts(loop.again) if isinstance(loop.again, Node) else ()
    if not limits or reads_any(read, count.variables, limits):
        return None
    if any(test in limits or negated(test) in limits for test in going_on):
        return None
    if any(not isinstance(limit, Node) and limit > MAX_VALUES for limit in limits.values()):
        return None
    meaning = minimum(count, cap := reduce(maximum, limits.values()))
    if meaning is count or count not in variables_of(meaning):
        return None
    capped = Var(count.name, "i", bounds_of(meaning), meaning)
    values = {node: Substitution({count: capped})(node) for node in limits}
    if count in variables_in(values.values()):
        return None
    new = Carried(capped, minimum(carried.first, cap), minimum(add(capped, step), cap))
    return program.replacing(loop, (carrying(loop, (*loop.carried, new)),), values)


def _limit(node: Node, count: Var, inputs: frozenset[Var]) -> Any:
    """The count from which a comparison or a limit with a fixed number stays as it is; None if there is none."""
    rate = _rate(node, count)
    if (node.op, rate) not in (("ge", 1), ("eq", 1), ("min", 1), ("ge", -1), ("eq", -1), ("max", -1)):
        return None
    meeting = subtract(count, multiply(rate, subtract(*node.args)))  # the count at which the two are equal
    latest = meeting if variables_of(meeting) <= inputs else meeting.high
    return add(latest, int(node.op == "eq" or (node.op, rate) == ("ge", -1)))


def _rate(node: Node, count: Var) -> Any:
    """For an operation on `rate * count + more` and a fixed whole number, that rate; otherwise 0."""
    number, fixed = node.args
    if not isinstance(fixed, int) or kind_of(number) != "i":
        return 0
    terms = terms_of(number)[0]
    rate = terms.pop(count, 0)
    return 0 if count in variables_in(terms) else rate
