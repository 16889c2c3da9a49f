"""Times whole processes, and collects the table of results."""

import statistics
import subprocess
import time
from pathlib import Path

ROUNDS = 7
MIB = 1 << 20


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


def peak_anonymous_memory(command):
    """Sampled as fast as /proc allows: the kernel's own peak counts mapped files too."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, status_bytes(process.pid, "RssAnon"))
    assert process.returncode == 0
    return peak


class Table:
    def __init__(self):
        self.rows = [("What", "Measured", "Goal", "", "Detail")]

    def at_most(self, what, value, goal, unit, detail=""):
        self.add(what, value, f"<= {goal}{unit}", value <= goal, unit, detail)

    def at_least(self, what, value, goal, unit, detail=""):
        self.add(what, value, f">= {goal}{unit}", value >= goal, unit, detail)

    def add(self, what, value, goal, met, unit, detail):
        self.rows.append((what, f"{value:.3g}{unit}", goal, "met" if met else "MISSED", detail))

    def show(self):
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        for row in self.rows:
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
