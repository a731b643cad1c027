"""A canoe goes down a long river. Rocks hole it, and a day is lost to mending."""

from sims.rules import procedure, roll


@procedure
def rapids(miles=6000):
    left, hull, days = miles, 8, 0
    while left > 0:
        days += 1
        if hull <= 2:
            hull += roll("d6")
            continue
        current = roll("d10")
        left -= current
        if current >= 8:
            hull = max(0, hull - roll("d4"))
    return {"days": days}
