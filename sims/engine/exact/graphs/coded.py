"""A number for each transition of a graph, kept as a short table and a code, as the graph keeps its odds and gains."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sims.engine.exact.graphs.graph import CodedGains, Graph, decoded
from sims.rows import Array


class Coded(NamedTuple):
    """Transition t has numbers[codes[t]]. With no codes, all have 0."""

    numbers: Array
    codes: Array  # unsigned, so that kernels need not check for indices that count from the end

    @staticmethod
    def each(numbers: Array) -> "Coded":
        return Coded(np.ascontiguousarray(numbers, float), np.arange(len(numbers) * numbers.any(), dtype=np.uint32))

    @staticmethod
    def odds(graph: Graph, column: int) -> "Coded":
        return Coded(np.ascontiguousarray(graph.odds[:, column], float), graph.outcome.view(np.uint32))

    @staticmethod
    def reward(graph: Graph, rates: Mapping[str, float]) -> "Coded":
        """Like `Graph.reward`."""
        if not rates:
            return Coded.each(np.zeros(0))
        if not isinstance(gains := graph.gains, CodedGains):
            return Coded.each(graph.reward(rates))
        numbers = np.sum([rate * gains.amounts[tally] for tally, rate in rates.items()], 0)
        return Coded(numbers, gains.codes.astype(np.int32, copy=False).view(np.uint32))

    def at(self, transitions: Array) -> Array:
        return self.numbers[self.codes[transitions]] if len(self.codes) else np.zeros(len(transitions))

    def whole(self, transitions: slice = slice(None)) -> Array:
        """The numbers of all the transitions, or of a stretch of them."""
        return decoded(self.numbers, self.codes.view(np.int32)[transitions])

    def without(self, transitions: Array) -> "Coded":
        return Coded(self.numbers, np.delete(self.codes, transitions)) if len(self.codes) else self
