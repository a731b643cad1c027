"""A burn deck against an empty chair: play a land, then the dearest spells that you can."""

from sims.rules import deck, procedure

cost = {"blast": 4, "lance": 2, "bolt": 1}
damage = {"blast": 6, "lance": 4, "bolt": 3}


@procedure
def goldfish(life=20, turns=6):
    library = deck({"land": 22, "bolt": 14, "lance": 14, "blast": 10})
    hand = library.draw(7)
    lands = 0
    for turn in range(turns):  # noqa: B007
        hand.add(library.draw())
        if "land" in hand:
            hand.remove("land")
            lands += 1
        mana = lands
        for spell in cost:
            while spell in hand and mana >= cost[spell]:
                hand.remove(spell)
                mana -= cost[spell]
                life -= damage[spell]
    return {"killed": life <= 0}
