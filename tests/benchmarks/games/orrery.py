"""Three geared rings turn one another until the spring runs down. Any setting can lead to any other."""

from sims.rules import chance, procedure, roll


@procedure
def orrery(teeth=60):
    sun, moon, stars = teeth // 2, teeth // 2, teeth // 2
    while True:
        if chance(0.02):
            return {"night": sun + moon > teeth}
        ring = roll("d3")
        if ring == 1:
            sun = (sun + 7) % teeth
        elif ring == 2:
            moon = (moon + sun) % teeth
        else:
            stars = (stars + moon + 1) % teeth
            sun = (sun + stars) % teeth
