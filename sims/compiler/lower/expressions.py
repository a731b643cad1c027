"""Expressions. `evaluate` gives the value of one, and adds the rolls that it makes to the program."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from sims.compiler.lower import access, dicts, neighbours, sequences, slips
from sims.compiler.lower.comprehensions import added_up, generated, rolls_for_each
from sims.compiler.lower.context import Context
from sims.compiler.lower.keeping import as_pool, counted_as_pool
from sims.compiler.lower.names import set_in
from sims.compiler.lower.operators import arithmetic, as_number, compare, no_such, truth
from sims.compiler.lower.text import as_words, text_of
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    Gap,
    Lambda,
    Method,
    OneOf,
    Ref,
    Runs,
    Value,
    Word,
    among,
    called,
    once_each,
    ref_kind,
)
from sims.compiler.lower.words import WORDS
from sims.engine.model.arithmetic.algebra import add, negated, negative
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Node, Number, kind_of
from sims.engine.model.arithmetic.operators import SIGNS, neat
from sims.engine.model.expressions.code import COMPARISONS

_PLAIN = Node, int, float, str, Ref
_GENERATING = ast.GeneratorExp, ast.ListComp
_WORDS = {name: Word(name) for name in WORDS}


def evaluate(cx: Context, node: ast.expr) -> Value:
    if type(node) is ast.Name and isinstance(value := cx.state.variables.get(node.id), _PLAIN):
        cx.node = node
        return value  # half of all expressions
    cx.spend(2)
    return _RULES.get(type(node), _unknown)(cx, node)


def _unknown(cx: Context, node: ast.expr) -> Value:
    cx.node = node
    cx.mistake("This is not something that rules can use.")


def condition(cx: Context, node: ast.expr) -> Any:
    """Whether it holds. `and`, `or` and `not` are followed as tests, so the values of their parts are never joined."""
    if isinstance(node, ast.Compare):
        cx.spend(2)
        holds, cx.node = _comparison(cx, node), node
        return holds
    if isinstance(node, ast.BoolOp):
        return _short_circuit(cx, node, node.values, condition)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return negated(condition(cx, node.operand))
    value = needed(cx, node)
    cx.node = node
    return truth(cx, value)


def needed(cx: Context, node: ast.expr) -> Value:
    """The value of an expression that is sure to be used, and so should not be a call that gives nothing."""
    if (value := evaluate(cx, node)) is None:
        slips.check_gives_something(cx, node)
    return value


def _short_circuit(cx: Context, node: ast.BoolOp, parts: Sequence[ast.expr], read: Callable[..., Value]) -> Value:
    first = read(cx, parts[0])
    if len(parts) == 1:
        return first
    cx.node = parts[0]
    holds, both = truth(cx, first), isinstance(node.op, ast.And)
    if holds is both:
        return _short_circuit(cx, node, parts[1:], read)
    rest = partial(_short_circuit, cx, node, parts[1:], read)
    if isinstance(first, NUMBER) and (both or kind_of(first) == "b"):
        first = not both if kind_of(first) == "b" else 0
    if both:
        return cx.branch(holds, rest, lambda: first)
    return cx.branch(holds, lambda: among(first, lambda option: option is not None), rest)


def _constant(cx: Context, node: ast.Constant) -> Value:
    value, cx.node = node.value, node
    if type(value) is str or (type(value) is int and value <= MAX_NUMBER):
        return value
    if not isinstance(value, int | float | str | None):
        cx.mistake("This is not a value that rules can use.")
    if isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
        cx.mistake(f"A number is at most {MAX_NUMBER:,}.")
    return neat(value)


def _name(cx: Context, node: ast.Name) -> Value:
    name, cx.node = node.id, node
    if name in cx.state.variables:
        return access.defined(cx, cx.state.variables[name], name)
    if (binding := cx.module.names.get(name)) is not None:
        return access.bound_value(cx, binding)
    if name in WORDS:
        return _WORDS[name]
    if name in set_in(cx.function.tree) and cx.module is cx.function.module:
        cx.fail(f"{name} has no value yet.")
    known = [*cx.state.variables, *cx.module.names]
    if len(meant := [one for one in known if one.casefold() == name.casefold()]) == 1:  # as typed in a policy or an aim
        return _name(cx, ast.copy_location(ast.Name(meant[0]), node))
    if name.lower() in ("true", "false"):
        return name.lower() == "true"
    cx.mistake(no_such("There is nothing called", name, [one for one in known if one.isidentifier()]))


def _operator(cx: Context, node: ast.BinOp) -> Value:
    a, b = evaluate(cx, node.left), evaluate(cx, node.right)
    cx.node = node
    if (sign := SIGNS.get(type(node.op))) is None:
        cx.mistake("Rules cannot use this sign. Write and, or, or ** for a power.")
    return arithmetic(cx, sign, a, b)


def _sign(cx: Context, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return condition(cx, node)
    value = evaluate(cx, node.operand)
    cx.node = node
    if isinstance(node.op, ast.Invert):
        cx.mistake("Write not in place of ~.")
    return negative(as_number(cx, value)) if isinstance(node.op, ast.USub) else add(as_number(cx, value), 0)


def _comparison(cx: Context, node: ast.Compare, left: Value = NOTHING, at: int = 0) -> Value:
    left = needed(cx, node.left) if at == 0 else left
    right = needed(cx, node.comparators[at])
    cx.node = node
    test = node.ops[at]
    if isinstance(left, NUMBER) and isinstance(right, NUMBER) and type(test) in COMPARISONS:
        if left in cx.lengths or right in cx.lengths:  # a parameter may say how many places the list needs
            left, right = cx.settled(left), cx.settled(right)
        holds = COMPARISONS[type(test)](left, right)
        holds = neighbours.face_by_face(cx, holds) if cx.ranked else holds
    elif type(left) is type(right) is str and left == right and type(test) in (ast.Eq, ast.NotEq):
        holds = type(test) is ast.Eq
    else:
        written = node.comparators[at - 1] if at else node.left, node.comparators[at]
        slips.check_comparison(cx, test, written, left, right)
        holds = compare(cx, test, left, right)
    if at + 1 == len(node.ops):
        return holds
    return cx.branch(holds, lambda: _comparison(cx, node, right, at + 1), lambda: False)


def _attribute(cx: Context, node: ast.Attribute) -> Value:
    owner = evaluate(cx, node.value)
    cx.node = node
    return access.attribute(cx, owner, node.attr)


def _subscript(cx: Context, node: ast.Subscript) -> Value:
    owner = evaluate(cx, node.value)
    if not isinstance(part := node.slice, ast.Slice):
        key = evaluate(cx, part)
        cx.node = node
        return access.item(cx, owner, key)
    ends = [None if end is None else evaluate(cx, end) for end in (part.lower, part.upper, part.step)]
    cx.node = node
    return _slice(cx, as_words(cx, owner), ends)


def _slice(cx: Context, owner: Value, ends: list[Value]) -> Value:
    if isinstance(owner, OneOf) and any(isinstance(option, str | tuple) for option in owner.options):
        return cx.each(owner, lambda one: _slice(cx, one, ends))
    if ref_kind(owner) in ("deck", "dict"):
        cx.mistake(f"Only a list can be sliced, not {called(owner)}.")
    cut = Ref("list", sequences.sliced(cx, sequences.runs_of(cx, owner), *ends))
    if isinstance(owner, str):
        return cx.each(sequences.as_tuple(cx, cut), lambda letters: text_of(cx, [Gap(one, "word") for one in letters]))
    return sequences.as_tuple(cx, cut) if type(owner) is tuple else cut


def _items(cx: Context, parts: Sequence[ast.expr]) -> Runs:
    runs: Runs = ()
    for starred, some in groupby(parts, lambda part: isinstance(part, ast.Starred)):
        if not starred:
            runs = sequences.joined(cx, runs, once_each([evaluate(cx, part) for part in some]))
            continue
        for part in some:
            assert isinstance(part, ast.Starred)
            items = evaluate(cx, part.value)
            cx.node = part
            more = sequences.runs_of(cx, items)
            runs = runs + more if runs else more
            cx.check_size(len(runs))
    return runs


def _values(cx: Context, parts: Sequence[ast.expr]) -> list[Value]:
    if ast.Starred in map(type, parts):
        return sequences.exactly(cx, Ref("list", _items(cx, parts)))
    return [evaluate(cx, part) for part in parts]


def _tuple(cx: Context, node: ast.Tuple) -> Value:
    if ast.Starred in map(type, node.elts):
        return sequences.as_tuple(cx, Ref("list", _items(cx, node.elts)))
    return sequences.new_tuple(cx, [evaluate(cx, part) for part in node.elts])


def _dict(cx: Context, node: ast.Dict) -> Value:
    pairs: list[tuple[Value, Number]] = []
    for key, part in zip(node.keys, node.values, strict=True):
        if key is None:
            more = evaluate(cx, part)
            cx.node = node
            pairs += sequences.entries_of(cx, more)
            continue
        name = evaluate(cx, key)
        match part:
            case ast.Call(func=ast.Name(id="metric")) if isinstance(name, str):
                _describe(cx, name, part)
        pairs.append(((name, evaluate(cx, part)), 1))
    cx.node = node
    return dicts.new_dict(cx, tuple(pairs))


def _describe(cx: Context, name: str, call: ast.Call) -> None:
    """Notes what `metric(hours, "Hours of work.", better="less")` says."""
    parts = dict(zip(("about", "label"), call.args[1:], strict=False))
    parts |= {one.arg: one.value for one in call.keywords if one.arg and one.arg != "value"}
    about: dict[str, Any] = {}
    for key, part in parts.items():
        value = evaluate(cx, part)
        cx.node = part
        about[key] = tuple(sequences.exactly(cx, value)) if key == "words" else value
        if not all(isinstance(one, str | None) for one in (about[key] if key == "words" else [value])):
            cx.mistake("A metric is described in fixed words, in quotes.")
        if key == "better" and value not in ("more", "less", None):
            cx.mistake('Write better="more" or better="less".')
    cx.described[name] = about


def _f_string(cx: Context, node: ast.JoinedStr) -> Value:
    parts = [_gap(cx, part) if isinstance(part, ast.FormattedValue) else evaluate(cx, part) for part in node.values]
    cx.node = node
    return text_of(cx, parts)


def _gap(cx: Context, part: ast.FormattedValue) -> Gap:
    value = evaluate(cx, part.value)
    style = evaluate(cx, part.format_spec) if part.format_spec else ""
    if not isinstance(style, str):
        cx.mistake("How a number is shown, after the colon, cannot depend on play.")
    name = part.value.id if isinstance(part.value, ast.Name) else getattr(part.value, "attr", "a number")
    return Gap(repr(value) if part.conversion == ord("r") and isinstance(value, str) else value, name, style)


def _call(cx: Context, node: ast.Call) -> Value:
    function = evaluate(cx, node.func)
    first = node.args[0] if node.args else None
    if isinstance(function, Word):
        if isinstance(first, _GENERATING) and len(node.args) == 1 and not node.keywords:
            if function.name == "sum" and rolls_for_each(cx, first):
                return added_up(cx, first)
            is_tested = isinstance(first, ast.ListComp) and isinstance(first.elt, ast.Constant | ast.Name)
            if function.name == "len" and is_tested and rolls_for_each(cx, first):
                return added_up(cx, first, counting=True)
            if function.name in ("any", "all") and isinstance(first, ast.GeneratorExp):
                return WORDS[function.name](cx, Ref("list", generated(cx, first, until=function.name == "any")))
    elif isinstance(function, Method) and first and function.name in ("get", "count"):
        slips.check_sought(cx, first, function.owner)
    thrown = function is _WORDS["sorted"] and as_pool(cx, node)
    args = [thrown] if thrown else _values(cx, node.args)
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = evaluate(cx, keyword.value)
        keywords |= {keyword.arg: value} if keyword.arg else _keywords(cx, value)
    cx.node = node
    return cx.call(function, args, keywords)


def _keywords(cx: Context, settings: Value) -> dict[str, Value]:
    """What `**settings` gives."""
    fields = sequences.fields_of(cx, settings)
    if not all(isinstance(name, str) for name in fields):
        cx.mistake("After **, each key of the dict must be a word.")
    return {name: access.defined(cx, value, name) for name, value in fields.items()}


def _dict_comprehension(cx: Context, node: ast.DictComp) -> Value:
    pairs = generated(cx, node)
    cx.node = node
    return dicts.new_dict(cx, pairs)


_RULES: dict[type, Callable[[Context, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.BinOp: _operator,
    ast.UnaryOp: _sign,
    ast.BoolOp: lambda cx, node: _short_circuit(cx, node, node.values, evaluate),
    ast.Compare: _comparison,
    ast.IfExp: lambda cx, node: cx.branch(
        condition(cx, node.test), partial(evaluate, cx, node.body), partial(evaluate, cx, node.orelse)
    ),
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: _call,
    ast.Tuple: _tuple,
    ast.List: lambda cx, node: Ref("list", _items(cx, node.elts)),
    ast.Dict: _dict,
    ast.JoinedStr: _f_string,
    ast.ListComp: lambda cx, node: counted_as_pool(cx, node) or Ref("list", generated(cx, node)),
    ast.GeneratorExp: lambda cx, node: Ref("list", generated(cx, node)),
    ast.DictComp: _dict_comprehension,
    ast.Lambda: lambda cx, node: Lambda(node, cx.module, dict(cx.state.variables)),
}
