"""Hold the gate against a queue of foes while more arrive."""

from sims.rules import procedure, record, roll, table

kinds = table(
    {
        "1-3": {"hp": 5, "hit": "d4"},
        "4-5": {"hp": 9, "hit": "d6"},
        "6": {"hp": 18, "hit": "2d6"},
    }
)


def spawn():
    return record(kinds[roll("d6")])


@procedure
def hold(nightfall=20):
    queue = [spawn() for _ in range(3)]
    gate, kills, hour = 90, 0, 0
    while gate > 0 and hour < nightfall:
        hour += 1
        for archer in range(3):  # noqa: B007
            if queue and roll("d6") >= 3:
                queue[0].hp -= roll("d8")
                if queue[0].hp <= 0:
                    queue.pop(0)
                    kills += 1
        for foe in queue[:2]:
            gate -= roll(foe.hit)
        for _ in range(roll("d3") - 1):
            if len(queue) < 8:
                queue.append(spawn())
    return {"held": gate > 0, "kills": kills, "waiting": len(queue)}
