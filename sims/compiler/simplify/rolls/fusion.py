"""Makes one table of the rolls that stand together, with only what the rest of play reads of them.

An attack's d20, its damage and its critical dice become one roll of the damage dealt. That table is worked out once,
and not again in every state; and where it rests on open parameters alone, the cells of a sweep share their states.
"""

from collections import Counter
from typing import Any

from sims.compiler.simplify.editing import (
    FEW_VALUES,
    Program,
    apart,
    as_model,
    as_roll,
    count_rolls,
    has_few_values,
    may_never_end,
)
from sims.compiler.simplify.masks import masked
from sims.compiler.simplify.rolls.grouping import groups_in
from sims.engine.model.arithmetic.algebra import all_of, at_least, conjuncts
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order, variables_in
from sims.engine.model.arithmetic.rewriting import Split
from sims.engine.model.blocks import has_any, read_in, reads, rewritten, set_in, walk
from sims.engine.model.program import (
    Block,
    Carried,
    Check,
    Gain,
    Hypergeometric,
    If,
    Loop,
    Pick,
    Roll,
    Statement,
    Subprogram,
)

MAX_KEYS = 3  # parts of the state that one run of rolls may rest on
MAX_TESTS = 10  # of the state, that it may rest on besides


class _Run:
    """Rolls in a row, which rest only on each other, on the open parameters and on a few `keys`.

    One that goes `across` also takes in branches that test the state, and loops that only go through what was rolled.
    """

    def __init__(self, inputs: frozenset[Var], across: bool) -> None:
        self.across = across
        self.statements: list[Statement] = []
        self.drawn: frozenset[Var] = frozenset()
        self.inputs, self.keys = inputs, set[Node]()
        self._closed: dict[Node, bool] = {}

    def is_closed(self, node: Number) -> bool:
        if not isinstance(node, Node) or node in self.keys or node.variables - self.drawn <= self.inputs:
            return True
        if not self.keys or not node.variables - self.drawn - self.inputs <= variables_in(self.keys):
            return False
        if node not in self._closed:
            self._closed[node] = bool(node.args) and (self._tests_a_key(node) or all(map(self.is_closed, node.args)))
        return self._closed[node]

    def _tests_a_key(self, node: Node) -> bool:
        """`min(armies, 3) >= 2` has been simplified to `armies >= 2`, but the key still settles it."""
        if node.op != "ge" or not isinstance(node.args[1], int):
            return False
        return any(key.op in ("min", "max") and at_least(key, node.args[1]) is node for key in self.keys)

    def takes(self, statement: Statement, now: Any) -> bool:
        """Adds a statement, if it and all inside it are closed. `now` gives the present form of what it reads."""
        before = self.drawn, set(self.keys)
        if all(self._fits(one, now) for one in walk((statement,))):
            self.statements.append(statement)
            return True
        self.drawn, self.keys = before
        self._closed.clear()
        return False

    def _fits(self, statement: Statement, now: Any) -> bool:
        if self.across and isinstance(statement, Loop) and not has_any(statement.body, Roll, Pick):
            self.drawn |= set_in((statement,))
        elif not isinstance(statement, Roll | Pick | If | Check):
            return False
        solved = isinstance(statement, Roll) and isinstance(statement.table, Subprogram) and statement.table.solved
        nodes = [now(node) for node in ([statement.bad] if isinstance(statement, Check) else reads(statement))]
        if solved and not (variables_in(nodes) <= self.inputs or (self.across and all(map(has_few_values, nodes)))):
            return False  # it is a table already
        if open_nodes := [node for node in nodes if not self.is_closed(node)]:
            is_keyed = isinstance(statement, Roll) and not isinstance(statement.table, Hypergeometric)
            if not (is_keyed or (self.across and isinstance(statement, If))):
                return False
            outside = Split(open_nodes, lambda node: self.drawn.isdisjoint(node.variables), self.is_closed)
            if not (is_keyed or all(node.kind == "b" for node in outside.values)):
                return False
            # Dice that count both what was rolled and a wide part of the state begin a table of their own.
            if self.drawn & variables_in(open_nodes) and any(node.high >= FEW_VALUES for node in outside.values):
                return False
            keys = self.keys.union(outside.values)
            tests = sum(key.kind == "b" for key in keys) if self.across else 0
            if tests > MAX_TESTS or len(keys) - tests > MAX_KEYS:
                return False
            self.keys = keys
            self._closed.clear()
        self.drawn |= set_in((statement,)) if not isinstance(statement, If) else frozenset()
        return True


