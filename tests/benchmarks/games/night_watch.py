"""A thief and two guards wander a manor. Does the thief find the loot three times and get out?"""

from sims.rules import pick, procedure, roll

doors = {
    "gate": ["yard", "garden"],
    "yard": ["gate", "stable", "hall"],
    "garden": ["gate", "chapel", "kitchen"],
    "stable": ["yard", "barracks"],
    "barracks": ["stable", "armoury", "hall"],
    "armoury": ["barracks", "tower"],
    "hall": ["yard", "barracks", "kitchen", "gallery"],
    "kitchen": ["garden", "hall", "cellar"],
    "cellar": ["kitchen", "crypt"],
    "chapel": ["garden", "crypt"],
    "crypt": ["chapel", "cellar", "vault"],
    "gallery": ["hall", "tower", "study"],
    "tower": ["armoury", "gallery"],
    "study": ["gallery", "vault"],
    "vault": ["crypt", "study"],
}


@procedure
def burglary(wanted=3):
    thief = "gate"
    guards = ["barracks", "tower"]
    loot = 0
    while not (thief == "gate" and loot == wanted):
        thief = pick(doors[thief])
        if thief == "vault":
            loot = min(loot + 1, wanted)
        guards = [pick(doors[room]) for room in guards]
        if thief in guards and roll("d6") == 1:
            return {"escaped": False}
    return {"escaped": True}
