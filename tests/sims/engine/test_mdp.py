from fractions import Fraction
from math import inf
from random import Random

import pytest

from sims.engine.exact.best_play.mdp import Unbounded, best_play
from sims.engine.exact.graphs.graph import CHANCE, PLAYER
from sims.errors import OddsmithError
from tests.sims.engine.graphs import Toy, random_toy, reach, trap_value, traps, value_at_start

close = pytest.approx
MIXED = (0, 0, 0, 0, -1, -2, Fraction(-1, 3), Fraction(1, 4))
KINDS = {
    "chances": {},
    "costs": {"rewards": (0, 0, -1, Fraction(-2, 3)), "finals": (0, 5, -3)},
    "gains and losses": {"rewards": MIXED, "finals": (0, 5, -3)},
    "no loops": {"rewards": MIXED, "finals": (0, 5, -3), "loops": False},
    "stiff chances": {"rare": (Fraction(1, 10**13), Fraction(1, 10**15)), "finals": (0, 1, 3), "ends": 3},
    "stiff costs": {"rare": (Fraction(1, 10**13),), "rewards": (0, -1, -1, Fraction(-11, 10))},
}


def by_brute_force(toy):
    """The value of each policy that does not circle while an end is possible; or None if some loop pays for ever."""
    reached = reach(toy.moves, 0)
    endless = min(0, *(toy.final[state] for state in reached))
    dead = {state for state in reached if all(toy.moves[other] for other in reach(toy.moves, state))}
    found = []
    for picks in toy.policies(PLAYER):
        moves = toy.following(picks)
        if any(trap_value(moves, trap, 0) == inf for trap in traps(moves) if trap <= reached):
            return None
        if all(trap <= dead for trap in traps(moves) if trap <= reach(moves, 0)):
            value = value_at_start(toy, moves, endless)
            found.append((picks, -inf if value is None else value))
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_no_policy_beats_best_play(kind, seeds=range(120)):
    solved = 0
    for seed in seeds:
        toy = random_toy(Random(seed), 3 + seed % 5, [CHANCE, PLAYER], **KINDS[kind])
        policies = by_brute_force(toy)
        best = max((value for _, value in policies), default=-inf) if policies is not None else inf
        if PLAYER not in toy.movers:
            continue
        if abs(best) == inf:
            with pytest.raises(Unbounded):
                best_play(*toy.arrays())
            continue
        play = best_play(*toy.arrays())
        picks = toy.picks(play.chances)
        assert [float(value) for one, value in policies if one == picks] == [close(best, rel=1e-10, abs=1e-11)], seed
        assert play.values[0] == close(best, rel=1e-10, abs=1e-11), seed
        solved += 1
    assert solved > 40


@pytest.mark.parametrize("rare", [1e-9, 1e-12, 1e-15, 1e-18])
@pytest.mark.parametrize("order", [1, -1])
def test_a_gain_that_is_spread_over_a_long_loop_is_found(rare, order):
    def waiting(wins):
        return [(0, 1 - rare, 0), (3, rare * wins, 0), (4, rare * (1 - wins), 0)]

    moves = [[(1, 1, 0), (2, 1, 0)][::order], waiting(0.5), waiting(0.501), [], []]
    assert best_play(*Toy(moves, [PLAYER, *[CHANCE] * 4], [0, 0, 0, 1, 0]).arrays()).values[0] == close(
        0.501, rel=1e-12
    )


def test_a_gain_that_needs_every_step_of_a_long_loop_is_found():
    # At each of 30 places, settle for a half or walk on. Once a lap, there is a tiny chance of winning outright.
    moves = [[(32, 1, 0), (place + 1, 1, 0)] for place in range(30)] + [[(0, 1.0, 0), (31, 1e-17, 0)], [], []]
    toy = Toy(moves, [PLAYER] * 30 + [CHANCE] * 3, [0] * 31 + [1, 0.5])
    assert best_play(*toy.arrays()).values[0] == close(1)


@pytest.mark.parametrize("rooms", [4, 7, 40, 1500])
def test_free_moves_do_not_hide_a_better_way_out(rooms):
    # Every room has a dear way out, and the last a cheap one. Walking back is listed before walking on.
    moves = [[(max(room - 1, 0), 1, 0), (rooms, 1, -7), (room + 1, 1, 0)] for room in range(rooms - 1)]
    moves += [[(0, 1, 0), (rooms, 1, -1)], []]
    play = best_play(*Toy(moves, [PLAYER] * rooms + [CHANCE], [0] * (rooms + 1)).arrays())
    assert play.values[:rooms].tolist() == [-1] * rooms


