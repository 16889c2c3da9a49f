"""Deadlocks, pending tasks and a starved pool, against the program, jstack and dotnet-dump."""

import re
import subprocess
from collections import Counter

import pytest

from ..harness.programs import TIMEOUT, Variant
from ..harness.reference import sos_command
from ..harness.tools import by, column, coredig, rows
from ..harness.trouble import DOTNET, GUESTS, JAVA, MUSL, OLDER, WINDOWS, over, start


def hang(program, folder, *commands, dumper="snapshot"):
    with start(program, folder) as process:
        for command in commands:
            process.ask(command)
        return process.dump(dumper)


def ids(text):
    return sorted(map(int, (text or "").split()))


def sos(dump, command):
    return subprocess.check_output(sos_command(dump, command), text=True, timeout=TIMEOUT)


@over(*DOTNET, *OLDER, *GUESTS, *MUSL, *WINDOWS, Variant(10, "workstation", "windows_coreclr"))
def test_a_deadlock(program, tmp_path):
    dump = hang(program, tmp_path, "deadlock")
    result = coredig(dump, "--json", "-e", "locks")
    names = {thread: name for name, thread in dump.report.items()}
    found = {
        each["type"]: (
            names[each["thread"]],
            each["entries"],
            {names[thread] for thread in ids(each["waiters"])},
            each["deadlock"],
        )
        for each in result.rows("locks")
        if each["thread"] not in (None, dump.main_thread)
    }
    expected = {
        "Account": ("payer", 1, {"auditor", "bystander"}, 1),
        "Ledger": ("auditor", 1, {"payer", "keeper"} & set(dump.report), 1),
        "Journal": ("writer", 2, set(), None),
    }
    if program.major > 8:
        expected["System.Threading.Lock"] = ("keeper", 1, {"visitor"}, None)
    assert found == expected
    # .NET 7 inlines Monitor.Wait, so that wait is listed as unexplained.
    if program.major != 7:
        (inbox,) = [each for each in result.rows("locks") if each["thread"] is None]
        assert (inbox["kind"], ids(inbox["waiters"])) == ("condition", [dump.report["listener"]])
    (cycle,) = result.rows("locks.deadlock")
    assert {names[thread] for thread in ids(cycle["threads"])} == {"payer", "auditor"}


@over(*DOTNET, *OLDER, *GUESTS, *MUSL)
def test_a_task_that_never_completes_and_a_starved_pool(program, tmp_path):
    with start(program, tmp_path) as process:
        process.ask("await")
        (idle,) = coredig("-p", process.pid, "--json", "-e", "tasks").rows("tasks.pool")
        process.ask("starve")
        dump = process.dump("snapshot")
    result = coredig(dump, "--json", "-e", "tasks")
    chains = {}
    for each in result.rows("tasks"):
        name = each["function"].removeprefix("System.Threading.Tasks.")
        chains.setdefault((each["chain"], each["count"]), []).append((name, each["await"]))
    expected = {
        (1, 5): [
            ("Task<System.Int32>", None),
            ("Hangs.Fetch", 1),
            ("Hangs.Handle", 0),
            ("Task+WhenAllPromise", None),
            ("Hangs.Serve", 0),
        ],
        (2, 1): [("Task+DelayPromise", None), ("Hangs.Pause", 0), ("Hangs.Poll", 0)],
    }
    if "names" not in program.features:
        expected = {key: [(name, None) for name, _ in chain] for key, chain in expected.items()}
    assert chains == expected
    (pool,) = result.rows("tasks.pool")
    assert (idle["starved"], idle["queued"], pool["starved"]) == (False, 0, True)
    assert (pool["workers"], pool["blocked"], pool["queued"], pool["max_workers"]) == (
        dump.report["workers"],
        3,
        dump.report["queued"],
        3,
    )


@pytest.mark.slow
@over(*(each for each in DOTNET if each.runtime == "coreclr"))
def test_dotnet_dump_agrees(program, tmp_path):
    dump = hang(program, tmp_path, "deadlock", "await", dumper="createdump")
    # MonitorHeld counts 1 for the holder and 2 for each waiter. On .NET 11 it leaves waiters out.
    per_waiter = 2 if program.major < 11 else 0
    blocks = re.findall(
        r"^ *\d+ +\w+ +(\d+) +(\d+) +\w+ +(\w+) +\d+ +(\w+) ", sos(dump, "syncblk"), re.M
    )
    ours = by("address", rows(dump, 'locks | where kind == "monitor"')[1:])
    assert len(blocks) >= 2
    for held, entries, thread, address in blocks:
        lock = ours[hex(int(address, 16))]
        assert (1 + per_waiter * lock["waiting"], lock["entries"], lock["thread"]) == (
            int(held),
            int(entries),
            int(thread, 16),
        )

    theirs = Counter()
    # It prints a tree under each awaited task, whose branches are the chains.
    for stack in re.split(r"\n  (?=[0-9a-f]{12})", sos(dump, "dumpasync")):
        methods = re.findall(r"\((-?\d+)\) Hangs\+<(\w+)>d__", stack)
        if methods:
            theirs[tuple((f"Hangs.{name}", int(state)) for state, name in methods)] += 1
    chains = {}
    for each in coredig(dump, "--json", "-e", "tasks | where async").rows("tasks"):
        key = (each["chain"], each["count"])
        chains[key] = (*chains.get(key, ()), (each["function"], each["await"]))
    assert {methods: count for (_, count), methods in chains.items()} == theirs
    summary = re.findall(r" ([\d,]+) +Hangs\+<(\w+)>d__", sos(dump, "dumpasync --stats"))
    ours = {each["key"]: each["count"] for each in rows(dump, "dumpasync --stats")}
    assert summary and ours == {f"Hangs.{name}": int(count) for count, name in summary}


@over(*JAVA)
def test_jstack_agrees(program, tmp_path):
    with start(program, tmp_path) as process:
        process.ask("deadlock")
        command = [process.tools / "jstack", "-l", str(process.pid)]
        listing, *cycles = subprocess.check_output(command, text=True).split("Found one Java-level")
        dump = process.dump("snapshot")
    holders, waiters, names = {}, {}, {}
    for block in re.split(r'\n(?=")', listing)[1:]:
        thread = int(re.search(r" nid=(\w+)", block)[1], 0)
        names[block.split('"')[1]] = thread
        released = re.findall(r"- waiting on <(\w+)>", block)
        for address in re.findall(r"- (?:locked )?<(\w+)>", block):
            if address not in released:
                holders[int(address, 16)] = thread
        for address in re.findall(r"- (?:waiting to lock|parking to wait for ) <(\w+)>", block):
            waiters.setdefault(int(address, 16), []).append(thread)
    result = coredig(dump, "--json", "-e", "locks")
    assert {
        int(each["address"], 16): (each["thread"], ids(each["waiters"]))
        for each in result.rows("locks")
        if each["thread"]
    } == {
        address: (thread, sorted(waiters.get(address, []))) for address, thread in holders.items()
    }
    # jstack also lists a thread that only waits for a deadlock's lock.
    theirs = [{names[name] for name in re.findall(r'held by "(\w+)"', each)} for each in cycles]
    ours = [set(ids(each)) for each in column("threads", result.rows("locks.deadlock"))]
    assert len(ours) == 2 and sorted(map(sorted, ours)) == sorted(map(sorted, theirs))
