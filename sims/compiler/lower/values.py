"""What a name can hold while the rules are lowered, and how the values of two branches become one.

Besides the classes here, a value can be a number or a node, a word, None, a tuple, or a row, table, function or game.
"""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count, zip_longest
from typing import Any, Literal, TypeAlias

from sims.compiler.bindings import Function, Module, Row, Table
from sims.engine.model.arithmetic.algebra import above, add, equal, lookup, minimum, negated, select, total
from sims.engine.model.arithmetic.nodes import Node, Number, bounds_of
from sims.engine.model.ranges import Ranges

Value: TypeAlias = Any
# The items of a list, pool or deck, each with how many times it stands there. A pool has a run for each face, and a
# filtered list has one for each item that it may hold, so play changes the counts and seldom the items.
Runs: TypeAlias = tuple[tuple[Value, Number], ...]
Kind: TypeAlias = Literal["list", "pool", "deck", "dict", "record"]

NUMBER = Node, int, float
MAX_WEIGHED = 128  # runs whose counts are added up at every branch, to see what its test says of their sum
MAX_CAP = 64  # items; a higher cap saves little, and hides that the counts of a slice add up to its length
clock = count()


class _Marker:
    def __init__(self, name: str) -> None:
        self.name = name


UNSET: Any = _Marker("a name that has no value yet")
NOTHING: Any = _Marker("the value of a branch that gives none")


class Ref:
    """A list, pool, deck, dict or record. The heap holds its contents once they have changed from `initial`."""

    __slots__ = ("born", "frozen", "initial", "kind", "unordered", "view")

    def __init__(self, kind: Kind, initial: Any) -> None:
        self.kind, self.initial, self.born = kind, initial, next(clock)
        self.frozen = False  # whether it belongs to the top of a file
        self.unordered = False  # whether the rules never read the order of this list
        self.view: Callable[[], Value] | None = None  # makes it again, if it shows other lists, as `enumerate` does

    @property
    def is_ordered_list(self) -> bool:
        return self.kind == "list" and not self.unordered

    @property
    def has_fields(self) -> bool:
        return self.kind in ("dict", "record")


class Packed(tuple[tuple[Value, Number], ...]):
    """The runs of a list that grows in a loop: one for each place, of which the first `size` are there."""

    size: Number


class Capped(tuple[tuple[Value, Number], ...]):
    """Runs that hold at `most` so many items, though their counts alone would allow more."""

    most: int


@dataclass(frozen=True, eq=False)
class OneOf:
    """One of several unlike values. `tag` says which."""

    tag: Node
    options: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Gap:
    """What an f-string puts between its words."""

    value: Value  # a number, or one of several words
    name: str
    style: str = ""  # as in {days:,.4g}


@dataclass(frozen=True, eq=False)
class Text:
    parts: tuple[str | Gap, ...]


@dataclass(frozen=True, eq=False)
class Span:
    """A `range`."""

    start: Number
    step: int
    size: Number


@dataclass(frozen=True, eq=False)
class Lambda:
    tree: ast.Lambda
    module: Module
    variables: Mapping[str, Value]


@dataclass(frozen=True)
class Word:
    """A function of the language, such as `roll` or `max`."""

    name: str


@dataclass(frozen=True, eq=False)
class Method:
    owner: Value
    name: str


_CHANGING = Node, OneOf, Text, Span


def is_static(value: Value) -> bool:
    """Whether it is the same in all play, and can be a card or the key of a dict."""
    if type(value) is tuple:
        return all(map(is_static, value))
    return not isinstance(value, _CHANGING)


def is_plain(runs: Runs) -> bool:
    """Whether each item stands there exactly once."""
    return [times for _, times in runs].count(1) == len(runs)


def is_mixed(runs: Runs) -> bool:
    """Whether it may hold both numbers and other items, as a hand with a "miss" card may, and play decides which."""
    return len({isinstance(item, NUMBER) for item, _ in runs}) > 1 and any(isinstance(times, Node) for _, times in runs)


def once_each(items: Iterable[Value]) -> Runs:
    return tuple((item, 1) for item in items)


def packed(items: Sequence[Value], size: Number) -> Runs:
    """The first `size` of these items."""
    items = [item for item in items[: max(min(bounds_of(size)[1], len(items)), 0)] if item is not NOTHING]
    if not isinstance(size, Node) or not items:
        return once_each(items)
    runs = Packed((item, above(size, at)) for at, item in enumerate(items))
    runs.size = add(minimum(size, len(items)), 0)
    return runs


def size_of(runs: Runs) -> Any:
    if isinstance(runs, Packed):
        return runs.size
    size = len(runs) if is_plain(runs) else add(total(times for _, times in runs), 0)
    return minimum(size, runs.most) if isinstance(runs, Capped) else size


