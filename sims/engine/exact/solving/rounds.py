"""A loop of so many rounds, whose counter nothing else reads, such as the scenes of a campaign.

With the counter in the state, the graph would have a copy of the round for each of its values. Here one round is a
table, through which `stepping` moves the probabilities.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.search.outcomes import Listing, Outcomes, TableTooLarge
from sims.engine.exact.solving.stepping import STEPS_PER_EDGE, Stepping
from sims.engine.model.arithmetic.algebra import all_of, conjuncts
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.arithmetic.nodes import Node, Number, Var, variables_of
from sims.engine.model.arithmetic.rewriting import frontier
from sims.engine.model.blocks import has_any, read_in, rewritten, set_in
from sims.engine.model.counted_loops import repeats_allowed
from sims.engine.model.program import Carried, Choose, Gain, Loop, Model, Roll, Subprogram, Track
from sims.rows import Array, spread


@dataclass(frozen=True)
class Rounds:
    """The keys of `table` are the carried variables and then the model's inputs.

    Its outputs are whether play would go on, the next value of each carried variable, and the model's ends.
    """

    model: Model
    table: Subprogram
    carried: list[Carried]
    repeats: Number  # the most rounds after the first; it may be below 0

    @staticmethod
    def of(model: Model) -> "Rounds | None":
        """If `with_rounds_apart` made the model."""
        return model.derived.get(Rounds)

    def listing(self, table: Outcomes, inputs: Mapping[str, Array], size: int, budget: Budget) -> Listing:
        values = {self.model.inputs[name]: column for name, column in inputs.items()}
        repeats, *firsts = (
            spread(one, size) for one in evaluated([self.repeats, *(one.first for one in self.carried)], values)
        )
        read = [values[variable] for variable in list(self.table.model.inputs.values())[len(firsts) :]]
        parts, work, before = [], 0.0, len(table.chances)
        for row in range(size):
            start, known = [one[row] for one in firsts], [one[row] for one in read]
            stepping = Stepping(self.table.model, table, start, known, budget, before)
            parts.append(stepping.ends(max(int(repeats[row]), 0)))
            if (work := work + stepping.work) * size / (row + 1) > STEPS_PER_EDGE * budget.edges:
                raise TableTooLarge("its rounds would have to be followed from too many starts")
        chances, cut, *columns = map(np.concatenate, zip(*parts, strict=True))
        return Listing(np.array([len(part[0]) for part in parts]), columns, chances, cut)


def with_rounds_apart(model: Model) -> Model | None:
    """The same model with its last loop as a roll on a table, if that is a loop of so many rounds."""
    if Rounds.of(model):
        return None
    if with_rounds_apart not in model.derived:
        model.derived[with_rounds_apart] = _apart(model)
    found: Model | None = model.derived[with_rounds_apart]
    return found


def _apart(model: Model) -> Model | None:
    place = max((place for place, one in enumerate(model.body) if isinstance(one, Loop)), default=None)
    if place is None or has_any(model.body, Choose, Track):
        return None
    loop, after = model.body[place], model.body[place + 1 :]
    assert isinstance(loop, Loop)
    if has_any(loop.body, Gain) or has_any(after, Loop):
        return None
    inner = set_in((loop,))
    roots = [*read_in(after), *model.ends.values()]
    in_body = read_in(loop.body)
    if not (counted := _counted(loop, inner, [*roots, *in_body])):
        return None
    carried, again, repeats = counted
    later = set_in(after)
    kept = frontier(roots, lambda node: later.isdisjoint(node.variables), lambda node: inner.isdisjoint(node.variables))

    def named(variables: list[Any]) -> dict[str, Any]:
        return {str(place): variable for place, variable in enumerate(variables)}

    def outer(numbers: list[Number]) -> list[Var]:
        return sorted({one for number in numbers for one in variables_of(number)} - inner, key=lambda one: one.serial)

    ends = [again, *(one.next for one in carried), *kept.values]
    read = outer([*in_body, *ends])
    one_round = Model(named([*(one.variable for one in carried), *read]), loop.body, named(ends))
    keys = outer([*read, repeats, *(one.first for one in loop.carried)])
    whole = Model(named(keys), (loop,), named(kept.values))
    solved = has_any(loop.body, Loop)
    whole.derived[Rounds] = Rounds(whole, Subprogram(one_round, solved), carried, repeats)
    rest = {root: new for root, new in zip(roots, kept.rest, strict=True) if isinstance(root, Node)}

    def rewrite(number: Number) -> Number:
        return rest.get(number, number) if isinstance(number, Node) else number

    roll = Roll(tuple(kept.variables), Subprogram(whole, solved=True), tuple(keys))
    body = *model.body[:place], roll, *rewritten(after, rewrite)
    return Model(model.inputs, body, {name: rewrite(end) for name, end in model.ends.items()}, model.tallies)


def _counted(loop: Loop, inner: frozenset[Var], others: list[Number]) -> tuple[list[Carried], Number, Number] | None:
    """What the loop carries besides its counter, what else it needs to go on, and the most rounds after the first."""
    tests = list(conjuncts(loop.again)) if isinstance(loop.again, Node) else []
    for counter in loop.carried:
        variable, carried = counter.variable, [one for one in loop.carried if one is not counter]
        own = [test for test in tests if variable in variables_of(test)]
        if len(own) != 1 or any(variable in variables_of(one) for one in [*others, *(one.next for one in carried)]):
            continue
        if (repeats := repeats_allowed(own[0], counter, inner)) is not None:
            return carried, all_of(test for test in tests if test is not own[0]), repeats
    return None
