"""Roll and keep, written as `sum(sorted([roll("d10!") for _ in range(5)])[-3:])`.

Sorted one by one, dice that explode make millions of states. As a pool they are read face by face, and the total so far
is all that is remembered. For other uses of the sorted dice a pool is slower, so they stay as they are written.
"""

import ast
import re

from sims.compiler.lower.chance import pool
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import may_act, parents_in
from sims.compiler.lower.values import Span, Value, Word

_ONE_EXPLODING_DIE = re.compile(r"1?d([2-9]|1[0-9]|20)!!?")


def as_pool(cx: Context, call: ast.Call) -> Value:
    """What a call of `sorted` is given, thrown as a pool. None if the rules are not of that form."""
    if cx.narrate or len(call.args) != 1 or any(one.arg != "reverse" for one in call.keywords):
        return None
    if not isinstance(rolls := call.args[0], ast.ListComp | ast.GeneratorExp):
        return None
    match rolls.elt, rolls.generators:
        case (
            ast.Call(func=ast.Name() as called, args=[ast.Constant() | ast.Name() as written]) as each,
            [ast.comprehension(iter=ast.Call(func=ast.Name(id="range")) as rounds, target=ast.Name(id=own), ifs=[])],
        ) if own not in (called.id, getattr(written, "id", "")) and not may_act(rounds, cx.module):
            if not _is_only_added_up(call, parents_in(cx.function.tree)) or cx.evaluate(called) != Word("roll"):
                return None
            span, die = cx.evaluate(rounds), cx.evaluate(written)
            if isinstance(span, Span) and isinstance(die, str) and _ONE_EXPLODING_DIE.fullmatch(die):
                cx.node = each
                return pool(cx, die, span.size)
    return None


def _is_only_added_up(dice: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    match parent := parents.get(dice):
        case ast.Subscript(slice=ast.Slice()):
            return getattr(getattr(parents[parent], "func", None), "id", "") == "sum"
        case ast.Assign(targets=[ast.Name(id=name)]) if isinstance(dice, ast.Call):
            uses = [one for one in parents if isinstance(one, ast.Name) and one.id == name]
            return all(_is_only_added_up(one, parents) for one in uses if isinstance(one.ctx, ast.Load))
    return False
