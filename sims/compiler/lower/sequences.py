"""Lists, pools and decks as runs: reading an item, a slice or a size when the counts depend on play."""

from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise
from typing import Any

from sims.compiler.bindings import Table
from sims.compiler.lower import dicts, neighbours
from sims.compiler.lower.context import Context
from sims.compiler.lower.text import as_words
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    Capped,
    OneOf,
    Packed,
    Ref,
    Runs,
    Span,
    Text,
    Value,
    called,
    capped,
    gather,
    holds_ordered_list,
    is_by_place,
    is_plain,
    is_static,
    items_of,
    join,
    most_of,
    once_each,
    packed,
    rank,
    ref_kind,
    refs_in,
    size_of,
    within,
)
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    all_of,
    any_of,
    at_least,
    equal,
    maximum,
    minimum,
    negated,
    round_down,
    select,
    subtract,
    total,
)
from sims.engine.model.arithmetic.nodes import Node, Number, bounds_of, kind_of

MAX_CHANGING = 1000  # items of a list or a range whose length depends on play


def whole(cx: Context, value: Value, what: str) -> Any:
    """A value that must be a whole number."""
    if isinstance(value, OneOf):
        return cx.each(value, lambda one: whole(cx, one, what))
    if not isinstance(value, NUMBER):
        cx.mistake(f"{what} must be a whole number, not {called(value)}.")
    if kind_of(value) != "f":
        return add(value, 0)
    rounded = round_down(value)
    cx.check(negated(equal(rounded, value)), f"{what} must be a whole number: round it with floor, ceil or //.")
    return rounded


def runs_of(cx: Context, value: Value) -> Runs:
    """The items of anything that `for` can go through."""
    if isinstance(value, Ref) and value.kind != "record":
        contents = cx.state.contents(value)
        cx.spend(len(contents))
        return tuple((key, there) for (key, _), there in dicts.entries(cx, contents)) if value.has_fields else contents
    if isinstance(value, Text):
        return runs_of(cx, as_words(cx, value))
    if isinstance(value, tuple | str | Table):
        cx.spend(len(value.rows if isinstance(value, Table) else value))
        return once_each(value.rows.values() if isinstance(value, Table) else value)
    if isinstance(value, Span):
        size = cx.settled(value.size)
        most = cx.limits(size, "The length of this range", MAX_CHANGING)[1]
        cx.check_size(most)
        cx.spend(most)
        return tuple((add(value.start, value.step * place), above(size, place)) for place in range(most))
    if isinstance(value, OneOf):
        return _joined_contents(cx, value, Ref("list", ()), runs_of)
    cx.mistake(f"This needs a list, a pool, a deck or a range, not {called(value)}.")


def _joined_contents(cx: Context, value: OneOf, copy: Ref, read: Callable[[Context, Value], Any]) -> Any:
    """Each option is stored in one copy, whose contents are then joined as after any branch."""
    cx.each(value, lambda one: cx.store(copy, read(cx, one)))
    return cx.state.heap.pop(copy)


def contents_of_dict(cx: Context, value: Value) -> dict[Any, Value]:
    """With its hidden keys."""
    if isinstance(value, OneOf):
        return _joined_contents(cx, value, Ref("dict", {}), contents_of_dict)
    if ref_kind(value) != "dict":
        cx.mistake(f"This needs a dict, not {called(value)}.")
    cx.spend(len(contents := cx.state.contents(value)))
    return contents


def fields_of(cx: Context, value: Value) -> dict[Any, Value]:
    """The value of each key that a dict may have."""
    return dicts.fields(contents_of_dict(cx, value))


def entries_of(cx: Context, value: Value) -> Runs:
    """Each (key, value) that a dict has."""
    return dicts.entries(cx, contents_of_dict(cx, value))


def present(runs: Runs) -> Runs:
    """Without the runs that are always empty."""
    kept = tuple(run for run in runs if isinstance(run[1], Node) or run[1])
    return runs if len(kept) == len(runs) else capped(kept, runs.most) if isinstance(runs, Capped) else kept


