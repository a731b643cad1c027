"""Every way of playing the trials is the same experiment."""

import numpy as np
import pytest

from sims import load, simulate, solve
from sims.engine.exact.budget import Budget
from sims.engine.kernels.kernel import compiling
from sims.engine.plan import Result
from sims.engine.results.endings import HORIZON
from sims.engine.sample import per_trial
from sims.engine.sample.census import Census
from sims.engine.sample.game import Game
from sims.engine.sample.lanes import player
from sims.engine.sample.sampler import Sampled
from sims.engine.sample.ticks import sampled_long_run, sampled_timeline
from sims.engine.workers import Workers, using
from sims.errors import OddsmithError
from tests.peers import numpy_models
from tests.samples import rule_file

ways = pytest.mark.parametrize("way", ["graph", "flow", "per trial"])


@pytest.fixture
def rules(tmp_path):
    def written(body, mark="@procedure"):
        lines = "".join(f"    {line}\n" for line in body.strip("\n").split("\n"))
        (tmp_path / "game.py").write_text(f"{mark}\ndef play():\n{lines}")
        return load(tmp_path / "game.py")

    return written


def played(procedure, way, trials=40_000, horizon=HORIZON):
    return Result(procedure, Sampled(procedure, trials, 0, horizon, Budget(), way))


def assert_agrees(sample, exact, *more):
    for name in [*exact, *more]:
        figure = sample.statistic(name)
        assert figure.value == pytest.approx(exact.statistic(name).value, abs=4.5 * figure.stderr + 1e-12), name


GAMES = {
    "a loop in a branch of a loop": """
hp, days, fights = 9, 0, 0
while days < 5 and hp > 0:
    days += 1
    if roll("d6") >= 5:
        fights, foe = fights + 1, roll("d4") + 1
        while foe > 0 and hp > 0:
            foe -= roll("d3")
            hp -= roll(f"d{max(foe, 1)}") if foe > 0 else 0
return {"alive": hp > 0, "days": days, "fights": fights, "hp": max(hp, 0)}
""",
    "what the last round rolled": """
tries = 0
while True:
    tries += 1
    high, low = roll("d6"), roll("d4")
    if high > low + 1:
        break
return {"high": high, "gap": high - low, "tries": tries}
""",
    "numbers that outgrow every narrow type": """
size, sixes = 1, 0
for _ in range(16):
    die = roll("d6")
    size, sixes = size * die, sixes + (die == 6)
    if size % 125 == 0:
        break
return {"huge": size > 2**31, "odd": size % 2, "sixes": sixes}
""",
    "a swap, and a rare leap in size": """
a, b, turns = 1, 2, 0
while turns < 4:
    a, b, turns = b, a + (5000 if roll("d100") == 1 else roll("d2")), turns + 1
return {"a": a, "gap": b - a}
""",
    "a roll with more keys than can be listed": """
size, total = 1, 0
for _ in range(3):
    size = size * 3000 if roll("d2") == 1 else size
    total += roll(f"d4+{size}") % 4 + 1.5 ** (size % 7 + roll("d2") / 2) // 1
return {"total": total}
""",
    "one die in each branch": """
first = roll("d6") if roll("d2") == 1 else -roll("d6")
second = roll("d6") if first > 3 else 0
third = roll("d6") if first < 5 else 0
return {"all": first * second * third, "same": abs(first) == third, "pair": second == third}
""",
    "a power that outgrows its table while trials are in play": """
base, total = 1, 0
for _ in range(3):
    base += 4000 * (roll("d20") == 1)
    while roll("d3") == 1 and total < 3:
        total += 1 if base**0.5 < roll("d4") * 30 else 2
return {"total": total}
""",
    "fractions": """
purse, spent = 1.5, 0
while 0 < purse < 3:
    purse += pick({0.5: 2, -0.25: 3})
    spent += 0.1
return {"rich": purse >= 3, "spent": spent}
""",
    "sums that read one another, and are read after their loop": """
a, b, c, total = 1, 2, 30, 0
for _ in range(2):
    while True:
        die = roll("d3")
        a, b, c = a + b, b - die, c + die * die
        if die == 1 or b < -4:
            break
    total += a % 5 + c
    a, b = a % 3, 2
return {"total": total, "c": c}
""",
    "a reshuffle, with counts that outgrow their first bounds": """
pile, discards, score = deck([1, 2, 3, 4]), deck([]), 0
for _ in range(2):
    left = 3
    while left and (pile or discards):
        if not pile:
            pile, discards = discards, deck([])
        card = pile.draw()
        discards.add(deck({4: 45}) if card == 1 else deck([card]))
        score, left = score + card, left - 1
return {"score": score, "left": len(pile), "spent": len(discards)}
""",
    "cards and pools": """
bag = deck({"red": 3, "blue": 4, "black": 1})
hand, hits = bag.draw(2), 0
while bag.draw() == "blue":
    hits += sum(face >= 5 for face in pool(f"{1 + hand.count('red')}d6"))
return {"hits": hits, "left": len(bag)}
""",
}


