"""Makes one value of those that the rest of play cannot tell apart, such as a fallen hero's hit points below 0.

The limits are guessed from the numbers that a variable is compared with. All are applied at once, and each is then
proved: with the variable anywhere at or past its limit, nothing that the program reads may depend on it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf, isinf
from typing import Any

from sims.compiler.simplify.editing import Program, carrying, edited
from sims.engine.model.arithmetic.algebra import add, based, maximum, minimum, rebuilt, terms_of
from sims.engine.model.arithmetic.nodes import (
    Node,
    Number,
    Var,
    bounds_of,
    in_order,
    interval,
    variables_in,
    variables_of,
)
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import read_in, reads
from sims.engine.model.program import Carried, Check, Loop, Statement

_LIMITING = "ge", "eq", "min", "max"
DEPTH = 3  # of choices within choices, that a limit is taken into
Limit = tuple[Var, int]  # a variable, and -1 for its floor or 1 for its ceiling


class _Beyond(Substitution):
    """Rewrites expressions for a variable that is anywhere at or past a limit."""

    def __init__(self, variable: Var, side: int, limit: int) -> None:
        self.variable, self.side, self.limit = variable, side, limit
        self._past = Var(variable.name, "i", (limit, inf) if side > 0 else (-inf, limit))
        super().__init__({variable: self._past})

    def rebuilt(self, node: Node, args: Sequence[Any]) -> Any:
        if node.op in _LIMITING and isinstance(args[1], int):
            return self._limited(lambda number: rebuilt(node, (number, args[1])), args[0], node.op != "eq")
        return rebuilt(node, args)

    def _limited(self, limit: Callable[[Number], Any], number: Number, rises: bool, depth: int = DEPTH) -> Any:
        """Applies a limit or a test to each side of a choice, as of a streak that grows or else starts again.

        One that `rises` with the number can also be applied to each side of a `min` or a `max`.
        """
        whole = limit(number)
        if not depth or self._past not in variables_of(whole) or not isinstance(number, Node):
            return whole
        scale, base, constant = based(number)
        if scale != 1 or not (base.op == "select" or (rises and base.op in ("min", "max"))):
            return whole
        sides = [self._limited(limit, add(side, constant), rises, depth - 1) for side in base.args[-2:]]
        return rebuilt(base, (*base.args[:-2], *sides))

    def stays(self, following: Number) -> bool:
        """A first test, of its own next value, which most guesses fail."""
        terms, step = terms_of(following)
        if terms.pop(self.variable, 0) == 1:
            least, most = interval("sum", (tuple(terms.values()), step), "i", list(map(bounds_of, terms)))
            if least >= 0 or most <= 0 or self.variable not in variables_in(terms):
                return bool(least >= 0 if self.side > 0 else most <= 0)  # what is added must never move it back
        limit = partial(minimum if self.side > 0 else maximum, b=self.limit)
        return self._past not in variables_of(self._limited(limit, self(following), True))

    def is_harmless(self, roots: list[Node]) -> bool:
        return all(self._past not in variables_of(self(root)) for root in roots if self.variable in root.variables)


def saturated(program: Program) -> Program:
    guesses = _guessed(program) if program.loops else []
    while guesses:
        limits = {(one.variable, one.side): one.limit for one in guesses}
        roots = _roots(_limited(program, limits, bounded=False))
        guesses = [one for one in guesses if one.is_harmless(roots)]
        if len(guesses) == len(limits):
            return _limited(program, limits, bounded=True)
    return program


def _roots(program: Program) -> list[Node]:
    statements = [one for one in program.statements if not isinstance(one, Check)]
    numbers = [node for one in statements for node in reads(one)] + list(program.results.values())
    numbers += [one.bad for one in program.statements if isinstance(one, Check)]
    return [number for number in dict.fromkeys(numbers) if isinstance(number, Node)]


def _guessed(program: Program) -> list[_Beyond]:
    carried = {one.variable: one for loop in program.loops for one in loop.carried if one.variable.kind == "i"}
    statements = [one for one in program.statements if type(one) not in (Loop, Check)]
    vain: set[Limit] = set()
    for number in (*(node for one in statements for node in reads(one)), *program.results.values()):
        # No limit can be harmless to a variable that is read as it is, or as a term of a sum.
        for variable in terms_of(number)[0].keys() & carried.keys():
            del carried[variable]  # type: ignore[arg-type]
        # Nor can a floor be to one that is read as in `min(armies, 3)`.
        if isinstance(number, Node) and number.op in ("min", "max") and number.parts == (number.args[0],):
            vain.add((number.args[0], -1 if number.op == "min" else 1))
    found: dict[tuple[str, int], Any] = {}  # by name, so that a loop and those inside it agree
    for node in in_order([*read_in(program.body), *program.results.values()]) if carried else ():
        if node.op in _LIMITING and isinstance(node.args[1], int) and not node.variables.isdisjoint(carried):
            for variable, side, limit in (one for number in _sides(node.args[0]) for one in _limits(node, number)):
                if variable in carried:
                    key = variable.name, side
                    found[key] = (max if side > 0 else min)(limit, found.get(key, limit))
    guesses = [
        _Beyond(variable, side, found[variable.name, side])
        for variable in carried
        for side in (-1, 1)
        if variable.low < found.get((variable.name, side), inf) < variable.high and (variable, side) not in vain
    ]
    return [one for one in guesses if one.stays(carried[one.variable].next)]


def _sides(number: Node) -> list[Node]:
    """It, or what it is the greatest or the least of, as the best streak is of the latest one."""
    if number.op not in ("min", "max") or len(number.parts) < 2:
        return [number]
    return [side for part in number.parts for side in (part.parts[1:] if part.op == "select" else [part])]


def _limits(node: Node, number: Node) -> Iterator[tuple[Var, int, Any]]:
    """For a test or a limit of this number, the values of each term past which it comes out the same."""
    terms, constant = terms_of(number)
    for variable, factor in terms.items():
        if isinstance(variable, Var) and abs(factor) == 1:
            rest = [(rate, term) for term, rate in terms.items() if term is not variable]
            others = [sorted(rate * end for end in term.bounds) for rate, term in rest]
            low, high = (node.args[1] - constant - sum(span[end] for span in others) for end in (1, 0))
            for side, value in (-1, low - (node.op in ("ge", "eq"))), (1, high + (node.op == "eq")):
                if not isinf(value):
                    yield variable, side * factor, value * factor


def _limited(program: Program, limits: dict[Limit, Any], bounded: bool) -> Program:
    """With `bounded`, each variable is replaced by one that is known to be within its limits."""
    values: dict[Var, Any] = {}

    def within(variable: Var, number: Any) -> Any:
        number = maximum(number, limits[variable, -1]) if (variable, -1) in limits else number
        return minimum(number, limits[variable, 1]) if (variable, 1) in limits else number

    def carried(one: Carried) -> Carried:
        variable = one.variable
        if bounded and (meaning := within(variable, variable) if variable.kind == "i" else variable) is not variable:
            values[variable] = Var(variable.name, "i", bounds_of(meaning), meaning)
        return Carried(values.get(variable, variable), within(variable, one.first), within(variable, one.next))

    def limited(statement: Statement) -> list[Statement]:
        return [carrying(statement, map(carried, statement.carried)) if isinstance(statement, Loop) else statement]

    body = edited(program.body, limited)
    return program.rewritten(Substitution(values), body) if values else program.with_body(body)
