"""The keys of a balance file's cases, targets, figures and report."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from analysis.house_rules import known_keys
from analysis.settings import dotted
from sims.engine.exact.budget import Budget
from sims.engine.model.parameters import as_number
from sims.engine.plan import Method
from sims.errors import OddsmithError

Number = Annotated[float, BeforeValidator(as_number)]
Values = Annotated[dict[str, Any], AfterValidator(dotted)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def read(cls, table: Any) -> Self:
        keys = [declared.alias or name for name, declared in cls.model_fields.items()]
        try:
            return cls.model_validate(known_keys(table, keys, "key"))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ").replace("Input should", f"{fault['input']!r} should")
            simple = {"missing": "it is missing", "string_too_short": "it is empty"}
            cause = simple.get(fault["type"], cause.replace("a valid dictionary", "a { table }"))
            raise OddsmithError(f"{fault['loc'][0]}: {cause}.") from None


class NamedCase(Part):
    procedure: Text
    values: Values = Field({}, alias="with")
    policy: Text | None = None


class Asking(Part):
    """What a target and a figure both say. Without a procedure, the metric is of named cases."""

    procedure: Text | None = None
    values: Values = Field({}, alias="with")
    rows: dict[str, Values] = {}
    given: Text | None = None
    policy: Text | None = None
    method: Text | None = None
    trials: Number | None = None
    seed: Number | None = None

    def how(self, **more: Any) -> Method:
        """Its own method, trials and seed, unless `more` has others."""
        own = {"method": self.method, "trials": self.trials, "seed": self.seed}
        return Method.asked(**own | {name: value for name, value in more.items() if value is not None})


class Target(Asking):
    name: Text
    metric: Text
    min: Number | None = None
    max: Number | None = None
    rises_with: Text | None = None
    falls_with: Text | None = None
    tolerance: Text | None = None  # of drift from the baseline

    def how(self, **more: Any) -> Method:
        """A target that may say never or always needs every outcome followed, however unlikely."""
        return super().how(budget=Budget(strict=self.max == 0 or self.min == 1), **more)


class Figure(Asking):
    title: Text
    metric: Text | list[Text] | None = None
    show: Text = "both"
    caption: str = ""
    chart: Text | None = None
    x: Text | None = None
    by: Text | None = None
    x_label: str | None = None
    y_label: str | None = None
    labels: dict[str, str] = {}  # the designer's own words for parameters and statistics
    log: bool | None = None
    reference: Number | None = None
    reference_label: str = ""
    chapter: str = ""
    note: str = ""  # follows the computed caption
    ask: Text | None = None  # the kind of question; by default what the chart and the values suit
    over: Text | list[Text] = "parameters"  # what a sensitivity changes
    lines: int | None = None  # of a policy, for a rule of thumb that short
    ticks: int | None = None  # of a timeline
    long_run: bool = False
    findings: bool = True
    edition: Text | None = None  # the only one that has it
    better: Literal["more", "less"] | None = None
    roles: dict[str, Literal["advantage", "obstacle", "choice", "trade"]] = {}

    @property
    def is_timeline(self) -> bool:
        return (self.ask or self.chart or "").casefold() == "timeline"

    def split(self) -> "dict[str, Figure]":
        """A figure for each row, if any row has a procedure or a metric of its own; otherwise itself, named ""."""
        own = ("procedure", "metric")
        if not any(key in row for row in self.rows.values() for key in own):
            return {"": self}
        return {
            name: self.model_copy(
                update={"rows": {}, "values": self.values | {key: row[key] for key in row if key not in own}}
                | {key: str(row[key]) for key in own if key in row}
            )
            for name, row in self.rows.items()
        }


class Report(Part):
    title: Text | None = None
    page: Text | None = None
    columns: int = 1
    theme: Text = "colour"
    font: Text | None = None
    outlines: bool = False
    intro: str = ""
    chapters: dict[str, str] = {}  # the words that open each
    labels: dict[str, str] = {}  # for every figure
    errata: dict[str, str] = {}  # a sentence for a rule, as the book would print it
    edition: Text = "designers"
    findings: bool = True
