"""A crew works through a vault's locks before the alarm rises too far, breaking picks and finding loot on the way."""

from sims.rules import procedure, roll


@procedure
def heist(locks=8, skill=2, patience=6):
    alarm, turns, picks, loot = 0, 0, 0, 0
    while locks > 0 and alarm < patience:
        turns += 1
        result = roll("2d6") + skill
        if result >= 10:
            locks -= 1
            loot += roll("d4")
        elif result >= 7:
            picks += 1
            alarm = max(alarm - 1, 0)
        else:
            alarm += 2
    return {"opened": locks == 0, "turns": turns, "picks": picks, "loot": loot}
