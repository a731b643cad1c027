"""Co-operative: sandbag a five by five town as the water spreads."""

from sims.rules import procedure, roll

size = 5


def neighbours(x, y):
    return [(a, b) for a, b in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] if 0 <= a < size and 0 <= b < size]


@procedure
def storm(turns=15):
    water = [[0] * size for _ in range(size)]
    breaches = 0
    for turn in range(turns):  # noqa: B007
        for _ in range(3):
            x, y = roll("d5") - 1, roll("d5") - 1
            if water[x][y] < 2:
                water[x][y] += 1
            else:
                breaches += 1
                for a, b in neighbours(x, y):
                    water[a][b] = min(2, water[a][b] + 1)
        worst = max(range(size), key=lambda row: sum(water[row]))
        if roll("d6") >= 3:
            for y in range(size):
                water[worst][y] = max(0, water[worst][y] - 1)
        if breaches >= 4:
            break
    return {"saved": breaches < 4, "water": sum(sum(row) for row in water), "breaches": breaches}