def test_a_switch_is_not_lost_with_one_that_would_close_a_loop():
    moves = [[(2, 1, 0), (3, 1, -1)], [(0, 1, 0), (5, 1, -1)], [(4, 1, 0), (1, 1, 0)], [(5, 1, -7)]]
    toy = Toy([*moves, [(0, 1, 0), (3, 1, 0)], []], [PLAYER] * 3 + [CHANCE, PLAYER, CHANCE], [0] * 6)
    assert best_play(*toy.arrays()).values[0] == -1


def test_a_fair_bet_is_tied_with_no_bet_and_the_first_listed_is_taken():
    bet = [(2, 1 / 3, 0.2), (2, 2 / 3, -0.3 + 0.2)]
    for options in ([(1, 1, 0), (2, 1, 0)], [(2, 1, 0), (1, 1, 0)]):
        toy = Toy([options, bet, []], [PLAYER, CHANCE, CHANCE], [0, 0, 0])
        assert toy.picks(best_play(*toy.arrays()).chances) == {0: 0}


def test_an_option_that_risks_paying_for_ever_is_worth_minus_infinity():
    toy = Toy([[(1, 1, 0), (3, 1, -9)], [(2, 0.01, 0), (3, 0.99, 0)], [(2, 1, -1)], []], [PLAYER, 0, 0, 0], [0] * 4)
    assert best_play(*toy.arrays()).option_values[:2].tolist() == [-inf, -9]


def steering(length, chances, cost, prize):
    """Each option is a chance to step forward, and else back. A step forward from the last place ends play."""
    moves = []
    for at in range(length):
        moves += [[(3 * at + 1, 1, -cost), (3 * at + 2, 1, -cost)]]
        moves += [[(3 * max(at - 1, 0), 1 - chance, 0), (3 * at + 3, chance, 0)] for chance in chances]
    return Toy([*moves, []], [PLAYER, CHANCE, CHANCE] * length + [CHANCE], [0] * (3 * length) + [prize])


@pytest.mark.parametrize("length", [30, 200, 2000])
def test_a_first_option_that_drifts_away_for_ages_is_dropped(length):
    assert best_play(*steering(length, (0.1, 0.75), cost=1, prize=0).arrays()).values[0] == close(1 - 2 * length)


def test_a_loop_too_long_to_tell_options_apart_is_refused():
    moves = [[(1, 1, 0), (2, 1, 0)], *([(0, 1.0, 0), (3, wins, 0), (4, 1e-40, 0)] for wins in (1e-40, 2e-40)), [], []]
    with pytest.raises(OddsmithError, match="too often to tell"):
        best_play(*Toy(moves, [PLAYER, *[CHANCE] * 4], [0, 0, 0, 1, 0]).arrays())


@pytest.mark.parametrize("first", [0.45, 0.52, 0.6])
def test_where_every_option_surely_wins_the_first_is_taken_however_long_it_takes(first):
    play = best_play(*steering(300, (1 - first, 0.5), cost=0, prize=0.7).arrays())
    assert play.values == close(0.7)
    assert play.chances[play.graph.first[:-2:3]].all()


def test_a_loop_within_a_loop_that_is_too_long_is_refused_and_not_overlooked():
    # The second option of state 2 leads to 1e26 steps, which are worth 1/7 where the first is worth -1/5.
    rare = 1e-13
    moves = [[(5, 3 * rare, 0), (1, 1 - 3 * rare, 0)], [(2, 2 * rare, 0), (4, 2 * rare, 0), (3, 1 - 4 * rare, 0)]]
    moves += [[(0, 1, 0), (3, 1, 0)], [(1, 2 * rare, 0), (0, 2 * rare, 0), (2, 1 - 4 * rare, 0)], [], []]
    with pytest.raises(OddsmithError, match="too often to tell"):
        best_play(*Toy(moves, [CHANCE, CHANCE, PLAYER, *[CHANCE] * 3], [0, 0, 0, 0, 1, -1]).arrays())
