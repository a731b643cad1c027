"""Comprehensions: `[die for die in dice if die > 3]`, and the same inside `sum`, `any` and `all`."""

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import inf
from typing import Any

from sims.compiler.lower import sequences
from sims.compiler.lower.assignment import assign
from sims.compiler.lower.columns import all_at_once
from sims.compiler.lower.context import Branch, Context
from sims.compiler.lower.loops import Rounds
from sims.compiler.lower.names import may_act, may_play, read_in, set_in
from sims.compiler.lower.operators import as_number, truth
from sims.compiler.lower.shapes import reachable
from sims.compiler.lower.subsets import sifted
from sims.compiler.lower.values import NOTHING, OneOf, Ref, Runs, Value, capped, clock, most_of
from sims.engine.model.arithmetic.algebra import above, add, all_of, negated, select
from sims.engine.model.arithmetic.nodes import Number, bounds_of
from sims.engine.model.expressions.syntax import nodes_in

Comprehension = ast.ListComp | ast.GeneratorExp | ast.DictComp


def _in_own_scope(cx: Context, node: Comprehension, run: Callable[[], Value]) -> Value:
    """The names after `for` hide the function's own only until the comprehension ends."""
    hidden = {name: cx.state.variables.get(name, NOTHING) for part in node.generators for name in set_in(part.target)}
    result = run()
    for name, value in hidden.items():
        cx.state.variables.pop(name, None)
        if value is not NOTHING:
            cx.state.variables[name] = value
    return result


def _passes(cx: Context, tests: Sequence[ast.expr]) -> Any:
    if len(tests) < 2:
        return not tests or cx.decided(cx.condition(tests[0]))
    return cx.branch(cx.condition(tests[0]), lambda: _passes(cx, tests[1:]), lambda: False)


def rolls_for_each(cx: Context, node: ast.GeneratorExp | ast.ListComp) -> bool:
    source, *more = node.generators
    return not more and any(may_play(part, cx.module) for part in (node.elt, *source.ifs))


def added_up(cx: Context, node: ast.GeneratorExp | ast.ListComp, counting: bool = False) -> Value:
    """A sum of rolls over a range or a pool, as a loop, so that it costs the same for any number of them.

    With `counting`, each item adds 1.
    """
    (source,) = node.generators
    items, name = cx.evaluate(source.iter), f"{cx.naming or 'a sum'}@{node.lineno}{node.col_offset}"
    own = set_in(source.target)
    read = sorted(own & read_in(node))

    def each(item: Value) -> None:
        if item is not None or read:
            assign(cx, source.target, item)
        cx.branch(_passes(cx, source.ifs), add_one)

    def add_one() -> None:
        term = 1 if counting else as_number(cx, cx.evaluate(node.elt))
        cx.state.variables[name] = add(cx.state.variables[name], term)

    def run() -> Value:
        state = cx.state
        flags, state.variables[name] = (state.returned, state.broke, state.stopped), 0
        rounds = Rounds(cx, node, {name, *own}, state.variables.keys() - own, plays=True, likely=[name])
        cx.node = source.iter
        rounds.for_loop(items, each, next(iter(read), None), builds=False)
        cx.state.returned, cx.state.broke, cx.state.stopped = flags
        return cx.state.variables.pop(name)

    return _in_own_scope(cx, node, run)


def generated(cx: Context, node: Comprehension, until: bool | None = None) -> Runs:
    """Its items. With `until`, they stop at the first whose truth is that, as `any` and `all` do."""
    element = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    parts = element, *(test for source in node.generators for test in source.ifs)
    # One result can stand for a whole run of like items, unless working it out rolls, changes or makes something.
    apart = len(node.generators) > 1 or any(may_act(part, cx.module) for part in parts)
    first = cx.evaluate(node.generators[0].iter)
    source = node.generators[0]
    if until is None and not apart and (column := all_at_once(cx, element, source, first)):
        return column
    # To `any`, an item that is not true is as good as none; so is one that is true to `all`.
    tests = source.ifs if until is None else [*source.ifs, element if until else ast.UnaryOp(ast.Not(), element)]
    steady = len(node.generators) == 1 and (until is not None or not apart or not may_act(element, cx.module))
    if tests and steady and (rows := sifted(cx, first, source.target, partial(_passes, cx, tests))) is not None:
        if until is not None or _is_item(element, source):
            kept = sequences.present(first.runs(rows))
            return kept if until is None else tuple((until, there) for _, there in kept)
        first = Ref("list", first.runs(dict.fromkeys(rows, True)))
    began = next(clock)
    runs = _Generation(cx, node, element, until, apart).runs_from(first)
    shared = [item for item, times in runs if bounds_of(times)[1] > 1]
    if any(ref.born > began for ref in reachable(cx.state, shared)):
        return _Generation(cx, node, element, until, True).runs_from(first)
    return runs


