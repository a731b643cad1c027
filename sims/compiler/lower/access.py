"""Reading and changing the parts of a value: `hero.hp`, `party[turn]`, `encounters[roll("d12")]`."""

import ast
from collections.abc import Mapping
from math import inf, isinf
from typing import Any

from sims.compiler.bindings import Binding, Constant, Formula, Module, Row, Table
from sims.compiler.lower import dicts, sequences, slips
from sims.compiler.lower.context import Context, State
from sims.compiler.lower.operators import equals, no_such
from sims.compiler.lower.places import FewPlaces
from sims.compiler.lower.sequences import runs_of
from sims.compiler.lower.text import as_words, is_text
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    UNSET,
    Method,
    OneOf,
    Ref,
    Runs,
    Span,
    Value,
    called,
    gather,
    is_plain,
    is_set,
    is_static,
    items_of,
    join,
    once_each,
    ref_kind,
    when_set,
)
from sims.engine.model.arithmetic.algebra import above, add, all_of, any_of, at_least, lookup, multiply, negated, total
from sims.engine.model.arithmetic.nodes import Node, Number
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.ranges import Ranges
from sims.errors import OddsmithError

METHODS = {
    "list": ("append", "remove", "count", "pop", "index", "extend", "insert", "sort", "reverse", "copy"),
    "deck": ("draw", "add", "count", "remove", "copy"),
    "dict": ("get", "items", "keys", "values", "copy"),
}
METHODS["pool"] = METHODS["list"]
FEW_KEYS, MAX_GAP = 8, 50  # of a dict, which are tried one by one; between its keys on average, for a table of them


_SIMPLE = Node, int, str


def from_data(data: Any) -> Value:
    """A parameter's value as the rules see it."""
    if isinstance(data, _SIMPLE):
        return data
    if isinstance(data, list):
        return Ref("list", once_each(map(from_data, data)))
    if isinstance(data, dict):
        return Ref("dict", {key: from_data(item) for key, item in data.items()})
    return tuple(map(from_data, data)) if isinstance(data, tuple) else neat(data)


def bound_value(cx: Context, binding: Binding) -> Value:
    """What a name at the top of a file stands for."""
    if isinstance(binding, Constant):
        return from_data(cx.parameter(binding.key))
    if not isinstance(binding, Formula):
        return binding
    if binding not in cx.formulas:
        cx.formulas[binding] = value = formula_value(cx, binding)
        _freeze(value)
    return cx.formulas[binding]


def formula_value(cx: Context, formula: Formula) -> Value:
    """Worked out apart from play, as it is the same everywhere."""
    before = cx.state, cx.module, cx.node, cx.facts
    cx.state, cx.module, cx.facts = State({}, {}), formula.module, Ranges()
    try:
        value = cx.evaluate(formula.tree)
        for ref, contents in cx.state.heap.items():
            ref.initial = contents
    finally:
        cx.state, cx.module, cx.node, cx.facts = before
    return value


def _freeze(value: Value) -> None:
    if isinstance(value, Ref) and not value.frozen:
        value.frozen, value.born = True, -value.born  # older than any branch or loop
        for part in value.initial.values() if value.has_fields else items_of(value.initial):
            if not isinstance(part, _SIMPLE):
                _freeze(part)
    elif isinstance(value, tuple | OneOf):
        for part in value.options if isinstance(value, OneOf) else value:
            _freeze(part)


def cell(cx: Context, row: Row, column: str) -> Value:
    found = row.cells[column]
    return from_data(cx.parameter(found)) if isinstance(found, str) else bound_value(cx, found)


def fields_of_row(cx: Context, row: Row) -> dict[str, Value]:
    return {"name": row.name} | {column: cell(cx, row, column) for column in row.cells}


def defined(cx: Context, value: Value, name: str) -> Value:
    """A value that may not have been set on every way here."""
    if value is UNSET:
        cx.fail(f"{name} has no value yet.")
    if isinstance(value, OneOf):
        cx.check(
            negated(is_set(value)), f"{name} has no value yet. Give it one before the if or the loop that sets it."
        )
        return cx.narrowed(when_set(value))
    return value


def _has(cx: Context, value: Value, name: str) -> bool:
    if isinstance(value, Row):
        return name in value.cells or name == "name"
    return isinstance(value, Ref) and value.kind == "record" and name in cx.state.contents(value)


