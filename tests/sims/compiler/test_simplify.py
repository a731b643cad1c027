"""The passes shrink a model without changing its answers."""

from functools import cache
from itertools import product
from math import inf, prod

import pytest

from sims import OddsmithError, load, simulate, solve, trace
from sims.compiler.simplify import pipeline
from sims.compiler.simplify.rolls.grouping import Group
from sims.dice.notation import parse
from sims.engine.exact.budget import Budget
from sims.engine.exact.interpreter import machine
from sims.engine.exact.interpreter.memory import Memory
from sims.engine.exact.policies.policy import Strategy
from sims.engine.model.arithmetic.nodes import Var
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Dice, Pick, Roll
from sims.rules import chance, choose, deck, pool, procedure, roll
from tests.fuzzing.agreement import check
from tests.fuzzing.programs import SITUATIONS
from tests.fuzzing.rounds import game_of_rounds
from tests.making import game_from_text

PASSES = [
    *["fused", "saturated", "shifted", "with_inner_loops_apart", "with_pools_interleaved", "with_rolls_guarded"],
    *["with_targets_as_keys", "without_counted_loops", "without_derived", "without_idle", "with_counters_apart"],
    *["with_rolls_nested", "counted_from_zero", "lumped"],
]


def graph_of(result, metric):
    measure = result[metric].measure
    return result[metric]._source.solution(measure.tallies, measure.variables).graph


@procedure
def climb(height=40):
    up, falls = 0, 0
    while up < height and falls < 3:
        die = roll("d20")
        if die + 9 - up == 0 or die == 1:
            falls += 1
        elif die + 9 - up >= -25:
            up += 1
    return {"topped": up >= height}


def test_a_die_against_a_target_that_moves_is_a_yes_or_no():
    @cache
    def topped(up, falls):
        if up >= 40 or falls >= 3:
            return float(up >= 40)
        fall = [die for die in range(1, 21) if die + 9 - up == 0 or die == 1]
        rise = [die for die in range(1, 21) if die + 9 - up >= -25 and die not in fall]
        return (len(fall) * topped(up, falls + 1) + len(rise) * topped(up + 1, falls)) / len(fall + rise)

    result = solve(climb)
    assert result["topped"].mean == pytest.approx(topped(0, 0), rel=1e-12)
    graph = graph_of(result, "topped")
    assert len(graph.target) < 5 * len(graph)


@procedure
def haul():
    gold = 0
    while True:
        gold += roll("d6")
        fate = roll("d10")
        if fate == 1:
            return {"gold": 0, "fee": gold / 2}
        if fate >= 8:
            return {"gold": gold, "fee": 1}


def test_a_tally_that_counts_only_at_some_ends_has_a_mean_without_a_distribution():
    result, gathered = solve(haul), 3.5 / 0.4
    assert result["gold"].mean == pytest.approx(0.75 * gathered, rel=1e-12)
    assert result["fee"].mean == pytest.approx(0.25 * gathered / 2 + 0.75, rel=1e-12)
    assert not result["gold"]._tables
    assert result["gold"].values @ result["gold"].probabilities == pytest.approx(0.75 * gathered)


@procedure
def volley(archers=8):
    shots = [pool("3d12") for _ in range(archers)]
    return {"hits": sum(max(dice) >= 9 and dice.count(1) < 2 for dice in shots)}


def test_many_pools_that_are_each_read_alone_stay_small():
    hit = sum(max(dice) >= 9 and dice.count(1) < 2 for dice in product(range(1, 13), repeat=3)) / 12**3
    assert solve(volley).statistic("hits == 8").value == pytest.approx(hit**8, rel=1e-12)


@procedure
def craps(purse=10, goal=20):
    while 0 < purse < goal:
        first = roll("2d6")
        if first in (7, 11):
            won = True
        elif first in (2, 3, 12):
            won = False
        else:
            while True:
                again = roll("2d6")
                if again in (first, 7):
                    break
            won = again == first
        purse += 1 if won else -1
    return {"rich": purse >= goal}


def test_a_table_inside_a_branch_says_nothing_of_the_other_branch():
    assert solve(craps)["rich"].mean == pytest.approx(1 / (1 + (251 / 244) ** 10), rel=1e-12)


@procedure
def dodging():
    steps = 0
    for target in [3, 4]:
        if roll("d6") < target:
            break
        steps += 1
    return {"steps": steps}


