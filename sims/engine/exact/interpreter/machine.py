"""The machine's main loop, and the instructions that move states: from a queue, to their outcomes, to their records.

An instruction is seven numbers: its code, the registers `d`, `a`, `b` and `c`, and two plain numbers `k` and `m`.
The machine stops whenever it needs more room or an answer from Python. All that it knows is in its arrays, so the next
call goes on from there.
"""

from sims.engine.exact.interpreter.arithmetic import ARITHMETIC, calculate
from sims.engine.exact.interpreter.records import (
    LENGTH,
    LOW,
    QUEUE,
    dequeue,
    enqueue,
    find_by_hash,
    find_by_index,
    write,
)
from sims.engine.kernels.arrays import Floats, Int8s, Int32s, Int64s
from sims.engine.kernels.kernel import Kernel
from sims.rows import Array

TAKE = ARITHMETIC  # d = the register a, at the rows b
LOOK_UP = ARITHMETIC + 1  # d = tables[k + a], for a from 0 to m
ENTRY = ARITHMETIC + 2  # d = the column k, of m, in the rows a of the entries
LOAD = ARITHMETIC + 3  # d = the word k of each gathered record
SPAN = ARITHMETIC + 4  # FIRST and COUNT = the rows of the entries for the keys a, whose records have m words
FIND = ARITHMETIC + 5  # where a holds, d = the record of the kind k with the hash b and m words; c is a key's example
INDEX = ARITHMETIC + 6  # the same, for a record whose place in the index is b
GATHER = ARITHMETIC + 7  # the next batch of states of the kind k; if there is none, go to m
ADMIT = ARITHMETIC + 8  # numbers those states, which have a transitions and the mover b; below 0 they wait in k
EXPAND = ARITHMETIC + 9  # a row for each transition, from the entries a to a + b; if there is none left, go to m
SPREAD = ARITHMETIC + 10  # the same, with a row for each of k weights from the register a that is above 0
STORE = ARITHMETIC + 11  # the transitions have the outcomes a, and the gains b if k; go to m
SKIP = ARITHMETIC + 12  # go to m unless a is other than 0 in some row
AGAIN = ARITHMETIC + 13  # go to m if any state was gathered since last here, which counts as k rounds
ASK = ARITHMETIC + 14  # stop with the request k, about the rows a and the register d
INSTRUCTION = 7  # numbers in each

# Why the machine stops, where it is not for a request, which is 0 or more.
DONE, PAUSED, KEYS_WAIT = -1, -2, -3

# Registers with a fixed use.
ZERO = 0
RECORD, FIRST, COUNT = 1, 2, 3  # for each gathered state: its record, and where its entries begin and how many they are
PARENT, ROW, WEIGHT = 4, 5, 6  # for each transition: the row of its state, its entry or place, and its weight in a pick
TARGET = 7  # and the record of the state that it leads to
LABEL = 8  # the record of a key, a probability or some gains
SCRATCH = 9
HELD, WORD = 10, 11  # from here on, those that last for a batch of states alternate with the words of a record

# The status begins with counters: the words of the pool in use, the records, those in the hash table, and so on. The
# machine pauses when one passes its limit, which is `LIMIT` places further on.
USED, RECORDS, HASHED, STATES, TRANSITIONS, ROUNDS, LIMIT = range(7)
AT, SIZE = 12, 13  # the next instruction, and the rows that it works on
BATCH, STRIDE = 14, 15  # the most rows, and how far apart the registers are
SHIFT = 16  # which turns a hash into a slot
GATHERED, LEFT = 17, 18  # the states in this batch, and those still to take from the queue in this round, or -1
CURSOR, WITHIN = 19, 20  # the gathered state that is being expanded, and how many of its transitions are done
STORED = 21  # transitions
BUSY, WAITING = 22, 23  # whether this round has gathered any state, and whether any waits for the outcomes of its key
BASE = 24  # from which the index counts records
STATUS = 25  # its length


