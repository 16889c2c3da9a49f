"""Heap dumps, read and written: against jcmd, VisualVM's library and the program's source."""

import gzip
import random
import re
import shutil
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..harness import hprof
from ..harness.java import JavaProcess, Jvm, ask_visualvm
from ..harness.programs import Dump
from ..harness.sources import variants
from ..harness.tools import by, column, coredig, failure, row, rows

COMPACT = "-XX:+UseCompactObjectHeaders"
# A heap dump lacks the archived classes that were never loaded, and has fillers as int[].
UNCOMPARED = (
    r"java\.lang\.Class|int\[\]|jdk\.internal\.vm\.Filler.*|.*\$\$Lambda\$.*|.*LambdaForm\$.*"
)


def pytest_generate_tests(metafunc):
    full = [
        Jvm(8, "Parallel"),
        Jvm(11, "G1", ("-XX:-UseCompressedOops",)),
        Jvm(17, "Serial", ("-XX:ObjectAlignmentInBytes=16",)),
        Jvm(17, "G1", ("-XX:-UseCompressedClassPointers",)),
        Jvm(21, "G1"),
        Jvm(25, "Z"),
        Jvm(25, "Shenandoah"),
        Jvm(25, "Parallel", ("-XX:-UseCompressedOops", COMPACT)),
    ]
    variants(metafunc, "jvm", [], [Jvm(25, "G1", (COMPACT,))], full)


@pytest.fixture(scope="module")
def jvm(request):
    return request.param


@dataclass
class Dumped:
    jvm: Jvm
    file: Path
    packed: Path
    core: Dump
    histogram: dict
    threads: dict

    @property
    def parked(self):
        return self.core.report["parked"]

    @property
    def status(self):
        """That of a command that needs all roots. JDK 21 leaves those of virtual threads out."""
        return 3 if self.jvm.version == 21 else 0


