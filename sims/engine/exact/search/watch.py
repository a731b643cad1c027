"""Decides when a search is to be given up: past its budget, bound to pass it, or never to end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import isinf

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Budget, FarTooLarge, StillGrowing, TooManyEnds
from sims.engine.exact.interpreter.machine import RECORDS, ROUNDS, STATES, TRANSITIONS
from sims.engine.exact.interpreter.memory import MOST
from sims.engine.exact.interpreter.records import TOTAL
from sims.engine.exact.search.building import GraphBuilder
from sims.engine.exact.search.course import Course
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.scouting import is_fading, scout
from sims.engine.exact.search.script import KINDS
from sims.engine.exact.search.size import WALKS
from sims.engine.model.blocks import walk
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.program import Loop
from sims.errors import TooLarge
from sims.rows import Array

STRETCH = 2**17  # the fewest transitions between the pauses at which progress is told and Ctrl-C is heard
THIN = 20  # transitions that take as long as a round does, however small

# Random walks are sent ahead at this share of the budget's states, and each time that those have grown so many times
# over, if more than one in `MULTIPLYING` still waits to be followed.
SCOUT_AT, SCOUT_AGAIN, MULTIPLYING = 0.03, 3, 10
# How many budgets a graph must seem to fill to be given up: if it can be sampled instead, and if only solving will do.
TOO_MANY, FAR_TOO_MANY = 1.5, 10
GRACE = 1.5  # times the usual budget, to which a search may go on if it is nearly done

# A hasty search gives up after so many rounds, so that the state can be cut off instead. It does not if it has so few
# transitions that they are quicker than cutting off, or if play is too long to be cut off quickly. If it then has very
# many transitions, cutting off is not tried later either.
HASTY_ROUNDS, TRIFLE, HASTY_TRANSITIONS = 200, 200_000, 1_000_000


class Watch:
    """Of the search that `builder` serves. `starts` has a column for each input that differs between cells."""

    def __init__(self, builder: GraphBuilder, starts: Sequence[Array]) -> None:
        self._builder, self._starts, self._odds = builder, starts, builder.odds
        self._status, self._places, self._budget = builder.memory.status, builder.script.places, builder.odds.budget
        self._control, self._hasty = builder.script.control, self._budget.hasty
        self._is_put_off = False  # whether cutting off waits until the budget is spent, as play is long
        self._courses: dict[Location, Course] = {}
        self._scout_at, self._reported = int(SCOUT_AT * max(self._budget.states, Budget.states)), 0
        self._share_gone = 0.0
        self._rounds = self._slow_rounds = 0  # a slow one is a round in which Python was called for
        self._patience = min(HASTY_ROUNDS, self._budget.rounds) if self._hasty else self._budget.rounds
        self._look_at = self._patience  # the round after which growth is next looked for
        self.limits = self._next_limits()  # on the machine's counters, at which it is to pause

    def stopped(self, paused: bool) -> None:
        """The machine has stopped, at a limit or else for an answer from Python."""
        rounds = self._status.item(ROUNDS)
        self._slow_rounds += not paused and rounds > self._rounds
        self._rounds = rounds
        if paused or self._slow_rounds > self._patience:
            self._allow_to_finish()
            self._check_growth()
            self.check_size()
            self._look_ahead()
            if progress.watcher() and self._status[TRANSITIONS] > self._reported + STRETCH // 2:
                self._reported = self._status.item(TRANSITIONS)
                progress.report("Finding states", 0.95 * self._share())  # solving takes the rest of the time
            self.limits = self._next_limits()

    def check_size(self) -> None:
        if reason := self._past_budget():
            raise self._too_large(reason)

    def _counts(self) -> Array:
        """How many states each location has so far."""
        return self._builder.memory.queues[: KINDS * len(self._places) : KINDS, TOTAL]

    def _next_limits(self) -> dict[int, int]:
        records, transitions = self._status[[RECORDS, TRANSITIONS]].tolist()
        most = min(self._budget.states, self._scout_at)
        return {
            RECORDS: records + max(most - int(self._counts().sum()), 0),
            TRANSITIONS: min(transitions + max(STRETCH, transitions // 32), self._budget.edges, MOST),
            ROUNDS: max(self._look_at, self._patience),
        }

    def _is_multiplying(self) -> bool:
        """Whether many of the states are yet to be followed. Ends need no following."""
        counts = zip(self._places, self._counts().tolist(), strict=True)
        states = sum(count for location, count in counts if location.kind != "end")
        return bool(MULTIPLYING * (states - self._status.item(STATES)) > states)

    def _allow_to_finish(self) -> None:
        budget = self._budget
        is_usual = (budget.states, budget.edges) == (Budget.states, Budget.edges)
        if is_usual and self._past_budget() and not self._is_multiplying() and GRACE * self._share() > 1:
            self._budget = replace(budget, states=int(GRACE * budget.states), edges=int(GRACE * budget.edges))

    def _past_budget(self) -> str | None:
        if self._counts().sum() > self._budget.states:
            return f"it has more than {self._budget.states:,} states"
        if self._status[TRANSITIONS] > min(self._budget.edges, MOST):
            return f"it has more than {self._budget.edges:,} moves between states"
        return None

    def _check_growth(self) -> None:
        """Gives up on a long search in which a number without bounds is still growing."""
        transitions, rounds = self._status.item(TRANSITIONS), self._rounds
        slow, past = self._slow_rounds > self._patience, self._past_budget()
        if self._is_put_off and past and self._grows():
            raise self._too_large(f"its state was still growing after {rounds:,} rounds", StillGrowing)
        if rounds <= self._patience or not (rounds > self._look_at or slow or past):
            return
        is_dear = self._hasty and self._look_at == self._patience and transitions > HASTY_TRANSITIONS
        if is_dear and not (self._grows() and self._is_fading):
            self._hasty, self._patience = False, self._budget.rounds
        most = self._budget.native_rounds * self._patience
        spent = transitions + THIN * rounds > TRIFLE if self._hasty else rounds > most
        self._look_at = rounds + rounds // 2
        if rounds > self._patience and (spent or slow or past):
            grows = self._grows() and (self._hasty or bool(past) or not self._nears_an_end())
            if grows and self._hasty and not past and not self._is_fading:
                self._hasty, self._is_put_off, self._patience = False, True, self._budget.rounds
                return
            if grows or self._slow_rounds > 4 * self._budget.rounds:
                raise self._too_large(f"its state was still growing after {rounds:,} rounds", StillGrowing)
            self._patience += self._patience // 2 if slow else 0

    def _nears_an_end(self) -> bool:
        """Whether it has come so much of the way, and more than when last asked, that the rest would fit the budget."""
        before, self._share_gone = self._share_gone, self._share()
        return before < self._share_gone < 1 and bool(self._counts().sum() < self._share_gone * self._budget.states)

    def _grows(self) -> bool:
        return not self._is_bounded and self._builder.found().has_grown()

    @cached_property
    def _is_fading(self) -> bool:
        return is_fading(self._odds, self._starts)

    @cached_property
    def _is_bounded(self) -> bool:
        """Whether all that loops carry has bounds, for the values that the inputs have here."""
        control = self._control
        inputs, values = [*control.free.values(), *control.start.variables], [*self._odds.walk.free, *self._starts]
        spans = [(np.min(value).item(), np.max(value).item()) for value in values]
        bounds = Analysis(control.model.body, dict(zip(inputs, spans, strict=True)))
        carried = (one for loop in walk(control.model.body) if isinstance(loop, Loop) for one in loop.carried)
        return not any(isinf(end) for one in carried for end in bounds.variables.get(one.variable, ()))

    def _look_ahead(self) -> None:
        """Only states that multiply quickly make a graph hopeless, and are worth the look."""
        if (states := int(self._counts().sum())) <= self._scout_at:
            return
        self._scout_at = SCOUT_AGAIN * states
        if not self._is_multiplying():
            return
        rng, followed, budget = np.random.default_rng(0), self._status.item(STATES), self._budget
        sizes = scout(self._odds, self._builder.found(rng.integers(followed // 2, followed, 2 * WALKS)), rng)
        margin = TOO_MANY if budget.states <= GRACE * Budget.states else FAR_TOO_MANY
        if sum(one.states for one in sizes.values()) > margin * budget.states:
            limit = f"{budget.states:,} states"
        elif sum(one.transitions for one in sizes.values()) > margin * budget.edges:
            limit = f"{budget.edges:,} moves between states"
        else:
            return
        location = max(sizes, key=lambda location: sizes[location].states)
        blamed = self._control.blamed(location, [column[-WALKS:] for column in sizes[location].examples])
        raise FarTooLarge(f"it seems to have more than {limit}{blamed}")

    def _share(self) -> float:
        """How far the latest states have come round any outermost loop, since the first did."""
        latest = self._status.item(STATES) // 16 + 1  # the very last may all be alike
        recent = self._builder.found(slice(-latest, None, 1 + latest // 100))
        for found in [recent] if self._courses else [self._builder.found(slice(20)), recent]:
            for location in self._places:
                states, columns = found.at(location)
                for there, _, _, values in self._odds.arrivals(location, columns, len(states)) if len(states) else ():
                    if there.loop is there:
                        self._courses.setdefault(there, Course(there, self._odds.walk.free, values)).latest = values
        return max((course.share() for course in self._courses.values()), default=0)

    def _too_large(self, reason: str, kind: type[TooLarge] = TooLarge) -> TooLarge:
        memory, (location, place) = self._builder.memory, list(self._places.items())[self._counts().argmax()]
        waiting = place.state.unpacked(memory.pool, memory.drained(place.kind, 5000))
        examples = map(np.append, self._builder.found(slice(-5000, None)).at(location)[1], waiting)
        kind = TooManyEnds if kind is TooLarge and location.kind == "end" else kind
        return kind(reason + self._control.blamed(location, list(examples)))
