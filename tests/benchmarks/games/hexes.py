"""Lost on a map of 8,100 hexes, some slow and some deadly."""

from sims.rules import chance, pick, procedure

rows = [[(x * 7 + y * y * 3 + x * y) % 11 for x in range(90)] for y in range(90)]


@procedure
def lost():
    x, y, days = 45, 45, 0
    while 0 <= x < 90 and 0 <= y < 90:
        kind = rows[y][x]
        days += 1 + kind // 5
        if kind == 0 and chance(0.002):
            return {"out": False, "days": days}
        dx, dy = pick([(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)])
        x, y = x + dx, y + dy
    return {"out": True, "days": days}
