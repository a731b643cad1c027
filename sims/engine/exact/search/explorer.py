"""Finds the states of a model and the transitions among them, within a budget."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sims.engine import progress
from sims.engine.exact.budget import Boundless, Budget, FarTooLarge, StillGrowing
from sims.engine.exact.interpreter import machine
from sims.engine.exact.interpreter.finding import Outgrown
from sims.engine.exact.interpreter.machine import RECORDS, ROUNDS, STATES, TRANSITIONS
from sims.engine.exact.interpreter.memory import MOST, Memory
from sims.engine.exact.interpreter.packing import as_bits
from sims.engine.exact.interpreter.records import TOTAL
from sims.engine.exact.search.building import GraphBuilder
from sims.engine.exact.search.control_flow import ControlFlow, Location
from sims.engine.exact.search.course import Course
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.scouting import scout
from sims.engine.exact.search.script import KINDS, Broken, Script
from sims.engine.exact.search.states import StateSpace
from sims.engine.exact.search.walk import Arrival, Lookup, Walk
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Node, variables_of
from sims.errors import OddsmithError, TooLarge
from sims.rows import Array, group

STRETCH = 2**17  # the fewest transitions between the pauses at which progress is told and Ctrl-C is heard
SCOUT_AT = 0.02  # of the states that the budget allows
FEW_ROUNDS = 12
HASTY_ROUNDS, HASTY_TRANSITIONS = 200, 1_000_000  # a search that is no larger costs little to begin again
TRIFLE = 200_000  # transitions: so few are tried in any case, since they take less time than cutting the search off
THIN = 20  # transitions that take as long as a round does, however small
NATIVE_ROUNDS = 50  # that count as one towards the budget, when nothing in them calls for Python
WIDE = 32  # variables in a state, as of a long list, past which each state costs as much as several


def explore(control: ControlFlow, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> StateSpace:
    """The graph of `size` cells. Each varied input is a column, with a row for each cell.

    It raises `TooLarge` past the budget, and the error of any check that some cell's odds and some cell's start fail.
    """
    if (width := max(len(location.variables) for location in control.locations)) > WIDE:
        budget = replace(budget, states=budget.states * 8 // width, edges=budget.edges * 8 // width)
    odds = Odds(Walk(control, inputs), inputs, size, tables, budget)
    derived, key = control.model.derived, (Script, control)
    script = derived[key] = derived.get(key) or Script(control, 0)
    while not (space := _Explorer(script, odds, inputs, size).run()):
        script = derived[key] = Script(control, script.attempt + 1)
    return space


class _Explorer:
    def __init__(self, script: Script, odds: Odds, inputs: Mapping[str, Any], size: int) -> None:
        self.script, self.control, self.odds, self.budget = script, script.control, odds, odds.budget
        self.starts = [inputs[name] for name in self.control.varied]
        self.size = size
        free = dict(zip(self.control.free.values(), odds.walk.free, strict=True))
        self.memory = Memory(script.bytecode, free, script.needs)
        self.builder = GraphBuilder(script, self.memory, odds)
        self.courses: dict[Location, Course] = {}
        self.scouted, self.scout_at = False, int(SCOUT_AT * max(self.budget.states, Budget.states))
        self.reported = self.rounds = self.slow_rounds = 0  # a slow one is a round in which Python was called for
        self.patience = min(HASTY_ROUNDS, self.budget.rounds) if self.budget.hasty else self.budget.rounds
        self.look_at = self.patience  # the round after which growth is next looked for

    def run(self) -> StateSpace | None:
        """None if a number needs more room than the script gives it."""
        start, ways = self._start()
        memory, with_gains, limits = self.memory, any(one.gains for one in self.script.places.values()), self._limits()
        while (reason := memory.run(limits, with_gains)) != machine.DONE:
            rounds = memory.status.item(ROUNDS)
            self.slow_rounds, self.rounds = (
                self.slow_rounds + (reason != machine.PAUSED and rounds > self.rounds),
                rounds,
            )
            if reason == machine.KEYS_WAIT:
                self.builder.answer_keys()
            elif reason >= 0 and not self._answer(self.script.bytecode.requests[reason]):
                return None
            if reason == machine.PAUSED or self.slow_rounds > self.patience:
                self._take_stock()
                limits = self._limits()
        self._check_size()
        graph = self.builder.graph(ways)
        return StateSpace(graph, self.odds.column, start, self.odds.walk, self.odds, self.builder.found())

    def _start(self) -> tuple[Array, int]:
        """Each cell's way to start, and how many ways there are."""
        location = self.control.start
        read = (
            {variable for number in location.flow.numbers() for variable in variables_of(number)} if self.starts else ()
        )
        pairs = list(zip(location.variables, self.starts, strict=True))
        examples, start = group([column for variable, column in pairs if variable in read], self.size)
        self.memory.enter(0, [as_bits(column[examples], one.kind) for one, column in pairs], len(examples))
        return start, len(examples)

    def _answer(self, request: Node | Broken | Outgrown | str) -> bool:
        """Whether the search can go on."""
        memory = self.memory
        if isinstance(request, Node):
            memory.answer(request)
            return True
        if isinstance(request, Outgrown):
            if request.name is None:
                return False
            raise Boundless(f"{request.name} can grow past {MAX_NUMBER:,}")
        if isinstance(request, Broken):  # numpy raises the error, with the values that its message shows
            parents = memory.registers[machine.PARENT].take(memory.asked_rows()[:1])
            records = memory.registers[machine.RECORD].take(parents)
            self._arrivals(
                request.location, self.script.places[request.location].state.unpacked(memory.pool, records), 1
            )
        raise OddsmithError(request if isinstance(request, str) else "Play breaks a rule.")

    def _arrivals(self, location: Location, columns: list[Array], size: int) -> list[Arrival]:
        return list(self.odds.walk.onward(location, *self.odds.transitions(location, columns, size), []))

    def _counts(self) -> Array:
        """How many states each location has so far."""
        return self.memory.queues[: self.script.chances : KINDS, TOTAL]

    def _limits(self) -> dict[int, int]:
        records, transitions = self.memory.status[[RECORDS, TRANSITIONS]].tolist()
        most = self.budget.states if self.scouted else min(self.budget.states, self.scout_at)
        return {
            RECORDS: records + max(most - int(self._counts().sum()), 0),
            TRANSITIONS: min(transitions + max(STRETCH, transitions // 32), self.budget.edges, MOST),
            ROUNDS: self.look_at,
        }

    def _take_stock(self) -> None:
        self._check_growth()
        self._check_size()
        if self._counts().sum() > self.scout_at and not self.scouted:
            self._scout()
        if progress.watcher() and self.memory.status[TRANSITIONS] > self.reported + STRETCH // 2:
            self._report()

    def _is_past_budget(self) -> str | None:
        if self._counts().sum() > self.budget.states:
            return f"it has more than {self.budget.states:,} states"
        if self.memory.status[TRANSITIONS] > min(self.budget.edges, MOST):
            return f"it has more than {self.budget.edges:,} moves between states"
        return None

    def _check_size(self) -> None:
        if reason := self._is_past_budget():
            raise self._too_large(reason)

    def _check_growth(self) -> None:
        """Gives up on a long search in which a number without bounds is still growing."""
        transitions, rounds = self.memory.status.item(TRANSITIONS), self.rounds
        slow, past = self.slow_rounds > self.patience, self._is_past_budget()
        if rounds <= self.patience or not (rounds > self.look_at or slow or past):
            return
        if self.budget.hasty and self.look_at == self.patience and transitions > HASTY_TRANSITIONS:
            self.budget, self.patience = replace(self.budget, hasty=False), self.budget.rounds
        spent = transitions + THIN * rounds > TRIFLE if self.budget.hasty else rounds > NATIVE_ROUNDS * self.patience
        self.look_at = rounds + rounds // 2
        if rounds > self.patience and (spent or slow or past):
            if self.builder.found().has_grown() or self.slow_rounds > 4 * self.budget.rounds:
                raise self._too_large(f"its state was still growing after {rounds:,} rounds", StillGrowing)
            self.patience += self.patience // 2 if slow else 0

    def _scout(self) -> None:
        """Only many variables that spread quickly make a graph hopeless, and only then is it worth the look."""
        self.scouted = True
        if self.rounds > FEW_ROUNDS or max(len(one.variables) for one in self.script.places) < 3:
            return
        before, budget = 0.0, self.budget
        for found in scout(self.odds, self.starts):
            states = sum(census.states for census in found.values())
            if states > budget.states or sum(one.states * one.degree for one in found.values()) > budget.edges:
                location = max(found, key=lambda location: found[location].states)
                limit = (
                    f"{budget.states:,} states" if states > budget.states else f"{budget.edges:,} moves between states"
                )
                blamed = self.control.blamed(location, found[location].examples)
                raise FarTooLarge(f"it seems to have more than {limit}{blamed}")
            if states < 1.2 * before and states < budget.states / 4:
                return
            before = states

    def _report(self) -> None:
        """By how far the latest states have come round the outermost loop, since the first did."""
        done, self.reported = self.memory.status[[STATES, TRANSITIONS]].tolist()
        for states in (
            [slice(max(done - 500, 0), done)] if self.courses else [slice(0, 20), slice(max(done - 500, 0), done)]
        ):
            found = self.builder.found(states)
            for location in self.script.places:
                rows, columns = found.at(location)
                for there, _, _, values in self._arrivals(location, columns, len(rows)) if len(rows) else ():
                    if there.loop is there:
                        self.courses.setdefault(there, Course(there, self.odds.walk.free, values)).latest = values
        share = max((course.share() for course in self.courses.values()), default=0)
        progress.report("Finding states", 0.95 * share)  # solving takes the rest of the time

    def _too_large(self, reason: str, kind: type[TooLarge] = TooLarge) -> TooLarge:
        location, place = list(self.script.places.items())[self._counts().argmax()]
        waiting = self.memory.drained(place.kind)[-50_000:]
        done = self.builder.found(slice(-50_000, None)).at(location)[1]
        examples = map(np.append, done, place.state.unpacked(self.memory.pool, waiting))
        return kind(reason + self.control.blamed(location, list(examples)))
