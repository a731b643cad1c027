"""Five against five, with poison, stuns and a healer"""

from sims.rules import pick, procedure, record, roll, table

creatures = table(
    {
        "Paladin": {"hp": 34, "attack": 6, "defence": 17, "damage": "d8+3", "power": "none"},
        "Monk": {"hp": 26, "attack": 6, "defence": 15, "damage": "d6+3", "power": "stun"},
        "Rogue": {"hp": 22, "attack": 7, "defence": 14, "damage": "2d6", "power": "poison"},
        "Priest": {"hp": 24, "attack": 4, "defence": 15, "damage": "d6+1", "power": "heal"},
        "Mage": {"hp": 16, "attack": 6, "defence": 12, "damage": "2d8", "power": "none"},
        "Ogre": {"hp": 48, "attack": 5, "defence": 11, "damage": "2d8+2", "power": "stun"},
        "Spider": {"hp": 18, "attack": 5, "defence": 13, "damage": "d6+1", "power": "poison"},
        "Orc": {"hp": 24, "attack": 5, "defence": 13, "damage": "d12+2", "power": "none"},
    }
)


def standing(side):
    return [one for one in side if one.hp > 0]


def take_turn(one, friends, foes):
    if one.poison > 0:
        one.poison -= 1
        one.hp -= 2
    if one.hp <= 0 or not standing(foes):
        return
    if one.stunned:
        one.stunned = False
        return
    weakest = min(standing(friends), key=lambda friend: friend.hp)
    if one.power == "heal" and weakest.hp < 10:
        weakest.hp += roll("d6")
        return
    target = pick(standing(foes))
    natural = roll("d20")
    if natural + one.attack >= target.defence:
        target.hp -= roll(one.damage)
        if one.power == "poison":
            target.poison = 3
        if one.power == "stun" and natural >= 17:
            target.stunned = True


@procedure
def battle():
    """The heroes act first, and each blow falls on a foe at random"""
    heroes = [
        record(creatures[name], poison=0, stunned=False) for name in ["Paladin", "Monk", "Rogue", "Priest", "Mage"]
    ]
    foes = [record(creatures[name], poison=0, stunned=False) for name in ["Ogre", "Spider", "Spider", "Orc", "Orc"]]
    rounds = 0
    while standing(heroes) and standing(foes):
        rounds += 1
        for hero in standing(heroes):
            take_turn(hero, heroes, foes)
        for foe in standing(foes):
            take_turn(foe, foes, heroes)
    return {"won": len(standing(heroes)) > 0, "rounds": rounds}
