"""Roots, paths, retained sizes, leaks and differences, against what a program did and reported."""

import json
import os
import re
import shutil
import subprocess

import pytest

from ..harness import corefile
from ..harness.java import JavaDump, JavaProcess, Jvm
from ..harness.programs import COREDIG, Process, Unavailable, Variant, publish
from ..harness.tools import by, column, coredig, failure, row, rows

WORKSTATION = Variant(10, "workstation")
BUILDS = [
    pytest.param(each, id=str(each), marks=[] if each == WORKSTATION else pytest.mark.slow)
    for each in (
        Variant(8, "server"),
        Variant(11, "workstation"),
        WORKSTATION,
        Variant(9, "workstation", "stripped"),
        Variant(8, "server", "coreclr"),
        Variant(9, "segments", "coreclr"),
        Variant(11, "workstation", "coreclr"),
    )
] + [
    pytest.param(Variant(10, "workstation", form), id=form, marks=pytest.mark.exhaustive)
    for form in ("windows_aot", "windows_stripped", "windows_coreclr")
]
EVERYTHING = "cache weak-table shared oddments thread-static pinned stack finalizer doomed".split()
COUNT = 20_000


JVMS = [
    pytest.param(each, id=str(each), marks=pytest.mark.slow)
    for each in (
        Jvm(8, "G1"),
        Jvm(21, "Parallel", ("-XX:-UseCompressedOops",)),
        Jvm(25, "Serial", ("-XX:+UseCompactObjectHeaders",)),
    )
]


def start(program, folder, *scenarios):
    """The process, and the dumper for it."""
    if program.runtime == "hotspot":
        # The young generation must have room for the garbage that a dump is to show.
        options = ["-Xms192m", "-Xmx192m", "-Xmn128m"]
        return (
            JavaProcess(program, folder, "Leaky.Leaks", *scenarios, options=options),
            "snapshot",
        )
    return Process(publish("Leaks", *program), folder, *scenarios), "createdump"


def dump_of(folder, *scenarios, program=WORKSTATION):
    process, dumper = start(program, folder, *scenarios)
    with process:
        assert process.report["count"] == COUNT
        return process.dump(dumper)


@pytest.fixture(scope="module", params=BUILDS)
def program(request):
    return request.param


@pytest.fixture(scope="module")
def mixed(program, shared_folder):
    """Many scenarios at once, for each build."""
    return dump_of(shared_folder(), *EVERYTHING, program=program)


@pytest.fixture(scope="module", params=[pytest.param(WORKSTATION, id="aot"), *JVMS])
def grown(request, shared_folder):
    """One process, before and after its cache doubles and garbage appears."""
    process, dumper = start(request.param, shared_folder(), "cache", "shared", "oddments")
    with process:
        facts = DOTNET_FACTS if dumper == "createdump" else java_facts(request.param, process)
        earlier = process.dump(dumper, "earlier")
        earlier.report.update(facts)
        process.ask("cache")
        process.ask("garbage")
        return earlier, process.dump(dumper, "later")


DOTNET_FACTS = {"session": 24, "bytes": 224, "word": 224, "to_session": ["_entries", "[*]"]}


