"""A tally's distribution, counted tick by tick, against plain powers of dense matrices."""

import weakref
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import nbinom

from sims import TooLarge, load, solve
from sims.engine.exact.budget import Budget
from sims.engine.exact.distributions.carrying import Carrier
from sims.engine.exact.distributions.joint import Joint
from sims.engine.exact.distributions.solved import Solved
from sims.engine.exact.distributions.transient import _carried
from sims.engine.exact.distributions.window import within_a_window
from sims.engine.exact.graphs.graph import Graph
from sims.engine.exact.linear.equations import Equations
from sims.engine.kernels.kernel import compiling
from sims.rows import merge, tuples

SIZE, ENDS, DEGREE = 24, 3, 4
TALLY, VARIABLE = frozenset({"gold"}), frozenset({"end"})


def random_chain(seed, loops, haste=3):
    random, inner = np.random.default_rng(seed), SIZE - ENDS
    source = np.arange(inner).repeat(DEGREE)
    target = random.integers(np.maximum(source - 3, 0) if loops else source + 1, np.minimum(source + 4, SIZE))
    target[::DEGREE] = random.integers(np.arange(inner) + 1, SIZE)
    chances = random.dirichlet([haste, 3, 3, 3], inner).ravel()
    gold = random.choice([0, 0, 0, 1, 2, 5], len(target))
    first = np.minimum(np.arange(SIZE + 1), inner) * DEGREE
    states = {"end": np.arange(SIZE) % 2}
    graph = Graph(first, target, np.arange(len(target)), chances[:, None], [], states, {"gold": gold})
    return Solved(graph, np.bincount([0, 2], [0.75, 0.25], SIZE), Equations(graph, chances))


def by_matrices(chain, ticks):
    graph, moves = chain.graph, np.zeros((6, SIZE, SIZE))
    np.add.at(moves, (graph.gain("gold"), graph.source, graph.target), chain.chances)
    visits, spreading = np.zeros((ticks + 6, SIZE)), np.linalg.inv(np.eye(SIZE) - moves[0])
    visits[0] = chain.start
    for tick in range(ticks):
        visits[tick] = visits[tick] @ spreading
        visits[tick + 1 : tick + 6] += visits[tick] @ moves[1:]
    return visits[:ticks, -ENDS:] @ np.eye(2)[graph.states["end"][-ENDS:]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("loops", "spare"), [(False, 0), (True, 10**6), (True, -(10**6))])
@pytest.mark.parametrize(("compiled", "crowded"), [(False, 0.45), (True, 0), (True, 2)])
def test_the_joint_distribution_of_a_tally_and_the_end(monkeypatch, seed, loops, spare, compiled, crowded):
    monkeypatch.setattr("sims.engine.exact.distributions.forward.CROWDED", crowded)
    monkeypatch.setattr("sims.engine.exact.distributions.network.SPARE", spare)
    chain = random_chain(seed, loops)
    with compiling(compiled):
        endings = chain.endings(TALLY, VARIABLE)
    found = np.zeros((1000, 2))
    np.add.at(found, (endings.columns["gold"], endings.columns["end"]), endings.weights)
    assert found == pytest.approx(by_matrices(chain, len(found)), rel=1e-9, abs=1e-15)
    assert not endings.open


