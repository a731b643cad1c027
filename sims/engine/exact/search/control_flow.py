"""A model as a control-flow graph: the places where play has a state, and what happens between them.

Play has a state only where it rolls, chooses or ticks. That state is the least that the rest of play reads, so
different ways to the same future merge after each roll. One pass from the end of the rules to their start finds it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any, cast

from sims.engine.exact.budget import blame
from sims.engine.exact.search.locations import Flow, Location, either
from sims.engine.model.arithmetic.algebra import select
from sims.engine.model.arithmetic.nodes import Node, Number, Var, kind_of, variables_of
from sims.engine.model.arithmetic.rewriting import Frontier, Substitution, assuming, frontier, names_in
from sims.engine.model.blocks import Rewrite, any_value, reads, rewritten, set_in, sets, walk
from sims.engine.model.program import (
    Block,
    Check,
    Choose,
    Gain,
    If,
    Loop,
    Model,
    Note,
    Pick,
    Roll,
    Statement,
    Track,
    Weights,
)
from sims.rows import Array


class ControlFlow:
    """`varied` are the inputs that differ between rows: the variables of the start.

    With `as_odds`, a roll in or after a loop does not keep those in the state. Its keys read the stand-ins in `odds`.
    """

    def __init__(self, model: Model, varied: Iterable[str] = (), as_odds: bool = False) -> None:
        self.model, self.varied = model, [name for name in model.inputs if name in varied]
        self.free = {name: variable for name, variable in model.inputs.items() if name not in self.varied}
        self._free = frozenset(self.free.values())
        self._made: list[Location] = []
        self._outermost: Location | None = None
        self._check_numbers = count()
        self._kept: dict[Node, Node] = {}  # what the variables that loops only pass on stand for
        self.odds: dict[str, Var] = {}
        body = self._with_odds(model.body) if as_odds and self.varied else model.body
        self._odds = frozenset(self.odds.values())

        self.end = self._location("end", [Var(name, kind_of(end)) for name, end in model.ends.items()])
        flow = self._block(body, Flow({self.end: (True, *model.ends.values())}))
        self.start = self._location("start", [model.inputs[name] for name in self.varied])
        self.start.flow, self.start.holds_states = flow, False
        self.locations = self._made[::-1]  # each exit leads to a later one, or to a head

    @staticmethod
    def of(model: Model, varied: frozenset[str] = frozenset(), as_odds: bool = False) -> "ControlFlow":
        """The same, made only once."""
        key = ControlFlow, varied, as_odds and bool(varied)
        if key not in model.derived:
            model.derived[key] = ControlFlow(model, varied, as_odds)
        made: ControlFlow = model.derived[key]
        return made

    @cached_property
    def has_loop(self) -> bool:
        return any(location.loop for location in self.locations)

    @cached_property
    def swept_rolls(self) -> dict[Location, Frontier]:
        """The rolls whose keys read the stand-ins in `odds`, with the parts of those keys that the state decides."""
        return {
            location: frontier(
                location.statement.keys, lambda node: node.variables.isdisjoint(self._odds), self._is_free
            )
            for location in self.locations
            if location.kind == "roll" and self._odds
            if any(variables_of(key) & self._odds for key in location.statement.keys)
        }

    def _is_free(self, node: Node) -> bool:
        return node.variables <= self._free

    def blamed(self, location: Location, examples: Sequence[Array]) -> str:
        """Words for the variables that vary most in some states, to follow the reason why a graph is too large."""
        carried = {variable for head in self.locations for variable in head.variables[: head.carried]}
        meanings = self.in_model(location) if location.meanings else location.variables
        named = ((one, column) for one, column in zip(meanings, examples, strict=True) if isinstance(one, Node))
        return blame([(names_in(one.variables & carried or [one])[0], column) for one, column in named])

    @cached_property
    def kept_through_loops(self) -> set[str]:
        """The varied inputs that a loop has in its state. Cells that differ in them share no states."""
        variables = {variable for meaning in self._kept.values() for variable in meaning.variables}
        return {name for name in self.varied if self.model.inputs[name] in variables}

    def in_model(self, location: Location) -> tuple[Number, ...]:
        """What a location's variables stand for, in the model's own."""
        meanings: tuple[Number, ...] = tuple(location.meanings)
        while any(not self._kept.keys().isdisjoint(variables_of(one)) for one in meanings):
            meanings = tuple(map(Substitution(self._kept), meanings))
        return meanings

    def _with_odds(self, body: Block) -> Block:
        inputs = {name: self.model.inputs[name] for name in self.varied}
        copies = {one: Var(name, one.kind, (one.low, one.high)) for name, one in inputs.items()}
        rewrite, looped, used = Substitution(copies), False, set[Var]()

        def changed(statement: Statement) -> Statement:
            nonlocal looped
            if isinstance(statement, Loop):
                looped = True
                return replace(statement, body=tuple(map(changed, statement.body)))
            if isinstance(statement, If):
                return If(statement.test, tuple(map(changed, statement.then)), tuple(map(changed, statement.otherwise)))
            if looped and isinstance(statement, Roll | Pick):
                used.update(variable for node in reads(statement) for variable in node.variables)
                return rewritten((statement,), rewrite)[0]
            return statement

        body = tuple(map(changed, body))
        self.odds = {name: copies[one] for name, one in inputs.items() if one in used}
        return body

    def _location(self, kind: Any, variables: Sequence[Var], meanings: Sequence[Node] = ()) -> Location:
        location = Location(kind, variables, meanings, free=list(self.free.values()), loop=self._outermost)
        if kind != "head":
            self._made.append(location)
        return location

    def _split(self, roots: Sequence[Number], later: Iterable[Var]) -> tuple[Frontier, Rewrite]:
        """What must be remembered of all but the `later` variables, and a way to put expressions in those terms."""
        unknown = self._odds.union(later)

        def split(roots: Sequence[Number]) -> Frontier:
            return frontier(roots, lambda node: unknown.isdisjoint(node.variables), self._is_free)

        found = split(roots)
        rest = {root: new for root, new in zip(roots, found.rest, strict=True) if isinstance(root, Node)}

        def rewrite(number: Number) -> Any:
            if not isinstance(number, Node):
                return number
            if number in rest:
                return rest[number]
            # Anything else keeps those of its old variables that were not remembered.
            other, remembered = split([number]), Substitution(dict(zip(found.values, found.variables, strict=True)))
            return Substitution(dict(zip(other.variables, map(remembered, other.values), strict=True)))(other.rest[0])

        return found, rewrite

    def _block(self, block: Block, flow: Flow) -> Flow:
        for statement in reversed(block):
            match statement:
                case Gain(tally, amount):
                    flow = flow.preceded({tally: amount}, {})
                case Check():
                    flow = flow.preceded(
                        {}, {(next(self._check_numbers), statement): (statement.bad, *statement.values)}
                    )
                case If():
                    flow = self._branches(statement, flow)
                case Loop():
                    flow = self._loop(statement, flow)
                case Pick():
                    flow = self._stop("roll", Roll((statement.output,), Weights(), statement.weights), flow)
                case Roll() | Choose() | Track():
                    flow = self._stop(type(statement).__name__.lower(), statement, flow)
        return flow

    def _stop(self, kind: str, statement: Statement, flow: Flow) -> Flow:
        found, rewrite = self._split([*reads(statement), *flow.numbers()], sets(statement))
        location = self._location(kind, found.variables, found.values)
        location.statement, location.flow = rewritten((statement,), rewrite)[0], flow.rewritten(rewrite)
        values: dict[Var, Any] = dict(zip(found.variables, found.values, strict=True))
        # Where nothing will read a variable, it should not tell states apart.
        if guards := location.guards(self._odds):
            meant = Substitution(dict(values))
            values |= {one: select(meant(test), values[one], any_value(one)) for one, test in guards.items()}
        return Flow({location: (True, *values.values())})

    def _branches(self, branch: If, after: Flow) -> Flow:
        test = branch.test
        if not isinstance(test, Node):
            return self._block(branch.then if test else branch.otherwise, after)
        if all(isinstance(one, Gain | Check | Note | If) for one in walk((branch,))):
            no = self._block(branch.otherwise, Flow())
            inside = either(test, self._block(branch.then, Flow()), no)
            return after.preceded(inside.gains, inside.checks)
        flows = {}
        for holds, block, other in (False, branch.otherwise, branch.then), (True, branch.then, branch.otherwise):
            rewrite = assuming(test, holds)
            rewrite.values |= {variable: any_value(variable) for variable in set_in(other)}
            taken, onward = rewritten(block, rewrite), after.rewritten(rewrite)
            # The test may settle a branch inside too, whose variables can still be mentioned.
            while lost := set_in(block) - set_in(taken):
                rewrite = Substitution({variable: any_value(variable) for variable in lost})
                block, taken, onward = taken, rewritten(taken, rewrite), onward.rewritten(rewrite)
            flows[holds] = self._block(taken, onward)
        return either(test, flows[True], flows[False])

    def _loop(self, loop: Loop, after: Flow) -> Flow:
        roots = [node for one in walk(loop.body) if not isinstance(one, Note) for node in reads(one)]
        roots += [node for node in (loop.again, *after.numbers()) if isinstance(node, Node)]
        read, unread = {variable for node in roots for variable in node.variables}, list(loop.carried)
        while needed := [one for one in unread if one.variable in read]:
            unread = [one for one in unread if one not in needed]
            roots += [one.next for one in needed if isinstance(one.next, Node)]
            read.update(*(variables_of(one.next) for one in needed))
        carried = [one for one in loop.carried if one not in unread]
        kept, rewrite = Frontier([], [], []), cast(Rewrite, lambda number: number)
        if read.difference(set_in((loop,)), self._free, self._odds):
            kept, rewrite = self._split(roots, set_in((loop,)))
        self._kept |= dict(zip(kept.variables, kept.values, strict=True))

        head = self._location("head", [*(one.variable for one in carried), *kept.variables])
        head.loop = self._outermost = self._outermost or head
        head.carried = len(carried)
        after, again = after.rewritten(rewrite), rewrite(loop.again)
        head.going_on = rewrite(loop.invariant), again, [rewrite(one.next) for one in carried]
        back = Flow({head: (True, *(rewrite(one.next) for one in carried), *kept.variables)})
        ends = after.exits[self.end] if head.loop is head and list(after.exits) == [self.end] else ()
        if isinstance(again, Node):
            back, after = back.rewritten(assuming(again, True)), after.rewritten(assuming(again, False))
        back.stopped = (lambda: ends) if ends else None
        head.flow = self._block(rewritten(loop.body, rewrite) if kept.values else loop.body, either(again, back, after))
        head.holds_states = False
        head.holds_states = head in _passed(head.flow, set())
        self._made.append(head)
        self._outermost = None if head.loop is head else head.loop
        return Flow({head: (True, *(one.first for one in carried), *kept.values)})


def _passed(flow: Flow, found: set[Location]) -> set[Location]:
    """The heads that rows can flow through from here."""
    for location in flow.exits:
        if not location.holds_states and location not in found:
            found.add(location)
            _passed(location.flow, found)
    return found
