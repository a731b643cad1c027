"""The programs that a procedure has been compiled to. One serves every situation that takes the same branches."""

from collections import deque
from collections.abc import Hashable, Mapping
from math import ceil, floor, inf
from typing import Any

from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Var, kind_of
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.compiled import Compiled
from sims.engine.model.parameters import Parameter

MAX_KEPT = 160  # for each procedure


def as_input(parameter: Parameter, value: Any) -> Var | None:
    """A variable for a parameter that is left open; None unless its value is a number."""
    if type(value) not in (int, float):
        return None
    low, high = getattr(parameter, "least", -inf), getattr(parameter, "most", inf)
    if (kind := kind_of(neat(value))) == "i":
        low, high = -inf if low <= -MAX_NUMBER else ceil(low), inf if high >= MAX_NUMBER else floor(high)
    # A value that another procedure passes on need not be within the limits.
    return Var(parameter.name, kind, (low, high)) if low <= value <= high and low < high else None


class Cache:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.situations = frozenset(name for name, one in parameters.items() if one.kind == "situation")
        self.readings = [name for name, one in parameters.items() if one.kind == "reading"]
        self._kept: deque[tuple[Hashable, frozenset[str], Compiled]] = deque(maxlen=MAX_KEPT)

    def find(self, key: Hashable, opened: frozenset[str], values: Mapping[str, Any]) -> Compiled | None:
        """`opened` are the parameters to be left open, which matters only for the numbers that the rules read."""
        given = values.items()
        for its_key, its_opened, one in list(self._kept):
            if one.fixed.items() <= given and its_key == key:
                differing = opened ^ its_opened
                if any(name in one.inputs or type(one.fixed.get(name)) in (int, float) for name in differing):
                    continue
                if _serves(one, values):
                    return one
        return None

    def keep(self, key: Hashable, opened: frozenset[str], compiled: Compiled) -> Compiled:
        self._kept.appendleft((key, opened, compiled))
        return compiled


def _serves(compiled: Compiled, values: Mapping[str, Any]) -> bool:
    """For values that equal those it has fixed."""
    given = {}
    for name, variable in compiled.inputs.items():
        value = given[variable] = neat(values[name])
        if type(value) is not (int if variable.kind == "i" else float) or not variable.low <= value <= variable.high:
            return False
    value_of = Substitution(given)
    if any(value_of(node) != value for node, value in compiled.assumed.items()):
        return False
    return all((type(values[name]) is bool) == (type(value) is bool) for name, value in compiled.fixed.items())
