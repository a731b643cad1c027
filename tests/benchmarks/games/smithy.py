"""Ore becomes bars and bars become swords, which thieves take."""

from sims.rules import pick, procedure


@procedure
def line(room=30):
    ore, bars, swords, days = 0, 0, 0, 0
    while swords < room:
        days += 1
        event = pick({"mine": 4, "smelt": 4, "forge": 4, "theft": 3})
        if event == "mine":
            ore = min(room, ore + 1)
        elif event == "smelt" and ore > 0 and bars < room:
            ore, bars = ore - 1, bars + 1
        elif event == "forge" and bars > 0:
            bars, swords = bars - 1, swords + 1
        elif event == "theft":
            swords = max(0, swords - 1)
    return {"days": days}