def attribute(cx: Context, value: Value, name: str) -> Value:
    if type(value) is Ref and value.kind == "record" and name in (fields := cx.state.contents(value)):
        return defined(cx, fields[name], name)
    if isinstance(value, OneOf):
        if all(_has(cx, option, name) for option in value.options):
            cx.spend(len(value.options))
            return defined(cx, gather(value.tag, [_field(cx, option, name) for option in value.options]), name)
        if any(isinstance(option, Ref) and name in METHODS.get(option.kind, ()) for option in value.options):
            return Method(value, name)
        if not any(_has(cx, option, name) for option in value.options):
            found = attribute(cx, next(one for one in value.options if one is not None), name)
            if isinstance(found, Method):
                return Method(value, name)
        return cx.each(value, lambda one: attribute(cx, one, name))
    if _has(cx, value, name):
        return defined(cx, _field(cx, value, name), name)
    if isinstance(value, Module):
        if name not in value.names:
            cx.mistake(no_such("This game has nothing called", name, list(value.names)))
        return bound_value(cx, value.names[name])
    if isinstance(value, Row):
        cx.mistake(no_such(f"{value.table} has no column", name, list(value.cells)))
    if isinstance(value, Ref) and value.kind == "record":
        stop = cx.fail if slips.is_set_somewhere(cx, name) else cx.mistake
        stop(no_such("This record has no field", name, list(cx.state.contents(value))))
    fixed = isinstance(value, tuple | Span) or is_text(value)
    methods = ("count", "index") if fixed else METHODS.get(ref_kind(value), ())
    if name not in methods:
        hint = f' Write ["{name}"] to read a dict.' if ref_kind(value) == "dict" else ""
        cx.mistake(no_such(f"{called(value).capitalize()} has nothing called", name, list(methods)) + hint)
    return Method(value, name)


def _field(cx: Context, value: Row | Ref, name: str) -> Value:
    if isinstance(value, Ref):
        return cx.state.contents(value)[name]
    return cell(cx, value, name) if name in value.cells else value.name


def set_attribute(cx: Context, owner: Value, name: str, value: Value) -> None:
    """For one record, not one of several."""
    if isinstance(owner, Row):
        cx.mistake("A row of a table cannot change. Make a record of it first, as in me = record(hero).")
    if not (isinstance(owner, Ref) and owner.kind == "record"):
        cx.mistake(f"Only a record has fields to set, not {called(owner)}.")
    fields = cx.state.contents(owner)
    if name not in fields and (meant := slips.nearly(name, fields)) and not slips.is_read_somewhere(cx, name):
        cx.mistake(f"This record has no field {name!r}. Did you mean {meant}? For a new field, give it in record(…).")
    cx.store(owner, fields | {name: value})


def item(cx: Context, value: Value, key: Value) -> Value:
    if isinstance(value, OneOf):
        if isinstance(key, int) and all(type(one) is tuple and -len(one) <= key < len(one) for one in value.options):
            return gather(value.tag, [option[key] for option in value.options])
        if any(isinstance(option, Table | Row) or ref_kind(option) in ("dict", "record") for option in value.options):
            return cx.each(value, lambda one: item(cx, one, key))
        if isinstance(key, Node) and (rows := _grid(cx, value)):
            place = add(multiply(value.tag, len(rows[0])), sequences.checked_index(cx, rows[0], key))
            return gather(place, [square for row in rows for square, _ in row])
    if isinstance(value, Table):
        return cx.each(as_words(cx, key), lambda one: _row(cx, value, one))
    if isinstance(value, Ref) and value.kind == "dict":
        return _looked_up(cx, value, key)
    if isinstance(value, Row) or ref_kind(value) == "record":
        cx.mistake(f"Write a dot to read {called(value)}, as in hero.hp.")
    if ref_kind(value) == "deck":
        cx.mistake("A deck is shuffled, so its cards have no places. Write .draw() to take one.")
    if isinstance(value, Span):
        index = sequences.checked_index(cx, ((None, value.size),), key)
        return add(value.start, multiply(index, value.step))
    if isinstance(value, FewPlaces):
        place = cx.settled(sequences.whole(cx, key, "An index"))
        sequences.checked_index(cx, ((None, value.size),), place)
        return value.at(place)
    runs = sequences.present(runs_of(cx, value))
    return sequences.item_in(cx, runs, sequences.checked_index(cx, runs, key))


def _grid(cx: Context, row: OneOf) -> list[Runs]:
    """All that a row may be, if they are of one length and hold only what never changes, as those of a board do."""
    if not all(type(one) in (str, tuple) or (type(one) is Ref and one.kind == "list") for one in row.options):
        return []
    rows = [runs_of(cx, one) for one in row.options]
    is_even = all(len(one) == len(rows[0]) > 0 and is_plain(one) for one in rows)
    return rows if is_even and all(map(is_static, {square for one in rows for square, _ in one})) else []


