"""Orders the draws of pools that are thrown together. A pool is drawn as how many of its dice show each face.

Pools that are matched die for die are drawn side by side, from the highest face down, so that rules which compare them
remember little. A pool of which only a few numbers are read is drawn whole, and then forgotten.
"""

from sims.compiler.simplify.editing import Program, with_blocks
from sims.engine.model.arithmetic.nodes import variables_in
from sims.engine.model.arithmetic.rewriting import Split
from sims.engine.model.blocks import read_in, set_in
from sims.engine.model.program import Binomial, Block, Check, Roll, Statement

FEW_READINGS = 3


def with_pools_interleaved(program: Program) -> Program:
    def ordered(block: Block) -> Block:
        result: list[Statement] = []
        draws: list[Roll] = []
        for statement in (*block, None):
            if isinstance(statement, Check) and set_in(tuple(draws)).isdisjoint(variables_in(read_in((statement,)))):
                result.append(statement)  # as on the size of the next pool
                continue
            draw = statement if isinstance(statement, Roll) and isinstance(statement.table, Binomial) else None
            if not (draw and _is_apart(draw, draws)):
                result += _in_order(draws, program)
                draws = []
            if draw:
                draws.append(draw)
            elif statement:
                result.append(with_blocks(statement, ordered))
        return tuple(result)

    has_pools = any(type(one) is Roll and type(one.table) is Binomial for one in program.statements)
    return program.with_body(ordered(program.body)) if has_pools else program


def _face(draw: Roll) -> float:
    assert isinstance(draw.table, Binomial)
    return draw.table.face


def _is_apart(draw: Roll, earlier: list[Roll]) -> bool:
    """Whether it rests on none of these but those of a higher face."""
    needs = variables_in(draw.keys)
    return all(_face(one) > _face(draw) for one in earlier if one.outputs[0] in needs)


def _pools(draws: list[Roll]) -> list[tuple[Roll, ...]]:
    """The draws in groups that do not rest on one another."""
    pools: list[tuple[Roll, ...]] = []
    for draw in draws:
        keys = variables_in(draw.keys)
        needed = [pool for pool in pools if any(one.outputs[0] in keys for one in pool)]
        pools = [pool for pool in pools if pool not in needed] + [(*sum(needed, ()), draw)]
    return pools


def _in_order(draws: list[Roll], program: Program) -> list[Roll]:
    if len(pools := _pools(draws)) < 2:
        return draws
    drawn, keys = set_in(tuple(draws)), set(read_in(tuple(draws)))
    roots = [root for root in program.roots if root not in keys and drawn & root.variables]

    def is_read_alone(pool: tuple[Roll, ...]) -> bool:
        own = set_in(pool)
        others = drawn - own
        read = Split(roots, lambda node: others.isdisjoint(node.variables), lambda node: not own & node.variables)
        return len(read.values) <= FEW_READINGS

    alone = [draw for pool in pools if is_read_alone(pool) for draw in pool]
    return alone + sorted((draw for draw in draws if draw not in alone), key=lambda draw: -_face(draw))
