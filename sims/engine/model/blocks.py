"""Goes through a block of statements: what they read and set, and the same with other expressions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any, TypeAlias

from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import Kind, Node, Number, Var, kind_of, variables_in
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import (
    Aimed,
    Block,
    Carried,
    Check,
    Choose,
    Gain,
    If,
    Loop,
    Model,
    Named,
    Note,
    Options,
    Pick,
    Roll,
    Statement,
    Track,
)

Rewrite: TypeAlias = Callable[[Number], Any]


def walk(block: Block) -> list[Statement]:
    """Every statement, with those inside others."""
    found: list[Statement] = []
    for statement in block:
        found.append(statement)
        if type(statement) is If:
            found += walk(statement.then + statement.otherwise)
        elif type(statement) is Loop or type(statement) is Aimed:
            found += walk(statement.body)
    spend(len(block))
    return found


def tally_kinds(model: Model) -> dict[str, Kind]:
    fractional = {one.tally for one in walk(model.body) if isinstance(one, Gain) and kind_of(one.amount) == "f"}
    return {name: "f" if name in fractional else "i" for name in model.tallies}


_READS: dict[type, Callable[[Any], Sequence[Number]]] = {
    Roll: lambda roll: roll.keys,
    Pick: lambda pick: pick.weights,
    Choose: lambda choose: [
        choose.opponent,
        *(test for side in choose.sides for test in (*side.open, side.limit)),
        *(named.value for named in choose.seen.values()),
    ],
    Check: lambda check: (check.bad, *check.values),
    Gain: lambda gain: (gain.amount,),
    Track: lambda track: [named.value for named in track.values.values()],
    Note: lambda note: note.values,
    If: lambda branch: (branch.test,),
    Aimed: lambda aimed: (aimed.objective,),
    Loop: lambda loop: [loop.again, *[end for one in loop.carried for end in (one.first, one.next)]],
}


def reads(statement: Statement) -> list[Node]:
    """The nodes that a statement reads, apart from those that only the statements inside it do."""
    return [number for number in _READS[type(statement)](statement) if isinstance(number, Node)]


def sets(statement: Statement) -> tuple[Var, ...]:
    """The variables that a statement sets, apart from those that the statements inside it do."""
    if type(statement) is Roll:
        return statement.outputs
    if type(statement) is Loop:
        return tuple([one.variable for one in statement.carried])
    if type(statement) is Choose:
        return tuple([side.output for side in statement.sides])
    return (statement.output,) if type(statement) is Pick else ()


def set_in(block: Block) -> frozenset[Var]:
    """The variables that some statements set, with those inside them."""
    return frozenset().union(*map(sets, walk(block)))


def read_in(block: Block) -> list[Node]:
    """The nodes that some statements read, with those inside them."""
    return [node for statement in walk(block) for node in reads(statement)]


def each_round(loop: Loop) -> list[Node]:
    """What a loop reads in each round, as against what it starts from."""
    numbers = [*read_in(loop.body), loop.again, *(one.next for one in loop.carried)]
    return [number for number in numbers if isinstance(number, Node)]


def has_any(block: Block, *kinds: type) -> bool:
    """Whether it has a statement of one of these kinds, at any depth."""
    return not set(kinds).isdisjoint(map(type, walk(block)))


def rewritten(block: Block, rewrite: Rewrite) -> Block:
    """With each expression rewritten, and without the branches and checks that this settles."""
    spend(3 * len(block))
    result: list[Statement] = []
    for old in block:
        if type(old) is Roll:
            result.append(Roll(old.outputs, old.table, tuple(map(rewrite, old.keys))) if old.keys else old)
        elif type(old) is If:
            if isinstance(test := rewrite(old.test), Node):
                otherwise = old.otherwise
                result.append(If(test, rewritten(old.then, rewrite), otherwise and rewritten(otherwise, rewrite)))
            else:
                result += rewritten(old.then if test else old.otherwise, rewrite)
        elif type(old) is Loop:
            carried = tuple([Carried(one.variable, rewrite(one.first), rewrite(one.next)) for one in old.carried])
            result.append(Loop(carried, rewritten(old.body, rewrite), rewrite(old.again), rewrite(old.invariant)))
        elif type(old) is Check:
            if (bad := rewrite(old.bad)) is not False:
                about = None if old.about is None else rewrite(old.about)
                result.append(Check(bad, old.message, tuple(map(rewrite, old.values)), about, old.kind))
        else:
            result.append(_rewritten(old, rewrite))
    return tuple(result)


def rewritten_with_ends(block: Block, ends: Mapping[str, Number], rewrite: Rewrite) -> tuple[Block, dict[str, Number]]:
    """The same for a whole program. What a branch that is gone would have set may still be read, as `any_value`."""
    found, body = {name: rewrite(end) for name, end in ends.items()}, rewritten(block, rewrite)
    if len(before := walk(block)) > len(after := walk(body)):
        lost = set().union(*map(sets, before)).difference(*map(sets, after))
        read = [*found.values(), *(node for one in after for node in reads(one))] if lost else []
        if not lost.isdisjoint(variables_in(read)):
            return rewritten_with_ends(body, found, Substitution({one: any_value(one) for one in lost}))
    return body, found


def any_value(variable: Var) -> Any:
    """For a variable of a branch that was not taken."""
    value = variable.low if isfinite(variable.low) else min(variable.high, 0)
    return {"b": bool, "i": int, "f": float}[variable.kind](value)


def _rewritten(old: Statement, rewrite: Rewrite) -> Statement:
    match old:
        case Gain():
            return Gain(old.tally, rewrite(old.amount))
        case Pick():
            return Pick(old.output, tuple(map(rewrite, old.weights)))
        case Choose():
            sides = [
                Options(side.name, side.output, tuple(map(rewrite, side.open)), side.options, rewrite(side.limit))
                for side in old.sides
            ]
            return Choose(tuple(sides), rewrite(old.opponent), _each_named(old.seen, rewrite))
        case Track():
            return Track(_each_named(old.values, rewrite))
        case Aimed():
            return Aimed(rewritten(old.body, rewrite), rewrite(old.objective))
    assert isinstance(old, Note)
    return replace(old, values=tuple(map(rewrite, old.values)))


def _each_named(values: Mapping[str, Named], rewrite: Rewrite) -> dict[str, Named]:
    return {name: Named(rewrite(one.value), one.words) for name, one in values.items()}
