"""Which of several best plays is taken is a fact of the game, and not of how its states are numbered."""

from random import Random

import pytest

from analysis import sweep
from sims import load, solve
from sims.engine.exact.best_play.play import Play
from sims.engine.exact.best_play.two_player import best_play
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER
from tests.making import game_from_text
from tests.sims.engine.graphs import Toy, random_toy, reach

NIM = """
@procedure(maximize="won")
def game(stones=10):
    me, moves = True, 0
    while True:
        most = min(roll("d4"), stones)
        stones -= choose(range(0, most + 1), opponent=not me)
        moves += 1
        if stones == 0:
            return {"won": me, "moves": moves}
        me = not me
"""


def renumbered(toy, order):
    """With only these states, in this order."""
    moves = [[(order.index(target), *rest) for target, *rest in toy.moves[state]] for state in order]
    return Toy(moves, [toy.movers[state] for state in order], [toy.final[state] for state in order])


@pytest.mark.parametrize("movers", [[CHANCE, PLAYER, PLAYER], [CHANCE, PLAYER, OPPONENT]])
@pytest.mark.parametrize("finals", [(0, 1), (-1, 1), (1, 1), (-1, -1)])
def test_picks_depend_neither_on_the_order_of_states_nor_on_those_out_of_reach(movers, finals, seeds=range(60)):
    for seed in seeds:
        toy = random_toy(rng := Random(seed), 5 + seed % 8, movers, finals=finals)
        order = [0, *rng.sample(others := sorted(reach(toy.moves, 0) - {0}), len(others))]
        other, ends = renumbered(toy, order), {state for state, moves in enumerate(toy.moves) if not moves}
        if (OPPONENT in toy.movers) == (OPPONENT in other.movers) and ends & set(order):
            picks = toy.picks(best_play(*toy.arrays()).chances)
            for state, pick in other.picks(best_play(*other.arrays()).chances).items():
                assert pick == picks[order[state]] or not ends & reach(toy.moves, order[state]), seed


def test_a_first_option_that_leads_through_a_loop_to_an_end_is_kept():
    for second in (PLAYER, OPPONENT):  # who could wait for ever, or end the game with the same win for the player
        toy = Toy([[(1, 1, 0), (3, 1, 0)], [(2, 1, 0), (3, 1, 0)], [(1, 1, 0), (3, 1, 0)], []], [], [0, 0, 0, 1])
        toy.movers = [PLAYER, PLAYER, second, CHANCE]
        assert toy.picks(best_play(*toy.arrays()).chances) == {0: 0, 1: 1, 2: int(second == PLAYER)}


def test_a_sweep_shows_the_same_best_play_as_a_single_run(tmp_path):
    (tmp_path / "nim.py").write_text(NIM)
    game = load(tmp_path / "nim.py")
    alone = [solve(game.replace(stones=stones))["moves"].mean for stones in range(1, 13)]
    assert sweep(game, {"stones": range(1, 13)}, "moves")["moves"].tolist() == pytest.approx(alone)


def test_a_cell_that_never_meets_the_opponent_may_not_stall_in_a_sweep_either(tmp_path):
    (tmp_path / "toll.py").write_text(
        "@procedure(minimize='paid')\ndef toll(gate=0):\n    turns = 0\n    while gate < 2:\n"
        "        gate += choose([1, 0], opponent=gate == 0)\n        turns += 1\n"
        "    return {'paid': 5, 'turns': turns}\n"
    )
    game = load(tmp_path / "toll.py")
    assert solve(game.replace(gate=1))["turns"].mean == 1
    assert sweep(game, {"gate": [0, 1]}, "turns")["turns"].tolist() == [float("inf"), 1]


def test_a_long_game_in_which_either_side_may_pass_needs_few_policies(monkeypatch):
    text = """
@procedure(maximize="won")
def nim(stones=600):
    me = True
    while stones > 0:
        take = choose([0, 1, 2, 3], opponent=not me)
        if take:
            stones -= take + roll("d2") - 1
        me = not me
    return {"won": not me}
"""
    mine, theirs = dict.fromkeys(range(-3, 1), 0), dict.fromkeys(range(-3, 1), 1)  # with each side to move
    for n in range(1, 601):
        # Whoever passes can be passed to, and a stalemate is not a win.
        mine[n] = max((theirs[n - take] + theirs[n - take - 1]) / 2 for take in (1, 2, 3))
        theirs[n] = min(mine[n], *((mine[n - take] + mine[n - take - 1]) / 2 for take in (1, 2, 3)))
    made, make = [], Play.__init__
    monkeypatch.setattr(Play, "__init__", lambda *arguments: made.append(make(*arguments)))
    assert solve(game_from_text("nim.py", text).procedure("nim")())["won"].mean == pytest.approx(mine[600], rel=1e-11)
    assert len(made) < 50
