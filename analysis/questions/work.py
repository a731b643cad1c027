"""A count of the work that questions take. Unlike a time, it is the same on every computer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Count:
    work: int = 0  # in the units of `Estimates.work`


_count: ContextVar[Count | None] = ContextVar("count", default=None)


@contextmanager
def counting() -> Iterator[Count]:
    """What is counted within this is not also counted by one around it."""
    token = _count.set(count := Count())
    try:
        yield count
    finally:
        _count.reset(token)


def spend(work: int) -> None:
    if count := _count.get():
        count.work += work
