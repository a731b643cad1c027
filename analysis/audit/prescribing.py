"""A finding's cause and its fix, in a designer's words and as lines for a balance file."""

import ast
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from analysis.audit.fixes import Fix
from analysis.audit.patterns import Pattern, merged
from analysis.audit.review import Effects
from analysis.audit.survey import Change, Survey
from analysis.audit.telling import headline
from analysis.questions.levers import Lever
from analysis.settings import as_entry, as_key, as_word
from analysis.text.numbers import setting
from analysis.text.prose import first_sentence, listed, quoted, sentence
from sims.compiler.bindings import Constant, Function

MOST_NAMED = 3  # of the things that a fix breaks

# What each kind comes to, whatever the game.
_MECHANISMS = {
    "cliff": "one step here weighs far more than the steps before it",
    "spiral": "a few unlucky tries run on for far longer than the rest",
    "reversal": "the step costs more than it gives",
    "trade": "the pay is out of step with the work",
    "exploit": "the gain grows far more than what is spent on it",
    "shortcut": "the way round the requirement costs less than it gives",
    "choice": "the better option has no drawback that the rules count",
    "lopsided": "the drawback is too small for what it buys",
    "unpicked": "an option gains nothing that another does not",
    "habit": "the other options seldom gain anything",
    "plateau": "something else has become the limit",
    "unreached": "the scale goes further than the dice do",
    "idle": "play is settled before it comes to the limit",
    "wall": "the best roll is not enough",
    "endless": "play can come to where no roll ends it",
    "foregone": "the worst roll is enough",
}


def cause(pattern: Pattern, lever: Lever | None) -> str:
    mechanism = _MECHANISMS[pattern.first.kind]
    if pattern.lifted_by and pattern.survey:
        heading = pattern.survey.procedures[0].parameters[pattern.lifted_by].heading
        mechanism = f"the best roll is not enough without more {quoted(heading)}"
    if not lever:
        return sentence(mechanism)
    rule, verb = _rule_of(lever), "is read as" if lever.parameter.kind == "reading" else "is"
    reason = f"{_named(lever)} {verb} {_value(lever, lever.current)}"
    return sentence(f"{mechanism}, because {reason}", rule and f"in the rule {rule}")


def _rule_of(lever: Lever) -> str:
    """The one function that reads it, or else the one of those that rolls: by its docstring and its name."""
    readers = [
        function
        for function in getattr(lever.procedure, "reach", ())
        if isinstance(function, Function)
        and any(isinstance(one, Constant) and one.key == lever.name for one in function.uses.bindings)
    ]
    readers = [one for one in readers if one.uses.play or len(readers) == 1]
    if len(readers) != 1 or readers[0].declared:
        return ""
    about = first_sentence((ast.get_docstring(readers[0].tree) or "").partition("\n")[0])
    return f"{quoted(about)} ({readers[0].name})" if about else readers[0].name


def _named(lever: Lever) -> str:
    if lever.row:
        return f"{lever.name} for {quoted(lever.row)}"
    return lever.name if "." in lever.name else quoted(lever.parameter.heading)


def _value(lever: Lever, value: Any) -> str:
    meaning = lever.parameter.choices.get(str(value))
    return quoted(meaning or value) if lever.parameter.choices else setting(value)


def remedy(fix: Fix) -> str:
    if not fix.change:
        if not fix.finished:
            return "No fix was found within the work that a search is allowed."
        if not fix.tried:
            return "It reads no constant that could be changed, so it needs a new rule."
        rules = f"{fix.tried:,} rules that it reads" if fix.tried > 1 else "one rule that it reads"
        return f"No change that was tried, to the {rules}, removes it. It needs a new rule."
    changes = [
        f"{_named(lever)} from {_value(lever, lever.current)} to {_value(lever, value)}"
        + ("" if lever.row or "." in lever.name else f" ({as_word(lever.name, [value])})")
        for lever, value in fix.change.items()
    ]
    return f"To fix it, change {listed(changes)}."


def breaks(fix: Fix) -> str:
    if not fix.effects:
        return ""
    if not fix.effects.harms:
        return "That removes it, and makes no new finding anywhere in the game."
    more = ", and may do more harm than that" * bool(fix.effects.skipped)
    return f"That removes it, but {_harms(fix.effects)}{more}. No fix was found that breaks nothing."


def _harms(effects: Effects) -> str:
    def named(found: Sequence[Pattern]) -> str:
        headlines = list(map(headline, merged(found)))
        more = len(headlines) - MOST_NAMED
        return "; ".join(headlines[:MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")

    lost = listed([quoted(one.title or one.procedures[0].title) for one in effects.failed])
    parts = [
        f"it creates another finding ({named(effects.new)})" if effects.new else "",
        f"it spreads another to more cases ({named(effects.spread)})" if effects.spread else "",
        f"{lost} can then not be worked out" if lost else "",
    ]
    return listed(list(filter(None, parts)))


def to_paste(change: Change, survey: Survey) -> str:
    """TOML, for a balance file."""
    lines = []
    for table, levers in groupby((one for one in change if not one.row), lambda one: one.table):
        lines += [f"[rules.{as_key(table)}]", *(as_entry(one.name, change[one]) for one in levers)]
    if rows := dict.fromkeys(one.row for one in change if one.row):
        changed = survey.under(change).questions[""].rows
        lines.append("# In place of these rows of the figure:")
        lines += [as_entry(row, changed[row]) for row in rows]
    return "\n".join(lines)
