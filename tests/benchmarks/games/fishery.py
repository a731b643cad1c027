"""Each season a fleet sends out some boats. What they leave in the sea breeds."""

from sims.rules import choose, procedure, roll


@procedure(maximize="catch")
def fishery(seasons=60):
    fish, catch = 100, 0
    for _ in range(seasons):
        boats = choose(range(6))
        taken = min(fish, boats * roll("d6"))
        fish, catch = fish - taken, catch + taken
        fish = min(200, fish + fish * roll("d4") // 20)
    return {"catch": catch}
