"""A long pilgrimage, on which a tired walker goes slowly and must sometimes rest."""

from sims.rules import procedure, roll


@procedure
def pilgrimage(miles=4000):
    walked, tired, days = 0, 0, 0
    while walked < miles:
        days += 1
        if tired >= 5 or (tired >= 3 and roll("d6") <= 2):
            tired = 0
        else:
            walked += max(1, roll("2d4") - tired)
            if roll("d6") >= 4:
                tired += 1
    return {"days": days}
