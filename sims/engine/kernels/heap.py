"""A binary heap of whole numbers in an array, for kernels, which cannot call `heapq`."""

from sims.rows import Array


def heap_push(heap: Array, size: int, item: int) -> None:
    """Adds to a binary heap of this size, whose least item is first."""
    place = size
    while place > 0 and heap[(place - 1) >> 1] > item:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = item


def heap_pop(heap: Array, size: int) -> int:
    """Takes the least item from a binary heap of this size."""
    least, item = heap[0], heap[size - 1]
    place, child = 0, 1
    while child < size - 1:
        if child < size - 2 and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= item:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = item
    return least
