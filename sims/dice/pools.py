"""A pool as its kinds of dice, for rules that read it face by face, or only at a few places."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sims.dice.draw import Draw, least_likely, merged
from sims.dice.limits import MAX_DICE, Budget
from sims.dice.notation import Notation, parsed
from sims.dice.ranks import Kind, Reading, may_lose, read_together
from sims.dice.syntax import ONE, Dice, Node, Pool, Variable, variables_in
from sims.dice.tables import TINY, Table
from sims.errors import OddsmithError, TooLarge

FEW_THROWS = 1000  # which are quicker to list than to work out


class Handful(NamedTuple):
    """So many of each die, and then what is kept. A number that the caller works out is given by its name."""

    members: tuple[tuple[int | str, Draw], ...]
    keeps: tuple[tuple[str, int | str], ...] = ()  # kh, kl, dh or dl


@lru_cache(256)
def handful(text: str, whole_roll: bool = False) -> Handful:
    """The dice of `pool(text)`. With `whole_roll`, the total is one die, of which there are `times`."""
    notation = parsed(text)
    if whole_roll:
        if notation.variables:
            raise OddsmithError(
                f"Dice cannot hold the name {notation.variables[0]}. Put its value in with an f-string."
            )
        return Handful((("times", notation.draw()),))
    root = notation.root
    if not isinstance(root, Pool) or root.counts:
        raise OddsmithError(f'{text} is not one pool of dice. Write pool("4d6"), or pool("2d6") + pool("d8").')
    notation.check_pool()

    def number(part: Node) -> int | str:
        if isinstance(part, Variable):
            return part.text
        values = [] if variables_in(part) else Notation(text, part).draw().values.tolist()
        if len(values) != 1 or values[0] % 1:
            raise OddsmithError(f'In {text}, work out the number of dice first, and write pool(f"{{number}}d6").')
        return int(values[0])

    members = []
    for member in root.members:
        count, die = (number(member.number), member._replace(number=ONE)) if isinstance(member, Dice) else (1, member)
        if isinstance(die, Dice) and die.adds_dice:
            raise OddsmithError(
                f"The dice of {text} can add more dice without limit, so they cannot be listed. Count them with "
                'roll, as in roll("5d10xcs>=8"), or throw the extra dice in a loop.'
            )
        if names := variables_in(die):
            raise OddsmithError(f"Dice cannot hold the name {names[0]}. Put its value in with an f-string.")
        members.append((count, Notation(text, Pool((die,), (), (), text)).draw()))
    return Handful(tuple(members), tuple((rule, number(count)) for rule, count in root.keeps))


def at_places(die: Draw, places: Sequence[int], number: int) -> Draw:
    """The dice at these places among so many, highest first. A place below 0 counts from the lowest.

    A place that no die has shows the lowest face. The draw cannot be thrown.
    """
    if (number := max(int(number), 0)) > MAX_DICE:
        raise TooLarge(f"A pool may have at most {MAX_DICE:,} dice.")
    if 0 < number < 8 and len(die) ** number <= FEW_THROWS:
        throws = np.indices((len(die),) * number).reshape(number, -1)
        chances, faces = die.chances[throws].prod(axis=0), die.values[np.sort(throws, axis=0)[::-1]]
        absent = np.full(len(chances), die.values[0])
        shown = {str(at): faces[at] if -number <= at < number else absent for at in places}
        return merged(shown, chances, lambda hand: {}, None)
    kinds, lowest = [Kind(Table(die.values, die.chances), number)], die.values[0]
    readings = {str(at): Reading(range(number)[at:][: -number <= at], lambda faces: faces - lowest) for at in places}
    columns, chances = read_together(kinds, readings, budget := Budget())
    cut = least_likely(chances) if budget.trimmed or may_lose(kinds, TINY) else None
    return Draw({name: columns[name] + lowest for name in readings}, chances / chances.sum(), lambda hand: {}, cut)
