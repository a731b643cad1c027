"""Turns a model into segments.

Trials do not part ways at a branch: every lane works out both sides, and heeds only its own. A loop in a branch is no
exception, though lanes that are not to enter it leave after one round. So each trial passes through every segment in
order. What a loop does not change is worked out before it, and what it does not need is worked out after it.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

from sims.engine.model.arithmetic.algebra import select
from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.nodes import (
    MAX_NUMBER,
    Interval,
    Node,
    Number,
    Var,
    bounds_of,
    hull,
    in_order,
    kind_of,
    variables_of,
)
from sims.engine.model.program import Block, Check, Dice, Gain, If, Loop, Pick, Roll, Track
from sims.engine.sample.lanes.facts import ModelFacts, in_next_values, without_cancelling
from sims.engine.sample.lanes.instructions import worked_out
from sims.engine.sample.lanes.operations import BITS, BYTE, FLAG, FLOAT, LONG
from sims.engine.sample.lanes.requests import Learnt, Widening, stop
from sims.engine.sample.lanes.segment import Segment
from sims.engine.sample.lanes.sums import total
from sims.engine.sample.lanes.values import Step, Value, constant, type_for
from sims.engine.sample.memories import ROUNDS, TICKS, last

FINISHED, CUT_OFF, TICKED = range(3)  # why a row is in the log
SHORT_PLAY = 30_000  # rounds, which two bytes can count

Branches: TypeAlias = tuple[tuple[Number, bool], ...]  # the tests on the way to a statement, and whether each held


class _Made(NamedTuple):
    segment: Segment
    value: Value
    branches: Branches  # in which it has a value


class Lowering:
    """The `segments` of a model without inputs or choices. Play is cut off after `horizon` rounds, or `ticks` ticks.
    Without a horizon, no trial may be played for more than `SHORT_PLAY` rounds.

    `lasting` has the registers that carry a trial from one run to the next. It has the same keys whatever bounds are
    assumed, so that trials can go on in another program. The log's columns are `logged`, and then the model's ends.
    """

    def __init__(
        self, facts: ModelFacts, learnt: Learnt, logged: Sequence[str], horizon: int | None, ticks: int | None
    ) -> None:
        self._facts, self._learnt, self._logged, self._horizon, self._ticks = facts, learnt, logged, horizon, ticks
        self._registers = count()
        self._made: dict[Node, _Made] = {}
        self._left: set[Node] = set()  # values that a loop has left in the registers of its variables
        self._regrouped: dict[Node, Node] = {}  # sums after a loop, in terms of what it leaves
        self._thrown: dict[Any, list[tuple[list[Value], list[Branches]]]] = {}
        self._open: list[int] = []  # for each segment, itself or else the first after the finished loops that it is in
        self.segments: list[Segment] = []
        self.loops: dict[Loop, list[Segment]] = {}
        self.lasting: dict[Any, Value] = {}
        self._readers: dict[Node, set[Segment]] = {}  # of the values that last
        self._cut, self._here = self._segment(0), self._segment(1)
        start = self.start = self._here
        for name, type in facts.types(horizon or SHORT_PLAY).items():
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
            segment.moves.append(Step("restart", None, (start.waiting,)))
            segment.leads_to[start] = None

    def steady_in(self, loop: Loop) -> list[Node]:
        """What a loop reads that was rolled before it, such as an order of initiative. Nothing, within another."""
        own = self.loops[loop]
        if any(own[0] in others[1:] for others in self.loops.values()):
            return []
        read = (node for node, readers in self._readers.items() if not readers.isdisjoint(own))
        return [
            one for one in read if self._made[one].segment.number < own[0].number and self.lasting[one].register >= 0
        ]

    def _segment(self, level: int) -> Segment:
        self.segments.append(segment := Segment(len(self.segments), level, self._registers, self._learnt))
        self._open.append(segment.number)
        self.lasting["waiting for", segment.number] = segment.waiting
        return segment

    def _logging(self, lanes: Value, reason: int, ends: Sequence[Value]) -> list[Step]:
        columns = enumerate([*(self.lasting[name] for name in self._logged), *ends], 1)
        logs = [Step("log", None, (value,), column, BITS[value.type]) for column, value in columns]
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
            lanes = here.all_of([lanes, here.said(self._value(test), holds)])
        return lanes

    def _value(self, number: Number) -> Value:
        for node in in_order([number], self._made) if isinstance(number, Node) else ():
            if node not in self._made:
                self._made[node] = self._worked_out(node)
        return self._seen_from(self._here, number)

    def _worked_out(self, node: Node) -> _Made:
        node = without_cancelling(self._regrouped.get(node, node))
        parts = [self._made[part] for part in node.parts]
        segment = self.segments[self._open[max([part.segment.number for part in parts])]]
        branches = max([part.branches for part in parts], key=len)
        values = [self._seen_from(segment, arg) for arg in node.args]
        if node.op not in ("call", "checked"):
            value = worked_out(segment, node, values) or _by_python(segment, segment.playing, node, values)
            return _Made(segment, value, branches)
        # Rules that are written in numpy must not see lanes that are out of play.
        here, branches = self._here, tuple(takewhile(branches.__contains__, self._branches))
        values = [self._seen_from(here, arg) for arg in node.args]
        return _Made(here, _by_python(here, self._heeding(branches), node, values), branches)

    def _seen_from(self, segment: Segment, number: Number) -> Value:
        if not isinstance(number, Node):
            return constant(number)
        home, value, _ = self._made[number]
        if home is segment or number in self._left:
            return value
        self._readers.setdefault(number, set()).add(segment)
        if number not in self.lasting:
            self.lasting[number] = value if value.register < 0 else home.new(*value[1:])
            if value.register >= 0:
                home.keep(self.lasting[number], value, home.playing, home.saves)
        return self.lasting[number]

    def _gain(self, name: str, amount: Value, lanes: Value) -> None:
        here, tally = self._here, self.lasting[name]
        if amount.type == FLAG:
            amount, lanes = constant(1), here.all_of([lanes, amount])
        if lanes.register < 0:
            return
        if amount.type == BYTE and tally.type != FLOAT:
            fixed = Step("count in", tally, (lanes,), m=amount.low)
            here.steps.append(fixed if amount.register < 0 else Step("add to", tally, (amount, lanes)))
            return
        after = total(here, [1, 1], [here.copied(tally), amount], 0, tally.type)
        here.keep(tally, after, lanes, here.steps)
        if tally.type == LONG and max(-amount.low, amount.high) > 10**6:
            message = f"In the total {name}, a number grows beyond {MAX_NUMBER:.0e}."
            beyond = here.outside([(after, (-MAX_NUMBER, MAX_NUMBER))])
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
        late = here.new(FLAG)
        here.steps.append(Step("reaches", late, (register,), min(limit, 2 ** BITS[register.type] // 2 - 1)))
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
            type = FLAG if _is_a_flag(variable) else type_for(variable.kind, *bounds)
            self.lasting[variable] = before.new(type, *bounds)
        reaching = self._heeding(branches[:-1])
        head = self._here = self._segment(len(self.segments))
        self._made |= {variable: _Made(head, self.lasting[variable], branches) for variable in variables}
        self._block(loop.body, branches)

        here, self._branches = self._here, branches
        nexts, wanting = [self._value(one.next) for one in loop.carried], self._heeding((*branches, (loop.again, True)))
        self._gain(ROUNDS, constant(1), inside := self._heeding(branches))
        again = wanting
        if self._horizon:
            again = here.all_of([wanting, here.negated(self._cut_off(wanting, ROUNDS, self._horizon))])
        left = self._left_by(loop, head, branches)
        entered = self._carry(before, zip(variables, firsts, strict=True), entering, reaching, left)
        ended = self._carry(here, zip(variables, nexts, strict=True), again, inside, left)
        before.send(before.going, head)
        here.send(again, head)
        self.loops[loop] = self.segments[head.number :]
        self._here = self._segment(before.level)
        self._open[head.number :] = [self._here.number] * (len(self._open) - head.number)
        here.send(here.all_of([here.going, here.negated(wanting)]), self._here)
        for variable, (last_value, either) in left.items():
            self._leave(last_value, variable, ended[variable], branches)
            if either is not None:
                self._leave(either, variable, hull(entered[variable], ended[variable]), branches[:-1])

    def _leave(self, node: Node, variable: Var, bounds: Interval, branches: Branches) -> None:
        self._made[node] = _Made(self._here, Value(*self.lasting[variable][:2], *bounds), branches)
        self._left.add(node)

    def _left_by(self, loop: Loop, head: Segment, branches: Branches) -> dict[Var, tuple[Node, Node | None]]:
        """The variables that may take their next values in the last round too, since nothing reads them afterwards.

        What follows a loop mostly reads that value, or else the first if the loop was not entered. Neither then needs
        a register of its own. Each variable has the node for the one, and perhaps the node that chooses between them.
        """
        variables, found = {one.variable for one in loop.carried}, {}
        for variable, first, following in ((one.variable, one.first, one.next) for one in loop.carried):
            if not isinstance(following, Node) or following in variables or not _fits(variable, following):
                continue
            if self._made[following].segment.number >= head.number:
                either = None
                if branches and _fits(variable, first):
                    test, holds = branches[-1]
                    either = select(test, following, first) if holds else select(test, first, following)
                is_new = isinstance(either, Node) and either not in self._made
                found[variable] = following, either if is_new else None
        read = self._facts.read_after(loop) if found else []
        sums = [node for node in in_order(read, self._made) if self._regroups(node, found)]
        read += [term for node, new in self._regrouped.items() if node not in self._made for term in new.args]
        while found:
            known = {*self._made, *sums, *(either for _, either in found.values() if either is not None)} - variables
            if (later := set(in_order(read, known))).isdisjoint(found):
                break
            found = {variable: nodes for variable, nodes in found.items() if variable not in later}
        return found

    def _regroups(self, node: Node, left: Mapping[Var, tuple[Node, Node | None]]) -> bool:
        """Whether a later sum of a loop's variables can be written without them, as when a hand is added to a pile."""
        if node.op != "sum" or node.kind != "i" or node in self._made or left.keys().isdisjoint(node.args):
            return False
        nexts = {variable: following for variable, (following, _) in left.items()}
        regrouped = in_next_values(self._regrouped.get(node, node), nexts, self._facts.carried)
        for term in regrouped.args:  # one may be the sum itself
            if term not in node.args:
                self._value(term)
        self._regrouped[node] = regrouped
        return True

    def _carry(
        self,
        here: Segment,
        values: Iterable[tuple[Var, Value]],
        going_on: Value,
        all_lanes: Value,
        left: Container[Var],
    ) -> dict[Var, Interval]:
        """Gives a loop's variables their values in the lanes that are `going_on` to a round, and watches that they keep
        their bounds. Those that are to be `left` get them in all lanes. It gives the bounds on what those then hold.
        """
        values = list(values)
        own, bounds = {self.lasting[variable].register for variable, _ in values}, {}
        watched: dict[Value, dict[Var, tuple[Value, Interval]]] = {}
        for variable, value in values:
            register = self.lasting[variable]
            bounds[variable] = value[2:]
            if value.register == register.register:
                continue
            value = here.copied(value) if value.register in own else value
            low = register.low if register.low > max(value.low, variable.low) else value.low
            high = register.high if register.high < min(value.high, variable.high) else value.high
            if (low, high) != value[2:]:
                low, high = min(low, register.high), max(high, register.low)  # all that it can be may be outside
                # It is read from its register if that is wide enough, so that a sum can be made in place.
                fits = value.type == register.type
                lanes = all_lanes if variable in left and not fits else going_on
                seen = value._replace(register=register.register) if fits else value
                watched.setdefault(lanes, {})[variable] = seen, (low, high)
                bounds[variable] = value[2:] if fits else (low, high)
            here.keep(register, value, all_lanes if variable in left else going_on, here.moves)
        for lanes, some in watched.items():
            with here.after_the_moves():
                reads = [(value, variable.kind) for variable, (value, _) in some.items()]
                here.ask(here.all_of([lanes, here.outside(some.values())]), Widening(self._learnt, list(some)), reads)
        return bounds


def _is_a_flag(variable: Var) -> bool:
    return variable.kind != "f" and variable.bounds == (0, 1)


def _fits(variable: Var, number: Number) -> bool:
    """Whether the variable's register can be made to hold it. That is at most its own bounds, or a whole byte."""
    low, high = bounds_of(number)
    least, most = (0, 1) if _is_a_flag(variable) else hull(variable.bounds, (-128, 127))
    return variable.kind == kind_of(number) and least <= low and high <= most


def _by_python(segment: Segment, lanes: Value, node: Node, args: Sequence[Value]) -> Value:
    work, reads = operation(node), list(zip(args, map(kind_of, node.args), strict=True))
    result = segment.new(type_for(node.kind, node.low, node.high), node.low, node.high)
    return segment.by_python(lanes, lambda _, *columns: work(*columns), reads, result)
