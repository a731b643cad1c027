"""Dice notation in a program, where play may decide some of its numbers or words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

from sims.dice import syntax
from sims.dice.draw import Draw
from sims.dice.notation import parsed as parsed
from sims.engine.model.arithmetic.nodes import UNBOUNDED, Interval, Kind, interval
from sims.errors import OddsmithError

_TWICE_BRACKETED = re.compile(r"(?<!\w)\((\([a-z]\w*\))\)")  # as f"({n})d6" gives


@lru_cache(1024)
def drawn(text: str, values: tuple[tuple[str, int], ...]) -> Draw:
    return parsed(text).draw(dict(values))


@dataclass(frozen=True)
class Dice:
    """A roll with one output. Each key fills a gap: a None with its number, a tuple with the text at that place."""

    parts: tuple[str | tuple[str, ...] | None, ...]
    place: str  # in the rules, for messages
    names: tuple[str, ...] = ()  # of the keys

    def _filled(self, keys: Sequence[Any]) -> tuple[str, tuple[tuple[str, Any], ...]]:
        """The notation with a name for each number, and the value of each name."""
        text, values = "", []
        gaps = iter(zip(self.names or [f"number_{at}" for at in range(len(keys))], keys, strict=True))
        for part in self.parts:
            if isinstance(part, str):
                text += part
                continue
            name, key = next(gaps)
            text += f"({name})" if part is None else part[int(key)]
            values += [(name, key)] if part is None else []
        return _TWICE_BRACKETED.sub(r"\1", text) if "((" in text else text, tuple(values)

    def draw(self, keys: Sequence[Any]) -> Draw:
        text, values = self._filled([int(key) for key in keys])
        try:
            return drawn(text, values)
        except OddsmithError as error:
            when = ", ".join(f"{name} = {value}" for name, value in values)
            raise type(error)(f"{self.place}{f', when {when}' if when else ''}: {error}") from None

    def texts(self, keys: Sequence[Interval]) -> list[str]:
        """Each notation that it can be, given bounds on the keys."""
        if not keys:
            return [self._filled(())[0]]
        gaps = [part for part in self.parts if not isinstance(part, str)]
        places = [
            [0] if gap is None else range(max(low, 0), min(high + 1, len(gap)))
            for gap, (low, high) in zip(gaps, keys, strict=True)
        ]
        return list(dict.fromkeys(self._filled(chosen)[0] for chosen in product(*places)))


def dice_kind(dice: Dice, texts: Sequence[str]) -> Kind:
    def kind(text: str) -> str:
        root = parsed(text).root
        if isinstance(root, syntax.Operation) and root.operator in ("<", "<=", ">", ">=", "=", "==", "!="):
            return "b"
        if not any(sign in parsed(text).text for sign in "/.*<>="):
            return "i"
        if not parsed(text).variables and not isinstance(root, syntax.Pool):
            return "f" if drawn(text, ()).values.dtype.kind == "f" else "i"
        rounded = isinstance(root, syntax.Operation) and root.operator in ("floor", "ceil", "round", "//")
        return "f" if not rounded and any(sign in text.replace("//", "") for sign in ("/", "÷", ".", "**")) else "i"

    kinds = set(map(kind, texts))
    return "f" if "f" in kinds else "b" if kinds == {"b"} else "i"


def dice_bounds(dice: Dice, keys: Sequence[Interval]) -> Interval:
    """The least and the most that a roll can be, given bounds on its keys. What its table cuts off counts too."""
    gaps = [part for part in dice.parts if not isinstance(part, str)]
    names = dice.names or [f"number_{at}" for at in range(len(keys))]
    numbers = {name: span for name, gap, span in zip(names, gaps, keys, strict=True) if gap is None}
    spans = []
    for text in dice.texts(keys):
        try:
            span = _from_syntax(parsed(text).root, numbers)
            if span is None and all(low == high for low, high in numbers.values()):
                support = drawn(text, tuple((name, int(low)) for name, (low, _) in numbers.items())).support
                span = (support.least, support.greatest) if support else None
        except OddsmithError:  # play that comes to it stops with that error
            continue
        spans.append(span or UNBOUNDED)
    return (min(low for low, _ in spans), max(high for _, high in spans)) if spans else UNBOUNDED


def _from_syntax(part: Any, numbers: Mapping[str, Interval]) -> Interval | None:
    """For sums and counts of plain dice, which are most rolls, without working out any odds."""
    if isinstance(part, syntax.Number):
        return (part.value, part.value) if isinstance(part.value, int) else None
    if isinstance(part, syntax.Variable):
        return numbers.get(part.text)
    if isinstance(part, syntax.Operation):
        spans = [_from_syntax(operand, numbers) for operand in part.operands]
        if part.operator not in ("+", "-") or len(spans) != 2 or spans[0] is None or spans[1] is None:
            return None
        return interval("sum", ((1, 1 if part.operator == "+" else -1), 0), "i", [spans[0], spans[1]])
    if len(part.members) != 1 or not isinstance(die := part.members[0], syntax.Dice) or len(part.keeps) > 1:
        return None
    is_counted = [one.rule for one in part.counts] == ["cs"]
    if (part.counts and not is_counted) or die != syntax.Dice(die.number, die.sides, text=die.text):
        return None
    count, sides = _from_syntax(die.number, numbers), _from_syntax(die.sides, numbers)
    for rule, number in part.keeps:
        kept = _from_syntax(number, numbers)
        count = interval("min", None, "i", [count, kept]) if count and kept and rule[0] == "k" else None
    each = sides and ((0, 1) if is_counted else (1, max(sides[1], 1)))
    return count and each and interval("mul", None, "i", [(max(count[0], 0), max(count[1], 0)), each])
