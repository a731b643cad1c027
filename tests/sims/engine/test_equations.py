import doctest
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from sims.engine import progress
from sims.engine.exact.best_play import matrix_games
from sims.engine.exact.budget import Budget
from sims.engine.exact.graphs.graph import CHANCE, linked
from sims.engine.exact.graphs.scc import Components, reachable, reaching
from sims.engine.exact.linear import equations, krylov, series, sweeps
from sims.engine.exact.linear.acyclic import means_by_odds
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.linear.krylov import Krylov
from sims.engine.exact.linear.minimum_degree import AssemblyTree
from sims.engine.exact.linear.series import summed
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweeps import System
from sims.engine.kernels.kernel import compiling
from sims.errors import TooLarge
from tests.sims.engine.graphs import random_toy, reach, totals, traps

close = pytest.approx


def walk(side, dimensions, up):
    """On a grid, from the middle. It bounces off the high faces and ends at a low one; ends are the last states."""
    size = side**dimensions
    states, parts = np.arange(size), []
    for axis, at in enumerate(np.indices([side] * dimensions).reshape(dimensions, -1)):
        stride = side ** (dimensions - 1 - axis)
        parts.append((np.where(at < side - 1, states + stride, states), up / dimensions))
        parts.append((np.where(at > 0, states - stride, size + axis), (1 - up) / dimensions))
    graph, order = linked(size + dimensions, np.tile(states, len(parts)), np.concatenate([to for to, _ in parts]))
    start = np.arange(len(graph)) == np.ravel_multi_index([side // 2] * dimensions, [side] * dimensions)
    return graph, np.repeat([chance for _, chance in parts], size)[order], 1.0 * start


def test_components_and_reach_agree_with_plain_searches():
    for seed in range(60):
        toy = random_toy(Random(seed), 12, [CHANCE])
        graph, chances, _, _, start = toy.arrays()
        components, reaches = Components(graph, chances), [reach(toy.moves, state) for state in range(14)]
        label = components.label
        assert (label[:, None] == label).tolist() == [[one == other for other in reaches] for one in reaches]
        assert (label[graph.source] >= label[graph.target]).all()
        assert set(np.flatnonzero(components.last)) == {12, 13}.union(*traps(toy.moves))
        assert set(np.flatnonzero(reachable(graph, chances, start))) == reaches[0]
        assert reaching(graph, chances, start).tolist() == [0 in one for one in reaches]


@pytest.mark.parametrize(
    ("method", "rare", "digits"),
    [
        ("auto", (), 14),
        ("auto", (Fraction(1, 10**20),), 14),
        ("elimination", (Fraction(1, 10**9),), 14),
        ("series", (), 12),
    ],
)
def test_values_and_visits_are_those_of_exact_fractions(method, rare, digits):
    for seed in range(25):
        toy = random_toy(Random(seed), 10, [CHANCE], rare=rare)
        graph, chances, _, _, start = toy.arrays()
        stops = dict.fromkeys({10, 11}.union(*traps(toy.moves)), 0)
        times = np.array(  # from each state, at each state
            [
                totals(
                    [
                        [(target, chance, int(state == at)) for target, chance, _ in own]
                        for state, own in enumerate(toy.moves)
                    ],
                    stops | ({at: 1} if at in stops else {}),
                )
                for at in range(12)
            ],
            float,
        ).T
        solved, reward = Equations(graph, chances, method), np.arange(12.0)
        assert solved.visits(start) == close(times[0], rel=10**-digits, abs=0), seed
        assert solved.values(reward) == close(times @ reward, rel=10**-digits, abs=0), seed
        assert solved.values(reward - 5) == close(times @ (reward - 5), abs=10 ** (1 - digits) * times.max()), seed


@pytest.mark.parametrize(
    ("side", "dimensions", "up"), [(40, 2, 0.5), (40, 2, 0.2), (12, 3, 0.3), (12, 3, 0.55), (5, 5, 0.6)]
)
def test_the_series_and_elimination_agree_on_every_state_however_unlikely(side, dimensions, up):
    graph, chances, start = walk(side, dimensions, up)
    iterated, eliminated = (Equations(graph, chances, method) for method in ("series", "elimination"))
    first_end = np.arange(len(graph)) == side**dimensions
    assert iterated.visits(start) == close(eliminated.visits(start), rel=1e-10, abs=0)
    assert iterated.values(first_end) == close(eliminated.values(first_end), rel=1e-10, abs=0)
    assert iterated.visits(start)[graph.ended] == close(1 / dimensions, rel=1e-10)


@pytest.mark.parametrize(("side", "dimensions"), [(200, 2), (16, 3)])
def test_a_large_stiff_component_keeps_its_digits(side, dimensions):
    graph, chances, start = walk(side, dimensions, 0.9)
    solved = Equations(graph, chances)
    visits = solved.visits(start)
    assert visits[graph.ended] == close(1 / dimensions, rel=1e-12)
    assert visits.sum() == close(start @ solved.values(np.ones(len(graph))), rel=1e-12)
    assert visits.sum() > 1e14
    with pytest.raises(TooLarge, match="for too long"):
        Equations(graph, chances, "series").visits(start)


@pytest.mark.parametrize(
    ("side", "dimensions", "up", "steps"), [(150, 2, 0.5, 1e4), (14, 3, 0.8, 1e8), (60, 2, 0.6, 1e11)]
)
def test_long_play_is_iterated_with_a_coarse_copy_to_nearly_every_digit(side, dimensions, up, steps, monkeypatch):
    copies, sized = [], series.sized
    monkeypatch.setattr(series, "sized", lambda *given: copies.append(sized(*given)) or copies[-1])
    graph, chances, start = walk(side, dimensions, up)
    iterated, eliminated = (Equations(graph, chances, method) for method in ("series", "elimination"))
    first_end = np.arange(len(graph)) == side**dimensions
    assert iterated.visits(start) == close(eliminated.visits(start), rel=1e-12, abs=0)
    assert iterated.values(first_end) == close(eliminated.values(first_end), rel=1e-12, abs=0)
    assert eliminated.visits(start).sum() > steps
    assert copies and all(copies)


def test_costs_alone_and_with_gains_are_iterated_like_gains():
    graph, chances, _ = walk(12, 3, 0.5)
    iterated, eliminated = (Equations(graph, chances, method) for method in ("series", "elimination"))
    costs = -np.random.default_rng(0).random(len(graph))
    for reward in (costs, costs + 0.1, 1e-200 * costs, 1e200 * costs, 0 * costs):
        assert iterated.values(reward) == close(eliminated.values(reward), rel=1e-11, abs=0)


def test_a_long_solve_tells_its_progress_and_stopping_for_that_changes_nothing(monkeypatch):
    graph, chances, start = walk(60, 2, 0.5)
    expected, shares = Equations(graph, chances, "series").visits(start), []
    monkeypatch.setattr(krylov, "STRETCH", 0)
    monkeypatch.setattr(sweeps, "_WORTH_TELLING", 0)
    with progress.watching(lambda _, share: shares.append(share)):
        assert (Equations(graph, chances, "series").visits(start) == expected).all()
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] < 1


def test_the_budget_limits_the_work_on_a_loop():
    graph, chances, start = walk(60, 2, 0.5)
    with pytest.raises(TooLarge, match="3,600 of its states lead back"):
        Equations(graph, chances, "series", budget=Budget(work=1e5)).visits(start)


def test_a_value_that_is_too_slow_to_come_is_not_taken_for_0():
    graph, chances, _ = walk(330, 1, 0.88)
    assert Equations(graph, chances).values(1.0 * graph.ended) == close(1)
    with pytest.raises(TooLarge, match="for too long"):
        Equations(graph, chances, "series").values(1.0 * graph.ended)


def test_many_columns_of_odds_give_what_each_does_alone():
    rng = np.random.default_rng(0)
    for seed in range(20):
        toy = random_toy(Random(seed), 9, [CHANCE], rewards=(0, 1, -2), loops=False)
        toy.moves[seed % 9].append((seed % 9, 1, 3))
        graph, _, final, reward, _ = toy.arrays()
        weights = rng.random((len(reward), 5))
        graph.odds = weights / np.add.reduceat(weights, graph.first[:9])[graph.source]
        means = means_by_odds(graph, graph.odds, final, reward, np.arange(11))
        for column in range(5):
            chances = graph.chances(column)
            alone = Equations(graph, chances).values(final + np.bincount(graph.source, chances * reward, 11))
            assert means[:, column] == close(alone)


def test_the_examples_in_docstrings_hold():
    assert [doctest.testmod(module) for module in (equations, matrix_games)] == [(0, 3), (0, 1)]


@pytest.mark.parametrize("compiled", [False, True])
def test_dense_blocks_give_what_a_row_at_a_time_does(compiled, monkeypatch):
    graph, chances, start = walk(6, 3, 0.9)
    chances[::7] = 0  # so that some transitions lead only one way
    monkeypatch.setattr(equations, "SMALL_WORK", np.inf)
    with compiling(compiled):
        by_rows, in_blocks = (Equations(graph, chances, method) for method in ("auto", "elimination"))
        assert in_blocks.visits(start) == close(by_rows.visits(start), rel=1e-13, abs=0)
        assert in_blocks.values(graph.ended) == close(by_rows.values(graph.ended), rel=1e-13, abs=0)


@pytest.mark.parametrize(("size", "degree", "hubs"), [(3, 2, 0), (60, 2, 0), (150, 9, 0), (900, 2, 1), (900, 3, 4)])
def test_dense_blocks_solve_any_tangle_with_or_without_hubs(size, degree, hubs):
    rng, states = np.random.default_rng(size), np.arange(size)
    for reach_of_a_step in (4, size):
        steps = [np.ones(size, int), *rng.integers(-reach_of_a_step, reach_of_a_step, (degree, size))]
        targets = [*((states + step) % size for step in steps), *(np.full(size, to) for to in [*range(hubs), size])]
        graph, _ = linked(size + 1, np.tile(states, len(targets)), np.concatenate(targets))
        chances = rng.dirichlet(np.ones(len(targets)), size).ravel()
        matrix, vector = np.eye(size + 1), rng.random(size + 1)
        np.subtract.at(matrix, (graph.source, graph.target), chances)
        solved = Equations(graph, chances, "elimination")
        assert solved.values(vector) == close(np.linalg.solve(matrix, vector), rel=1e-12)
        assert solved.visits(vector) == close(np.linalg.solve(matrix.T, vector), rel=1e-12)


def test_a_component_too_full_for_dense_blocks_is_done_a_row_at_a_time(monkeypatch):
    graph, chances, start = walk(6, 3, 0.9)
    expected = Equations(graph, chances, "elimination").visits(start)
    monkeypatch.setattr(AssemblyTree, "work", property(lambda _: np.inf, lambda *_: None), raising=False)
    assert Equations(graph, chances, "elimination").visits(start) == close(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("method", ["auto", "elimination", "series"])
def test_loops_that_are_alike_share_their_factors_and_those_that_only_look_so_do_not(method):
    floor, odds, _ = walk(5, 2, 0.6)
    size, floors, rng = len(floor), 6, np.random.default_rng(0)
    stairs = np.arange(size - 2, size * (floors - 1), size)  # each floor's first end leads to the next floor
    source = np.concatenate([*(floor.source + size * level for level in range(floors)), stairs])
    target = np.concatenate([*(floor.target + size * level for level in range(floors)), stairs + 2])
    chances = np.append(np.tile(odds, floors), np.ones(floors - 1))
    chances[[len(odds) + 28, len(odds) + 29]] = 0.1, 0.4
    target[3 * len(odds) + 50] += 1
    graph, order = linked(size * floors, source, target)
    matrix, vector = np.eye(len(graph)), rng.random(len(graph))
    np.subtract.at(matrix, (source, target), chances)
    solved = Equations(graph, chances[order], method)
    assert solved.values(vector) == close(np.linalg.solve(matrix, vector), rel=1e-10)
    assert solved.visits(vector) == close(np.linalg.solve(matrix.T, vector), rel=1e-10)
    starts = solved._bounds[:-1][solved.components.sizes > 1]
    own = set(solved._rows[3 * starts]) if method == "auto" else {one.tangle for one in solved._large.values()}
    assert 3 <= len(own) < floors


def test_a_long_loop_is_entered_from_the_start_though_the_search_begins_at_the_end():
    size = 80
    states = np.arange(size)
    graph, _ = linked(size + 1, np.tile(states, 2), np.append((states + 1) % size, np.full(size, size)))
    assert Components(graph, np.ones(2 * size)).order.tolist() == list(range(size, -1, -1))


def test_a_bound_that_bicgstab_gets_wrong_is_sought_again(monkeypatch):
    """Play seldom crosses to the upper half and then stays there long, so the series alone bounds no error."""
    size, solve, calls = 512, Krylov.add_solution, []
    states = np.arange(size)
    steps = (states[:, None] + [-64, -8, -1, 1, 8, 64]) % 256 + states[:, None] // 256 * 256
    dense = np.zeros((size, size))
    np.add.at(dense, (states.repeat(6), steps.ravel()), (1 - 1e-4) / 6)
    dense[0, 256] = 1e-4
    leaves = 1e-4 * (states > 0)
    rows, columns = dense.nonzero()
    first = np.append(0, np.bincount(rows).cumsum()).astype(np.uint32)

    def astray(krylov, vector, enough, found):
        solve(krylov, vector, enough, found)
        calls.append(is_bound := enough > 0.1)
        if is_bound and sum(calls) == 1:
            found *= -1

    monkeypatch.setattr(Krylov, "add_solution", astray)
    constant = 1.0 * (states == 0)
    matrix = Matrix(first, columns.astype(np.uint32), dense[rows, columns])
    system = System.of(matrix, leaves, states.astype(np.uint32), forward=True)
    system.most_sweeps = 3000
    assert summed(system, constant.copy()) == close(np.linalg.solve(np.eye(size) - dense.T, constant), rel=1e-10)
    assert sum(calls) == 2
