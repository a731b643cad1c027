from fractions import Fraction
from math import inf, sqrt

import numpy as np
import pytest

from sims import Method, NotAllowed, OddsmithError, TooLarge, evaluate, simulate, solve, soulshards, tote
from sims.engine.exact.budget import Budget
from sims.engine.kernels.kernel import compiling
from sims.engine.model.procedure import Procedure
from tests.sims.engine.toys import Counter, Ruin

close = pytest.approx


def test_a_fair_walk_has_the_textbook_answers():
    result = solve(Ruin(at=3, top=10))
    assert result["won"].mean == close(0.3)
    assert result["steps"].mean == close(21)
    assert result["steps"].sd == close(sqrt(21 * (9 + 49 - 2) / 3))
    assert result.given("won")["steps"].mean == close((100 - 9) / 3)
    assert (result.never, result.unfinished) == (0, 0)


@pytest.mark.parametrize("top", [12, 60, 250])
def test_a_spiral_keeps_every_digit(top):
    time_to_fall = Fraction(10)  # from the top; then from each level below it
    for _ in range(top - 1):
        time_to_fall = 10 + 9 * time_to_fall
    result = solve(Ruin(top=top, up=9, edge="bounces"))
    assert result["steps"].mean == close(float(time_to_fall), rel=1e-13)
    # One walk in nine falls at once; the time of the rest is exponential.
    assert result["steps"].sd == close(float(time_to_fall) * sqrt(2 * 9 / 8 - 1), rel=1e-8)
    assert result["steps <= 1"].mean == close(0.1)
    assert result["steps"].quantile(0.05) == 1
    beyond = result.statistic("steps.p50")
    assert (beyond.value, beyond.at_least) == (None, 100_000)
    assert result.unfinished == close(8 / 9, rel=1e-5)


def test_a_spiral_beyond_floating_point_is_refused():
    with pytest.raises(OddsmithError, match="too long to measure"):
        solve(Ruin(top=400, up=9, edge="bounces"))["steps"].mean  # noqa: B018


def test_never_ending_is_an_answer():
    result = solve(Ruin(at=1, top=4, edge="sticks"))
    assert result.never == close(0.25)
    assert (result["steps"].mean, result["steps"].sd, result["steps"].quantile(0.8)) == (inf, inf, inf)
    assert result["steps"].quantile(0.5) == 1
    assert result["steps"].infinite == close(0.25)
    assert result["stake"].mean == 1
    assert result["won"].mean == close(0.25)
    assert result["rises"].mean == close(1.5)  # it stops growing in the trap
    assert result["rises"].values @ result["rises"].probabilities == close(1.5)
    assert result.given("not won")["steps"].mean == close(7 / 3)


def test_tallies_that_pause_leap_or_fall_have_the_right_distributions():
    result = solve(Ruin(at=2, top=5, up=4, edge="bounces"))
    steps, slow, rises = result["steps"], result["slow"], result["rises"]
    assert slow.values[:2].tolist() == [4, 12]
    assert slow.probabilities[:2] == close([0.36, 2 * 0.4 * 0.6**3])
    assert rises.probabilities[:2] == close([0.36, 2 * 0.4 * 0.6**3])
    assert result["net"].values.tolist() == [-2]
    assert (result["net"].mean, result["net"].sd) == (close(-2), 0)
    both = result["slow - 2 * steps"]
    assert both.mean == close(4 * 0.4 * steps.mean)  # Wald's identity
    assert both.values @ both.probabilities == close(both.mean)


def test_a_sum_of_tallies_in_a_spiral_does_not_cancel():
    journey = solve(soulshards.Journey(navigation_dl=12, terrain_roll="always"))
    moving = journey["hours - hours_lost"].mean
    assert 70 < moving < 90
    assert journey["hours / hours_per_day"].mean == close(151040117860 / 8, rel=1e-9)
    assert journey.statistic("min(hours, 24)").value == close(24, abs=1e-3)
    unknown = journey.statistic("hours // 8")
    assert unknown.value is None and 12_000 < unknown.at_least <= 12_500


def test_a_condition_on_a_tally():
    short = solve(Ruin(at=1, top=3)).given("steps <= 2")
    assert short.chance.value == close(0.75)
    assert short["won"].mean == close(1 / 3)


@pytest.mark.parametrize(
    ("condition", "error", "message"),
    [("steps", OddsmithError, "yes or no"), ("steps < 1", NotAllowed, "never happens")],
)
def test_a_condition_must_be_a_chance_that_can_happen(condition, error, message):
    with pytest.raises(error, match=message):
        solve(Ruin()).given(condition)


def test_only_the_certain_has_a_chance_of_one():
    assert solve(Ruin(at=39, top=40, up=10))["won"].mean == 1
    assert 1 - 1e-15 < solve(Ruin(at=39, top=40, up=9))["won"].mean < 1


