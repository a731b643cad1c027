"""Which cores, or which Dask cluster, the questions use."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from analysis import cluster
from sims.engine.workers import Workers, in_use, spread, using
from sims.errors import OddsmithError

A = TypeVar("A")
B = TypeVar("B")

MOST_FORKS = 8  # unless more are asked for; a report has too few long jobs to keep more busy


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this, questions use `jobs` processes, or the Dask scheduler at an address.

    By default they use every core, but only once the work has proved long enough.
    """
    if jobs is not None and not 1 <= jobs <= 1024:
        raise OddsmithError(f"jobs must be a whole number from 1 to 1,024, not {jobs}.")
    with ExitStack() as stack:
        if jobs or scheduler:
            client = stack.enter_context(cluster.connected(scheduler)) if scheduler else None
            stack.enter_context(using(Workers(jobs, partial(cluster.results, client) if client else None)))
        yield


def shared_out(function: Callable[[A], B], items: Iterable[A], work: str) -> list[B]:
    """As `spread`, for jobs as large as a figure or a finding. Where it can fork, it uses every core from the start."""
    jobs, chosen = list(items), in_use()
    if len(jobs) > 1 and chosen.jobs != 1 and not chosen.cluster:
        from analysis.forking import can_fork, forked

        if can_fork() and (cores := chosen.jobs or min(len(os.sched_getaffinity(0)), MOST_FORKS)) > 1:
            return forked(function, jobs, min(cores, len(jobs)), work)
    return spread(function, jobs, work)
