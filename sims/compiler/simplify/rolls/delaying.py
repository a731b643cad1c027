"""Puts a roll off until the statement that first reads it, where many others stand between.

A list of dice that is then gone through, to roll each 1 again, is thus played a die at a time.
"""

from sims.compiler.simplify.editing import Program, count_rolls, with_blocks
from sims.engine.model.arithmetic.nodes import variables_in
from sims.engine.model.blocks import has_any, read_in, set_in, walk
from sims.engine.model.program import Block, Choose, Dice, If, Loop, Pick, Roll, Statement, Track

MANY = 4  # rolls that stand between


def with_rolls_delayed(program: Program) -> Program:
    def is_plain(statement: Statement) -> bool:
        """Whether it only throws dice that are the same in every state, if perhaps behind a test."""
        rolls = [one for one in walk((statement,)) if type(one) is not If]
        fixed = all(type(one) is Pick or (type(one) is Roll and type(one.table) is Dice) for one in rolls)
        return fixed and variables_in(read_in(tuple(rolls))) <= program.inputs

    def delayed(block: Block) -> Block:
        statements = [with_blocks(one, delayed) for one in block]
        if len(statements) <= MANY + 1:
            return tuple(statements)
        reads = {one: variables_in(read_in((one,))) for one in statements}
        rolls = {one for one in statements if has_any((one,), Roll, Pick)}
        barriers = {one for one in statements if has_any((one,), Choose, Track, Loop)}
        for statement in [one for one in reversed(statements) if one in rolls and is_plain(one)]:
            at, own, passed = statements.index(statement), set_in((statement,)), 0
            for place, other in enumerate(statements[at + 1 :], at):
                if other in barriers or not own.isdisjoint(reads[other]):
                    if passed >= MANY and other not in barriers:
                        statements.insert(place, statements.pop(at))
                    break
                passed += other in rolls
        return tuple(statements)

    count = count_rolls(program.statements)
    return program.with_body(delayed(program.body)) if count > MANY + 1 else program
