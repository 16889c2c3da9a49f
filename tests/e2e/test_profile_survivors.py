"""`profile alloc --live`, against programs that say how much each of their sites has kept."""

import contextlib
import re
import signal
import time
from pathlib import Path

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import Beside, status, wait_until
from ..harness.programs import Process, Variant, publish
from ..harness.sources import exhaustive
from ..harness.tools import coredig, failure

G1 = Jvm(21, "G1")
AOT = Variant(10, "workstation")
COMPACT = ("-XX:+UseCompactObjectHeaders",)
JVM_OPTIONS = (
    "-Xms192m",
    "-Xmx192m",
    "-XX:TLABSize=127k",
    "-XX:-ResizeTLAB",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,Survivors::*",
)
STEPS = 2_000_000
# So many turns slow the program enough for every buffer to be sampled. Samples that come in windows
# have unequal weights, and up to four times the variance.
TURNS = 200
# A hundredth of them leak, so the standard error of the leak's bytes is a tenth.
ENOUGH_SAMPLES = 10_000
TOLERANCE = 0.4


def named(value):
    return (
        "-".join(str(part) for part in value if part) if isinstance(value, Variant) else str(value)
    )


def over(usual, *others):
    return pytest.mark.parametrize("program", [*usual, *exhaustive(*others)], ids=named)


def start(program, folder, *options, prefix=()):
    if program.runtime == "hotspot":
        options = (*JVM_OPTIONS, *options)
        return JavaProcess(program, folder, "Survivors", options=options, prefix=prefix)
    environment = {"DOTNET_GCgen0size": "800000", "DOTNET_GCDynamicAdaptationMode": "0"}
    return Process(publish("Survivors", *program), folder, environment=environment, prefix=prefix)


def young_generation(program):
    return ("-Xmn16m",) if program.runtime == "hotspot" else ()


def ask(process, command, **expected):
    return coredig("-p", process.pid, "--json", "-e", command, **expected)


@contextlib.contextmanager
def profiled(process, options=""):
    process.ask("run 100000")
    ask(process, f"profile start alloc --live --detach {options}")
    try:
        yield
    finally:
        ask(process, "profile stop", status=(0, 1, 2, 3))


def count_samples(process):
    return ask(process, "profile status", status=(0, 3)).rows("profile.summary")[0]["samples"]


def work(process, enough=ENOUGH_SAMPLES, how="run", turns=TURNS):
    """A busy machine gives fewer samples for the same work, so this goes by their number."""
    before = count_samples(process)
    while count_samples(process) < before + enough:
        process.ask(f"{how} {STEPS} {turns}")


def totals(result):
    return {each["function"].lower(): each["total"] for each in result.rows("profile")}


def sites(result):
    found = totals(result)
    names = ("leak", "cache", "churn", "leaklarge", "churnlarge")
    return {name: found.get(f"survivors.{name}", 0) for name in names}


def check_leak_is_first(process):
    result = ask(process, "profile dump")
    found = sites(result)
    assert found["leak"] == pytest.approx(process.report["leaked"], rel=TOLERANCE)
    # The cache has only about ten samples. With its dead entries it would far exceed the leak.
    assert found["cache"] < min(found["leak"], 4 * process.report["cached"])
    assert found["churn"] < found["leak"] / 20
    return result


