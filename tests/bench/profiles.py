"""What profiling costs the process, which counts its own rounds of work."""

import time

from ..harness.live import Beside
from ..harness.trouble import DOTNET, start
from .measure import paired_ratio

BYTES_PER_ROUND = 32_000


def seconds_per_round(process):
    before, began = process.ask("split count")["rounds"], time.perf_counter()
    time.sleep(0.5)
    return (time.perf_counter() - began) / (process.ask("split count")["rounds"] - before)


def sampled(process, what):
    with Beside(process.pid, f"profile start {what}; echo on; counters --interval 60") as tool:
        tool.next_row("echo")
        time.sleep(0.2)
        return seconds_per_round(process)


def measure(folder, table):
    for what, goal in (("cpu", 1), ("alloc", 5), ("alloc --live", 5)):
        (folder / what).mkdir()
        with start(DOTNET[1], folder / what) as process:
            process.ask(f"split {what.split()[0]}")
            ratio, alone = paired_ratio(
                lambda: sampled(process, what), lambda: seconds_per_round(process), 21
            )
        detail = f"at {BYTES_PER_ROUND / alone / 1e6:.0f} MB/s" if what != "cpu" else ""
        table.at_most(f"slowdown under profile {what}", 100 * (ratio - 1), goal, "%", detail)