def test_play_past_a_depth_is_kept_as_bounds():
    chain = random_chain(0, loops=True)
    endings = chain.endings(TALLY, VARIABLE, depth=5)
    (rest,) = endings.open
    assert endings.columns["gold"].max() <= 5 and rest.high["gold"] == np.inf
    assert rest.weights.sum() == pytest.approx(by_matrices(chain, 1000)[6:].sum())


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("depth", [3, None])
def test_two_tallies_are_as_when_each_row_is_carried(loops, depth):
    chain = random_chain(1, loops, haste=200)
    chain.graph.gains["debt"] = np.random.default_rng(2).choice([0, 0, -0.5, -1.5], len(chain.chances))
    ours = Joint(chain, ["debt", "gold"], ["end"]).until(depth)
    twin = _carried(chain, ["debt", "gold"], 10**9)

    def chances(endings):
        columns, weights = merge({name: endings.columns[name] for name in ("end", "debt", "gold")}, endings.weights)
        return dict(zip(tuples(columns.values(), len(weights)), weights, strict=True))

    found, expected = chances(ours), chances(twin)
    assert found == pytest.approx({key: expected.get(key, 0) for key in found}, rel=1e-9, abs=1e-15)
    assert ours.weights.sum() + sum(part.weights.sum() for part in ours.open) == pytest.approx(1, abs=1e-13)
    assert bool(ours.open) == bool(depth)
    for _, debt, gold in [key for key in expected.keys() - found.keys() if expected[key] > 1e-9]:
        assert any(
            ((one.low["debt"] <= debt) & (debt <= one.high["debt"]) & (one.low["gold"] <= gold)).any()
            for one in ours.open
        )


@pytest.mark.parametrize("crowded", [0, 2])
def test_what_long_play_drops_is_too_faint_to_matter_and_is_still_possible(monkeypatch, tmp_path, crowded):
    monkeypatch.setattr("sims.engine.exact.distributions.forward.CROWDED", crowded)
    monkeypatch.setattr("sims.engine.exact.distributions.forward.LONG", 0)
    (tmp_path / "road.py").write_text(
        "@procedure\ndef road():\n    at, days = 0, 0\n    while at < 300:\n"
        "        at, days = at + chance(0.5), days + 1\n    return {'days': days}\n"
    )
    with compiling(True):
        result = solve(load(tmp_path / "road.py"), budget=Budget(convolution=False))
        assert result["days <= 450"].mean == pytest.approx(nbinom.cdf(150, 300, 0.5), rel=1e-9, abs=0)
        assert 0 < result["days <= 300"].mean < 1e-24
        assert result["days < 300"].mean == 0


@pytest.mark.parametrize(("seed", "deviations"), [(0, 12), (1, 12), (2, 0.1)])
def test_a_tally_that_goes_both_ways_is_as_when_each_row_is_carried(monkeypatch, seed, deviations):
    monkeypatch.setattr("sims.engine.exact.distributions.window.DEVIATIONS", deviations)
    chain = random_chain(seed, loops=True, haste=20)
    chain.graph.gains["gold"] = np.random.default_rng(seed).choice([0, 0.5, -0.5, -1.5, 2], len(chain.chances))
    found, expected = within_a_window(chain, "gold"), _carried(chain, ["gold"], 10**9)
    tables = np.zeros((2, 2, 4000))
    for table, one in zip(tables, (found, expected), strict=True):
        np.add.at(table, (one.columns["end"], (2 * one.columns["gold"]).astype(int)), one.weights)
    assert tables[0] == pytest.approx(tables[1], rel=1e-9, abs=1e-15)
    assert 0 < found.tails[0].weights.sum() < 1e-15


def test_a_chain_is_freed_without_the_collector():
    chain = random_chain(0, loops=True)
    chain.endings(TALLY, VARIABLE)
    graph = weakref.ref(chain.graph)
    del chain
    assert graph() is None


def test_tallies_that_are_read_as_one_sum_are_followed_as_that(monkeypatch, tmp_path):
    monkeypatch.delattr("sims.engine.exact.distributions.transient.Joint")
    (tmp_path / "match.py").write_text(
        "@procedure\ndef match():\n    a, b, left = 0, 0, 5\n    while left > 0:\n"
        "        a, b, left = a + roll('d3'), b + roll('d2'), left - chance(0.5)\n    return {'a': a, 'b': b}\n"
    )
    a_round = np.fft.fft(np.bincount([(a - b) % 512 for a in (1, 2, 3) for b in (1, 2)], minlength=512) / 6)
    leads = np.fft.ifft((a_round / (2 - a_round)) ** 5).real
    result = solve(load(tmp_path / "match.py"))
    assert (result["a > b"].mean, result["a == b + 3"].mean) == pytest.approx((leads[1:256].sum(), leads[3]), rel=1e-9)
    assert result["2 * (a - b)"].quantile(0.5) == 2 * (np.roll(leads, 256).cumsum().searchsorted(0.5) - 256)


