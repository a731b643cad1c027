"""Draws a pool only as finely as it is read. A pool is drawn as how many of its dice show each face.

Faces that every sum counts alike are drawn as one. If all that is read is one score, such as hits less ones, the pool
is a single roll of that score.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from math import gcd
from typing import Any

from sims.compiler.simplify.editing import Program, edited
from sims.engine.model.arithmetic.algebra import lookup, multiply, subtract
from sims.engine.model.arithmetic.nodes import Node, Number, Var, in_order, interval
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.engine.model.program import Binomial, Model, Pick, Repeated, Roll, Subprogram

Use = tuple[Any, ...]  # what one die of some face adds to each number that the rules read


def with_faces_merged(program: Program) -> Program:
    while changed := next(filter(None, (_merged(program, pool) for pool in _pools(program))), None):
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


def _uses(program: Program, pool: list[Roll]) -> list[Use]:
    counts = [draw.outputs[0] for draw in pool]
    own, keys = frozenset(counts), Counter[Any](draw.keys[0] for draw in pool)
    roots = [root for root in Counter(program.roots) - keys if not own.isdisjoint(root.variables)]
    rows: list[dict[Node, Any]] = [{root: 1} for root in roots if root in own]
    for node in in_order(roots):
        if node.op == "sum" and not own.isdisjoint(node.args):
            rows.append(dict(zip(node.args, node.data[0], strict=True)))
        else:
            rows += [{arg: 1} for arg in node.args if arg in own]
    return [tuple(row.get(count, 0) for row in rows) for count in counts]


def _merged(program: Program, pool: list[Roll]) -> Program | None:
    firsts: dict[Use, Roll] = {}
    chances: dict[Use, float] = defaultdict(float)  # for one die
    left, unread = 1.0, 0.0
    for draw, use in zip(pool, _uses(program, pool), strict=True):
        assert isinstance(draw.table, Binomial)
        chance, left = left * draw.table.probability, left * (1 - draw.table.probability)
        if any(use):
            firsts.setdefault(use, draw)
            chances[use] += chance
        else:
            unread += chance
    weights, dice = [*chances.values(), left + unread], pool[0].keys[0]
    new: dict[Any, Roll] = {}
    values: dict[Var, Number] = {draw.outputs[0]: 0 for draw in pool}
    if scores := _scores(list(firsts)):
        place, most = Var("face", "i", (0, len(scores))), dice.high if isinstance(dice, Node) else dice
        each = Model({}, (Pick(place, tuple(weights)),), {"each": lookup(place, [*scores, 0])})
        bounds = interval("mul", None, "i", [(0, max(most, 0)), (min(*scores, 0), max(*scores, 0))])
        score, unit = Var(pool[0].outputs[0].name, "i", bounds), list(map(abs, scores)).index(1)
        new[pool[0]] = Roll((score,), Repeated(Subprogram(each)), (dice,))
        values[list(firsts.values())[unit].outputs[0]] = multiply(score, scores[unit])
    elif len(firsts) == len(pool):
        return None
    else:
        for at, draw in enumerate(firsts.values()):
            assert isinstance(draw.table, Binomial)
            count = Var(draw.outputs[0].name, "i", (0, dice.high if isinstance(dice, Node) else dice))
            table = replace(draw.table, probability=weights[at] / sum(weights[at:]), die=None)
            new[draw], values[draw.outputs[0]], dice = Roll((count,), table, (dice,)), count, subtract(dice, count)
    body = edited(program.body, lambda one: [new[one]] if one in new else [] if one in pool else [one])
    return program.rewritten(Substitution(values), body)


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
