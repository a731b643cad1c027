"""A balloon drifts up and down. High winds carry it out to sea, and low ones towards home."""

from sims.rules import procedure, roll


@procedure
def balloon(ceiling=160):
    height, miles, hours = 60, 120, 0
    while height > 0 and miles > 0:
        hours += 1
        height = min(ceiling, height + roll("2d4") - 5)
        miles = min(240, miles + roll("d6") - (3 if height > 80 else 4))
    return {"home": height > 0, "hours": hours}
