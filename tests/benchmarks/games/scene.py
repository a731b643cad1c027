"""A Working scene, in which Prep is spent whenever it can turn a miss into a pass."""

from sims.rules import procedure, roll


@procedure
def scene(skill=2, stag=3, wealth=3, bonus=0):
    kept, paragon = roll("2d6kh1"), roll("d6")
    prep = stag + (1 + (kept == 6) + (paragon == 6) if kept + paragon >= 8 else 0)
    needed, difficulty = 7 + wealth, 8
    while needed > 0 and prep > 0 and difficulty <= 15:
        kept, paragon = roll(f"{skill}d6kh1"), roll("d6")
        short = max(difficulty - (kept + paragon + bonus), 0)
        if short > prep:
            difficulty += 1
        else:
            successes = 1 + (kept == 6) + (paragon == 6)
            prep -= short
            needed -= max(successes, stag) if kept == paragon else successes
    return {"completed": needed <= 0}
