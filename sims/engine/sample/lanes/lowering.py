"""Turns a model into segments.

Trials do not part ways at a branch: every lane works out both sides, and heeds only its own. A loop in a branch is no
exception, though lanes that are not to enter it leave after one round. So each trial passes through every segment in
order. What a loop does not change is worked out before it, and what it does not need is worked out after it.
"""

from collections.abc import Sequence
from functools import partial
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.nodes import (
    MAX_NUMBER,
    Node,
    Number,
    Var,
    in_order,
    kind_of,
    variables_of,
)
from sims.engine.model.program import Block, Check, Dice, Gain, If, Loop, Pick, Roll, Track
from sims.engine.sample.lanes.facts import ModelFacts, without_cancelling
from sims.engine.sample.lanes.instructions import Step, Value, constant, type_for
from sims.engine.sample.lanes.operations import BYTE, FLOAT, LONG, WIDTHS
from sims.engine.sample.lanes.requests import Learnt, Widening, stop
from sims.engine.sample.lanes.segment import Segment
from sims.engine.sample.memories import ROUNDS, TICKS, last

FINISHED, CUT_OFF, TICKED = range(3)  # why a row is in the log

Branches: TypeAlias = tuple[tuple[Number, bool], ...]  # the tests on the way to a statement, and whether each held


class _Made(NamedTuple):
    segment: Segment
    value: Value
    branches: Branches  # in which it has a value


