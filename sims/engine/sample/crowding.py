"""The kernel that moves a crowd of trials over a state graph.

A row is some trials in one state with the same tallies. It is split among the state's transitions by a multinomial
draw, and each part joins an equal row if one is still waiting. Those that have finished a round wait in a second queue
for the rest, so that a tally that only counts rounds never divides them.
"""

from sims.engine.kernels.arrays import Floats, Floats2D, Floats3D, Int8s, Int32s, Int32s2D, Int64s
from sims.engine.kernels.kernel import Kernel
from sims.engine.model.arithmetic.fractions import simplest_number
from sims.engine.sample.variates import binomial, uniform
from sims.rows import Array

# The columns of a row, which are all floats. Its tallies are the last.
COUNT, STATE, TALLIES = range(3)
# What `status` holds from one call to the next.
PLACE = 0  # in the stream of random numbers
ROUND = 1  # how many have been played
HEAD = 2  # the next row of this round's queue
EVEN, ODD = 3, 4  # the rows in the queue for even rounds, and in that for odd ones
LOGGED = 5  # rows
SPLITS, SINGLES = 6, 7  # the draws made for whole rows, and for single trials
STATUS = 8  # its length
DONE, PAUSED, FULL = range(3)


@Kernel
def sum_backwards(first: Int32s, chances: Floats, later: Floats) -> None:
    """For each transition, the chance of those after it from the same state."""
    for state in range(len(first) - 1):
        total = 0.0
        for move in range(first[state + 1] - 1, first[state] - 1, -1):
            later[move] = total
            total += chances[move]


@Kernel
def move(
    first: Int32s,
    target: Int32s,
    chances: Floats,
    later: Floats,
    ends_round: Int8s,
    gains: Floats2D,
    fractional: Int8s,
    last: Int8s,
    queues: Floats3D,
    seen: Int32s2D,
    log: Floats2D,
    log_rounds: Int64s,
    status: Int64s,
    until: int,
    draws: int,
) -> int:
    """Plays until no trial is left, a queue is `FULL`, or it has `PAUSED`: at round `until`, after so many `draws`, or
    with a full log. Rows that come to a `last` state go into the log. `seen` is a hash table for each queue."""
    place, head, splits, singles = status[PLACE], status[HEAD], 0, 0
    columns = queues.shape[2]
    while True:
        now = status[ROUND] & 1
        if head == status[EVEN + now]:
            head, status[EVEN + now] = 0, 0
            status[ROUND] += 1
            if status[ODD - now] and status[ROUND] < until:
                continue
            reason = PAUSED if status[ODD - now] else DONE
            break
        state, left = int(queues[now, head, STATE]), int(queues[now, head, COUNT])
        start, end = first[state], first[state + 1]
        if splits + singles > draws or status[LOGGED] == len(log):
            reason = PAUSED
            break
        if max(status[EVEN], status[ODD]) + end - start > queues.shape[1]:
            reason = FULL
            break
        row, head = head, head + 1
        if last[state]:
            for column in range(columns):
                log[status[LOGGED], column] = queues[now, row, column]
            log_rounds[status[LOGGED]] = status[ROUND]
            status[LOGGED] += 1
            continue
        while left:
            taken, count = start, left
            if start + 1 == end:
                pass
            elif 2 * left <= end - start or left == 1:  # each is quicker on its own
                point, beyond, count = uniform(place) * (chances[start] + later[start]), end - 1, 1
                place, singles = place + 1, singles + 1
                while taken < beyond:
                    middle = (taken + beyond) >> 1
                    taken, beyond = (taken, middle) if later[middle] <= point else (middle + 1, beyond)
            else:
                rarer = min(chances[start], later[start])
                count, place = binomial(left, rarer / (chances[start] + later[start]), place)
                count = count if rarer == chances[start] else left - count
                start, splits = start + 1, splits + 1
            if count:
                left -= count
                queue = now ^ ends_round[taken]
                new = status[EVEN + queue]
                queues[queue, new, COUNT], queues[queue, new, STATE] = count, target[taken]
                for tally in range(columns - TALLIES):
                    before, gain = queues[now, row, TALLIES + tally], gains[tally, taken]
                    total, size = before + gain, abs(before) + abs(gain)
                    queues[queue, new, TALLIES + tally] = simplest_number(total, size) if fractional[tally] else total
                if not _joins(queues, seen, queue, new, head if queue == now else 0):
                    status[EVEN + queue] += 1
        splits += 1
    status[PLACE], status[HEAD] = place, head
    status[SPLITS] += splits
    status[SINGLES] += singles
    return reason


def _joins(queues: Array, seen: Array, queue: int, new: int, head: int) -> bool:
    """Whether a new row was added to an equal one that waits. A few are missed, which only costs time."""
    code = int(queues[queue, new, STATE])
    for column in range(TALLIES, queues.shape[2]):
        whole = int(max(min(queues[queue, new, column], 1e15), -1e15) * 61) & 0x7FFFFFFF
        code = (code * 40_503 + whole * 1_640_531) & 0x7FFFFFFF
        code ^= code >> 13
    slot = code & (seen.shape[1] - 1)
    other = seen[queue, slot]
    equal = head <= other < new
    for column in range(STATE, queues.shape[2] if equal else 0):
        equal = equal and queues[queue, other, column] == queues[queue, new, column]
    if equal:
        queues[queue, other, COUNT] += queues[queue, new, COUNT]
    else:
        seen[queue, slot] = new
    return bool(equal)
