"""What following its waits costs a process, and what sampling deep stacks costs coredig."""

import time
from pathlib import Path

from ..harness.java import Jvm
from ..harness.live import Beside, cpu_seconds, status
from ..harness.time_spent import NATIVE, start
from .measure import paired_ratio


def seconds_per_round(process):
    before, began = process.ask("")["rounds"], time.perf_counter()
    time.sleep(0.5)
    return (time.perf_counter() - began) / (process.ask("")["rounds"] - before)


def while_sampled(process, what, measure):
    with Beside(process.pid, f"profile start {what}; echo on; counters --interval 60") as tool:
        tool.next_row("echo")
        time.sleep(0.2)
        return measure(tool)


def switches_per_second(process):
    def count():
        threads = [each.name for each in Path(f"/proc/{process.pid}/task").iterdir()]
        kinds = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
        return sum(int(status(thread, kind)) for thread in threads for kind in kinds)

    before = count()
    time.sleep(1)
    return count() - before


def own_percent(tool):
    time.sleep(1)
    before, began = cpu_seconds(tool.child.pid), time.perf_counter()
    time.sleep(8)
    return 100 * (cpu_seconds(tool.child.pid) - before) / (time.perf_counter() - began)


def measure(folder, table):
    with start(NATIVE, folder, "switch") as process:
        detail = f"at {switches_per_second(process):,} switches a second"
        for what in ("wall", "lock"):
            ratio, _ = paired_ratio(
                lambda: while_sampled(process, what, lambda _: seconds_per_round(process)),
                lambda: seconds_per_round(process),
                21,
            )
            table.at_most(f"slowdown under profile {what}", 100 * (ratio - 1), 3, "%", detail)
    (folder / "layered").mkdir()
    with start(Jvm(25, "G1"), folder / "layered", "layered") as process:
        used = while_sampled(process, "cpu", own_percent)
    table.at_most("coredig's own use in profile cpu", used, 5, "%", "at 200 interpreted frames")
