"""The states of a game and the transitions among them: what the explorer gives the solvers.

There is one state for each chance node, decision or end. Nothing here knows any rule.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from sims.rows import Array, Columns, runs, take

# Who picks a state's transition. At TOGETHER both sides pick in secret.
CHANCE, PLAYER, OPPONENT, TOGETHER = range(4)


HUGE = 2**22  # transitions, past which room matters more than convenience


def decoded(table: Array, codes: Array) -> Array:
    """`take` is quicker, but first makes a copy of the codes in 64 bits."""
    return table.take(codes) if len(codes) <= HUGE else table[codes]


class CodedGains(Mapping[str, Array]):
    """What each transition adds to each tally, put together when it is first asked for.

    Transitions that gain the same share one of the `codes`, which is a place in each tally's `amounts`.
    """

    def __init__(self, amounts: Columns, codes: Array) -> None:
        self.amounts, self.codes = amounts, codes
        self._whole: Columns = {}

    def __getitem__(self, tally: str) -> Array:
        if tally not in self._whole:
            amounts = self.amounts[tally]
            if len(self.codes) > HUGE and amounts.dtype.kind == "i" and np.abs(amounts).max() < 2**12:
                amounts = amounts.astype(np.int32)
            self._whole[tally] = decoded(amounts, self.codes)
        return self._whole[tally]

    def __iter__(self) -> Iterator[str]:
        return iter(self.amounts)

    def __len__(self) -> int:
        return len(self.amounts)


def gains_of(gains: Mapping[str, Array], moves: Array | slice) -> Mapping[str, Array]:
    """Those of some transitions."""
    return CodedGains(gains.amounts, gains.codes[moves]) if isinstance(gains, CodedGains) else take(gains, moves)


class Objective(NamedTuple):
    """What best play aims at: the tallies times their `rates`, plus the worth of the end."""

    rates: Mapping[str, float]
    worth: Array  # of each end, in order
    means: Array  # what best play gets from each of the first states, which are the starts


@dataclass(eq=False)
class Graph:
    """A Markov chain, decision process or game, in compressed sparse rows. Solvers work in 32-bit indices.

    Cells of a sweep that differ only in their odds or their start share one graph, so some states may be out of a
    cell's reach. Transitions of one state may share a target. A decision's transitions are its open options in order
    of preference, each with probability 1; at TOGETHER they are the player's options by the opponent's, row by row.
    """

    first: Array  # state i has the transitions first[i] .. first[i + 1]; an absorbing state has none
    target: Array
    outcome: Array  # each transition's row of `odds`
    odds: Array  # a row for each outcome of the rolls, a column for each way that the cells roll
    starts: list[tuple[Array, Array]]  # states and their probabilities, for each way that the cells start
    states: Columns = field(default_factory=dict)  # the variables that metrics read; valid in absorbing states only
    gains: Mapping[str, Array] = field(default_factory=dict)  # for each tally, what each transition adds
    mover: Array | None = None  # int8, for each state; None if all are CHANCE
    options: Array | None = None  # for each row of `odds`, the index of the player's and the opponent's option
    cut: Array | None = None  # for each row of `odds`, whether it stands in for a tail of dice that was cut off
    # For states of play that never ends, the least and the most of each variable if play were stopped there.
    standing: Callable[[Array], tuple[Columns, Columns]] | None = None
    objective: Objective | None = None  # of best play, if that is sure to end
    overruns: bool = False  # whether it holds play past a limit on the rounds, which the rules would have stopped

    def __post_init__(self) -> None:
        self.first, self.target = (np.ascontiguousarray(column, np.int32) for column in (self.first, self.target))
        self.outcome = np.ascontiguousarray(self.outcome, np.int32)

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def degree(self) -> Array:
        return self.first[1:] - self.first[:-1]

    @cached_property
    def ended(self) -> Array:
        return self.degree == 0

    @cached_property
    def source(self) -> Array:
        return np.arange(len(self), dtype=np.int32).repeat(self.degree)

    @property
    def is_cut(self) -> bool:
        """Whether any dice can roll beyond their tables."""
        return self.cut is not None and bool(self.cut.any())

    def chances(self, column: int = 0) -> Array:
        """The probability of each transition, by one column of the odds."""
        return decoded(self.odds[:, column], self.outcome)

    def gain(self, tally: str) -> Array:
        """What each transition adds to a tally."""
        return self.gains[tally]

    def reward(self, rates: Mapping[str, float], moves: slice = slice(None)) -> Array:
        """What each transition, or each of some, adds to a sum of tallies, each times its rate."""
        gains = self.gains if moves == slice(None) else gains_of(self.gains, moves)
        parts = (float(rate) * gains[tally] for tally, rate in rates.items())
        return reduce(operator.iadd, parts) if rates else np.zeros(len(self.target[moves]))

    def part(self, states: Array, number: Callable[[Array], Array], starts: list[tuple[Array, Array]]) -> "Graph":
        """Only these states, which lead to no others. `number` gives the place of each among them."""
        degree = self.degree.take(states)
        moves = runs(self.first.take(states), degree)
        return Graph(
            np.append(0, degree.cumsum()),
            number(self.target.take(moves)),
            self.outcome.take(moves),
            self.odds,
            [(number(first), chances) for first, chances in starts],
            take(self.states, states),
            gains_of(self.gains, moves),
            None if self.mover is None else self.mover.take(states),
            self.options,
            self.cut,
            overruns=self.overruns,
        )

    def start(self, which: int) -> Array:
        """The probability of starting in each state."""
        return np.bincount(*self.starts[which], len(self))


def linked(size: int, source: Array, target: Array, mover: Array | None = None) -> tuple[Graph, Array]:
    """A bare graph from transitions in any order, and where each of its own came in that list.

    It has no odds: solvers are given its probabilities beside it.
    """
    order = source.argsort(kind="stable")
    first = np.append(0, np.bincount(source, minlength=size).cumsum())
    return Graph(first, target[order], np.zeros(0), np.zeros((0, 1)), [], mover=mover), order
