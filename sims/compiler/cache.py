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

MAX_KEPT = 48  # for each procedure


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
        self._kept: deque[tuple[Hashable, Compiled]] = deque(maxlen=MAX_KEPT)
        self._last: tuple[tuple[Hashable, Compiled], ...] = ()

    def find(self, key: Hashable, values: Mapping[str, Any]) -> Compiled | None:
        # The cells of a sweep mostly ask for the same one as the last.
        for kept in (*self._last, *self._kept):
            if kept[0] == key and _serves(kept[1], values):
                self._last = (kept,)
                return kept[1]
        return None

    def keep(self, key: Hashable, compiled: Compiled) -> Compiled:
        self._kept.appendleft((key, compiled))
        return compiled


def _serves(compiled: Compiled, values: Mapping[str, Any]) -> bool:
    if not compiled.fixed.items() <= values.items():
        return False
    if any(isinstance(values[name], bool) != isinstance(value, bool) for name, value in compiled.fixed.items()):
        return False
    given = {variable: neat(values[name]) for name, variable in compiled.inputs.items()}
    for variable, value in given.items():
        if type(value) is not (int if variable.kind == "i" else float) or not variable.low <= value <= variable.high:
            return False
    value_of = Substitution(given)
    return all(value_of(node) == value for node, value in compiled.assumed.items())
