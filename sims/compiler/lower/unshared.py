"""After a branch that reshuffles, as in `pile, discards = discards, deck([])`, a name or a field has one of two decks.

All that is then done with it would be followed once for each. But where nothing else holds the same deck, it may as
well hold a copy, and one copy serves both sides: only its counts depend on the branch. So it is with lists too.
"""

import ast
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from sims.compiler.lower.context import Context
from sims.compiler.lower.names import are_whole_lines, effects_of, set_in
from sims.compiler.lower.values import (
    Lambda,
    Method,
    OneOf,
    Ref,
    Value,
    cases,
    is_plain,
    is_static,
    items_of,
    join_contents,
    refs_in,
)
from sims.engine.model.arithmetic.algebra import all_of

Holder: TypeAlias = tuple[Ref | None, str]  # a record and its field, or None and a variable


def merge_piles(cx: Context, statements: Sequence[ast.stmt]) -> None:
    """After some statements, for the names and the fields that they may have set."""
    state = cx.state
    for name in (
        sorted(set[str]().union(*map(set_in, statements))) if OneOf in map(type, state.variables.values()) else ()
    ):
        # One that is older than this call may be in the caller's expression.
        if merged := _merged(cx, (None, name), state.variables.get(name), cx.called_at):
            state.variables[name] = merged
    fields = {name for one in statements for name in effects_of(one, cx.module).fields} if state.heap else ()
    for record in [one for one in state.heap if one.kind == "record"] if fields else ():
        for name in [name for name, value in state.heap[record].items() if type(value) is OneOf and name in fields]:
            since = -1 if are_whole_lines(cx.calls) else cx.called_at  # any age will do, if no expression waits
            if merged := _merged(cx, (record, name), state.heap[record][name], since):
                state.heap[record] = state.heap[record] | {name: merged}


def _merged(cx: Context, holder: Holder, value: Value, since: int) -> Ref | None:
    """One pile in place of several that were all made `since` some time, if that changes nothing."""
    if type(value) is not OneOf or not all(type(one) is Ref and one.born > since for one in value.options):
        return None
    if not _are_alike(cx, value.options) or _is_shared(cx, holder, value):
        return None
    *others, (_, last) = cases(value)
    contents = cx.state.contents(last)
    for test, pile in reversed(others):
        contents = join_contents(test, cx.state.contents(pile), contents)
    merged = Ref(last.kind, contents)
    merged.unordered = last.unordered
    return merged


def _are_alike(cx: Context, piles: tuple[Ref, ...]) -> bool:
    """All decks; or all lists without order; or all lists of one length that hold no records, as a board is.

    Lists that are each fixed are best left so, since all that is done with them is worked out before play.
    """
    if any(one.view or one.frozen for one in piles):
        return False
    if not all(one.is_ordered_list for one in piles):
        return all(one.kind == "deck" for one in piles) or all(one.kind == "list" and one.unordered for one in piles)
    rows = list(map(cx.state.contents, piles))
    if any(all(map(is_static, items_of(row))) for row in rows):
        return False
    return all(is_plain(row) and len(row) == len(rows[0]) and not refs_in(row) for row in rows)


def _is_shared(cx: Context, holder: Holder, value: OneOf) -> bool:
    """Whether, in any play, something else may hold the pile that this holder does."""
    state, when = cx.state, {pile: test for test, pile in cases(value)}

    def others_in(owner: Ref | None, held: dict[str, Value]) -> Iterator[Value]:
        for other in (one for name, one in held.items() if (owner, name) != holder):
            for test, one in cases(other):
                if not (isinstance(one, Ref) and one in when and all_of((test, when[one])) is False):
                    yield one

    waiting = [state.result, *cx.held, *(one for frame in cx.callers for one in frame.values())]
    waiting += [*others_in(None, state.variables), *(item for pile in when for item, _ in state.contents(pile))]
    seen: set[Ref] = set()
    while waiting:
        match one := waiting.pop():
            case Ref() if one in when or one.view:  # a view does not say what it shows
                return True
            case Ref() if one not in seen and not one.frozen and one.kind != "pool":
                seen.add(one)
                contents = state.contents(one)
                waiting += [*contents, *others_in(one, contents)] if one.has_fields else [item for item, _ in contents]
            case tuple():
                waiting += one
            case OneOf():
                waiting += one.options
            case Method():
                waiting.append(one.owner)
            case Lambda():
                waiting += one.variables.values()
    return False
