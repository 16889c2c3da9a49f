"""Dumps of .NET at known and at random moments of a collection."""

import shutil
import subprocess

import pytest

from ..harness.moments import count_at_random_moments, stopped_at
from ..harness.programs import TIMEOUT, Process, Variant, publish
from ..harness.sources import exhaustive
from ..harness.tools import column, coredig, row

pytestmark = pytest.mark.slow

MOVING = "possible root: objects that were being moved"


def dump_at_mark(process, is_set):
    """gdb stops the process as the collector sets, or clears, the mark of a live object."""
    link = row(None, "objects --type Link | head 1", "-p", process.pid)["address"]
    core = process.folder.parent / f"marked{is_set}"
    steps = [
        "handle all nostop noprint pass",
        f"watch -location *(int *){link} if (*(int *){link} & 1) == {is_set:d}",
        f"shell echo compact > /proc/{process.pid}/fd/0",
        "continue",
        "delete",
        f"gcore {core}",
    ]
    words = [word for step in steps for word in ("-ex", step)]
    subprocess.run(
        ["gdb", "-batch", "-nx", "--readnever", "-p", str(process.pid), *words],
        check=True,
        capture_output=True,
        timeout=TIMEOUT,
    )
    process.read_report()
    return process.as_dump(core)


def check_moments(dumps, statuses):
    for dump, status in zip(dumps, statuses):
        command = "histogram --type Link; histogram --live --type Link; verify"
        result = coredig(dump, "--json", "-e", command, status=status)
        assert column("count", result.rows("histogram")) == [dump.report["links"]] * 2
        assert result.rows("verify") == []
    assert "had moved nothing" in result.err


def test_a_dump_is_exact_while_marking_and_whole_while_planning(workload, tmp_path):
    deployed = tmp_path / "deployed"
    shutil.copytree(workload.parent, deployed)
    libraries = [deployed / name for name in ("libcoreclr.so", "libclrgc.so")]
    # Only a self-contained build on CoreCLR has its runtime in files of its own. The heap of .NET 6
    # cannot be read without them at any moment.
    variant = Variant.of(workload)
    has_libraries = variant.form == "coreclr" and variant.major > 6
    with Process(deployed / workload.name, tmp_path, "keep 30", "compact") as process:
        dumps = process.dump("gcore"), dump_at_mark(process, True), dump_at_mark(process, False)
    check_moments(dumps, (0, 0, 3))
    if has_libraries:
        for library in libraries:
            library.unlink()
        assert "was not found" in coredig(dumps[0], "-e", "gc", status=1).err
        check_moments(dumps, (0, 3 if dumps[0].report["server"] else 0, 3))


def busy(folder, variant, threads, rounds_between_full):
    environment = {"DOTNET_GCgen0size": "400000"}
    program = publish("Busy", *variant)
    return Process(program, folder, str(threads), str(rounds_between_full), environment=environment)


def look(process, command, status):
    return coredig("-p", process.pid, "--json", "-e", command, status=status)


@pytest.mark.parametrize("phase", ["thread_final_regions", *exhaustive("compact_phase")])
@pytest.mark.parametrize(
    "collector, scope", [("workstation", "WKS"), *exhaustive(("server", "SVR"))]
)
def test_what_moving_objects_hold_is_neither_garbage_nor_blamed_on_another(
    collector, scope, phase, tmp_path
):
    # These words of the collector's settings have the generation, and whether it compacts.
    settings = f"((int *)&'{scope}::gc_heap::settings')"
    place = f"{scope}::gc_heap::{phase} if {settings}[2] == 0 && {settings}[4]"
    with busy(tmp_path, (10, collector), 1, 0) as process:
        with stopped_at(process, place):
            counts = "; ".join(f"histogram --live --type {each}" for each in ("Planted", "Carried"))
            others = "verify; leaks; objects --type Carried | head 1 | path --all; diagnose"
            result = look(process, f"{counts}; {others}", 3)
    report = process.report
    assert column("count", result.rows("histogram")) == [report["planted"], report["carried"]]
    assert result.rows("verify") == []
    assert "Program.planted" in column("holder", result.rows("leaks"))
    starts = [each["via"] for each in result.rows("path") if each["step"] == 0]
    # The true path shows if the carrier has been copied into the older generation's free space.
    assert MOVING in starts
    assert all(each.startswith(("possible root: ", "Program.carrier")) for each in starts)
    marks = result.rows("partial")
    assert {"histogram", "verify", "leaks", "diagnose"} <= set(column("command", marks))
    assert all("left out" in mark["cause"] for mark in marks)
    (extent,) = set(column("bytes_skipped", marks))
    assert extent > 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("condition", ["$rsi < 85000", "$rsi > 85000"], ids=["buffer", "large"])
def test_space_that_a_thread_has_just_taken_is_no_damage(condition, tmp_path):
    # The collector has moved its region's end by then, and is given the space to clear. Space that
    # is used again has old objects, and may pass for whole if it begins with the header of one.
    place = f"*'WKS::gc_heap::adjust_limit_clr' if {condition} && *(long *)$rdi == 0"
    with busy(tmp_path, (10, "workstation"), 1, 0) as process, stopped_at(process, place):
        result = look(process, "verify", 3)
    assert result.rows("verify") == []
    assert "may have been making an object" in result.err


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "variant",
    [
        Variant(10, "workstation", "stripped"),
        Variant(10, "workstation", "coreclr"),
        Variant(10, "server", "coreclr"),
        Variant(10, "segments", "coreclr"),
    ],
    ids=str,
)
def test_95_of_100_random_moments_give_the_old_set_and_none_is_wrong(variant, tmp_path):
    with busy(tmp_path, variant, 2, 0) as process:
        counts = count_at_random_moments(process, "Planted", 100)
    print(f"{counts.count(None)} refused")
    assert set(counts) <= {process.report["planted"], None} and counts.count(None) <= 5
