"""Estimates how many states play can reach, from how seldom some random walks meet.

The walks are in groups. With f1 states seen by one group and f2 by two, about f1² / 2·f2 or more were seen by none:
Chao's estimator (1987). It is close if all states are about equally likely. But a search must list the longest runs of
luck too, which no walk comes to, and then the estimate keeps rising as walks are added. So that rise is measured and
carried on some way, though not past the room that the values seen of each variable leave.
"""

from collections.abc import Iterable, Sequence
from math import comb, inf, prod

import numpy as np

from sims.rows import Array

WALKS = 2**10
GROUPS, FEWER = 16, 4  # the rise is measured from so few of the groups to all of them
STEEPEST = 4  # that the rise is taken to be, at the most
_MIX = np.uint32(0x9E3779B1)

# For a state that 0, 1, 2… of all the groups saw, the chance that none, one or two of the fewer did.
_AMONG_FEWER = np.array(
    [[comb(saw, few) * comb(GROUPS - saw, FEWER - few) for saw in range(GROUPS + 1)] for few in range(3)]
) / comb(GROUPS, FEWER)


def states_reachable(columns: Sequence[Array], walks: Array, further: float, counted: Array | bool = True) -> float:
    """From a column for each variable, with the values of each sighting, and the number of the walk that made it.

    The rise is taken to happen so many times `further`. Only the sightings that are `counted` are compared.
    """
    keys = row_hashes(columns) & ~np.uint32(GROUPS - 1) | walks.astype(np.uint32) & GROUPS - 1
    keys = (keys * counted).ravel()
    keys.sort()
    states = keys[1:].compress(keys[1:] != keys[:-1]) // GROUPS
    lasts = (states[1:] != states[:-1]).nonzero()[0]
    counts = np.bincount(lasts[1:] - lasts[:-1], minlength=GROUPS + 1)  # of the states, by how many groups saw them
    least = _chao(len(lasts), counts.item(1), counts.item(2), GROUPS)
    missed, once, twice = (_AMONG_FEWER @ counts).tolist()
    rise = least / max(_chao(len(lasts) - missed, once, twice, FEWER), 1)
    return min(least * min(rise, STEEPEST) ** further, _room(columns))


def row_hashes(columns: Iterable[Array]) -> Array:
    """A 32-bit number for each row of one or more columns, which is next to certain to differ where the rows do."""
    hashes: Array = np.zeros(1, np.uint32)
    for column in columns:
        whole = column.view(np.int64) % 4_294_967_291 if column.dtype.kind == "f" else column
        hashes, before = whole.astype(np.uint32), hashes
        hashes += before
        hashes *= _MIX
    return hashes


def _chao(seen: float, once: float, twice: float, groups: int) -> float:
    return seen + (1 - 1 / groups) * once * max(once - 1, 0) / (2 * twice + 2)


def _room(columns: Iterable[Array]) -> float:
    return prod(inf if one.dtype.kind == "f" else float(one.max()) - float(one.min()) + 1 for one in columns)
