"""ZGC and Shenandoah, at rest and moving objects, against the program's report and jcmd."""

import contextlib
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import status, wait_until
from ..harness.programs import TIMEOUT, Dump
from ..harness.sources import variants
from ..harness.tools import by, column, coredig, failure, row, rows

pytestmark = pytest.mark.slow

MEBIBYTE = 1 << 20
# ZGC has medium pages only in a heap of this size.
HEAP = 160 * MEBIBYTE

# With these, a cycle moves every object that has a dead neighbour.
Z = ("-XX:ZFragmentationLimit=0",)
SHENANDOAH = ("-XX:+UnlockExperimentalVMOptions", "-XX:ShenandoahGarbageThreshold=0")
GENERATIONAL = ("-XX:ShenandoahGCMode=generational", "-XX:+UseCompactObjectHeaders")
# No later cycle then repairs the frames that the program has left stale.
ON_REQUEST = ("-XX:+ZCollectionIntervalOnly",)
IN_PLACE = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+ZStressRelocateInPlace")
COMPILED = (
    "-Xcomp",
    "-XX:TieredStopAtLevel=1",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=compileonly,Moving::descend",
)

PLANTED = {"Chained": "chained", "Local": "local", "Parked": "parked", "InArray": "in_array"}

PAIRWISE = [Jvm(25, "Z", Z + ON_REQUEST), Jvm(25, "Shenandoah", SHENANDOAH + GENERATIONAL)]
FULL = [
    Jvm(17, "Z", Z),
    Jvm(21, "Z", Z),
    Jvm(21, "Z", (*Z, "-XX:+ZGenerational", *ON_REQUEST, *COMPILED)),
    Jvm(25, "Z", (*Z, *IN_PLACE, "-XX:+UseCompactObjectHeaders")),
    Jvm(27, "Z", (*Z, *IN_PLACE)),
    Jvm(27, "Shenandoah", SHENANDOAH + GENERATIONAL),
    Jvm(17, "Shenandoah", SHENANDOAH),
    Jvm(21, "Shenandoah", (*SHENANDOAH, "-XX:-UseCompressedOops")),
    Jvm(25, "Shenandoah", SHENANDOAH + COMPILED),
]


def pytest_generate_tests(metafunc):
    variants(metafunc, "jvm", [], PAIRWISE, FULL)


@pytest.fixture(scope="module")
def jvm(request):
    return request.param


@dataclass
class Moved:
    at_rest: Dump
    after_jcmd: Dump
    histogram: dict
    live_counts: dict
    owners: dict
    heap_pages: int
    caught: Dump


def is_moving(log):
    """Says whether the log has the start of a phase that moves objects, and not its end."""
    phase = r"GC\(\d+\) (?:\w: )?Concurrent (?:Relocate|evacuation)"
    lines = re.findall(phase + r"(.*)", log.read_text())
    return bool(lines) and not lines[-1].endswith("ms")


def is_stopped(pid):
    # A compiler's thread may end before the signal reaches it.
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return all(status(f"{pid}/task/{each.name}", "State") == "T" for each in tasks)
    return False


def stop_while_moving(process, log):
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        time.sleep(0.001)
        if not is_moving(log):
            continue
        # The first objects move in this time, unless the machine is busy.
        time.sleep(0.002)
        os.kill(process.pid, signal.SIGSTOP)
        wait_until(lambda: is_stopped(process.pid), "all threads to stop")
        if is_moving(log) and "being emptied" in column(
            "kind", rows(None, "regions", "-p", process.pid)
        ):
            return
        os.kill(process.pid, signal.SIGCONT)
    pytest.fail("the collector was never caught moving objects")


def counts(dump, *arguments):
    found = rows(dump, "histogram --type 'Moving$*'", *arguments)
    return {each["type"].removeprefix("Moving$"): each["count"] for each in found}


def heap_file_pages(pid):
    """The bytes in ZGC's file of shared memory that have pages, or 0 under Shenandoah."""
    for link in Path(f"/proc/{pid}/fd").iterdir():
        if os.readlink(link).startswith("/memfd:java_heap"):
            return link.stat().st_blocks * 512
    return 0


@pytest.fixture(scope="module")
def moved(jvm, shared_folder):
    folder = shared_folder()
    log = folder / "phases.log"
    options = [f"-Xms{HEAP}", f"-Xmx{HEAP}", f"-Xlog:gc,gc+start,gc+phases*=debug:{log}"]
    with JavaProcess(jvm, folder, "Moving", options=options) as process:
        at_rest = process.dump("snapshot", "at_rest")
        live_counts = counts(None, "-p", process.pid)
        owners = by("owner", rows(None, "rss", "-p", process.pid))
        pages = heap_file_pages(process.pid)
        process.jcmd("GC.run")
        histogram = process.histogram(live=True)
        after_jcmd = process.dump("snapshot", "after_jcmd")
        process.send("churn")
        stop_while_moving(process, log)
        caught = process.dump("snapshot", "caught")
    return Moved(at_rest, after_jcmd, histogram, live_counts, owners, pages, caught)


