"""Roots, paths, retained sizes, leaks and differences, against what a program did and reported."""

import json
import os
import shutil

import pytest

from ..harness import corefile
from ..harness.programs import Process, publish
from ..harness.tools import by, column, coredig, failure, row, rows

WORKSTATION = (10, "workstation")
BUILDS = [
    pytest.param((8, "server"), id="8-server", marks=pytest.mark.slow),
    pytest.param((9, "workstation"), id="9-workstation", marks=pytest.mark.slow),
    pytest.param(WORKSTATION, id="10-workstation"),
]
EVERYTHING = "cache weak-table shared oddments thread-static pinned stack finalizer doomed".split()
COUNT = 20_000


def dump_of(folder, *scenarios, program=WORKSTATION):
    with Process(publish("Leaks", *program), folder, *scenarios) as process:
        assert process.report["count"] == COUNT
        return process.dump("createdump")


@pytest.fixture(scope="module", params=BUILDS)
def program(request):
    return request.param


@pytest.fixture(scope="module")
def mixed(program, shared_folder):
    """Many scenarios at once, for each build."""
    return dump_of(shared_folder(), *EVERYTHING, program=program)


@pytest.fixture(scope="module")
def grown(shared_folder):
    """One process, before and after its cache doubles and garbage appears."""
    with Process(publish("Leaks"), shared_folder(), "cache", "shared", "oddments") as process:
        earlier = process.dump("createdump", "earlier")
        process.ask("cache")
        process.ask("garbage")
        return earlier, process.dump("createdump", "later")


def path_to(dump, name, *options):
    return rows(dump, " ".join(["path", dump.address(name), *options]))


def thread_static(program, name, offset):
    """From .NET 9 on, no file names the thread statics of a class without other statics."""
    return name if program[0] == 8 else f"{name.rpartition('.')[0]}.(thread static +{offset:#x})"


@pytest.mark.parametrize(
    "scenario, holder, piled, container",
    [
        (
            "cache",
            "Leaky.Cache.Entries",
            "Leaky.Session",
            "Dictionary<System.Int32, Leaky.Session>",
        ),
        ("nested", "Leaky.Cache.Service", "Leaky.Job", "Dictionary<System.String, Leaky.Job>"),
        ("event", "Leaky.Cache.Changed", "Leaky.View", "System.Action"),
        ("timer", "System.Threading.TimerQueue.", "Leaky.Sample", "List<Leaky.Sample>"),
        ("thread-static", "Leaky.PerThread.", "Leaky.Scratch", "List<Leaky.Scratch>"),
        ("finalizer", "finalizer queue", "Leaky.Connection", None),
        ("pinned", "pinned handle", "System.Int64[]", None),
        ("weak-table", "Leaky.Cache.Key", "Leaky.Note", "List<Leaky.Note>"),
    ],
)
def test_the_true_holder_is_first(program, tmp_path, scenario, holder, piled, container):
    first = rows(dump_of(tmp_path, scenario, program=program), "leaks")[0]
    assert first["holder"].startswith(holder) and first["path"].startswith(holder)
    assert (first["type"], first["count"]) == (piled, COUNT)
    assert first["container"].endswith(container) if container else first["container"] is None
    assert first["share"] > 90 and piled in first["summary"][1]
    if scenario == "nested":
        assert first["path"] == "Leaky.Cache.Service.Jobs"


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
def test_retained_is_what_the_collector_frees(program, tmp_path, scenario, held, drop):
    with Process(publish("Leaks", *program), tmp_path, scenario) as process:
        dump = process.dump("createdump")
        freed = process.ask(drop)["freed"]
    assert freed > COUNT * 200
    assert row(dump, f"retained {dump.address(held)}")["retained"] == pytest.approx(freed, rel=0.01)


def test_a_path_names_each_step(mixed):
    steps = path_to(mixed, "session")
    assert column("via", steps) == ["Leaky.Cache.Entries", "_entries", "[7].value"]
    assert column("step", steps) == [0, 1, 2]
    assert steps[0]["address"] == mixed.address("entries")
    assert (steps[2]["address"], steps[2]["type"]) == (mixed.address("session"), "Leaky.Session")
    assert set(column("target", steps)) == {mixed.address("session")}
    assert column("via", path_to(mixed, "in_structure")) == ["Leaky.Cache.Pair.Held"]
    assert column("via", path_to(mixed, "notes")) == ["Leaky.Cache.Key", "(dependent handle)"]


