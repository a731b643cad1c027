"""The choice between solving and sampling: what is searched, how often, and how far."""

import pickle

import numpy as np
import pytest
from scipy.stats import binom

from analysis.views.summary import summarise
from sims import Method, TooLarge, evaluate, load, solve
from sims.engine import progress, sweep
from sims.engine.exact.budget import Budget
from sims.engine.exact.search import summing
from sims.engine.exact.solving import cell_graphs, tables
from sims.engine.model.cells import Cells
from tests.benchmarks.sampling import TOO_LARGE
from tests.samples import rule_file


@pytest.fixture
def failures(monkeypatch):
    """Why each search with a budget of millions was given up."""
    reasons, explore = [], cell_graphs.explore

    def watched(control, inputs, size, lookup, budget):
        try:
            return explore(control, inputs, size, lookup, budget)
        except TooLarge as reason:
            reasons.extend([str(reason)] * (budget.edges > 1_000_000))
            raise

    monkeypatch.setattr(cell_graphs, "explore", watched)
    return reasons


@pytest.fixture
def game(tmp_path):
    def write(body):
        (tmp_path / "game.py").write_text("@procedure\ndef game():" + body)
        return load(tmp_path / "game.py")

    return write


@pytest.mark.parametrize("name", [name for name in TOO_LARGE if name not in ("dungeon.py", "warbands.py")])
def test_a_vast_game_is_sampled_without_a_search(name, failures):
    result = evaluate(load(rule_file(name)), how=Method(trials=100))
    assert (result.method, failures) == ("sample", [])
    assert "seems to have more than 2,500,000 states" in result.note


@pytest.mark.parametrize("order", [1, -1])
def test_so_are_the_cells_of_a_sweep_while_its_small_ones_are_solved(failures, order):
    cells = Cells.listed(load(rule_file("voyage.toml")), [{"leagues": 400}, {"leagues": 5}][::order])
    found = sweep.estimates(cells, ["survivors"], Method(trials=100))
    assert (found.trials.tolist(), failures) == ([100, 0][::order], [])


@pytest.mark.parametrize("name", ["election.py", "harvest.py"])
def test_so_is_all_that_a_run_tells_of_it(name, failures):
    assert (summarise(load(rule_file(name)), how=Method(trials=100)).result.method, failures) == ("sample", [])


def test_tallies_with_far_too_many_totals_together_are_given_up_early(game):
    result = evaluate(
        game("""
    a = b = c = d = e = 0
    for _ in range(300):
        x, y = roll("d4"), roll("d4")
        a, b, c, d, e = a + (x == 1), b + (x == 2), c + (y == 1), d + (y == 2), e + (x == y)
    return {"top": max(a, b, c, d, e)}"""),
        how=Method(trials=100),
    )
    shares = []
    with progress.watching(lambda work, share: shares.extend([share] * (work == "Working out the distribution"))):
        assert result.statistic("top").method == "sample"
    assert 0 < shares[-1] < 0.05  # of the work that it is allowed


def test_a_search_that_long_runs_of_luck_make_too_large_is_given_up_before_the_limit(failures):
    assert evaluate(load(rule_file("dragon.py")).replace(dragon_hp=60), how=Method(trials=100)).method == "sample"
    assert len(failures) == 1
    assert "seems to have" in failures[0]


def test_a_search_that_is_nearly_done_at_the_usual_limit_is_finished(game, monkeypatch):
    procedure = game("""
    a = b = 300
    while a > 0 and b > 0:
        a, b = (a - 1, b) if chance(0.5) else (a, b - 1)
    return {"won": b == 0}""")  # 90,000 states
    with pytest.raises(TooLarge):
        solve(procedure, budget=Budget(states=80_000))
    monkeypatch.setattr(Budget, "states", 80_000)
    assert solve(procedure, budget=Budget(states=80_000))["won"].mean == pytest.approx(0.5)
    monkeypatch.setattr(Budget, "states", 40_000)
    with pytest.raises(TooLarge, match="more than 40,000 states"):
        solve(procedure, budget=Budget(states=40_000))


