"""Counting a service's heap on each runtime, beside merely reading it."""

import os
from pathlib import Path

from ..harness import corefile
from ..harness.tools import COREDIG, rows
from .heaps import large_dump
from .measure import MIB, PROCESSORS, medians, observe, seconds

OBJECTS = 100_000_000
SESSION_TYPES = {"nativeaot": "Session", "coreclr": "Session", "hotspot": "Service$Session"}
COLD_ROUNDS = 3


def evict(path):
    with open(path, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_dump(dump, runtime, table):
    counts = {each["type"]: each["count"] for each in rows(dump, "histogram")}
    assert counts[SESSION_TYPES[runtime]] == dump.report["sessions"] and len(counts) > 3000
    regions = [each for each in rows(dump, "regions") if each["size"] > 0]
    ranges = "".join(
        f"{offset} {size}\n"
        for each in regions
        for offset, size in corefile.pieces(dump.core, int(each["address"], 16), each["size"])
    )
    floor = Path(COREDIG).with_name("read-floor")
    histogram = [COREDIG, dump.core, "-j", PROCESSORS, "-e", "histogram"]
    warm = [
        lambda: seconds(histogram),
        lambda: seconds([floor, "mmap", PROCESSORS, dump.core], ranges),
        lambda: seconds([floor, "pread", PROCESSORS, dump.core], ranges),
    ]
    cold = [lambda each=each: evict(dump.core) or each() for each in warm]
    size = sum(each["size"] for each in regions) / MIB

    def add(what, goal, times):
        ours, mapped, read = times
        detail = f"{ours:.2f} s; mmap {mapped:.2f} s, pread {read:.2f} s; {size:.0f} MiB"
        table.at_most(f"histogram, {runtime}: {what}", ours / min(mapped, read), goal, "x", detail)

    add("over the read floor", 1.5, medians(*warm))
    table.at_most(f"histogram, {runtime}: memory", observe(histogram).memory / 1e6, 64, " MB")
    add("cold, over reading from disk", 1.2, medians(*cold, rounds=COLD_ROUNDS))


def measure(folder, table):
    for runtime in SESSION_TYPES:
        with large_dump(folder, runtime, "service", OBJECTS) as dump:
            measure_dump(dump, runtime, table)
