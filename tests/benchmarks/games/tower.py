"""A card battle in a tower"""

from sims.rules import deck, procedure, record, roll, table

cards = table(
    {
        "Strike": {"copies": 5, "damage": 6, "block": 0, "sweep": 0},
        "Guard": {"copies": 4, "damage": 0, "block": 5, "sweep": 0},
        "Riposte": {"copies": 2, "damage": 4, "block": 3, "sweep": 0},
        "Whirl": {"copies": 2, "damage": 0, "block": 0, "sweep": 3},
        "Smash": {"copies": 1, "damage": 12, "block": 0, "sweep": 0},
        "Wound": {"copies": 0, "damage": 0, "block": 0, "sweep": 0},
    }
)


def standing(foes):
    return [foe for foe in foes if foe.hp > 0]


@procedure
def battle(hp=45):
    """Three cards a turn against three foes. A blow of 8 or more that gets through adds a Wound to the deck"""
    pile, discards = deck(cards, copies="copies"), deck([])
    foes, turns = [record(hp=18), record(hp=24), record(hp=36)], 0
    while hp > 0 and standing(foes):
        turns, block = turns + 1, 0
        for _ in range(3):
            if not pile:
                pile, discards = discards, deck([])
            card = pile.draw()
            discards.add(card)
            block += card.block
            if standing(foes):
                standing(foes)[0].hp -= card.damage
            for foe in foes:
                foe.hp -= card.sweep
        blow = max(sum(roll("d8") + 1 for foe in standing(foes)) - block, 0)
        hp -= blow
        if blow >= 8:
            discards.add(cards["Wound"])
    return {"won": hp > 0, "turns": turns}
