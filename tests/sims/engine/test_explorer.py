"""The explorer, on models that are built by hand."""

from math import comb

import numpy as np
import pytest

from sims import load, solve
from sims.engine.exact.budget import Budget
from sims.engine.exact.distributions.solved import Solved
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.search.outcomes import Listing, Outcomes
from sims.engine.exact.search.race import race
from sims.engine.exact.solving.cell_graphs import CellGraphs, sharing
from sims.engine.exact.solving.tables import Tables
from sims.engine.kernels.kernel import compiling
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    all_of,
    at_least,
    equal,
    maximum,
    multiply,
    select,
    subtract,
)
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.program import (
    OBJECTIVE,
    Binomial,
    Carried,
    Check,
    Choose,
    Dice,
    Gain,
    Hypergeometric,
    If,
    Loop,
    Model,
    Named,
    Option,
    Options,
    Pick,
    Repeated,
    Roll,
    Subprogram,
    Track,
)
from sims.errors import NotAllowed, OddsmithError, TooLarge
from tests.benchmarks.storm import GAMES


def dice(text):
    return Dice((text,), "a test")


def graphs(model, budget=None, size=1, **inputs):
    tables = Tables(budget)
    return CellGraphs(model, inputs, size, tables.__getitem__, tables.budget)


def mean(found, name, row=0):
    chain = Solved(*found.chain(row))
    graph = chain.graph
    if name in graph.states:
        return chain.visits[chain.reached] @ graph.states[name][chain.reached]
    return (chain.visits[graph.source] * chain.chances) @ graph.gain(name)


def duel(check=lambda hp: ()):
    """Each round the hero hits on `to_hit` or more of a d20 for d4, and the foe, if it stands, deals d2."""
    start, sides, to_hit = Var("start", "i"), Var("sides", "i"), Var("to_hit", "i")
    hp, foe, die, blow, wound = (Var(name, "i") for name in ("hp", "foe", "die", "blow", "wound"))
    hit = at_least(die, to_hit)
    foe_after = subtract(foe, select(hit, blow, 0))
    hp_after = subtract(hp, select(above(foe_after, 0), wound, 0))
    body = (
        Gain("rounds", 1),
        *check(hp),
        Roll((die,), dice("d20")),
        If(hit, (Roll((blow,), Dice(("d", None), "a test"), (sides,)),)),
        If(above(foe_after, 0), (Roll((wound,), dice("d2")),)),
    )
    loop = Loop(
        (Carried(hp, start, hp_after), Carried(foe, 12, foe_after)),
        body,
        all_of([above(hp_after, 0), above(foe_after, 0)]),
        all_of([above(hp, 0), above(foe, 0)]),
    )
    inputs = {"start": start, "sides": sides, "to_hit": to_hit}
    return Model(inputs, (loop,), {"won": above(hp_after, 0)}, ("rounds",))


def duel_by_recursion(start, sides, to_hit):
    won = {}
    for hp in range(1, start + 1):
        for foe in range(1, 13):
            blows = {0: (to_hit - 1) / 20} | dict.fromkeys(range(1, sides + 1), (21 - to_hit) / 20 / sides)
            won[hp, foe] = sum(
                chance * (1 if blow >= foe else sum(won.get((hp - wound, foe - blow), 0) for wound in (1, 2)) / 2)
                for blow, chance in blows.items()
            )
    return won[start, 12]


@pytest.mark.parametrize("compiled", [True, False])
def test_a_duel_matches_its_recursion(compiled):
    with compiling(compiled):
        found = graphs(duel(), start=20, sides=4, to_hit=11)
    assert mean(found, "won") == pytest.approx(duel_by_recursion(20, 4, 11), rel=1e-12)
    assert len(found.graph) <= 3 * 20 * 12 + 3  # no roll is remembered once it has been read


def test_cells_that_differ_in_their_start_and_their_dice_share_one_graph():
    model, start, sides = duel(), np.array([5, 20, 20, 9]), np.array([4, 4, 6, 8])
    found = graphs(model, size=4, start=start, sides=sides, to_hit=8)
    assert found.graph.odds.shape[1] == 3 and len(found.graph.starts) == 3
    for row in range(4):
        assert mean(found, "won", row) == pytest.approx(duel_by_recursion(start[row], sides[row], 8), rel=1e-12)
    assert sharing(model, {"start": start, "sides": sides, "to_hit": start}).kept_through_loops == {"to_hit"}


def test_a_check_fails_only_where_play_can_come():
    def checking(value, kind):
        return duel(lambda hp: (Check(equal(hp, value), lambda values: f"hp is {values[0]}", (hp,), kind=kind),))

    with pytest.raises(NotAllowed, match="hp is 3"):
        graphs(checking(3, "refusal"), start=20, sides=4, to_hit=11)
    assert mean(graphs(checking(21, "error"), start=20, sides=4, to_hit=11), "rounds") > 1


