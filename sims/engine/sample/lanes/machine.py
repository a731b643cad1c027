"""The kernel that runs a program of `assembly.py`.

A program is cut into segments at the start and the end of each loop. A trial stays in one lane, and waits at the head
of some segment. The machine runs whichever segment is most worth it, for all the lanes that wait there, and a lane
whose trial has ended starts the next. So the lanes stay full, and nothing is moved between them.
"""

import numpy as np

from sims.engine.kernels.arrays import Floats, Int8s, Int16s, Int32s, Int64s, Int64s2D
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.machine_code import compiled_as
from sims.engine.sample.lanes.operations import BLOCK, OPERATIONS, RANDOM, operate
from sims.rows import Array

# An instruction is a code, five registers (the result, and a to d) and two numbers (k and m). These codes follow those
# of the operations.
CONTROLS = {
    name: len(OPERATIONS) + place for place, name in enumerate(("ask", "note", "log", "restart", "wait", "end"))
}
_ASK, _NOTE, _LOG, _RESTART, _WAIT, _END = CONTROLS.values()

# What `status` holds from one call to the next.
PLACE = 0  # of the next instruction
COUNT = 1  # the place in the stream of random numbers
RUNS = 2  # of segments, that may yet be made before a pause
UNSTARTED = 3  # trials
LOGGED, LATEST = 4, 5  # the rows of the log, and how many of those were noted last
STATUS = 6  # its length

# The columns of `segments`: its first instruction, its priority, the lanes that wait for it, and its runs so far.
START, PRIORITY, WAITING, TIMES_RUN = range(4)

PAUSED, DONE = -1, -2

_EVEN_BYTES = 0x00FF00FF00FF00FF


def _counting(words: Array, first: int, lanes: int) -> int:
    """Eight flags are added at a time. A block has too few words for any byte of their sum to overflow."""
    total = np.uint64(0)
    for block in range(np.uint64(first >> 3), np.uint64(first + lanes >> 3), np.uint64(BLOCK >> 3)):
        eight = np.uint64(0)
        for word in range(np.uint64(BLOCK >> 3)):
            eight += np.uint64(words[np.uint64(block) + word])
        four = (eight & np.uint64(_EVEN_BYTES)) + (eight >> np.uint64(8) & np.uint64(_EVEN_BYTES))
        total += four * np.uint64(0x0001000100010001) >> np.uint64(48)
    return int(total)


@compiled_as(_counting)
def _count(words: Array, first: int, lanes: int) -> int:
    """How many of the flags from the byte `first` on are 1."""
    return int(np.count_nonzero(np.asarray(words).view(np.int8)[first : first + lanes]))


@Kernel
def run(
    code: Int64s2D,
    status: Int64s,
    segments: Int64s2D,
    noted: Int32s,
    log: Int64s2D,
    table: Int64s,
    int8: Int8s,
    int16: Int16s,
    int32: Int32s,
    int64: Int64s,
    float64: Floats,
) -> int:
    """Until it is `DONE` or `PAUSED`, or some lane asks for Python: then it gives that request's number."""
    lanes, place, count = len(noted) // BLOCK * BLOCK, status[PLACE], status[COUNT]
    while True:
        action, result, a, k = code[place, 0], code[place, 1], code[place, 2], code[place, 6]
        b, c, d, m = code[place, 3], code[place, 4], code[place, 5], code[place, 7]
        place += 1
        if action < _ASK:
            operate(action, lanes, count, table, int8, int16, int32, int64, float64, result, a, b, c, d, k, m)
            count += lanes if action < RANDOM else 0
        elif action == _WAIT:  # the lanes in `a` wait for segment k
            segments[k, WAITING] = _count(int64, a, lanes)
        elif action == _ASK:
            if _count(int64, a, lanes):
                status[PLACE], status[COUNT] = place, count
                return int(k)
        elif action == _NOTE:  # each lane in `a` gets a row of the log, which begins with k
            latest = 0
            for lane in range(lanes):
                noted[np.uint64(latest)] = lane
                latest += int8[np.uint64(a + lane)]
            for row in range(latest):
                log[0, np.uint64(status[LOGGED] + row)] = k
            status[LATEST], status[LOGGED] = latest, status[LOGGED] + latest
        elif action == _LOG:  # `a`, which is m bytes wide, goes into column k of those rows
            first = status[LOGGED] - status[LATEST]
            for row in range(status[LATEST]):
                at = np.uint64(a + noted[row])
                value = int8[at] if m == 1 else int16[at] if m == 2 else int32[at] if m == 4 else int64[at]
                log[k, np.uint64(first + row)] = value
        elif action == _RESTART:  # those lanes are added to `a`, while there are trials for them
            starting = min(status[LATEST], status[UNSTARTED])
            for row in range(starting):
                int8[np.uint64(a + noted[row])] = 1
            status[UNSTARTED] -= starting
        else:  # the end of a segment: picks the next, or pauses if the log has more than k rows
            best = 0
            for one in range(len(segments)):
                urgency = segments[one, PRIORITY] * segments[one, WAITING]
                if urgency > segments[best, PRIORITY] * segments[best, WAITING]:
                    best = one
            if not segments[best, WAITING] or status[RUNS] <= 0 or status[LOGGED] > k:
                status[PLACE], status[COUNT] = place - 1, count
                return PAUSED if segments[best, WAITING] else DONE
            place = segments[best, START]
            segments[best, TIMES_RUN] += 1
            status[RUNS] -= 1
