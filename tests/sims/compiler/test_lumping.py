"""Cards that play cannot tell apart are drawn as one, and a hand is carried as what is read of it."""

from functools import cache
from math import comb
from random import Random

import pytest

from sims import solve
from sims.compiler.simplify import pipeline
from tests.making import game_from_text


def solved(text):
    return solve(game_from_text("game.py", text).procedure("game")())


def states(result):
    return len(result._source.solution(frozenset(), frozenset()).graph)


@pytest.mark.parametrize(
    ("cards", "is_good"),
    [
        ("list(range(60))", "card < 40"),
        ("[(rank, suit) for rank in range(10) for suit in 'ABCDEF']", "card[1] in 'ABCD'"),
        ("[record(cost=at % 7, cursed=at >= 40, number=at) for at in range(60)]", "not card.cursed"),
    ],
)
def test_sixty_different_cards_of_two_kinds(cards, is_good):
    result = solved(f"""
@procedure
def game():
    cards, good, bad = deck({cards}), 0, 0
    while bad < 10:
        card = cards.draw()
        if {is_good}:
            good += 1
        else:
            bad += 1
    return {{"good": good}}
""")
    assert result["good"].mean == pytest.approx(10 * 40 / 21, rel=1e-12)  # the bad cards cut the good into 21 runs
    assert states(result) < 500


def test_hands_from_a_pack_whose_ranks_do_not_matter():
    result = solved("""
@procedure
def game():
    cards, hearts = deck([(rank, suit) for rank in range(13) for suit in "CDHS"]), 0
    for _ in range(4):
        hearts += sum(suit == "H" for rank, suit in cards.draw(5))
    return {"five": hearts == 5}
""")
    assert result["five"].mean == pytest.approx(comb(13, 5) * comb(39, 15) / comb(52, 20), rel=1e-12)


@pytest.mark.parametrize("first", ["list(cards.draw(7))", "[cards.draw() for _ in range(7)]"])
def test_a_list_of_records_from_a_deck_of_a_hundred(first):
    result = solved(f"""
@procedure
def game():
    cards = deck([record(number=at, land=at < 38, cost=at % 7) for at in range(99)])
    hand = {first}
    while sum(1 for card in hand if card.land) < 8:
        hand.append(cards.draw())
    return {{"cards": len(hand)}}
""")
    assert result["cards"].mean == pytest.approx(8 * 100 / 39, rel=1e-12)


def test_a_hand_of_which_only_the_total_and_the_size_are_read():
    result = solved("""
@procedure
def game(goal=90):
    hand = []
    while sum(hand) < goal:
        hand.append(roll("d10"))
    return {"exactly": sum(hand) == goal, "dice": len(hand)}
""")

    @cache
    def reaches(total):
        return float(total == 0) if total <= 0 else sum(reaches(total - face) for face in range(1, 11)) / 10

    assert result["exactly"].mean == pytest.approx(reaches(90), rel=1e-12)
    assert result["dice"].mean == pytest.approx(sum(map(reaches, range(90))), rel=1e-12)
    assert states(result) < 100


def test_two_scores_of_which_only_the_lead_is_read():
    result = solved("""
@procedure
def game():
    ours, theirs = 0, 0
    while abs(ours - theirs) < 2:
        if chance(0.6):
            ours += 1
        else:
            theirs += 1
    return {"won": ours > theirs}
""")
    assert result["won"].mean == pytest.approx(0.36 / (0.36 + 0.16), rel=1e-12)
    assert states(result) < 10


def card_game(seed):
    """A few rounds with a small deck. Some of what it reads tells cards apart, and some does not."""
    pick = Random(seed).choice
    cards = pick(["[(r, s) for r in (1, 2, 3) for s in 'AB']", "[(1, 'A'), (2, 'A'), (2, 'B'), (3, 'B')] * 2"])
    value = pick(["{}[0]", "min({}[0], 2)", "({}[1] == 'A')", "({}[0] % 2)", "1", "({0}[0] >= 2 and {0}[1] == 'B')"])
    other = pick([value, value, "({}[0] == 3)", "({}[1] == 'B')"])
    card, each = value.format("card"), f"{other.format('one')} for one in"
    steps = [
        f"card = cards.draw()\n        points += {card}",
        "hand.append(cards.draw())",
        f"card = cards.draw()\n        if {card}:\n            hand.append(card)\n"
        "        else:\n            used.add(card)",
        f"card = cards.draw()\n        if points % 2:\n            cards.add(card)\n        points += {card}",
        f"dealt = cards.draw(2)\n        points += sum({each} dealt)\n        used.add(dealt)",
        f"if roll('d2') == 1:\n            points += {other.format('cards.draw()')}",
        f"if choose([False, True]):\n            points += 2 * {value.format('cards.draw()')} - 1",
    ]
    readings = [
        *(f"sum({each} hand)", f"any({each} hand)", f"sum({each} cards)", "len(hand)", "len(used)", "points", "0"),
        *(f"max([0] + [{each} hand])", "hand.count((2, 'B'))", "any(hand.count(one) > 1 for one in hand)"),
    ]
    body = f"{pick(steps)}\n        {pick([*steps[:2], 'pass', f'points += {pick(readings)}'])}"
    return f"""
@procedure{'(maximize="points")' * ("choose" in body)}
def game():
    cards, used, hand, points, left = deck({cards}), deck([]), [], 0, 3
    {pick(["pass", "hand.append(cards.draw())", "used.add(cards.draw(2))"])}
    while left and points + {pick(readings)} < 5:
        left -= 1
        if len(cards) < 3:
            cards.add(used)
            used = deck([])
        if len(cards) < 3:
            break
        {body}
    return {{"points": points{f', "more": points + {pick(readings)}' * ("choose" not in body)}}}
"""


def distributions(text):
    result = solved(text)
    played = "choose" in text  # ties may be broken otherwise, which leaves only the mean the same
    return [number for name in result for number in (result[name].mean, 0 if played else result[name].sd)]


def check_lumping(seed, monkeypatch):
    """Gives whether there was anything to lump."""
    text, lumped, changed = card_game(seed), pipeline.lumped, []
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "lumped", lambda program: changed.append(lumped(program) is not program) or program)
        expected = distributions(f"{text}# as written\n")
    assert distributions(text) == pytest.approx(expected, abs=1e-9), text
    return any(changed)


def test_lumping_changes_no_answer_of_a_random_card_game(monkeypatch):
    assert 10 < sum(check_lumping(seed, monkeypatch) for seed in range(40)) < 40
