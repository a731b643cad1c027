"""What the machine looks up: one array of 64-bit words, which holds plain lists and the alias tables of rolls.

An alias table has a power of two of equally likely slots. A slot is a threshold, the outcome for a random number under
that, and the outcome for any other. An outcome is some words, with several narrow outputs packed into each. A table's
entry is the place of its first slot times 64, plus that power. Chances are kept as closely as a float holds them.
"""

from collections.abc import Sequence

import numpy as np

from sims.engine.exact.interpreter.memory import grown
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.kernels.arrays import Floats, Int64s
from sims.engine.kernels.kernel import Kernel
from sims.engine.sample.lanes.operations import BITS, BYTE, FLAG, FLOAT, LONG
from sims.errors import TooLarge
from sims.rows import Array

MAX_WORDS = 2**27
ZEROS = 2**12  # at the start, which is where lanes with the entry 0 find their outcome


class WordTable:
    """Its `array` is replaced as it grows, but places in it stay the same."""

    def __init__(self) -> None:
        self.array, self._used = np.zeros(2 * ZEROS, np.int64), ZEROS
        self._places: dict[bytes, int] = {}

    def reserved(self, size: int) -> int:
        """The place of so many zeros."""
        place, self._used = self._used, self._used + size
        if self._used > MAX_WORDS:
            raise TooLarge(f"The tables of its rolls have more than {MAX_WORDS:,} entries.")
        if self._used > len(self.array):
            self.array = grown(self.array, place, self._used, np.zeros)
        return place

    def added(self, words: Array) -> int:
        """The place of some whole numbers or fractions that will not change."""
        if (key := words.tobytes()) not in self._places:
            place = self._places[key] = self.reserved(words.size)
            self.array[place : place + words.size] = words.view(np.int64).ravel()
        return self._places[key]


class Layout:
    """For outputs of these types, the word of an outcome that holds each, and its first bit there."""

    def __init__(self, types: Sequence[str]) -> None:
        types = [BYTE if type == FLAG else type for type in types]
        self.types, self.places, used = types, [(0, 0)] * len(types), 0
        for output in sorted(range(len(types)), key=lambda output: -BITS[types[output]]):
            self.places[output], used = divmod(used, 64), used + BITS[types[output]]
        self.words = -(-used // 64)
        if 2 * self.words >= ZEROS:
            raise TableTooLarge("one of its rolls has too many outputs")

    def alias_table(self, table: WordTable, outcomes: Sequence[Array], chances: Array) -> int:
        """Adds one, and gives its entry."""
        power = (len(chances) - 1).bit_length()
        packed = np.zeros((2**power, self.words), np.int64)
        for column, type, (word, shift) in zip(outcomes, self.types, self.places, strict=True):
            bits = column.astype(FLOAT if type == FLOAT else LONG).view(np.int64)
            packed[: len(chances), word] |= bits if BITS[type] == 64 else (bits & 2 ** BITS[type] - 1) << shift
        shares, others = np.zeros(2**power), np.arange(2**power, dtype=np.int64)
        shares[: len(chances)] = chances * (2**power / chances.sum())
        _pair_up(4 * len(shares), shares, others)
        thresholds = (shares * 2.0**62).astype(np.int64)
        return table.added(np.column_stack([thresholds, packed, packed[others]])) << 6 | power


@Kernel
def _pair_up(shares: Floats, others: Int64s) -> None:
    """Each outcome that does not fill its slot gets one of the `others` to fill the rest, which then has that less."""
    size, full = len(shares), 0
    while full < size - 1 and shares[full] < 1:
        full += 1
    if shares[full] < 1:  # all are even, but for rounding
        return
    for first in range(size):
        short = first
        while shares[short] < 1 and others[short] == short and short != full:
            others[short] = full
            shares[full] -= 1 - shares[short]
            if shares[full] >= 1:
                break
            following = full + 1
            while following < size and shares[following] < 1:
                following += 1
            if following == size:  # it lacks only what rounding took
                break
            short, full = full, following
