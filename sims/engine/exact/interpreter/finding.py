"""Writes the instructions that pack rows into words, and find their records."""

from collections.abc import Sequence
from typing import NamedTuple

from sims.engine.exact.interpreter import arithmetic as op
from sims.engine.exact.interpreter.assembler import Assembler, word
from sims.engine.exact.interpreter.machine import FIND, INDEX, SKIP, ZERO
from sims.engine.exact.interpreter.memory import Needs
from sims.engine.exact.interpreter.packing import WHOLE_WORD, Field, Packing

# A kind's window is its likeliest rows, which each have a place in the index. These are the bits of one, and of all.
WIDEST_WINDOW, WHOLE_INDEX = 22, 24


class Outgrown(NamedTuple):
    """A request: a number does not fit its field. If no wider field would help, it has a name."""

    name: str | None


class Finder:
    """There are so many `kinds` of record, of which `large` may have many records."""

    def __init__(self, asm: Assembler, kinds: int, large: int) -> None:
        self._asm, self.needs = asm, Needs(kinds)
        self._bits = min(WIDEST_WINDOW, WHOLE_INDEX - (large - 1).bit_length())
        self._windows: dict[int, tuple[int, list[Field] | None]] = {}  # where each kind's part of the index begins
        self._records = self._words = 0

    def new_batch(self) -> None:
        """The machine makes sure of room before the instructions that follow."""
        self._records = self._words = 0

    def found(self, kind: int, packing: Packing, values: Sequence[int], into: int, example: int = ZERO) -> int:
        """Gives the register `into` the record of each live row, which is made if it is new."""
        asm, emit, needs, live = self._asm, self._asm.emit, self.needs, self._asm.live
        self._records, self._words = self._records + 1, self._words + packing.words + 2
        needs.records, needs.words = max(needs.records, self._records), max(needs.words, self._words)
        if kind not in self._windows:
            self._windows[kind] = needs.index, (fields := packing.window(self._bits))
            needs.index += 0 if fields is None else 2 ** sum(field.bits for field in fields)
        first, fields = self._windows[kind]
        self._write_words(packing, values)
        if fields is not None:
            inside = asm.both(live, emit(op.EQUAL, self._outside(fields, values)))
            emit(INDEX, inside, self._joined(fields, values, first), example, kind, packing.words, into)
            if all(field.kind == "b" for field in fields):
                return into
            asm.live = emit(op.SUBTRACT, live, inside)
        with asm.skippable(SKIP, asm.live):
            self._check(packing, values)
            hashed = asm.constant((kind + 1) * 0x9E3779B97F4A7C15)
            for index in range(packing.words):
                hashed = emit(op.MIX, hashed, word(index))
            emit(FIND, asm.live, hashed, example, kind, packing.words, into)
        asm.live = live
        return into

    def code(self, packing: Packing, values: Sequence[int], first: int) -> int:
        """The register with each row's one word, counted from `first`."""
        self._check(packing, values)
        return self._joined(packing.fields, values, first)

    def _check(self, packing: Packing, values: Sequence[int]) -> None:
        if packing.is_widest:
            for number, field, value in zip(packing.numbers, packing.fields, values, strict=True):
                self._asm.ask(self._outside([field], [value]), Outgrown(getattr(number, "name", "a number")))
        else:
            self._asm.ask(self._outside(packing.fields, values), Outgrown(None))

    def _outside(self, fields: Sequence[Field], values: Sequence[int]) -> int:
        asm, outside = self._asm, ZERO
        for field, value in zip(fields, values, strict=True):
            if field.kind == "i" and field.bits < WHOLE_WORD:
                outside = asm.emit(op.SPILL, outside, value, asm.constant(field.low), field.bits)
        return outside

    def _write_words(self, packing: Packing, values: Sequence[int]) -> None:
        asm = self._asm
        for index in range(packing.words):
            places = [place for place, field in enumerate(packing.fields) if field.word == index]
            fields, (*others, last) = [packing.fields[one] for one in places], [values[one] for one in places]
            if fields[0].kind == "f":  # adding 0 makes -0 the same as 0
                asm.emit(op.PRODUCT, last, asm.constant(1.0), d=word(index))
            else:
                asm.emit(op.SCALE, self._joined(fields, others, 0), last, k=1 << fields[-1].shift, d=word(index))

    def _joined(self, fields: Sequence[Field], values: Sequence[int], first: int) -> int:
        """The fields of one word, counted from `first`, leaving out any value that is not given."""
        total = self._asm.constant(first - sum(field.low << field.shift for field in fields))
        for field, value in zip(fields, values, strict=False):
            total = self._asm.scaled(total, value, 1 << field.shift)
        return total
