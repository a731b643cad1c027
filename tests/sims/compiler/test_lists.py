"""Lists whose order nothing reads are kept as counts, and a pool costs only what is read of it."""

from collections import Counter
from itertools import combinations_with_replacement, product
from math import factorial, perm, prod

import pytest

from sims import OddsmithError, load, solve
from sims.engine.model.blocks import walk
from sims.engine.model.program import Pick
from tests.fuzzing.agreement import check
from tests.making import game_from_text


def game(text):
    return game_from_text("game.py", text).procedure("play")()


PILE = """
{helper}
@procedure
def play(draws={draws}):
    pile = deck([0, 0, 0, 1, 1, 2, 2, 3, 9])
    {start}
    total = 0
    for _ in range(draws):
        card = pile.draw()
        total += card
        {discard}
        if card == 9:
            {shuffle}
    return dict(total=total)
"""
PLAIN = {"helper": "", "start": "used = []", "discard": "used.append(card)", "shuffle": "pile.add(used); used = []"}
DISCARDS = [
    {},
    {"shuffle": "pile, used = deck(list(pile) + used), []"},
    {"discard": "used = used + [card]", "start": "used = list()"},
    {"discard": "hand = [card]; used += hand"},
    {"shuffle": "for old in used:\n                pile.add(old)\n            used = []"},
    {"shuffle": "while used:\n                pile.add(used.pop())\n            used = []"},
    {"helper": "def back(cards, to):\n    to.add(cards)", "shuffle": "back(used, pile); used = []"},
    {
        "start": "me = record(used=[])",
        "discard": "me.used.append(card)",
        "shuffle": "pile.add(me.used); me.used = []",
    },
]


@pytest.mark.parametrize("written", DISCARDS)
def test_discards_in_a_list_are_solved_as_those_in_a_deck_are(written):
    deck = {"start": "used = deck([])", "discard": "used.add(card)", "shuffle": "pile.add(used); used = deck([])"}
    expected = solve(game(PILE.format(**PLAIN | deck, draws=25)))["total"].sd
    assert solve(game(PILE.format(**PLAIN | written, draws=25)))["total"].sd == pytest.approx(expected, rel=1e-12)


ORDERED = """
{helper}
@procedure
def play():
    seen, other, me = [], [], record(other=[])
    while len(seen) < 3:
        seen.append(roll("d3"))
    {rest}
"""


@pytest.mark.parametrize(
    ("helper", "rest"),
    [
        ("", "other.extend(seen); return dict(first=other[0])"),
        ("", "other += seen; return dict(first=other[0])"),
        ("", "other, me = list(seen), 0; return dict(first=other[0])"),
        ("", "me.other.extend(seen); return dict(first=me.other[0])"),
        ("", "me.kept = other; me.kept.extend(seen); return dict(first=other[0])"),
        ("", "me = record(kept=other); me.kept.extend(seen); return dict(first=other[0])"),
        ("", "me = record(dict(kept=other)); me.kept.extend(seen); return dict(first=other[0])"),
        ("", "me = record({'kept': other}); me.kept.extend(seen); return dict(first=other[0])"),
        ("def put(cards, to):\n    to.extend(cards)", "put(seen, other); return dict(first=other[0])"),
        ("def first(me):\n    return me.other[0]", "me.other = seen + []; return dict(first=first(me))"),
        ("", "for die in seen:\n        other.append(die)\n    return dict(first=other[0])"),
        (
            "",
            "pile = deck([])\n    for die in seen:\n        if not pile:\n            pile.add(die)\n"
            "    return dict(first=pile.draw())",
        ),
        ("", "pile = deck([]); pile.add(seen.pop()); return dict(first=pile.draw())"),
    ],
)
def test_a_list_keeps_its_order_if_that_is_read_further_on(helper, rest):
    assert solve(game(ORDERED.format(helper=helper, rest=rest)))["first"].mean == pytest.approx(2)


def test_a_policy_can_read_the_order_of_a_list_that_others_flow_into():
    rest = "other.extend(seen); guess = choose([1, 2, 3]); return dict(guess=guess, size=len(other))"
    played = game(ORDERED.format(helper="", rest=rest)).following("guess = other[0]")
    assert solve(played)["guess"].mean == pytest.approx(2)


def test_a_shared_birthday_is_found_among_neighbours():
    text = """
@procedure
def play():
    days = pool("10d30")
    return dict(shared=any(days[i] == days[i + 1] for i in range(9)))
"""
    assert solve(game(text))["shared"].mean == pytest.approx(1 - perm(30, 10) / 30**10, rel=1e-12)


@pytest.mark.parametrize(
    "reading",
    [
        "any(a - b == 1 for a, b in zip(dice, dice[1:]))",
        "all(dice[i] > dice[i + 1] + 1 for i in range(3))",
        "sum(dice[i] == dice[i + 1] for i in range(3)) + dice[0] + dice[2]",
        "any(dice[i + 1] == dice[i] == dice[i + 2] for i in range(2))",
        "abs(sorted(dice)[0] - sorted(dice)[2]) <= 1",
        "dice[0] == sorted(dice)[1] or dice[3] >= dice[1]",
        "dice[0] == 2 * dice[-1]",
    ],
)
def test_places_of_a_pool_compare_as_in_each_throw(reading):
    expected = 0
    for throw in combinations_with_replacement(range(10, 0, -1), 4):
        ways = factorial(4) // prod(map(factorial, Counter(throw).values()))
        expected += ways * eval(reading, {"dice": list(throw)}) / 10**4
    text = f'@procedure\ndef play():\n    dice = pool("4d10")\n    return dict(read={reading})'
    assert solve(game(text))["read"].mean == pytest.approx(expected, rel=1e-12)


