"""The estimate of how many states play can reach, and when it is made."""

import numpy as np
import pytest

from sims import Method, evaluate, load, simulate
from sims.catalogue import BUILT_IN
from sims.engine.exact.budget import Budget
from sims.engine.exact.search.size import states_reachable
from sims.engine.results.endings import HORIZON
from sims.engine.sample.census import Census
from sims.engine.sample.game import Game
from tests.samples import rule_file

SIGHTINGS = 20_000


def census(procedure):
    return Census(Game(procedure, HORIZON, Budget()))


def budgets(procedure):
    found = census(procedure)
    return max(size.budgets(found.game.everything) for size in found.sizes(60))


@pytest.mark.parametrize("states", [50, 5000, 500_000])
def test_states_that_are_all_as_likely_are_counted_closely(states):
    drawn = np.random.default_rng(1).integers(states, size=SIGHTINGS)
    columns = [drawn % 97, drawn * 1009, drawn / 7]  # which leave room for far more
    assert states_reachable(columns, np.arange(SIGHTINGS), 3.5) == pytest.approx(states, rel=0.25)


def test_unlikely_states_are_allowed_for_but_not_past_the_values_seen():
    columns = list(np.random.default_rng(1).binomial(20, 0.5, (5, SIGHTINGS)))
    least, likely, most = (states_reachable(columns, np.arange(SIGHTINGS), further) for further in (0, 3.5, 100))
    assert 3 * least < likely < 21**5
    assert most == np.prod([np.ptp(column) + 1 for column in columns])


def test_a_walk_that_stays_in_its_state_counts_once_and_one_that_is_out_of_play_not_at_all():
    drawn, walks = np.random.default_rng(1).integers(10**5, size=(2, 4096)), np.arange(4096)
    once = states_reachable([drawn[0]], walks, 0)
    assert states_reachable([drawn[[0, 0, 0, 1]]], walks, 0, np.arange(4)[:, None] < 3) == pytest.approx(once, rel=0.01)


IN_TURN = """
        if turn == 0: a -= roll("d3")
        if turn == 1: b -= roll("d3")
        if turn == 2: c -= roll("d3")
        if turn == 3: a -= roll("d2")
        if turn == 4: b -= roll("d2")
        if turn == 5: c -= roll("d2")
        turn = (turn + 1) % 6
"""
SELDOM = """
        hit = roll("d3")
        a, b, c = a - (hit == 1), b - (hit == 2), c - (hit == 3)
        if a == 3: b -= roll("d2")
        if b == 3: c -= roll("d2")
        if c == 3: a -= roll("d2")
        if a == 7: b -= roll("d3")
        if b == 7: c -= roll("d3")
        if c == 7: a -= roll("d3")
"""


@pytest.mark.parametrize(("rolls", "states"), [(IN_TURN, 1_556_563), (SELDOM, 72**3)], ids=["in turn", "seldom"])
def test_rolls_that_few_states_make_do_not_count_as_if_all_did(tmp_path, rolls, states):
    start = "@procedure\ndef game():\n    a = b = c = 72\n    turn = 0\n    while a > 0 and b > 0 and c > 0:"
    (tmp_path / "game.py").write_text(start + rolls + "    return {'won': a <= 0}")
    assert 0 < budgets(load(tmp_path / "game.py")) * Budget.states < states


@pytest.mark.parametrize("name", ["dungeon.py", "dragon.py", "harvest.py", "deck_builder.py"])
def test_looking_at_a_game_first_changes_no_trial(name):
    procedure = load(rule_file(name))
    looked_at, asked = evaluate(procedure, how=Method(trials=3000, seed=5)), simulate(procedure, 3000, 5)
    assert "seems to have" in looked_at.note
    assert [looked_at[metric].mean for metric in asked] == [asked[metric].mean for metric in asked]


def test_small_games_are_not_looked_at():
    files = [load(rule_file(name)) for name in ("wilds.py", "heist.py", "journey.py", "large_straight.py", "venom.py")]
    assert [one.name for one in (*(kind() for kind in BUILT_IN.values()), *files) if census(one).room > 1] == []


BRAWL = """
@procedure
def game():
    bonuses = [roll("d20") for _ in range(6)]
    a = b = c = 25
    while a > 0 and b > 0 and c > 0:
        a -= roll("d6") + ({})
        b -= roll("d6") + ({})
        c -= roll("d6") + ({})
    return {{"won": a > 0}}
"""


@pytest.mark.parametrize(
    ("reading", "is_vast"), [("roll('d20') > bonuses[{0}]", True), ("roll('d20') + sum(bonuses) > 7{0}", False)]
)
def test_what_is_rolled_before_a_loop_counts_as_far_as_a_search_would_keep_it(tmp_path, reading, is_vast):
    (tmp_path / "game.py").write_text(BRAWL.format(*map(reading.format, range(3))))
    filled = budgets(load(tmp_path / "game.py"))
    assert (filled > 1.5) == is_vast


def test_the_note_names_a_dict_by_the_record_that_holds_it(tmp_path):
    (tmp_path / "game.py").write_text("""
@procedure
def game():
    mechs = [record(armour={"head": 60, "arms": 70, "legs": 80}) for _ in range(2)]
    while all(min(mech.armour.values()) > 0 for mech in mechs):
        pick(mechs).armour[pick(["head", "arms", "legs"])] -= roll("d6")
    return {"won": min(mechs[0].armour.values()) > 0}""")
    assert "mechs[1].armour['legs']" in evaluate(load(tmp_path / "game.py"), how=Method(trials=100)).note


def test_two_numbers_that_drift_far_are_seen_to_be_too_many_before_any_search(tmp_path):
    (tmp_path / "game.py").write_text("""
@procedure
def game(days=250):
    price, cash = 100, 0
    for _ in range(days):
        price = max(1, price + roll("3d20") - 31)
        if price > 150:
            cash += price // 10
        elif cash > 100:
            cash, price = cash - 100, price + 30
    return {"cash": cash}
""")
    game = load(tmp_path / "game.py")
    assert "price" in str(census(game).of_every_metric())
    assert census(game.replace(days=5)).of_every_metric() is None
