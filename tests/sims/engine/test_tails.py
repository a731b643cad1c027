"""What lies beyond the place where a distribution is cut: in means, in spreads, and in never and always."""

from math import inf, sqrt

import numpy as np
import pytest
from scipy.stats import binom, nbinom

from sims import Method, NotAllowed, TooLarge, evaluate, load, notation, simulate, solve
from sims.engine.exact.distributions import transient

close = pytest.approx


@pytest.fixture
def until(tmp_path):
    """A procedure that rolls `stop` and a d6 until `stop` shows 1."""

    def write(stop="d10", totals="", metrics=""):
        (tmp_path / "until.toml").write_text(
            f'[state]\ndone = false\n[rolls]\nstop = "{stop}"\ndie = "d6"\n[step]\ndone = "stop == 1"\n'
            f'[totals]\n{totals}\n[end]\nwhen = "done"\n[metrics]\n{metrics}\n'.replace("; ", "\n")
        )
        return load(tmp_path / "until.toml")

    return write


@pytest.fixture
def count(tmp_path):
    """A procedure that rolls a d6 until `goal` rolls have counted."""

    def write(goal, counts, totals):
        (tmp_path / "count.toml").write_text(
            f'[state]\nn = 0\n[rolls]\ndie = "d6"\n[step]\nn = "n + ({counts})"\n'
            f'[totals]\n{totals}\n[end]\nwhen = "n >= {goal}"\n'.replace("; ", "\n")
        )
        return load(tmp_path / "count.toml")

    return write


def test_a_total_that_often_stands_still(until):
    result = solve(until("d100", 'gems = "die > 3"'))
    ratio = 99 / 101  # of the chances of one more gem
    assert result["gems"].quantile(0.5) == 35
    assert result["gems <= 20"].mean == close(1 - 100 / 101 * ratio**20, rel=1e-12)


def test_a_total_that_stands_still_for_a_billion_steps(tmp_path):
    (tmp_path / "still.toml").write_text(
        '[state]\nrun = 0\nn = 0\n[rolls]\ndie = "d10"\ncoin = "d2"\n'
        '[step]\nlucky = "run == 8 and die == 1"\nrun = "run + 1 if die == 1 and not lucky else 0"\nn = "n + lucky"\n'
        '[totals]\nheads = "lucky and coin == 1"\n[end]\nwhen = "n == 5"\n'
    )
    heads = solve(load(tmp_path / "still.toml"))["heads"]
    assert heads.probabilities == close(binom.pmf(range(6), 5, 0.5), rel=1e-12)


def test_long_chains_and_large_gains(count, until):
    steps = solve(count(300, "die > 2", ""))["steps"]
    assert steps.probabilities == close(nbinom.pmf(steps.values - 300, 300, 2 / 3), rel=1e-9)
    sixes = solve(count(1500, "1", 'sixes = "die == 6"'))["sixes"]
    assert sixes.probabilities == close(binom.pmf(sixes.values, 1500, 1 / 6), rel=1e-9, abs=1e-30)
    gold = solve(until("d4", 'gold = "1 if die < 6 else 2000"'))["gold"]
    assert gold.values @ gold.probabilities == close(4 * 2005 / 6, rel=1e-10)


def test_a_mean_that_lives_in_the_tail(until):
    result = solve(until(totals='hits = "die > 3"', metrics='debt = "1.1 ** steps"'))
    assert (result["debt"].mean, result["debt"].sd) == (close(11, rel=1e-12), inf)
    assert result["100 * debt - 100"].mean == close(1000)
    assert (result["2 ** steps"].mean, result["-(1.2 ** steps)"].mean) == (inf, -inf)
    assert result["(10 / 9) ** steps"].mean == inf
    mean, square = (0.1 * base / (1 - 0.9 * base) for base in (1.05, 1.05**2))
    assert (result["1.05 ** steps"].mean, result["1.05 ** steps"].sd) == close((mean, sqrt(square - mean**2)))
    assert result["1.2 ** hits"].mean == close(11)


@pytest.mark.parametrize(
    ("text", "truth"),
    [("floor(1.1 ** steps)", 11), ("steps / 100 * 1.1 ** steps", 11), ("2 ** max(steps - 400, 0)", inf)],
)
def test_a_mean_that_cannot_be_settled_is_a_bound(until, text, truth):
    result = solve(until())
    mean, deviation = result.statistic(text), result.statistic(f"({text}).sd")
    assert (mean.value, mean.at_most, deviation.value, deviation.at_most) == (None, inf, None, inf)
    assert 0.99 < mean.at_least <= truth


