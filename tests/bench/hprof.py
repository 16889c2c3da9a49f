"""Heap dumps, beside reading the file, VisualVM's library, and a core of the same process."""

import time
from pathlib import Path

from ..harness.java import JavaProcess, Jvm, ask_visualvm
from ..harness.tools import COREDIG, row
from .measure import MIB, PROCESSORS, median_run, medians, observe, seconds

FEW, MANY = 5_000_000, 100_000_000
PIECE = 16 * MIB


def dump(folder, count, heap):
    folder = folder / str(count)
    folder.mkdir()
    with JavaProcess(
        Jvm(17, "G1", (f"-Xmx{heap}",)), folder, "Crowd", str(count), "map"
    ) as process:
        return process.heap_dump(f"{count}.hprof"), process.dump("snapshot", str(count)).core


def beside_visualvm(folder, table):
    file, _ = dump(folder, FEW, "1g")
    ours = median_run(lambda: observe([COREDIG, file, "--json", "-e", "leaks"], 0.005), 3)
    start = time.perf_counter()
    (biggest,) = ask_visualvm(file, "retained:Crowd.all", "biggest", timeout=3600)[:1]
    theirs = time.perf_counter() - start
    assert ours.rows()[0]["retained"] == biggest
    detail = f"{ours.seconds:.3f} s; VisualVM {theirs:.1f} s"
    table.at_least("leaks on an hprof, beside VisualVM", theirs / ours.seconds, 100, "x", detail)


def beside_reading(file, table):
    size = file.stat().st_size
    pieces = "".join(f"{at} {min(PIECE, size - at)}\n" for at in range(0, size, PIECE))
    floor = [Path(COREDIG).with_name("read-floor"), "pread", PROCESSORS, file]
    ours, read = medians(
        lambda: seconds([COREDIG, file, "-e", "histogram"]),
        lambda: seconds(floor, pieces),
        rounds=3,
    )
    detail = f"{ours:.3f} s; {read:.3f} s for {size / MIB:.0f} MiB"
    table.at_most("histogram of an hprof, over reading it", ours / read, 2, "x", detail)


def measure(folder, table):
    beside_visualvm(folder, table)
    file, core = dump(folder, MANY, "5g")
    assert row(file, "histogram --type Crowd")["count"] == MANY // 3
    beside_reading(file, table)
    ours, cores = (observe([COREDIG, each, "--json", "-e", "leaks"], 0.01) for each in (file, core))
    assert ours.rows()[0]["retained"] == cores.rows()[0]["retained"]
    what = "leaks on 100 million objects, hprof over core"
    detail = f"{ours.seconds:.1f} s; {cores.seconds:.1f} s"
    table.at_most(f"{what}: time", ours.seconds / cores.seconds, 1.5, "x", detail)
    detail = f"{ours.memory / MIB:.0f} MiB; {cores.memory / MIB:.0f} MiB"
    table.at_most(f"{what}: memory", ours.memory / cores.memory, 1.5, "x", detail)
