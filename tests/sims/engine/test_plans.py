"""Which way each answer is worked out, and that every way gives the same."""

from textwrap import dedent

import numpy as np
import pytest

from analysis import sweep
from sims import Method, OddsmithError, evaluate, solve
from sims.engine import progress
from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.decisions import decisions
from sims.engine.exact.solving import cell_graphs
from tests.making import game_from_text


def rules(text, **values):
    (procedure,) = game_from_text("game.py", dedent(text)).procedures.values()
    return procedure(**values)


WORK = """
    @procedure
    def work(target=60, dc=4):
        done, hours = 0, 2
        while done < target:
            die = roll("d8")
            done += die if die >= dc else 0
            hours += 3
        return {"hours": hours, "spare": done - target, "days": target / 8}
"""
DUEL = """
    @procedure
    def duel(hp=30, dice=2, armour=12):
        if dice > hp:
            refuse("Too many dice.")
        me, foe, rounds = hp, 25, 0
        while me > 0 and foe > 0:
            rounds += 1
            foe -= roll(f"{dice}d4") if chance(0.6) else 0
            if foe > 0 and roll("d20") + me // 10 >= armour:
                me -= roll("d8")
        return {"won": foe <= 0, "rounds": rounds, "lost": hp - max(me, 0)}
"""
EXPLODING = """
    def explode():
        total = die = roll("d6")
        while die == 6:
            die = roll("d6")
            total += die
        return total
"""


@pytest.fixture
def graphs(monkeypatch):
    found, explore = [], cell_graphs.explore
    monkeypatch.setattr(cell_graphs, "explore", lambda *given: found.append(explore(*given)) or found[-1])
    return found


def test_each_statistic_has_its_own_method():
    result = solve(rules(WORK))
    assert [result.solver(name) for name in ("hours.p90", "days", "spare")] == [
        "convolution",
        "arithmetic",
        "Markov chain",
    ]
    assert evaluate(rules(DUEL), how=Method(budget=Budget(states=10))).solver("won") == "sampling"


@pytest.mark.parametrize("shortcut", ["convolution", "subprograms"])
@pytest.mark.parametrize(("text", "name"), [(WORK, "hours"), (DUEL, "rounds")], ids=["work", "duel"])
def test_a_shortcut_changes_no_answer(text, name, shortcut):
    quick, plain = solve(rules(text))[name], solve(rules(text), budget=Budget(**{shortcut: False}))[name]
    assert (quick.mean, quick.sd) == pytest.approx((plain.mean, plain.sd), rel=1e-10)
    assert [quick.quantile(share) for share in (0.01, 0.5, 0.99)] == [plain.quantile(s) for s in (0.01, 0.5, 0.99)]


def test_a_sweep_gives_what_each_cell_does_alone():
    grid, statistics = {"hp": [1, 9, 30], "dice": [1, 2], "armour": [8, 15]}, ["won", "lost", "rounds.p90"]
    for row in sweep(rules(DUEL), grid, statistics, jobs=1).to_dict("records"):
        if row["dice"] > row["hp"]:
            assert np.isnan(row["won"])
            continue
        alone = solve(rules(DUEL, **{name: row[name] for name in grid}))
        assert [row[text] for text in statistics] == pytest.approx([alone.statistic(text).value for text in statistics])


def test_starts_and_dice_share_one_graph(graphs):
    sweep(rules(DUEL), {"hp": range(5, 30), "dice": [1, 2, 3]}, ["won", "rounds"], jobs=1)
    assert len(graphs) == 1


