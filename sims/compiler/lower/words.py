"""The functions that every rule file knows, such as `sum`, `range` and `record`."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan
from typing import Any

from sims.compiler.bindings import Row
from sims.compiler.lower import access, chance, choices, dicts, ordering, sequences
from sims.compiler.lower.context import Context, DeadEnd
from sims.compiler.lower.methods import as_view
from sims.compiler.lower.operators import arithmetic, as_number, truth
from sims.compiler.lower.order import is_unordered
from sims.compiler.lower.places import FewPlaces
from sims.compiler.lower.sequences import fields_of, runs_of, whole
from sims.compiler.lower.subsets import subsets
from sims.compiler.lower.text import as_words, is_text, shown, text_of
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    UNSET,
    Gap,
    OneOf,
    Ref,
    Runs,
    Span,
    Text,
    Value,
    called,
    gather,
    holds_ordered_list,
    is_set,
    once_each,
    ref_kind,
    size_of,
)
from sims.engine.model.arithmetic import algebra
from sims.engine.model.arithmetic.algebra import above, add, all_of, any_of, negated, select, subtract
from sims.engine.model.arithmetic.nodes import Node
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.program import Check


def _extreme(highest: bool, cx: Context, *items: Value, key: Value = None, default: Value = NOTHING) -> Value:
    if len(items) == 2 and key is None and isinstance(items[0], NUMBER) and isinstance(items[1], NUMBER):
        return (algebra.maximum if highest else algebra.minimum)(*items)
    if len(items) == 1 and key is None and isinstance(items[0], FewPlaces):
        return ordering.extreme_die(cx, items[0], highest, default)
    runs = runs_of(cx, items[0]) if len(items) == 1 else once_each(items)
    return ordering.extreme(cx, runs, key, highest, default)


def _sum(cx: Context, items: Value, start: Value = 0) -> Value:
    runs = sequences.present(runs_of(cx, items))
    if not isinstance(start, NUMBER):
        for item in sequences.exactly(cx, items):
            start = arithmetic(cx, "+", start, item)
        return start
    terms = [add(start, 0)]
    with cx.going_through(runs):
        for item, times in runs:
            number = item if isinstance(item, NUMBER) else cx.branch(above(times, 0), partial(as_number, cx, item))
            terms.append(0 if number is NOTHING else algebra.multiply(number, times))
    return neat(algebra.total(terms))


def _any(cx: Context, items: Value) -> Value:
    return any_of(all_of((above(times, 0), truth(cx, item))) for item, times in runs_of(cx, items))


def _all(cx: Context, items: Value) -> Value:
    return all_of(any_of((negated(above(times, 0)), truth(cx, item))) for item, times in runs_of(cx, items))


def _range(cx: Context, first: Value, stop: Value = NOTHING, step: Value = 1) -> Value:
    ends = [whole(cx, end, "The end of a range") for end in ((0, first) if stop is NOTHING else (first, stop))]
    step = cx.settled(whole(cx, step, "The step of a range"))
    if isinstance(step, Node) or step == 0:
        cx.mistake("The step of a range must be a fixed number other than 0.")
    distance = subtract(ends[1], ends[0]) if step > 0 else subtract(ends[0], ends[1])
    size = algebra.floor_divide(add(distance, abs(step) - 1), abs(step))
    return Span(ends[0], step, size if cx.facts(size)[0] >= 0 else algebra.maximum(size, 0))


def _len(cx: Context, items: Value) -> Value:
    if ref_kind(items) == "dict":
        return add(algebra.total(map(is_set, fields_of(cx, items).values())), 0)
    if isinstance(items, Span | FewPlaces):
        return items.size
    size = sequences.length_of(cx, items)
    if cx.loops and holds_ordered_list(items) and not cx.is_uniform(size):
        cx.lengths.add(size)
    return size


def _enumerate(cx: Context, items: Value, start: Value = 0) -> Runs:
    runs, place = [], whole(cx, start, "The start")
    for item, times in sequences.singly(cx, runs_of(cx, items)):
        runs.append(((place, item), times))
        place = add(place, times)
    return tuple(runs)


def _zip(cx: Context, *lists: Value, strict: Value = False) -> Runs:
    each = [runs_of(cx, items) for items in lists]
    if strict is True:
        cx.check(
            any_of(negated(algebra.equal(size_of(one), size_of(each[0]))) for one in each),
            "These lists differ in length.",
        )
    places = zip(*(sequences.one_by_one(cx, runs) for runs in each), strict=False)
    return tuple((tuple(item for item, _ in row), all_of(above(times, 0) for _, times in row)) for row in places)


def _reversed(cx: Context, items: Value) -> Value:
    if isinstance(items, Span):
        return Span(add(items.start, algebra.multiply(subtract(items.size, 1), items.step)), -items.step, items.size)
    return as_view(lambda cx, items: sequences.backwards(runs_of(cx, items)))(cx, items)


def _dict(cx: Context, source: Value = (), /, **named: Value) -> Value:
    if isinstance(source, OneOf):
        return cx.each(source, lambda one: _dict(cx, one, **named))
    if ref_kind(source) == "dict":
        pairs = sequences.entries_of(cx, source)
    else:
        pairs = tuple((tuple(sequences.exactly(cx, pair, 2)), times) for pair, times in runs_of(cx, source))
    return dicts.new_dict(cx, pairs + once_each(named.items()))


def _record(cx: Context, start: Value = None, /, **fields: Value) -> Value:
    def copied(one: Value) -> dict[str, Value]:
        if isinstance(one, Row):
            return access.fields_of_row(cx, one)
        if not (one is None or (isinstance(one, Ref) and one.has_fields)):
            cx.mistake(f"A record is made from a row or from named values, as in record(hp=9), not {called(one)}.")
        return {} if one is None else dicts.fields(cx.state.contents(one))

    for name, value in fields.items():
        if ref_kind(value) == "list" and any(one.arg == name for one in getattr(cx.node, "keywords", ())):
            value.unordered |= is_unordered(cx, name)
    if not isinstance(start, OneOf):
        return Ref("record", copied(start) | fields)
    usable = [isinstance(one, Row | Ref) for one in start.options]
    cx.check(negated(gather(start.tag, usable)), f"A record is made from a row, not {called(start)}.")
    each = [copied(one) if fits else None for one, fits in zip(start.options, usable, strict=True)]
    names = dict.fromkeys(name for one in each for name in one or ())
    columns = {name: [NOTHING if one is None else one.get(name, UNSET) for one in each] for name in names}
    return Ref("record", {name: gather(start.tag, column) for name, column in columns.items()} | fields)


def _round(cx: Context, number: Value, digits: Value = None, *, ndigits: Value = None) -> Value:
    number, digits = as_number(cx, number), ndigits if digits is None else digits
    if digits is None:
        return algebra.round_half_up(number)
    digits = cx.settled(whole(cx, digits, "The number of digits"))
    if isinstance(digits, int) and digits < 0:
        step = arithmetic(cx, "**", 10, -digits)
        return arithmetic(cx, "*", algebra.round_half_up(arithmetic(cx, "/", number, step)), step)
    scale = arithmetic(cx, "**", 10, digits)
    return arithmetic(cx, "/", algebra.round_half_up(arithmetic(cx, "*", number, scale)), scale)


def _int(cx: Context, value: Value = 0) -> Value:
    if is_text(value):
        return cx.each(as_words(cx, value), lambda word: _parsed(cx, word, int))
    number = as_number(cx, value)
    return select(cx.facts.decided(above(0, number)), algebra.round_up(number), algebra.round_down(number))


def _float(cx: Context, value: Value = 0) -> Value:
    if is_text(value):
        return cx.each(as_words(cx, value), lambda word: _parsed(cx, word, float))
    return add(as_number(cx, value), 0)


def _parsed(cx: Context, word: str, kind: type) -> Any:
    try:
        if abs(number := kind(word)) <= 1e15:
            return neat(number)
    except ValueError:
        pass
    cx.fail(f"{word!r} is not a number.")


def _shown_in(gap: Gap, value: Any) -> str:
    """`value` is a number, or the place of a word among those that the gap may hold."""
    if isinstance(gap.value, OneOf) and not isnan(value):
        return gap.value.options[int(value)]
    try:
        return shown(neat(value), gap.style)
    except ValueError:  # a style for whole numbers, given a fraction
        return shown(value)


def _refuse(cx: Context, why: Value) -> Value:
    if isinstance(why, OneOf):
        return cx.each(why, partial(_refuse, cx))
    if not isinstance(why, str | Text):
        cx.mistake('refuse needs the reason in quotes, as in refuse("A map needs paper.").')
    gaps = [part for part in why.parts if isinstance(part, Gap)] if isinstance(why, Text) else []
    values = [cx.settled(gap.value.tag if isinstance(gap.value, OneOf) else gap.value) for gap in gaps]

    def message(known: Sequence[Any]) -> str:
        filled = {gap: _shown_in(gap, value) for gap, value in zip(gaps, known, strict=True)}
        return (
            why
            if isinstance(why, str)
            else "".join(part if isinstance(part, str) else filled[part] for part in why.parts)
        )

    source, node = cx.module.source, cx.node
    if not source.quotable:  # a TOML file cannot refuse: this is its translation reporting a fault
        raise DeadEnd(Check(True, lambda known: str(source.error(node, message(known))), tuple(values)))
    raise DeadEnd(Check(True, message, tuple(values), kind="refusal"))


WORDS: dict[str, Callable[..., Value]] = {
    "abs": lambda cx, number: algebra.absolute(add(as_number(cx, number), 0)),
    "all": _all,
    "any": _any,
    "bool": lambda cx, value=False: truth(cx, value),
    "by_face": chance.by_face,
    "ceil": lambda cx, number: algebra.round_up(as_number(cx, number)),
    "chance": chance.chance,
    "choose": choices.choose,
    "choose_together": choices.choose_together,
    "deck": lambda cx, cards=(), copies=None: chance.deck(cx, cards, copies, column=partial(access.attribute, cx)),
    "dict": _dict,
    "divmod": lambda cx, a, b: (arithmetic(cx, "//", a, b), arithmetic(cx, "%", a, b)),
    "enumerate": as_view(_enumerate),
    "faces": chance.faces,
    "float": _float,
    "floor": lambda cx, number: algebra.round_down(as_number(cx, number)),
    "int": _int,
    "len": _len,
    "list": lambda cx, items=(): Ref("list", sequences.present(runs_of(cx, items))),
    "max": partial(_extreme, True),
    "metric": lambda cx, /, value, *about, **more: value,
    "min": partial(_extreme, False),
    "pick": chance.pick,
    "pool": chance.pool,
    "range": _range,
    "record": _record,
    "refuse": _refuse,
    "reversed": _reversed,
    "roll": chance.roll,
    "round": _round,
    "sorted": ordering.sorted_list,
    "str": lambda cx, value="": text_of(cx, [Gap(value, "number")]),
    "subsets": subsets,
    "sum": _sum,
    "track": choices.track,
    "tuple": lambda cx, items=(): sequences.as_tuple(cx, items),
    "zip": as_view(_zip),
}
