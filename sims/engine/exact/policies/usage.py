"""How often best play comes to each position, and takes each option."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from sims.engine.exact.best_play.following import followed
from sims.engine.exact.best_play.induction import picks_of
from sims.engine.exact.best_play.two_player import mixes
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import OPPONENT, TOGETHER
from sims.engine.exact.graphs.scc import reachable
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.search.locations import Location
from sims.engine.model.program import OPPONENTS
from sims.rows import Array

UNUSED = 1e-9  # a smaller share of a mix is rounding


class Usage:
    """Of a strategy that has choices.

    `times` says how often play comes to each state, on average. For the player, and then any opponent, `met` says
    which states can come up while that side plays at best, whatever the other does.
    """

    def __init__(self, strategy: Strategy) -> None:
        self.strategy, graph, played = strategy, strategy.graph, strategy.played
        assert graph.mover is not None
        self._mover = graph.mover
        # Only the mixes of secret choices are not in the graph's table of odds.
        self._odds = Coded.each(played) if (graph.mover == TOGETHER).any() else Coded.odds(graph, 0)
        self.picks = picks_of(graph, played)
        self.times, own = self.times_with(self.picks), [played]
        if graph.mover.max() >= OPPONENT:
            possible = (graph.odds[:, 0] > 0)[graph.outcome]
            own = [possible & (mix > 0) for mix in mixes(graph, played)]
        self.met = [reachable(graph, chances, graph.start(0)) for chances in own]

    def times_with(self, picks: Array) -> Array:
        """How often play would come to each state with these picks."""
        graph = self.strategy.graph
        part, states = followed(graph, self._odds, picks, graph.starts[0])
        times = np.zeros(len(graph))
        times[states] = Equations(part, part.chances()).visits(part.start(0))
        return times

    def sides(self) -> Iterator[tuple[Location, int, bool]]:
        """Each choice for each side that may make it: with that side's place in it, and whether it is the opponent."""
        for location in self.strategy.choices:
            for side, is_opponents in [(0, False), (len(location.statement.sides) - 1, True)][: len(self.met)]:
                yield location, side, is_opponents

    def chooses(self, states: Array, is_opponents: bool) -> Array:
        """Whether a side has a say in each of these states of a choice."""
        mover = self._mover[states]
        return np.asarray((mover == TOGETHER) | ((mover == OPPONENT) == is_opponents))

    def shares(self, most_options: int) -> dict[str, dict[Any, float]]:
        """For each choice, by the name that a policy for it has, the share of each option that is ever open.

        Only the positions with several options open count. A choice with more than so many is left out.
        """
        taken: dict[tuple[bool, str], dict[Any, float]] = {}
        options: dict[tuple[bool, str], dict[Any, None]] = {}
        for location, side, is_opponents in self.sides():
            own, states = location.statement.sides[side], self.strategy.space.at(location)[0]
            states, key = states[self.chooses(states, is_opponents)], (is_opponents, own.name)
            options.setdefault(key, {}).update((one.label, None) for one in islice(own.options, most_options + 1))
            if len(options[key]) > most_options:
                continue
            states = states[self.met[is_opponents][states]]
            table = self.strategy.by_option(location, states, self.strategy.played, -1.0)
            table = table[:, :, None] if table.ndim == 2 else table.swapaxes(1, 1 + side)
            is_open, shares = table.max(axis=2) >= 0, table.clip(0).sum(axis=2)
            rows = is_open.sum(axis=1) > 1
            times = (self.times[states] * rows) @ np.where(shares > UNUSED, shares, 0)
            for place in np.flatnonzero(is_open[rows].any(axis=0)).tolist():
                known, label = taken.setdefault(key, {}), own.options[place].label
                known[label] = known.get(label, 0.0) + times[place].item()
        found = {}
        for key, known in sorted(taken.items(), key=lambda item: item[0][0]):
            if (total := sum(known.values())) and len(options[key]) <= most_options:
                labels = _in_order([label for label in options[key] if label in known])
                found[OPPONENTS * key[0] + key[1]] = {label: known[label] / total for label in labels}
        return found


def _in_order(labels: list[Any]) -> list[Any]:
    return sorted(labels) if all(isinstance(label, int | float) for label in labels) else labels
