"""Decides when a search is to be given up: past its budget, bound to pass it, or never to end."""

from collections.abc import Sequence
from functools import cached_property
from math import isinf, log

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Budget, FarTooLarge, StillGrowing, TooManyEnds
from sims.engine.exact.interpreter.machine import RECORDS, ROUNDS, STATES, TRANSITIONS
from sims.engine.exact.interpreter.memory import MOST
from sims.engine.exact.interpreter.records import TOTAL
from sims.engine.exact.search.building import GraphBuilder
from sims.engine.exact.search.course import Course, goes_one_way
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.scouting import scout
from sims.engine.exact.search.script import KINDS
from sims.engine.model.blocks import walk
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.program import Carried, Loop
from sims.errors import TooLarge
from sims.rows import Array

STRETCH = 2**17  # the fewest transitions between the pauses at which progress is told and Ctrl-C is heard
THIN = 20  # transitions that take as long as a round does, however small
NATIVE_ROUNDS = 50  # that count as one towards the budget, when nothing in them calls for Python

# Random walks are sent ahead if this share of the budget's states is found within so few rounds.
SCOUT_AT, FEW_ROUNDS = 0.02, 12

# Growth is measured each time that the states double from `FORECAST_AT`, as long as more than one in `MULTIPLYING`
# still waits to be followed. They are taken to grow no faster than this power of the way gone.
FORECAST_AT, MULTIPLYING, MOST_POWER = 50_000, 5, 3

# A hasty search gives up after so many rounds, so that the state can be cut off instead. It does not if it has so few
# transitions that they are quicker than cutting off, or so many that it would be dear to begin again.
HASTY_ROUNDS, TRIFLE, HASTY_TRANSITIONS = 200, 200_000, 1_000_000


