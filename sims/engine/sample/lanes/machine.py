"""The kernel that runs a program of `assembly.py`.

A program is cut into segments at the start and the end of each loop. A trial stays in one lane, and waits at the head
of some segment. The machine runs whichever segment is most worth it, for all the lanes that wait there, and a lane
whose trial has ended starts the next. So the lanes stay full, and nothing is moved between them.
"""

import numpy as np

from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.machine_code import compiled_as
from sims.engine.sample.lanes.operations import BLOCK, OPERATIONS, RANDOM, operate
from sims.rows import Array

# An instruction is a code, four registers (the result, a, b and c) and two numbers (k and m). These codes follow those
# of the operations.
CONTROLS = {
    name: len(OPERATIONS) + place for place, name in enumerate(("ask", "note", "log", "restart", "wait", "end"))
}
_ASK, _NOTE, _LOG, _RESTART, _WAIT, _END = CONTROLS.values()

# The places in `state`: of the next instruction, of the stream of random numbers, the segments that may yet be run
# before a pause, the trials that have not started, the rows of the log, and how many of those are the latest.
PLACE, COUNT, RUNS, UNSTARTED, LOGGED, LATEST = range(6)
PAUSED, DONE = -1, -2


def _counting(flags: Array, first: int, lanes: int) -> int:
    total = np.uint32(0)
    for lane in range(np.uint64(lanes)):
        total = np.uint32(total + np.uint8(flags[np.uint64(first) + lane]))
    return int(total)


@compiled_as(_counting)
def _count(flags: Array, first: int, lanes: int) -> int:
    return int(np.count_nonzero(flags[first : first + lanes]))


@Kernel
def run(
    code: Array,
    state: Array,
    segments: Array,
    noted: Array,
    log: Array,
    table: Array,
    int8: Array,
    int16: Array,
    int32: Array,
    int64: Array,
    float64: Array,
) -> int:
    """Until it is `DONE` or `PAUSED`, or some lane asks for Python: then it gives that request's number.

    `segments` has a row for each: its first instruction, its priority, the lanes that wait for it, and its runs so far.
    """
    lanes, place, count = len(noted) // BLOCK * BLOCK, state[PLACE], state[COUNT]
    while True:
        action, result, a, k = code[place, 0], code[place, 1], code[place, 2], code[place, 5]
        b, c, m = code[place, 3], code[place, 4], code[place, 6]
        place += 1
        if action < _ASK:
            operate(action, lanes, count, table, int8, int16, int32, int64, float64, result, a, b, c, k, m)
            count += lanes if action < RANDOM else 0
        elif action == _WAIT:  # the lanes in `a` wait for segment k
            segments[k, 2] = _count(int8, a, lanes)
        elif action == _ASK:
            if _count(int8, a, lanes):
                state[PLACE], state[COUNT] = place, count
                return int(k)
        elif action == _NOTE:  # each lane in `a` gets a row of the log, which begins with k
            latest = 0
            for lane in range(lanes):
                noted[np.uint64(latest)] = lane
                latest += int8[np.uint64(a + lane)]
            for row in range(latest):
                log[0, np.uint64(state[LOGGED] + row)] = k
            state[LATEST], state[LOGGED] = latest, state[LOGGED] + latest
        elif action == _LOG:  # `a`, which is m bytes wide, goes into column k of those rows
            first = state[LOGGED] - state[LATEST]
            for row in range(state[LATEST]):
                at = np.uint64(a + noted[row])
                value = int8[at] if m == 1 else int16[at] if m == 2 else int32[at] if m == 4 else int64[at]
                log[k, np.uint64(first + row)] = value
        elif action == _RESTART:  # those lanes are added to `a`, while there are trials for them
            starting = min(state[LATEST], state[UNSTARTED])
            for row in range(starting):
                int8[np.uint64(a + noted[row])] = 1
            state[UNSTARTED] -= starting
        else:  # the log is to have no more than k rows
            best = 0
            for one in range(len(segments)):
                if segments[one, 1] * segments[one, 2] > segments[best, 1] * segments[best, 2]:
                    best = one
            if not segments[best, 2] or state[RUNS] <= 0 or state[LOGGED] > k:
                state[PLACE], state[COUNT] = place - 1, count
                return PAUSED if segments[best, 2] else DONE
            place = segments[best, 0]
            segments[best, 3] += 1
            state[RUNS] -= 1