@pytest.mark.slow
@over(
    [G1, AOT],
    *(
        Jvm(version, collector)
        for version in (11, 17, 25, 27)
        for collector in ("G1", "Parallel", "Serial")
    ),
    Jvm(21, "Parallel"),
    Jvm(21, "Serial"),
    *(Jvm(25, collector, COMPACT) for collector in ("G1", "Parallel", "Serial")),
    Variant(8, "server"),
    Variant(9, "workstation"),
    Variant(10, "server"),
    AOT._replace(processor="arm64"),
    G1._replace(processor="arm64"),
)
def test_the_leaking_site_is_first(program, tmp_path):
    with start(program, tmp_path, *young_generation(program)) as process, profiled(process):
        work(process, enough=ENOUGH_SAMPLES // 2)
        for command in ("gc", "sweep", "background"):
            process.ask(command)
            work(process, enough=ENOUGH_SAMPLES // 6)
        before = check_leak_is_first(process)
        # Nothing has leaked since, so each sample must come through a compaction.
        process.ask("gc")
        assert sites(ask(process, "profile dump"))["leak"] == pytest.approx(
            sites(before)["leak"], rel=0.002
        )
        # The leak is garbage now, though no collection has found that out.
        process.ask("drop")
        shown = coredig("-p", process.pid, "-e", "profile dump")
        shown = shown.out + shown.err
        assert "survivors.cache" in shown.lower() and "survivors.leak" not in shown.lower()
        assert re.search(r"paused the process for \d+ ms", shown)


@pytest.mark.exhaustive
@pytest.mark.parametrize("program", [G1, AOT], ids=named)
def test_a_program_that_is_sampled_in_windows(program, tmp_path):
    with start(program, tmp_path, *young_generation(program)) as process, profiled(process):
        work(process, enough=4 * ENOUGH_SAMPLES, turns=20)
        (summary,) = check_leak_is_first(process).rows("profile.summary")
        # Equal weights would give one over the root of the number that survive.
        assert 100 / (4 * ENOUGH_SAMPLES / 50) ** 0.5 < summary["margin"] < 15


MARKING_OFTEN = (
    "-Xmn8m",
    "-XX:InitiatingHeapOccupancyPercent=1",
    "-XX:-G1UseAdaptiveIHOP",
    "-XX:G1HeapWastePercent=0",
    "-XX:MaxTenuringThreshold=0",
    "-XX:+UnlockExperimentalVMOptions",
    "-XX:G1MixedGCLiveThresholdPercent=100",
)
CRAMPED = ("-Xms48m", "-Xmx48m", "-Xmn44m", "-XX:G1ReservePercent=0")
# JDK 17 would otherwise collect early, so that no evacuation fails.
CRAMPED += ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions")
CRAMPED += ("-XX:-G1UsePreventiveGC",)


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", [17, 21, 25])
@pytest.mark.parametrize(
    "options, logged",
    [
        (MARKING_OFTEN, r"(?s)Pause Remark.*\(Mixed\)"),
        (CRAMPED, "To-space exhausted|Evacuation Failure"),
    ],
    ids=["mixed", "failed"],
)
def test_g1s_rarer_pauses(version, options, logged, tmp_path):
    with start(Jvm(version, "G1"), tmp_path, *options) as process, profiled(process):
        work(process)
        assert re.search(logged, process.log.read_text())
        check_leak_is_first(process)


@pytest.mark.exhaustive
@pytest.mark.parametrize("program", [Jvm(21, "Parallel"), Jvm(25, "Serial")], ids=named)
def test_a_full_old_generation(program, tmp_path):
    with start(program, tmp_path, "-Xms64m", "-Xmx64m", "-Xmn54m") as process, profiled(process):
        work(process)
        assert process.log.read_text().count("Pause Full") > 1
        check_leak_is_first(process)


@pytest.mark.exhaustive
@pytest.mark.parametrize("program", [G1, AOT, Variant(8, "server")], ids=named)
def test_large_objects(program, tmp_path):
    with start(program, tmp_path) as process, profiled(process):
        process.ask("large 200")
        before = sites(ask(process, "profile dump", status=(0, 3)))
        process.ask("gc" if program == G1 else "compact-large")
        after = sites(ask(process, "profile dump", status=(0, 3)))
        assert before["leaklarge"] == pytest.approx(process.report["large"], rel=0.2)
        assert after["leaklarge"] == pytest.approx(before["leaklarge"], rel=0.01)
        # The latest one is still held.
        assert after["churnlarge"] < 2 * 2**20


@pytest.mark.exhaustive
def test_only_the_wanted_threads_count(tmp_path):
    with start(AOT, tmp_path) as process, profiled(process, "--threads --thread maker"):
        others = process.ask(f"run {10 * STEPS} 20")["leaked"]
        work(process, how="thread")
        result = ask(process, "profile dump")
        assert sites(result)["leak"] == pytest.approx(
            process.report["leaked"] - others, rel=TOLERANCE
        )
        threads = [each["function"] for each in result.rows("profile") if each["kind"] == "thread"]
        assert threads and all("maker" in each for each in threads)


@pytest.mark.exhaustive
def test_old_samples_are_not_kept(tmp_path):
    with start(AOT, tmp_path) as process, profiled(process, "--keep 2"):
        process.ask(f"run {3 * STEPS} 20")
        time.sleep(2.5)
        assert sites(ask(process, "profile dump"))["leak"] == 0


def is_traced(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return any(status(task.name, "TracerPid") != "0" for task in tasks)


@contextlib.contextmanager
def beside(process):
    commands = "profile start alloc --live; counters --interval 0.1; profile stop"
    with Beside(process.pid, commands) as tool:
        tool.next_row("counters")
        yield tool


@pytest.mark.slow
@over([AOT], G1)
def test_the_process_does_not_wait_for_a_suspended_or_killed_coredig(program, tmp_path):
    with start(program, tmp_path) as process:
        with beside(process) as tool:
            process.ask(f"run {STEPS} 20")
            assert "`profile stop` ends that" in failure("-p", process.pid, "-e", "threads")
            tool.child.send_signal(signal.SIGTSTP)
            wait_until(lambda: status(tool.child.pid, "State") == "T", "the suspension")
            assert not is_traced(process)
            process.ask("gc")
            tool.child.send_signal(signal.SIGCONT)
            result = tool.finish(interrupt=True, statuses=(3,))
            assert "void and left out, since the process collected while" in result.err
        with beside(process) as tool:
            process.send(f"run {STEPS} 20")
            tool.child.kill()
            process.read_report()
        assert process.ask("gc")["steps"] == 2 * STEPS


@pytest.mark.exhaustive
def test_a_collection_that_cannot_be_stopped_voids_the_samples(tmp_path):
    masked = ("env", "--block-signal=URG")
    with start(AOT, tmp_path, prefix=masked) as process, profiled(process):
        process.ask(f"run {STEPS} 20")
        result = ask(process, "profile dump", status=3)
        assert "a thread that blocks SIGURG has collected" in result.err
        assert not any(sites(result).values())


@pytest.mark.exhaustive
def test_a_process_that_has_ended_has_no_survivors(tmp_path):
    with start(AOT, tmp_path) as process, beside(process) as tool:
        process.ask(f"run {STEPS} 20")
        process.child.kill()
        result = tool.finish(statuses=(3,))
        assert "no telling what is still reachable" in result.err
        assert not result.rows("profile")


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "program, command, message",
    [
        (Jvm(21, "Z"), "profile alloc --live", "not under ZGC"),
        (Variant(10, "workstation", "stripped"), "profile alloc --live", "program's .dbg"),
        (AOT, "profile top alloc --live", "top takes no --live"),
        (AOT, "profile cpu --live", "only with alloc"),
    ],
    ids=["collector", "stripped", "top", "cpu"],
)
def test_refusals(program, command, message, tmp_path):
    with start(program, tmp_path) as process:
        assert message in failure("-p", process.pid, "-e", command, status=(1, 2))
