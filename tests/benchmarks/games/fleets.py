"""Two fleets"""

from sims.rules import procedure, roll


@procedure
def battle(hull=24):
    """Three ships a side; each ship that floats fires on the first foe that does"""
    ours, theirs, rounds = [hull, hull, hull], [hull, hull, hull], 0
    while max(ours) > 0 and max(theirs) > 0:
        rounds += 1
        for ship in range(3):
            if ours[ship] > 0:
                target = roll("d3") - 1
                theirs[target] = max(theirs[target] - roll("d8"), 0)
            if theirs[ship] > 0:
                target = roll("d3") - 1
                ours[target] = max(ours[target] - roll("2d4") + 1, 0)
    return {"won": max(ours) > 0, "rounds": rounds}
