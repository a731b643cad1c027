"""What house rules change: for one procedure, a sweep of it, or a whole game."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis import frames
from analysis.house_rules import HouseRules, Rules, subject, whole_game
from analysis.questions.changes import CONFIDENCE, POINTS, verdicts
from analysis.questions.endless import explained, one_word
from analysis.questions.formula import PLAIN
from analysis.questions.question import ROW, Case, Question
from analysis.questions.sensitivity import neighbours
from analysis.questions.wording import metric_names, typed_name
from analysis.settings import as_word, settings
from sims import catalogue
from sims.compiler.game import Game
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method
from sims.engine.results.differences import difference, errors_for
from sims.engine.results.estimates import Estimates
from sims.engine.workers import spread
from sims.errors import OddsmithError

if TYPE_CHECKING:
    import pandas as pd

BEFORE, AFTER, CHANGE, VERDICT = "before", "after", "change", "verdict"
STATISTIC, SITUATION, RULES, SIZE = "statistic", "situation", "rules", "size"


def compared(
    procedure: Procedure | str | None = None,
    grid: Mapping[str, Any] | None = None,
    metrics: str | Sequence[str] | None = None,
    *,
    rules: Rules,
    against: Rules = None,
    given: str | None = None,
    **method: Any,
) -> "pd.DataFrame":
    """The numbers of `analysis.compare`."""
    house, base, how = HouseRules.of(rules), HouseRules.of(against), Method.asked(**method)
    names = ("Before", "After") if against else ("Printed rules", "House rules")
    if (game := whole_game(procedure)) or procedure is None:
        if grid or metrics or given:
            raise OddsmithError("Settings, metrics and conditions belong to one procedure; name it.")
        return _whole_games(game, base, house, how, names)
    before, after = (subject(procedure, one) for one in (base, house))
    return between(*_alike(before, after, grid, metrics, given), how, names)


def _alike(
    before: Procedure,
    after: Procedure,
    grid: Mapping[str, Any] | None = None,
    metrics: str | Sequence[str] | None = None,
    given: str | None = None,
    rows: Mapping[str, Mapping[str, Any]] | None = None,
) -> tuple[Question, Question]:
    """One question of each. An amendment may add parameters, which only it then takes, and add or drop metrics."""
    if type(before) is type(after):
        return Question.of(before, grid, metrics, given, rows), Question.of(after, grid, metrics, given, rows)
    second = Question.of(after, grid, metrics, given, rows)
    if not metrics:
        shared = [text for text in second.metrics if text in Question.of(before).metrics]
        if not shared:
            raise OddsmithError(f"Under these house rules, {after.name} has none of the metrics that it had.")
        second = replace(second, metrics=shared)
    fixed = settings(type(after), grid or {}).fixed
    return replace(second, cases={PLAIN: Case(before)}).holding(fixed), second


def between(first: Question, second: Question, how: Method, names: tuple[str, str], parts: int = 1) -> "pd.DataFrame":
    """The same question under two sets of rules. If it is one of several `parts` of a table, they share the risk."""
    second.check()
    same_rules = first.cases == second.cases
    before, after = first.estimates(how), second.estimates(how)
    frame = _frame(second, _stacked(before), _stacked(after), same_rules, names, 1 - (1 - CONFIDENCE) / parts)
    about = frames.about(frame)
    for side, question, found in ((BEFORE, first, before), (AFTER, second, after)):
        own = explained(second.about, question, found, how)
        endless = {**about.endless, **one_word(side, own.endless.values())}
        about = replace(about, endless=endless, notes=tuple(dict.fromkeys([*about.notes, *own.notes])))
    frames.described(frame, about)
    if same_rules:
        note = "Both sets of rules are the same for this procedure, once the settings given are applied."
        frames.add_note(frame, note)
    return frame


def _frame(
    question: Question, before: Estimates, after: Estimates, same_rules: bool, names: tuple[str, str], confidence: float
) -> "pd.DataFrame":
    meaning = question.about
    cells, count = len(question), len(meaning.statistics)
    varied = question.varied_columns()
    columns = {name: [column[row] for row in np.arange(cells).repeat(count)] for name, column in varied.items()}
    columns[STATISTIC] = list(meaning.statistics) * cells
    change = difference(before, after, same_rules)
    labels = meaning.labels | {
        STATISTIC: "Statistic",
        BEFORE: names[0],
        AFTER: names[1],
        CHANGE: "Change",
        VERDICT: "Verdict",
        "low": "Low",
        "high": "High",
    }
    notes = (*meaning.notes, *[POINTS] * bool(meaning.chances))
    about = frames.About((*columns,), (), labels=labels, notes=notes, changes=frozenset({CHANGE, "low", "high"}))
    frame = frames.side_by_side(columns, {BEFORE: before, AFTER: after, CHANGE: change}, about)
    if change.stderr.any():
        margin = change.stderr * errors_for(confidence, change.stderr)
        digit = 10 ** np.floor(np.log10(np.where(margin > 0, margin / 3, 1)))
        for name, side in (("low", -1), ("high", 1)):
            outwards = side * np.ceil((side * change.value + margin) / digit) * digit
            frame[name] = np.where(margin > 0, outwards, change.value)[:, 0]
        frames.add_note(frame, f"The intervals, from low to high, all hold with {CONFIDENCE:.0%} confidence.")
    was, now = before.refusals == "", after.refusals == ""
    frame[VERDICT] = np.select(
        [was & now, now, was], [verdicts(change, confidence)[:, 0], "now allowed", "now not allowed"], "same"
    )
    frame[frames.IS_CHANCE] = [name in meaning.chances for name in meaning.statistics] * cells
    return frame


def _stacked(found: Estimates) -> Estimates:
    """With a row for each cell and statistic."""
    count = found.value.shape[1]
    value, stderr, low, high = (part.reshape(-1, 1) for part in (found.value, found.stderr, found.low, found.high))
    return Estimates(value, stderr, low, high, found.refusals.repeat(count), found.trials.repeat(count), found.notes)


def compared_kinds(game: Game | None, base: HouseRules, house: HouseRules) -> list[type[Procedure]]:
    """The procedures of a game; or, with none named, of all that either set of rules is for."""
    rulebooks = dict.fromkeys([*base.tables, *base.amendments, *house.tables, *house.amendments])
    kinds: list[type[Procedure]] = catalogue.procedures_of(game) if game else []
    for rulebook in () if game else sorted(rulebooks, key=lambda one: (*catalogue.GAMES, one).index(one)):
        found = catalogue.find_game(rulebook)
        kinds += catalogue.procedures_of(found) if found else [catalogue.find(rulebook)]
    return kinds


def _whole_games(
    game: Game | None, base: HouseRules, house: HouseRules, how: Method, names: tuple[str, str]
) -> "pd.DataFrame":
    import pandas as pd

    kinds = compared_kinds(game, base, house)
    for rules in base, house:
        rules.check_bearing(*kinds)
    pairs = [(base.draft(kind, {}), house.draft(kind, {})) for kind in kinds]
    pairs = [pair for pair in pairs if pair[0] != pair[1] and any(map(metric_names, pair))]
    if not pairs:
        raise OddsmithError(
            f"The two sets of rules are the same{f' for {game.name}' if game else ''}: there is nothing to compare."
        )
    # Each procedure may be looked at twice.
    parts = spread(partial(_changed, how=how, names=names, parts=2 * len(pairs)), pairs, "Comparing", at_once=True)
    frame = pd.concat([part.copy() for part in parts], ignore_index=True)
    with np.errstate(all="ignore"):
        relative = frame[CHANGE].abs() / np.maximum(frame[BEFORE].abs(), frame[AFTER].abs())
    frame[SIZE] = relative.where(~frame[frames.IS_CHANCE], frame[CHANGE].abs()).fillna(1.0)
    noise = frame[VERDICT] == "only noise"
    frame = frame.iloc[np.lexsort((-frame[SIZE].round(9), noise))].reset_index(drop=True)
    for name in frame.columns:
        frame[name] = frame[name].fillna("") if name.endswith(frames.NOT_ALLOWED) else frame[name]
    # An exact row has no error, and its interval is its change.
    exact: dict[str, Any] = {frames.stderr(name): 0.0 for name in (BEFORE, AFTER, CHANGE)} | {
        "low": frame[CHANGE],
        "high": frame[CHANGE],
    }
    frame = frame.fillna({name: value for name, value in exact.items() if name in frame})
    first = [name for name in frame.columns if name not in ("low", "high", VERDICT, frames.IS_CHANCE, SIZE)]
    frame = frame[[*first, *(name for name in ("low", "high", VERDICT, frames.IS_CHANCE, SIZE) if name in frame)]]
    about = frames.about(parts[0])
    for side in (BEFORE, AFTER):
        words = one_word(side, (frames.about(part).endless.get(side) for part in parts))
        about = replace(about, endless={**about.endless, **words})
    notes = [*dict.fromkeys(note for part in parts for note in frames.about(part).notes)]
    notes.append(
        "Size is the change in a chance, or in a number as a share of its larger value. Each procedure is at its "
        "default situation or, if nothing changes there, one step from it."
    )
    notes += [] if len(frame) else ["Nothing changed in those situations."]
    labels = about.labels | {"procedure": "Procedure", SITUATION: "Situation", SIZE: "Size"}
    varied = ("procedure", SITUATION, STATISTIC)
    return frames.described(
        frame, replace(about, varied=varied, chances=frozenset({SIZE}), labels=labels, notes=tuple(notes))
    )


def _changed(pair: tuple[Procedure, Procedure], how: Method, names: tuple[str, str], parts: int) -> "pd.DataFrame":
    """The statistics that differ. A blueprint rule needs a blueprint to show, so nearby situations are tried."""
    situations = [
        name
        for name, parameter in pair[0].parameters.items()
        if parameter.kind == "situation" and name in pair[1].parameters and pair[0][name] == pair[1][name]
    ]
    nearby = {as_word(name, [value]): {name: value} for name in situations for value in neighbours(pair[0], name)}
    default: dict[str, dict[str, Any]] = {"default": {}}
    for rows in (default, nearby or default):
        frame = between(*_alike(*pair, rows=rows), how, names, parts)
        frame = frame[frame[VERDICT] != "same"]
        if len(frame):
            break
    largest = frame[CHANGE].abs().fillna(np.inf).sort_values(ascending=False, kind="stable").index
    frame = frame.loc[largest].drop_duplicates(STATISTIC).sort_index().rename(columns={ROW: SITUATION})
    frame.insert(0, "procedure", typed_name(pair[0]))
    return frame
