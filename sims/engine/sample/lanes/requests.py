"""What the machine asks of Python, in the middle of a segment, for the lanes that need it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sims.engine.exact.search.walk import failure
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Interval, Kind, Var
from sims.engine.model.program import Binomial, Check, Hypergeometric, Table
from sims.engine.sample.lanes.tables import Layout, WordTable
from sims.engine.sample.lanes.values import Value
from sims.engine.sample.odds import Outcomes
from sims.errors import OddsmithError
from sims.rows import Array, group, tuples

# The sizes that a loop's variable is taken to stay within, until it is seen not to.
_SIZES = (40, 100, 4000, 30_000, 2**22, 2**29, 2**44, MAX_NUMBER)
MIN_SIZE = 8  # that is worth trying first for a count


class Request(NamedTuple):
    """`answer` takes the numbers of the `lanes` that ask and their column of each of `reads`, and gives `result`."""

    lanes: Value
    answer: Callable[..., Any]
    reads: Sequence[tuple[Value, Kind]]
    result: Value | None = None


def stop(check: Check) -> Callable[..., None]:
    """For lanes that fail a check. It raises the error of the first."""

    def answer(lanes: Array, *values: Array) -> None:
        raise failure(check, [column[0].item() for column in values])

    return answer


@dataclass
class Learnt:
    """What is learnt as a model is played, and kept when its program is made again."""

    outcomes: Outcomes
    rng: np.random.Generator  # for what numpy draws
    small_count: int = 127  # a size to try first for a variable that is never below 0
    table: WordTable = field(default_factory=WordTable)
    assumed: dict[Var, Interval] = field(default_factory=dict)  # bounds on the variables of loops
    # A variable, the lanes in which its register is too narrow, and its values there.
    outgrown: list[tuple[Var, Array, Array]] = field(default_factory=list)
    entries_made: dict[tuple[Any, ...], int] = field(default_factory=dict)

    def assume(self, variable: Var, least: Any, most: Any) -> Interval:
        """Bounds that take in these, and are wide enough to last a while."""
        least, most = min(least, variable.high), max(most, variable.low)
        small = [self.small_count] if variable.low == 0 and MIN_SIZE <= self.small_count < _SIZES[0] else []
        sizes = [next((size for size in (*small, *_SIZES) if end <= size), MAX_NUMBER) for end in (-least, most)]
        if max(sizes) > _SIZES[1]:  # it needs two bytes anyway
            sizes = [max(sizes)] * 2
        low, high = self.assumed.get(variable, (0, 0))
        self.assumed[variable] = max(min(low, -sizes[0]), variable.low), min(max(high, sizes[1]), variable.high)
        return self.assumed[variable]

    def widen(self, variable: Var, least: int, most: int) -> None:
        """Also the same field of other records, or other items of its list. Each would soon need a new program too."""
        before, after = self.assumed.get(variable, (0, 0)), self.assume(variable, least, most)
        for other, bounds in self.assumed.items():
            if _kin(other) == _kin(variable):
                low, high = (new if own == old else own for own, old, new in zip(bounds, before, after, strict=True))
                self.assumed[other] = max(low, other.low), min(high, other.high)

    def entries(self, table: Table, layout: Layout, keys: Sequence[Array], size: int) -> Array:
        """The alias table's entry for each row's keys. A table waits for a trial: the rules may forbid its keys."""
        examples, sets = group(keys, size)
        entries = []
        for key in tuples([column[examples] for column in keys], len(examples)):
            if (name := (table, key, *layout.types)) not in self.entries_made:
                self.entries_made[name] = layout.alias_table(self.table, *self.outcomes(table, key))
            entries.append(self.entries_made[name])
        return np.array(entries, np.int64)[sets]

    def filling(self, table: Table, layout: Layout, directory: int) -> Callable[..., Array]:
        """For lanes whose keys have no entry in a directory yet. They give their place there, and the keys."""

        def answer(lanes: Array, places: Array, *keys: Array) -> Array:
            entries = self.entries(table, layout, keys, len(lanes))
            self.table.array[directory + places] = entries
            return entries

        return answer

    def directly(self, table: Binomial | Hypergeometric) -> Callable[..., Any]:
        """For keys that are too many to have a table each."""
        if isinstance(table, Binomial):
            return lambda lanes, dice: self.rng.binomial(np.maximum(dice, 0), table.probability)
        return lambda lanes, wanted, others, hand: self.rng.hypergeometric(
            wanted, others, hand.clip(0, wanted + others)
        )


def _kin(variable: Var) -> str:
    """Such as "hp" for `party[2].hp`, and "place" for `place[1]`."""
    return variable.name.rpartition(".")[2].partition("[")[0]


@dataclass(frozen=True)
class Widening:
    """The answer for lanes in which the next value of one of some variables is outside its bounds."""

    learnt: Learnt
    variables: Sequence[Var]

    def __call__(self, lanes: Array, *values: Array) -> None:
        for variable, column in zip(self.variables, values, strict=True):
            least, most = int(column.min()), int(column.max())
            if max(-least, most) > MAX_NUMBER:
                raise OddsmithError(f"{variable.name} passes the limit of {MAX_NUMBER:,}.")
            self.learnt.widen(variable, least, most)
            self.learnt.outgrown.append((variable, lanes, column))
