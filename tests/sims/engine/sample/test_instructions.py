"""The machine's narrow arithmetic against the plain evaluation of the same expressions."""

import random

import numpy as np
import pytest

from sims.engine.kernels.kernel import compiling
from sims.engine.model.arithmetic import algebra as a
from sims.engine.model.arithmetic.evaluation import evaluated
from sims.engine.model.arithmetic.nodes import Node, Var
from sims.engine.model.program import Model, Roll, Weights
from sims.engine.sample.lanes.player import Player

SIZE = 300
SMALL = [(0, 1), (0, 20), (-40, 40), (0, 255), (-128, 127), (100, 300), (-3, 0), (5, 5), (0, 128)]
SPANS = [*SMALL, (-30_000, 30_000), (0, 65_535), (-(2**31), 2**31 - 1), (-(2**35), 2**35)]


def expressions(rng, variables):
    numbers, tests = list(variables), []

    def number():
        return rng.choice(numbers[-8:] + variables) if rng.random() < 0.8 else rng.choice([0, 1, -1, 3, 7, 128, -200])

    def test():
        return rng.choice(tests) if tests and rng.random() < 0.7 else a.at_least(number(), number())

    for _ in range(30):
        entries = rng.choice([[0, 0, 1, 5, -7, 200], [False, True], [3, -128, 127], [0] * 30 + [1, -9000]])
        table = [rng.choice(entries) for _ in range(rng.choice([4, 30, 130, 256]))]
        hp, loss = number(), number()
        numbers.append(
            rng.choice(
                [
                    lambda: a.linear([(rng.choice([1, -1, 2, -3]), one) for one in (number(), number(), test())], 4),
                    lambda: a.multiply(a.remainder(number(), 1000), number()),
                    lambda: a.floor_divide(number(), number()),
                    lambda: a.remainder(number(), number()),
                    lambda: a.maximum(number(), number()),
                    lambda: a.minimum(number(), number()),
                    lambda: a.select(test(), number(), number()),
                    lambda hp=hp, loss=loss: a.select(test(), a.maximum(a.subtract(hp, loss), 0), hp),
                    lambda table=table: a.lookup(number(), table),
                    lambda: a.round_down(a.divide(number(), 2.5)),
                    lambda: a.add(a.at_least(a.multiply(number(), 0.1), 0.3), 0),
                    lambda: a.round_down(a.maximum(a.linear([(0.1, number()), (-1 / 3, number())], 0.7), number())),
                    lambda: a.round_down(a.select(test(), a.divide(number(), number()), 1.5)),
                    lambda: a.select(test(), a.select(test(), 0, a.select(test(), number(), 0)), 0),
                    lambda hp=hp: a.select(test(), a.select(test(), hp, a.select(test(), number(), hp)), hp),
                    lambda: rng.choice([a.floor_divide, a.remainder])(number(), rng.choice([2, 8, 128, 256, 2**20])),
                    lambda: a.subtract(number(), number()),
                    lambda: a.total(test() for _ in range(rng.choice([1, 2, 11]))),
                    lambda: a.total(number() for _ in range(11)),
                    lambda: a.select(test(), a.select(test(), 0, 1), a.add(test(), 0)),
                    lambda: a.select(test(), a.negative(number()), 0),
                    lambda: a.lookup(number(), [number() for _ in range(7)]),
                    lambda: a.power(2, a.remainder(number(), 12), whole=True),
                ]
            )()
        )
        tests.append(a.at_least(number(), rng.choice([0, 1, 2])))
        tests += [a.equal(number(), number()), a.all_of([test(), a.negated(test())]), a.any_of([test(), test()])]
    return [one for one in numbers + tests if isinstance(one, Node)]


def worked_out(columns, roots, compiled):
    """By the machine and by plain evaluation, for trials that each draw a row of these columns."""
    model = Model(
        {}, (Roll(tuple(columns), Weights()),), {f"end {at}": one for at, one in enumerate([*columns, *roots])}
    )
    rows = len(next(iter(columns.values())))
    player = Player(model, lambda *_: (list(columns.values()), np.ones(rows) / rows), 9, [])
    with compiling(compiled):
        ((_, found),) = player.batches(1000, np.random.default_rng(0))
    found = list(found.values())
    drawn = {one: values.astype(columns[one].dtype) for one, values in zip(columns, found, strict=False)}
    assert set(zip(*drawn.values(), strict=True)) <= set(zip(*columns.values(), strict=True))
    return found[len(columns) :], evaluated(roots, drawn)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("seed", range(30))
def test_narrow_arithmetic_is_exact(seed, compiled):
    rng, draws = random.Random(seed), np.random.default_rng(seed)
    variables = [Var(name, "i") for name in "xyz"]
    roots = expressions(rng, variables)[-130:]
    for spans in (rng.choices(SMALL, k=3), rng.choices(SPANS, k=3)):
        columns = [np.append(span, draws.integers(*span, SIZE - 2, endpoint=True)) for span in spans]
        for root, found, wanted in zip(
            roots, *worked_out(dict(zip(variables, columns, strict=True)), roots, compiled), strict=True
        ):
            assert np.array_equal(found, wanted), root.op


@pytest.mark.parametrize("compiled", [True, False])
def test_fractions_are_compared_at_14_digits(compiled):
    number, other = Var("number", "f"), Var("other", "f")
    sizes = np.outer([3 * 0.1, 1, -7.7], 10.0 ** np.arange(-12, 16)).ravel()
    columns = {number: np.outer(sizes, [1, 1 - 3e-16, 1 - 4e-13, 1 + 4e-13]).ravel(), other: sizes.repeat(4)}
    found, wanted = worked_out(columns, [a.equal(number, other), a.at_least(number, other)], compiled)
    assert np.array_equal(found, wanted)
    assert 0.4 < found[0].mean() < 0.7


def test_a_loss_that_fits_a_byte_only_as_a_loss_is_taken_whole():
    loss, hit, total = Var("loss", "i"), Var("hit", "b"), Var("total", "i")
    columns = {loss: np.array([0, 128, 128]), hit: np.array([True, True, False]), total: np.array([1, 1000, 500])}
    (left,), _ = worked_out(columns, [a.add(total, a.select(hit, a.negative(loss), 0))], False)
    assert set(left.tolist()) == {1, 872, 500}


def test_small_numbers_take_one_byte():
    hp, damage = Var("hp", "i"), Var("damage", "i")
    columns = {hp: np.array([3, 30]), damage: np.array([9, 8])}
    (left,), _ = worked_out(columns, [a.maximum(a.subtract(hp, damage), 0)], False)
    assert (set(left.tolist()), left.itemsize) == ({0, 22}, 1)
