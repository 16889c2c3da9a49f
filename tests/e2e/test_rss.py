"""Memory by owner, against the kernel, mallinfo2 and Native Memory Tracking."""

import re
from pathlib import Path

import pytest

from ..harness.java import Jvm
from ..harness.programs import Variant
from ..harness.tools import by, coredig, rows
from ..harness.trouble import DOTNET, JAVA, MUSL, QUICK, over, start

CORECLR = [each for each in DOTNET if each.runtime == "coreclr"]
MEBIBYTE = 1 << 20


def total(measure, table):
    return sum(each[measure] for each in table)


def owners(process, command="rss"):
    return rows(None, command, "-p", process.pid)


def kernels_figure(process):
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return int(re.search(r"Rss: +(\d+)", rollup)[1]) * 1024


def owners_that_add_up(process, slack):
    """A page can go and come back between the kernel's two figures, but not every time."""
    for _ in range(3):
        before = kernels_figure(process)
        live = owners(process)
        after = kernels_figure(process)
        resident = total("resident", live)
        if min(before, after) - slack <= resident <= max(before, after) + slack:
            return live
    pytest.fail(f"the owners have {resident} bytes; the kernel gave {before}, then {after}")


@over(*DOTNET, Variant(9, "segments", "coreclr"), *MUSL, *JAVA, Jvm(25, "G1"))
def test_an_idle_program_adds_up_and_is_explained(program, tmp_path):
    with start(program, tmp_path) as process:
        owners(process)  # reading maps a few of the files' pages in
        # A JVM may still be compiling.
        live = owners_that_add_up(process, MEBIBYTE if program.runtime == "hotspot" else 0)
        snapshot = process.dump("snapshot")
    resident = total("resident", live)
    assert by("owner", live)["unexplained"]["resident"] < resident / 10
    saved = rows(snapshot, "rss")
    assert total("resident", saved) == pytest.approx(resident, rel=0.05)
    assert not any(each["estimated"] for each in saved)
    assert total("resident", rows(snapshot, "rss --parts")) == total("resident", saved)
    objects = by("owner", saved)["managed objects"]
    assert objects["committed"] == total("bytes", rows(snapshot, "histogram"))
    assert 0 < objects["resident"] <= objects["committed"]


def check_growth(program, folder, how, owner):
    with start(program, folder) as process:
        earlier = process.dump("snapshot")
        process.ask(f"grow {how}")
        changes = owners(process, f"rss --diff {earlier.core}")
    assert changes[0]["owner"] == owner and changes[0]["resident_delta"] > 8 * MEBIBYTE
    grown = total("resident", changes) - total("resident", rows(earlier, "rss"))
    assert total("resident_delta", changes) == grown


@over(DOTNET[0], DOTNET[2], QUICK)
@pytest.mark.parametrize(
    "how, owner",
    [("malloc", "malloc in use"), ("threads", "thread stacks"), ("objects", "managed objects")],
)
def test_what_grew_on_dotnet(program, tmp_path, how, owner):
    check_growth(program, tmp_path, how, owner)


@over(*CORECLR)
def test_types_that_grew_on_coreclr(program, tmp_path):
    check_growth(program, tmp_path, "classes", "type data")


@over(*JAVA)
@pytest.mark.parametrize(
    "how, owner",
    [("buffers", "direct buffers"), ("threads", "thread stacks"), ("classes", "type data")],
)
def test_what_grew_on_java(program, tmp_path, how, owner):
    check_growth(program, tmp_path, how, owner)


@over(DOTNET[1], QUICK)
@pytest.mark.parametrize("dumper", ["snapshot", "kernel", "gcore", "createdump"])
def test_malloc_agrees_with_mallinfo2(program, tmp_path, dumper):
    with start(program, tmp_path) as process:
        process.ask("grow malloc")
        dump = process.dump(dumper)
    result = coredig(dump, "--json", "-e", "rss --parts")
    for owner in ("malloc in use", "malloc free"):
        parts = [each for each in result.rows() if each["owner"] == owner]
        expected = dump.report[owner.replace(" ", "_")]
        assert total("committed", parts) == pytest.approx(expected, rel=0.05)
        assert (
            sum(each["committed"] > 4 * MEBIBYTE for each in parts if "arena" in each["part"]) == 2
        )
    assert (
        ("does not record" in result.err) == (dumper != "snapshot") == result.rows()[0]["estimated"]
    )


@over(*JAVA)
def test_native_memory_tracking_agrees(program, tmp_path):
    tracked = program._replace(flags=("-XX:NativeMemoryTracking=summary",))
    with start(tracked, tmp_path) as process:
        for how in ("buffers", "classes"):
            process.ask(f"grow {how}")
        process.jcmd("VM.version")
        report = process.jcmd("VM.native_memory", "scale=KB")
        parts = owners(process, "rss --parts")

    def theirs(pattern):
        return pytest.approx(int(re.search(pattern, report, re.S)[1]) * 1024, rel=0.05)

    def ours(*names):
        return total(
            "committed", [each for each in parts if {each["owner"], each["part"]} & {*names}]
        )

    mapped = r" \(reserved=.*?mmap: reserved=\w+, committed=(\d+)KB"
    assert ours("managed objects", "free space in the heap") == theirs("Java Heap" + mapped)
    assert ours("metaspace") == theirs("Metaspace" + mapped)
    assert ours("class space") == theirs("Class" + mapped)
    assert ours("generated code") == theirs("Code" + mapped)
    assert ours("direct buffers") == theirs(r"Other \(reserved=\w+, committed=(\d+)KB")


@over(Jvm(21, "Epsilon", ("-XX:+UnlockExperimentalVMOptions",)))
def test_a_heap_that_cannot_be_walked_is_one_owner(program, tmp_path):
    with start(program, tmp_path) as process:
        process.ask("grow objects")
        found = by("owner", owners(process))
    assert found["managed heap"]["resident"] > 20 * MEBIBYTE and "managed objects" not in found
