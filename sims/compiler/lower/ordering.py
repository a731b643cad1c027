"""`min`, `max` and `sorted`, when the items or their order depend on play. Ties keep the order of the list."""

from functools import cmp_to_key, partial, reduce
from typing import Any

from sims.compiler.bindings import Function
from sims.compiler.language import PLAY
from sims.compiler.lower import dicts, sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import may_act
from sims.compiler.lower.operators import counted, less, truth
from sims.compiler.lower.places import FewPlaces
from sims.compiler.lower.text import is_text
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    Lambda,
    OneOf,
    Ref,
    Runs,
    Value,
    Word,
    capped,
    gather,
    is_mixed,
    is_plain,
    is_static,
    items_of,
    join,
    most_of,
    once_each,
    packed,
    size_of,
)
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    all_of,
    any_of,
    equal,
    maximum,
    minimum,
    negated,
    select,
    total,
)
from sims.engine.model.arithmetic.nodes import Number

FEW = 8  # items that are sorted by counting those ahead of each


def _with_keys(cx: Context, runs: Runs, key: Value) -> tuple[Runs, list[Value]]:
    """The runs that may hold something, and what each is ordered by."""
    runs, node = sequences.present(runs), cx.node
    if key is None:
        return runs, items_of(runs)
    # A key that rolls dice does so for each item, even for those that are alike.
    runs = sequences.singly(cx, runs) if _may_act(key) else runs
    keys = [cx.branch(above(times, 0), partial(cx.call, key, [item], {})) for item, times in runs]
    cx.node = node
    kept = [(run, one) for run, one in zip(runs, keys, strict=True) if one is not NOTHING]
    return tuple(run for run, _ in kept), [one for _, one in kept]


def _may_act(key: Value) -> bool:
    if isinstance(key, Lambda | Function):
        return may_act(key.tree, key.module)
    return not isinstance(key, Word) or key.name in PLAY


def _is_fixed(key: Value) -> bool:
    return all(map(_is_fixed, key)) if type(key) is tuple else is_static(key) and not isinstance(key, Ref)


def _in_fixed_order(cx: Context, runs: Runs, keys: list[Value], descending: bool) -> Runs | None:
    """Sorted, if the keys do not depend on play."""
    if not all(map(_is_fixed, keys)) or is_mixed(
        tuple((key, times) for key, (_, times) in zip(keys, runs, strict=True))
    ):
        return None

    def order(a: int, b: int) -> int:
        return -1 if less(cx, keys[a], keys[b]) else int(less(cx, keys[b], keys[a]))

    cx.spend(len(runs) * len(runs).bit_length())
    return tuple(runs[place] for place in sorted(range(len(runs)), key=cmp_to_key(order), reverse=descending))


def _comes_first(cx: Context, a: Value, b: Value, descending: bool, both_there: Number) -> Any:
    """The key of an item that is not there may be of any kind, so only numbers are compared whether or not."""
    compare = partial(less, cx, b, a) if descending else partial(less, cx, a, b)
    if not (_may_be_mixed(a) or _may_be_mixed(b) or is_mixed(((a, both_there), (b, both_there)))):
        return compare()
    with cx.going_through(((a, both_there), (b, both_there))):
        return cx.branch(both_there, compare, lambda: False)


def _may_be_mixed(key: Value) -> bool:
    return any(map(_may_be_mixed, key)) if type(key) is tuple else isinstance(key, OneOf)


def _checked_empty(cx: Context, size: Number, highest: bool, default: Value) -> Any:
    """The test for there being no items, which is an error unless there is a `default`."""
    if default is NOTHING:
        word = "max" if highest else "min"
        message = f"{word} was given an empty list. Say what it should then give, as in {word}(…, default=0)."
        cx.check(equal(size, 0), message)
    return equal(size, 0)


def extreme_die(cx: Context, pool: FewPlaces, highest: bool, default: Value) -> Value:
    return join(_checked_empty(cx, pool.size, highest, default), default, pool.at(0 if highest else -1))


