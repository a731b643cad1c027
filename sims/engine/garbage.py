"""When memory is freed: above all, when to look for objects that only refer to one another.

Python looks after so many new objects. But compiled rules are millions of small objects that last, and the garbage is
a few objects that hold large arrays. So where the memory in use can be read, that decides instead.
"""

import gc
import mmap
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

_CAN_MEASURE = sys.platform == "linux"
THRESHOLDS = 3_000_000 if _CAN_MEASURE else 100_000, 30  # for `gc`
PAUSE = 0.01  # seconds between readings
LEAST_GROWTH = 32 << 20  # bytes
BYTES_AN_OBJECT = 100  # of growth: the more objects there are, the longer a search takes, and the more it must promise

# glibc gives freed memory back to the system unless it has seen a larger block freed, and fetching those pages again
# is a fifth of solving a game of middling size. So one large array is freed at once, untouched.
np.empty(16 << 20, np.uint8)

_least = _checked = 0  # the least memory in use since the last search, and as much when it was last thought too soon
_due = 0.0


@contextmanager
def seldom_sought() -> Iterator[None]:
    with ExitStack() as stack:
        if (usual := gc.get_threshold())[0] not in (0, THRESHOLDS[0]):
            stack.callback(gc.set_threshold, *usual)
            gc.set_threshold(*THRESHOLDS)
        yield


def collect_if_grown() -> None:
    """To call between jobs."""
    global _least, _checked, _due
    if not _CAN_MEASURE or not gc.isenabled() or time.monotonic() < _due:
        return
    used, _due = _in_use(), time.monotonic() + PAUSE
    _least, _checked = min(_least or used, used), min(_checked or used, used)
    if used > _checked + LEAST_GROWTH:
        _checked = used
        if used > _least + BYTES_AN_OBJECT * sys.getallocatedblocks():
            gc.collect()
            _least = _checked = _in_use()


def _in_use() -> int:
    with open("/proc/self/statm", "rb", buffering=0) as file:
        return int(file.read(100).split()[1]) * mmap.PAGESIZE
