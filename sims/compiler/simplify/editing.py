"""What the passes have in common: a program with its results, and ways to change one part of it."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import Interval, Node, Number, Var, bounds_of, by_age, in_order, kind_of
from sims.engine.model.arithmetic.rewriting import Split, Substitution
from sims.engine.model.blocks import Rewrite, reads, rewritten_with_ends, set_in, walk
from sims.engine.model.program import (
    Aimed,
    Block,
    Carried,
    Check,
    If,
    Loop,
    Model,
    Pick,
    Repeated,
    Roll,
    Statement,
    Subprogram,
)

FEW_VALUES = 16


class Place(NamedTuple):
    """Where a statement is."""

    tests: tuple[tuple[Any, bool], ...] = ()  # those of the branches around it, each with whether it holds there
    loops: tuple[Loop, ...] = ()  # around it, the outermost first


@dataclass(eq=False)
class Program:
    """`results` are what is read once the body has run.

    It is never changed. A pass that has nothing to do gives back the same one, with all that is known about it.
    """

    inputs: frozenset[Var]
    body: Block
    results: Mapping[str, Number]
    assumed: Mapping[Var, Interval] = field(default_factory=dict)  # bounds on the inputs that it serves

    def __post_init__(self) -> None:
        self.statements = walk(self.body)
        self.kinds = set(map(type, self.statements))
        self.loops = [one for one in reversed(self.statements) if type(one) is Loop]  # each after those inside it
        self.is_pruned = False
        self.liveness: Any = None  # kept here by `liveness_of`

    def with_body(self, body: Block) -> "Program":
        return self if body == self.body else Program(self.inputs, body, self.results, self.assumed)

    def with_results(self, results: Mapping[str, Number]) -> "Program":
        return Program(self.inputs, self.body, results, self.assumed)

    def edited(self, edit: Callable[[Statement], Iterable[Statement]]) -> "Program":
        return self.with_body(edited(self.body, edit))

    def rewritten(self, rewrite: Rewrite, body: Block | None = None) -> "Program":
        """With `body`, that is rewritten in place of its own."""
        body, results = rewritten_with_ends(self.body if body is None else body, self.results, rewrite)
        return Program(self.inputs, body, results, self.assumed)

    @cached_property
    def roots(self) -> list[Node]:
        """Every expression that `rewritten` would be given, as often as it would be."""
        found: list[Any] = []
        for one in self.statements:
            found += reads(one)
            found.append(one.invariant if type(one) is Loop else one.about if type(one) is Check else None)
        return [number for number in (*found, *self.results.values()) if isinstance(number, Node)]

    @cached_property
    def nodes(self) -> list[Node]:
        """All the parts of those, each after its arguments."""
        return in_order(self.roots)

    @cached_property
    def places(self) -> dict[Statement, Place]:
        found: dict[Statement, Place] = {}

        def note(block: Block, place: Place) -> None:
            for one in block:
                found[one] = place
                if type(one) is If:
                    note(one.then, Place((*place.tests, (one.test, True)), place.loops))
                    note(one.otherwise, Place((*place.tests, (one.test, False)), place.loops))
                elif type(one) is Loop:
                    note(one.body, Place(place.tests, (*place.loops, one)))
                elif type(one) is Aimed:
                    note(one.body, place)

        note(self.body, Place())
        return found

    def with_roots(self, now: Mapping[Any, Any]) -> "Program":
        return self.rewritten(lambda number: now.get(number, number))

    def reads_outside(self, region: Statement) -> list[Node]:
        inside = set(walk((region,)))
        results = [number for number in self.results.values() if isinstance(number, Node)]
        return [node for one in self.statements if one not in inside for node in reads(one)] + results

    def replacing(self, old: Statement, new: Block, values: Mapping[Any, Any] | Substitution) -> "Program":
        """With other statements in place of one, and with these values for the variables that it set."""
        body = edited(self.body, lambda statement: new if statement is old else (statement,))
        return self.rewritten(values if isinstance(values, Substitution) else Substitution(values), body)


def edited(block: Block, edit: Callable[[Statement], Iterable[Statement]]) -> Block:
    """With each statement replaced by what `edit` gives for it. Blocks that it keeps are edited in turn."""
    result: list[Statement] = []
    for statement in block:
        if type(statement) not in _NESTING:
            result += edit(statement)
            continue
        for one in edit(statement):
            if one is statement or (type(statement) is Loop and getattr(one, "body", None) is statement.body):
                one = with_blocks(one, lambda inner: edited(inner, edit))
            result.append(one)
    return tuple(result)


def with_blocks(old: Statement, change: Callable[[Block], Block]) -> Statement:
    """The same statement, if its blocks stay the same."""
    if type(old) is If:
        then, otherwise = change(old.then), old.otherwise and change(old.otherwise)
        return old if then == old.then and otherwise == old.otherwise else If(old.test, then, otherwise)
    if type(old) is Loop:
        return old if (body := change(old.body)) == old.body else Loop(old.carried, body, old.again, old.invariant)
    return Aimed(change(old.body), old.objective) if type(old) is Aimed else old


def carrying(loop: Loop, carried: Iterable[Carried]) -> Loop:
    return Loop(tuple(carried), loop.body, loop.again, loop.invariant)


_NESTING = If, Loop, Aimed


def count_rolls(statements: Iterable[Statement]) -> int:
    """Rolls and picks, without those inside other statements."""
    return sum(type(one) in (Roll, Pick) for one in statements)


def has_few_values(number: Number) -> bool:
    """Whether a table can afford a part for each, as for `min(armies, 3)`."""
    low, high = bounds_of(number)
    return kind_of(number) != "f" and high - low < FEW_VALUES


def unused_name(wishes: Sequence[str], taken: Container[str]) -> str:
    """The first of these that is free, or else the last with a number."""
    numbered = (f"{wishes[-1]} {number}" for number in count(2))
    return next(name for name in chain(wishes, numbered) if name not in taken)


def reads_any(numbers: Iterable[Number], variables: frozenset[Var], apart_from: Container[Node]) -> bool:
    """Whether they read one of these variables other than through the nodes `apart_from`."""
    waiting, seen = list(numbers), set[Node]()
    while waiting:
        node = waiting.pop()
        if isinstance(node, Node) and node not in seen and node not in apart_from:
            if node in variables:
                return True
            seen.add(node)
            waiting += () if variables.isdisjoint(node.variables) else node.args
    spend(len(seen))
    return False


def may_never_end(statement: Statement) -> bool:
    """Whether it is a loop, or a roll that stands for one. It then matters even if nothing reads what it sets."""
    if type(statement) is not Roll:
        return type(statement) is Loop
    table = statement.table.table if isinstance(statement.table, Repeated) else statement.table
    return isinstance(table, Subprogram) and any(map(may_never_end, walk(table.model.body)))


def until_stable(program: Program, change: Callable[[Program, Loop], Program | None]) -> Program:
    """Tries a change on each loop, from the innermost out. A change makes all loops new, so they go by number."""
    done = 0
    while done < len(loops := program.loops):
        changed = change(program, loops[done])
        program = changed or program
        done += 1 if not changed or len(changed.loops) >= len(loops) else 0
    return program


def apart(block: Block, results: Mapping[str, Number]) -> Program:
    """Some statements as a program of their own. An input is the same outside, or has its value there as `meaning`."""
    own, whole = set_in(block), Program(frozenset(), block, results)
    roots = whole.roots
    split = Split(roots, lambda node: own.isdisjoint(node.variables), lambda node: False)
    plain = [one for one in split.values if isinstance(one, Var) and one.meaning is None]
    if plain == split.values:
        return Program(frozenset(plain), block, results)
    outside = split.frontier()
    inner = whole.with_roots(dict(zip(roots, outside.rest, strict=True)))
    return Program(frozenset(outside.variables), inner.body, inner.results)


def keys_of(model: Model) -> tuple[Any, ...]:
    """For a model that `apart` led to, what its inputs are outside."""
    return tuple(one if one.meaning is None else one.meaning for one in model.inputs.values())


def as_roll(outputs: Iterable[Var], model: Model, solved: bool = False) -> Roll:
    return Roll(tuple(outputs), Subprogram(model, solved), keys_of(model))


def as_model(program: Program, **more: Any) -> Model:
    inputs = {f"{one.name} {at}": one for at, one in enumerate(sorted(program.inputs, key=by_age))}
    return Model(inputs, program.body, dict(program.results), **more)
