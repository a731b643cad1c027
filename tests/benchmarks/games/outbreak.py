"""An outbreak"""

from sims.rules import procedure, roll


@procedure
def outbreak(cure=30):
    """Sickness spreads round a ring of towns while the healers treat the worst and seek a cure"""
    towns, research, panic = [1, 0, 2, 0, 1, 0, 0, 1, 0, 0], 0, 0
    while research < cure and panic < 8:
        for _ in range(2):
            town = roll("d10") - 1
            if towns[town] < 3:
                towns[town] += 1
            else:
                panic += 1
                towns[(town + 1) % 10] = min(towns[(town + 1) % 10] + 1, 3)
        worst = towns.index(max(towns))
        towns[worst] -= 1
        research += roll("d3")
    return {"cured": research >= cure, "panic": panic}