class Lowering:
    """The `segments` of a model without inputs or choices. Play is cut off after `horizon` rounds, or `ticks` ticks.

    `lasting` has the registers that carry a trial from one run to the next. It has the same keys whatever bounds are
    assumed, so that trials can go on in another program. The log's columns are `logged`, and then the model's ends.
    """

    def __init__(
        self, facts: ModelFacts, learnt: Learnt, logged: Sequence[str], horizon: int, ticks: int | None
    ) -> None:
        self._facts, self._learnt, self._logged, self._horizon, self._ticks = facts, learnt, logged, horizon, ticks
        self._registers = count()
        self._made: dict[Node, _Made] = {}
        self._thrown: dict[Any, list[tuple[list[Value], list[Branches]]]] = {}
        self._open: list[int] = []  # for each segment, itself or else the first after the finished loops that it is in
        self.segments: list[Segment] = []
        self.loops: dict[Loop, list[Segment]] = {}
        self.lasting: dict[Any, Value] = {}
        self._cut, self._here = self._segment(0), self._segment(1)
        start = self.start = self._here
        for name, type in facts.types.items():
            self.lasting[name] = start.new(type)
            start.keep(self.lasting[name], constant(0), start.playing, start.steps)
        self._block(facts.model.body, ())
        self._branches: Branches = ()  # of the statement in hand
        self.ends = [self._value(end) for end in facts.model.ends.values()]
        # Each lane keeps the most rounds that it has taken to finish a trial.
        end, rounds = self._here, self.lasting[ROUNDS]
        self.longest = self.lasting["the most rounds"] = end.new(rounds.type)
        end.keep(self.longest, end.step("most", rounds.type * 3, rounds, self.longest), end.going, end.moves)
        for segment, reason, ends in (self._here, FINISHED, self.ends), (self._cut, CUT_OFF, []):
            segment.moves += self._logging(segment.going, reason, ends)
            segment.moves.append(Step("restart", start.waiting, ()))
            segment.leads_to[start] = None
        self.left_behind: dict[Node, tuple[Loop, Value]] = {}  # values that stay in the register of a loop's variable
        for loop in self.loops:
            self._leave_behind(loop)

    def _leave_behind(self, loop: Loop) -> None:
        """What follows a loop mostly reads the `next` values of its last round. They need no registers of their own."""
        final = self.loops[loop][-1]
        later = (step for one in self.segments[final.number + 1 :] for step in (*one.steps, *one.saves, *one.moves))
        read = {operand.register for step in later for operand in step.operands}
        saves = {step.result: step for step in final.saves}
        moves = {step.result: place for place, step in enumerate(final.moves)}
        for one in loop.carried:
            register, saved = self.lasting[one.variable], self.lasting.get(one.next)
            unread = register in moves and register.register not in read
            if (
                unread
                and saved in saves
                and isinstance(one.next, Node)
                and saves[saved].operands[0].type == register.type
            ):
                final.saves.remove(saves.pop(saved))
                move = final.moves[moves[register]]
                final.moves[moves[register]] = move._replace(operands=(move.operands[0], final.playing))
                self.left_behind[one.next] = loop, register

    def _segment(self, level: int) -> Segment:
        self.segments.append(segment := Segment(len(self.segments), level, self._registers, self._learnt))
        self._open.append(segment.number)
        self.lasting["waiting for", segment.number] = segment.waiting
        return segment

    def _logging(self, lanes: Value, reason: int, ends: Sequence[Value]) -> list[Step]:
        columns = enumerate([*(self.lasting[name] for name in self._logged), *ends], 1)
        logs = [Step("log", None, (value,), column, WIDTHS[value.type]) for column, value in columns]
        return [Step("note", None, (lanes,), reason), *logs]

    def _block(self, block: Block, branches: Branches) -> None:
        for statement in block:
            self._branches = branches
            match statement:
                case Roll():
                    keys = list(map(self._value, statement.keys))
                    self._set(statement.outputs, self._roll(statement, keys, branches), branches)
                case Pick() if statement.output not in self._made:
                    weights = list(map(self._value, statement.weights))
                    self._set([statement.output], [self._here.pick(weights)], branches)
                case Check():
                    failing = self._heeding((*branches, (statement.bad, True)))
                    self._here.ask(
                        failing, stop(statement), [(self._value(one), kind_of(one)) for one in statement.values]
                    )
                case Gain():
                    self._gain(statement.tally, self._value(statement.amount), self._heeding(branches))
                case Track():
                    self._track(statement, self._heeding(branches))
                case If():
                    self._value(statement.test)  # even if nothing reads it within these bounds
                    self._pick_for_both(statement, branches)
                    self._block(statement.then, (*branches, (statement.test, True)))
                    self._block(statement.otherwise, (*branches, (statement.test, False)))
                case Loop():
                    self._loop(statement, branches)

    def _roll(self, roll: Roll, keys: Sequence[Value], branches: Branches) -> list[Value]:
        """Equal rolls, of which no trial makes two, are thrown as one."""
        if any(key.register >= 0 for key in keys) or not isinstance(roll.table, Dice):
            return self._here.roll(roll, keys, partial(self._heeding, branches))
        thrown = self._thrown.setdefault((self._here, roll.table.parts, *keys), [])
        others = {(test, not holds) for test, holds in branches}
        for outputs, users in thrown[-4:]:
            if not any(map(others.isdisjoint, users)):
                users.append(branches)
                return outputs
        before = len(self._here.steps)
        outputs = self._here.roll(roll, keys, partial(self._heeding, branches))
        if all(step.pure for step in self._here.steps[before:]):  # else it was made only for the lanes that came here
            thrown.append((outputs, [branches]))
        return outputs

    def _pick_for_both(self, branch: If, branches: Branches) -> None:
        """Where each side picks from as many things, one pick does, by the weights of each lane's own side."""
        picks = [[one for one in side if isinstance(one, Pick)] for side in (branch.then, branch.otherwise)]
        for a, b in zip(*picks, strict=False):
            needed = frozenset[Var]().union(*map(variables_of, (*a.weights, *b.weights)))
            if len(a.weights) != len(b.weights) or not needed or not needed <= self._made.keys():
                return
            test, pairs = self._value(branch.test), zip(a.weights, b.weights, strict=True)
            weights = [self._here.either(test, self._value(mine), self._value(other)) for mine, other in pairs]
            self._set([a.output, b.output], [self._here.pick(weights)] * 2, branches)

    def _set(self, variables: Sequence[Var], values: Sequence[Value], branches: Branches) -> None:
        for variable, value in zip(variables, values, strict=True):
            self._made[variable] = _Made(self._here, self._here.bounded(value, variable.kind, *value[2:]), branches)

    def _heeding(self, branches: Branches) -> Value:
        """The lanes that have come this way."""
        here, lanes = self._here, self._here.going
        for test, holds in branches:
            value = self._value(test)
            lanes = here.all_of([lanes, value if holds else here.negated(value)])
        return lanes

    def _value(self, number: Number) -> Value:
        for node in in_order([number], self._made) if isinstance(number, Node) else ():
            if node not in self._facts.skipped and node not in self._made:
                self._made[node] = self._worked_out(node)
        return self._seen_from(self._here, number)

    def _worked_out(self, node: Node) -> _Made:
        node = without_cancelling(node)
        tests, args = [], node.args
        if node in self._facts.masks:
            inner = node
            while inner is node or inner in self._facts.skipped:
                test, holds, inner = self._facts.masks[inner]
                tests.append((test, holds))
            args = (inner, *(test for test, _ in tests))
        parts = [self._made[arg] for arg in args if isinstance(arg, Node)]
        segment = self.segments[self._open[max([part.segment.number for part in parts])]]
        branches = max([part.branches for part in parts], key=len)
        values = [self._seen_from(segment, arg) for arg in args]
        if tests:
            found = segment.masked(
                values[0], [(test, holds) for test, (_, holds) in zip(values[1:], tests, strict=True)]
            )
            return _Made(segment, found, branches)
        if node.op not in ("call", "checked"):
            value = segment.node(node, values) or _by_python(segment, segment.playing, node, values)
            return _Made(segment, value, branches)
        # Rules that are written in numpy must not see lanes that are out of play.
        here, branches = self._here, tuple(takewhile(branches.__contains__, self._branches))
        values = [self._seen_from(here, arg) for arg in args]
        return _Made(here, _by_python(here, self._heeding(branches), node, values), branches)

    def _seen_from(self, segment: Segment, number: Number) -> Value:
        if not isinstance(number, Node):
            return constant(number)
        home, value, _ = self._made[number]
        if home is segment:
            return value
        if number not in self.lasting:
            self.lasting[number] = value if value.register < 0 else home.new(*value[1:])
            if value.register >= 0:
                home.keep(self.lasting[number], value, home.playing, home.saves)
        return self.lasting[number]

    def _gain(self, name: str, amount: Value, lanes: Value) -> None:
        here, total = self._here, self.lasting[name]
        if lanes.register < 0:
            return
        if amount.type == BYTE and total.type != FLOAT:
            once = amount.register < 0 and amount.low == 1
            here.steps.append(Step("join", total, (lanes if once else here.select(lanes, amount, constant(0), BYTE),)))
            return
        after = here.total([1, 1], [here.copied(total), amount], 0, total.type)
        here.keep(total, after, lanes, here.steps)
        if total.type == LONG and max(-amount.low, amount.high) > 10**6:
            message = f"In the total {name}, a number grows beyond {MAX_NUMBER:.0e}."
            beyond = here.step("outside", BYTE + LONG + BYTE, after, constant(0), k=-MAX_NUMBER, m=MAX_NUMBER)
            here.ask(here.all_of([lanes, beyond]), stop(Check(True, lambda values: message)), [])

    def _track(self, track: Track, lanes: Value) -> None:
        here = self._here
        for name, named in track.values.items():
            here.keep(self.lasting[last(name)], self._value(named.value), lanes, here.steps)
        self._gain(TICKS, constant(1), lanes)
        here.steps += self._logging(lanes, TICKED, [])
        if self._ticks is not None:
            here.going = here.all_of([here.going, here.negated(self._cut_off(lanes, TICKS, self._ticks))])

    def _cut_off(self, lanes: Value, memory: str, limit: int) -> Value:
        """Those of these lanes in which a memory has come to its limit."""
        here, register = self._here, self.lasting[memory]
        late = here.new(BYTE)
        here.steps.append(Step("reaches", late, (register,), min(limit, 256 ** WIDTHS[register.type] // 2 - 1)))
        here.send(late := here.all_of([lanes, late]), self._cut)
        return late

    def _loop(self, loop: Loop, branches: Branches) -> None:
        before, variables = self._here, [one.variable for one in loop.carried]
        firsts, entering = [self._value(one.first) for one in loop.carried], self._heeding(branches)
        for variable, first in zip(variables, firsts, strict=True):
            bounds = variable.low, variable.high
            if variable.kind == "i" and type_for("i", *bounds) != BYTE:
                least, most = (end if abs(end) < 2**31 else 0 for end in first[2:])
                bounds = self._learnt.assume(variable, least, max(most, self._facts.heights.get(variable, 0)))
            self.lasting[variable] = before.new(type_for(variable.kind, *bounds), *bounds)
        self._carry(variables, firsts, entering, before.going)
        head = self._here = self._segment(len(self.segments))
        before.send(before.going, head)
        self._made |= {variable: _Made(head, self.lasting[variable], branches) for variable in variables}
        self._block(loop.body, branches)

        here, self._branches = self._here, branches
        nexts, wanting = [self._value(one.next) for one in loop.carried], self._heeding((*branches, (loop.again, True)))
        self._gain(ROUNDS, constant(1), self._heeding(branches))
        again = here.all_of([wanting, here.negated(self._cut_off(wanting, ROUNDS, self._horizon))])
        self._carry(variables, nexts, again, again)
        here.send(again, head)
        self.loops[loop] = self.segments[head.number :]
        self._here = self._segment(before.level)
        self._open[head.number :] = [self._here.number] * (len(self._open) - head.number)
        here.send(here.all_of([here.going, here.negated(wanting)]), self._here)

    def _carry(self, variables: Sequence[Var], values: Sequence[Value], heeding: Value, moving: Value) -> None:
        """Gives a loop's variables their values for the next round, and watches that they keep their bounds."""
        here, registers = self._here, [self.lasting[variable] for variable in variables]
        own, watched = {one.register for one in registers}, {}
        for variable, value, register in zip(variables, values, registers, strict=True):
            if value.register == register.register:
                continue
            value = here.copied(value) if value.register in own else value
            if max(value.low, variable.low) < register.low or min(value.high, variable.high) > register.high:
                # It is read from its register if that is wide enough, so that a sum can be made in place.
                watched[variable] = value._replace(register=register.register) if value.type == register.type else value
            here.keep(register, value, moving, here.moves)
        with here.after_the_moves():
            outside = constant(False)
            for variable, value in watched.items():
                register = self.lasting[variable]
                low, high = max(register.low, value.low), min(register.high, value.high)
                type = max(value.type, register.type, key=WIDTHS.__getitem__)
                outside = here.step("outside", BYTE + type + BYTE, value, outside, k=low, m=high)
            reads = [(value, variable.kind) for variable, value in watched.items()]
            here.ask(here.all_of([heeding, outside]), Widening(self._learnt, list(watched)), reads)


def _by_python(segment: Segment, lanes: Value, node: Node, args: Sequence[Value]) -> Value:
    work, reads = operation(node), list(zip(args, map(kind_of, node.args), strict=True))
    result = segment.new(type_for(node.kind, node.low, node.high), node.low, node.high)
    return segment.by_python(lanes, lambda _, *columns: work(*columns), reads, result)
