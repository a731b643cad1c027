"""The vector machine of the search, against the same expressions and states in numpy."""

from itertools import product
from random import Random

import numpy as np
import pytest

from sims.dice.draw import Draw
from sims.engine.kernels.kernel import compiling
from sims.engine.model.arithmetic import algebra
from sims.engine.model.arithmetic.algebra import above, add, at_least, multiply
from sims.engine.model.arithmetic.evaluation import Fault, evaluated
from sims.engine.model.arithmetic.nodes import Node, Var, kind_of
from sims.engine.model.program import Carried, Drawn, Gain, Loop, Model, Pick, Roll, Subprogram
from tests.sims.engine.test_explorer import dice, graphs, mean

WHOLE = [-(10**6), -7, -1, 0, 1, 2, 3, 10, 30, 5000]
FRACTIONS = [-2.5, -0.0, 0.1, 0.1 + 0.2, 0.3, 1 / 3, 3.0]
BINARY = [algebra.add, algebra.subtract, algebra.minimum, algebra.maximum, algebra.at_least, algebra.equal]


def each_row(columns):
    """A roll that gives each row of these columns, and its outputs."""
    outputs = [Var(str(place), column.dtype.kind) for place, column in enumerate(columns)]
    size = len(columns[0])
    draw = Draw({one.name: column for one, column in zip(outputs, columns, strict=True)}, np.full(size, 1 / size), None)
    return Roll(tuple(outputs), Drawn(lambda: draw)), outputs


def on_the_machine(roll, numbers):
    """The value of each expression for each outcome, as a gain."""
    names = tuple(map(str, range(len(numbers))))
    graph = graphs(Model({}, (roll, *map(Gain, names, numbers)), {}, names)).graph
    return [graph.gain(name)[1:].tolist() for name in names]


def random_expression(rng, leaves, depth):
    if not depth:
        return rng.choice([*leaves, *leaves, 2, 0.1, 7])
    a, b = (random_expression(rng, leaves, rng.randrange(depth)) for _ in range(2))
    small = algebra.maximum(algebra.minimum(a, 5000), -5000)
    whole = algebra.round_down(small)
    return rng.choice(
        [
            lambda: rng.choice(BINARY)(a, b),
            lambda: rng.choice(BINARY)(a, b),
            lambda: algebra.multiply(small, algebra.minimum(algebra.absolute(b), 100)),
            lambda: algebra.divide(small, leaves[1]),
            lambda: algebra.round_down(algebra.multiply(small, rng.choice([0.1, 0.7, 1.5]))),
            lambda: rng.choice([algebra.floor_divide, algebra.remainder])(whole, rng.choice([leaves[1], 3, -4])),
            lambda: algebra.select(at_least(a, b), b, leaves[0]),
            lambda: algebra.all_of([above(a, 0), algebra.negated(above(b, 2))]),
            lambda: algebra.lookup(whole, rng.choice([[5, 1, 4], [0.5, 2.0]])),
            lambda: algebra.power(whole, 2, True),
            lambda: algebra.power(1.5, algebra.minimum(whole, 20), False),
            lambda: algebra.power(algebra.absolute(small), 0.5, False),
        ]
    )()


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_agree_with_numpy_to_the_bit(seed, compiled):
    columns = [np.array(column) for column in zip(*product(WHOLE, WHOLE, FRACTIONS), strict=True)]
    (roll, leaves), rng = each_row(columns), Random(seed)
    numbers = [one for _ in range(60) if isinstance(one := random_expression(rng, leaves, 4), Node)]
    with compiling(compiled):
        found = on_the_machine(roll, numbers)
    expected = evaluated(numbers, dict(zip(leaves, columns, strict=True)))
    for number, ours, theirs in zip(numbers, found, expected, strict=True):
        assert ours == theirs.tolist(), number
    assert {"b", "i", "f"} == set(map(kind_of, numbers))


def test_whole_numbers_past_the_digits_of_a_float_divide_exactly():
    values = [2**60 + 1, -(2**60) - 1, 2**53 + 1, 2**52 - 1, 11]
    roll, (number,) = each_row([np.array(values)])
    found = on_the_machine(roll, [algebra.floor_divide(number, 3), algebra.remainder(number, 3)])
    assert found == [[value // 3 for value in values], [value % 3 for value in values]]


def test_a_checked_value_raises_only_for_a_row_that_is_bad():
    roll, (number,) = each_row([np.arange(5)])
    assert on_the_machine(roll, [algebra.checked(number, above(number, 4), "too high")]) == [[0, 1, 2, 3, 4]]
    with pytest.raises(Fault, match="too high"):
        on_the_machine(roll, [algebra.checked(number, above(number, 3), "too high")])


@pytest.mark.parametrize("scale", [1, 10**5, -(10**9), 10**13])
def test_numbers_that_outgrow_their_fields_stay_apart(scale):
    """Six variables without bounds share a word or two at first."""
    purses, (rounds, coin) = [Var(f"purse{place}", "i") for place in range(6)], (Var(name, "i") for name in "ab")
    after = [add(purse, multiply(algebra.equal(coin, place), scale)) for place, purse in enumerate(purses)]
    carried = (Carried(rounds, 1, add(rounds, 1)), *map(Carried, purses, [0] * 6, after))
    loop = Loop(carried, (Pick(coin, (1,) * 6),), above(4, rounds))
    found = graphs(Model({}, (loop,), {str(place): one for place, one in enumerate(after)}))
    assert np.count_nonzero(found.graph.ended) == 126  # the ways to share four coins among six purses
    assert mean(found, "5") == pytest.approx(4 * scale / 6)


def test_a_key_that_is_foreseen_wrongly_does_no_harm():
    def draw(sides):
        asked.append(sides)
        return dice("d6").draw(()) if sides >= 20 else dice("no die").draw(())

    asked, (size, face, left, move) = [], (Var(name, "i") for name in ("size", "face", "left", "move"))
    part = Subprogram(Model({"size": size}, (Roll((face,), Drawn(draw), (size,)),), {"high": above(face, 3)}))
    after = algebra.subtract(left, move)
    loop = Loop((Carried(left, 40, after),), (Gain("turns", 1), Roll((move,), part, (left,))), at_least(after, 20))
    assert mean(graphs(Model({}, (loop,), {}, ("turns",))), "turns") == pytest.approx(42)
    assert min(asked) < 20


@pytest.mark.parametrize(
    "table", [[5, 1, 4, 4, 9], [2, 4, 6, 8, 10], [2, 4, 6, 7, 9], [0.5, 2, 3, 1, 1], [True, False, True, False, False]]
)
def test_a_table_read_by_another_index_is_as_simple_as_a_new_one(table):
    spans = [(-3, 9), (0, 4), (0, 3), (1, 4), (2, 3), (3, 9)]
    for old, new in ((Var("old", "i", one), Var("new", "i", other)) for one in spans for other in spans):
        if getattr(node := algebra.lookup(old, table), "op", "") == "lookup":
            assert algebra.rebuilt(node, [new]) == algebra.lookup(new, node.data)
