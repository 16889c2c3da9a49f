"""Opening a large dump, and printing a global."""

import re
import time

from ..harness.terminal import Terminal
from ..harness.tools import COREDIG, gdb_values, row
from .heaps import large_dump
from .measure import medians, seconds

OBJECTS = 20_000_000


def time_to_prompt(dump, folder):
    start = time.perf_counter()
    with Terminal(folder, dump.core):
        return time.perf_counter() - start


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
    with large_dump(folder, "nativeaot", "tree", OBJECTS) as dump:
        (prompt,) = medians(lambda: time_to_prompt(dump, folder))
        table.at_most("time to the prompt", prompt, 0.1, " s", f"{OBJECTS:,} objects")
        measure_settings(dump, table)