def test_a_count_without_known_bounds_is_followed_while_its_end_is_within_the_budget():
    road = load(rule_file("long_road.py"))
    assert solve(road, budget=Budget(rounds=20, tails=False))["turns"].mean == pytest.approx(10_000, rel=1e-3)
    with pytest.raises(TooLarge, match="still growing"):
        solve(road, budget=Budget(states=20_000, rounds=20, tails=False))


def test_each_metric_is_judged_by_the_variables_that_it_needs(game, failures):
    result = evaluate(
        game("""
    a, b, c, d, e = 0, 0, 0, 0, 0
    for _ in range(30):
        a, b, c, d = a // 2 + roll("d100"), b // 2 + roll("d100"), c // 2 + roll("d100"), d // 2 + roll("d100")
        e = max(e, roll("d100"))
    return {"spread": max(a, b, c, d) - min(a, b, c, d), "perfect": e == 100}"""),
        how=Method(trials=100),
    )
    assert result.statistic("spread").method == "sample"
    assert result["perfect"].mean == pytest.approx(1 - 0.99**30, rel=1e-12)
    assert (result.method, failures) == ("mixed", [])
    assert pickle.loads(pickle.dumps(result._source)).shared.size_check is not None


def test_clocks_that_run_far_past_their_marks_are_still_solved(game):
    result = evaluate(
        game("""
    a, b, c, d, e, turns = 0, 0, 0, 0, 0, 0
    while a < 4 or b < 4 or c < 4 or d < 4 or e < 4:
        a, b, c, d, e = a + roll("d100"), b + roll("d100"), c + roll("d100"), d + roll("d100"), e + roll("d100")
        turns += 1
    return {"turns": turns}""")
    )
    assert result.method == "exact"
    assert result["turns"].mean == pytest.approx(1 + sum(1 - (1 - slow) ** 5 for slow in (0.03, 3e-4, 1e-6)))


def test_states_that_are_all_as_likely_are_not_taken_for_more(game):
    result = evaluate(
        game("""
    a, b, c, d = 0, 0, 0, 0
    while a + b + c + d < 84:
        a, b, c, d = (a + roll("d22")) % 22, (a + b) % 22, (b + c) % 22, (c + d) % 22
    return {"top": a == 21}""")
    )
    assert result.method == "exact"


def test_scores_that_can_rise_for_ever_are_searched_once(game, failures):
    result = evaluate(
        game("""
    a = b = 0
    while abs(a - b) < 2:
        if chance(0.6 if (a + b) % 2 else 0.5):
            a += 1
        else:
            b += 1
    return {"won": a > b, "points": a + b}""")
    )
    assert (result["won"].mean, result["points"].mean) == pytest.approx((0.6, 4), rel=1e-9)
    assert (result.method, len(failures)) == ("exact", 1)


def test_models_with_the_same_states_fail_once(failures):
    with pytest.raises(TooLarge, match="more than 20,000 states"):
        solve(load(rule_file("dragon.py")), budget=Budget(states=20_000))
    assert len(failures) == 1


HERD = """
    herd = 60
    while 0 < herd < {most}:
        herd += roll(f"{{herd}}d10>=8") - 2 * roll(f"{{herd}}d10>=10") - 6
    return {{"big": herd > 0}}"""


def test_large_pools_that_are_added_up_are_convolved(game, failures):
    most, moves, wins = 300, np.zeros((299, 299)), np.zeros(299)
    for herd in range(1, most):
        born, lost = np.indices((herd + 1, herd + 1))
        chances = np.outer(binom.pmf(born[:, 0], herd, 0.3), binom.pmf(lost[0], herd, 0.1))
        after = np.bincount(np.clip(herd + born - 2 * lost - 6, 0, most).ravel(), chances.ravel(), most + 1)
        moves[herd - 1], wins[herd - 1] = after[1:most], after[most]
    result = evaluate(game(HERD.format(most=most)))
    assert result["big"].mean == pytest.approx(np.linalg.solve(np.eye(299) - moves, wins)[59], rel=1e-10)
    assert (result.method, failures) == ("exact", [])