def test_a_check_in_a_state_that_play_leaps_over_does_no_harm():
    left, step = Var("left", "i"), Var("step", "i")
    after = subtract(left, select(equal(left, 30), 20, add(step, 1)))  # it leaps over 20
    body = Check(equal(left, 20), lambda values: "unreachable"), Pick(step, (at_least(left, 0), at_least(left, 40)))
    model = Model({}, (Loop((Carried(left, 60, after),), body, above(after, 0), above(left, 0)),), {"left": after})
    assert mean(graphs(model), "left") == pytest.approx(0)


def test_too_large_names_the_variables():
    with pytest.raises(TooLarge, match=r"more than 500 states \(from the many values of (hp and foe|foe and hp)\)"):
        graphs(duel(), Budget(states=500), start=200, sides=4, to_hit=11)


def test_a_number_that_grows_without_end_is_named():
    stake, coin = Var("stake", "i"), Var("coin", "i")
    loop = Loop((Carried(stake, 1, multiply(stake, 2)),), (Pick(coin, (1, 1)),), equal(coin, 0))
    with pytest.raises(OddsmithError, match="stake can grow past"):
        graphs(Model({}, (loop,), {"stake": stake}))


def test_a_loop_without_dice_has_states_at_its_head():
    count = Var("count", "i")
    loop = Loop((Carried(count, 0, add(count, 1)),), (Gain("total", count),), above(9999, count), above(10_000, count))
    assert mean(graphs(Model({}, (loop,), {}, ("total",))), "total") == sum(range(10_000))


def test_play_that_never_ends_says_where_it_stands():
    found = graphs(duel(), start=5, sides=4, to_hit=21)
    assert mean(found, "won") == 0
    hp, gold, coin = Var("hp", "i"), Var("gold", "i"), Var("coin", "i")
    hp_after = subtract(hp, multiply(coin, above(hp, 3)))
    loop = Loop((Carried(hp, 5, hp_after), Carried(gold, 0, coin)), (Pick(coin, (1, 1)),), above(hp_after, gold))
    chain = Solved(*graphs(Model({}, (loop,), {"hp": hp_after, "gold": coin})).chain(0))
    (stuck,) = chain.endings(frozenset(), frozenset()).open
    assert {*stuck.low["hp"], *stuck.high["hp"]} == {3}
    assert ({*stuck.low["gold"]}, {*stuck.high["gold"]}) == ({0}, {1})


def listed(table, *key):
    outcomes = Tables()[table]
    first, count = outcomes.rows([np.array([one]) for one in key], 1)
    rows = slice(first[0], first[0] + count[0])
    values = zip(*(column[rows].tolist() for column in outcomes.columns), strict=True)
    return dict(zip(values, outcomes.chances[rows], strict=True))


def test_simple_tables():
    assert listed(Binomial(0.25, 4), 3)[2,] == pytest.approx(9 / 64)
    assert listed(Binomial(0.5, 2), 500)[250,] == pytest.approx(comb(500, 250) / 2**500, rel=1e-11)
    assert listed(Hypergeometric(), 4, 48, 5)[2,] == pytest.approx(comb(4, 2) * comb(48, 3) / comb(52, 5))
    assert listed(Hypergeometric(), 4, 1, 3).keys() == {(2,), (3,)}
    assert listed(Repeated(dice("d6")), 3)[10,] == pytest.approx(27 / 216)


def test_a_subprogram_costs_what_is_read_from_it():
    size, sixes, fives = Var("size", "i"), Var("sixes", "i"), Var("fives", "i")
    body = Roll((sixes,), Binomial(1 / 6, 6), (size,)), Roll((fives,), Binomial(1 / 5, 5), (subtract(size, sixes),))
    high = listed(Subprogram(Model({"size": size}, body, {"high": add(sixes, fives)})), 17)
    assert len(high) == 18
    assert high[5,] == pytest.approx(comb(17, 5) * 2**12 / 3**17)


def test_a_solved_subprogram_has_a_start_for_each_key():
    outcomes = Tables()[Subprogram(duel(), solved=True)]
    first, count = outcomes.rows([np.array([7, 15, 7]), np.array([4, 6, 4]), np.array([5, 5, 9])], 3)
    for row, key in enumerate([(7, 4, 5), (15, 6, 5), (7, 4, 9)]):
        rows = slice(first[row], first[row] + count[row])
        assert outcomes.chances[rows] @ outcomes.columns[0][rows] == pytest.approx(duel_by_recursion(*key))


