"""Draws a pool only as finely as it is read. A pool is drawn as how many of its dice show each face.

Faces that every sum counts alike are drawn as one. If all that is read is one score, such as hits less ones, the pool
is a single roll of that score. And one that is read from its lowest face up is drawn in that order, so that each count
can be forgotten at once.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from math import gcd
from typing import Any

from sims.compiler.simplify.editing import Program, edited
from sims.engine.model.arithmetic.algebra import lookup, multiply, subtract
from sims.engine.model.arithmetic.nodes import Node, Var, bounds_of, in_order, interval
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.blocks import set_in
from sims.engine.model.program import Binomial, Model, Pick, Repeated, Roll, Subprogram

FEWEST_TO_REVERSE = 4  # draws

Use = tuple[Any, ...]  # what one die of some face adds to each number that the rules read


def with_faces_merged(program: Program) -> Program:
    while changed := next(
        filter(None, (_merged(program, one) or _reversed(program, one) for one in _pools(program))), None
    ):
        program = changed
    return program


def _pools(program: Program) -> list[list[Roll]]:
    """Draws that each take the dice which the one before has left."""
    pools: list[list[Roll]] = []
    by_dice_left: dict[Any, list[Roll]] = {}
    for draw in program.statements:
        if type(draw) is Roll and type(draw.table) is Binomial and not draw.table.cut:
            place = program.places[draw]
            if (pool := by_dice_left.pop((draw.keys[0], place), None)) is None:
                pools.append(pool := [])
            pool.append(draw)
            by_dice_left[subtract(draw.keys[0], draw.outputs[0]), place] = pool
    return [pool for pool in pools if len(pool) > 1]


def _roots(program: Program, pool: list[Roll]) -> list[Node]:
    """All that reads the pool, but for its own draws."""
    own, keys = set_in(tuple(pool)), Counter[Any](draw.keys[0] for draw in pool)
    return [root for root in Counter(program.roots) - keys if not own.isdisjoint(root.variables)]


def _uses(program: Program, pool: list[Roll]) -> list[Use]:
    counts, own, roots = [draw.outputs[0] for draw in pool], set_in(tuple(pool)), _roots(program, pool)
    rows: list[dict[Node, Any]] = [{root: 1} for root in roots if root in own]
    for node in in_order(roots):
        if node.op == "sum" and not own.isdisjoint(node.args):
            rows.append(dict(zip(node.args, node.data[0], strict=True)))
        else:
            rows += [{arg: 1} for arg in node.args if arg in own]
    return [tuple(row.get(count, 0) for row in rows) for count in counts]


def _chances(pool: list[Roll]) -> list[float]:
    """For one die to be counted by each draw, and by none."""
    chances = [1.0]
    for draw in pool:
        assert isinstance(draw.table, Binomial)
        chances[-1:] = chances[-1] * draw.table.probability, chances[-1] * (1 - draw.table.probability)
    return chances


def _drawn(like: list[Roll], weights: list[float], dice: Any) -> list[Roll]:
    """Draws from so many dice, in place of these. One more weight is for the dice that they leave."""
    draws, most = [], bounds_of(dice)[1]
    for at, draw in enumerate(like):
        assert isinstance(draw.table, Binomial)
        table = replace(draw.table, probability=weights[at] / sum(weights[at:]), die=None)
        draws.append(Roll((count := Var(draw.outputs[0].name, "i", (0, most)),), table, (dice,)))
        dice = subtract(dice, count)
    return draws


def _replaced(program: Program, pool: list[Roll], new: dict[Any, Roll], values: dict[Var, Any]) -> Program:
    body = edited(program.body, lambda one: [new[one]] if one in new else [] if one in pool else [one])
    return program.rewritten(Substitution(values), body)


def _merged(program: Program, pool: list[Roll]) -> Program | None:
    firsts: dict[Use, Roll] = {}
    chances: dict[Use, float] = defaultdict(float)
    *each, unread = _chances(pool)
    for draw, use, chance in zip(pool, _uses(program, pool), each, strict=True):
        if any(use):
            firsts.setdefault(use, draw)
            chances[use] += chance
        else:
            unread += chance
    weights, dice, kept = [*chances.values(), unread], pool[0].keys[0], list(firsts.values())
    values: dict[Var, Any] = {draw.outputs[0]: 0 for draw in pool}
    if scores := _scores(list(firsts)):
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
    at, own = program.statements.index(pool[0]), set_in(tuple(pool))
    if len(pool) < FEWEST_TO_REVERSE or list(program.statements[at : at + len(pool)]) != pool:
        return None
    readings = (own.intersection(node.args) for node in in_order(_roots(program, pool)))
    order = list(dict.fromkeys(count for counts in readings if len(counts) == 1 for count in counts))
    if order != [draw.outputs[0] for draw in reversed(pool)]:
        return None
    draws = _drawn(pool, _chances(pool)[::-1], pool[0].keys[0])
    counts = [*(draw.outputs[0] for draw in draws[1:]), subtract(draws[-1].keys[0], draws[-1].outputs[0])]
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
