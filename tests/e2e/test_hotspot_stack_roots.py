"""What Java's stacks keep alive, against the JVM's own collector."""

import re
import subprocess
import time
from collections import Counter

import pytest

from ..harness.guest import GUEST_TIMEOUT
from ..harness.java import JavaProcess, Jvm, type_name
from ..harness.live import Beside
from ..harness.programs import TIMEOUT, require_kernel_dumps, run_tool
from ..harness.sources import exhaustive
from ..harness.tools import column, coredig, rows
from .test_hotspot import check_stacks

pytestmark = pytest.mark.slow

INTERPRETED = ("-Xint",)
C1 = ("-Xbatch", "-XX:TieredStopAtLevel=1")
# Without traps, the compiled code stays in use when the threads first take the paths that rest.
C2 = (
    "-Xbatch",
    "-XX:-TieredCompilation",
    "-XX:CompileThreshold=1000",
    "-XX:PerMethodTrapLimit=0",
    "-XX:PerBytecodeTrapLimit=0",
)
WIDE = "-XX:-UseCompressedOops"
# An emulated compiler is slow.
FEW_METHODS = tuple(
    f"-XX:CompileCommand={each}"
    for each in ("quiet", "compileonly,Frames*::*", "compileonly,jdk.internal.vm.Cont*::*")
)

JVMS = [
    Jvm(8, "G1", INTERPRETED),
    Jvm(8, "Parallel", C2),
    Jvm(17, "Parallel", C2),
    Jvm(21, "G1", (*C1, WIDE)),
    Jvm(25, "Parallel", INTERPRETED),
    Jvm(27, "G1", C2),
    *exhaustive(
        Jvm(8, "Serial", C1),
        Jvm(11, "Serial", INTERPRETED),
        Jvm(11, "G1", C2),
        Jvm(17, "G1", INTERPRETED),
        Jvm(21, "Serial", INTERPRETED),
        Jvm(25, "G1", C2),
        Jvm(26, "Serial", C1),
    ),
]

# These are the objects that one thread of each scene of Frames.java will use again.
HELD = {
    "Local": (1, "holdLocal"),
    "Operand": (1, "holdOperand"),
    "Inlined": (1, "holdInlined"),
    "Caught": (1, "holdInHandler"),
    "Contended": (1, "contend"),
    "Initialising": (1, "initialise"),
    "Deoptimised": (1, "assumeShape"),
    "Resumed": (200, "resume"),
    "Argument": (7, None),
    "Receiver": (1, None),
    "Reflected": (1, None),
    "Monitor": (1, None),
}


def name_of(jvm):
    mode = {INTERPRETED[-1]: "interpreted", C1[-1]: "C1", C2[-1]: "C2"}
    return "-".join([str(jvm.version), *(mode[each] for each in jvm.flags if each in mode)])


def start(jvm, folder):
    rounds = 1 if "-Xint" in jvm.flags else 3000
    # Some virtual threads rest on their carriers.
    carriers = ["-Djdk.virtualThreadScheduler.parallelism=8"]
    return JavaProcess(jvm, folder, "Frames", str(rounds), options=carriers)


def collect(process):
    """Has the JVM collect, and count what is left."""
    counts = Counter()
    histogram = process.jcmd("GC.class_histogram")
    for count, name in re.findall(r"^ *\d+: +(\d+) +\d+ +(\S+)", histogram, re.M):
        counts[type_name(name)] += int(count)
    return counts


def live(dump):
    counts = Counter()
    for each in rows(dump, "histogram --live"):
        counts[each["type"]] += each["count"]
    return counts


def without_fillers(counts, jvm):
    """jcmd counts what fills unused space. JDK 17 has no classes for that alone."""
    fillers = r"int\[\]|java\.lang\.Object" if jvm.version <= 17 else r"jdk\.internal\.vm\.Filler.*"
    return {name: count for name, count in counts.items() if not re.fullmatch(fillers, name)}


def wait_until_at_rest(process):
    """No thread has been given a processor for a while, other than the JVM's own timers."""

    def java_threads():
        # A compiler's thread may end before its files are read.
        script = 'cd "/proc/$0/task" && grep -s "" */stat */schedstat'
        text = run_tool(["sh", "-c", script, process.pid], stdout=subprocess.PIPE, text=True).stdout
        names = "java|Thread-|ForkJoin|Reference|Common-Cleaner"
        states = dict(re.findall(rf"^(\d+)/stat:\d+ \((?:{names}).*\) (\w)", text, re.M))
        times = dict(re.findall(r"^(\d+)/schedstat:(.*)", text, re.M))
        return {each: times[each] for each in states} if set(states.values()) == {"S"} else None

    deadline = time.monotonic() + (GUEST_TIMEOUT if process.guest else TIMEOUT)
    earlier = None
    while (states := java_threads()) is None or states != earlier:
        assert time.monotonic() < deadline, "the threads never came to rest"
        earlier = states
        time.sleep(0.1)


def kinds_of_threads(jvm):
    return ["platform"] if jvm.version <= 17 else ["platform", "virtual"]


def play_scenes(process, jvm):
    # This starts the thread that answers jcmd.
    process.jcmd("VM.version")
    for command in (*kinds_of_threads(jvm), "deoptimise"):
        process.ask(command)
        wait_until_at_rest(process)


