"""How a loop carries a list, a pool or a deck from round to round.

One whose order nothing reads is kept as so many of each item. Any other is kept as the runs of items that it has,
unless those grow in number or may be empty. It is then *packed*: kept as its length and an item for each place.
"""

import re
from math import inf
from typing import Any, Protocol

from sims.compiler.lower import sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.names import Effects
from sims.compiler.lower.operators import counted
from sims.compiler.lower.room import MAX_GROWING, Room
from sims.compiler.lower.text import is_one_of_few
from sims.compiler.lower.values import (
    NOTHING,
    NUMBER,
    Packed,
    Ref,
    Runs,
    Value,
    aligned,
    alternatives,
    capped,
    is_static,
    most_of,
    packed,
    ref_kind,
    refs_in,
    side_by_side,
    size_of,
)
from sims.engine.model.arithmetic.algebra import above, add, all_of
from sims.engine.model.arithmetic.nodes import UNBOUNDED, Interval, Node, Number, bounds_of, hull, kind_of

MAX_COUNTED = 64  # different items of a list that is kept as so many of each
FEW_RECORDS = 10  # that may be moved from place to place only to save states, as each could be in any place


def name_of(place: str) -> str:
    """As the designer knows it. An @ and a number only tell places apart."""
    return re.sub(r"@\d*", "", place)


class Whole(Protocol):
    """The shape of all that a loop carries, as `shapes.Shape` has it."""

    cx: Context
    room: Room
    changed: bool

    @property
    def at_entry(self) -> bool: ...

    def fit_value(self, shape: Value, value: Value, when: Number, place: str, bounds: Interval) -> Value: ...

    def fit_number(self, shape: Any, value: Number, when: Number, place: str, bounds: Interval) -> Any: ...

    def is_moved(self, value: Value) -> bool: ...


