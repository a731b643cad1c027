"""The methods of lists, decks and dicts, such as `hand.append(card)`."""

from collections.abc import Callable
from functools import partial, wraps

from sims.compiler.lower import access, chance, ordering, sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.operators import count_of, counted, equals
from sims.compiler.lower.sequences import entries_of, runs_of, whole
from sims.compiler.lower.text import as_words, is_text
from sims.compiler.lower.values import (
    OneOf,
    Ref,
    Runs,
    Value,
    called,
    capped,
    gather,
    is_set,
    is_static,
    most_of,
    size_of,
    when_set,
)
from sims.engine.model.arithmetic.algebra import above, all_of, any_of, negated, subtract
from sims.engine.model.arithmetic.nodes import Node


def as_view(make: Callable[..., Runs]) -> Callable[..., Value]:
    """A list that a `for` loop reads afresh, in case its body changes the lists behind it."""

    @wraps(make)
    def viewed(cx: Context, *args: Value, **keywords: Value) -> Value:
        ref = Ref("list", make(cx, *args, **keywords))
        behind = [(one, cx.state.contents(one)) for one in args if isinstance(one, Ref)]
        ref.view = lambda: (
            ref if all(cx.state.contents(one) is was for one, was in behind) else viewed(cx, *args, **keywords)
        )
        return ref

    return viewed


def _first_equal(cx: Context, runs: Runs, item: Value) -> Runs:
    fits = tuple((None, all_of((above(times, 0), equals(cx, one, item)))) for one, times in runs)
    cx.check(negated(any_of(fit for _, fit in fits)), "There is no such item here.")
    return fits


def _remove(cx: Context, items: Ref, item: Value) -> None:
    runs = cx.state.contents(items)
    fits, taken, left = _first_equal(cx, runs, item), False, []
    if sequences.closes_up(runs):
        cx.store(items, sequences.without(runs, sequences.run_at(fits, 0)))
        return
    distinct = all(is_static(one) for one, _ in runs) and len({one for one, _ in runs}) == len(runs)
    for (one, times), (_, fit) in zip(runs, fits, strict=True):
        goes = equals(cx, one, item) if distinct else all_of((fit, negated(taken)))
        left.append((one, sequences.one_fewer(times, goes) if items.kind == "list" else subtract(times, goes)))
        taken = any_of((taken, fit))
    cx.store(items, capped(sequences.present(tuple(left)), most_of(runs) - 1) if items.kind == "list" else tuple(left))


def _index(cx: Context, items: Value, item: Value) -> Value:
    if is_text(items):
        cx.mistake("A word has no .index(). To see whether it holds some letters, write in.")
    runs = runs_of(cx, items)
    cx.spend(len(runs) ** 2 // 16)
    place = sequences.run_at(_first_equal(cx, runs, item), 0)
    return gather(place, [size_of(runs[:at]) for at in range(len(runs))])


def _pop(cx: Context, items: Ref, index: Value = -1) -> Value:
    runs = sequences.present(cx.state.contents(items))
    place = sequences.run_at(runs, sequences.checked_index(cx, runs, index))
    cx.store(items, sequences.without(runs, place))
    return gather(place, [item for item, _ in runs])


def extend(cx: Context, items: Ref, more: Value) -> None:
    added = runs_of(cx, more)
    cx.spend(len(runs := cx.state.contents(items)) // 16)
    cx.store(items, sequences.joined(cx, runs, added))


def _insert(cx: Context, items: Ref, index: Value, item: Value) -> None:
    index, runs = whole(cx, index, "An index"), cx.state.contents(items)
    if not isinstance(index, Node) and index == 0:
        cx.store(items, sequences.joined(cx, ((item, 1),), runs))
    else:
        cx.store(items, sequences.inserted(sequences.one_by_one(cx, runs), index, item))


def _sort(cx: Context, items: Ref, key: Value = None, reverse: Value = False) -> None:
    ordered = runs_of(cx, ordering.sorted_list(cx, items, key, reverse))
    cx.store(items, ordered)


def _add(cx: Context, cards: Ref, more: Value) -> None:
    def is_many(one: Value) -> bool:
        return isinstance(one, Ref) and not one.has_fields

    if isinstance(more, OneOf) and any(map(is_many, more.options)):
        cx.each(more, partial(_add, cx, cards))
        return
    added = counted(cx, runs_of(cx, more) if is_many(more) else ((more, 1),))
    cx.store(cards, counted(cx, cx.state.contents(cards) + added))


def _get(cx: Context, fields: Ref, key: Value, default: Value = None) -> Value:
    found = access.entry(cx, fields, key)
    return cx.branch(is_set(found), lambda: when_set(found), lambda: default)


def _count(cx: Context, items: Value, item: Value) -> Value:
    if is_text(items):
        if not is_text(item):
            cx.mistake(f"Only a word can be counted in a word, not {called(item)}.")
        return cx.each(as_words(cx, items), lambda word: cx.each(as_words(cx, item), word.count))
    return count_of(cx, runs_of(cx, items), item)


# Those that change their owner are called for one list at a time; the others take one of several too.
CHANGING: dict[str, Callable[..., Value]] = {
    "add": _add,
    "append": lambda cx, items, item: extend(cx, items, (item,)),
    "copy": lambda cx, owner: Ref(owner.kind, cx.state.contents(owner)),
    "draw": chance.draw,
    "extend": extend,
    "get": _get,
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": lambda cx, items: cx.store(items, sequences.backwards(cx.state.contents(items))),
    "sort": _sort,
}
READING: dict[str, Callable[..., Value]] = {
    "count": _count,
    "index": _index,
    "items": as_view(entries_of),
    "keys": lambda cx, fields: Ref("list", tuple((key, there) for (key, _), there in entries_of(cx, fields))),
    "values": as_view(lambda cx, fields: tuple((value, there) for (_, value), there in entries_of(cx, fields))),
}
