"""What is asked of a procedure: a metric or an expression of metrics, and a statistic of it."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from sims.engine.model.arithmetic.bounds import Bounds, StandIn
from sims.engine.model.arithmetic.evaluation import Fault
from sims.engine.model.arithmetic.forms import Exponential, Linear
from sims.engine.model.arithmetic.fractions import tidy
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.expressions.syntax import syntax_tree
from sims.engine.model.procedure import STEPS, Procedure
from sims.errors import NotAllowed, OddsmithError, did_you_mean, find_name, suggestion
from sims.rows import Array, Columns, spread

Kind = Literal["chance", "number", "category"]

_expression = lru_cache(256)(Expression)


def statistic_tree(text: str) -> ast.expr:
    """Python cannot parse `hours.p99.9`, so it becomes `hours.p99_9`."""
    return syntax_tree(re.sub(r"(\.[pP]\d+)\.(\d+)", r"\1_\2", text))


@dataclass(frozen=True)
class Statistic:
    """`hours` (its mean), `hours.p90`, `(hours / 8).sd`."""

    measure: str
    summary: str  # mean, sd or quantile
    share: float = 0.0  # of a quantile

    @property
    def part(self) -> str:
        """As it is written after the dot."""
        return f"p{100 * self.share:g}" if self.summary == "quantile" else self.summary

    @staticmethod
    @lru_cache(256)
    def parse(text: str) -> "Statistic":
        tree = statistic_tree(text)
        if not isinstance(tree, ast.Attribute):
            return Statistic(text.strip(), "mean")
        measure, summary = ast.unparse(tree.value), tree.attr.lower().replace("median", "p50")
        if re.fullmatch(r"p\d{1,2}(_\d+)?", summary):
            return Statistic(measure, "quantile", float(summary[1:].replace("_", ".")) / 100)
        return Statistic(measure, find_name(summary, ["mean", "sd", "median", "p10", "p50", "p90"], "statistic"))


class _Probe:
    """A table of no endings that notes which columns are read."""

    def __init__(self, read: set[str]) -> None:
        self.__read = read

    def __getattr__(self, name: str) -> Array:
        self.__read.add(name)
        return np.zeros(0, np.int64)


class Measure:
    """A metric, or an expression of metrics and parameters, for one procedure."""

    def __init__(self, procedure: Procedure, text: str) -> None:
        self.procedure, self.text = procedure, text
        self._expression = _expression(text)
        self._meant = {name: self._resolved(name) for name in self._expression.names}
        self.words = self._expression.words
        for name, word in self.words:
            self._check_word(self._meant[name], word)
        self.metric = procedure.metrics.get(self._meant.get(self._expression.text, ""))
        read: set[str] = set()
        kinds: dict[str, Kind] = {"b": "chance", "U": "category"}
        self.kind = kinds.get(np.asarray(self._read(_Probe(read))).dtype.kind, "number")
        self.tallies = frozenset(read & {STEPS, *procedure.tallies})
        self.variables = frozenset(read - self.tallies)

    @staticmethod
    def columns(measures: "list[Measure]") -> tuple[frozenset[str], frozenset[str]]:
        """The tallies, and the variables, that any of these reads."""
        tallies = frozenset(name for measure in measures for name in measure.tallies)
        return tallies, frozenset(name for measure in measures for name in measure.variables)

    @property
    def fixed(self) -> bool:
        return not self.tallies and not self.variables

    def values(self, ends: Columns, size: int) -> Array:
        return spread(tidy(self._read(SimpleNamespace(**ends))), size)

    @property
    def names(self) -> frozenset[str]:
        """Every tally and variable that it reads."""
        return self.tallies | self.variables

    @property
    def mentions(self) -> frozenset[str]:
        """The metrics and parameters that its text names."""
        return frozenset(self._meant.values())

    def bounds(self, ends: Mapping[str, Any], size: int) -> tuple[Array, Array]:
        """The least and the most that it can be in each row, where some columns are `Bounds`."""
        try:
            known = Bounds.of(tidy(self._read(SimpleNamespace(**ends))))
        except (TypeError, AttributeError, IndexError, OddsmithError):
            known = Bounds(-np.inf, np.inf)
        low, high = spread(known.low, size) * 1.0, spread(known.high, size) * 1.0
        return (low.clip(0, 1), high.clip(0, 1)) if self.kind == "chance" else (low, high)

    def limits(self) -> dict[str, tuple[float, float]]:
        """The least and the most that the rules allow each name to be, as far as that is known without playing."""
        known = {STEPS: (0.0, np.inf), **self.procedure.limits()}
        return {name: known.get(name, (-np.inf, np.inf)) for name in self.names}

    def range(self) -> tuple[float, float]:
        """The least and the most that those limits allow the measure to be."""
        low, high = self.bounds({name: Bounds(*ends) for name, ends in self.limits().items()}, 1)
        return float(low[0]), float(high[0])

    def linear(self, states: Columns, uniform: bool = True) -> Linear | None:
        """As a sum of tallies and a number for each of these last states, if it is one."""
        form = self._form(states)
        return form if isinstance(form, Linear) and (form.uniform or not uniform) else None

    def is_sum(self) -> bool:
        """Whether it is a sum of tallies and variables, each times a fixed number."""
        return isinstance(self._form({name: Linear({name: 1}) for name in self.variables}), Linear)

    def exponential(self, states: Columns) -> Exponential | None:
        """As a sum of powers whose exponents are tallies, such as 1.1 ** steps, if it is one."""
        form = self._form(states)
        return form if isinstance(form, Exponential) else None

    def of_stand_ins(self, columns: Mapping[str, Any]) -> Any:
        """What its arithmetic makes of them. One that cannot follow it raises TypeError."""
        return self._read(SimpleNamespace(**columns))

    def _form(self, states: Mapping[str, Any]) -> StandIn | None:
        if self.kind == "category":
            return None
        try:
            value = self.of_stand_ins({**states, **{name: Linear({name: 1}) for name in self.tallies}})
        except (TypeError, AttributeError, IndexError):
            return None
        return value if isinstance(value, StandIn) else Linear({}, tidy(value) * 1)

    def _read(self, end: Any) -> Any:
        def lookup(name: str) -> Any:
            name = self._meant[name]
            if name in self.procedure.metrics:
                return self.procedure.metrics[name].read(self.procedure, end)
            return self.procedure[name]

        try:
            return lookup(self._expression.text) if self.metric else self._expression(lookup)
        except Fault as fault:
            where = describe_row(vars(end), fault.row)
            raise OddsmithError(f"{self.text}: {fault}{f' when {where}' if where else ''}.") from None

    def _resolved(self, name: str) -> str:
        procedure = self.procedure
        try:
            return find_name(name, [*procedure.metrics, *procedure.parameters], "metric")
        except OddsmithError:
            if name in type(procedure).metrics:
                raise NotAllowed(f"{name} does not apply here: {type(procedure).metrics[name].about}") from None
            hint = did_you_mean(name, [*procedure.metrics, *procedure.parameters])
            hint = hint or f"Its metrics are {', '.join(procedure.metrics)}."
            raise OddsmithError(f"{procedure.name} has no metric called {name!r}. {hint}") from None

    def _check_word(self, name: str, word: str) -> None:
        """A misspelt category would otherwise have a chance of 0."""
        metric = self.procedure.metrics.get(name)
        words = list(metric.labels if metric else self.procedure.parameters[name].choices)
        if words and word not in words:
            raise OddsmithError(f"{name} is never {word!r}. {suggestion(word, words)}")


def describe_row(columns: Mapping[str, Any], row: int) -> str:
    known = {name: column for name, column in columns.items() if isinstance(column, np.ndarray) and row < column.size}
    return ", ".join(f"{name} = {column[row].item()}" for name, column in known.items())