def check_counts(found, report):
    assert {key: found.get(name, 0) for name, key in PLANTED.items()} == {
        key: report[key] for key in PLANTED.values()
    }


@pytest.mark.parametrize("moment", ["at_rest", "caught"])
def test_each_planted_object_is_found_once(moved, moment):
    dump = getattr(moved, moment)
    listings = "; ".join(f"objects --type 'Moving${name}' | select type id" for name in PLANTED)
    result = coredig(dump, "--json", "-j", "3", "-e", f"verify; {listings}")
    assert result.rows("verify") == []
    for name, key in PLANTED.items():
        ids = [each["id"] for each in result.rows() if each["type"] == f"Moving${name}"]
        assert sorted(ids) == list(range(dump.report[key])), name


def test_a_paused_process_gives_the_same(moved):
    check_counts(moved.live_counts, moved.at_rest.report)


def test_counts_and_bytes_agree_with_jcmd(moved):
    ours = {
        each["key"]: (each["count"], each["size"])
        for each in rows(moved.after_jcmd, "objects | group type")
    }
    assert len(moved.histogram) > 200
    assert {name: ours.get(name) for name in moved.histogram} == moved.histogram


@pytest.mark.parametrize("moment", ["at_rest", "caught"])
def test_frames_that_have_yet_to_be_repaired(moved, moment):
    dump = getattr(moved, moment)
    result = coredig(dump, "--json", "-e", "objects --type Moving$Local; roots; locks --known")
    locals_ = set(column("address", result.rows("objects")))
    held = [each for each in result.rows("roots") if each["address"] in locals_]
    assert {each["address"] for each in held if "Moving.descend" in each["name"]} == locals_
    locks = [each for each in result.rows("locks") if each["type"] == "Moving$Local"]
    assert set(column("address", locks)) == locals_


def test_the_locals_of_such_frames(moved, jvm):
    dump = moved.at_rest
    stacks = coredig(dump, "--json", "-e", "stack --all").rows("stack")
    frames = [each for each in stacks if each["function"] == "Moving.descend"]
    assert len(frames) == dump.report["local"]
    commands = "; ".join(f"frame {each['frame']}; locals" for each in frames)
    arguments = [dump, "--json", "-e", f"thread {frames[0]['thread']}; {commands}"]
    if COMPILED[0] in jvm.flags:
        assert "this frame's code is compiled" in coredig(*arguments, status=1).err
        return
    shown = [each for each in coredig(*arguments).rows("locals") if each["name"] == "local"]
    objects = rows(dump, "objects --type Moving$Local | select address id | sort id")
    assert column("value", reversed(shown)) == column("address", objects)


def test_leaks_and_paths(moved):
    result = coredig(
        moved.caught, "--json", "-e", "leaks; objects --type Moving$Chained | head 1 | path"
    )
    first = result.rows("leaks")[0]
    assert (first["holder"], first["count"]) == ("Moving.chains", moved.caught.report["chained"])
    assert result.rows("path")[0]["via"] == "Moving.chains"


def test_garbage_is_said_to_be_left_out(moved):
    dump = moved.at_rest
    assert "live objects only" in coredig(dump, "-e", "histogram").out
    assert "Unloaded" not in counts(dump)
    for command in ("histogram --dead", "holes"):
        assert "can be read only from its roots" in failure(dump, "-e", command)


def test_large_objects_have_regions_of_their_own(moved, jvm):
    kinds = set(column("kind", rows(moved.at_rest, "regions")))
    assert kinds >= ({"medium", "large"} if jvm.collector == "Z" else {"humongous"})


def test_the_heap_counts_once_and_the_tables_are_known(moved, jvm):
    heap = [moved.owners[name] for name in ("managed objects", "free space in the heap")]
    assert sum(each["committed"] for each in heap) == HEAP
    assert moved.owners["collector bookkeeping"]["committed"] > 0
    assert moved.owners["unexplained"]["resident"] < MEBIBYTE
    if jvm.collector == "Z":
        assert sum(each["resident"] for each in heap) <= moved.heap_pages


def test_a_snapshot_has_the_three_views_once(tmp_path):
    with JavaProcess(Jvm(17, "Z"), tmp_path) as process:
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        dump = process.dump("snapshot")
    views = [int(each, 16) for each in re.findall(r"^(\w+)-\S+ \S+ 0+ .*java_heap", maps, re.M)]
    headers = subprocess.check_output(["readelf", "-lW", dump.core], text=True)
    offsets = {
        int(address, 16): offset for offset, address in re.findall(r"LOAD +(\w+) (\w+)", headers)
    }
    assert len(views) == 3 and len({offsets[each] for each in views}) == 1
    field = int(row(dump, "print &App.orders[7].id")["value"].split()[0], 16) - views[-1]
    reads = [word for each in views for word in ("-ex", f"output *(long *){each + field}")]
    assert subprocess.run(
        ["gdb", "-batch", "-nx", "--readnever", "-c", dump.core, *reads],
        capture_output=True,
        text=True,
    ).stdout.endswith("\n777")
