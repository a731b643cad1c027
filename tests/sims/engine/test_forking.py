import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from sims import OddsmithError
from sims.engine import progress
from sims.engine.forking import can_fork, forked
from sims.engine.workers import Workers, spread, using

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are used only on Linux")


def with_a_fork(tmp_path, in_fork, size=6):
    """The parent's first job waits until a fork has begun one."""
    parent, sign = os.getpid(), tmp_path / "begun"

    def job(number):
        if os.getpid() != parent:
            sign.touch()
            return in_fork(number)
        while not sign.exists():
            time.sleep(0.005)
        return number, parent

    return forked(job, range(size), "Working", 2, at_once=True)


def test_forks_do_some_of_the_jobs_and_the_results_keep_their_order(tmp_path):
    results = with_a_fork(tmp_path, lambda number: (number, os.getpid()))
    assert [number for number, _ in results] == list(range(6))
    assert len({process for _, process in results}) == 2


@pytest.mark.parametrize(
    "failure", [lambda _: os.kill(os.getpid(), signal.SIGKILL), lambda _: 1 / 0, lambda _: threading.Lock()]
)
def test_what_a_fork_does_not_send_back_is_done_again(tmp_path, failure):
    assert with_a_fork(tmp_path, failure) == [(number, os.getpid()) for number in range(6)]


@pytest.mark.parametrize("processes", [2, 3, 8])
def test_the_error_is_that_of_the_first_job_to_have_one(processes):
    def job(number):
        time.sleep(0.002 * (8 - number))
        if number >= 3:
            raise OddsmithError(f"job {number}")

    with pytest.raises(OddsmithError, match="job 3"):
        forked(job, range(8), "Working", processes, at_once=True)


def test_the_parts_of_a_job_go_to_a_core_that_has_fallen_idle():
    def part(_):
        time.sleep(0.02)
        return os.getpid()

    def job(many):
        return forked(part, range(many), "A part", 2, at_once=False)

    parts, _ = forked(job, [20, 1], "Working", 2, at_once=True)
    assert len(set(parts)) == 2


def test_progress_is_of_the_whole_and_is_told_only_here():
    told = []
    with progress.watching(lambda *report: told.append(report)):
        forked(lambda _: progress.report("A part", 0.5), range(4), "Working", 2, at_once=True)
    assert told and all(work == "Working" and 0 <= share <= 1 for work, share in told)


def test_nothing_is_forked_beside_another_thread_or_with_one_job_allowed():
    with using(Workers(jobs=1)):
        assert set(spread(lambda _: time.sleep(0.01) or os.getpid(), range(4), at_once=True)) == {os.getpid()}
    (timer := threading.Timer(60, print)).start()
    try:
        assert not can_fork()
    finally:
        timer.cancel()
        timer.join()


BUSY = """
import os, time
from analysis.cli.console import working
from sims.engine.workers import spread

def job(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(100)

with working(2):
    spread(job, range(2), at_once=True)
"""


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_fork_outlives_a_program_that_is_stopped(number, code):
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as process:
        assert process.pid in {int(process.stdout.readline()), int(process.stdout.readline())}
        process.send_signal(number)
        process.communicate(timeout=30)  # which waits for all that hold the pipe
    assert process.returncode == code
