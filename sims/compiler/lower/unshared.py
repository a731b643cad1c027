"""After a branch that reshuffles, as in `pile, discards = discards, deck([])`, a name holds one of two decks.

All that is then done with it would be followed once for each. But where nothing else holds the same deck, the name may
as well hold a copy, and one copy serves both sides: only its counts depend on the branch.
"""

from collections.abc import Iterable

from sims.compiler.lower.context import Context
from sims.compiler.lower.values import Lambda, Method, OneOf, Ref, Value, cases, join_contents
from sims.engine.model.arithmetic.algebra import all_of


def merge_piles(cx: Context, names: Iterable[str]) -> None:
    """Between two statements, for the names that the first has set."""
    for name in sorted(names):
        value = cx.state.variables.get(name)
        if isinstance(value, OneOf) and _are_own_piles(cx, value.options) and not _is_shared(cx, name, value):
            *others, (_, last) = cases(value)
            contents = cx.state.contents(last)
            for test, pile in reversed(others):
                contents = join_contents(test, cx.state.contents(pile), contents)
            merged = cx.state.variables[name] = Ref(last.kind, contents)
            merged.unordered = last.unordered


def _are_own_piles(cx: Context, options: tuple[Value, ...]) -> bool:
    """All decks, or all lists without order. One that is older than this call may be in the caller's expression."""
    if not all(type(one) is Ref and one.born > cx.called_at and not one.view for one in options):
        return False
    return all(one.kind == "deck" for one in options) or all(one.kind == "list" and one.unordered for one in options)


def _is_shared(cx: Context, name: str, value: OneOf) -> bool:
    """Whether, in any play, something else may hold the pile that this name does."""
    state, when = cx.state, {pile: test for test, pile in cases(value)}
    waiting = [state.result, *cx.held, *(one for frame in cx.callers for one in frame.values())]
    for other in (held for key, held in state.variables.items() if key != name):
        for test, one in cases(other):
            if not (isinstance(one, Ref) and one in when and all_of((test, when[one])) is False):
                waiting.append(one)
    waiting += [item for pile in when for item, _ in state.contents(pile)]
    seen: set[Ref] = set()
    while waiting:
        match one := waiting.pop():
            case Ref() if one in when or one.view:  # a view does not say what it shows
                return True
            case Ref() if one not in seen and not one.frozen and one.kind != "pool":
                seen.add(one)
                contents = state.contents(one)
                waiting += [*contents, *contents.values()] if one.has_fields else [item for item, _ in contents]
            case tuple():
                waiting += one
            case OneOf():
                waiting += one.options
            case Method():
                waiting.append(one.owner)
            case Lambda():
                waiting += one.variables.values()
    return False
