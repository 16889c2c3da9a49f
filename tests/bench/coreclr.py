"""Large CoreCLR dumps, beside dotnet-dump and ClrMD."""

import json
import subprocess

from ..harness.reference import clrmd_command, sos_command, sos_histogram
from ..harness.tools import COREDIG, column, row, rows
from .heaps import large_dump
from .measure import medians, seconds

OBJECTS = 20_000_000

# Fewer than usual, since dotnet-dump takes so long.
ROUNDS = 3


def compare(table, what, goal, dump, ours, theirs):
    fast, slow = medians(
        lambda: seconds([COREDIG, dump.core, "-e", ours]), lambda: seconds(theirs), rounds=ROUNDS
    )
    table.at_least(what, slow / fast, goal, "x", f"{fast:.3f} s; {slow:.3f} s")


def measure_histogram(dump, table):
    counts = {each["type_id"]: each["count"] for each in rows(dump, "histogram")}
    loop = [*clrmd_command(dump), "histogram"]
    theirs = json.loads(subprocess.check_output(loop))
    assert counts == {key: count for key, (count, _) in theirs.items()} == sos_histogram(dump)
    stat = sos_command(dump, "dumpheap -stat")
    compare(table, "histogram, beside dumpheap -stat", 50, dump, "histogram", stat)
    compare(table, "histogram, beside a ClrMD loop", 20, dump, "histogram", loop)


def measure_path(dump, table):
    # The node in the middle of the heap: neither tool's order of search favours it.
    middle = f"objects --type Node<*> | head {OBJECTS // 2} | sort -address | head 1"
    address = row(dump, middle)["address"]
    gcroot = sos_command(dump, f"gcroot {address}")
    found = subprocess.check_output(gcroot, text=True)
    steps = rows(dump, f"path {address}")
    assert all(step[2:] in found for step in column("address", steps))
    assert steps == rows(dump, f"leaks | head 0; path {address}")
    compare(table, "path, beside gcroot", 25, dump, f"path {address}", gcroot)


def measure(folder, table):
    with large_dump(folder, "coreclr", "service", OBJECTS) as dump:
        measure_histogram(dump, table)
    with large_dump(folder, "coreclr", "tree", OBJECTS) as dump:
        measure_path(dump, table)
