"""Stacks whose guard pages lie inside their mappings, as glibc makes them from 2.42 on."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from ..harness.corefile import patched
from ..harness.glibc import library_prefix, require_guards, start_native, start_trouble
from ..harness.java import Jvm
from ..harness.programs import TIMEOUT, Variant, compile_native, require_kernel_dumps
from ..harness.tools import by, column, coredig, row, rows
from ..harness.trouble import QUICK

LIBRARIES = pytest.mark.parametrize("library", ["real", "shim"])
STACK = 2 << 20
SLACK = 32 << 10


@pytest.fixture(autouse=True)
def guards():
    require_guards()


def has_guards_inside(process):
    """Such a page looks swapped out, in a mapping that can be written."""
    with open(f"/proc/{process.pid}/pagemap", "rb", buffering=0) as table:
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        for start, end in re.findall(r"^(\w+)-(\w+) rw-p", maps, re.M):
            table.seek(int(start, 16) // 4096 * 8)
            entries = table.read((int(end, 16) - int(start, 16)) // 4096 * 8)
            if any(last >> 6 == 1 for last in entries[7::8]):
                return True
    return False


def check_stacks(parts, filled):
    stacks = by("part", [each for each in parts if each["owner"] == "thread stacks"])
    for thread, size in filled.items():
        stack = stacks[f"thread {thread}"]
        assert size <= stack["resident"] <= size + SLACK
        assert stack["committed"] == pytest.approx(STACK, abs=SLACK)


def check_lost(dump, command):
    result = coredig(dump, "--json", "-e", command, status=3)
    assert "filled with zeros" in result.err and "use `snapshot`" in result.err, command
    return result


@LIBRARIES
def test_a_snapshot_has_every_stack_and_rss_tells_them_apart(library, tmp_path):
    with start_native("stacks.c", library, tmp_path) as process:
        assert has_guards_inside(process)
        check_stacks(rows(None, "rss --parts", "-p", process.pid), process.report)
        dumps = [process.dump("snapshot", name) for name in ("core", "core.zst")]
    for dump in dumps:
        assert column("function", rows(dump, "stack --all")).count("work") == len(dump.report)
        check_stacks(rows(dump, "rss --parts"), dump.report)


@LIBRARIES
def test_the_stacks_that_gcore_loses_are_partial(library, tmp_path):
    with start_native("stacks.c", library, tmp_path) as process:
        dump = process.dump("gcore")
    for command in ("stack --all", "stack --group", "threads", "rss", "thread 1; stack"):
        check_lost(dump, command)
    assert "filled with zeros" in str(row(dump, "info")["lacks"])
    assert "main" in column("function", rows(dump, "thread 0; stack"))


def test_a_stack_of_zeros_is_partial_even_if_its_thread_block_is_whole(tmp_path):
    with start_native("stacks.c", None, tmp_path) as process:
        dump = process.dump("gcore")
    page = row(dump, "registers rsp")["number"] & ~4095
    changed = patched(dump, tmp_path, page, "8192s", b"")
    for command in ("stack", "threads"):
        check_lost(changed, command)


@LIBRARIES
def test_an_overflow_into_such_a_guard(library, tmp_path):
    require_kernel_dumps()
    with start_native("stacks.c", library, tmp_path, "overflow", reports=False) as process:
        dump = process.wait_for_core()
    crash = row(dump, "crash")
    assert (crash["reason"], crash["lies_in"]) == ("stack overflow", "guard page")


def test_a_crash_whose_stack_gcore_loses_is_partial(tmp_path):
    program = compile_native("stacks.c", tmp_path / "program", "gcc")
    wrapper = " ".join(library_prefix("shim", tmp_path))
    steps = [f"set exec-wrapper {wrapper}", "run overflow", f"gcore {tmp_path}/core"]
    command = ["gdb", "-batch", "-nx", program, *(word for each in steps for word in ("-ex", each))]
    # The first thread waits for its input for as long as this pipe is open.
    reader, writer = os.pipe()
    with open(reader) as held, open(writer):
        subprocess.run(command, stdin=held, capture_output=True, check=True, timeout=TIMEOUT)
    assert check_lost(tmp_path / "core", "crash").rows()[0]["signal"] == "SIGSEGV"


def deadlocks(*target, statuses=0):
    found = coredig(*target, "--json", "-e", "locks", status=statuses).rows("locks.deadlock")
    return sorted(sorted(each["threads"].split()) for each in found)


@pytest.mark.parametrize(
    "program, library",
    [
        pytest.param(QUICK, "real", id="coreclr-real"),
        *(
            pytest.param(
                program, library, id=f"{program.runtime}-{library}", marks=pytest.mark.slow
            )
            for program, library in [
                (Variant(10, "workstation"), "real"),
                (Variant(8, "server"), "shim"),
                (Jvm(25, "G1"), "real"),
            ]
        ),
    ],
)
def test_a_runtime(program, library, tmp_path):
    with start_trouble(program, library, tmp_path) as process:
        process.ask("deadlock")
        if program.runtime != "hotspot":
            process.ask("await")
        assert has_guards_inside(process)
        live = deadlocks("-p", process.pid)
        coredig("-p", process.pid, "-e", "rss; leaks; verify; stack --all")
        snapshot = process.dump("snapshot")
        lossy = process.dump("gcore", "gcore")
    assert live and deadlocks(snapshot) == live
    if program.runtime != "hotspot":
        assert live == [sorted(str(snapshot.report[name]) for name in ("payer", "auditor"))]
    coredig(snapshot, "-e", "rss; leaks; verify; stack --all")

    check_lost(lossy, "stack --all")
    check_lost(lossy, "threads")
    # A JVM guards its Java threads by itself, so gcore may lose only the stacks of its others.
    if program.runtime == "hotspot":
        assert deadlocks(lossy, statuses=(0, 3)) == live
        return
    for command in ("leaks", "histogram --live", "locks", "roots", "tasks"):
        check_lost(lossy, command)