def test_best_play_rerolls_below_the_mean():
    first, second, again = Var("first", "i"), Var("second", "i"), Var("again", "b")
    choose = Choose((Options("again", again, (True, True), (Option(0, "0"), Option(1, "1"))),))
    body = Roll((first,), dice("d6")), choose, If(again, (Roll((second,), dice("d6")),))
    strategy = Strategy(Model({}, body, {OBJECTIVE: select(again, second, first)}, aim={}), {}, Budget())
    assert strategy.places(choose) == [(first,)]
    assert strategy.chances(choose, [np.arange(1, 7)], 6)[:, 1].tolist() == [1, 1, 1, 0, 0, 0]


def test_ticks_have_their_values():
    day = Var("day", "i")
    loop = Loop((Carried(day, 1, add(day, 1)),), (Track({"twice": Named(multiply(day, 2))}),), above(3, day))
    space = graphs(Model({}, (loop,), {})).space
    assert sorted(space.tracked()[1]["twice"]) == [2, 4, 6]


@pytest.mark.parametrize("counts", ["up", "down", "down to 0"])
def test_gains_that_add_up_to_a_target_are_recognised(counts):
    target, done, gain = Var("target", "i"), Var("done", "i"), Var("gain", "i")
    after = add(done, gain) if counts == "up" else subtract(done, gain)
    carried = Carried(done, 0 if counts == "up" else target, maximum(after, 0) if counts == "down to 0" else after)
    again = above(target, after) if counts == "up" else above(after, 0)
    body = Gain("hours", 2), Roll((gain,), dice("d4-1"))
    model = Model({"target": target}, (Gain("hours", 5), Loop((carried,), body, again)), {"done": after}, ("hours",))
    found = race(model, {"target": 30}, Tables().__getitem__)
    assert (found.target, found.gains.tolist(), found.tallies, found.ends) == (30, [0, 1, 2, 3], {"hours": (5, 2)}, {})


@pytest.mark.parametrize("spread", [3, 10**4, 10**14, 0.5])
def test_a_table_lists_each_key_once(spread):
    def echo(keys, size):
        listed.extend(zip(*keys, strict=True))
        return Listing(np.ones(size, int), keys, np.ones(size))

    rng, table, listed = np.random.default_rng(0), Outcomes(echo), []
    for size in (1, 5, 300, 6000, 40):
        columns = [rng.integers(-size, size + 1, size) % 9 * spread - 3 * spread for _ in range(2)]
        columns.append(rng.integers(0, size, size))
        first, _ = table.rows(columns, size)
        assert [one[first].tolist() for one in table.columns] == [one.tolist() for one in columns]
    assert len(listed) == len(set(listed))


@pytest.mark.parametrize(("target", "is_cut"), [(8, False), (500, True)])
def test_an_exploding_die_is_cut_only_where_its_tail_could_matter(target, is_cut):
    die = Var("die", "i")
    model = Model({}, (Roll((die,), dice("d6!")),), {"high": at_least(die, target)})
    assert graphs(model).graph.is_cut == is_cut
    outcomes = Tables()[Subprogram(model)]
    outcomes.rows([], 1)
    assert outcomes.is_cut == is_cut


def test_a_hopeless_graph_is_given_up_from_a_few_walks():
    purses, finds = ([Var(f"{word}{place}", "i") for place in range(8)] for word in ("purse", "find"))
    after = list(map(add, purses, finds))
    carried = tuple(Carried(purse, 0, more) for purse, more in zip(purses, after, strict=True))
    loop = Loop(carried, tuple(Roll((find,), dice("d8")) for find in finds), all_of(above(40, one) for one in after))
    with pytest.raises(TooLarge, match=r"seems to have more than .* many values of purse"):
        graphs(Model({}, (loop,), {}))


@pytest.mark.parametrize("way", [1, -1])
def test_a_long_walk_to_a_goal_that_is_an_input_is_not_taken_to_grow_for_ever(way):
    goal, at, step = Var("goal", "i"), Var("at", "i"), Var("step", "i", (0, 1))
    after = add(at, multiply(step, way))
    again = above(goal, after) if way > 0 else above(after, 0)
    loop = Loop((Carried(at, 0 if way > 0 else goal, after),), (Gain("turns", 1), Pick(step, (1, 1))), again)
    found = graphs(Model({"goal": goal}, (loop,), {}, ("turns",)), Budget(hasty=True), goal=20_000)
    assert mean(found, "turns") == pytest.approx(40_000)


def test_a_huge_graph_keeps_its_gains_in_fewer_bits(monkeypatch):
    def answers():
        result = solve(load(GAMES / "long_duel.py"))
        chain = result._source.solution(frozenset({"rounds"}), frozenset())
        rounds = result["rounds"]
        return chain.graph.gains.codes.itemsize, [rounds.mean, rounds.sd, rounds.quantile(0.9)]

    wide, usual = answers()
    monkeypatch.setattr("sims.engine.exact.search.building.HUGE", 0)
    monkeypatch.setattr("sims.engine.exact.graphs.graph.HUGE", 0)
    assert (wide, *answers()) == (4, 1, usual)
