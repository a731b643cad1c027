"""Carries only the sums that play reads of a hand or a deck, and draws as one the cards that it cannot tell apart.

A hand of which only the total is read becomes that total. A deck of 52 whose suits do not matter becomes 13 counts, or
10 if the court cards score alike. This is exact linear lumping. It begins with the sums that the rules read. Each sum
of a loop's counts needs the same sum of their next values, and each class of cards the sum of their weights, and so on
until nothing is new.
"""

from collections.abc import Iterator
from typing import Any

from sims.compiler.simplify.editing import Program, carrying, edited
from sims.compiler.simplify.rolls.pools import draws_of, pools_in, weights_of
from sims.compiler.simplify.state.linear_parts import Case, Form, LinearParts, Parts, Span, common_factor, primitive
from sims.engine.model.arithmetic.algebra import (
    all_of,
    conjuncts,
    equal,
    linear,
    lookup,
    negated,
    rebuilt,
    select,
    total,
    truth,
)
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of, by_age, kind_of, variables_in, variables_of
from sims.engine.model.blocks import read_in, reads
from sims.engine.model.program import Carried, Check, Choose, Hypergeometric, Loop, Pick, Roll, Statement


def lumped(program: Program) -> Program:
    if not _may_lump(program):
        return program
    reading = _Reading(program)
    counts = [one for one in reading.counts if len(one.span.forms) < len(one.carried)]
    draws = [one for one in reading.draws if len(one.classes()) < len(one.weights)]
    if not counts and not any(isinstance(weight, Node) for one in draws for weight in one.weights):
        return program
    return _Lumping(reading, counts, draws).program() or program


def _may_lump(program: Program) -> bool:
    """A quick test: whether cards are drawn, or two counts are added up that nothing compares alone."""
    for one in program.statements:
        if type(one) is Pick and sum(isinstance(weight, Node) for weight in one.weights) > 2:
            return True
    counts = {one.variable for loop in program.loops for one in loop.carried if one.variable.kind == "i"}
    if len(counts) < 2:
        return False
    choices = tuple(one for one in program.statements if type(one) is Choose)
    counts -= variables_in(read_in(choices))  # what can be chosen is told apart
    alone = (node for node in program.nodes if node.op not in ("sum", "select"))
    counts.difference_update(part for node in alone for part in node.parts if part.bounds != (0, 1))
    return any(node.op == "sum" and len(counts.intersection(node.parts)) > 1 for node in program.nodes)


class _Counts:
    """The whole numbers that one loop carries, and the `span` of the sums that are read of them."""

    def __init__(self, loop: Loop) -> None:
        self.loop, self.span = loop, Span()
        self.carried = {one.variable: one for one in loop.carried if one.variable.kind == "i"}

    def terms(self, form: Form, end: str) -> Iterator[tuple[int, Number]]:
        """A sum of counts, with each count's "first" or "next" value in its place, as (factor, number) pairs."""
        return ((factor, getattr(self.carried[count], end)) for count, factor in form.items())

    def basis(self) -> Span:
        """The same span. As far as can be, it has one form for each set of counts that are always read together."""
        together: dict[tuple[Any, ...], Form] = {}
        for count in self.carried:
            if column := {at: form[count] for at, form in enumerate(self.span.forms) if count in form}:
                together.setdefault(tuple(primitive(column).items()), {})[count] = common_factor(column)
        basis = Span()
        for form in map(primitive, [*together.values(), *self.span.forms]):
            if self.span.shares(form) is not None:
                basis.add(form)
        return basis


