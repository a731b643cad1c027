"""Finds the tallies: numbers that only add up and that play never reads, which can stay out of the state.

Such a variable is its first value plus the sum of what each round adds. Where a result is linear in that sum, the sum
becomes a `Gain` in the loop. The variable itself stays for anything else that reads it, and is otherwise pruned.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from sims.compiler.simplify.editing import Program, edited, unused_name, with_blocks
from sims.compiler.simplify.liveness import liveness_of
from sims.engine.model.arithmetic.algebra import (
    add,
    divide,
    from_terms,
    linear,
    multiply,
    rebuilt,
    select,
    subtract,
    terms_of,
    total,
)
from sims.engine.model.arithmetic.nodes import (
    Node,
    Number,
    Var,
    bounds_of,
    by_age,
    in_order,
    same,
    variables_in,
    variables_of,
)
from sims.engine.model.arithmetic.rewriting import Substitution, assuming
from sims.engine.model.blocks import has_any, reads, set_in, sets, walk
from sims.engine.model.procedure import STEPS
from sims.engine.model.program import Block, Carried, Check, Choose, Gain, Loop, Statement


@dataclass(eq=False)
class _Nest:
    """A loop among the others."""

    loop: Loop
    around: "_Nest | None"
    before: frozenset[Var]  # all that is set before it begins
    order: int = 0  # in which loops end

    def is_within(self, other: "_Nest") -> bool:
        return self is other or (self.around is not None and self.around.is_within(other))


@dataclass(eq=False)
class _Sum:
    """All that a loop adds to a variable."""

    nest: _Nest
    carried: Carried
    change: Number  # in one round
    total: Var


def _nests_of(program: Program) -> list[_Nest]:
    """In the order in which they end."""
    found: dict[Loop, _Nest] = {}
    ends: dict[Loop, tuple[int, int]] = {}
    before = set(program.inputs)
    for at, one in enumerate(program.statements if program.loops else ()):
        if type(one) is Loop:
            around = program.places[one].loops if found else ()
            found[one] = _Nest(one, found[around[-1]] if around else None, frozenset(before))
            ends[one] = at + len(walk(one.body)), -at
        before.update(sets(one))
    ordered = sorted(found.values(), key=lambda nest: ends[nest.loop])
    for order, nest in enumerate(ordered):
        nest.order = order
    return ordered


def coefficient(number: Number, variable: Var) -> Any:
    """What an expression gains for each 1 in a variable, or None if it is not linear in that."""
    if variable not in variables_of(number):
        return 0
    found: dict[Any, Any] = {variable: 1}
    for node in in_order([number]):
        if node is variable or variable not in node.variables:
            continue
        parts = [found.get(arg, 0) if isinstance(arg, Node) else 0 for arg in node.args]
        free = [variable not in variables_of(arg) for arg in node.args]
        if any(part is None for part in parts):
            found[node] = None
        elif node.op == "sum":
            found[node] = linear(zip(node.data[0], parts, strict=True))
        elif node.op == "select" and free[0]:
            found[node] = select(node.args[0], parts[1], parts[2])
        elif node.op == "mul" and any(free):
            found[node] = multiply(node.args[0], parts[1]) if free[0] else multiply(parts[0], node.args[1])
        else:
            found[node] = None
    return found[number]


class Tallies:
    """Call `read` for each result, and then take the `program`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.variables: dict[str, Var] = {}
        self._named: dict[Any, Var] = {}
        self._gains: dict[Loop | None, list[Gain]] = {}
        self._by_variable: dict[Var, _Sum] = {}
        self._by_total: dict[Var, _Sum] = {}
        self._nests = _nests_of(program)
        self._early = self._idle = frozenset[Var]()
        if program.kinds.isdisjoint((Loop, Choose)):
            return
        others = [one for one in program.statements if type(one) is not Loop]
        steering = [node for one in others for node in ((one.bad,) if type(one) is Check else reads(one))]
        self._steers = liveness_of(program).also(steering).variables
        for nest in self._nests:
            for carried in nest.loop.carried:
                if carried.variable not in self._steers and carried.variable.kind != "b":
                    self._consider(nest, carried)
        # What is rolled before the last long part of play, only to be added at the end, would multiply its states.
        long = [at for at, one in enumerate(program.body) if has_any((one,), Loop, Choose)]
        self._early = set_in(program.body[: long[-1]]) | program.inputs
        carried_anywhere = {one.variable for nest in self._nests for one in nest.loop.carried}
        self._idle = self._early - self._steers - program.inputs - carried_anywhere

    def _consider(self, nest: _Nest, carried: Carried) -> None:
        following = self._with_totals(carried.next, nest)
        rate = coefficient(following, carried.variable)
        if rate is not None and same(rate, 1):
            change = Substitution({carried.variable: 0})(following)
            if any(
                one.nest is nest and carried.variable in variables_of(one.change) for one in self._by_total.values()
            ):
                return  # another sum reads it, so it stays in the state
            found = _Sum(nest, carried, change, Var(carried.variable.name, carried.variable.kind))
            self._by_variable[carried.variable] = self._by_total[found.total] = found

    def _with_totals(self, number: Number, nest: _Nest | None) -> Any:
        """With the variables of the loops that are over, as seen from within a loop, written by their totals."""
        while over := [
            one
            for variable in variables_of(number)
            if (one := self._by_variable.get(variable)) and not (nest and nest.is_within(one.nest))
        ]:
            last = max(over, key=lambda one: (one.nest.order, one.total.serial))
            # After its loop, a variable is as it was at the start of the last round.
            value = subtract(add(last.carried.first, last.total), last.change)
            number = Substitution({last.carried.variable: value})(number)
        return number

    def _totals_in(self, number: Number) -> list[_Sum]:
        found = [self._by_total[variable] for variable in variables_of(number) if variable in self._by_total]
        return sorted(found, key=lambda one: (one.nest.order, one.total.serial), reverse=True)

    def _rate(self, number: Number, found: _Sum) -> Any:
        """The coefficient of a total, wherever its loop is played. None unless that is known before the loop."""
        rate = coefficient(number, found.total)
        for test, outcome in self._program.places[found.nest.loop].tests if isinstance(rate, Node) else ():
            rate = assuming(test, outcome)(rate)
        return rate if rate is not None and variables_of(rate) <= found.nest.before else None

    def _drained(self, number: Number, nest: _Nest | None, tally: str | None) -> Any:
        """Without totals: those of the loops just inside this one go to the tally if they can; the rest are undone."""
        while totals := self._totals_in(number):
            found = totals[0]
            rate, value = self._rate(number, found), 0
            if tally and rate is not None and found.nest.around is nest:
                self._gain(tally, found, rate)
            elif rate is None or not same(rate, 0):
                value = add(subtract(found.carried.variable, found.carried.first), found.change)
            number = Substitution({found.total: value})(number)
        return number

    def _gain(self, tally: str, found: _Sum, rate: Number) -> None:
        amount = self._drained(multiply(rate, found.change), found.nest, tally)
        if not same(amount, 0):
            self._gains.setdefault(found.nest.loop, []).append(Gain(tally, amount))

    def read(self, number: Number, name: str, only_sums: bool = False) -> Any:
        """An expression in terms of the tallies. With `only_sums`, it is a sum of tallies and of what reads none."""
        number = self._with_totals(number, None)
        return self._read(self._without_quotients(number) if only_sums else number, name, only_sums, {})

    def _without_quotients(self, number: Number) -> Any:
        """With `hours / pace` as `hours * (1 / pace)` if `pace` is a parameter, which shows the rate of the hours."""
        rewrite = Substitution()
        for node in in_order([number]):
            if node.op == "div" and variables_of(node.args[1]) <= self._program.inputs:
                rewrite.values[node] = multiply(rewrite(node.args[0]), divide(1, node.args[1]))
        return rewrite(number)

    def _read(self, number: Number, name: str, only_sums: bool, done: dict[Node, Any]) -> Any:
        if not isinstance(number, Node) or not (self._totals_in(number) or self._idle & number.variables):
            return number
        if number not in done:
            outermost = [one for one in self._totals_in(number) if one.nest.around is None]
            rates = {one: self._rate(number, one) for one in outermost}
            # A sum has no other way to take a rate that is a parameter, as in `won - cost * days`.
            fixed = self._program.inputs if only_sums else frozenset()
            usable = {one: rate for one, rate in rates.items() if rate is not None and variables_of(rate) <= fixed}
            if number.kind != "b" and (only_sums or len(usable) == len(rates)):
                done[number] = self._as_tally(number, usable, name)
            elif only_sums or not rates:
                done[number] = self._drained(number, None, None)
            else:
                done[number] = rebuilt(number, [self._read(arg, name, False, done) for arg in number.args])
        return done[number]

    def _as_tally(self, number: Node, rates: dict[_Sum, Any], name: str) -> Any:
        rest = self._drained(Substitution({one.total: 0 for one in rates})(number), None, None)
        terms, constant = terms_of(rest)
        early = {
            term: terms.pop(term)
            for term in list(terms)
            if term.variables <= self._early and term.variables & self._idle
        }
        rates = {one: rate for one, rate in rates.items() if not same(rate, 0)}
        if not rates and not early:
            return rest
        is_alone = len(rates) == 1 and not early and not variables_in(rates.values())
        scale, shares = (next(iter(rates.values())), dict.fromkeys(rates, 1)) if is_alone else (1, rates)
        key = frozenset(shares.items()), from_terms(early)
        if key not in self._named:
            first = min([one.total for one in rates] or variables_in(early), key=by_age).name
            # The sampler takes it that a tally called `steps` never falls.
            rises = is_alone and all(bounds_of(one.change)[0] >= 0 for one in rates)
            tally = unused_name((first, name), self.variables if rises else {*self.variables, STEPS})
            for one, share in shares.items():
                self._gain(tally, one, share)
            self._gains.setdefault(None, []).extend([Gain(tally, key[1])] if early else [])
            amounts = [gain.amount for gains in self._gains.values() for gain in gains if gain.tally == tally]
            whole = all(not isinstance(amount, float) and getattr(amount, "kind", "") != "f" for amount in amounts)
            self._named[key] = self.variables[tally] = Var(tally, "i" if whole else "f")
        return total([multiply(scale, self._named[key]), from_terms(terms, constant)])

    @property
    def body(self) -> Block:
        def with_gains(statement: Statement) -> list[Statement]:
            if not isinstance(statement, Loop) or statement not in self._gains:
                return [statement]
            body = *edited(statement.body, with_gains), *self._gains[statement]
            return [Loop(statement.carried, body, statement.again, statement.invariant)]

        body = edited(self._program.body, with_gains) if self._gains else self._program.body
        return *body, *self._gains.get(None, ())


