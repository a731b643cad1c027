"""A sweep to be audited, which can be asked again under other rules and written as commands."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis import frames
from analysis.audit.grid import Grid
from analysis.questions.endless import one_word
from analysis.questions.formula import PLAIN
from analysis.questions.levers import Lever, rulebook_for, rules_read
from analysis.questions.question import ROW, Case, Question
from analysis.questions.wording import command
from sims.engine.exact.budget import Budget
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method
from sims.engine.results.estimates import Estimates
from sims.errors import OddsmithError

if TYPE_CHECKING:
    import pandas as pd

AMOUNT = "amount"  # the one statistic of rows that each have their own
MOST_OPEN = 64  # numbers; a game with more has them in tables, which are far simpler to compile when they are known
TINY = Budget(states=50_000, edges=400_000)

Change = Mapping[Lever, Any]  # a new value for each of some rules


@dataclass(frozen=True)
class Survey:
    questions: Mapping[str, Question]  # one, named ""; or one for each named row, where they differ in procedure
    how: Method = field(default_factory=Method)
    title: str = ""  # of its figure
    labels: Mapping[str, str] = field(default_factory=dict)
    better: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    settled: frozenset[str] = frozenset()  # house rules, which are the designer's word and no guess of ours
    pinned: frozenset[str] = frozenset()  # what its figure sets, and so no house rule reaches
    looks_for: str = ""  # the one kind of trouble that it was made to show; by default, any in the shape of a sweep
    about: str = ""  # the parameter that such a survey is about
    order: Sequence[int] = ()  # the cell of its question in each row of its grid, where match-ups have been ranked
    enough: Sequence[str] = ()  # named rows that alone show that there is no trouble, whatever the others do
    open_numbers: Sequence[str] = ()  # once a number of the rules is changed, all of those that it reads

    @cached_property
    def key(self) -> Hashable:
        """What it is known by, whatever the rules."""
        names = tuple(one.name for one in self.procedures)
        return self.title or tuple(sorted(self.varied)), names, self.looks_for, self.about

    @property
    def procedures(self) -> list[Procedure]:
        return [case.procedure for question in self.questions.values() for case in question.cases.values()]

    @property
    def only(self) -> Procedure | None:
        """The procedure, if it is of just one."""
        return self.procedures[0] if len(self.procedures) == 1 and "" in self.questions else None

    @property
    def varied(self) -> set[str]:
        """The parameters that its grid or its rows set."""
        return {name for one in self.questions.values() for part in (one.grid, *one.rows.values()) for name in part}

    def frame(self) -> "pd.DataFrame":
        found = {name: question.frame(self.how) for name, question in self.questions.items()}
        frame = found[""] if "" in found else _as_rows(found)
        meaning = frames.about(frame)
        better = dict.fromkeys(meaning.statistics, self.better) if self.better else meaning.better
        labels, roles = {**meaning.labels, **self.labels}, {**meaning.roles, **self.roles}
        return frames.described(frame, replace(meaning, labels=labels, better=better, roles=roles))

    def grid(self) -> Grid:
        return Grid(self.frame())

    def ordered_as(self, grid: Grid) -> "Survey":
        """Knowing the order of the rows in this grid of its own."""
        if not (question := self.questions.get("")) or not question.is_match_ups():
            return self
        (side, sides), (other, others) = question.grid.items()
        cells = zip(grid.values[side], grid.values[other], strict=True)
        return replace(self, order=[sides.index(one) * len(others) + others.index(foe) for one, foe in cells])

    @cached_property
    def reads(self) -> list[frozenset[Lever]]:
        """For each cell, the rules that it turns on."""
        read = [levers for question in self.questions.values() for levers in rules_read(question)]
        free = {levers: frozenset(one for one in levers if one.name not in self.pinned) for levers in set(read)}
        return [free[read[cell]] for cell in self.order or range(len(read))]

    @cached_property
    def levers(self) -> frozenset[Lever]:
        """The rules that could change what it shows."""
        if self.enough:
            return self.only_rows(self.enough).levers
        return frozenset().union(*set(self.reads))

    def place(self, row: int) -> tuple[Question, str, dict[str, Any]]:
        """A cell's question, its named row, and all that it sets."""
        questions = list(self.questions.values())
        number, place = divmod(self.order[row] if self.order else row, len(questions[0]))
        cell = questions[number].cell(place)
        name = cell.pop(ROW, "")
        return questions[number], name, {**questions[number].rows.get(name, {}), **cell}

    def under(self, change: Change) -> "Survey":
        def changed(question: Question) -> Question:
            def rules(case: Case) -> Case:
                own = rulebook_for(type(case.procedure))
                values = {one.name: change[one] for one in change if one.rulebook == own and not one.row}
                values = {name: value for name, value in values.items() if case.takes(name) and name not in self.pinned}
                return replace(case, procedure=case.procedure.holding(case.procedure.settings | values))

            rows = {
                name: {**row, **{one.name: change[one] for one in change if one.row == name and one.name in row}}
                for name, row in question.rows.items()
            }
            return replace(question, cases={name: rules(case) for name, case in question.cases.items()}, rows=rows)

        questions = {name: changed(one) for name, one in self.questions.items()}
        return replace(self, questions=questions, open_numbers=_numbers(self.levers) if _numbers(change) else ())

    def estimates(self, question: Question, how: Method) -> Estimates:
        """For some of its cells."""
        return (self.open_numbers and _with_open(self.open_numbers, question, how)) or question.estimates(how)

    def retried(
        self, grid: Grid, rows: Sequence[int], change: Change, how: Method, statistics: Sequence[str] = ()
    ) -> Grid:
        """These rows of its grid under a change. Only cells that read what is changed are worked out again.

        If some `statistics` are named, the others may be left as they were.
        """
        cells = {name: [own[row] for row in rows] for name, own in grid.cells.items()}
        changed, asked = self.under(change), dict[int, tuple[Question, dict[str, dict[str, Any]]]]()
        for place, row in enumerate(rows):
            question, name, values = changed.place(row)
            if any(one.row == name if one.row else one in self.reads[row] for one in change):
                asked.setdefault(id(question), (question, {}))[1][str(place)] = values
        for question, wanted in asked.values():
            question, names = replace(question, grid={}, rows=wanted), list(cells)
            if 0 < len(statistics) < len(names) and len(question.cases) == 1:
                metrics = dict(zip(names, question.metrics, strict=False))
                question, names = replace(question, metrics=[metrics[name] for name in statistics]), list(statistics)
            found = changed.estimates(question, how)
            for column, statistic in enumerate(names):
                own = found.column(column)
                for row, place in enumerate(map(int, wanted)):
                    cells[statistic][place] = own.cell(row)
        return grid.part(rows, cells)

    def holding(self, values: Mapping[str, Any]) -> "Survey":
        return replace(self, questions={name: one.holding(values) for name, one in self.questions.items()})

    def asking(self, metrics: Sequence[str]) -> "Survey":
        """Of these statistics instead. Rows that each have their own keep them."""
        if "" not in self.questions:
            return self
        # A metric that is also a parameter has .mean added to its column.
        question = self.questions[""]
        asked = [
            text.removesuffix(".mean") if text.removesuffix(".mean") in question.metrics else text for text in metrics
        ]
        return replace(self, questions={"": replace(question, metrics=list(dict.fromkeys(asked)))})

    def within(self, cells: Sequence[Mapping[str, Any]], whole: str = "") -> "Survey":
        """The smallest grid that has these cells, with all of the `whole` parameter."""

        def kept(name: str, values: Iterable[Any]) -> list[Any]:
            wanted = {cell.get(name) for cell in cells}
            return [value for value in values if name == whole or value in wanted]

        def narrowed(question: Question) -> Question:
            grid = {name: kept(name, values) for name, values in question.grid.items()}
            return replace(question, grid=grid, rows={name: question.rows[name] for name in kept(ROW, question.rows)})

        names = [""] if "" in self.questions else kept(ROW, self.questions)
        return replace(self, questions={name: narrowed(self.questions[name]) for name in names})

    def only_rows(self, names: Sequence[str]) -> "Survey":
        return replace(self.within([{ROW: name} for name in names]), enough=())

    def commands(self) -> list[str]:
        """They need no file of house rules, for they spell every change out. With cases, they give the terms."""
        return [
            command_line(one, name, self.how)
            for question in self.questions.values()
            for one in [replace(question.holding(row), rows={}) for row in question.rows.values()] or [question]
            for name in one.cases
        ]


