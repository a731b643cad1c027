"""The Monte Carlo sampler, and its choice of how to play the trials.

Trials that share a state move together, split by one multinomial draw: the same experiment as playing each, at a cost
that does not grow with their number. Where states rarely coincide, each trial is played in a lane of its own.
Either way memory is bounded. The choice never depends on how the trials that count fall, which would bias them.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Any, Literal

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.distributions.solved import Solved
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.outcomes import TableTooLarge
from sims.engine.exact.solving.tables import Tables
from sims.engine.model.blocks import has_any, walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import Block, Gain, If, Loop, Model, Roll, Statement, Subprogram
from sims.engine.results.endings import Endings, cut_off
from sims.engine.sample.census import Census
from sims.engine.sample.flowing import Flowing
from sims.engine.sample.game import Game, has_choice, stream
from sims.engine.sample.memories import ROUNDS
from sims.engine.sample.multinomial import Crowd
from sims.engine.sample.per_trial import Names, Played, play
from sims.engine.sample.pile import pile_of
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, Columns

Chances = tuple[Graph, Array]  # a graph, and the probability of each transition
Way = Literal["graph", "flow", "per trial"]

PILOT = 16  # a trial run of the crowd has this many times fewer trials
VAST = 25  # times a budget: a guess at the transitions that is larger is not worth testing
SPREAD = 10  # about how many values of its tallies the trials in a state have
FEW_TRIALS = 200_000  # up to which single trials that take strides are quicker than any crowd
MANY_TRIALS = 10_000_000  # past which a crowd is tried even where the graph seems large
WORK = 10  # nanoseconds in a unit of `work`


class Sampled:
    """The sampled answer for one cell. Tests may force a `way`. A `game` that was made for it before saves work.

    `work` is the cost so far, by a clock that is the same on every machine.
    """

    def __init__(
        self,
        procedure: Procedure,
        trials: int,
        seed: int,
        horizon: int,
        budget: Budget,
        way: Way | None = None,
        game: Game | None = None,
    ) -> None:
        self.procedure, self.trials, self.seed, self.way, self.work = procedure, trials, seed, way, 0.0
        self._game = game or Game(procedure, horizon, budget)
        self._census = Census(self._game)
        self._graphs: dict[Model, Chances | None] = {}
        self._crowds: dict[tuple[Model, Names], Endings | None] = {}
        self._on_graphs: dict[tuple[Model, Names], Endings] = {}  # by the tallies that divide the crowd
        self._played: list[Played] = []

    def endings(self, tallies: Names, variables: Names, depth: int | None = None) -> Endings:
        wanted = Wanted(variables, tallies, "trials")
        # Each set of tallies has its own crowd, so that only those divide it.
        key = self._game.compiled.model(wanted), tallies
        if key not in self._crowds:
            self._crowds[key] = self._as_a_crowd(wanted)
        return self._crowds[key] or self._one_by_one(wanted)

    def moment(self, measure: Measure, spread: bool) -> None:
        return None

    def given(self, condition: Measure) -> None:
        return None

    def chain(self, measure: Measure) -> Solved | None:
        """The Markov chain that was found for sampling a measure, if one was."""
        wanted = Wanted(measure.variables, measure.tallies, "trials")
        found = self._graphs.get(self._game.compiled.model(wanted))
        return Solved(found[0], found[0].start(0), Equations(*found)) if found else None

    def is_vast(self, measure: Measure, edges: int) -> bool:
        """Whether it is plain that no graph of so many transitions, and no convolution, would give a measure."""
        model = self._game.compiled.model(wanted := Wanted(measure.variables, measure.tallies, "trials"))
        is_large = self._game.transitions_guessed(model) > VAST * edges or bool(self._played and self._census(wanted))
        return is_large and not self._game.strides(model)

    def _as_a_crowd(self, wanted: Wanted) -> Endings | None:
        game, way, tallies = self._game, self.way, sorted(wanted.tallies)
        model, merging = game.compiled.model(wanted), replace(wanted, purpose="sample")
        chooses = has_choice(model)
        if not (way or chooses) and self.trials <= FEW_TRIALS and game.strides(model):
            return None  # a crowd would play every round
        size = game.transitions_guessed(model)
        if model not in self._graphs:
            self._graphs[model] = self._at_best(wanted) if chooses else self._if_small(merging, size)
        if found := self._graphs[model]:
            crowd = Crowd(*found, tallies, game.horizon)
            key = model, frozenset(crowd.varying)
            if key not in self._on_graphs and (way or chooses or self._pays(crowd)):
                self._on_graphs[key] = crowd.play(self.trials, stream(self.procedure, self.seed))
                self.work += crowd.work / WORK
            if key in self._on_graphs:
                return self._on_graphs[key]
        if way == "flow" or (not way and self.trials > MANY_TRIALS and size <= 100 * self.trials):
            with suppress(TooLarge):
                return self._flowing(game.prepared(game.compiled.model(merging)), tallies)
        return None

    def _if_small(self, wanted: Wanted, size: float) -> Chances | None:
        """The graph, if it is small beside the trials. `size` is a guess at its transitions."""
        game, way = self._game, self.way
        edges = min(max(self.trials // 40, 40_000), game.budget.edges)
        budget = Budget(min(edges, game.budget.states), edges, min(edges // 100, 1000), edges // 8)
        if way == "graph" or (not way and (size <= 10 * edges or self._is_worth_a_search)):
            model, budget = game.compiled.model(wanted), game.budget if way else budget
            tables = game.tables if way or self.trials > MANY_TRIALS else game.quick_tables
            with suppress(TooLarge):
                with suppress(TableTooLarge):
                    return self._graph(model, budget, tables)
                # A loop that may never end cannot be listed in a table, and only a graph can tell that it does not.
                if any(map(_rolls_a_loop, walk(model.body))):
                    return self._graph(game.compiled.model(replace(wanted, subprograms=False)), budget, tables)
        return None

    @cached_property
    def _is_worth_a_search(self) -> bool:
        """Whatever the guess at its size: beside so many trials, a search in vain costs little."""
        return self.trials > MANY_TRIALS and not self._census(self._game.everything)

    def _pays(self, crowd: Crowd) -> bool:
        """Whether the trials would share states enough, or else some could get into play that never ends."""
        rows = np.count_nonzero(crowd.possible) * (SPREAD if crowd.varying else 1)
        return bool(rows <= max(self.trials // 50, 1000)) or crowd.may_never_end()

    def _graph(self, model: Model, budget: Budget, tables: Tables) -> Chances:
        if ROUNDS not in model.derived:
            model.derived[ROUNDS] = replace(model, body=_counting_rounds(model.body), tallies=(*model.tallies, ROUNDS))
        strategy = Strategy(model.derived[ROUNDS], self._game.inputs, budget, tables)
        return strategy.space.played(strategy.played), strategy.played

    def _at_best(self, wanted: Wanted) -> Chances:
        """Best play has to be solved for, so it gets the model that is easiest to solve."""
        game, wanted = self._game, replace(wanted, purpose="solve")
        with suppress(TooLarge):
            return self._graph(game.compiled.model(wanted), game.budget, game.tables)
        try:
            return self._graph(game.compiled.model(replace(wanted, subprograms=False)), game.budget, game.tables)
        except TooLarge as reason:
            raise OddsmithError(
                f"Best play is out of reach for {self.procedure.name}: {str(reason).rstrip('.')}. "
                "State a policy to play instead."
            ) from None

    def _flowing(self, model: Model, tallies: Sequence[str]) -> Endings | None:
        """If a smaller run, whose trials are then thrown away, shows that states coincide."""
        game, flow, empty = self._game, ControlFlow.of(model), self._game.empty(model)

        def played(trials: int, part: int, worth: float) -> Endings | None:
            run = Flowing(flow, game.tables, tallies, game.horizon, worth)
            finished, stopped = pile_of(empty, [*model.ends, *tallies]), pile_of(empty, tallies)
            went = run.play(trials, stream(self.procedure, self.seed, part), finished, stopped)
            self.work += run.work / WORK
            return self._endings(finished.whole(), stopped.whole()) if went else None

        return played(self.trials, 0, inf) if self.way or played(self.trials // PILOT, -1, 0.1 * PILOT) else None

    def _one_by_one(self, wanted: Wanted) -> Endings:
        """Every question is about the same trials. They are played again if too little was kept of them."""
        game, names = self._game, wanted.ends | wanted.tallies
        if not any(played.finished(names) for played in self._played):
            self._played.append(total := play(game, wanted, self.trials, self.seed))
            self.work += total.work / WORK
        played = next(played for played in self._played if played.finished(names))
        columns, counts = played.stopped.whole()
        return self._endings(played.finished(names), ({name: columns[name] for name in wanted.tallies}, counts))

    def _endings(self, finished: Any, stopped: tuple[Columns, Array]) -> Endings:
        (columns, counts), (tallies, cut) = finished, stopped
        rising = self._game.rising if len(cut) else dict.fromkeys(tallies, True)
        variables = [name for name in columns if name not in tallies]
        return Endings(columns, counts, [cut_off(variables, tallies, rising, cut)])


def _rolls_a_loop(statement: Statement) -> bool:
    table = statement.table if isinstance(statement, Roll) else None
    return isinstance(table, Subprogram) and not table.solved and has_any(table.model.body, Loop)


def _counting_rounds(block: Block) -> Block:
    """With a tally to which each round of each loop adds 1."""

    def counting(statement: Statement) -> Statement:
        if isinstance(statement, Loop):
            return replace(statement, body=(*_counting_rounds(statement.body), Gain(ROUNDS, 1)))
        if isinstance(statement, If):
            return If(statement.test, _counting_rounds(statement.then), _counting_rounds(statement.otherwise))
        return statement

    return tuple(map(counting, block))
