"""Dumps from outside a pid namespace, whose threads have other ids than their runtime knows."""

import subprocess
from pathlib import Path

import pytest

from ..harness.corefile import patched
from ..harness.programs import Unavailable, Variant
from ..harness.tools import by, coredig, row, rows
from ..harness.trouble import JAVA, QUICK, over, start

UNSHARE = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child"]


def start_contained(program, folder):
    prefix = [*UNSHARE, "--mount-proc"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        raise Unavailable("namespaces cannot be made here")
    process = start(program, folder, prefix=prefix)
    process.pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
    return process


def outer_ids(process):
    """By the id inside the namespace, as the kernel has them."""
    statuses = (task / "status" for task in Path(f"/proc/{process.pid}/task").iterdir())
    lines = (each.read_text().split("NSpid:")[1].splitlines()[0].split() for each in statuses)
    return {int(ids[-1]): int(ids[0]) for ids in lines}


def answers(*target):
    """About the threads that are in locks, since others may run between two looks."""
    result = coredig(*target, "--json", "-e", 'locks; threads; roots | where kind == "stack"')
    locks = {each["address"]: (each["thread"], each["waiters"]) for each in result.rows("locks")}
    cycles = sorted(sorted(each["threads"].split()) for each in result.rows("locks.deadlock"))
    stuck = {int(thread) for cycle in cycles for thread in cycle}
    managed = {each["thread"] for each in result.rows("threads") if each["managed"]}
    roots = {
        (each["thread"], each["address"])
        for each in result.rows("roots")
        if each["thread"] in stuck
    }
    assert {each["thread"] for each in result.rows("roots")} <= managed
    assert stuck and stuck <= managed and stuck == {thread for thread, _ in roots}
    return locks, cycles, roots


@over(Variant(10, "workstation"), QUICK, JAVA[1])
def test_gcore_gives_the_live_answers(program, tmp_path):
    with start_contained(program, tmp_path) as process:
        process.ask("deadlock")
        ids = outer_ids(process)
        live = answers("-p", process.pid)
        dump = process.dump("gcore")
    assert answers(dump) == live
    if program.runtime != "hotspot":
        assert live[1] == [sorted(str(ids[dump.report[name]]) for name in ("payer", "auditor"))]


@pytest.mark.parametrize("command", ["locks", "leaks", "histogram --live", "threads"])
def test_a_thread_that_cannot_be_matched_makes_it_partial(unmatched, command):
    dump, inner, _ = unmatched
    assert f"thread {inner} cannot be matched" in coredig(dump, "-e", command, status=3).err


def test_its_stack_is_still_searched(unmatched):
    dump, _, outer = unmatched
    result = coredig(dump, "--json", "-e", "threads; roots", status=3)
    assert by("thread", result.rows("threads"))[outer]["managed"] is None
    assert outer in {each["thread"] for each in result.rows("roots") if each["kind"] == "stack"}


@pytest.fixture(scope="module")
def unmatched(shared_folder):
    """A dump in which one thread's control block is not the C library's, and that thread's ids."""
    folder = shared_folder()
    with start_contained(QUICK, folder) as process:
        inner = process.ask("deadlock")["payer"]
        outer = outer_ids(process)[inner]
        dump = process.dump("gcore")
    block = rows(dump, f"thread {outer}; registers fs_base")[-1]["number"]
    assert row(dump, "info")["pid"] == process.pid
    return patched(dump, folder, block, "<Q", 1), inner, outer
