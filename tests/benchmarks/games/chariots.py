"""A chariot race"""

from sims.rules import procedure, roll


@procedure
def race(track=60):
    """Whoever lies last whips the horses on, and whoever lands on a rival loses ground"""
    places, turns = [0, 0, 0, 0, 0], 0
    while max(places) < track:
        turns += 1
        for driver in range(5):
            move = roll("2d6") if places[driver] == min(places) else roll("d8")
            if places[driver] + move in places:
                move -= 1
            places[driver] += move
    return {"first_wins": places[0] == max(places), "turns": turns}
