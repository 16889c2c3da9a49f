"""Profiles of allocation, against programs that count their own bytes."""

import json
import re

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import Beside
from ..harness.programs import Process, Variant, publish
from ..harness.tools import coredig

# Each site allocates a type of its own.
TYPES = {
    "Small": r"Crumb$",
    "Slow": r"Morsel$",
    "Medium": r"(short|Int16)\[\]$",
    "Buffers": r"(int|Int32)\[\]$",
    "Large": r"(long|Int64)\[\]$",
    "Grids": r"Double\[,\]$",
    "Finalized": r"Finalizable$",
    "Reflected": r"Mirrored$",
}

SIZES = "Small Slow Medium Buffers Large"
SLOW_PATHS = "Small Grids Finalized Reflected Throws"
PACES = "Small Slow Medium"

CORECLR = Variant(10, "workstation", "coreclr")
STRIPPED = Variant(10, "workstation", "stripped")
G1 = Jvm(17, "G1")


def start(program, folder):
    if program.runtime == "hotspot":
        return JavaProcess(program, folder, "Allocator")
    return Process(publish("Allocator", *program), folder)


def case(program, manner, sites, mark=pytest.mark.exhaustive):
    name = "-".join(str(part) for part in (*program, manner, sites.split()[-1]) if part)
    return pytest.param(program, manner, sites, id=name, marks=mark)


class Profile:
    def __init__(self, result):
        (self.summary,) = result.rows("profile.summary")
        self.rows = result.rows("profile")
        self.status = result.status
        self.said = result.out + result.err
        self.whole = self.bytes_of("", "type") + self.bytes_of(r"^\[unaccounted\]$")

    def bytes_of(self, pattern, kind=None):
        return sum(
            each["total"]
            for each in self.rows
            if re.search(pattern, each["function"], re.I) and kind in (None, each["kind"])
        )

    def share(self, pattern, kind=None):
        return 100 * self.bytes_of(pattern, kind) / self.whole


def profile(process, manner, sites, seconds=4, options=""):
    """The profile of all that one command allocates, and the program's own report of that."""
    process.ask(f"{manner} 0.5 {sites}")
    steps = (f"profile start alloc {options}", "echo on","counters --interval 60", "profile stop")
    with Beside(process.pid, *steps) as tool:
        tool.next_row("echo")
        report = process.ask(f"{manner} {seconds} {sites}")
        return Profile(tool.finish(interrupt=True, statuses=(0, 3))), report


@pytest.mark.parametrize(
    "program, manner, sites",
    [
        case(CORECLR, "mixed", SLOW_PATHS, mark=()),
        case(STRIPPED, "mixed", SIZES, mark=pytest.mark.slow),
        case(G1, "mixed", SIZES, mark=pytest.mark.slow),
        case(Jvm(25, "Serial"), "virtual", PACES, mark=pytest.mark.slow),
        case(CORECLR, "brief", PACES),
        case(CORECLR, "deep", SIZES),
        case(STRIPPED, "phases", PACES),
        case(STRIPPED, "mixed", SLOW_PATHS),
        case(STRIPPED, "crowd", SIZES),
        case(Variant(8, "server"), "crowd", PACES),
        case(Variant(8, "server", "coreclr"), "mixed", SLOW_PATHS),
        case(Variant(9, "server", "coreclr"), "mixed", SIZES),
        case(G1, "phases", PACES),
        case(Jvm(21, "G1"), "brief", PACES),
        case(Jvm(21, "Parallel"), "crowd", SIZES),
        case(Jvm(21, "Serial"), "deep", SIZES),
        case(Jvm(25, "G1"), "mixed", SIZES),
        case(Jvm(25, "Parallel"), "bursts", SIZES),
    ],
)
def test_shares_by_site_and_by_type(program, manner, sites, tmp_path):
    with start(program, tmp_path) as process:
        found, report = profile(process, manner, sites)
    total = sum(report["sites"].values())
    for site, size in report["sites"].items():
        share = pytest.approx(100 * size / total, abs=3)
        assert found.share(rf"Sites\.{site}$") == share, site
        assert site == "Throws" or found.share(TYPES[site], "type") == share, site
    if "Throws" in sites:
        share = pytest.approx(100 * report["exceptions"] / total, abs=3)
        assert found.share("FormatException$", "type") == share
    assert found.whole == pytest.approx(total, rel=0.05)
    assert found.status == 0, found.summary
    assert all(each["estimated"] for each in found.rows)
