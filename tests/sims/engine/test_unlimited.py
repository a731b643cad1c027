"""A limit on the rounds is left out only where that changes no answer."""

from textwrap import indent

import numpy as np
import pytest

from analysis import sweep
from sims import evaluate, solve
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.watch import Watch
from sims.engine.exact.solving import shared
from tests.making import game_from_text

ROUND = """\
if chance(hit / 10):
    foe -= roll("d4")
if foe > 0 and chance(0.5):
    hp -= roll("d4")
"""
BOTH = "hp > 0 and foe > 0"
LOOPS = {
    "while": f"while {BOTH} and rounds < LIMIT:\n    rounds += 1\n{indent(ROUND, '    ')}",
    "not equal": f"while {BOTH} and rounds != LIMIT:\n{indent(ROUND, '    ')}    rounds += 1\n",
    "for": f"for rounds in range(1, LIMIT + 1):\n{indent(ROUND, '    ')}    if not ({BOTH}):\n        break\n",
    "a test at the end": (
        f"while {BOTH}:\n{indent(ROUND, '    ')}    rounds += 1\n    if rounds >= LIMIT:\n        break\n"
    ),
    "a count of what is left": (
        f"for _ in range(LIMIT):\n{indent(ROUND, '    ')}    rounds += 1\n    if not ({BOTH}):\n        break\n"
    ),
}
METRICS = "won", "rounds", "rounds.sd", "rounds.p90", "draw"


def fight(loop="while", limit="limit", default=300, more=""):
    body = indent(LOOPS[loop].replace("LIMIT", str(limit)) + more, "    ")
    text = f"""
@procedure
def fight(hp=12, foe=14, hit=6, limit={default}):
    rounds = 0
{body}
    return {{"won": foe <= 0, "rounds": rounds, "draw": {BOTH}}}
"""
    return game_from_text("fight.py", text).procedure("fight")()


def by_hand(limit, hit=6, hp=12, foe=14):
    """The chances of a win and of a draw, and the mean rounds."""
    blow = {0: 1 - hit / 10} | dict.fromkeys(range(1, 5), hit / 40)
    now, won, rounds = np.zeros((hp + 1, foe + 1)), 0, 0
    now[hp, foe] = 1
    for _ in range(limit):
        rounds, then = rounds + now.sum(), np.zeros_like(now)
        for (ours, theirs), chance in np.ndenumerate(now):
            for dealt, odds in blow.items() if chance else ():
                won += chance * odds * (dealt >= theirs)
                for taken in range(min(5, ours)) if dealt < theirs else ():
                    then[ours - taken, theirs - dealt] += chance * odds * (0.125 if taken else 0.5)
        now = then
    return won, now.sum(), rounds


def states(result):
    return max(len(one.graph) for one in result._source._solutions.values() if one)


@pytest.fixture(autouse=True)
def no_graph_is_small(monkeypatch):
    monkeypatch.setattr(shared, "SMALL", 10)


@pytest.mark.parametrize("limit", ["limit", 300])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_limit_that_play_never_nears_makes_no_copies(loop, limit):
    result, whole = solve(fight(loop, limit)), solve(fight(loop, limit), budget=Budget(tails=False))
    for text in METRICS:
        assert result.statistic(text).value == pytest.approx(whole.statistic(text).value, rel=1e-12, abs=1e-14)
    assert states(result) < 600 < 30_000 < states(whole)
    won, _, rounds = by_hand(150)
    assert (result["won"].mean, result["rounds"].mean) == pytest.approx((won, rounds), rel=1e-12)


def test_what_only_the_limit_brings_about_is_not_called_impossible():
    draw = solve(fight()).statistic("draw")
    assert draw.at_least == 0 < draw.value < 1e-14


@pytest.mark.parametrize(("limit", "hit"), [(9, 6), (50, 6), (60, 1), (80, 0)])
def test_a_limit_that_matters_at_all_is_kept(limit, hit):
    result = solve(fight().replace(limit=limit, hit=hit))
    assert [result[name].mean for name in ("won", "draw", "rounds")] == pytest.approx(
        by_hand(limit, hit), rel=1e-11, abs=0
    )


def test_a_limit_that_ends_a_stalemate_is_kept():
    text = """
@procedure
def walk():
    at, rounds = 3, 0
    while at < 6 and rounds < 5000:
        rounds += 1
        if at > 0:
            at += pick([-1, 1])
    return {"rounds": rounds}
"""
    # Half of play is stuck at 0. The other half takes 9 rounds on average.
    assert solve(game_from_text("walk.py", text).procedure("walk")())["rounds"].mean == pytest.approx(2504.5)


@pytest.mark.parametrize(("rest", "is_left_out"), [("hp -= chance(0.6)", True), ("pass", False)])
@pytest.mark.parametrize("aim", ['maximize="won"', 'maximize="5 * won + rounds"'])
def test_with_choices_the_limit_must_be_out_of_reach_of_every_policy(aim, rest, is_left_out):
    text = f"""
@procedure({aim})
def fight(hit=6):
    hp, foe, rounds = 8, 9, 0
    while {BOTH} and rounds < 200:
        rounds += 1
        if choose(["strike", "wait"]) == "wait":
            {rest}
            continue
{indent(ROUND, " " * 8)}
    return {{"won": foe <= 0, "rounds": rounds}}
"""
    game = game_from_text("fight.py", text).procedure("fight")()
    result, whole = solve(game), solve(game, budget=Budget(tails=False))
    asked = aim.split('"')[1]
    assert result[asked].mean == pytest.approx(whole[asked].mean, rel=1e-11)
    assert any(one.graph.is_cut for one in result._source._solutions.values()) == is_left_out


