"""`stat` from a program's exec on, in intervals and repeated, against perf and known counts."""

import re
import statistics
import subprocess
import sys

import pytest

from ..harness.programs import jdk
from ..harness.tools import column, coredig, failure

# Each run touches 1,000 more pages than the one before it, and notes that it has run.
GROWING = """
import mmap
with open("runs", "ab") as runs:
    runs.write(b".")
    pages = mmap.mmap(-1, 4096 * 1000 * runs.tell())
pages[::4096] = b"x" * (len(pages) // 4096)
"""


def stat(options, *program, **more):
    return coredig("--json", "-e", f"stat {options}", "--run", *program, **more).rows("stat")


def perfs_faults(*program, **options):
    command = ["perf", "stat", "-x,", "-e", "page-faults", *program]
    listing = subprocess.run(command, capture_output=True, text=True, **options).stderr
    return int(re.search(r"^(\d+),,page-faults", listing, re.M)[1])


@pytest.mark.slow
def test_the_start_of_a_jvm_counts():
    program = jdk(21) / "java", "-version"
    (counts,) = stat("", *program)
    assert counts["page_faults"] == pytest.approx(perfs_faults(*program), rel=0.1)
    assert counts["cpu_seconds"] > 0


def test_the_dynamic_loader_counts_or_a_note_says_that_it_does_not():
    (counts,) = stat("--events page-faults", "true")
    assert counts["page_faults"] == pytest.approx(perfs_faults("true"), rel=0.25)
    assert "had started already" in coredig("-e", "run true; stat").out


@pytest.mark.slow
def test_a_profile_covers_the_start_of_a_jvm():
    command = "profile cpu --frequency 2000"
    program = jdk(21) / "java", "-Xshare:off", "-version"
    rows = coredig("--json", "-e", command, "--run", *program, status=(0, 3)).rows("profile")
    assert "Threads::create_vm" in column("function", rows)


def test_repeated_runs(tmp_path):
    program = sys.executable, "-S", "-c", GROWING
    theirs = [perfs_faults(*program, cwd=tmp_path) for _ in range(3)]
    (tmp_path / "runs").unlink()
    (means,) = stat("--repeat 3", *program, cwd=tmp_path)
    error = statistics.stdev(theirs) / 3**0.5
    assert (tmp_path / "runs").read_text() == "..." and means["runs"] == 3
    assert means["page_faults"] == pytest.approx(statistics.mean(theirs), rel=0.03)
    assert means["page_faults_spread"] == pytest.approx(100 * error / statistics.mean(theirs), 0.1)


def test_repeated_measurements():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        (means,) = coredig("-p", idle.pid, "--json", "-e", "stat --repeat 2 --duration 0.1").rows()
        assert "needs --duration" in failure("-p", idle.pid, "-e", "stat --repeat 2")
    assert means["runs"] == 2 and means["seconds"] >= 0.1


def test_intervals_add_up(tmp_path):
    program = sys.executable, "-S", "-c", GROWING + "import time; time.sleep(0.3)"
    rows = stat("--interval 0.05 --events Page-Faults,task-clock", *program, cwd=tmp_path)
    (tmp_path / "runs").unlink()
    assert list(rows[0])[1:] == ["elapsed", "seconds", "page_faults", "cpu_seconds", "cpu_percent"]
    assert len(rows) > 1 and rows[-1]["elapsed"] >= 0.3
    assert sum(column("seconds", rows)) == pytest.approx(rows[-1]["elapsed"], abs=0.001 * len(rows))
    theirs = perfs_faults(*program, cwd=tmp_path)
    assert sum(column("page_faults", rows)) == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--events faults", "page-faults"),
        ("--events ,", "name an event"),
        ("--repeat 0", "at least 1"),
        ("--repeat 2 --interval 1", "does not go with"),
        ("--interval 0.001", "at least 0.01"),
    ],
)
def test_misuse(options, message):
    assert message in failure("-e", f"stat {options}", "--run", "true")
