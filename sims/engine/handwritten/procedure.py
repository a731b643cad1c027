"""The classes to derive from, for rules that are written in numpy."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sims.dice.draw import Draw
from sims.engine.handwritten.contract import Step, Stepwise, Varied
from sims.engine.handwritten.notes import with_notes
from sims.engine.handwritten.rules import as_model
from sims.engine.handwritten.symbols import Symbol
from sims.engine.handwritten.translation import translated
from sims.engine.model.compiled import Compiled, Wanted
from sims.engine.model.procedure import State
from sims.engine.model.program import Model


class NumpyProcedure(Stepwise):
    """Subclasses write `start`, `over`, `rolls` and `step`. `sims.engine` calls it `Procedure`."""

    def compiled(self, narrate: bool = False) -> Compiled:
        if refusal := self.refusal():
            return Compiled({}, self.settings, {}, refusal)

        def model(wanted: Wanted) -> Model:
            return self._model if wanted.seen is None else self._model_with_sight

        inputs = {} if narrate else self._model.inputs
        fixed = {name: value for name, value in self.settings.items() if name not in inputs}
        plain = Compiled(inputs, fixed, {}, model=model, least_model=model)
        return with_notes(plain, self, self._step_by_step) if narrate else plain

    @cached_property
    def _step_by_step(self) -> Model:
        return as_model(self)

    @cached_property
    def _model(self) -> Model:
        return translated(self, self._opened) or self._step_by_step

    @cached_property
    def _model_with_sight(self) -> Model:
        return as_model(self, seen=True)


class OneRoll(NumpyProcedure):
    """A procedure that one draw settles. `start` gives the draw, and metrics read its fields."""

    def over(self, state: State) -> Any:
        return np.True_


class Track(NumpyProcedure):
    """Gains that add up to a target. Subclasses give `gain` and `target`; their metrics read `end.steps`."""

    def gain(self) -> Draw:
        """What one step adds: a whole number, never below 0."""
        raise NotImplementedError

    def target(self) -> int:
        raise NotImplementedError

    def start(self) -> dict[str, Any]:
        target = self.target()
        return {"needed": target if isinstance(target, Symbol) else max(int(target), 0)}

    def over(self, state: State) -> Any:
        return state.needed <= 0

    def rolls(self, state: State) -> dict[str, Draw | Varied]:
        return {"gain": self.gain()}

    def step(self, state: State, rolled: State, choice: State) -> Step:
        needed = state.needed - rolled.gain  # in a model it may pass 0, so that many steps can be thrown at once
        return {"needed": needed if isinstance(needed, Symbol) else np.maximum(needed, 0)}, {}

    @cached_property
    def _model(self) -> Model:
        """Play always ends with nothing needed. Saying so lets the solver convolve."""
        model = super()._model
        return replace(model, ends={"needed": 0}) if list(model.ends) == ["needed"] else model
