"""Modified policy iteration in large loops, beside the plain sweeps that small ones get."""

from random import Random

import numpy as np
import pytest

from sims import load, solve
from sims.engine.exact.best_play import induction, mdp
from sims.engine.exact.best_play.play import Options
from sims.engine.exact.best_play.two_player import best_play
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER
from sims.engine.exact.linear.equations import Equations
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
def test_a_loop_has_the_same_best_play_when_it_counts_as_large(kind, movers, swept, monkeypatch):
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
