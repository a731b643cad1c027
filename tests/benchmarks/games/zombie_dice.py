"""One turn of Zombie Dice. The turn ends if the cup cannot fill your hand."""

from sims.rules import choose, deck, pick, procedure

sides = {
    "green": {"brain": 3, "feet": 2, "shot": 1},
    "yellow": {"brain": 2, "feet": 2, "shot": 2},
    "red": {"brain": 1, "feet": 2, "shot": 3},
}


@procedure(maximize="brains")
def turn():
    cup = deck({"green": 6, "yellow": 4, "red": 3})
    hand = []
    brains, shots = 0, 0
    while len(cup) + len(hand) >= 3:
        action = choose(["roll", "stop"])
        if action == "stop":
            break
        while len(hand) < 3:
            hand.append(cup.draw())
        runners = []
        for colour in hand:
            face = pick(sides[colour])
            if face == "brain":
                brains += 1
            elif face == "shot":
                shots += 1
            else:
                runners.append(colour)
        if shots >= 3:
            return {"brains": 0}
        hand = runners
    return {"brains": brains}
