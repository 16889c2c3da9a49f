"""A live JVM, against -Xlog:gc and jstat."""

import re
import signal
import time

import pytest

from ..harness.java import JavaProcess, Jvm, classes, read_log, read_safepoints
from ..harness.live import Beside, is_free, is_reading_input, wait_until
from ..harness.programs import jdk
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, failure, row, rows

pytestmark = pytest.mark.slow

MEBIBYTE = 1 << 20

# Past the threshold, it starts cycle after cycle while old regions await evacuation. In a small
# heap it may never get to them, and then it never comes to rest, traced or not.
GENERATIONAL = (
    "-XX:ShenandoahGCMode=generational",
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:ShenandoahExpediteMixedThreshold=1000000",
)

JVMS = [
    Jvm(8, "G1"),
    Jvm(11, "Parallel"),
    Jvm(17, "G1"),
    Jvm(17, "Z"),
    Jvm(17, "Shenandoah"),
    Jvm(21, "Serial"),
    Jvm(21, "Z", ("-XX:+ZGenerational",)),
    Jvm(25, "G1"),
    Jvm(25, "Serial"),
    Jvm(25, "Parallel"),
    Jvm(25, "Z"),
    Jvm(25, "Shenandoah"),
    Jvm(25, "Shenandoah", GENERATIONAL),
    *exhaustive(Jvm(17, "Parallel"), Jvm(21, "G1"), Jvm(8, "Parallel")),
    *exhaustive(
        Jvm(11, "G1"), Jvm(11, "Serial"), Jvm(26, "Parallel"), Jvm(27, "G1"), Jvm(27, "Serial")
    ),
]
IN_GUESTS = [Jvm(17, "Parallel", processor="arm64_bookworm"), Jvm(25, "G1", processor="arm64")]
STOP_THE_WORLD = ("G1", "Parallel", "Serial")
LOGGED_KINDS = {
    "young": r"Pause Young (?!\(Mixed)",
    "mixed": r"Pause Young \(Mixed\)",
    "full": "Pause Full",
    "degenerated": "Pause Degenerated",
    "concurrent": "Concurrent|Collection|Coalescing",
}


def settle(process):
    """Concurrent work goes on after the program has answered."""

    def is_quiet():
        logged = read_log(process.log)
        time.sleep(0.4)
        return logged == read_log(process.log)

    wait_until(is_quiet, f"the collector to come to rest in {process.log}")


