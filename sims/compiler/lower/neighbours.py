"""Comparisons between the dice at two places of a sorted pool, such as `dice[3] == dice[4]`, or of two pools.

A pool is thrown face by face. As a difference of two numbers, such a test would keep both in the state until the last
face. As "both are 20s, or both are 19s, or …" it is a yes or no that each face can settle, and that `any` can join to
the others at once. So is `mine[2] > theirs[2]`, as "mine is a 20 and theirs is less, or mine is at least 19 and …".

So that it can be recognised in a comparison, a die at a fixed place is one `lookup` node while the rules are lowered.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from sims.compiler.lower.context import Context
from sims.compiler.lower.values import Runs, is_by_place
from sims.engine.model.arithmetic.algebra import all_of, any_of, linear, negated, select, total
from sims.engine.model.arithmetic.evaluation import Code
from sims.engine.model.arithmetic.nodes import Node, Number, by_age, in_order, make
from sims.engine.model.arithmetic.rewriting import Substitution
from sims.rows import Array

FEW_FACES = 8  # with no more than these, the states are few anyway
MAX_FACES = 400
NEAR = 5  # pairs of faces, for each face, that may pass a test; or that may fail it


def is_long_and_sorted(runs: Runs) -> bool:
    faces: list[Any] = [item for item, _ in runs]
    if not FEW_FACES < len(faces) <= MAX_FACES or is_by_place(runs) or any(type(face) is not int for face in faces):
        return False
    return faces in (sorted(faces), sorted(faces, reverse=True))


def ranked(cx: Context, faces: list[int], beyond: list[Number]) -> Number:
    """A die, given for each face but the last whether the die comes after all that show it."""
    if not isinstance(place := total(beyond), Node):
        return faces[place]
    if isinstance(die := make("lookup", (place,), "i", tuple(faces)), Node):
        cx.ranked[die] = faces, beyond
    return die


def as_sums(cx: Context) -> Substitution:
    """Puts each die in its simplest form, in which a total of several is one number in the state."""
    rewrite = Substitution()
    for die in sorted(cx.ranked, key=by_age):
        faces, beyond = cx.ranked[die]
        steps = [later - earlier for earlier, later in pairwise(faces)]
        rewrite.values[die] = linear(zip(steps, map(rewrite, beyond), strict=True), faces[0])
    return rewrite


def face_by_face(cx: Context, test: Any) -> Any:
    """Any test but one between two such dice comes back as it is. So does one that has no simple form."""
    parts = in_order([test], cx.ranked)
    dice = sorted({arg for node in parts for arg in node.args if arg in cx.ranked}, key=by_age)
    if len(dice) != 2:
        return test
    guards = {node.args[0] for node in parts if node.op == "select" and not set(dice).isdisjoint(node.parts)}
    if 0 < len(guards) <= 2:  # as for a die that counts as 0 if the pool is too small to have it
        guard = min(guards, key=by_age)
        return select(guard, *(face_by_face(cx, _assuming(cx, guard, holds)(test)) for holds in (True, False)))
    if any(node.op == "var" for node in parts):
        return test
    (faces, first), (others, second) = (cx.ranked[die] for die in dice)
    (passes,) = Code(dice, [test])(np.array(faces)[:, None], np.array(others))
    found = _by_pairs(passes, first, second)
    found = _by_steps(passes, first, second) if found is None else found
    return test if found is None else found


def _assuming(cx: Context, guard: Node, holds: bool) -> Substitution:
    """It leaves the dice as they are."""
    return Substitution({die: die for die in cx.ranked} | {guard: holds})


def _by_pairs(passes: Array, first: list[Number], second: list[Number]) -> Any:
    """For a test that few pairs of faces pass, or few fail. Otherwise None."""
    possible = np.ones(passes.shape, bool)
    if len(first) == len(second):
        possible = np.triu(possible) if _never_after(first, second) else possible
        possible = np.tril(possible) if _never_after(second, first) else possible
    usual = bool((passes & possible).sum() > (~passes & possible).sum())
    pairs = np.argwhere(possible & (passes != usual)).tolist()
    if len(pairs) > NEAR * max(passes.shape) or (possible.all() and _is_stepped(passes)):
        return None
    shows, other_shows = _shows(first), _shows(second)
    unusual = any_of([all_of((shows[at], other_shows[other])) for at, other in pairs])
    return negated(unusual) if usual else unusual


def _is_stepped(passes: Array) -> bool:
    return _favours_early(passes) or _favours_early(~passes)


def _favours_early(passes: Array) -> bool:
    """Whether a test that holds still does if the first die comes earlier, or the second later."""
    return bool((passes[:-1] >= passes[1:]).all() and (passes[:, :-1] <= passes[:, 1:]).all())


def _by_steps(passes: Array, first: list[Number], second: list[Number]) -> Any:
    """For a test such as which die is the higher. Otherwise None."""
    if not _favours_early(passes):
        return negated(_by_steps(~passes, first, second)) if _favours_early(~passes) else None
    no_later, no_earlier = [*map(negated, first), True], [True, *second, False]
    return any_of([all_of((no_later[at], no_earlier[failing])) for at, failing in enumerate((~passes).sum(1))])


def _shows(beyond: list[Number]) -> list[Number]:
    """For each face, whether the die shows it."""
    return [all_of((after, negated(past))) for after, past in pairwise([True, *beyond, False])]


def _never_after(first: list[Number], second: list[Number]) -> bool:
    """Whether one die is sure to come no later than another, since what each is tested against is the same count."""
    return all(map(_implies, first, second))


def _implies(a: Number, b: Number) -> bool:
    if not isinstance(a, Node) or not isinstance(b, Node):
        return a is False or b is True
    if a.op == b.op == "not":
        return _implies(b.args[0], a.args[0])
    return a is b or (a.op == b.op == "ge" and a.args[0] is b.args[0] and a.args[1] >= b.args[1])
