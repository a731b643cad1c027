"""The balance file: house rules, named cases, targets, figures and the report's page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from keyword import iskeyword
from pathlib import Path
from typing import Any

from analysis.balance.conditions import Conditions
from analysis.balance.parts import Figure, NamedCase, Report, Target
from analysis.house_rules import PARTS, HouseRules, Rules, known_keys, located, with_modern_dice
from analysis.questions.formula import PLAIN
from analysis.questions.question import Case, Question
from analysis.questions.timeline import Timeline
from analysis.settings import settings
from sims.compiler.toml.reading import read_toml
from sims.engine.model.procedure import Procedure
from sims.errors import OddsmithError, plain


@dataclass(frozen=True)
class Balance:
    path: Path
    rules: HouseRules
    cases: Mapping[str, NamedCase]
    targets: list[Target]
    figures: list[Figure]
    report: Report
    _found: dict[str, type[Procedure]] = field(default_factory=dict, repr=False, compare=False)

    def under(self, rules: HouseRules) -> "Balance":
        """With more house rules on top of its own."""
        return replace(self, rules=self.rules.then(rules), _found={})

    def place(self, part: Target | Figure) -> str:
        return f"{self.path}, " + (f"target {part.name!r}" if isinstance(part, Target) else f"figure {part.title!r}")

    def question(self, part: Target | Figure) -> Question:
        """Each value comes from the first of: the case, the row, `with`, the house rules, the printed rules."""
        cases = {name: self._case(name, case) for name, case in self.cases.items()}
        with located(self.place(part)):
            if part.procedure:
                cases[PLAIN] = Case(self._procedure(part.procedure, {}, part.policy))
            elif not cases or not part.metric:
                raise OddsmithError("it needs a procedure, or a metric of named cases.")
            elif part.policy:
                raise OddsmithError("a policy goes with a procedure; put it in the case.")
            question = Question.of(cases, part.values, part.metric, part.given, part.rows)
            part.how()
            question.check()
            return question

    def timeline(self, figure: Figure) -> Timeline:
        with located(self.place(figure)):
            if not figure.procedure or "" not in figure.split():
                raise OddsmithError("a timeline is of one procedure, which its rows cannot change.")
            procedure = self._procedure(figure.procedure, {}, figure.policy)
            figure.how()
            asked = figure.values, figure.metric, figure.given, figure.rows, figure.ticks, figure.long_run
            return Timeline.of(procedure, *asked)

    def _case(self, name: str, case: NamedCase) -> Case:
        with located(f"{self.path}, [case.{name}]"):
            given = settings(self._kind(case.procedure), case.values)
            if given.varied:
                raise OddsmithError(
                    f"a case has one value of {next(iter(given.varied))}; vary it in a target or figure."
                )
            return Case(self._procedure(case.procedure, given.fixed, case.policy), frozenset(given.fixed))

    def _kind(self, name: str) -> type[Procedure]:
        if name not in self._found:
            self._found[name] = self.rules.find(name, self.path.parent)
        return self._found[name]

    def _procedure(self, name: str, values: Mapping[str, Any], policy: str | None) -> Procedure:
        procedure = self.rules.draft(self._kind(name), values)
        return procedure.following(policy) if policy else procedure


def read_balance(path: str | Path, rules: Rules = None) -> Balance:
    """The whole file, checked before anything is computed. `rules` go on top of its own."""
    balance = read_unchecked(Path(path), rules)
    for name, case in balance.cases.items():
        balance._case(name, case)
    for target in balance.targets:
        question = balance.question(target)
        with located(balance.place(target)):
            Conditions.of(target, question)
    for figure in balance.figures:
        for one in [figure] if figure.is_timeline else figure.split().values():
            (balance.timeline if figure.is_timeline else balance.question)(one)
    balance.rules.check_bearing(*balance._found.values())
    return balance


def read_unchecked(path: Path, rules: Rules = None) -> Balance:
    """Without compiling what it asks about. Each question is still checked when it is made."""
    document = with_modern_dice(read_toml(path))
    with located(str(path)):
        if {"rolls", "metrics", "state"} & set(map(plain, document)):
            raise OddsmithError(
                "This is a procedure file, not a balance file. Name it as the procedure of a [[target]] in one: "
                "oddsmith init writes a starter."
            )
        parts = known_keys(document, PARTS, "balance file part")
        house = HouseRules.read(parts.get("rules", {}), path.parent)
        cases = _cases(parts.get("case", {}))
        targets = _listed(Target, "target", "name", parts.get("target", []))
        figures = _listed(Figure, "figure", "title", parts.get("figure", []))
        with located("[report]"):
            report = Report.read(parts.get("report", {}))
    return Balance(path, house, cases, targets, figures, report).under(HouseRules.of(rules))


def _cases(tables: Any) -> dict[str, NamedCase]:
    if not isinstance(tables, Mapping) or not all(isinstance(table, Mapping) for table in tables.values()):
        raise OddsmithError("Each case has a name in its heading, such as [case.plain].")
    cases = {}
    for name, table in tables.items():
        with located(f"[case.{name}]"):
            if not name.isidentifier() or iskeyword(name):
                raise OddsmithError(f"a case's name is one word that arithmetic can use, such as {plain(name)}_case.")
            cases[name] = NamedCase.read(table)
    return cases


def _listed(kind: Any, heading: str, key: str, tables: Any) -> list[Any]:
    if not isinstance(tables, list):
        raise OddsmithError(f"Write [[{heading}]], with two brackets, above each {heading}.")
    parts: dict[str, Any] = {}
    for number, table in enumerate(tables, 1):
        named = table.get(key) if isinstance(table, Mapping) else None
        with located(f"{heading} {named!r}" if named else f"{heading} {number}"):
            part = kind.read(table)
            if parts.setdefault(getattr(part, key), part) is not part:
                raise OddsmithError(f"two {heading}s have this {key}.")
    return list(parts.values())
