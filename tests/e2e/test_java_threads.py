"""Platform and virtual threads of Tomcat, against jcmd's dump of threads and the service itself."""

import json
import random
import re
import subprocess
import time
from collections import Counter, defaultdict

import pytest

from ..harness.diagnosis import check_first
from ..harness.java import Jvm
from ..harness.programs import TIMEOUT
from ..harness.sources import variants
from ..harness.stalls import (
    VIRTUAL_HANGS,
    await_rest,
    dump_whole_stacks,
    hangs_of,
    json_tables,
    start_stalls,
)
from ..harness.tools import by, rows

PARKED = 400
# jcmd leaves out the frames of the JVM's own hidden methods.
HIDDEN = re.compile(
    r"\$\$Lambda|LambdaForm|\$Holder\.|jdk\.internal\.vm\.Continuation\.|Thread\.runWith"
    r"|VirtualThread\.yieldContinuation|VThreadContinuation|DirectMethodHandleAccessor\.invokeImpl"
)


pytestmark = pytest.mark.slow


def pytest_generate_tests(metafunc):
    variants(metafunc, "jvm", [], [Jvm(25, "G1")], [Jvm(21, "Parallel"), Jvm(21, "G1", ("-Xint",))])


@pytest.fixture(scope="module")
def jvm(request):
    return request.param


@pytest.fixture(scope="module")
def parked(jvm, tmp_path_factory):
    """Gives the snapshot, and jcmd's threads by their ids."""
    folder = tmp_path_factory.mktemp("parked")
    with start_stalls(jvm, folder) as service:
        service.ask(f"hang {' '.join(hangs_of(jvm))}")
        await_rest(service, [name for hang in hangs_of(jvm).values() for name in hang.waits])
        for command in (f"park {PARKED}", "pin", "resume"):
            service.ask(command)
        listing = folder / "threads.json"
        command = [
            service.tools / "jcmd",
            service.pid,
            "Thread.dump_to_file",
            "-format=json",
            listing,
        ]
        subprocess.run(list(map(str, command)), check=True, capture_output=True, timeout=TIMEOUT)
        dump = dump_whole_stacks(service)
    containers = json.loads(listing.read_text())["threadDump"]["threadContainers"]
    return dump, {int(each["tid"]): each for one in containers for each in one["threads"]}


def java_stacks(dump):
    """Gives each thread's frames as jcmd spells them, by the ids that Java has."""
    java_ids = {
        (each["thread"], each["virtual"]): each["managed_id"]
        for each in rows(dump, "threads --virtual")
    }
    stacks = defaultdict(list)
    for each in json_tables(dump, "stack --all --virtual --managed")["stack"]:
        if not HIDDEN.search(each["function"]):
            place = f"{each['file']}:{each['line']}" if each["line"] else None
            stacks[java_ids[each["thread"], each["virtual"]]].append((each["function"], place))
    return stacks


def jcmd_stack(thread):
    frames = [re.fullmatch(r"(?:.*/)?(.*)\((.*)\)", each).groups() for each in thread["stack"]]
    return [
        (name, place if ":" in place else None) for name, place in frames if not HIDDEN.search(name)
    ]


def is_at_rest(thread):
    """The others serve the load, or spin."""
    frames = " ".join(thread["stack"])
    return re.search(r"Incidents\.(Hangs|Backlog)", frames) and "Backlog.spin" not in frames


def test_stacks_and_names_are_jcmds(parked):
    dump, theirs = parked
    stacks = java_stacks(dump)
    names = {each["managed_id"]: each["name"] for each in rows(dump, "threads --virtual")}
    resting = {number: thread for number, thread in theirs.items() if is_at_rest(thread)}
    assert len(resting) > PARKED + 20
    for number, thread in resting.items():
        assert (names[number] or "", stacks[number]) == (thread["name"], jcmd_stack(thread))


