"""Keeps each distinct row once, as a record in one pool of 64-bit words, and finds it again by a hash table.

A record is a header, and then the words of its row. The header's high half is the record's kind. Its low half is the
place of the next record in its queue, until it leaves the queue and is given a value there, such as its state's number.
A slot of the hash table, which is probed linearly, has the high half of a record's hash above the record's place.
"""

from sims.engine.exact.kernels import Kernel
from sims.rows import Array

LOW, TAG = 2**32 - 1, 2**63 - 2**32
# The fields of each kind's queue: its first and last records, how many it has, and how many it has ever had.
HEAD, TAIL, LENGTH, TOTAL, QUEUE = range(5)


def found_at_once(
    pool: Array,
    slots: Array,
    shift: int,
    kind: int,
    words: Array,
    step: int,
    width: int,
    hashes: Array,
    rows: Array,
    count: int,
    out: Array,
) -> int:
    """Gives `out` the records that are in their first slots. Leaves the other `rows`, and says how many they are.

    With no branch to wait for, the processor fetches many slots and records from memory at once.
    """
    for at in range(count):
        row = rows[at] & LOW
        tag = hashes[row] & TAG
        differs = slots[(tag >> shift) & LOW] ^ tag
        out[row] = differs if differs <= LOW else 0
    for word in range(width):
        for at in range(count):
            row = rows[at] & LOW
            record = out[row] & LOW
            out[row] = record if pool[record + 1 + word] == words[(row + word * step) & LOW] else 0
    left = 0
    for at in range(count):
        row = rows[at] & LOW
        rows[left & LOW] = row
        left += pool[out[row] & LOW] >> 32 != kind  # the pool begins with a header of no kind
    return left


def probe(
    pool: Array, slots: Array, place: int, tag: int, kind: int, words: Array, row: int, step: int, width: int
) -> int:
    """The slot of a row's record, or the empty one where it belongs. The row's words are a `step` apart."""
    slot = slots[place & LOW]
    while slot:
        if slot & TAG == tag:
            record = slot & LOW
            differs, word = (pool[record] >> 32) ^ kind, 0
            while word < width and not differs:
                differs = pool[(record + 1 + word) & LOW] ^ words[(row + word * step) & LOW]
                word += 1
            if not differs:
                break
        place = (place + 1) & (len(slots) - 1)
        slot = slots[place & LOW]
    return place & LOW


def enqueue(pool: Array, queues: Array, kind: int, record: int) -> None:
    queue = queues[kind * QUEUE :]
    if queue[LENGTH]:
        pool[queue[TAIL]] = (pool[queue[TAIL]] & ~LOW) | record
    else:
        queue[HEAD] = record
    queue[TAIL] = record
    queue[LENGTH] += 1
    queue[TOTAL] += 1


def dequeue(pool: Array, queues: Array, kind: int, count: int, records: Array) -> None:
    queue = queues[kind * QUEUE :]
    record = queue[HEAD]
    for row in range(count):
        records[row] = record
        record = pool[record] & LOW
    queue[HEAD] = record
    queue[LENGTH] -= count


@Kernel
def drain(pool: Array, queues: Array, kind: int, records: Array) -> None:
    """Takes as many records from a queue as there is room for."""
    dequeue(pool, queues, kind, len(records), records)


@Kernel
def rehash(old: Array, slots: Array, shift: int) -> None:
    """Slots are in the order of their hashes, so both tables are gone through from end to end."""
    for slot in old:
        if slot:
            place = slot >> shift
            while slots[place]:
                place = (place + 1) & (len(slots) - 1)
            slots[place] = slot


@Kernel
def resolve(pool: Array, column: Array, sign: int) -> None:
    """Puts each record's value in the place of the record. Only entries of this sign are records."""
    for row in range(len(column)):
        record = column[row] * sign
        if record > 0:
            column[row] = pool[record & LOW] & LOW