def _looked_up(cx: Context, ref: Ref, key: Value) -> Value:
    found, known = entry(cx, ref, key), list(sequences.fields_of(cx, ref))
    if found is UNSET and is_static(key):
        misspelt = isinstance(key, str) and isinstance(getattr(cx.node, "slice", None), ast.Constant)
        stop = cx.mistake if misspelt and not slips.is_set_somewhere(cx, key) else cx.fail
        stop(no_such("This dict has no key", key if isinstance(key, str | int | float | tuple) else called(key), known))
    cx.check(negated(is_set(found)), "This dict has no such key.", showing={"the key": key})
    return cx.narrowed(when_set(found))


def entry(cx: Context, ref: Ref, key: Value) -> Value:
    """What a dict holds for a key: `UNSET` where it holds nothing."""
    fields, key = sequences.fields_of(cx, ref), as_words(cx, key)
    if is_static(key):
        return fields.get(key, UNSET)
    if isinstance(key, OneOf) and all(map(is_static, key.options)):
        return gather(key.tag, [fields.get(option, UNSET) for option in key.options])
    if isinstance(key, Node) and key.kind == "i" and _is_like_a_list(fields):
        # A look-up takes the nearest end of its table, so there is an empty place at each.
        keys = range(min(fields) - 1, max(fields) + 2)
        place = add(key, -keys.start)
        values = gather(place, [fields.get(one, NOTHING) for one in keys])
        return join(cx.facts.decided(lookup(place, [one in fields for one in keys])), values, UNSET)
    found = UNSET
    for name, value in reversed(fields.items()):
        found = join(cx.facts.decided(equals(cx, key, name)), value, found)
    return found


def _is_like_a_list(fields: Mapping[Any, Value]) -> bool:
    """Whether its keys are many whole numbers near one another, and its values are fixed: all numbers, or none."""
    if len(fields) <= FEW_KEYS or set(map(type, fields)) != {int} or max(fields) - min(fields) > MAX_GAP * len(fields):
        return False
    values = fields.values()
    return all(map(is_static, values)) and len({isinstance(value, NUMBER) for value in values}) == 1


def _row(cx: Context, table: Table, key: Value) -> Value:
    key = cx.settled(key) if isinstance(key, NUMBER) else key
    if not isinstance(key, str) and not (isinstance(key, NUMBER) and table.ranges):
        example = f'{table.name}["{next(iter(table.rows))}"]'
        cx.mistake(f"{called(key).capitalize()} cannot find a row of {table.name}. Use a row's name, as in {example}.")
    if not isinstance(key, Node) or not table.ranges:
        try:
            return table.row(key)
        except OddsmithError as error:
            cx.fail(str(error))
    spans = table.ranges
    low, high = cx.facts(key)
    within: Number = all_of(
        (spans[0][0] == -inf or at_least(key, spans[0][0]), spans[-1][1] == inf or at_least(spans[-1][1], key))
    )
    if key.kind == "f":
        within = any_of(all_of((at_least(key, first), at_least(last, key))) for first, last, _ in spans)
    message = f"{table.name} has no row for this number. Its rows go from {spans[0][2]} to {spans[-1][2]}."
    cx.check(negated(within), message, showing={"the number": key})
    starts = [first for first, _, _ in spans[1:]]
    if key.kind != "f" and len(starts) > 2 and high - low <= 1000:
        places = [sum(number >= start for start in starts) for number in range(low, high + 1)]
        place = lookup(add(key, -low), places)
    else:
        place = total(negated(above(start, key)) for start in starts)
    return gather(place, [table.rows[name] for _, _, name in spans])


def set_item(cx: Context, owner: Value, key: Value, value: Value, is_there: bool = False) -> None:
    """For one list or dict, not one of several. A key that has just been read `is_there`, so it is not a new one."""
    if not isinstance(owner, Ref) or owner.kind in ("record", "deck"):
        cx.mistake(f"The items of {called(owner)} cannot be set.")
    contents = cx.state.contents(owner)
    if owner.kind != "dict":
        index = sequences.checked_index(cx, contents, key)
        cx.store(owner, sequences.replaced(sequences.one_by_one(cx, contents), index, value))
    elif _may_add_keys(cx, contents, key := cx.settled(key) if isinstance(key, Node) else as_words(cx, key)):
        cx.store(owner, dicts.with_entry(cx, contents, key, value, is_there=is_there))
    else:
        tests = {name: equals(cx, key, name) for name in contents}
        cx.check(negated(any_of(tests.values())), "This dict has no such key. Give it each of its keys at the start.")
        cx.store(owner, {name: join(tests[name], value, old) for name, old in contents.items()})


def _may_add_keys(cx: Context, contents: dict[Any, Value], key: Value) -> bool:
    """A dict that was made with its keys keeps to them if the key can be any number at all."""
    if isinstance(key, str) and key not in contents:
        slips.check_new_key(cx, key, contents)
    if not isinstance(key, Node) or not contents or len(dicts.fields(contents)) < len(contents):
        return True
    low, high = cx.facts(key)
    return not isinf(high - low)
