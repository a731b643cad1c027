"""Spreads independent jobs over cores or a Dask cluster, when that pays. Results never depend on how."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, TypeVar

from sims.engine import forking, progress
from sims.errors import OddsmithError

A = TypeVar("A")
B = TypeVar("B")

# Starting workers takes about a second, so they pay only when more than this many are left.
WORTH_STARTING = 2.5


class WorkerLostError(Exception):
    """A worker, or the scheduler, stopped before a job was done."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # by default every core, but only once the work has proved long enough
    cluster: Callable[[Any, list[Any]], Iterator[Any]] | None = None  # gives a function's result for each job


_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def using(chosen: Workers) -> Iterator[None]:
    token = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(token)


def spread(function: Callable[[A], B], items: Iterable[A], work: str = "Working", at_once: bool = False) -> list[B]:
    """`function` of each item, in order. The function and the items must pickle.

    Where it can, it forks: `at_once` for jobs as large as a figure, and otherwise when they have proved long enough.
    """
    chosen, jobs = _current.get() or Workers(), list(items)
    if len(jobs) > 1 and not chosen.cluster and (chosen.jobs != 1 or forking.is_sharing()) and forking.can_fork():
        with using(Workers(jobs=1)):
            return forking.forked(function, jobs, work, chosen.jobs or forking.usual_processes(), at_once)
    return list(each(function, jobs, work))


def alongside(first: Callable[[], A], others: Sequence[Callable[[], B]], work: str) -> tuple[A, list[B]]:
    """The results of some large jobs. With forks, the `first` is done in this process while they start on the rest."""
    found: list[Any] = spread(call, [first, *others], work, at_once=True)
    return found[0], found[1:]


def each(function: Callable[[A], B], items: Iterable[A], work: str) -> Iterator[B]:
    """The same, one at a time."""
    chosen, jobs, started = _current.get() or Workers(), list(items), time.perf_counter()
    done = 0
    costs: list[float] = []
    watcher = progress.watcher()

    def part_done(_: str, share: float) -> None:
        if watcher:
            watcher(work, (done + share) / len(jobs))

    while done < len(jobs):
        left = len(jobs) - done
        # The first job also pays for imports, so it says little of the rest; nor does one slow job.
        long = len(costs) > 1 and left * sorted(costs[1:])[len(costs) // 2 - 1] > WORTH_STARTING
        long = long or (len(costs) == 1 and costs[0] > 1 and left * costs[0] > WORTH_STARTING)
        if chosen.cluster or (left > 1 and (long if chosen.jobs is None else chosen.jobs > 1)):
            for result in _elsewhere(chosen, function, jobs[done:]):
                yield result
                done += 1
                part_done(work, 0)
            break
        with progress.watching(part_done):
            result = _alone(function, jobs[done]) if len(jobs) > 1 else function(jobs[0])
        yield result
        done += 1
        costs.append(time.perf_counter() - started)
        started += costs[-1]
        part_done(work, 0)


def _alone(function: Callable[[A], B], item: A) -> B:
    """One job among several starts no workers of its own."""
    with using(Workers(jobs=1)):
        return function(item)


def _elsewhere(chosen: Workers, function: Callable[[A], B], jobs: list[A]) -> Iterator[B]:
    from concurrent.futures import BrokenExecutor

    job = partial(_alone, function)
    try:
        if chosen.cluster:
            yield from chosen.cluster(job, jobs)
        else:
            from joblib import Parallel, delayed

            pool = Parallel(chosen.jobs or -1, return_as="generator", initializer=_end_with, initargs=(os.getpid(),))
            yield from pool(delayed(job)(item) for item in jobs)
    except (BrokenExecutor, WorkerLostError):
        lost = "A worker was stopped before it finished, perhaps for lack of memory"
        lost += ", or the Dask scheduler was" if chosen.cluster else ""
        advice = "leave out --scheduler" if chosen.cluster else "use --jobs 1"
        raise OddsmithError(f"{lost}. Nothing was written. Try again, or {advice}.") from None


def _end_with(parent: int) -> None:
    """Run in each worker, so that none outlives a program that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    # On Windows a worker may be started through a launcher, and keeps its parent's number for good.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
