"""HotSpot, against the program's own report and jcmd."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from ..harness import corefile
from ..harness.java import JavaProcess, Jvm, classes, read_log, visualvm
from ..harness.programs import TIMEOUT, Dump, jdk, require_kernel_dumps
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, failure, row, rows

pytestmark = pytest.mark.slow

# Compiles the methods in which threads wait before they first run, and inlines among them.
COMPILED = ("-Xcomp", "-XX:TieredStopAtLevel=1")

JVMS = [
    (Jvm(8, "G1"), "snapshot"),
    (Jvm(11, "Parallel", ("-XX:-UseCompressedOops", *COMPILED)), "snapshot"),
    (Jvm(17, "G1"), "kernel"),
    (Jvm(17, "Shenandoah", ("-XX:-UseCompressedClassPointers",)), "snapshot"),
    # ZGC would otherwise begin a cycle at any time, and so between jcmd's answers and the dump.
    (Jvm(21, "Z", ("-XX:+ZGenerational", "-XX:+ZCollectionIntervalOnly", *COMPILED)), "snapshot"),
    (Jvm(21, "Parallel"), "gcore"),
    (Jvm(25, "G1", ("-XX:+UseCompactObjectHeaders",)), "snapshot"),
    (Jvm(27, "Parallel", COMPILED), "kernel"),
]
MORE_JVMS = [
    (Jvm(26, "Serial"), "kernel"),
    (Jvm(11, "Serial", ("-XX:-UseCompressedClassPointers",)), "snapshot"),
    (Jvm(8, "Serial", ("-XX:ObjectAlignmentInBytes=16",)), "snapshot"),
    (Jvm(11, "G1", COMPILED), "snapshot"),
    (Jvm(8, "Parallel", ("-XX:-UseCompressedOops", *COMPILED)), "snapshot"),
    (Jvm(17, "Parallel", ("-XX:-UseCompressedOops", *COMPILED)), "snapshot"),
    (Jvm(17, "Serial", ("-XX:-UseCompressedClassPointers",)), "snapshot"),
    (Jvm(21, "G1", ("-XX:-UseCompressedOops", *COMPILED)), "snapshot"),
    (Jvm(21, "Serial", ("-XX:ObjectAlignmentInBytes=16",)), "kernel"),
    (Jvm(25, "Parallel", COMPILED), "kernel"),
    (Jvm(25, "Serial", ("-XX:+UseCompactObjectHeaders",)), "kernel"),
    (Jvm(26, "G1"), "snapshot"),
    (Jvm(26, "Parallel"), "kernel"),
    (Jvm(27, "Serial"), "kernel"),
    (Jvm(27, "G1", ("-XX:-UseCompactObjectHeaders",)), "snapshot"),
]

# The JVM fills unused space with these, which jcmd counts. JDK 17 has no classes for that alone.
FILLERS = r"jdk\.internal\.vm\.Filler.*"
FILLERS_IN_17 = ("int[]", "java.lang.Object")


@dataclass
class Inspected:
    jvm: Jvm
    dump: Dump
    at_rest: Dump  # before jcmd, which closes the threads' allocation buffers
    histogram: dict
    threads: dict
    flags: str
    log: dict


@pytest.fixture(
    scope="module",
    params=[*JVMS, *(pytest.param(each, marks=pytest.mark.exhaustive) for each in MORE_JVMS)],
    ids=lambda each: f"{each[0]}-{each[1]}",
)
def java(request, tmp_path_factory):
    jvm, dumper = request.param
    folder = tmp_path_factory.mktemp("java")
    with JavaProcess(jvm, folder) as process:
        at_rest = process.dump("snapshot", "at_rest")
        flags = process.jcmd("VM.flags")
        threads = process.threads()
        histogram = process.histogram()
        yield Inspected(
            jvm, process.dump(dumper), at_rest, histogram, threads, flags, read_log(process.log)
        )
    shutil.rmtree(folder)


def test_what_it_is(java):
    info = row(java.dump, "info")
    assert (info["runtime"], info["version"], info["collector"], info["lacks"]) == (
        "hotspot",
        java.dump.report["version"],
        {"Z": "ZGC"}.get(java.jvm.collector, java.jvm.collector),
        None,
    )


def test_flags_agree_with_jcmd(java):
    settings = by("name", rows(java.dump, "settings"))
    numbers = re.findall(r"-XX:(\w+)=(\d+)\s", java.flags)
    switches = [
        (name, str(sign == "+").lower())
        for sign, name in re.findall(r"-XX:([+-])(\w+)", java.flags)
    ]
    assert len(numbers) > 3 and len(switches) > 1
    assert all(settings[name]["value"] == value for name, value in numbers + switches)
    origins = [settings[name]["origin"] for name in ("MaxHeapSize", "MaxNewSize", "UsePerfData")]
    young = "default" if java.jvm.is_traced else "ergonomic"
    assert origins == ["command line", young, "default"]
    machine = row(java.dump, "machine")
    assert (machine["cpu_count"], machine["memory_limit"]) == (
        java.dump.report["cpu_count"],
        96 << 20,
    )


def test_the_heap_parses_and_has_what_was_planted(java):
    for dump in (java.at_rest, java.dump):
        assert rows(dump, "verify") == []
        histogram = by("type", rows(dump, "histogram"))
        assert {name: histogram[name]["count"] for name in dump.report["counts"]} == dump.report[
            "counts"
        ]


def totals(dump):
    return {
        each["key"]: (each["count"], each["size"]) for each in rows(dump, "objects | group type")
    }


def check_histogram(dump, theirs):
    ours = totals(dump)
    assert len(theirs) > 300
    assert {name: ours.get(name) for name in theirs} == theirs


def test_counts_and_bytes_agree_with_jcmd(java):
    theirs = {
        name: total
        for name, total in java.histogram.items()
        if not re.fullmatch(FILLERS, name) and (java.jvm.version > 17 or name not in FILLERS_IN_17)
    }
    check_histogram(java.dump, theirs)


def test_fields_strings_and_collections(java):
    shown = by("field", rows(java.dump, "object App.orders[7]"))
    assert {
        name: (each["type"], each["value"])
        for name, each in shown.items()
        if "0x" not in each["value"]
    } == {
        "id": ("long", "7"),
        "total": ("double", "10.5"),
        "discount": ("short", "-7"),
        "priority": ("byte", "-2"),
        "weight": ("float", "0.25"),
    }
    for expression, value in {
        "App.orders[7].customer.name": '"Grâce"',
        "App.orders[7].lines[0]": "7",
        'App.customers["Edsger"].initial': "'E'",
        "App.wide": '"naïve €"',
        "App.visits": "4711",
    }.items():
        assert row(java.dump, f"print {expression}")["value"] == value
    assert column("type", rows(java.dump, "object App.recent")) == ["App$Order"]
    assert row(java.dump, "objects --type App$Order | where total > 1000 | count")["count"] == 333


def check_stacks(dump, theirs):
    """Returns all of the dump's Java frames."""
    ours = {}
    frames = coredig(dump, "--json", "-e", "stack --all --managed").rows("stack")
    for frame in frames:
        ours.setdefault(frame["thread"], []).append((frame["function"], frame["line"]))
    threads = by("thread", rows(dump, "threads"))
    assert len(theirs) > 5
    assert {
        key: (threads[key]["name"], threads[key]["state"], ours[key]) for key in theirs
    } == theirs
    return frames


