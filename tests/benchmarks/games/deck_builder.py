"""A deck-builder"""

from sims.rules import deck, procedure, table

cards = table(
    {
        "Castle": {"cost": 8, "coins": 0, "points": 6, "draws": 0, "start": 0},
        "Gold": {"cost": 6, "coins": 3, "points": 0, "draws": 0, "start": 0},
        "Scout": {"cost": 5, "coins": 1, "points": 0, "draws": 1, "start": 0},
        "Silver": {"cost": 3, "coins": 2, "points": 0, "draws": 0, "start": 0},
        "Farm": {"cost": 2, "coins": 0, "points": 1, "draws": 0, "start": 3},
        "Copper": {"cost": 0, "coins": 1, "points": 0, "draws": 0, "start": 7},
    }
)


@procedure
def build(goal=27):
    """Buy the dearest card that the hand pays for, until the deck is worth enough points"""
    pile, discards = deck(cards, copies="start"), deck([])
    points, turns = 3, 0
    while points < goal:
        turns += 1
        hand, coins, draws = deck([]), 0, 5
        while draws > 0 and (pile or discards):
            if not pile:
                pile, discards = discards, deck([])
            card = pile.draw()
            hand.add(card)
            coins += card.coins
            draws += card.draws - 1
        discards.add(hand)
        for card in cards:
            if 3 <= card.cost <= coins:
                discards.add(card)
                points += card.points
                break
    return {"turns": turns, "size": len(pile) + len(discards)}