def check_line(line, logged, jvm):
    assert re.search(LOGGED_KINDS[line["kind"]], logged.text)
    if jvm.collector == "Z" or not line["background"] and jvm.collector in STOP_THE_WORLD:
        assert f"({line['reason']})" in logged.text
    # Serial gives up a young collection at once if the old generation has no room.
    if jvm.collector == "Serial" and line["after"] is None:
        assert line["before"] // MEBIBYTE == logged.mebibytes[0] == logged.mebibytes[1]
    elif jvm.collector in STOP_THE_WORLD and not line["background"]:
        assert (line["before"] // MEBIBYTE, line["after"] // MEBIBYTE) == logged.mebibytes
        assert line["young_before"] + line["old_before"] == line["before"]
        assert line["young_after"] + line["old_after"] == line["after"]


def check_pauses(lines, logged, safepoints):
    """A pause contains what the log times, and lies between the log's lines around its safepoint.
    Both hold however busy the machine is. Collections that share a safepoint count together."""
    ours = {each["index"]: each["pause_us"] for each in lines}
    for index in ours:
        sharers = {index}.union(
            *(each.collections for each in safepoints if index in each.collections)
        )
        own = [each for each in safepoints if each.collections & sharers]
        rounding = len(own) + 2 * len(sharers)
        total = sum(ours[each] for each in sharers)
        assert total >= sum(logged[each].pause_us for each in sharers) - rounding
        assert total <= sum(each.span_us for each in own)


def check_against(lines, log, jvm):
    logged = read_log(log)
    for line in lines:
        check_line(line, logged[line["index"]], jvm)
    check_pauses(lines, logged, read_safepoints(log))


@pytest.mark.parametrize("jvm", [*JVMS, *exhaustive(*IN_GUESTS)], ids=str)
def test_a_line_for_each_collection(jvm, tmp_path):
    steps = ["keep 1400", "churn 100", "induce", "thin", "large 30", "churn 300", "traces"]
    unattachable = ["-XX:+DisableAttachMechanism"]
    with JavaProcess(jvm, tmp_path, "Workload", options=unattachable) as process:
        with Beside(process.pid, "gctrace --safepoints --stacks") as tool:
            tool.next_row("gctrace.start")
            earlier = read_log(process.log)
            for step in steps:
                process.ask(step)
            settle(process)
            result = tool.finish(interrupt=True)
        assert is_free(process.pid)
        last = row(None, "gc", "-p", process.pid)
    logged = {key: each for key, each in read_log(process.log).items() if key not in earlier}
    lines = [each for each in result.rows("gctrace") if each["kind"] != "safepoint"]
    assert sorted(column("index", lines)) == sorted(logged) and len(lines) > 3
    assert last["index"] == max(logged)
    check_against(lines, process.log, jvm)
    induced = [each for each in lines if each["reason"] == "System.gc()"]
    assert induced[-1]["generation"] == (None if jvm.flags == GENERATIONAL else "old")

    others = [each for each in result.rows("gctrace") if each["kind"] == "safepoint"]
    assert column("reason", others).count("ThreadDump") == 1
    # JDK 8's log names no operations.
    if jvm.feature > 8:
        operations = re.findall(r'(?:Safepoint "|safepoint region: )(\w+)', process.log.read_text())
        assert set(column("reason", others)) <= set(operations)
    assert result.rows("gctrace.summary")[0]["count"] == len(lines)
    if jvm.collector in STOP_THE_WORLD:
        assert induced[-1]["function"] == "Workload.obey"
        assert "Workload.churn" in column("function", lines)
        assert any(frame.startswith("Workload.main (Workload.java:") for frame in lines[0]["stack"])


@pytest.mark.parametrize("version", [21, *exhaustive(8, 11, 27)])
def test_mixed_collections_are_told_apart(version, tmp_path):
    jvm = Jvm(version, "G1", ("-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"))
    java = [jdk(version) / "java", *jvm.options, *jvm.logging(tmp_path / "log")]
    java += ["-cp", classes(jvm.release)]
    steps = ["keep 1500", "churn 50", "thin", "induce", "churn 400"]
    lines = coredig("--json", "-e", "gctrace", "--run", *java, "Workload", *steps).rows("gctrace")
    logged = read_log(tmp_path / "log")
    mixed = [index for index, each in logged.items() if "(Mixed)" in each.text]
    assert mixed and [each["index"] for each in lines if each["kind"] == "mixed"] == mixed
    assert sorted(column("index", lines)) == sorted(logged)


@pytest.mark.parametrize(
    "jvm",
    [Jvm(17, "G1"), Jvm(21, "Serial"), Jvm(25, "Z"), *exhaustive(Jvm(8, "G1"), Jvm(11, "Serial"))],
    ids=str,
)
def test_stepping(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "keep 10", "induce") as process:
        settle(process)
        index = max(read_log(process.log)) + 1
        with Beside(process.pid, "pause", "gc next", "gc finish") as tool:
            tool.wait_until_continued()
            process.ask("induce")
            steps = tool.finish().rows("gc")
    assert [
        (each["index"], each["generation"], each["reason"], each["in_progress"]) for each in steps
    ] == [(index, "old", "System.gc()", True), (index, "old", "System.gc()", False)]


@pytest.mark.parametrize("jvm", [Jvm(17, "Parallel"), Jvm(25, "G1")], ids=str)
def test_polling(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "induce") as process:
        with Beside(process.pid, "gctrace --poll") as tool:
            tool.next_row("gctrace.start")
            process.ask("induce")
            process.ask("churn 150")
            settle(process)
            lines = tool.finish(interrupt=True, statuses=(0, 3)).rows("gctrace")
    logged = read_log(process.log)
    assert lines[-1]["index"] == max(logged)
    for line in lines:
        assert re.search(LOGGED_KINDS[line["kind"]], logged[line["index"]].text)
        assert f"({line['reason']})" in logged[line["index"]].text


def test_what_cannot_be_polled_says_so(tmp_path):
    with JavaProcess(Jvm(21, "Shenandoah"), tmp_path, "Workload") as process:
        assert "unsafe-breakpoints" in failure("-p", process.pid, "-e", "gctrace --poll")


@pytest.mark.parametrize("jvm", [Jvm(17, "G1"), Jvm(21, "Z"), Jvm(25, "Parallel")], ids=str)
def test_counters_agree_with_jstat(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "keep 500", "churn 100", "induce") as process:
        theirs, again = None, process.jstat()
        while theirs != again:
            theirs = again
            ours = row(None, "counters --count 1 --interval 0.05", "-p", process.pid)
            generations = by("generation", rows(None, "generations", "-p", process.pid))
            again = process.jstat()
        with Beside(process.pid, "counters --interval 0.2") as tool:
            tool.next_row("counters")
            process.ask("churn 200")
            time.sleep(0.5)
            rates = column("allocation_rate", tool.finish(interrupt=True).rows("counters"))
    assert 100 * MEBIBYTE < sum(rate or 0 for rate in rates) * 0.2 < 220 * MEBIBYTE
    # The counters of the concurrent collectors lag behind their regions, which `generations` sums.
    if not jvm.is_traced:
        assert generations["old"]["size"] == ours["old_size"]
    for name, (key, unit) in {
        "OU": ("old_size", 1024),
        "EU": ("eden_size", 1024),
        "MU": ("metaspace_size", 1024),
        "CCSU": ("class_space_size", 1024),
        "YGC": ("young_collections", 1),
        "FGC": ("old_collections", 1),
        "CGC": ("concurrent_pauses", 1),
        "YGCT": ("young_time_us", 1e6),
        "FGCT": ("full_time_us", 1e6),
    }.items():
        rounding = {1024: 0.06, 1e6: 0.001, 1: 0}[unit]
        if name in theirs:
            assert ours[key] / unit == pytest.approx(theirs[name], abs=rounding), name


def test_a_stopped_jvm_is_still_read(tmp_path):
    with JavaProcess(Jvm(17, "G1"), tmp_path, "Workload", "keep 7") as process:
        # It reports before it is back at its input, and a dump in an allocation is partial.
        wait_until(lambda: is_reading_input(process.pid), "the program to rest")
        process.child.send_signal(signal.SIGSTOP)
        assert row(None, "counters --count 1 --interval 0.05", "-p", process.pid)["heap_size"] > 0
        dump = process.dump("snapshot")
    assert row(dump, "histogram --type Workload$Link")["count"] == 7000


@pytest.mark.parametrize("version", [17, 25])
def test_busy_threads_unwind_wherever_they_are_paused(version, tmp_path):
    with JavaProcess(Jvm(version, "G1"), tmp_path, "Workload", "spin") as process:
        command = "stack --all --managed; resume; continue --duration 0.005;" * 100
        frames = coredig("-p", process.pid, "--json", "-e", command, status=(0, 3)).rows("stack")
    # The interpreter and its adapters are now and then between two frames.
    assert column("function", frames).count("java.lang.Thread.run") >= 95


def test_a_process_is_suggested_by_its_main_class(tmp_path):
    with JavaProcess(Jvm(21, "G1"), tmp_path, "Workload") as process:
        assert f"{process.pid} (java)" in failure("-p", "Workload", "-e", "info", status=2)


@pytest.mark.parametrize("jvm", [Jvm(17, "G1"), Jvm(25, "Serial")], ids=str)
def test_a_buffer_that_is_taken_but_not_yet_recorded(jvm, tmp_path):
    """After a collection, eden is full of dead objects that would pass for new ones."""
    with JavaProcess(jvm, tmp_path, "Workload", "churn 150") as process:
        dump = process.dump_at("ThreadLocalAllocBuffer::fill", "churn 1")
        process.read_report()
        result = coredig(dump, "--json", "-e", "histogram", status=3)
        assert "while it allocated" in result.rows("partial")[0]["cause"]
        with Beside(process.pid, "break ThreadLocalAllocBuffer::fill; continue; verify") as tool:
            tool.wait_until_continued()
            process.ask("churn 5")
            result = tool.finish()
    assert result.rows("verify") == [] and "ran on a little" in result.err
