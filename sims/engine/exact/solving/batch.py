"""Chooses how to get a statistic for all the cells that share a graph at once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from sims.engine.exact.distributions.family import MAX_AT_ONCE, Family, Part
from sims.engine.exact.distributions.moments import moments
from sims.engine.exact.distributions.one_sum import as_one_tally
from sims.engine.exact.distributions.sweeping import swept
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.graphs.paths import longest
from sims.engine.exact.graphs.scc import Components
from sims.engine.exact.linear.acyclic import means_by_odds
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.exact.solving.shared import Shared
from sims.engine.model.measures import Measure, Statistic
from sims.engine.results.endings import FAINTEST, NEARLY_CERTAIN, TAIL
from sims.engine.results.exactly import SLIGHT, is_rounding
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, take

FEWEST = 4  # cells for which percentiles and chances are worth finding together
CLOSE = 1 - 1e-9  # a chance above this is worked out from its opposite, which keeps its digits
ONE_CELL = 200_000  # transitions that a pass goes over in the time that it takes to work out a small cell alone


def together(shared: Shared, statistic: Statistic, given: str | None = None) -> Array:
    """The statistic in each cell, or NaN where that cell must be worked out alone.

    It is left to the caller to see that a condition is not too rare.
    """
    found = _unrounded(shared, statistic, given)
    slight = (found != 0) & (np.abs(found) < SLIGHT)
    if statistic.summary == "mean" and slight.any():
        measure = Measure(shared.cells.procedure(int(slight.argmax())), statistic.measure)
        if measure.kind != "chance" and not measure.fixed:
            deviation = _unrounded(shared, Statistic(statistic.measure, "sd"), given)
            found[slight & is_rounding(found, deviation)] = 0
            found[slight & np.isnan(deviation)] = np.nan
    return found


def _unrounded(shared: Shared, statistic: Statistic, given: str | None) -> Array:
    found = np.full(len(shared.cells), np.nan)
    with suppress(OddsmithError):  # it may be at fault only in an end that is out of reach: each cell alone will tell
        parts = shared.parts(statistic.measure, given)
        first = parts[0].measure
        if first.kind == "category":
            return found
        if first.fixed:
            for rows, measure, _ in parts:
                found[rows] = 0 if statistic.summary == "sd" else measure.values({}, 1)[0]
            return np.where(np.isfinite(found), found, np.nan)
        graphs = shared.for_all(shared.wanted(*Measure.columns(parts[0].measures))) if len(found) > 1 else None
        if graphs is None or len(parts) * len(graphs.graph.target) > len(found) * ONE_CELL:
            return found
        plain = statistic.summary == "mean" and parts[0].condition is None
        if plain and (means := _means(graphs, parts)) is not None:
            return means
        for rows, family in _families(graphs):
            places = np.full(len(found), -1)
            places[rows] = np.arange(len(rows))
            own = [part._replace(rows=some[some >= 0]) for part in parts if (some := places[part.rows]).max() >= 0]
            found[rows] = _for_family(family, own, statistic)
    return found


def _families(graphs: CellGraphs) -> Iterator[tuple[Array, Family]]:
    """The cells that are worth taking together. At best play, each way of playing is a column of odds."""
    graph, starts = graphs.graph, _starts(graphs)
    if graphs.size < FEWEST or not graph.ended.any():
        return
    if graph.mover is None:
        yield np.arange(graphs.size), Family(graph, graphs.space.column, starts)
        return
    alike_sets, step = list(_playing_alike(graphs)), max(MAX_AT_ONCE // len(graph.target), 1)
    cut = None if graph.cut is None else graph.cut[graph.outcome]
    for some in (alike_sets[first : first + step] for first in range(0, len(alike_sets), step)):
        if len(rows := np.concatenate(some)) >= FEWEST:
            odds = np.column_stack([graphs.solved(alike[0])[1].chances for alike in some])
            played = replace(graph, outcome=np.arange(len(odds)), odds=odds, cut=cut)
            yield rows, Family(played, np.arange(len(some)).repeat(list(map(len, some))), starts[rows])


def _for_family(family: Family, parts: list[Part], statistic: Statistic) -> Array:
    measure, is_cut = parts[0].measure, family.graph.is_cut
    if statistic.summary == "quantile":
        return _by_distribution(family, parts, statistic)
    if statistic.summary == "mean" and measure.kind == "chance":
        found = _by_distribution(family, parts, statistic)
        return np.where(is_cut & _is_extreme(family.graph, found), np.nan, found)
    if is_cut and not measure.is_sum():  # it may grow fast enough for what was cut to matter
        return np.full(len(family), np.nan)
    sums = moments(family, parts, deviation=statistic.summary == "sd")
    found = swept(family, parts, statistic) if sums is None else sums
    return np.where(np.abs(found) < 1e140, found, np.nan)


def _by_distribution(family: Family, parts: list[Part], statistic: Statistic) -> Array:
    if summed := as_one_tally(family, parts):
        with suppress(TooLarge):  # loops may both raise and lower the sum
            # Where play never ends, the tallies may all be infinite, and their sum has no meaning.
            return np.where(family.always_ends(), swept(*summed, statistic), np.nan)
        return np.full(len(family), np.nan)
    return swept(family, parts, statistic)


def _starts(graphs: CellGraphs) -> Array:
    """Each cell's first state."""
    return np.asarray(np.concatenate([states for states, _ in graphs.graph.starts])[graphs.space.start])


