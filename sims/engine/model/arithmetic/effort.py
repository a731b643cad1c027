"""A limit on the work of compiling, so that no rules can take unbounded time or memory.

Work is counted and not timed, so the same rules are accepted on every machine. A unit is about a microsecond.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sims.errors import TooLarge

MAX_EFFORT = 6_000_000

_left: ContextVar[list[int] | None] = ContextVar("effort left", default=None)


class TooLong(TooLarge):
    """Compiling has passed its limit."""


def spend(effort: int) -> None:
    """It is free outside `limited_effort`."""
    if left := _left.get():
        left[0] -= effort
        if left[0] < 0:
            raise TooLong("These rules are too long to work through. Use shorter lists, or fewer loops within loops.")


@contextmanager
def limited_effort() -> Iterator[None]:
    """Also serves as a decorator."""
    token = _left.set([MAX_EFFORT])
    try:
        yield
    finally:
        _left.reset(token)
