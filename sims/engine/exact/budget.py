"""How much work an exact answer may take, and which shortcuts it may use."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sims.dice.draw import MAX_OUTCOMES
from sims.errors import TooLarge
from sims.rows import Array

WIDE = 32  # variables in a state, as of a long list, past which each state costs as much as several


class Boundless(TooLarge):
    """The state seems to grow without end."""


class StillGrowing(Boundless):
    """The search has run out of rounds."""


class TooManyEnds(TooLarge):
    """Most of the states are ways to end, so a model with fewer ends may fit."""


class FarTooLarge(TooLarge):
    """So many variables spread so widely that it was not worth counting the states."""


@dataclass(frozen=True)
class Budget:
    """The defaults allow a few seconds. `WHOLE_BUDGET` is for when only an exact answer will do."""

    states: int = 2_500_000
    edges: int = 20_000_000  # transitions
    rounds: int = 5_000  # of the search, while a number without bounds keeps growing
    native_rounds: int = 50  # that count as one of those, when nothing in them calls for Python
    work: float = 2e10  # multiplications, in iterating over states that all lead back to one another
    entries: int = 150_000_000  # in eliminating them in dense blocks instead, at 8 bytes each
    outcomes: int = MAX_OUTCOMES  # of one roll
    nested: bool = True  # whether a part of the rules that has its own loop may be solved to get its table
    tails: bool = True  # whether a state without bounds may be cut off, as dice are, where next to no play gets
    hasty: bool = False  # whether a long, thin search gives up early, so that cutting it off can be tried first
    strict: bool = False  # whether never and always matter more than speed, so that play is cut off only if it must be
    # Turning off a shortcut changes no answer, which is how each is tested.
    convolution: bool = True
    subprograms: bool = True

    def widened(self) -> "Budget":
        """The whole budget in place of the usual one. Any other stays as it is."""
        return replace(WHOLE_BUDGET, strict=self.strict) if self == Budget(strict=self.strict) else self

    def for_width(self, width: int) -> "Budget":
        """For states of so many variables."""
        return replace(self, states=self.states * 8 // width, edges=self.edges * 8 // width) if width > WIDE else self


WHOLE_BUDGET = Budget(states=30_000_000, edges=250_000_000, rounds=20_000, work=4e11, entries=350_000_000)


def blame(examples: Iterable[tuple[str, Array]]) -> str:
    """Words for the variables that vary most in some states, to follow the reason why a graph is too large."""
    names: Counter[str] = Counter()
    for name, column in examples:
        if (values := len(set(column.tolist()))) > 1:
            names[name.partition(".count(")[0]] += values
    listed = [name for name, _ in names.most_common(6)]
    words = " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
    return f" (from the many values of {words})" if listed else ""
