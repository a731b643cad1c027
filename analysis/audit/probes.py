"""Troubles that no figure is likely to show. Each has a survey that is made for it, and a detector to read that."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import inf
from typing import Any

from analysis.audit.around import REACH, values_around, with_role
from analysis.audit.detectors import OUTEARNS, Sign, scaled, walls
from analysis.audit.grid import Grid
from analysis.audit.options import Picks, widened
from analysis.audit.survey import AMOUNT, Survey
from analysis.questions.levers import rulebook_for
from analysis.questions.question import ROW, Question
from analysis.questions.wording import better_of, metric_label
from analysis.settings import as_word
from analysis.text.prose import counted, lowered
from sims.compiler.bindings import Constant, Function
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.errors import OddsmithError

USUAL = "as usual"  # the first row of a survey that has named rows
LONGEST_SCALE = 16  # values; a longer range is a limit on what may be typed, not a scale of the game

IsNew = Callable[[Procedure, str, str], bool]


def probes(procedures: Sequence[Procedure], figures: Sequence[Survey]) -> list[Survey]:
    """For these procedures, each in its own situation, and for any trades among the figures."""
    found = [one for figure in figures for one in _of_trades(figure)]
    traded = {one.procedures[0].name for one in found}
    asked = {_subject(one, "options", name) for shown in figures for one in shown.procedures for name in shown.varied}

    def is_new(procedure: Procedure, looks_for: str, name: str) -> bool:
        """A parameter that several procedures share is tried once, in the simplest of them."""
        known = len(asked)
        asked.add(_subject(procedure, looks_for, name))
        return len(asked) > known

    for procedure in sorted(procedures, key=lambda one: len(getattr(one, "reach", ()))):
        makers = [_choices, _in_play, _ends, _scales, _limits, _shortcuts, *[_rates] * (procedure.name not in traded)]
        for make in makers:
            # These are our own idea, and some may make no sense to a designer's procedure.
            with suppress(OddsmithError):
                found += make(procedure, is_new)
    return found


def _subject(procedure: Procedure, looks_for: str, name: str) -> tuple[str, ...]:
    about = procedure.parameters[name].about if name in procedure.parameters else ""
    return rulebook_for(type(procedure)), looks_for, name, about or procedure.name * (looks_for == "options")


def _survey(procedure: Procedure, looks_for: str, about: str, metrics: Sequence[str], **cells: Any) -> Survey:
    question = replace(Question.of(procedure, None, metrics), **cells)
    return Survey({"": question}, looks_for=looks_for, about=about)


def _judged(procedure: Procedure) -> list[str]:
    """The metrics that are good or bad; or, if none is said to be, all that are numbers or chances."""
    numeric = [name for name in procedure.metrics if Measure(procedure, name).kind != "category"]
    return [name for name in numeric if better_of(procedure, name) in ("more", "less")] or numeric


def _situation(procedure: Procedure) -> dict[str, Any]:
    return {name: procedure[name] for name, one in procedure.parameters.items() if one.kind == "situation"}


def _with(procedure: Procedure, values: Mapping[str, Any]) -> Procedure:
    return procedure.holding({**procedure.settings, **values})


def _choices(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    for name in with_role(procedure, "choice"):
        values = values_around(procedure, name)
        if values and type(values[0]) is int and values[0] == 1:
            with suppress(OddsmithError):
                values = [procedure.parameters[name].accept(0), *values]
        if len(values) > 1 and is_new(procedure, "options", name):
            yield widened(_survey(procedure, "", "", _judged(procedure), grid={name: values}), name)


def _in_play(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    if procedure.choices and not procedure.stated and procedure.aim():
        yield Picks({"": Question.of(procedure.at_best(), None, _judged(procedure))})


# Exploits.


def _switches(procedure: Procedure, settled: set[str]) -> dict[str, dict[str, Any]]:
    """What a player might turn on: what is off or 0 and has no role, alone and with each other thing that is off."""
    free = {name: value for name, value in _situation(procedure).items() if name not in settled}
    free = {name: value for name, value in free.items() if procedure.parameters[name].role in (None, "choice")}
    flags: list[dict[str, Any]] = [{name: True} for name, value in free.items() if value is False]
    amounts = [
        {name: amount}
        for name, value in free.items()
        if type(value) in (int, float) and value == 0
        for amount in values_around(procedure, name)[-REACH:]
        if amount > 0
    ]
    chosen = [name for name in with_role(procedure, "choice") if name in free]
    flags += [{name: word} for name in chosen for word in procedure.parameters[name].choices if word != free[name]]
    rows = [*flags, *amounts, *(flag | amount for flag in flags for amount in amounts)]
    return {" ".join(as_word(name, [value]) for name, value in row.items()): row for row in rows}


def _exploiting(question: Question, label: str, settled: set[str]) -> Iterator[Survey]:
    (case,) = question.cases.values()
    if rows := _switches(case.procedure, settled):
        question = replace(question, grid={}, rows={USUAL: {}, **rows})
        yield Survey({"": question}, labels={question.metrics[0]: label}, better="more", looks_for="exploit")


def _of_trades(figure: Survey) -> Iterator[Survey]:
    for question in figure.questions.values() if "trade" in figure.roles.values() else ():
        if len(question.cases) == len(question.metrics) == 1 and not question.rows:
            label = figure.labels.get(AMOUNT) or question.about.label(question.about.statistics[0])
            for survey in _exploiting(question, label, {*figure.pinned, *question.grid}):
                yield replace(survey, pinned=figure.pinned, settled=figure.settled, how=figure.how)


def _rates(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    """What is gained, for each unit of what is spent."""
    numbers = [one for name in procedure.metrics if (one := Measure(procedure, name)).kind == "number"]
    gains, costs = ([one for one in numbers if better_of(procedure, one.text) == way] for way in ("more", "less"))
    for gain, cost in zip(gains[:1], costs, strict=False):
        name, bracket, unit = lowered(metric_label(gain)).partition(" (")
        label = f"Average {name} for each {counted('1', lowered(metric_label(cost)))[2:]}{bracket}{unit}"
        yield from _exploiting(Question.of(procedure, None, f"{gain.text}.mean / {cost.text}.mean"), label, set())


def exploits(grid: Grid, _: str) -> Iterator[Sign]:
    """A situation that multiplies a rate of gain. Its subject is the last thing that it sets."""
    (statistic,) = grid.cells
    low, usual = grid.low[statistic], grid.high[statistic][0]
    for row, name in enumerate(grid.values[ROW]):
        if grid.values[ROW][0] == USUAL and 0 < OUTEARNS * usual <= low[row] < inf:
            subject = name.rpartition("=")[0].rpartition(" ")[2]
            yield Sign("exploit", statistic, (0, row), scaled(low[row] / usual), ROW, subject)


# Ends of a scale that no one reaches.


def _ends(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    """Each word of a category.

    Numbers are a scale, which the main advantage should climb. Any other word need only come up near the usual case.
    """
    main = with_role(procedure, "advantage")[:1]
    for name, words in ((name, metric.labels) for name, metric in procedure.metrics.items() if metric.labels):
        if main and words[-1].isdigit():
            yield _survey(procedure, "words", name, [name], grid={main[0]: values_around(procedure, main[0])})
            continue
        rows: dict[str, dict[str, Any]] = {USUAL: {}}
        for other in _situation(procedure):
            values = values_around(procedure, other)
            for value in values if procedure.parameters[other].choices else values[:1] + values[-1:]:
                rows |= {as_word(other, [value]): {other: value}} if value != procedure[other] else {}
        yield _survey(procedure, "words", name, [name], rows=rows)


def has_named_rows_of_words(survey: Survey) -> bool:
    """Whether it looks for words that never come up in the usual case or near it. A few rows may then settle that."""
    return survey.looks_for == "words" and USUAL in survey.questions[""].rows


def rows_with_every_word(grid: Grid) -> list[str]:
    """The first row that shows each word; or none, if some word never comes up."""
    firsts = [
        next((row for row, cell in enumerate(cells) if cell.allowed and cell.number > 0), None)
        for cells in grid.cells.values()
    ]
    return [] if None in firsts else [name for row, name in enumerate(grid.values[ROW]) if row in firsts]


def unreached_words(grid: Grid, about: str) -> Iterator[Sign]:
    for statistic, cells in grid.cells.items():
        rows = [row for row, cell in enumerate(cells) if cell.allowed]
        if rows and all(grid.high[statistic][row] == 0 for row in rows):
            yield Sign("unreached", statistic, (rows[-1],), 0.5)


def _scales(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    """Each obstacle that has a short scale, from end to end, for the best of those around the usual character."""
    main = with_role(procedure, "advantage")[:1]
    best = {name: values[-1:] for name in main if (values := values_around(procedure, name))}
    for name in with_role(procedure, "obstacle"):
        one = procedure.parameters[name]
        if one.type is int and one.low is not None and one.high is not None and one.low >= 0:
            beyond = int(one.low) + LONGEST_SCALE
            if one.high < beyond or _with(procedure, {name: beyond}).refusal():
                scale = list(range(int(one.low), min(beyond, int(one.high) + 1)))
                yield _survey(procedure, "scale", name, _judged(procedure), grid={**best, name: scale})


def unreached_end(grid: Grid, axis: str) -> Iterator[Sign]:
    """The last values of a scale, where there is no success. If that is most of it, the scale is for other hands."""
    for statistic in grid.judged:
        blocked = {sign.rows[0] for sign in walls(grid, statistic) if sign.kind != "foregone"}
        for line in grid.lines(axis, statistic):
            end = [row for place, row in enumerate(line) if blocked.issuperset(line[place:])]
            if 2 * len(end) <= len(line):
                yield from (Sign("unreached", statistic, (row,), len(end) / len(line), axis) for row in end)


# Rules that do nothing.


def _limit_names(procedure: Procedure) -> list[str]:
    """The constants that are only compared with, or used in min and max, and that forbid no situation."""
    limiting: dict[str, bool] = {}
    for function in (one for one in getattr(procedure, "reach", ()) if isinstance(one, Function)):
        for name, is_limit in _uses(function):
            limiting[name] = limiting.get(name, True) and is_limit
    return [name for name, is_limit in limiting.items() if is_limit and type(procedure[name]) in (int, float)]


@lru_cache(1024)
def _uses(function: Function) -> list[tuple[str, bool]]:
    """Each use of a constant, and whether it is as a limit in play."""

    def calls(node: ast.AST, *names: str) -> bool:
        return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names

    def visit(node: ast.AST, forbids: bool) -> Iterator[tuple[str, bool]]:
        if isinstance(node, ast.If) and any(calls(getattr(line, "value", line), "refuse") for line in node.body):
            forbids = True
        ordered = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        for child in ast.iter_child_nodes(node):
            binding = function.module.names.get(child.id) if isinstance(child, ast.Name) else None
            if isinstance(binding, Constant) and binding in function.uses.bindings:
                yield binding.key, not forbids and (ordered or calls(node, "min", "max"))
            else:
                yield from visit(child, forbids)

    return list(visit(function.tree, False)) if any(isinstance(one, Constant) for one in function.uses.bindings) else []


def _limits(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    """Each limit as it is, far lower and far higher."""
    for name in _limit_names(procedure):
        one, value = procedure.parameters[name], procedure[name]
        far = max(abs(value) // 2, 4)
        low = max(value - far, -inf if one.low is None else one.low, 0 if value > 0 else -inf)
        high = min(value + far, inf if one.high is None else one.high)
        if low < value < high and is_new(procedure, "idle", name):
            rows = {as_word(name, [end]): {name: end} for end in map(one.accept, (low, high))}
            yield _survey(procedure, "idle", name, _judged(procedure), rows={USUAL: {}, **rows})


def idle(grid: Grid, about: str) -> Iterator[Sign]:
    """A limit that could be moved far one way with nothing changing, though it would matter if moved the other."""
    judged = list(grid.cells)
    for loose, tight in ((1, 2), (2, 1)):
        bites = [name for name in judged if grid.change(name, 0, tight)]
        if bites and all(grid.is_same(name, 0, loose) for name in judged):
            yield Sign("idle", bites[0], (0, loose), 0.5, ROW, about)


# Ways round a requirement.


def requirements(procedure: Procedure) -> list[str]:
    """What the usual character has, and another may lack. What a player chooses is no such thing."""
    chosen = with_role(procedure, "choice")
    return [name for name, value in _situation(procedure).items() if value is True and name not in chosen]


def _shortcuts(procedure: Procedure, is_new: IsNew) -> Iterator[Survey]:
    """Someone who meets no requirement, but has enough of an advantage to be allowed, beside the usual character."""
    lacking = dict.fromkeys(requirements(procedure), False)
    if not lacking or not _with(procedure, lacking).refusal():
        return
    grid = {name: values_around(procedure, name) for name in with_role(procedure, "obstacle")[:1]}
    for name in with_role(procedure, "advantage"):
        for most in values_around(procedure, name)[-1:]:
            if not _with(procedure, row := {**lacking, name: most}).refusal() and is_new(procedure, "shortcut", name):
                rows: dict[str, Any] = {USUAL: {}, " ".join(as_word(key, [value]) for key, value in row.items()): row}
                yield _survey(procedure, "shortcut", name, _judged(procedure), grid=grid, rows=rows)


def shortcuts(grid: Grid, about: str) -> Iterator[Sign]:
    judged = [name for name in grid.judged if grid.better(name)]
    for line in (line for name in judged[:1] for line in grid.lines(ROW, name) if len(line) == 2):
        ways = {name: grid.change(name, *line) * grid.better(name) for name in judged}
        if min(ways.values()) >= 0 and (won := [name for name in judged if ways[name] > 0]):
            ends = sorted(abs(grid.cells[won[0]][row].number) for row in line)
            yield Sign("shortcut", won[0], tuple(line), 1 - ends[0] / ends[1], ROW, about)
