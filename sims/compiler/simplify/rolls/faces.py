"""Draws a pool, or a hand of cards, only as finely as one question reads it. `pools` says how they are drawn.

Faces that every sum counts alike are drawn as one. If all that is read of a pool is one score, such as hits less ones,
it is a single roll of that score. And what is read from its last face to its first is drawn in that order, so that each
count can be forgotten at once.

`lumping` also merges cards, but once for all questions, and by following them through what loops carry.
"""

from collections import Counter, defaultdict
from math import gcd
from typing import Any

from sims.compiler.simplify.editing import Program, edited
from sims.compiler.simplify.rolls.pools import draws_of, pools_in, weights_of
from sims.engine.model.arithmetic.algebra import at_least, lookup, multiply, subtract, total, truth
from sims.engine.model.arithmetic.nodes import Node, Var, bounds_of, in_order, interval, kind_of
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import set_in
from sims.engine.model.program import Binomial, Hypergeometric, Model, Pick, Repeated, Roll, Subprogram

FEWEST = 4  # draws that are worth putting in another order or form

Use = tuple[Any, ...]  # what one die of some face adds to each number that the rules read


def with_faces_merged(program: Program) -> Program:
    program = _with_cards_counted(program)
    while changed := next(
        filter(None, (_merged(program, one) or _reversed(program, one) for one in pools_in(program))), None
    ):
        program = changed
    return program


def _with_cards_counted(program: Program) -> Program:
    """Of a card that has one copy, whether a hand holds it is how many it holds."""
    draws = [one for one in program.statements if type(one) is Roll and type(one.table) is Hypergeometric]
    counts = [count for draw in draws if bounds_of(count := draw.outputs[0]) == (0, 1)]
    if len(counts) < FEWEST:
        return program
    counted = Substitution({at_least(count, 1): count for count in counts})
    return program.rewritten(lambda number: truth(counted(number)) if kind_of(number) == "b" else counted(number))


def _roots(program: Program, pool: list[Roll]) -> list[Node]:
    """All that reads the pool, but for its own draws."""
    own, keys = set_in(tuple(pool)), Counter[Any](draw.keys[-1] for draw in pool)
    return [root for root in Counter(program.roots) - keys if not own.isdisjoint(root.variables)]


def _uses(program: Program, pool: list[Roll]) -> list[Use]:
    """For each draw. A count that is read other than in a sum is a number of its own, so it is like no other."""
    counts, own, roots = [draw.outputs[0] for draw in pool], set_in(tuple(pool)), _roots(program, pool)
    rows: list[dict[Node, Any]] = [{root: 1} for root in roots if root in own]
    for node in in_order(roots):
        if node.op == "sum" and not own.isdisjoint(node.args):
            rows.append(dict(zip(node.args, node.data[0], strict=True)))
        else:
            rows += [{arg: 1} for arg in node.args if arg in own]
    return [tuple(row.get(count, 0) for row in rows) for count in counts]


def _drawn(like: list[Roll], weights: list[Any], dice: Any) -> list[Roll]:
    """New draws from so many dice or cards, in place of these. One more weight is for what they leave."""
    counts, most = [], bounds_of(dice)[1]
    for draw, weight in zip(like, weights, strict=False):
        high = most if isinstance(draw.table, Binomial) else min(most, bounds_of(weight)[1])
        counts.append(Var(draw.outputs[0].name, "i", (0, max(high, 0))))
    return draws_of(counts, weights, dice, like)


def _replaced(program: Program, pool: list[Roll], new: dict[Any, Roll], values: dict[Var, Any]) -> Program:
    body = edited(program.body, lambda one: [new[one]] if one in new else [] if one in pool else [one])
    return program.rewritten(Substitution(values), body)


def _merged(program: Program, pool: list[Roll]) -> Program | None:
    """With one draw for all the faces that have the same use, or one roll of a score. None if that changes nothing."""
    firsts: dict[Use, Roll] = {}
    alike: dict[Use, list[Any]] = defaultdict(list)
    (*each, left), unread = weights_of(pool), list[Any]()
    for draw, use, weight in zip(pool, _uses(program, pool), each, strict=True):
        (alike[use] if any(use) else unread).append(weight)
        if any(use):
            firsts.setdefault(use, draw)
    is_dice, dice, kept = isinstance(pool[0].table, Binomial), pool[0].keys[-1], list(firsts.values())
    weights = [sum(some) if is_dice else total(some) for some in (*alike.values(), [left, *unread])]
    values: dict[Var, Any] = {draw.outputs[0]: 0 for draw in pool}
    if is_dice and (scores := _scores(list(firsts))):
        place, unit = Var("face", "i", (0, len(scores))), list(map(abs, scores)).index(1)
        die = Subprogram(Model({}, (Pick(place, tuple(weights)),), {"each": lookup(place, [*scores, 0])}))
        bounds = interval("mul", None, "i", [(0, max(bounds_of(dice)[1], 0)), (min(*scores, 0), max(*scores, 0))])
        score = Var(pool[0].outputs[0].name, "i", bounds)
        values[kept[unit].outputs[0]] = multiply(score, scores[unit])
        return _replaced(program, pool, {pool[0]: Roll((score,), Repeated(die), (dice,))}, values)
    if len(kept) == len(pool):
        return None
    new = dict(zip(kept, _drawn(kept, weights, dice), strict=True))
    return _replaced(program, pool, new, values | {old.outputs[0]: one.outputs[0] for old, one in new.items()})


def _reversed(program: Program, pool: list[Roll]) -> Program | None:
    """With the pool drawn from its last face to its first, if the rules read it in that order. Otherwise None."""
    at, own = program.statements.index(pool[0]), set_in(tuple(pool))
    if len(pool) < FEWEST or list(program.statements[at : at + len(pool)]) != pool:
        return None
    readings = (own.intersection(node.args) for node in in_order(_roots(program, pool)))
    order = list(dict.fromkeys(count for counts in readings if len(counts) == 1 for count in counts))
    if order != [draw.outputs[0] for draw in reversed(pool)]:
        return None
    draws = _drawn(pool, weights_of(pool)[::-1], pool[0].keys[-1])
    counts = [*(draw.outputs[0] for draw in draws[1:]), subtract(draws[-1].keys[-1], draws[-1].outputs[0])]
    return _replaced(program, pool, dict(zip(pool, draws, strict=True)), dict(zip(order, counts, strict=True)))


def _scores(uses: list[Use]) -> list[int]:
    """What each face adds to a score, if all that is read is a multiple of that, and some face adds just 1."""
    if len(uses) < 2 or any(type(factor) is not int for use in uses for factor in use):
        return []
    rows = [row for row in zip(*uses, strict=True) if any(row)]
    scores = [factor // gcd(*rows[0]) for factor in rows[0]]
    unit = next((place for place, score in enumerate(scores) if abs(score) == 1), None)
    if unit is None or any(list(row) != [row[unit] * scores[unit] * score for score in scores] for row in rows):
        return []
    return scores
