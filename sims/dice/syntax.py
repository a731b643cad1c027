"""The parts of a piece of dice notation. `text` is what was written, for messages."""

from math import inf
from typing import NamedTuple, TypeAlias

from sims.dice.tables import Exact


class Number(NamedTuple):
    value: Exact


class Variable(NamedTuple):
    text: str


class Operation(NamedTuple):
    operator: str
    operands: tuple["Node", ...]
    text: str


class Point(NamedTuple):
    """A test of one die: a comparison with the `target`, or `even` or `odd`.

    A comparison with no target is with the lowest face for a reroll, and with the highest for an explosion.
    """

    operator: str
    target: "Node | None"


class Explosion(NamedTuple):
    style: str  # ! and !! add to the same die; x, xo and !p add another die
    points: tuple[Point, ...]
    most: "Node | None" = None  # extra dice in all

    @property
    def adds_dice(self) -> bool:
        return self.style not in ("!", "!!")


class Keep(NamedTuple):
    rule: str  # kh, kl, dh or dl
    number: "Node"


class Count(NamedTuple):
    """What a die that passes the test is worth: 1 (cs, and the others 0), 1 less (f), -1 (df), or minus itself (sf)."""

    rule: str
    point: Point


class Dice(NamedTuple):
    """Some dice that are alike, with what happens to each on its own."""

    number: "Node"
    sides: "Node"
    faces: tuple[int, ...] = ()  # empty if they are 1 to `sides`
    rerolls: tuple[Point, ...] = ()
    once: bool = False
    explosions: tuple[Explosion, ...] = ()
    at_least: "Node | None" = None
    at_most: "Node | None" = None
    text: str = ""

    @property
    def adds_dice(self) -> bool:
        return any(explosion.adds_dice for explosion in self.explosions)


class Pool(NamedTuple):
    """Dice to keep, drop, and then add up or count. A member that is not `Dice` acts as one die, showing its total.

    `bare_test` is where in `text` a count starts that is written with no cs, as in 5d10>=8; otherwise 0.
    """

    members: tuple["Dice | Node", ...]
    keeps: tuple[Keep, ...]
    counts: tuple[Count, ...]
    text: str
    bare_test: int = 0

    @property
    def lone(self) -> bool:
        """Whether at most one die is kept, whatever the variables are."""
        size: float = 0
        for member in self.members:
            if not isinstance(member, Dice):
                size += 1
            else:
                size += (
                    float(member.number.value) if isinstance(member.number, Number) and not member.adds_dice else inf
                )
        for rule, number in self.keeps:
            if isinstance(number, Number):
                size = min(size, float(number.value)) if rule[0] == "k" else size - float(number.value)
        return size <= 1


Node: TypeAlias = Number | Variable | Operation | Pool

ONE = Number(1)


def parts_of(part: object) -> list[object]:
    """It and all that is inside it, in the order written."""
    if not isinstance(part, tuple):
        return []
    found: list[object] = [part]
    for inner in part:
        if isinstance(inner, tuple) and inner:
            found += parts_of(inner)
    return found


def variables_in(part: object) -> list[str]:
    return [inner.text for inner in parts_of(part) if isinstance(inner, Variable)]


def is_rolled(node: Node) -> bool:
    return isinstance(node, Pool) or (isinstance(node, Operation) and any(map(is_rolled, node.operands)))
