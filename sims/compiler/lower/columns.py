"""Works out a long list of whole numbers all at once, as for a map that the rules compute from x and y."""

import ast
from functools import lru_cache

import numpy as np

from sims.compiler.lower.context import Context
from sims.compiler.lower.values import Runs, Span, Value, Word, once_each
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.expressions.syntax import nodes_in
from sims.errors import OddsmithError

MANY = 24  # items
_SIGNS = ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.USub
_FUNCTIONS = "min", "max", "abs"


def all_at_once(cx: Context, element: ast.expr, source: ast.comprehension, items: Value) -> Runs | None:
    """None unless it is plain arithmetic over a fixed range, with no item that is an error."""
    if not (isinstance(items, Span) and type(items.start) is type(items.size) is int and items.size >= MANY):
        return None
    if source.ifs or not isinstance(source.target, ast.Name) or not (found := _as_arithmetic(element)):
        return None
    expression, names = found
    cx.check_size(items.size)
    cx.spend(items.size)
    values = {source.target.id: items.start + items.step * np.arange(items.size, dtype=np.int64)}
    for name in (one for one in names if one.id != source.target.id):
        values[name.id] = value = cx.evaluate(name)
        if not (value == Word(name.id) if name.id in _FUNCTIONS else type(value) is int):
            return None
    try:
        return once_each(np.broadcast_to(expression(values.__getitem__), items.size).tolist())
    except OddsmithError:
        return None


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
