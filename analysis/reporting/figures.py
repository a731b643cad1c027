"""A [[figure]] worked out: its question asked, its chart chosen and its caption written."""

from dataclasses import dataclass, replace
from math import isfinite, nan
from typing import TYPE_CHECKING, Any

from analysis import frames
from analysis.audit.grid import Grid
from analysis.audit.patterns import Pattern
from analysis.audit.review import Look
from analysis.audit.survey import Survey, command_line
from analysis.audit.telling import situation
from analysis.balance.file import Balance
from analysis.balance.parts import Figure
from analysis.charts import Chart
from analysis.charts.plan import SPREADS, labelled
from analysis.documents import Exhibit
from analysis.documents.model import SHOWS
from analysis.frames import estimates
from analysis.house_rules import located
from analysis.questions.distribution import distribution
from analysis.questions.formula import PLAIN
from analysis.questions.policy import policy
from analysis.questions.question import ROW, Question
from analysis.questions.sensitivity import sensitivity
from analysis.questions.timeline import Timeline
from analysis.questions.wording import command, in_rules
from analysis.reporting import captions, printed
from analysis.reporting.sources import EDITIONS, PLAYERS, TARGET_NOTE
from analysis.reporting.time_captions import of_timeline
from analysis.text.prose import in_sentence, placed
from analysis.views.changes import sensitivity_chart
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method
from sims.errors import NotAllowed, OddsmithError, find_name, plain

if TYPE_CHECKING:
    import pandas as pd

ASKS = ("sweep", "distribution", "sensitivity", "policy", "agreement", "timeline")
_ASKED_BY_CHART = {**dict.fromkeys(SPREADS, "distribution"), "tornado": "sensitivity", "agreement": "agreement"}
MOST_COMMANDS = 5
MOST_INPUTS = 6
AGREEMENT_HORIZON = 2000  # steps; a spiral's sample gives only a bound however long it is played


@dataclass(frozen=True)
class Planned:
    """A figure that has been checked, with nothing yet computed."""

    figure: Figure
    survey: Survey
    ask: str
    chart: Chart
    place: str
    timeline: Timeline | None = None

    @property
    def is_audited(self) -> bool:
        return self.figure.findings and self.ask in ("sweep", "policy")


@dataclass(frozen=True)
class Worked:
    exhibit: Exhibit | None
    look: Look | None = None  # if it is audited
    excuse: str = ""  # why there is no exhibit

    @property
    def seen(self) -> list[Pattern]:
        return self.look.patterns if self.look else []


def planned(book: Balance, figure: Figure) -> Planned:
    timeline = book.timeline(figure) if figure.is_timeline else None
    questions = {"": timeline.cells} if timeline else {name: book.question(one) for name, one in figure.split().items()}
    with located(book.place(figure)):
        if "" not in questions and any(len(one.metrics) > 1 for one in questions.values()):
            raise OddsmithError("rows with a procedure or a metric of their own need one metric each.")
        first = next(iter(questions.values()))
        if any(one.grid != first.grid for one in questions.values()):
            raise OddsmithError("a row holds one value of each parameter; put lists and ranges in `with`.")
        varied = [*([ROW] if figure.rows else []), *first.grid]
        roles = {find_name(name, varied, "varied parameter"): role for name, role in figure.roles.items()}
        settled = frozenset(name for table in book.rules.changes().tables.values() for name in table)
        procedures = [case.procedure for question in questions.values() for case in question.cases.values()]
        labels = printed.statistic_labels(book.report.labels, procedures) | figure.labels
        figure = figure.model_copy(update={"labels": book.report.labels | figure.labels})
        pinned = frozenset(name for one in figure.split().values() for name in map(plain, one.values))
        survey = Survey(questions, figure.how(), figure.title, labels, figure.better, roles, settled, pinned)
        find_name(figure.edition or PLAYERS, EDITIONS, "edition")
        find_name(figure.show, SHOWS, "way to show a figure")
        looks = ("x_label", "y_label", "x", "by", "log", "reference", "reference_label")
        chart = Chart(figure.chart, **{name: getattr(figure, name) for name in looks})
        ask = find_name(figure.ask, ASKS, "kind of question") if figure.ask else _usual_ask(survey, chart)
        ask = "timeline" if timeline else ask
        if (figure.ticks is not None or figure.long_run) and not timeline:
            raise OddsmithError('ticks and long_run go with ask = "timeline".')
        if ask in ("sensitivity", "policy") and (not survey.only or len(first) > 1):
            raise OddsmithError(f"a {ask} is of one procedure, with one value for each parameter.")
        if figure.lines is not None and ask != "policy":
            raise OddsmithError('lines is the length of a rule of thumb, and goes with ask = "policy".')
        if ask == "distribution" and any(list(one.cases) != [PLAIN] for one in questions.values()):
            raise OddsmithError("a distribution is of a procedure, not of named cases.")
        if isinstance(figure.metric, list) and len(figure.metric) > 1 and ask in ("distribution", "sensitivity"):
            raise OddsmithError(f"a {ask} is of one metric.")
        return Planned(figure, survey, ask, chart, book.place(figure), timeline)


