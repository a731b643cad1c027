"""Small questions about Python expressions, and ways to write them that read well."""

import ast
import json
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeAlias

from sims.engine.model.expressions.syntax import PARTS, children

# What Python may make of a value: b (True or False), i (an int), w (a whole float), f (any float) or s (a word).
Types: TypeAlias = frozenset[str]
BOOL, INT, FLOAT, WORD = (frozenset(letter) for letter in "bifs")

_OPPOSITE = {ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.In: ast.NotIn}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}


def called(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)


def rebuilt(tree: ast.expr, change: Callable[[ast.expr], ast.expr | None]) -> ast.expr:
    """With each outermost node for which `change` gives another replaced by that. What stays the same is shared."""
    if (changed := change(tree)) is not None:
        return changed
    fields: dict[str, object] = {}
    for name in PARTS.get(type(tree), ()):
        old = getattr(tree, name)
        if isinstance(old, list):
            new: object = [rebuilt(part, change) if isinstance(part, ast.expr) else part for part in old]
        else:
            new = rebuilt(old, change)
        if new != old:
            fields[name] = new
    if not fields:
        return tree
    made = ast.AST.__new__(type(tree))
    vars(made).update(vars(tree), **fields)
    return made


def written(tree: ast.expr) -> str:
    """With words in double quotes."""

    def word(node: ast.expr) -> ast.expr | None:
        return ast.Name(quoted(node.value)) if isinstance(node, ast.Constant) and isinstance(node.value, str) else None

    if isinstance(tree, ast.Name):
        return tree.id
    text = ast.unparse(tree)
    return ast.unparse(rebuilt(tree, word)) if "'" in text else text


def negated(test: ast.expr) -> ast.expr:
    """As a condition."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return operand
        case ast.BoolOp(op=joiner, values=values):
            return ast.BoolOp(ast.And() if isinstance(joiner, ast.Or) else ast.Or(), list(map(negated, values)))
        case ast.Compare(left=left, ops=[sign], comparators=right):
            return ast.Compare(left, [_OPPOSITE[type(sign)]()], right)
    return ast.UnaryOp(ast.Not(), test)


@lru_cache(256)
def names_read(tree: ast.AST) -> list[str]:
    """Each name, as many times as working this out can read it."""
    names, parts = [], [tree]
    for part in parts:
        if isinstance(part, ast.Name):
            names.append(part.id)
        elif isinstance(part, ast.IfExp):
            parts.append(part.test)
            names += (Counter(names_read(part.body)) | Counter(names_read(part.orelse))).elements()
        else:
            parts += children(part)
    return names


def reads(tree: ast.AST, name: str) -> int:
    return names_read(tree).count(name)


def always_reads(tree: ast.AST, name: str) -> bool:
    match tree:
        case ast.Name(id=read):
            return read == name
        case ast.IfExp(test=test, body=yes, orelse=no):
            return always_reads(test, name) or (always_reads(yes, name) and always_reads(no, name))
        case ast.BoolOp(values=values):
            return always_reads(values[0], name)
    return any(always_reads(part, name) for part in children(tree))


def types_of(tree: ast.expr, known: Mapping[str, Types]) -> Types:
    """`known` has those of the variables. Any function but abs, min and max gives an int."""
    match tree:
        case ast.Constant(value=value):
            return frozenset(type(value).__name__[0])
        case ast.Name(id=name):
            return known[name]
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="bool")):
            return BOOL
        case ast.IfExp(body=yes, orelse=no):
            return types_of(yes, known) | types_of(no, known)
        case ast.BoolOp(values=parts) | ast.Call(func=ast.Name(id="min" | "max"), args=parts):
            return frozenset().union(*(types_of(part, known) for part in parts))
        case ast.UnaryOp(operand=part) | ast.Call(func=ast.Name(id="abs"), args=[part]):
            return types_of(part, known) - BOOL | INT
        case ast.BinOp(left=left, op=sign, right=right):
            types = (types_of(left, known) | types_of(right, known)) - BOOL | INT
            if isinstance(sign, ast.FloorDiv):
                return INT if types == INT else frozenset("w")
            counted = isinstance(right, ast.Constant) or types_of(right, known) == BOOL
            return FLOAT if isinstance(sign, ast.Div) or (isinstance(sign, ast.Pow) and not counted) else types
    return INT
