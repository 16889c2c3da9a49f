"""`leaks` on large heaps: its time, its memory, later queries, and how it scales."""

import os
import shutil
import subprocess
import time

from ..harness.programs import Process, publish
from ..harness.terminal import Terminal
from ..harness.tools import COREDIG, row, rows
from .measure import medians, seconds, status_bytes

LARGE = 20_000_000
SMALL = 2_000_000
ROUNDS = 3

# The words that make each heap, its references for each object, and the goal in microseconds.
SHAPES = {"tree": ([], 1, 0.3), "scattered": (["scattered"], 2, 1)}


def crowd(folder, objects, words):
    folder.mkdir()
    with Process(publish("Crowd"), folder, str(objects), *words) as process:
        dump = process.dump("createdump")
    leak, root = rows(dump, "leaks | head 1; leaks | head 1 | retained")
    assert (leak["holder"], root["count"]) == ("Program.root", objects)
    return dump


def temporary_file_bytes(pid):
    with open(f"/proc/{pid}/maps") as maps:
        ranges = [line.split()[0].split("-") for line in maps if line.endswith("(deleted)\n")]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


def peak_memory(command, **variables):
    """Anonymous memory and temporary files together, sampled as fast as /proc allows."""
    peak = 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, env={**os.environ, **variables}
    ) as process:
        while process.poll() is None:
            peak = max(
                peak, status_bytes(process.pid, "RssAnon") + temporary_file_bytes(process.pid)
            )
    assert process.returncode == 0
    return peak


def later_queries(dump, folder):
    """The seconds that each takes at the prompt, the first time that it is asked after `leaks`."""
    node = row(dump, f"objects --type 'Node<*>' | head {LARGE // 100} | sort -address | head 1")[
        "address"
    ]
    queries = ["leaks", "dominators", "dominators --by type"]
    queries += [f"{name} {node}" for name in ("path", "retained", "referrers")]
    taken = {}
    with Terminal(folder, dump.core) as terminal:
        terminal.run("leaks")
        for query in queries:
            start = time.perf_counter()
            assert "error" not in terminal.run(query)
            taken[query.removesuffix(f" {node}")] = time.perf_counter() - start
    return taken


def measure_shape(folder, table, name):
    words, references, goal = SHAPES[name]
    large = crowd(folder / "large", LARGE, words)
    small = crowd(folder / "small", SMALL, words)
    command = [COREDIG, large.core, "-e", "leaks"]
    long, short = medians(
        lambda: seconds(command),
        lambda: seconds([COREDIG, small.core, "-e", "leaks"]),
        rounds=ROUNDS,
    )
    detail = f"{long:.2f} s for {LARGE:,} objects, {len(os.sched_getaffinity(0))} threads"
    table.at_most(f"leaks, {name}: time an object", long / LARGE * 1e6, goal, " us", detail)
    growth = (long / LARGE) / (short / SMALL)
    table.at_most(f"leaks, {name}: that, over a tenth the heap's", growth, 2, "x", f"{short:.2f} s")
    table.at_most(
        f"leaks, {name}: memory an object",
        peak_memory(command) / LARGE,
        32 + 8 * references,
        " B",
        f"{peak_memory(command, COREDIG_MEMORY='0') / LARGE:.1f} B when all is in files",
    )
    taken = later_queries(large, folder)
    detail = ", ".join(f"{query} {each * 1000:.0f}" for query, each in taken.items())
    table.at_most(
        f"leaks, {name}: slowest later query", max(taken.values()) * 1000, 50, " ms", detail
    )


def measure(folder, table):
    for name in SHAPES:
        (folder / name).mkdir()
        measure_shape(folder / name, table, name)
        shutil.rmtree(folder / name)