def test_thread_statics_are_named(mixed, program):
    (label,) = path_to(mixed, "label")
    (current,) = path_to(mixed, "current")
    assert label["via"] == thread_static(program, "Leaky.PerThread.Label", 8)
    assert current["via"] == thread_static(program, "Leaky.PerThread<Leaky.Job>.Current", 0)
    roots = by("address", rows(mixed, "roots --kind thread-static"))
    assert roots[mixed.address("label")]["thread"] == mixed.report["pid"]
    assert "System.Threading.Thread.t_currentThread" in column("name", roots.values())


def test_a_stack_takes_no_blame_from_a_static(mixed):
    starts = [step for step in path_to(mixed, "session", "--all") if step["step"] == 0]
    assert starts[0]["via"] == "Leaky.Cache.Entries"
    assert any(each["via"].endswith("in Leaky.Scenarios.HoldOnStack") for each in starts)
    leak = by("holder", rows(mixed, "leaks"))["Leaky.Cache.Entries"]
    assert (leak["count"], leak["shared"]) == (COUNT, False)


def test_stacks_and_exceptions_hold_objects(mixed):
    for name in ("locals", "interior"):
        (step,) = path_to(mixed, name)
        assert step["kind"] == "stack" and step["via"].startswith("possible root: ")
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


def test_what_stores_statics_is_no_holder(mixed):
    # A stale word may point at the statics of a thread that has ended.
    top = [each for each in rows(mixed, "dominators") if "possible root" not in each["holder"]]
    assert "(statics)" not in column("type", top)
    assert not [each for each in top if each["holder"].startswith(("storage", "(static"))]
    entries = by("address", top)[mixed.address("entries")]
    assert entries["holder"] == "Leaky.Cache.Entries"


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
    each = 24 + (24 + 200)
    assert (sessions["count"], sessions["retained"]) == (COUNT, COUNT * each)
    assert by("type", rows(dump, "dominators --by type"))["Leaky.Session"] == sessions


def test_paths_merge_by_type(grown):
    _, dump = grown
    tree = rows(dump, "path --type Leaky.Session")
    assert [(each["step"], each["via"], each["count"]) for each in tree[:3]] == [
        (0, "Leaky.Cache.Entries", 2 * COUNT),
        (1, "_entries", 2 * COUNT),
        (2, "[*]", 2 * COUNT),
    ]


def test_duplicate_strings(grown):
    first, second = rows(grown[0], "strings --live | head 2")
    assert (first["value"], first["count"], first["wasted"]) == (f'"{"a" * 100}"', 1000, 999 * 224)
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
        assert (sessions["count_delta"], sessions["bytes_delta"]) == (expected, expected * 24)
        assert "Leaky.Document" not in column("type", changes)
    assert rows(later, f"diff {later.core}") == []
    first = rows(later, f"diff {earlier.core} --by holder")[0]
    assert (first["holder"], first["count_delta"]) == ("Leaky.Cache.Entries", 2 * COUNT)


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
    for part in ("--type Leaky.*", "--generation gen2", "| head 3", "| where count > 1"):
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


def test_short_of_memory_it_uses_files(grown, tmp_path):
    dump, _ = grown
    commands = ["-e", "leaks; dominators --by type; strings"]
    short = {**os.environ, "COREDIG_MEMORY": "0", "TMPDIR": str(tmp_path)}
    assert coredig(dump, *commands, env=short).out == coredig(dump, "-j", 1, *commands).out
    assert list(tmp_path.iterdir()) == []
    nowhere = {**short, "TMPDIR": str(tmp_path / "missing")}
    assert "set TMPDIR" in coredig(dump, *commands, env=nowhere, status=1).err


def test_damage_makes_results_partial(grown, tmp_path):
    dump, _ = grown
    session = int(dump.address("session"), 16)
    for address in (session, session + 8):
        damaged = corefile.patched(dump, tmp_path, address, "<Q", 0x4141414141414141)
        result = coredig(damaged, "--json", "-e", "leaks", status=3)
        assert result.rows("leaks")[0]["holder"] == "Leaky.Cache.Entries"
        assert int(result.rows("partial")[0]["address"], 16) == session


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
