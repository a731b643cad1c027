"""All that is said of one run: its estimates, what a reader must be told, and the readings that it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import cleandoc
from math import inf, isfinite
from typing import Any

from analysis.distributions import Distribution, span
from analysis.house_rules import changed
from analysis.questions.distribution import main_metric
from analysis.questions.endless import CANNOT_END, NO_LIMIT, STUCK, word_for
from analysis.questions.sensitivity import neighbours
from analysis.questions.value import Value, has_opponent
from analysis.questions.wording import check_has_metrics
from analysis.settings import as_word
from analysis.tables import Table
from analysis.text.numbers import ERROR_NOTE, in_words, number
from analysis.text.prose import listed
from sims.catalogue import built_in_of
from sims.engine.model.measures import Statistic
from sims.engine.model.parameters import consulted
from sims.engine.model.procedure import Procedure
from sims.engine.plan import Method, Result, answer, solve
from sims.engine.results.endings import NEARLY_CERTAIN
from sims.engine.results.estimates import INFINITE, Estimate
from sims.engine.results.measurement import Measurement
from sims.errors import OddsmithError

USUAL = {"mean": "Mean", "sd": "SD", "p10": "p10", "p50": "Median", "p90": "p90"}
_SIDES = ("at_least", "at_most")
MOST_TRIES = 8  # in looking for a setting with which it would end
FAR_ABOVE = 3  # a mean this many times the median is pointed out


@dataclass(frozen=True)
class Summary:
    result: Result
    measurements: dict[str, Measurement]
    # Of each metric that is not a category: the usual ones, and any asked for.
    estimates: dict[str, dict[str, Estimate]]
    main: str  # the metric to draw
    never: float
    unfinished: float
    readings: list[str]

    @property
    def about(self) -> str:
        return cleandoc(type(self.result.procedure).__doc__ or "")

    @property
    def how(self) -> str:
        result = self.result
        if result.trials is None:
            return "exact"
        return f"{'partly ' * (result.method == 'mixed')}sampled from {result.trials:,} trials, seed {result.seed}"

    def heading(self) -> list[str]:
        result, procedure = self.result, self.result.procedure
        shown = [
            name
            for name, one in procedure.parameters.items()
            if one.kind == "situation" and procedure[name] not in (None, ())
        ]
        words = [as_word(name, [procedure[name]]) for name in dict.fromkeys([*shown, *changed(procedure)])]
        lines = [f"{procedure.title} ({procedure.name}), {self.how}", " ".join(words)]
        lines += [f"Policy: {name} = {rule.text}" for name, rule in procedure.stated.items()]
        lines += [f"{name}: {words}." for name, words in procedure.rolls_in_words().items()]
        if result.condition:
            lines.append(f"Given {result.condition}, which has a chance of {in_words(result.chance, chance=True)}")
        return list(filter(None, lines))

    def text(self, estimate: Estimate, chance: bool = False) -> str:
        return in_words(estimate, chance, word_for([self.never]))

    def _shares(self, name: str) -> dict[str, Estimate]:
        """The chance of each word of a category."""
        measurement = self.measurements[name]
        chances = dict(zip(measurement.values.tolist(), measurement.probabilities.tolist(), strict=True))
        words = measurement.measure.metric.labels if measurement.measure.metric else ()
        shares = {
            word: Estimate.between(
                chance, min(chance + measurement.unknown, 1), float(measurement.chance_stderr(chance))
            )
            for word, chance in (dict.fromkeys(words, 0.0) | chances).items()
        }
        if measurement.has_tail and not measurement.unknown:  # then 0% and 100% need proof
            shares |= {
                word: self.result.statistic(f"({name}) == {word!r}")
                for word in shares
                if chances.get(word, 0) in (0, NEARLY_CERTAIN)
            }
        return shares

    @property
    def _columns(self) -> list[str]:
        return list(dict.fromkeys([*USUAL, *(part for estimates in self.estimates.values() for part in estimates)]))

    def table(self) -> Table:
        rows, columns = [], self._columns
        for name, measurement in self.measurements.items():
            if measurement.kind == "category":
                rows += [
                    [f"{name}: {word}", in_words(share, chance=True)] for word, share in self._shares(name).items()
                ]
            elif measurement.kind == "chance" or measurement.measure.fixed:
                rows.append([name, in_words(self.estimates[name]["mean"], chance=measurement.kind == "chance")])
            else:
                estimates = self.estimates[name]
                rows.append([name, *(self.text(estimates[part]) if part in estimates else "" for part in columns)])
        width = max(map(len, rows), default=1)
        headers = ["Metric", *(USUAL.get(part, part) for part in columns)][:width]
        notes = [ERROR_NOTE] if self.result.trials else []
        notes += ["SD is the standard deviation. At least 8 results in 10 lie from p10 to p90."] * (width > 2)
        return Table(headers, [row + [""] * (width - len(row)) for row in rows], "l" + "r" * (width - 1), notes=notes)

    def in_brief(self, name: str) -> str:
        mean, deviation = self.estimates[name]["mean"], self.estimates[name]["sd"]
        if self.measurements[name].kind == "chance":
            return f"Chance {in_words(mean, chance=True)}."
        return f"Mean {in_words(mean, never=INFINITE)}, standard deviation {in_words(deviation, never=INFINITE)}."

    def notes(self) -> list[str]:
        notes = [self.result.note] if self.result.note else []
        if has_opponent(self.result.procedure) and not self.result.condition:
            notes.append(Value.of(self.result.procedure, self.result).sentence())
        if self.never:
            chance = number(self.never, self.measurements[self.main].chance_stderr(self.never), chance=True)
            aside = ", before the condition is applied" if self.result.condition else ""
            notes.append(
                f"It never ends: {CANNOT_END}."
                if self.never == 1 and self.result.method != "sample"
                else f"The chance that it never ends is {chance}{aside}: {STUCK}."
            )
            notes[-1] += "" if self.result.method == "sample" else _way_out(self.result.procedure)
        elif any(estimate.value == inf for estimates in self.estimates.values() for estimate in estimates.values()):
            notes.append(f"Where a value is infinite, {NO_LIMIT}.")
        if self.unfinished:
            share = number(self.unfinished, chance=True)
            effect = (
                "A mean or a chance that they could change has only bounds."
                if self.result.trials or any(estimates["mean"].value is None for estimates in self.estimates.values())
                else "Means still count them in full."
            )
            notes.append(f"{share} of trials are still going where they are cut off. {effect}")
        for name, estimates in self.estimates.items():
            mean, median = estimates["mean"].value or estimates["mean"].at_least, estimates["p50"].value
            if self.measurements[name].kind == "number" and median and median > 0 and FAR_ABOVE * median < mean < inf:
                notes.append(
                    f"The mean of {name}, {in_words(estimates['mean'])}, is far above its median of {number(median)}: "
                    "it comes from a minority of very large values, and is not what usually happens."
                )
        return notes

    def reading_lines(self) -> list[str]:
        procedure = self.result.procedure
        lines = []
        for name in self.readings:
            parameter = procedure.parameters[name]
            mark = parameter.mark if procedure[name] == parameter.default else "your choice"
            meant = f"{parameter.heading}: {parameter.choices[procedure[name]]}."
            lines.append(f"- {name}={procedure[name]} ({mark}). {meant}")
        return ["Where the rules are silent, this rests on these readings:", *lines] if lines else []

    def records(self) -> tuple[list[str], list[list[Any]]]:
        """Headers and rows, at full precision. The bounds of the mean come last, then those of any other unknown."""
        columns, rows = self._columns, []
        unknown = {part for estimates in self.estimates.values() for part in estimates if estimates[part].value is None}
        bounded = [(part, side) for part in columns if part == "mean" or part in unknown for side in _SIDES]
        for name in self.measurements:
            shares = {} if name in self.estimates else self._shares(name)
            named = {f"{name} == {word!r}": {"mean": share} for word, share in shares.items()}
            for text, estimates in (named or {name: self.estimates[name]}).items():
                values = [estimates[part].value if part in estimates else None for part in columns]
                bounds = [getattr(estimates[part], side) if part in estimates else inf for part, side in bounded]
                bounds = [bound if isfinite(bound) else None for bound in bounds]
                rows.append([text, values[0], estimates["mean"].stderr, *values[1:], *bounds])
        return ["metric", "mean", "stderr", *columns[1:], *map(" ".join, bounded)], rows

    def data(self) -> dict[str, Any]:
        result, procedure = self.result, self.result.procedure
        data: dict[str, Any] = {"procedure": procedure.name, "parameters": procedure.settings, "method": result.method}
        data |= {"trials": result.trials, "seed": result.seed} if result.trials else {}
        if result.condition:
            data["given"] = {"condition": result.condition, **_data({"chance": result.chance}, "chance")}
        data |= {"never": self.never, "unfinished": self.unfinished, "notes": self.notes()}
        data["readings"] = {name: procedure[name] for name in self.readings}
        data["metrics"] = {}
        for name, measurement in self.measurements.items():
            estimates = (
                _data(self.estimates[name], "mean") if name in self.estimates else dict.fromkeys([*USUAL, "stderr"])
            )
            distribution: dict[str, Any] = {"value": measurement.values, "probability": measurement.probabilities}
            if rest := Distribution.measured(measurement).rest:
                bounds = [(*span(outcome), chance) for outcome, chance in rest.items()]
                distribution["remainder"] = [
                    dict(zip(("at_least", "at_most", "probability"), one, strict=True)) for one in bounds
                ]
            data["metrics"][name] = {"kind": measurement.kind, **estimates, "distribution": distribution}
        return data


def _way_out(procedure: Procedure) -> str:
    """Which settings are to blame for play that never ends: those with which, changed alone, it always would."""
    own = changed(procedure)
    built_in = built_in_of(type(procedure))  # of whose many parameters only those that help or hinder are tried
    others = [name for name, one in procedure.parameters.items() if name not in own and (one.role or not built_in)]
    ways, tries = [], 0
    for name in [*own, *others]:
        usual = [procedure.parameters[name].default] if name in own else []
        near = neighbours(procedure, name)
        for value in [*near, *(one for one in usual if one not in near)]:
            other = procedure.holding(procedure.settings | {name: value})
            if (tries := tries + 1) <= MOST_TRIES and _always_ends(other):
                ways.append(as_word(name, [value]))
                break
    return f" It would always end with {listed(ways[:3], 'or')}." if ways else ""


def _always_ends(procedure: Procedure) -> bool:
    try:
        return not procedure.refusal() and solve(procedure).never == 0
    except OddsmithError:
        return False


def _data(estimates: dict[str, Estimate], first: str) -> dict[str, Any]:
    """An unknown estimate is None, with its bounds under `at_least` and `at_most`."""
    data: dict[str, Any] = {
        first: estimates[first].value,
        "stderr": None if estimates[first].value is None else estimates[first].stderr,
    }
    for part, estimate in estimates.items():
        whole = part.startswith("p") and estimate.value is not None and estimate.value % 1 == 0
        data[part] = int(estimate.value or 0) if whole else estimate.value
        for side in _SIDES:
            if estimate.value is None and isfinite(getattr(estimate, side)):
                data.setdefault(side, {})[part] = getattr(estimate, side)
    return data


def summary_of(result: Result, metrics: Sequence[str] | None = None, readings: Any = ()) -> Summary:
    asked = [Statistic.parse(text) for text in metrics or result]
    measurements = {statistic.measure: result[statistic.measure] for statistic in asked}
    estimates: dict[str, dict[str, Estimate]] = {}
    for statistic in asked:
        measurement = measurements[statistic.measure]
        _ = measurement.values
        if measurement.kind != "category" or statistic.summary != "mean":
            wanted = [*(Statistic.parse(f"x.{part}") for part in USUAL), statistic]
            estimates.setdefault(statistic.measure, {}).update({one.part: measurement.estimate(one) for one in wanted})
    main = asked[0].measure if metrics else main_metric(result)
    unfinished = max(measurement.unfinished for measurement in measurements.values())
    never = result.never
    rested_on = [name for name in result.procedure.parameters if name in readings]
    return Summary(result, measurements, estimates, main, never, unfinished, rested_on)


def summarise(
    procedure: Procedure, metrics: Sequence[str] | None = None, given: str | None = None, how: Method | None = None
) -> Summary:
    with consulted() as readings:
        fresh = procedure.holding(procedure.settings)  # one that has not yet looked at any reading
        fresh.allow()
        check_has_metrics(fresh)
        return answer(
            fresh, lambda result: summary_of(result, metrics, readings), how, metrics or (), given, mixed=True
        )
