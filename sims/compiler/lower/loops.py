"""`while` and `for`. A loop is written out if that is short or needs no dice; otherwise it becomes a `Loop`."""

import ast
from collections.abc import Callable, Collection
from functools import partial
from math import inf
from typing import Any

from sims.compiler.lower import sequences
from sims.compiler.lower.context import Branch, Context, DeadEnd
from sims.compiler.lower.names import Effects, are_whole_lines, effects_of
from sims.compiler.lower.room import Room, gaps_in, most_repeats
from sims.compiler.lower.shapes import Shape
from sims.compiler.lower.values import NOTHING, NUMBER, OneOf, Ref, Runs, Span, Value, most_of, packed, size_of, within
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    all_of,
    at_least,
    equal,
    multiply,
    negated,
    subtract,
)
from sims.engine.model.arithmetic.nodes import Node, Number, Var, by_age, same
from sims.engine.model.arithmetic.rewriting import assuming
from sims.engine.model.program import Carried, Loop
from sims.engine.model.ranges import Ranges

_HOLDING = Ref, OneOf, tuple
MAX_SILENT = 10_000  # rounds of a loop in which nothing is left to chance
MAX_WIDENINGS = 250  # a list may gain one place at a time
MAX_NESTED = 8
# The most rounds of a `for` loop that are written out: any loop; one inside another; one that builds a list; one with
# no dice.
FEW, FEW_INSIDE, FEW_BUILDING, FEW_SILENT = 3, 8, 200, 1000
FEW_UNCERTAIN = 16  # the same for a `while` loop that builds a list without dice, and whose length depends on play