def _playing_alike(graphs: CellGraphs) -> Iterator[Array]:
    """The rows of each set of cells that have the same probability on every transition."""
    alike_sets: dict[Any, list[int]] = {}
    for row in range(graphs.size):
        alike_sets.setdefault(graphs.way_of_playing(row), []).append(row)
    return map(np.array, alike_sets.values())


def _means(graphs: CellGraphs, parts: list[Part]) -> Array | None:
    """The mean in every cell, if the measure is a sum of tallies and of something of the end."""
    graph, space, measure = graphs.graph, graphs.space, parts[0].measure
    ends = take(graph.states, graph.ended)
    starts = _starts(graphs)
    yes, no = np.full((2, graphs.size), np.nan)  # the mean, and for a chance close to 1 that of its opposite
    forms = [(rows, measure.linear(ends)) for rows, measure, _ in parts]
    if any(form is None for _, form in forms):
        return None

    def final_and_reward(form: Any) -> tuple[Array, Array | None]:
        final = np.zeros(len(graph))
        final[graph.ended] = form.rest
        return final, graph.reward(form.rates) if form.rates else None

    def in_one_pass(rows: Array, final: Array, reward: Array | None) -> Array | None:
        columns, column = np.unique(space.column[rows], return_inverse=True)
        states, state = np.unique(starts[rows], return_inverse=True)
        found = means_by_odds(graph, graph.odds[:, columns], final, reward, states)
        return None if found is None else found[state, column]

    for rows, form in forms if graph.mover is None else ():
        final, reward = final_and_reward(form)
        if (found := in_one_pass(rows, final, reward)) is None:
            break
        yes[rows] = found
        if measure.kind == "chance" and len(close := rows[found > CLOSE]):
            no[close] = in_one_pass(close, graph.ended - final, None)
    if np.isnan(yes).any():
        if graph.mover is None and graph.odds.shape[1] >= FEWEST:
            return None  # the columns are quicker side by side
        # One solve serves all the cells that play alike, wherever they start.
        part_of = np.empty(graphs.size, int)
        for place, (rows, _) in enumerate(forms):
            part_of[rows] = place
        for alike in _playing_alike(graphs):
            equations = graphs.solved(alike[0])[1]
            for place in np.unique(part_of[alike]) if equations.trap is None else ():
                rows, (final, reward) = alike[part_of[alike] == place], final_and_reward(forms[place][1])
                each = 0 if reward is None else np.bincount(graph.source, equations.chances * reward, len(graph))
                yes[rows] = equations.values(final + each)[starts[rows]]
                if measure.kind == "chance" and (yes[rows] > CLOSE).any():
                    no[rows] = equations.values(graph.ended - final)[starts[rows]]
    if measure.kind == "chance":
        yes = np.where(yes > CLOSE, np.where(no > 0, np.minimum(1 - no, NEARLY_CERTAIN), 1), yes)
    return np.where(_doubtful(graph, measure, yes) | ~(np.abs(yes) < 1e280), np.nan, yes)


def _is_extreme(graph: Graph, chances: Array) -> Array:
    """Whether each is 0 or 1, or may differ from that only by play past a limit on the rounds."""
    return np.minimum(chances, 1 - chances) <= TAIL * graph.overruns


def _doubtful(graph: Graph, measure: Measure, means: Array) -> Array:
    """Which of these means need a closer look at their own cell.

    A chance of 0 or 1 may come of underflow, or of dice that were cut; and a metric may grow fast enough for what was
    cut to matter.
    """
    if measure.kind != "chance":
        return np.full(len(means), graph.is_cut and not measure.is_sum())
    extreme: Array = _is_extreme(graph, means) & (not measure.fixed)
    if graph.is_cut or not extreme.any():
        return extreme
    # No path is less likely than the one with the least odds of any cell at each transition.
    onward = 1.0 * (graph.source != graph.target)
    if not (components := Components(graph, onward)).acyclic:
        return extreme
    surprise = -np.log(np.where(graph.odds > 0, graph.odds, 1).min(axis=1, initial=1))[graph.outcome]
    most = longest(graph, onward, components, surprise, np.ones(len(graph))).max()
    return extreme & (most > -np.log(FAINTEST))
