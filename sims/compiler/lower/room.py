"""How many items the lists of a loop are given room for.

Room is added until a round fills no more than it began with, as is so once a test such as `len(row) < 4` holds a list
back. In a loop of few rounds it is added just as it is needed, so that following the loop once for each round shows all
that play can need. Otherwise it is doubled, up to a limit.
"""

import ast
from collections.abc import Mapping
from math import inf
from typing import Any

from sims.compiler.lower.context import Context, NeedsWritingOut
from sims.compiler.lower.sequences import MAX_CHANGING
from sims.engine.model.arithmetic.algebra import conjuncts, linear, margin_of, subtract, terms_of
from sims.engine.model.arithmetic.nodes import Node, Number
from sims.engine.model.arithmetic.rewriting import Substitution

# The room for a list that grows in a loop, unless the rules show that it needs less: of plain items, and of records.
MAX_GROWING, MAX_GROWING_RECORDS = 64, 16
# The most rounds for which room is added as it is needed: of any loop; of one on trial; of one on trial with records.
FEW_ROUNDS, FEW_ON_TRIAL, FEW_WITH_RECORDS = 16, 200, 32
EXACT_ROUNDS = 4  # the same for the first rounds of any loop, since most lists need no more
LONG = 300  # items; a higher limit on a list is most likely the far tail of some dice


class Room:
    """For one loop. A loop that is `on_trial` is written out instead if its lists prove long."""

    def __init__(self, cx: Context, on_trial: ast.AST | None) -> None:
        self.cx, self._on_trial = cx, on_trial
        self._is_outgrown = False  # whether a list has come to its limit
        self._few = FEW_ON_TRIAL if on_trial else FEW_ROUNDS
        self._limits: dict[str, Any] = {}
        self._repeats: Number = inf  # the most rounds after the first
        self._followed = 0  # rounds after which each list got all the room that it needed
        self._is_held = False  # whether a list has been denied room since, as the loop is over by then

    def _has_few_rounds(self) -> bool:
        return self.cx.peek(self._repeats) < self._few

    def is_enough(self) -> bool:
        """Whether there is room for all play, though a round may seem to need more."""
        if self._is_outgrown or not self._has_few_rounds() or self._followed < self.cx.peek(self._repeats):
            return False
        self._is_held = True
        self.cx.settled(self._repeats)
        return True

    def give_up_trial(self) -> None:
        if self._on_trial:
            raise NeedsWritingOut(self._on_trial)

    def start_again(self) -> None:
        """For a list that is packed afresh, so that the rounds so far show nothing about its room."""
        self._followed = 0

    def at_first(self, name: str, length: Number, needed: Any) -> Any:
        """The most items of a list that is to be packed, as the loop begins. Interval analysis may know of a limit."""
        if needed == inf:
            most = self.cx.limits(length, f"The length of {name}", MAX_CHANGING)[1]
            needed = most if most <= LONG else inf
        if needed > MAX_GROWING:
            self.give_up_trial()
        return needed

    def widened(self, place: str, room: int, needed: Any, of_records: bool, at_first: bool) -> Any:
        """For the list at a place, which needs more. It may get less than that."""
        self._few = min(self._few, FEW_WITH_RECORDS) if of_records else self._few
        usual = max(MAX_GROWING_RECORDS if of_records else MAX_GROWING, self._few + 4 if self._on_trial else 0)
        if at_first or place not in self._limits:
            ample = min(2 * needed, MAX_CHANGING) if needed < inf else 0
            self._limits[place] = max(self._limits.get(place, 0), usual, ample)
        limit = self._limits[place]
        if needed > limit:
            self.give_up_trial()
            self._is_outgrown = True
        is_exact = at_first or self._followed < EXACT_ROUNDS or self._has_few_rounds()
        return min(needed if is_exact else max(needed, 2 * room), limit)

    def followed(self, repeats: Number) -> bool:
        """After each round. Whether room was denied too soon, since a wider shape shows that there are more rounds."""
        was_held, self._is_held = self._is_held, False
        self._repeats = repeats
        self._followed += not was_held
        return was_held and self._followed < self.cx.peek(repeats)


def gaps_in(test: Number) -> list[Any]:
    """Whole numbers that are 0 or more while a test holds."""
    parts = conjuncts(test) if isinstance(test, Node) else ()
    return [gap for gap in map(margin_of, parts) if gap is not None]


def most_repeats(cx: Context, again: Number, firsts: Mapping[Any, Number], nexts: Mapping[Any, Number]) -> Number:
    """How often a loop can go round again, if its test reads a count that falls in each round. It is uniform."""
    found: list[Number] = [0 if again is False else inf]
    for gap in gaps_in(again):
        changing = {term: factor for term, factor in terms_of(gap)[0].items() if not cx.is_uniform(term)}
        if not all(term in firsts and term in nexts for term in changing):
            continue
        step = linear((factor, subtract(nexts[term], term)) for term, factor in changing.items())
        if cx.facts(step)[1] <= -1:
            first = Substitution({term: firsts[term] for term in changing})(gap)
            found.append(subtract(first if cx.is_uniform(first) else cx.facts(first)[1], -1))
    return min(found, key=cx.peek)
