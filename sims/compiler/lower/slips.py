"""Refuses rules that Python would follow without complaint, but that cannot be what their writer meant.

`action == "atack"` is simply never true, and the answer would be wrong with no sign of it.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from sims.compiler.bindings import Formula, Function, Row, Table
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import read_in
from sims.compiler.lower.values import NUMBER, Method, OneOf, Ref, Value, alternatives, called, ref_kind
from sims.compiler.source import Source
from sims.engine.model.arithmetic.nodes import Node
from sims.engine.model.expressions.syntax import nodes_in


def nearly(word: str, known: Iterable[Any]) -> str:
    """The known word that this may be a misspelling of; empty if there is none."""
    digits = re.findall(r"\d+", word)
    alike = {
        other.casefold(): other
        for other in known
        if isinstance(other, str) and abs(len(other) - len(word)) <= 1 and re.findall(r"\d+", other) == digits
    }
    swapped = [other for other in alike if len(word) > 2 and sorted(other) == sorted(word.casefold())]
    close = get_close_matches(word.casefold(), swapped, 1, 0.6) or get_close_matches(word.casefold(), alike, 1, 0.8)
    return alike[close[0]] if close and len(word) < 100 else ""


def check_comparison(cx: Context, test: ast.cmpop, nodes: tuple[ast.expr, ast.expr], a: Value, b: Value) -> None:
    if not cx.module.source.quotable and cx.module is cx.function.module:
        return  # a translated file has had its own checks
    if isinstance(test, ast.Eq | ast.NotEq):
        _check_kinds(cx, a, b)
        _check_kinds(cx, b, a)
        _check_equal(cx, nodes[0], nodes[1], b)
        _check_equal(cx, nodes[1], nodes[0], a)
    elif isinstance(test, ast.In | ast.NotIn):
        check_sought(cx, nodes[0], b)
        for item in nodes[1].elts if isinstance(nodes[1], ast.List | ast.Tuple) else ():
            _check_equal(cx, item, nodes[0], a, alone=False)


def _check_kinds(cx: Context, a: Value, b: Value) -> None:
    if isinstance(b, NUMBER) and ref_kind(a) == "pool":
        cx.mistake("A pool is a list of dice, so it never equals a number. To add up the dice, write sum(…).")
    if isinstance(b, Node | int | float | str) and isinstance(a, Function | Method):
        cx.mistake(f"This compares {called(a)}.")


def _check_equal(cx: Context, written: ast.expr, other: ast.expr, value: Value, alone: bool = True) -> None:
    if not isinstance(written, ast.Constant):
        return
    options = alternatives(value)
    if not isinstance(word := written.value, str):
        if word is not None and isinstance(value, OneOf) and _is_always_a_word(other, cx.function.tree):
            cx.mistake(f"{ast.unparse(other)} is a word, such as {options[0]!r}, so it is never {word!r}.")
    elif all(isinstance(option, Row) for option in options):
        if not cx.splits:
            cx.mistake(f"This compares a row with a word. Compare the row's name: row.name == {word!r}.")
    elif isinstance(value, Node):
        if alone and not _is_known(cx, word):
            hint = " Write a number without quotes." if word.strip("-. ").isdigit() else ""
            cx.mistake(f"{ast.unparse(other)} is a number, so it is never the word {word!r}.{hint}")
    else:
        _check_spelling(cx, word, options)


def check_sought(cx: Context, written: ast.expr, owner: Value) -> None:
    """For a word that is looked for in a list, a deck or a dict."""
    if isinstance(written, ast.Constant) and isinstance(written.value, str) and isinstance(owner, Ref):
        contents = cx.state.contents(owner)
        items = list(contents) if owner.has_fields else [item for item, _ in contents]
        options = [one for item in items for one in alternatives(item)]
        if options and all(isinstance(option, Row) for option in options):
            cx.mistake(f"This holds rows, not words. Look for the row itself: {options[0].table}[{written.value!r}].")
        _check_spelling(cx, written.value, options)


def _check_spelling(cx: Context, word: str, options: Iterable[Value]) -> None:
    """`options` are what the other side can be here. In another situation it may be another of the game's words."""
    words = [option for option in options if isinstance(option, str)]
    if not words or word in words or _is_known(cx, word) or any(_is_free(cx, one) for one in words):
        return
    if meant := nearly(word, words) or nearly(word, _known_words(cx)):
        cx.mistake(f"Nothing in these rules is ever {word!r}. Did you mean {meant!r}?")


def _is_known(cx: Context, word: str) -> bool:
    """Whether the game has this word anywhere but in tests for it."""
    if cx.module.source.quotable and word in _given_words(cx.module.source):
        return True
    return word in _known_words(cx) or any(repr(word) in repr(value) for value in cx.fixed.values())


