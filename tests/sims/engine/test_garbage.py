import gc
import mmap
import sys
import weakref

import numpy as np
import pytest

from sims.engine import garbage


class Ring:
    def __init__(self, size):
        self.me, self.room = self, mmap.mmap(-1, size)  # numpy might be given memory that is counted already
        np.frombuffer(self.room, np.uint8)[:] = 1


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere Python's own count decides.")
def test_garbage_is_sought_when_it_holds_much_and_not_otherwise(monkeypatch):
    monkeypatch.setattr(garbage, "BYTES_AN_OBJECT", 1)
    for name in ("PAUSE", "_due", "_least", "_checked"):
        monkeypatch.setattr(garbage, name, 0)
    with garbage.seldom_sought():
        garbage.collect_if_grown()
        small = weakref.ref(Ring(1000))
        garbage.collect_if_grown()
        assert small()
        large = weakref.ref(Ring(3 * garbage.LEAST_GROWTH))
        garbage.collect_if_grown()
        assert not large()


def test_a_programs_own_thresholds_come_back():
    usual = gc.get_threshold()
    gc.set_threshold(1234, 5)
    try:
        with garbage.seldom_sought():
            assert gc.get_threshold()[:2] == garbage.THRESHOLDS
        assert gc.get_threshold()[:2] == (1234, 5)
    finally:
        gc.set_threshold(*usual)
