"""Opening a large dump, counting its heap, and printing a global."""

import os
import re
import time
from pathlib import Path

from ..harness import corefile
from ..harness.programs import Process, publish
from ..harness.terminal import Terminal
from ..harness.tools import COREDIG, gdb_values, row, rows
from .measure import MIB, medians, peak_anonymous_memory, seconds

OBJECTS = 20_000_000


def time_to_prompt(dump, folder):
    start = time.perf_counter()
    with Terminal(folder, dump.core):
        return time.perf_counter() - start


def measure_histogram(dump, table):
    nodes = rows(dump, "histogram --type Node<*>")
    assert len(nodes) >= 1000 and sum(each["count"] for each in nodes) == dump.report["nodes"]
    regions = [each for each in rows(dump, "regions") if each["size"] > 0]
    ranges = "".join(
        f"{offset} {size}\n"
        for each in regions
        for offset, size in corefile.pieces(dump.core, int(each["address"], 16), each["size"])
    )
    threads = len(os.sched_getaffinity(0))
    floor = Path(COREDIG).with_name("read-floor")
    histogram = [COREDIG, dump.core, "-j", threads, "-e", "histogram"]
    ours, mapped, read = medians(
        lambda: seconds(histogram),
        lambda: seconds([floor, "mmap", threads, dump.core], ranges),
        lambda: seconds([floor, "pread", threads, dump.core], ranges),
    )
    size = sum(each["size"] for each in regions) / MIB
    table.at_most(
        "histogram, over the read floor",
        ours / min(mapped, read),
        3,
        "x",
        f"{ours:.3f} s; mmap {mapped:.3f} s, pread {read:.3f} s; {size:.0f} MiB, {threads} threads",
    )
    table.at_most("histogram, anonymous memory", peak_anonymous_memory(histogram) / 1e6, 64, " MB")


def measure_settings(dump, table):
    name = "WKS::gc_heap::settings"
    (theirs,) = gdb_values(dump, f"'{name}'")
    assert re.sub(r"WKS::", "", theirs) == row(dump, f"print {name}")["value"]
    ours, gdb = medians(
        lambda: seconds([COREDIG, dump.core, "-e", f"print {name}"]),
        lambda: seconds(
            ["gdb", "-batch", "-nx", dump.executable, dump.core, "-ex", f"print '{name}'"]
        ),
    )
    table.at_least(
        "printing gc_heap::settings, beside gdb",
        gdb / ours,
        5,
        "x",
        f"{ours:.3f} s; gdb {gdb:.3f} s",
    )


def measure(folder, table):
    with Process(publish("Crowd"), folder, str(OBJECTS)) as process:
        dump = process.dump("createdump")
    (prompt,) = medians(lambda: time_to_prompt(dump, folder))
    table.at_most("time to the prompt", prompt, 0.1, " s", f"{OBJECTS:,} objects")
    measure_histogram(dump, table)
    measure_settings(dump, table)