def java_facts(jvm, process):
    """The sizes of a Session, of its 200 bytes, and of a string of 100 letters."""
    each = {name: size // count for name, (count, size) in process.histogram().items()}
    header = 12 if "-XX:+UseCompactObjectHeaders" in jvm.flags else 16
    return {
        "session": each["Leaky.Session"],
        "bytes": -(-(header + 200) // 8) * 8,
        "word": each["java.lang.String"]
        + -(-(header + (200 if jvm.feature == 8 else 100)) // 8) * 8,
        "to_session": ["table", "[*]", "value"],
    }


def path_to(dump, name, *options):
    return rows(dump, " ".join(["path", dump.address(name), *options]))


def thread_static(program, name, offset):
    """Native AOT 9 and 10 do not name the thread statics of a class without other statics."""
    if program.major not in (9, 10) or program.runtime == "coreclr":
        return name
    return f"{name.rpartition('.')[0]}.(thread static +{offset:#x})"


@pytest.mark.parametrize(
    "scenario, holder, items, container",
    [
        (
            "cache",
            "Leaky.Cache.Entries",
            "Leaky.Session",
            "Dictionary<System.Int32, Leaky.Session>",
        ),
        ("nested", "Leaky.Service.Jobs", "Leaky.Job", "Dictionary<System.String, Leaky.Job>"),
        ("event", "Leaky.Cache.Changed", "Leaky.View", "System.Action"),
        ("timer", "Leaky.Scenarios+<>c__DisplayClass", "Leaky.Sample", "List<Leaky.Sample>"),
        ("thread-static", "Leaky.PerThread.", "Leaky.Scratch", "List<Leaky.Scratch>"),
        ("finalizer", "finalizer queue", "Leaky.Connection", None),
        ("pinned", "pinned handle", "System.Int64[]", None),
        ("weak-table", "Leaky.Cache.Key", "Leaky.Note", "List<Leaky.Note>"),
    ],
)
def test_the_true_holder_is_first(program, tmp_path, scenario, holder, items, container):
    first = rows(dump_of(tmp_path, scenario, program=program), "leaks")[0]
    root = {"nested": "Leaky.Cache.Service", "timer": "System.Threading.TimerQueue."}.get(scenario)
    if "names" not in program.features and holder.startswith("Leaky."):
        unnamed = "(thread static" if scenario == "thread-static" else "(static at"
        holder, root = (holder.removesuffix("Jobs") if root else unnamed), unnamed
    assert first["holder"].startswith(holder)
    assert first["root"].startswith(root or holder) and first["path"].startswith(first["root"])
    assert (first["type"], first["count"]) == (items, COUNT)
    assert first["container"].endswith(container) if container else first["container"] is None
    assert first["share"] > 90 and items in first["summary"][1]
    if scenario == "nested" and "names" in program.features:
        assert first["path"] == "Leaky.Cache.Service.Jobs"


@pytest.mark.parametrize("jvm", JVMS)
@pytest.mark.parametrize(
    "scenario, holder, items, container",
    [
        ("cache", "Leaky.Cache.Entries", "Leaky.Session", "HashMap"),
        ("nested", "Leaky.Cache.Service", "Leaky.Job", "ConcurrentHashMap"),
        ("thread-static", "threadLocals", "Leaky.Scratch", "ArrayList"),
        ("loader", "Leaky.Cache.Listener", "Leaky.Leaks$Page", "ArrayList"),
        ("stack", "local of thread", "Leaky.Local", "ArrayList"),
    ],
)
def test_the_true_holder_is_first_in_java(jvm, tmp_path, scenario, holder, items, container):
    first = rows(dump_of(tmp_path, scenario, program=jvm), "leaks")[0]
    assert holder in first["path"]
    assert first["type"] == items and first["count"] == COUNT
    assert first["container"].endswith(container) and first["share"] > 60


@pytest.mark.parametrize("jvm", JVMS)
def test_a_blocked_finalizer_in_java(jvm, tmp_path):
    dump = dump_of(tmp_path, "finalizer", program=jvm)
    # The one whose finalizer runs has left the queue.
    ready = column("type", rows(dump, "finalizers --ready"))
    # JDK 8's streams have finalizers too.
    others = {"java.io.FileInputStream"} if jvm.feature == 8 else set()
    assert set(ready) - others == {"Leaky.Connection"}
    assert ready.count("Leaky.Connection") == COUNT - 1
    leak = by("holder", rows(dump, "leaks"))["finalizer queue"]
    assert (leak["type"], leak["count"]) == ("Leaky.Connection", COUNT - 1)


@pytest.mark.slow
def test_a_list_of_five_million(tmp_path):
    dump = dump_of(tmp_path, "list")
    first = rows(dump, "leaks")[0]
    assert (first["holder"], first["type"]) == ("Leaky.Cache.Head", "Leaky.Link")
    assert (first["count"], first["retained"]) == (5_000_000, 5_000_000 * 24)
    lines = coredig(dump, "-e", f"path {dump.address('tail')}").out.splitlines()
    assert len(lines) == 6 and "4,999,996 more like Next" in lines[4]
    assert lines[5].split()[:2] == ["4999999", dump.address("tail")]
    tree = rows(dump, "path --type Leaky.Link")
    assert column("count", tree) == [5_000_000, 4_999_999] and tree[1]["via"] == "Next"


@pytest.mark.parametrize(
    "scenario, held, drop",
    [("cache", "entries", "drop-cache"), ("nested", "service", "drop-nested")]
    + [("weak-table", "key", "drop-key")],
)
@pytest.mark.needs("regions")
def test_retained_is_what_the_collector_frees(program, tmp_path, scenario, held, drop):
    """With segments, GC.GetTotalMemory counts some objects twice."""
    with Process(publish("Leaks", *program), tmp_path, scenario) as process:
        dump = process.dump("createdump")
        freed = process.ask(drop)["freed"]
    assert freed > COUNT * 200
    assert row(dump, f"retained {dump.address(held)}")["retained"] == pytest.approx(freed, rel=0.01)


@pytest.mark.needs("names")
def test_a_path_names_each_step(mixed):
    steps = path_to(mixed, "session")
    assert column("via", steps) == ["Leaky.Cache.Entries", "_entries", "[7].value"]
    assert column("step", steps) == [0, 1, 2]
    assert steps[0]["address"] == mixed.address("entries")
    assert (steps[2]["address"], steps[2]["type"]) == (mixed.address("session"), "Leaky.Session")
    assert set(column("target", steps)) == {mixed.address("session")}
    assert column("via", path_to(mixed, "in_structure")) == ["Leaky.Cache.Pair.Held"]
    assert column("via", path_to(mixed, "notes")) == ["Leaky.Cache.Key", "(dependent handle)"]


@pytest.mark.needs("names")
def test_thread_statics_are_named(mixed, program):
    (label,) = path_to(mixed, "label")
    (current,) = path_to(mixed, "current")
    assert label["via"] == thread_static(program, "Leaky.PerThread.Label", 8)
    assert current["via"] == thread_static(program, "Leaky.PerThread<Leaky.Job>.Current", 0)
    roots = by("address", rows(mixed, "roots --kind thread-static"))
    assert roots[mixed.address("label")]["thread"] == mixed.main_thread
    assert "System.Threading.Thread.t_currentThread" in column("name", roots.values())


@pytest.mark.needs("names")
def test_a_stack_takes_no_blame_from_a_static(mixed):
    starts = [step for step in path_to(mixed, "session", "--all") if step["step"] == 0]
    assert starts[0]["via"] == "Leaky.Cache.Entries"
    assert any(each["via"].endswith("in Leaky.Scenarios.HoldOnStack") for each in starts)
    leak = by("holder", rows(mixed, "leaks"))["Leaky.Cache.Entries"]
    assert (leak["count"], leak["shared"]) == (COUNT, False)


def test_stacks_and_exceptions_hold_objects(mixed):
    for name in ("locals", "interior"):
        (step,) = path_to(mixed, name)
        assert step["kind"] == "stack" and step["via"].startswith("local of thread ")
        assert step["via"].endswith(" in Leaky.Scenarios.HoldOnStack")
    assert column("via", path_to(mixed, "exception")) == ["exception in flight"]


def test_words_that_point_into_a_local_list_leave_it_whole(program, tmp_path):
    dump = dump_of(tmp_path, "stack", program=program)
    first = rows(dump, "leaks")[0]
    assert (first["kind"], first["type"], first["count"]) == ("stack", "Leaky.Local", COUNT)
    assert first["address"] == dump.address("locals")


def test_weak_references_keep_nothing_alive(mixed):
    dead = column("address", rows(mixed, "objects --dead"))
    for name in ("weak", "of_dead_key"):
        assert path_to(mixed, name) == path_to(mixed, name, "--all") == []
        assert row(mixed, f"retained {mixed.address(name)}")["retained"] == 0
        assert mixed.address(name) in dead
    assert set(column("via", rows(mixed, f"referrers {mixed.address('weak')}"))) == {"weak handle"}


def test_all_that_survived_a_collection_is_live(program, tmp_path):
    """Were any kind of root missed, what it holds would seem to be garbage."""
    dump = dump_of(tmp_path, "timer", "thread-static", "weak-table", "nested", program=program)
    total = {
        option: row(dump, f"histogram {option} | sum bytes")["sum"]
        for option in ("", "--live", "--dead")
    }
    assert total["--live"] + total["--dead"] == total[""]
    assert rows(dump, "objects --dead --generation frozen") == []
    assert rows(dump, "objects --dead --generation poh") == []
    old = [
        each
        for name in ("gen1", "gen2")
        for each in rows(dump, f"objects --dead --generation {name}")
    ]
    assert sum(column("size", old)) < 10_000


def test_handles_and_finalizers(mixed):
    handles = rows(mixed, "!gchandles")
    pinned = [each for each in handles if each["name"] == "pinned handle"]
    assert column("type", pinned).count("System.Int64[]") == COUNT
    assert (mixed.address("key"), mixed.address("notes")) in [
        (each["key"], each["address"]) for each in handles if each["strength"] == "dependent"
    ]
    assert column("type", rows(mixed, "finalizers --ready")).count("Leaky.Connection") == COUNT
    assert {False, True} == set(column("ready", rows(mixed, "finalizers")))


@pytest.mark.needs("names")
def test_what_stores_statics_is_no_holder(mixed):
    # A stale word may point at the statics of a thread that has ended.
    top = [each for each in rows(mixed, "dominators") if "possible root" not in each["holder"]]
    assert "(statics)" not in column("type", top)
    assert not [each for each in top if each["holder"].startswith(("storage", "(static"))]
    entries = by("address", top)[mixed.address("entries")]
    assert entries["holder"] == "Leaky.Cache.Entries"


@pytest.mark.needs("names")
def test_shared_objects_are_reported_as_such(mixed):
    leak = by("type", rows(mixed, "leaks"))["Leaky.Document"]
    assert leak["shared"] and leak["count"] == COUNT
    assert all(f"Leaky.Cache.{name}" in " ".join(leak["summary"]) for name in ("Left", "Right"))
    starts = [each["via"] for each in path_to(mixed, "document", "--all") if each["step"] == 0]
    assert starts[:2] == ["Leaky.Cache.Left", "Leaky.Cache.Right"]
    referrers = rows(mixed, f"referrers {mixed.address('document')} | where step == 1 && live")
    assert [(each["type"], each["via"]) for each in referrers] == [("Leaky.Document[]", "[3]")] * 2


def test_dominators_add_up(grown):
    dump, _ = grown
    top = row(dump, "dominators | head 1")
    assert top["address"] == dump.address("entries")
    children = rows(dump, "dominators | head 1 | dominators")
    assert top["retained"] == top["size"] + sum(column("retained", children))
    sessions = by("type", rows(dump, f"dominators {top['address']} --by type"))["Leaky.Session"]
    each = dump.report["session"] + dump.report["bytes"]
    assert (sessions["count"], sessions["retained"]) == (COUNT, COUNT * each)
    assert by("type", rows(dump, "dominators --by type"))["Leaky.Session"] == sessions


def test_paths_merge_by_type(grown):
    earlier, dump = grown
    tree = rows(dump, "path --type Leaky.Session")
    vias = ["Leaky.Cache.Entries", *earlier.report["to_session"]]
    assert [(each["step"], each["via"], each["count"]) for each in tree[: len(vias)]] == [
        (step, via, 2 * COUNT) for step, via in enumerate(vias)
    ]


def test_duplicate_strings(grown):
    first, second = rows(grown[0], "strings --live | head 2")
    wasted = 999 * grown[0].report["word"]
    assert (first["value"], first["count"], first["wasted"]) == (f'"{"a" * 100}"', 1000, wasted)
    assert (second["value"], second["count"]) == (f'"{"b" * 100}"', 500)


def test_diff_against_a_core_or_a_baseline(grown, tmp_path):
    earlier, later = grown
    for option, expected in (("", 2 * COUNT), ("--live", COUNT)):
        baseline = tmp_path / "baseline.json"
        coredig(earlier, "-e", f"histogram {option} | save {baseline}")
        changes = rows(later, f"diff {earlier.core} {option}")
        assert changes == rows(later, f"diff {baseline} {option}")
        assert column("bytes_delta", changes) == sorted(column("bytes_delta", changes))[::-1]
        sessions = by("type", changes)["Leaky.Session"]
        assert sessions["count_delta"] == expected
        assert sessions["bytes_delta"] == sessions["count_delta"] * earlier.report["session"]
        assert "Leaky.Document" not in column("type", changes)
    assert rows(later, f"diff {later.core}") == []
    first = rows(later, f"diff {earlier.core} --by holder")[0]
    assert first["holder"] == "Leaky.Cache.Entries"
    # Java also has a node and a boxed key for each entry.
    assert first["count_delta"] == (4 if isinstance(later, JavaDump) else 2) * COUNT


def test_a_baseline_that_would_mislead(grown, tmp_path):
    earlier, later = grown
    baseline = tmp_path / "baseline.json"
    coredig(earlier, "-e", f"histogram | save {baseline}")
    assert "save `histogram --live`" in failure(later, "-e", f"diff {baseline} --live")
    assert "only a core dump" in failure(later, "-e", f"diff {baseline} --by holder")
    with baseline.open("a") as file:
        print(json.dumps({"table": "partial", "cause": "cut off", "bytes_skipped": 8}), file=file)
    (partial,) = coredig(later, "--json", "-e", f"diff {baseline}", status=3).rows("partial")
    assert "cut off" in partial["cause"] and partial["bytes_skipped"] == 8
    for part in ("--type Leaky.*", "--min-size 100", "| head 3", "| where count > 1"):
        coredig(earlier, "-e", f"histogram {part} | save {baseline}")
        assert "not one whole histogram" in failure(later, "-e", f"diff {baseline}")
    for text in ("", "type,count,bytes\n"):
        baseline.write_text(text)
        assert str(baseline) in failure(later, "-e", f"diff {baseline}")


@pytest.mark.parametrize(
    "scenario, finding, claim",
    [
        ("garbage", "garbage", "mostly garbage:"),
        ("holes", "free", "mostly free space:"),
        ("native", "outside", "outside the managed heap: 10"),
    ],
)
def test_memory_that_is_no_leak_of_objects(tmp_path, scenario, finding, claim):
    result = coredig(dump_of(tmp_path, scenario), "--json", "-e", "leaks")
    found = by("finding", result.rows("leaks.finding"))[finding]
    assert claim in found["summary"] and found["summary"] in result.err
    assert found["bytes"] > found["heap_bytes"] / 2


def test_a_plain_leak_has_no_other_finding(tmp_path):
    result = coredig(dump_of(tmp_path, "cache"), "--json", "-e", "leaks")
    assert result.rows("leaks") and (result.rows("leaks.finding"), result.err) == ([], "")


def memory_for(dump, bytes_an_object):
    return str(bytes_an_object * sum(column("count", rows(dump, "histogram"))))


@pytest.mark.parametrize("bytes_an_object", [0, 24])
def test_short_of_memory_it_uses_files(grown, tmp_path, bytes_an_object):
    dump, _ = grown
    commands = ["-e", "leaks; dominators --by type; strings"]
    short = {
        **os.environ,
        "COREDIG_MEMORY": memory_for(dump, bytes_an_object),
        "TMPDIR": str(tmp_path),
    }
    assert coredig(dump, *commands, env=short).out == coredig(dump, "-j", 1, *commands).out
    assert list(tmp_path.iterdir()) == []
    nowhere = {**short, "TMPDIR": str(tmp_path / "missing")}
    assert "set TMPDIR" in coredig(dump, *commands, env=nowhere, status=1).err


def test_a_graph_that_fits_nowhere_is_refused_with_its_size(grown, tmp_path):
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        raise Unavailable("namespaces cannot be made here")
    script = 'mount -t tmpfs -o size=64k none "$TMPDIR" && exec "$@"'
    command = [*unshare, "sh", "-c", script, "sh", COREDIG, grown[0].core, "-e", "leaks"]
    short = {**os.environ, "COREDIG_MEMORY": memory_for(grown[0], 24), "TMPDIR": str(tmp_path)}
    done = subprocess.run(command, env=short, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.search(
        r"needs at least \S+ \w+ of memory or of disk, .* \S+ KiB free in", done.stderr
    )


def test_damage_makes_results_partial(grown, tmp_path):
    dump, _ = grown
    session = int(dump.address("session"), 16)
    # Its header, and then its only field.
    field = session + row(dump, f"object {session:#x}")["offset"]
    for address, size in ((session, field - session), (field, 4)):
        damaged = corefile.patched(dump, tmp_path, address, f"{size}s", b"A" * size)
        result = coredig(damaged, "--json", "-e", "leaks", status=3)
        assert result.rows("leaks")[0]["holder"] == "Leaky.Cache.Entries"
        assert int(result.rows("partial")[0]["address"], 16) == session


@pytest.mark.needs("dwarf", "linux")
def test_without_a_debug_file_only_names_are_lost(mixed, tmp_path):
    bare = shutil.copy(mixed.executable, tmp_path)
    # An empty sysroot hides the debug file that lies beside the original.
    without = coredig(mixed, bare, "--sysroot", tmp_path, "--json", "-e", "leaks").rows("leaks")
    found = by("type", without)
    named = by("type", rows(mixed, "leaks"))
    assert found["Leaky.Session"]["holder"].startswith("(static at 0x")
    for name in ("Leaky.Session", "Leaky.Scratch", "Leaky.Connection", "System.Int64[]"):
        assert found[name]["retained"] == named[name]["retained"]


def test_save_spares_dumps_and_programs(grown, tmp_path):
    dump, _ = grown
    for path in (dump.core, shutil.copy(dump.executable, tmp_path)):
        size = os.path.getsize(path)
        assert "would be lost" in failure(dump, "-e", f"histogram | save {path}")
        assert os.path.getsize(path) == size


def test_misuse(grown):
    dump, _ = grown
    inside = int(dump.address("session"), 16) + 8
    assert "is inside the Leaky.Session" in failure(dump, "-e", f"path {inside:#x}")
    assert "needs an address" in failure(dump, "-e", "path")
    assert "the kinds are static" in failure(dump, "-e", "roots --kind weak")
    assert "not both" in failure(dump, "-e", "objects --live --dead")
