"""Keeps an expression right where the statements that it reads were not played.

A variable has any value there, so it is always read behind the test that leads to it, as in `hit and damage > 3`. If
all of that becomes the output of one table, inside the branch, the test must be put back outside it.
"""

from collections.abc import Iterable
from typing import Any

from sims.engine.model.arithmetic.algebra import all_of, conjuncts, negated, select
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order
from sims.engine.model.arithmetic.rewriting import Frontier, Substitution, assuming

_MASKING = "and", "select", "mul"


def masked(read: Frontier, own: frozenset[Var], tests: Iterable[tuple[Number, bool]]) -> list[Any]:
    """`read.rest`, for when its variables take the place of `own` in statements that these tests lead to."""
    holding = [test if holds else negated(test) for test, holds in tests if isinstance(test, Node)]
    parts = [part for test in holding for part in conjuncts(test)]
    values = {}
    for variable, value in zip(read.variables, read.values, strict=True) if parts else ():
        outside = _origins(value.variables - own)
        related = all_of(part for part in parts if outside & _origins(part.variables))
        if isinstance(related, Node) and any(node.op in _MASKING for node in in_order([value])):
            anything = {one: False if one.kind == "b" else min(max(0, one.low), one.high) for one in own}
            values[variable] = select(related, variable, Substitution(anything)(assuming(related, False)(value)))
    return list(map(Substitution(values), read.rest)) if values else read.rest


def _origins(variables: Iterable[Var]) -> set[Var]:
    """With all that they stand for, since two outputs of one table can say the same thing."""
    found, waiting = set[Var](), list(variables)
    while waiting:
        if (variable := waiting.pop()) not in found:
            found.add(variable)
            waiting += variable.meaning.variables if isinstance(variable.meaning, Node) else ()
    return found