@Kernel
def run(
    code: Int64s,
    status: Int64s,
    whole: Int64s,
    floats: Floats,
    tables: Int64s,
    entries: Int64s,
    pool: Int64s,
    slots: Int64s,
    index: Int32s,
    queues: Int64s,
    records: Int32s,
    first: Int32s,
    mover: Int8s,
    target: Int32s,
    outcome: Int32s,
    gains: Int32s,
) -> int:
    """Runs until it must stop, and says why. `whole` and `floats` are the same registers."""
    at, size, stride, reason = status[AT], status[SIZE], status[STRIDE], DONE
    while at < len(code):
        word = code[at:]
        op, d, a, b, c, k, m = word[0], word[1], word[2], word[3], word[4], word[5], word[6]
        if GATHER <= op < STORE and _must_pause(status):
            reason = PAUSED
            break
        at += INSTRUCTION
        if op < ARITHMETIC:
            calculate(op, size, whole, floats, d, a, b, c, k)
        elif op == TAKE:
            _take(size, whole[d:], whole[a:], whole[b:], 1)
        elif op == ENTRY:
            _take(size, whole[d:], entries[k:], whole[a:], m)
        elif op == LOAD:
            _take(size, whole[d:], pool[1 + k :], whole[RECORD * stride :], 1)
        elif op == LOOK_UP:
            _look_up(size, whole[d:], tables[k:], whole[a:], m)
        elif op == SPAN:
            _span(size, whole[FIRST * stride :], whole[COUNT * stride :], pool[1 + m :], whole[a:])
        elif op <= INDEX:
            _find(op, size, whole, d, a, b, c, k, m, status, pool, slots, index, queues)
        elif op == GATHER:
            size = _gather(whole, k, status, pool, queues)
            at = at if size else m
        elif op == ADMIT:
            _admit(size, whole[RECORD * stride :], whole[a:], whole[b:], k, status, pool, queues, records, first, mover)
        elif op == EXPAND:
            size = _expand(whole[PARENT * stride :], whole[ROW * stride :], whole[a:], whole[b:], status)
            at = at if size else m
        elif op == SPREAD:
            size = _spread(whole, floats, a, k, status)
            at = at if size else m
        elif op == STORE:
            stored, at = status[STORED], m
            _copy(size, target[stored:], whole[TARGET * stride :])
            _copy(size, outcome[stored:], whole[a:])
            if k:
                _copy(size, gains[stored:], whole[b:])
            status[STORED] = stored + size
        elif op == SKIP:
            at = at if _any(size, whole[a:]) else m
        elif op == ASK:
            reason = k
            break
        elif status[BUSY]:  # only AGAIN is left
            status[BUSY], at = 0, m
            status[ROUNDS] += k
        elif status[WAITING]:
            status[WAITING], at, reason = 0, m, KEYS_WAIT
            break
    status[AT], status[SIZE] = at, size
    return reason


def _must_pause(status: Array) -> bool:
    past = False
    for counter in range(LIMIT):
        past |= status[counter] > status[LIMIT + counter]
    return past


def _any(size: int, values: Array) -> bool:
    found = 0
    for row in range(size):
        found |= values[row]
    return bool(found)


def _copy(size: int, out: Array, values: Array) -> None:
    for row in range(size):
        out[row] = values[row]


def _take(size: int, out: Array, values: Array, rows: Array, step: int) -> None:
    for row in range(size):
        out[row] = values[(rows[row] * step) & LOW]


def _look_up(size: int, out: Array, table: Array, places: Array, last: int) -> None:
    for row in range(size):
        out[row] = table[min(max(places[row], 0), last) & LOW]


def _span(size: int, first: Array, count: Array, spans: Array, keys: Array) -> None:
    """After its words a key has its count of entries above its first, or else -1 above a state that has that key."""
    for row in range(size):
        span = spans[keys[row] & LOW]
        first[row], count[row] = span & LOW, span >> 32


