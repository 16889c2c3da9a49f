"""A nettrace file as a target: one that dotnet-trace collects, and made-up ones of version 6."""

import gzip
import re
import signal
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from ..harness import nettrace
from ..harness.live import wait_until
from ..harness.programs import TIMEOUT, Process, Variant, publish
from ..harness.tools import by, column, coredig, failure, row, rows

PARTIAL = 3
KEYWORDS = 0xC800041C01D
PROVIDERS = [
    f"{nettrace.RUNTIME}:{KEYWORDS:#x}:5",
    nettrace.SAMPLER,
    "System.Runtime:0:1:EventCounterIntervalSec=1",
    "Shop-Orders:0xffffffffffffffff:5",
    "Shop-Parcels:0xffffffffffffffff:5",
]
SETTINGS = {"DOTNET_GCgen0size": "1000000", "DOTNET_TieredCompilation": "0"}
OTHERS = [Variant(10, "server", "coreclr"), Variant(8, "workstation", "coreclr")]
slow = pytest.mark.slow


@pytest.fixture(
    scope="module",
    params=[
        Variant(10, "workstation", "coreclr"),
        *(pytest.param(each, marks=pytest.mark.exhaustive) for each in OTHERS),
    ],
    ids=lambda each: f"{each.version}-{each.collector}",
)
def trace(request, shared_folder):
    folder = shared_folder()
    path = folder / "shop.nettrace"
    with Process(publish("Recorded", *request.param), folder, environment=SETTINGS) as process:
        about = process.report
        command = [
            "collect",
            "-p",
            str(process.pid),
            "-o",
            path,
            "--providers",
            ",".join(PROVIDERS),
        ]
        with subprocess.Popen(
            [nettrace.dotnet_trace(), *command], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        ) as tool:
            try:
                counter = "working-set".encode("utf-16le")
                wait_until(lambda: path.exists() and counter in path.read_bytes(), "counters")
                report = process.ask("work")
            finally:
                tool.send_signal(signal.SIGINT)
            assert tool.wait(TIMEOUT) == 0
    return SimpleNamespace(path=path, variant=request.param, **about, **report)


def totals(trace, kind):
    return {each["function"]: each["total"] for each in profile(trace, kind)}


def profile(trace, kind):
    """A thread is sampled only while it has a managed frame, as the finalizer has at times."""
    status = (0, PARTIAL) if kind == "wall" else 0
    result = coredig(trace.path, "--json", "-e", f"profile {kind}", status=status)
    assert result.status == 0 or "unaccounted for" in result.err
    return result.rows("profile")


@slow
def test_counts_and_fields_equal_trace_events(trace):
    # Before .NET 11 a bool of EventSource.Write has one byte, and is described as having four.
    assert nettrace.compare_with_trace_event(trace.path, {"Shop-Orders/Checked"}) > 20_000


@slow
def test_the_fields_of_an_event_source_are_what_the_program_wrote(trace):
    checked, shipped = row(trace.path, "events Checked"), row(trace.path, "events Shipped")
    assert [checked[name] for name in ("Passed", "Count", "To_Town")] == [True, 7, "Zürich"]
    assert (shipped["label"], shipped["weights"]) == ("a\nb", ["3", "-4"])
    assert shipped["stops"] == ["Town=Zürich, Distance=1.5", "Town=Bern, Distance=95"]


@slow
def test_stacks_equal_trace_events(trace):
    def plain(name):
        return re.sub(r"`\d+|\[.*\]|(?<=\w)<.*>(?=[.+])|\(.*", "", name)

    wanted = ("Exception/Start", "Contention/Start", "GC/Triggered")
    theirs = Counter(
        (each["name"], *map(plain, filter(None, each["frames"])))
        for each in nettrace.trace_event(trace.path, "stacks")
        if each["name"] in wanted
    )
    ours = Counter(
        (each["event"], *(plain(name) for name in each["stack"] if name != "[unknown]"))
        for each in rows(trace.path, ";".join(f"events {name} --stacks" for name in wanted))
        if each["stack"]
    )
    assert ours == theirs and len(ours) > 3


@slow
def test_what_the_recording_says_of_the_process(trace):
    info = row(trace.path, "info")
    assert (info["format"], info["pid"], info["version"]) == ("nettrace", trace.pid, trace.version)
    assert info["collector"] == trace.variant.collector and "Recorded" in info["command_line"]
    assert row(trace.path, "machine")["cpu_count"] >= trace.processors
    settings = by("name", rows(trace.path, "settings"))
    assert settings["ServerGC"]["value"] == str(trace.variant.collector == "server").lower()
    assert "snapshot" in failure(trace.path, "-e", "histogram")


@slow
def test_collections_are_as_the_program_saw_them(trace):
    found = by("index", coredig(trace.path, "--json", "-e", "gctrace").rows("gctrace"))
    own = [found[index] for index in range(trace.first, trace.last + 1)]
    last = own[-1]
    assert (last["reason"], last["kind"]) == ("induced_compacting", "compacting")
    assert (last["before"], last["after"]) == (sum(trace.before), sum(trace.after))
    assert last["function"] == "Shop.Program.Work"
    assert all(column("before", own))
    # On a busy machine the thread of a background collection may not start, and it then blocks.
    events = rows(trace.path, "events GC/Start; events GC/Stop; events GC/RestartEEStart")
    start, stop = (
        each["time"]
        for each in events
        if each["event"] != "GC/RestartEEStart" and each["Count"] == trace.background
    )
    has_resumed = any(start < each["time"] < stop for each in events)
    assert (found[trace.background]["kind"] == "background") == has_resumed
    assert all(column("pause_us", own))
    # The pauses of a background collection are its own, and are not listed again among the others.
    stops = coredig(trace.path, "--json", "-e", "gctrace --safepoints").rows("gctrace")
    assert "collection" not in column("reason", stops)


