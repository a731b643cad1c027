"""A match of sets, in which only the side that serves can score."""

from sims.rules import procedure, roll


def play_set(points):
    ours, theirs, serving = 0, 0, True
    while ours < points and theirs < points:
        won = roll("d20") >= (10 if serving else 12)
        if won and serving:
            ours += 1
        elif not won and not serving:
            theirs += 1
        serving = won
    return ours == points


@procedure
def match(points=30, sets=4):
    ours, theirs = 0, 0
    while ours < sets and theirs < sets:
        if play_set(points):
            ours += 1
        else:
            theirs += 1
    return {"won": ours == sets}
