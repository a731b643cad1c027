"""The sections and names of a procedure file, as people type them."""

import keyword
import unicodedata
from collections.abc import Sequence
from typing import Any

from sims.engine.model.expressions.syntax import WORDS
from sims.engine.model.procedure import STEPS
from sims.errors import OddsmithError, TooLarge, find_name

MAX_ENTRIES = 200  # in one section


class at:
    """A context that puts the place in front of an error."""

    def __init__(self, place: str) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OddsmithError):
            raise (TooLarge if isinstance(error, TooLarge) else OddsmithError)(f"{self.place}: {error}") from None


def keyed(table: Any, known: Sequence[str], what: str = "key") -> dict[str, Any]:
    """A table that has only these keys, in whatever letter case."""
    found = {}
    for written, value in _table(table).items():
        key = find_name(written, known, what)
        if key in found:
            raise OddsmithError(f"{key} is given twice.")
        found[key] = value
    return found


def named(table: Any) -> dict[str, Any]:
    """A section whose keys are the designer's own names."""
    if len(_table(table)) > MAX_ENTRIES:
        raise TooLarge(f"A section has at most {MAX_ENTRIES} lines.")
    found: dict[str, tuple[str, Any]] = {}
    for written, value in table.items():
        # Python reads the names in an expression in this normal form.
        name = "_".join(unicodedata.normalize("NFKC", written).replace("-", " ").split())
        folded = name.casefold()
        if not name.isidentifier() or name[0] == "_":
            raise OddsmithError(f"{written!r} cannot be a name: start with a letter, and use letters, digits and _.")
        if keyword.iskeyword(name) or folded in (*WORDS, "true", "false"):
            raise OddsmithError(f"{name} is a reserved word in expressions. Choose another name, such as my_{name}.")
        if folded == STEPS:
            raise OddsmithError(f"{STEPS} is always the number of steps taken. Choose another name, such as turns.")
        if folded in found:
            raise OddsmithError(f"{found[folded][0]} and {name} are the same name: letter case makes no difference.")
        found[folded] = name, value
    return dict(found.values())


def as_text(value: Any) -> str:
    """An expression or some dice, which need no quotes when they are just a number."""
    if not isinstance(value, str | int | float):
        raise OddsmithError('Write one number, or one expression in quotes, such as "hits + 1".')
    if isinstance(value, float) and not abs(value) < 1e300:
        raise OddsmithError(f"{value} is not a number that can be used.")
    return str(value).strip()


def _table(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise OddsmithError("This is a section: a heading in single square brackets, with lines of name = value below.")
    return table
