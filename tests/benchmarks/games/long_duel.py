"""The cookbook's duel, with no limit on hit points."""

from sims.rules import procedure, roll


@procedure
def duel(hero=20, foe=22):
    rounds = 0
    while hero > 0 and foe > 0:
        rounds += 1
        if roll("d20") >= 11:
            foe -= roll("d8+2")
        if foe > 0 and roll("d20") >= 14:
            hero -= roll("2d6")
    return {"won": foe <= 0, "rounds": rounds}
