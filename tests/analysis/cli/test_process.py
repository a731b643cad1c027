"""What only a real process shows."""

import os
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "analysis"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")


def imported(*words):
    ran = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True)
    assert ran.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}


def test_heavy_imports_wait():
    heavy = {"pandas", "matplotlib", "scipy", "jinja2"}
    assert imported("run", "tote.working", "skill=3") & (heavy | {"numpy"}) == {"numpy"}
    assert imported("--help") & (heavy | {"numpy", "typer"}) == {"typer"}


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_a_console_that_is_not_utf8(encoding):
    words = ["run", "soulshards.lost", "--trials", "500"]
    ran = subprocess.run([*COMMAND, *words], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    out = ran.stdout.decode(encoding)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert "\\" not in out and ("+/-" in out or "±" in out)


@posix
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*COMMAND, "dice", "3d6"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_full_disk_is_named():
    with open("/dev/full", "w") as full:
        ran = subprocess.run([*COMMAND, "dice", "3d6"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (2, "Error: Could not write the output: No space left on device.\n")


@posix
def test_long_work_shows_progress_and_ctrl_c_stops_it():
    words = ["sweep", "soulshards.journey", "miles=1..3000", "-m", "hours.p50", "--method", "sample", "--jobs", "1"]
    sooner = "from analysis import cli; cli.console.LOG_SECONDS = 0.5; cli.main()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", sooner, *words], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as process:
        assert process.stderr.readline().startswith("Sweeping: ")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (130, "") and "Stopped" in err and "Traceback" not in err


def test_saved_data_is_utf8_on_any_console(tmp_path):
    (tmp_path / "dé.toml").write_text('[rolls]\nd = "d6"\n[metrics]\n"傷" = "d"', encoding="utf-8")
    words = ["sweep", str(tmp_path / "dé.toml"), "-f", "csv"]
    ran = subprocess.run([*COMMAND, *words], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "傷" in ran.stdout.decode("utf-8")