def test_convolving_gives_what_pushing_does_with_dice_that_explode(game, monkeypatch):
    body = """
    gold, days = 0, 0
    while gold < 60:
        gold = max(gold + roll("3d6!") - roll("2d4"), 0)
        days += 1
    return {"gold": gold, "days": days}"""
    found, listings = [], []
    monkeypatch.setattr(
        tables, "sum_of_rolls", lambda *given: listings.append(summing.sum_of_rolls(*given)) or listings[-1]
    )
    for ways in (0, np.inf):
        monkeypatch.setattr(summing, "FEW_WAYS", ways)
        result = solve(game(body + f"  # {ways}"))
        found.append([result.statistic(text).value for text in ("gold", "gold.sd", "gold.p90", "days")])
    assert found[0] == pytest.approx(found[1], rel=1e-10)
    assert listings[0].cut.any()
    assert listings[-1] is None


@pytest.mark.parametrize(("count", "target"), [(4, 20), (3, 45)])
def test_a_chance_of_several_totals_without_bounds_is_settled_by_their_first_units(game, count, target):
    result = evaluate(
        game(f"""
    dice = []
    for _ in range({count}):
        total = face = roll("d10")
        while face == 10:
            face = roll("d10")
            total += face
        dice.append(total)
    return {{"made": sum(sorted(dice)[-2:]) >= {target}}}""")
    )
    totals = np.arange(1, target)  # a die that shows more makes the target with any other
    one = np.where(totals % 10, 10.0 ** -(totals // 10 + 1), 0)
    best = np.sort(np.meshgrid(*[totals] * count), axis=0)[-2:].sum(axis=0)
    missed = np.prod(np.meshgrid(*[one] * count), axis=0)[best < target].sum()
    assert result["made"].mean == pytest.approx(1 - missed, rel=1e-10)
    assert result.method == "exact"


def test_small_counts_are_judged_against_limits_that_they_have_not_reached(game):
    """In the trials that are looked at, each count still fits a byte, and the limit does not."""
    body = """
    a = b = c = d = e = 0
    while a < 900 and b < 900 and c < 900 and d < 900 and e < 900:
        a, b, c, d, e = a + roll("d2"), b + roll("d2"), c + roll("d2"), d + roll("d2"), e + roll("d2")
        if roll("d3") == 1:
            break
    return {"odd": (a + b * c + d * e) % 2}
    """
    assert evaluate(game(body), how=Method(trials=20_000))["odd"].mean == pytest.approx(0.5, abs=0.02)


def test_a_search_that_is_too_far_on_to_be_hasty_comes_to_its_end(game, monkeypatch):
    monkeypatch.setattr("sims.engine.exact.search.watch.HASTY_TRANSITIONS", 0)
    rules = game("""
    red, blue = 1, 1
    while red + blue < 402:
        red, blue = (red + 1, blue) if chance(red / (red + blue)) else (red, blue + 1)
    return {"ahead": red > blue}
""")
    assert solve(rules)["ahead"].mean == pytest.approx(200 / 401)


def test_long_play_whose_numbers_have_no_known_bounds_is_searched_to_its_end(game, failures):
    rules = game("""
    red, blue = 1, 1
    while red + blue < 602:
        red, blue = (red + 1, blue) if chance(red / (red + blue)) else (red, blue + 1)
    return {"ahead": red > blue}
""")
    assert (solve(rules)["ahead"].mean, failures) == (pytest.approx(300 / 601), [])


def test_long_play_that_has_no_bounds_is_still_cut_off(game):
    rules = game("""
    hits, misses = 0, 0
    while hits < 60 + misses // 100000:
        hits, misses = (hits + 1, misses) if chance(0.5) else (hits, misses + 1)
    return {"misses": misses}
""")
    assert solve(rules, budget=Budget(200_000))["misses"].mean == pytest.approx(60)
