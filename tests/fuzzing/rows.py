"""Random games in which one name holds lists of many origins and lengths: pools, cards, ranges and slices.

A loop carries each origin in its own way, and must go from one to another between rounds.
"""

from random import Random

from tests.fuzzing.queues import HELPERS, NUMBERS

SOURCES = [
    *["pool(f'{size}d2')", "pool('2d3')", "list(range(size))", "[2] * size + [1]", "[1, 2] * size", "[]", "[3, -1]"],
    *["sorted(deck([1, 2, 2, 3]).draw(size))", "[size, 0.5]", "[size > 1, True]", "list((size, n))"],
    *["[one for one in (1, 2, 3) if one != size]", "[size] * n", "[70, 1]"],
]
LINES = [
    *NUMBERS,
    *["{a} = {source}"] * 6,
    *["{a} = {b}[:2] + {a}[-1:]", "{a} = sorted({a} + {b})[:3]", "{a} = {a}[::-1][1:]", "{a} = list(reversed({a}))"],
    *["{a}.extend({b}[:1])", "{a} = {a} if len({a}) > len({b}) else {b}", "{a} = [one * 2 for one in {a}][:3]"],
    *["rows[turns % 2] = {a}", "{a} = rows[size % 2]", "rows[size % 2].append({x})", "rows.reverse()"],
    *["if len(rows[size % 2]) < 2: rows[size % 2].insert(0, {x})", "score += sum(rows[0][:2])"],
    *["me.hand = {a}", "{a} = me.hand", "me.hand = me.hand[-1:] + {a}[:1]", "if me.hand: score += me.hand.pop()"],
    *["score += max({a}, default=0)", "score += {a}.count(2)", "if {a}: {a}[-1] = {a}[0] * 3", "size = 1 + turns % 3"],
]
LOOPS = ["for _ in range(4):", "while turns < 4:", "while turns < 18:", "for _ in range(size + n):"]


def game_of_rows(seed):
    rng = Random(seed)
    loop = rng.choice(LOOPS)

    def line():
        first, second = rng.choice([("left", "right")] * 3 + [("right", "left")])
        amount, most = rng.choice(["1", "2", "turns % 3", "size"]), rng.choice(["2", "3", "n"])
        text = rng.choice(LINES).format(a=first, b=second, x=amount, most=most, source=rng.choice(SOURCES))
        # Chance is kept to the first rounds, so that plain Python can list every way.
        test = rng.choice(["", "", "turns < 3 and chance(p)", "turns == size"])
        return f"if {test}:\n    " + text.replace("\n", "\n    ") if test else text

    body = "\n".join(line() for _ in range(rng.randint(2, 4))).replace("\n", "\n        ")
    return f"""{HELPERS}
@procedure
def play(n=2, k=1, p=0.5):
    size = roll("d3")
    left, right = {rng.choice(SOURCES)}, {rng.choice(SOURCES)}
    rows, me = [[1], []], record(hand=[2])
    score, turns, marks = 0, 0, [0, 0]
    {loop}
        turns += 1
        {body}
    told = sum((at + 1) * one for at, one in enumerate(left + right))
    return {{"m_score": score + marks[1] + len(rows[0]) + len(me.hand), "m_left": len(left) + 10 * told}}
"""
