"""Random games in which cards move between lists, fields and a deck, and pools and subsets are read in a few ways.

The compiler keeps such a list as counts, throws such a pool for a few places and sifts such subsets in numpy, but only
where it finds that nothing else is read. So most of these games also have one line that does read something else.
"""

from random import Random

HELPERS = """
def put(cards, to):
    to.extend(cards)

def shuffle(cards, to):
    to.add(cards)

def top(cards):
    return cards[-1] if cards else 0

def kth(dice, number):
    return dice[number - 1] if number <= len(dice) else 0
"""
LISTS = ["hand", "used", "me.spent"]
MOVES = [
    *["{a}.append(roll('d2'))"] * 3,
    *["{a}.append(pile.draw() if pile else 1)", "{a}.extend({b})", "{a} += {b}", "{a} = {b} + [2]", "{a} = list({b})"],
    *["{a} = []", "pile.add({a}); {a} = []", "pile, {a} = deck({a}), []", "shuffle({a}, pile)", "{a}, {b} = {b}, []"],
    *["put({a}, {b})", "{a} = {b}", "{a} = [card for card in {b} if card > 1]", "if 2 in {a}: {a}.remove(2)"],
    "for card in {a}:\n    pile.add(card)",
    "for card in {a}:\n    if card > 1:\n        {b}.append(card)",
    "while {a}:\n    pile.add({a}.pop())",
    *["score += sum({a})", "score += {a}.count(1) * len({b})", "score += top({a})", "score += {a}.pop() if {a} else 0"],
]
POOLS = ["pool('2d3')", "pool(f'{{n}}d3')", "pool('d2+1', times=score % 3)", "pool('2d9')"]
READINGS = [
    *["kth(dice, 1)", "kth(dice, 2)", "max(dice, default=0)", "min(dice, default=5)", "len(dice)", "dice.count(2)"],
    *["(dice[-1] if len(dice) > 0 else 0)", "(len(dice) > 1 and dice[0] - dice[1] <= 1)", "kth(dice, score % 2 + 1)"],
]
TESTS = ["sum(some) == 3 + n", "len(some) == score % 3", "some and max(some) < 4 + k", "top(some) == 2", "4 in some"]
SIFTS = [
    "score += len([some for some in subsets({parts}) if {test}])",
    "score += any({test} for some in subsets({parts}))",
    "score += sum(len(some) for some in subsets({parts}) if {test})",
    "for some in subsets({parts}):\n    if {test}:\n        {a}.append(1 + len(some) % 2)\n        break",
]


def game_of_piles(seed):
    rng = Random(seed)

    def line(kinds):
        first, second = rng.sample(LISTS, 2)
        parts = rng.choice(["[5, 4, 3, 2, 1]", "[4, 3, 2, 2] + [roll('d2')]"])
        return rng.choice(kinds).format(a=first, b=second, parts=parts, test=rng.choice(TESTS))

    lines = [line(MOVES) for _ in range(rng.randint(2, 4))]
    if seed % 3 == 1:
        lines = [*lines[:1], f"dice = {line(POOLS)}", f"score += {line(READINGS)} * 2 + {line(READINGS)}"]
    elif seed % 3 == 2:
        lines = [*lines[:2], line(SIFTS)]
    lines.insert(rng.randint(0, len(lines)), line(MOVES[:1]))
    body = "\n".join(lines).replace("\n", "\n        ")
    loop = rng.choice(["for _ in range(2):", "while turns < 2:"])
    last = line(["sum({a})", "len({a})", "top({a})", "sum(pile)", "{a}.count(2)"])
    return f"""{HELPERS}
@procedure
def play(n=2, k=1, p=0.5):
    pile, hand, used, me = deck([1, 2, 3]), [], [3, 1], record(spent=[])
    score, turns = 0, 0
    {loop}
        turns += 1
        {body}
    return {{"m_score": score, "m_last": {last}}}
"""
