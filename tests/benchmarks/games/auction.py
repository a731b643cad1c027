"""An auction house"""

from sims.rules import procedure, roll


@procedure
def auctions(lots=12):
    """Three bidders with purses; the highest bid that can be paid wins a lot of random worth"""
    purses, points = [40, 40, 40], [0, 0, 0]
    for _ in range(lots):
        worth = roll("d6")
        bids = [min(worth + roll("d6"), purse) for purse in purses]
        winner = bids.index(max(bids))
        purses[winner] -= bids[winner]
        points[winner] += worth
    return {"first_wins": points[0] == max(points), "best": max(points)}
