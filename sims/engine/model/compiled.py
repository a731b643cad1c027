"""What compiling a procedure gives the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sims.engine.model.arithmetic.nodes import Interval, Kind, Node, Var
from sims.engine.model.program import Block, Model, Named, Unlimited


@dataclass(frozen=True)
class Wanted:
    """Which model of a procedure is wanted. What is not named is left out, unless play needs it."""

    ends: frozenset[str] = frozenset()
    tallies: frozenset[str] = frozenset()
    # A model to sample has no subprogram that is solved only to save work. Single "trials" gain nothing from
    # having fewer states either, which saves some passes.
    purpose: Literal["solve", "sample", "trials"] = "solve"
    tracked: frozenset[str] | None = None  # keep each `Track`, with these of its values
    # For each choice, by its first side's output, the values to keep as `Choose.seen`, in terms of the written rules.
    seen: Mapping[Var, Mapping[str, Named]] | None = None
    subprograms: bool = True  # without them, no table is large, though there are more states


@dataclass(frozen=True)
class Tracked:
    """What sort of value is tracked under a name. In a model, a word is its place among `words`."""

    is_yes_or_no: bool
    words: tuple[str, ...]


@dataclass(eq=False)
class Compiled:
    """A procedure's rules for some values of its parameters.

    It serves any values that agree with `fixed`, and for which each node in `assumed`, an expression of the `inputs`,
    has the value given there. If the rules forbid those, there is only a `refusal`.
    """

    inputs: Mapping[str, Var]
    fixed: Mapping[str, Any]
    assumed: Mapping[Node, Any]
    refusal: str | None = None
    # Each metric is an expression of the inputs and of these variables, which are named as in a model.
    metrics: Mapping[str, Named] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # of each metric
    ends: Mapping[str, Var] = field(default_factory=dict)
    tallies: Mapping[str, Var] = field(default_factory=dict)
    tracked: Mapping[str, Tracked] = field(default_factory=dict)
    # For each choice that is left to best play, by its first side's output, all that the player could look at there.
    in_sight: Mapping[Var, Mapping[str, Named]] = field(default_factory=dict)
    described: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # each metric's about, label and better
    play: Block = ()  # what every model is made from
    # The same object comes back for all that is wanted of one state space, so it may hold more than was asked for.
    model: Callable[[Wanted], Model] = field(default=lambda wanted: Model({}, (), {}))
    # The same with nothing more than was asked for, in case that one is too large.
    least_model: Callable[[Wanted], Model] = field(default=lambda wanted: Model({}, (), {}))
    # One of those models without any limit on its rounds that may be only for safety.
    unlimited: Callable[[Model], Unlimited | None] = field(default=lambda model: None)
    # Bounds on each end and tally, given the value of each input.
    limits: Callable[[Mapping[str, Any]], Mapping[str, Interval]] = field(default=lambda inputs: {})
    # For a trace: the rules as they were written, with notes, and the metrics in their terms. Each variable of a model
    # is one of theirs, or has a `meaning` that leads back to theirs.
    narrated: Block = ()
    narrated_metrics: Mapping[str, Named] = field(default_factory=dict)
    # For the procedure to keep what it works out of this.
    readers: Any = None
    code: dict[str, Any] = field(default_factory=dict)
