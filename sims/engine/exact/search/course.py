"""How far a long search has come."""

from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from sims.engine.exact.search.locations import Location
from sims.engine.model.arithmetic.nodes import variables_of
from sims.rows import Array


class Course:
    """Of one loop, judged by the variables that must stop somewhere, from some rows at its head to the `latest`."""

    def __init__(self, head: Location, free: list[Any], entry: list[Array]) -> None:
        self.head, self.free, self.entry, self.latest = head, free, entry, entry
        self._share = 0.0

    @cached_property
    def _distances(self) -> dict[tuple[int, int], float]:
        """From the first row to where the loop would end, for each variable and direction in which it would."""
        steps, distances = np.append(np.arange(1, 1000), np.geomspace(1000, 1e9, 3000)).astype(np.int64), {}
        for place, sign in product(range(self.head.carried), (1, -1)):
            variable, first = self.head.variables[place], self.entry[place][0]
            if variable.kind != "b":
                wall = _wall(self.head, self.free, self.entry, place, first + sign * steps)
                room = variable.high - first if sign > 0 else first - variable.low
                if 1 < (distance := float(room if wall is None else steps[wall])) < np.inf:
                    distances[place, sign] = distance
        return distances

    def share(self) -> float:
        """The mean share of its distance that each of those variables has gone, or the highest that this has been."""
        shares: dict[int, float] = {}
        for (place, sign), distance in self._distances.items():
            if (gone := sign * (self.latest[place].mean() - self.entry[place][0]) / distance) > 0:
                shares[place] = min(float(gone), 1)
        self._share = max(self._share, sum(shares.values()) / max(len(shares), 1))
        return self._share


def _wall(head: Location, free: list[Any], entry: list[Array], place: int, line: Array) -> int | None:
    """The first of these values of a variable at which the loop would end, with the others as they first were."""
    if head.variables[place] not in variables_of(head.invariant):
        return None
    row = [line.astype(column.dtype, copy=False) if other == place else column[0] for other, column in enumerate(entry)]
    holds = head.question(*free, *row)[0]
    return None if holds[wall := int(holds.argmin())] else wall
