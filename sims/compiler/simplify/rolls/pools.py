"""Finds the draws that make up one pool of dice or one hand of cards, and makes such draws.

A pool is drawn a face at a time: how many of its dice show a 6, then how many of the rest show a 5, and so on. A hand
is drawn in the same way, a kind of card at a time. The last face or kind has what the others leave, and so has no draw.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from sims.compiler.simplify.editing import Program
from sims.engine.model.arithmetic.algebra import subtract, total
from sims.engine.model.arithmetic.nodes import Var, variables_in
from sims.engine.model.blocks import set_in
from sims.engine.model.program import Binomial, Choose, Hypergeometric, Pick, Roll, Statement


def pools_in(program: Program) -> list[list[Roll]]:
    """Series of draws, each of which takes the dice, or the places in a hand, that the one before has left."""
    pools: list[list[Roll]] = []
    by_what_is_left: dict[Any, list[Roll]] = {}
    for draw in program.statements:
        if type(draw) is Roll and isinstance(draw.table, Binomial | Hypergeometric):
            if isinstance(draw.table, Binomial) and draw.table.cut:
                continue
            place, (*cards, dice) = program.places[draw], draw.keys
            if (pool := by_what_is_left.pop((dice, total(cards) if cards else None, place), None)) is None:
                pools.append(pool := [])
            pool.append(draw)
            by_what_is_left[subtract(dice, draw.outputs[0]), cards[1] if cards else None, place] = pool
    return [pool for pool in pools if len(pool) > 1 and _may_be_drawn_at_once(program, pool)]


def is_one_pool(statements: Sequence[Statement]) -> bool:
    """Whether the rolls among these are the draws of one pool of dice, each of what the one before has left."""
    draws = [one for one in statements if isinstance(one, Roll | Pick)]
    return all(
        isinstance(one, Roll)
        and isinstance(one.table, Binomial)
        and (before is None or set_in((before,)) <= variables_in(one.keys))
        for before, one in pairwise([None, *draws])
    )


def _may_be_drawn_at_once(program: Program, pool: list[Roll]) -> bool:
    """Whether all these draws could be made where the first is.

    What the deck holds of each card must be known by then. And no choice may stand between them, as one does before
    the rest of the dice are thrown again: it would be made knowing the later draws.
    """
    between = program.statements[program.statements.index(pool[0]) : program.statements.index(pool[-1])]
    if any(type(one) is Choose for one in between):
        return False
    return set_in(tuple(between)).isdisjoint(variables_in(key for draw in pool for key in draw.keys[:-1]))


def weights_of(pool: list[Roll]) -> list[Any]:
    """For each draw, and then for what they leave: the chance of its face, or the deck's cards of its kind."""
    if isinstance(pool[0].table, Hypergeometric):
        return [*(draw.keys[0] for draw in pool), pool[-1].keys[1]]
    chances = [1.0]
    for draw in pool:
        assert isinstance(draw.table, Binomial)
        chances[-1:] = chances[-1] * draw.table.probability, chances[-1] * (1 - draw.table.probability)
    return chances


def draws_of(counts: Sequence[Var], weights: Sequence[Any], size: Any, like: Sequence[Roll]) -> list[Roll]:
    """Draws that set these counts, for a pool or a hand of this size. The weights are as `weights_of` gives them.

    Each is of the same sort as the draw at its place in `like`.
    """
    draws = []
    for at, count in enumerate(counts):
        if isinstance(table := like[at].table, Binomial):
            draws.append(Roll((count,), replace(table, probability=weights[at] / sum(weights[at:]), die=None), (size,)))
        else:
            draws.append(Roll((count,), table, (weights[at], total(weights[at + 1 :]), size)))
        size = subtract(size, count)
    return draws
