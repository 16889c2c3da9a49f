"""The same question again, in a new run with `--cache`."""

import shutil

from ..harness.tools import COREDIG, row
from .heaps import large_dump
from .leaks import CONFINED, ROUNDS
from .measure import median_run, observe


def measure_question(dump, cache, what, question, table):
    command = [COREDIG, dump.core, "--cache", cache, "--json", "-e", question]

    def first():
        shutil.rmtree(cache, ignore_errors=True)
        return observe(command, 0.002)

    cold = median_run(first, ROUNDS)
    warm = median_run(lambda: observe(command, 0.002), ROUNDS)
    assert warm.out == cold.out == observe([COREDIG, dump.core, "--json", "-e", question], 0.02).out
    detail = f"{warm.seconds:.2f} s; {cold.seconds:.2f} s"
    table.at_most(f"{what} again: over the first", warm.seconds / cold.seconds, 0.1, "x", detail)
    table.at_most(f"{what} again: time", warm.seconds, 1, " s", f"{CONFINED:,} objects")


def measure(folder, table):
    for shape in ("service", "scattered"):
        with large_dump(folder, "nativeaot", shape, CONFINED) as dump:
            search = f"objects --type 'Node<*>' | head {CONFINED // 100} | sort -address | head 1"
            path = f"path {row(dump, search)['address']}"
            measure_question(dump, folder / "cache", f"leaks, {shape},", "leaks", table)
            measure_question(dump, folder / "cache", f"path, {shape},", path, table)
