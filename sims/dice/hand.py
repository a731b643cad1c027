"""Real dice, thrown one at a time, for traces."""

from collections.abc import Callable


class Hand:
    """Throws dice and remembers what they showed. `face(sides)` supplies the randomness."""

    def __init__(self, face: Callable[[int], int]) -> None:
        self.face = face
        self.shown: list[str] = []

    def roll(self, count: int, sides: int) -> list[int]:
        faces = [self.face(sides) for _ in range(count)]
        if faces:
            self.shown.append(f"{count}d{sides} {faces}")
        return faces

    def say(self, text: str) -> None:
        self.shown.append(text)