def test_rules_without_a_loop_share_one_graph_whatever_varies(graphs):
    check = rules("""
        @procedure
        def check(bonus=0, dc=10):
            total = roll("d20") + bonus
            return {"margin": max(total - dc, 0) * bonus}
    """)
    frame = sweep(check, {"bonus": range(1, 6), "dc": range(8, 14)}, ["margin", "margin.sd"], jobs=1)
    for bonus, dc, mean, sd in frame[["bonus", "dc", "margin", "margin.sd"]].to_numpy():
        margins = np.maximum(np.arange(1, 21) + bonus - dc, 0) * bonus
        assert (mean, sd) == pytest.approx((margins.mean(), margins.std()))
    graphs.clear()
    sweep(check, {"bonus": range(1, 6), "dc": range(8, 14)}, "margin", jobs=1)
    assert len(graphs) == 1


def test_a_die_that_explodes_by_its_own_loop_is_as_exact_as_notation():
    fight = """
    @procedure
    def fight():
        best, left = 0, 3
        while left > 0:
            best = max(best, DIE)
            left -= 1 if chance(0.9) else 2
        return {"best": best}
    """
    own, written = (solve(rules(EXPLODING + fight.replace("DIE", die))) for die in ("explode()", 'roll("d6!")'))
    assert own["best"].mean == pytest.approx(written["best"].mean, rel=1e-10)
    assert own.statistic("best > 500").value != 0


def test_a_state_without_bounds_is_followed_until_next_to_no_play_is_left():
    streak = """
        @procedure
        def streak(growth=1):
            run, total = 1, 0
            while chance(0.5):
                total += run
                run = run * growth + 1
            return {"total": total}
    """
    how = Method(trials=100, budget=Budget(rounds=50))
    assert evaluate(rules(streak), how=how).statistic("total").method == "exact"
    assert evaluate(rules(streak), how=how)["total"].mean == pytest.approx(2, rel=1e-10)
    assert evaluate(rules(streak, growth=2), how=how).method == "sample"  # its mean is infinite


def test_best_play_is_listed_by_what_is_in_sight():
    game = rules("""
        @procedure(maximize="score")
        def again():
            die = roll("d6")
            action = choose(["keep", "reroll"])
            return {"score": die if action == "keep" else roll("d6")}
    """)
    decision = decisions(game)["action"]
    picks = dict(zip(decision.seen["die"].tolist(), decision.pick.tolist(), strict=True))
    assert picks == {face: "reroll" if face <= 3 else "keep" for face in range(1, 7)}
    assert decision.times @ decision.loss.sum(axis=1) == pytest.approx(9 / 6)


@pytest.mark.parametrize(("target", "method"), [("pick(standing)", "sample"), ("standing[0]", "exact")])
def test_a_brawl_is_sampled_without_a_search_unless_its_blows_are_focused(graphs, target, method):
    brawl = """
        @procedure
        def brawl():
            foes, rounds = [record(hp=30) for _ in range(8)], 0
            while any(foe.hp > 0 for foe in foes):
                rounds += 1
                for _ in range(6):
                    standing = [foe for foe in foes if foe.hp > 0]
                    if standing:
                        TARGET.hp -= roll("d10")
            return {"rounds": rounds}
    """
    result = evaluate(rules(brawl.replace("TARGET", target)), how=Method(trials=10))
    assert result.method == method and len(graphs) == (method == "exact")
    assert ("many values of" in result.note and "hp" in result.note) == (method == "sample")


def test_a_guess_of_an_empty_deck_costs_no_second_search_and_a_real_one_is_an_error():
    cards = """
        @procedure
        def deal(spare=1):
            cards, reds = deck({"red": 60, "black": 60}), 0
            while len(cards) >= spare:
                reds += cards.draw() == "red"
            return {"reds": reds}
    """
    with pytest.raises(OddsmithError, match="empty"):
        solve(rules(cards, spare=0))
    assert solve(rules(cards), budget=Budget(rounds=20))["reds"].mean == pytest.approx(60)


def test_a_long_search_says_how_far_it_has_come():
    shares = []
    with progress.watching(lambda work, share: work == "Finding states" and shares.append(share)):
        solve(rules(DUEL.replace("hp, 25,", "hp, 300,"), hp=300))
    assert shares == sorted(shares) and shares[0] < 0.3 and 0.7 < shares[-1] < 1
