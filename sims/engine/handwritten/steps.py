"""Calls the parts of one step of rules that are written in numpy, and checks what they give."""

from collections.abc import Callable, Mapping
from copy import copy
from types import SimpleNamespace
from typing import Any

import numpy as np

from sims.dice.draw import Draw, certain, nested
from sims.engine.handwritten.contract import Choice, Stepwise
from sims.engine.model.arithmetic.evaluation import Fault
from sims.engine.model.arithmetic.nodes import Kind
from sims.engine.model.measures import describe_row
from sims.engine.model.procedure import STEPS
from sims.errors import OddsmithError, find_name
from sims.rows import Array, Columns, spread, take


def opening(procedure: Stepwise) -> Draw:
    start = procedure.start()
    return start if isinstance(start, Draw) else certain(dict(start))


def as_state(columns: Mapping[str, Any], size: int) -> Columns:
    """With yes and no as 1 and 0: in numpy, adding two booleans is "or"."""
    return {name: _numeric(spread(column, size)) for name, column in columns.items()}


def _numeric(column: Array) -> Array:
    return column if column.dtype.kind == "f" else column.astype(np.int64, copy=False)


def is_over(procedure: Stepwise, state: Columns, size: int) -> Array:
    return spread(procedure.over(SimpleNamespace(**state)), size).astype(bool, copy=False)


def stepped(procedure: Stepwise, state: Columns, seen: Columns, rolled: Columns, picks: Columns, size: int) -> Any:
    """The next state, and what each tally gains. `seen` is the state with the player's plans."""
    choice = {name: seen[name] for name in seen if name not in state} | picks
    changed, gains = procedure.step(SimpleNamespace(**seen), nested(rolled), SimpleNamespace(**choice))
    if unknown := (changed.keys() - state.keys()) | (gains.keys() - {STEPS, *procedure.tallies}):
        raise OddsmithError(f"{procedure.name} sets {', '.join(sorted(unknown))}: not in its state or its tallies.")
    following = as_state({name: changed.get(name, seen[name]) for name in state}, size)
    return following, dict.fromkeys(procedure.tallies, 0) | {STEPS: 1} | gains


def open_options(name: str, choice: Choice, seen: Columns, size: int) -> tuple[Array, Array]:
    """The options, and for each row which of them are open."""
    is_open = np.zeros((size, len(choice.options)), bool)
    for place, where in enumerate(choice.options.values()):
        is_open[:, place] = where
    if not (some := is_open.any(axis=1)).all():
        raise OddsmithError(f"The choice {name} has no option when {describe_row(seen, int(some.argmin()))}.")
    return np.array(list(choice.options), np.int64), is_open


def in_sight(procedure: Stepwise, seen: Columns) -> Columns:
    """What a policy may speak of."""
    cues = procedure.cues(nested(seen))
    return {path.replace(".", "_"): column for path, column in seen.items()} if cues is None else dict(cues)


def settled(procedure: Stepwise, name: str, choice: Choice, seen: Columns, size: int) -> Array | None:
    """The picks of a stated policy or of the procedure's own rule; None if they are left to best play."""
    if name not in procedure.stated:
        return None if choice.picked is None else _numeric(spread(choice.picked, size))
    options, is_open = open_options(name, choice, seen, size)
    picks = options[is_open.argmax(axis=1)]
    free = np.flatnonzero(is_open.sum(axis=1) > 1)
    visible = in_sight(procedure, take(seen, free))

    def lookup(word: str) -> Any:
        word = find_name(word, [*visible, *procedure.parameters], f"number in sight of the choice {name}")
        return visible[word] if word in visible else procedure[word]

    try:
        wanted = spread(procedure.stated[name](lookup), len(free))
        if wanted.dtype.kind == "U":
            raise Fault("text cannot be used as a number")
        wanted = _numeric(wanted)
        if not (fits := ((wanted[:, None] == options) & is_open[free]).any(axis=1)).all():
            raise Fault(f"{wanted[fits.argmin()]} is not an option", int(fits.argmin()))
    except Fault as fault:
        raise OddsmithError(f"The policy for {name}: {fault} when {describe_row(visible, fault.row)}.") from None
    picks[free] = wanted
    return picks


def in_order(make: Callable[..., Draw], fields: list[str], *key: Any) -> Draw:
    """The draw for a key, with its fields in this order."""
    draw = copy(make(*key))
    draw.outcomes = {field: draw.outcomes[field] for field in fields}
    return draw


def kind_in(column: Array) -> Kind:
    return "b" if column.dtype.kind == "b" else "f" if column.dtype.kind == "f" else "i"