class _Generation:
    def __init__(self, cx: Context, node: Comprehension, element: ast.expr, until: bool | None, apart: bool) -> None:
        self.cx, self.node, self.element, self.until, self.apart = cx, node, element, until, apart
        self.runs: list[tuple[Value, Number]] = []
        self.going: Any = True  # where `any` or `all` has not yet had its answer
        self.most: Any = inf  # items
        self.harmless = not apart  # whether no item so far could be an error

    def runs_from(self, first: Value) -> Runs:
        _in_own_scope(self.cx, self.node, partial(self._through, 0, first, True))
        return capped(tuple(self.runs), self.most)

    def _through(self, level: int, items: Value, reached: Number) -> None:
        """One `for`, in the play where `reached` holds."""
        cx = self.cx
        cx.node = self.node.generators[level].iter
        found = sequences.present(sequences.runs_of(cx, items))
        if len(self.node.generators) == 1:
            self.most = most_of(found)
        own, may_fail = set_in(self.node.generators[level].target), _may_fail(self.element)
        with cx.going_through(found):
            for item, times in sequences.singly(cx, found) if self.apart else found:
                times = times if reached is True else select(reached, times, 0)
                # An item that only reads is worked out anyway, which keeps the test simple, unless it may be an error.
                going = self.going if self.apart or may_fail else True
                if (there := cx.decided(all_of((above(times, 0), going)))) is not False:
                    self._where(there, partial(self._one, level, item, times))
                cx.check_size(len(self.runs))
                for name in own:  # or each item would be joined with all that came before it
                    cx.state.variables.pop(name, None)

    def _where(self, there: Any, run: Callable[[], None]) -> None:
        """Following both sides costs far more than one item does. It is needed only if the item may be an error."""
        cx, size, going = self.cx, len(self.runs), self.going
        if there is not True and self.harmless:
            tried = cx.follow(Branch(cx.state.copy(), cx.facts), run)
            if not tried.statements and not tried.dead:
                cx.state = tried.state
                return
            self.harmless, self.going, self.runs = False, going, self.runs[:size]
        cx.branch(there, run)

    def _one(self, level: int, item: Value, times: Number) -> None:
        cx, (source, *inner) = self.cx, self.node.generators[level:]
        assign(cx, source.target, item)
        passes = _passes(cx, source.ifs)
        times = all_of((above(times, 0), passes)) if bounds_of(times)[1] <= 1 else select(passes, times, 0)
        if inner:
            cx.branch(passes, lambda: self._through(level + 1, cx.evaluate(inner[0].iter), times))
            return
        # A test may rule out the None of an item that is one of several things.
        is_item = _is_item(self.element, source) and passes is not False and not isinstance(item, OneOf)
        value = item if is_item else cx.branch(passes, partial(cx.evaluate, self.element))
        if value is not NOTHING and times is not False:
            self.runs.append((value, times))
            if self.until is not None:
                answers = truth(cx, value) if self.until else negated(truth(cx, value))
                self.going = all_of((self.going, negated(all_of((above(times, 0), answers)))))


def _is_item(element: ast.expr, source: ast.comprehension) -> bool:
    return isinstance(element, ast.Name) and element.id == getattr(source.target, "id", None)


@lru_cache(1024)
def _may_fail(element: ast.expr) -> bool:
    risky = ast.Subscript, ast.Div, ast.FloorDiv, ast.Mod
    return any(isinstance(part, risky) or isinstance(getattr(part, "op", None), risky) for part in nodes_in(element))
