"""A sample that missed a rare outcome passes for nothing that it is not."""

from math import inf

import pytest

from analysis import check, compare, tune
from analysis.balance.file import read_balance
from analysis.gate.checking import checked
from sims import Method, evaluate, load, simulate
from sims.engine.exact.budget import Budget

SAMPLED = '; method = "sample"'
# One ticket in 1.7 million wins, which is worth 3 of the prize's 5 million.
TICKETS = (
    '[parameters]\nprize = 5038848\nnoise = 0\n[state]\nrun = 0\ndie = 0\n[rolls]\nroll = "d6"\n'
    '[step]\ndie = "roll"\nrun = "run + 1 if roll == 6 else -1"\n[end]\nwhen = "run < 0 or run == 8"\n'
    '[metrics]\nnet = "prize * (run == 8) - 1 + noise * (die - 3)"\n'
)


@pytest.fixture
def lottery(tmp_path):
    (tmp_path / "lottery.toml").write_text(TICKETS)
    return load(tmp_path / "lottery.toml")


@pytest.mark.parametrize("noise", [0, 1])
def test_the_error_of_a_mean_allows_for_what_was_missed(lottery, noise):
    net = simulate(lottery.replace(noise=noise), 2000)["net"]
    assert net.values.max() < 10
    assert net.mean == pytest.approx(2, abs=2 * net.stderr)


def test_without_a_graph_the_limits_of_the_rules_serve(lottery, monkeypatch):
    how = Method(trials=2000, budget=Budget(states=2))
    assert evaluate(lottery, how=how)["net"].stderr > 0
    monkeypatch.setattr(type(lottery), "limits", lambda self: {"run": (-1, 8), "die": (1, 6)})
    assert evaluate(lottery, how=how)["net"].stderr == pytest.approx(5038848 / 2000, rel=1e-3)


def test_a_constant_has_no_error(lottery):
    assert simulate(lottery.replace(prize=0), 2000)["net"].stderr == 0


def test_a_sample_gives_no_mean_to_what_has_no_variance(tmp_path):
    (tmp_path / "debt.toml").write_text(
        '[state]\ndone = 0\n[rolls]\ndie = "d10"\n[step]\ndone = "die == 10"\n[end]\nwhen = "done"\n'
    )
    figure = simulate(load(tmp_path / "debt.toml"), 2000).statistic("1.1 ** steps")
    assert (figure.value, figure.at_most) == (None, inf) and 1 < figure.at_least < 11


def test_compare_does_not_call_it_the_same(lottery):
    frame = compare(lottery, metrics="net", rules={lottery.name: {"prize": 0}}, trials=2000)
    assert frame["verdict"].tolist() == ["only noise"]


def test_tune_does_not_reach_a_goal_by_missing_it(lottery):
    frame = tune(lottery, {"prize": [5038848, 0]}, {"net": "<= 0"}, method="sample")
    assert frame[frame["reached"]]["prize"].tolist() == [0]


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize(("trials", "status"), [("", "broken"), ("; trials = 100000", "unproven")])
def test_check_takes_the_range_from_the_rules(lottery, balance, noise, trials, status):
    path = balance(f'with = {{ noise = {noise} }}; metric = "net"; max = 0{SAMPLED}{trials}', procedure="lottery.toml")
    assert check(path)["status"].tolist() == [status]


def test_no_guarantee_is_claimed_without_a_range(balance):
    def outcome(metric):
        return checked(read_balance(balance(f'metric = "{metric}"; max = 30{SAMPLED}', procedure="soulshards.lost")))

    unlimited, capped = outcome("hours"), outcome("min(hours, 100)")
    assert unlimited.status("T") == capped.status("T") == "holds"
    assert "No guarantee" in unlimited.targets["T"][0].reasons[0] and "0.1%" not in "".join(unlimited.notes)
    assert not capped.targets["T"][0].reasons and "0.1%" in "".join(capped.notes)


def test_trials_that_all_agree_prove_nothing_without_a_range(balance, tmp_path):
    (tmp_path / "vast.toml").write_text(
        '[state]\nrun = 0\nover = 0\n[rolls]\ndie = "d2"\n[step]\nrun = "run + 1"\nover = "die == 1"\n'
        '[end]\nwhen = "over"\n[metrics]\nnet = "max(run - 40, 0) * 10 ** 13 - 1"\n'
    )
    frame = check(balance('metric = "net"; max = 0; trials = 1000', procedure="vast.toml"))
    assert frame["status"].tolist() == ["unproven"]


def test_a_condition_too_rare_to_measure_is_not_skipped(balance):
    lines = 'with = { navigation_dl = [3, 10] }; metric = "hours"; given = "hours > 100"; min = 0'
    assert check(balance(lines, procedure="soulshards.lost"))["status"].tolist() == ["unproven", "holds"]


@pytest.mark.parametrize(
    ("procedure", "lines", "status"),
    [
        ("d6!", 'metric = "result > 130"; max = 0', "broken"),
        ("d20!", 'metric = "result <= 300"; min = 1', "broken"),
        ("d6!", 'metric = "result % 6 == 0"; max = 0', "holds"),
        ("d6!", 'metric = "result > 130"; given = "result > 10"; max = 0', "broken"),
        ("d6!", 'metric = "1.3 ** result"; max = 20', "unproven"),
        ("1000d6", 'metric = "result >= 4500"; max = 0', "broken"),
        ("1000d6", 'metric = "result >= 1000"; min = 1', "holds"),
        ("huge.toml", 'metric = "huge"; max = 0', "unproven"),
        ("huge.toml", 'metric = "huge"; max = 0.0001', "holds"),
        ("streak.toml", 'metric = "won"; max = 0', "broken"),
    ],
)
def test_never_and_always_are_not_judged_from_a_cut_table(balance, tmp_path, procedure, lines, status):
    (tmp_path / "huge.toml").write_text('[rolls]\ndie = "d6!"\n[metrics]\nhuge = "die > 130"\n')
    (tmp_path / "streak.toml").write_text(
        '[state]\nrun = 0\nlost = 0\n[rolls]\ndie = "d100"\n[step]\nrun = "run + 1"\nlost = "die > 1"\n'
        '[end]\nwhen = "lost or run == 200"\n[metrics]\nwon = "not lost"\n'
    )
    assert check(balance(lines, procedure=procedure))["status"].tolist() == [status]


@pytest.mark.parametrize("claim", ['metric = "won and lost"; max = 0', 'metric = "rounds <= 300"; min = "100%"'])
def test_never_and_always_are_proved_in_a_large_game_with_a_limit_for_safety(claim, balance, tmp_path):
    (tmp_path / "duel.py").write_text("""
@procedure
def duel():
    hp, foe, rounds = 30, 30, 0
    while hp > 0 and foe > 0 and rounds < 300:
        rounds += 1
        foe -= roll("d8") * chance(0.6)
        hp -= roll("d8") * chance(0.6) * (foe > 0)
    return {"won": foe <= 0, "lost": hp <= 0, "rounds": rounds}
""")
    assert evaluate(load(tmp_path / "duel.py"))["won and lost"].has_tail
    assert check(balance(claim, procedure="duel.py"), findings=False)["status"].tolist() == ["holds"]
