"""What profiling costs the process, which counts its own rounds of work."""

import time

from ..harness.live import Beside
from ..harness.trouble import DOTNET, JAVA, start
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
    cases = [("cpu", DOTNET[1], 1), ("alloc", DOTNET[1], 5)]
    cases += [("alloc --live", program, 5) for program in (DOTNET[1], JAVA[0])]
    for number, (what, program, goal) in enumerate(cases):
        (folder / str(number)).mkdir()
        with start(program, folder / str(number)) as process:
            process.ask(f"split {what.split()[0]}")
            ratio, alone = paired_ratio(
                lambda: sampled(process, what), lambda: seconds_per_round(process), 21
            )
        detail = f"at {BYTES_PER_ROUND / alone / 1e6:.0f} MB/s" if what != "cpu" else ""
        name = f"slowdown under profile {what}, {program.runtime}"
        table.at_most(name, 100 * (ratio - 1), goal, "%", detail)