def test_a_metric_may_be_called_steps():
    assert solve(dodging)["steps"].probabilities == pytest.approx([1 / 3, 1 / 3, 1 / 3])
    assert simulate(dodging, trials=4000)["steps"].mean == pytest.approx(1, abs=0.06)


@procedure
def stumbling():
    steps = 0
    while chance(0.5):
        steps += roll("d4") - 3
    return {"steps": steps}


def test_steps_that_can_fall_are_not_the_engines_own():
    assert "steps" not in load(stumbling).tallies
    assert solve(stumbling)["steps"].mean == pytest.approx(-0.5)


@procedure
def two_rolls():
    least = roll("d6")
    while chance(0.5):
        pass
    return {"least": least, "other": roll("d4")}


def test_a_metric_may_be_called_least():
    assert simulate(two_rolls, trials=4000)["least"].mean == pytest.approx(3.5, abs=0.12)


@procedure(maximize="gems")
def temple(rounds=2):
    banked = 0
    for _ in range(rounds):
        cards = deck({"snake": 2, "fire": 2, "gem": 3})
        seen = []
        carried = 0
        while True:
            card = cards.draw()
            if card == "gem":
                carried += roll("d3")
            elif card in seen:
                carried = 0
                break
            else:
                seen.append(card)
            act = choose(["leave", "on"])
            if act == "leave":
                break
        banked += carried
    return {"gems": banked}


def test_a_tally_that_every_trial_agrees_on_is_judged_by_a_graph_that_counts_it():
    never_leaving = load(temple).following('act = "on"')
    assert simulate(never_leaving, trials=1000)["gems"].mean == 0


@procedure
def deuces(games=5):
    won = 0
    for _ in range(games):
        mine = theirs = 0
        while max(mine, theirs) < 2 or abs(mine - theirs) < 2:
            if chance(0.6):
                mine += 1
            else:
                theirs += 1
        won += mine > theirs
    return {"won": won}


@procedure
def shoot_out():
    mine = theirs = 0
    while mine == theirs:
        mine += chance(0.75)
        theirs += chance(0.5)
    return {"won": mine > theirs}


@pytest.mark.parametrize(("game", "won"), [(deuces, 5 * 0.36 / 0.52), (shoot_out, 0.75)])
def test_scores_that_can_rise_for_ever_are_cut_off_after_a_short_search(game, won, monkeypatch):
    searches, run = set(), Memory.run
    monkeypatch.setattr(Memory, "run", lambda self, *limits: searches.add(self) or run(self, *limits))
    assert solve(game)["won"].mean == pytest.approx(won, rel=1e-12)
    assert 0 < sum(memory.status[machine.TRANSITIONS] for memory in searches) < 400_000


@procedure
def breath():
    rounds = 0
    while True:
        rounds += 1
        if chance(0.5 if rounds % 3 == 0 else 0.1 if rounds % 2 else 0):
            return {"rounds": rounds, "breathed": rounds % 3 == 0}


def test_a_rule_for_every_third_round_keeps_the_count_out_of_the_state():
    going, ends = 1.0, {}
    for rounds in range(1, 300):
        ends[rounds] = going * (0.5 if rounds % 3 == 0 else 0.1 if rounds % 2 else 0)
        going -= ends[rounds]
    result = solve(breath)
    assert result["rounds"].mean == pytest.approx(sum(rounds * share for rounds, share in ends.items()), rel=1e-12)
    assert result["breathed"].mean == pytest.approx(sum(ends[rounds] for rounds in range(3, 300, 3)), rel=1e-12)
    assert len(graph_of(result, "rounds")) < 20


@procedure
def enraging(after=3):
    rounds = 0
    while True:
        rounds += 1
        if rounds != 1 and chance(0.5 if rounds > after else 0.25):
            return {"rounds": rounds}


def test_a_rule_from_a_certain_round_on_keeps_the_count_out_of_the_state():
    result = solve(enraging)
    assert result["rounds"].mean == pytest.approx(2 + 0.75 + 2 * 0.75**2, rel=1e-12)
    assert len(graph_of(result, "rounds")) < 10


def distributions(text, situation):
    result = solve(game_from_text("random.py", text).procedure("play")(**situation))
    joint = result["left * 1000 + mood * 100 + gold"]
    return dict(zip(joint.values.tolist(), joint.probabilities.tolist(), strict=True))


