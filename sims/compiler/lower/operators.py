"""Arithmetic, comparisons and truth, for values of every kind."""

import ast
from functools import lru_cache
from typing import Any

from sims.compiler.bindings import Row, Table
from sims.compiler.lower import sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.sequences import runs_of
from sims.compiler.lower.text import as_words, is_text, possible, text_of
from sims.compiler.lower.values import (
    NUMBER,
    UNSET,
    Gap,
    OneOf,
    Ref,
    Runs,
    Span,
    Text,
    Value,
    alternatives,
    called,
    cases,
    gather,
    is_set,
    is_static,
    rank,
    ref_kind,
    size_of,
)
from sims.engine.model.arithmetic import algebra
from sims.engine.model.arithmetic.algebra import above, all_of, any_of, at_least, equal, negated, select
from sims.engine.model.arithmetic.nodes import Number
from sims.engine.model.arithmetic.operators import operate
from sims.errors import suggestion


def as_number(cx: Context, value: Value) -> Any:
    if isinstance(value, NUMBER):
        return value
    if isinstance(value, OneOf):
        return cx.each(value, lambda one: as_number(cx, one))
    cx.mistake(f"This needs a number, not {called(value)}.{_advice(value)}")


def arithmetic(cx: Context, sign: str, a: Value, b: Value) -> Value:
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return operate(cx, sign, a, b)
    if sign == "+" and is_text(a) and is_text(b):
        return text_of(cx, [Gap(a, "dice"), Gap(b, "dice")])
    if isinstance(a, OneOf) or isinstance(b, OneOf):
        return cx.each(a, lambda one: cx.each(b, lambda other: arithmetic(cx, sign, one, other)))
    if sign == "+" and type(a) is type(b) is tuple:
        return sequences.new_tuple(cx, a + b)
    if sign == "+" and _is_list(a) and _is_list(b):
        runs = sequences.joined(cx, runs_of(cx, a), runs_of(cx, b))
        cx.check_size(len(runs))
        cx.check_counts(runs)
        return Ref("pool", counted(cx, runs)) if "pool" in (a.kind, b.kind) else Ref("list", runs)
    if sign == "*" and (isinstance(a, NUMBER) or isinstance(b, NUMBER)):
        items, times = (b, a) if isinstance(a, NUMBER) else (a, b)
        if _is_list(items) or type(items) is tuple:
            copies = Ref("list", sequences.repeated(cx, runs_of(cx, items), times))
            return copies if _is_list(items) else sequences.as_tuple(cx, copies)
    cx.mistake(f"{sign} does not work between {called(a)} and {called(b)}.{_advice(a) or _advice(b)}")


def _advice(value: Value) -> str:
    """For a value that is used as a number."""
    if value is None:
        return " A function gives None if it ends without a return."
    by_kind = {"deck": " To put cards in a deck, write .add(…).", "pool": " To add up the dice, write sum(…)."}
    return " To throw dice, write roll(…)." if is_text(value) else by_kind.get(ref_kind(value), "")


def _is_list(value: Value) -> bool:
    return isinstance(value, Ref) and value.kind in ("list", "pool")


def counted(cx: Context, runs: Runs) -> Runs:
    """With one run for each different item, highest first, as in a pool or a deck."""
    counts: dict[Any, list[Number]] = {}
    for item, times in runs:
        for test, one in possible(cx, item):
            if isinstance(one, Ref) and one.kind != "record":
                cx.mistake(f"A card or a face is a number, a word, a tuple or a row, not {called(one)}.")
            counts.setdefault(one, []).append(select(test, times, 0))
    found = tuple((item, algebra.total(counts[item])) for item in sorted(counts, key=rank, reverse=True))
    cx.check_counts(found)
    return found


def truth(cx: Context, value: Value) -> Any:
    if isinstance(value, NUMBER):
        if value in cx.counts:
            cx.counts[value]()
        return algebra.truth(value)
    if isinstance(value, OneOf):
        return gather(value.tag, [truth(cx, option) for option in value.options])
    if ref_kind(value) == "dict":
        return any_of(map(is_set, cx.state.contents(value).values()))
    if isinstance(value, Span) or (isinstance(value, Ref) and value.kind != "record"):
        return above(value.size if isinstance(value, Span) else size_of(runs_of(cx, value)), 0)
    if value is None or isinstance(value, str | tuple):
        return bool(value)
    if isinstance(value, Text):
        return any_of(
            truth(cx, part if isinstance(part, str) else isinstance(part.value, NUMBER) or part.value)
            for part in value.parts
        )
    if not isinstance(value, Ref | Row | Table):
        cx.mistake(f"This needs a yes or no, not {called(value)}.")
    return True