def test_stacks_agree_with_jcmd(java):
    frames = check_stacks(java.dump, java.threads)
    assert set(column("thread", frames)) == set(java.threads)
    if COMPILED[0] in java.jvm.flags:
        assert any(column("inlined", frames))


def test_visualvm_reads_the_export(java, tmp_path):
    exported = row(java.dump, f"export {tmp_path}/heap.hprof")
    reader = [jdk(17) / "java", "-cp", f"{classes()}:{visualvm()}", "HeapReader", exported["file"]]
    read = json.loads(subprocess.check_output(reader, timeout=TIMEOUT))
    ours = {each["key"]: each["count"] for each in rows(java.dump, "objects | group type")}
    assert (exported["count"], exported["size"]) == (
        sum(ours.values()),
        (tmp_path / "heap.hprof").stat().st_size,
    )
    # The file has a loaded class's java.lang.Class as a class, and not as an instance.
    assert read["counts"].pop("java.lang.Class") < ours.pop("java.lang.Class")
    assert {name.replace("+0x", "/0x"): count for name, count in read["counts"].items()} == ours
    assert "would be lost" in failure(java.dump, "-e", f"export {java.dump.core}")
    assert (read["total"], read["name_length"], read["is_rooted"]) == (10.5, len("Grâce"), True)


def test_export_needs_a_jvm(app):
    assert "does not offer" in failure(app, "-e", "export heap.hprof")


def vias(dump, selection):
    return column("via", rows(dump, f"objects {selection} | head 1 | path"))


def test_what_keeps_objects_alive(java):
    dump = java.at_rest
    first = rows(dump, "leaks")[0]
    assert (first["holder"], first["type"]) == ("App.large", "App$Order[]")
    assert vias(dump, "--type App$Order | where id == 3") == ["App.orders", "elementData", "[3]"]
    # Shenandoah clears soft references when the program asks for a collection.
    soft = [] if java.jvm.collector == "Shenandoah" else ["App.soft", "referent (soft)"]
    assert vias(dump, "--type App$Soft") == soft
    assert vias(dump, "--type App$Weak") == []
    assert "threadLocals" in vias(dump, "--type byte[] --min-size 10000 | where size < 10100")


def test_an_instance_keeps_its_class_loaded(java):
    steps = vias(java.at_rest, "--type long[] --min-size 98000")
    assert steps == ["App.plugin", "(loader of its type)", "(static App$Plugin.table)"]