def test_fractions_compare_as_written():
    assert solve(Ruin(at=3, up=0))["steps * 0.1 <= 0.3"].mean == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("complete", "Did you mean completed"),
        ("ending == 'prepp'", "Did you mean prep"),
        ("ending", "category"),
        ("tests.p900", "statistic"),
        ("reward / prep_left", "division by zero when"),
        ("party + 1", "not a number"),
    ],
)
def test_a_wrong_statistic_is_named(text, message):
    with pytest.raises(OddsmithError, match=message):
        solve(tote.Working()).statistic(text)


def test_past_the_budget_the_sampler_is_used_and_says_so():
    with pytest.raises(TooLarge, match="still growing"):
        solve(Counter(), budget=Budget(rounds=300, tails=False))
    result = evaluate(Counter(), how=Method(budget=Budget(rounds=300, tails=False)))
    assert result.method == "sample" and "so it was sampled" in result.note
    assert result["count"].mean == close(6, abs=4 * result["count"].stderr)
    assert solve(Counter(), budget=Budget(rounds=300))["count"].mean == close(6, rel=1e-11)


@pytest.mark.parametrize("procedure", [tote.Working(), soulshards.Journey(miles=4)], ids=repr)
def test_machine_code_changes_no_answer(procedure):
    found = []
    for compiled in (True, False):
        with compiling(compiled):
            found.append([(one.values.tolist(), one.probabilities.tolist()) for one in solve(procedure).values()])
    assert found[0] == found[1]


def test_a_state_out_of_reach_that_would_break_the_rules_is_no_error():
    class Skips(Ruin):
        def start(self):
            return {"at": 9}

        def step(self, state, rolled, choice):
            assert not (state.at == 5).any()
            return {"at": np.where(state.at == 9, 7 + rolled.up, 0)}, {}

    assert solve(Skips())["steps"].mean == 2


@pytest.mark.parametrize(
    "track",
    [
        soulshards.Crafting(progress=300, craft_tier=5, crafters=3),
        soulshards.Crafting(progress=1, bonus=10),
        soulshards.Crafting(progress=900, bonus=10, tier=9),
        soulshards.Crafting(progress=0),
        soulshards.Crafting(progress=700, craft_tier=6, tier=1),
    ],
    ids=repr,
)
def test_convolving_a_track_is_the_same_as_walking_it(track):
    walked = solve(track, budget=Budget(convolution=False))["hours"]
    convolved = solve(track)["hours"]
    assert (convolved.mean, convolved.sd) == (close(walked.mean, rel=1e-11), close(walked.sd, rel=1e-8))
    chances = dict(zip(convolved.values.tolist(), convolved.probabilities, strict=True))
    assert [chances.get(hours, 0) for hours in walked.values.tolist()] == close(walked.probabilities, abs=1e-12)


def test_a_track_too_long_to_convolve_is_sampled():
    vast = soulshards.Blueprint(craft_tier=1, blueprint=2, blueprint_progress=10_000, size=20, technology=True)
    result = evaluate(vast, how=Method(trials=200))
    per_hour = sum(face * (2 * face - 1) for face in range(7, 13)) / 144
    assert result.method == "sample"
    assert result["hours"].mean == close(48e6 / per_hour, abs=4 * result["hours"].stderr)


def test_a_step_cannot_set_what_the_state_lacks():
    class Misspelt(Ruin):
        def step(self, state, rolled, choice):
            return {"att": 0}, {}

    for work in (solve, simulate):
        with pytest.raises(OddsmithError, match="sets att"):
            work(Misspelt())["won"].mean  # noqa: B018


def test_a_procedure_is_a_value():
    assert isinstance(Ruin(), Procedure)
    assert Ruin(top=5).replace(at="2") == Ruin(at=2.0, top=np.int64(5))
    assert len({Ruin(), Ruin(top=10), Ruin(top=9)}) == 2


@pytest.mark.parametrize(
    ("procedure", "rare", "impossible"),
    [
        (soulshards.Lost(tier=5, navigation_dl=3), "hours > 500", "hours < 1"),
        (Ruin(at=2, top=4), "slow + steps > 5000", "slow + steps < 6"),
        (soulshards.Crafting(progress=2400), "hours > 5000", "hours < 200"),
        (soulshards.Crafting(progress=2400), "hours <= 200", "hours < 200"),
        (soulshards.Crafting(progress=2400, bonus=11), "hours >= 200", "hours > 200"),
    ],
    ids=str,
)
def test_what_lies_in_a_cut_tail_is_unlikely_but_not_impossible(procedure, rare, impossible):
    result = solve(procedure)
    assert 0 < result[rare].mean < 1e-14 and 1 - 1e-14 < result[f"not ({rare})"].mean < 1
    assert (result[impossible].mean, result[f"not ({impossible})"].mean) == (0, 1)
