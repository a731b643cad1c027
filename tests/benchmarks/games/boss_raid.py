"""Four heroes with roles against a lich who raises skeletons."""

from sims.rules import pick, procedure, record, roll

lich_hp = 110


def alive(side):
    return [one for one in side if one.hp > 0]


def attack(attacker, target):
    die = roll("d20")
    if die == 20:
        target.hp -= roll(attacker.damage) + roll(attacker.damage)
    elif die + attacker.bonus >= target.ac:
        target.hp -= roll(attacker.damage)


@procedure
def raid():
    party = [
        record(role="fighter", hp=44, max_hp=44, ac=18, bonus=7, damage="2d6+4", slots=0),
        record(role="rogue", hp=31, max_hp=31, ac=15, bonus=7, damage="3d6+3", slots=0),
        record(role="cleric", hp=35, max_hp=35, ac=17, bonus=5, damage="d8+2", slots=3),
        record(role="wizard", hp=24, max_hp=24, ac=12, bonus=6, damage="2d10", slots=2),
    ]
    lich = record(hp=lich_hp, ac=17, bonus=9, damage="4d8")
    skeletons = []
    rounds = 0
    while lich.hp > 0 and alive(party):
        rounds += 1
        for hero in party:
            if hero.hp <= 0:
                continue
            hurt = [h for h in alive(party) if h.hp < h.max_hp // 2]
            if hero.role == "cleric" and hero.slots > 0 and hurt:
                patient = min(hurt, key=lambda h: h.hp)
                patient.hp = min(patient.max_hp, patient.hp + roll("2d8+3"))
                hero.slots -= 1
            elif hero.role == "wizard" and hero.slots > 0 and len(skeletons) >= 2:
                blast = roll("6d6")
                for foe in skeletons + [lich]:  # noqa: RUF005
                    foe.hp -= blast // 2 if roll("d20") >= 12 else blast
                hero.slots -= 1
            elif hero.role == "fighter" and skeletons:
                attack(hero, skeletons[0])
            else:
                attack(hero, lich)
            skeletons = alive(skeletons)
        if lich.hp > 0:
            for foe in [lich] + skeletons:  # noqa: RUF005
                if alive(party):
                    attack(foe, pick(alive(party)))
            if len(skeletons) < 4:
                skeletons.append(record(hp=13, ac=13, bonus=4, damage="d6+2"))
    return {"won": lich.hp <= 0, "rounds": rounds, "standing": len(alive(party))}
