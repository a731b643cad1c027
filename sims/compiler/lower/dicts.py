"""The keys of a dict, when play decides which of them are there and in what order they came.

A dict's contents map every key that it may have to a value, which is `UNSET` where play has not added that key.
"""

from dataclasses import dataclass
from typing import Any

from sims.compiler.lower.context import MAX_ITEMS, Context
from sims.compiler.lower.order import ignores_order
from sims.compiler.lower.text import possible
from sims.compiler.lower.values import (
    NOTHING,
    UNSET,
    Ref,
    Runs,
    Value,
    gather,
    is_plain,
    is_set,
    is_static,
    join,
    when_set,
)
from sims.engine.model.arithmetic.algebra import above, all_of, equal, negated, select, total
from sims.engine.model.arithmetic.nodes import Node, Number, bounds_of


@dataclass(frozen=True)
class Arrival:
    """A hidden key. Its value is how many keys there were when `key` was added, as Python keeps them in that order."""

    key: Value

    def __repr__(self) -> str:
        return f"the place of {self.key!r}"


def fields(contents: dict[Any, Value]) -> dict[Any, Value]:
    """Without the hidden keys."""
    return {key: value for key, value in contents.items() if not isinstance(key, Arrival)}


def new_dict(cx: Context, pairs: Runs) -> Ref:
    """From runs of (key, value)."""
    pairs = tuple(((cx.settled(key) if isinstance(key, Node) else key, value), times) for (key, value), times in pairs)
    contents: dict[Any, Value] = {}
    fixed = is_plain(pairs) and all(is_static(key) for (key, _), _ in pairs)
    for (key, value), times in pairs:
        check_key(cx, key)
        if fixed:
            contents[key] = value
        else:
            contents = with_entry(cx, contents, key, value, above(times, 0))
    return Ref("dict", contents)


def with_entry(
    cx: Context, contents: dict[Any, Value], key: Value, value: Value, when: Number = True, is_there: bool = False
) -> Any:
    """The contents after `d[key] = value`, in the play where `when` holds."""
    cx.spend(len(contents))
    size, changed = total(map(is_set, fields(contents).values())), dict(contents)
    for test, one in possible(cx, key):
        check_key(cx, one)
        test, old = all_of((when, test)), contents.get(one, UNSET)
        if is_there and old is UNSET:
            continue
        changed[one] = join(test, value, old)
        if (is_new := all_of((test, negated(is_set(old))))) is not False:
            changed[Arrival(one)] = join(is_new, size, contents.get(Arrival(one), UNSET))
    if len(changed) > MAX_ITEMS:
        cx.mistake(f"This dict has too many keys: play can add at most {MAX_ITEMS // 2:,}.")
    return changed


def check_key(cx: Context, key: Value) -> None:
    if isinstance(key, Ref) and key.kind != "record":
        cx.mistake(f"The key of a dict is a word, a number, a tuple or a row, not a {key.kind}.")


def entries(cx: Context, contents: dict[Any, Value]) -> Runs:
    """Each (key, value), in the order in which the keys were added, unless the rules make no use of that."""
    held = {key: value for key, value in fields(contents).items() if value is not UNSET}
    runs = tuple(((key, when_set(value)), is_set(value)) for key, value in held.items())
    if len(held) == len(contents) or ignores_order(cx):
        return runs
    ranks = [_rank(contents.get(Arrival(key), UNSET), at - len(held)) for at, key in enumerate(held)]
    order = sorted(range(len(runs)), key=lambda at: bounds_of(ranks[at]))
    runs, ranks = tuple(runs[at] for at in order), [ranks[at] for at in order]
    if not any(isinstance(rank, Node) for rank in ranks):
        return runs
    cx.spend(len(runs) ** 2)
    if all(above(early, late) is False for at, early in enumerate(ranks) for late in ranks[at + 1 :]):
        return runs
    present = [there for _, there in runs]
    places = [
        total(all_of((there, above(rank, other))) for other, there in zip(ranks, present, strict=True))
        for rank in ranks
    ]
    keys, values = (in_places(tuple((pair[part], there) for pair, there in runs), places) for part in (0, 1))
    return tuple(((key, value), there) for (key, there), (value, _) in zip(keys, values, strict=True))


def _rank(arrival: Value, first: int) -> Any:
    """`first` is for a key that the dict was made with."""
    return select(is_set(arrival), 0 if (number := when_set(arrival)) is NOTHING else number, first)


def in_places(runs: Runs, places: list[Number]) -> Runs:
    """Runs of at most one item each, with those that are there moved to the given places."""
    present = [above(times, 0) for _, times in runs]
    items, size, moved = [item for item, _ in runs], total(present), []
    for place in range(len(runs)):
        which: Any = 0
        for at in range(1, len(runs)):
            which = select(all_of((present[at], equal(places[at], place))), at, which)
        moved.append((gather(which, items), above(size, place)))
    return tuple(moved)
