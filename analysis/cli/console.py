"""The terminal: data to standard output, and all else to standard error."""

import codecs
import gc
import os
import re
import signal
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

QUIET_SECONDS = 1.0
BAR_SECONDS = 0.1  # between redraws of the bar
LOG_SECONDS = 15.0  # before and between lines of progress, where there is no terminal

_LOOKALIKES = {
    "±": "+/-",
    "–": "-",
    "−": "-",
    "×": "x",
    "█": "#",
    "½": "1/2",
    "…": "...",
    "≥": ">=",
    "≤": "<=",
    "²": "^2",
}


def prepare_streams() -> None:
    """A console that lacks a character shows its lookalike, or its escape."""

    def lookalike(error: Any) -> tuple[str, int]:
        letters = error.object[error.start : error.end]
        return "".join(_LOOKALIKES.get(letter, ascii(letter)[1:-1]) for letter in letters), error.end

    codecs.register_error("lookalike", lookalike)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="lookalike")  # type: ignore[union-attr]


def notice_unquoted_sign() -> None:
    """Without quotes, a shell reads `5d10>=8` as 5d10, with the output sent to a file called `=8` (in cmd, `8`)."""
    with suppress(OSError, ValueError):
        output = os.fstat(sys.stdout.fileno())
        for name in os.listdir() if stat.S_ISREG(output.st_mode) else ():
            if re.fullmatch(r"=.*|[\d.]+%?", name) and os.path.samestat(output, os.stat(name)):
                warn(
                    f"Your shell took a > to mean that the answer goes into a file called {name}, so the question is "
                    'not the one that you typed. Put it in double quotes, as in "5d10>=8", and delete that file.'
                )


def emit(*parts: Any) -> None:
    """Print text as it is, and Rich's renderables to fit. A reader who has stopped reading changes no exit code."""
    text = "".join(f"{part.removesuffix(chr(10))}\n" if isinstance(part, str) else _rendered(part) for part in parts)
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            from sims.errors import OddsmithError

            raise OddsmithError(f"Could not write the output: {error.strerror}.") from None


def _rendered(part: Any) -> str:
    from rich.console import Console

    # Rich picks its width, colours and rules for the real stream, and writes nothing to it.
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 120)
    pieces = (
        piece.style.render(piece.text) if piece.style and console.color_system else piece.text
        for piece in console.render(part)
    )
    return "".join(f"{line.rstrip()}\n" for line in "".join(pieces).splitlines())


def prose(text: str) -> Any:
    """Text to wrap. An item of a list hangs from its number or its dash."""
    from rich.table import Table
    from rich.text import Text

    from analysis.text.prose import one_line

    if not (item := re.fullmatch(r"(\d+\.|-) (.+)", one_line(text))):
        return Text(one_line(text))
    hanging = Table.grid(padding=(0, 1))
    hanging.add_column(no_wrap=True)
    hanging.add_column(overflow="fold")
    hanging.add_row(*map(Text, item.groups()))
    return hanging


def warn(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Around a computation: it has its workers, shows progress once it proves long, and can be stopped."""
    from analysis.workers import workers
    from sims.engine.garbage import THRESHOLDS
    from sims.engine.progress import watching

    gc.set_threshold(*THRESHOLDS)  # for good: to put them back would start a search, just before the program ends
    began = time.monotonic()
    due = began + (QUIET_SECONDS if sys.stderr.isatty() else LOG_SECONDS)
    bar: Any = None
    stage = ""

    def show(work: str, share: float) -> None:
        nonlocal began, due, bar, stage
        if work != stage:  # the time to go is of one stage
            began, stage = time.monotonic() if stage else began, work
        if time.monotonic() < due:
            return
        if not sys.stderr.isatty():
            left = (time.monotonic() - began) * (1 - share) / share if share >= 0.02 else 0
            warn(f"{work}: {share:.0%}" + (f", about {left:,.0f} s to go" if left >= 1 else ""))
            due = time.monotonic() + LOG_SECONDS
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            # With a thread to refresh it, the work could not be shared with forks.
            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, auto_refresh=False))
            bar.add_task(work, total=1)
        bar.update(bar.task_ids[0], description=work, completed=share, refresh=True)
        due = time.monotonic() + BAR_SECONDS

    stopped_by: int = signal.SIGINT

    def terminate(number: int, _: Any) -> None:
        """As Ctrl-C does, so that workers are stopped and files are left whole."""
        nonlocal stopped_by
        stopped_by = number
        raise KeyboardInterrupt

    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, terminate))
            with watching(show), workers(jobs, scheduler):
                yield
    except KeyboardInterrupt:
        warn("Stopped. Any earlier report or baseline is whole.")
        sys.exit(128 + stopped_by)
