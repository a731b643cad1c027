"""What a player sees at a choice, and what each option is called: the words for a table of best play."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from sims.compiler.bindings import Row
from sims.compiler.lower.context import Context, NeedsFaces
from sims.compiler.lower.text import as_words, shown
from sims.compiler.lower.values import (
    NUMBER,
    OneOf,
    Ref,
    Runs,
    Value,
    alternatives,
    is_plain,
    is_static,
    ref_kind,
    size_of,
)
from sims.engine.model.arithmetic.algebra import add, multiply, total
from sims.engine.model.arithmetic.nodes import Node, Number
from sims.engine.model.expressions.syntax import nodes_in
from sims.engine.model.program import AFAR, Named, Option

MOST_ITEMS = 12  # of a list, that are looked at by their place
MOST_KINDS = 24  # of card, that are counted
DEPTH = 2  # as in foes[0].hp
_LOOSE = re.compile(r"\b(if|and|or|not|in)\b|[<>=]")  # what needs brackets in a line of a policy


def named(cx: Context, value: Value) -> Named | None:
    """A number, a yes or no, or one of some words; None for anything else."""
    if isinstance(value, NUMBER):
        return Named(value)
    value = as_words(cx, value)
    tag, options = (value.tag, value.options) if isinstance(value, OneOf) else (0, (value,))
    if all(option is None or isinstance(option, str | Row) for option in options) and any(options):
        return Named(tag, tuple("none" if option is None else shown(option) for option in options))
    return None


class InSight(Mapping[str, Named]):
    """Each number or word, by an expression that a policy could use. One that is fixed here may differ elsewhere.

    They are found only when asked for, as only a table of best play needs them.
    """

    def __init__(self, cx: Context) -> None:
        if cx.has_few_places:
            raise NeedsFaces
        self._cx = cx.snapshot()

    @cached_property
    def _found(self) -> dict[str, Named]:
        found = {}
        for name, value in _names(self._cx):
            options = alternatives(value)
            is_row = all(isinstance(one, Row) for one in options)
            is_plain_value = isinstance(value, NUMBER) or all(one is None or isinstance(one, str) for one in options)
            if (is_row or is_plain_value) and (one := named(self._cx, value)):
                found[name + ".name" * is_row] = one
        return found

    def __getitem__(self, name: str) -> Named:
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


def _names(cx: Context) -> Iterator[tuple[str, Value]]:
    """The function's own come first, and then its callers'."""
    taken: set[str] = set()
    for frame in cx.state.variables, *reversed(cx.callers):
        for name, value in frame.items():
            if name.isidentifier() and name not in taken:
                taken.add(name)
                yield from _parts(cx, AFAR * (frame is not cx.state.variables), name, value, DEPTH)


def _parts(cx: Context, mark: str, name: str, value: Value, depth: int) -> Iterator[tuple[str, Value]]:
    yield mark + name, value
    if not depth or not (isinstance(value, Ref) or type(value) is tuple):
        return
    contents = cx.state.contents(value) if isinstance(value, Ref) else tuple((item, 1) for item in value)
    if isinstance(contents, dict):
        for key, part in contents.items():
            field = f".{key}" if ref_kind(value) == "record" else f"[{_literal(cx, key)}]"
            yield from _parts(cx, mark, name + field, part, depth - 1) if field != "[None]" else ()
    elif is_plain(contents):
        for place, (item, _) in enumerate(contents[:MOST_ITEMS]):
            yield from _parts(cx, mark, f"{name}[{place}]", item, depth - 1)
    else:
        yield f"{mark}len({name})", size_of(contents)
        items = [item for item, _ in contents]
        if all(isinstance(item, int) for item in items):
            yield f"{mark}sum({name})", add(total(multiply(item, times) for item, times in contents), 0)
        kinds = {_literal(cx, item): item for item in items}
        if None not in kinds and len(kinds) <= MOST_KINDS:
            for text, kind in kinds.items():
                times = add(total(times for item, times in contents if item is kind or item == kind), 0)
                yield f"{mark}{name}.count({text})", times


def _literal(cx: Context, value: Value) -> str | None:
    """An expression for a value that is the same in all play."""
    if value is None or isinstance(value, int | float | str):
        return repr(value)
    if isinstance(value, Row):
        return f"{value.table}[{value.name!r}]" if value.table in cx.module.names else None
    if type(value) is tuple:
        items = [_literal(cx, item) for item in value]
        return None if None in items else f"({', '.join(map(str, items))}{',' * (len(items) == 1)})"
    if isinstance(value, Ref) and not value.has_fields:
        runs = cx.state.contents(value)
        if all(is_static(item) and not isinstance(times, Node) for item, times in runs):
            items = [text for item, times in runs for text in [_literal(cx, item)] * int(times)]
            return None if None in items else f"[{', '.join(map(str, items))}]"
    return None


def _in_words(cx: Context, value: Value) -> str:
    if type(value) is tuple:
        return f"({', '.join(_in_words(cx, item) for item in value)})"
    if isinstance(value, Ref):
        items = [_in_words(cx, item) for item, times in cx.state.contents(value) for _ in range(int(times))]
        return f"[{', '.join(items)}]"
    return "none" if value is None else shown(value)


class Described(Sequence[Option]):
    """The `options_of` a choice, found only when asked for. `run_at` gives each option, and where it is open."""

    def __init__(
        self, cx: Context, size: int, run_at: Callable[[int], tuple[Value, Number]], written: ast.expr | None
    ) -> None:
        self._cx, self._size, self._run_at, self._written = cx.snapshot(), size, run_at, written

    @cached_property
    def _found(self) -> tuple[Option, ...]:
        return options_of(self._cx, tuple(map(self._run_at, range(self._size))), self._written)

    def __getitem__(self, place: Any) -> Any:
        return self._found[place]

    def __len__(self) -> int:
        return self._size


def options_of(cx: Context, runs: Runs, written: ast.expr | None) -> tuple[Option, ...]:
    """An option that depends on play goes by the way that it is written, as `purse // 2`, or by a name that it has."""
    names: dict[int, str] = {}

    def described(place: int, option: Value) -> Option:
        if isinstance(option, NUMBER) and cx.is_uniform(option):
            option = cx.settled(option)
        if isinstance(option, Row):
            return Option(option.name, _literal(cx, option) or repr(option.name))
        if (rule := _literal(cx, option)) is not None:
            label = option if isinstance(option, int | float | str) else _in_words(cx, option)
            items = cx.state.contents(option) if isinstance(option, Ref) else None
            return Option(label, rule, None if items is None else tuple(_in_words(cx, item) for item, n in items if n))
        if not names:
            names.update({id(value): name.removeprefix(AFAR) for name, value in reversed(list(_names(cx)))})
        text = _as_written(written, place, len(runs)) or names.get(id(option))
        if not text and written and is_plain(runs[: place + 1]) and not _has_call(written):
            text = f"({ast.unparse(written)})[{place}]"
        fields = cx.state.contents(option) if isinstance(option, Ref) and option.kind == "record" else {}
        own = fields.get("name")
        label = f"{own} ({text or place + 1})" if isinstance(own, str) else text or f"option {place + 1}"
        return Option(label, repr(label) if not text else f"({text})" if _LOOSE.search(text) else text)

    return tuple(described(place, option) for place, (option, _) in enumerate(runs))


def _as_written(written: ast.expr | None, place: int, size: int) -> str | None:
    if written is None or _has_call(written):
        return None
    match written:
        case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) == size:
            return None if any(isinstance(item, ast.Starred) for item in items) else ast.unparse(items[place])
        case ast.Call(func=ast.Name(id="range"), args=[start, _]):
            return ast.unparse(ast.BinOp(start, ast.Add(), ast.Constant(place)) if place else start)
    return None


def _has_call(tree: ast.expr) -> bool:
    """Of anything that could roll dice, and so give something else if it were written again."""
    plain = "range", "min", "max", "abs", "len", "sum", "round", "floor", "ceil", "int", "sorted", "list"
    return any(isinstance(node, ast.Call) and getattr(node.func, "id", "") not in plain for node in nodes_in(tree))
