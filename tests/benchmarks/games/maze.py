"""A blind walk from the middle of a cube of rooms to its outside."""

from sims.rules import pick, procedure, roll


@procedure
def maze(size=24):
    place, steps = [size // 2] * 3, 0
    while all(0 < x < size for x in place):
        steps += 1
        place[roll("d3") - 1] += pick([-1, 1])
    return {"steps": steps, "top": place[2] == size}
