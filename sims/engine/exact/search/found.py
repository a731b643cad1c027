"""The states that a search has numbered, with the values of their variables."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.script import Place
from sims.rows import Array


class Found:
    """`records` has the place in the `pool` of each state's record."""

    def __init__(self, places: Mapping[Location, Place], pool: Array, records: Array) -> None:
        self.places, self._pool, self._records = places, pool, records

    @cached_property
    def _kinds(self) -> Array:
        return (self._pool[self._records] >> 32).astype(np.int32)

    def at(self, location: Location) -> tuple[Array, list[Array]]:
        """The states of a location in order, and the values of its variables."""
        place = self.places[location]
        states = (self._kinds == place.kind).nonzero()[0]
        return states, place.state.unpacked(self._pool, self._records.take(states))

    def has_grown(self) -> bool:
        """Whether a number without bounds has gone further from 0 in the latest third of the states than before."""
        for location in self.places:
            states, columns = self.at(location)
            if 0 < (split := states.searchsorted(2 * len(self._records) // 3)) < len(states):
                for variable, column in zip(location.variables, columns, strict=True):
                    early, late = np.abs(column[:split] * 1).max(), column[split:] * 1
                    rose, fell = late.max() > early, -late.min() > early
                    if (rose and variable.high == np.inf) or (fell and variable.low == -np.inf):
                        return True
        return False
