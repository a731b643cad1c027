"""Works out a long list of whole numbers all at once, as for a map that the rules compute from x and y."""

import ast
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from sims.compiler.lower.context import MAX_ITEMS, Context
from sims.compiler.lower.names import may_act, read_in, set_in
from sims.compiler.lower.values import Ref, Runs, Span, Value, Word, once_each
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import OddsmithError

MANY = 24  # items
_SIGNS = ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.USub
_FUNCTIONS = "min", "max", "abs"


def all_at_once(cx: Context, element: ast.expr, source: ast.comprehension, items: Value) -> Runs | None:
    """None unless it is plain arithmetic over a fixed range, or rows of that, with no item that is an error."""
    if not _is_fixed(source, items):
        return None
    sources, spans = [source], [items]
    if isinstance(element, ast.ListComp) and len(element.generators) == 1 and not cx.narrate:
        (inner,), element = element.generators, element.elt
        if not _as_arithmetic(element) or set_in(source.target) & read_in(inner.iter) or may_act(inner.iter, cx.module):
            return None
        if not _is_fixed(inner, row := cx.evaluate(inner.iter)) or max(items.size, row.size) > MAX_ITEMS:
            return None
        sources, spans = [source, inner], [items, row]
    if prod(shape := [span.size for span in spans]) < MANY or not (found := _as_arithmetic(element)):
        return None
    expression, names = found
    cx.check_size(items.size)
    cx.spend(prod(shape))
    axes = np.ix_(*(span.start + span.step * np.arange(span.size, dtype=np.int64) for span in spans))
    values: dict[str, Any] = {
        name: axis for one, axis in zip(sources, axes, strict=True) for name in set_in(one.target)
    }
    for name in [one for one in names if one.id not in values]:
        values[name.id] = value = cx.evaluate(name)
        if not (value == Word(name.id) if name.id in _FUNCTIONS else type(value) is int):
            return None
    try:
        listed = np.broadcast_to(expression(values.__getitem__), shape).tolist()
    except OddsmithError:
        return None
    return once_each(listed if len(shape) == 1 else [Ref("list", once_each(row)) for row in listed])


def _is_fixed(source: ast.comprehension, items: Value) -> bool:
    is_range = isinstance(items, Span) and type(items.start) is type(items.size) is int
    return is_range and items.size > 0 and not source.ifs and isinstance(source.target, ast.Name)


@lru_cache(256)
def _as_arithmetic(element: ast.expr) -> tuple[Expression, list[ast.Name]] | None:
    """With one use of each name in it."""
    names: dict[str, ast.Name] = {}
    for part in nodes_in(element):
        match part:
            case ast.Name(id=name) if name.lower() not in ("true", "false"):
                names.setdefault(name, part)
            case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) if isinstance(sign, _SIGNS):
                pass
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                pass
            case ast.Constant(value=value) if type(value) is int:
                pass
            case _:
                return None
    try:
        expression = Expression(ast.unparse(element))
    except OddsmithError:
        return None
    return (expression, list(names.values())) if set(expression.names).isdisjoint(_FUNCTIONS) else None
