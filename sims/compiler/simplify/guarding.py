"""Throws dice only after the choices that need them: a player who holds does not roll."""

from sims.compiler.simplify.editing import Program, may_never_end, with_blocks
from sims.engine.model.arithmetic.algebra import all_of, equal, negated
from sims.engine.model.arithmetic.nodes import variables_in
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import Block, Choose, If, Roll, Statement

MAX_OPTIONS = 4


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
