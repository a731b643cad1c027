"""Statements. Once play may have met `return`, `break` or `continue`, the rest of a block is one branch."""

import ast
from collections.abc import Sequence
from functools import partial
from math import inf
from types import NoneType
from typing import Any

from sims.compiler.bindings import Row
from sims.compiler.lower import access, slips
from sims.compiler.lower.assignment import assign, change, place_of
from sims.compiler.lower.context import Context
from sims.compiler.lower.expressions import condition, evaluate, needed
from sims.compiler.lower.loops import FEW_UNCERTAIN, Rounds
from sims.compiler.lower.methods import extend
from sims.compiler.lower.names import (
    assignments,
    indexes_by_its_variable,
    lengthened_in,
    live_at_loops,
    may_act,
    may_change,
    may_choose,
    may_play,
    read_in,
    set_in,
)
from sims.compiler.lower.narration import is_news, tell, told_when
from sims.compiler.lower.operators import arithmetic
from sims.compiler.lower.order import is_unordered
from sims.compiler.lower.subsets import Subsets, sifted
from sims.compiler.lower.unshared import merge_piles
from sims.compiler.lower.values import NOTHING, NUMBER, OneOf, Packed, Ref, Span, Value, clock, most_of, ref_kind
from sims.engine.model.arithmetic.algebra import truth
from sims.engine.model.arithmetic.nodes import Node
from sims.engine.model.arithmetic.operators import SIGNS

_BRANCHING = ast.If, ast.While, ast.For


def block(cx: Context, statements: Sequence[ast.stmt]) -> None:
    for at, statement in enumerate(statements):
        if type(statement) is ast.If:
            if _if(cx, statement, statements[at + 1 :]):
                merge_piles(cx, statements[at:])
                return
        else:
            cx.node = statement
            cx.spend(1)
            _RULES[type(statement)](cx, statement)
        if type(statement) in _BRANCHING:
            merge_piles(cx, [statement])
        if cx.state.stopped is not False:
            if cx.state.stopped is not True and (rest := statements[at + 1 :]):
                cx.branch(cx.state.stopped, lambda: NOTHING, partial(_going_on, cx, rest))
                merge_piles(cx, rest)
            return


def _going_on(cx: Context, rest: Sequence[ast.stmt]) -> None:
    cx.state.returned = cx.state.broke = cx.state.stopped = False
    block(cx, rest)


def _test(cx: Context, node: ast.expr, tell_if_holds: bool = True) -> Any:
    events = cx.events
    holds = cx.decided(condition(cx, node))
    if not cx.narrate:
        return holds
    when = told_when(cx, node, cx.events > events, holds if tell_if_holds and isinstance(holds, Node) else False)
    if when is not None and cx.module.source.quotable:
        tell(cx, node, f"{ast.unparse(node)}? {{}}", holds, when)
    return holds


def _if(cx: Context, node: ast.If, rest: Sequence[ast.stmt]) -> bool:
    """Whether the rest of the block has been followed too, in the only side that comes to it."""
    holds = _test(cx, node.test)
    if not isinstance(holds, Node):
        block(cx, node.body if holds else node.orelse)
        return False
    forked = next(clock)
    sides = [cx.side(holds, yes, partial(block, cx, part)) for yes, part in ((True, node.body), (False, node.orelse))]
    going = [side for side in sides if not side.dead and side.state.stopped is not True]
    follows = len(going) == 1 and going[0].state.stopped is False and bool(rest)
    if follows:
        cx.follow(going[0], partial(block, cx, rest))
    cx.merge(holds, forked, *sides)
    return follows


def _named(target: ast.expr) -> str:
    return target.id if isinstance(target, ast.Name) else target.attr if isinstance(target, ast.Attribute) else ""