def _numbers(levers: Iterable[Lever]) -> list[str]:
    return [lever.name for lever in levers if type(lever.current) in (int, float) and not lever.row]


def _with_open(numbers: Sequence[str], question: Question, how: Method) -> Estimates | None:
    """From rules that are compiled with these numbers left open, and so serve every change to any of them.

    That saves most of the time of a small game. It is None for a larger one, which gains more from knowing them.
    """
    if how.method == "sample" or len(numbers) > MOST_OPEN:
        return None
    cases = {name: replace(case, procedure=case.procedure.opened(numbers)) for name, case in question.cases.items()}
    question = replace(question, cases=cases)
    with suppress(OddsmithError):
        # Where the size of a list rests on one of them, the compiler leaves nothing open at all.
        if all(question.cells(name).procedure(0).compiled().inputs for name in cases):
            found = question.estimates(replace(how, method="exact", budget=TINY))
            return None if np.isnan(found.value[found.allowed]).any() else found
    return None


def command_line(question: Question, name: str, how: Method, verb: str = "sweep", *more: str) -> str:
    case = question.cases[name]
    terms = [term.statistic for formula in question.formulas for term in formula.terms if term.case == name]
    options = [("--metric", text) for text in (question.metrics if list(question.cases) == [PLAIN] else terms)]
    options += [("--given", question.given)] if question.given else []
    if stated := case.procedure.stated:
        options.append(("--policy", "; ".join(f"{choice} = {rule.text}" for choice, rule in stated.items())))
    # Double quotes survive a shell's single ones, and mean the same.
    options = [(option, text if '"' in text else text.replace("'", '"')) for option, text in options]
    usual = Method()
    options += [
        (f"--{option}", str(getattr(how, option)))
        for option in ("method", "trials", "seed", "precision")
        if getattr(how, option) != getattr(usual, option)
    ]
    grid = {key: values for key, values in question.grid.items() if case.takes(key)}
    return command(verb, case.procedure, grid, *(word for option in dict.fromkeys(options) for word in option), *more)


