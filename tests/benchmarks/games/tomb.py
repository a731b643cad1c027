"""Cards are turned for treasure until the robber leaves. The third trap of one kind loses it all."""

from sims.rules import choose, deck, procedure

worth = {"coin": 1, "gem": 4, "idol": 10}


@procedure(maximize="loot")
def tomb():
    cards = deck({"coin": 24, "gem": 12, "idol": 4, "snake": 4, "spider": 4, "fire": 4})
    loot, traps = 0, {"snake": 0, "spider": 0, "fire": 0}
    while choose(["deeper", "leave"]) == "deeper":
        card = cards.draw()
        if card in worth:
            loot += worth[card]
        else:
            traps[card] += 1
            if traps[card] == 3:
                return {"loot": 0}
    return {"loot": loot}
