"""Modified policy iteration in large loops, beside the plain sweeps that small ones get."""

from random import Random

import numpy as np
import pytest

from sims import load, solve
from sims.engine.exact.best_play import feedback, induction, mdp
from sims.engine.exact.best_play.feedback import better_order
from sims.engine.exact.best_play.play import Options, Play
from sims.engine.exact.best_play.two_player import best_play
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.kernel import compiling
from sims.errors import OddsmithError
from tests.sims.engine.graphs import Toy, random_toy
from tests.sims.engine.test_mdp import KINDS

SIZE = 30
WAYS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
MARCH = f"""
from sims.rules import *

@procedure(minimize="hours")
def march():
    x, y, hours = 0, 0, 0
    while x < {SIZE} or y < {SIZE}:
        hours += 1 + MUD * ((x * x + 3 * y) % 7)
        a, b = {WAYS}[choose([0, 1, 2, 3])]
        if roll("d2") == 1:
            a, b = pick({WAYS})
        x, y = min(max(x + a, 0), {SIZE}), min(max(y + b, 0), {SIZE})
    return {{"hours": hours}}
"""


@pytest.fixture
def swept(monkeypatch):
    """The states of each large loop, their values, and whether those settled."""

    def watched(game, values, states, place):
        settled = improve(game, values, states, place)
        seen.append((states.copy(), values[states], settled))
        return settled

    seen, improve = [], induction.improve_values
    monkeypatch.setattr(induction, "improve_values", watched)
    return seen


def counted(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(name) or method(*given, **named))
    return calls


def outcome(toy, compared=float):
    try:
        return compared(best_play(*toy.arrays()).values[0])
    except OddsmithError as error:
        return str(error)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("movers", [[CHANCE, CHANCE, PLAYER], [CHANCE] * 6 + [PLAYER] * 3 + [OPPONENT]])
@pytest.mark.parametrize("reordered", [False, True])
def test_a_loop_has_the_same_best_play_when_it_counts_as_large(kind, movers, reordered, swept, monkeypatch):
    if reordered:
        monkeypatch.setattr(feedback, "WORTH_TRYING", 0)
        monkeypatch.setattr(feedback, "GAIN", 0)
    toys = [random_toy(Random(seed), 14 + seed % 9, movers, **KINDS[kind]) for seed in range(25)]
    expected = [outcome(toy, lambda value: pytest.approx(value, rel=1e-9)) for toy in toys]
    monkeypatch.setattr(induction, "LARGE_LOOP", 0)
    for seed, toy in enumerate(toys):
        assert outcome(toy) == expected[seed], seed
    assert swept or not KINDS[kind].get("loops", True)


@pytest.mark.parametrize("compiled", [False, True])
def test_settled_values_are_those_of_best_play_in_folded_states_too(compiled, swept, monkeypatch):
    movers, checked = [CHANCE, CHANCE, CHANCE, PLAYER], 0
    for seed in range(30):
        graph, *rest, _ = random_toy(Random(seed), 25, movers, (-1, -2), range(9), ends=6).arrays()
        swept.clear()
        with compiling(compiled):
            monkeypatch.setattr(induction, "LARGE_LOOP", 1000)
            try:
                best = best_play(graph, *rest, np.ones(len(graph))).values
            except mdp.Unbounded:
                continue
            monkeypatch.setattr(induction, "LARGE_LOOP", 0)
            best_play(graph, *rest, np.ones(len(graph)))
        for states, values, settled in swept:
            checked += settled
            assert not settled or values == pytest.approx(best[states], rel=1e-10, abs=1e-10), seed
    assert checked > 3


@pytest.mark.parametrize(("mud", "most_solves"), [(1, 1), (0, 2)])
def test_a_long_march_meets_value_iteration_in_few_solves(mud, most_solves, tmp_path, swept, monkeypatch):
    x, y = np.indices((SIZE + 1, SIZE + 1))
    hours = np.zeros(x.shape)
    for _ in range(1500):
        ahead = np.array([hours[(x + a).clip(0, SIZE), (y + b).clip(0, SIZE)] for a, b in WAYS])
        hours = 1 + mud * ((x * x + 3 * y) % 7) + (ahead.min(0) + ahead.mean(0)) / 2
        hours[SIZE, SIZE] = 0
    (file := tmp_path / "march.py").write_text(MARCH.replace("MUD", str(mud)))
    solves = counted(monkeypatch, Equations, "__init__")
    assert solve(load(file))["hours"].mean == pytest.approx(hours[0, 0], rel=1e-11)
    assert swept
    assert len(solves) <= most_solves


