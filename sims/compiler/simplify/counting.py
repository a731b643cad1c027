"""Loops that go round a known number of times, doing the same in each: they become a product, or a convolution."""

from functools import partial
from typing import Any

from sims.compiler.simplify.editing import Program, apart, as_model, keys_of, until_stable
from sims.engine.model.arithmetic.algebra import (
    add,
    at_least,
    based,
    linear,
    maximum,
    multiply,
    select,
    subtract,
    total,
)
from sims.engine.model.arithmetic.nodes import (
    Node,
    Number,
    Var,
    bounds_of,
    interval,
    kind_of,
    same,
    variables_in,
    variables_of,
)
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, read_in, set_in
from sims.engine.model.counted_loops import repeats_allowed
from sims.engine.model.program import (
    Carried,
    Choose,
    Gain,
    Loop,
    Note,
    Pick,
    Repeated,
    Roll,
    Statement,
    Subprogram,
    Track,
)


def without_counted_loops(program: Program, with_dice: bool) -> Program:
    return until_stable(program, partial(_closed_form, with_dice=with_dice))


def _rounds(loop: Loop) -> Any:
    """How many rounds a loop makes, if it counts them; otherwise None."""
    if not isinstance(test := loop.again, Node):
        return None
    own = set_in((loop,))
    counters = [one for one in loop.carried if one.variable in test.variables]
    if len(counters) != 1 or (repeats := repeats_allowed(test, counters[0], own)) is None:
        return None
    entered = at_least(rounds := add(repeats, 1), 1)
    is_sure = entered is True or entered is Substitution({counters[0].variable: counters[0].first})(loop.invariant)
    return rounds if is_sure else maximum(rounds, 1)


def _closed_form(program: Program, loop: Loop, with_dice: bool) -> Program | None:
    if (
        has_any(loop.body, Choose, Track, Note, *(() if with_dice else (Roll, Pick)))
        or (rounds := _rounds(loop)) is None
    ):
        return None
    carried, drawn = frozenset(one.variable for one in loop.carried), set_in(loop.body)
    if not carried.isdisjoint(variables_in(read_in(loop.body))) or (drawn and not with_dice):
        return None
    values: dict[Var, Any] = {}  # at the start of the last round
    random: list[tuple[Carried | str, Number]] = []
    for one in loop.carried:
        change = subtract(one.next, one.variable)
        if carried.isdisjoint(variables_of(change)) and one.variable.kind != "b":
            if drawn.isdisjoint(variables_of(change)):
                values[one.variable] = add(one.first, multiply(subtract(rounds, 1), change))
            else:
                random.append((one, change))
        elif _settles(one, carried | drawn):
            values[one.variable] = select(
                at_least(rounds, 2), Substitution({one.variable: one.first})(one.next), one.first
            )
        else:
            return None
    gains = [one for one in loop.body if isinstance(one, Gain)]
    rest = tuple(one for one in loop.body if not isinstance(one, Gain))
    new: list[Statement] = []
    for tally in dict.fromkeys(gain.tally for gain in gains):
        amount = total(gain.amount for gain in gains if gain.tally == tally)
        if drawn.isdisjoint(variables_of(amount)):
            new.append(Gain(tally, multiply(rounds, amount)))
        else:
            random.append((tally, amount))
    if has_any(rest, Gain) or len(random) > 1:
        return None
    if not random:
        return None if drawn else program.replacing(loop, (*rest, *new), values)

    ((target, amount),) = random
    scale, each, shift = _factored(amount, drawn)
    if kind_of(each) == "f":
        return None
    inner = apart(rest, {"each": add(each, 0)})
    bounds = interval("mul", None, "i", [bounds_of(rounds), bounds_of(add(each, 0))])
    model, summed = as_model(inner), Var(target if isinstance(target, str) else target.variable.name, "i", bounds)
    table = Repeated(Subprogram(model, solved=has_any(rest, Loop)))
    new.insert(0, Roll((summed,), table, (rounds, *keys_of(model))))
    whole = add(multiply(scale, summed), multiply(rounds, shift))
    if isinstance(target, str):
        new.append(Gain(target, whole))
    else:
        values[target.variable] = subtract(add(target.first, whole), amount)
    later = Substitution(values)
    if not drawn.isdisjoint(variables_in(map(later, program.reads_outside(loop)))):
        return None
    return program.replacing(loop, tuple(new), values)


def _settles(carried: Carried, changing: frozenset[Var]) -> bool:
    """Whether a second round leaves it as the first did, as `best = max(best, face)` does."""
    if variables_of(carried.next) & changing - {carried.variable}:
        return False
    return same(Substitution({carried.variable: carried.next})(carried.next), carried.next)


def _factored(amount: Number, drawn: frozenset[Var]) -> tuple[Any, Any, Any]:
    """As scale × a number that is rolled + a shift, where the scale and the shift are the same in each round."""
    assert isinstance(amount, Node)
    scale, base, shift = based(amount)
    if base.op == "mul":
        for steady, rolled in (base.args, base.args[::-1]):
            if drawn.isdisjoint(variables_of(steady)):
                inner, each, more = _factored(rolled, drawn)
                return multiply(steady, multiply(inner, scale)), each, linear([(scale, multiply(steady, more))], shift)
    if (
        base.op == "select"
        and not isinstance(base.args[2], Node)
        and base.args[2] == 0
        and isinstance(base.args[1], Node)
    ):
        inner, each, more = (
            _factored(base.args[1], drawn) if not drawn.isdisjoint(base.args[1].variables) else (base.args[1], 1, 0)
        )
        if same(more, 0):
            return multiply(inner, scale), select(base.args[0], each, 0), shift
    return scale, base, shift