@pytest.fixture(scope="module")
def dumped(jvm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hprof")
    with JavaProcess(jvm, folder, "Dumped") as process:
        threads = process.threads()
        # Each command leaves objects of its own to be finalized or cleaned.
        packed = process.heap_dump("packed.gz", *["-gz=1"] * (jvm.version >= 17))
        process.heap_dump("first")
        file = process.heap_dump("heap.hprof")
        core = process.dump("snapshot")
        yield Dumped(jvm, file, packed, core, process.histogram(), threads)
    shutil.rmtree(folder)


def totals(target, command="histogram"):
    counts, sizes = Counter(), Counter()
    for each in rows(target, command):
        counts[each["type"]] += each["count"]
        sizes[each["type"]] += each["bytes"]
    return {name: (counts[name], sizes[name]) for name in counts}


def compared(histogram):
    return {name: each for name, each in histogram.items() if not re.fullmatch(UNCOMPARED, name)}


def suspects(target, status=0):
    found = coredig(target, "--json", "-e", "leaks", status=status).rows("leaks")
    return [(each["holder"], each["type"], each["count"], each["retained"]) for each in found][:2]


def test_what_it_is(dumped):
    info = row(dumped.file, "info")
    assert (info["runtime"], info["format"]) == ("hotspot", "hprof")
    assert (info["version"], info["command_line"]) == (dumped.core.report["version"], "Dumped")
    assert "these assume" in info["lacks"][0]
    assert "a core of the JVM" in failure(dumped.file, "-e", "rss")
    assert [each.name for each in dumped.file.parent.glob("heap*")] == ["heap.hprof"]


def test_sizes_are_jcmds(dumped):
    """jcmd has run since the dump, so the counts of what it makes itself may differ."""
    ours, theirs = compared(totals(dumped.file)), compared(dumped.histogram)
    same_count = [name for name in ours if ours[name][0] == theirs.get(name, [0])[0]]
    assert len(same_count) > 0.9 * len(ours) > 200
    assert {name: ours[name] for name in same_count} == {name: theirs[name] for name in same_count}
    assert ours["Dumped$Item"][0] == 3700


def test_a_walk_finds_what_the_index_has_counted(dumped):
    assert totals(dumped.file, "histogram --min-size 1") == totals(dumped.file)
    assert rows(dumped.file, "verify") == []


def test_the_core_and_the_export_agree_with_it(dumped, tmp_path):
    exported = row(dumped.core, f"export {tmp_path}/export")["file"]
    assert compared(totals(exported)) == compared(totals(dumped.core))
    expected = suspects(dumped.core)
    assert [each[:3] for each in expected] == [
        ("Dumped.items", "Dumped$Item", 3000),
        ("Dumped.byName", "Dumped$Item", 700),
    ]
    assert suspects(exported) == suspects(dumped.file, dumped.status) == expected
    for target in (exported, dumped.file):
        live = coredig(target, "--json", "-e", "histogram --live --type Dumped$Held", status=(0, 3))
        if live.status == 0:
            assert live.rows()[0]["count"] == 1 + dumped.parked + bool(dumped.parked)
        else:
            assert target == dumped.file and "lacks the frames of virtual threads" in live.err


def test_visualvm_finds_the_same_retained_sizes_and_locals(dumped, tmp_path):
    exported = row(dumped.core, f"export {tmp_path}/export")["file"]
    *retained, frames = ask_visualvm(
        exported, "retained:Dumped.items", "retained:Dumped.byName", "locals:Dumped$Held"
    )
    assert Counter(frames)["Dumped.hold"] == 1 + dumped.parked
    # VisualVM knows only the usual layout.
    if not dumped.jvm.flags and dumped.jvm.collector != "Z":
        assert retained == [each[3] for each in suspects(exported)]


def test_values(dumped):
    expected = {
        "values.tiny": "-3",
        "values.wide": str(-(1 << 40)),
        "values.flag": "true",
        "values.small": "-7",
        "values.number": "123456",
        "values.ratio": "0.25",
        "values.total": "10.5",
        "values.text": '"Grâce €"',
        "values.reals[1]": "-2.5",
        "values.shorts[39999]": "9",
        "SERIAL": "1234567890123",
        'byName["item 7"].payload[999]': "0",
    }
    printed = rows(dumped.file, "; ".join(f"print Dumped.{name}" for name in expected))
    assert column("value", printed) == list(expected.values())
    fields = rows(dumped.file, "objects --type Dumped$Values | object")
    assert len(fields) == 11 and set(column("offset", fields)) == {None}


def test_stacks_are_jcmds(dumped):
    threads = by("name", rows(dumped.file, "threads"))
    stacks = coredig(dumped.file, "--json", "-e", "stack --all", status=(0, 3)).rows("stack")
    named = {name: (state, frames) for name, state, frames in dumped.threads.values()}
    for name in ("left", "guard", "visitor", "holder", "joiner"):
        state, frames = named[name]
        ours = [(each["function"], each["line"]) for each in stacks if each["thread_name"] == name]
        assert threads[name]["state"] == state
        assert [each for each in ours if each[0].startswith("Dumped.")] == [
            each for each in frames if each[0].startswith("Dumped.")
        ]
    held = rows(dumped.file, f"thread {threads['holder']['thread']}; stackobjects")
    assert [each["function"] for each in held if each.get("type") == "Dumped$Held"] == [
        "Dumped.hold"
    ]


def test_virtual_threads(dumped):
    result = coredig(dumped.file, "--json", "-e", "stack --all --virtual", status=dumped.status)
    functions = Counter(each["function"] for each in result.rows("stack") if each["virtual"])
    assert functions["Dumped.pin"] == bool(dumped.parked)
    assert functions["Dumped.hold"] == (0 if dumped.status else dumped.parked)


def test_locks_as_far_as_the_heap_shows(dumped):
    result = coredig(dumped.file, "--json", "-e", "threads; diagnose", status=(0, 3))
    waits = {each["name"]: each["waits_for"] for each in result.rows("threads")}
    expected = {"left": "lock", "guard": "latch", "visitor": "monitor", "joiner": "join"}
    assert {name: waits[name] for name in expected} == expected
    first = result.rows("diagnose")[0]
    assert first["finding"] == "deadlock" and "Dumped.LEFT" in str(first["evidence"])


def test_an_exception_has_its_chain(dumped):
    command = "objects --type java.lang.IllegalStateException | exception"
    # JDK 8 records no names of methods in an exception.
    chain = coredig(
        dumped.file, "--json", "-e", command, status=3 * (dumped.jvm.version == 8)
    ).rows("exception")
    assert column("message", chain) == ["no stock", "by zero"]
    assert dumped.jvm.version == 8 or chain[0]["function"] == "Dumped.fail"


def test_a_report_and_a_diff(dumped, tmp_path):
    result = coredig(dumped.file, "-e", f"report {tmp_path}/page.html", status=(0, 3))
    assert "cannot read this file" not in result.err
    assert "Dumped.items" in (tmp_path / "page.html").read_text()
    changed = column("type", rows(dumped.file, f"diff {dumped.core.core}"))
    assert "Dumped$Item" not in changed and len(changed) < 40


def test_packed_ones(dumped, tmp_path):
    data = dumped.file.read_bytes()
    members = [gzip.compress(data[at : at + 50000], 1, mtime=0) for at in range(0, 10**6, 50000)]
    (tmp_path / "mixed").write_bytes(
        b"".join(members) + gzip.compress(data[10**6 :], 1) + bytes(9)
    )
    assert totals(tmp_path / "mixed") == totals(dumped.file)
    assert totals(dumped.packed)["Dumped$Item"] == totals(dumped.file)["Dumped$Item"]
    members[7] = members[7][:-8] + bytes(8)
    (tmp_path / "damaged").write_bytes(b"".join(members))
    assert "is damaged" in failure(tmp_path / "damaged", "-e", "histogram", status=2)


@pytest.mark.parametrize("keeps_addresses", [True, False])
def test_ids_of_four_bytes(dumped, keeps_addresses, tmp_path):
    (tmp_path / "old").write_bytes(hprof.narrowed(dumped.file.read_bytes(), keeps_addresses))
    ours, whole = totals(tmp_path / "old"), totals(dumped.file)
    assert {name: ours[name][0] for name in ours} == {name: whole[name][0] for name in whole}
    found = suspects(tmp_path / "old", dumped.status)
    assert [each[:3] for each in found] == [each[:3] for each in suspects(dumped.core)]
    assert keeps_addresses or "no addresses" in row(tmp_path / "old", "info")["lacks"][0]


def test_one_that_was_cut_off_gives_what_it_has(dumped, tmp_path):
    data = dumped.file.read_bytes()
    (tmp_path / "cut").write_bytes(data[: -(1 << 20)])
    for command in ("histogram --type Dumped$Item", "leaks", "locks", "diagnose"):
        result = coredig(tmp_path / "cut", "--json", "-e", command, status=3)
        assert "cut off" in result.err
    # The roots are at the end of the file, so little of what is left is reached.
    leaks = coredig(tmp_path / "cut", "-e", "leaks", status=3)
    assert "garbage" not in leaks.out + leaks.err and "which could be read" in leaks.out
    counted = coredig(tmp_path / "cut", "--json", "-e", "objects | count", status=3).rows()[0]
    assert 0 < counted["count"] < sum(each[0] for each in totals(dumped.file).values())
    (tmp_path / "cut").write_bytes(data[:5000])
    assert "before any of its heap" in failure(tmp_path / "cut", "-e", "info", status=2)


def test_it_is_known_to_be_of_its_process(dumped, tmp_path):
    since = coredig(dumped.core, "-e", f"diagnose --since {dumped.file}", status=(0, 3)).err
    assert "another process" not in since
    assert ("cannot be shown" in since) == (dumped.jvm.version == 8)
    if dumped.jvm.version == 8:
        return
    assert "swap the two" in failure(dumped.packed, "-e", f"diagnose --since {dumped.file}")
    (tmp_path / "other").write_bytes(hprof.Example().build())
    assert (
        "cannot be shown" in coredig(dumped.file, "-e", f"diff {tmp_path}/other", status=(0, 3)).err
    )


def test_after_a_collection_only_fillers_are_dead(dumped):
    result = coredig(dumped.file, "--json", "-e", "histogram --dead", status=dumped.status)
    if not dumped.status:
        assert set(column("type", result.rows())) <= {"int[]", "java.lang.Object"}


def test_loaders_with_the_most_classes_come_first(dumped):
    types = [each["types"] for each in rows(dumped.file, "loaders")]
    assert len(set(types)) > 1 and types == sorted(types, reverse=True)


def test_a_redacted_export_has_no_text(dumped, tmp_path):
    # JDK 21's heap dumps lack the frames of virtual threads.
    status = 3 if dumped.jvm.version == 21 else 0
    coredig(dumped.file, "-e", f"export --redact {tmp_path}/redacted", status=status)
    secrets = [b"no stock", "no stock".encode("utf-16-be")]
    assert any(each in dumped.file.read_bytes() for each in secrets)
    # A literal is also one of the JVM's names, which an export leaves out.
    assert not any(each in (tmp_path / "redacted").read_bytes() for each in secrets)
    assert suspects(tmp_path / "redacted", (0, 3)) == suspects(dumped.core)
    assert row(tmp_path / "redacted", "print Dumped.values.shorts[39999]")["value"] == "0"
    assert "would be lost" in failure(tmp_path / "redacted", "-e", f"export {tmp_path}/redacted")


@pytest.mark.exhaustive
def test_dead_neighbours_are_not_counted_as_padding(tmp_path):
    """ZGC's dump leaves dead objects out, and with -all no collection has closed their gaps."""
    (tmp_path / "Gaps.java").write_text(
        """
        import java.util.*;
        class Gaps {
            static class Order { int id; }
            static class Padded { @jdk.internal.vm.annotation.Contended long count; }
            static List<Object> all = new ArrayList<>(500000);
            static Object garbage;
            public static void main(String[] arguments) throws Exception {
                for (int i = 0; i < 10000; i++) {
                    all.add(new Order());
                    garbage = new byte[40];
                    all.add(new Padded());
                    for (int k = 0; k < 40; k++) all.add(new Object());
                }
                garbage = null;
                System.out.println("{}");
                System.in.read();
            }
        }"""
    )
    exports = "--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED"
    jvm = Jvm(25, "Z", ("-Xms512m", "-Xmx512m", "-XX:-RestrictContended", exports))
    with JavaProcess(jvm, tmp_path, tmp_path / "Gaps.java") as process:
        ours, theirs = totals(process.heap_dump("heap", "-all")), process.histogram()
    for name in ("Gaps$Order", "Gaps$Padded"):
        assert ours[name] == theirs[name]


@pytest.mark.exhaustive
def test_an_array_of_over_four_gibibytes_is_cut(tmp_path):
    (tmp_path / "Huge.java").write_text(
        "class Huge { static long[] all = new long[600_000_000];"
        "public static void main(String[] a) throws Exception"
        '{ System.out.println("{}"); System.in.read(); } }'
    )
    with JavaProcess(Jvm(17, "G1", ("-Xmx6g",)), tmp_path, tmp_path / "Huge.java") as process:
        exported = coredig("-p", process.pid, "-e", f"export {tmp_path}/export", status=3)
    assert "long[] of 600000000 elements is too long for the format" in exported.err
    result = coredig(tmp_path / "export", "--json", "-e", "leaks | head 1", status=3)
    assert result.rows()[0]["holder"] == "Huge.all" and "too long for the format" in result.err


@pytest.mark.parametrize(
    "start, cause",
    [
        (b"JAVA PROFILE 1.0.3\0\0\0\0\4" + bytes(8), "hprof-conv"),
        (b"JAVA PROFILE 1.0.2\0\0\0\0\5" + bytes(8), "not 4 or 8"),
        (b"JAVA PROFILE 1.0.2\0", "cut off in its header"),
    ],
)
def test_what_cannot_be_read_is_named(start, cause, tmp_path):
    (tmp_path / "heap").write_bytes(start)
    assert cause in failure(tmp_path / "heap", "-e", "info", status=2)


def test_the_text_of_an_old_jdk(tmp_path):
    (tmp_path / "heap").write_bytes(hprof.narrowed(hprof.Example().build(), True))
    assert row(tmp_path / "heap", "objects --type java.lang.String | object")["value"] == '"e"'
    thread = row(tmp_path / "heap", "threads")
    assert (thread["name"], thread["function"]) == ("text", "Order.run")


def test_an_array_class_that_is_its_own_parent(tmp_path):
    example = hprof.Example()
    example.CLASSES = {**example.CLASSES, "[Ljava/lang/Object;": ("[Ljava/lang/Object;", {})}
    (tmp_path / "heap").write_bytes(example.build())
    command = "histogram --type Order --subtypes"
    assert "too many ancestors" in failure(tmp_path / "heap", "-e", command, status=2)


def test_two_threads_with_one_object(tmp_path):
    example = hprof.Example()
    data, end = example.build(), hprof.record(hprof.END, b"")
    twin = struct.pack(">BQII", 8, example.ids["java/lang/Thread"] + 0x8000, 2, 99)
    (tmp_path / "heap").write_bytes(data[: -len(end)] + hprof.record(hprof.SEGMENT, twin) + end)
    result = coredig(tmp_path / "heap", "--json", "-e", "stack --all; histogram", status=3)
    assert "have the same object" in result.err


def test_damage_is_never_fatal(tmp_path):
    example = hprof.Example().build()
    (tmp_path / "heap").write_bytes(example)
    assert row(tmp_path / "heap", "histogram --type Order")["count"] == 1
    chance = random.Random(23)
    for _ in range(40):
        damaged = bytearray(example)
        for _ in range(3):
            damaged[chance.randrange(31, len(damaged))] = chance.choice([0, 1, 2, 0x21, 0xFF])
        (tmp_path / "heap").write_bytes(damaged)
        coredig(
            tmp_path / "heap", "-e", "verify; leaks; stack --all; diagnose", status=(0, 1, 2, 3, 4)
        )
