"""Profiles of allocation, against programs that count their own bytes."""

import re
import time
from collections import Counter

import pytest

from ..harness.java import JavaProcess, Jvm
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
# On .NET, faster sites make the result partial if they come in long phases or in brief threads.
MODERATE = "Slow Finalized Reflected"

CORECLR = Variant(10, "workstation", "coreclr")
STRIPPED = Variant(10, "workstation", "stripped")
G1 = Jvm(17, "G1")

# With so many samples, three points are four standard errors of a share of a third.
ENOUGH = 4000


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


def ask(process, command):
    return coredig("-p", process.pid, "--json", "-e", command, status=(0, 3))


def count_missing(process, samples, margin):
    """So many times as much is still to be sampled. Where many threads share the windows, chance
    depends on those more than on the samples."""
    (summary,) = ask(process, "profile status").rows("profile.summary")
    return max(samples / max(summary["samples"], 1), ((summary["margin"] or 0) / margin) ** 2) - 1


def profile(process, manner, sites, samples=1, options="", least_bytes=0, margin=100):
    """A profile that has at least so many samples, and the bytes that the program has counted."""
    process.ask(f"{manner} 0.3 {sites}")
    ask(process, f"profile start alloc --detach {options}")
    counted, seconds, worked = Counter(), 1, 0
    while seconds > 0:
        report = process.ask(f"{manner} {seconds} {sites}")
        counted.update(report["sites"], exceptions=report.get("exceptions", 0))
        worked += seconds
        missing = count_missing(process, samples, margin) if samples > 1 else 0
        missing = max(missing, least_bytes / max(counted.total(), 1) - 1)
        seconds = min(worked * missing + 0.3, 5) if missing > 0 else 0
    return Profile(ask(process, "profile stop")), counted


@pytest.mark.parametrize(
    "program, manner, sites",
    [
        case(CORECLR, "mixed", SLOW_PATHS),
        case(STRIPPED, "mixed", SIZES),
        case(G1, "mixed", SIZES, mark=pytest.mark.slow),
        case(CORECLR, "periodic", PACES),
        case(Jvm(25, "Serial"), "periodic", PACES),
        case(CORECLR, "brief", MODERATE),
        case(CORECLR, "deep", SIZES),
        case(STRIPPED, "phases", MODERATE),
        case(STRIPPED, "mixed", SLOW_PATHS),
        case(STRIPPED, "crowd", SIZES),
        case(Variant(8, "server"), "crowd", PACES),
        case(Variant(8, "server", "coreclr"), "mixed", SLOW_PATHS),
        case(Variant(9, "server", "coreclr"), "mixed", SIZES),
        case(G1, "phases", PACES),
        case(Jvm(8, "G1"), "mixed", SIZES),
        case(Jvm(11, "Parallel"), "mixed", SIZES),
        case(Jvm(21, "G1"), "brief", PACES),
        case(Jvm(21, "Parallel"), "crowd", SIZES),
        case(Jvm(21, "Serial"), "deep", SIZES),
        case(Jvm(25, "Serial"), "virtual", PACES),
        case(Jvm(25, "G1"), "mixed", SIZES),
        case(Jvm(25, "Parallel"), "bursts", SIZES),
        case(STRIPPED._replace(processor="arm64"), "mixed", SIZES),
        case(Variant(9, "server", "coreclr", "arm64"), "mixed", SIZES),
        case(Jvm(21, "Serial", processor="arm64"), "mixed", SIZES),
    ],
)
def test_shares_by_site_and_by_type(program, manner, sites, tmp_path):
    with start(program, tmp_path) as process:
        found, counted = profile(
            process, manner, sites, ENOUGH, margin=100 if manner == "mixed" else 2
        )
    total = sum(counted[site] for site in sites.split())
    for site in sites.split():
        share = pytest.approx(100 * counted[site] / total, abs=3)
        assert found.share(rf"Sites\.{site}$") == share, site
        # Native AOT's reflection allocates as much again, of its own.
        has_others = site == "Throws" or (site, program.runtime) == ("Reflected", "nativeaot")
        assert has_others or found.share(TYPES[site], "type") == share, site
    share = pytest.approx(100 * counted["exceptions"] / total, abs=3)
    assert found.share("FormatException$", "type") == share
    assert found.whole == pytest.approx(total, rel=0.06)
    if manner == "virtual":
        # A resumed thread's outer frames are in the heap, and may be gone once it yields again.
        assert found.status == 0 or "could not be followed to their ends" in found.said
        assert found.summary["unaccounted_percent"] < 5
    else:
        assert found.status == 0, found.said
    assert all(each["estimated"] for each in found.rows)


