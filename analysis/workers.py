"""Which cores, or which Dask cluster, the questions use."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from analysis import cluster
from sims.engine.workers import Workers, using
from sims.errors import OddsmithError

# For `gc`. Compiled rules are millions of small objects, and to go through the old ones again and again is a fifth of
# a report's time. The young are still looked at often, since the garbage among them may hold large arrays.
SELDOM = 100_000, 30


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this, questions use `jobs` processes, or the Dask scheduler at an address.

    By default they use every core, but only once the work has proved long enough.
    """
    if jobs is not None and not 1 <= jobs <= 1024:
        raise OddsmithError(f"jobs must be a whole number from 1 to 1,024, not {jobs}.")
    with ExitStack() as stack:
        if 0 < (usual := gc.get_threshold())[0] < SELDOM[0]:
            stack.callback(gc.set_threshold, *usual)
            gc.set_threshold(*SELDOM)
        if jobs or scheduler:
            client = stack.enter_context(cluster.connected(scheduler)) if scheduler else None
            stack.enter_context(using(Workers(jobs, partial(cluster.results, client) if client else None)))
        yield
