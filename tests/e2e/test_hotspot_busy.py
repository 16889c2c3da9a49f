"""A JVM whose threads allocate all the time has a healthy heap, whenever it is caught."""

import itertools
import signal

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.moments import count_at_random_moments, look_at_random_moments, stopped_at
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig

pytestmark = pytest.mark.slow

COLLECTORS = ("G1", "Parallel", "Serial")
VERSIONS = (17, 21, 25)
CHECKS = "verify; histogram --live --type Busy$Planted"


def pytest_generate_tests(metafunc):
    """In the full matrix, each collector gets over 40 snapshots among its three versions."""
    if "snapshots" not in metafunc.fixturenames:
        return
    is_full = metafunc.config.getoption("matrix") == "full"
    pairs = itertools.product(VERSIONS, COLLECTORS) if is_full else zip(VERSIONS, COLLECTORS)
    cases = [(Jvm(*pair), 14 if is_full else 3) for pair in pairs]
    metafunc.parametrize("jvm, snapshots", cases, ids=str)


def test_snapshots_are_whole_and_clean(jvm, snapshots, tmp_path):
    with JavaProcess(jvm, tmp_path, "Busy", "8") as process:
        for _ in range(snapshots):
            dump = process.dump("snapshot")
            # The check need not compete with it for the processors.
            process.child.send_signal(signal.SIGSTOP)
            result = coredig(dump, "--json", "-e", CHECKS)
            process.child.send_signal(signal.SIGCONT)
            assert result.rows("verify") == []
            assert result.rows("histogram")[0]["count"] == dump.report["planted"]
            dump.core.unlink()


@pytest.mark.parametrize(
    "jvm",
    [*exhaustive(Jvm(17, "Serial"), Jvm(17, "Parallel", ("-XX:-UseTLAB",))), Jvm(25, "G1")],
    ids=str,
)
def test_no_moment_looks_like_corruption(jvm, tmp_path):
    whole = 0
    with JavaProcess(jvm, tmp_path, "Busy", "8") as process:
        planted = process.report["planted"]
        for result in look_at_random_moments(process, CHECKS, 100):
            assert result.rows("verify") == [], result.err
            count = sum(column("count", result.rows("histogram")))
            # A mixed collection may be moving the planted objects themselves.
            if result.status == 1 or (count < planted and "are left out" in result.err):
                continue
            assert count == planted, result.err
            whole += 1
            if whole == 10:
                break
    assert whole == 10


REFERENCES = "ReferenceProcessor::process_discovered_references"
COMPACT = ("-XX:+UseCompactObjectHeaders",)


def workload(jvm, folder):
    """It has 20,000 old links, and 10,000 young ones."""
    return JavaProcess(jvm, folder, "Workload", "keep 20", "induce", "keep 10")


def look(process, command, status):
    return coredig("-p", process.pid, "--json", "-e", command, status=status)


def check_all_links(process, status):
    counts = "histogram --type Workload$Link; histogram --live --type Workload$Link"
    result = look(
        process, f"{counts}; verify; objects --type Workload$Link | head 1 | path", status
    )
    assert column("count", result.rows("histogram")) == [30_000, 30_000]
    assert result.rows("verify") == []
    assert "Workload.kept" in result.rows("path")[0]["via"]
    return result


@pytest.mark.parametrize(
    "jvm, function, skip",
    [
        (Jvm(25, "Serial"), "DefNewGeneration::copy_to_survivor_space", 200),
        (Jvm(21, "G1"), REFERENCES, 0),
        *exhaustive(
            (Jvm(17, "G1"), REFERENCES, 0),
            (Jvm(17, "Parallel"), REFERENCES, 0),
            (Jvm(25, "Parallel", ("-XX:MaxTenuringThreshold=0",)), REFERENCES, 0),
            (Jvm(25, "G1", ("-XX:MaxTenuringThreshold=0",)), REFERENCES, 0),
        ),
    ],
    ids=str,
)
def test_an_evacuated_object_counts_once(jvm, function, skip, tmp_path):
    with workload(jvm, tmp_path) as process, stopped_at(process, function, "churn 100", skip):
        assert "as it was before" in check_all_links(process, 3).err