def check_passes(seed, monkeypatch):
    text, situation = game_of_rounds(seed), SITUATIONS[seed % 4]
    simplified = distributions(text, situation)
    with monkeypatch.context() as patch:
        for name in PASSES:
            patch.setattr(pipeline, name, lambda program, *_, **__: program)
        assert simplified == pytest.approx(distributions(f"{text}# as written\n", situation), abs=1e-11), text


@pytest.mark.parametrize("seed", range(30))
def test_the_passes_change_no_answer_of_a_random_game(seed, monkeypatch):
    check_passes(seed, monkeypatch)


def points(hand):
    total = sum(hand)
    return total + 10 if 1 in hand and total <= 11 else total


@procedure
def dealer():
    hand = [roll("d10")]
    while points(hand) < 17:
        hand.append(roll("d10"))
    return {"bust": points(hand) > 21}


def test_a_hand_that_begins_with_a_roll_is_kept_as_counts():
    @cache
    def bust(hand):
        if points(hand) >= 17:
            return points(hand) > 21
        return sum(bust(tuple(sorted((*hand, card)))) for card in range(1, 11)) / 10

    result = solve(dealer)
    assert result["bust"].mean == pytest.approx(bust(()), rel=1e-12)
    assert len(graph_of(result, "bust")) < 2000


@procedure
def collection(size=50, faces=50):
    have = boxes = 0
    while have < size:
        boxes += 1
        have += roll(f"d{faces}") > have
    return {"boxes": boxes}


@procedure
def fraying(size=50):
    left = size
    uses = 0
    while left > 0:
        uses += 1
        left -= left - roll(f"d{size}") >= 0
    return {"boxes": uses}


@pytest.mark.parametrize("game", [collection, fraying])
def test_a_die_of_any_size_against_a_target_is_a_yes_or_no(game):
    result = solve(game)
    assert result["boxes"].mean == pytest.approx(sum(50 / left for left in range(1, 51)), rel=1e-12)
    assert len(graph_of(result, "boxes").target) < 400


def test_a_die_with_no_faces_is_still_refused():
    with pytest.raises(OddsmithError, match="line"):
        solve(load(collection).replace(faces=0))


SIDE_ROAD = """
@procedure
def play(n=2, k=1, p=0.5):
    die, rests = roll("d2"), 0
    while rests < n and chance(0.5):
        rests += 1
    if die <= k + 1:
        die = 0
    elif chance(p):
        return {"left": die + 5}
    return {"left": die}
"""


def test_an_end_may_read_a_roll_that_these_values_never_come_to():
    assert check(SIDE_ROAD, {"n": 2, "k": 1, "p": 0.5}) == "agreed"


@procedure(maximize="won")
def two_pigs(goal=12):
    scores, player, points = [0, 0], 0, 0
    while True:
        face = roll("d6")
        points += face
        if face > 1 and scores[player] + points >= goal:
            return {"won": player == 0}
        if face == 1:
            player, points = 1 - player, 0
        elif choose(["roll", "hold"], opponent=player == 1) == "hold":
            scores[player] += points
            player, points = 1 - player, 0


def test_a_state_holds_no_number_that_follows_from_a_sum_in_it():
    space = Strategy.of(load(two_pigs), Budget()).space
    (choice,) = (one for one in space.locations if one.kind == "choose")
    assert len(choice.variables) == 4  # the scores, the player, and the points with the face
    assert (0, 1) in [(one.low, one.high) for one in choice.variables]


PIT = """
@procedure(maximize="gold")
def dig():
    gold, rope = 0, 1
    for depth in range(1, 5):
        if {leaves}:
            break
        if chance(0.25):
            while rope == 0 or chance(0.5):
                pass
            rope -= 1
        gold += roll("d4") * depth
    return {{"gold": gold}}
"""


@pytest.mark.parametrize("leaves", ["False", "choose([False, True])"])
def test_an_inner_loop_that_nothing_reads_can_still_hold_play_for_ever(leaves, tmp_path):
    (path := tmp_path / "pit.py").write_text(PIT.format(leaves=leaves))
    reaches = [0.75**depth + depth * 0.25 * 0.75 ** (depth - 1) for depth in range(1, 5)]  # with no second fall
    result = solve(load(path))
    assert result["gold"].mean == pytest.approx(sum(2.5 * depth * chance for depth, chance in enumerate(reaches, 1)))
    assert result.never == pytest.approx(1 - reaches[-1])
    assert trace(load(path), max_steps=50).lines