def most_of(runs: Runs) -> Any:
    """The most items that they can hold."""
    if isinstance(runs, Capped):
        return runs.most
    return len(runs) if is_by_place(runs) else sum(bounds_of(times)[1] for _, times in runs)


def capped(runs: Runs, most: Any) -> Runs:
    """The same, knowing that they hold no more than so many items."""
    if most >= most_of(runs) or is_plain(runs):
        return runs
    if isinstance(runs, Packed):
        return packed(items_of(runs)[: max(most, 0)], runs.size)
    if most > MAX_CAP:
        return runs
    runs = Capped(runs)
    runs.most = max(most, 0)
    return runs


def within(facts: Ranges, runs: Runs) -> Runs:
    """Capped by the tests on the way, such as `if len(party) < 4`."""
    if is_plain(runs) or (len(runs) > MAX_WEIGHED and not isinstance(runs, Packed)):
        return runs
    return capped(runs, facts(size_of(runs))[1])


def items_of(runs: Runs) -> list[Value]:
    return [item for item, _ in runs]


def refs_in(runs: Runs) -> list[Ref]:
    """The lists and records among the items, once for each run that may hold them."""
    return [one for item, _ in runs for one in alternatives(item) if isinstance(one, Ref)]


def is_by_place(runs: Runs) -> bool:
    """Whether the item at each index is that of the run with the same index."""
    return isinstance(runs, Packed) or is_plain(runs)


def alternatives(value: Value) -> tuple[Value, ...]:
    """Each thing that it can be."""
    return value.options if isinstance(value, OneOf) else (value,)


def cases(value: Value) -> list[tuple[Any, Value]]:
    """Each thing that it can be, with the test for that."""
    if not isinstance(value, OneOf):
        return [(True, value)]
    found = [(equal(value.tag, place), option) for place, option in enumerate(value.options)]
    return [(test, option) for test, option in found if test is not False]


def one_of(tag: Number, options: Sequence[Value]) -> Value:
    if not isinstance(tag, Node) or len(options) == 1:
        return options[0 if isinstance(tag, Node) else int(tag)]
    return OneOf(tag, tuple(options))


def is_set(value: Value) -> Any:
    """The test for its not being `UNSET`."""
    if isinstance(value, OneOf) and UNSET in value.options:
        return negated(equal(value.tag, value.options.index(UNSET)))
    return value is not UNSET


def when_set(value: Value) -> Value:
    return NOTHING if value is UNSET else among(value, lambda option: option is not UNSET)


def among(value: Value, can_be: Callable[[Value], bool]) -> Value:
    """Without the options that are known not to arise."""
    if not isinstance(value, OneOf) or all(kept := list(map(can_be, value.options))) or not any(kept):
        return value
    places = [max(count - 1, 0) for count in accumulate(map(int, kept))]
    return one_of(lookup(value.tag, places), list(compress(value.options, kept)))


def sort_of(value: Value) -> Any:
    """Equal for values that can share one option of a `OneOf`."""
    if isinstance(value, NUMBER):
        return NUMBER
    return (tuple, len(value)) if type(value) is tuple and not is_static(value) else value


def join(test: Number, a: Value, b: Value) -> Value:
    """a if test else b"""
    if a is b or b is NOTHING or a is NOTHING or not isinstance(test, Node):
        return b if a is NOTHING or (b is not NOTHING and test is False) else a
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return select(test, a, b)
    if type(a) is type(b) is tuple and len(a) == len(b) and not (is_static(a) and is_static(b) and a != b):
        return tuple(join(test, one, other) for one, other in zip(a, b, strict=True))
    # A square keeps its tag when it is written to. Lists keep their order, which decides how a loop carries them.
    if isinstance(b, OneOf) and len(b.options) > len(alternatives(a)) and Ref not in map(type, b.options):
        test, a, b = negated(test), b, a
    (first, options), (second, others) = _tagged(a), _tagged(b)
    places = {sort_of(option): place for place, option in enumerate(options)}
    moved = []
    for other in others:
        place = places.setdefault(sort_of(other), len(options))
        if place == len(options):
            options.append(other)
        elif not is_static(other) or isinstance(other, NUMBER):
            options[place] = other if options[place] is other else join(test, options[place], other)
        moved.append(place)
    return one_of(select(test, first, lookup(second, moved)), options)


def _tagged(value: Value) -> tuple[Number, list[Value]]:
    return (value.tag, list(value.options)) if isinstance(value, OneOf) else (0, [value])


