"""Whether a finding belongs to the rulebook, or to a guess where its text is silent."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from analysis.audit.detectors import Sign
from analysis.audit.patterns import Pattern
from analysis.audit.witness import Witness
from analysis.questions.levers import Lever, in_order
from analysis.questions.sensitivity import neighbours
from analysis.settings import as_word
from analysis.text.prose import first_sentence, listed, lowered, sentence
from sims.catalogue import built_in_of
from sims.engine.model.parameters import Parameter

_EVERY_GUESS = "under each other guess at what the text leaves open, tried one at a time"

Alternatives = dict[Lever, list[Any]]  # some guesses, and for each some of its other values


@dataclass
class Verdict:
    """Each alternative is tried on the finding's first example and, if that goes away, on its worst and then all."""

    ours: bool  # whether it is of a built-in game
    tried: bool  # whether it touches any guess
    gone: Alternatives = field(default_factory=dict)  # those under which no cell shows it
    moved: Alternatives = field(default_factory=dict)  # those under which only other cells do
    lessened: Alternatives = field(default_factory=dict)  # those under which only some of its cells do

    @property
    def rests_on(self) -> list[Lever]:
        return list(self.gone | self.moved)

    @property
    def words(self) -> str:
        if self.rests_on:
            opening = f"This may come from {'our' if self.ours else 'a'} guess, and not from the rulebook."
            return " ".join([opening, *map(self._needs, self.rests_on)])
        if not self.tried:
            return "It rests on no guess of ours." if self.ours else ""
        if not self.lessened:
            return f"It belongs to the rulebook: it shows {_EVERY_GUESS}."
        others = [_option(guess.parameter, value) for guess, values in self.lessened.items() for value in values]
        return sentence(
            f"some of it shows {_EVERY_GUESS}. There is less of it with",
            listed(others, "or"),
        )

    def _needs(self, lever: Lever) -> str:
        guess = lever.parameter
        topic = lowered(first_sentence(guess.about)) or guess.heading
        topic = f"leaves open {topic}" if guess.choices else f"does not print this number: {topic}"
        chosen = f"We {guess.mark}" if guess.mark else "The rules take"
        words = f"The text {topic}. {chosen} {_option(guess, guess.default)}."
        for values, effect in ((self.gone, "it goes away"), (self.moved, "it only moves elsewhere")):
            if others := [_option(guess, value) for value in values.get(lever, ())]:
                words += f" With {listed(others, 'or')}, {effect}."
        return words


def _option(guess: Parameter, value: Any) -> str:
    """What it means, and how it is typed."""
    typed = as_word(guess.name, [value])
    return f"“{meaning}” ({typed})" if (meaning := guess.choices.get(str(value))) else typed


def _is_guess(parameter: Parameter) -> bool:
    """A reading that follows the text's plain words is marked as stated, and is none."""
    return parameter.mark in ("assumed", "inferred") or (parameter.kind == "reading" and not parameter.mark)


def verdict(pattern: Pattern, reach: Counter[Lever]) -> Verdict:
    """Asks for the finding's cells again, under each other reading and a step from each unprinted number.

    The guesses that the fewest procedures read go first, and one that it rests on is enough.
    """
    survey = pattern.survey
    assert survey
    witness, whole = Witness.of(pattern, [pattern.first]), Witness.whole(pattern)
    guesses = [
        one
        for one in sorted(in_order(witness.levers), key=reach.__getitem__)
        if _is_guess(one.parameter) and one.current == one.parameter.default and one.name not in survey.settled
    ]
    found = Verdict(any(built_in_of(type(one)) for one in survey.procedures), bool(guesses))
    # A price or a duration of nothing is no rival reading.
    others = [{one: value} for one in guesses for value in neighbours(one.procedure, one.name) if value != 0]
    cells = {sign.rows for sign in pattern.signs}
    worst = max(pattern.signs, key=lambda sign: (sign.rows != pattern.first.rows, sign.size))
    wider = list({tuple(one.rows): one for one in (Witness.of(pattern, [worst]), whole)}.values())

    def stays(left: list[Sign] | None) -> bool:
        return any(sign.rows in cells or sign.subject != pattern.first.subject for sign in left or ())

    for change in others:
        if found.gone and found.gone.keys().isdisjoint(change):
            break
        left = witness.tried(change, as_fix=False)
        if left is None or any(sign.subject == pattern.first.subject or sign.kind == "endless" for sign in left):
            continue
        for other in (one for one in wider if one.rows != witness.rows):
            if (left := other.tried(change, as_fix=False)) is None or stays(left):
                break
        if left is not None:
            ((guess, value),) = change.items()
            effect = found.lessened if stays(left) else found.moved if left else found.gone
            effect.setdefault(guess, []).append(value)
    return found
