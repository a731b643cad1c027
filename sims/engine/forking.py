"""Shares jobs between this process and forks of it, which start in a moment and have all that it has worked out.

Workers that start afresh take a second to import and to read the rules, which is as long as most reports take.
"""

import ctypes
import gc
import mmap
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, Generic, TypeVar

from sims.engine import progress
from sims.errors import OddsmithError

A = TypeVar("A")
B = TypeVar("B")

WORTH_FORKING = 0.06  # seconds of work that is left
MEMORY_EACH = 2 << 30  # bytes, unless more processes are asked for
MOST_PROCESSES = 16  # likewise
_SIGNAL_AT_PARENTS_DEATH = 1  # an option of Linux's prctl


@dataclass(frozen=True)
class _Cores:
    """Which cores are busy, as all the forks see it. A job that has parts hands them to any core that falls idle."""

    busy: mmap.mmap
    own: int = 0


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


def can_fork() -> bool:
    """macOS's libraries do not survive a fork, nor does a lock that another thread holds."""
    return sys.platform == "linux" and threading.active_count() == 1


def is_sharing() -> bool:
    """Whether this is within one of the jobs that forks are sharing."""
    return _cores.get() is not None


def usual_processes() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(min(len(os.sched_getaffinity(0)), memory // MEMORY_EACH, MOST_PROCESSES), 1)


def forked(function: Callable[[A], B], items: Sequence[A], work: str, processes: int, at_once: bool) -> list[B]:
    """`function` of each item, in order, or the error of the first that has one. Only the results must pickle.

    Unless it is `at_once`, forks are made only when the first jobs have shown that the rest are worth it.
    """
    with ExitStack() as stack:
        if (cores := _cores.get()) is None:
            cores = _Cores(stack.enter_context(mmap.mmap(-1, processes)))
            cores.busy[0] = 1
            stack.callback(_cores.reset, _cores.set(cores))
        jobs = _Jobs(function, items, work, stack.enter_context(mmap.mmap(-1, len(items))))
        done, pipes, began = dict[int, B | OddsmithError](), list[BinaryIO](), time.perf_counter()
        for place in jobs.claimed(range(len(items))):
            # The first job also pays for imports, so it must be long to say much of the rest.
            spent = time.perf_counter() - began
            is_long = spent > WORTH_FORKING and spent * (len(items) - place - 1) > WORTH_FORKING * place
            while (at_once or is_long) and len(pipes) < jobs.waiting() and (idle := cores.busy.find(b"\0", 0)) >= 0:
                # Each starts far from the others, since neighbouring jobs tend to share compiled rules.
                last = len(items) - 1 - len(pipes) * len(items) // len(cores.busy) % len(items)
                order = [*range(last, -1, -1), *range(last + 1, len(items))]
                if (pipe := _fork(partial(jobs.share, order), _Cores(cores.busy, idle), stack)) is None:
                    break
                pipes.append(pipe)
            done[place] = jobs.result(place)
        cores.busy[cores.own] = not pipes
        for pipe in pipes:
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.load(pipe)
        cores.busy[cores.own] = 1
        results = []
        for place, item in enumerate(items):
            # What a fork did not send back, as when it ran out of memory, is done again here.
            if isinstance(result := done[place] if place in done else function(item), OddsmithError):
                raise result
            results.append(result)
        return results


@dataclass(frozen=True)
class _Jobs(Generic[A, B]):
    function: Callable[[A], B]
    items: Sequence[A]
    work: str
    begun: mmap.mmap  # a byte for each

    def waiting(self) -> int:
        return self.begun[:].count(0)

    def claimed(self, order: Iterable[int]) -> Iterator[int]:
        """There is no lock: if two processes take the same job at the same instant, it is only done twice."""
        for place in order:
            if not self.begun[place]:
                self.begun[place] = 1
                yield place

    def result(self, place: int) -> B | OddsmithError:
        size = len(self.items)
        try:
            with progress.part(self.work, 1 - (self.waiting() + 1) / size, 1 / size):
                result = self.function(self.items[place])
                progress.report(self.work, 1)
                return result
        except OddsmithError as error:
            self.begun[place:] = b"\1" * (size - place)
            return error

    def share(self, order: Iterable[int]) -> dict[int, B | OddsmithError]:
        return {place: self.result(place) for place in self.claimed(order)}


def _fork(job: Callable[[], Any], cores: _Cores, stack: ExitStack) -> BinaryIO | None:
    """The pipe down which a fork will send what the job gives, unless there is no room for one. The stack ends it."""
    reading, writing = os.pipe()
    pipe, parent = stack.enter_context(os.fdopen(reading, "rb")), os.getpid()
    cores.busy[cores.own] = 1
    with os.fdopen(writing, "wb") as other_end, warnings.catch_warnings(), suppress(OSError):
        # Python counts the threads of BLAS, which looks after its own.
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        if fork := os.fork():
            stack.callback(_end, fork)
            return pipe
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears of it too, and ends this
            ctypes.CDLL(None).prctl(_SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
            gc.freeze()  # to look for garbage among the parent's objects would copy them all
            _cores.set(cores)
            with progress.watching(None):
                results = pickle.dumps(job() if os.getppid() == parent else {}, pickle.HIGHEST_PROTOCOL)
            cores.busy[cores.own] = 0
            other_end.write(results)
            other_end.flush()
        finally:
            os._exit(0)  # any other failure shows when the parent does the job itself
    return None


def _end(fork: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # a program may have asked the system to reap its children
        os.kill(fork, signal.SIGKILL)
        os.waitpid(fork, 0)