def test_a_mistake_beyond_the_limit_is_none():
    text = """
@procedure
def climb():
    at, rounds = 0, 0
    while chance(0.3) and rounds < 60:
        rounds += 1
        at += 1 + [0, 0][at // 40]
    return {"at": at}
"""
    assert solve(game_from_text("climb.py", text).procedure("climb")())["at"].mean == pytest.approx(3 / 7)


def test_rules_that_only_test_the_count_carry_little_of_it():
    more = "    hp -= (rounds % 3 == 0) * (rounds > 4)\n    hp += (rounds == 2) + (0 < hp < 3 and chance(0.9))\n"
    result, whole = solve(fight(more=more)), solve(fight(more=more), budget=Budget(tails=False))
    for text in METRICS:
        assert result.statistic(text).value == pytest.approx(whole.statistic(text).value, rel=1e-12, abs=1e-14)
    assert 20 * states(result) < states(whole)


def test_rules_that_read_the_count_keep_it():
    game = fight(more="    hp -= rounds // 7\n")
    assert solve(game)["won"].mean == solve(game, budget=Budget(tails=False))["won"].mean < by_hand(150)[0] - 0.01


@pytest.mark.parametrize("cells", [{"hit": [1, 5, 9]}, {"limit": [5, 60, 400]}, {"hp": [3, 12]}])
def test_each_cell_of_a_sweep_keeps_the_limit_if_it_matters_there(cells):
    ((name, values),) = cells.items()
    expected = [by_hand(**{"limit": 300, name: value}) for value in values]
    found = sweep(fight(), cells, ["won", "rounds"])
    for place, metric in (0, "won"), (2, "rounds"):
        assert found[metric].tolist() == pytest.approx([one[place] for one in expected], rel=1e-11)


def test_a_large_fight_with_a_limit_is_not_sampled():
    text = """
@procedure
def fight(hp=90, foe=120, potions=4):
    for rounds in range(1, LIMIT):
        if hp <= 15 and potions > 0:
            hp, potions = hp + roll("2d4"), potions - 1
        elif chance(0.6):
            foe -= roll("d12")
        hp -= roll("d6") * (foe > 0)
        if hp <= 0 or foe <= 0:
            break
    return {"won": foe <= 0, "rounds": rounds}
"""
    # No fight outlasts the hit points and the potions.
    game = game_from_text("fight.py", text.replace("LIMIT", "1000")).procedure("fight")()
    result = evaluate(game)
    assert (result.solver("won"), result.solver("rounds")) == ("Markov chain",) * 2
    assert states(result) < 200_000


CLIMB = """
@procedure
def climb(odds=0.3):
    at, rounds, going = 0, 0, True
    while going and at < 70 and rounds < 60:
        rounds += 1
        at += chance(0.9)
        going = chance(odds)
    return {"top": at >= 70, "rounds": rounds}
"""


@pytest.mark.parametrize("text", ["top", "rounds > 60"])
def test_what_only_play_past_the_limit_brings_about_is_not_called_possible(text):
    game = game_from_text("climb.py", CLIMB).procedure("climb")()
    result = solve(game)
    assert result.statistic(text).at_least == 0
    assert result.statistic(f"not ({text})").at_most == 1
    odds = [0.1, 0.2, 0.25, 0.3]
    alone = [solve(game.replace(odds=one)).statistic(text).value for one in odds]
    assert sweep(game, {"odds": odds}, [text])[text].tolist() == pytest.approx(alone, rel=1e-6, abs=0)


def test_a_limit_that_play_cannot_come_to_leaves_never_and_always():
    result = solve(fight(more="    hp -= 1\n"))
    assert (result["draw"].mean, result["rounds <= 12"].mean) == (0, 1)


def test_best_play_aims_at_the_limit_if_nothing_else_is_at_stake():
    text = """
@procedure(maximize="alive")
def siege():
    hp, rounds = 8, 0
    while hp > 0 and rounds < 200:
        rounds += 1
        hp -= chance(0.9) if choose(["rash", "careful"]) == "rash" else chance(0.5)
    return {"alive": hp > 0, "rounds": rounds}
"""
    assert solve(game_from_text("siege.py", text).procedure("siege")())["rounds"].mean == pytest.approx(16)


def test_a_state_that_only_the_limit_holds_back_is_not_followed_far_past_it(monkeypatch):
    text = """
@procedure
def drift():
    at, rounds, going = 0, 0, True
    while going and rounds < 60:
        rounds += 1
        at += pick([-1, 1])
        going = at % 5 == 0 or at * at < 4 or chance(0.3)
    return {"right": at > 0}
"""
    rounds, stopped = [], Watch.stopped

    def counted(watch, paused):
        stopped(watch, paused)
        rounds.append(watch._rounds)

    monkeypatch.setattr(Watch, "stopped", counted)
    assert solve(game_from_text("drift.py", text).procedure("drift")())["right"].mean == pytest.approx(0.5)
    assert max(rounds) < 300
