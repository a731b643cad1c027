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


DECK_HELPERS = """
def refilled(cards):
    if not cards:
        cards = deck([2])
    cards.add(1)
    return len(cards)

def either(first, second):
    cards = deck([1])
    if chance(0.5):
        cards = first
    cards.add(2)
    return cards if len(second) > 1 else second

def taken(me):
    cards, me.cards = me.cards, deck([])
    if len(cards) < 2:
        cards = deck([3])
    cards.add(2)
    return cards
"""
DECK_MOVES = [
    *["{a}, {b} = {b}, deck([])"] * 3,
    *["{a} = {b}\n{b} = deck([])", "{a}, {b} = {b}, {a}", "{a} = {b}", "{a} = {b}.copy()", "{a} = deck([1, 3])"],
    *["{a} = me.cards", "me.cards = {a}", "kept = [{a}]", "{a} = kept[0]", "{a} = either({a}, {b})"],
    *["{a}, used = deck(used), []", "score += refilled({a})", "me.cards.add(taken(me))"],
    "while len({a}) > 2:\n    used.append({a}.draw())\n    {a}, {b} = {a}.copy(), deck([1])",
]
DECK_USES = ["{a}.add(roll('d2'))", "if {a}: {b}.add({a}.draw())", "if {a}: used.append({a}.draw())", "{a}.add(3)"]
DECK_TESTS = ["not {a}", "chance(0.5)", "len({a}) > len({b})", "{a}.count(1)"]


def game_of_decks(seed):
    """Names take other decks in branches. The compiler merges those only if nothing else holds them."""
    rng = Random(seed)

    def line(kinds):
        first, second = rng.sample(["pile", "discards", "hand"], 2)
        return rng.choice(kinds).format(a=first, b=second)

    lines = [line(DECK_USES)]
    for _ in range(rng.randint(1, 2)):
        lines += [line(DECK_MOVES)] * (rng.random() < 0.3)
        for head in [f"if {line(DECK_TESTS)}:", "else:"][: rng.choice([1, 1, 2])]:
            lines.append(f"{head}\n{line(DECK_MOVES)}".replace("\n", "\n    "))
        lines.append(line(DECK_USES))
    body = "\n".join(lines).replace("\n", "\n        ")
    loop = rng.choice(["for _ in range(2):", "while turns < 2:"])
    return f"""{DECK_HELPERS}
@procedure
def play(n=2, k=1, p=0.5):
    pile, discards, hand, me = deck([1, 2]), deck([]), deck([3]), record(cards=deck([1]))
    kept, used, score, turns = [deck([2])], [], 0, 0
    {loop}
        turns += 1
        {body}
    held = sum(me.cards) + 3 * len(kept[0]) + sum(used)
    return {{"m_score": score + held, "m_last": sum(pile) + 5 * sum(discards) + 11 * len(hand)}}
"""


HOLDER_HELPERS = """
def refill(who):
    if not who.cards:
        who.cards = deck(who.spent + [2])
        who.spent = []

def drawn(who):
    refill(who)
    card = who.cards.draw()
    who.spent.append(card)
    return card

def topped(cards, card):
    cards.add(card)
    return len(cards)

def turned(who):
    if chance(0.5):
        who.row = who.row[::-1]
    who.row[0] = (who.row[0] + 1) % 3
    return who.row[1]

def marked(row, mark):
    row[1] = mark
    return row[0]
"""
HOLDER_MOVES = [
    *["{a}.cards = deck([1, 3])", "{a}.cards, {b}.cards = {b}.cards, deck([])", "{a}.cards = {b}.cards"],
    *["pile = {a}.cards", "{a}.cards = pile", "{a}.cards = pile.copy()", "{a}.spent = [1]", "{a} = {b}"],
    *["{a}.row = [0, 1]", "{a}.row = {b}.row", "board = {a}.row", "{a}.row = board", "{a}, {b} = {b}, {a}"],
    *["board = [None if one == 1 else 1 for one in board]\nboard = [one or 0 for one in board]", "board = list(board)"],
]
HOLDER_USES = [
    *["score += drawn({a})", "card = drawn({a})\nscore += card", "score += topped({a}.cards, drawn({a}))"],
    *["{a}.cards.add(drawn({b}))", "pile.add(1)", "refill({a})", "turned({a})", "board[roll('d2') - 1] = 2"],
    *["score += marked({a}.row, turned({a}))", "{a}.row[turned({b}) % 2] = 0", "for one in {a}.row:\n    turned({a})"],
]


def game_of_holders(seed):
    """The same for the fields of records, and for lists of one length."""
    rng = Random(seed)

    def line(kinds):
        first, second = rng.sample(["me", "you"], 2)
        return rng.choice(kinds).format(a=first, b=second)

    lines = [line(HOLDER_USES)]
    for _ in range(rng.randint(1, 2)):
        test = line(["chance(0.5)", "not {a}.cards", "score % 2"])
        lines += [line(HOLDER_MOVES)] * (rng.random() < 0.3)
        lines += f"if {test}:\n{line(HOLDER_MOVES)}".replace("\n", "\n    "), line(HOLDER_USES)
    body = "\n".join(lines).replace("\n", "\n        ")
    return f"""{HOLDER_HELPERS}
@procedure
def play(n=2, k=1, p=0.5):
    me, you = record(cards=deck([1]), spent=[], row=[0, 2]), record(cards=deck([]), spent=[3], row=[1, 0])
    pile, board, score, turns = deck([2]), [1, 2], 0, 0
    {rng.choice(["for _ in range(2):", "while turns < 2:", "while turns < 1:"])}
        turns += 1
        {body}
    cards = sum(me.cards) + 7 * len(you.cards) + 17 * len(pile) + 3 * sum(you.spent)
    return {{"m_score": score + cards, "m_rows": me.row[0] + 3 * me.row[1] + 9 * you.row[0] + 27 * board[1]}}
"""
