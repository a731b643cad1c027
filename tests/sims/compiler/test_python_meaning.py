"""Corners of the language in which it must mean what Python means. Each is solved, sampled, swept and traced."""

from textwrap import dedent, indent

import pytest

from tests.fuzzing.agreement import check

TOP = """
def twice(rule):
    return sum(rule() for _ in pool("2d2"))

def attack():
    return roll("d3")

@procedure(minimize="cost")
def haggle():
    if choose([True, False]):
        return {"cost": roll("d4")}
    return {"cost": 2}

def take(cards):
    return cards.pop()
"""

# Each sets `x`.
CASES = {
    "a dict gains keys in play": """
        seen = {1: 1}
        seen[roll("d3")] = 5
        x = sum(key * value for key, value in seen.items()) * 10 + len(seen)
    """,
    "many whole keys are found, and those between and beyond them are not": """
        jumps = {3 * at: at * at % 7 for at in range(-2, 9)}
        words = {2 * at: "up" if at % 3 else "down" for at in range(12)}
        at = roll("d40") - 10
        x = jumps.get(at, -at)
        k = (words.get(at) == "up") + 2 * (words.get(at) is None) + (words[at % 12 * 2] == "down") * 4
    """,
    "a dict keeps the order in which its keys came": """
        counts = {}
        for _ in range(3):
            die = roll("d3")
            counts[die] = counts.get(die, 0) + 1
        x = max(counts, key=counts.get) * 10 + list(counts)[-1]
    """,
    "a dict keeps its order through a loop": """
        met = {}
        while len(met) < 2:
            met[pick(["orc", "imp", "rat"])] = True
        x = list(met)[0]
    """,
    "a situation is a new key": """
        seen = {1: 1}
        seen[n] = 2
        x = sum(seen)
    """,
    "a key that rolls does so for each of like items": """
        x = sorted(pool("3d2"), key=lambda die: die * roll("d2"))[1]
    """,
    "a function that is passed rolls for each of like items": "x = twice(attack)",
    "like items make different lists": """
        hands = [[die] * 1 for die in pool("2d2")]
        hands[0].append(1)
        x = len(hands[1])
    """,
    "None in the first round only": """
        last, x = None, 0
        while x < 3:
            die = roll("d3")
            if x > 0 and die < last:
                break
            last = die
            x += 1
    """,
    "a field that a later round sets": """
        me, x = record(hp=3), 0
        while me.hp > 0:
            if x > 0:
                x += me.wound
            me.wound = roll("d2")
            me.hp -= me.wound
            x += 1
    """,
    "None or a number": 'x = pick([None, 1, 3]) or 7',
    "a metric that is None only on the way": """
        x = None
        while x is None:
            x = pick([None, 1, 2])
    """,
    "a slice of one of two tuples is a tuple": "x = pick([(1, 2), (2, 1)])[::-1] == (1, 2)",
    "a slice of a word": 'x = pick(["axe", "bow"])[:roll("d2")]',
    "a slice with a step": 'x = sum([v for v in pool("3d3") if v > 1][::2]) * 10 + sum([1, 2, 3, 4][roll("d3")::-2])',
    "a tuple of any length": 'x = tuple(v for v in pool("2d3") if v > 1) in [(3,), (2, 2)]',
    "the rest of a list": """
        high, *middle, low = pool(f"{n + 1}d3") + [2]
        x = high * 100 + sum(middle) * 10 + low
    """,
    "the old value is read first": """
        cards = [roll("d2"), 5]
        cards[0] += take(cards)
        x = cards[0]
    """,
    "a list is repeated in place": """
        dice = [roll("d2")]
        same = dice
        dice *= 2
        x = len(same)
    """,
    "items are changed ahead of a loop": """
        dice, x = [v for v in pool("3d2") if v > 0], 0
        for at, die in enumerate(dice):
            x = x * 3 + die
            dice[-1] = 0
    """,
    "an item is removed just before a break": """
        foes = [record(hp=roll("d2") - 1) for _ in range(3)]
        for foe in foes:
            if foe.hp == 0:
                foes.remove(foe)
                break
        x = len(foes) * 10 + sum(foe.hp for foe in foes)
    """,
    "any stops at its answer": """
        dice = [v for v in pool("2d2") if v > 1] + [9]
        x = any(dice[at] == 9 for at in range(3))
    """,
    "digits by name": 'x = round(roll("d3") / 8, digits=2) * 100 + round(roll("d3") * 45, -1)',
    "a queue": """
        queue, x = [], 0
        while x < 4:
            queue.append(roll("d2"))
            if len(queue) > 2:
                x += queue.pop(0)
        x = x * 10 + queue[0]
    """,
    "the variable of a loop that may not be played": """
        x = 1
        while chance(0.25):
            for x in range(roll("d2")):
                k = chance(p)
        x = x * 2 + k
    """,
    "a called procedure with its own objective and two returns": 'x = haggle()["cost"] + roll("d2")',
    "a long list is sorted": """
        dice = []
        while len(dice) < 9 and (not dice or dice[-1] > 1):
            dice.append(roll("d2") * (len(dice) % 3 + 1) if len(dice) < 4 else 1)
        x = sorted(dice)[len(dice) // 2] * 10 + sorted(dice, reverse=True)[0]
    """,
    "words that a loop has gathered are sorted": """
        names, left = ["club"], 3
        while left > 0:
            left -= roll("d2")
            names.append(pick(["bow", "axe"]))
        names.sort()
        x = names[1]
    """,
    "a choice that the objective does not rest on": """
        x = roll("d2")
        k = choose([3, 4])
    """,
    "a comprehension in the target of a line sets no name outside it": """
        rows, marks = [0], [0, 0]
        row = rows
        while chance(0.25):
            rows[0] = 1
            rows = [0]
        marks[max(row for row in rows)], n = 0, 0
        marks[min(row for row in rows)]: int = 1
        x = row[0]
    """,
    "an entry that a loop leaves alone stays fixed": """
        state, x = {"a": 0, "b": 1, "step": 2, "rate": 0.5}, 0
        for turn in range(roll("d3")):
            state[pick(["a", "b"])] += 1
            x += sum(range(0, 6, state["step"])) + state["a"]
        x += f"x{state['rate']}" == "x0.5"
    """,
    "so does a column of a board, and the same field of another record": """
        grid, column, me, shop, x = [[0, 2], [0, 3]], 0, record(stock=[0, 0]), record(stock=[2, 3]), 0
        for turn in range(roll("d3")):
            grid[roll("d2") - 1][column] += 1
            me.stock[roll("d2") - 1] += 1
            x += sum(range(0, 6, grid[0][1])) + sum(range(0, 6, shop.stock[1])) + grid[1][0] + me.stock[0]
    """,
    "a key is made of a number that a loop changes": """
        prices, tier, x = {"tier2": 5, "tier3": 7}, 2, 0
        for turn in range(roll("d3")):
            x += prices[f"tier{tier}"]
            tier = min(3, tier + 1)
    """,
    "a deck is made of a number that many branches have chosen": """
        left, right, die = pick([1, 2, 9]), pick([3, 4, 70]), roll("d40")
        for mark in range(40):
            if die == mark:
                left, right = right, left
        x = deck([left, 5]).draw()
    """,
    "a list is as long as a loop has made a number": """
        size = 2
        while size < 3 and chance(p):
            size += 1
        x = list(range(size))[1] + ([5, 6] * size)[3] + list(range(size))[-1]
    """,
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_it_means_what_python_means(name):
    body = indent(dedent(CASES[name]), "    ")
    mark = '@procedure(maximize="x")' if "choose" in body else "@procedure"
    rules = f'{TOP}\n{mark}\ndef play(n=2, k=1, p=0.5):\n{body}\n    return {{"x": x, "k": k}}\n'
    assert check(rules).startswith("agreed")
