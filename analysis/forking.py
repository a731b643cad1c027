"""Shares jobs between this process and forks of it, which start in a moment and have all that it has loaded.

Workers that start afresh take a second to import and to read the rules, which is as long as most reports take.
"""

import gc
import mmap
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from sims.engine import progress
from sims.engine.workers import Workers, end_with, using
from sims.errors import OddsmithError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

A = TypeVar("A")
B = TypeVar("B")


def can_fork() -> bool:
    """macOS's libraries do not survive a fork, nor does a lock that another thread holds. A daemon has no children."""
    from multiprocessing import current_process

    return sys.platform == "linux" and threading.active_count() == 1 and not current_process().daemon


def forked(function: Callable[[A], B], items: Sequence[A], processes: int, work: str) -> list[B]:
    """`function` of each item, in order, or the error of the first that has one. Only the results must pickle.

    Each process starts at its own place in the list, since neighbours tend to share compiled rules, and goes on to
    whatever no other has begun. What a fork fails to send back is done again here.
    """
    from multiprocessing import get_context

    context, size = get_context("fork"), len(items)
    with mmap.mmap(-1, size) as begun, ExitStack() as stack, using(Workers(jobs=1)):

        def do_share(process: int) -> dict[int, B | OddsmithError]:
            done = dict[int, B | OddsmithError]()
            for place in _claimed(begun, process * size // processes):
                try:
                    with progress.part(work, (begun[:].count(1) - 1) / size, 1 / size):
                        progress.report(work, 0)
                        done[place] = function(items[place])
                except OddsmithError as error:
                    done[place], begun[place:] = error, b"\1" * (size - place)
            return done

        pipes = []
        for process in range(1, processes):
            pipe, other_end = context.Pipe(duplex=False)
            fork = context.Process(target=_in_fork, args=(do_share, process, other_end, os.getpid()))
            stack.enter_context(pipe)
            with other_end, suppress(OSError), warnings.catch_warnings():  # no memory for a fork leaves more for here
                # Python counts the threads of BLAS, which looks after its own.
                warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
                fork.start()
                stack.callback(fork.join)
                stack.callback(fork.kill)
                pipes.append(pipe)
        done = do_share(0)
        for pipe in pipes:
            with suppress(EOFError, OSError):
                done |= pipe.recv()
        results = []
        for place, item in enumerate(items):
            if isinstance(result := done[place] if place in done else function(item), OddsmithError):
                raise result
            results.append(result)
        return results


def _claimed(begun: mmap.mmap, start: int) -> Iterator[int]:
    """There is no lock: if two processes take the same job at the same instant, it is only done twice."""
    for place in (*range(start, len(begun)), *reversed(range(start))):
        if not begun[place]:
            begun[place] = 1
            yield place


def _in_fork(do_share: Callable[[int], Any], process: int, pipe: "Connection", parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears of it too, and ends this
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with(parent)
    gc.freeze()  # to look for garbage among the parent's objects would copy them all
    # Any other failure shows when the parent does the job itself.
    with progress.watching(None), suppress(Exception):
        pipe.send(do_share(process))
