"""A counting sort, for kernels, which cannot call numpy's."""

from sims.engine.kernels.arrays import UInt32s


def counting_sort(keys: UInt32s, free: UInt32s, order: UInt32s) -> None:
    """Writes the places of the keys, from the least up. Equal keys keep their order.

    `free` is scratch, and is longer than the greatest key by 2 or more.
    """
    for key in range(len(free)):
        free[key] = 0
    for key in keys:
        free[key + 1] += 1
    for key in range(1, len(free)):
        free[key] += free[key - 1]
    for place in range(len(keys)):
        order[free[keys[place]]] = place
        free[keys[place]] += 1
