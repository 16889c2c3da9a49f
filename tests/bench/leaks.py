"""`leaks` on large heaps: its time beside the release's, its memory, and later queries."""

import math
import subprocess
import time
from pathlib import Path

from ..harness.cgroup import limited_to
from ..harness.programs import RELEASE, Unavailable, build_release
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

# These are the references of each object.
SHAPES = {"tree": 1, "scattered": 2, "service": 11 / 8}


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
    with large_dump(folder, "nativeaot", shape, SMALL) as dump:
        small = median_run(lambda: run_leaks(dump, shape, SMALL), ROUNDS)
        measure_threads(dump, shape, table)
    with large_dump(folder, "nativeaot", shape, LARGE) as dump:
        # The release runs once, between today's runs.
        runs = [run_leaks(dump, shape, LARGE) for _ in range(ROUNDS - 1)]
        released = observe([build_release(), dump.core, "--json", "-e", "leaks | head 1"], 0.02)
        runs.append(run_leaks(dump, shape, LARGE))
    large = median_run(iter(runs).__next__, ROUNDS)
    assert large.rows()[0]["retained"] == released.rows()[0]["retained"]
    what = f"leaks, {shape}"
    detail = f"{large.seconds:.1f} s; {released.seconds:.1f} s for {LARGE:,} objects"
    table.at_most(
        f"{what}: time over {RELEASE}'s", large.seconds / released.seconds, 0.5, "x", detail
    )
    detail = f"{released.memory / LARGE:.1f} B at {RELEASE}"
    table.at_most(
        f"{what}: memory an object", large.memory / LARGE, 24 + 4 * SHAPES[shape], " B", detail
    )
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
    what = f"leaks, {shape}: {CONFINED:,} objects in 256 MB, over no limit"
    free = median_run(lambda: run_leaks(dump, shape, CONFINED), ROUNDS)
    try:
        with limited_to(MEMORY_LIMIT) as cgroup:
            confined = run_leaks(dump, shape, CONFINED, cgroup.prefix, CONFINED_PATIENCE)
        assert confined.out == free.out
        detail = f"{confined.seconds:.1f} s; {free.seconds:.1f} s"
        table.at_most(what, confined.seconds / free.seconds, 10, "x", detail)
    except subprocess.TimeoutExpired:
        table.at_most(what, CONFINED_PATIENCE / free.seconds, 10, "x", "ended unfinished")
    except Unavailable as why:
        table.add_unmeasured(what, str(why))


def measure(folder, table):
    for shape in SHAPES:
        measure_large(folder, shape, table)
        with large_dump(folder, "nativeaot", shape, CONFINED) as dump:
            if shape == "scattered":
                measure_later_queries(dump, folder, table)
            measure_confined(dump, shape, table)