def with_early_gains(block: Block, fewest: int = 0) -> Block:
    """With each part of a gain made as soon as it is known, so that it is not remembered until the end of the round.

    A block stays as it is unless at least the `fewest` tallies gain in several parts there.
    """
    whole = [with_blocks(one, partial(with_early_gains, fewest=fewest)) for one in block]
    rest = [one for one in whole if not isinstance(one, Gain)]
    if len(block) - len(rest) < max(fewest, 1):
        return tuple(whole)
    known_after = {variable: at for at, one in enumerate(rest, 1) for variable in set_in((one,))}
    parts: dict[tuple[int, str], list[Number]] = {}
    for gain in (one for one in block if isinstance(one, Gain)):
        terms, constant = terms_of(gain.amount)
        places = [max(known_after.get(variable, 0) for variable in term.variables) for term in terms]
        for at, (term, factor) in zip(places, terms.items(), strict=True):
            parts.setdefault((at, gain.tally), []).append(multiply(factor, term))
        parts.setdefault((max(places, default=len(rest)), gain.tally), []).append(constant)
    if sum(count > 1 for count in Counter(tally for _, tally in parts).values()) < fewest:
        return tuple(whole)
    result: list[Statement] = []
    for at in range(len(rest) + 1):
        result += [Gain(tally, total(amounts)) for (place, tally), amounts in parts.items() if place == at]
        result += rest[at : at + 1]
    return tuple(result)
