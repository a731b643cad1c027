"""Rolls a die that is only compared with a target as a yes or no, even when the state sets that target.

`roll("d20") + skill >= wounds` then leads two ways out of each state, and not twenty.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from math import inf, isnan
from typing import Any

from sims.compiler.simplify.editing import Program, apart, as_model, as_roll
from sims.engine.model.arithmetic.algebra import (
    add,
    all_of,
    any_of,
    at_least,
    equal,
    from_terms,
    maximum,
    minimum,
    multiply,
    negated,
    rebuilt,
    select,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.nodes import Node, Number, Var, kind_of, variables_in, variables_of
from sims.engine.model.blocks import set_in
from sims.engine.model.dice import Dice
from sims.engine.model.program import Block, Check, If, Loop, Pick, Roll
from sims.errors import OddsmithError

FEWEST_FACES = 6
MANY_FACES, MOST_TARGETS = 50, 6  # of a die whose faces are counted


def with_faces_counted(program: Program) -> Program:
    """For large dice whose size rests on the state. It comes before rolls are fused, into a table for each size."""
    return _changed(program, lambda roll: _is_large(roll) and not variables_in(roll.keys) <= program.inputs)


def with_targets_as_keys(program: Program) -> Program:
    return _changed(program, lambda roll: True)


def _changed(program: Program, is_wanted: Callable[[Roll], bool]) -> Program:
    while program.loops:
        rolls = rolls_in_loops(program.body, program.inputs, False)
        changes = (_compared(program, roll, known) for roll, known in rolls if is_wanted(roll))
        if not (changed := next(filter(None, changes), None)):
            break
        program = changed
    return program


def _is_large(roll: Roll) -> bool:
    return isinstance(roll.table, Dice) and roll.outputs[0].high - roll.outputs[0].low >= MANY_FACES


def rolls_in_loops(block: Block, known: frozenset[Var], looping: bool) -> Iterator[tuple[Roll, frozenset[Var]]]:
    """Each roll of one whole number in a loop, with the variables that are set before it."""
    for statement in block:
        if isinstance(statement, Loop):
            yield from rolls_in_loops(statement.body, known.union(one.variable for one in statement.carried), True)
        elif isinstance(statement, If):
            yield from rolls_in_loops(statement.then, known, looping)
            yield from rolls_in_loops(statement.otherwise, known, looping)
        elif looping and isinstance(statement, Roll) and len(statement.outputs) == 1:
            die = statement.outputs[0]
            if die.kind == "i" and die.high - die.low + 1 >= FEWEST_FACES:
                yield statement, known
        known |= set_in((statement,))


def _compared(program: Program, roll: Roll, known: frozenset[Var]) -> Program | None:
    die = roll.outputs[0]
    roots, nodes = program.roots, [node for node in program.nodes if die in node.variables]
    sums = {node for node in nodes if node.op == "sum" and die in node.args}
    totals = sums | {die}
    tests = [node for node in nodes if node not in sums and not totals.isdisjoint(node.args)]
    if not sums or not totals.isdisjoint(roots) or 2 * len(tests) + 2 > die.high - die.low + 1:
        return None
    if not all(test.op in ("ge", "eq") and isinstance(test.args[1], int) for test in tests):
        return None
    may_count = _is_large(roll) and (len(sums) > 1 or roll.keys)
    if may_count and (counted := _by_counting_faces(program, roll, tests, known)):
        return counted
    if len(sums) > 1 or die.high - die.low == inf:
        return None
    (total,) = sums
    terms, constant = terms_of(total)
    rolled = from_terms({die: terms.pop(die)})
    bonus = from_terms(terms, constant)
    if total.kind != "i" or not isinstance(bonus, Node) or not bonus.variables <= known:
        return None
    # Past these limits a bonus settles every test, so the table has few keys however far the state ranges.
    targets = [test.args[1] for test in tests if test.args[0] is total]
    limited = minimum(maximum(bonus, min(targets) - int(rolled.high) - 1), max(targets) - int(rolled.low) + 1)
    answers = {
        str(at): rebuilt(test, [add(rolled, limited), test.args[1]]) if test.args[0] is total else test
        for at, test in enumerate(tests)
    }
    outputs = {test: Var(die.name, "b", (0, 1), test) for test in tests}
    return program.replacing(roll, (as_roll(outputs.values(), as_model(apart((roll,), answers))),), outputs)


def _by_counting_faces(program: Program, roll: Roll, tests: list[Node], known: frozenset[Var]) -> Program | None:
    """For one die with any number of faces, as `d{stickers}` is.

    Its targets divide the faces into a few runs that pass the same tests. A run is picked by how many faces it has.
    """
    die, table = roll.outputs[0], roll.table
    assert isinstance(table, Dice)
    text = "".join(part if isinstance(part, str) else "?" if part is None else "…" for part in table.parts)
    faces: Any = roll.keys[0] if re.fullmatch(r"1?d(\?|\(\?\))", text) else None
    faces = die.high if text in (f"d{die.high}", f"1d{die.high}") else faces
    if faces is None or kind_of(faces) != "i":
        return None
    starts: dict[Number, int] = {}  # the lowest face of each run but the first, and its place
    reaching: list[list[tuple[Number, bool]]] = []  # a test holds if the die reaches, or does not, each of some faces
    for test in tests:
        terms, constant = terms_of(subtract(*test.args))
        sign = terms.pop(die)
        rest = from_terms(terms, constant)
        if abs(sign) != 1 or kind_of(rest) != "i" or not variables_of(rest) <= known:
            return None
        face = multiply(rest, -sign)
        sides = [(face, True), (add(face, 1), False)]
        reaching.append(sides if test.op == "eq" else [sides[sign < 0]])
        for face, _ in reaching[-1]:
            starts.setdefault(face, len(starts) + 1)
    if len(starts) > MOST_TARGETS:
        return None
    beyond = add(faces, 1)
    lowest = [1, *(minimum(maximum(face, 1), beyond) for face in starts)]
    # Of runs that begin at the same face, all but the last are empty.
    weights = []
    for place, own in enumerate(lowest):
        later = (
            select(at_least(face, add(own, int(at < place))), face, beyond)
            for at, face in enumerate(lowest)
            if at not in (0, place)
        )
        weights.append(subtract(reduce(minimum, later, beyond), own))
    run = Var(die.name, "i", (0, len(starts)))

    def reaches(place: int) -> Any:
        others = (all_of((equal(run, at), at_least(lowest[at], lowest[place]))) for at in range(1, len(lowest)))
        return any_of(others)

    answers = {
        test: all_of(reaches(starts[face]) if must else negated(reaches(starts[face])) for face, must in sides)
        for test, sides in zip(tests, reaching, strict=True)
    }
    no_faces = Check(negated(at_least(faces, 1)), partial(_error_of, table), (faces,))
    return program.replacing(roll, (no_faces, Pick(run, tuple(weights))), answers)


def _error_of(die: Dice, values: Sequence[Any]) -> str:
    """What rolling it says, when it has fewer than 1 face. How many is NaN if play has not kept that number."""
    try:
        die.draw([0 if isnan(values[0]) else values[0]])
    except OddsmithError as error:
        return str(error)
    raise AssertionError("a die with no faces was rolled")
