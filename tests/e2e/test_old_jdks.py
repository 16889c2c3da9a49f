"""What is particular to JDK 8 and 11: biased locks, and what is refused."""

import re
from collections import Counter

import pytest

from ..harness.java import JavaProcess, Jvm, read_log
from ..harness.live import Beside
from ..harness.programs import require_kernel_dumps
from ..harness.sources import exhaustive
from ..harness.tools import column, coredig, failure, row
from .test_hotspot_stack_roots import C1, C2, INTERPRETED, name_of, start, wait_until_at_rest

pytestmark = pytest.mark.slow

BIASED = "-XX:BiasedLockingStartupDelay=0"


def held_by_jcmd(text):
    """The address and the thread of each monitor that is locked, and not given up to wait."""
    held = set()
    for block in text.split("\n\n"):
        waiting = re.findall(r"waiting (?:on|to re-lock in wait\(\)) <(\w+)>", block)
        for address in set(re.findall(r"- locked <(\w+)>", block)) - set(waiting):
            held.add((int(address, 16), int(re.search(r" nid=(\w+)", block)[1], 0)))
    return held


@pytest.mark.parametrize(
    "jvm",
    [
        Jvm(8, "Serial", (BIASED, *C1)),
        Jvm(11, "Serial", INTERPRETED),
        *exhaustive(Jvm(8, "G1", (BIASED, *INTERPRETED)), Jvm(11, "Parallel", C2)),
    ],
    ids=name_of,
)
def test_the_holders_of_monitors_are_jcmds(jvm, tmp_path):
    with start(jvm, tmp_path) as process:
        process.ask("platform")
        wait_until_at_rest(process)
        dump = process.dump("snapshot")
        theirs = held_by_jcmd(process.jcmd("Thread.print"))
    # Most of the threads are parked without a blocker, which makes the result partial.
    locks = coredig(dump, "--json", "-e", "locks --idle", status=3).rows("locks")
    ours = {
        (int(each["address"], 16), each["thread"])
        for each in locks
        if each["kind"] == "monitor" and each["thread"]
    }
    assert len(theirs) >= 4 and ours == theirs
    assert Counter(each["kind"] for each in locks)["class initialisation"] == 1


@pytest.mark.parametrize(
    "jvm, name",
    [
        (Jvm(8, "ConcMarkSweep"), "CMS"),
        (Jvm(11, "Z"), "ZGC"),
    ],
    ids=str,
)
def test_other_collectors_are_refused_by_name(jvm, name, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:+UnlockExperimentalVMOptions")
    with JavaProcess(jvm, tmp_path) as process:
        assert row(None, "info", "-p", process.pid)["collector"] == name
        for command in ("histogram", "gctrace"):
            assert f"of {name} " in failure("-p", process.pid, "-e", command)


@pytest.mark.parametrize("version", [8, *exhaustive(11)])
def test_an_abort_for_lack_of_memory_names_its_thread(version, tmp_path):
    require_kernel_dumps()
    jvm = Jvm(version, "Serial", ("-XX:+CrashOnOutOfMemoryError",))
    with JavaProcess(jvm, tmp_path, "Faults") as process:
        process.send("upload")
        crash = row(process.wait_for_core(), "crash")
    assert (crash["reason"], crash["message"]) == ("out of memory", "Java heap space")
    assert f'"main" [_thread_in_vm, id={crash["thread"]},' in (tmp_path / "error.log").read_text()
    assert any(frame.startswith("Faults.upload (Faults.java:") for frame in crash["stack"])


@pytest.mark.exhaustive
def test_serials_collections_are_jstats(tmp_path):
    """JDK 8's log has one line for a young collection and a full one in the same pause."""
    with JavaProcess(Jvm(8, "Serial"), tmp_path, "Workload") as process:
        with Beside(process.pid, "gctrace") as tool:
            tool.next_row("gctrace.start")
            for step in ("keep 1400", "churn 100", "induce", "thin", "large 30", "churn 300"):
                process.ask(step)
            lines = tool.finish(interrupt=True).rows("gctrace")
        theirs = process.jstat()
    assert Counter(column("kind", lines)) == {"young": theirs["YGC"], "full": theirs["FGC"]}
    assert sorted(column("index", lines)) == list(range(len(lines)))
    reasons = {each["index"]: each["reason"] for each in lines}
    for index, logged in read_log(process.log).items():
        assert f"({reasons[index]})" in logged.text


def test_allocation_that_the_jvm_does_not_see_is_not_profiled(tmp_path):
    with JavaProcess(Jvm(8, "Parallel"), tmp_path) as process:
        line = failure("-p", process.pid, "-e", "profile alloc --duration 0.1")
    assert "JDK 8" in line and "G1" in line


@pytest.mark.exhaustive
def test_a_dump_in_a_collection_is_refused_by_name(tmp_path):
    with JavaProcess(Jvm(8, "Serial"), tmp_path, "Workload") as process:
        dump = process.dump_at("DefNewGeneration::copy_to_survivor_space", "churn 100")
    assert "JDK 8 and 11" in failure(dump, "-e", "histogram")