def gather(index: Number, values: Sequence[Value]) -> Value:
    """values[index], for an index that is within range."""
    if not isinstance(index, Node):
        return values[max(min(int(index), len(values) - 1), 0)]
    some = next((value for value in values if value is not NOTHING), NOTHING)
    values = [some if value is NOTHING else value for value in values]
    if all(isinstance(value, NUMBER) for value in values):
        return lookup(index, values)
    sorts = [value if isinstance(value, NUMBER) else sort_of(value) for value in values]
    if all(map(is_static, values)) and len({one for one in sorts if isinstance(one, NUMBER)}) <= 1:
        places: dict[Any, int] = {}
        moved = [places.setdefault(value, len(places)) for value in values]
        return one_of(lookup(index, moved), list(places))
    result = values[-1]
    for place in range(len(values) - 2, -1, -1):
        result = join(equal(index, place), values[place], result)
    return result


def join_contents(test: Number, a: Any, b: Any) -> Any:
    """The contents of a list, deck, dict or record after two branches."""
    if a is b:
        return a
    if isinstance(a, dict):
        return {key: join(test, a.get(key, UNSET), b.get(key, UNSET)) for key in a | b}
    if (isinstance(a, Packed) or isinstance(b, Packed)) and is_by_place(a) and is_by_place(b):
        items = [join(test, *pair) for pair in zip_longest(items_of(a), items_of(b), fillvalue=NOTHING)]
        return packed(items, select(test, getattr(a, "size", len(a)), getattr(b, "size", len(b))))
    return tuple(
        (join(test, item, other), select(test, times, others)) for (item, times), (other, others) in aligned(a, b)
    )


ABSENT = NOTHING, 0


def aligned(a: Runs, b: Runs) -> list[tuple[tuple[Value, Number], tuple[Value, Number]]]:
    """The runs of two lists in pairs, keeping the order of each. Like items are paired, so that only counts differ."""
    shorter = min(len(a), len(b))
    alike = items_of(a[:shorter]) == items_of(b[:shorter]) or (len(a) == len(b) and is_plain(a) and is_plain(b))
    if not alike and all(is_static(item) for item, _ in (*a, *b)):
        if _descends(a) and _descends(b):
            first, second = dict(a), dict(b)
            items = sorted(first | second, key=rank, reverse=True)
            return [((item, first.get(item, 0)), (item, second.get(item, 0))) for item in items]
        pairs, items, place = [], [item for item, _ in a], 0
        for run in b:
            if run[0] in items[place:]:
                match = items.index(run[0], place)
                pairs += [*((one, ABSENT) for one in a[place:match]), (a[match], run)]
                place = match + 1
            else:
                pairs.append((ABSENT, run))
        return pairs + [(one, ABSENT) for one in a[place:]]
    return side_by_side(a, b)


def side_by_side(a: Runs, b: Runs) -> list[tuple[tuple[Value, Number], tuple[Value, Number]]]:
    size = max(len(a), len(b))
    return list(zip(a + (ABSENT,) * (size - len(a)), b + (ABSENT,) * (size - len(b)), strict=True))


def _descends(runs: Runs) -> bool:
    ranks = [rank(item) for item, _ in runs]
    return all(ranks[place] > ranks[place + 1] for place in range(len(ranks) - 1))


def rank(card: Value) -> tuple[int, Any]:
    """An order for static values of any kinds. Highest first, rows keep the order of their table."""
    if isinstance(card, NUMBER):
        return 3, card
    if isinstance(card, str):
        return 2, card
    if type(card) is tuple:
        return 1, [rank(part) for part in card]
    if isinstance(card, Row):
        return 0, (-card.place, card.table)
    return (-1, -card.born) if isinstance(card, Ref) else (-2, 0)


def called(value: Value) -> str:
    """What a message calls a value."""
    if isinstance(value, NUMBER):
        return "a number"
    if isinstance(value, str):
        return f"the word {value!r}"
    if isinstance(value, Ref):
        return f"a {value.kind}"
    if isinstance(value, Row):
        return f"the row {value.name} of {value.table}"
    if isinstance(value, OneOf):
        return " or ".join(dict.fromkeys(map(called, value.options[:3])))
    if isinstance(value, Function | Lambda | Word | Method):
        return "a function that has not been called (add brackets)"
    names: dict[type, str] = {Text: "a word", tuple: "a tuple", Span: "a range", Table: "a table", Module: "a game"}
    return names.get(type(value), "None")


def holds_ordered_list(value: Value) -> bool:
    """Whether it is such a list in all play."""
    return all(isinstance(one, Ref) and one.is_ordered_list for _, one in cases(value))


def ref_kind(value: Value) -> str:
    """The kind of a list, pool, deck, dict or record; empty for any other value."""
    return value.kind if isinstance(value, Ref) else ""