class Rounds:
    """One loop. `sets` are the names that its body assigns, and `live` those that may be read once a round begins.

    `plays` says whether it may roll or choose, and `likely` are the names that will surely change.
    """

    def __init__(
        self, cx: Context, node: ast.AST, sets: Collection[str], live: Collection[str], plays: bool, likely: list[str]
    ) -> None:
        self.cx, self.node, self.plays = cx, node, plays
        self.sets, self.live, self.likely = set(sets), set(live), likely
        self.is_on_trial = False  # whether it is to be written out after all if a list outgrows its room

    def _unless_broken(self, run: Callable[[], Value]) -> Value:
        def going_on() -> Value:
            self.cx.state.broke = self.cx.state.stopped = self.cx.state.returned = False
            return run()

        return self.cx.branch(self.cx.state.broke, lambda: NOTHING, going_on)

    def _round(self, body: Callable[[], Any]) -> None:
        body()
        self.cx.state.stopped = self.cx.state.broke

    def finish(self, otherwise: Callable[[], Any] | None = None) -> None:
        """`break` reaches no further than its loop."""
        state = self.cx.state
        broke = state.broke
        state.broke = state.stopped = state.returned
        if otherwise:
            self.cx.branch(broke, lambda: NOTHING, otherwise)

    def while_loop(self, test: Callable[[], Number], body: Callable[[], Any], test_is_plain: bool, few: float) -> None:
        """Uncertain rounds are written out while the test has at most a `few` steps to go, and fewer each time."""
        cx = self.cx

        def written_out(few: float) -> None:
            self._round(body)
            self._unless_broken(partial(self.while_loop, test, body, test_is_plain, few))

        for rounds in range(MAX_SILENT + 1):
            holds = cx.facts.decided(test())
            # Each round that rests on an open parameter would tie the program to it a little more.
            holds = cx.decided(holds) if rounds < FEW_INSIDE else holds
            if holds is False:
                return
            if few > 0 and isinstance(holds, Node) and (steps := _steps_to_go(cx.facts, holds)) <= few:
                cx.branch(holds, partial(written_out, steps - 1))
                return
            if self.plays or isinstance(holds, Node):
                cx.branch(holds, partial(self._repeat, body, test, test if test_is_plain else None))
                return
            cx.spend(1)
            self._round(body)
            if cx.state.broke is not False:
                if cx.state.broke is not True:
                    self._unless_broken(lambda: cx.branch(test(), partial(self._repeat, body, test, None)))
                return
        cx.node = self.node
        cx.fail(f"This loop goes round more than {MAX_SILENT:,} times without a roll, so it may never end.")

    def for_loop(self, items: Value, each: Callable[[Value], Any], name: str | None, builds: bool) -> None:
        """`name` is that of the loop's variable, if anything reads it."""
        cx = self.cx
        if isinstance(items, Span):
            self._count(items, each, name, builds)
            return
        cx.held.append(items)
        first, node = sequences.runs_of(cx, items), cx.node
        runs = sequences.singly(cx, first) if builds else first
        if self.plays and sequences.holds_lists_or_records(runs) and 2 * (most := most_of(runs)) <= len(runs):
            # As in `for foe in queue[:2]`: a round for each place is less than one for each record that may be there.
            runs = packed([sequences.item_at(runs, at) for at in range(most)], size_of(runs))
        place: Number = 0  # of the first item of the next run
        changed = False

        def now() -> Runs:
            cx.node = node
            return sequences.runs_of(cx, items.view() if items.view else items)

        for item, times in runs:
            if cx.state.broke is True:
                break
            if changed:
                run = partial(
                    self._count, Span(place, 1, times), lambda at: each(sequences.item_at(now(), at)), "place"
                )
            else:
                run = partial(self._count, Span(0, 1, times), partial(_with_item, each, item), None)
            with cx.going_through(first if isinstance(times, Node) and not isinstance(item, NUMBER) else ()):
                self._unless_broken(run)
            place = add(place, times)
            if isinstance(items, Ref) and items.kind != "deck" and cx.state.broke is not True:
                changed |= self._has_changed(first, now())
        cx.held.pop()

    def _has_changed(self, first: Runs, now: Runs) -> bool:
        """Whether the list that the loop goes through has other items. If the loop goes on, its length must be kept."""
        cx = self.cx
        if now is first or _same_runs(first, now):
            return False
        going = negated(cx.state.broke)
        resized = negated(equal(size_of(now), size_of(first)))
        message = "This loop adds to or takes from the list that it is going through. Go through a copy: list(…)."
        cx.node = self.node
        if going is True and resized is True:
            cx.mistake(message)
        if isinstance(going, Node):
            there = assuming(going, True)
            if _same_runs(*(tuple((item, there(times)) for item, times in runs) for runs in (first, now))):
                return False
            resized = there(resized)
        cx.check(all_of((going, resized)), message)
        return True

    def _count(self, span: Span, each: Callable[[Value], Any], name: str | None, builds: bool = False) -> None:
        cx, size = self.cx, span.size
        few = FEW_BUILDING if builds else FEW_SILENT if not self.plays else FEW_INSIDE if cx.loops else FEW
        if isinstance(size, Node) and cx.is_uniform(size) and few > FEW and cx.decided(at_least(few, size)):
            size = cx.settled(size)
        most = cx.facts(size)[1]
        if most <= (few if not isinstance(size, Node) or builds else 1):
            for place in range(most):
                if cx.state.broke is True:
                    break
                cx.spend(1)
                one = partial(self._round, partial(each, add(span.start, place * span.step)))
                self._unless_broken(partial(cx.branch, above(size, place), one))
            return
        counter = f"{name or 'rounds left'}@{len(cx.callers)}{getattr(self.node, 'lineno', 0)}{cx.loops}"
        self.sets, self.live, self.likely = self.sets | {counter}, self.live | {counter}, [*self.likely, counter]

        def body() -> None:
            count = cx.state.variables[counter]
            cx.state.variables[counter] = add(count, 1) if name else subtract(count, 1)
            each(add(span.start, multiply(count, span.step)) if name else None)

        def more() -> Any:
            return above(size, cx.state.variables[counter]) if name else above(cx.state.variables[counter], 0)

        cx.state.variables[counter] = 0 if name else size
        cx.branch(above(size, 0), partial(self._repeat, body, more, more))
        del cx.state.variables[counter]
        self.sets, self.live, self.likely = self.sets - {counter}, self.live - {counter}, self.likely[:-1]

    def _holds_up_no_expression(self) -> bool:
        """An expression that waits for this loop may have a record in hand, which must then stay where it is."""
        return isinstance(self.node, ast.stmt) and are_whole_lines(self.cx.calls)

    def _repeat(
        self, body: Callable[[], Any], test: Callable[[], Number], invariant: Callable[[], Number] | None
    ) -> None:
        """Follows one round from the shape of its start, and again for as long as that widens the shape."""
        cx, entry = self.cx, self.cx.state
        if cx.loops >= MAX_NESTED:
            cx.node = self.node
            cx.mistake(f"Loops go at most {MAX_NESTED} deep, counting those of the functions that they call.")
        names = sorted(self.sets & self.live)
        for name in self.sets - self.live:
            entry.variables.pop(name, None)
        others = [value for name, value in entry.variables.items() if name in self.live and name not in self.sets]
        others += [*cx.held, *(value for frame in cx.callers for value in frame.values())]
        has_lists = any(isinstance(value, _HOLDING) for value in entry.variables.values())
        effects = effects_of(self.node, cx.module) if has_lists else Effects()

        def first_shape(opened: frozenset[Ref], boldly: bool) -> Shape:
            shape = Shape(cx, names, others, effects, opened, Room(cx, self.node if self.is_on_trial else None))
            shape.fit(entry)
            if has_lists:
                shape.loosen_parts(self.node, boldly)
            for name in self.likely:
                if name in shape.variables:
                    shape.loosen(name)
            return shape

        shape, holds = first_shape(frozenset(), True), list[Number]()

        def one_round() -> tuple[Any, dict[Any, Number]]:
            cx.loops += 1
            holds[:] = [True]
            if invariant:
                holds[0] = cx.follow(Branch(cx.state.copy(), cx.facts), invariant).value
                if isinstance(holds[0], Node):
                    cx.facts = cx.facts.given(holds[0])
            self._round(body)
            again = self._unless_broken(test)
            again = cx.branch(cx.state.broke, lambda: False, lambda: False if again is NOTHING else again)
            nexts: dict[Any, Number] = {}
            cx.node = self.node
            cx.branch(again, lambda: nexts.update(shape.fit(cx.state)))
            return again, nexts

        for _ in range(MAX_WIDENINGS):
            cx.node = self.node
            firsts = shape.fit(entry)
            if shape.changed:
                continue
            assumed, formulas, doubts = dict(cx.assumed), len(cx.formulas), len(cx.doubts)
            played = cx.follow(Branch(shape.head(), cx.facts), one_round)
            again, nexts = (False, dict[Var, Number]()) if played.dead else played.value
            is_cramped = shape.room.followed(most_repeats(cx, again, firsts, nexts))
            if (opened := shape.to_open()) and self._holds_up_no_expression():
                shape = first_shape(opened, bool(shape.guesses))
            elif not (shape.changed or is_cramped):
                # The rules may need a number to be fixed, so a wrong guess that it changes must be taken back.
                is_sound = (
                    nexts and len(cx.doubts) == doubts and all(nexts.get(one) is not one for one in shape.guesses)
                )
                if is_sound or not shape.guesses:
                    break
                shape = first_shape(shape.opened, False)
            del cx.doubts[doubts:]
            if len(cx.formulas) == formulas:
                cx.assumed = assumed
        else:
            cx.mistake("What this loop keeps from round to round grows without end. Keep counts in place of lists.")
        if cx.doubts and not cx.loops:
            raise cx.doubts[0]
        variables = sorted(firsts.keys() | nexts.keys() | shape.spare(), key=by_age)
        carried = tuple(Carried(one, firsts.get(one, 0), nexts.get(one, 0)) for one in variables)
        cx.statements.append(Loop(carried, tuple(played.statements), again, True if holds[0] is NOTHING else holds[0]))
        if played.dead:
            raise DeadEnd(played.dead.check, emitted=True)
        cx.state = state = played.state
        if isinstance(again, Node):
            left, facts = assuming(again, False), cx.facts.given(again, False)
            state.heap |= {ref: within(facts, state.contents(ref)) for ref in shape.heap if ref.is_ordered_list}
            state.returned, state.broke, state.stopped = map(left, (state.returned, state.broke, state.stopped))
        if again is True:
            cx.endless()


def _steps_to_go(facts: Ranges, test: Node) -> float:
    """The most that a number in a test can be from where the test fails."""
    return min((facts(gap)[1] + 1 for gap in gaps_in(test)), default=inf)


def _with_item(each: Callable[[Value], Any], item: Value, _: Value) -> None:
    each(item)


def _same_runs(a: Runs, b: Runs) -> bool:
    return len(a) == len(b) and all(x == y and same(m, n) for (x, m), (y, n) in zip(a, b, strict=True))
