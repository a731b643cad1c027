"""A caravan trades day after day. Good days raise its spirits, and bad ones cost coins."""

from sims.rules import procedure, roll


@procedure
def caravan(days=100, coins=10):
    spirits = 5
    for _ in range(days):
        if roll("d10") <= spirits:
            coins += roll("d4")
            spirits = min(spirits + 1, 8)
        else:
            coins = max(coins - roll("d6"), 0)
            spirits = max(spirits - 2, 2)
    return {"coins": coins}
