"""The state of lowering at one place in the rules: what each name holds, what is known, and the program so far."""

import ast
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from math import inf, isinf
from typing import Any, NoReturn

from sims.compiler.bindings import Function
from sims.compiler.lower.messages import named_in, showable, with_values
from sims.compiler.lower.values import (
    NOTHING,
    UNSET,
    OneOf,
    Ref,
    Runs,
    Value,
    among,
    capped,
    cases,
    clock,
    is_mixed,
    join,
    join_contents,
    most_of,
    within,
)
from sims.engine.model.arithmetic.algebra import above, all_of, any_of, equal, negated, select
from sims.engine.model.arithmetic.effort import spend
from sims.engine.model.arithmetic.nodes import MAX_NUMBER, Interval, Node, Number, Var, bounds_of
from sims.engine.model.arithmetic.operators import CheckKind
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import Check, If, Statement
from sims.engine.model.ranges import Ranges
from sims.errors import OddsmithError

EFFORT_OF_A_STEP = 4
MAX_ITEMS = 10_000


@dataclass(slots=True)
class State:
    variables: dict[str, Value]  # of the function that is being followed
    heap: dict[Ref, Any]
    # Where play has met `return`; that or `break`; those or `continue`.
    returned: Number = False
    broke: Number = False
    stopped: Number = False
    result: Value = NOTHING

    def copy(self) -> "State":
        return State(dict(self.variables), dict(self.heap), self.returned, self.broke, self.stopped, self.result)

    def contents(self, ref: Ref) -> Any:
        return self.heap.get(ref, ref.initial)


class DeadEnd(Exception):
    """All play that comes here stops with an error. The nearest branch makes it a check."""

    def __init__(self, check: Check, emitted: bool = False) -> None:
        self.check, self.emitted = check, emitted


@dataclass(slots=True)
class Branch:
    """One side of an `if`, as far as it has been followed."""

    state: State
    facts: Ranges
    statements: list[Statement] = field(default_factory=list)
    value: Value = NOTHING
    dead: DeadEnd | None = None


class NeedsValues(Exception):
    """The size of a list rests on the open parameters, so the rules must be lowered again with none left open."""


class NeedsFaces(Exception):
    """A pool that was thrown for a few of its `places` is read in another way, so the rules must be lowered again."""


class NeedsWritingOut(Exception):
    """Only the number of rounds of a `loop` limits one of its lists, so the rules must be lowered again."""

    def __init__(self, loop: ast.AST) -> None:
        self.loop = loop


