"""Finds the rolls of a procedure file that count dice where their total was meant, as hit = "2d6 >= (dc)" does."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sims.compiler.toml.entries import at
from sims.compiler.toml.formulas import Formula, Name
from sims.compiler.toml.rolls import Roll
from sims.engine.model.arithmetic.evaluation import Fault
from sims.engine.model.expressions.syntax import nodes_in


def check_counts(
    starts: Mapping[str, Formula | Roll],
    rolls: Mapping[str, Roll],
    formulas: list[Formula],
    end: Formula | None,
    defaults: Mapping[str, Any],
) -> None:
    """`formulas` are all those of the file. Each roll is judged at the `defaults` and the starting state."""

    def value(formula: Formula) -> Any:
        def look_up(written: str) -> Any:
            name = formula.names[written]
            if name.role == "parameter":
                return defaults[name.text]
            if isinstance(start := starts.get(name.text), Formula):
                return value(start)
            raise KeyError(written)

        return formula.expression(look_up)

    every = {text: roll for text, roll in {**starts, **rolls}.items() if isinstance(roll, Roll)}
    counting = {text: roll for text, roll in every.items() if roll.notation(defaults).has_bare_count}
    if not counting:
        return
    tested = {name.text for formula in formulas for name in _conditions(formula, formula is end)}
    for text, roll in counting.items():
        values = {}
        for variable, formula in roll.variables.items():
            with suppress(KeyError, Fault):  # it rests on a roll or a choice
                values[variable] = value(formula)
        with at(roll.place):
            roll.notation(defaults).check_count(values, text in tested)


def _conditions(formula: Formula, whole: bool) -> Iterator[Name]:
    """The names that it uses as a yes or no. `whole` says whether it is used as one itself."""
    tree = formula.expression.tree
    tests = [tree] * whole
    for node in nodes_in(tree):
        match node:
            case ast.IfExp(test=test) | ast.UnaryOp(op=ast.Not(), operand=test):
                tests.append(test)
            case ast.Compare(left=test, comparators=[ast.Constant(value=bool()) | ast.Name(id="true" | "false")]):
                tests.append(test)
            case ast.BoolOp(values=values):
                tests += values
    for test in tests:
        if isinstance(test, ast.Name) and (name := formula.names.get(test.id)):
            yield (name := name.source or name)
            if name.formula:
                yield from _conditions(name.formula, True)
