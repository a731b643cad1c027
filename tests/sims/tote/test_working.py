import random
from math import sqrt

import numpy as np
import pytest

from sims import NotAllowed, OddsmithError, simulate, solve, tote, trace
from tests.making import scripted
from tests.peers import icepool_models, loops

MIXED = [{"skill": 3, "stag": 1}, {"stag": 4, "prep_skill": 0}, {"skill": 1, "bonus": 2, "prep_bonus": 2}]


def agrees_with_loop(procedure, loop, values, plays):
    rng, exact = random.Random(1), solve(procedure(**values))
    played = [loop(rng, **values) for _ in range(plays)]
    for name in played[0]:
        for text in [f"ending == {word!r}" for word in ("done", "prep", "difficulty")] if name == "ending" else [name]:
            sample = [play[name] == text.split("'")[1] if name == "ending" else play[name] for play in played]
            assert abs(np.mean(sample) - exact[text].mean) <= 4.5 * exact[text].sd / sqrt(plays) + 1e-9, text


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"critical": "paragon-1", "stag": 5},
        {"party": MIXED},
        {"party": MIXED, "roller": "turns", "group_reward": "shared"},
        {"heroes": 3, "goal": "item", "value": 6, "push_on": False},
        {"prep_spending": "per-test", "empty_pool": "continues"},
        {"prep_spending": "per-failure", "difficulty_step": 2, "start_difficulty": 6},
        {"spend": "always", "count": 4, "max_difficulty": 10},
        {"count": 10},
        {"skill": 0, "bonus": 3, "stag": 0, "prep_target": 6},
    ],
    ids=str,
)
def test_a_scene_agrees_with_single_dice(values):
    agrees_with_loop(tote.Working, loops.working, values, 5000)


@pytest.mark.parametrize("values", [{"wealth": 9}, {"party": MIXED, "roller": "turns"}, {"count": 12}], ids=str)
def test_a_project_agrees_with_single_dice(values):
    agrees_with_loop(tote.Project, loops.project, values, 3000)


@pytest.mark.parametrize(
    "values", [{"scenes": 3, "count": 5}, {"scenes": 4, "heroes": 3, "group_reward": "shared"}], ids=str
)
def test_a_campaign_agrees_with_single_dice(values):
    agrees_with_loop(tote.Wealth, loops.wealth, values, 2000)


@pytest.mark.parametrize("values", [{}, {"skill": 5, "stag": 1, "wealth": 12, "bonus": 1}, {"skill": 1, "wealth": 0}])
def test_a_scene_agrees_with_icepool(values):
    expected = icepool_models.working_completed(**values)
    assert solve(tote.Working(spend="always", **values))["completed"].mean == pytest.approx(expected, rel=1e-11)


def test_scripted_dice_play_out_by_the_book():
    prep, critical, boosted, failed, sixes = [6, 1, 2], [4, 2, 4], [3, 1, 2], [1, 2, 1], [6, 3, 6]
    play = trace(tote.Working(wealth=0, stag=2), hand=scripted(prep + critical + boosted + failed + sixes + sixes))
    states = [(state["prep"], state["count"], state["difficulty"]) for state in play.states]
    assert states == [(4, 0, 8), (4, 2, 8), (1, 3, 8), (1, 3, 9), (1, 6, 9), (1, 9, 9)]
    assert (play.metrics["reward"], play.metrics["tests"], play.metrics["ending"]) == (2, 5, "done")


def test_tests_given_completion():
    scene = solve(tote.Working(spend="always"))
    assert (round(scene["tests"].mean, 2), round(scene.given("completed")["tests"].mean, 2)) == (5.92, 6.79)


def test_only_the_best_preparation_counts_under_that_reading():
    # With only the Paragon die and +3, a hero gains 1 on a 5 and 2 on a 6.
    prep = solve(tote.Preparation(heroes=2, prep_skill=0, prep_bonus=3, stag=0, group_prep="best"))["prep"]
    assert prep.probabilities * 36 == pytest.approx([16, 9, 11])


def test_skill_0_under_the_other_reading():
    # Only two sixes and a Paragon 6 reach 12.
    assert solve(tote.Test(skill=0, target=12, no_skill="lowest"))["passed"].mean == pytest.approx(1 / 216)


def test_an_objective_in_other_words_gives_the_same_campaign():
    def wealth(objective):
        return solve(tote.Wealth(scenes=3, spend="optimal", objective=objective))["final_wealth"].mean

    assert wealth("completed") == pytest.approx(wealth("final_count >= 7 + wealth"))


def test_work_that_can_gain_nothing_never_ends():
    result = solve(tote.Project(skill=0, spend="never"))
    assert (result.never, result["scenes"].mean, result["exceeded"].mean) == (1, float("inf"), 0)


def test_best_play_for_another_objective_does_best_by_it():
    def reward(**play):
        return solve(tote.Working(**play))["reward"].mean

    assert reward(spend="optimal", objective="reward") > reward(spend="optimal") > reward(spend="always")


def test_best_play_carries_through_a_project():
    best = tote.Project(spend="optimal")
    assert solve(best)["scenes <= 1"].mean == pytest.approx(0.65983798875, rel=1e-9)
    sampled = simulate(best, 50_000)["scenes <= 1"]
    assert sampled.mean == pytest.approx(0.65983798875, abs=4 * sampled.stderr)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: tote.Working(skill=6), OddsmithError, "skill must be a whole number from 0 to 5, not 6"),
        (lambda: tote.Working(skill=2.5), OddsmithError, "whole number"),
        (lambda: tote.Working(skil=2), OddsmithError, "Did you mean skill"),
        (lambda: tote.Working(critical="double"), OddsmithError, "Did you mean doubles"),
        (
            lambda: tote.Working(party=[{"stagg": 1}]),
            OddsmithError,
            "no value called stagg. Choose from: skill, bonus, stag",
        ),
        (lambda: tote.Working(party=[{"stag": 9}]), OddsmithError, "from 0 to 5"),
        (lambda: tote.Working(party=MIXED, heroes=2), NotAllowed, "party has 3"),
        (lambda: tote.Wealth(goal="item"), NotAllowed, "played for Wealth"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_a_project_whose_first_scene_cannot_end_never_ends():
    assert solve(tote.Project(skill=0, spend="never", difficulty_step=0)).never == 1
