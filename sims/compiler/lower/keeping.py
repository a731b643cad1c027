"""Lists of rolls that are better thrown as pools, which are read face by face.

One is roll and keep, written as `sum(sorted([roll("d10!") for _ in range(5)])[-3:])`: sorted one by one, dice that
explode make millions of states. The other is a long list of dice that are only counted. For other uses of a list of
dice a pool is slower, so they stay as they are written.
"""

import ast
import re

from sims.compiler.lower.chance import pool
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import may_act, parents_in
from sims.compiler.lower.order import is_read_in_any_order
from sims.compiler.lower.values import Span, Value, Word
from sims.engine.model.arithmetic.nodes import Number

FEW = 8  # dice, which are as well thrown one by one
_ONE_DIE = re.compile(r"1?d([2-9]|1[0-9]|20)")
_ONE_EXPLODING_DIE = re.compile(r"1?d([2-9]|1[0-9]|20)!!?")


def as_pool(cx: Context, call: ast.Call) -> Value:
    """What a call of `sorted` is given, thrown as a pool. None if the rules are not of that form."""
    if cx.narrate or len(call.args) != 1 or any(one.arg != "reverse" for one in call.keywords):
        return None
    if not isinstance(rolls := call.args[0], ast.ListComp | ast.GeneratorExp):
        return None
    if not _is_only_added_up(call, parents_in(cx.function.tree)) or not (dice := _dice_in(cx, rolls)):
        return None
    return pool(cx, *dice) if _ONE_EXPLODING_DIE.fullmatch(dice[0]) else None


def counted_as_pool(cx: Context, rolls: ast.ListComp) -> Value:
    """A list of rolls as a pool, if it may be long and its order is never read. Otherwise None."""
    if cx.narrate or not isinstance(rolls.elt, ast.Call):
        return None
    taker = parents_in(cx.function.tree).get(rolls)
    if getattr(getattr(taker, "func", None), "id", "") == "sorted" or not (dice := _dice_in(cx, rolls)):
        return None
    is_long = _ONE_DIE.fullmatch(dice[0]) and cx.facts(dice[1])[1] > FEW
    is_counted = getattr(taker, "attr", "") == "count"
    return pool(cx, *dice) if is_long and (is_counted or is_read_in_any_order(cx, rolls)) else None


def _dice_in(cx: Context, rolls: ast.ListComp | ast.GeneratorExp) -> tuple[str, Number] | None:
    """The die and how many there are, if this is the same roll for each number of a range."""
    match rolls.elt, rolls.generators:
        case (
            ast.Call(func=ast.Name() as called, args=[ast.Constant() | ast.Name() as written], keywords=[]) as each,
            [ast.comprehension(iter=ast.Call(func=ast.Name(id="range")) as rounds, target=ast.Name(id=own), ifs=[])],
        ) if own not in (called.id, getattr(written, "id", "")) and not may_act(rounds, cx.module):
            if cx.evaluate(called) == Word("roll"):
                span, die = cx.evaluate(rounds), cx.evaluate(written)
                if isinstance(span, Span) and isinstance(die, str):
                    cx.node = each
                    return die, span.size
    return None


def _is_only_added_up(dice: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    match parent := parents.get(dice):
        case ast.Subscript(slice=ast.Slice()):
            return getattr(getattr(parents[parent], "func", None), "id", "") == "sum"
        case ast.Assign(targets=[ast.Name(id=name)]) if isinstance(dice, ast.Call):
            uses = [one for one in parents if isinstance(one, ast.Name) and one.id == name]
            return all(_is_only_added_up(one, parents) for one in uses if isinstance(one.ctx, ast.Load))
    return False
