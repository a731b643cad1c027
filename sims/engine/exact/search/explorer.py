"""Finds the states of a model and the transitions among them, within a budget."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from sims.engine.exact.budget import Boundless, Budget
from sims.engine.exact.interpreter import machine
from sims.engine.exact.interpreter.finding import Outgrown
from sims.engine.exact.interpreter.memory import Memory
from sims.engine.exact.interpreter.packing import as_bits
from sims.engine.exact.search.building import GraphBuilder
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.script import Broken, Script
from sims.engine.exact.search.states import StateSpace
from sims.engine.exact.search.walk import Lookup, Walk
from sims.engine.exact.search.watch import Watch
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Node, variables_of
from sims.errors import OddsmithError
from sims.rows import Array, group


def explore(control: ControlFlow, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> StateSpace:
    """The graph of `size` cells. Each varied input is a column, with a row for each cell.

    It raises `TooLarge` past the budget, and the error of any check that some cell's odds and some cell's start fail.
    """
    budget = budget.for_width(max(len(location.variables) for location in control.locations))
    odds = Odds(Walk(control, inputs), inputs, size, tables, budget)
    derived, key = control.model.derived, (Script, control)
    script = derived[key] = derived.get(key) or Script(control, 0)
    starts = [inputs[name] for name in control.varied]
    while not (space := _searched(script, odds, starts, size)):
        script = derived[key] = Script(control, script.attempt + 1)
    return space


def _searched(script: Script, odds: Odds, starts: Sequence[Array], size: int) -> StateSpace | None:
    """None if a number needs more room than the script gives it."""
    memory = Memory(script.bytecode, dict(zip(script.control.free.values(), odds.walk.free, strict=True)), script.needs)
    start, ways = _enter(memory, script.control.start, starts, size)
    builder = GraphBuilder(script, memory, odds)
    watch = Watch(builder, starts)
    while (reason := memory.run(watch.limits)) != machine.DONE:
        request = script.bytecode.requests[reason] if reason >= 0 else None
        if reason == machine.KEYS_WAIT:
            builder.answer_keys()
        elif isinstance(request, Node):
            memory.answer(request)
        elif request == Outgrown(None):
            return None
        elif request:
            _fail(request, builder)
        watch.stopped(reason == machine.PAUSED)
    watch.check_size()
    return StateSpace(builder.graph(ways), odds.column, start, odds.walk, odds, builder.found())


def _enter(memory: Memory, start: Location, columns: Sequence[Array], size: int) -> tuple[Array, int]:
    """Gives the machine a state for each way that the cells start. Gives each cell's way, and how many there are."""
    read = {variable for number in start.flow.numbers() for variable in variables_of(number)} if columns else ()
    pairs = list(zip(start.variables, columns, strict=True))
    examples, ways = group([column for variable, column in pairs if variable in read], size)
    memory.enter(0, [as_bits(column[examples], variable.kind) for variable, column in pairs], len(examples))
    return ways, len(examples)


def _fail(request: Broken | Outgrown | str, builder: GraphBuilder) -> NoReturn:
    if isinstance(request, Outgrown):
        raise Boundless(f"{request.name} can grow past {MAX_NUMBER:,}")
    if isinstance(request, Broken):  # numpy raises the error, with the values that its message shows
        memory, packing = builder.memory, builder.script.places[request.location].state
        parent = memory.registers[machine.PARENT].take(memory.asked_rows()[:1])
        state = packing.unpacked(memory.pool, memory.registers[machine.RECORD].take(parent))
        builder.odds.arrivals(request.location, state, 1)
    raise OddsmithError(request if isinstance(request, str) else "Play breaks a rule.")
