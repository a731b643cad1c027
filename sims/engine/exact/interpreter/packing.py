"""Packs a row of numbers into as few 64-bit words as their bounds allow."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Kind, Number, bounds_of, kind_of
from sims.rows import Array

WHOLE_WORD = 64
# The least bits for a number whose bounds are wider, in each try. A search begins again if one does not fit.
TRIES = 12, 26, (2 * MAX_NUMBER).bit_length(), WHOLE_WORD
LAST_TRY = 2  # which holds every number up to the limit, whatever its bounds say
_BITS = 63  # of a word that hold fields
_MOST = 49  # bits for a number with wider bounds, however many its word has to spare
_NARROWEST = 4  # the fewest bits of a number that are worth having in a window


class Field(NamedTuple):
    """Where a number is kept: so many `bits`, counting from `low`. A float has a whole word."""

    kind: Kind
    word: int
    shift: int
    bits: int
    low: int


class Packing:
    """The `fields` of some numbers, in so many `words`. `attempt` is a place in `TRIES`.

    >>> from sims.engine.model.arithmetic.nodes import Var
    >>> packing = Packing([Var("hp", "i", (1, 8)), Var("hidden", "b")], 0)
    >>> packing.words, packing.unpacked(np.array([0, 0b1_010]), np.array([0]))
    (1, [array([3]), array([ True])])
    """

    def __init__(self, numbers: Sequence[Number], attempt: int) -> None:
        trusted = "bi" if attempt < LAST_TRY else "b" if attempt == LAST_TRY else ""
        needed = [_bits(number) if kind_of(number) in trusted else inf for number in numbers]
        most = TRIES[attempt]
        packed = [bits for bits, number in zip(needed, numbers, strict=True) if kind_of(number) != "f"]
        if attempt < LAST_TRY and (loose := sum(bits > most for bits in packed)):
            most = min(most + -int(sum(min(bits, most) for bits in packed)) % _BITS // loose, _MOST)
        self.numbers, self.is_widest = numbers, attempt >= LAST_TRY
        self.fields: list[Field] = []
        self.words, word, shift = 0, 0, _BITS
        for number, wanted in zip(numbers, needed, strict=True):
            kind = kind_of(number)
            bits = WHOLE_WORD if kind == "f" else int(min(wanted, most))
            if bits == WHOLE_WORD:
                self.fields.append(Field(kind, self.words, 0, bits, 0))
                self.words += 1
                continue
            if shift + bits > _BITS:
                word, shift, self.words = self.words, 0, self.words + 1
            low, high = bounds_of(number) if attempt < LAST_TRY or kind == "b" else (-MAX_NUMBER, inf)
            if wanted > most and attempt < LAST_TRY:  # as near to 0 as its bounds allow
                low = min(max(low, -(2 ** (bits - 1))), high - 2**bits + 1)
            self.fields.append(Field(kind, word, shift, bits, int(low)))
            shift += bits

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)

    def window(self, bits: int) -> list[Field] | None:
        """Narrower fields, of so many bits in all, for the likeliest rows. None if they would hold too few."""
        needed, fields, shift = list(map(_bits, self.numbers)), {}, 0
        for done, place in enumerate(sorted(range(len(needed)), key=needed.__getitem__)):
            own, (low, high) = self.fields[place], bounds_of(self.numbers[place])
            width = int(min(needed[place], own.bits, (bits - shift) // (len(needed) - done)))
            if own.kind == "f" or width < min(needed[place], _NARROWEST):
                return None
            low = min(max(low, -(2**width) // 8), high - 2**width + 1) if width < needed[place] else low
            if own.bits < WHOLE_WORD:
                low = min(max(low, own.low), own.low + 2**own.bits - 2**width)
            fields[place], shift = Field(own.kind, 0, shift, width, int(low)), shift + width
        # The last number is most often the one that a roll has just changed, so neighbours in play are so in memory.
        return [fields[place]._replace(shift=(shift := shift - fields[place].bits)) for place in range(len(needed))]

    def unpacked(self, pool: Array, records: Array) -> list[Array]:
        """The columns of some records."""
        words = [pool[1 + word :].take(records) for word in range(self.words)]
        return [
            of_bits(words[word] if bits == WHOLE_WORD else ((words[word] >> shift) & (2**bits - 1)) + low, kind)
            for kind, word, shift, bits, low in self.fields
        ]


def _bits(number: Number) -> float:
    low, high = bounds_of(number)
    return inf if kind_of(number) == "f" or high - low == inf else max(int(high - low).bit_length(), 1)


def as_bits(column: Array, kind: Kind) -> Array:
    """A column as a register holds it."""
    column = as_kind(column, kind)
    return column.view(np.int64) if kind == "f" else column.astype(np.int64, copy=False)


def of_bits(column: Array, kind: Kind) -> Array:
    return column.view(float) if kind == "f" else column != 0 if kind == "b" else column
