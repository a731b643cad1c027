"""Cards are turned from a large pack until one omen has come up often enough. A comet wipes out the suns."""

from sims.rules import deck, procedure


@procedure
def omens(needed=16):
    cards = deck({"sun": 30, "moon": 24, "star": 20, "comet": 2})
    suns, moons, stars = 0, 0, 0
    while max(suns, moons, stars) < needed:
        card = cards.draw()
        suns = 0 if card == "comet" else suns + (card == "sun")
        moons += card == "moon"
        stars += card == "star"
    return {"sunrise": suns == needed}