class _Draw:
    """A pick, or the draws that deal one hand. Cards have the same label until something has told them apart."""

    def __init__(self, statements: list[Any]) -> None:
        self.statements, first = statements, statements[0]
        if isinstance(first, Pick):
            places = range(first.output.low, first.output.high + 1)
            self.cards: list[Any] = [(first.output, place) for place in places]
            self.weights = [first.weights[place] for place in places]
        else:  # the last card of a deal has what the others leave, and no variable
            self.cards, self.weights = [*(one.outputs[0] for one in statements), object()], weights_of(statements)
        self._labels = [0] * len(self.cards)
        self.noted: set[tuple[int, ...]] = set()  # the classes whose weights have been read

    def tell_apart(self, form: Form) -> None:
        labels: dict[Any, int] = {}
        pairs = zip(self._labels, self.cards, strict=True)
        self._labels = [labels.setdefault((label, form.get(card, 0)), len(labels)) for label, card in pairs]

    def classes(self) -> list[tuple[int, ...]]:
        """The cards that nothing has told apart, as groups of places. The group of the last card comes last."""
        found: dict[int, list[int]] = {}
        for place, label in enumerate(self._labels):
            found.setdefault(label, []).append(place)
        return sorted(map(tuple, found.values()), key=lambda places: len(self.cards) - 1 in places)

    def terms(self, places: tuple[int, ...]) -> Iterator[tuple[int, Number]]:
        return ((1, self.weights[place]) for place in places)


class _Reading:
    """Finds which sums of counts play reads, and which cards it tells apart.

    `nodes` are those whose own values are needed, and not just as a part of some sum.
    """

    def __init__(self, program: Program) -> None:
        self.program, self.nodes = program, set[Node]()
        picks: list[list[Any]] = [[one] for one in program.statements if type(one) is Pick]
        deals = [pool for pool in pools_in(program) if isinstance(pool[0].table, Hypergeometric)]
        self.counts = list(map(_Counts, program.loops))
        self.draws = [one for one in map(_Draw, [*picks, *deals]) if "f" not in map(kind_of, one.weights)]
        self.owners: dict[Any, _Counts | _Draw] = {card: one for one in self.draws for card in one.cards}
        self.owners |= {count: one for one in self.counts for count in one.carried}
        counts = frozenset(term for term in self.owners if isinstance(term, Var))
        places = frozenset(term[0] for term in self.owners if isinstance(term, tuple))
        self.parts = LinearParts(program.nodes, counts, places)
        self._waiting: list[Parts] = []
        self._read(self._roots())
        while unread := [(one, some) for one in self.draws for some in one.classes() if some not in one.noted]:
            for draw, some in unread:
                draw.noted.add(some)
                self._waiting.append(self.parts.sum(draw.terms(some)))
            self._read([])

    def _roots(self) -> list[Any]:
        """All that is read, but for the weights of those draws and the values that those counts are given."""
        drawing = {statement for one in self.draws for statement in one.statements}
        roots: list[Any] = [*self.program.results.values()]
        roots += [first.keys[-1] for one in self.draws if isinstance(first := one.statements[0], Roll)]
        for one in self.program.statements:
            if type(one) is Loop:
                others = (carried for carried in one.carried if carried.variable not in self.owners)
                roots += one.again, one.invariant, *(end for other in others for end in (other.first, other.next))
            elif one not in drawing:
                roots += *reads(one), one.about if type(one) is Check else None
        return roots

    def _read(self, numbers: list[Any]) -> None:
        while numbers or self._waiting:
            if not numbers:
                numbers += self._note(self._waiting.pop())
            elif isinstance(node := numbers.pop(), Node) and node not in self.nodes:
                self.nodes.add(node)
                if self.is_taken_apart(node):
                    self._waiting.append(self.parts(node))
                elif not self.parts.unknowns.isdisjoint(node.variables):
                    numbers += node.parts

    def is_taken_apart(self, node: Node) -> bool:
        """A test that is read as a test needs only its own arguments."""
        return node in self.parts and (node.kind == "i" or node in self.parts.tabulated)

    def _note(self, parts: Parts) -> Iterator[Node]:
        """Notes the sums of counts and of cards in an expression. Gives its tests and other terms, to be read next."""
        for case, form in parts.items():
            yield from (test for test, _ in case)
            for owner, own in self.by_owner(form).items():
                if owner is None:
                    yield from own
                elif isinstance(owner, _Draw):
                    owner.tell_apart(own)
                elif owner.span.add(own):
                    self._waiting += (self.parts.sum(owner.terms(own, end)) for end in ("first", "next"))

    def by_owner(self, form: Form) -> dict[_Counts | _Draw | None, Form]:
        found: dict[_Counts | _Draw | None, Form] = {}
        for term, factor in form.items():
            found.setdefault(self.owners.get(term), {})[term] = factor
        return found


