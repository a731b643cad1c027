"""A draw: anything left to chance, as a table of joint outcomes that can also be thrown to show its faces."""

from collections.abc import Callable, Mapping
from math import prod
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from sims.dice.hand import Hand
from sims.dice.limits import MAX_OUTCOMES as MAX_OUTCOMES
from sims.dice.support import Support
from sims.errors import TooLarge
from sims.rows import Array, Columns, group, merge, spread, take

VALUE = "value"

Outcome: TypeAlias = dict[str, Any]


class Draw:
    """`outcomes` has a column for each field and a row for each entry of `chances`, none of which is zero.

    A draw that is one number has the single field `value`. Rules see such a draw as that number, and any other as
    an object with its fields as attributes. `throw` rolls real dice, and gives one number for each field.

    `cut` is None if every possible outcome has a row. Otherwise the least likely were left out, as they must be for
    exploding dice, and it marks the rows that stand in for them. Every row is possible, the marked ones too.
    """

    def __init__(
        self,
        outcomes: Columns,
        chances: Array,
        throw: Callable[[Hand], Outcome],
        cut: Array | None = None,
        support: Support | None = None,
    ) -> None:
        if not chances.all():
            possible = chances > 0
            outcomes, chances = take(outcomes, possible), chances[possible]
            if cut is not None:
                cut = cut[possible] if cut[possible].any() else least_likely(chances)
        self.outcomes, self.chances, self.throw, self.cut, self._support = outcomes, chances, throw, cut, support

    def __len__(self) -> int:
        return len(self.chances)

    @property
    def values(self) -> Array:
        return self.outcomes[VALUE]

    @property
    def support(self) -> Support | None:
        """The possible values of a draw that is one number, those cut off included. None if they are not known."""
        if self._support is None and self.cut is None and list(self.outcomes) == [VALUE]:
            self._support = Support.of(self.values)
        return self._support

    def map(self, read: Callable[[Any], Any]) -> "Draw":
        """Read each outcome as a number, or as a dict of fields. Outcomes that read the same become one."""

        def apply(outcomes: Columns, size: int) -> Columns:
            return {name: spread(column, size) for name, column in fields(read(view(outcomes))).items()}

        def throw(hand: Hand) -> Outcome:
            thrown = {name: np.array([value]) for name, value in self.throw(hand).items()}
            return {name: column.item() for name, column in apply(thrown, 1).items()}

        return merged(apply(self.outcomes, len(self)), self.chances, throw, self.cut)


def merged(outcomes: Columns, chances: Array, throw: Callable[[Hand], Outcome], cut: Array | None) -> Draw:
    """A draw from rows that may repeat."""
    if cut is None:
        return Draw(*merge(outcomes, chances), throw)
    examples, sets = group(outcomes.values(), len(chances))
    return Draw(take(outcomes, examples), np.bincount(sets, chances), throw, np.bincount(sets, cut) > 0)


def least_likely(chances: Array) -> Array:
    """Marks the one row that best stands in for outcomes that were left out."""
    marks: Array = np.arange(len(chances)) == chances.argmin()
    return marks


def certain(value: Any) -> Draw:
    """No roll at all: a number, or a dict of fields."""
    outcome = fields(value)
    return Draw({name: np.array([number]) for name, number in outcome.items()}, np.ones(1), lambda hand: outcome)


def joint(**draws: Draw) -> Draw:
    """Independent draws together. Field `field` of draw `name` becomes `name.field`."""
    size = prod(len(draw) for draw in draws.values())
    if size > MAX_OUTCOMES:
        raise TooLarge(f"These rolls have {size:,} outcomes together; the limit is {MAX_OUTCOMES:,}.")
    outcomes: Columns = {}
    chances, cut = np.ones(1), None
    for name, draw in draws.items():
        rows = (np.arange(len(chances) * len(draw)) % len(draw)).repeat(size // len(chances) // len(draw))
        outcomes |= prefixed(name, take(draw.outcomes, rows))
        chances = (chances[:, None] * draw.chances).ravel()
        if draw.cut is not None:
            cut = draw.cut[rows] if cut is None else cut | draw.cut[rows]

    def throw(hand: Hand) -> Outcome:
        return {key: value for name, draw in draws.items() for key, value in prefixed(name, draw.throw(hand)).items()}

    return Draw(outcomes, chances, throw, cut)


def fields(value: Any) -> Outcome:
    return value if isinstance(value, dict) else {VALUE: value}


def prefixed(name: str, outcome: Mapping[str, Any]) -> Outcome:
    return {name if field == VALUE else f"{name}.{field}": value for field, value in outcome.items()}


def view(outcome: Mapping[str, Any]) -> Any:
    """An outcome as rules see it."""
    return outcome[VALUE] if len(outcome) == 1 and VALUE in outcome else nested(outcome)


def nested(outcome: Mapping[str, Any]) -> SimpleNamespace:
    """Dotted names as attributes of attributes."""
    top = SimpleNamespace()
    for path, value in outcome.items():
        *parents, name = path.split(".")
        level = top.__dict__
        for parent in parents:
            level = level.setdefault(parent, SimpleNamespace()).__dict__
        level[name] = value
    return top
