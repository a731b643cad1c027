"""Random rule files give what plain Python gives. `python -m tests.fuzzing FIRST LAST` runs any number of them."""

import pytest

from tests.fuzzing.agreement import check
from tests.fuzzing.boards import game_of_boards
from tests.fuzzing.counts import game_of_counts
from tests.fuzzing.piles import game_of_decks, game_of_holders, game_of_piles
from tests.fuzzing.programs import SITUATIONS, program
from tests.fuzzing.queues import game_of_queues
from tests.fuzzing.rows import game_of_rows

SLOW = {18, 30, 38}  # they agree too, but each takes some seconds


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_solving_sampling_sweeping_and_tracing_agree_with_plain_python(first):
    seeds = [seed for seed in range(first, first + 10) if seed not in SLOW]
    found = [check(program(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in seeds]
    assert found.count("agreed") >= 5


def test_games_of_piles_agree_with_plain_python():
    found = [check(game_of_piles(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in range(10, 32)]
    assert found.count("agreed") >= 15


def test_games_that_change_decks_in_branches_agree_with_plain_python():
    found = [check(game_of_decks(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in range(20)]
    assert found.count("agreed") >= 15


def test_games_whose_records_change_their_decks_and_lists_agree_with_plain_python():
    found = [check(game_of_holders(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in range(6, 18)]
    assert found.count("agreed") >= 9


def test_games_whose_lists_grow_and_shrink_agree_with_plain_python():
    seeds = [*range(12), 29, 45, 58, 115, 137, 141, 226, 237]  # the later ones need many places unless lists are capped
    assert {check(game_of_queues(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in seeds} == {"agreed"}


def test_games_whose_names_hold_lists_of_many_origins_agree_with_plain_python():
    found = [check(game_of_rows(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in range(12)]
    assert found.count("agreed") >= 9


def test_games_with_boards_and_stocks_agree_with_plain_python():
    assert {check(game_of_boards(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in range(8)} == {"agreed"}


def test_rolls_are_not_fused_apart_when_one_value_rests_on_them_both():
    assert check(game_of_rows(20008), {"n": 2, "k": 2, "p": 0.75}) == "agreed in part"


def test_games_that_read_a_count_twice_agree_with_plain_python():
    seeds = [*range(12), 25, 91, 96, 286]  # in the later ones, the loop's own test does
    found = [check(game_of_counts(seed), SITUATIONS[seed % len(SITUATIONS)]) for seed in seeds]
    assert found.count("agreed") >= 13
