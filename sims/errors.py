"""What can be wrong with a question. Each message is written for a designer, and is shown without a traceback."""

from collections.abc import Iterable
from unicodedata import combining, normalize


class OddsmithError(ValueError):
    """Bad input."""


class NotAllowed(OddsmithError):
    """The game's rules forbid this situation. A sweep marks the cell and goes on."""


class TooLarge(OddsmithError):
    """The work is past a stated limit."""

    def without_traceback(self) -> "TooLarge":
        """A copy that can be kept. The traceback holds all the states that were found."""
        return type(self)(str(self))


def plain(name: str) -> str:
    """A name without the differences that people do not mean: case, outer spaces, and - or space for _."""
    return "_".join(name.casefold().replace("-", " ").split())


def folded(name: str) -> str:
    """A name without the differences that people do not mean, accents included."""
    if not name.isascii():
        name = "".join(letter for letter in normalize("NFKD", name.replace("’", "'")) if not combining(letter))
    return plain(name)


def find_name(name: str, known: Iterable[str], what: str) -> str:
    """The known name that was meant, or an error that suggests the likely one."""
    names = list(known)
    if name in names:
        return name
    same = [other for other in names if plain(other) == plain(name)]
    same = same or [other for other in names if folded(other) == folded(name)]
    if len(same) == 1:
        return same[0]
    raise OddsmithError(f"There is no {what} called {name!r}. {suggestion(name, names)}".strip())


def did_you_mean(name: str, names: list[str]) -> str:
    """Empty if no name is close."""
    from difflib import get_close_matches

    by_plain = {plain(other): other for other in names}
    close = [other for other in names if plain(other).rpartition(".")[2] == plain(name)]
    close = close or [by_plain[match] for match in get_close_matches(plain(name), by_plain, n=2)]
    return f"Did you mean {' or '.join(close)}?" if close else ""


def suggestion(name: str, names: list[str]) -> str:
    return did_you_mean(name, names) or (f"Choose from: {', '.join(names)}." if names else "")
