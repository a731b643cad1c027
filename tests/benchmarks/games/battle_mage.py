"""A mage against a regenerating hydra."""

from sims.rules import choose, procedure, record, roll, table

spells = table(
    {
        "Focus": {"cost": -3, "damage": 0, "heal": 0},
        "Dart": {"cost": 1, "damage": "d4+1", "heal": 0},
        "Fireball": {"cost": 5, "damage": "4d6", "heal": 0},
        "Mend": {"cost": 4, "damage": 0, "heal": "2d4"},
    }
)
max_hp, max_mana, hydra_max = 30, 8, 45


@procedure(maximize="won")
def duel():
    mage = record(hp=max_hp, mana=max_mana)
    hydra = hydra_max
    while mage.hp > 0:
        spell = choose([s for s in spells if s.cost <= mage.mana])
        mage.mana = min(mage.mana - spell.cost, max_mana)
        mage.hp = min(mage.hp + roll(spell.heal), max_hp)
        hydra -= roll(spell.damage)
        if hydra <= 0:
            return {"won": True}
        hydra = min(hydra + 2, hydra_max)
        if roll("d20") + 4 >= 14:
            mage.hp -= roll("d6")
    return {"won": False}