def _assign(cx: Context, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value is None:
        return
    targets, events = node.targets if isinstance(node, ast.Assign) else [node.target], cx.events
    naming, cx.naming = cx.naming, _named(targets[0]) or cx.naming
    value = needed(cx, node.value)
    cx.naming = naming
    if isinstance(node.value, ast.Lambda):
        slips.check_lambda(cx, node.value)
    if not isinstance(value, NUMBER):
        places = [target for target, _ in assignments(node)]
        for target, one in zip(places, value if len(places) > 1 else [value], strict=False):
            if ref_kind(one) == "list":
                one.unordered |= is_unordered(cx, target)
    when = told_when(cx, node.value, cx.events > events, cx.narrate and is_news(cx, targets[0], value))
    for target in targets:
        assign(cx, target, value)
    if when is not None:
        tell(cx, node, f"{ast.unparse(targets[0]).strip('()')} = {{}}", value, when)


def _update(cx: Context, node: ast.AugAssign) -> None:
    target, sign = node.target, SIGNS[type(node.op)]
    owner, key = (NOTHING, NOTHING) if isinstance(target, ast.Name) else place_of(cx, target)

    def read() -> Value:
        cx.node = target
        if isinstance(target, ast.Name):
            return evaluate(cx, target)
        return access.attribute(cx, owner, key) if isinstance(target, ast.Attribute) else access.item(cx, owner, key)

    # Python reads the old value first, which matters only if working out the change can alter it.
    early = read() if isinstance(target, ast.Name) or may_change(node.value, cx.module) else NOTHING
    naming, cx.naming = cx.naming, cx.naming or _named(target)
    events, amount = cx.events, evaluate(cx, node.value)
    cx.naming = naming

    def updated(old: Value) -> Value:
        cx.node = node
        if isinstance(old, OneOf) and any(isinstance(option, Ref) for option in old.options):
            return cx.each(old, updated)
        if sign == "+" and ref_kind(old) == "list" and ref_kind(amount) != "pool":
            extend(cx, old, amount)
            return old
        if sign == "*" and ref_kind(old) == "list":
            cx.store(old, arithmetic(cx, sign, old, amount).initial)
            return old
        return arithmetic(cx, sign, old, amount)

    if isinstance(target, ast.Name):
        assign(cx, target, updated(early))
    else:
        change(cx, target, lambda old: updated(old() if early is NOTHING else early), owner, key)
    news = cx.narrate and not (cx.callers and isinstance(target, ast.Name))
    if news and sign in "+-" and isinstance(amount, NUMBER):
        news = truth(amount)
    if (when := told_when(cx, node.value, cx.events > events, news)) is not None:
        tell(cx, node, f"{ast.unparse(target)} = {{}}", read(), when)


def _do(cx: Context, node: ast.Expr) -> None:
    call, events = node.value, cx.events
    evaluate(cx, call)
    if not isinstance(call, ast.Call) or not cx.narrate:
        return
    if isinstance(call.func, ast.Attribute) and isinstance(owner := call.func.value, ast.Name):
        changed = cx.state.variables.get(owner.id)
        if changed is not None and (when := told_when(cx, call, cx.events > events, not cx.callers)) is not None:
            tell(cx, node, f"{owner.id} = {{}}", changed, when)
    elif cx.events > events and not cx.quiet:
        tell(cx, node, ast.unparse(call), None, when=False)


def _return(cx: Context, node: ast.Return) -> None:
    result = None if node.value is None else evaluate(cx, node.value)
    state = cx.state
    state.result, state.returned, state.broke, state.stopped = result, True, True, True


def _break(cx: Context, node: ast.Break) -> None:
    cx.state.broke = cx.state.stopped = True


def _continue(cx: Context, node: ast.Continue) -> None:
    cx.state.stopped = True


def _rounds(cx: Context, node: ast.While | ast.For) -> Rounds:
    parts = [*node.body, *([node.test] if isinstance(node, ast.While) else [])]
    sets = frozenset().union(*map(set_in, parts), set_in(node.target) if isinstance(node, ast.For) else ())
    live = live_at_loops(cx.function.tree)[node] | {
        name for name in (*sets, *cx.state.variables) if name.casefold() in cx.policy_names or "@" in name
    }
    return Rounds(cx, node, sets, live, any(may_play(part, cx.module) for part in parts), likely=sorted(sets))


def _while(cx: Context, node: ast.While) -> None:
    rounds = _rounds(cx, node)
    plain = not may_act(node.test, cx.module) and not cx.narrate
    rounds.while_loop(
        partial(_test, cx, node.test, False) if cx.narrate else partial(condition, cx, node.test),
        partial(block, cx, node.body),
        plain,
        FEW_UNCERTAIN if plain and not rounds.plays and lengthened_in(node) else 0,
    )
    rounds.finish(partial(block, cx, node.orelse) if node.orelse else None)


def _for(cx: Context, node: ast.For) -> None:
    items = evaluate(cx, node.iter)
    cx.node = node.iter
    rounds = _rounds(cx, node)
    read = set_in(node.target) & (rounds.live | frozenset().union(*map(read_in, node.body)))
    if not read and cx.opponent_plays_best and rounds.plays and may_choose(node, cx.module):
        read = set_in(node.target)  # best play looks at it, so a table of that must be able to name it

    def each(item: Value) -> None:
        if read or item is not None:
            assign(cx, node.target, item)
        if cx.narrate and read and rounds.plays and not cx.quiet:
            tell(cx, node, f"for {ast.unparse(node.target).strip('()')} = {{}}", item)
        block(cx, node.body)

    runs = cx.state.contents(items) if not read and ref_kind(items) == "list" else None
    if isinstance(runs, Packed) and isinstance(node.target, ast.Name) and not may_change(node, cx.module):
        items = Span(0, 1, runs.size)  # only its length matters
    rounds.for_loop(
        _worth_a_round(cx, node, items, rounds),
        each,
        min(read, default=None),
        _builds_or_indexes(cx, node, items, rounds),
    )
    rounds.finish(partial(block, cx, node.orelse) if node.orelse else None)


def _builds_or_indexes(cx: Context, node: ast.For, items: Value, rounds: Rounds) -> bool:
    """Whether a loop makes a list longer, or picks items by its own variable. Such a loop is best written out.

    A list that the loop also starts afresh does not count if it lasts only a round, or can be kept as counts. One that
    may shrink again is first tried in a loop, in case it proves to have a limit. Nor do counts need the loop to be
    written out if there is no limit in sight on its `items`.
    """
    has_no_limit = ref_kind(items) == "list" and most_of(cx.state.contents(items)) == inf
    for made, afresh, shortened in lengthened_in(node):
        passing = isinstance(made, ast.Name) and made.id not in rounds.live
        if not ((afresh and passing) or ((afresh or has_no_limit) and is_unordered(cx, made))):
            if not (rounds.plays and (afresh or shortened)) or node in cx.written_out:
                return True
            rounds.is_on_trial = True
    return indexes_by_its_variable(node)


def _worth_a_round(cx: Context, node: ast.For, items: Value, rounds: Rounds) -> Value:
    """A loop through `subsets(…)` whose body is one `if` need not come to the parts that cannot pass its test."""
    first, *more = node.body
    if not isinstance(items, Subsets) or more or not isinstance(first, ast.If) or first.orelse:
        return items
    own = set_in(node.target)
    others = read_in(first.test) - own
    # The test must mean the same in every round, no other name may hold the parts, and nothing may read the last.
    plain = all(isinstance(cx.state.variables.get(name), (*NUMBER, str, Row, NoneType)) for name in others)
    steady = plain and others.isdisjoint(rounds.sets)
    unshared = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", "") == "subsets"
    if not (steady and unshared and "subsets" not in cx.module.names and own.isdisjoint(rounds.live)):
        return items
    rows = sifted(cx, items, node.target, partial(condition, cx, first.test))
    return items if rows is None else Ref("list", items.runs(dict.fromkeys(rows, True)))


_RULES: dict[type, Any] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _update,
    ast.Expr: _do,
    ast.Return: _return,
    ast.Break: _break,
    ast.Continue: _continue,
    ast.Pass: lambda cx, node: None,
    ast.While: _while,
    ast.For: _for,
}
