"""The shape of what a loop carries from round to round: its values, with a variable wherever a number changes.

A shape starts as the values before the loop, and is widened until the values after a round fit it. Lists and records
that are made inside the loop have no lasting identity, so each is moved to a *slot* that belongs to the place where it
is held. Each list, pool or deck is fitted by `list_shapes`.
"""

import ast
import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from sims.compiler.lower import dicts
from sims.compiler.lower.context import Context, State
from sims.compiler.lower.list_shapes import FEW_RECORDS, ListShape, name_of
from sims.compiler.lower.names import Effects, changed_lists, read_in
from sims.compiler.lower.places import FewPlaces
from sims.compiler.lower.room import Room
from sims.compiler.lower.text import as_words
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    UNSET,
    Lambda,
    Method,
    OneOf,
    Ref,
    Span,
    Text,
    Value,
    capped,
    cases,
    clock,
    is_plain,
    is_static,
    items_of,
    most_of,
    once_each,
    one_of,
    ref_kind,
    refs_in,
    sort_of,
)
from sims.engine.model.arithmetic.algebra import (
    all_of,
    lookup,
    negated,
    select,
)
from sims.engine.model.arithmetic.nodes import (
    UNBOUNDED,
    Interval,
    Node,
    Number,
    Var,
    bounds_of,
    hull,
    kind_of,
    same,
    widest,
)


def reachable(state: State, values: Iterable[Value], closed: Container[Ref] = ()) -> set[Ref]:
    """Without looking into those that are `closed`."""
    found: set[Ref] = set()
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, Ref):
            if value not in found and not value.frozen:
                found.add(value)
                contents: Any = () if isinstance(value, FewPlaces) or value in closed else state.contents(value)
                waiting += [*contents, *contents.values()] if value.has_fields else [item for item, _ in contents]
        elif isinstance(value, tuple | OneOf):
            waiting += value.options if isinstance(value, OneOf) else value
        elif isinstance(value, Lambda):
            waiting += map(value.variables.get, read_in(value.tree))
        elif isinstance(value, Method):
            waiting.append(value.owner)
    return found


class _Home(NamedTuple):
    """A slot that holds a list or a record, in the play where `holds` does."""

    holds: Number
    slot: Ref
    within: str  # the list of which it is an item


