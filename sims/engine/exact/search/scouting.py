"""Sends random walks ahead of a search, from the states that it has lately found, to estimate its `size`.

Those states are spread evenly, likely or not, and every outcome is as likely as another here. So the walks see much
that real play would not.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sims.engine.exact.search.found import Found
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.outcomes import each_outcome
from sims.engine.exact.search.size import states_reachable
from sims.rows import Array

STEPS = 48  # from one location to the next, that the walks take in all
FEWEST_ROUNDS, MOST_ROUNDS = 4, 12  # through all the locations
FURTHER = 2  # times that the estimate is taken to rise again
PLAYS, SOON = 32, 30  # that tell whether play ends soon; and within how many rounds most must


class Size(NamedTuple):
    """Of one location."""

    states: float
    transitions: float
    examples: Sequence[Array]


def scout(odds: Odds, found: Found, rng: np.random.Generator) -> dict[Location, Size]:
    """A walk starts from each of the states that were `found`."""
    walk, stops = odds.walk, [one for one in odds.walk.control.locations if one in found.places and one.kind != "end"]
    # Each batch of walks is a column of their numbers, and then one for each variable.
    waiting = {location: [[states, *columns]] for location in stops for states, columns in [found.at(location)]}
    seen: dict[Location, list[list[Array]]] = defaultdict(list)
    degrees = dict.fromkeys(stops, 0)
    for location in stops * min(max(STEPS // len(stops), FEWEST_ROUNDS), MOST_ROUNDS):
        batches, waiting[location] = waiting[location], []
        if not (size := sum(len(batch[0]) for batch in batches)):
            continue
        walks, *columns = batch = _joined(batches)
        outputs, counts = _any_outcome(odds, location, columns, size, rng)
        seen[location].append(batch)
        degrees[location] += int(np.broadcast_to(counts, size).sum())
        for there, rows, _, values in walk.onward(location, [*columns, *outputs], size, []):
            if there in waiting:
                waiting[there].append([walks if rows is None else walks.take(rows), *values])
    sizes = {}
    for location, (walks, *columns) in zip(seen, map(_joined, seen.values()), strict=True):
        states = states_reachable(columns, walks, FURTHER) if columns else 1
        sizes[location] = Size(states, states * degrees[location] / len(walks), columns)
    return sizes


def is_fading(odds: Odds, starts: Sequence[Array], rounds: int = SOON) -> bool:
    """Whether play with real odds and any choices tends to end within so many rounds.

    `starts` has a column for each input that differs between cells.
    """
    walk, rng = odds.walk, np.random.default_rng(0)
    waiting: dict[Location, list[list[Array]]] = defaultdict(list)
    waiting[walk.control.start].append([np.arange(PLAYS), *(np.resize(column, PLAYS) for column in starts)])
    for location in [one for one in walk.control.locations[:-1] if one.holds_states or one.kind == "start"] * rounds:
        if location in waiting:
            plays, *columns = _joined(waiting.pop(location))
            if location.kind == "roll":
                table, first, counts = odds.rows(location, columns, len(plays))
                own = each_outcome(first, counts, len(plays))
                reach = table.chances[own].reshape(len(own), -1).mean(axis=1).cumsum()
                picked = own.take(reach.searchsorted(np.arange(len(plays)) + rng.random(len(plays))), mode="clip")
                columns += [one.take(picked) for one in table.columns]
            else:
                columns += _any_outcome(odds, location, columns, len(plays), rng)[0]
            for there, rows, _, values in walk.onward(location, columns, len(plays), []):
                if there.holds_states:
                    waiting[there].append([plays if rows is None else plays.take(rows), *values])
            if 2 * sum(len(batch[0]) for batch in waiting.get(walk.control.end, ())) > PLAYS:
                return True
    return False


def _any_outcome(
    odds: Odds, location: Location, columns: Sequence[Array], size: int, rng: np.random.Generator
) -> tuple[list[Array], Array | int]:
    """The outputs of one transition of each state, and how many it has."""
    if location.kind == "roll":
        table, first, counts = odds.rows(location, columns, size)
        outputs = table.columns
    elif location.kind == "choose":
        rows, outputs, _ = odds.walk.options(location, columns, size)
        counts = np.bincount(rows)
        first = counts.cumsum() - counts
    else:
        return [], 1
    outcome = first + (rng.random(size) * counts).astype(np.intp)
    return [one.take(outcome) for one in outputs], counts


def _joined(batches: list[list[Array]]) -> list[Array]:
    return batches[0] if len(batches) == 1 else list(map(np.concatenate, zip(*batches, strict=True)))
