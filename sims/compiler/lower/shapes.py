"""The shape of what a loop carries from round to round: its values, with a variable wherever a number changes.

A shape starts as the values before the loop, and is widened until the values after a round fit it. Lists and records
that are made inside the loop have no lasting identity, so each is moved to a *slot* that belongs to the place where it
is held.
"""

from collections.abc import Collection, Container, Iterable
from itertools import chain
from math import inf
from typing import Any, NamedTuple

from sims.compiler.lower import sequences
from sims.compiler.lower.context import Context, State
from sims.compiler.lower.names import read_in
from sims.compiler.lower.operators import counted
from sims.compiler.lower.places import FewPlaces
from sims.compiler.lower.room import MAX_GROWING, Room
from sims.compiler.lower.text import as_words, is_one_of_few
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    UNSET,
    Lambda,
    Method,
    OneOf,
    Packed,
    Ref,
    Runs,
    Span,
    Text,
    Value,
    aligned,
    alternatives,
    capped,
    cases,
    clock,
    is_plain,
    is_static,
    most_of,
    one_of,
    packed,
    ref_kind,
    refs_in,
    side_by_side,
    size_of,
    sort_of,
)
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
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

MAX_COUNTED = 64  # different items of a list that is kept as so many of each
FEW_RECORDS = 10  # that may be moved from place to place only to save states, as each could be in any place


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

    `grows` says whether the loop adds to any list or deck. The `opened` lists stay where they are, but the records that
    only they hold are moved, so that one which has left its list is forgotten.
    """

    def __init__(
        self, cx: Context, names: list[str], others: list[Value], grows: bool, opened: frozenset[Ref], room: Room
    ) -> None:
        self._grows, self._others, self._opened, self.room = grows, others, opened, room
        self.cx, self.entry, self.began = cx, cx.state, next(clock)
        self.variables: dict[str, Value] = dict.fromkeys(names, NOTHING)
        self.heap: dict[Ref, Any] = {}
        self.own: set[Var] = set()
        self.changed = False
        self._movable = self._free_to_move(opened)
        self._slots: dict[tuple[str, str], Ref] = {}
        self._grown: dict[str, int] = {}  # how often the list at a place has needed more runs
        self._packed: dict[str, tuple[Number, list[Value]]] = {}  # lists that are kept as a length and so many items
        self._most: dict[str, Any] = {}  # items in each of the other ordered lists
        self._item_bounds: dict[str, tuple[Interval, int]] = {}  # of each list, and how often rounds have passed them
        self._distinct: set[str] = set()  # the lists, now being fitted, in which nothing stands twice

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
        if not (opened > self._opened and self._free_to_move(opened) > self._movable):
            return frozenset()
        gained = [one for ref in old for one in {*refs_in(self.heap[ref])} - held[ref]]
        return frozenset() if gained and all(one.born < self.began for one in gained) else opened

    def spare(self) -> set[Var]:
        """With the variables of places in a list that no round fills, which may be mentioned all the same."""
        return self.own if self._packed else set()

    def head(self) -> State:
        """The state at the start of a round."""
        return State(self.entry.variables | self.variables, self.entry.heap | self.heap)

    def loosen(self, name: str) -> None:
        """Gives a variable to a number that is likely to change, to save following the loop to find that out."""
        if isinstance(value := self.variables[name], NUMBER) and value not in self.own:
            self.variables[name] = self._new(name, kind_of(value))

    def loosen_fields(self, fields: Collection[str], names: Iterable[str]) -> None:
        """The same for these fields, in the records that these names lead to."""
        records = reachable(self.entry, (self.entry.variables.get(name) for name in names)) if fields else ()
        for ref in sorted(records, key=lambda ref: ref.born):
            if ref.kind == "record" and ref not in self._movable:
                contents, place = self.entry.contents(ref), self._name_of(ref)
                changing = [key for key, value in contents.items() if key in fields and isinstance(value, NUMBER)]
                if changing:
                    self.heap[ref] = contents | {
                        key: self._new(f"{place}.{key}", kind_of(contents[key])) for key in changing
                    }

    def loosen_lists(self, shrinking: Iterable[str], stored: Iterable[str]) -> None:
        """The same for the counts in the lists and decks with the first names, and for the numbers in the others."""
        later = self.entry.copy()
        for name in sorted({*shrinking, *stored}):
            ref = self.entry.variables.get(name)
            if not isinstance(ref, Ref) or ref.frozen or (name in self.variables and ref not in self._movable):
                continue
            contents = later.contents(ref)
            if name in stored and ref.kind == "list" and is_plain(contents):
                later.heap[ref] = tuple((_any_like(item), 1) for item, _ in contents)
            elif name in shrinking and not ref.has_fields and all(is_static(item) for item, _ in contents):
                fewer = tuple((item, Var(name, "i", (0, bounds_of(times)[1]))) for item, times in contents)
                later.heap[ref] = capped(fewer, most_of(contents))
        if later.heap != self.entry.heap:
            self.fit(later)

    def fit(self, state: State) -> dict[Var, Number]:
        """What each variable is in this state. If it does not fit, the shape is widened and `changed` is set."""
        self._state, self.changed = state, False
        self._found: dict[Var, Number] = {}
        self._homes: dict[Ref, list[_Home]] = {}
        # Lists come first, so that a record which a list and a name both hold has its slot in the list.
        for ref in sorted(self._opened, key=lambda ref: ref.born):
            self.heap[ref] = self._contents(ref, self.heap.get(ref), True, self._name_of(ref))
        for ref in state.heap | self.heap:
            if ref.born < self.began and ref not in self._movable and ref not in self._opened:
                shape = self.heap.get(ref, self.entry.contents(ref))
                if ref in self.heap or state.contents(ref) is not shape:
                    self.heap[ref] = self._contents(ref, shape, True, self._name_of(ref))
        for name in sorted(self.variables, key=lambda name: ref_kind(self.entry.variables.get(name)) != "list"):
            self.variables[name] = self._fit(self.variables[name], state.variables.get(name, UNSET), True, name)
        return self._found

    def _name_of(self, ref: Ref) -> str:
        """By a variable that holds it, its own `name`, or its place in a list that a variable holds."""
        held = [pair for frame in (self.entry.variables, *self.cx.callers[::-1]) for pair in frame.items()]
        if ref.has_fields:
            held += [(name, ref) for name in [self.entry.contents(ref).get("name")] if isinstance(name, str)]
        lists = [(name, self.entry.contents(value)) for name, value in held if ref_kind(value) == "list"]
        items = ((f"{name}[{at}]", item) for name, runs in lists for at, (item, _) in enumerate(runs))
        name = next((name for name, value in chain(held, items) if value is ref), f"a {ref.kind}")
        return f"{name}@{ref.born}"

    def _new(self, place: str, kind: Any, bounds: Interval = UNBOUNDED) -> Var:
        # What follows an @ only tells places apart.
        name = "".join(part.lstrip("0123456789") if at else part for at, part in enumerate(place.split("@")))
        variable = Var(name, kind, bounds)
        self.own.add(variable)
        self.changed = True
        return variable

    def _number(self, shape: Any, value: Number, when: Number, place: str, bounds: Interval = UNBOUNDED) -> Any:
        if shape is NOTHING and not (isinstance(value, Node) and self._state is not self.entry):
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

    def _fit(self, shape: Value, value: Value, when: Number, place: str, bounds: Interval = UNBOUNDED) -> Value:
        """`bounds` are for a plain number."""
        if value is NOTHING:
            return shape
        if isinstance(value, NUMBER) and (shape is NOTHING or isinstance(shape, NUMBER)):
            return self._number(shape, value, when, place, bounds)
        self.cx.spend(1)
        if value is not shape and not (self._state is self.entry and shape is NOTHING):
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
        return one_of(self._number(tag, picked, when, place, (0, len(options) - 1)), options)

    def _destinations(self, value: Value, when: Number, place: str) -> list[tuple[Number, Value, Ref | None]]:
        """Where a value goes, and when: to a slot that already holds it, or to this place's slot, or nowhere."""
        if not isinstance(value, Ref) or (value.born < self.began and value not in self._movable):
            return [(True, value, None)]
        found: list[tuple[Number, Value, Ref | None]] = []
        homeless: Any = True
        within = place.rpartition("[")[0] if place.endswith("]") else ""
        for home in self._homes.setdefault(value, []):
            if home.within == within and within in self._distinct:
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
            return self._number(shape, target, when, place)
        elif type(target) is tuple:
            parts = zip((NOTHING,) * len(target) if shape is NOTHING else shape, target, strict=True)
            return tuple(self._fit(part, value, when, f"{place}[{at}]") for at, (part, value) in enumerate(parts))
        elif isinstance(target, Span | Text) and self._state is not self.entry and shape is not target:
            self.cx.mistake(f"{place} cannot hold a range that changes in a loop. Make a list of it, with list(…).")
        return target

    def _contents(self, ref: Ref, shape: Any, when: Number, place: str) -> Any:
        contents = self._state.contents(ref)
        self.cx.spend(len(contents))
        if ref.unordered and place not in self._packed and self._can_count(contents):
            if ref.born < self.began and shape is self.entry.contents(ref) and self._can_count(shape):
                shape = counted(self.cx, shape)  # as it was before the loop
            return self._runs(shape, counted(self.cx, contents), when, place, may_pack=False)
        if not ref.has_fields:
            fitted = self._runs(shape, contents, when, place, may_pack=ref.kind == "list")
            is_counted = not ref.is_ordered_list or place in self._packed
            return fitted if is_counted else capped(fitted, self._most_items(shape, contents, when, place))
        form = "{}.{}" if ref.kind == "record" else "{}[{!r}]"
        start = UNSET if shape else NOTHING
        return {
            key: self._fit(shape.get(key, start), contents.get(key, UNSET), when, form.format(place, key))
            for key in shape | contents
        }

    def _can_count(self, runs: Runs) -> bool:
        """Whether a list whose order nothing reads can be kept as so many of each item."""
        return all(is_one_of_few(self.cx, item, MAX_COUNTED) or self._is_a_card(item) for item, _ in runs)

    def _is_a_card(self, item: Value) -> bool:
        """Whether it is one of some fixed things, such as the records that a deck was made of before the loop."""
        return all(
            ref_kind(one) == "record" and not self._is_moved(one) if isinstance(one, Ref) else is_static(one)
            for one in alternatives(item)
        )

    def _runs(self, shape: Runs | None, runs: Runs, when: Number, place: str, may_pack: bool) -> Runs:
        moves = any(self._is_moved(item) for item, _ in runs)
        if shape is None:
            pairs = [((NOTHING, NOTHING), run) for run in runs]
        else:
            # Before the loop, records that move are not yet in their slots.
            pairs = (side_by_side if moves and self._state is self.entry else aligned)(shape, runs)
            if len(pairs) > len(shape):
                self._grown[place] = self._grown.get(place, 0) + 1
        fixed = not moves and all(is_static(item) for item, _ in runs)
        patience = 50 if not may_pack else 3 if fixed else 1
        outgrown = self._grown.get(place, 0) > patience
        if not (may_pack or fixed) and self._grown.get(place, 0) > 1:  # a pool or a deck gains items that are not fixed
            self.room.give_up_trial()
        bounds = self._bounds_on_items(runs, place) if may_pack else UNBOUNDED
        if place in self._packed or outgrown or (may_pack and not fixed and _has_gaps(runs) and self._is_short(runs)):
            return self._pack(runs, when, place, bounds)
        fitted = []
        for at, ((item, times), (value, count)) in enumerate(pairs):
            # An item that is not there must not tell states apart.
            there = all_of((when, above(count, 0)))
            same_item = isinstance(value, int | str) and _same_static(item, value)
            name = f"{place}.count({value!r})" if same_item else f"{place}[{at}]"
            if there is not False or item is NOTHING:
                item = self._fit(item, value, there, f"{place}[{at}]", bounds)
            fitted.append((item, self._count(times, count, when, name, counted=not may_pack)))
        return tuple(fitted)

    def _is_short(self, runs: Runs) -> bool:
        """Whether closing its gaps is little work."""
        if sequences.holds_lists_or_records(runs):
            return bool(self._needed(runs) <= FEW_RECORDS)
        return isinstance(runs, Packed) or self._needed(runs) <= MAX_GROWING

    def _bounds_on_items(self, runs: Runs, place: str) -> Interval:
        """Cards in a hand keep to the values that they came with, and a deck that takes one back must know those."""
        bounds, widenings = self._item_bounds.get(place, ((0, 0), 0))  # an item that is not there is 0
        wider = bounds
        for item, _ in runs:
            is_whole = isinstance(item, NUMBER) and kind_of(item) == "i"
            wider = hull(wider, bounds_of(item) if is_whole else UNBOUNDED)
        if wider != bounds:
            widenings += self._state is not self.entry
            wider = wider if widenings < 3 and wider[1] - wider[0] <= MAX_COUNTED else UNBOUNDED
            self._item_bounds[place] = wider, widenings
        return wider

    def _count(self, shape: Any, count: Number, when: Number, place: str, counted: bool) -> Any:
        """How many times an item stands in a list. If that is never above 1, it is carried as a yes or no.

        In a list that is `counted`, as a deck is, it stays a whole number, since such counts are added up. One that
        changes in a loop which adds to lists is given no upper bound, as it is likely to grow again.
        """
        small = (shape is NOTHING or bounds_of(shape)[1] <= 1) and bounds_of(count)[1] <= 1
        if not counted and small:
            shape, count = shape if shape is NOTHING or isinstance(shape, Node) else bool(shape), above(count, 0)
        elif counted:
            changes = isinstance(count, Node) and self._state is not self.entry and not isinstance(shape, Node)
            small, count = small and not (self._grows and changes), add(count, 0)
        return self._number(shape, count, when, place, (0, 1 if small else UNBOUNDED[1]))

    def _is_moved(self, value: Value) -> bool:
        return isinstance(value, Ref) and (value.born >= self.began or value in self._movable)

    def _needed(self, runs: Runs) -> Any:
        return min(self.cx.facts(size_of(runs))[1], most_of(runs))

    def _room_for(self, runs: Runs, needed: Any, room: int, place: str) -> Any:
        at_first = self._state is self.entry
        if needed <= room or (not at_first and self.room.is_enough()):
            return room
        return self.room.widened(place, room, needed, sequences.holds_lists_or_records(runs), at_first)

    def _check_room(self, runs: Runs, needed: Any, room: Any, when: Number, place: str) -> None:
        if needed > room:
            name = place.partition("@")[0]
            message = f"{name} grows past {room} items. Give it a limit, or keep a count or a deck in its place."
            self.cx.check(all_of((when, above(size_of(runs), room))), message, kind="size")

    def _most_items(self, shape: Runs | None, runs: Runs, when: Number, place: str) -> Any:
        """For a list that is not packed, and so can do without a limit."""
        before, needed = self._most.get(place, most_of(shape or ())), self._needed(runs)
        most = inf if needed == inf and self._state is self.entry else self._room_for(runs, needed, before, place)
        most = inf if most < needed and not self.room.is_enough() else most
        self._check_room(runs, needed, most, when, place)
        self._most[place] = most
        self.changed |= most != before
        return most

    def _pack(self, runs: Runs, when: Number, place: str, bounds: Interval) -> Runs:
        """Keeps a list as its length and an item for each place."""
        size, items = self._packed.get(place, (0, []))
        runs = sequences.present(runs)
        length, needed = size_of(runs), self._needed(runs)
        if needed == inf:
            self.cx.need_values()
        if self._state is self.entry:
            needed = self.room.at_first(place, length, needed)
        had = len(items) if place in self._packed else self._most.pop(place, inf)
        if place not in self._packed and (had == inf or had > needed):
            self.room.start_again()
            had = 0
        room = self._room_for(runs, needed, had, place)
        if room > len(items):
            items = items + [NOTHING] * (room - len(items))
            self.changed = True
        self._check_room(runs, needed, room, when, place)
        self.changed |= place not in self._packed
        self._distinct |= {place} if _are_distinct(runs) else set()
        steady = _steady(runs)
        rest = runs[steady:] or runs[-1:]
        for at in range(len(items) if runs else 0):
            if at < needed and (there := all_of((when, above(length, at)))) is not False:
                self.cx.spend(1 if at < steady else len(rest) ** 2 // 8)
                item = runs[at][0] if at < steady else sequences.item_at(rest, at - steady)
                items[at] = self._fit(items[at], item, there, f"{place}[{at}]", bounds)
            elif items[at] is NOTHING:  # a new place is made ready for an item like the last
                items[at] = self._fit(NOTHING, runs[-1][0], False, f"{place}[{at}]", bounds)
        self._distinct.discard(place)
        size = self._number(size, length, when, f"len({place})", (0, UNBOUNDED[1]))
        self._packed[place] = size, items
        return packed(items, size)


def _any_like(value: Value) -> Value:
    return Var("", kind_of(value)) if isinstance(value, NUMBER) else value


def _steady(runs: Runs) -> int:
    """How many of the first runs stand at their own places in all play."""
    moving = (at for at, (_, times) in enumerate(runs) if isinstance(times, Node) or times != 1)
    return len(runs) if isinstance(runs, Packed) else next(moving, len(runs))


def _has_gaps(runs: Runs) -> bool:
    """Whether one list could be carried in several ways, by which of its runs are empty. Each would be a state."""
    if isinstance(runs, Packed) or sequences.holds_lists_or_records(runs):
        return isinstance(runs, Packed) or most_of(runs) < len(runs)
    return sum(isinstance(times, Node) for _, times in runs) > 1


def _are_distinct(runs: Runs) -> bool:
    """Whether no list or record can stand in two places of these runs."""
    refs = refs_in(runs)
    return len(set(refs)) == len(refs) and all(bounds_of(times)[1] <= 1 for _, times in runs)


def _same_static(shape: Value, value: Value) -> bool:
    return shape is NOTHING or (is_static(shape) and shape == value)


def _sort(value: Value) -> Any:
    return (tuple, len(value)) if type(value) is tuple else sort_of(value)