PLACES = """
def kth(dice, number):
    return dice[number - 1] if number <= len(dice) else 0

@procedure
def play():
    size = roll("d7") - 1
    dice = pool(f"{{size}}d4")
    return dict(read={reading})
"""


@pytest.mark.parametrize(
    "reading",
    [
        "kth(dice, 1) * 10 + kth(dice, 2)",
        "max(dice, default=7) * min(dice, default=9)",
        "dice[-2] * dice[0] if len(dice) > 1 else size",
        "kth(dice, 1) + kth(dice, 2) * kth(dice, 3) * kth(dice, 4)",
        "dice[size // 2] if size else 0",
        "kth(dice, 1) * dice.count(2)",
    ],
)
def test_a_pool_that_is_read_at_a_few_places_gives_what_each_throw_does(reading):
    def kth(dice, number):
        return dice[number - 1] if number <= len(dice) else 0

    expected = Counter()
    for size in range(7):
        for throw in product(range(1, 5), repeat=size):
            expected[eval(reading, {"dice": sorted(throw)[::-1], "size": size, "kth": kth})] += 1 / 7 / 4**size
    read = solve(game(PLACES.format(reading=reading)))["read"]
    assert dict(zip(read.values.tolist(), read.probabilities.tolist(), strict=True)) == pytest.approx(expected)


def test_a_place_that_a_pool_may_not_have_is_an_error():
    with pytest.raises(OddsmithError, match="no item at this place"):
        solve(game(PLACES.format(reading="dice[1]")))


SKULLS = """
@procedure
def play(careful=True):
    bag, drawn, score = deck([1, 2, 3, "skull", "skull"]), [], 0
    while len(drawn) < 2:
        drawn.append(bag.draw())
    if careful and "skull" in drawn:
        return {{"score": 0}}
    {line}
    return {{"score": score}}
"""


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("score = sum(drawn)", 12),
        ("score = max(drawn)", 8),
        ("score = sorted(drawn)[0]", 4),
        ("score = sum(card + 1 for card in drawn)", 18),
        ("for card in drawn: score += card", 12),
    ],
)
def test_a_word_among_numbers_is_an_error_only_where_it_is_drawn(line, total, tmp_path):
    (path := tmp_path / "skulls.py").write_text(SKULLS.format(line=line))
    assert solve(load(path))["score"].mean == pytest.approx(total / 10)
    with pytest.raises(OddsmithError, match="skull"):
        solve(load(path).replace(careful=False)).statistic("score")


@pytest.mark.parametrize("part", ["[:2]", "[:1]", "[1:3]", "[-2:]"])
def test_a_short_slice_of_a_queue_of_records_is_gone_through_by_its_places(part):
    rules = f"""
@procedure
def play(n=2, k=1, p=0.5):
    queue, harm = [record(hp=hp) for hp in (1, 2, 1, 1, 2, 1, 1)], 0
    for _ in range(2):
        if chance(p):
            queue.pop(0)
        for foe in queue{part}:
            foe.hp -= chance(0.25)
            harm += foe.hp
        queue = [foe for foe in queue if foe.hp > 0]
    return {{"harm": harm, "left": len(queue)}}
"""
    assert check(rules) == "agreed"


def test_a_deck_in_a_field_is_one_deck_again_after_a_reshuffle():
    rules = """
def drawn(who):
    if not who.library:
        who.library, who.discards = deck(who.discards), []
    card = who.library.draw()
    who.discards.append(card)
    return card

@procedure
def play(n=2, k=1, p=0.5):
    me, score = record(library=deck([1, 2, 2, 5]), discards=[]), 0
    while score < 6:
        first = drawn(me)
        second = drawn(me)
        third = drawn(me)
        score += first * second - third + 3
    return {"score": score}
"""
    assert check(rules) == "agreed"
    assert sum(isinstance(one, Pick) for one in walk(game(rules).compiled().play)) == 3


def test_one_of_two_long_fixed_lists_is_sorted_before_play():
    rules = """
@procedure
def play():
    if chance(0.25):
        cards = [(at * 7 % 13, "abcd"[at % 4]) for at in range(500)]
    else:
        cards = [(at * 5 % 13 + 1, "dcba"[at % 4]) for at in range(500)]
    cards.sort()
    return {"lowest": cards[0][0]}
"""
    assert solve(game(rules))["lowest"].mean == 0.75


def test_a_board_that_a_branch_makes_anew_agrees_with_plain_python():
    rules = """
@procedure
def play(n=2, k=1, p=0.5):
    owners = [roll("d2"), None if chance(p) else 1, 2]
    for seat in (1, 2):
        if chance(0.25):
            owners = [None if owner == seat else owner for owner in owners]
        owners[roll("d3") - 1] = seat
    return {"free": owners.count(None), "first": owners.count(1)}
"""
    assert check(rules) == "agreed"
