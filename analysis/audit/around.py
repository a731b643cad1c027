"""What to sweep when nobody has said: each parameter of a procedure, around its own value."""

from contextlib import suppress
from typing import Any

from analysis.questions.wording import better_of
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import Procedure
from sims.errors import OddsmithError

REACH = 3  # steps on either side


def outcome_metrics(procedure: Procedure) -> list[str]:
    """The metrics that are left to chance, and that are good or bad for the player or may be."""
    measures = [Measure(procedure, name) for name in procedure.metrics]
    numeric = [one for one in measures if one.kind != "category"]
    # A procedure of one step always takes one step.
    once = getattr(getattr(procedure, "design", None), "end", True) is None
    open_ = [one.text for one in numeric if not one.fixed and not (once and one.text == "steps")]
    return [name for name in open_ if better_of(procedure, name) != "neither"] or [one.text for one in numeric]


def with_medians(procedure: Procedure) -> list[str]:
    """The `outcome_metrics`, and the median of each that adds up step by step, and so could spiral."""
    names = outcome_metrics(procedure)
    growing = [one.text for one in (Measure(procedure, name) for name in names) if one.tallies and one.kind == "number"]
    return [*names, *(f"{name}.p50" for name in growing)]


def values_around(procedure: Procedure, name: str) -> list[Any]:
    parameter, value = procedure.parameters[name], procedure[name]
    if parameter.choices or isinstance(value, bool):
        return list(parameter.choices) or [False, True]
    if not isinstance(value, int | float):
        return []
    step = float(f"{abs(value) / 6:.1g}") if abs(value) >= 20 or value % 1 else 1
    found = []
    for offset in range(-REACH, REACH + 1):
        # None of something, or less, is another kind of case.
        if (near := round(value + offset * step, 12)) > 0 or value < 0 or near == value:
            with suppress(OddsmithError):
                found.append(parameter.accept(near))
    return found


def with_role(procedure: Procedure, role: str) -> list[str]:
    return [name for name, one in procedure.parameters.items() if one.role == role]


def grids_around(procedure: Procedure) -> list[dict[str, list[Any]]]:
    """A grid for each parameter with a role, an obstacle crossed with the main advantage; without roles, for all."""
    situation = [one for one in procedure.parameters.values() if one.kind == "situation"]
    # A procedure with no arguments can be changed only through its game's constants.
    situation = situation or [one for name, one in procedure.parameters.items() if "." not in name]
    swept = {
        one.name: values_around(procedure, one.name) for one in [one for one in situation if one.role] or situation
    }
    swept = {name: values for name, values in swept.items() if len(values) > 1}
    main = [name for name in with_role(procedure, "advantage") if name in swept][:1]
    return [
        {one: swept[one] for one in [*(main if procedure.parameters[name].role == "obstacle" else ()), name]}
        for name in swept
    ]
