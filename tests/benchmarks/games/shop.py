"""A shopkeeper orders crates each week, sells what the customers ask for, and pays to store the rest."""

from sims.rules import choose, procedure, roll


@procedure(maximize="profit")
def shop(weeks=100, shelves=60):
    stock, profit = 0, 0
    for _ in range(weeks):
        order = choose(range(min(20, shelves - stock) + 1))
        stock += order
        profit -= 4 * order + (25 if order else 0)
        sold = min(stock, roll("2d6"))
        stock -= sold
        profit += 12 * sold - stock // 2
    return {"profit": profit}