def test_all_that_survived_a_collection_is_live(tmp_path):
    """Were any kind of root missed, what it holds would seem to be garbage."""
    with JavaProcess(
        Jvm(21, "Serial", ("-Xshare:off", "-XX:MarkSweepDeadRatio=0")), tmp_path
    ) as process:
        process.jcmd("GC.run")
        process.jcmd("GC.run")
        command = "histogram {} --generation old | sum bytes"
        dead, live = (
            row(None, command.format(each), "-p", process.pid)["sum"]
            for each in ("--dead", "--live")
        )
    assert dead < live / 200


def test_the_last_collection_is_the_logs(java):
    last = row(java.dump, "gc")
    assert (last["index"], last["in_progress"]) == (max(java.log), False)
    if java.jvm.is_traced:
        return
    assert f"Pause {last['kind'].title()} ({last['reason']})" in java.log[last["index"]].text
    generations = by("generation", rows(java.dump, "generations"))
    full = [each for each in java.log.values() if "Pause Full" in each.text]
    assert generations["old"]["collections"] == len(full)


@pytest.mark.parametrize("version", [8, 17, 25, *exhaustive(11, 21, 27)])
def test_dead_objects_of_unloaded_classes(version, tmp_path):
    """A concurrent cycle unloads the classes, and leaves their objects where they are."""
    flags = (
        "-XX:+ExplicitGCInvokesConcurrent",
        "-XX:MaxTenuringThreshold=0",
        "-XX:+UnlockExperimentalVMOptions",
        "-XX:G1MixedGCLiveThresholdPercent=0",
    )
    steps = ["invite 3000", "induce", "dismiss 100", "induce", "induce", "keep 20"]
    with JavaProcess(Jvm(version, "G1", flags), tmp_path, "Workload", *steps) as process:
        assert int(re.search(r"java.cls.unloadedClasses=(\d+)", process.counters())[1]) >= 2900
        theirs = process.histogram()
        dump = process.dump("snapshot")
    ours = totals(dump)
    assert (ours["Workload$Guest"][0], ours["Workload$Link"][0]) == (100, 23_000)
    assert ours["long[]"] == theirs["long[]"]
    assert row(dump, "objects --live --type Workload$GuestLoader | count")["count"] == 100
    assert rows(dump, "verify") == []


@pytest.mark.parametrize("jvm", [Jvm(21, "G1"), Jvm(25, "Parallel")], ids=str)
def test_virtual_threads_hold_their_locals(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "virtual 50") as process:
        fresh = process.dump("snapshot", "fresh")
        process.ask("induce")
        theirs = process.histogram()["jdk.internal.vm.StackChunk"]
        collected = process.dump("snapshot")
    chunks = row(collected, "histogram --type jdk.internal.vm.StackChunk")
    assert (chunks["count"], chunks["bytes"]) == theirs
    for dump in (fresh, collected):
        assert rows(dump, "verify") == []
        assert row(dump, "histogram --live --type Workload$Local")["count"] == 50
    assert vias(collected, "--type Workload$Local")[-1] == "(local variable)"


def test_an_abort_for_lack_of_memory(tmp_path):
    require_kernel_dumps()
    jvm = Jvm(21, "G1", ("-XX:+CrashOnOutOfMemoryError",))
    with JavaProcess(jvm, tmp_path, "Workload") as process:
        process.send("keep 100000")
        dump = process.wait_for_core()
    crash = row(dump, "crash")
    assert (crash["reason"], crash["exception"], crash["message"]) == (
        "out of memory",
        "java.lang.OutOfMemoryError",
        "Java heap space",
    )
    assert f"tid={crash['thread']}" in (tmp_path / "error.log").read_text()
    assert any(frame.startswith("Workload.keep (Workload.java:") for frame in crash["stack"])
    assert rows(dump, "leaks")[0]["holder"] == "Workload.kept"
    coredig(dump, "-e", f"report {tmp_path}/report.html")
    assert '"exhausted":"Java heap space"' in (tmp_path / "report.html").read_text()


def test_a_list_of_loaders_that_loops(tmp_path):
    with JavaProcess(Jvm(21, "Serial"), tmp_path) as process:
        dump = process.dump("kernel")
    layout = by("name", rows(dump, "layout"))
    head, link = (
        int(str(layout[name]["value"]), 0)
        for name in ("ClassLoaderDataGraph::_head", "ClassLoaderData::_next")
    )
    with open(dump.core, "rb") as file:
        file.seek(next(corefile.pieces(dump.core, head, 8))[0])
        first = int.from_bytes(file.read(8), "little")
    damaged = corefile.patched(dump, tmp_path, first + link, "<Q", first)
    result = coredig(damaged, "--json", "-e", "roots | count", status=3)
    assert f"at {first:#x} has no end" in result.rows()[-1]["cause"]
