"""`diagnose` on one planted fault at a time, and on healthy programs that look much the same.

The tests of crashes, hangs and leaks also check its first finding, on their own dumps."""

import pytest

from ..harness.diagnosis import check_first, check_healthy, findings
from ..harness.java import JavaProcess, Jvm
from ..harness.programs import Process, Variant, publish
from ..harness.sources import variants
from ..harness.tools import column, coredig, failure, rows
from .test_leaks import dump_of

QUICK = Variant(10, "workstation", "coreclr")
# The limit is in hexadecimal, which Native AOT takes only without a prefix.
SMALL_HEAP = {"DOTNET_GCHeapHardLimit": "4000000"}


def pytest_generate_tests(metafunc):
    full = [Variant(8, "workstation"), Jvm(17, "G1"), Jvm(25, "G1")]
    variants(metafunc, "variant", [QUICK], [Jvm(21, "G1")], full)


@pytest.fixture(scope="module")
def variant(request):
    return request.param


def start(variant, folder, **environment):
    if variant.runtime == "hotspot":
        return JavaProcess(variant, folder, "Ailments", options=["-XX:MaxDirectMemorySize=1g"])
    return Process(publish("Ailments", *variant), folder, environment=environment)


def dump_after(variant, folder, *commands, **environment):
    with start(variant, folder, **environment) as process:
        for command in commands:
            process.ask(command)
        return process.dump("snapshot")


@pytest.mark.parametrize(
    "command, finding, named",
    [
        ("contend", "contention", ["7 threads", "Ailments.Ledger", "(sleep) in Ailments.Post"]),
        ("threads", "thread_leak", ["250 of", "Ailments.Linger"]),
        ("storm", "exception_storm", ["1,500", "FormatException", "Ailments.Refuse"]),
        ("fill", "near_limit", ["heap's limit", "Ailments.Hoard"]),
        ("exhaust", "out_of_memory", ["lived through", "Ailments.Fill", "Ailments.Hoard"]),
    ],
)
def test_the_planted_fault_comes_first(variant, tmp_path, command, finding, named):
    check_first(dump_after(variant, tmp_path, command, **SMALL_HEAP), finding, *named)


def test_a_flat_heap_has_its_native_owner(variant, tmp_path):
    owner = "direct buffers" if variant.runtime == "hotspot" else "malloc in use"
    with start(variant, tmp_path) as process:
        earlier = process.dump("snapshot", "earlier")
        process.ask("native")
        later = process.dump("snapshot")
    check_first(later, "native_memory", owner, severity="note")
    check_first(later, "native_memory", owner, "grown by 30", options=f"--since {earlier.core}")


def test_a_full_heap_makes_frequent_collections_a_warning(variant, tmp_path):
    with start(variant, tmp_path, **SMALL_HEAP) as process:
        process.ask("collect")
        check_first(process.dump("snapshot", "roomy"), "collector_pressure", severity="note")
        process.ask("fill")
        found = findings(process.dump("snapshot", "full"))
    assert ("collector_pressure", "warning") in zip(
        column("finding", found), column("severity", found)
    )


def test_a_cache_is_a_note_until_it_grows(variant, tmp_path):
    with start(variant, tmp_path) as process:
        process.ask("cache")
        earlier = process.dump("snapshot", "earlier")
        process.ask("consume")
        level = process.dump("snapshot", "level")
        process.ask("cache")
        process.ask("collect")
        grown = process.dump("snapshot", "grown")
    spaced = earlier.core.rename(tmp_path / "the first; of three")
    since = f'--since "{spaced}"'
    assert check_healthy(level)[0]["holder"] == "Ailments.Hoard"
    assert check_healthy(level, since)[0]["holder"] == "Ailments.Hoard"
    check_first(grown, "leak", "Ailments.Hoard", "grown by 19.1 MiB", options=since)
    assert "swap the two" in failure(spaced, "-e", f"diagnose --since {grown.core}")


def test_a_semaphore_is_lost_only_if_nothing_has_it(tmp_path):
    for name in ("lose", "throttle"):
        (tmp_path / name).mkdir()
    lost = dump_after(QUICK, tmp_path / "lose", "lose")
    first = check_first(lost, "abandoned_lock", "12 async", "Ailments.Gate", "Ailments.Book")
    assert any("InvalidOperationException" in line for line in first["evidence"])
    (note,) = check_healthy(dump_after(QUICK, tmp_path / "throttle", "throttle"))
    assert note["finding"] == "contention"


