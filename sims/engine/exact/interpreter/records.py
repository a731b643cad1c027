"""Keeps each distinct row once, as a record in one pool of 64-bit words, and finds it again.

A record is a header, and then the words of its row. The header's high half is the record's kind. Its low half is the
place of the next record in its queue, until it leaves the queue and is given a value there, such as its state's number.

A row of small numbers has a place of its own in the index, which is several times quicker than a hash. Any other is in
a hash table that is probed linearly. A slot there has the high half of a record's hash above the record's place.
"""

from typing import TypeAlias

from sims.engine.kernels.arrays import Int32s, Int64s
from sims.engine.kernels.intrinsics import prefetch
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

# The halves of a word. `& LOW` on an index also shows the compiler that it does not count from the end.
LOW, TAG = 2**32 - 1, 2**63 - 2**32
CACHED = 2**16  # words of records, up to which their places are in the processor's cache
# The fields of each kind's queue: its first and last records, how many it has, and how many it has ever had.
HEAD, TAIL, LENGTH, TOTAL, QUEUE = range(5)

Words: TypeAlias = tuple[Array, int, int]  # the first word of each row, how far on its next is, and how many it has


def find_by_index(
    index: Array, base: int, places: Array, rows: Array, count: int, out: Array, free: int, length: int
) -> int:
    """Gives `out` the record of each of the first `count` of `rows`. A new one is to be of this length, from `free` on.

    It leaves in `rows` those whose records are new, and says how many they are. The index counts records from `base`,
    and anything up to that was left there by an earlier search.
    """
    new = 0
    for at in range(count if free > CACHED else 0):
        prefetch(index, places[rows[at] & LOW])
    for at in range(count):  # with no branch, which the processor would often guess wrongly
        row = rows[at] & LOW
        known = index[places[row] & LOW]
        record = known if known > base else base + free + new * length
        index[places[row] & LOW], out[row] = record, record - base
        rows[new & LOW] = row
        new += known <= base
    return new


def find_by_hash(
    pool: Array,
    slots: Array,
    shift: int,
    kind: int,
    words: Words,
    hashes: Array,
    rows: Array,
    count: int,
    out: Array,
    free: int,
    length: int,
) -> int:
    """The same by the hash table. It also writes the new records, as later rows are compared with them."""
    new = 0
    for at in range(count):
        prefetch(slots, (hashes[rows[at] & LOW] & TAG) >> shift)
    for at in range(count):
        row = rows[at] & LOW
        tag = hashes[row] & TAG
        place = tag >> shift
        slot = slots[place & LOW]
        while slot and (slot & TAG != tag or _differs(pool, slot & LOW, kind, words, row)):
            place = (place + 1) & (len(slots) - 1)
            slot = slots[place & LOW]
        if not slot:
            slot = slots[place & LOW] = tag | (free + new * length)
            write(pool, slot & LOW, kind, words, row)
            rows[new & LOW] = row
            new += 1
        out[row] = slot & LOW
    return new


def _differs(pool: Array, record: int, kind: int, words: Words, row: int) -> bool:
    values, step, width = words
    differs, word = (pool[record] >> 32) ^ kind, 0
    while word < width and not differs:
        differs = pool[(record + 1 + word) & LOW] ^ values[(row + word * step) & LOW]
        word += 1
    return bool(differs)


def write(pool: Array, record: int, kind: int, words: Words, row: int) -> None:
    values, step, width = words
    pool[record], word = kind << 32, 0
    while word < width:
        pool[(record + 1 + word) & LOW] = values[(row + word * step) & LOW]
        word += 1


def enqueue(pool: Array, queues: Array, kind: int, first: int, count: int, length: int) -> None:
    """So many records of this length, which follow one another in the pool."""
    queue = queues[kind * QUEUE :]
    if count:
        if queue[LENGTH]:
            pool[queue[TAIL]] = (pool[queue[TAIL]] & ~LOW) | first
        else:
            queue[HEAD] = first
        for at in range(count - 1):
            pool[(first + at * length) & LOW] |= first + (at + 1) * length
        queue[TAIL] = first + (count - 1) * length
        queue[LENGTH] += count
        queue[TOTAL] += count


def dequeue(pool: Array, queues: Array, kind: int, count: int, records: Array) -> None:
    queue = queues[kind * QUEUE :]
    record = queue[HEAD]
    for row in range(count):
        records[row] = record
        record = pool[record] & LOW
    queue[HEAD] = record
    queue[LENGTH] -= count


@Kernel
def drain(pool: Int64s, queues: Int64s, kind: int, records: Int64s) -> None:
    """Takes as many records from a queue as there is room for."""
    dequeue(pool, queues, kind, len(records), records)


@Kernel
def rehash(old: Int64s, slots: Int64s, shift: int) -> None:
    """Slots are in the order of their hashes, so both tables are gone through from end to end."""
    for slot in old:
        if slot:
            place = slot >> shift
            while slots[place]:
                place = (place + 1) & (len(slots) - 1)
            slots[place] = slot


@Kernel
def resolve(pool: Int64s, column: Int32s, sign: int) -> None:
    """Puts each record's value in the place of the record. Only entries of this sign are records."""
    for row in range(len(column)):
        record = column[row] * sign
        if record > 0:
            column[row] = pool[record & LOW] & LOW
