"""The kernel that runs a program of `assembly.py`.

A program is cut into segments at the start and the end of each loop. A trial stays in one lane, and waits at the head
of some segment. The machine runs whichever segment is most worth it, for all the lanes that wait there, and a lane
whose trial has ended starts the next. So the lanes stay full, and nothing is moved between them.
"""

import numpy as np

from sims.engine.kernels.arrays import Int32s, Int64s, Int64s2D, UInt64s
from sims.engine.kernels.intrinsics import bit_count
from sims.engine.kernels.kernel import Kernel
from sims.engine.sample.lanes.execution import operate
from sims.engine.sample.lanes.operations import BLOCK, CODE, MOST_OPERANDS, OPERANDS, OPERATIONS, RANDOM, K, M

WORDS = OPERANDS + MOST_OPERANDS  # of an instruction

# These codes follow those of the operations. Each has one operand, `a`.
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


def _count(memory: UInt64s, first: int, lanes: int) -> int:
    """How many of the flags from the byte `first` on are set."""
    total = 0
    for word in range(lanes >> 6):
        total += bit_count(memory[np.uint64((first >> 3) + word)])
    return total


def _list(memory: UInt64s, first: int, lanes: int, noted: Int32s) -> int:
    """Writes down which those are, and gives their count."""
    latest = 0
    for word in range(lanes >> 6):
        flags = memory[np.uint64((first >> 3) + word)]
        while flags:
            below = flags - np.uint64(1)
            noted[np.uint64(latest)] = 64 * word + bit_count(flags ^ below) - 1
            flags, latest = flags & below, latest + 1
    return latest


@Kernel
def run(
    code: Int64s, status: Int64s, segments: Int64s2D, noted: Int32s, log: Int64s2D, table: Int64s, memory: UInt64s
) -> int:
    """Until it is `DONE` or `PAUSED`, or some lane asks for Python: then it gives that request's number."""
    lanes, place, count = len(noted) // BLOCK * BLOCK, status[PLACE], status[COUNT]
    while True:
        instruction = code[np.uint64(WORDS * place) :]
        action, place = instruction[CODE], place + 1
        if action < _ASK:
            operate(instruction, lanes, count, table, memory)
            count += lanes if action < RANDOM else 0
            continue
        a, k, m = instruction[OPERANDS], instruction[K], instruction[M]
        if action == _WAIT:  # the lanes in `a` wait for segment k
            segments[k, WAITING] = _count(memory, a, lanes)
        elif action == _ASK:
            if _count(memory, a, lanes):
                status[PLACE], status[COUNT] = place, count
                return int(k)
        elif action == _NOTE:  # each lane in `a` gets a row of the log, which begins with k
            latest = _list(memory, a, lanes, noted)
            for row in range(latest):
                log[0, np.uint64(status[LOGGED] + row)] = k
            status[LATEST], status[LOGGED] = latest, status[LOGGED] + latest
        elif action == _LOG:  # `a`, which has m bits, goes into the lowest bits of column k of those rows
            first = status[LOGGED] - status[LATEST]
            for row in range(status[LATEST]):
                bit = np.uint64(8 * a + m * noted[row])
                log[k, np.uint64(first + row)] = np.int64(memory[bit >> np.uint64(6)] >> (bit & np.uint64(63)))
        elif action == _RESTART:  # those lanes are added to `a`, while there are trials for them
            starting = min(status[LATEST], status[UNSTARTED])
            for row in range(starting):
                memory[np.uint64((a >> 3) + (noted[row] >> 6))] |= np.uint64(1) << np.uint64(noted[row] & 63)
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
