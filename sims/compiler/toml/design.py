"""Reads a procedure file into checked rules. Whatever can be found wrong without playing is found here."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sims.compiler.notation import is_test
from sims.compiler.toml.choices import Options
from sims.compiler.toml.counts import check_counts
from sims.compiler.toml.entries import as_text, at, keyed, named
from sims.compiler.toml.formulas import CHANCE, DICE, NUMBER, Formula, Name
from sims.compiler.toml.parameters import as_table, is_dice, limits_of, parameter
from sims.compiler.toml.rolls import Roll, filled
from sims.dice.notation import modernized
from sims.dice.text import HAS_DICE
from sims.engine.model.arithmetic.fractions import tidy
from sims.engine.model.dice import drawn, parsed
from sims.engine.model.expressions.expression import Expression
from sims.engine.model.parameters import Parameter
from sims.engine.model.procedure import STEPS
from sims.errors import OddsmithError, did_you_mean, suggestion

BEFORE, AFTER = "choices.before", "choices.after"
# Each section of names, in the order of play, and what such a name is.
ROLES = {
    "parameters": "parameter",
    "state": "state",
    BEFORE: "choice",
    "rolls": "roll",
    AFTER: "choice",
    "step": "temporary",
    "totals": "total",
    "metrics": "metric",
}
SIGHT = {
    "state": "A starting value can use the parameters and the state above it.",
    BEFORE: "A choice before the rolls can use only the parameters and the state, or it would see the future.",
    "rolls": "Dice are thrown together, and can use the parameters, the state and [choices.before]. For a roll that "
    "depends on another, keep the first in the state and throw the second in the next step.",
    AFTER: "A choice after the rolls can use the parameters, the state, [choices.before] and the rolls.",
    "step": "A line can use the parameters, the state, the rolls, the choices and the lines above it.",
    "totals": "A total can use the parameters, the state, the rolls, the choices and the lines of [step].",
    "end": "The end is tested before each step, on the parameters and the state: keep what it needs in [state].",
    "metrics": "A metric can use the parameters, the last state, the totals and the metrics above it. Keep anything "
    "else in [state], or add it up in [totals].",
    "pool": "Which die or face is read must be known before the throw: from the parameters, the state as it was then, "
    "or [choices.before].",
}
AIMS = ("maximize", "minimize", "maximise", "minimise")


class Design:
    """The rules of a file. `_names` is what is in sight at the place being read."""

    def __init__(self, file: str, document: Mapping[str, Any]) -> None:
        self.file = file
        self.parameters: dict[str, Parameter] = {}
        self.limits: dict[str, dict[str, float]] = {}  # each parameter's min and max, if it is given them
        self.starts: dict[str, Formula | Roll] = {}
        self.passing: set[str] = set()  # state that is only there to work out other starting values
        self.flags: set[str] = set()  # state that is always true or false
        self.plans: dict[str, Options] = {}
        self.rolls: dict[str, Roll] = {}
        self.options: dict[str, Options] = {}
        self.lines: list[Name] = []
        self.totals: dict[str, Formula] = {}
        self.end: Formula | None = None
        self.metrics: dict[str, Name] = {}
        self.kept: list[Name] = []  # what the metrics read of the only step, if there is no end
        self.objective: tuple[str, bool] | None = None

        self._names: dict[str, Name] = {}
        self._pools: dict[str, Name] = {}  # rolls that can still be read when a metric has taken their name
        self._used: set[Name] = set()
        self._formulas: list[Formula] = []
        self._read_sections(document)
        self._read_start()
        self._read_step()
        self._read_ending()
        defaults = {text: made.default for text, made in self.parameters.items()}
        check_counts(self.starts, self.rolls, self._formulas, self.end, defaults)

    def _read_sections(self, document: Mapping[str, Any]) -> None:
        with at(self.file):
            if not document:
                raise OddsmithError("The file is empty. `oddsmith init --examples` lists examples to start from.")
            if {"target", "figure", "rules", "case", "report"} & document.keys():
                raise OddsmithError("This is a balance file, not a procedure file.")
            sections = [*(section for section in ROLES if "." not in section), "choices", "end", "objective"]
            self._given = given = keyed(document, ["title", "description", *sections], "section")
            if not all(isinstance(given.get(key, ""), str | int) for key in ("title", "description")):
                raise OddsmithError("The title and the description are text in quotes.")
            self.title, self.description = (str(given.get(key, "")).strip() for key in ("title", "description"))
        with self._at("choices"):
            choices = given.get("choices", {})
            if isinstance(choices, dict) and not all(isinstance(part, dict) for part in choices.values()):
                raise OddsmithError("Say when a choice is made: [choices.before] the rolls or [choices.after] them.")
            given |= {f"choices.{key}": part for key, part in keyed(choices, ["before", "after"], "time").items()}
        self._sections = {}
        for section in ROLES:
            with self._at(section):
                self._sections[section] = named(given.get(section, {}))

    def _read_start(self) -> None:
        for text, entry in self._sections["parameters"].items():
            with self._at("parameters", text):
                made = self.parameters[text] = parameter(text, entry)
                self.limits[text] = limits_of(as_table(entry))
                kind = DICE if is_dice(made) else CHANCE if made.type is bool else NUMBER
                percentage = made.type is float and "%" in str(as_table(entry)["default"])
                self._declare(Name(text, "parameter", tuple(made.choices) or kind, percentage=percentage))
        for text, entry in self._sections["state"].items():
            with self._at("state", text):
                self._check_free(text, "parameter")
                if HAS_DICE.search(as_text(entry)) or self._dice_in(entry):
                    self.starts[text] = self._roll(entry)
                else:
                    self.starts[text] = start = self._number(entry)
                    if (fixed := start.constant()) is not None and tidy(fixed) % 1:
                        raise OddsmithError(f"The state must be a whole number, not {fixed}. Count in smaller units.")
                self._declare(Name(text, "state"))
        self._first, self._for_start, self._used = dict(self._names), {name.text for name in self._used}, set()

    def _read_step(self) -> None:
        self.plans = self._choices(BEFORE)
        self._before = dict(self._names)
        for text, entry in self._sections["rolls"].items():
            with self._at("rolls", text):
                self.rolls[text] = self._roll(entry)
        for text, roll in self.rolls.items():
            with self._at("rolls", text):
                self._declare(Name(text, "roll", roll.kind))
        self.options = self._choices(AFTER)
        self.flags = {text for text, start in self.starts.items() if start.kind == CHANCE}
        for text, entry in self._sections["step"].items():
            with self._at("step", text):
                self._line(text, entry)
        for text, entry in self._sections["totals"].items():
            with self._at("totals", text):
                self._check_free(text, "parameter", "state")
                self.totals[text] = self._number(entry)

    def _line(self, text: str, entry: Any) -> None:
        self._check_free(text, "parameter", "roll", "choice")
        if state := self._names.get(text.casefold()):
            unread = state not in self._used
            formula = self._number(entry)
            if unread:
                self._used.discard(state)
            # Is a state that starts as true or false always so?
            if state.text in self.flags:
                flag = {written: replace(name, kind=CHANCE) for written, name in formula.names.items() if name is state}
                if replace(formula, names=formula.names | flag).kind != CHANCE:
                    self.flags.discard(state.text)
            line = Name(state.text, "state", formula.kind, formula)
        else:
            formula = self._formula(entry)
            line = Name(text, "temporary", formula.kind, formula)
        self._names[text.casefold()] = line
        self.lines.append(line)

    def _read_ending(self) -> None:
        in_step, self._names = self._names, dict(self._first)
        if "end" in self._given:
            with self._at("end"):
                entry = keyed(self._given["end"], ["when"]).get("when")
                if entry is None:
                    raise OddsmithError('Say when play ends, as in when = "hits >= 3".')
            with self._at("end", "when"):
                self.end = self._number(entry)
                if not self.starts:
                    raise OddsmithError("Nothing can change without a [state]. For a single step, leave [end] out.")
        else:
            once = {key: name for key, name in in_step.items() if key not in self._first}
            self._names |= {key: Name(name.text, name.role, name.kind, source=name) for key, name in once.items()}
            self._pools = {key: name for key, name in self._names.items() if name.role == "roll"}
        for text in self.starts:
            self._names[text.casefold()] = Name(text, "state", CHANCE if text in self.flags else NUMBER)
        self._unchanged = {name.text: name for name in in_step.values() if name.role == "state" and not name.formula}
        self._names |= {text.casefold(): Name(text, "total") for text in (*self.totals, STEPS)}
        for text, entry in self._sections["metrics"].items():
            with self._at("metrics", text):
                self._check_free(text, "parameter", "total")
                self._metric(text, self._formula(entry))
        if "objective" in self._given:
            self._read_objective()
        self._settle_unread()

    def _metric(self, text: str, formula: Formula) -> None:
        self.metrics[text] = self._names[text.casefold()] = Name(text, "metric", formula.kind, formula)
        self.kept += [name for name in dict.fromkeys(formula.names.values()) if name.source and name not in self.kept]

    def _read_objective(self) -> None:
        with self._at("objective"):
            aims = keyed(self._given["objective"], AIMS)
            if len(aims) != 1:
                raise OddsmithError('Give one aim: maximize = "score", or minimize = "steps".')
        ((aim, entry),) = aims.items()
        with self._at("objective", aim):
            formula = self._number(entry)
            text = formula.expression.text
            if any(name.role not in ("parameter", "total", "metric") for name in formula.names.values()):
                self._check_free("objective", "parameter", "total", "metric")
                self._metric(text := "objective", formula)
        self.objective = text, aim.startswith("max")

    def _settle_unread(self) -> None:
        """A temporary that nothing reads is a slip. A state that nothing reads can only be there to be measured."""
        used = self._used | {name.source for name in self.kept if name.source}
        for line in self.lines:
            if line.role == "temporary" and line not in used:
                hint = did_you_mean(line.text, list(self.starts))
                hint = hint or "To keep it between steps, give it a start in [state]."
                with self._at("step", line.text):
                    raise OddsmithError(f"This is not in [state] and nothing reads it, so it has no effect. {hint}")
        read = {name.text for name in used if name.role == "state"}
        for text in self.starts:
            if text in read:
                continue
            if text in self._for_start and text in self._unchanged:
                self.passing.add(text)
            elif self._names[text.casefold()].role == "state":
                with self._at("state", text):
                    self._metric(text, self._formula(text))
        if not (self.end or self.metrics or self.totals):
            raise OddsmithError(f'{self.file}: There is nothing to measure. Add [metrics], with hit = "die >= 10".')

    def rolls_for(self, policy: Mapping[str, Expression]) -> dict[str, Roll]:
        """With whatever a stated policy reads of a pool, besides what the file does."""
        rolls = {text: replace(roll, readings=dict(roll.readings)) for text, roll in self.rolls.items()}
        by_name = {text.casefold(): roll for text, roll in rolls.items()}
        for choice, rule in policy.items():
            place = f"The policy for {choice}"
            for written in rule.names:
                how, pool, which = rule.readings.get(written, ("", written, ""))
                if how and (roll := by_name.get(pool.casefold())):
                    with at(place):
                        argument = Expression(which)
                        names = {word: self._meant(word, self._before, "pool") for word in argument.names}
                        roll.readings[written] = how, Formula(place, argument, names)
        return rolls

    # Reading one entry.

    def _at(self, section: str, key: str = "") -> at:
        self._section, self._place = section, f"{self.file}, [{section}] {key}".strip()
        return at(self._place)

    def _declare(self, name: Name) -> None:
        self._check_free(name.text, *ROLES.values())
        self._names[name.text.casefold()] = name

    def _check_free(self, text: str, *roles: str) -> None:
        if (other := self._names.get(text.casefold())) and other.role in roles:
            raise OddsmithError(f"{other.text} is already a {other.role}. Give one of them another name.")

    def _choices(self, section: str) -> dict[str, Options]:
        choices = {}
        for text, entry in self._sections[section].items():
            with self._at(section, text):
                choices[text] = Options.read(self._place, entry, self._number)
        for text in choices:
            with self._at(section, text):
                self._declare(Name(text, "choice"))
        return choices

    def _dice_in(self, entry: Any) -> dict[str, Name]:
        """The parameters that hold dice, by how they are written."""
        if not any(map(is_dice, self.parameters.values())):
            return {}
        known = {word: self._names.get(_folded(word)) for word in re.findall(r"\w+", as_text(entry))}
        return {word: name for word, name in known.items() if name and name.kind == DICE}

    def _roll(self, entry: Any) -> Roll:
        text, dice = modernized(as_text(entry)), self._dice_in(entry)
        notation = parsed(filled(text, {word: self.parameters[name.text].default for word, name in dice.items()}))
        if not notation.variables:
            drawn(notation.text, ())
        variables = {word: self._number(word) for word in notation.variables}
        # Other dice in a parameter may not give a yes or no.
        tested = is_test(notation) and text.strip("() ") not in dice
        return Roll(self._place, text, CHANCE if tested else NUMBER, variables, dice)

    def _number(self, entry: Any) -> Formula:
        formula = self._formula(entry)
        if isinstance(formula.kind, tuple):
            raise OddsmithError("This must be a number, not text. Let a number stand for each word.")
        return formula

    def _formula(self, entry: Any) -> Formula:
        expression = Expression(as_text(entry))
        names = {}
        for written in expression.names:
            if written in expression.readings:
                names[written] = self._reading(written, *expression.readings[written])
                continue
            name = names[written] = self._meant(written, self._names, self._section)
            self._used.add(name)
        self._formulas.append(Formula(self._place, expression, names))
        return self._formulas[-1]

    def _reading(self, written: str, how: str, pool: str, which: str) -> Name:
        roll = self._meant(pool, self._names | self._pools, self._section)
        if roll.role != "roll":
            raise OddsmithError(f"{how}() reads the dice of a roll, and {roll.text} is a {roll.role}.")
        argument, names = Expression(which), {}
        for word in argument.names:
            name = self._meant(word, self._names, self._section)
            if roll.source and name.role == "state":
                name = self._unchanged.get(name.text, name)
            names[word] = name = name.source or name
            self._used.add(name)
            if name not in self._before.values():
                raise OddsmithError(f"{written} cannot use {word}. {SIGHT['pool']}")
        formula = Formula(self._place, argument, names)
        if isinstance(formula.kind, tuple):
            raise OddsmithError(f"{written} needs a number, not text.")
        self.rolls[roll.text].readings[written] = how, formula
        name = Name(written, "roll")
        return replace(name, source=name) if roll.source else name

    def _meant(self, written: str, names: Mapping[str, Name], section: str) -> Name:
        if name := names.get(written.casefold()):
            if name.kind == DICE:
                raise OddsmithError(
                    f'{name.text} is dice, which must be rolled: in [rolls], write my_roll = "{name.text}".'
                )
            return name
        if written.casefold() == STEPS:
            raise OddsmithError(f'Only metrics can read {STEPS}. Count in [state], with turn = "turn + 1" in [step].')
        for other, entries in self._sections.items():
            if written.casefold() in map(str.casefold, entries):
                sight = SIGHT.get(section, SIGHT["metrics"])
                if other == section == "step":
                    sight += f" To keep {written} between steps, give it a start in [state]."
                raise OddsmithError(f"{written}, from [{other}], is not known here. {sight}")
        if HAS_DICE.match(written):
            raise OddsmithError(f'Dice cannot be rolled here. Name them in [rolls], as in die = "{written}".')
        known = [name.text for name in names.values()]
        if not (hint := did_you_mean(written, known)):
            words = "Options are numbers, such as [0, 1]." if section in (BEFORE, AFTER) else ""
            words = f"A word goes in single quotes: '{written}'." if section == "metrics" else words
            hint = f"{suggestion(written, known)} {words}"
        raise OddsmithError(f"There is nothing called {written!r}. {hint}".strip())


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()
