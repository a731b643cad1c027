"""Whole-number expressions as linear forms of some unknowns, and the span of such forms. `lumping` uses them."""

from collections.abc import Container, Hashable, Iterable, Mapping
from fractions import Fraction
from math import gcd
from typing import Any, TypeAlias

import numpy as np

from sims.engine.model.arithmetic.algebra import conjuncts
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, kind_of

MAX_CASES = 16  # of one expression, past which it is not taken apart

# A factor for each term. A term is a node, a pick's variable with one of its places (1 if it falls there), or None (1).
Form: TypeAlias = dict[Any, Any]
Case: TypeAlias = frozenset[tuple[Node, bool]]  # tests, each with whether it holds
Parts: TypeAlias = dict[Case, Form]  # the sum of each form, where its case is so
ALWAYS: Case = frozenset()


class LinearParts:
    """Takes each of some `nodes` apart, into a linear form for each case. They must come after their arguments.

    The unknowns are the `counts`, and for each place of each of the `picks`, whether it is picked. So
    `total + (card if lucky else 0)` is the form `total` always, plus each card's value times its place if `lucky`.
    """

    def __init__(self, nodes: Iterable[Node], counts: frozenset[Var], picks: frozenset[Var]) -> None:
        self.unknowns = counts | picks
        reading = [node for node in nodes if not self.unknowns.isdisjoint(node.variables)]
        self.tabulated = _tabulated(reading, picks)
        self._parts: dict[Node, Parts] = {}
        for node in reading:
            if node in self.tabulated:
                (pick,) = node.variables
                values = enumerate(self.tabulated[node], pick.low)
                self._parts[node] = {ALWAYS: {(pick, place): value for place, value in values if value}}
            elif node in counts:
                self._parts[node] = {ALWAYS: {node: 1}}
            elif (parts := self._taken_apart(node)) is not None and len(parts) <= MAX_CASES:
                self._parts[node] = parts

    def __contains__(self, node: Node) -> bool:
        """Whether it has been taken apart. Any other node is a single term."""
        return node in self._parts

    def __call__(self, number: Number) -> Parts:
        if not isinstance(number, Node):
            return {ALWAYS: {None: number * 1}}
        return self._parts.get(number, {ALWAYS: {number: 1}})

    def sum(self, terms: Iterable[tuple[Any, Number]]) -> Parts:
        """The parts of a sum, which is given as (factor, number) pairs."""
        return _added((ALWAYS, factor, self(number)) for factor, number in terms)

    def _taken_apart(self, node: Node) -> Parts | None:
        op, args = node.op, node.args
        if node.kind == "f":
            return None
        if op == "sum":
            return self.sum([*zip(node.data[0], args, strict=True), (node.data[1], 1)])
        if op == "not":
            return self.sum([(1, 1), (-1, args[0])])
        if op == "select":
            then = frozenset((test, True) for test in conjuncts(args[0]))
            return _added([(then, 1, self(args[1])), (frozenset([(args[0], False)]), 1, self(args[2]))])
        if op == "ge" and kind_of(args[0]) == "i" and type(args[1]) is int:
            is_a_count = bounds_of(args[0]) == (args[1] - 1, args[1])  # as of a card that has one copy
            return self.sum([(1, args[0]), (1 - args[1], 1)]) if is_a_count else None
        if op == "and" and (linear := [arg for arg in args if arg in self]):
            # As when a card is put in a hand only if some earlier test holds.
            last = max(linear, key=lambda arg: max(one.serial for one in arg.variables))
            return _added([(frozenset((arg, True) for arg in args if arg is not last), 1, self(last))])
        return None


def _tabulated(nodes: list[Node], picks: Container[Var]) -> dict[Node, list[Any]]:
    """For each node that reads one pick and nothing else, its value at each place."""
    by_pick: dict[Var, dict[Node, None]] = {}
    for node in nodes:
        if len(node.variables) == 1 and (pick := next(iter(node.variables))) in picks:
            plain = by_pick.setdefault(pick, {})
            if node.op not in ("checked", "call") and all(part in plain for part in node.parts):
                plain[node] = None
    found: dict[Node, list[Any]] = {}
    for pick, plain in by_pick.items():
        with np.errstate(all="ignore"):
            columns = evaluated(list(plain), {pick: np.arange(pick.low, pick.high + 1)})
        found |= {node: (column * 1).tolist() for node, column in zip(plain, columns, strict=True)}
    return {node: values for node, values in found.items() if node.kind != "f"}


def _added(terms: Iterable[tuple[Case, Any, Parts]]) -> Parts:
    total: Parts = {}
    for outer, scale, parts in terms:
        for case, form in parts.items():
            spend(1 + len(form) // 8)
            _add_to(total.setdefault(outer | case, {}), scale, form)
    return {case: form for case, form in total.items() if form}


def _add_to(total: Form, scale: Any, form: Mapping[Any, Any]) -> None:
    for term, factor in form.items():
        if value := total.get(term, 0) + scale * factor:
            total[term] = value
        else:
            total.pop(term, None)


def common_factor(form: Form) -> int:
    """What all its factors have in common, with the sign of the first."""
    return gcd(*form.values()) * (1 if next(iter(form.values())) > 0 else -1)


def primitive(form: Form) -> Form:
    """Divided by what all its factors have in common, and with the first of them above 0."""
    common = common_factor(form)
    return {term: factor // common for term, factor in form.items()}


class Span:
    """All that can be made by adding up multiples of some `forms`, none of which can be made from the others."""

    def __init__(self) -> None:
        self.forms: list[Form] = []
        # Gaussian elimination: by its pivot, each row and how much of each form it is made of.
        self._rows: dict[Hashable, tuple[Form, Form]] = {}

    def add(self, form: Form) -> bool:
        """Gives whether it was new."""
        left, made = self._reduced(form)
        if left:
            self._rows[next(iter(left))] = left, {len(self.forms): 1} | {at: -share for at, share in made.items()}
            self.forms.append(form)
        return bool(left)

    def shares(self, form: Form) -> Form | None:
        """How much of each of the forms, by its place, makes this one. None if it cannot be made."""
        left, made = self._reduced(form)
        return None if left else made

    def _reduced(self, form: Form) -> tuple[Form, Form]:
        left, made = dict(form), Form()
        for pivot, (row, parts) in self._rows.items():
            if pivot in left:
                share = left[pivot] * row[pivot] if abs(row[pivot]) == 1 else Fraction(left[pivot]) / row[pivot]
                _add_to(left, -share, row)
                _add_to(made, share, parts)
        return left, made