@pytest.mark.slow
def test_a_periodic_loop_is_weighed_by_its_buffers(tmp_path):
    """By its hits alone, one site has over ten points too few."""
    with start(G1, tmp_path) as process:
        found, counted = profile(process, "periodic", PACES, 1500)
    for site in PACES.split():
        share = 100 * counted[site] / counted.total()
        assert found.share(rf"Sites\.{site}$") == pytest.approx(share, abs=3), site


@pytest.mark.exhaustive
@pytest.mark.parametrize("manner", ["phases", "brief"])
def test_code_that_is_too_fast_to_weigh_makes_it_partial(manner, tmp_path):
    with start(CORECLR, tmp_path) as process:
        found, counted = profile(process, manner, PACES, ENOUGH, margin=3)
    errors = [
        abs(found.share(rf"Sites\.{site}$") - 100 * counted[site] / counted.total())
        for site in PACES.split()
    ]
    assert found.status == 3 and "allocates so fast" in found.said or max(errors) < 5, errors


def test_threads_by_name(tmp_path):
    with start(CORECLR, tmp_path) as process:
        found, _ = profile(process, "brief", "Small Medium", options="--threads")
        # A thread allocates a little as it starts, too.
        in_site = found.share(r"Sites\.Small$")
        assert 20 < in_site <= found.share("^thread .*Small") < in_site + 3
        found, _ = profile(process, "brief", "Small Medium", options="--thread Med*")
        assert found.bytes_of(r"Sites\.Medium$") and not found.bytes_of("Small|Crumb")


@pytest.mark.slow
def test_a_rolling_profile_forgets(tmp_path):
    with start(STRIPPED, tmp_path) as process:
        ask(process, "profile start alloc --detach --keep 1s")
        process.ask("mixed 0.3 Small")
        time.sleep(0.5)
        process.ask("mixed 1.5 Medium")
        found = Profile(ask(process, "profile stop"))
    assert found.share(r"Sites\.Medium$") == found.share(TYPES["Medium"], "type") > 50
    assert not found.bytes_of("Small|Crumb")


@pytest.mark.slow
def test_a_loop_in_step_with_the_ticks_is_partial(tmp_path):
    with start(CORECLR, tmp_path) as process:
        found, _ = profile(process, "in_step", "Small")
    # Whatever the array hides must not be given to it.
    assert found.share(r"Byte\[\]$") < 70
    assert found.status == 3 and "unaccounted" in found.said


@pytest.mark.slow
def test_large_buffers_give_too_few_samples(tmp_path):
    with start(G1._replace(flags=("-XX:TLABSize=500k", "-XX:-ResizeTLAB")), tmp_path) as process:
        found, _ = profile(process, "trickle", "Small Medium")
        assert found.status == 3 and "so few" in found.said


@pytest.mark.exhaustive
def test_threads_that_never_fill_a_buffer_make_it_partial(tmp_path):
    with start(G1._replace(flags=("-XX:TLABSize=500k", "-XX:-ResizeTLAB")), tmp_path) as process:
        # They must allocate far more than the buffer or two that the main thread takes meanwhile.
        found, _ = profile(process, "tiny", "Small Medium", least_bytes=6_000_000)
    # A first buffer counts for nothing. Between windows it cannot be told from a later one.
    is_overcounted = "beyond the runtime's own total" in found.said
    assert found.status == 3, found.said
    assert is_overcounted or found.share(r"^\[unaccounted\]$") > 20, found.said