class ListShape:
    """Of what is held at one place. `effects` are the loop's."""

    def __init__(self, whole: Whole, place: str, effects: Effects) -> None:
        self._whole, self._cx, self._place, self._grows = whole, whole.cx, place, effects.grows
        self._likely_room = effects.limits.get(name_of(place).rpartition(".")[2], 0)
        self.is_packed = False
        self.has_no_repeats = False  # whether it is now being packed, and no record stands in it twice
        self._length: Number = 0  # once it is packed
        self._items: list[Value] = []
        self._room: Any = None  # the most items that it may have, once that is known
        self._grown = 0  # how often it has needed more runs
        self._item_bounds: Interval = 0, 0  # an item that is not there is 0
        self._widenings = 0  # how often rounds have passed those

    def fit(self, ref: Ref, shape: Any, runs: Runs, when: Number, is_as_before: bool) -> Runs:
        """The shape, widened to hold these runs. It `is_as_before` if it is what the list held before the loop."""
        if ref.unordered and not self.is_packed and self._can_count(runs):
            if is_as_before and self._can_count(shape):
                shape = counted(self._cx, shape)
            return self._runs(shape, counted(self._cx, runs), when, may_pack=False)
        fitted = self._runs(shape, runs, when, may_pack=ref.kind == "list")
        if self.is_packed or not ref.is_ordered_list:
            return fitted
        return capped(fitted, self._most_items(shape, runs, when))

    def _can_count(self, runs: Runs) -> bool:
        """Whether it can be kept as so many of each item."""
        return all(is_one_of_few(self._cx, item, MAX_COUNTED) or self._is_a_card(item) for item, _ in runs)

    def _is_a_card(self, item: Value) -> bool:
        """Whether it is one of some fixed things, such as the records that a deck was made of before the loop."""
        return all(
            ref_kind(one) == "record" and not self._whole.is_moved(one) if isinstance(one, Ref) else is_static(one)
            for one in alternatives(item)
        )

    def _runs(self, shape: Runs | None, runs: Runs, when: Number, may_pack: bool) -> Runs:
        whole, place = self._whole, self._place
        moves = any(whole.is_moved(item) for item, _ in runs)
        if shape is None:
            pairs = [((NOTHING, NOTHING), run) for run in runs]
        else:
            # Before the loop, records that move are not yet in their slots.
            pairs = (side_by_side if moves and whole.at_entry else aligned)(shape, runs)
            self._grown += len(pairs) > len(shape)
        fixed = not moves and all(is_static(item) for item, _ in runs)
        outgrown = self._grown > (50 if not may_pack else 3 if fixed else 1)
        if not (may_pack or fixed) and self._grown > 1:  # a pool or a deck gains items that are not fixed
            whole.room.give_up_trial()
        bounds = self._bounds_on_items(runs) if may_pack else UNBOUNDED
        if self.is_packed or outgrown or (may_pack and not fixed and _has_gaps(runs) and self._is_short(runs)):
            return self._pack(runs, when, bounds)
        fitted = []
        for at, ((item, times), (value, count)) in enumerate(pairs):
            # An item that is not there must not tell states apart.
            there = all_of((when, above(count, 0)))
            same_item = isinstance(value, int | str) and _same_static(item, value)
            name = f"{place}.count({value!r})" if same_item else f"{place}[{at}]"
            if there is not False or item is NOTHING:
                item = whole.fit_value(item, value, there, f"{place}[{at}]", bounds)
            fitted.append((item, self._count(times, count, when, name, counted=not may_pack)))
        return tuple(fitted)

    def _is_short(self, runs: Runs) -> bool:
        """Whether closing its gaps is little work."""
        if sequences.holds_lists_or_records(runs):
            return bool(self._needed(runs) <= FEW_RECORDS)
        return isinstance(runs, Packed) or self._needed(runs) <= MAX_GROWING

    def _bounds_on_items(self, runs: Runs) -> Interval:
        """Cards in a hand keep to the values that they came with, and a deck that takes one back must know those."""
        wider = self._item_bounds
        for item, _ in runs:
            is_whole = isinstance(item, NUMBER) and kind_of(item) == "i"
            wider = hull(wider, bounds_of(item) if is_whole else UNBOUNDED)
        if wider != self._item_bounds:
            self._widenings += not self._whole.at_entry
            self._item_bounds = wider if self._widenings < 3 and wider[1] - wider[0] <= MAX_COUNTED else UNBOUNDED
        return self._item_bounds

    def _count(self, shape: Any, count: Number, when: Number, place: str, counted: bool) -> Any:
        """How many times an item stands in a list. If that is never above 1, it is carried as a yes or no.

        In a list that is `counted`, as a deck is, it stays a whole number, since such counts are added up. One that
        changes in a loop which adds to lists is given no upper bound, as it is likely to grow again.
        """
        small = (shape is NOTHING or bounds_of(shape)[1] <= 1) and bounds_of(count)[1] <= 1
        if not counted and small:
            shape, count = shape if shape is NOTHING or isinstance(shape, Node) else bool(shape), above(count, 0)
        elif counted:
            changes = isinstance(count, Node) and not self._whole.at_entry and not isinstance(shape, Node)
            small, count = small and not (self._grows and changes), add(count, 0)
        return self._whole.fit_number(shape, count, when, place, (0, 1 if small else UNBOUNDED[1]))

    def _needed(self, runs: Runs) -> Any:
        return min(self._cx.facts(size_of(runs))[1], most_of(runs))

    def _room_for(self, runs: Runs, needed: Any, had: int) -> Any:
        room, at_entry = self._whole.room, self._whole.at_entry
        if needed <= had or (not at_entry and room.is_enough()):
            return had
        return room.widened(self._place, had, needed, sequences.holds_lists_or_records(runs), at_entry)

    def _check_room(self, runs: Runs, needed: Any, room: Any, when: Number) -> None:
        if needed > room:
            name = name_of(self._place)
            message = f"{name} grows past {room} items. Give it a limit, or keep a count or a deck in its place."
            self._cx.check(all_of((when, above(size_of(runs), room))), message, kind="size")

    def _most_items(self, shape: Runs | None, runs: Runs, when: Number) -> Any:
        """For a list that is not packed, and so can do without a limit."""
        whole, needed = self._whole, self._needed(runs)
        had = most_of(shape or ()) if self._room is None else self._room
        most = inf if needed == inf and whole.at_entry else self._room_for(runs, needed, had)
        self._room = inf if most < needed and not whole.room.is_enough() else most
        self._check_room(runs, needed, self._room, when)
        whole.changed |= self._room != had
        return self._room

    def _make_room(self, runs: Runs, when: Number) -> Any:
        """Adds the places that a packed list lacks. Gives how many these runs may fill."""
        whole, needed = self._whole, self._needed(runs)
        if needed == inf:
            self._cx.need_values()
        if whole.at_entry:
            needed = whole.room.at_first(name_of(self._place), size_of(runs), needed)
        if not self.is_packed and (self._room in (None, inf) or self._room > needed):
            whole.room.start_again()
            self._room = 0
        room = self._room_for(runs, needed, self._room)
        if room > self._room and not whole.at_entry and self._likely_room <= FEW_RECORDS:
            room = max(room, self._likely_room)  # as in `len(queue) < 8`; it saves following a round for each place
        self._check_room(runs, needed, room, when)
        whole.changed |= room > len(self._items) or not self.is_packed
        self._items = self._items + [NOTHING] * (room - len(self._items))
        self.is_packed, self._room = True, len(self._items)
        return needed

    def _pack(self, runs: Runs, when: Number, bounds: Interval) -> Runs:
        runs, whole, place = sequences.present(runs), self._whole, self._place
        needed, length, steady = self._make_room(runs, when), size_of(runs), _steady(runs)
        items, rest = self._items, runs[steady:] or runs[-1:]
        self.has_no_repeats = _are_distinct(runs)
        for at in range(len(items) if runs else 0):
            if at < needed and (there := all_of((when, above(length, at)))) is not False:
                self._cx.spend(1 if at < steady else len(rest) ** 2 // 8)
                item = runs[at][0] if at < steady else sequences.item_at(rest, at - steady)
                items[at] = whole.fit_value(items[at], item, there, f"{place}[{at}]", bounds)
            elif items[at] is NOTHING:  # a new place is made ready for an item like the last
                items[at] = whole.fit_value(NOTHING, runs[-1][0], False, f"{place}[{at}]", bounds)
        self.has_no_repeats = False
        self._length = whole.fit_number(self._length, length, when, f"len({place})", (0, UNBOUNDED[1]))
        return packed(items, self._length)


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
