"""What a trace says of rules that are written in numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sims.engine.model.arithmetic.algebra import call, subtract
from sims.engine.model.arithmetic.nodes import Kind, Number, Var, kind_of
from sims.engine.model.blocks import tally_kinds
from sims.engine.model.compiled import Compiled
from sims.engine.model.measures import Measure
from sims.engine.model.procedure import STEPS, Procedure
from sims.engine.model.program import OBJECTIVE, Block, Choose, Gain, If, Loop, Model, Named, Note, Roll, Statement
from sims.rows import Array


def with_notes(compiled: Compiled, rules: Procedure, model: Model) -> Compiled:
    """The model is a first roll, and then a loop unless that roll settles everything."""
    tallies = {name: Var(name, kind) for name, kind in tally_kinds(model).items()}
    start, *rest = model.body
    assert isinstance(start, Roll)
    body: list[Statement] = [start, _told("Start.", {one.name: one for one in start.outputs}, 0)]
    for branch in rest:
        assert isinstance(branch, If)
        (loop,) = branch.then
        assert isinstance(loop, Loop)
        body.append(If(branch.test, (replace(loop, body=_round(loop, tallies)),)))
    columns = {name: end for name, end in model.ends.items() if name != OBJECTIVE} | tallies
    metrics = {name: _metric(Measure(rules, name), columns) for name in rules.metrics}
    return replace(compiled, tallies=tallies, narrated=tuple(body), narrated_metrics=metrics)


def _round(loop: Loop, tallies: Mapping[str, Var]) -> Block:
    body: list[Statement] = [Note(lambda values, faces: f"Step {values[0] + 1}.", (tallies[STEPS],), 0, 0)]
    for statement in loop.body:
        body.append(statement)
        if isinstance(statement, Roll):
            body.append(_told("", {one.name: one for one in statement.outputs}, 1))
        elif isinstance(statement, Choose):
            side = statement.sides[0]
            body.append(
                Note(partial(_picked, side.name, [option.label for option in side.options]), (side.output,), 0, 1)
            )
    changes: dict[str, tuple[Number, Number]] = {
        one.variable.name: (one.next, subtract(one.next, one.variable)) for one in loop.carried
    }
    gains = [one for one in loop.body if isinstance(one, Gain) and one.tally != STEPS]
    changes |= {gain.tally: (tallies[gain.tally], gain.amount) for gain in gains}
    values = tuple(number for pair in changes.values() for number in pair)
    return (*body, Note(partial(_changed, list(changes)), values, 0, 1))


def _told(label: str, variables: Mapping[str, Var], depth: int) -> Note:
    def text(values: Sequence[Any], faces: Sequence[str]) -> str:
        thrown = [*faces, "->"] if faces else []
        return " ".join([label, *thrown, _listed(dict(zip(variables, values, strict=True)))]).strip()

    return Note(text, tuple(variables.values()), 0, depth)


def _picked(name: str, labels: Sequence[Any], values: Sequence[Any], faces: Sequence[str]) -> str:
    return f"{name}: {labels[values[0]]}"


def _changed(names: Sequence[str], values: Sequence[Any], faces: Sequence[str]) -> str:
    changes = {name: value for name, value, moved in zip(names, values[::2], values[1::2], strict=True) if moved}
    return f"=> {_listed(changes) or 'no change'}"


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {value:.10g}" for name, value in values.items())


def _metric(measure: Measure, columns: Mapping[str, Number]) -> Named:
    words = measure.metric.labels if measure.metric else ()

    def read(*values: Array) -> Array:
        found = measure.values(dict(zip(columns, values, strict=True)), len(values[0]))
        return np.array(list(map(words.index, found)), int) if words else found

    kind = read(*(np.zeros(0, float if kind_of(one) == "f" else int) for one in columns.values())).dtype.kind
    kinds: dict[str, Kind] = {"b": "b", "f": "f"}
    return Named(call(read, list(columns.values()), kinds.get(kind, "i")), words)