def for_players(plan: Planned) -> Planned:
    """A sensitivity keeps to what a player can change, and a target's figure loses its target."""
    figure, chart = plan.figure, plan.chart
    if plan.ask == "sensitivity" and not figure.edition:
        parameters = plan.survey.procedures[0].parameters
        asked = [] if isinstance(figure.over, str) else figure.over
        over = [name for name in asked if name in parameters and parameters[name].kind == "situation"]
        figure = figure.model_copy(update={"over": over or "situation"})
    if figure.note.startswith(TARGET_NOTE):
        figure, chart = figure.model_copy(update={"note": ""}), replace(chart, reference=None)
    return replace(plan, figure=figure, chart=chart)


def _usual_ask(survey: Survey, chart: Chart) -> str:
    """With nothing varied, one number left to chance is shown whole."""
    question = next(iter(survey.questions.values()))
    if chart.kind or not survey.only or len(question) > 1 or len(question.metrics) > 1:
        return _ASKED_BY_CHART.get(chart.kind or "", "sweep")
    (text,) = question.metrics
    whole = text in survey.only.metrics and (measure := Measure(survey.only, text)).kind == "number"
    return "distribution" if whole and not measure.fixed else "sweep"


def worked(plan: Planned, own: bool = True, audit: bool = True) -> Worked:
    """A figure that the rules forbid is left out, with the reason; and so is any of our own that cannot be made."""
    figure, survey = plan.figure, plan.survey
    looked_at = audit and plan.is_audited and plan.ask == "sweep"
    try:
        frame, chart, caption, commands = _ASKING[plan.ask](plan)
    except OddsmithError as error:
        if own and not isinstance(error, NotAllowed):
            raise type(error)(f"{plan.place}: {error}") from None
        return Worked(
            None, Look(survey, [], failed=True) if looked_at else None, f"“{figure.title}” is left out. {error}"
        )
    context = assumptions(plan)
    caption = " ".join(filter(None, [figure.caption or " ".join(filter(None, [caption, context])), figure.note]))
    show = "table" if plan.ask == "policy" or not len(frame) else figure.show
    shown = "\n".join(commands) if len(commands) <= MOST_COMMANDS else ""
    exhibit = Exhibit(figure.title, printed.worded(frame, survey.labels), chart, caption, show, shown)
    return Worked(exhibit, Look.of(survey, Grid(frame)) if looked_at else None)


def assumptions(plan: Planned) -> str:
    """The situation, as a sentence. Where no role says which parts of it matter, they are all given, if few."""
    survey = plan.survey
    own = [one for one in (survey.only.parameters.values() if survey.only else ()) if one.kind == "situation"]
    plain = [one.name for one in own if one.default is not None and one.type is not list]
    whole = len(plain) <= MOST_INPUTS and not any(one.role for one in own)
    asked, values = {*plan.figure.values, *(plain if whole else ())}, survey.procedures[0].settings
    # A yes or no reads badly in a list of amounts.
    answers = [one for one in own if one.type is bool and one.name not in survey.varied]
    told = situation(replace(survey, settled=survey.settled | {one.name for one in answers}), asked)
    said = [one for one in answers if one.name in asked or values[one.name] != one.default]
    if where := placed((one.heading, values[one.name], "") for one in said):
        return f"{told.removesuffix('.')}, {where}." if told else f"This is {where}."
    return told


Made = tuple["pd.DataFrame", Chart, str, list[str]]


def _sweep(plan: Planned) -> Made:
    frame = plan.survey.frame()
    return frame, plan.chart, captions.of_sweep(Grid(printed.worded(frame, plan.survey.labels))), plan.survey.commands()


def _cells(survey: Survey) -> list[tuple[str, Question, Procedure]]:
    """Each cell with its name, as a question of its own."""
    found = []
    for row, question in survey.questions.items():
        for place in range(len(question)):
            cell = question.cell(place)
            labels = {key: survey.labels.get(key, question.about.label(key)) for key in cell}
            words = [
                printed.option(key, labels[key], value, survey.labels) or labelled(labels[key], value)
                for key, value in cell.items()
            ]
            values = {**question.rows.get(cell.pop(ROW, ""), {}), **cell}
            alone = replace(question.holding(values), grid={}, rows={})
            found.append((", ".join(filter(None, [row, *words])), alone, next(iter(alone.cases.values())).procedure))
    return found


