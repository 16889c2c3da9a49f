"""`profile alloc --live`, against programs that say how much each of their sites has kept."""

import contextlib
import re
import signal
import time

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
# A hundredth of them leak, so the standard error of the leak's bytes is a tenth.
ENOUGH_SAMPLES = 10_000
TOLERANCE = 0.4


def named(value):
    return "-".join(str(part) for part in value if part) if isinstance(value, Variant) else str(value)


def over(usual, *others):
    return pytest.mark.parametrize("program", [*usual, *exhaustive(*others)], ids=named)


def start(program, folder, *options, prefix=()):
    if program.runtime == "hotspot":
        options = (*JVM_OPTIONS, *options)
        return JavaProcess(program, folder, "Survivors", options=options, prefix=prefix)
    environment = {"DOTNET_GCgen0size": "800000", "DOTNET_GCDynamicAdaptationMode": "0"}
    return Process(publish("Survivors", *program), folder, environment=environment, prefix=prefix)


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


def work(process, *between, enough=ENOUGH_SAMPLES, how="run"):
    """A busy machine gives fewer samples for the same work, so this goes by their number."""
    before = count_samples(process)
    while count_samples(process) < before + enough:
        process.ask(f"{how} {STEPS} 20")
        for command in between:
            process.ask(command)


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
    assert found["cache"] < min(found["leak"], 2 * process.report["cached"])
    assert found["churn"] < found["leak"] / 20
    return result


@pytest.mark.slow
@over(
    [G1, AOT],
    *(Jvm(version, collector) for version in (17, 25) for collector in ("G1", "Parallel", "Serial")),
    Jvm(21, "Parallel"),
    Jvm(21, "Serial"),
    *(Jvm(25, collector, COMPACT) for collector in ("G1", "Parallel", "Serial")),
    Variant(8, "server"),
    Variant(9, "workstation"),
    Variant(10, "server"),
)
def test_the_leaking_site_is_first(program, tmp_path):
    young = ("-Xmn16m",) if program.runtime == "hotspot" else ()
    with start(program, tmp_path, *young) as process, profiled(process):
        work(process, enough=ENOUGH_SAMPLES // 2)
        for command in ("gc", "sweep", "background"):
            process.ask(command)
            work(process, enough=ENOUGH_SAMPLES // 6)
        before = check_leak_is_first(process)
        assert re.search(r"paused the process for \d+ ms", before.err + before.out)
        # Nothing has leaked since, so each sample must come through a compaction.
        process.ask("gc")
        assert sites(ask(process, "profile dump"))["leak"] == pytest.approx(
            sites(before)["leak"], rel=0.002
        )
        # The leak is garbage now, though no collection has found that out.
        process.ask("drop")
        assert sites(ask(process, "profile dump"))["leak"] == 0
