"""Takes many rounds of a loop at once, where gains only add up and the end is still out of reach.

The gain of so many rounds is one roll on the convolution of a round's table. Strides grow shorter as the end draws
near, and the last rounds are played one by one, so it is the same experiment. Towards the horizon, a stride counts as
one round.
"""

from dataclasses import replace
from math import inf
from typing import Any

from sims.engine.model.arithmetic.algebra import (
    add,
    all_of,
    at_least,
    based,
    conjuncts,
    from_terms,
    linear,
    margin_of,
    select,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.nodes import Node, Number, Var, kind_of, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import read_in, set_in, walk
from sims.engine.model.program import Block, Carried, Gain, If, Loop, Model, Pick, Repeated, Roll, Statement, Subprogram
from sims.engine.sample.odds import Outcomes
from sims.errors import OddsmithError

LONG = 64  # rounds that a loop must surely last for strides to pay
MAX_SPAN = 30_000  # of the gains of one stride


def with_strides(model: Model, outcomes: Outcomes) -> Model:
    """The same model, unless it has such a loop."""
    body: list[Statement] = []
    for statement in model.body:
        strides = _strides(statement, outcomes) if isinstance(statement, Loop) else None
        body += strides or [statement]
    return replace(model, body=tuple(body)) if len(body) > len(model.body) else model


def _strides(loop: Loop, outcomes: Outcomes) -> Block | None:
    gains = [statement for statement in loop.body if isinstance(statement, Gain)]
    rolls = tuple(statement for statement in loop.body if not isinstance(statement, Gain))
    rolled = set_in(rolls)
    changes: dict[Node, Number] = {one.variable: subtract(one.next, one.variable) for one in loop.carried}
    amounts = [*changes.values(), *(gain.amount for gain in gains)]
    read = [*amounts, *read_in(rolls)]
    if not all(isinstance(statement, Roll | Pick | If) for statement in walk(rolls)):
        return None
    if not all(variables_of(number) <= rolled for number in read) or any(
        kind_of(one.variable) != "i" for one in loop.carried
    ):
        return None
    bases = {based(amount)[1] for amount in amounts if isinstance(amount, Node)}
    margins = _margins(loop.again)
    if len(bases) > 1 or margins is None or any(base.kind == "f" for base in bases):
        return None

    def table_of(number: Number) -> Subprogram:
        return Subprogram(Model({}, rolls, {"gain": add(number, 0)}))

    def least(number: Number) -> Any:
        return outcomes(table_of(number), ())[0][0].min().item() if isinstance(number, Node) else number

    # For each test, what the carried variables have to spare after one round, and the most that a round takes of it.
    limits: list[tuple[Number, int]] = []
    gain = next(iter(bases), 0)
    try:
        for margin in margins:
            terms, constant = terms_of(margin)
            own = {term: terms.pop(term) for term in list(terms) if term in changes}
            if not all(term.variables <= rolled for term in terms):
                return None
            fall = -least(linear((factor, changes[term]) for term, factor in own.items()))
            limits.append((from_terms(own, least(from_terms(terms, constant))), max(fall, 0)))
        start = Substitution({one.variable: one.first for one in loop.carried})
        if any(isinstance(start(spare), Node) for spare, _ in limits):
            return None
        sure = min((start(spare) // fall for spare, fall in limits if fall), default=inf)
        if not LONG <= sure < inf:
            return None
        length = min(int(sure), MAX_SPAN // max(-least(linear([(-1, gain)])) - least(gain), 1))
    except OddsmithError:  # that is for play to report
        return None

    table, firsts = Repeated(table_of(gain)), {one.variable: one.first for one in loop.carried}
    block: list[Statement] = []
    while length >= 4:
        total = Var("gain", "i")

        def times(amount: Number, length: int = length, total: Var = total) -> Number:
            scale, _, constant = based(amount) if isinstance(amount, Node) else (0, None, amount)
            return linear([(scale, total)], constant * length)

        def safe(values: dict[Var, Number], length: int = length) -> Any:
            return all_of(at_least(Substitution(values)(spare), fall * (length - 1)) for spare, fall in limits)

        own_variables = {variable: Var(variable.name, "i") for variable in firsts}
        nexts = {variable: add(own_variables[variable], times(changes[variable])) for variable in firsts}
        carried = tuple(Carried(own_variables[variable], firsts[variable], nexts[variable]) for variable in firsts)
        body: list[Statement] = [Roll((total,), table, (length,))]
        body += [Gain(one.tally, times(one.amount)) for one in gains]
        stride, enters = Loop(carried, tuple(body), safe(nexts)), safe(firsts)
        block += [If(enters, (stride,))] if isinstance(enters, Node) else [stride] * enters
        firsts = {variable: select(enters, nexts[variable], first) for variable, first in firsts.items()}
        length //= 4
    return (*block, replace(loop, carried=tuple(replace(one, first=firsts[one.variable]) for one in loop.carried)))


def _margins(again: Number) -> list[Number] | None:
    """Whole numbers that are all at least 0 exactly when a loop goes on, if there are such."""
    margins = []
    for test in conjuncts(again) if isinstance(again, Node) else ():
        if (margin := margin_of(test)) is None:
            return None
        margins.append(margin)
    return margins
