"""Puts rolls that are needed in the same case into one branch, where they stand together and can be fused.

A foe strikes back only if it still lives. A designer may write that with `and`, with `continue`, or by rolling all the
dice first and then testing. Each of those becomes one branch on `foe > 0`, with the foe's rolls inside it.
"""

from sims.compiler.simplify.editing import Program, with_blocks
from sims.engine.model.arithmetic.algebra import all_of, conjuncts, negated
from sims.engine.model.arithmetic.nodes import Node, Number, Var, by_age, variables_in
from sims.engine.model.blocks import read_in, reads, set_in, walk
from sims.engine.model.program import Block, Check, Dice, Gain, If, Loop, Pick, Roll, Statement

Tests = frozenset[Node]  # that must all hold


def with_rolls_nested(program: Program) -> Program:
    if not program.loops or sum(type(one) is Roll for one in program.statements) < 2:
        return program
    body = _Sinking(program).block(program.body, program.inputs, frozenset())
    return program.with_body(_nested(body))


def _tests(test: Number, holds: bool = True) -> Tests:
    return frozenset(conjuncts(test if holds else negated(test))) if isinstance(test, Node) else frozenset()


def _needed_if(program: Program) -> dict[Node, Tests]:
    """For each node, tests without which nothing depends on its value."""
    found: dict[Node, Tests] = {}

    def note(node: Number, tests: Tests) -> None:
        if isinstance(node, Node):
            found[node] = found.get(node, tests) & tests

    for result in program.results.values():
        note(result, frozenset())
    for statement, place in program.places.items():
        around = frozenset[Node]().union(*(_tests(*one) for one in place.tests))
        for node in reads(statement):
            note(node, around)
    for node in reversed(program.nodes):
        if (tests := found.get(node)) is None:
            continue
        if node.op == "select":
            test, then, otherwise = node.args
            note(test, tests)
            note(then, tests | _tests(test))
            note(otherwise, tests | _tests(test, False))
        else:
            for arg in node.args:
                note(arg, tests.union(node.args) if node.op == "and" else tests)
    return found


class _Sinking:
    """Throws dice only if the state lets them count, and so no sooner than that is known."""

    def __init__(self, program: Program) -> None:
        self.needed_if, self.places = _needed_if(program), program.places

    def block(self, block: Block, known: frozenset[Var], carried: frozenset[Var]) -> Block:
        """`known` are the variables that have values before it, and `carried` those of the loops around it."""
        result: list[Statement] = []
        waiting: dict[Roll, Tests] = {}

        def throw(roll: Roll) -> None:
            nonlocal known
            test = all_of(sorted((one for one in waiting.pop(roll) if one.variables <= known), key=by_age))
            result.append(If(test, (roll,)) if isinstance(test, Node) else roll)
            known = known.union(roll.outputs)

        for statement in block:
            if waiting:
                may_pass, read = _only_rolls((statement,)), variables_in(read_in((statement,)))
                for roll in [one for one in waiting if not (may_pass and read.isdisjoint(one.outputs))]:
                    throw(roll)
            if isinstance(statement, Roll) and (tests := self._guard(statement, carried)):
                waiting[statement] = tests
            else:
                result.append(self._inside(statement, known, carried))
                known |= set_in((statement,))
            while ready := [roll for roll, tests in waiting.items() if variables_in(tests) <= known]:
                throw(ready[0])
        for roll in list(waiting):
            throw(roll)
        return tuple(result)

    def _inside(self, statement: Statement, known: frozenset[Var], carried: frozenset[Var]) -> Statement:
        own = [one.variable for one in statement.carried] if isinstance(statement, Loop) else []
        return with_blocks(statement, lambda block: self.block(block, known.union(own), carried.union(own)))

    def _guard(self, roll: Roll, carried: frozenset[Var]) -> Tests:
        """Empty unless some test reads the state. Fusion sees through the others by itself."""
        each = [self.needed_if[one] for one in roll.outputs if one in self.needed_if]
        if not (each and isinstance(roll.table, Dice)):
            return frozenset()
        tests = frozenset.intersection(*each)
        tests = tests.difference(*(_tests(*one) for one in self.places[roll].tests))
        tests = frozenset(one for one in tests if one.variables.isdisjoint(roll.outputs))
        return frozenset() if carried.isdisjoint(variables_in(tests)) else tests


def _nested(block: Block) -> Block:
    """Moves each branch into the one before it, if it does nothing unless that is taken."""
    result: list[Statement] = []
    for statement in map(_upright, block):
        first = result[-1] if result else None
        if joined := isinstance(first, If) and _joined(first, statement):
            result[-1] = joined
        else:
            result.append(statement)
    return tuple(with_blocks(statement, _nested) for statement in result)


def _joined(first: If, second: Statement) -> If | None:
    if not (inner := _within((second,), _tests(first.test))) or not _only_rolls(inner):
        return None
    if not set_in(first.otherwise).isdisjoint(variables_in(read_in(inner))):
        return None  # passes rely on no variable being mentioned before the statement that sets it
    return If(first.test, (*first.then, *inner), first.otherwise)


def _only_rolls(block: Block) -> bool:
    """Whether it has nothing that a roll may not be moved past, such as a choice, which is made knowing the roll."""
    return all(type(one) in (Roll, Pick, If, Check, Gain) for one in walk(block))


def _upright(statement: Statement) -> Statement:
    if isinstance(statement, If) and not statement.then:
        return If(negated(statement.test), statement.otherwise)
    return statement


def _within(block: Block, outer: Tests) -> Block | None:
    """The block for where these tests hold, if it does nothing where they do not."""
    result: list[Statement] = []
    for branch in map(_upright, block):
        if not (isinstance(branch, If) and outer and outer <= (tests := _tests(branch.test))):
            return None
        if (otherwise := _within(branch.otherwise, outer)) is None:
            return None
        test = all_of(sorted(tests - outer, key=by_age))
        result += [If(test, branch.then, otherwise)] if isinstance(test, Node) else branch.then
    return tuple(result)
