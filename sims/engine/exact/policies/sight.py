"""Which of the variables in sight at a choice a table of best play should speak of.

The solver's own state is the least that play needs, and seldom in the rules' names. Keeping every name beside it would
multiply the states, or leave them without end, as a count of rounds does. So a name is kept only if it is made of what
that state is made of.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.policy import Strategy, as_written, out_of_reach
from sims.engine.exact.search.control_flow import ControlFlow
from sims.engine.exact.solving.shared import inputs_of
from sims.engine.model.arithmetic.nodes import Number, Var, variables_of
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Compiled, Wanted
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import AFAR, Loop, Named
from sims.errors import OddsmithError, TooLarge, find_name
from sims.rows import Array, Columns, group

Sights = Mapping[Var, Mapping[str, Named]]


def strategy_in_sight(procedure: Procedure, budget: Budget, using: Sequence[str] = ()) -> Strategy:
    """Best play on a graph whose choices have these variables, or else all that bear on play, as `seen`."""
    compiled = procedure.compiled()
    inputs = inputs_of(procedure, compiled)
    tries = [_chosen(compiled.in_sight, using)] if using and compiled.in_sight else list(_bearing(compiled))
    for seen in tries:
        # Only the last try is worth more than the usual budget.
        allowed = budget if seen is tries[-1] else replace(budget, states=min(budget.states, Budget().states - 1))
        try:
            strategy = Strategy.of_either_model(compiled.least_model, Wanted(seen=seen), inputs, allowed)
        except TooLarge as reason:
            if seen is tries[-1]:
                raise out_of_reach(procedure, reason) from None
        else:
            break
    if not strategy.choices:
        if compiled.in_sight:
            procedure.aim()  # without an objective, no choice makes a difference
        raise OddsmithError(f"With these values, {procedure.name} leaves no choice to best play.")
    return strategy


def _chosen(in_sight: Sights, using: Sequence[str]) -> Sights:
    """A record or a list stands for all of its parts."""

    def owners(name: str) -> list[str]:
        name = name.removeprefix(AFAR)
        return [
            name,
            *(name[:place] for place, letter in enumerate(name) if letter in ".[" and "(" not in name[:place]),
        ]

    known = dict.fromkeys(owner for seen in in_sight.values() for name in seen for owner in owners(name))
    wanted = {find_name(name.strip(), known, "variable in sight at a choice") for name in using}
    return {
        choice: {name.removeprefix(AFAR): one for name, one in seen.items() if wanted.intersection(owners(name))}
        for choice, seen in in_sight.items()
    }


def _bearing(compiled: Compiled) -> Iterator[Sights]:
    """All that is made of what the state is; and then the same without dice that the state holds only in a sum."""
    model = compiled.least_model(Wanted())
    control, state = ControlFlow.of(model), dict[Var, list[Number]]()
    for location in (one for one in control.locations if one.kind == "choose"):
        state.setdefault(location.statement.sides[0].output, []).extend(map(as_written, control.in_model(location)))
    loops = [one for one in walk(model.body) if isinstance(one, Loop)]
    carried = {made for loop in loops for one in loop.carried for made in variables_of(as_written(one.variable))}
    every, fewer = dict[Var, dict[str, Named]](), dict[Var, dict[str, Named]]()
    for choice, seen in compiled.in_sight.items():
        held = state.get(choice, [])
        needed = set(compiled.inputs.values()).union(*map(variables_of, held))
        every[choice] = {name: one for name, one in seen.items() if variables_of(one.value) <= needed}
        fewer[choice] = {
            name: one
            for name, one in every[choice].items()
            if not carried.isdisjoint(variables_of(one.value)) or any(one.value is number for number in held)
        }
    yield every
    if fewer != every:
        yield fewer


def worth_looking_at(seen: Columns, future: Array) -> Columns:
    """The fewest columns that tell apart the positions with different futures, and the near ones that follow from
    those. What is left out, such as the last die of a sum, could only be a false cue.
    """
    size, seen = len(future), {name: column for name, column in seen.items() if (column != column[0]).any()}
    codes = {name: group([column], size)[1] for name, column in seen.items()}

    def follows(column: Array, sets: Array) -> bool:
        examples = np.empty(sets.max() + 1, column.dtype)
        examples[sets] = column
        return bool((examples[sets] == column).all())

    def sets_of(names: Sequence[str]) -> Array:
        return group([codes[name] for name in names], size)[1]

    needed = list(seen)
    # If the names do not tell all, no position that they do tell apart may be lost.
    wanted = future if follows(future, sets_of(needed)) else sets_of(needed)
    for name in sorted(seen, key=lambda name: name.startswith(AFAR))[::-1]:
        if follows(wanted, sets_of(rest := [other for other in needed if other != name])):
            needed = rest
    sets = sets_of(needed)
    kept = (name for name in seen if name in needed or (not name.startswith(AFAR) and follows(codes[name], sets)))
    return {name.removeprefix(AFAR): seen[name] for name in kept}
