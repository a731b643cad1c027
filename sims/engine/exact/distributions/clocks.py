"""Tallies as whole numbers of ticks, and a graph that counts those in its state."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np

from sims.engine.exact.graphs.graph import Graph, linked
from sims.engine.exact.graphs.paths import shortest
from sims.engine.exact.graphs.scc import Components
from sims.engine.model.arithmetic.bounds import Bounds
from sims.engine.model.arithmetic.fractions import PARTS
from sims.errors import TooLarge
from sims.rows import Array

MAX_GAIN = 200  # in ticks
MAX_FORGONE = 2000  # the same for a tally that goes both ways, where an early end forgoes all that was to come
MAX_TRANSITIONS = 10_000_000


def whole_numbers(gain: Array) -> tuple[Array, int]:
    """Gains as so many parts of 1, and the parts that make 1. It raises `TooLarge` if they are not simple fractions."""
    parts = PARTS if gain.dtype.kind == "f" and (gain % 1).any() else 1
    if (largest := max(float(gain.max(initial=0)), -float(gain.min(initial=0))) * parts) <= 2**52:
        whole = (np.rint(gain * float(parts)) if parts > 1 else gain).astype(np.int32 if largest < 2**30 else np.int64)
        if parts == 1 or np.allclose(whole, gain * float(parts), 1e-14, 0):
            return whole, parts
    raise TooLarge("it cannot be counted")


@dataclass
class Clock:
    """A tally as `(unit * ticks + base) / parts`, where no transition has fewer ticks than 0."""

    unit: int
    parts: int
    ticks: Array  # of each transition
    base: int = 0
    head_start: Array | None = None  # the ticks that play has when it starts in each state, if any

    @staticmethod
    def of(gain: Array) -> "Clock":
        """For a tally that moves only one way."""
        whole, parts = whole_numbers(gain)
        sign = 1 if whole.max(initial=0) > 0 else -1
        ticks = sign * whole
        unit = 1 if (ticks == 1).any() else int(np.gcd.reduce(ticks)) or 1
        if ticks.min(initial=0) < 0 or ticks.max(initial=0) > MAX_GAIN * unit:
            raise TooLarge("it cannot be counted")
        return Clock(sign * unit, parts, ticks // unit if unit > 1 else ticks)

    @staticmethod
    def either_way(graph: Graph, gain: Array, starts: Array) -> "Clock":
        """It may go both ways, if no loop loses or none gains: the least that is to come is counted from the start.

        This suits a pass backwards from the ends. `counting.Lattice` is its mirror image, for a pass forwards.
        """
        if gain.min(initial=0) >= 0 or gain.max(initial=0) <= 0:
            return Clock.of(gain)
        (whole, parts), (back, order) = whole_numbers(gain), linked(len(graph), graph.target, graph.source)
        components = Components(back, possible := np.ones(len(order)))
        for sign in (1, -1):
            least = shortest(back, possible, components, sign * whole[order], graph.ended)
            if np.isfinite(least).all():
                least = least.astype(np.int64)
                base, reduced = int(least[starts].min()), sign * whole + least[graph.target] - least[graph.source]
                unit = int(np.gcd.reduce(np.append(reduced, least[starts] - base))) or 1
                if reduced.max() <= MAX_FORGONE * unit:
                    return Clock(sign * unit, parts, reduced // unit, sign * base, (least - base) // unit)
        raise TooLarge("it goes both ways without end")

    def total(self, ticks: Array) -> Array:
        whole = ticks * self.unit + self.base
        return whole if self.parts == 1 else whole / self.parts

    def totals(self, ticks: Array, or_more: Array) -> Bounds:
        total = self.total(ticks)
        furthest = np.where(or_more, np.inf * self.unit, total)
        return Bounds(total, furthest) if self.unit > 0 else Bounds(furthest, total)


def transitions_with_counts(graph: Graph, caps: dict[str, int]) -> int:
    """It raises `TooLarge` if they are too many."""
    if (transitions := prod(int(cap) + 1 for cap in caps.values()) * len(graph.target)) > MAX_TRANSITIONS and caps:
        raise TooLarge("its tallies have too many values together")
    return transitions


def with_counts(graph: Graph, clocks: dict[str, Clock], caps: dict[str, int]) -> Graph:
    """With the ticks of each capped tally as a variable of the state, which stops at its cap.

    It has a copy of the graph for each of their values, and the first is that in which all are 0.
    """
    transitions_with_counts(graph, caps)
    for name, cap in caps.items():
        so_far, ticks = np.arange(cap + 1, dtype=np.int32), np.resize(clocks[name].ticks, len(graph.target))
        states = {key: np.tile(column, cap + 1) for key, column in graph.states.items()}
        graph = replace(
            graph,
            first=np.append(0, np.tile(graph.degree, cap + 1).cumsum()),
            target=(np.minimum(so_far[:, None] + ticks.astype(np.int32), cap) * len(graph) + graph.target).ravel(),
            outcome=np.tile(graph.outcome, cap + 1),
            states=states | {name: np.arange(cap + 1).repeat(len(graph))},
            gains={key: np.tile(graph.gain(key), cap + 1) for key in graph.gains},
        )
    return graph
