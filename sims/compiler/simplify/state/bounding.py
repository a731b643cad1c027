"""Gives each variable the bounds that interval analysis finds, which settles many tests and most checks."""

from collections.abc import Mapping

from sims.compiler.simplify.editing import Program, carrying, edited
from sims.engine.model.arithmetic.nodes import Number, Var
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.program import Carried, Check, Loop, Roll, Statement


def bounded(program: Program) -> Program:
    analysis = Analysis(program.body, program.assumed)
    values: dict[Var, Number] = {}
    for variable, (low, high) in analysis.variables.items():
        if (low, high) != (variable.low, variable.high) and variable.kind != "f" and variable not in program.inputs:
            fixed = bool(low) if variable.kind == "b" else low
            values[variable] = fixed if low == high else Var(variable.name, variable.kind, (low, high), variable)
    if not values and not analysis.never:
        return program
    body = edited(
        program.body, lambda one: () if isinstance(one, Check) and one in analysis.never else (renamed(one, values),)
    )
    return program.rewritten(Substitution(values), body)


def renamed(statement: Statement, values: Mapping[Var, Number]) -> Statement:
    """Setting the variables that take the place of its own. One that has become a number is still rolled, but not
    carried.
    """

    if type(statement) is Roll and not values.keys().isdisjoint(statement.outputs):
        outputs = [new if isinstance(new := values.get(old), Var) else old for old in statement.outputs]
        return Roll(tuple(outputs), statement.table, statement.keys)
    if type(statement) is Loop:
        pairs = [(values.get(one.variable, one.variable), one) for one in statement.carried]
        return carrying(statement, [Carried(new, one.first, one.next) for new, one in pairs if isinstance(new, Var)])
    return statement
