"""The names of what a sampled trial keeps besides its tallies. With their spaces, they can be no designer's."""

ROUNDS, TICKS = "the rounds", "the ticks"


def last(tracked: str) -> str:
    """The name for what a tracked value was at the latest tick."""
    return f"last {tracked}"
