"""Divides some rolls that stand together into groups, and says which of those are worth a table."""

from collections.abc import Iterable, Sequence
from math import inf, prod
from typing import NamedTuple

from sims.compiler.simplify.editing import count_rolls
from sims.compiler.simplify.rolls.pools import is_one_pool
from sims.engine.model.arithmetic.nodes import Node, Number, Var, by_age, in_order, variables_in
from sims.engine.model.arithmetic.rewriting import Split
from sims.engine.model.blocks import has_any, read_in, set_in, walk
from sims.engine.model.program import Block, If, Loop

MAX_OUTCOMES = 20_000  # that a table with several outputs might have; past this, one roll at a time is safer
MAX_ROWS = 500_000  # of a wide one, for all the values of its keys
MAX_ACROSS = 400  # outcomes of a table that takes in tests of the state
MAX_HALFWAY = 1e8  # by a count that takes no heed of what cannot happen together
MAX_JOINED = 16  # outcomes of independent rolls that are thrown as one


class Group(NamedTuple):
    """Statements, and the `outputs` that the rest of play reads of them."""

    members: Block
    outputs: list[Node]
    own: frozenset[Var]  # that they set

    def is_worth_a_table(self, keys: Iterable[Node], across: bool) -> bool:
        """One that goes `across` takes in branches that test the state, and loops that go through what was rolled."""
        members, outputs, own = self
        if not outputs or (len(members) == 1 and not isinstance(members[0], If) and own <= set(outputs)):
            return False
        if across:  # only where the states between the rolls would have to remember dice
            rolls = count_rolls(walk(members))
            if has_any(members, Loop):
                return rolls > 0
            return rolls > 1 and self._ways(outputs) <= min(self._ways(own) / 2, MAX_ACROSS)
        if len(own) == 1 or self._rests_on_one_number() or self._sums_up_a_pool():
            return True
        if MAX_ACROSS < self._ways(own) <= self._ways(outputs):  # none may merge, so each key would list them all
            read = variables_in(read_in(members))
            parts = prod(key.high - key.low + 1.0 for key in keys if key.variables <= read)
            return self._ways(own) <= min(MAX_OUTCOMES, MAX_ROWS / parts)
        return self.outcomes <= MAX_OUTCOMES

    def is_unwieldy(self) -> bool:
        """Whether the rolls so far could stand in too many ways halfway through, as a league's matches can."""
        if len(self.members) < 4 or self._ways(self.own) <= MAX_HALFWAY or is_one_pool(walk(self.members)):
            return False
        later = self.members[len(self.members) // 2 :]
        to_come = set_in(later)
        read = [*read_in(later), *self.outputs]
        halfway = Split(
            read, lambda node: to_come.isdisjoint(node.variables), lambda node: not self.own & node.variables
        )
        return min(self._ways(halfway.values), self._ways(variables_in(halfway.values))) > MAX_HALFWAY

    @property
    def outcomes(self) -> float:
        """At most how many its table has for one value of the keys."""
        return min(self._ways(self.outputs), self._ways(self.own))

    @property
    def has_fixed_odds(self) -> bool:
        return bool(self.outputs) and variables_in(read_in(self.members)) <= self.own

    def _ways(self, nodes: Iterable[Node]) -> float:
        return prod(map(self._values, nodes), start=1.0)  # in whole numbers it could pass the largest float

    def _values(self, node: Node) -> float:
        if self.own.isdisjoint(node.variables):
            return 1
        if node.op == "sum" and node.kind == "i":
            terms = zip(node.data[0], node.args, strict=True)
            return 1 + sum(abs(factor) * (term.high - term.low) for factor, term in terms if self._values(term) > 1)
        return len(set(node.data)) if node.op == "lookup" else inf if node.kind == "f" else node.high - node.low + 1

    def _rests_on_one_number(self) -> bool:
        """Whether all outputs are worked out from one number, as both sides' wounds are from a contest's margin."""
        needed = set(self.outputs)
        for node in reversed(in_order(needed)) if len(needed) > 1 else ():
            if node in needed and node.parts:
                needed.remove(node)
                needed.update(part for part in node.parts if not self.own.isdisjoint(part.variables))
                if len(needed) == 1:
                    break
        return len(needed) == 1

    def _sums_up_a_pool(self) -> bool:
        """Whether a pool of unknown size is read as a few numbers, such as its score and the dice that it used up."""
        statements, numbers = walk(self.members), sum(one.kind != "b" for one in self.outputs)
        return self._ways(self.own) == inf and is_one_pool(statements) and numbers < count_rolls(statements) - 1


def groups_in(statements: Block, outputs: list[Node], drawn: frozenset[Var], later: Sequence[Number]) -> list[Group]:
    """Independent groups, after one of the statements that involve no roll. `later` is all that reads the rolls."""
    ties = [set_in((one,)) | variables_in(read_in((one,))) & drawn for one in statements]
    apart: list[frozenset[Var]] = []
    for tied in [*ties, *(output.variables & drawn for output in outputs)]:
        joined = tied.union(*(own for own in apart if own & tied))
        apart = [own for own in apart if not own & tied] + [joined] * bool(joined)

    def group(own: frozenset[Var]) -> Group:
        members = tuple(one for one, tied in zip(statements, ties, strict=True) if tied & own or tied == own)
        return Group(members, [one for one in outputs if one.variables & own], own)

    groups: list[Group] = []
    for one in map(group, sorted(apart, key=lambda own: min(map(by_age, own)))):
        if groups and _only_waits_for(groups[-1], one, later):
            one = group(groups.pop().own | one.own)
        groups.append(one)
    return [group(frozenset()), *groups]


def _only_waits_for(first: Group, second: Group, later: Sequence[Number]) -> bool:
    """Whether the states between two small rolls would have to remember all of the first, as a way and a distance."""
    if not (first.has_fixed_odds and second.has_fixed_odds and first.outcomes * second.outcomes <= MAX_JOINED):
        return False
    between = Split(later, lambda node: not second.own & node.variables, lambda node: not first.own & node.variables)
    return set(first.outputs) <= set(between.values)
