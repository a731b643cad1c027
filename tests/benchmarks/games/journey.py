"""Crossing country with no path. Navigation wins hours of travel, or gets the party lost."""

from sims.rules import procedure, roll


def navigate(tier, dl):
    """Travels won or, if negative, Tiers of Lost."""
    result = roll(f"{tier}d12kh1")
    size = 2 ** (abs(result - dl) // 3)
    return size if result >= dl else -size


@procedure
def journey(miles=100, tier=3, dl=9):
    hours, travels, lost = 0, 0, 0
    while miles > 0:
        hours += 1
        if lost > 0:
            lost = min(max(lost - navigate(tier, dl), 0), 12)
            continue
        if travels == 0:
            won = navigate(tier, dl)
            if won < 0:
                lost = -won
                continue
            travels = won
        travels -= 1
        miles -= 1 + roll("2d12kh1") // 6
    return {"hours": hours}