def test_a_long_road_costs_only_the_squares_that_play_can_be_on(monkeypatch, tmp_path):
    (tmp_path / "road.py").write_text(
        "@procedure\ndef road():\n    at, days = 0, 0\n    while at < 20_000:\n"
        "        at, days = at + chance(0.99), days + 1\n    return {'days': days}\n"
    )
    road, budget = load(tmp_path / "road.py"), Budget(convolution=False)
    monkeypatch.setattr("sims.engine.exact.distributions.counting.MAX_WORK", 5e8)
    assert solve(road, budget=budget)["days"].quantile(0.9) == 20_000 + nbinom.ppf(0.9, 20_000, 0.99)
    monkeypatch.setattr("sims.engine.exact.distributions.counting.MAX_WORK", 5e7)
    with pytest.raises(TooLarge):
        solve(road, budget=budget)["days"].quantile(0.9)


LEAGUE = """
@procedure
def season(legs=2):
    points = [0] * 4
    for leg in range(legs):
        for a in range(4):
            for b in range(a + 1, 4):
                margin = roll("d6") + (a == 0) - roll("d6")
                points[a] += {win} if margin > 0 else {draw} if margin == 0 else 0
                points[b] += {win} if margin < 0 else {draw} if margin == 0 else 0
    return {{"champion": points[0] > max(points[1:])}}
"""


@pytest.mark.parametrize(("win", "draw"), [(3, 1), (1, 0.5), (1000, -1), (10**6, 1), (2**0.5, 0)])
def test_a_league_has_a_roll_for_each_match_and_a_row_for_each_table(monkeypatch, tmp_path, win, draw):
    tables = {(0, 0, 0, 0): 1.0}
    for a, b in [*combinations(range(4), 2)] * 2:
        before, tables = tables, Counter()
        for gains, ways in zip([(win, 0), (draw, draw), (0, win)], (15, 6, 15) if a else (21, 5, 10), strict=True):
            for table, chance in before.items():
                after = list(table)
                after[a], after[b] = after[a] + gains[0], after[b] + gains[1]
                tables[tuple(after)] += chance * ways / 36
    monkeypatch.delattr("sims.engine.exact.distributions.joint.with_counts")
    (tmp_path / "league.py").write_text(LEAGUE.format(win=win, draw=draw))
    result = solve(load(tmp_path / "league.py"))
    expected = sum(chance for table, chance in tables.items() if table[0] > max(table[1:]) + 1e-9)
    assert result["champion"].mean == pytest.approx(expected, rel=1e-12)
    (chain,) = result._source._solutions.values()
    assert chain.graph.degree.max() <= 9


@pytest.mark.parametrize("scale", [1, 0.25, 10**5])
@pytest.mark.parametrize(("loops", "compiled"), [(False, False), (False, True), (True, True)])
def test_rows_that_are_packed_into_words_go_where_plain_rows_do(monkeypatch, scale, loops, compiled):
    chain = random_chain(3, loops, haste=2000)
    chain.graph.gains["debt"] = scale * np.random.default_rng(4).choice([0, 1, -3], len(chain.chances))
    with compiling(compiled):
        packed = _carried(chain, ["debt", "gold"], 10**9)
    monkeypatch.setattr(Carrier, "_as_words", lambda *arguments: None)
    plain = _carried(chain, ["debt", "gold"], 10**9)
    (columns, weights), (expected, chances) = (merge(one.columns, one.weights) for one in (packed, plain))
    assert all(np.array_equal(columns[name], column) for name, column in expected.items())
    assert weights == pytest.approx(chances, rel=1e-12, abs=0)