def check_holders(dump, ours, jvm):
    kinds = kinds_of_threads(jvm)
    assert ours["Frames$Stale"] == 0
    assert ours["Frames$Unused"] == (len(kinds) if "-Xint" in jvm.flags else 0)
    roots = rows(dump, "roots")
    assert not [each for each in roots if "possible" in each["name"]]
    for name, (count, method) in HELD.items():
        assert ours[f"Frames${name}"] == count * len(kinds), name
        pattern = rf'local of (thread \d+ "[^"]+"|a virtual thread) in Frames\.{method}'
        holders = [each["name"] for each in roots if each["type"] == f"Frames${name}"]
        assert not method or any(re.fullmatch(pattern, each) for each in holders), holders
    threads = {each["address"] for each in roots if re.match(r"thread \d+", each["name"])}
    assert threads
    handles = {each["address"] for each in roots if each["name"] == "Thread OopStorage"}
    assert threads and not threads & handles


@pytest.mark.parametrize("jvm", JVMS, ids=name_of)
def test_live_counts_are_the_collectors(jvm, tmp_path):
    with start(jvm, tmp_path) as process:
        play_scenes(process, jvm)
        # Loading a class leaves a stream to be finalized, which a collection would bring back.
        if jvm.version == 8:
            process.jcmd("GC.run")
            process.jcmd("GC.run_finalization")
        # The first dump has garbage, and the second has chunks that a collection has compressed.
        moments = []
        for name in ("first", "second"):
            wait_until_at_rest(process)
            moments.append((process.dump("snapshot", name), collect(process)))
    for dump, theirs in moments:
        ours = live(dump)
        assert without_fillers(ours, jvm) == without_fillers(theirs, jvm)
        check_holders(dump, ours, jvm)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "jvm",
    [Jvm(17, "G1", INTERPRETED, "arm64"), Jvm(21, "G1", (*C2, *FEW_METHODS), "arm64")],
    ids=name_of,
)
def test_frames_on_arm64(jvm, tmp_path):
    with start(jvm, tmp_path) as process:
        play_scenes(process, jvm)
        theirs = collect(process)
        wait_until_at_rest(process)
        stacks = process.threads()
        dump = process.dump("kernel")
    check_stacks(dump, stacks)
    ours = live(dump)
    items = [name for name in {*ours, *theirs} if re.match(r"Frames\$\w", name)]
    assert [ours[name] for name in items] == [theirs[name] for name in items]
    check_holders(dump, ours, jvm)


@pytest.mark.parametrize("jvm", [Jvm(17, "G1", C1), Jvm(21, "Parallel", C2)], ids=name_of)
def test_threads_that_a_safepoint_has_stopped(jvm, tmp_path):
    core = tmp_path / "dump"
    commands = ("break VM_GC_HeapInspection::doit", "continue", f"snapshot {core}")
    with start(jvm, tmp_path) as process:
        process.ask("spin")
        with Beside(process.pid, *commands) as tool:
            tool.wait_until_continued()
            theirs = collect(process)
            tool.finish()
        dump = process.as_dump(core)
    assert theirs["Frames$Looping"] == 7
    assert without_fillers(live(dump), jvm) == without_fillers(theirs, jvm)
    assert not [name for name in column("name", rows(dump, "roots")) if "possible" in name]


def test_running_threads_lose_nothing(tmp_path):
    with start(Jvm(25, "Parallel", C2), tmp_path) as process:
        for command in ("allocate", "spin", "spin-virtually"):
            process.ask(command)
        for _ in range(4):
            command = "histogram --live --type Frames$Looping"
            # A thread that is caught between two frames makes the result partial.
            found = coredig("-p", process.pid, "--json", "-e", command, status=(0, 3)).rows()
            assert column("count", found) == [14]


def test_the_thread_that_ran_out_of_memory_is_blamed(tmp_path):
    require_kernel_dumps()
    jvm = Jvm(21, "Parallel", ("-Xms24m", "-Xmx24m", "-XX:+CrashOnOutOfMemoryError"))
    with JavaProcess(jvm, tmp_path, "Frames", "0") as process:
        process.send("exhaust")
        dump = process.wait_for_core()
    # The JVM's frames that failed to allocate have stale addresses of the list's array.
    names = [each["name"] for each in rows(dump, "roots") if "[]" in each["type"]]
    assert not [name for name in names if "possible" in name]
    leak = rows(dump, "leaks")[0]
    assert leak["type"] == "Frames$Row"
    assert re.match(r"local of thread \d+.* in Frames\.loadAll", leak["path"])


@pytest.mark.exhaustive
def test_small_locals_do_not_stand_for_large_ones(tmp_path):
    (tmp_path / "Locals.java").write_text(
        """
        import java.util.*;
        class Locals {
            static class Item { long a, b, c; }
            static void wait(char[] before, char[] text, char[] after) throws Exception {
                System.out.println("{}");
                System.in.read();
                System.out.println("" + before + text + after);
            }
            public static void main(String[] arguments) throws Exception {
                List<Item> items = new ArrayList<>();
                Object first = new Object(), second = new int[3];
                for (int i = 0; i < 200000; i++) items.add(new Item());
                wait(new char[1], new char[3000000], new char[2]);
                System.out.println("" + items + first + second);
            }
        }"""
    )
    with JavaProcess(Jvm(17, "G1"), tmp_path, tmp_path / "Locals.java") as process:
        dump = process.dump("snapshot")
    first, second = rows(dump, "leaks | head 2")
    assert "200,000 Locals$Item in one java.util.ArrayList" in first["summary"][1]
    (text,) = rows(dump, "objects --type char[] | where size > 6000000")
    assert second["address"] == text["address"]
