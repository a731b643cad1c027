"""A starship's run"""

from sims.rules import chance, pick, procedure, roll


@procedure
def run(sectors=40):
    """Jump from sector to sector, meeting pirates, wrecks and traders, until home or a wreck"""
    hull, fuel, scrap, shields, sector = 30, 25, 0, 2, 0
    while sector < sectors and hull > 0 and fuel > 0:
        sector, fuel = sector + 1, fuel - 1
        event = pick({"pirates": 4, "wreck": 3, "trader": 2, "empty": 3})
        if event == "pirates":
            hull -= max(roll("2d4") - shields, 0)
            scrap += roll("d10")
        elif event == "wreck":
            fuel, scrap = fuel + roll("d4"), scrap + roll("d6")
        elif event == "trader" and scrap >= 20 and shields < 6 and chance(0.5):
            scrap, shields = scrap - 20, shields + 1
        elif event == "trader" and scrap >= 8:
            scrap, hull = scrap - 8, min(hull + roll("d8"), 30)
    return {"home": sector >= sectors and hull > 0, "scrap": scrap}