class Context:
    """All that lowering knows at one place in the rules. Nearly every function here takes it first, as `cx`.

    `value_of` gives a parameter's value. `open_as` gives a variable for each that is to be left *open*, so that one
    program serves all the cells of a sweep.
    """

    # Expressions call functions, and functions hold expressions. These close that circle.
    condition: Callable[[ast.expr], Any]
    evaluate: Callable[[ast.expr], Value]
    call: Callable[[Value, list[Value], dict[str, Value]], Value]

    def __init__(
        self, function: Function, value_of: Callable[[str], Any], open_as: Callable[[str], Var | None]
    ) -> None:
        self.procedure = function
        self.function, self.module = function, function.module  # that are being followed
        self.node: ast.AST = function.tree  # where an error would be
        self.state, self.facts = State({}, {}), Ranges()
        self.statements: list[Statement] = []
        self.value_of, self.open_as = value_of, open_as
        self.inputs: dict[str, Var] = {}  # the open parameters that have been read
        self.fixed: dict[str, Any] = {}  # the others
        self.assumed: dict[Node, Any] = {}  # expressions of the open ones whose present values have been relied on
        self._at_inputs, self._open = Substitution(), set[Var]()
        self.formulas: dict[Any, Value] = {}  # the values of those at the top of a file
        self.callers: list[dict[str, Value]] = []  # the variables of the functions that are waiting for this one
        self.called_at = 0  # what the clock read when this one began
        self.calls: tuple[tuple[ast.AST, Function, Function], ...] = ()  # around this place: where, in what, of what
        self.held: list[Value] = []  # the lists that the `for` loops around this place are going through
        self.described: dict[str, dict[str, Any]] = {}  # what `metric(…)` says of each metric
        self.counts: dict[Node, Callable[[], None]] = {}  # for a count of dice, refuses its use as a yes or no
        self.lengths: set[Node] = set()  # of the lists that change in a loop, as `len` has given them
        self.ranked: dict[Node, tuple[list[Any], list[Number]]] = {}  # the dice that `neighbours.ranked` has made
        self.policies: Mapping[str, Any] = {}
        self.policy_names: set[str] = set()  # all that the policies mention, in small letters
        self.choosers: dict[str, set[bool]] = {}  # for each choice, whether the opponent makes it, wherever it is made
        self.only_opponents: frozenset[str] = frozenset()  # the choices that an earlier lowering never left the player
        self.opponent_plays_best = self.narrate = self.at_defaults = False
        self.by_place = self.has_few_places = False  # whether pools may be thrown for their `places`, and any has been
        self.depth = self.quiet = 0  # calls that a trace has gone into, and those that it has not
        self.naming = ""  # what the value that is being worked out will be called
        self.written_out: Container[ast.AST] = ()  # the loops in which an earlier lowering found no limit on a list
        self.sizes: Mapping[Any, Interval] = {}  # what an earlier lowering found of numbers that set a size
        self.sized: dict[Check, Any] = {}  # the checks on those numbers, each with its key in `sizes`
        self.doubts: list[OddsmithError] = []  # mistakes within a loop, which a wider shape may put right
        self._steps = 0  # that have not yet been counted as effort
        self.events = 0  # rolls, choices and ticks so far
        self.loops = 0  # around this place, not counting those that are written out
        self.splits = 0  # values around this place that are being followed one option at a time

    # Parameters.

    def parameter(self, name: str) -> Any:
        if name in self.inputs:
            return self.inputs[name]
        if name in self.fixed:
            return self.fixed[name]
        value = self.value_of(name)
        if (variable := self.open_as(name)) is None:
            self.fixed[name] = value
            return value
        self.inputs[name] = variable
        self._at_inputs.values[variable] = value
        self._open.add(variable)
        return variable

    def is_uniform(self, number: Number) -> bool:
        """Whether it is the same in all play."""
        return not isinstance(number, Node) or number.variables <= self._open

    def peek(self, number: Number) -> Any:
        """The present value of a uniform number, without coming to rely on it."""
        return self._at_inputs(number)

    def settled(self, number: Number) -> Any:
        """As a plain number if it is uniform; the program then serves only parameters that give it that value."""
        if isinstance(number, Node) and number.variables <= self._open:
            value = self.assumed[number] = self._at_inputs(number)
            return value
        return number

    def need_values(self) -> None:
        """For a size that may rest on the open parameters."""
        if self._open:
            raise NeedsValues

    def decided(self, test: Number) -> Any:
        """True or False if that follows from the tests on the way here, or from the parameters; otherwise the test."""
        return self.settled(self.facts.decided(test)) if isinstance(test, Node) else test

    # Errors.

    def spend(self, steps: int) -> None:
        """A step is a part of an expression or an item of a list, each time that one is followed."""
        self._steps += steps
        if self._steps > 100:  # in batches, as this is called so often
            spend(self._steps * EFFORT_OF_A_STEP)
            self._steps = 0

    def mistake(self, message: str) -> NoReturn:
        """For rules that can never work. If this is only one of the things that a name may hold, play may avoid it."""
        error = self.module.source.error(self.node, message)
        if not self.splits and not self.loops:
            raise error
        self.doubts += [] if self.splits else [error]
        self.fail(message)

    def fail(self, message: str) -> NoReturn:
        """For rules that go wrong if play comes here."""
        raise DeadEnd(self._check(True, message))

    def check(
        self,
        bad: Number,
        message: str,
        about: Number | None = None,
        kind: CheckKind = "error",
        showing: Mapping[str, Value] | None = None,
    ) -> None:
        """For rules that go wrong in the play where `bad` holds. The message shows the values that the line names."""
        if bad is False:
            return
        if (bad := self.decided(bad)) is True:
            raise DeadEnd(self._check(True, message, showing))
        if bad is not False and not any(
            isinstance(one, Check) and one.bad is bad and one.about is None for one in self.statements[-4:]
        ):
            made = self._check(bad, message, showing)
            self.statements.append(Check(bad, made.message, made.values, about, kind))

    def _check(self, bad: Number, message: str, showing: Mapping[str, Value] | None = None) -> Check:
        source, node = self.module.source, self.node
        shown = showable({**named_in(node, self.state.variables, self.state.contents), **(showing or {})})

        def text(values: Sequence[Any]) -> str:
            return str(source.error(node, with_values(message, shown, values)))

        return Check(bad, text, tuple(named.value for named in shown.values()))

    def limits(self, number: Number, what: str, most: int, plainly: int = 64) -> Interval:
        """Finite bounds on a number that sets a size. If those in sight are over `plainly` apart, interval analysis is
        asked for closer ones.
        """
        low, high = self.facts(number := self.settled(number))
        if high - low <= min(most, plainly):
            return low, high
        self.need_values()
        site = self.node, what
        found = self.sizes.get(site, (0, 1))
        low, high = max(low, found[0]), min(high, found[1])
        low = min(high, 0) if isinf(low) or high - low > most else low
        high = max(low, min(high, low + most))
        outside = any_of((above(low, number), above(number, high)))
        error = self.module.source.error(self.node, f"{what} must be from {low} to {high} here. Limit it with min().")
        check = Check(outside, lambda values: str(error), (number,), kind="size")
        self.statements.append(check)
        self.sized[check] = site
        return low, high

    def snapshot(self) -> "Context":
        """The names and lists as they are now, for work that is put off until someone asks for it."""
        kept = copy(self)
        kept.state, kept.callers = self.state.copy(), [dict(frame) for frame in self.callers]
        return kept

    def endless(self) -> NoReturn:
        """For what follows a loop that cannot end."""
        raise DeadEnd(Check(False, lambda values: ""), emitted=True)

    def choice_names(self, count: int) -> tuple[str, ...]:
        """What the choice that is being made is called."""
        names = self.function.uses.choices.get(self.node, ()) if isinstance(self.node, ast.Call) else ()
        return names if len(names) == count else ("choice", "their_choice")[:count]

    # The heap.

    def store(self, ref: Ref, contents: Any) -> None:
        if ref.frozen:
            self.mistake(f"This {ref.kind} is set at the top of the file, so play cannot change it. Change a copy.")
        self.check_size(len(contents), ref.kind)
        if not ref.has_fields:
            self.check_counts(contents)
        self.state.heap[ref] = contents

    def check_size(self, items: float, kind: str = "list") -> None:
        if items > MAX_ITEMS:
            self.mistake(f"A {kind} holds at most {MAX_ITEMS:,} items.")

    def check_counts(self, runs: Runs) -> None:
        if any(MAX_NUMBER < bounds_of(times)[1] < inf for _, times in runs):
            self.fail(f"This can hold more than {MAX_NUMBER:,} of one item.")

    def play(self, statement: Statement) -> None:
        """Adds a roll, a choice or a tick."""
        self.events += 1
        self.statements.append(statement)

    # Branches.

    def branch(self, test: Number, yes: Callable[[], Value], no: Callable[[], Value] = lambda: NOTHING) -> Value:
        """Follows both sides, or only one if the test is known."""
        if not isinstance(test := self.decided(test), Node):
            return yes() if test else no()
        forked = next(clock)
        return self.merge(test, forked, self.side(test, True, yes), self.side(test, False, no))

    def side(self, test: Node, holds: bool, run: Callable[[], Value]) -> Branch:
        self.spend(1 + (len(self.state.variables) + len(self.state.heap) + len(self.facts.tested)) // 16)
        return self.follow(Branch(self.state.copy(), self.facts.given(test, holds)), run)

    def follow(self, branch: Branch, run: Callable[[], Value]) -> Branch:
        """Runs something within a branch, which takes its value, its statements and its state. Nothing else changes."""
        before = self.state, self.facts, self.statements, self.module, self.node, self.splits, self.loops
        waiting = len(self.callers), len(self.held)
        self.state, self.facts, self.statements = branch.state, branch.facts, branch.statements
        try:
            branch.value = run()
        except DeadEnd as dead:
            branch.dead = dead
            branch.statements += [] if dead.emitted else [dead.check]
        branch.state = self.state
        self.state, self.facts, self.statements, self.module, self.node, self.splits, self.loops = before
        del self.callers[waiting[0] :], self.held[waiting[1] :]
        return branch

    def merge(self, test: Node, forked: int, a: Branch, b: Branch) -> Value:
        """Joins the two sides of a test, which parted when the clock read `forked`, and gives their value."""
        if not (a.statements or b.statements):
            pass
        elif all(isinstance(one, Check) and one not in self.sized for one in (*a.statements, *b.statements)):
            for holds, checks in ((test, a.statements), (negated(test), b.statements)):
                self.statements += [
                    replace(one, bad=all_of((holds, one.bad))) for one in checks if isinstance(one, Check)
                ]
        else:
            self.statements.append(If(test, tuple(a.statements), tuple(b.statements)))
        if a.dead and b.dead:
            raise DeadEnd(a.dead.check, emitted=True)
        if a.dead or b.dead:
            self.state = (b if a.dead else a).state
            return (b if a.dead else a).value
        self.state = _joined(test, forked, a, b)
        return join(test, a.value, b.value)

    def narrowed(self, value: Value) -> Value:
        """Without the options that the tests on the way here rule out, such as None after `if target:`."""
        if not isinstance(value, OneOf) or not self.facts.tested or None not in value.options:
            return value
        is_none = equal(value.tag, value.options.index(None))
        return among(value, lambda option: option is not None) if self.facts.decided(is_none) is False else value

    @contextmanager
    def going_through(self, runs: Runs) -> Iterator[None]:
        """Where numbers are mixed with other items, what cannot be done with one is an error only if it is there."""
        mixed = is_mixed(runs)
        self.splits += mixed
        yield
        self.splits -= mixed

    def each(self, value: Value, run: Callable[[Value], Value]) -> Value:
        """`run` for whichever thing the value is."""
        if not isinstance(value, OneOf):
            return run(value)
        tests = [(self.decided(test), option) for test, option in cases(value)]
        tests = [(test, option) for test, option in tests if test is not False] or tests[:1]
        self.spend(len(tests))

        def halving(some: list[tuple[Number, Value]]) -> Value:
            if len(some) == 1:
                return run(some[0][1])
            early, late = some[: len(some) // 2], some[len(some) // 2 :]
            return self.branch(any_of(test for test, _ in early), lambda: halving(early), lambda: halving(late))

        self.splits += len(tests) > 1
        result = halving(tests)
        self.splits -= len(tests) > 1
        return result


def _joined(test: Node, forked: int, yes: Branch, no: Branch) -> State:
    """The state after both sides of a test. It is made out of the first, which nothing else holds."""
    a, b = yes.state, no.state
    variables, others = a.variables, b.variables
    for name in variables | others:
        if (value := variables.get(name, UNSET)) is not (other := others.get(name, UNSET)):
            variables[name] = join(test, value, other)
    heap = b.heap | a.heap
    for ref in heap:
        # Anything younger than the test exists on only one side.
        if ref.born < forked and (ours := a.heap.get(ref, ref.initial)) is not (theirs := b.heap.get(ref, ref.initial)):
            if ref.is_ordered_list:
                ours, theirs = within(yes.facts, ours), within(no.facts, theirs)
                heap[ref] = capped(join_contents(test, ours, theirs), max(most_of(ours), most_of(theirs)))
            else:
                heap[ref] = join_contents(test, ours, theirs)
    a.heap = heap
    if a.stopped is not False or b.stopped is not False or a.broke is not b.broke or a.returned is not b.returned:
        a.returned, a.broke = select(test, a.returned, b.returned), select(test, a.broke, b.broke)
        a.stopped = select(test, a.stopped, b.stopped)
    if a.result is not b.result:
        a.result = join(test, a.result, b.result)
    return a


def plain_message(check: Check, peek: Callable[[Number], Any]) -> OddsmithError:
    """The error of a check that all play comes to."""
    values = [value if not isinstance(value := peek(one), Node) else float("nan") for one in check.values]
    return OddsmithError(check.message(values))
