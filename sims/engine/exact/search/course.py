"""How far a long search has come."""

from collections.abc import Container
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from sims.engine.exact.search.locations import Location
from sims.engine.model.arithmetic.algebra import subtract
from sims.engine.model.arithmetic.nodes import bounds_of, variables_of
from sims.engine.model.program import Carried
from sims.rows import Array


class Course:
    """Of one loop, judged by the variables that must stop somewhere, from some rows at its head to the `latest`.

    `one_way` has the names of those that never turn back, so that their bounds are likely to end the loop.
    """

    def __init__(self, head: Location, free: list[Any], entry: list[Array], one_way: Container[str]) -> None:
        self.head, self.free, self.entry, self.latest = head, free, entry, entry
        self._share = 0.0
        # The variables and directions that end the loop, rather than just come to a bound.
        self._ending: set[tuple[int, int]] = set()
        self._one_way = [one.name in one_way for one in head.variables[: head.carried]]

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
                    self._ending |= {(place, sign)} if wall is not None or self._one_way[place] else set()
        return distances

    def _shares(self, ending: bool = False) -> list[float]:
        """For each of those variables that has moved, the share of its distance that the latest rows have gone."""
        shares: dict[int, float] = {}
        for (place, sign), distance in self._distances.items():
            gone = sign * (self.latest[place].mean() - self.entry[place][0]) / distance
            shares |= {place: min(float(gone), 1)} if gone > 0 and (not ending or (place, sign) in self._ending) else {}
        return list(shares.values()) or [0]

    def share(self) -> float:
        """Their mean, or the highest that it has been."""
        self._share = max(self._share, float(np.mean(self._shares())))
        return self._share

    def furthest(self) -> float:
        """The share of the variable that is nearest to ending the loop."""
        return max(self._shares(ending=True))


def goes_one_way(carried: Carried) -> bool:
    """Whether it never rises, or never falls, as a count of rounds or a clock does."""
    least, most = bounds_of(subtract(carried.next, carried.variable))
    return not least < 0 < most


def _wall(head: Location, free: list[Any], entry: list[Array], place: int, line: Array) -> int | None:
    """The first of these values of a variable at which the loop would end, with the others as they first were."""
    if head.variables[place] not in variables_of(head.invariant):
        return None
    row = [line.astype(column.dtype, copy=False) if other == place else column[0] for other, column in enumerate(entry)]
    holds = head.question(*free, *row)[0]
    return None if holds[wall := int(holds.argmin())] else wall
