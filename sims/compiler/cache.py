"""The programs that a procedure has been compiled to. One serves every situation that takes the same branches."""

from collections import deque
from collections.abc import Hashable, Mapping
from math import ceil, floor, inf
from typing import Any

from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Var, kind_of, variables_in
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.compiled import Compiled
from sims.engine.model.parameters import Parameter

MAX_KEPT = 160  # for each procedure
MAX_VERDICTS = 200  # for each program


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
        self._kept: deque[_Kept] = deque(maxlen=MAX_KEPT)

    def find(self, key: Hashable, opened: frozenset[str], values: Mapping[str, Any]) -> Compiled | None:
        """`opened` are the parameters to be left open, which matters only for the numbers that the rules read."""
        given = values.items()
        for one in list(self._kept):
            if one.fixed <= given and one.key == key and one.numbers & opened == one.opened and one.serves(values):
                return one.compiled
        return None

    def keep(self, key: Hashable, opened: frozenset[str], compiled: Compiled) -> Compiled:
        self._kept.appendleft(_Kept(key, opened, compiled))
        return compiled


class _Kept:
    def __init__(self, key: Hashable, opened: frozenset[str], compiled: Compiled) -> None:
        self.key, self.compiled, self.fixed = key, compiled, compiled.fixed.items()
        self.numbers = {*compiled.inputs, *(name for name, value in self.fixed if type(value) in (int, float))}
        self.opened = self.numbers & opened
        self._deciding = list(variables_in(compiled.assumed))
        self._verdicts: dict[tuple[Any, ...], bool] = {}  # whether the assumptions hold, by the values of those

    def serves(self, values: Mapping[str, Any]) -> bool:
        """For values that equal those it has fixed."""
        given = {}
        for name, variable in self.compiled.inputs.items():
            value = given[variable] = neat(values[name])
            kind = int if variable.kind == "i" else float
            if type(value) is not kind or not variable.low <= value <= variable.high:
                return False
        if (verdict := self._verdicts.get(deciding := tuple(map(given.get, self._deciding)))) is None:
            value_of = Substitution(given)
            verdict = all(value_of(node) == value for node, value in self.compiled.assumed.items())
            if len(self._verdicts) < MAX_VERDICTS:
                self._verdicts[deciding] = verdict
        return verdict and all((type(values[name]) is bool) == (type(value) is bool) for name, value in self.fixed)