class _Lumping:
    """Writes the program again: these loops carry only the sums that are read, and these draws give only a class."""

    def __init__(self, reading: _Reading, counts: list[_Counts], draws: list[_Draw]) -> None:
        self.reading, self._is_whole = reading, True
        self._bases = {one: one.basis() for one in counts}
        self._sums = {one: list(map(_sum_variable, basis.forms)) for one, basis in self._bases.items()}
        self._drawn = {one: _class_variables(one) for one in draws}
        gone = [term for term, owner in reading.owners.items() if owner in self._bases or owner in self._drawn]
        self._gone = frozenset(term[0] if isinstance(term, tuple) else term for term in gone)
        self._new: dict[Any, Any] = {}
        for node in sorted(reading.nodes, key=by_age):
            if self._gone.isdisjoint(node.variables):
                continue
            if reading.is_taken_apart(node):
                value = self._written(reading.parts(node))
                self._new[node] = truth(value) if node.kind == "b" else value
            else:
                self._new[node] = rebuilt(node, tuple(map(self._now, node.args)))

    def program(self) -> Program | None:
        """None if some sum that is read is not a whole-number combination of the new variables."""
        changes: dict[Statement, list[Statement]] = {}
        for draw in self.reading.draws:
            changes |= self._draws(draw)
        carried = {one.loop.carried[0]: self._carried(one) for one in self.reading.counts if one.carried}

        def edit(one: Statement) -> list[Statement]:
            if isinstance(one, Loop) and one.carried and one.carried[0] in carried:
                return [carrying(one, carried[one.carried[0]])]
            return changes.get(one, [one])

        program = self.reading.program
        return program.rewritten(self._now, edited(program.body, edit)) if self._is_whole else None

    def _now(self, number: Number) -> Any:
        return self._new.get(number, number) if isinstance(number, Node) else number

    def _sum(self, terms: Iterator[tuple[int, Number]]) -> Any:
        listed = list(terms)
        if any(not self._gone.isdisjoint(variables_of(number)) for _, number in listed):
            return self._written(self.reading.parts.sum(listed))
        return linear(listed)

    def _written(self, parts: Parts) -> Any:
        """Cases that are the two sides of one test are joined again, so that each side is worked out only once."""
        failed = sorted({test for case in parts for test, holds in case if not holds}, key=by_age)
        sides = [_sides(parts, test) for test in failed]
        if both := [(test, yes, no) for test, (yes, no) in zip(failed, sides, strict=True) if yes]:
            test, yes, no = max(both, key=lambda one: len(one[1]) + len(one[2]))
            then, otherwise = (self._written({left: parts[case] for case, left in side.items()}) for side in (yes, no))
            rest = {case: form for case, form in parts.items() if case not in yes and case not in no}
            return total([select(self._now(test), then, otherwise), self._written(rest)])
        cases = []
        for case, form in parts.items():
            tests = (self._now(test) if holds else negated(self._now(test)) for test, holds in case)
            value = total(self._part(owner, own) for owner, own in self.reading.by_owner(form).items())
            cases.append(select(all_of(tests), value, 0))
        return total(cases)

    def _part(self, owner: _Counts | _Draw | None, form: Form) -> Any:
        """A sum of one loop's counts, of one draw's cards or of other terms, written with the new variables."""
        if isinstance(owner, _Counts) and owner in self._bases:
            shares = self._bases[owner].shares(form)
            assert shares is not None
            self._is_whole &= all(share % 1 == 0 for share in shares.values())
            return linear((int(share), self._sums[owner][at]) for at, share in shares.items())
        if isinstance(owner, _Draw) and owner in self._drawn:
            factors, variables = [form.get(owner.cards[some[0]], 0) for some in owner.classes()], self._drawn[owner]
            is_pick = isinstance(owner.statements[0], Pick)
            return _by_place(variables[0], factors) if is_pick else linear(zip(factors, variables, strict=False))
        if isinstance(owner, _Draw) and isinstance(pick := owner.statements[0], Pick):
            return _by_place(pick.output, [form.get((pick.output, place), 0) for place in range(pick.output.high + 1)])
        return linear((factor, 1 if term is None else self._now(term)) for term, factor in form.items())

    def _carried(self, counts: _Counts) -> list[Carried]:
        forms = self._bases[counts].forms if counts in self._bases else [{count: 1} for count in counts.carried]
        new = [
            Carried(variable, *(self._sum(counts.terms(form, end)) for end in ("first", "next")))
            for variable, form in zip(self._sums.get(counts, counts.carried), forms, strict=True)
        ]
        others = (one for one in counts.loop.carried if one.variable not in counts.carried)
        return sorted([*others, *new], key=lambda one: one.variable.serial)

    def _draws(self, draw: _Draw) -> dict[Statement, list[Statement]]:
        first = draw.statements[0]
        if draw not in self._drawn and self._gone.isdisjoint(variables_in(read_in(tuple(draw.statements)))):
            return {}
        weights = [self._sum(draw.terms(some)) for some in draw.classes()]
        if isinstance(first, Pick):
            output = self._drawn.get(draw, [first.output])[0]
            return {first: [Pick(output, (*[0] * output.low, *weights))]}
        counts = self._drawn.get(draw, draw.cards[:-1])
        new = draws_of(counts, weights, self._now(first.keys[-1]), draw.statements)
        return {one: [*new] if one is first else [] for one in draw.statements}