@pytest.mark.parametrize(
    "jvm, function",
    [
        (Jvm(25, "G1", COMPACT), REFERENCES),
        *exhaustive(
            (Jvm(25, "Serial", (*COMPACT, "-XX:MaxTenuringThreshold=0")), REFERENCES),
            (Jvm(17, "G1"), "G1CollectedHeap::post_evacuate_cleanup_2"),
        ),
    ],
    ids=str,
)
def test_young_objects_are_left_out_where_their_originals_do_not_serve(jvm, function, tmp_path):
    with workload(jvm, tmp_path) as process, stopped_at(process, function, "churn 100"):
        command = "histogram --live --type Workload$Link; histogram --dead --type Workload$Link"
        result = look(process, f"{command}; verify; leaks", 3)
    assert column("count", result.rows("histogram")) == [20_000]
    assert result.rows("verify") == []
    assert all(mark["bytes_skipped"] > 0 for mark in result.rows("partial"))


@pytest.mark.parametrize(
    "jvm, adjusting, compacting",
    [
        (
            Jvm(21, "G1"),
            "G1FullCollector::phase3_adjust_pointers",
            "G1FullCollector::phase4_do_compaction",
        ),
        *exhaustive(
            (Jvm(17, "Serial"), "CompactibleSpace::adjust_pointers", "CompactibleSpace::compact"),
            (
                Jvm(25, "Serial"),
                "WeakProcessor::oops_do",
                "CardTableRS::maintain_old_to_young_invariant",
            ),
            (
                Jvm(25, "Parallel"),
                "PSParallelCompact::adjust_pointers",
                "PSParallelCompact::post_compact",
            ),
        ),
    ],
    ids=str,
)
def test_a_full_collection_is_read_until_it_compacts(jvm, adjusting, compacting, tmp_path):
    with workload(jvm, tmp_path) as process:
        with stopped_at(process, REFERENCES, "induce"):
            check_all_links(process, 0)
        process.read_report()
        with stopped_at(process, adjusting, "induce"):
            result = look(process, "histogram --type Workload$Link; leaks", 1)
        assert column("count", result.rows("histogram")) == [30_000]
        assert "no reference can be followed" in result.err
        process.read_report()
        with stopped_at(process, compacting, "induce"):
            assert "old objects were being moved" in look(process, "histogram", 1).err


@pytest.mark.exhaustive
def test_a_large_object_whose_regions_have_no_tops_yet(tmp_path):
    place = "G1HeapRegion::set_continues_humongous"
    with workload(Jvm(25, "G1"), tmp_path) as process, stopped_at(process, place, "large 3", 1):
        assert "caught while it allocated" in check_all_links(process, 3).err


@pytest.mark.exhaustive
@pytest.mark.parametrize("jvm", [Jvm(11, "G1"), Jvm(25, "Serial")], ids=str)
def test_a_thread_that_a_pause_holds_is_not_blocked(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "spin") as process:
        with stopped_at(process, "VM_ThreadDump::doit", "traces"):
            threads = by("name", look(process, "threads", (0, 3)).rows("threads"))
    assert [threads[name]["waits_for"] for name in ("main", "spinner")] == [None, None]


@pytest.mark.exhaustive
@pytest.mark.parametrize("jvm", [Jvm(21, "G1"), Jvm(17, "Parallel"), Jvm(25, "Serial")], ids=str)
def test_95_of_100_random_moments_give_the_old_set_and_none_is_wrong(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Busy", "4") as process:
        process.jcmd("GC.run")
        counts = count_at_random_moments(process, "Busy$Planted", 100)
    print(f"{counts.count(None)} refused")
    assert set(counts) <= {process.report["planted"], None} and counts.count(None) <= 5
