"""The one pass that proves best play, beside the policy iteration that takes over where it cannot."""

from random import Random

import numpy as np
import pytest

from sims import load, solve
from sims.engine.exact.best_play import following, induction
from sims.engine.exact.best_play.bellman import lingers
from sims.engine.exact.best_play.following import followed
from sims.engine.exact.best_play.two_player import best_play, first_pass
from sims.engine.exact.budget import Budget
from sims.engine.exact.graphs.coded import Coded
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER
from sims.engine.exact.graphs.scc import BEYOND_CACHE
from sims.engine.exact.linear.equations import Equations
from sims.engine.exact.policies.policy import Strategy
from sims.engine.exact.solving import cell_graphs
from tests.making import game_from_text
from tests.peers.numba_pig import by_parts
from tests.samples import rule_file
from tests.sims.engine.graphs import Toy, random_toy

DELVE = """
@procedure(maximize="gold - rooms / 2")
def game():
    gold, rooms, hp = 0, 0, 9
    for _ in range(5):
        if choose(["on", "out"]) == "out":
            break
        rooms += 1
        hp -= roll(choose(["d6", "2d2"], opponent=OPPOSED))
        if hp <= 0:
            return {"gold": 0, "rooms": rooms}
        gold += roll("d6")
    return {"gold": gold, "rooms": rooms}
"""
WALK = """
@procedure(maximize="won - turns / 50")
def game():
    at, turns = 3, 0
    while 0 < at < 7:
        at += roll(choose(["d3", "d4", "2d2"], opponent=at == 5)) - 2
        turns += 1
    return {"won": at >= 7, "turns": turns}
"""
PIG = """
@procedure(maximize="won")
def game():
    scores, player, points, rolls = [0, 0], 0, 0, 0
    while scores[player] + points < 9:
        face = roll("d3")
        rolls += 1
        points = 0 if face == 1 else points + face
        if face == 1 or (scores[player] + points < 9 and choose([False, True], opponent=player == 1)):
            scores[player] += points
            player, points = 1 - player, 0
    return {"won": player == 0, "rolls": rolls}
"""


def induced(toy):
    graph, chances, final, reward, _ = toy.arrays()
    return first_pass(graph, Coded.each(chances), Coded.each(reward), final)


@pytest.fixture
def passes(monkeypatch):
    """Whether each pass had a proof. While `passes.doubt` is set, none of them is believed."""

    class Passes(list):
        doubt = False

    def watched(self, *arguments):
        run(self, *arguments)
        seen.append(self.proved)
        self.proved &= not seen.doubt

    seen, run = Passes(), induction.Induction.__init__
    monkeypatch.setattr(induction.Induction, "__init__", watched)
    return seen


@pytest.mark.parametrize(
    ("rules", "metrics"),
    [
        (DELVE.replace("OPPOSED", "False"), ["gold", "rooms"]),
        (DELVE.replace("OPPOSED", "True"), ["gold", "rooms"]),
        (WALK, ["won", "turns"]),
        (PIG, ["won", "rolls"]),
    ],
)
def test_it_gives_what_policy_iteration_does(rules, metrics, tmp_path, passes):
    def figures():
        file = tmp_path / f"game{len(passes)}.py"
        file.write_text(f"from sims.rules import *\n{rules}")
        result = solve(load(file))
        return [figure for name in metrics for figure in (result[name].mean, result[name].sd)]

    proved = figures()
    assert set(passes) == {True}
    passes.doubt = True
    assert proved == pytest.approx(figures(), rel=1e-12)


@pytest.mark.parametrize("movers", [[PLAYER], [PLAYER, OPPONENT], [CHANCE, TOGETHER]])
@pytest.mark.parametrize("rewards", [(0,), (0, -1, 0.25)])
def test_a_proved_play_is_that_of_policy_iteration(movers, rewards, passes):
    proofs = 0
    for seed in range(70):
        toy = random_toy(Random(seed), 4 + seed % 12, [CHANCE, CHANCE, *movers], rewards, (0, 1, 3, 4), ends=4)
        graph, *_ = arrays = toy.arrays()
        passes.doubt = False
        if not (first := induced(toy)).proved:
            continue
        passes.doubt, proofs = True, proofs + 1
        careful = best_play(*arrays[:4], np.ones(len(graph)))
        assert first.values == pytest.approx(careful.values, rel=1e-10, abs=1e-10), seed
        if movers == [PLAYER]:
            assert first.played().tolist() == careful.chances.tolist(), seed
        if TOGETHER not in movers:
            part, states = followed(graph, first.odds, first.picks, graph.starts[0])
            visits = Equations(graph, first.played()).visits(graph.start(0))
            assert states.tolist() == visits.nonzero()[0].tolist()
            assert Equations(part, part.chances()).visits(part.start(0)) == pytest.approx(visits[states])
    assert proofs > 8


