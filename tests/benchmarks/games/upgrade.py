"""Each failure to enchant a sword sets it back, and makes the next try likelier."""

from sims.rules import chance, choose, procedure, roll


@procedure(minimize="gold")
def upgrade(top=60, most=150):
    level, pity, gold = 0, 0, 0
    while level < top:
        way = choose(["plain", "blessed", "practice"])
        if way == "practice":
            gold += 3
            pity = min(most, pity + roll("d3"))
            continue
        gold += level + 1 if way == "plain" else 5 * (level + 1)
        if chance(min(0.95, 0.2 + pity / 300)):
            level, pity = level + 1, pity // 2
        else:
            pity = min(most, pity + 1)
            if way == "plain":
                level = max(0, level - 2)
    return {"gold": gold}