def length_of(cx: Context, items: Value) -> Any:
    """That of one of several lists is the same node wherever it is asked for, so that a test of it can cap them."""
    if isinstance(items, OneOf) and holds_ordered_list(items):
        return gather(items.tag, [length_of(cx, one) for one in items.options])
    return size_of(runs_of(cx, items))


def _ends(runs: Runs) -> list[Any]:
    """How many items there are up to the end of each run."""
    if isinstance(runs, Packed):
        return [minimum(runs.size, at + 1) for at in range(len(runs))]
    return list(accumulate((times for _, times in runs), add))


def run_at(runs: Runs, index: Number) -> Any:
    """Which run holds the item at an index."""
    if is_by_place(runs):
        return index
    first = not isinstance(index, Node) and index == 0
    if first and all(bounds_of(times)[1] <= 1 and not isinstance(item, NUMBER) for item, times in runs):
        place: Any = len(runs) - 1
        for earlier in range(len(runs) - 2, -1, -1):
            place = select(above(runs[earlier][1], 0), earlier, place)
        return place
    # As a sum, what is known after each face of a pool is one number.
    return total(at_least(index, end) for end in _ends(runs)[:-1])


def item_at(runs: Runs, index: Number) -> Value:
    return gather(run_at(runs, index), [item for item, _ in runs])


def item_in(cx: Context, runs: Runs, index: Number) -> Value:
    """`item_at`, for an item that the rules may go on to compare with another."""
    if isinstance(index, Node) or not neighbours.is_long_and_sorted(runs):
        return item_at(runs, index)
    return neighbours.ranked(cx, items_of(runs), [at_least(index, end) for end in _ends(runs)[:-1]])


def checked_index(cx: Context, runs: Runs, index: Value) -> Any:
    """From the front, as Python counts one below 0 from the back."""
    index, size = whole(cx, index, "An index"), size_of(runs)
    showing = {"the place": index, "the length": size}
    index = select(cx.facts.decided(above(0, index)), add(index, size), index)
    message = "There is no item at this place. The first is number 0, and the last is one less than the length."
    outside = any_of((above(0, index), at_least(index, size)))
    cx.check(outside, message if runs else "This list is empty.", showing=showing if runs else None)
    return index