def _known_words(cx: Context) -> set[str]:
    known = set().union(*map(_given_words, _sources(cx)))
    read = {key.partition(".")[0] for key in cx.fixed}
    for table in (one for one in cx.module.names.values() if isinstance(one, Table)):
        known.update(table.rows)
        for row in table.rows.values() if table.name in read else ():
            known.update(str(cx.value_of(key)) for key in row.cells.values() if isinstance(key, str))
    cx.spend(len(known) // 8)
    return known


def _is_free(cx: Context, word: str) -> bool:
    """Whether it comes from a parameter that can be set to any word at all."""
    listed = any(word in _listed_choices(source) for source in _sources(cx))
    return not listed and any("." not in key and repr(word) in repr(value) for key, value in cx.fixed.items())


def _sources(cx: Context) -> set[Source]:
    modules = {cx.module, cx.function.module, cx.procedure.module}
    modules |= {
        one.module for module in modules for one in module.names.values() if isinstance(one, Function | Formula)
    }
    return {module.source for module in modules if module.source.quotable}


@lru_cache(64)
def _nodes(source: Source) -> list[ast.AST]:
    return list(nodes_in(ast.parse(source.text)))


def _words_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    return (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))


@lru_cache(64)
def _given_words(source: Source) -> set[str]:
    tested: set[ast.AST] = set()
    for node in _nodes(source):
        match node:
            case ast.Compare(left=left, comparators=others):
                tested |= {part for side in (left, *others) for part in getattr(side, "elts", [side])}
            case ast.Call(func=ast.Attribute(attr="get" | "count"), args=[sought, *_]):
                tested.add(sought)
    names = {node.arg for node in _nodes(source) if isinstance(node, ast.keyword) and node.arg}
    return names.union(_words_in(node for node in _nodes(source) if node not in tested))


@lru_cache(64)
def _listed_choices(source: Source) -> set[str]:
    lists = [node for node in _nodes(source) if isinstance(node, ast.keyword) and node.arg == "choices"]
    return set(_words_in(part for node in lists for part in nodes_in(node)))


def is_set_somewhere(cx: Context, name: str) -> bool:
    """Whether some line gives a record this field or a dict this key, so that play may come to have it."""
    for node in (node for source in _sources(cx) for node in _nodes(source)):
        for target in (part for one in node.targets for part in nodes_in(one)) if isinstance(node, ast.Assign) else ():
            match target:
                case ast.Attribute(attr=key) | ast.Subscript(slice=ast.Constant(value=key)) if key == name:
                    return True
    return False


def is_read_somewhere(cx: Context, name: str) -> bool:
    """Whether some line reads a field of this name."""
    for node in (node for source in _sources(cx) for node in _nodes(source)):
        match node:
            case ast.Attribute(attr=key, ctx=ast.Load()) if key == name:
                return True
    return False


def check_new_key(cx: Context, key: str, keys: Iterable[Value]) -> None:
    """A key that is added to a dict is a slip if it is nearly an old one, and is written nowhere else."""
    if isinstance(getattr(cx.node, "slice", None), ast.Constant) and (meant := nearly(key, keys)):
        written = [word for source in _sources(cx) for word in _words_in(_nodes(source))]
        if written.count(key) == 1:
            cx.mistake(f"This dict has no key {key!r}. Did you mean {meant!r}? For a new key, give it at the start.")


def _is_always_a_word(node: ast.expr, function: ast.FunctionDef) -> bool:
    """Whether a variable is only ever picked or chosen from a list of words."""
    if not isinstance(node, ast.Name):
        return False
    picked = 0
    for part in nodes_in(function):
        match part:
            case ast.Name(id=node.id, ctx=ast.Store()) | ast.arg(arg=node.id):
                picked -= 1
            case ast.Assign(
                targets=[ast.Name(id=node.id)],
                value=ast.Call(func=ast.Name(id="pick" | "choose"), args=[ast.List(elts=items) | ast.Dict(keys=items)]),
            ):
                picked += all(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in items)
    return picked == 0 and any(
        isinstance(part, ast.Name) and part.id == node.id and isinstance(part.ctx, ast.Store)
        for part in nodes_in(function)
    )


def check_gives_something(cx: Context, node: ast.expr) -> None:
    """For a call that has given None, where a value is needed."""
    match node:
        case ast.Call(func=ast.Name(id=name)) if isinstance(function := cx.module.names.get(name), Function):
            if not any(isinstance(part, ast.Return) and part.value for part in nodes_in(function.tree)):
                cx.node = node
                cx.mistake(f"{name} gives nothing back. End it with return and the value.")
        case ast.Call(func=ast.Attribute(attr="append" | "sort" | "reverse" | "extend" | "insert" | "remove" | "add")):
            cx.node = node
            cx.mistake(f"{ast.unparse(node.func)}() makes its change and gives nothing back. Put it on its own line.")


def check_lambda(cx: Context, kept: ast.Lambda) -> None:
    """A lambda holds the values that its names had when it was made, which in Python it would not."""
    used = read_in(kept.body) - {argument.arg for argument in kept.args.args}
    for part in nodes_in(cx.function.tree):
        if (
            isinstance(part, ast.Name)
            and isinstance(part.ctx, ast.Store)
            and part.id in used
            and part.lineno > kept.lineno
        ):
            cx.node = kept
            cx.mistake(f"This lambda reads {part.id}, which changes later. Write the lambda where it is used.")
