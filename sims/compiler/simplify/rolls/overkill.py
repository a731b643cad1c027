"""Makes one outcome of all the rolls that are more than enough, as damage past a foe's last hit point is.

Dice that explode have hundreds of outcomes, nearly all of which would lead from a state to the same place.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from math import inf
from typing import Any, TypeAlias

from sims.compiler.simplify.editing import Program, apart, as_model, as_roll, may_never_end
from sims.compiler.simplify.rolls.thresholds import rolls_in_loops
from sims.engine.model.arithmetic.algebra import (
    add,
    at_least,
    conjuncts,
    from_terms,
    linear,
    maximum,
    minimum,
    select,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.nodes import (
    MAX_NUMBER,
    Node,
    Number,
    Var,
    bounds_of,
    by_age,
    kind_of,
    variables_in,
    variables_of,
)
from sims.engine.model.program import Loop, Roll

MOST_LIMITS = 300  # each has its own part of the table, and a higher one would merge few outcomes
MOST_FORMS = 8

Form: TypeAlias = tuple[int, Number]  # a rate and a rest, for rate × die + rest


def without_overkill(program: Program) -> Program:
    """Only where many states share a limit, and the same dice."""
    for roll in program.statements if program.loops else ():
        if type(roll) is Roll and len(roll.outputs) == 1 and roll.outputs[0].high == inf:
            rolls = rolls_in_loops(program.body, program.inputs, False)
            for current, known in [pair for pair in rolls if pair[0].outputs == roll.outputs]:
                program = _limited(program, current, known) or program
    return program


def _limited(program: Program, roll: Roll, known: frozenset[Var]) -> Program | None:
    die, carried = roll.outputs[0], {one.variable for loop in program.places[roll].loops for one in loop.carried}
    if die.low == -inf or may_never_end(roll) or not variables_in(roll.keys) <= program.inputs:
        return None
    if len(carried) < 2 or not isinstance(enough := _enough(program, die, known), Node):
        return None
    if carried <= enough.variables or not enough.variables <= carried | program.inputs:
        return None
    limit = select(at_least(enough, MOST_LIMITS), MAX_NUMBER, maximum(enough, int(die.low)))
    limited = Var(die.name, "i", die.bounds, minimum(die, limit))
    model = as_model(apart((roll,), {"limited": minimum(die, limit)}))
    return program.replacing(roll, (as_roll([limited], model),), {die: limited})


def _enough(program: Program, die: Var, known: frozenset[Var]) -> Any:
    """A roll from which on nothing that play reads changes, in terms of what is `known` before it; or None."""
    forms: dict[Node, set[Form]] = {die: {(1, 0)}}  # what each node that goes on changing may be
    needed: list[Number] = []
    for node in program.nodes:
        if not (moving := [part for part in node.parts if part in forms]):
            continue
        if node.op == "select":
            found = {form for part in moving for form in forms[part]}
        elif node.op == "sum" and node.kind == "i" and len(moving) == 1:
            terms = dict(zip(node.args, node.data[0], strict=True))
            factor, others = terms.pop(moving[0]), linear([(by, term) for term, by in terms.items()], node.data[1])
            found = {(rate * factor, linear([(factor, rest), (1, others)])) for rate, rest in forms[moving[0]]}
        elif node.op in ("ge", "eq", "min", "max") and len(moving) == 1 and set(map(kind_of, node.args)) == {"i"}:
            other, found = node.args[node.args[0] is moving[0]], set()
            for rate, rest in forms[moving[0]]:
                if node.op == ("max" if rate > 0 else "min"):
                    found.add((rate, rest))
                # Once it is past the other number, it stays so. A rate of more than 1 only gets there sooner.
                gap = linear([(1, other), (-1, rest)] if rate > 0 else [(1, rest), (-1, other)])
                needed.append(add(gap, int(node.op in ("ge", "eq"))))
        else:
            return None
        if len(found) > MOST_FORMS:
            return None
        if found:
            forms[node] = found
    most = {_at_most(number, known) for number in needed}
    read = Counter(program.roots) - Counter(one for loop in program.loops for one in _ending(loop, die, forms))
    if not most or None in most or not forms.keys().isdisjoint(read):
        return None
    nodes = sorted((one for one in most if isinstance(one, Node)), key=by_age)
    return reduce(maximum, nodes, max([0, *(one for one in most if not isinstance(one, Node))]))


def _ending(loop: Loop, die: Var, forms: dict[Node, set[Form]]) -> Iterator[Node]:
    """The next values that a high roll goes on changing only where they end the loop, so that nothing reads them."""
    failing = []  # numbers that end the loop wherever they go on changing
    for test in conjuncts(loop.again) if isinstance(loop.again, Node) else ():
        reaches = test.args[0] if test.op == "not" else test
        rates = [rate for rate, _ in forms.get(reaches.args[0], ())] if reaches.op == "ge" else []
        if rates and all((rate < 0) == (reaches is test) for rate in rates):
            failing.append(reaches.args[0])
    for value in (one.next for one in loop.carried if isinstance(one.next, Node) and one.next in forms):
        if any(die not in variables_of(join(value, number)) for number in failing for join in (add, subtract)):
            yield value


def _at_most(number: Number, known: frozenset[Var]) -> Any:
    """With what is not yet known at its highest. None if that has no bound."""
    terms, constant = terms_of(number)
    later = from_terms({term: terms.pop(term) for term in list(terms) if not term.variables <= known})
    return None if (high := bounds_of(later)[1]) == inf else from_terms(terms, constant + int(high))
