"""The steps that make a roll or a pick in every lane. No chance is rounded to fit the random bits."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from math import prod

import numpy as np

from sims.engine.model.arithmetic.nodes import Interval, Kind
from sims.engine.sample.lanes.lookups import field, in_runs, looked_up, word
from sims.engine.sample.lanes.operations import BYTE, FLAG, FLOAT, INT, LONG, MOST_OPERANDS, SHORT
from sims.engine.sample.lanes.steps import Steps
from sims.engine.sample.lanes.sums import total
from sims.engine.sample.lanes.tables import Layout, WordTable
from sims.engine.sample.lanes.values import Step, Value, constant, type_for
from sims.engine.sample.odds import as_counts
from sims.rows import Array

MAX_WAYS = 32_000  # of a die
MAX_COMPARED = 10  # outcomes that are told apart by comparisons, rather than by an alias table
MAX_DICE = 8  # in a sum that is thrown die by die
MAX_SHARED = 250  # of 65,536 random numbers that may be unfair, so that dice can share one
MAX_UNFAIR = 8000  # the same, for all the dice of a segment together


class Thrower(Steps):
    """Dice are thrown before all other steps, as the digits of 16 random bits.

    The few numbers that would favour some faces are unfair. A lane that gets one sits this run out and keeps waiting,
    which tells nothing of its trial.
    """

    def __init__(self, registers: Iterator[int], table: WordTable) -> None:
        super().__init__(registers, table)
        self._dice: list[tuple[Value, int]] = []
        self._unfair = 0

    def die(self, sides: int, least: int = 0) -> Value:
        face = self.new(type_for("i", least, least + sides - 1), least, least + sides - 1)
        if self._unfair + 2**16 % sides > MAX_UNFAIR or face.type not in (BYTE, SHORT):
            return self.bounded(total(self, [1], [self._below(constant(sides))], least, face.type), "i", *face[2:])
        self._dice.append((face, sides))
        self._unfair += 2**16 % sides
        return face

    def throwing(self, needed: set[int], waiting: Value, playing: Value) -> list[Step]:
        """The steps that throw those dice that are `needed`, and that tell which lanes are `playing`."""
        groups: list[list[tuple[Value, int]]] = []
        for face, sides in self._dice:
            if face.register in needed:
                room = [one for one in groups if 2**16 % (sides * prod(others for _, others in one)) <= MAX_SHARED]
                groups += [] if room else [[]]
                (room or groups)[-1].append((face, sides))
        steps: list[Step] = []
        for group in groups:
            steps.append(Step("bits", bits := self.new(SHORT), (), pure=True))
            ways = 1
            for face, sides in group:
                steps.append(Step("die", face, (bits, Value(-1, SHORT, sides, sides)), ways, face.low, True))
                ways *= sides
            if unfair := 2**16 % ways:
                steps.append(Step("fair", fair := self.new(FLAG), (bits,), unfair, ways))
                steps.append(Step("and", still := self.new(FLAG), (waiting, fair), pure=True))
                waiting = still
        return [*steps, Step("copy", playing, (waiting,))]

    def _random(self, name: str, type: str, *operands: Value) -> Value:
        self.steps.append(Step(name, result := self.new(type), operands, pure=True))
        return result

    def _below(self, limit: Value) -> Value:
        """A random whole number from 0 to just under each lane's limit."""
        bits = [self._random("bits", SHORT)] if limit.type in (BYTE, SHORT) else []
        return self.bounded(self._random("below", limit.type, limit, *bits), "i", 0, max(limit.high - 1, 0))

    def plain(self, outcomes: Sequence[Array], chances: Array) -> list[Value] | None:
        """The outputs of a roll that plain dice can make."""
        if len(chances) == 1 or not outcomes:
            return [constant(column[0].item()) for column in outcomes]
        if len(chances) > MAX_WAYS // 8:
            return None
        if len(outcomes) == 1 and (found := _as_dice(outcomes[0], chances)):
            (dice, sides), least, most = found, outcomes[0][0].item(), outcomes[0][-1].item()
            faces = [self.die(sides, least), *(self.die(sides) for _ in range(dice - 1))]
            return [self.bounded(total(self, [1] * dice, faces, 0, type_for("i", least, most)), "i", least, most)]
        if len(outcomes) > 3 or (counts := as_counts(chances, MAX_WAYS)) is None:
            return None
        way = self.die(int(counts.sum()))
        return [in_runs(self, way, column, counts) for column in outcomes]

    def fixed(self, kinds: Sequence[Kind], outcomes: Sequence[Array], chances: Array) -> list[Value]:
        """The outputs of a roll whose table is the same for every trial."""
        if (found := self.plain(outcomes, chances)) is not None:
            return found
        bounds = [(column.min().item(), column.max().item()) for column in outcomes]
        layout = Layout([type_for(kind, *span) for kind, span in zip(kinds, bounds, strict=True)])
        if len(chances) <= MAX_COMPARED and len(outcomes) == 1:
            bits, place = self._random("word", LONG), constant(0)
            for below in (chances.cumsum()[:-1] / chances.sum()).tolist():
                place = self.step(
                    "step", BYTE + LONG + BYTE, bits, place, k=min(int(below * 2**64) - 2**63, 2**63 - 1), m=1
                )
            return [looked_up(self, self.bounded(place, "i", 0, len(chances) - 1), outcomes[0].tolist())]
        return self.drawn(constant(layout.alias_table(self.table, outcomes, chances)), layout, bounds)

    def drawn(self, entry: Value, layout: Layout, bounds: Sequence[Interval]) -> list[Value]:
        """The outputs from each lane's alias table."""
        bits, size = self._random("word", LONG), layout.words
        slot = self.step("slot", INT + LONG * 2, bits, entry, k=1 + 2 * size)
        passes = self.step("passes", FLAG + LONG * 3, bits, entry, word(self, slot, 0))
        place = total(self, [1, size], [slot, passes], 0, INT)
        words = [word(self, place, 1 + at) for at in range(size)]
        outputs = zip(layout.places, layout.types, bounds, strict=True)
        return [field(self, words[at], shift, type, *span) for (at, shift), type, span in outputs]

    def pick(self, weights: Sequence[Value]) -> Value:
        """A place in a list."""
        if all(weight.register < 0 for weight in weights) and any(weight.low > 0 for weight in weights):
            chances = np.array([weight.low for weight in weights], float)
            return self.fixed(["i"], [np.flatnonzero(chances > 0)], chances[chances > 0] / chances.sum())[0]
        most = sum(weight.high for weight in weights)
        whole = most < 2**31 and all(weight.type != FLOAT for weight in weights)
        type = type_for("i" if whole else "f", 0, most)
        if whole and type != INT and all(weight.type in (FLAG, BYTE) for weight in weights):
            place = self._picked_by_bytes([self.converted(one, BYTE) for one in weights], type, most)
        else:
            *sums, last = accumulate(weights, lambda a, b: self.step("add", type * 3, a, b))
            limit = Value(self.converted(last, type).register, type, 0, most)
            point = self._below(limit) if whole else self._random("share", FLOAT, limit)
            passed = [self.step("at least", FLAG + type * 2, point, so_far) for so_far in sums]
            place = total(self, [1] * len(sums), passed, 0, type_for("i", 0, len(sums)))
        self.places.add(place.register)
        return self.bounded(place, "i", 0, len(weights) - 1)

    def _picked_by_bytes(self, weights: Sequence[Value], type: str, most: int) -> Value:
        """Few of the sums up to each weight then need a row of their own."""
        oldest_first = sorted(weights, key=lambda weight: weight.register)  # as they are in the size of a deck
        point = self._below(self.bounded(total(self, [1] * len(weights), oldest_first, 0, type), "i", 0, most))
        counts, before = [], list[Value]()
        for first in range(0, len(weights) - 1, MOST_OPERANDS - 1):
            point = total(self, [1, -1], [point, total(self, [1] * len(before), before, 0, type)], 0, type)
            before = list(weights[:-1][first : first + MOST_OPERANDS - 1])
            counts.append(self.step("count reached", BYTE + type + BYTE * len(before), point, *before))
        return total(self, [1] * len(counts), counts, 0, type_for("i", 0, len(weights) - 1))


def _as_dice(totals: Array, chances: Array) -> tuple[int, int] | None:
    """The number of dice and of their sides, if the totals are those of plain dice."""
    if totals.dtype.kind != "i" or (np.diff(totals) != 1).any():
        return None
    for dice in range(1, MAX_DICE + 1):
        sides = (len(totals) - 1) // dice + 1
        if dice * (sides - 1) + 1 == len(totals) and abs(chances[0] * float(sides) ** dice - 1) < 1e-14:
            ways = reduce(np.convolve, [np.ones(sides)] * dice)
            if np.abs(chances * float(sides) ** dice / ways - 1).max() < 1e-14:
                return dice, sides
    return None
