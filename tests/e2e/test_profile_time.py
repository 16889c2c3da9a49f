"""Profiles of CPU time, waiting and locks, against what the programs measure themselves."""

import os
import re
from pathlib import Path

import pytest

from ..harness.java import Jvm
from ..harness.programs import Unavailable, Variant
from ..harness.time_spent import NATIVE, SITES, check_shares, profile_beside, start
from ..harness.tools import by, coredig, failure

AOT = Variant(10, "workstation")
CORECLR = Variant(10, "workstation", "coreclr")
OLD_CORECLR = Variant(8, "workstation", "coreclr")
JAVA = Jvm(25, "G1")
PROGRAMS = [
    NATIVE,
    AOT,
    Variant(8, "server", "stripped"),
    CORECLR,
    OLD_CORECLR,
    Variant(9, "server", "coreclr"),
    Variant(11, "server", "coreclr"),
    Variant(11, "workstation", "stripped"),
    JAVA,
    Jvm(17, "Serial"),
    Jvm(21, "Parallel"),
]


GUESTS = [each._replace(processor="arm64") for each in (AOT, CORECLR, JAVA)]
WITH_GUESTS = [*PROGRAMS, *GUESTS]


def over(*in_ci, programs=PROGRAMS):
    def marks(program):
        return pytest.mark.slow if program in in_ci else pytest.mark.exhaustive

    def name(program):
        return program if program == NATIVE else "-".join(str(part) for part in program if part)

    parameters = [pytest.param(each, id=name(each), marks=marks(each)) for each in programs]
    return pytest.mark.parametrize("program", parameters)


def without_privilege():
    """The prefix of a command that may trace, but has no CAP_PERFMON."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        raise Unavailable("kernel.perf_event_paranoid is not 2")
    dropped = "-perfmon,-sys_admin,-syslog"
    return (
        ("setpriv", "--bounding-set", dropped, "--inh-caps", dropped) if os.geteuid() == 0 else ()
    )


@over(NATIVE)
def test_threads_that_live_briefly(program, tmp_path):
    with start(program, tmp_path, "short") as process:
        rows, summary, measured = profile_beside(process, "cpu --frequency 1999", 3)
    check_shares(rows, measured)
    assert summary["unaccounted_percent"] <= 5


@over(programs=GUESTS)
def test_cpu_in_a_guest(program, tmp_path):
    """Deep stacks would leave too few samples. The rate is out of step with the program's round."""
    with start(program, tmp_path, "shallow") as process:
        rows, summary, measured = profile_beside(process, "cpu --frequency 163", 2.5)
    check_shares(rows, measured)
    assert summary["broken"] < summary["samples"] / 20


@over(JAVA)
def test_deep_stacks(program, tmp_path):
    with start(program, tmp_path, "deep") as process:
        rows, summary, measured = profile_beside(process, "cpu --frequency 1499", 2)
    check_shares(rows, measured)
    assert rows["serve"]["total"] > 0.97 * sum(rows[site]["total"] for site in SITES)


@over(AOT, programs=WITH_GUESTS)
def test_sleeps(program, tmp_path):
    with start(program, tmp_path, "sleep") as process:
        rows, summary, measured = profile_beside(process, "wall", 2)
    check_shares(rows, measured)
    assert rows["most"]["unit"] == "microseconds"
    # This thread was asleep before the profile began, and never wakes.
    assert rows["idle"]["total"] == pytest.approx(summary["seconds"] * 1e6, rel=0.1)
    assert rows["serve"]["total"] == pytest.approx(summary["seconds"] * 1e6, rel=0.1)


@over(OLD_CORECLR, JAVA, programs=WITH_GUESTS)
def test_locks(program, tmp_path):
    with start(program, tmp_path, "lock") as process:
        rows, summary, measured = profile_beside(process, "lock", 2)
    check_shares(rows, measured)
    kinds = [name for name, each in rows.items() if each["kind"] == "wait"]
    if program == NATIVE:
        assert kinds == ["[native mutex]"]
    elif program.runtime == "hotspot":
        assert kinds[:3] == ["[monitor]", "[reentrantlock]", "[semaphore]"]
    else:
        assert kinds[:3] == ["[monitor]", "[readerwriterlockslim]", "[semaphoreslim]"]
    # The other threads sleep, and wait for work, but for no lock.
    at_sites = sum(rows[site]["total_percent"] for site in SITES)
    assert at_sites + summary["unaccounted_percent"] > 95 and "idle" not in rows


