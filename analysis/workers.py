"""Which cores, or which Dask cluster, the questions use."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from analysis import cluster
from sims.engine.exact.solving.recall import recalling
from sims.engine.garbage import seldom_sought
from sims.engine.workers import Workers, using
from sims.errors import OddsmithError


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this, questions use `jobs` processes, or the Dask scheduler at an address.

    By default they use every core, but only once the work has proved long enough.
    """
    if jobs is not None and not 1 <= jobs <= 1024:
        raise OddsmithError(f"jobs must be a whole number from 1 to 1,024, not {jobs}.")
    with seldom_sought(), recalling(), ExitStack() as stack:
        if jobs or scheduler:
            client = stack.enter_context(cluster.connected(scheduler)) if scheduler else None
            stack.enter_context(using(Workers(jobs, partial(cluster.results, client) if client else None)))
        yield