def _as_rows(found: Mapping[str, "pd.DataFrame"]) -> "pd.DataFrame":
    import pandas as pd

    meanings = [frames.about(frame) for frame in found.values()]
    first, parts = meanings[0], []
    for (name, frame), meaning in zip(found.items(), meanings, strict=True):
        own = meaning.statistics[0]
        names = {own: AMOUNT} | {part(own): part(AMOUNT) for part in (frames.stderr, frames.at_least, frames.at_most)}
        kept = [column for column in frame if column in (*meaning.varied, *names, frames.NOT_ALLOWED)]
        parts.append({ROW: name} | {names.get(column, column): frame[column] for column in kept})
    joined = pd.concat([pd.DataFrame(part) for part in parts], ignore_index=True)
    joined = joined.fillna({frames.NOT_ALLOWED: "", frames.stderr(AMOUNT): 0})
    betters = {meaning.better.get(meaning.statistics[0], "") for meaning in meanings}
    meaning = frames.About(
        (ROW, *first.varied),
        (AMOUNT,),
        frozenset({AMOUNT} if all(one.statistics[0] in one.chances for one in meanings) else ()),
        {**first.labels, ROW: "", AMOUNT: first.label(first.statistics[0])},
        tuple(dict.fromkeys(note for one in meanings for note in one.notes)),
        better={AMOUNT: betters.pop()} if len(betters) == 1 else {},
        roles=first.roles,
        endless=one_word(AMOUNT, [one.endless.get(one.statistics[0]) for one in meanings]),
    )
    return frames.described(joined, meaning)
