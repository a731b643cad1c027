"""Dreidel for three: how long until somebody has no nuts?"""

from sims.rules import ceil, pick, procedure, record


def spin(player, pot):
    side = pick(["nun", "gimel", "hei", "shin"])
    if side == "gimel":
        taken = pot
    elif side == "hei":
        taken = ceil(pot / 2)
    elif side == "shin":
        taken = -1
    else:
        taken = 0
    player.nuts += taken
    return pot - taken


@procedure
def dreidel(nuts=15):
    players = [record(nuts=nuts) for _ in range(3)]
    pot = 0
    spins = 0
    while True:
        for player in players:
            if pot == 0:
                for each in players:
                    each.nuts -= 1
                    pot += 1
            if any(each.nuts == 0 for each in players):
                return {"spins": spins}
            pot = spin(player, pot)
            spins += 1
            if player.nuts == 0:
                return {"spins": spins}
