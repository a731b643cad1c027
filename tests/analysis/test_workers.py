import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from analysis import report, sweep
from analysis.charts import Style, render
from analysis.workers import workers
from sims import Method, OddsmithError, load, soulshards
from sims.engine.workers import spread
from tests.optional import needs

GRID = {"tier": range(2, 6), "navigation_dl": range(3, 9)}


def sweeps(tmp_path, **where):
    path = tmp_path / "my clock.toml"
    path.write_text(
        '[parameters]\nsize = 4\n[state]\nticks = 0\n[rolls]\ndie = "d6"\n'
        '[step]\nticks = "ticks + die"\n[end]\nwhen = "ticks >= size"'
    )
    return [
        sweep(soulshards.Journey(miles=6), GRID, ["hours", "hours.p90"], **where),
        sweep(soulshards.Lost(), GRID, "hours", trials=500, seed=3, **where),
        sweep(load(path), {"size": range(1, 41)}, "steps", **where),
    ]


def assert_identical(some, others):
    for one, other in zip(some, others, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


@pytest.fixture
def no_forks(monkeypatch):
    """As on Windows and macOS."""
    monkeypatch.setattr("sims.engine.forking.can_fork", bool)


def test_results_are_identical_in_forks(tmp_path, monkeypatch):
    monkeypatch.setattr("sims.engine.forking.WORTH_FORKING", 0)
    assert_identical(sweeps(tmp_path, jobs=1), sweeps(tmp_path, jobs=2))


def test_results_are_identical_on_any_number_of_cores(tmp_path, no_forks):
    assert_identical(sweeps(tmp_path, jobs=1), sweeps(tmp_path, jobs=2))
    with workers(jobs=2):
        assert os.getpid() not in spread(lambda _: os.getpid(), range(4))


def test_short_work_starts_no_workers():
    assert set(spread(lambda _: os.getpid(), range(100))) == {os.getpid()}


def test_a_dask_cluster_gives_identical_results(tmp_path):
    distributed = needs("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        assert_identical(sweeps(tmp_path, jobs=1), sweeps(tmp_path, scheduler=cluster.scheduler_address))
        with workers(scheduler=cluster.scheduler_address):
            assert set(spread(lambda _: os.getpid(), range(20))) <= {nanny.pid for nanny in cluster.workers.values()}


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_worker_is_a_clear_error(no_forks):
    with workers(jobs=2), pytest.raises(OddsmithError, match="worker was stopped"):
        spread(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2))


def test_an_error_in_a_worker_comes_back_as_itself():
    with pytest.raises(OddsmithError, match="division by zero"):
        sweep("tote.test", {"target": range(40)}, "1 / successes", jobs=2)


def test_charts_drawn_by_several_threads_are_the_same():
    frame = sweep("tote.test", {"skill": range(6)}, "passed")
    styles = [Style(outlines=place % 2 == 0) for place in range(24)]
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda style: render(frame, None, style), styles))
    assert drawn == [render(frame, None, style) for style in styles[:2]] * 12


def test_a_small_sweep_that_falls_back_to_sampling_uses_the_jobs(monkeypatch, no_forks):
    sent = []

    def elsewhere(_, function, jobs):
        sent.extend(jobs)
        return map(function, jobs)

    monkeypatch.setattr("sims.engine.workers._elsewhere", elsewhere)
    small = {"budget": replace(Method().budget, states=10)}
    frame = sweep("soulshards.journey", {"miles": [4, 5, 6], "tier": 4}, "hours", jobs=2, **small)
    assert len(sent) == 3 and frame["hours stderr"].all()
    assert frame.equals(sweep("soulshards.journey", {"miles": [4, 5, 6], "tier": 4}, "hours", jobs=1, **small))


BUSY = """
import os, time
from analysis.cli.console import working
from analysis.workers import workers
from sims.engine.workers import each

def job(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(100)

with {}(2):
    list(each(job, range(2), "Working"))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("within", "code"), [("working", 143), ("workers", -signal.SIGTERM)])
def test_sigterm_leaves_no_worker_running(within, code):
    with subprocess.Popen([sys.executable, "-c", BUSY.format(within)], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.terminate()
        process.communicate(timeout=30)  # which waits for all that hold the pipe, workers included
    assert process.returncode == code


@pytest.mark.parametrize("forks", [True, False])
def test_a_report_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch, forks):
    if not forks:
        monkeypatch.setattr("sims.engine.forking.can_fork", bool)
    (tmp_path / "climb.py").write_text(
        "from sims.rules import *\nbonus = 1\n@procedure\ndef climb(height=7):\n"
        '    return {"up": roll("d6") + bonus >= height}\n@procedure\ndef swim(width=2):\n'
        '    return {"across": roll("d4") + bonus >= width}\n'
    )
    one, two = (report(tmp_path / "climb.py", tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert len(one.findings) > 1 and one.findings["fix"].any()
    assert one.page.read_bytes() == two.page.read_bytes()