def equals(cx: Context, a: Value, b: Value) -> Any:
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return equal(a, b)
    a, b = as_words(cx, a), as_words(cx, b)
    if isinstance(a, OneOf) or isinstance(b, OneOf):
        a, b = (a, b) if isinstance(a, OneOf) else (b, a)
        if (places := _places_in(a)) and all(map(_is_simply_compared, alternatives(b))):
            cx.spend(1 + len(alternatives(b)))
            return equal(a.tag, algebra.lookup(getattr(b, "tag", 0), [places.get(one, -1) for one in alternatives(b)]))
        cx.spend(len(a.options))
        return a is b or gather(a.tag, [equals(cx, option, b) for option in a.options])
    if type(a) is type(b) is tuple:
        cx.spend(len(a))
        return len(a) == len(b) and all_of(equals(cx, *pair) for pair in zip(a, b, strict=True))
    if a is b or not (isinstance(a, Ref | Span) and isinstance(b, Ref | Span)):
        return is_static(a) and is_static(b) and a == b
    if (_is_list(a) and _is_list(b)) or (isinstance(a, Span) and isinstance(b, Span)):
        first, second = (sequences.one_by_one(cx, runs_of(cx, one)) for one in (a, b))
        alike = [
            any_of((negated(algebra.truth(there)), equals(cx, x, y)))
            for (x, there), (y, _) in zip(first, second, strict=False)
        ]
        return all_of([equal(size_of(runs_of(cx, a)), size_of(runs_of(cx, b))), *alike])
    if isinstance(a, Ref) and isinstance(b, Ref) and a.kind == b.kind == "dict":
        ours, theirs = sequences.fields_of(cx, a), sequences.fields_of(cx, b)
        return all_of(equals(cx, ours.get(key, UNSET), theirs.get(key, UNSET)) for key in ours | theirs)
    return False


def _is_simply_compared(value: Value) -> bool:
    """Whether it is equal to just what Python says it is, as a word, a row or a card such as (7, "clubs") is."""
    if type(value) is tuple:
        return all(isinstance(part, int) or _is_simply_compared(part) for part in value)
    return isinstance(value, str | Row | None)


@lru_cache(16)
def _places_in(value: OneOf) -> dict[Value, int]:
    """The tag of each option. It is empty unless the tag alone says what the value is equal to."""
    tag, options = value.tag, value.options
    if not (all(map(_is_simply_compared, options)) and tag.low >= 0 and tag.high < len(options)):
        return {}
    places = {option: place for place, option in enumerate(options)}
    return places if len(places) == len(options) else {}


def identical(cx: Context, a: Value, b: Value) -> Any:
    if isinstance(a, Ref | OneOf) and isinstance(b, Ref | OneOf) and (isinstance(a, Ref) or isinstance(b, Ref)):
        return any_of(all_of((x, y)) for x, one in cases(a) for y, other in cases(b) if one is other)
    if isinstance(a, OneOf) and isinstance(b, OneOf):
        return gather(a.tag, [identical(cx, option, b) for option in a.options])
    return equals(cx, a, b)


def less(cx: Context, a: Value, b: Value) -> Any:
    if isinstance(a, NUMBER) and isinstance(b, NUMBER):
        return above(b, a)
    a, b = as_words(cx, a), as_words(cx, b)
    if isinstance(a, OneOf) or isinstance(b, OneOf):
        return cx.each(a, lambda one: cx.each(b, lambda other: less(cx, one, other)))
    if isinstance(a, str) and isinstance(b, str):
        return a < b
    if not (type(a) is type(b) is tuple or (_is_list(a) and _is_list(b))):
        cx.mistake(f"{called(a).capitalize()} and {called(b)} cannot be put in order.{_advice(a) or _advice(b)}")
    first, second = (sequences.one_by_one(cx, runs_of(cx, one)) for one in (a, b))
    result = above(size_of(runs_of(cx, b)), size_of(runs_of(cx, a)))
    pairs = []
    for (x, here), (y, there) in zip(first, second, strict=False):
        differ = all_of((algebra.truth(here), algebra.truth(there), negated(equals(cx, x, y))))
        pairs.append((differ, differ is not False and less(cx, x, y)))
        if differ is True:
            break
    for differ, smaller in reversed(pairs):
        result = select(differ, smaller, result)
    return result


def count_of(cx: Context, runs: Runs, item: Value) -> Any:
    return algebra.add(algebra.total(select(equals(cx, one, item), times, 0) for one, times in runs), 0)


def contains(cx: Context, items: Value, item: Value) -> Any:
    if isinstance(items, Span) and isinstance(item, NUMBER):
        steps = algebra.divide(algebra.subtract(item, items.start), items.step)
        return all_of((equal(algebra.round_down(steps), steps), at_least(steps, 0), above(items.size, steps)))
    if ref_kind(items) == "dict":
        return any_of(
            all_of((is_set(value), equals(cx, key, item))) for key, value in sequences.fields_of(cx, items).items()
        )
    if is_text(items):
        return cx.each(
            as_words(cx, items), lambda text: cx.each(as_words(cx, item), lambda part: _inside(cx, text, part))
        )
    runs = runs_of(cx, items)
    if isinstance(items, Table):
        runs += tuple((name, 1) for name in items.rows)
    alike = ((equals(cx, one, item), times) for one, times in runs)
    return any_of(all_of((above(times, 0), same)) for same, times in alike if same is not False)


def _inside(cx: Context, text: str, part: Value) -> bool:
    if not isinstance(part, str):
        cx.mistake(f"Only a word can be in a word, not {called(part)}.")
    return part in text


def compare(cx: Context, test: ast.cmpop, a: Value, b: Value) -> Any:
    match test:
        case ast.Eq() | ast.NotEq():
            result = equals(cx, a, b)
        case ast.Is() | ast.IsNot():
            result = identical(cx, a, b)
        case ast.In() | ast.NotIn():
            result = contains(cx, b, a)
        case ast.Lt() | ast.GtE():
            result = less(cx, a, b)
        case _:
            result = less(cx, b, a)
    return negated(result) if isinstance(test, ast.NotEq | ast.IsNot | ast.NotIn | ast.GtE | ast.LtE) else result


def no_such(what: str, name: Any, known: list[Any]) -> str:
    return f"{what} {name!r}. {suggestion(str(name), [str(one) for one in known])}".strip()
