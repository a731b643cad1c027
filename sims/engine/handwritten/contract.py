"""What the author of rules in numpy writes: a state, the rolls of one step, and what they change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from sims.dice.draw import Draw
from sims.engine.model.procedure import Procedure, State
from sims.rows import Array

Step: TypeAlias = tuple[dict[str, Any], dict[str, Any]]


class Varied:
    """A roll that depends on the state: `make(*key)` gives the draw for each row of the `keys` columns.

    What `make` gives must depend on its arguments and the parameters alone.
    """

    def __init__(self, make: Callable[..., Any], *keys: Array) -> None:
        self.make, self.keys = make, keys


@dataclass(frozen=True)
class Choice:
    """Always the same options, in order of preference, each with where it is open; and the pick, unless best play
    is to make it.
    """

    options: Mapping[int, Any]
    picked: Any = None


class Stepwise(Procedure):
    """The rules see many states at once, as columns. They hold no loop over trials, no randomness and no printing."""

    def start(self) -> Mapping[str, int] | Draw:
        """The first state, or a draw of it. A state holds only what affects the future or a metric."""
        raise NotImplementedError

    def over(self, state: State) -> Any:
        """Tested before each step."""
        raise NotImplementedError

    def plans(self, state: State) -> Mapping[str, Choice]:
        """What the player chooses before the rolls. Later rules see the picks as part of the state."""
        return {}

    def rolls(self, state: State) -> Mapping[str, Draw | Varied]:
        return {}

    def options(self, state: State, rolled: State) -> Mapping[str, Choice]:
        """What the player chooses after the rolls."""
        return {}

    def step(self, state: State, rolled: State, choice: State) -> Step:
        """What changes in the state, and what to add to each tally."""
        raise NotImplementedError

    def cues(self, seen: State) -> Mapping[str, Array] | None:
        """For policies, what a player looks at, if the state and the rolls are clearer in other terms."""
        return None
