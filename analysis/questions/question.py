"""Statistics over a grid of cells: what a sweep, a target and a figure all ask."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis import frames
from analysis.questions.endless import explained
from analysis.questions.formula import PLAIN, Formula, Term
from analysis.questions.match_ups import ranked
from analysis.questions.wording import better_of, check_has_metrics, expanded, is_chance, label
from analysis.questions.work import spend
from analysis.settings import values_of
from sims.engine.model.cells import MAX_CELLS, Cells
from sims.engine.model.measures import Measure, Statistic
from sims.engine.model.parameters import Parameter
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method, as_condition
from sims.engine.results.estimates import Estimates
from sims.engine.sweep import estimates
from sims.errors import OddsmithError, TooLarge, find_name
from sims.rows import Array

if TYPE_CHECKING:
    import pandas as pd

ROW = "row"  # the column of a question's named rows

_formula = lru_cache(256)(Formula)


@dataclass(frozen=True)
class Case:
    """A procedure with its fixed values. The `own` ones define it, and hold whatever a question sets."""

    procedure: Procedure
    own: frozenset[str] = frozenset()

    def takes(self, name: str) -> bool:
        return name in self.procedure.parameters and name not in self.own


@dataclass(frozen=True)
class Question:
    """Cells are each named row (if there are any) with every combination of the grid, the first changing slowest."""

    cases: Mapping[str, Case]
    metrics: Sequence[str]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    rows: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    given: str | None = None

    @staticmethod
    def of(
        procedure: Procedure | Mapping[str, Case],
        values: Mapping[str, Any] | None = None,
        metrics: str | Sequence[str] | None = None,
        given: str | None = None,
        rows: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "Question":
        """From values as people give them: each is one value, a list or a range. By default, of every metric."""
        cases = {PLAIN: Case(procedure)} if isinstance(procedure, Procedure) else procedure
        if PLAIN in cases and (not metrics or len(cases) == 1):
            check_has_metrics(cases[PLAIN].procedure)
        asked = [metrics] if isinstance(metrics, str) else list(metrics or _usual(cases[PLAIN].procedure, values or {}))
        asked = [
            one for text in asked for one in (expanded(cases[PLAIN].procedure, text) if PLAIN in cases else [text])
        ]
        used = {term.case for text in asked for term in _formula(text, tuple(cases)).terms}
        if not used:
            raise OddsmithError(f"{asked[0]!r} names no statistic.")
        question = Question(
            {name: cases[name] for name in cases if name in used}, list(dict.fromkeys(asked)), given=given
        )
        fixed, grid = question._accepted(values or {})
        named = {name: question._accepted(row) for name, row in (rows or {}).items()}
        for name, (row, varied) in named.items():
            if clash := [*varied, *(row.keys() & grid.keys())]:
                raise OddsmithError(f"Row {name!r} sets {clash[0]}, which cannot also be a list or a range.")
        return replace(question.holding(fixed), grid=grid, rows={name: row for name, (row, _) in named.items()})

    def _accepted(self, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
        kinds = [case.procedure for case in self.cases.values()]
        known = {name: parameter for kind in reversed(kinds) for name, parameter in kind.parameters.items()}
        fixed: dict[str, Any] = {}
        varied: dict[str, list[Any]] = {}
        for typed_name, typed in values.items():
            name = find_name(typed_name, known, f"parameter of {' or '.join(sorted({kind.name for kind in kinds}))}")
            takers = [case.procedure.parameters[name] for case in self.cases.values() if case.takes(name)]
            if not takers or name in fixed or name in varied:
                raise OddsmithError(f"{name} is set twice{'' if takers else ': every case has its own'}.")
            found, several = [values_of(parameter, typed) for parameter in takers][-1]
            (varied if several else fixed)[name] = found if several else found[0]
        return fixed, varied

    def holding(self, values: Mapping[str, Any]) -> "Question":
        """With these accepted values fixed in each case that takes them."""

        def changed(case: Case) -> Case:
            taken = {name: value for name, value in values.items() if case.takes(name)}
            return replace(case, procedure=case.procedure.holding(case.procedure.settings | taken))

        return replace(self, cases={name: changed(case) for name, case in self.cases.items()})

    def check(self) -> None:
        """Raises for whatever is wrong with it that shows without computing."""
        for formula in self.formulas:
            for case, statistic in formula.terms:
                if Measure(self.cases[case].procedure, Statistic.parse(statistic).measure).kind == "category":
                    raise OddsmithError(f"{statistic} is a category. Ask for the chance of one of its words, with ==.")
            for case, name in (term for term in formula.compared if term.statistic.isidentifier()):
                if (measure := Measure(self.cases[case].procedure, name)).kind == "number" and not measure.fixed:
                    chance = f"{case}({name} <= 24)" if case else f"{name} <= 24"
                    raise OddsmithError(
                        f"In {formula.text!r}, {name} could be its mean or each result. Write {name}.mean, or for a "
                        f"chance compare it with a number, as in {chance}."
                    )
        for one in self.cases.values() if self.given else ():
            as_condition(Measure(one.procedure, str(self.given)))
        _ = self.codes

    @cached_property
    def formulas(self) -> list[Formula]:
        return [_formula(text, tuple(self.cases)) for text in self.metrics]

    @cached_property
    def codes(self) -> dict[str, Array]:
        """For each varied column, which of its values each cell has."""
        shape = {ROW: len(self.rows)} if self.rows else {}
        shape |= {name: len(values) for name, values in self.grid.items()}
        if (size := prod(shape.values())) > MAX_CELLS:
            raise TooLarge(f"This sweep has {size:,} cells; the limit is {MAX_CELLS:,}.")
        return dict(zip(shape, np.indices(list(shape.values())).reshape(len(shape), size), strict=True))

    def __len__(self) -> int:
        return max(len(self.rows), 1) * prod(map(len, self.grid.values()))

    def cell(self, row: int) -> dict[str, Any]:
        """A cell's named row and varied values."""
        return {name: (self.grid.get(name) or list(self.rows))[code[row]] for name, code in self.codes.items()}

    def cells(self, case_name: str = PLAIN) -> Cells:
        case, codes = self.cases[case_name], self.codes
        values = {name: taken for name, taken in self.grid.items() if case.takes(name)}
        used = {name: codes[name] for name in values}
        changes = [{name: value for name, value in row.items() if case.takes(name)} for row in self.rows.values()]
        rows = Cells.listed(case.procedure, changes)
        for name, code in rows.codes.items():
            values[name], used[name] = rows.values[name], code[codes[ROW]]
        return Cells(case.procedure, values, used, np.arange(len(self)))

    def terms(self, how: Method | None = None, rows: Any = slice(None)) -> dict[str, tuple[list[Term], Estimates]]:
        """For each case, the statistics that the formulas use, and their estimates in these cells."""
        every = list(dict.fromkeys(term for formula in self.formulas for term in formula.terms))
        found = {}
        for name in self.cases:
            terms = [term for term in every if term.case == name]
            found[name] = (
                terms,
                estimates(self.cells(name).take(rows), [term.statistic for term in terms], how, self.given),
            )
            spend(found[name][1].work)
        return found

    def estimates(self, how: Method | None = None, rows: Any = slice(None)) -> Estimates:
        """A column for each metric; then, for a condition on a single case, its chance."""
        found = list(self.terms(how, rows).values())
        terms = {term: part.column(place) for terms, part in found for place, term in enumerate(terms)}
        columns = [formula.estimates(terms) for formula in self.formulas]
        if self.given and len(found) == 1:
            columns.append(found[0][1].column(-1))
        value, stderr, low, high = (
            np.column_stack([getattr(one, name) for one in columns]) for name in ("value", "stderr", "low", "high")
        )
        refusals = found[0][1].refusals
        for _, part in found[1:]:
            refusals = np.where(refusals == "", part.refusals, refusals)
        known = (refusals == "")[:, None] & ~np.isnan(value)
        return Estimates(
            np.where(known, value, np.nan),
            np.where(known, stderr, 0),
            low,
            high,
            refusals,
            np.max([part.trials for _, part in found], axis=0),
            list(dict.fromkeys(note for _, part in found for note in part.notes)),
        )

    @cached_property
    def about(self) -> frames.About:
        labels = {ROW: ""} if self.rows else {}
        labels |= {name: self._parameter(name).heading for name in self.grid}
        roles: dict[str, str] = {name: role for name in self.grid if (role := self._parameter(name).role)}
        roles |= {ROW: of_rows} if (of_rows := self._role_of_rows()) else {}
        statistics, chances, better = [], set(), {}
        for formula in self.formulas:
            # A metric that is also a parameter's name would collide with its column.
            statistics.append(column := f"{formula.text}.mean" if formula.text in labels else formula.text)
            if formula.is_term:
                case, statistic = formula.terms[0]
                procedure = self._left_to_chance(case, statistic)
                labels[column] = (f"{case.replace('_', ' ').capitalize()}: " if case else "") + label(
                    procedure, statistic
                )
                chances |= {column} if is_chance(procedure, statistic) else set()
                better[column] = better_of(procedure, statistic)
        if self.given and len(self.cases) == 1:
            statistics.append(column := f"chance of {self.given}")
            labels[column] = column.capitalize()
            chances.add(column)
            better[column] = "neither"
        notes = (f"Counting only the times when {self.given}.",) if self.given else ()
        return frames.About(
            tuple(self.codes), tuple(statistics), frozenset(chances), labels, notes, better=better, roles=roles
        )

    def _left_to_chance(self, case: str, statistic: str) -> Procedure:
        """The case's procedure or, if no dice bear on the statistic there, a cell in which some do."""
        procedure, text = self.cases[case].procedure, Statistic.parse(statistic).measure
        if Measure(procedure, text).fixed and len(self) > 1:
            cells = self.cells(case)
            for row in dict.fromkeys((len(self) - 1, len(self) // 2, 1)):
                with suppress(OddsmithError):
                    if not Measure(cell := cells.procedure(row), text).fixed:
                        return cell
        return procedure

    def _parameter(self, name: str) -> Parameter:
        return next(case for case in self.cases.values() if case.takes(name)).procedure.parameters[name]

    def _role_of_rows(self) -> str:
        """Rows that only raise one number are a series, and have its role."""
        names = {name for row in self.rows.values() for name in row}
        if len(names) != 1 or (parameter := self._parameter(*names)).type not in (int, float):
            return ""
        values = [row.get(parameter.name) for row in self.rows.values()]
        numbers = [value for value in values if value is not None]
        return (parameter.role or "series") if values == sorted(set(numbers)) else ""

    def varied_columns(self) -> dict[str, Any]:
        columns = {}
        for name, code in self.codes.items():
            values = ["none" if value is None else value for value in self.grid.get(name) or self.rows]
            plain = len({type(value) for value in values}) == 1 and isinstance(values[0], int | float)
            columns[name] = np.array(values)[code] if plain else [values[place] for place in code.tolist()]
        return columns

    def frame(self, how: Method | None = None) -> "pd.DataFrame":
        self.check()
        found = self.estimates(how)
        frame = frames.frame_of(self.varied_columns(), found, explained(self.about, self, found, how))
        return ranked(frame) if self.is_match_ups() else frame

    def is_match_ups(self) -> bool:
        """Whether it is every row of one table against every row of another, or of the same."""
        tables = [getattr(self._parameter(name), "rows", None) for name in self.grid]
        whole = [table and not table.ranges and list(table.rows) for table in tables]
        return len(whole) == 2 and not self.rows and whole == list(map(list, self.grid.values()))


def _usual(procedure: Procedure, values: Mapping[str, Any]) -> list[str]:
    """The metrics that every cell has. A word, such as the kind of ailment tended, may rule one out."""
    names = list(procedure.metrics)
    for parameter, typed in ((procedure.parameter(name), typed) for name, typed in values.items()):
        for word in values_of(parameter, typed)[0] if parameter.choices else ():
            has = procedure.holding(procedure.settings | {parameter.name: word}).metrics
            names = [name for name in names if name in has]
    return names
