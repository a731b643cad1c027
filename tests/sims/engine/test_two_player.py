from fractions import Fraction
from functools import cache
from math import inf
from random import Random

import numpy as np
import pytest
from scipy.optimize import linprog

from sims.engine.exact.best_play.mdp import Unbounded
from sims.engine.exact.best_play.two_player import _Game, best_play, mixes
from sims.engine.exact.graphs.graph import CHANCE, OPPONENT, PLAYER, TOGETHER
from sims.errors import OddsmithError
from tests.sims.engine.graphs import Toy, random_toy, value_at_start

close = pytest.approx
IN_TURN = {
    "who wins": {},
    "wins less losses": {"finals": (-1, 1, Fraction(1, 3)), "ends": 3},
    "stiff": {"finals": (-1, 1, 2), "ends": 3, "rare": (Fraction(1, 10**13),)},
    "no loops": {"rewards": (0, 1, -2, Fraction(1, 3)), "finals": (-1, 4), "loops": False},
}


def matrix_value(payoffs):
    """Maximises what the rows' mix guarantees against each column."""
    height, width = payoffs.shape
    limits = np.column_stack([-payoffs.T, np.ones(width)])
    bounds = [(0, None)] * height + [(None, None)]
    return -linprog([0] * height + [-1], limits, np.zeros(width), [[1] * height + [0]], [1], bounds).fun


def best_response(graph, chances, final, reward, start, played, side):
    """`side` keeps its part of the probabilities `played`, and the other does its best."""
    game = _Game(graph, chances, final, reward, start)
    return game.response(side, game.secrets.strategy(played, side))


def one_matrix(payoffs):
    moves = [[(1, 1, payoff) for payoff in payoffs.ravel()], []]
    return Toy(moves, [TOGETHER, CHANCE], [0, 0], {0: payoffs.shape[1]}).arrays()


@pytest.mark.parametrize("kind", IN_TURN)
def test_play_in_turn_is_the_minimax_over_all_policies(kind, seeds=range(60)):
    for seed in seeds:
        toy = random_toy(Random(seed), 3 + seed % 4, [CHANCE, PLAYER, OPPONENT], **IN_TURN[kind])
        if OPPONENT not in toy.movers:
            continue
        mine, theirs = toy.policies(PLAYER), toy.policies(OPPONENT)
        table = np.array(
            [[value_at_start(toy, toy.following(one | other), 0) for other in theirs] for one in mine], float
        )
        value = close(table.min(axis=1).max(), abs=1e-10)
        play = best_play(*toy.arrays())
        picks = toy.picks(play.chances).items()
        row, column = (next(i for i, one in enumerate(side) if one.items() <= picks) for side in (mine, theirs))
        assert (play.values[0], table[row].min(), table[:, column].max()) == (value, value, value), seed
        first = toy.arrays()[1].copy()
        graph = play.graph
        first[(graph.mover[graph.source] != CHANCE) & (graph.options[:, 0] > 0)] = 0
        assert best_response(*toy.arrays(), first, PLAYER).values[0] == close(table[0].min(), abs=1e-10), seed
        assert best_response(*toy.arrays(), first, OPPONENT).values[0] == close(table[:, 0].max(), abs=1e-10), seed


def test_secret_choices_agree_with_plain_recursion(seeds=range(25)):
    for seed in seeds:
        toy = random_toy(Random(seed), 6, [TOGETHER, TOGETHER, CHANCE, PLAYER, OPPONENT], (0, 1, -2, 3), loops=False)

        @cache
        def value(state, toy=toy):
            options = np.array([chance * (gain + value(target)) for target, chance, gain in toy.moves[state]], float)
            if toy.movers[state] == TOGETHER:
                return matrix_value(options.reshape(-1, toy.widths[state]))
            return toy.final[state] + {CHANCE: np.sum, PLAYER: np.max, OPPONENT: np.min}[toy.movers[state]](options)

        assert best_play(*toy.arrays()).values == close([value(state) for state in range(8)], abs=1e-9), seed


def test_secret_choices_in_loops_meet_shapleys_equations(seeds=range(25)):
    for seed in seeds:
        rng = Random(seed)
        toy = random_toy(rng, 5, [TOGETHER, TOGETHER, PLAYER, OPPONENT], (0, 1, -2, 3))
        for moves in toy.moves[:5]:  # every move may end the game, so the equations have one solution
            for place, (target, _, gain) in enumerate(moves):
                ends = rng.choice([0.3, 0.01])
                moves[place] = len(toy.moves), 1, gain
                toy.moves.append([(target, 1 - ends, 0), (5, ends, 0)])
                toy.movers.append(CHANCE)
                toy.final.append(0)
        values = best_play(*toy.arrays()[:4], np.ones(len(toy.moves))).values
        for state, moves in enumerate(toy.moves[:5]):
            width = {PLAYER: 1, OPPONENT: len(moves)}.get(toy.movers[state]) or toy.widths[state]
            payoffs = np.array([gain + values[target] for target, _, gain in moves]).reshape(-1, width)
            assert values[state] == close(matrix_value(payoffs), rel=1e-9, abs=1e-9), seed


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 9), (12, 12), (24, 20), (40, 60)])
def test_each_mix_guarantees_the_value_of_a_matrix_game(shape):
    rng = np.random.default_rng(1)
    for highest in (1, 1, 2, 9, 1000):  # few distinct payoffs make the linear program degenerate
        payoffs = rng.integers(-highest, highest + 1, shape).astype(float)
        play = best_play(*one_matrix(payoffs))
        mine, theirs = (mix.reshape(shape) for mix in mixes(play.graph, play.chances))
        value = close(play.values[0], abs=1e-10 * highest)
        assert ((mine[:, 0] @ payoffs).min(), (payoffs @ theirs[0]).max(), play.chances.sum()) == (
            value,
            value,
            close(1),
        )


