"""A valley's harvests"""

from sims.rules import procedure, roll


@procedure
def valley(years=20):
    """Grain feeds the people, wood houses them, and what is left over is sold"""
    people, grain, wood, gold = 12, 30, 10, 0
    for _ in range(years):
        weather = roll("2d6")
        grain += people * weather // 6 - people
        wood += roll("d6")
        if grain < 0:
            people, grain = max(people + grain // 2, 1), 0
        elif grain > 40 and wood >= 8:
            people, wood = people + roll("d3"), wood - 8
        if grain > 60:
            gold, grain = gold + (grain - 60) * roll("d4"), 60
    return {"people": people, "rich": gold >= 100}
