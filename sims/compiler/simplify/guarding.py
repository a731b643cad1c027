"""Throws dice only where they are needed: a player who holds does not roll, and a blow that misses has no damage."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from sims.compiler.simplify.editing import Program, may_never_end, with_blocks
from sims.engine.model.arithmetic.algebra import all_of, conjuncts, equal, negated
from sims.engine.model.arithmetic.nodes import Node, Var, by_age, variables_in
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import has_any, read_in, set_in
from sims.engine.model.program import Block, Check, Choose, Dice, If, Loop, Roll, Statement, Subprogram, Track

MAX_OPTIONS = 4


def with_rolls_guarded(program: Program) -> Program:
    def guarded(block: Block) -> Block:
        result: list[Statement] = []
        for before, statement in zip((None, *block), block, strict=False):
            if isinstance(before, Choose) and isinstance(statement, Roll) and len(before.sides[0].open) <= MAX_OPTIONS:
                pick, outputs = before.sides[0].output, frozenset(statement.outputs)
                readers = [node for node in program.reads_outside(statement) if outputs & node.variables]
                unread = [
                    place
                    for place in range(len(before.sides[0].open))
                    if outputs.isdisjoint(variables_in(map(Substitution({pick: place}), readers)))
                ]
                if unread and not may_never_end(statement):
                    statement = If(all_of(negated(equal(pick, place)) for place in unread), (statement,))
            result.append(with_blocks(statement, guarded))
        return tuple(result)

    return program.with_body(guarded(program.body)) if Choose in program.kinds else program


def with_rolls_behind_tests(program: Program) -> Program:
    """A die that is read only if some tests hold, as in `damage * (attack >= 9)`, is thrown only then."""
    if not program.loops or not (needs := _needs(program)):
        return program

    def guarded(block: Block, known: frozenset[Var]) -> Block:
        result, waiting = list[Statement](), list(block)
        while waiting:
            statement = waiting.pop(0)
            if tests := needs.pop(statement, None):
                # It may wait for later rolls that settle more of its tests.
                delay, later = 0, known
                for at, other in enumerate(_passed(statement, waiting), 1):
                    sets = set_in((other,))
                    later |= sets
                    delay = at if any(test.variables <= later and test.variables & sets for test in tests) else delay
                if delay:
                    needs[statement] = tests
                    waiting.insert(delay, statement)
                    continue
                if settled := sorted((test for test in tests if test.variables <= known), key=by_age):
                    statement = If(all_of(settled), (statement,))
            elif isinstance(statement, If | Loop):
                inside = known.union(one.variable for one in getattr(statement, "carried", ()))
                statement = with_blocks(statement, partial(guarded, known=inside))
            result.append(statement)
            known |= set_in((statement,))
        return tuple(result)

    return program.with_body(guarded(program.body, program.inputs))


def _passed(roll: Statement, later: list[Statement]) -> Iterator[Statement]:
    """The statements after a roll that could as well come before it."""
    own = set_in((roll,))
    return takewhile(
        lambda one: not has_any((one,), Choose, Track, Loop) and own.isdisjoint(variables_in(read_in((one,)))), later
    )


def _needs(program: Program) -> dict[Statement, frozenset[Node]]:
    """For each roll in a loop that cannot go wrong, the further tests that hold wherever it is read."""
    none = frozenset[Node]()
    behind: dict[Node, frozenset[Node]] = dict.fromkeys(program.roots, none)
    for node in reversed(program.nodes):
        for at, arg in enumerate(node.args):
            if isinstance(arg, Node) and behind.get(arg) is not none:
                tests = behind[node]
                if node.op == "select" and at:
                    tests = tests.union(conjuncts(node.args[0] if at == 1 else negated(node.args[0])))
                behind[arg] = (tests & behind.get(arg, tests)) or none
    found: dict[Statement, frozenset[Node]] = {}
    for roll in program.statements:
        if type(roll) is Roll and (read := [behind[one] for one in roll.outputs if one in behind]) and all(read):
            place, table = program.places[roll], roll.table
            is_plain = isinstance(table, Subprogram) and not table.solved and not has_any(table.model.body, Check)
            if place.loops and (is_plain or isinstance(table, Dice)) and variables_in(roll.keys) <= program.inputs:
                holding = (conjuncts(test if holds else negated(test)) for test, holds in place.tests)
                found[roll] = frozenset.intersection(*read).difference(*holding)
    return {roll: tests for roll, tests in found.items() if tests}
