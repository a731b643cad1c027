"""A town burns. Each burning house rolls a die to spread the fire, and the brigade then rolls to put some out."""

from sims.rules import procedure, roll


@procedure
def blaze(houses=250):
    standing, burning = houses - 6, 6
    while burning > 0 and standing > 0:
        caught = min(standing, roll(f"{min(burning, 12)}d6>=5"))
        standing -= caught
        burning = min(burning + caught, 40)
        burning -= min(burning, roll("7d6>=4"))
    return {"razed": standing == 0}
