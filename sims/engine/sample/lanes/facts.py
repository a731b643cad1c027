"""What a model shows before any bounds are assumed: what a trial keeps, and quicker forms of some expressions."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import inf
from operator import eq, ge
from typing import Any

from sims.engine.model.arithmetic.algebra import from_terms, subtract, terms_of
from sims.engine.model.arithmetic.nodes import (
    Kind,
    Node,
    Number,
    Var,
    bounds_of,
    in_order,
    kind_of,
    make,
    variables_of,
)
from sims.engine.model.blocks import reads, tally_kinds, walk
from sims.engine.model.program import Gain, Loop, Model, Pick, Track
from sims.engine.sample.lanes.values import type_for
from sims.engine.sample.marks import marks, size_if_fixed
from sims.engine.sample.memories import ROUNDS, TICKS, last

# A variable that can rise is given room for about a whole byte, if it is one of so few. Sums of many need them smaller.
ROOMY, FEW_VARIABLES = 100, 6


class ModelFacts:
    """What is true of a model whatever bounds are assumed.

    Its memories are what a trial keeps but never reads: tallies, its rounds and ticks, and the last tracked values.
    """

    def __init__(self, model: Model) -> None:
        self.model, statements = model, list(walk(model.body))
        self.kinds: dict[str, Kind] = {ROUNDS: "i", **tally_kinds(model)}
        sizes: dict[str, Any] = Counter({ROUNDS: 1})
        for statement in statements:
            if isinstance(statement, Gain):
                sizes[statement.tally] += max(map(abs, bounds_of(statement.amount)))
            for name, named in statement.values.items() if isinstance(statement, Track) else ():
                self.kinds[last(name)] = max(self.kinds.get(last(name), "b"), kind_of(named.value), key="bif".index)
                sizes[last(name)] = inf
            if isinstance(statement, Track):
                self.kinds[TICKS], sizes[TICKS] = "i", sizes[TICKS] + 1
        self._sizes, self._statements = sizes, len(statements)

        roots = [*(node for statement in statements for node in reads(statement)), *model.ends.values()]
        nodes = in_order(roots)
        picks = [one for one in statements if isinstance(one, Pick) and any(map(variables_of, one.weights))]
        # A pick is quickest while its weights, such as a deck's cards of each kind, add up to a byte. Each may have
        # grown by one at each pick before it.
        self.small_count = 127 // max([len(one.weights) for one in picks], default=1) - max(len(picks) - 1, 0)
        self.marks = marks(nodes)
        # How high each variable of a loop is first guessed to go. A wrong guess costs a new program.
        self.heights = dict(self.marks)
        for loop in (one for one in statements if isinstance(one, Loop)):
            for one in loop.carried:
                if one.variable.high == inf and bounds_of(subtract(one.next, one.variable))[1] > 0:
                    first, is_roomy = int(size_if_fixed(one.first)), len(loop.carried) <= FEW_VARIABLES
                    height = max(ROOMY, 2 * first) if is_roomy else first + 1
                    self.heights[one.variable] = max(self.marks.get(one.variable, 0), height)
        self.carried = frozenset(one.variable for loop in statements if isinstance(loop, Loop) for one in loop.carried)

    def read_after(self, loop: Loop) -> list[Number]:
        """All that is read outside a loop."""
        inside = {loop, *walk(loop.body)}
        outside = (one for one in walk(self.model.body) if one not in inside)
        return [*(node for one in outside for node in reads(one)), *self.model.ends.values()]

    def types(self, horizon: int) -> dict[str, str]:
        """Of the memories, in trials of up to so many rounds."""
        rounds = horizon + self._statements
        return {name: type_for(kind, 0, max(self._sizes[name], 1) * rounds) for name, kind in self.kinds.items()}


def in_next_values(node: Node, nexts: Mapping[Var, Node], carried: frozenset[Var]) -> Node:
    """The same sum, in which no term is one of some variables of a loop, if that can be done.

    One that is only added to is its next value less what was added, which often cancels. The others become one term.
    What was added must not be `carried` by any loop, since its register may have moved on too.
    """
    terms, plus = defaultdict(int, zip(node.args, node.data[0], strict=True)), node.data[1]
    others = {}
    for variable in [term for term in terms if term in nexts]:
        factor, following = terms.pop(variable), nexts[variable]
        added, constant = terms_of(subtract(following, variable))
        if following.op == "sum" and variable in terms_of(following)[0] and carried.isdisjoint(added):
            terms[following], plus = terms[following] + factor, plus - factor * constant
            for term, rate in added.items():
                terms[term] -= factor * rate
        else:
            others[variable] = factor
    part = from_terms(others, 0)
    if isinstance(part, Node):
        terms[part] += 1
    kept = {term: factor for term, factor in terms.items() if factor}
    found = make("sum", tuple(kept), "i", (tuple(kept.values()), plus)) if kept else None
    return found if isinstance(found, Node) and isinstance(part, Node) == bool(others) else node


def without_cancelling(node: Node) -> Node:
    """A sum without those tests of one variable that always add up the same, as in the size of a deck after a draw."""
    if node.op != "sum" or node.kind != "i":
        return node
    terms, plus = dict(zip(node.args, node.data[0], strict=True)), node.data[1]
    tests: dict[Var, list[Node]] = {}
    for term in terms:
        if term.op in ("ge", "eq") and isinstance(tested := term.args[0], Var) and isinstance(term.args[1], int):
            tests.setdefault(tested, []).append(term)
    for variable, some in tests.items():
        if variable.kind == "i" and variable.high - variable.low <= len(some) < len(terms):
            totals = {
                sum(terms[one] for one in some if (ge if one.op == "ge" else eq)(value, one.args[1]))
                for value in range(int(variable.low), int(variable.high) + 1)
            }
            if len(totals) == 1:
                terms, plus = {term: terms[term] for term in terms if term not in some}, plus + totals.pop()
    shorter = make("sum", tuple(terms), "i", (tuple(terms.values()), plus)) if len(terms) < len(node.args) else node
    return shorter if isinstance(shorter, Node) else node
