"""Turns the states of a graph that play has come to, and will not leave, into endings."""

from collections.abc import Sequence

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.engine.results.endings import Drift, Endings, Open
from sims.rows import Array, Columns, stack, take


def standing(graph: Graph, states: Array) -> tuple[Columns, Columns]:
    """The least and the most of each variable in these states of play that never ends."""
    if graph.standing is not None:
        return graph.standing(states)
    anything = np.full(len(states), np.inf)
    return dict.fromkeys(graph.states, -anything), dict.fromkeys(graph.states, anything)


def arrived(
    graph: Graph, trap: Array | None, possible: Array, parts: Sequence[tuple[Array, Columns, Array]]
) -> Endings:
    """The endings of trials that reached an end or a trap, from parts that are states, tallies and weights.

    `possible` is above 0 for the transitions that can be taken, or is `ALL`.
    """
    states, weights = (np.concatenate([part[i] for part in parts]) for i in (0, 2))
    tallies = stack([part[1] for part in parts])
    ended = graph.ended[states]
    endings = Endings(take(graph.states, states[ended]) | take(tallies, ended), weights[ended])
    if trap is None or ended.all():
        return endings

    def extreme(pick: np.ufunc, values: Array, traps: Array) -> Array:
        found = np.full(len(graph), np.nan)
        pick.at(found, traps[traps >= 0], values[traps >= 0])
        return found[trap[states[~ended]]]

    trapped = np.flatnonzero(np.isin(trap, trap[states[~ended]]))
    least, most = standing(graph, trapped)
    low = {name: extreme(np.fmin, least[name], trap[trapped]) for name in graph.states}
    high = {name: extreme(np.fmax, most[name], trap[trapped]) for name in graph.states}
    inside = np.flatnonzero(np.isin(trap, trap[trapped])[graph.source])
    inside = inside[possible[inside] > 0] if len(possible) else inside
    gains = {name: graph.gain(name)[inside] for name in tallies}
    drift = Drift(take(tallies, ~ended), trap[states[~ended]], gains, trap[graph.source[inside]])
    for name in tallies:
        low[name], high[name] = drift({name: 1})[:2]
    endings.open.append(Open(low, high, weights[~ended], never=True, drift=drift))
    return endings