def extreme(cx: Context, runs: Runs, key: Value, highest: bool, default: Value) -> Value:
    if key is None and set(map(type, items := items_of(runs))) == {int} and is_plain(runs):
        return max(items) if highest else min(items)
    runs, keys = _with_keys(cx, runs, key)
    empty = _checked_empty(cx, size_of(runs), highest, default)
    if not runs:
        return default
    if key is None and is_plain(runs) and all(isinstance(one, NUMBER) for one in keys):
        return reduce(maximum if highest else minimum, keys)
    if (ordered := _in_fixed_order(cx, runs, keys, highest)) is not None:
        return join(empty, default, _first(ordered, runs))
    place: Any = 0
    best: Value = NOTHING
    found: Any = False
    for at, ((_, times), one) in enumerate(zip(runs, keys, strict=True)):
        there = above(times, 0)
        if best is NOTHING:
            # What is not there must not tell states apart.
            best = select(there, one, 0) if isinstance(one, NUMBER) else one
        else:
            better = _comes_first(cx, one, best, highest, all_of((there, found)))
            takes = all_of((there, any_of((negated(found), better))))
            place, best = select(takes, at, place), join(takes, one, best)
        found = any_of((found, there))
    return join(empty, default, best if key is None else gather(place, [item for item, _ in runs]))


def _first(ordered: Runs, runs: Runs) -> Value:
    """A pool is read from the top down, so its lowest face is found as its last."""
    if len(runs) > 1 and all(a is b for a, b in zip(ordered, reversed(runs), strict=True)):
        return sequences.item_at(runs, total([size_of(runs), -1]))
    return sequences.item_at(ordered, 0)


def sorted_list(cx: Context, items: Value, key: Value = None, reverse: Value = False) -> Value:
    runs = sequences.runs_of(cx, items)

    def in_order(descending: bool) -> Ref:
        return Ref("list", capped(_sort(cx, runs, key, descending), most_of(runs)))

    return cx.branch(truth(cx, reverse), partial(in_order, True), partial(in_order, False))


def _by_insertion(numbers: list[Number], present: list[Number], descending: bool) -> Runs:
    """Sorts numbers of which only some are there."""
    earlier, later = (maximum, minimum) if descending else (minimum, maximum)
    done: list[Number] = []
    size: Number = 0
    for number, there in zip(numbers, present, strict=True):
        for at, other in enumerate(done):
            is_taken = above(size, at)
            done[at] = select(there, select(is_taken, earlier(other, number), number), other)
            number = select(is_taken, later(other, number), number)
        done.append(number)
        size = add(size, there)
    return packed(done, size)


def _sort(cx: Context, runs: Runs, key: Value, descending: bool) -> Runs:
    if key is None and len(runs) > FEW and all(is_text(item) for item, _ in runs):
        runs = counted(cx, runs)  # so many of each word, whose order is then fixed
    runs, keys = _with_keys(cx, runs, key)
    if (ordered := _in_fixed_order(cx, runs, keys, descending)) is not None:
        return ordered
    if (single := sequences.singly(cx, runs)) is not runs:  # only for a key that neither rolls nor changes anything
        runs, keys = _with_keys(cx, single, key)
    cx.spend(len(runs) ** 2)
    if key is None and is_plain(runs) and all(isinstance(one, NUMBER) for one in keys):
        numbers: list[Any] = []
        # Each place rests only on its own number so far and the one below. So if only the highest or the lowest few
        # are read, only those need remembering.
        for number in keys:
            raised = [number, *(maximum(below, number) for below in numbers)]
            numbers = [*map(minimum, numbers, raised), raised[-1]]
        return once_each(numbers[::-1] if descending else numbers)
    there = [above(times, 0) for _, times in runs]
    if key is None and len(runs) > FEW and all(isinstance(one, NUMBER) for one in keys):
        return _by_insertion(keys, there, descending)
    ahead: list[list[Any]] = [[] for _ in runs]
    for late in range(len(runs)):
        for early in range(late):
            passes = _comes_first(cx, keys[late], keys[early], descending, all_of((there[early], there[late])))
            ahead[early].append(all_of((there[late], passes)))
            ahead[late].append(all_of((there[early], negated(passes))))
    return dicts.in_places(runs, [total(tests) for tests in ahead])