@ways
@pytest.mark.parametrize("game", GAMES)
def test_it_agrees_with_the_exact_answer(rules, game, way):
    procedure = rules(GAMES[game])
    assert_agrees(played(procedure, way), solve(procedure))


@pytest.mark.parametrize("way", ["graph", "per trial"])
@pytest.mark.parametrize("game", GAMES)
def test_machine_code_plays_the_same_trials_as_python(rules, game, way):
    found = []
    for compiled in (True, False):
        with compiling(compiled):
            sample = played(rules(GAMES[game]), way, 3000)
            found.append([sample[name].mean for name in sample])
    assert found[0] == found[1]


@pytest.mark.parametrize(("file", "metrics"), [("wilds.py", "days * arrived"), ("skirmish.py", "won and rounds < 4")])
def test_metrics_come_from_the_same_trials(file, metrics):
    procedure = load(rule_file(file))
    assert_agrees(played(procedure, "per trial"), played(procedure, "flow"), metrics)


@pytest.mark.parametrize("name", ["duel", "trading"])
def test_plain_numpy_agrees(tmp_path, name):
    (tmp_path / "game.toml").write_text(getattr(numpy_models, name.upper()))
    sample = simulate(load(tmp_path / "game.toml"), 50_000)
    for metric, values in getattr(numpy_models, name)(50_000).items():
        assert sample[metric].mean == pytest.approx(values.mean(), abs=6 * sample[metric].stderr), metric


LONG = """
made, hours = 0, 0
while made < 30_000:
    hours += 1
    result = roll("2d12kh1")
    made += result if result >= 7 else 0
return {"hours": hours, "over": made - 30_000}
"""


@pytest.mark.parametrize("way", [None, "flow"])
def test_a_distant_target_is_reached_in_strides(rules, way):
    procedure = rules(LONG)
    source = Sampled(procedure, 20_000, 0, HORIZON, Budget(), way)
    sample, exact = Result(procedure, source), solve(procedure)
    for text in ("hours", "hours.sd"):
        assert sample.statistic(text).value == pytest.approx(
            exact.statistic(text).value, abs=4.5 * sample.statistic(text).stderr
        )
    assert way or source.work < 20_000 * exact["hours"].mean / 50


WAITING = """
tries = 0
while True:
    tries += 1
    if roll("d10") == 10:
        return {"tries": tries}
"""


@ways
def test_trials_past_the_horizon_are_a_bound(rules, way):
    sample = played(rules(WAITING), way, horizon=10)
    assert sample.unfinished == pytest.approx(0.9**10, abs=0.012)
    assert sample["tries"].values.max() == 10
    assert sample.statistic("tries").value is None
    assert 6 < sample.statistic("tries").at_least < 7.2


STUCK = """
level = 1
while level > 0:
    if level < 3:
        level += pick([-1, 1])
    else:
        level = 3 + roll("d2")
return {"level": level}
"""


def test_play_that_never_ends_is_told_apart_on_the_graph(rules):
    sample = simulate(rules(STUCK), 40_000)
    assert (sample.never, sample.unfinished) == (pytest.approx(1 / 3, abs=0.012), 0)


def test_single_trials_are_given_up_when_none_finishes(rules, monkeypatch):
    monkeypatch.setattr(player, "PATIENCE", 20_000_000)
    sample = played(rules(STUCK), "per trial", horizon=10**9)
    assert (sample.never, sample.unfinished) == (0, pytest.approx(1 / 3, abs=0.012))


@ways
def test_an_error_is_one_only_where_play_comes_to_it(rules, way):
    body = """
bag, left = deck([1, 2, 3]), 3
while roll("d2") == 2{}:
    left -= 1
    last = bag.draw()
return {{"sum": sum(bag)}}
"""
    assert played(rules(body.format(" and left > 0")), way)["sum"].mean == pytest.approx(4.25, abs=0.06)
    with pytest.raises(OddsmithError, match="line 6"):
        played(rules(body.format("")), way)["sum"].mean  # noqa: B018