def _find(
    op: int,
    size: int,
    whole: Array,
    d: int,
    a: int,
    b: int,
    c: int,
    kind: int,
    width: int,
    status: Array,
    pool: Array,
    slots: Array,
    index: Array,
    queues: Array,
) -> None:
    stride, used, length = status[STRIDE], status[USED], 1 + width + (c > 0)
    out, wanted, words, rows, count = whole[d:], whole[a:], whole[WORD * stride :], whole[SCRATCH * stride :], 0
    for row in range(size):
        rows[count & LOW] = row
        count += wanted[row]
    if op == INDEX:
        new = find_by_index(index, status[BASE], whole[b:], rows, count, out, used, length)
    else:
        shift, row_words = status[SHIFT] & 63, (words, 2 * stride, width)
        new = find_by_hash(pool, slots, shift, kind, row_words, whole[b:], rows, count, out, used, length)
        status[HASHED] += new
    for at in range(new):
        row, record = rows[at] & LOW, (used + at * length) & LOW
        if op == INDEX:
            write(pool, record, kind, (words, 2 * stride, width), row)
        if c:
            pool[record + 1 + width] = whole[c + row] | ~LOW
    enqueue(pool, queues, kind, used, new, length)
    status[USED] += new * length
    status[RECORDS] += new


def _gather(whole: Array, kind: int, status: Array, pool: Array, queues: Array) -> int:
    """A round takes only the states that were in the queue when it came there."""
    left = status[LEFT] if status[LEFT] >= 0 else queues[kind * QUEUE + LENGTH]
    size = min(left, status[BATCH])
    dequeue(pool, queues, kind, size, whole[RECORD * status[STRIDE] :])
    status[LEFT] = left - size if size else -1
    status[GATHERED], status[CURSOR], status[WITHIN] = size, 0, 0
    status[BUSY] |= size
    return size


def _admit(
    size: int,
    gathered: Array,
    counts: Array,
    movers: Array,
    waiting: int,
    status: Array,
    pool: Array,
    queues: Array,
    records: Array,
    first: Array,
    mover: Array,
) -> None:
    state, transitions = status[STATES], status[TRANSITIONS]
    for row in range(size):
        record = gathered[row] & LOW
        if counts[row] < 0:
            enqueue(pool, queues, waiting, record, 1, 0)
            status[WAITING] = 1
        else:
            transitions += counts[row]
            pool[record] = (pool[record] & ~LOW) | state
            records[state & LOW], mover[state & LOW] = record, movers[row]
            state += 1
            first[state & LOW] = transitions & (LOW >> 1)  # any more are refused at the next pause
    status[STATES], status[TRANSITIONS] = state, transitions


def _expand(parent: Array, entry: Array, first: Array, counts: Array, status: Array) -> int:
    state, within, batch, gathered, size = status[CURSOR], status[WITHIN], status[BATCH], status[GATHERED], 0
    while state < gathered and size < batch:
        left, begin = counts[state & LOW] - within, first[state & LOW] + within
        count = max(min(left, batch - size), 0)
        # Eight at a time is one instruction. What goes past the count is written over, or is in the register's margin.
        done = 0
        while done < count:
            for lane in range(8):
                parent[((size + done) & LOW) + lane] = state
            for lane in range(8):
                entry[((size + done) & LOW) + lane] = begin + done + lane
            done += 8
        size += count
        state, within = (state, within + count) if count < left else (state + 1, 0)
    status[CURSOR], status[WITHIN] = state, within
    return size


def _spread(whole: Array, floats: Array, weights: int, places: int, status: Array) -> int:
    state, stride, size = status[CURSOR], status[STRIDE], 0
    parent, row, weight = whole[PARENT * stride :], whole[ROW * stride :], floats[WEIGHT * stride :]
    while state < status[GATHERED] and size + places <= status[BATCH]:
        for place in range(places):
            here = floats[(weights + 2 * place * stride + state) & LOW]
            parent[size & LOW], row[size & LOW], weight[size & LOW] = state, place, here
            size += here > 0
        state += 1
    status[CURSOR] = state
    return size
