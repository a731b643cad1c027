"""Random games that read and write the squares of boards, the stocks of players and a queue, at places that play picks.

The names of loops come again in comprehensions and lambdas, which must not take them for the same.
"""

from random import Random

LINES = [
    *["grid[x][y] += {amount}", "grid[y][y] = min(grid[x][y] + 1, 2)", "grid[x][0] = {amount}", "grid[-1][y] -= 1"],
    *["grid[x], grid[0] = grid[0], grid[x]", "grid[x] = [one + 1 for one in grid[y]]", "score += grid[x][y - 1]"],
    *[
        "x = max(range(3), key=lambda y: sum(grid[y]))",
        "score += sum(x for x in grid[x])",
        "score += prices[x + 3 * y]",
    ],
    *["owner[x] = y", "owner[x + y] = None", "owner = [None if y == x else y for y in owner]"],
    *["if owner[x] is None: owner[x] = {amount}", "score += owner[y] or 5", "score += owner.count(y)"],
    *["lit[x] = 1 - lit[y]", "lit[y] = 0", "score += lit[x] * 3 - lit[y]", "lit[x], lit[y] = lit[y], lit[x]"],
    *["players[y].stock[goods[x]] += {amount}", "score += players[y].stock[goods[x]]", "tally[goods[y]] += 1"],
    *["for one in players: one.stock[goods[y]] //= 2", "score += max(one.stock['ore'] for one in players)"],
    *["players[y].stock = dict(players[0].stock)", "score += tally[goods[x]]", "players[y].hp -= prices[x]"],
    *["if len(queue) < 3: queue.append(record(hp={amount}))", "if queue: queue[-1].hp -= 1"],
    *["queue = [one for one in queue if one.hp > 0]", "score += sum(one.hp for one in queue)"],
]
TESTS = ["", "", "turn < 2 and chance(p)", "grid[x][y] > 0", "x != y", "lit[y]", "owner[x] is None", "score % 2"]
LOOPS = ["for turn in range(5):", "for turn in range(n + 3):", "for turn in range(2):"]


def game_of_boards(seed):
    rng = Random(seed)

    def lines(depth):
        found = []
        for _ in range(rng.randint(1, 3) + (depth == 0)):
            if depth < 2 and (test := rng.choice(TESTS)):
                ending = rng.choice([[], [], [], ["continue"]])
                sides = [(f"if {test}:", lines(depth + 1) + ending), ("else:", lines(depth + 1))][: rng.randint(1, 2)]
                found += [line for head, body in sides for line in (head, *(f"    {one}" for one in body))]
            else:
                found.append(rng.choice(LINES).format(amount=rng.choice(["1", "2", "x", "turn"])))
        return found

    body = "\n        ".join(lines(0))
    return f"""
goods, prices = ["wood", "ore", "hay"], [0, 60, 140, -3, 200, 0]

@procedure
def play(n=2, k=1, p=0.5):
    x, y, score = roll("d3") - 1, roll("d2") - 1, 0
    grid, owner, lit, queue = [[0, 1] for _ in range(3)], [None] * 4, [0, 1, 0], []
    players = [record(hp=9, stock={{good: k for good in goods}}) for _ in range(2)]
    tally = {{"wood": 0, "ore": 2, "hay": 5}}
    {rng.choice(LOOPS)}
        x, y = (x + y + turn) % 3, (x + score) % 2
        {body}
    squares = sum((at + 1) * (row[0] + 3 * row[1]) for at, row in enumerate(grid)) + 7 * lit[0] + lit[2]
    held = sum(one.stock["wood"] + one.hp for one in players) + tally["ore"] + len(queue) + 9 * owner.count(None)
    return {{"m_score": score, "m_left": squares + 20 * held}}
"""
