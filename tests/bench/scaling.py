"""Dumps with thousands of threads, and with very many segments."""

import tempfile
from pathlib import Path

from ..harness import corefile
from ..harness.programs import Process, compile_native
from ..harness.tools import COREDIG
from .measure import add_scaling, median_run, observe

THREADS = 5000
SEGMENTS = 500_000


def run_counting(dump, command, count):
    run = observe([COREDIG, dump.core, "--json", "-e", f"{command} | count"])
    assert run.rows()[0]["count"] >= count
    return run


def measure_size(host, parent, divisor):
    folder = Path(tempfile.mkdtemp(dir=parent))
    threads, segments = THREADS // divisor, SEGMENTS // divisor
    with Process(host, folder, "threads", str(threads)) as process:
        dump = process.dump("kernel")
    split = corefile.with_more_segments(dump, folder, segments)
    return (
        median_run(lambda: run_counting(dump, "stack --all", threads)),
        median_run(lambda: run_counting(split, "maps", segments)),
    )


def measure(folder, table):
    host = compile_native("host.c", folder / "host", "gcc")
    few_threads, few_segments = measure_size(host, folder, 10)
    threads, segments = measure_size(host, folder, 1)
    table.at_most(f"stack --all, {THREADS} threads", threads.seconds, 1, " s")
    add_scaling(table, "stack --all, ten times the threads", few_threads, threads)
    add_scaling(table, "maps, ten times the segments", few_segments, segments)
