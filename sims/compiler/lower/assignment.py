"""Giving a value to a name, to several names, to a field or to an item."""

import ast
from collections.abc import Callable

from sims.compiler.lower import access, sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.values import NOTHING, Ref, Value, size_of
from sims.engine.model.arithmetic.algebra import above


def assign(cx: Context, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        cx.state.variables[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        cx.node = target
        for part, item in _unpacked(cx, target.elts, value):
            assign(cx, part, item)
    else:
        change(cx, target, lambda old: value)


def _unpacked(cx: Context, names: list[ast.expr], value: Value) -> list[tuple[ast.expr, Value]]:
    """Each name of `first, second = dice` or of `highest, *rest = dice`, with its value."""
    stars = [at for at, name in enumerate(names) if isinstance(name, ast.Starred)]
    if not stars:
        return list(zip(names, sequences.exactly(cx, value, len(names)), strict=True))
    if len(stars) > 1:
        cx.mistake("Only one name can take the rest of a list.")
    runs, after = sequences.runs_of(cx, value), len(names) - stars[0] - 1
    cx.check(above(len(names) - 1, size_of(runs)), f"This needs at least {len(names) - 1} values.")
    rest, whole = Ref("list", sequences.sliced(cx, runs, stars[0], -after or None, None)), Ref("list", runs)
    return [
        (name.value, rest)
        if isinstance(name, ast.Starred)
        else (name, access.item(cx, whole, at - len(names) * (at > stars[0])))
        for at, name in enumerate(names)
    ]


def change(
    cx: Context,
    target: ast.expr,
    new: Callable[[Callable[[], Value]], Value],
    owner: Value = NOTHING,
    key: Value = NOTHING,
) -> None:
    """Sets a field or an item. `new` is given a way to read the old value, for each record that it may belong to."""
    assert isinstance(target, ast.Attribute | ast.Subscript)
    if owner is NOTHING:
        owner, key = place_of(cx, target)
    cx.node = target

    def one(ref: Value) -> None:
        if isinstance(target, ast.Attribute):
            access.set_attribute(cx, ref, key, new(lambda: access.attribute(cx, ref, key)))
        else:
            read: list[Value] = []

            def old() -> Value:
                read.append(access.item(cx, ref, key))
                return read[-1]

            access.set_item(cx, ref, key, new(old), is_there=bool(read))

    cx.each(owner, one)


def place_of(cx: Context, target: ast.Attribute | ast.Subscript) -> tuple[Value, Value]:
    owner = cx.evaluate(target.value)
    if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
        cx.node = target
        cx.mistake("A slice cannot be set. Set its items one by one, or make a new list.")
    return owner, target.attr if isinstance(target, ast.Attribute) else cx.evaluate(target.slice)
