"""Rolls a die that is only compared with a target as a yes or no, even when the state sets that target.

`roll("d20") + skill >= wounds` then leads two ways out of each state, and not twenty.
"""

from collections.abc import Iterator
from math import inf

from sims.compiler.simplify.editing import Program, apart, as_model, as_roll
from sims.engine.model.arithmetic.algebra import (
    add,
    at_least,
    from_terms,
    maximum,
    minimum,
    rebuilt,
    subtract,
    terms_of,
)
from sims.engine.model.arithmetic.nodes import Node, Var, kind_of
from sims.engine.model.blocks import set_in
from sims.engine.model.dice import Dice
from sims.engine.model.program import Block, If, Loop, Pick, Roll

FEWEST_FACES = 6


def with_targets_as_keys(program: Program) -> Program:
    while program.loops:
        changes = (_compared(program, roll, known) for roll, known in _rolls(program.body, program.inputs, False))
        if not (changed := next(filter(None, changes), None)):
            break
        program = changed
    return program


def _rolls(block: Block, known: frozenset[Var], looping: bool) -> Iterator[tuple[Roll, frozenset[Var]]]:
    """Each roll of one whole number in a loop, with the variables that are set before it."""
    for statement in block:
        if isinstance(statement, Loop):
            yield from _rolls(statement.body, known.union(one.variable for one in statement.carried), True)
        elif isinstance(statement, If):
            yield from _rolls(statement.then, known, looping)
            yield from _rolls(statement.otherwise, known, looping)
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
    if len(sums) != 1 or not totals.isdisjoint(roots) or 2 * len(tests) + 2 > die.high - die.low + 1:
        return None
    if not all(test.op in ("ge", "eq") and isinstance(test.args[1], int) for test in tests):
        return None
    (total,) = sums
    terms, constant = terms_of(total)
    rolled = from_terms({die: terms.pop(die)})
    bonus = from_terms(terms, constant)
    if total.kind != "i" or not isinstance(bonus, Node) or not bonus.variables <= known:
        return None
    if die.high - die.low == inf:
        return _by_counting_faces(program, roll, tests[0], bonus) if len(tests) == 1 else None
    # Past these limits a bonus settles every test, so the table has few keys however far the state ranges.
    targets = [test.args[1] for test in tests if test.args[0] is total]
    limited = minimum(maximum(bonus, min(targets) - int(rolled.high) - 1), max(targets) - int(rolled.low) + 1)
    answers = {
        str(at): rebuilt(test, [add(rolled, limited), test.args[1]]) if test.args[0] is total else test
        for at, test in enumerate(tests)
    }
    outputs = {test: Var(die.name, "b", (0, 1), test) for test in tests}
    return program.replacing(roll, (as_roll(outputs.values(), as_model(apart((roll,), answers))),), outputs)


def _by_counting_faces(program: Program, roll: Roll, test: Node, bonus: Node) -> Program | None:
    """For one die with any number of faces, as `d{stickers}` is."""
    if not isinstance(roll.table, Dice) or roll.table.parts != ("d", None) or kind_of(faces := roll.keys[0]) != "i":
        return None
    die, (total, target) = roll.outputs[0], test.args
    if test.op != "ge" or abs(sign := terms_of(total)[0][die]) != 1:
        return None
    spare = subtract(bonus, target)
    passing = minimum(maximum(add(spare, add(faces, 1)) if sign > 0 else spare, 0), faces)
    passed = Var(die.name, "i", (0, 1))
    # A die with no faces is still rolled, for its error.
    either = If(at_least(faces, 1), (Pick(passed, (subtract(faces, passing), passing)),), (roll,))
    return program.replacing(roll, (either,), {test: at_least(passed, 1)})
