"""The cells of a sweep: one procedure, with other values for some of its parameters in each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sims.engine.model.compiled import Compiled
from sims.engine.model.procedure import Procedure
from sims.errors import OddsmithError
from sims.rows import Array, grouped

MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Cells:
    base: Procedure
    values: Mapping[str, Sequence[Any]]  # those that each varied parameter takes
    codes: Mapping[str, Array]  # which of them each cell has
    places: Array  # each cell's row in the whole
    compiled: Compiled | None = None  # if they are all known to share it

    def __reduce__(self) -> tuple[Any, ...]:
        return Cells, (self.base, self.values, self.codes, self.places)

    @staticmethod
    def listed(base: Procedure, changes: Sequence[Mapping[str, Any]]) -> "Cells":
        """One cell for each set of changes, which are trusted: see `Procedure.accept`."""
        values, codes = {}, {}
        for name in dict.fromkeys(name for change in changes for name in change):
            column = [change.get(name, base[name]) for change in changes]
            distinct = {repr(value): value for value in column}
            numbers = {text: code for code, text in enumerate(distinct)}
            values[name], codes[name] = list(distinct.values()), np.array([numbers[repr(value)] for value in column])
        return Cells(base, values, codes, np.arange(len(changes)))

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Any) -> "Cells":
        codes = {name: code[rows] for name, code in self.codes.items()}
        return Cells(self.base, self.values, codes, self.places[rows], self.compiled)

    def trimmed(self) -> "Cells":
        """Without the values that none of them has, to send to a worker."""
        used = {name: np.unique(code, return_inverse=True) for name, code in self.codes.items()}
        values = {name: [self.values[name][code] for code in codes.tolist()] for name, (codes, _) in used.items()}
        return Cells(self.base, values, {name: codes for name, (_, codes) in used.items()}, self.places)

    def renumbered(self) -> "Cells":
        return Cells(self.base, self.values, self.codes, np.arange(len(self)))

    def changes(self, row: int) -> dict[str, Any]:
        return {name: self.values[name][code[row]] for name, code in self.codes.items()}

    def error_in(self, row: int, error: OddsmithError) -> OddsmithError:
        """The error with the cell's values, unless that is the sweep's first: then the fault may be that of all."""
        cell = ", ".join(f"{name}={value}" for name, value in self.changes(row).items())
        return type(error)(f"{error} (With {cell}.)" if cell and self.places[row] else str(error))

    def procedure(self, row: int) -> Procedure:
        return self._holding(row) if row else self._first

    @cached_property
    def _first(self) -> Procedure:
        """It stands for them all in many questions, and remembers its compiled rules."""
        return self._holding(0)

    def _holding(self, row: int) -> Procedure:
        procedure = self.base.holding(self.base.settings | self.changes(row))
        return procedure.compiling_to(self.compiled) if self.compiled else procedure

    def varying(self) -> list[str]:
        return [name for name, code in self.codes.items() if len(code) > 1 and (code != code[0]).any()]

    def alike(self, names: Iterable[str]) -> Iterator[Array]:
        """The rows of each set of cells that agree on these parameters."""
        return grouped([self.codes[name] for name in names if name in self.codes], len(self))
