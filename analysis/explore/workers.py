"""Runs jobs in other processes, so that no computation can freeze the page and any can be stopped."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from analysis.explore.folder import Reader, Stamp
from sims.compiler.source import reading_through
from sims.engine.progress import Watcher, watching
from sims.engine.workers import Workers, using
from sims.errors import OddsmithError

T = TypeVar("T")

MOST = 4  # processes
LONG = 0.5  # seconds after which a job may be in the way of others
GRACE = 1.5  # seconds that a job has to stop by itself, before its process is ended
STOP = "stop"
LOST = "The work ended before it was done, perhaps for lack of memory."


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T | None = None
    error: str = ""
    read: Mapping[str, Stamp] = field(default_factory=dict)  # the files of the folder, as they were then


class _Stopped(BaseException):
    """No handler of errors may catch it."""


def _serve(connection: Any, prepare: Callable[[], None]) -> None:
    """The life of a worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    prepare()
    gc.freeze()  # or each search for garbage would go through all that was imported
    with suppress(EOFError, OSError):
        connection.send(Reply())
        while True:
            if (message := connection.recv()) != STOP:
                connection.send(_answer(connection, *message))


def _answer(connection: Any, job: Callable[[], Any], drafts: Mapping[str, str]) -> Reply[Any]:
    reader, due = Reader(drafts), 0.0

    def watch(work: str, share: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 0.1
            if connection.poll():
                raise _Stopped
            connection.send((work, share))

    try:
        # Further processes would read the disk, and not the unsaved texts.
        with reading_through(reader), watching(watch), using(Workers(jobs=1)):
            return Reply(job(), read=reader.read)
    except _Stopped:
        return Reply()
    except OddsmithError as error:
        return Reply(error=str(error), read=reader.read)
    except Exception as error:
        traceback.print_exc()
        return Reply(error=f"Oddsmith could not work this out, through a fault of its own: {error!r}", read=reader.read)


class _Worker:
    def __init__(self, prepare: Callable[[], None]) -> None:
        # A new Python would otherwise look for modules in the designer's folder, and run a rule file called random.py.
        os.environ["PYTHONSAFEPATH"] = "1"
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, prepare), daemon=True)
        self.process.start()
        theirs.close()

    async def reply(self, watcher: Watcher = lambda *_: None) -> Reply[Any] | None:
        """None if the process has ended."""
        with suppress(EOFError, OSError):
            while not isinstance(message := await asyncio.to_thread(self.connection.recv), Reply):
                watcher(*message)
            return message
        return None

    def send(self, message: object) -> None:
        with suppress(OSError):  # `reply` finds that it has ended
            self.connection.send(message)


class Pool:
    """`prepare` is run in each new process. The one that was used last is used next, for what it remembers."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare, self._closed = prepare, False
        self._all: set[_Worker] = set()
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()
        self._starting: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    def keep_ready(self) -> None:
        """Start a process, unless one is idle or on its way."""
        is_starting = self._starting and not self._starting.done()
        if self._idle.empty() and not is_starting and len(self._all) < MOST and not self._closed:
            self._all.add(worker := _Worker(self._prepare))
            self._starting = asyncio.create_task(self._start(worker))

    async def _start(self, worker: _Worker) -> None:
        await worker.reply()
        self._idle.put_nowait(worker)

    async def run(self, job: Callable[[], T], drafts: Mapping[str, str], watcher: Watcher) -> Reply[T]:
        """To stop the job, cancel this."""
        loop, worker = asyncio.get_running_loop(), None
        while worker is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONG):
                    worker = await self._idle.get()
            if worker is None:
                self.keep_ready()
        spare = loop.call_later(LONG, self.keep_ready)
        worker.send((job, drafts))
        self._tasks.add(task := asyncio.create_task(self._finish(worker, watcher)))
        task.add_done_callback(self._tasks.discard)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            if not task.done():
                worker.send(STOP)
                ending = loop.call_later(GRACE, self._end, worker)
                task.add_done_callback(lambda _: ending.cancel())
            raise
        finally:
            spare.cancel()

    async def _finish(self, worker: _Worker, watcher: Watcher) -> Reply[Any]:
        reply = await worker.reply(watcher)
        if reply and worker in self._all:
            self._idle.put_nowait(worker)
            return reply
        self._end(worker)
        return Reply(error=LOST)

    def _end(self, worker: _Worker) -> None:
        worker.process.kill()
        self._all.discard(worker)
        self.keep_ready()

    def close(self) -> None:
        self._closed = True
        for worker in list(self._all):
            self._end(worker)
