"""The dead claw at a barricade, while its defenders shoot and nail it up again."""

from sims.rules import procedure, roll


@procedure
def horde(dead=90, planks=120):
    while dead > 0 and planks > 0:
        dead = max(0, dead - roll("20d6>=6"))
        planks -= roll(f"{dead}d12>=12")
        if planks > 0:
            planks = min(120, planks + roll("d3") - 1)
    return {"held": planks > 0}
