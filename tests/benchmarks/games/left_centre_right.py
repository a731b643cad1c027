"""Left, Centre, Right."""

from sims.rules import pick, procedure

die = ["left", "centre", "right", "dot", "dot", "dot"]


def still_in(chips):
    return len([pile for pile in chips if pile > 0])


@procedure
def lcr(players=4, stake=3):
    chips = [stake] * players
    turn = 0
    while still_in(chips) > 1:
        for _ in range(min(chips[turn], 3)):
            face = pick(die)
            if face != "dot":
                chips[turn] -= 1
            if face == "left":
                chips[(turn + 1) % players] += 1
            elif face == "right":
                chips[(turn - 1) % players] += 1
        turn = (turn + 1) % players
    return {"first_wins": chips[0] > 0}