@procedure
def reshuffling():
    pile, discards = deck([1, 2, 3]), deck([])
    score = 0
    while score < 7:
        if not pile:
            pile, discards = discards, deck([])
        card = pile.draw()
        discards.add(card)
        score += card
    return {"score": score}


def test_a_draw_after_a_reshuffle_is_followed_once():
    compiled = load(reshuffling).compiled()
    model = compiled.model(Wanted(frozenset(compiled.ends), frozenset(compiled.tallies), subprograms=False))
    assert sum(isinstance(one, Pick) for one in walk(model.body)) == 1
    assert solve(reshuffling)["score"].mean == pytest.approx(6 + 2)


@procedure
def roll_and_keep():
    return {"made": sum(sorted([roll("d10!") for _ in range(4)])[-2:]) >= 20}


def test_the_highest_exploding_dice_need_only_the_highest_so_far():
    # A die of 19 or more is enough with any other.
    chances = dict.fromkeys(range(1, 10), 0.1) | dict.fromkeys(range(11, 19), 0.01) | {19: 0.02}
    throws = (dice for dice in product(chances, repeat=4) if sum(sorted(dice)[-2:]) >= 20)
    made = sum(prod(map(chances.get, dice)) for dice in throws)
    assert solve(roll_and_keep, budget=Budget(states=100_000))["made"].mean == pytest.approx(made, rel=1e-10)


def test_exploding_dice_at_several_places_of_a_pool_are_one_total():
    text = '@procedure\ndef play():\n    dice = pool("d4!", times=4)\n    return {"total": dice[0] + dice[1] + dice[2]}'
    by_place = solve(game_from_text("game.py", text).procedure("play")(), budget=Budget(states=100_000))["total"]
    kept = parse("4d4!!kh3").draw()
    assert by_place.mean == pytest.approx(kept.values @ kept.chances, rel=1e-10)


@pytest.mark.parametrize(
    ("lines", "notation"),
    [
        ('dice = sorted([roll("d10!") for _ in range(n)], reverse=True); total = sum(dice[:3])', "5d10!!kh3"),
        ('die = "d6!"; total = sum(sorted(roll(die) for _ in range(1, n + 2))[:-2])', "6d6!!dh2"),
        ('total = sum(sorted([roll("d6!") for _ in range(n - 9)])[-2:]) + roll("d2")', "d2"),
    ],
)
def test_the_best_few_of_some_exploding_rolls_are_added_up_exactly(lines, notation):
    rules = game_from_text("game.py", f'@procedure\ndef play(n=5):\n    {lines}\n    return {{"total": total}}')
    kept, total = parse(notation).draw(), solve(rules.procedure("play")(), budget=Budget(states=2_000_000))["total"]
    assert total.mean == pytest.approx(kept.values @ kept.chances, rel=1e-10)


def test_the_ways_of_many_wide_rolls_are_counted_without_overflow():
    wide = [Var("wide", "i", (0, 10**15)) for _ in range(25)]
    rolls = [*wide, Var("endless", "i", (0, inf))]
    members = tuple(Roll((one,), Dice(("d6",), "a test")) for one in rolls)
    assert not Group(members, rolls, frozenset(rolls)).is_worth_a_table((), across=False)


def test_a_loops_variable_may_be_added_to_and_not_read():
    text = """
@procedure
def play():
    gold = 0
    for day in range(5):
        day += roll("d2")
        gold += 1
    return {"gold": gold}
"""
    assert solve(game_from_text("days.py", text).procedure("play")())["gold"].mean == 5


@pytest.mark.parametrize(
    ("test", "rounds"),
    [("day + day // 2 < 30", 20), ("day + (day > 5) * 10 < 30", 20), ("day - day % 7 < 30", 35), ("day < 30", 30)],
)
def test_a_loop_whose_test_reads_its_count_twice_has_the_right_number_of_rounds(test, rounds):
    rules = f"""
@procedure
def play():
    day, gold = 0, 0
    while {test}:
        day += 1
        gold += roll("d6")
    return {{"gold": gold, "days": day}}
"""
    play = game_from_text("days.py", rules).procedure("play")()
    assert solve(play)["days"].mean == rounds
    assert solve(play)["gold"].mean == pytest.approx(3.5 * rounds)
    assert simulate(play)["gold"].mean == pytest.approx(3.5 * rounds, rel=0.01)
