"""Cards are turned from two packs until the player stops. Hearts score, and the ninth spade loses all."""

from sims.rules import choose, deck, procedure


@procedure(maximize="score")
def suits(limit=9):
    cards = deck([(rank, suit) for rank in range(1, 14) for suit in "CDHS"] * 2)
    score, spades = 0, 0
    while choose(["turn", "stop"]) == "turn":
        rank, suit = cards.draw()
        if suit == "S":
            spades += 1
            if spades == limit:
                return {"score": 0}
        elif suit == "H":
            score += 3 if rank > 10 else 1
    return {"score": score}