def test_a_billion_trials_are_cheap_where_states_coincide_without_bound(rules):
    procedure = rules('place = 3\nwhile place > 0:\n    place += pick([-1, -1, -1, 1])\nreturn {"end": place}')
    source = Sampled(procedure, 10**9, 0, HORIZON, Budget())
    assert Result(procedure, source)["end"].trials == 10**9
    assert source.work < 10**8


def test_a_billion_trials_are_cheap_where_there_are_fewer_states_than_it_seems():
    procedure = load(rule_file("party.py"))
    source = Sampled(procedure, 10**9, 0, HORIZON, Budget())
    assert_agrees(Result(procedure, source), solve(procedure))
    assert source.work < 3 * 10**8


def test_best_play_may_mix(rules):
    body = """
mine, theirs = choose_together(["high", "low"], ["high", "low"])
gain = 0 if mine != theirs else 3 if mine == "high" else 1
return {"gain": gain, "high": mine == "high"}
"""
    sample = simulate(rules(body, '@procedure(maximize="gain")'), 10**8)
    assert [sample[name].mean for name in sample] == pytest.approx([0.75, 0.25], abs=1e-3)


def test_the_answer_does_not_depend_on_the_cores_or_on_what_else_is_asked(monkeypatch):
    monkeypatch.setattr(per_trial, "CHUNK_TRIALS", 3000)
    monkeypatch.setattr(per_trial, "CHUNK_WORK", 0)
    procedure = load(rule_file("wilds.py"))
    with using(Workers(jobs=1)):
        first = Result(procedure, source := Sampled(procedure, 150_000, 0, HORIZON, Budget(), "per trial"))
        expected = [first[text].mean for text in ("days", "fights", "days * fights")]
    with using(Workers(jobs=2)):
        second = played(procedure, "per trial", 150_000)
        assert [second[text].mean for text in ("days * fights", "fights", "days")] == expected[::-1]
    assert first["days"].trials == 150_000
    work = source.work
    assert (first.unfinished, first["arrived"].trials, source.work) == (0, 150_000, work)  # with no new run


def test_trials_are_played_again_if_they_were_too_many_to_keep(monkeypatch):
    procedure, texts = load(rule_file("wilds.py")), ("days", "fights * arrived")
    roomy = played(procedure, "per trial")
    expected = [roomy[text].mean for text in texts]
    monkeypatch.setattr(per_trial, "MAX_KEPT", 0)
    tight = played(procedure, "per trial")
    assert [tight[text].mean for text in texts] == expected


def test_a_timeline_keeps_the_last_values_of_play_that_has_ended(rules):
    procedure = rules('hp = 2\nwhile hp > 0:\n    hp -= roll("d2") - 1\n    track(hp=hp)\nreturn {"hp": hp}')
    ticks = sampled_timeline(Game(procedure, HORIZON, Budget()), ["hp"], 4, 100_000, 0)
    assert [tick.playing for tick in ticks] == pytest.approx([1, 1, 3 / 4, 1 / 2], abs=0.007)
    assert [tick.weights.sum() for tick in ticks] == [100_000] * 4
    values, counts = ticks[3].distribution("hp")
    assert (values.tolist(), counts / 100_000) == ([0, 1, 2], pytest.approx([11 / 16, 4 / 16, 1 / 16], abs=0.007))


def test_the_long_run_forgets_its_start(rules):
    procedure = rules("wet = True\nwhile True:\n    wet = chance(0.9 if wet else 0.05)\n    track(wet=wet)")
    groups = sampled_long_run(Game(procedure, HORIZON, Budget()), ["wet"], 200, 10_000, 0)
    shares = [np.average(group.columns["wet"], weights=group.weights) for group in groups]
    assert np.mean(shares) == pytest.approx(1 / 3, abs=4.5 * np.std(shares) / len(shares) ** 0.5)


def test_a_game_is_too_large_at_sight_only_if_trials_seldom_meet():
    vast, narrow = (Game(load(rule_file(name)), HORIZON, Budget()) for name in ("dungeon.py", "party.py"))
    assert "seems to have more than 2,500,000 states (from the many values of" in str(Census(vast)(vast.everything))
    assert Census(narrow)(narrow.everything) is None
