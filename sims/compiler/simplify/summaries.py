"""Solves a part of the rules on its own, once for each way that it can begin, and rolls on the result.

A campaign then does not hold a copy of a scene's states for each day and each purse, and a procedure that is called can
be played for its own objective.
"""

from collections.abc import Callable

from sims.compiler.simplify.editing import Program, apart, as_roll, edited, has_few_values, until_stable
from sims.compiler.simplify.exits import Exits
from sims.compiler.simplify.masks import masked
from sims.engine.model.arithmetic.nodes import variables_in
from sims.engine.model.arithmetic.rewriting import frontier
from sims.engine.model.blocks import each_round, has_any, read_in, set_in, walk
from sims.engine.model.program import OBJECTIVE, Aimed, Block, Choose, Gain, If, Loop, Model, Note, Pick, Roll, Track


def _summarised(program: Program, region: Block, make: Callable[[Program], Model]) -> Program:
    """With a roll in place of some statements in a row. `make` gives their model, from their program."""
    last = region[-1]
    block = last.body if isinstance(last, Aimed) else region
    own = set_in(block)
    outside = program.edited(lambda one: () if one in region else (one,))
    roots = [root for root in outside.roots if own & root.variables]
    exits, known = Exits(block), own | variables_in(read_in(block))
    read = frontier(
        roots,
        lambda node: node.variables <= known and exits.variables(node) <= exits.lasting,
        lambda node: own.isdisjoint(node.variables),
    )
    results = {str(at): value for at, value in enumerate(read.values)}
    silent = edited(block, lambda one: () if isinstance(one, Note | Track) else (one,))
    inner = apart(silent, results | ({OBJECTIVE: last.objective} if isinstance(last, Aimed) else {}))
    roll = as_roll(read.variables, make(inner), solved=True)
    changed = program.edited(lambda one: (roll,) if one is last else () if one in region else (one,))
    rest = masked(read, own, program.places[last].tests)
    return changed.with_roots(dict(zip(roots, rest, strict=True)))


def with_aims_apart(program: Program, make: Callable[[Program], Model]) -> Program:
    """Each call that has its own objective becomes a roll. Those inside it are left to `make`."""
    while Aimed in program.kinds:
        region = next(one for one in program.statements if isinstance(one, Aimed))
        program = _summarised(program, (region,), make)
    return program


def with_inner_loops_apart(program: Program, make: Callable[[Program], Model]) -> Program:
    def change(program: Program, loop: Loop) -> Program | None:
        if has_any(loop.body, Choose, Gain, Track) or not has_any(loop.body, Roll, Pick):
            return None
        around = program.places[loop].loops[::-1]
        # It pays only if something passes through the loop unread, and so would multiply its states.
        read = [*each_round(loop), *(one.first for one in loop.carried if not has_few_values(one.first))]
        passing = frozenset(one.variable for other in around for one in other.carried) - variables_in(read)
        closed = around and variables_in(read_in((loop,))) - set_in((loop,)) <= program.inputs
        return _summarised(program, _with_its_start(program, loop, around[0].body), make) if passing or closed else None

    return until_stable(program, change) if len(program.loops) > 1 else program


def _with_its_start(program: Program, loop: Loop, around: Block) -> Block:
    """A loop with the test that leads into it and the plain rolls that set it up, such as a scene's Prep."""
    blocks = [around, *(part for one in walk(around) if isinstance(one, If) for part in (one.then, one.otherwise))]
    entry = next((one for one in walk(around) if isinstance(one, If) and one.then + one.otherwise == (loop,)), loop)
    block = next(block for block in blocks if entry in block)
    first = last = block.index(entry)
    while first and not has_any(block[first - 1 : first], Loop, Choose, Gain, Track):
        before = block[first - 1 : first]
        feeds = set_in(before) & variables_in(read_in(block[first : last + 1]))
        if not feeds or not variables_in(read_in(before)) <= program.inputs | set_in(before):
            break
        first -= 1
    return block[first : last + 1]