@pytest.mark.slow
def test_waits_that_cannot_be_followed_are_counted(tmp_path):
    with JavaProcess(Jvm(21, "G1"), tmp_path) as process:
        dump = process.dump("snapshot")
    unexplained = coredig(dump, "--json", "-e", "locks", status=3).rows("locks.unexplained")
    assert "no deadlock" not in coredig(dump, "-e", "locks --known").out
    gap = rows(dump, "diagnose")[-1]
    assert gap["finding"] == "not_examined"
    assert f"what {sum(column('count', unexplained))} threads wait" in gap["summary"]


def test_pins_keep_holes_open(tmp_path):
    check_first(dump_after(QUICK, tmp_path, "fragment"), "fragmentation", "System.Int16[]")


def test_a_blocked_finalizer_has_what_waits_for_it(tmp_path):
    check_first(dump_of(tmp_path, "finalizer"), "blocked_finalizer", "Blocker.Finalize", "20,00")


@pytest.mark.slow
def test_a_blocked_finalizer_of_javas(tmp_path):
    dump = dump_of(tmp_path, "finalizer", program=Jvm(17, "G1"))
    check_first(dump, "blocked_finalizer", "Connection.finalize")


@pytest.mark.slow
def test_a_soft_cache_may_fill_the_heap(tmp_path):
    dump = dump_after(Jvm(21, "G1"), tmp_path, "soften")
    assert rows(dump, "leaks")[0]["retained"] > 0.8 * (96 << 20)
    check_healthy(dump)


@pytest.mark.slow
def test_an_error_that_a_library_made_in_advance_was_never_thrown(tmp_path):
    dump = dump_after(Jvm(21, "G1"), tmp_path, "prepare")
    assert "java.lang.OutOfMemoryError" in column("type", rows(dump, "exceptions"))
    check_healthy(dump)


@pytest.mark.slow
def test_what_cannot_be_examined_is_said(tmp_path):
    dump = dump_after(Jvm(21, "Epsilon", ("-XX:+UnlockExperimentalVMOptions",)), tmp_path)
    result = coredig(dump, "--json", "-e", "diagnose", status=3)
    gaps = [each for each in result.rows("diagnose") if each["finding"] == "not_examined"]
    assert any("the heap" in each["summary"] and "Epsilon" in each["evidence"][0] for each in gaps)


@pytest.fixture(scope="module")
def contended(shared_folder):
    return dump_after(QUICK, shared_folder(), "contend")


def test_every_way_in_begins_with_it(contended):
    summary = findings(contended)[0]["summary"]
    for arguments in (["-x", "triage"], ["-e", "!analyze -v"]):
        assert summary in " ".join(coredig(contended, *arguments).out.split())[:400]


def test_lua_adds_rules_and_one_that_fails_costs_no_other(contended, tmp_path):
    script = tmp_path / "rules.lua"
    script.write_text(
        """
        dig.rule("many_threads", function() error("replaced") end)
        dig.rule("many_threads", function(since)
            local count = dig.row("threads | count").count
            return { severity = "critical", summary = count .. " threads.", next = "threads" }
        end)
        dig.rule("content", function() assert(#dig.all("diagnose") == 1) end)
        dig.rule("careless", function()
            return { severity = "note", summary = "Fine.", next = "info" }, { severity = "dire" }
        end)
        """
    )
    result = coredig(contended, "--json", "-x", script, "-e", "diagnose", status=3)
    found = result.rows("diagnose")
    assert column("finding", found) == ["many_threads", "contention", "not_examined"]
    assert found[0]["summary"] == f"{len(rows(contended, 'threads'))} threads."
    assert "careless" in found[2]["summary"] and "severity" in found[2]["evidence"][0]


def test_since_takes_only_a_dump_of_the_same_runtime(contended, app, tmp_path):
    assert "same program" in failure(contended, "-e", f"diagnose --since {app.core}")
    coredig(contended, "-e", f"histogram | save {tmp_path}/saved.json")
    assert "saved.json" in failure(contended, "-e", f"diagnose --since {tmp_path}/saved.json")