class _Fusing:
    """Goes through a program in order. `pending` counts the expressions that the statements still to come read."""

    def __init__(self, program: Program, everywhere: bool, few: int, across: bool) -> None:
        self.inputs, self.everywhere, self.few, self.across = program.inputs, everywhere, few, across
        self.pending = Counter(program.roots)
        self.current: dict[Number, Any] = {}
        self.program = program

    def now(self, number: Number) -> Any:
        return self.current.get(number, number)

    def take(self, number: Number) -> Any:
        if isinstance(number, Node):
            self.pending[number] -= 1
        return self.now(number)

    def block(self, block: Block, looping: bool) -> Block:
        result: list[Statement] = []
        run, waiting = _Run(self.inputs, self.across), list[Statement]()
        for statement in (*block, None):
            if statement and (looping or self.everywhere):
                if (run.statements or not isinstance(statement, Check)) and run.takes(statement, self.now):
                    continue
                if (wider := self._more_often(statement, run)) and run.takes(wider, self.now):
                    self.pending.subtract(reads(statement))
                    self.pending.update(reads(wider))
                    continue
                if run.statements and isinstance(statement, Check | Gain):
                    waiting.append(statement)
                    continue
            if run.statements:
                result += self._fused(run, block[0])
                result += rewritten(tuple(waiting), self.take)
                run, waiting = _Run(self.inputs, self.across), []
                if statement and run.takes(statement, self.now):
                    continue
            result += self._alone(statement, looping) if statement else ()
        return tuple(result)

    def _more_often(self, statement: Statement, run: _Run) -> If | None:
        """Dice that are thrown if a roll hits and the state allows may as well be thrown whenever it hits."""
        if not isinstance(statement, If) or statement.otherwise or not isinstance(self.now(statement.test), Node):
            return None
        tests = [test for test in conjuncts(self.now(statement.test)) if run.is_closed(test)]
        harmless = all(isinstance(one, Roll) and variables_in(one.keys) <= self.inputs for one in statement.then)
        return If(all_of(tests), statement.then) if harmless and not run.drawn.isdisjoint(variables_in(tests)) else None

    def _alone(self, statement: Statement, looping: bool) -> Block:
        if isinstance(statement, If):
            test = self.take(statement.test)
            then, otherwise = self.block(statement.then, looping), self.block(statement.otherwise, looping)
            return (If(test, then, otherwise),) if isinstance(test, Node) else then if test else otherwise
        if isinstance(statement, Loop):
            firsts, invariant = [self.take(one.first) for one in statement.carried], self.take(statement.invariant)
            body = self.block(statement.body, True)
            carried = (
                Carried(one.variable, first, self.take(one.next))
                for one, first in zip(statement.carried, firsts, strict=True)
            )
            return (Loop(tuple(carried), body, self.take(statement.again), invariant),)
        return rewritten((statement,), self.take)

    def _is_light(self, block: Block) -> bool:
        rolls = [one for one in walk(block) if isinstance(one, Roll | Pick)]
        return self.few > 0 and len(rolls) <= self.few and variables_in(read_in(tuple(rolls))) <= self.inputs

    def _fused(self, run: _Run, beside: Statement) -> list[Statement]:
        statements = rewritten(tuple(run.statements), self.take)
        if self._is_light(statements):
            return list(statements)
        drawn = run.drawn
        later = [
            root
            for root, count in self.pending.items()
            if count > 0 and isinstance(now := self.now(root), Node) and not drawn.isdisjoint(now.variables)
        ]
        roots = [self.now(root) for root in later]
        split = Split(roots, run.is_closed, lambda node: drawn.isdisjoint(node.variables))
        groups = groups_in(statements, split.values, drawn, roots)
        kept: frozenset[Var] = frozenset()
        for group in groups:
            is_worth_it = group.is_worth_a_table(run.keys, self.across) and not self._is_light(group.members)
            if not is_worth_it or (self.everywhere and group.is_unwieldy()):
                kept |= group.own
        if kept >= drawn:
            return list(statements)
        if kept:
            fusing = drawn - kept
            split = Split(
                roots,
                lambda node: kept.isdisjoint(node.variables) and run.is_closed(node),
                lambda node: fusing.isdisjoint(node.variables),
            )
            # Split in this way, a value may rest on two groups, and then neither's table could give it.
            if any(sum(bool(group.own & value.variables) for group in groups) > 1 for value in split.values):
                return list(statements)
        read = split.frontier()
        tests = [(self.now(test), holds) for test, holds in self.program.places[beside].tests]
        self.current |= zip(later, masked(read, drawn - kept, tests), strict=True)
        result: list[Statement] = []
        for members, _, own in groups:
            given = {
                one: value for one, value in zip(read.variables, read.values, strict=True) if own & value.variables
            }
            if own <= kept:
                result += members
            else:
                inner = apart(members, {str(at): value for at, value in enumerate(given.values())})
                result.append(as_roll(given, as_model(inner)))
        return result


def fused(program: Program, everywhere: bool, few: int = 0) -> Program:
    """Outside a loop a table would be used only once, so rolls are fused there only if `everywhere`.

    Rolls that rest on no others are left as they are if they are so `few`.
    """
    if not (everywhere or program.loops):
        return program
    program = _fused_once(program, everywhere, few, across=False)
    return _fused_once(program, everywhere, few, across=True) if not few and _may_go_across(program) else program


def _may_go_across(program: Program) -> bool:
    """Whether a loop has one inside it, or several rolls and a branch on its state."""
    for loop in program.loops:
        statements, state = walk(loop.body), program.inputs.union(one.variable for one in loop.carried)
        if any(map(may_never_end, statements)):
            return True
        tests = (test for one in statements if type(one) is If for test in in_order([one.test]))
        several = count_rolls(statements) > 1
        if several and any(test.kind == "b" and test.variables <= state for test in tests):
            return True
    return False


def _fused_once(program: Program, everywhere: bool, few: int, across: bool) -> Program:
    fusing = _Fusing(program, everywhere, few, across)
    body = fusing.block(program.body, False)
    if not fusing.current:
        return program
    return Program(
        program.inputs, body, {name: fusing.now(one) for name, one in program.results.items()}, program.assumed
    )