@pytest.mark.parametrize("wins", [0.5, 0.5001, 0.0])
def test_options_that_look_alike_in_a_stiff_loop_are_not_proved(wins):
    def waiting(wins):
        return [(0, 1 - 1e-12, 0), (3, 1e-12 * wins, 0), (4, 1e-12 * (1 - wins), 0)]

    toy = Toy([[(1, 1, 0), (2, 1, 0)], waiting(0.5), waiting(wins), [], []], [PLAYER, 0, 0, 0, 0], [0, 0, 0, 1, 0])
    assert not induced(toy).proved


@pytest.mark.parametrize(("leaving", "is_long"), [(0.01, False), (1e-4, True), (0, True)])
def test_what_play_pays_shows_at_once_whether_it_is_long_even_far_from_the_way_out(leaving, is_long):
    ring = [[(state + 1, 1, 0)] for state in range(9)] + [[(0, 1 - leaving, 0), (10, leaving, 0)], []]
    graph, chances, *_ = Toy(ring, [CHANCE] * 11, [0] * 11).arrays()
    game = graph.first, graph.target, np.arange(len(chances)), chances, graph.mover
    steps = 10 / leaving - np.arange(11) if leaving else np.ones(11)
    given = game, np.zeros(len(chances), bool), np.arange(10), np.zeros(11)
    assert lingers(*given, -steps, 1, 1 / 3000, 0.0) == is_long
    assert lingers(*given, steps[:0], 1, 1 / 3000, 0.0)


def test_a_stiff_loop_with_one_best_option_is_proved_and_keeps_its_digits():
    moves = [[(3, 1, 0), (1, 1, 0)], [(0, 1 - 4e-9, 0), (2, 3e-9, 0), (4, 1e-9, 0)], [], [], []]
    toy = Toy(moves, [PLAYER, 0, 0, 0, 0], [0, 0, 1, 0.5, 0])
    first = induced(toy)
    assert (first.proved, first.values[0]) == (True, pytest.approx(0.75, abs=1e-15))


@pytest.mark.parametrize(("cost", "way_on", "proved"), [(0, 2, True), (-1, 2, True), (0, 1, False)])
def test_an_option_that_changes_nothing_is_passed_over_unless_there_is_a_dead_end(cost, way_on, proved):
    toy = Toy([[(0, 1, 0), (1, 1, cost)], [(1, 1, 0), (way_on, 1, 0)], []], [PLAYER, PLAYER, CHANCE], [0, 0, 0.5])
    first = induced(toy)
    assert first.proved == proved
    assert not proved or (toy.picks(first.played()), first.values[0]) == ({0: 1, 1: 1}, cost + 0.5)


@pytest.mark.parametrize(("aim", "luck", "is_short"), [("won", 9, True), ("2 - 3 * won", 9, True), ("won", 1, False)])
def test_a_large_game_that_is_won_or_lost_needs_no_second_solve(aim, luck, is_short, tmp_path, monkeypatch):
    def chances():
        file = tmp_path / f"game{following.LARGE}.py"
        file.write_text(f"from sims.rules import *\n{rules}")
        result = solve(load(file))
        return result["won"].mean, result["lost"].mean

    rules = f"""
@procedure(maximize="{aim}")
def game():
    at = 2
    while 0 < at < 6:
        at += choose([1, 2]) * (1 if roll("d20") <= {luck} else -1)
    return {{"won": at >= 6, "lost": at < 6}}
"""
    expected, shortcuts = chances(), []
    monkeypatch.setattr(following, "LARGE", 0)
    monkeypatch.setattr(
        cell_graphs, "at_once", lambda *given: shortcuts.append(following.at_once(*given)) or shortcuts[-1]
    )
    assert chances() == pytest.approx(expected, rel=1e-11, abs=0)
    assert {one is not None for one in shortcuts} == {is_short}


def test_pig_beyond_the_cache_meets_a_value_iteration():
    pig = load(rule_file("pig.py")).replace(goal=50)
    assert len(Strategy.of(pig, Budget()).graph) > BEYOND_CACHE
    assert solve(pig)["first_player_wins"].mean == pytest.approx(by_parts(50), abs=1e-9)


@pytest.mark.parametrize(
    ("aim", "asked", "is_known"),
    [
        ('minimize="steps"', "steps", True),
        ('maximize="5 * won - steps"', "5 * won - steps", True),
        ('maximize="5 * won - steps"', "steps - 5 * won", True),
        ('maximize="won"', "won", True),
        ('maximize="5 * won - steps"', "steps", False),
        ('maximize="5 * won - steps"', "won", False),
        ('minimize="steps"', "steps + won", False),
        ('maximize="won"', "not won", False),
    ],
)
def test_the_mean_of_the_objective_needs_no_second_solve(aim, asked, is_known):
    rules = f"""
@procedure({aim})
def game():
    at, steps = 4, 0
    while 0 < at < 12:
        steps += 1
        at += choose([1, 3]) * (1 if roll("d20") <= 9 + at % 3 else -1)
    return {{"won": at >= 12, "steps": steps}}
"""
    result = solve(game_from_text("game.py", rules).procedure("game")())
    mean, (chain,) = result[asked].mean, result._source._solutions.values()
    assert ("visits" not in vars(chain)) == is_known
    assert mean == pytest.approx(result[asked].values @ result[asked].probabilities, rel=1e-11)
