"""Throws dice only where they are needed: a player who holds does not roll, and a blow that misses has no damage."""

from collections.abc import Mapping
from functools import partial

from sims.compiler.simplify.editing import Program, count_rolls, may_never_end, with_blocks
from sims.engine.model.arithmetic.algebra import all_of, conjuncts, equal, negated
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, by_age, variables_in
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, read_in, reads, set_in, sets, walk
from sims.engine.model.program import (
    Block,
    Check,
    Choose,
    Dice,
    Gain,
    If,
    Pick,
    Roll,
    Statement,
    Subprogram,
)
from sims.errors import OddsmithError

MAX_OPTIONS = 4

Tests = frozenset[Node]  # that must all hold


def with_rolls_guarded(program: Program) -> Program:
    def guarded(block: Block) -> Block:
        result: list[Statement] = []
        for before, statement in zip((None, *block), block, strict=False):
            if isinstance(before, Choose) and isinstance(statement, Roll) and len(before.sides[0].open) <= MAX_OPTIONS:
                pick, outputs = before.sides[0].output, frozenset(statement.outputs)
                readers = [node for node in program.reads_outside(statement) if outputs & node.variables]
                unread = [
                    place
                    for place in range(len(before.sides[0].open))
                    if outputs.isdisjoint(variables_in(map(Substitution({pick: place}), readers)))
                ]
                if unread and not may_never_end(statement):
                    statement = If(all_of(negated(equal(pick, place)) for place in unread), (statement,))
            result.append(with_blocks(statement, guarded))
        return tuple(result)

    return program.with_body(guarded(program.body)) if Choose in program.kinds else program


def with_rolls_behind_tests(program: Program, of_state: bool = False) -> Program:
    """A die that is read only if some tests hold, as in `damage * (attack >= 9)`, is thrown only then.

    With `of_state`, only if one of those tests reads the state of a loop. Fusion sees through the others by itself.
    """
    if not program.loops or count_rolls(program.statements) < 2:
        return program
    needed_if = _needed_if(program)
    guards = {one: _guard(program, one, needed_if) for one in program.statements if type(one) is Roll}
    carried = frozenset(one.variable for loop in program.loops for one in loop.carried)
    guards = {
        roll: tests for roll, tests in guards.items() if tests and (not of_state or carried & variables_in(tests))
    }
    return program.with_body(_sunk(program.body, program.inputs, guards)) if guards else program


def tests_of(test: Number, holds: bool = True) -> Tests:
    """All that is so where a test holds, or where it does not."""
    return frozenset(conjuncts(test if holds else negated(test))) if isinstance(test, Node) else frozenset()


def has_only_rolls(block: Block) -> bool:
    """Whether it has nothing that a roll may not be moved past, such as a choice, which is made knowing the roll."""
    return all(type(one) in (Roll, Pick, If, Check, Gain) for one in walk(block))


def _needed_if(program: Program) -> dict[Node, Tests]:
    """For each node, tests without which nothing depends on its value."""
    found: dict[Node, Tests] = {}

    def note(node: Number, tests: Tests) -> None:
        if isinstance(node, Node):
            found[node] = found.get(node, tests) & tests

    for result in program.results.values():
        note(result, frozenset())
    for statement, place in program.places.items():
        around = frozenset[Node]().union(*(tests_of(*one) for one in place.tests))
        for node in reads(statement):
            note(node, around)
    for node in reversed(program.nodes):
        if (tests := found.get(node)) is None:
            continue
        if node.op == "select":
            test, then, otherwise = node.args
            note(test, tests)
            note(then, tests | tests_of(test))
            note(otherwise, tests | tests_of(test, False))
        else:
            for arg in node.args:
                note(arg, tests.union(node.args) if node.op == "and" else tests)
    return found


def _guard(program: Program, roll: Roll, needed_if: Mapping[Node, Tests]) -> Tests:
    """For a roll in a loop that cannot go wrong, the further tests that hold wherever it is read."""
    place = program.places[roll]
    each = [needed_if[one] for one in roll.outputs if one in needed_if]
    if not (place.loops and each and all(each)):
        return frozenset()
    tests = frozenset.intersection(*each).difference(*(tests_of(*one) for one in place.tests))
    tests = frozenset(one for one in tests if one.variables.isdisjoint(roll.outputs))
    return tests if tests and _may_be_skipped(roll, program.inputs) else frozenset()


def _may_be_skipped(roll: Roll, inputs: frozenset[Var]) -> bool:
    """Whether leaving it out in some states hides no error, such as that of `d{n}` once `n` has come down to 0."""
    table, is_fixed = roll.table, variables_in(roll.keys) <= inputs
    if isinstance(table, Subprogram):
        return is_fixed and not (may_never_end(roll) or has_any(table.model.body, Check))
    if isinstance(table, Dice) and not is_fixed:
        try:
            table.draw([min(max(bounds_of(key)[0], -1), 2) for key in roll.keys])  # at their least, kept small
        except OddsmithError:
            return False
    return isinstance(table, Dice)


def _sunk(block: Block, known: frozenset[Var], guards: Mapping[Roll, Tests]) -> Block:
    """Each of these rolls waits for the rolls that settle its tests. `known` variables have values before the block."""
    result: list[Statement] = []
    waiting: list[Roll] = []

    def throw(roll: Roll) -> None:
        nonlocal known
        test = all_of(sorted((one for one in guards[roll] if one.variables <= known), key=by_age))
        result.append(If(test, (roll,)) if isinstance(test, Node) else roll)
        known = known.union(roll.outputs)
        waiting.remove(roll)

    for statement in block:
        if waiting:
            may_pass, read = has_only_rolls((statement,)), variables_in(read_in((statement,)))
            for roll in [one for one in waiting if not (may_pass and read.isdisjoint(one.outputs))]:
                throw(roll)
        if isinstance(statement, Roll) and statement in guards:
            waiting.append(statement)
        else:
            inside = known.union(sets(statement))
            result.append(with_blocks(statement, partial(_sunk, known=inside, guards=guards)))
            known |= set_in((statement,))
        while ready := [roll for roll in waiting if variables_in(guards[roll]) <= known]:
            throw(ready[0])
    for roll in list(waiting):
        throw(roll)
    return tuple(result)
