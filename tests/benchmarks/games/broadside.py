"""Two ships fire a die for every three hull points left, and armour saves some hits."""

from sims.rules import procedure, roll


def damage(hull, save):
    hits = roll(f"{(hull + 2) // 3}d6>=5")
    return hits - roll(f"{hits}d6>={save}")


@procedure
def broadside(ours=70, theirs=75):
    while ours > 0 and theirs > 0:
        theirs -= damage(ours, 5)
        if theirs > 0:
            ours -= damage(theirs, 4)
    return {"won": ours > 0}
