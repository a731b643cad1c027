"""Counts towards a target are measured from the target, so that all targets share their states.

In `while progress < needed`, the loop carries `progress - needed`, and `needed` decides only where it starts.
Likewise, an inner loop that only adds to a variable of an outer one can count from 0, and need not know that variable.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sims.compiler.simplify.editing import Program, carrying, until_stable
from sims.engine.model.arithmetic.algebra import add, from_terms, multiply, select, subtract, terms_of
from sims.engine.model.arithmetic.nodes import Node, Var, in_order, variables_in, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import each_round, has_any, rewritten, set_in
from sims.engine.model.program import Carried, Choose, Gain, If, Loop, Track

MAX_TRIES = 3  # for each variable

Shift = Callable[[Program, Loop, Carried], tuple[Loop, Substitution] | None]


def shifted(program: Program) -> Program:
    return until_stable(program, partial(_shift_all, _shift))


def counted_from_zero(program: Program) -> Program:
    return until_stable(program, partial(_shift_all, _from_zero)) if len(program.loops) > 1 else program


def _shift_all(shift: Shift, program: Program, loop: Loop) -> Program | None:
    place, changed = program.loops.index(loop), None
    for at in range(len(loop.carried)):
        if found := shift(program, loop, loop.carried[at]):
            count, (new, rewrite) = len(program.loops), found
            changed = program = program.replacing(loop, (new,), rewrite)
            if len(program.loops) != count:
                break
            loop = program.loops[place]
    return changed


class _Shifting(Substitution):
    """Also takes the offset out of the choice between a loop's result and what stands if the loop is never played.

    It leaves alone a choice that reads any of `own`.
    """

    def __init__(self, variable: Var, moved: Var, offset: Node, own: frozenset[Var]) -> None:
        super().__init__({variable: subtract(moved, offset)})
        self.moved, self.offset, self.own = moved, offset, own

    def rebuilt(self, node: Node, args: Sequence[Any]) -> Any:
        if node.op == "select" and node.kind == "i" and self.own.isdisjoint(variables_of(args[0])):
            rates = [terms_of(side)[0].get(self.moved, 0) for side in args[1:]]
            if rates.count(0) == 1:
                part = multiply(sum(rates), self.offset)
                return subtract(select(args[0], add(args[1], part), add(args[2], part)), part)
        return super().rebuilt(node, args)


def _from_zero(program: Program, loop: Loop, carried: Carried) -> tuple[Loop, Substitution] | None:
    """An inner loop with what it adds to a variable carried in place of that variable, if it never reads it."""
    variable, first, around = carried.variable, carried.first, program.places[loop].loops
    if not around or variable.kind != "i" or not isinstance(first, Node) or has_any(loop.body, Choose, Gain, Track):
        return None
    outer = frozenset(one.variable for other in around for one in other.carried)
    offset = from_terms({term: -factor for term, factor in terms_of(first)[0].items() if term.variables <= outer})
    if not isinstance(offset, Node):
        return None
    others = carrying(loop, (one for one in loop.carried if one is not carried))
    if variable in variables_in([subtract(carried.next, variable), *each_round(others)]):
        return None
    moved = Var(variable.name, "i", meaning=add(variable, offset))
    new = Carried(moved, add(first, offset), add(carried.next, offset))
    rewrite = _Shifting(variable, moved, offset, set_in((loop,)) | {moved} | _deciding(program, offset))
    return carrying(loop, (new if one is carried else one for one in loop.carried)), rewrite


def _shift(program: Program, loop: Loop, carried: Carried) -> tuple[Loop, Substitution] | None:
    variable = carried.variable
    if variable.kind != "i":
        return None
    sums = [node for node in program.nodes if node.op == "sum" and len(node.args) > 1 and variable in node.args]
    own = set_in((loop,)) if sums else frozenset()
    if not any(own.isdisjoint(term.variables) for node in sums for term in node.args):
        return None
    roots = each_round(loop)
    nodes, offsets = in_order(roots), []
    # Only in a sum, or in a choice between sums, can an offset cancel out.
    staying = {*roots, *(arg for node in nodes if node.op not in ("sum", "select") for arg in node.args)}
    for node in nodes:
        if node.kind == "i" and node in sums:
            terms = dict(zip(node.args, node.data[0], strict=True))
            steady = {
                term: factor * terms[variable] for term, factor in terms.items() if own.isdisjoint(term.variables)
            }
            if abs(terms[variable]) == 1 and not staying.issuperset(steady):
                offsets.append(from_terms(steady))
    for offset in list(dict.fromkeys(offsets))[:MAX_TRIES]:
        moved = Var(variable.name, "i", meaning=add(variable, offset))
        new = Carried(moved, add(carried.first, offset), add(carried.next, offset))
        trial = carrying(loop, (new if one is carried else one for one in loop.carried))
        rewrite = _Shifting(variable, moved, offset, own | {moved} | _deciding(program, offset))
        (result,) = rewritten((trial,), rewrite)
        assert isinstance(result, Loop)
        if _is_rid_of(result, offset):
            return trial, rewrite
    return None


def _deciding(program: Program, offset: Node) -> frozenset[Var]:
    """The variables of the tests that play must pass for an offset to have a value at all."""
    branches = [] if offset.variables <= program.inputs else [one for one in program.statements if isinstance(one, If)]
    return variables_in(one.test for one in branches if offset.variables & set_in((one,)))


def _is_rid_of(loop: Loop, offset: Node) -> bool:
    """Whether the rounds have stopped reading any of the offset's variables."""
    return not offset.variables <= variables_in(each_round(loop))