def test_a_draw_is_played_again():
    # Rock, paper, scissors, in which a win with rock counts double for either side.
    ends = [0, 1, 4, 2, 0, 1, 3, 2, 0]
    toy = Toy([[(end, 1, 0) for end in ends], [], [], [], []], [TOGETHER] + [CHANCE] * 4, [0, -1, 1, -2, 2], {0: 3})
    play = best_play(*toy.arrays())
    assert play.values[0] == close(0)
    assert mixes(play.graph, play.chances)[0][::3] == close([0.25, 0.5, 0.25])
    rock = np.array([1, 0, 0] + [0] * 6, float)
    assert best_response(*toy.arrays(), rock, PLAYER).values[0] == -1


def test_a_game_in_which_no_mix_is_best_is_refused_with_its_bounds():
    # Hide or run, against throw or wait: the less often the player runs, the safer, but never running is no win.
    toy = Toy([[(0, 1, 0), (1, 1, 0), (1, 1, 0), (2, 1, 0)], [], []], [TOGETHER, 0, 0], [0, 1, 0], {0: 2})
    with pytest.raises(OddsmithError, match=r"lies between 0\.99\d+ and 1\."):
        best_play(*toy.arrays())


def test_a_standoff_is_worth_nothing_to_either_side():
    toy = Toy([[(2, 1, 0), (1, 1, 0)], [(3, 1, 0), (0, 1, 0)], [], []], [PLAYER, OPPONENT, 0, 0], [0, 0, -1, 1])
    play = best_play(*toy.arrays())
    assert (play.values[0], play.equations.trap is None) == (0, False)


def test_an_opponent_who_can_win_does_not_stall_instead():
    toy = Toy([[(0, 1, 0), (1, 1, 0), (2, 1, 0)], [], []], [OPPONENT, 0, 0], [0, 1, 0])
    assert toy.picks(best_play(*toy.arrays()).chances) == {0: 2}


def test_a_side_that_time_costs_ends_the_game_however_dear():
    toy = Toy([[(1, 1, -1), (2, 1, -500)], [(2, 1, 0), (0, 1, 0)], []], [PLAYER, OPPONENT, 0], [0, 0, 0])
    assert best_play(*toy.arrays()).values[0] == -500


@pytest.mark.parametrize("seed", range(3))
def test_costs_agree_with_minimax_or_someone_can_stall(seed, count=30):
    for number in range(count):
        toy = random_toy(Random(1000 * seed + number), 4, [CHANCE, PLAYER, OPPONENT], (0, -1, -2), (0, -9))
        if OPPONENT not in toy.movers:
            continue
        values = []
        for state in range(4):
            moved = Toy([[(state + 1, 1, 0)], *([(t + 1, p, r) for t, p, r in own] for own in toy.moves)], [], [])
            moved.movers, moved.final = [CHANCE, *toy.movers], [0, *toy.final]
            values.append(
                max(
                    min(value_at_start(moved, moved.following(one | other), 0) for other in moved.policies(OPPONENT))
                    for one in moved.policies(PLAYER)
                )
            )
        everywhere = *toy.arrays()[:4], np.ones(6)
        if -inf in values:
            with pytest.raises(Unbounded, match="keep the game going"):
                best_play(*everywhere)
        else:
            assert best_play(*everywhere).values[:4] == close([float(value) for value in values]), number


def test_a_stalemate_is_found_though_rounding_makes_it_seem_a_little_worse_than_going_on():
    moves = [[(1, 1, 0), (1, 1, 0)], [(3, 1, 0), (3, 1, 0)], [(5, 4 / 9, 0), (0, 1 / 9, 0), (7, 4 / 9, 0)]]
    moves += [[(4, 0.2, 0), (0, 0.8, 0)], [(0, 1, 0), (2, 1, 0)], [(6, 0.5, 0), (1, 0.5, 0)], [], [], []]
    toy = Toy(moves, [OPPONENT, PLAYER, CHANCE, CHANCE, OPPONENT, *[CHANCE] * 4], [0] * 6 + [1, 1 / 3, -1])
    assert best_play(*toy.arrays()).values[0] == 0