class Watch:
    """Of the search that `builder` serves. `starts` has a column for each input that differs between cells."""

    def __init__(self, builder: GraphBuilder, starts: Sequence[Array]) -> None:
        self._builder, self._starts, self._odds = builder, starts, builder.odds
        self._status, self._places, self._budget = builder.memory.status, builder.script.places, builder.odds.budget
        self._control, self._hasty = builder.script.control, self._budget.hasty
        self._courses: dict[Location, Course] = {}
        self._scouted, self._reported = False, 0
        self._growth = [(0.0, 0)]  # the share of the way gone, and the states, at each forecast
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
            self._check_growth()
            self.check_size()
            self._look_ahead()
            if progress.watcher() and self._status[TRANSITIONS] > self._reported + STRETCH // 2:
                self._reported = self._status.item(TRANSITIONS)
                share = max((course.share() for course in self._latest_courses()), default=0)
                progress.report("Finding states", 0.95 * share)  # solving takes the rest of the time
            self.limits = self._next_limits()

    def check_size(self) -> None:
        if reason := self._past_budget():
            raise self._too_large(reason)

    def _counts(self) -> Array:
        """How many states each location has so far."""
        return self._builder.memory.queues[: KINDS * len(self._places) : KINDS, TOTAL]

    def _next_limits(self) -> dict[int, int]:
        records, transitions = self._status[[RECORDS, TRANSITIONS]].tolist()
        most = self._budget.states if self._scouted else min(self._budget.states, self._share_of_budget(SCOUT_AT))
        return {
            RECORDS: records + max(most - int(self._counts().sum()), 0),
            TRANSITIONS: min(transitions + max(STRETCH, transitions // 32), self._budget.edges, MOST),
            ROUNDS: max(self._look_at, self._patience),
        }

    def _share_of_budget(self, share: float) -> int:
        return int(share * max(self._budget.states, Budget.states))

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
        if rounds <= self._patience or not (rounds > self._look_at or slow or past):
            return
        if self._hasty and self._look_at == self._patience and transitions > HASTY_TRANSITIONS:
            self._hasty, self._patience = False, self._budget.rounds
        spent = transitions + THIN * rounds > TRIFLE if self._hasty else rounds > NATIVE_ROUNDS * self._patience
        self._look_at = rounds + rounds // 2
        if rounds > self._patience and (spent or slow or past):
            grows = not self._is_bounded and self._builder.found().has_grown()
            if grows or self._slow_rounds > 4 * self._budget.rounds:
                raise self._too_large(f"its state was still growing after {rounds:,} rounds", StillGrowing)
            self._patience += self._patience // 2 if slow else 0

    @cached_property
    def _is_bounded(self) -> bool:
        """Whether all that loops carry has bounds, for the values that the inputs have here."""
        control = self._control
        inputs, values = [*control.free.values(), *control.start.variables], [*self._odds.walk.free, *self._starts]
        spans = [(np.min(value).item(), np.max(value).item()) for value in values]
        bounds = Analysis(control.model.body, dict(zip(inputs, spans, strict=True)))
        return not any(isinf(end) for one in self._carried() for end in bounds.variables.get(one.variable, ()))

    def _carried(self) -> list[Carried]:
        return [one for loop in walk(self._control.model.body) if isinstance(loop, Loop) for one in loop.carried]

    def _look_ahead(self) -> None:
        """Only states that multiply quickly make a graph hopeless, and only then is it worth the look."""
        states, budget = int(self._counts().sum()), self._budget
        if states > self._share_of_budget(SCOUT_AT) and not self._scouted:
            self._scouted = True
            if self._rounds <= FEW_ROUNDS and max(len(one.variables) for one in self._places) >= 3:
                self._scout()
        multiplying = MULTIPLYING * (states - self._status.item(STATES)) > states
        if budget.states <= Budget.states and multiplying and states > max(2 * self._growth[-1][1], FORECAST_AT):
            self._forecast(states)

    def _forecast(self, states: int) -> None:
        """The states are taken to go on growing as the same power of the way gone."""
        latest = max((course.furthest() for course in self._latest_courses(steady=True)), default=0)
        self._growth.append((share := max(latest, self._growth[-1][0]), states))
        before, then = next((one for one in self._growth if one[0] > 0), (0, 0))
        if 0 < 3 * then < states:
            power = min(log(states / then) / log(share / before), MOST_POWER) if share > before else MOST_POWER
            if states / share**power > 2 * self._budget.states:
                raise self._too_large(f"it seems to have more than {self._budget.states:,} states", FarTooLarge)

    def _scout(self) -> None:
        before, budget = 0.0, self._budget
        for found in scout(self._odds, self._starts):
            states = sum(one.states for one in found.values())
            if states > budget.states or sum(one.states * one.degree for one in found.values()) > budget.edges:
                location = max(found, key=lambda location: found[location].states)
                limit = f"{budget.states:,} states"
                if states <= budget.states:
                    limit = f"{budget.edges:,} moves between states"
                blamed = self._control.blamed(location, found[location].examples)
                raise FarTooLarge(f"it seems to have more than {limit}{blamed}")
            if states < 1.2 * before and states < budget.states / 4:
                return
            before = states

    def _latest_courses(self, steady: bool = False) -> list[Course]:
        """How far the latest states have come round each outermost loop, since the first did.

        The very last states may all be in the middle of a round. `steady` figures are from the later half of them all.
        """
        one_way = {one.variable.name for one in self._carried() if goes_one_way(one)}
        recent = self._builder.found(slice(self._status.item(STATES) // 2 if steady else -100, None)).thinned(100)
        for found in [recent] if self._courses else [self._builder.found(slice(20)), recent]:
            for location in self._places:
                states, columns = found.at(location)
                for there, _, _, values in self._odds.arrivals(location, columns, len(states)) if len(states) else ():
                    if there.loop is there:
                        course = Course(there, self._odds.walk.free, values, one_way)
                        self._courses.setdefault(there, course).latest = values
        return list(self._courses.values())

    def _too_large(self, reason: str, kind: type[TooLarge] = TooLarge) -> TooLarge:
        memory, (location, place) = self._builder.memory, list(self._places.items())[self._counts().argmax()]
        waiting = place.state.unpacked(memory.pool, memory.drained(place.kind, 5000))
        examples = map(np.append, self._builder.found(slice(-5000, None)).at(location)[1], waiting)
        kind = TooManyEnds if kind is TooLarge and location.kind == "end" else kind
        return kind(reason + self._control.blamed(location, list(examples)))