def test_locks_are_jcmds(jvm, parked):
    if jvm.version < 25:
        pytest.skip("jcmd lists locks in this dump from JDK 25 on")
    dump, theirs = parked
    locks = json_tables(dump, "locks")["locks"]
    awaited = {name: lock for lock in locks for name in lock["waiter_names"] or []}
    owners = {
        monitor: thread["name"]
        for thread in theirs.values()
        for frame in thread.get("monitorsOwned", [])
        for monitor in frame["locks"]
    }
    checked = Counter()
    for thread in filter(is_at_rest, theirs.values()):
        lock = awaited.get(thread["name"])
        if "blockedOn" in thread:
            assert (lock["kind"], lock["thread_name"]) == ("monitor", owners[thread["blockedOn"]])
            checked["monitors"] += 1
        elif thread["name"] and "Sync@" in thread.get("parkBlocker", {}).get("object", ""):
            assert lock["type"] == thread["parkBlocker"]["object"].split("@")[0]
            checked["synchronizers"] += 1
    assert checked["monitors"] >= 8 and checked["synchronizers"] >= 8


def test_parked_threads_are_grouped_or_counted(parked):
    dump, theirs = parked
    groups = json_tables(dump, "stack --group --virtual")["stack"]
    sizes = {each["function"]: each["count"] for each in groups}
    assert sizes["Incidents.Backlog.queue"] == PARKED * 3 // 4
    assert sizes["Incidents.Backlog.dine"] == PARKED // 4
    virtual = [each for each in rows(dump, "threads --virtual") if each["virtual"]]
    named = {name for hang in VIRTUAL_HANGS.values() for name in hang.waits} - {"driver"}
    assert len(virtual) == PARKED + len(named | {"cook", "writer", "runner"})
    assert {each["thread"] for each in virtual} <= set(theirs)
    (omitted,) = json_tables(dump, "stack --all")["stack.omitted"]
    unmounted = sum(each["carrier"] is None for each in virtual)
    assert omitted["virtual_threads"] == unmounted
    assert f": {unmounted}." in omitted["summary"][0]


def test_who_is_pinned_and_why(jvm, parked):
    threads = by("name", rows(parked[0], "threads --virtual"))
    by_monitor = "a monitor" if jvm.version < 24 else None
    assert [
        threads[name]["pinned"] for name in ("writer", "cook", "planner", "runner", "shopper")
    ] == [
        "a class initialiser",
        by_monitor,
        by_monitor,
        None,
        None,
    ]


def test_a_resumed_thread_has_its_whole_stack(parked):
    functions = [each["function"] for each in rows(parked[0], "stack --thread runner --managed")]
    assert functions.count("Incidents.Backlog.descend") == 301
    assert "java.lang.VirtualThread.run" in functions


@pytest.mark.parametrize("seed", [1, 2])
def test_stacks_are_grouped_exactly_if_they_print_alike(jvm, seed, tmp_path):
    chance = random.Random(seed)
    paths = [
        chance.choice("pv") + "".join(chance.choices("0123", k=chance.randint(1, 3)))
        for _ in range(150)
    ]
    with start_stalls(jvm, tmp_path) as service:
        service.ask(f"wander {' '.join(paths)}")
        dump = dump_whole_stacks(service)

    def shown(frame):
        return frame["function"], frame["module"], frame["file"], frame["line"]

    alone = defaultdict(list)
    for each in json_tables(dump, "stack --all --virtual")["stack"]:
        alone[each["thread_name"], each["thread"]].append(shown(each))
    groups = []
    for each in json_tables(dump, "stack --group --virtual")["stack"]:
        if each["frame"] == 0:
            groups.append((set(each["thread_names"] or []), each["threads"].split(), []))
        groups[-1][2].append(shown(each))
    wanderers = [group for group in groups if any("wanderer" in name for name in group[0])]
    assert Counter(paths) == {
        name.split()[1]: len(threads) for (name,), threads, _ in wanderers
    } and len(wanderers) == len(set(paths))
    for (name,), threads, frames in wanderers:
        assert all(alone[name, int(thread)] == frames for thread in threads)


def test_the_thread_that_holds_up_a_safepoint(tmp_path):
    with start_stalls(Jvm(21, "Serial"), tmp_path) as service:
        service.ask("safepoint")
        deadline = time.monotonic() + TIMEOUT
        # The JVM logs an operation before it stops the threads for it.
        while "GenCollectFull" not in service.log.read_text():
            assert time.monotonic() < deadline, "the collection was never asked for"
            time.sleep(0.05)
        time.sleep(0.2)
        dump = dump_whole_stacks(service)
    check_first(dump, "stuck_safepoint", "Incidents.Backlog.churn")
    (verdict,) = json_tables(dump, "locks")["locks.safepoint"]
    assert (verdict["thread"], verdict["function"]) == (
        dump.report["churner"][0],
        "Incidents.Backlog.churn",
    )