def test_a_tail_that_cannot_matter_leaves_the_mean_known(until):
    result = solve(until(totals='hits = "die > 3"'))
    steps = np.arange(1, 2000)
    chances = 0.1 * 0.9 ** (steps - 1)
    for text, values in {
        "steps ** 3": steps**3.0,
        "1 / steps": 1 / steps,
        "min(1.1 ** steps, 50)": np.minimum(1.1**steps, 50),
        "steps % 7": steps % 7,
    }.items():
        mean = values @ chances
        assert (result[text].mean, result[text].sd) == close((mean, sqrt((values - mean) ** 2 @ chances)), rel=1e-6)
    assert result["hits / steps"].mean == close(0.5)
    assert result["steps / hits if hits else 0"].sd is not None


@pytest.mark.parametrize(
    "text",
    [
        "hits <= steps",
        "hits + misses == steps",
        "net == hits - misses",
        "2 * half == hits",
        "0.1 * hits + 0.1 * misses >= 0.1 * steps",
        "last >= 1",
        "gold % 5 == 0",
        "gold != 5003",
        "mixed != 7",
        "(net + steps) % 2 == 0",
        "hits <= steps and (misses >= 0 or net > 3)",
    ],
)
def test_what_is_certain_by_how_totals_are_related(until, text):
    totals = (
        'hits = "die > 3"; misses = "die <= 3"; net = "1 if die > 3 else -1"; half = "0.5 * (die > 3)"; '
        'last = "stop == 1"; gold = "5 * die"; mixed = "3 if die > 3 else 5"'
    )
    result = solve(until("d4", totals))
    assert (result[text].mean, result[f"not ({text})"].mean, result[text].sd) == (1, 0, 0)
    assert result[text].probabilities.tolist() == [1]


@pytest.mark.parametrize("text", ["hits > 500", "hits - misses > 500", "hits == 0 and steps > 900", "steps == 777"])
def test_what_is_possible_is_never_ruled_out(until, text):
    result = solve(until("d2", 'hits = "die > 3"; misses = "die <= 3"'))
    assert 0 < result[text].mean < 1e-14 and 1 - 1e-14 < result[f"not ({text})"].mean < 1
    assert result[text].values @ result[text].probabilities == close(result[text].mean)


def test_what_cannot_be_decided_has_bounds(until):
    result = solve(until("d2"))
    assert result.statistic("steps > 500").at_least == -inf
    undecided = result.statistic("steps * steps == 1000001")
    assert undecided.at_least == 0 < undecided.value <= undecided.at_most < 1e-14


def test_a_total_is_related_to_the_last_state(count):
    result = solve(count(3, "die == 1", 'morale = "-(die == 1)"; half = "0.5 * (die == 1)"'))
    assert (result["morale >= -3"].mean, result["half == 1.5"].mean, result["steps >= 3"].mean) == (1, 1, 1)


def test_a_chance_too_small_for_a_float_is_not_zero(count, tmp_path):
    result = solve(count(600, "1", 'sixes = "die == 6"'))
    assert (result["sixes == 600"].mean > 0, result["sixes > 600"].mean) == (True, 0)
    (tmp_path / "streak.toml").write_text(
        '[state]\nrun = 0\n[rolls]\ndie = "d100"\n[step]\nrun = "run + 1 if die == 1 else -1"\n'
        '[end]\nwhen = "run < 0 or run == 200"\n[metrics]\nwon = "run == 200"\n'
    )
    streak = solve(load(tmp_path / "streak.toml"))
    assert 0 < streak["won"].mean < 1e-290 and streak["not won"].mean < 1
    with pytest.raises(NotAllowed, match="too rare"):
        streak.given("won")


def test_a_condition_is_refused_only_if_the_tail_could_outweigh_it(until, count):
    with pytest.raises(NotAllowed, match="too rare"):
        solve(until()).given("steps > 300")
    quick = solve(count(20, "die == 1", "")).given("steps <= 21")
    assert quick["steps"].mean == close(20 + 100 / 106)


def test_evaluate_samples_only_the_statistics_that_are_too_large(count, monkeypatch):
    procedure = count(12, "1", 'x = "die"; y = "die * die % 7"')
    truth = solve(procedure)["x > y + 14"].mean
    monkeypatch.setattr("sims.engine.exact.distributions.clocks.MAX_TRANSITIONS", 100)
    monkeypatch.setattr("sims.engine.exact.distributions.counting.MAX_QUEUE", 100)
    monkeypatch.setattr(transient, "MAX_ROWS", 10)
    with pytest.raises(TooLarge):
        solve(procedure)["x > y + 14"].mean  # noqa: B018
    result = evaluate(procedure, how=Method(trials=20_000))
    assert (result.statistic("x - y").method, result["x - y"].mean, result.method) == ("exact", close(14), "exact")
    found = result.statistic("x > y + 14")
    assert (found.method, result.method, found.value) == ("sample", "mixed", close(truth, abs=4 * found.stderr))
    assert "some statistics were sampled" in result.note
    assert (result["x - y"].trials, result.statistic("(x - y).p50").method) == (20_000, "sample")
    assert result["x - y"].stderr == 0
    assert result.given("x > y + 14")["x"].stderr > 0


