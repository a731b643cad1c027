"""A dragon hunt"""

from sims.rules import procedure, roll


@procedure
def hunt(dragon_hp=300):
    """A knight and a mage, who heals while her mana lasts, against a dragon whose breath comes back on a 5 or 6"""
    dragon, knight, mage, mana, breath = dragon_hp, 120, 70, 20, True
    while dragon > 0 and (knight > 0 or mage > 0):
        if knight > 0 and roll("d20") >= 8:
            dragon -= roll("2d12+6")
        if mage > 0 and mana >= 3 and 0 < knight < 50:
            knight, mana = knight + roll("3d8"), mana - 3
        elif mage > 0:
            dragon -= roll("3d6")
        if breath:
            fire = roll("6d6")
            knight, mage, breath = knight - fire // 2, mage - fire // 2, False
        elif knight > 0:
            knight -= roll("2d10")
        else:
            mage -= roll("2d10")
        breath = breath or roll("d6") >= 5
    return {"slain": dragon <= 0, "both_live": knight > 0 and mage > 0}