@slow
def test_allocation_and_what_survives(trace):
    allocated, live = totals(trace, "alloc"), totals(trace, "alloc --live")
    assert allocated["Shop.Program.Work"] == pytest.approx(trace.allocated, rel=0.15)
    assert allocated["System.Byte[]"] > 0.9 * allocated["Shop.Program.Work"]
    assert live["Shop.Program.Work"] == pytest.approx(trace.leaked, rel=0.35)
    assert live.get("Shop.Program.Churn", 0) < 300_000
    assert live["Shop.Program.Leak"] > 0.95 * live["Shop.Program.Work"]


@slow
def test_time_and_waits(trace):
    hold_us = 1000 * trace.hold_ms
    wall, running, locked = (totals(trace, kind) for kind in ("wall", "cpu", "lock"))
    assert 0.9 * hold_us <= locked["Shop.Program.Pay"] <= locked["[monitor]"]
    assert running["Shop.Program.Compute"] > 0 and "Shop.Program.Guard" not in running
    assert not [name for name in running if "PollGC" in name]
    # That thread sleeps all along.
    first, *_, last = (nettrace.as_time(each["time"]) for each in rows(trace.path, "events Sample"))
    sampled_us = (last - first).total_seconds() * 1e6
    assert wall["Shop.Program.Guard"] == pytest.approx(sampled_us, rel=0.05)
    assert wall["[sleep]"] >= wall["Shop.Program.Guard"]


@slow
def test_exceptions(trace):
    thrown = [each for each in rows(trace.path, "exceptions") if each["type"] == "Shop.Refused"]
    assert {each["message"] for each in thrown} == {
        f"order {number} is naïve" for number in range(trace.refusals)
    }
    assert set(column("function", thrown)) == {"Shop.Program.Refuse"}


@slow
def test_compressed_and_cut_off(trace, tmp_path):
    whole, counts = trace.path.read_bytes(), by("event", rows(trace.path, "events"))
    (tmp_path / "packed").write_bytes(gzip.compress(whole, 1))
    assert by("event", rows(tmp_path / "packed", "events")) == counts
    rundown = whole.index((nettrace.RUNTIME + "Rundown").encode("utf-16le"))
    (tmp_path / "cut").write_bytes(whole[:rundown])
    result = coredig(tmp_path / "cut", "--json", "-e", "events; exceptions", status=PARTIAL)
    found = by("event", result.rows("events"))
    assert "cut off" in result.err and "Method/DCStopVerbose" not in found
    assert 0 < found["Thread/Sample"]["count"] <= counts["Thread/Sample"]["count"]


def made_up(folder, contents):
    (folder / "made-up.nettrace").write_bytes(contents)
    return folder / "made-up.nettrace"


def test_version_6(tmp_path):
    path = made_up(tmp_path, nettrace.version_6())
    order = row(path, "events Order")
    assert (order["time"], order["thread_name"]) == ("2025-03-01T12:00:00.001000Z", "main")
    assert [order[name] for name in ("Debt", "Size", "Code", "Note")] == [
        -300,
        2**40,
        "abc",
        "ok",
    ]
    assert (order["Tags"], order["Stops"]) == (["7", "8"], ["Town=Bern, Far=true"])
    assert [
        (each["thread"], each["function"]) for each in rows(path, "events Exception/Start")
    ] == [
        (101, "Shop.Cart<System.Int32>.Early"),
        (100, "Shop.Cart<System.Int32>.Early"),
        (100, "Shop.Cart<System.Int32>.Late"),
    ]
    assert row(path, "machine")["cpu_count"] == 6
    assert "--settings profile" in failure(path, "-e", "profile cpu")


@slow
def test_trace_event_reads_version_6_alike(tmp_path):
    path = made_up(tmp_path, nettrace.version_6())
    assert nettrace.compare_with_trace_event(path) > 20


@pytest.mark.parametrize(
    "contents, thrown, cause",
    [
        (nettrace.version_6(lost=5), 3, "dropped 5 events"),
        (nettrace.version_6(other_pid=43), 2, "several processes"),
        (nettrace.version_6()[:-10], 2, "cut off"),
        (nettrace.version_6()[:-4] + nettrace.block(5, b"x"), 3, "damaged"),
        (nettrace.version_6().replace(b"Rundown", b"Renamed"), 3, "lacks the rundown"),
    ],
    ids=["lost", "processes", "cut", "damaged", "rundown"],
)
def test_what_is_missing_makes_a_result_partial(contents, thrown, cause, tmp_path):
    result = coredig(made_up(tmp_path, contents), "--json", "-e", "exceptions", status=PARTIAL)
    assert sum(column("count", result.rows("exceptions"))) == thrown and cause in result.err


@pytest.mark.parametrize(
    "contents, cause",
    [
        (nettrace.version_6()[:30], "cut off in its header"),
        (b"Nettrace" + bytes([0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0]), "newer version"),
        (nettrace.version_6()[:56] + b"\4" + nettrace.version_6()[57:], "64-bit"),
    ],
    ids=["header", "version", "narrow"],
)
def test_refusals(contents, cause, tmp_path):
    assert cause in failure(made_up(tmp_path, contents), "-e", "events", status=(1, 2))