def _sides(parts: Parts, test: Node) -> tuple[dict[Case, Case], dict[Case, Case]]:
    """The cases in which a test holds, and those in which it fails, each with what else it asks for."""
    holds, fails = frozenset((one, True) for one in conjuncts(test)), frozenset([(test, False)])
    yes = {case: case - holds for case in parts if holds <= case and not fails <= case}
    return yes, {case: case - fails for case in parts if fails <= case}


def _by_place(pick: Var, entries: list[Any]) -> Any:
    """The entry at the place that is picked. If all but one are equal it is a test, which other sums can share."""
    usual = max(entries, key=entries.count)
    if len(places := [place for place, entry in enumerate(entries) if entry != usual]) == 1:
        return linear([(entries[places[0]] - usual, equal(pick, places[0]))], usual)
    return lookup(pick, entries)


def _sum_variable(form: Form) -> Var:
    """What a loop carries in place of a sum of its counts."""
    first = next(iter(form))
    if form == {first: 1}:
        return first
    meaning = linear((factor, count) for count, factor in form.items())
    return Var(first.name, "i", bounds_of(meaning), meaning)


def _class_variables(draw: _Draw) -> list[Var]:
    """Of a pick, the class that it falls in. Of a deal, how many it has of each class but the last."""
    first, classes = draw.statements[0], draw.classes()
    if isinstance(first, Pick):
        return [Var(first.output.name, "i", (0, len(classes) - 1))]
    most = max(bounds_of(first.keys[-1])[1], 0)
    sums = (total(draw.cards[place] for place in places) for places in classes[:-1])
    return [Var(first.outputs[0].name, "i", (0, min(most, bounds_of(one)[1])), one) for one in sums]
