"""Dumps at known moments of a collection, with and without the runtime's binary."""

import shutil
import subprocess

import pytest

from ..harness.programs import TIMEOUT, Process, Variant
from ..harness.tools import column, coredig, row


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


def check_moments(at_rest, marking, planning):
    for dump, status in ((at_rest, 0), (marking, 3)):
        result = coredig(dump, "--json", "-e", "histogram --type Link", status=status)
        assert column("count", result.rows("histogram")) == [dump.report["links"]]
    assert "the process was caught in" in result.err
    assert "being moved" in coredig(planning, "-e", "histogram", status=1).err


@pytest.mark.slow
def test_a_dump_is_whole_at_rest_partial_while_marking_and_refused_after(workload, tmp_path):
    deployed = tmp_path / "deployed"
    shutil.copytree(workload.parent, deployed)
    libraries = [deployed / name for name in ("libcoreclr.so", "libclrgc.so")]
    # Only a self-contained build on CoreCLR has its runtime in files of its own.
    has_libraries = Variant.of(workload).form == "coreclr"
    with Process(deployed / workload.name, tmp_path, "keep 30", "compact") as process:
        dumps = process.dump("gcore"), dump_at_mark(process, True), dump_at_mark(process, False)
    check_moments(*dumps)
    if has_libraries:
        for library in libraries:
            library.unlink()
        assert "was not found" in coredig(dumps[0], "-e", "gc", status=1).err
        check_moments(*dumps)
