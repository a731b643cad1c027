"""The values that the message of an error in play shows, such as `die = 6, action = 'defend'`."""

import ast
from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Any

from sims.compiler.bindings import Row
from sims.compiler.lower.values import NUMBER, OneOf, Ref, Value
from sims.engine.model.expressions.syntax import nodes_in
from sims.engine.model.program import Named


def named_in(node: ast.AST, variables: Mapping[str, Value], contents: Callable[[Ref], Any]) -> dict[str, Value]:
    """The variables and fields that an expression or an assignment names."""
    named = {}
    for part in nodes_in(node) if isinstance(node, ast.expr | ast.Assign | ast.AugAssign) else ():
        match part:
            case ast.Name(id=name) if name in variables:
                named[name] = variables[name]
            case ast.Attribute(value=ast.Name(id=name), attr=field):
                if isinstance(owner := variables.get(name), Ref) and owner.has_fields and field in contents(owner):
                    named[f"{name}.{field}"] = contents(owner)[field]
    return named


def showable(values: Mapping[str, Value]) -> dict[str, Named]:
    """The numbers and words among these, each under the first of its names."""
    found: dict[str, Named] = {}
    for name, value in values.items():
        if isinstance(value, NUMBER):
            named = Named(value)
        elif isinstance(value, OneOf) and all(isinstance(one, str | Row | None) for one in value.options):
            named = Named(value.tag, tuple(one.name if isinstance(one, Row) else repr(one) for one in value.options))
        else:
            continue
        if " " not in name or not any(other.value is named.value for other in found.values()):
            found[name] = named
    return found


def with_values(message: str, shown: Mapping[str, Named], values: Sequence[Any]) -> str:
    """A value that play has not kept is not a number, and is left out."""
    known = [
        f"{name} = {named.words[int(value)] if named.words else format(value, '.10g')}"
        for (name, named), value in zip(shown.items(), values, strict=False)
        if not isnan(value)
    ]
    return f"{message} Here {', '.join(known)}." if known else message
