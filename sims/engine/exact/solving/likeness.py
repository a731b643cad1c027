"""Tells from two models of the same rules that one has about all the states of the other, without finding them."""

from collections import Counter
from typing import Any

from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.model.blocks import walk
from sims.engine.model.program import Loop, Model, Subprogram

# One model may keep a yes or no that the other does not, for an end in the middle of a round. That adds few states.
A_YES_OR_NO = Counter([(0, 1)])


def holds_all(control: ControlFlow, other: ControlFlow) -> bool:
    """Whether its loops carry all that the other's do, and it stops wherever that does, with no fewer numbers."""
    if not _carried(other.model) <= _carried(control.model) or _solved(other) != _solved(control):
        return False
    own = iter(_held(control))  # each stop serves once, and in order
    return all(any(theirs - ours <= A_YES_OR_NO for ours in own) for theirs in _held(other))


def _carried(model: Model) -> Counter[Any]:
    variables = (one.variable for loop in walk(model.body) if isinstance(loop, Loop) for one in loop.carried)
    return Counter((one.name, one.low, one.high) for one in variables)


def _solved(control: ControlFlow) -> int:
    """How many of its rolls stand for a part that is solved on its own."""
    tables = (getattr(one, "table", None) for one in walk(control.model.body))
    return sum(isinstance(table, Subprogram) and table.solved for table in tables)


def _held(control: ControlFlow) -> list[Counter[Any]]:
    """The bounds of the numbers in the state at each stop before the end. Their names depend on the question."""
    stops = [one for one in control.locations if one.holds_states and one.kind != "end"]
    return [Counter((one.low, one.high) for one in stop.variables) for stop in stops]
