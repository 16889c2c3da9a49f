"""`leaks` on large heaps: its time, its memory, later queries, and how it scales."""

import math
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from ..harness.cgroup import limited_to
from ..harness.programs import Unavailable
from ..harness.terminal import Terminal
from ..harness.tools import COREDIG, row
from .heaps import large_dump
from .measure import add_scaling, median_run, medians, observe, seconds

LARGE = 100_000_000
SMALL = LARGE // 10
CONFINED = 20_000_000
MEMORY_LIMIT = 256_000_000
CONFINED_PATIENCE = 180
ROUNDS = 3


class Shape(NamedTuple):
    references: float  # for each object
    goal: float  # microseconds for each object


SHAPES = {"tree": Shape(1, 0.2), "scattered": Shape(2, 0.7), "service": Shape(11 / 8, 0.7)}


def run_leaks(dump, shape, objects, prefix=(), timeout=math.inf):
    command = [*prefix, COREDIG, dump.core, "--json", "-e", "leaks | head 1"]
    run = observe(command, interval=objects / LARGE / 50, timeout=timeout)
    (leak,) = run.rows()
    assert leak["holder"] == "Program.root"
    if shape == "service":
        assert (leak["type"], leak["count"]) == ("Session", dump.report["sessions"])
    else:
        assert f"among {objects:,} objects" in leak["summary"][-1]
    return run


def measure_threads(dump, shape, table):
    driver = Path(COREDIG).with_name("build-graph")
    one, two = medians(
        lambda: seconds([driver, 1, dump.core]),
        lambda: seconds([driver, 2, dump.core]),
        rounds=ROUNDS,
    )
    detail = f"{two:.2f} s; {one:.2f} s"
    table.at_least(f"the graph, {shape}: two threads beside one", one / two, 1.7, "x", detail)


def measure_large(folder, shape, table):
    references, goal = SHAPES[shape]
    with large_dump(folder, "nativeaot", shape, SMALL) as dump:
        small = median_run(lambda: run_leaks(dump, shape, SMALL), ROUNDS)
    with large_dump(folder, "nativeaot", shape, LARGE) as dump:
        large = median_run(lambda: run_leaks(dump, shape, LARGE), ROUNDS)
        measure_threads(dump, shape, table)
    what = f"leaks, {shape}"
    detail = f"{large.seconds:.1f} s for {LARGE:,} objects"
    table.at_most(f"{what}: time an object", large.seconds / LARGE * 1e6, goal, " us", detail)
    table.at_most(f"{what}: memory an object", large.memory / LARGE, 28 + 8 * references, " B")
    add_scaling(table, f"{what}, ten times the objects", small, large)


def measure_later_queries(dump, folder, table):
    """Each at the prompt, the first time that it is asked after `leaks`."""
    search = f"objects --type 'Node<*>' | head {CONFINED // 100} | sort -address | head 1"
    node = row(dump, search)["address"]
    queries = ["leaks", "dominators", "dominators --by type"]
    queries += [f"{name} {node}" for name in ("path", "retained", "referrers")]
    taken = {}
    with Terminal(folder, dump.core) as terminal:
        terminal.run("leaks")
        for query in queries:
            start = time.perf_counter()
            assert "error" not in terminal.run(query)
            taken[query.removesuffix(f" {node}")] = (time.perf_counter() - start) * 1000
    detail = ", ".join(f"{query} {each:.0f}" for query, each in taken.items())
    table.at_most("the slowest query after leaks", max(taken.values()), 50, " ms", detail)


def measure_confined(dump, shape, table):
    what = f"leaks, {shape}: {CONFINED:,} objects in 256 MB"
    try:
        with limited_to(MEMORY_LIMIT) as cgroup:
            taken = run_leaks(dump, shape, CONFINED, cgroup.prefix, CONFINED_PATIENCE).seconds
        table.add(what, taken, "completes", True, " s", "")
    except subprocess.TimeoutExpired:
        table.add(what, CONFINED_PATIENCE, "completes", False, " s", "ended unfinished")
    except Unavailable as why:
        table.add_unmeasured(what, str(why))


def measure(folder, table):
    for shape in SHAPES:
        measure_large(folder, shape, table)
        with large_dump(folder, "nativeaot", shape, CONFINED) as dump:
            if shape == "scattered":
                measure_later_queries(dump, folder, table)
            measure_confined(dump, shape, table)
