"""Random-looking bits that are a plain function of a count, so that kernels can make them too."""

from typing import Any

import numpy as np


def split_mix(place: Any) -> Any:
    """The 64 bits of SplitMix64 at a place, or at each of a column of them. A place is a `np.uint64`."""
    bits = place * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
