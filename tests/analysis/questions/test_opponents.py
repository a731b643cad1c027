"""Two sides, through the public interface, against plain minimax and against a matrix game's own guarantee."""

import random
from functools import cache

import numpy as np
import pytest

from analysis import frames, policy
from analysis.questions.value import Value
from analysis.views.summary import summarise
from sims import OddsmithError, evaluate, load, simulate, solve
from tests.samples import PUBLIC, rule_file

close = pytest.approx

BOARD = """
    onward, prizes = {onward}, {prizes}

    def move(square, theirs):
        step = choose([0, 1, 2], opponent=theirs)
        return onward[square][step][roll("d2") - 1]

    @procedure(maximize="prize")
    def board():
        square = 0
        {play}
        return {{"prize": prizes[square]}}
"""
PLAYS = [
    "for turn in range(4): square = move(square, turn % 2 == 1)",
    "square = move(move(move(move(square, False), True), False), True)",
]
MATRIX = """
    pays = {pays}

    @procedure(maximize="pay")
    def secret():
        mine, theirs = choose_together(range(len(pays)), range(len(pays[0])))
        return {{"pay": pays[mine][theirs]}}
"""


@pytest.mark.parametrize("seed", range(6))
def test_play_in_turn_agrees_with_minimax(rules, seed):
    dice = random.Random(seed)
    onward = [[[dice.randrange(7) for _ in range(2)] for _ in range(3)] for _ in range(7)]
    prizes = [dice.randint(-9, 9) for _ in range(7)]
    game = rules(BOARD.format(onward=onward, prizes=prizes, play=PLAYS[seed % 2]))

    @cache
    def minimax(stated, square=0, turn=0):
        if turn == 4:
            return prizes[square]
        steps = [square % 3] if turn % 2 in stated else range(3)
        values = [np.mean([minimax(stated, there, turn + 1) for there in onward[square][step]]) for step in steps]
        return (max, min)[turn % 2](values)

    assert solve(game)["prize"].mean == close(minimax(()))
    for sides in (0,), (1,), (0, 1):
        stated = game.following("; ".join(f"{'opponent.' * side}step = square % 3" for side in sides))
        assert solve(stated)["prize"].mean == close(minimax(sides))
        if len(sides) == 1:
            assert policy(stated).attrs["loss"] == close(abs(minimax(sides) - minimax(())), abs=1e-9)
    if seed % 2 == 0:  # the other way to write it has no name for the turn
        for own in policy(game).attrs["policy"].split("; "):
            assert solve(game.following(own))["prize"].mean == close(minimax(()))


@pytest.mark.parametrize("seed", range(5))
def test_each_sides_mix_guarantees_the_value(rules, seed):
    pays = np.random.default_rng(seed).integers(-9, 10, (4, 3))
    game = rules(MATRIX.format(pays=pays.tolist()))
    table, value = policy(game), solve(game)["pay"].mean
    mine, theirs = table.attrs["policy"].split("; ")
    assert min(solve(game.following(f"{mine}; theirs = {n}"))["pay"].mean for n in range(3)) == close(value)
    assert max(solve(game.following(f"{theirs}; mine = {n}"))["pay"].mean for n in range(4)) == close(value)
    assert policy(game.following("mine = 0")).attrs["loss"] == close(value - pays[0].min(), abs=1e-9)
    assert policy(game.following("theirs = 1")).attrs["loss"] == close(pays[:, 1].max() - value, abs=1e-9)


def test_the_mix_is_in_words_and_so_is_what_it_never_uses(rules):
    game = rules(MATRIX.format(pays=[[2, -1], [-1, 1], [-2, -2]]))
    table = policy(game)
    assert dict(zip(table.choice, table.pick, strict=True)) == dict.fromkeys(
        ["mine", "opponent.theirs"], "0 (40.0%), 1 (60.0%)"
    )
    assert table.attrs["unused"] == {"mine": [2], "opponent.theirs": []}
    assert "The value of the game is 0.2" in summarise(game).notes()[0]
    assert "These lines get 0.2" in " ".join(frames.about(policy(game, lines=1)).notes)
    sampled = simulate(game, 10**6)["pay"]
    assert sampled.mean == close(0.2, abs=4.5 * sampled.stderr)


def test_a_choice_that_only_the_opponent_makes_needs_no_prefix(rules):
    game = rules("""
        @procedure(maximize="gold")
        def toll():
            toll = choose([1, 2, 3], opponent=True)
            way = choose(["bridge", "ford"])
            return {"gold": -toll if way == "bridge" else -2.5}
    """)
    assert (
        solve(game.following("toll = 1"))["gold"].mean == solve(game.following("opponent.toll = 1"))["gold"].mean == -1
    )
    assert policy(game.following("toll = 1")).attrs["loss"] == 1.5
    with pytest.raises(OddsmithError, match="No opponent makes the choice way"):
        solve(game.following("opponent.way = 'ford'"))


def test_an_objective_may_use_the_whole_language(rules):
    game = rules(MATRIX.format(pays=[[2, -1], [-1, 1]]).replace('maximize="pay"', 'minimize="sum([pay, int(0.5)])"'))
    assert policy(game).attrs["value"] == close(0.2)
    assert "The value of the game is 0.2" in summarise(game).notes()[0]


def test_a_rule_of_thumb_allows_for_where_its_own_mistakes_lead():
    pig = load(rule_file("pig.py")).replace(goal=50)
    plain = solve(pig.following("action = 'hold' if points >= 20 else 'roll'"))["first_player_wins"].mean
    own, _ = policy(pig, lines=2).attrs["policy"].split("; ")
    assert solve(pig.following(own))["first_player_wins"].mean > plain


def test_pig_to_100_is_exact_by_default():
    case = PUBLIC["pig.py"]
    found = evaluate(load(rule_file("pig.py"))).statistic(case["statistic"])
    assert (found.method, found.value) == ("exact", close(case["value"], rel=1e-9))


def test_a_game_that_the_opponent_can_stall_is_worth_0_whatever_the_metric_says_there(tmp_path):
    (file := tmp_path / "stall.py").write_text(
        '@procedure(maximize="lead")\ndef stall():\n    lead = 3\n'
        '    while choose(["give in", "stall"], opponent=True) == "stall":\n        roll("d6")\n'
        '    return {"lead": lead}\n'
    )
    assert solve(game := load(file)).never == 1
    assert Value.of(game).number == 0