@pytest.mark.parametrize(
    ("roll", "text", "possible"),
    [
        ("d6!", "result > 130", True),
        ("d6!", "result == 1000001", None),
        ("d6!", "result > 10 ** 9", True),
        ("d6!", "result % 6 == 0", False),
        ("d6!", "result % 12 == 6", False),
        ("d6!", "result == 6000", False),
        ("d6!", "result < 1", False),
        ("d20!", "result > 300", True),
        ("3 - d6!", "result < -500", True),
        ("3 - d6!", "result > 2", False),
        ("1000d6", "result >= 4500", True),
        ("1000d6", "result == 6000", True),
        ("1000d6", "result > 6000 or result < 1000", False),
        ("(d6!)>130", "result", True),
        ("(d6!)>0", "not result", False),
    ],
)
def test_a_roll_can_give_what_its_table_leaves_out(roll, text, possible):
    result = solve(notation(roll))
    never, always = result.statistic(text), result.statistic(f"not ({text})")
    assert (never.value > 0, always.value < 1) == (possible is not False,) * 2 and never.value < 1e-14
    assert (never.at_least == 0, always.at_most == 1) == (possible is None,) * 2


def test_conditions_on_an_exploding_die():
    result = solve(notation("d6!"))
    assert 0 < result.given("result > 10")["result > 130"].mean < 1e-12
    assert result.given("result > 10")["result > 6"].mean == 1
    assert result.given("result < 6")["result > 130"].mean == 0
    for rare in ("result > 100", "result > 130"):
        with pytest.raises(NotAllowed, match="too rare"):
            result.given(rare)
    with pytest.raises(NotAllowed, match="never happens"):
        result.given("result == 6")


def test_a_mean_in_the_tail_of_a_die_is_a_bound():
    result = solve(notation("d6!"))
    assert (result["result"].mean, result["0.5 ** result"].sd is None) == (close(4.2), False)
    slow = result.statistic("1.3 ** result")
    assert slow.value is None and 9 < slow.at_least < sum(1.3**face for face in range(1, 6)) / (6 - 1.3**6)


def test_dice_that_are_cut_inside_a_procedure_rule_nothing_out(until):
    result = solve(until("d6!", 'huge = "stop > 130"; damage = "stop"'))
    huge = result.statistic("huge > 0")
    assert 0 < huge.value < 1e-12
    assert result.statistic("damage > 10 ** 6").at_least == -inf < 0 < result["damage > 10 ** 6"].mean
    assert result["steps >= 0"].mean == 1
    assert solve(until("min(d6!, 10)", 'damage = "stop"'))["damage <= 10 * steps"].mean == 1


@pytest.mark.parametrize(
    ("gain", "chances"),
    [("2", {"a > b": 0.75, "a == b": 0.25, "a <= b": 0.25}), ("1", {"a > b": 0, "a == b": 1}), ("roll('d3') - 1", {})],
)
def test_tallies_that_both_grow_for_ever_are_compared_by_their_difference(tmp_path, gain, chances):
    (tmp_path / "stuck.py").write_text(
        "@procedure\ndef stuck():\n    a, b, stuck = 0, 0, chance(0.5)\n    while stuck or chance(0.5):\n"
        f"        a, b = a + {gain}, b + 1\n    return {{'a': a, 'b': b}}\n"
    )
    for how, error in (Method("exact"), 1e-12), (Method("sample", 10_000), 0.02):
        result = evaluate(load(tmp_path / "stuck.py"), how=how)
        assert {text: result[text].mean for text in chances} == close(chances, abs=error)
        if not chances:
            ahead = result.statistic("a > b")
            assert (ahead.value, ahead.at_most - ahead.at_least) == (None, close(0.5, abs=error))


def test_a_turn_with_many_outcomes_and_no_limit_on_its_score_is_cut_off_early(tmp_path):
    (tmp_path / "game.py").write_text("""
def turn():
    left, total = 6, 0
    while True:
        dice, points, used = pool(f"{left}d6"), 0, 0
        for face in range(1, 7):
            shown = dice.count(face)
            if shown >= 3:
                points, used = points + (20 if face == 1 else 2 * face) * (shown - 2), used + shown
            elif face in (1, 5):
                points, used = points + shown * (2 if face == 1 else 1), used + shown
        if not points:
            return 0
        total, left = total + points, left - used or 6
        if total >= 6 and left < 4:
            return total

@procedure
def game():
    score, turns = 0, 0
    while score < 40:
        score, turns = score + turn(), turns + 1
    return {"turns": turns}""")
    game = load(tmp_path / "game.py")
    exact, sampled = evaluate(game), simulate(game, 200_000)["turns"]
    assert exact["turns"].mean == pytest.approx(sampled.mean, abs=4 * sampled.stderr)
    assert exact.method == "exact"