class Shape:
    """`names` are the variables that the loop sets and that are read later; `others` is all else in reach.

    `effects` are the loop's. The `opened` lists stay where they are, but the records that only they hold are moved, so
    that one which has left its list is forgotten.
    """

    def __init__(
        self, cx: Context, names: list[str], others: list[Value], effects: Effects, opened: frozenset[Ref], room: Room
    ) -> None:
        self._effects, self._others, self.opened, self.room = effects, others, opened, room
        self.cx, self.entry, self.began = cx, cx.state, next(clock)
        self.variables: dict[str, Value] = dict.fromkeys(names, NOTHING)
        self.heap: dict[Ref, Any] = {}
        self.own: set[Var] = set()
        self.guesses: set[Var] = set()
        self.changed = False
        self._changing: set[tuple[str, str]] = set()  # lists, each with a field that has changed in one of its records
        self._movable = self._free_to_move(opened)
        self._slots: dict[tuple[str, str], Ref] = {}
        self._lists: dict[str, ListShape] = {}  # by their places

    @property
    def at_entry(self) -> bool:
        """Whether what is being fitted is the state before the loop."""
        return self._state is self.entry

    def _free_to_move(self, opened: frozenset[Ref]) -> set[Ref]:
        entry = self.entry
        held = reachable(entry, [*map(entry.variables.get, self.variables), *opened])
        return held and held - opened - reachable(entry, self._others, opened) - reachable(entry, self.cx.held)

    def to_open(self) -> frozenset[Ref]:
        """The lists to open, if a round has changed others that hold records of their own.

        Records that only pass from list to list are best left where they are: any slot might hold any other's record.
        """
        old = [ref for ref in self.heap if ref.born < self.began and ref.is_ordered_list]
        held = {ref: {*refs_in(self.entry.contents(ref))} for ref in old}
        if sum(map(len, held.values())) > FEW_RECORDS:
            return frozenset()
        opened = frozenset(ref for ref in old if held[ref])
        if not (opened > self.opened and self._free_to_move(opened) > self._movable):
            return frozenset()
        gained = [one for ref in old for one in {*refs_in(self.heap[ref])} - held[ref]]
        return frozenset() if gained and all(one.born < self.began for one in gained) else opened

    def spare(self) -> set[Var]:
        """With the variables of places in a list that no round fills, which may be mentioned all the same."""
        return self.own if any(one.is_packed for one in self._lists.values()) else set()

    def head(self) -> State:
        """The state at the start of a round."""
        return State(self.entry.variables | self.variables, self.entry.heap | self.heap)

    def loosen(self, name: str) -> None:
        """Gives a variable to a number that is likely to change, to save following the loop to find that out."""
        if isinstance(value := self.variables[name], NUMBER) and value not in self.own:
            self.variables[name] = self._new(name, kind_of(value))

    def loosen_parts(self, loop: ast.AST, boldly: bool) -> None:
        """The same for the counts, items and fields that the text of the loop shows it to change.

        `boldly`, also for all numbers in the boards and dicts of which it sets any. Those variables are the `guesses`.
        """
        entry, effects, (shrinking, stored) = self.entry, self._effects, changed_lists(loop)
        held = reachable(entry, map(entry.variables.get, read_in(loop))) if effects.fields or effects.filled else ()
        records = sorted((ref for ref in held if ref.kind == "record"), key=lambda ref: ref.born)
        named = {name: ref for name in sorted({*shrinking, *stored}) if (ref := self._steady_holding(name))}
        later = entry.copy()
        for name, ref in named.items():
            contents = later.contents(ref)
            if stored.get(name) and ref.kind == "list" and is_plain(contents):
                later.heap[ref] = once_each(map(_any_like, items_of(contents)))
            elif name in shrinking and not ref.has_fields and all(is_static(item) for item, _ in contents):
                fewer = tuple((item, Var(name, "i", (0, bounds_of(times)[1]))) for item, times in contents)
                later.heap[ref] = capped(fewer, most_of(contents))
        if later.heap != entry.heap:
            self.fit(later)
        if boldly:
            fields = effects.filled - effects.fields
            wholes = [value for ref in records for key, value in entry.contents(ref).items() if key in fields]
            self._guess(later, [*(ref for name, ref in named.items() if name in stored), *wholes])
        for ref in records:
            contents = entry.contents(ref)
            changing = [key for key, value in contents.items() if key in effects.fields and isinstance(value, NUMBER)]
            if changing and ref not in self._movable:
                place = self._name_of(ref)
                loose = {key: self._new(f"{place}.{key}", kind_of(contents[key])) for key in changing}
                self.heap[ref] = contents | loose

    def _steady_holding(self, name: str) -> Ref | None:
        """The list, deck or dict that a name holds before the loop, if play may change it there."""
        ref = self.entry.variables.get(name)
        is_steady = isinstance(ref, Ref) and not ref.frozen and (name not in self.variables or ref in self._movable)
        return ref if is_steady else None

    def _guess(self, later: State, wholes: list[Value]) -> None:
        """Loosens each number in these lists and dicts, and in their rows."""
        before, known, seen = dict(later.heap), set(self.own), set[Ref]()
        for whole in wholes:
            if isinstance(whole, Ref) and not whole.frozen and whole not in seen:
                seen.add(whole)
                contents = later.contents(whole)
                if whole.kind == "dict":
                    items = list((fields := dicts.fields(contents)).values())
                    loose = contents | dict(zip(fields, map(_any_like, items), strict=True))
                elif whole.kind == "list" and is_plain(contents):
                    loose = once_each(map(_any_like, items := items_of(contents)))
                else:
                    continue
                wholes += items
                later.heap |= {whole: loose} if loose != contents else {}
        if later.heap != before:
            self.fit(later)
            self.guesses = self.own - known

    def fit(self, state: State) -> dict[Var, Number]:
        """What each variable is in this state. If it does not fit, the shape is widened and `changed` is set."""
        self._state, self.changed = state, False
        self._found: dict[Var, Number] = {}
        self._homes: dict[Ref, list[_Home]] = {}
        # Lists come first, so that a record which a list and a name both hold has its slot in the list.
        for ref in sorted(self.opened, key=lambda ref: ref.born):
            self.heap[ref] = self._contents(ref, self.heap.get(ref), True, self._name_of(ref))
        for ref in state.heap | self.heap:
            if ref.born < self.began and ref not in self._movable and ref not in self.opened:
                shape = self.heap.get(ref, self.entry.contents(ref))
                if ref in self.heap or state.contents(ref) is not shape:
                    self.heap[ref] = self._contents(ref, shape, True, self._name_of(ref))
        for name in sorted(self.variables, key=lambda name: ref_kind(self.entry.variables.get(name)) != "list"):
            self.variables[name] = self.fit_value(self.variables[name], state.variables.get(name, UNSET), True, name)
        return self._found

    def _name_of(self, ref: Ref) -> str:
        """By a variable that holds it, its own `name`, or its place in a list or a record that a variable holds."""
        held = [pair for frame in (self.entry.variables, *self.cx.callers[::-1]) for pair in frame.items()]
        if ref.has_fields:
            held += [(name, ref) for name in [self.entry.contents(ref).get("name")] if isinstance(name, str)]
        name = next((name for name, value in chain(held, self._parts_of(held)) if value is ref), f"a {ref.kind}")
        return f"{name}@{ref.born}"

    def _parts_of(self, held: list[tuple[str, Value]]) -> Iterator[tuple[str, Value]]:
        """The items of those that are lists, and then the fields of those, and of these, that are records."""
        lists = [(name, self.entry.contents(value)) for name, value in held if ref_kind(value) == "list"]
        items = [(f"{name}[{at}]", item) for name, runs in lists for at, (item, _) in enumerate(runs)]
        yield from items
        for name, record in (pair for pair in (*held, *items) if ref_kind(pair[1]) == "record"):
            yield from ((f"{name}.{key}", value) for key, value in self.entry.contents(record).items())

    def _new(self, place: str, kind: Any, bounds: Interval = UNBOUNDED) -> Var:
        variable = Var(name_of(place), kind, bounds)
        self.own.add(variable)
        self.changed = True
        return variable

    def fit_number(self, shape: Any, value: Number, when: Number, place: str, bounds: Interval = UNBOUNDED) -> Any:
        if shape is NOTHING and not (isinstance(value, Node) and not self.at_entry):
            self.changed = True
            return value
        if shape not in self.own:
            if shape is not NOTHING and same(shape, value):
                return shape
            shape = self._new(place, kind_of(value) if shape is NOTHING else widest((shape, value)), bounds)
        elif widest((shape, value)) != shape.kind or (shape.kind != "b" and hull(shape.bounds, bounds) != shape.bounds):
            shape = self._new(place, widest((shape, value)), bounds)
        self._found[shape] = select(when, value, self._found.get(shape, False if shape.kind == "b" else 0))
        return shape

    def fit_value(self, shape: Value, value: Value, when: Number, place: str, bounds: Interval = UNBOUNDED) -> Value:
        """`bounds` are for a plain number."""
        if value is NOTHING:
            return shape
        if isinstance(value, NUMBER) and (shape is NOTHING or isinstance(shape, NUMBER)):
            return self.fit_number(shape, value, when, place, bounds)
        self.cx.spend(1)
        if value is not shape and not (self.at_entry and shape is NOTHING):
            value = as_words(self.cx, value)
        tag: Any
        if isinstance(shape, OneOf):
            tag, options = shape.tag, list(shape.options)
        else:
            tag, options = (NOTHING, []) if shape is NOTHING else (0, [shape])
        places = {_sort(option): at for at, option in enumerate(options)}
        picked: Any = 0
        moved: list[int] = []
        each = cases(value)
        for test, one in each:
            for there, target, source in self._destinations(one, all_of((when, test)), place):
                at = places.setdefault(_sort(target), len(options))
                if at == len(options):
                    options.append(NOTHING)
                    self.changed = True
                options[at] = self._option(options[at], target, source, all_of((when, test, there)), place)
                picked = select(all_of((test, there)), at, picked) if moved else at
                moved.append(at)
        if isinstance(value, OneOf) and len(moved) == len(each) == len(value.options):
            picked = lookup(value.tag, moved)
        if len(options) == 1:
            return options[0]
        return one_of(self.fit_number(tag, picked, when, place, (0, len(options) - 1)), options)

    def _destinations(self, value: Value, when: Number, place: str) -> list[tuple[Number, Value, Ref | None]]:
        """Where a value goes, and when: to a slot that already holds it, or to this place's slot, or nowhere."""
        if not isinstance(value, Ref) or (value.born < self.began and value not in self._movable):
            return [(True, value, None)]
        found: list[tuple[Number, Value, Ref | None]] = []
        homeless: Any = True
        within = place.rpartition("[")[0] if place.endswith("]") else ""
        for home in self._homes.setdefault(value, []):
            if home.within == within and within in self._lists and self._lists[within].has_no_repeats:
                continue
            if all_of((when, there := all_of((homeless, home.holds)))) is not False:
                found.append((there, home.slot, None))
            homeless = all_of((homeless, negated(home.holds)))
        if all_of((when, homeless)) is not False or not found:
            slot = self._slots.setdefault((place, value.kind), Ref(value.kind, {} if value.has_fields else ()))
            slot.unordered = value.unordered
            self._homes[value].append(_Home(all_of((when, homeless)), slot, within))
            found.append((homeless, slot, value))
        return found

    def _option(self, shape: Value, target: Value, source: Ref | None, when: Number, place: str) -> Value:
        if source is not None:
            contents = self.heap.get(target, {} if target.has_fields else None)
            # One name may hold a pool and then a list, which must not share their places.
            own = place + {"pool": "@1", "deck": "@2"}.get(source.kind, "")
            self.heap[target] = self._contents(source, contents, when, own)
        elif isinstance(target, NUMBER):
            return self.fit_number(shape, target, when, place)
        elif type(target) is tuple:
            parts = zip((NOTHING,) * len(target) if shape is NOTHING else shape, target, strict=True)
            return tuple(self.fit_value(part, value, when, f"{place}[{at}]") for at, (part, value) in enumerate(parts))
        elif isinstance(target, Span | Text) and not self.at_entry and shape is not target:
            self.cx.mistake(
                f"{name_of(place)} cannot hold a range that changes in a loop. Make a list of it, with list(…)."
            )
        return target

    def _contents(self, ref: Ref, shape: Any, when: Number, place: str) -> Any:
        contents = self._state.contents(ref)
        self.cx.spend(len(contents))
        if not ref.has_fields:
            own = self._lists[place] = self._lists.get(place) or ListShape(self, place, self._effects)
            is_as_before = ref.born < self.began and shape is self.entry.contents(ref)
            return own.fit(ref, shape, contents, when, is_as_before)
        form = "{}.{}" if ref.kind == "record" else "{}[{!r}]"
        start = UNSET if shape else NOTHING
        family = re.sub(r"\[\d+]$", "", place)  # the records of one list
        if not shape and not self.at_entry:  # a new slot, whose fields will change as those of the others do
            contents = contents | {key: _any_like(contents[key]) for key in contents if (family, key) in self._changing}
        fitted = {
            key: self.fit_value(shape.get(key, start), contents.get(key, UNSET), when, form.format(place, key))
            for key in shape | contents
        }
        if family != place and not self.at_entry:
            self._changing |= {(family, key) for key in self._effects.fields & fitted.keys() if fitted[key] in self.own}
        return fitted

    def is_moved(self, value: Value) -> bool:
        """Whether it is a list or a record that is carried in a slot."""
        return isinstance(value, Ref) and (value.born >= self.began or value in self._movable)


def _any_like(value: Value) -> Value:
    return Var("", kind_of(value)) if isinstance(value, NUMBER) else value


def _sort(value: Value) -> Any:
    return (tuple, len(value)) if type(value) is tuple else sort_of(value)
