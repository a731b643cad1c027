"""Memory for vector loops. A vector that lies across two lines of the processor's cache takes twice as long."""

import numpy as np

from sims.rows import Array

CACHE_LINE = 64  # bytes


def aligned_bytes(size: int) -> Array:
    """So many zeros, of which the first begins a line."""
    room = np.zeros(size + CACHE_LINE, np.int8)
    return room[-room.ctypes.data % CACHE_LINE :][:size]