def _method(how: Method) -> dict[str, Any]:
    return {name: getattr(how, name) for name in ("method", "trials", "seed")}


def _metric(figure: Figure) -> str | None:
    return next(iter(figure.metric), None) if isinstance(figure.metric, list) else figure.metric


def _distribution(plan: Planned) -> Made:
    figure, survey = plan.figure, plan.survey
    cells = _cells(survey)
    metrics = {_metric(one) for one in figure.split().values()}
    if len(metrics) > 1:
        raise OddsmithError("distributions side by side are of one metric.")
    metric, allowed = metrics.pop(), {name: one for name, _, one in cells if not one.refusal()}
    frame = distribution(allowed or cells[0][2], metric, given=figure.given, **_method(survey.how))
    if words := figure.x_label or figure.labels.get(metric or ""):
        frame = printed.worded(frame, {frames.VALUE: words})
    first = next(iter(allowed.values()))
    heading = frames.about(frame).label(frames.VALUE)
    caption = captions.of_distribution(frame, f"Median {in_sentence(words) if words else in_rules(heading, first)}")
    if refused := [name for name, _, _ in cells if name not in allowed]:
        caption += f" Not allowed: {'; '.join(refused)}."
    asked = [replace(one, metrics=[metric] if metric else one.metrics) for name, one, _ in cells if name in allowed]
    return frame, plan.chart, caption, [command_line(one, PLAIN, survey.how, "run") for one in asked]


def _sensitivity(plan: Planned) -> Made:
    figure, survey = plan.figure, plan.survey
    ((_, question, procedure),) = _cells(survey)
    frame = sensitivity(procedure, _metric(figure), figure.over, given=figure.given, **_method(survey.how))
    frame = printed.changes(frame, procedure, figure.labels)
    if words := survey.labels.get(_metric(figure) or ""):
        frame = printed.worded(frame, {"value": words})
    usual, over = sensitivity_chart(frame), figure.over if isinstance(figure.over, str) else ",".join(figure.over)
    chart = replace(plan.chart, kind=plan.chart.kind or usual.kind, y_label=figure.y_label or usual.y_label)
    asked = replace(question, metrics=question.metrics if figure.metric else [])
    line = command_line(asked, PLAIN, survey.how, "sensitivity", "--over", over)
    return frame, chart, captions.of_changes(frame), [line]


def _policy(plan: Planned) -> Made:
    ((_, _, procedure),) = _cells(plan.survey)
    lines = plan.figure.lines
    frame, worth = printed.policy(policy(procedure, lines), plan.figure.labels)
    commands = [command("policy", procedure, None, "--lines", str(lines))] if lines else []
    commands.append(command("policy", procedure))
    return frame, plan.chart, f"{captions.of_policy(frame, bool(lines))} {worth}", commands


def _timeline(plan: Planned) -> Made:
    assert plan.timeline
    asked = plan.timeline if plan.timeline.long_run or plan.figure.show == "table" else plan.timeline.with_bands()
    frame = asked.frame(plan.survey.how)
    return frame, plan.chart, of_timeline(frame, plan.figure.labels), asked.commands(plan.survey.how)


def _agreement(plan: Planned) -> Made:
    import pandas as pd

    survey = plan.survey
    ways = (replace(survey.how, method="exact"), replace(survey.how, method="sample", horizon=AGREEMENT_HORIZON))
    exact, sampled = (Grid(replace(survey, how=how).frame()) for how in ways)
    rows = []
    for name in exact.cells:
        for row, (known, drawn) in enumerate(zip(exact.cells[name], sampled.cells[name], strict=True)):
            words = [exact.where(row), exact.meaning.label(name) if len(exact.cells) > 1 or not exact.axes else ""]
            if known.allowed:
                bounds = (bound if isfinite(bound) else nan for bound in (drawn.at_least, drawn.at_most))
                rows.append((", ".join(filter(None, words)), known.number, drawn.number, drawn.stderr, *bounds))
    beside = [part("sampled") for part in (frames.stderr, frames.at_least, frames.at_most)]
    frame = pd.DataFrame(rows, columns=[ROW, "exact", "sampled", *beside])
    labels = {ROW: "", "exact": "Exact", "sampled": "Sampled"}
    chances = frozenset({"exact", "sampled"} if exact.meaning.chances >= exact.cells.keys() else ())
    frames.described(frame, frames.About((ROW,), ("exact", "sampled"), chances, labels, sampled.meaning.notes))
    caption = captions.of_agreement(estimates(frame, "exact"), estimates(frame, "sampled"))
    commands = replace(survey, how=replace(survey.how, method="sample")).commands()
    return frame, replace(plan.chart, kind="agreement"), caption, commands


_ASKING = dict(zip(ASKS, (_sweep, _distribution, _sensitivity, _policy, _agreement, _timeline), strict=True))
