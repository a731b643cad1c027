"""A pool of which the rules read only a few places, as Risk reads `attack[0]` and `attack[1]`.

It is one roll, with an output for each place that is read, and so costs the same however many dice there are. Whether
that will do is first guessed from the text. If the rules then need the whole pool, they are lowered again without it.
"""

import ast
from functools import lru_cache, partial
from math import comb
from typing import Any

from sims.compiler.bindings import Function
from sims.compiler.lower.context import Context, NeedsFaces
from sims.compiler.lower.names import assignments, may_choose, parents_in
from sims.compiler.lower.values import Ref
from sims.dice.draw import Draw
from sims.dice.pools import at_places
from sims.engine.model.arithmetic.nodes import Node, Number, Var
from sims.engine.model.program import Drawn, Roll

MAX_OUTCOMES = 60  # of the places together, so that those of two or three pools can still be multiplied


class FewPlaces(Ref):
    """`size` of one `die`. It has no contents."""

    __slots__ = ("_die", "_name", "_places", "roll", "size")

    def __init__(self, name: str, die: Draw, size: Number) -> None:
        super().__init__("pool", ())
        del self.initial
        self.size, self._name, self._die = size, name, die
        self._places: list[int] = []
        self.roll = Roll((), Drawn(partial(at_places, die, self._places)), (size,))

    def __getattr__(self, name: str) -> Any:
        raise NeedsFaces if name == "initial" else AttributeError(name)

    def at(self, place: Number) -> Var:
        """The die at a place, which counts from the lowest if it is below 0. It has any value if there is none."""
        if not isinstance(place, int):
            raise NeedsFaces
        place += self.size if place < 0 and isinstance(self.size, int) else 0
        if place not in self._places:
            self._places.append(int(place))
            if comb(len(self._die) + len(self._places) - 1, len(self._places)) > MAX_OUTCOMES:
                raise NeedsFaces
            faces = self._die.values
            self.roll.outputs += (Var(self._name, "i", (int(faces[0]), int(faces[-1]))),)
        return self.roll.outputs[self._places.index(place)]


def thrown_by_place(cx: Context, die: Draw, size: Number) -> FewPlaces | None:
    """For the pool that is being thrown, if that seems to be all that it needs."""
    if not cx.by_place or die.cut is not None or die.values.dtype.kind != "i" or not 1 < len(die) <= MAX_OUTCOMES:
        return None
    if not (isinstance(size, Node) or size > 0) or not _is_read_by_place(cx.node, cx.function):
        return None
    if may_choose(cx.procedure.tree, cx.procedure.module):  # a player can look at all the dice
        return None
    pool = FewPlaces(cx.naming or "dice", die, size)
    cx.play(pool.roll)
    cx.has_few_places = True
    return pool


def _is_read_by_place(pool: ast.AST, function: Function) -> bool:
    match parent := parents_in(function.tree).get(pool):
        case ast.Subscript(ctx=ast.Load()):
            return parent.value is pool and not isinstance(parent.slice, ast.Slice)
        case ast.Call(func=ast.Name(id=name), args=args) if pool in args:
            called, place = function.module.names.get(name), args.index(pool)
            if isinstance(called, Function):
                return place < len(called.arguments) and _is_always_read_by_place(called.arguments[place], called)
            return name in ("len", "max", "min") and len(args) == 1 and all(one.arg != "key" for one in parent.keywords)
    if not isinstance(pool, ast.Call):
        return False
    line = parents_in(function.tree).get(parent) if isinstance(parent, ast.Tuple) else parent
    names = [target.id for target, value in assignments(line) if value is pool and isinstance(target, ast.Name)]
    return bool(names) and _is_always_read_by_place(names[0], function)


@lru_cache(1024)
def _is_always_read_by_place(name: str, function: Function) -> bool:
    uses = [one for one in parents_in(function.tree) if isinstance(one, ast.Name) and one.id == name]
    return all(_is_read_by_place(one, function) for one in uses if isinstance(one.ctx, ast.Load))
