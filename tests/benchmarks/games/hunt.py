"""A hunter picks a step each hour, while the stag bolts at random round a ring of glades."""

from sims.rules import choose, procedure, roll


@procedure(minimize="hours")
def hunt(glades=120):
    hunter, stag, hours = 0, glades // 2, 0
    while hunter != stag:
        hours += 1
        hunter = (hunter + choose([-1, 0, 1])) % glades
        if hunter != stag:
            stag = (stag + roll("d5") - 3) % glades
    return {"hours": hours}
