"""Calls. A function of the rules is inlined: its body is followed with the values that it is given."""

import ast
from collections.abc import Callable
from functools import partial
from inspect import signature
from math import inf
from typing import Any

from sims.compiler.bindings import Function, Module
from sims.compiler.lower import access
from sims.compiler.lower.aims import objective_of
from sims.compiler.lower.context import Context
from sims.compiler.lower.methods import CHANGING, READING
from sims.compiler.lower.narration import is_quiet, tell
from sims.compiler.lower.operators import no_such
from sims.compiler.lower.sequences import length_of
from sims.compiler.lower.statements import block
from sims.compiler.lower.values import (
    NOTHING,
    Lambda,
    Method,
    OneOf,
    Value,
    Word,
    called,
    capped,
    clock,
    holds_ordered_list,
    join,
)
from sims.compiler.lower.words import WORDS
from sims.engine.model.blocks import has_any
from sims.engine.model.program import Aimed, Choose

MAX_CALLS = 40  # within one another


def call(cx: Context, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    match function:
        case Word():
            return _checked_call(cx, function.name, WORDS[function.name], args, keywords)
        case Function():
            values = _arguments(cx, function, args, keywords)
            return (_aimed if function.declared and function.declared.objective else _run)(cx, function, values)
        case Method(owner, name) if name in READING:
            return _checked_call(cx, name, READING[name], [owner, *args], keywords)
        case Method(owner, name):
            most = _most_items(cx, owner)
            return cx.each(owner, lambda one: _change(cx, one, most, name, args, keywords))
        case Lambda():
            return _lambda(cx, function, args, keywords)
        case OneOf():
            return cx.each(function, lambda one: call(cx, one, args, keywords))
    cx.mistake(f"This is {called(function)}, not a function, so it takes no brackets.")


def _most_items(cx: Context, owner: Value) -> Any:
    """After `if len(lane) < 3`, that holds for whichever of several lists the lane is."""
    return cx.facts(length_of(cx, owner))[1] if isinstance(owner, OneOf) and holds_ordered_list(owner) else inf


def _change(cx: Context, owner: Value, most: Any, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
    if most < inf and not owner.frozen:
        cx.store(owner, capped(cx.state.contents(owner), most))
    if not isinstance(method := access.attribute(cx, owner, name), Method):
        return call(cx, method, args, keywords)  # a field of the same name
    return _checked_call(cx, name, CHANGING[name], [owner, *args], keywords)


def _lambda(cx: Context, function: Lambda, args: list[Value], keywords: dict[str, Value]) -> Value:
    takes: ast.arguments = function.tree.args
    names = [argument.arg for argument in takes.args]
    if keywords or len(names) != len(args) or takes.posonlyargs or takes.kwonlyargs:
        count = f"{len(names)} value{'' if len(names) == 1 else 's'}"
        cx.mistake(f"This lambda takes {count}, in order. For defaults or keywords, write a function with def.")
    variables = {**function.variables, **dict(zip(names, args, strict=True))}
    return _inside(cx, function.module, variables, partial(cx.evaluate, function.tree.body))


def _checked_call(
    cx: Context, name: str, work: Callable[..., Value], args: list[Value], keywords: dict[str, Value]
) -> Value:
    try:
        return work(cx, *args, **keywords)
    except TypeError:
        if _fits(work, [cx, *args], keywords):
            raise
        cx.mistake(f"{name} cannot take these values. See how it is used in the manual's page on rule files.")


def _fits(work: Callable[..., Value], args: list[Value], keywords: dict[str, Value]) -> bool:
    try:
        signature(work).bind(*args, **keywords)
    except TypeError:
        return False
    return True


def _arguments(cx: Context, function: Function, args: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
    if len(args) > len(function.arguments):
        cx.mistake(f"This gives too many values. Write it as {function.signature}.")
    values = dict(zip(function.arguments, args, strict=False))
    for name, value in keywords.items():
        if name in values:
            cx.mistake(f"{name} is given twice.")
        if name not in function.arguments:
            cx.mistake(no_such(f"{function.name} takes nothing called", name, list(function.arguments)))
        values[name] = value
    for name in function.arguments[len(args) :]:
        if name not in values:
            if name not in function.defaults:
                cx.mistake(f"This needs a value for {name}. Write it as {function.signature}.")
            values[name] = access.formula_value(cx, function.defaults[name])
    return values


def _inside(cx: Context, module: Module, variables: dict[str, Value], follow: Callable[[], Value]) -> Value:
    if len(cx.callers) > MAX_CALLS:
        cx.mistake("A function cannot call itself, and calls go at most 40 deep. Write a loop.")
    cx.spend(2)
    state, node = cx.state, cx.node
    before = state.variables, state.returned, state.broke, state.stopped, state.result
    cx.callers.append(state.variables)
    state.variables, state.returned, state.broke, state.stopped, state.result = variables, False, False, False, NOTHING
    outer, cx.module = cx.module, module
    result = follow()
    state, cx.module, cx.node = cx.state, outer, node
    state.variables, state.returned, state.broke, state.stopped, state.result = before
    cx.callers.pop()
    return result


def body_of(cx: Context, function: Function) -> Value:
    """Follows a function whose arguments are in place, and gives its result."""
    outer = cx.function, cx.called_at
    cx.function, cx.called_at = function, next(clock)
    try:
        block(cx, function.tree.body)
    finally:
        cx.function, cx.called_at = outer
    return join(cx.state.returned, cx.state.result, None) if cx.state.returned is not False else None


def _run(cx: Context, function: Function, values: dict[str, Value]) -> Value:
    before = cx.depth, cx.quiet, cx.calls
    cx.calls += ((cx.node, cx.function, function),)
    if cx.narrate and (cx.quiet or is_quiet(function)):
        cx.quiet += 1
    elif cx.narrate:
        call = cx.node if isinstance(cx.node, ast.Call) else ast.Name(function.name, lineno=function.tree.lineno)
        tell(cx, call, f"{ast.unparse(call)}:", None, heading=True)
        cx.depth += 1
    try:
        return _inside(cx, function.module, values, partial(body_of, cx, function))
    finally:
        cx.depth, cx.quiet, cx.calls = before


def _aimed(cx: Context, function: Function, values: dict[str, Value]) -> Value:
    """A procedure with an objective is played for that, whatever its caller wants."""
    first = len(cx.statements)
    result = _run(cx, function, dict(values))
    if has_any(tuple(cx.statements[first:]), Choose):
        objective = objective_of(cx, function, values, result)
        cx.statements[first:] = [Aimed(tuple(cx.statements[first:]), objective)]
    return result
