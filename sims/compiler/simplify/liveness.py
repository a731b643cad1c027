"""Dead code elimination: whatever nothing reads is dropped, and so is never part of the state."""

from collections.abc import Container, Iterable, Sequence
from math import nan

from sims.compiler.simplify.editing import Program, carrying, may_never_end, reads_any, until_stable
from sims.engine.model.arithmetic.algebra import terms_of
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order, same, variables_in, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import reads, set_in, sets
from sims.engine.model.program import Aimed, Block, Carried, Check, Choose, Gain, If, Loop, Note, Statement, Track


class Liveness:
    """The statements and variables that play needs. Loops are always needed, since they may never end."""

    def __init__(self, program: Program) -> None:
        self.variables: set[Var] = set()
        self.statements: set[Statement] = set()
        self._read: list[Node] = []
        self._set_by: dict[Var, Statement | Carried] = {}
        self._around: dict[Statement, Statement] = {}
        self._gains: list[Gain] = []
        self._doubtful: list[Check] = []  # those that are needed only if the node that they are about is
        needed: list[Statement] = []
        for one in program.statements:
            if type(one) is If:
                self._around |= dict.fromkeys(one.then + one.otherwise, one)
            elif type(one) is Loop:
                self._around |= dict.fromkeys(one.body, one)
                self._set_by |= {carried.variable: carried for carried in one.carried}
                needed.append(one)
            elif type(one) is Aimed:
                self._around |= dict.fromkeys(one.body, one)
            elif type(one) is Gain:
                self._gains.append(one)
            elif type(one) is Check and isinstance(one.about, Node):
                self._doubtful.append(one)
            elif type(one) in (Check, Track, Note):
                needed.append(one)
            else:
                self._set_by |= dict.fromkeys(sets(one), one)
                needed += [one] * may_never_end(one)
        self._follow(needed, [])

    def also(self, results: Iterable[Number], tallies: Container[str] | None = None) -> "Liveness":
        """With what these results and tallies need; by default, all the tallies."""
        more = object.__new__(Liveness)
        vars(more).update(vars(self), variables=set(self.variables), statements=set(self.statements))
        more._read = list(self._read)
        more._follow([one for one in self._gains if tallies is None or one.tally in tallies], list(results))
        return more

    def _follow(self, statements: list[Statement], numbers: list[Number]) -> None:
        while statements or numbers:
            while statements:
                if (one := statements.pop()) not in self.statements:
                    self.statements.add(one)
                    numbers += _needed_by(one)
                    if one in self._around:
                        statements.append(self._around[one])
            while numbers:
                if isinstance(number := numbers.pop(), Node):
                    self._read.append(number)
                    for variable in number.variables - self.variables:
                        self.variables.add(variable)
                        if isinstance(source := self._set_by.get(variable), Carried):
                            numbers += source.first, source.next
                        elif source:
                            statements.append(source)
            if not statements and (waiting := [one for one in self._doubtful if one not in self.statements]):
                nodes = set(in_order(self._read))
                statements += [one for one in waiting if _is_among(one.about, nodes)]


def liveness_of(program: Program) -> Liveness:
    if program.liveness is None:
        program.liveness = Liveness(program)
    return program.liveness


def _needed_by(statement: Statement) -> Sequence[Number]:
    """What a message or a table of best play shows is no reason to remember anything."""
    if type(statement) is Loop:
        return (statement.again,)
    if type(statement) is Check:
        return (statement.bad,)
    return reads(Choose(statement.sides, statement.opponent) if type(statement) is Choose else statement)


def _is_among(number: Number | None, nodes: set[Node]) -> bool:
    assert isinstance(number, Node)
    return number in nodes or (number.op in ("sum", "not") and not nodes.isdisjoint(terms_of(number)[0]))


def pruned(program: Program, tallies: Container[str] | None = None, needs: Liveness | None = None) -> Program:
    """Without what the results do not need. With `tallies`, only those are kept. `needs` is that of its body."""
    if program.is_pruned and tallies is None:
        return program
    live = (needs or liveness_of(program)).also(program.results.values(), tallies)
    known = live.variables | program.inputs

    def kept(one: Statement) -> Block:
        if one not in live.statements:
            return ()
        if type(one) is Loop:
            carried = tuple([carried for carried in one.carried if carried.variable in known])
            invariant = one.invariant if variables_of(one.invariant) <= known else True
            if carried != one.carried or invariant is not one.invariant:
                return (Loop(carried, one.body, one.again, invariant),)
        elif type(one) is Check:
            # Only what is remembered anyway can be shown.
            shown = one.bad.variables if isinstance(one.bad, Node) and one.kind != "refusal" else known
            if not variables_in(one.values) <= shown:
                values = tuple(value if variables_of(value) <= shown else nan for value in one.values)
                return (Check(one.bad, one.message, values, one.about, one.kind),)
        elif type(one) is Choose and one.seen:
            seen = {name: named for name, named in one.seen.items() if variables_of(named.value) <= known}
            return (Choose(one.sides, one.opponent, seen),)
        return (one,)

    program = program.edited(kept)
    program.is_pruned = True
    return program


def without_idle(program: Program) -> Program:
    """Without carried variables that never change, and with a loop that never repeats as plain statements."""

    def change(program: Program, loop: Loop) -> Program | None:
        changed = None
        while idle := [
            one for one in loop.carried if loop.again is False or one.next is one.variable or same(one.next, one.first)
        ]:
            place = program.loops.index(loop)
            rest = carrying(loop, (one for one in loop.carried if one not in idle))
            new = loop.body if loop.again is False else (rest,)
            count = len(program.loops)
            changed = program = program.replacing(loop, new, {one.variable: one.first for one in idle})
            if len(program.loops) != count:
                return changed
            loop = program.loops[place]
        return program.replacing(loop, loop.body, {}) if loop.again is False else changed

    return until_stable(program, change)


def without_derived(program: Program) -> Program:
    """Without carried variables that always follow from others, as `dice = min(armies, 3)` does."""

    def change(program: Program, loop: Loop) -> Program | None:
        if len(loop.carried) < 2:
            return None
        own, values = set_in((loop,)), dict[Var, Number]()
        for one in sorted(loop.carried, key=lambda one: -one.next.serial if isinstance(one.next, Node) else 0):
            others = [other for other in loop.carried if other is not one and other.variable not in values]
            sources = {other.next: other for other in others if isinstance(other.next, Node) and other.next.args}
            if not sources or not isinstance(one.next, Node) or reads_any([one.next], own, sources):
                continue
            stand_ins = {node: Var("", node.kind) for node in sources}
            rule = Substitution(stand_ins)(one.next)
            at_first, later = (
                Substitution({stand_ins[node]: getattr(other, part) for node, other in sources.items()})
                for part in ("first", "variable")
            )
            if same(at_first(rule), one.first):
                values[one.variable] = later(rule)
        if not values or not values.keys().isdisjoint(variables_in(values.values())):
            return None
        rest = carrying(loop, (one for one in loop.carried if one.variable not in values))
        return program.replacing(loop, (rest,), values)

    return until_stable(program, change)
