"""A game's constants, readings and table cells as sentences that a rulebook could print."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from analysis.house_rules import HouseRules
from analysis.text.numbers import setting
from analysis.text.prose import counted, counts, first_sentence, listed, lowered, quoted, terms_in
from sims import catalogue
from sims.compiler.toml.reading import read_toml
from sims.engine.model.parameters import Parameter, heading

GAMES = Path(__file__).parent / "games"
_BLANK = re.compile(r"\{([^{}:]+)(:%)?\}( [A-Za-z]+s\b)?")
_POINTER = re.compile(r"\b[Tt]his(?: much\b| many\b|(?=,|$| or ))")  # where a description points at the value
_LINKS = (" on", " at", " by", " to", " from", " above", " below")
_WHOLE = re.compile(r"(?:How|What|Whether|When|Which|Who|Whose|Where|The|An?)\b")


@dataclass(frozen=True)
class Wording:
    """`own` has sentences by a rule's name, or by "reading = word". In them, {name} stands for a constant's value."""

    values: Mapping[str, Any]  # those in force
    own: Mapping[str, str]
    terms: Collection[str] = ()  # the game's, in lower case

    def stated(self, rule: Parameter, earlier: Mapping[str, Any] | None = None) -> str:
        """The rule as it stands. Any value that differs from an `earlier` one is followed by that."""
        name, value = rule.name, self.values.get(rule.name, rule.default)
        earlier = {key: old for key, old in (earlier or {}).items() if old != self.values.get(key, old)}
        if text := self.written(name, value):
            replaced = self.written(name, earlier.get(name, value))
            before = f" This replaces “{Wording({**self.values, **earlier}, {}).filled(replaced)}”"
            return self.filled(text, earlier) + before * (replaced not in ("", text))
        now, was = (rule.choices.get(str(one)) or printed(one) for one in (value, earlier.get(name, value)))
        amount = f"{now} (was {was})" if name in earlier else now
        about = first_sentence(rule.about)
        if rule.choices and rule.choices.get(str(value)):
            return f"{about or rule.heading}: {now}." + f" (Before: {was}.)" * (name in earlier)
        if _POINTER.search(about):
            return f"{_POINTER.sub(lambda _: amount, about, count=1)}."
        pointed = re.search(r"\b[Tt]his (\w+)", about)
        subject = f"{about}. That {pointed[1]}" if pointed else subject_of(rule, self.terms)
        return f"{subject} is {'now ' * (name in earlier)}{amount}."

    def written(self, name: str, value: Any) -> str:
        """The sentence that was written for this rule, or else one that has its value in it."""
        own = self._by_rule
        blanks = f"{{{name}}}", f"{{{name}:%}}"
        mentions = (text for key, text in own.items() if " = " not in key and any(one in text for one in blanks))
        return own.get(f"{name} = {setting(value)}") or own.get(name) or next(mentions, "")

    @cached_property
    def _by_rule(self) -> dict[str, str]:
        return {" = ".join(map(str.strip, key.split("="))): text for key, text in self.own.items()}

    def filled(self, text: str, earlier: Mapping[str, Any] | None = None) -> str:
        return _BLANK.sub(lambda blank: self._amount(blank, earlier or {}), text)

    def _amount(self, blank: re.Match[str], earlier: Mapping[str, Any]) -> str:
        name, percent, things = blank.groups()
        if name not in self.values:
            return blank[0]
        now, was = (
            f"{setting(100 * one)}%" if percent else printed(one) for one in (self.values[name], earlier.get(name, 0))
        )
        amount = counted(now, things.strip()) if things else now
        return f"{amount} (was {was})" if name in earlier else amount


def printed(value: Any) -> str:
    """As a setting, but with 2/3 for a share that no decimal gives."""
    if isinstance(value, float) and round(value, 6) != value:
        fraction = Fraction(value).limit_denominator(20)
        if abs(fraction - value) < 1e-12:
            return str(fraction)
    return listed(list(map(printed, value))) or "none" if isinstance(value, list | tuple) else setting(value)


def subject_of(rule: Parameter, terms: Collection[str]) -> str:
    """What a constant is, to go before "is"."""
    table, _, rest = rule.name.partition(".")
    row, _, column = rest.rpartition(".")
    if row:
        return f"In the {heading(table, '')} table, the {lowered(heading(column, ''))} for {row}"
    if not rule.about and rule.heading.endswith(_LINKS):
        return quoted(rule.heading)
    return as_subject(first_sentence(rule.about) or rule.heading, terms)


def as_subject(words: str, terms: Collection[str]) -> str:
    """A description such as "Sides of a die", to go before "is"."""
    if not _WHOLE.match(words):
        first = words.partition(" ")[0].lower()
        is_term = first in terms or first.removesuffix("s") in terms
        plural = counts(words) or first == "dice" or bool(re.match(r"\w+ [A-Z]\w+s ", words))
        words = f"The {'number of ' * plural}{words if is_term else lowered(words)}"
    return words + "," * (", " in words and not re.search(r", \w+ (or|and) ", words))


@cache
def usual_sentences(rulebook: str) -> Mapping[str, str]:
    """Those that come with a built-in game."""
    return read_toml(GAMES / f"{rulebook}-errata.toml") if rulebook in catalogue.GAMES else {}


def wording_of(rulebook: str, rules: HouseRules, own: Mapping[str, str]) -> Wording:
    """For one game, as `rulebook_of` names it, under these house rules. The designer's `own` sentences come first."""
    parameters = rules.parameters_of(rulebook)
    values = {name: one.default for name, one in parameters.items()}
    terms = terms_in(one.about for one in parameters.values())
    return Wording(values | dict(rules.tables.get(rulebook, {})), {**own, **usual_sentences(rulebook), **own}, terms)