@over(NATIVE, programs=[NATIVE, Jvm(17, "Serial"), JAVA])
def test_locks_without_privilege(program, tmp_path):
    with start(program, tmp_path, "lock") as process:
        rows, summary, measured = profile_beside(process, "lock", 2, without_privilege())
    check_shares(rows, measured)
    assert summary["broken"] < summary["samples"] / 20


@over(programs=[AOT, CORECLR, OLD_CORECLR])
def test_sleeps_without_privilege(program, tmp_path):
    with start(program, tmp_path, "sleep") as process:
        rows, summary, measured = profile_beside(process, "wall", 4, without_privilege())
    check_shares(rows, measured)
    assert rows["idle"]["total"] == pytest.approx(summary["seconds"] * 1e6, rel=0.1)


@pytest.mark.exhaustive
def test_sleeps_that_look_alike_are_told_apart_by_their_stacks(tmp_path):
    with start(NATIVE, tmp_path, "naps") as process:
        rows, summary, measured = profile_beside(process, "wall", 15)
    check_shares(rows, measured)


@over(CORECLR, programs=[AOT, CORECLR, JAVA])
def test_threads_and_the_folded_base(program, tmp_path):
    def stacks(options):
        command = f"profile wall --duration 0.3 --output {tmp_path}/wall.folded {options}"
        coredig("-p", process.pid, "-e", command, status=(0, 3))
        return (tmp_path / "wall.folded").read_text().splitlines()

    with start(program, tmp_path, "sleep") as process:
        labelled = stacks("--threads --thread 'idler * name'")
        unfolded = stacks("--thread spender --unfolded")
        missing = coredig(
            "-p", process.pid, "-e", "profile cpu --duration 0.1 --thread x", status=3
        )
    idler = r'thread \d+ "idler with a long name";\[runtime\];.*Time\.[Ii]dle'
    assert any(re.match(idler, each) for each in labelled)
    assert not any("Time.serve" in each.lower() or "spender" in each for each in labelled)
    assert any(re.search(r"start_thread|libc", each) and "Time." in each for each in unfolded)
    assert not any("[runtime]" in each or "time.idle" in each.lower() for each in unfolded)
    assert "no thread is called x" in missing.err


def test_kernel_frames_have_names(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can read the kernel's symbols")
    with start(NATIVE, tmp_path, "switch") as process:
        command = "profile cpu --duration 1 --frequency 999"
        # The time that switching threads takes is the kernel's, and is not unaccounted for.
        rows = coredig("-p", process.pid, "--json", "-e", command).rows("profile")
    names = {each["function"] for each in rows if each["kind"] == "kernel"}
    known = {line.split()[2] + "_[k]" for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert any("futex" in name for name in names) and names - known == {"[kernel]"}


def test_a_counter_in_place_of_the_clock(tmp_path):
    with start(NATIVE, tmp_path, "short") as process:
        assert "page-faults" in failure("-p", process.pid, "-e", "profile cpu --event nothing")
        assert "only with cpu" in failure("-p", process.pid, "-e", "profile wall --event cycles")
        assert "takes no --threads" in failure("-p", process.pid, "-e", "profile stop --threads")
    if os.geteuid() != 0:
        return
    (tmp_path / "naps").mkdir()
    with start(NATIVE, tmp_path / "naps", "naps") as process:
        before = process.ask("")["rounds"]
        command = "profile cpu --event context-switches --frequency 5000 --duration 1"
        result = coredig("-p", process.pid, "--json", "-e", command, status=(0, 3))
        naps = 10 * (process.ask("")["rounds"] - before + 1)
    rows = by("function", result.rows("profile"))
    assert result.rows("profile.summary")[0]["unaccounted_percent"] < 20
    assert rows["serve"]["unit"] == "events" and naps / 10 < rows["serve"]["total"] < 2 * naps