def sliced(cx: Context, runs: Runs, start: Value, stop: Value, step: Value) -> Runs:
    step = 1 if step is None else cx.settled(whole(cx, step, "The step of a slice"))
    if isinstance(step, Node) or step == 0:
        cx.mistake("The step of a slice must be a fixed number other than 0.")
    start, stop = (end if end is None else cx.settled(whole(cx, end, "The end of a slice")) for end in (start, stop))
    if step == -1 and start is None and stop is None:
        return backwards(runs)
    if (step != 1 or is_plain(runs)) and not any(isinstance(one, Node) for one in (start, stop, size_of(runs))):
        return one_by_one(cx, runs)[start:stop:step]
    if step < 0:
        start, stop = (end if end is None else subtract(-1, end) for end in (start, stop))
        return sliced(cx, backwards(runs), start, stop, -step)
    if step > 1:
        return one_by_one(cx, sliced(cx, runs, start, stop, 1))[::step]
    cx.spend(len(runs) ** 2 // 16)
    size = size_of(runs)

    def place(end: Number) -> Any:
        return maximum(select(cx.facts.decided(above(0, end)), add(end, size), end), 0)

    low = 0 if start is None else place(start)
    if isinstance(runs, Packed):
        left = maximum(subtract(size if stop is None else minimum(size, place(stop)), low), 0)
        last = isinstance(start, int) and start < 0
        count = min(-start, len(runs)) if last else len(runs)
        return packed([item_at(runs, add(low, at)) for at in range(count)], minimum(left, count) if last else left)
    ends = [0, *_ends(runs)]
    ends = ends if stop is None else [minimum(end, place(stop)) for end in ends]
    ends = ends if start is None else [maximum(end, low) for end in ends]
    cut = present(tuple((item, subtract(ends[at + 1], ends[at])) for at, (item, _) in enumerate(runs)))
    return capped(cut, _most_in_slice(most_of(runs), start, stop))


def _most_in_slice(most: Any, start: Value, stop: Value) -> Any:
    if isinstance(stop, int):
        most = most + stop if stop < 0 else min(most, stop)
    if isinstance(start, int):
        most = min(most, -start) if start < 0 else most - start
    return most


def backwards(runs: Runs) -> Runs:
    return capped(runs[::-1], most_of(runs))


def one_by_one(cx: Context, runs: Runs) -> Runs:
    """With a run for each place in the list: the first so many are there, and the rest are not."""
    if is_by_place(runs):
        return runs
    runs = present(runs)
    size = cx.settled(size_of(runs))
    most = cx.limits(size, "The length of this list", MAX_CHANGING)[1] if runs else 0
    cx.check_size(most)
    cx.spend(most * len(runs))
    items = [item_in(cx, runs, place) for place in range(most)]
    return packed(items, most if cx.facts(size)[0] >= most else size)


def singly(cx: Context, runs: Runs) -> Runs:
    """With each run holding at most one item."""
    return runs if all(bounds_of(times)[1] <= 1 for _, times in runs) else one_by_one(cx, runs)


def exactly(cx: Context, value: Value, count: int | None = None) -> list[Value]:
    """The items of something whose length is known, or must be `count`."""
    if isinstance(value, OneOf) and all(type(one) is tuple and len(one) == count for one in value.options):
        return [gather(value.tag, column) for column in zip(*value.options, strict=True)]
    runs = runs_of(cx, value)
    size = cx.settled(size_of(runs))
    if count is None and isinstance(size, Node):
        cx.mistake("This needs a list whose length does not depend on play.")
    if count is not None:
        found = "" if isinstance(size, Node) else f", not {size}"
        cx.check(negated(equal(size, count)), f"This needs {count} values{found}.")
    if is_plain(runs):
        return items_of(runs)
    cx.check_size(count := size if count is None else count)
    cx.spend(count * len(runs))
    return [item_in(cx, present(runs), at) for at in range(count)]


def as_tuple(cx: Context, items: Value) -> Value:
    """If the length depends on play, it is one of several tuples."""
    runs = runs_of(cx, items)
    if not isinstance(size := cx.settled(size_of(runs)), Node):
        return new_tuple(cx, exactly(cx, Ref("list", runs)))
    places = items_of(one_by_one(cx, runs))
    return gather(size, [new_tuple(cx, places[:length]) for length in range(len(places) + 1)])


def new_tuple(cx: Context, items: Iterable[Value]) -> tuple[Value, ...]:
    """Tuples within it count towards its size, since they are gone through whenever it is."""
    parts = list(made := tuple(items))
    for part in parts:
        parts += part if type(part) is tuple else part.options if isinstance(part, OneOf) else ()
        cx.check_size(len(parts), "tuple")
    cx.spend(len(parts) // 4)
    return made


def without(runs: Runs, place: Number) -> Runs:
    """With one item fewer in the run at this place."""
    if closes_up(runs):
        moved = [join(above(place, at), item, after) for at, (item, after) in enumerate(pairwise(items_of(runs)))]
        return packed(moved, subtract(size_of(runs), 1))
    left = tuple((item, one_fewer(times, equal(place, at))) for at, (item, times) in enumerate(runs))
    return capped(present(left), most_of(runs) - 1)


def one_fewer(times: Number, goes: Number) -> Number:
    """The count of a run, from which an item is taken in the play where that `goes`."""
    return all_of((above(times, 0), negated(goes))) if bounds_of(times)[1] <= 1 else subtract(times, goes)


def closes_up(runs: Runs) -> bool:
    """Whether the later items move up when one is taken out. Fixed items are best left, with a count of 0."""
    varies = isinstance(runs, Packed) or (is_plain(runs) and not all(map(is_static, items_of(runs))))
    return varies and not holds_lists_or_records(runs)


def holds_lists_or_records(runs: Runs) -> bool:
    """Moving such items from place to place would hide which of them are the same thing."""
    return bool(refs_in(runs))


def repeated(cx: Context, runs: Runs, times: Value) -> Runs:
    times = cx.settled(maximum(whole(cx, times, "The number of copies"), 0))
    if len(runs) == 1 and isinstance(times, Node) and is_plain(runs):
        return ((runs[0][0], times),)
    most = cx.limits(times, "The number of copies", MAX_CHANGING)[1]
    cx.check_size(most * len(runs))
    cx.spend(most * len(runs))
    return tuple(
        (item, select(above(times, copy), each, 0)) for copy in range(most if runs else 0) for item, each in runs
    )


def joined(cx: Context, a: Runs, b: Runs) -> Runs:
    """One list after another."""
    if is_plain(a) and is_plain(b):
        return a + b
    a, b = within(cx.facts, a), within(cx.facts, b)
    runs = capped(_after_another(a, b), most_of(a) + most_of(b))
    if isinstance(size_of(a), Node) and not isinstance(size := cx.settled(add(size_of(a), size_of(b))), Node):
        return _padded(cx, runs, size)
    return runs


def _padded(cx: Context, runs: Runs, size: int) -> Runs:
    """By place, for parts whose lengths make up a fixed one. Fixed items are best left as counts."""
    if all(map(is_static, items_of(runs))) or size > MAX_CHANGING:
        return runs
    cx.spend(size * len(runs))
    return once_each(item_at(runs, at) for at in range(size))


def _after_another(a: Runs, b: Runs) -> Runs:
    if not (a and b):
        return a or b
    if isinstance(a, Packed) and is_plain(b) and not holds_lists_or_records(a + b):
        old, new = items_of(a) + [NOTHING] * len(b), items_of(b)
        items = [join(above(a.size, at), item, gather(subtract(at, a.size), new)) for at, item in enumerate(old)]
        return packed(items, add(a.size, len(b)))
    if is_static(a[-1][0]) and is_static(b[0][0]) and a[-1][0] == b[0][0]:
        return (*a[:-1], (b[0][0], add(a[-1][1], b[0][1])), *b[1:])
    return a + b


def replaced(runs: Runs, index: Number, value: Value) -> Runs:
    """For runs of one item each, with the item at an index changed."""
    items = [join(equal(index, at), value, item) for at, (item, _) in enumerate(runs)]
    if isinstance(runs, Packed):
        return packed(items, runs.size)
    return tuple((item, times) for item, (_, times) in zip(items, runs, strict=True))


def inserted(runs: Runs, index: Number, value: Value) -> Runs:
    """For runs that are `one_by_one`, with another item before the one at an index."""
    size, items = size_of(runs), [NOTHING, *(item for item, _ in runs), NOTHING]
    index = minimum(maximum(select(above(0, index), add(index, size), index), 0), size)
    moved = [
        join(above(index, at), items[at + 1], join(equal(index, at), value, items[at])) for at in range(len(runs) + 1)
    ]
    return packed(moved, add(size, 1))


def sorted_counts(lists: list[Runs]) -> list[tuple[Value, list[int]]] | None:
    """Each item of some plain lists, with how often each list holds it. None unless all are sorted, highest first."""
    if not all(map(is_plain, lists)):
        return None
    each = list(map(items_of, lists))
    every = {item for items in each for item in items}
    if not all(map(is_static, every)):
        return None
    counts = {item: [0] * len(each) for item in sorted(every, key=rank, reverse=True)}
    order = {item: place for place, item in enumerate(counts)}
    for at, items in enumerate(each):
        if items != sorted(items, key=order.__getitem__):
            return None
        for item in items:
            counts[item][at] += 1
    return list(counts.items())
