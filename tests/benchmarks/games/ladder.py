"""A ranked ladder: a streak of wins climbs faster, and no fall goes below the last tenth rung that was passed."""

from sims.rules import procedure, roll


@procedure
def ladder(top=5000):
    rung, streak, games = 0, 0, 0
    while rung < top:
        games += 1
        if roll("d20") >= 11:
            streak = min(streak + 1, 4)
            rung += 2 if streak >= 3 else 1
        else:
            streak = 0
            if rung % 10:
                rung -= 1
    return {"games": games}
