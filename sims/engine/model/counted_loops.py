"""How many rounds a loop's test of a counter allows."""

from sims.engine.model.arithmetic.algebra import add, margin_of, multiply, subtract, terms_of
from sims.engine.model.arithmetic.nodes import Node, Number, Var, variables_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import Carried


def repeats_allowed(test: Node, counter: Carried, changing: frozenset[Var]) -> Number | None:
    """The rounds after the first, if each takes the test one step nearer to failing. That may be below 0.

    `changing` is all that the loop sets. None if the test reads any of it in another way, as `turn + turn // 2` does.
    """
    count, margin = counter.variable, margin_of(test)
    if margin is None or isinstance(step := subtract(counter.next, count), Node):
        return None
    rate = terms_of(margin)[0].get(count, 0)
    if rate * step != -1 or not changing.isdisjoint(variables_of(subtract(margin, multiply(count, rate)))):
        return None
    repeats: Number = add(Substitution({count: counter.first})(margin), 1)
    return repeats
