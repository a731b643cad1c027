"""Arithmetic between statistics: `hours.p90 / hours.p50`, or with named cases `plain.hours - planned.hours`."""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.evaluation import Fault
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.measures import statistic_tree
from sims.engine.results.estimates import Estimates
from sims.errors import OddsmithError, find_name, plain
from sims.rows import Array

PLAIN = ""  # the case of a question that has no named ones


class Term(NamedTuple):
    case: str
    statistic: str


class Formula:
    """A plain statistic is a formula of one term.

    A case's statistic is `case.metric` or `case.metric.p90`; for an expression, `case(hours <= 24)`.
    """

    def __init__(self, text: str, cases: Collection[str] = ()) -> None:
        self.text, self._cases = text, [case for case in cases if case != PLAIN]
        self.terms: list[Term] = []
        self.compared: list[Term] = []  # those in a comparison, where a bare metric may be meant trial by trial
        self._has_plain = not cases or PLAIN in cases
        tree = statistic_tree(text)
        inner = tree.value if isinstance(tree, ast.Attribute) else tree
        if self._has_plain and not self._case(tree) and not any(self._is_statistic(node) for node in ast.walk(inner)):
            self.terms, self._expression = [Term(PLAIN, text)], None
            return
        rewritten = self._rewritten(tree)
        tests = [node for node in ast.walk(rewritten) if isinstance(node, ast.Compare)]
        names = {node.id for test in tests for node in ast.walk(test) if isinstance(node, ast.Name)}
        self.compared = [term for place, term in enumerate(self.terms) if f"_{place}" in names]
        self._expression = None if isinstance(rewritten, ast.Name) else Expression(ast.unparse(rewritten))

    @property
    def is_term(self) -> bool:
        return self._expression is None

    def estimates(self, terms: Mapping[Term, Estimates]) -> Estimates:
        """In each cell, from the same of each term. The refusals and trials are those of the first."""
        if self._expression is None:
            term = terms[self.terms[0]]
            found = np.where(np.isnan(term.value) & (term.low == term.high), term.low, term.value)
            return replace(term, value=found, stderr=np.where(np.isfinite(found), term.stderr, 0), noise=term.rounding)
        value, stderr, low, high = (
            {term: getattr(terms[term], name) for term in self.terms} for name in ("value", "stderr", "low", "high")
        )
        at_face_value = {term: terms[term].at_face_value() for term in self.terms}
        least, most = self._bounds(
            {term: one.low for term, one in at_face_value.items()},
            {term: one.high for term, one in at_face_value.items()},
        )
        found = np.where(least == most, least, np.nan)
        error = np.where(np.isfinite(found), self._stderr(value, stderr), 0)
        # A difference of two large numbers has the rounding of those numbers.
        rounding = {term: terms[term].rounding for term in self.terms}
        noise = np.fmin(self._stderr(value, rounding), np.max(list(rounding.values()), axis=0))
        least, most = self._bounds(low, high)
        return replace(terms[self.terms[0]], value=found, stderr=error, low=least, high=most, noise=noise)

    def _bounds(self, low: Mapping[Term, Array], high: Mapping[Term, Array]) -> tuple[Array, Array]:
        """The least and the most that it can be, given the same of each term. They are equal where it is known."""
        assert self._expression
        terms = {f"_{place}": Bounds(low[term], high[term]) for place, term in enumerate(self.terms)}
        try:
            found = Bounds.of(self._expression(terms.__getitem__))
        except (Fault, TypeError) as fault:
            raise OddsmithError(f"Cannot work out {self.text!r}: {fault}.") from None
        shape = low[self.terms[0]].shape
        return np.broadcast_to(found.low, shape), np.broadcast_to(found.high, shape)

    def _stderr(self, value: Mapping[Term, Array], stderr: Mapping[Term, Array]) -> Array:
        """To first order. The terms of one case come from the same trials, so their errors may add up."""
        by_case: dict[str, Any] = {}
        for term in (term for term in self.terms if stderr[term].any()):
            low, high = ({**value, term: value[term] + side * stderr[term]} for side in (-1, 1))
            least, most = self._bounds(low, high)
            with np.errstate(invalid="ignore"):
                moved = np.where(stderr[term] > 0, (most - least) / 2, 0)
            by_case[term.case] = by_case.get(term.case, 0) + moved
        return np.sqrt(sum((moved**2 for moved in by_case.values()), np.zeros_like(value[self.terms[0]])))

    def _is_statistic(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) or (isinstance(node, ast.Call) and bool(self._case(node)))

    def _case(self, node: ast.AST) -> str | None:
        """The case that this is a statistic of."""
        while isinstance(node, ast.Attribute) and not isinstance(node.value, ast.Name):
            node = node.value
        owner = node.value if isinstance(node, ast.Attribute) else node.func if isinstance(node, ast.Call) else None
        if not isinstance(owner, ast.Name):
            return None
        if isinstance(node, ast.Attribute) and not self._has_plain:
            return find_name(owner.id, self._cases, "case")
        return next((case for case in self._cases if plain(case) == plain(owner.id)), None)

    def _rewritten(self, node: Any) -> Any:
        if case := self._case(node):
            return self._named(Term(case, ast.unparse(_without_case(node))))
        if isinstance(node, ast.Attribute | ast.Name):
            if not self._has_plain:
                example = f"{self._cases[0]}.{ast.unparse(node)}"
                raise OddsmithError(f"Say which case {ast.unparse(node)} is of, as in {example}, or name a procedure.")
            return self._named(Term(PLAIN, ast.unparse(node)))
        return _each_child(node, self._rewritten)

    def _named(self, term: Term) -> ast.Name:
        self.terms += [] if term in self.terms else [term]
        return ast.Name(f"_{self.terms.index(term)}")


def _without_case(node: Any) -> ast.expr:
    if isinstance(node, ast.Call):
        if len(node.args) != 1 or node.keywords:
            raise OddsmithError(f"{ast.unparse(node)}: a case takes one expression.")
        return node.args[0]
    return (
        ast.Name(node.attr) if isinstance(node.value, ast.Name) else ast.Attribute(_without_case(node.value), node.attr)
    )


def _each_child(node: ast.AST, change: Callable[[Any], Any]) -> ast.AST:
    for name, child in ast.iter_fields(node):
        if isinstance(child, list):
            setattr(node, name, [change(one) if isinstance(one, ast.expr) else one for one in child])
        elif isinstance(child, ast.expr) and name != "func":
            setattr(node, name, change(child))
    return node
