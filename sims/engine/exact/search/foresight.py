"""Lists the outcomes of keys before the search comes to them, where a table costs about as much for many as for one.

A pool that shrinks with each wound shows the search one new size at a time. A key that is foreseen wrongly is only a
few unused rows of a table.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from sims.engine.exact.search.outcomes import Outcomes
from sims.engine.model.arithmetic.evaluation import as_kind, extent
from sims.engine.model.arithmetic.nodes import Interval
from sims.errors import OddsmithError

FEW = 8  # keys, which are all listed at once if there can be no more
PATIENCE = 2  # times that new keys are listed as they come
MOST = 2048  # keys that are listed ahead


class Foresight:
    """Of one roll, whose table is looked up by the values of `keys`."""

    def __init__(self, table: Outcomes, keys: Sequence[Any]) -> None:
        self.table, self.keys = table, keys
        self._first: list[Interval] = []  # the least and the most of each key at first
        self._listed: list[Interval] = []
        self._times = self._asked = 0
        self._given_up = False

    def look_ahead(self, values: Sequence[Any], size: int) -> None:
        """From the values of so many new keys."""
        places = [place for place, value in enumerate(values) if getattr(value, "ndim", 0)]
        keys = [self.keys[place] for place in places]
        if self._given_up or not keys or any(key.kind == "f" for key in keys):
            return
        seen = [(int(low), int(high)) for low, high in (extent(values[place]) for place in places)]
        self._first, self._asked = self._first or seen, self._asked + size
        if self._listed and all(a <= c and d <= b for (a, b), (c, d) in zip(self._listed, seen, strict=True)):
            return
        self._times += 1
        bounds = [span if key.kind == "b" else (key.low, key.high) for key, span in zip(keys, seen, strict=True)]
        # Most keys count dice, and so are at least 1.
        box = [
            (min(low, 1) if least < 0 else least, most) for (low, _), (least, most) in zip(seen, bounds, strict=True)
        ]
        if _volume(box) > FEW:
            box = list(map(_further, self._first, self._listed or seen, seen, bounds))
            if self._times <= PATIENCE or _volume(box) > min(FEW * FEW + FEW * self._asked, MOST):
                return
        self._listed, columns = box, list(values)
        grid = np.array(list(product(*(range(int(low), int(high) + 1) for low, high in box))))
        for at, (place, key) in enumerate(zip(places, keys, strict=True)):
            columns[place] = as_kind(grid[:, at], key.kind)
        try:
            self.table.rows(columns, len(grid))
        except OddsmithError:  # for a key that play may never come to
            self._given_up = True


def _volume(box: Sequence[Interval]) -> float:
    return prod(float(high - low + 1) for low, high in box)


def _further(first: Interval, listed: Interval, seen: Interval, bounds: Interval) -> Interval:
    """A key goes on the way that it has gone. Larger pools cost far more, so upwards it goes only a little."""
    low, high = min(first[0], listed[0], seen[0]), max(first[1], listed[1], seen[1])
    down = min(2 * (first[0] - low), max(low - 1, 0))
    up = min(high - first[1], abs(high) // 4 + 1)
    return max(low - down, bounds[0]), min(high + up, bounds[1])
