"""Words that depend on play, and the few things that any other uncertain value can turn out to be."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from math import isinf, isnan, prod
from typing import Any

from sims.compiler.bindings import Row
from sims.compiler.lower.context import Context
from sims.compiler.lower.values import NUMBER, Gap, OneOf, Ref, Text, Value, called, cases, gather, is_static
from sims.engine.model.arithmetic.algebra import all_of, based, equal, multiply, total
from sims.engine.model.arithmetic.nodes import Node, Number

MAX_POSSIBLE = 1000
MAX_LENGTH = 10_000  # of a word


def is_text(value: Value) -> bool:
    return isinstance(value, str | Text) or (isinstance(value, OneOf) and all(map(is_text, value.options)))


def shown(value: Any, style: str = "") -> str:
    """A plain value as an f-string shows it."""
    if isinstance(value, Row):
        return value.name
    if isinstance(value, float) and isnan(value):
        return "…"
    if type(value) is tuple:
        return f"({', '.join(repr(part) if isinstance(part, str) else shown(part) for part in value)})"
    if isinstance(value, float) and not style:
        return f"{value:.14g}"
    return format(value, style) if style else str(value)


def text_of(cx: Context, parts: Sequence[str | Gap]) -> Value:
    """A word if all of it is known, and otherwise a `Text`. Numbers stay as gaps only in what may be dice."""
    flat: list[str | Gap] = []
    for part in parts:
        value = part.value if isinstance(part, Gap) else part
        if isinstance(value, Text):
            flat += value.parts
        elif isinstance(part, str):
            flat.append(part)
        elif isinstance(value, Node):
            _formatted(cx, 0.5 if value.kind == "f" else 0, part.style)  # a style that cannot work is refused now
            flat.append(part)
        elif isinstance(value, OneOf):
            if not all(map(is_static, value.options)):
                return cx.each(value, partial(_filled, cx, parts, part))
            words = tuple(_formatted(cx, option, part.style) for option in value.options)
            flat.append(Gap(OneOf(value.tag, words), part.name))
        elif isinstance(value, int) and flat and isinstance(flat[-1], str) and flat[-1].rstrip("( ").endswith(_TESTS):
            flat.append(part)  # a target that no die can meet is a slip only if it is written out
        else:
            flat.append(_formatted(cx, value, part.style))
    cx.spend(len(flat))
    if sum(map(_length, flat)) > MAX_LENGTH:
        cx.mistake(f"A word has at most {MAX_LENGTH:,} letters.")
    return "".join(map(str, flat)) if all(isinstance(part, str) for part in flat) else Text(tuple(flat))


_TESTS = "=", "<", ">"


def _length(part: str | Gap) -> int:
    if isinstance(part, str):
        return len(part)
    return max(map(len, part.value.options)) if isinstance(part.value, OneOf) else 1


def _filled(cx: Context, parts: Sequence[str | Gap], gap: Gap, value: Value) -> Value:
    return text_of(cx, [Gap(value, gap.name, gap.style) if part is gap else part for part in parts])


def _formatted(cx: Context, value: Value, style: str) -> str:
    if isinstance(value, Ref) or not (is_static(value) and isinstance(value, int | float | str | tuple | Row | None)):
        cx.mistake(f"An f-string can show numbers and words, not {called(value)}.")
    try:
        if re.search(r"\d{3}", style):  # a width or a number of digits that would fill the memory
            raise ValueError
        return shown(value, style)
    except (ValueError, TypeError, OverflowError):
        cx.mistake(f"{style!r} is not a way to show {called(value)}.")


def as_words(cx: Context, value: Value) -> Value:
    """With each `Text` as the words that it can be."""
    if isinstance(value, OneOf) and any(isinstance(option, Text) for option in value.options):
        return gather(value.tag, [as_words(cx, option) for option in value.options])
    if not isinstance(value, Text):
        return value
    found = possible(cx, tuple(part if isinstance(part, str) else part.value for part in value.parts))
    styles = ["" if isinstance(part, str) else part.style for part in value.parts]
    words = [
        (test, "".join(_formatted(cx, *pair) for pair in zip(parts, styles, strict=True))) for test, parts in found
    ]
    return by_test(words)


def by_test(found: Sequence[tuple[Any, Value]]) -> Value:
    """The value whose test holds. Exactly one does."""
    return gather(total(multiply(test, place) for place, (test, _) in enumerate(found)), [one for _, one in found])


def possible(cx: Context, value: Value) -> list[tuple[Any, Value]]:
    """Each plain value that this can turn out to be, with the test for it."""
    value = as_words(cx, value)
    if isinstance(value, NUMBER):
        value = cx.settled(value)
        if not isinstance(value, Node):
            return [(True, value)]
        found = [(equal(value, number), number) for number in _numbers(cx, value)]
    elif isinstance(value, OneOf):
        found = [(all_of((test, more)), one) for test, option in cases(value) for more, one in possible(cx, option)]
    elif type(value) is tuple:
        parts = [possible(cx, part) for part in value]
        if prod(map(len, parts)) > MAX_POSSIBLE:
            cx.mistake(f"This can be more than {MAX_POSSIBLE:,} different things.")
        found = [(all_of(test for test, _ in each), tuple(one for _, one in each)) for each in product(*parts)]
    else:
        return [(True, value)]
    cx.spend(len(found))
    return [(test, one) for test, one in found if test is not False] or found[:1]


def is_one_of_few(cx: Context, value: Value, most: int) -> bool:
    """Whether it is a word, a row or a number, and it is plain that there are at most so many that it can be."""
    if isinstance(value, OneOf):
        return len(value.options) <= most and all(is_one_of_few(cx, option, most) for option in value.options)
    if isinstance(value, Node) and not cx.is_uniform(value):
        listed, (low, high) = _listed(value), cx.facts(value)
        if not listed and value.kind != "f" and isinf(high - low):
            cx.need_values()
        return len(listed) <= most if listed else value.kind != "f" and high - low < most
    return isinstance(value, Node | int | float | str | Row | None) or (type(value) is tuple and is_static(value))


def _numbers(cx: Context, number: Node) -> list[Any]:
    if (listed := _listed(number)) is not None:
        return sorted(listed, reverse=True)
    if number.kind == "f":
        cx.mistake("This can be too many different fractions. Round it, or pick it from a list.")
    low, high = cx.limits(number, "This number", MAX_POSSIBLE)
    return list(range(high, low - 1, -1))


def _listed(number: Number) -> set[Any] | None:
    """The values of a number that comes from a table or from a choice among a few."""

    @cache  # choices share their sides, which would be gone through again for each way to them
    def listed(part: Number) -> set[Any] | None:
        return _listed_by(listed, part)

    return listed(number)


def _listed_by(listed: Callable[[Number], set[Any] | None], number: Number) -> set[Any] | None:
    if not isinstance(number, Node):
        return {number}
    if number.kind == "b" or number.op == "lookup":
        return {False, True} if number.kind == "b" else set(number.data)
    if number.op == "select":
        a, b = listed(number.args[1]), listed(number.args[2])
        return None if a is None or b is None else a | b
    scale, base, constant = based(number)
    inner = None if base is number else listed(base)
    if inner is None and base is not number and base.kind == "i" and base.high - base.low <= MAX_POSSIBLE:
        inner = set(range(base.low, base.high + 1))
    return None if inner is None else {scale * one + constant for one in inner}
