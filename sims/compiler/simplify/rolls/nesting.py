"""Puts rolls that are needed in the same case into one branch, where they stand together and can be fused.

A foe strikes back only if it still lives. A designer may write that with `and`, with `continue`, or by rolling all the
dice first and then testing. Each of those becomes one branch on `foe > 0`, with the foe's rolls inside it.
"""

from sims.compiler.simplify.editing import Program, with_blocks
from sims.compiler.simplify.rolls.guarding import Tests, has_only_rolls, tests_of, with_rolls_behind_tests
from sims.engine.model.arithmetic.algebra import all_of, negated
from sims.engine.model.arithmetic.nodes import Node, by_age, variables_in
from sims.engine.model.blocks import read_in, set_in
from sims.engine.model.program import Block, If, Statement


def with_rolls_nested(program: Program) -> Program:
    program = with_rolls_behind_tests(program, of_state=True)
    return program.with_body(_nested(program.body)) if program.loops and If in program.kinds else program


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
    if not (inner := _within((second,), tests_of(first.test))) or not has_only_rolls(inner):
        return None
    if not set_in(first.otherwise).isdisjoint(variables_in(read_in(inner))):
        return None  # passes rely on no variable being mentioned before the statement that sets it
    return If(first.test, (*first.then, *inner), first.otherwise)


def _upright(statement: Statement) -> Statement:
    if isinstance(statement, If) and not statement.then:
        return If(negated(statement.test), statement.otherwise)
    return statement


def _within(block: Block, outer: Tests) -> Block | None:
    """The block for where these tests hold, if it does nothing where they do not."""
    result: list[Statement] = []
    for branch in map(_upright, block):
        if not (isinstance(branch, If) and outer and outer <= (tests := tests_of(branch.test))):
            return None
        if (otherwise := _within(branch.otherwise, outer)) is None:
            return None
        test = all_of(sorted(tests - outer, key=by_age))
        result += [If(test, branch.then, otherwise)] if isinstance(test, Node) else branch.then
    return tuple(result)