@pytest.mark.parametrize(("leaving", "looks_closer"), [(1 / 500, False), (1e-13, True)])
def test_costs_show_whether_play_can_come_to_a_tie_too_often(leaving, looks_closer, monkeypatch):
    def waiting(cost):
        return [(0, 1 - leaving, -cost), (3, leaving, -cost)]

    toy = Toy([[(1, 1, 0), (2, 1, 0)], waiting(1), waiting(1), []], [PLAYER, CHANCE, CHANCE, CHANCE], [0, 0, 0, 0])
    closer = counted(monkeypatch, Options, "fine_advantages")
    assert best_play(*toy.arrays()).values[0] == pytest.approx(-1 / leaving)
    assert bool(closer) == looks_closer


def test_ties_that_play_soon_gets_past_cost_no_more_solves(tmp_path, monkeypatch):
    rules = """
from sims.rules import *

@procedure(maximize="won")
def duel():
    hp, mana, hydra = 24, 8, 36
    while hp > 0 and hydra > 0:
        spell = choose(["focus"] + (["dart", "spark"] if mana else []) + (["mend"] if mana >= 3 else []))
        if spell == "focus":
            mana = min(mana + 3, 8)
        elif spell == "mend":
            hp, mana = min(hp + roll("2d4"), 24), mana - 3
        else:
            hydra, mana = hydra - (roll("d6") if spell == "dart" else 7 - roll("d6")) - 2, mana - 1
        if hydra > 0:
            hydra = min(hydra + 2, 36)
            hp -= roll("d6") if chance(0.55) else 0
    return {"won": hp > 0}
"""
    (file := tmp_path / "duel.py").write_text(rules)
    closer = counted(monkeypatch, Options, "fine_advantages")
    quick = solve(load(file))["won"].mean
    assert not closer
    monkeypatch.setattr(mdp, "BRIEF", 1)
    (file := tmp_path / "again.py").write_text(rules.replace("spark", "bolt"))
    assert solve(load(file))["won"].mean == pytest.approx(quick, rel=1e-10)
    assert closer


def chain_of(rows):
    first = np.cumsum([0, *map(len, rows)]).astype(np.uint32)
    columns, weights = zip(*(entry for row in rows for entry in row), strict=True)
    return Matrix(first, np.array(columns, np.uint32), np.array(weights))


@pytest.mark.parametrize("compiled", [False, True])
def test_a_new_order_follows_the_likely_moves_and_must_gain_much(compiled):
    states = np.random.default_rng(0).permutation(50).astype(np.uint32)

    def order(up):
        rows = [[(state + 1, up)] * (state < 49) + [(state - 1, 1 - up)] * (state > 0) for state in states.tolist()]
        with compiling(compiled):
            return better_order(chain_of(rows), states)

    assert order(0.9).tolist() == list(range(49, -1, -1))
    assert order(0.6) is None
    assert order(0.1) is None


def test_play_that_gathers_strength_for_each_step_is_proved_without_a_solve(tmp_path, swept, monkeypatch):
    rules = """
from sims.rules import *

@procedure(minimize="gold")
def temper():
    level, luck, gold = 0, 0, 0
    while level < 30:
        if choose(["try", "train"]) == "train":
            gold, luck = gold + 2, min(90, luck + 1)
        elif chance(0.1 + luck / 120):
            gold, level, luck = gold + 20, level + 1, luck // 2
        else:
            gold, level, luck = gold + 20, max(0, level - 1), min(90, luck + 1)
    return {"gold": gold}
"""
    level, luck = np.indices((30, 91))
    gold, more, odds = np.zeros((31, 91)), np.minimum(luck + 1, 90), 0.1 + luck / 120
    for _ in range(5000):
        trying = 20 + odds * gold[level + 1, luck // 2] + (1 - odds) * gold[np.maximum(level - 1, 0), more]
        gold[:30] = np.minimum(trying, 2 + gold[level, more])
    (file := tmp_path / "temper.py").write_text(rules)
    solves = counted(monkeypatch, Equations, "values")
    assert solve(load(file))["gold"].mean == pytest.approx(gold[0, 0], rel=1e-11)
    assert swept[0][2]
    assert not solves


def test_sweeps_improve_a_policy_whose_values_are_many_digits_too_low():
    def waiting(leaving):
        return [(0, 1 - leaving, -1), (3, leaving, -1)]

    toy = Toy([[(1, 1, 0), (2, 1, 0)], waiting(1e-15), waiting(0.5), []], [PLAYER, CHANCE, CHANCE, CHANCE], [0] * 4)
    graph, chances, final, reward, _ = toy.arrays()
    play = Play(graph, chances * (np.arange(len(chances)) != 1), final, reward)
    assert play.swept(chances, 200).values[0] == pytest.approx(-2, rel=1e-10)
