"""A ship crosses a sea with reefs in it, against a wind that can always blow it back."""

from sims.rules import choose, procedure, roll

ways = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}


@procedure(minimize="hours")
def voyage(size=100):
    north, east, hours = 0, 0, 0
    while north < size or east < size:
        hours += 3 if (north * 3 + east * east) % 7 == 0 else 1
        up, across = ways[choose(list(ways))]
        gust = roll("d6")
        if gust == 1:
            up, across = -1, 0
        elif gust == 2:
            up, across = 0, -1
        north = min(max(north + up, 0), size)
        east = min(max(east + across, 0), size)
    return {"hours": hours}
