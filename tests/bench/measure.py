"""Times whole processes, and collects the table of results."""

import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 7
MIB = 1 << 20
PROCESSORS = len(os.sched_getaffinity(0))


def seconds(command, stdin=""):
    start = time.perf_counter()
    subprocess.run(
        list(map(str, command)),
        input=stdin,
        text=True,
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return time.perf_counter() - start


def medians(*measurements, rounds=ROUNDS):
    """Takes turns, after one round to warm up, so that a busy machine slows all alike."""
    taken = [[measure() for measure in measurements] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*taken)]


def paired_ratio(measure, baseline, rounds):
    """For a difference smaller than the machine's drift: each is set against its two neighbours."""
    baselines = [baseline()]
    ratios = []
    for _ in range(rounds):
        measured = measure()
        baselines.append(baseline())
        ratios.append(measured / statistics.mean(baselines[-2:]))
    return statistics.median(ratios), statistics.median(baselines)


def status_bytes(pid, name):
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith(name + ":"):
            return int(line.split()[1]) * 1024
    return 0


def temporary_file_bytes(pid):
    with open(f"/proc/{pid}/maps") as maps:
        ranges = [line.split()[0].split("-") for line in maps if line.endswith("(deleted)\n")]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


class Run(NamedTuple):
    seconds: float
    memory: int  # the peak of anonymous memory and temporary files together
    out: bytes = b""

    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


def observe(command, interval=0, timeout=math.inf):
    """Samples the memory, since the kernel's own peak counts mapped files too."""
    peak = 0
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=out) as process:
            while process.poll() is None:
                pid = process.pid
                peak = max(peak, status_bytes(pid, "RssAnon") + temporary_file_bytes(pid))
                time.sleep(interval)
                if time.perf_counter() - start > timeout:
                    process.kill()
                    raise subprocess.TimeoutExpired(command, timeout)
        taken = time.perf_counter() - start
        assert process.returncode == 0
        out.seek(0)
        return Run(taken, peak, out.read())


def median_run(run, rounds=ROUNDS):
    runs = [run() for _ in range(rounds)]
    taken = statistics.median(each.seconds for each in runs)
    return Run(taken, max(each.memory for each in runs), runs[0].out)


def add_scaling(table, what, small, large):
    detail = f"{large.seconds:.3f} s; {small.seconds:.3f} s"
    table.at_most(f"{what}: time", large.seconds / small.seconds, 15, "x", detail)
    detail = f"{large.memory / MIB:.1f} MiB; {small.memory / MIB:.1f} MiB"
    table.at_most(f"{what}: memory", large.memory / small.memory, 12, "x", detail)


class Table:
    def __init__(self):
        self.rows = [("What", "Measured", "Goal", "", "Detail")]

    def at_most(self, what, value, goal, unit, detail=""):
        self.add(what, value, f"<= {goal}{unit}", value <= goal, unit, detail)

    def at_least(self, what, value, goal, unit, detail=""):
        self.add(what, value, f">= {goal}{unit}", value >= goal, unit, detail)

    def add(self, what, value, goal, met, unit, detail):
        self.rows.append((what, f"{value:.3g}{unit}", goal, "met" if met else "MISSED", detail))

    def add_unmeasured(self, what, why):
        self.rows.append((what, "", "", "NOT MEASURED", why))

    def show(self):
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        for row in self.rows:
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
