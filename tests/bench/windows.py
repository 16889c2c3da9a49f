"""Opening a minidump and counting its heap, beside a core of the same program."""

from ..harness.tools import COREDIG, by, rows
from .cores import time_to_prompt
from .heaps import large_dump
from .measure import PROCESSORS, medians, paired_ratio, seconds

OBJECTS = 20_000_000
ROUNDS = 15


def histogram(dump):
    assert by("type", rows(dump, "histogram"))["Session"]["count"] == dump.report["sessions"]
    return lambda: seconds([COREDIG, dump.core, "-j", PROCESSORS, "-e", "histogram"])


def measure_pair(minidump, core, runtime, folder, table):
    (prompt,) = medians(lambda: time_to_prompt(minidump, folder))
    table.at_most(f"minidump, {runtime}: time to the prompt", prompt, 0.1, " s")
    ratio, baseline = paired_ratio(histogram(minidump), histogram(core), ROUNDS)
    detail = f"the core takes {baseline:.3f} s"
    table.at_most(f"minidump, {runtime}: histogram, over a core's", ratio, 1.1, "x", detail)


def measure(folder, table):
    for runtime, form in (("nativeaot", "windows_aot"), ("coreclr", "windows_coreclr")):
        with large_dump(folder, form, "service", OBJECTS) as minidump:
            with large_dump(folder, runtime, "service", OBJECTS) as core:
                measure_pair(minidump, core, runtime, folder, table)
