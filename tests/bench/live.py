"""What breakpoints, tracing and snapshots cost a live process, by its own measurement."""

import statistics
import subprocess
import time

from ..harness.live import Beside, status, wait_until
from ..harness.programs import Process, compile_native, publish
from .measure import medians, paired_ratio

HITS = 5000
COLLECTIONS_A_SECOND = 50
CHAINS_IN_A_GIGABYTE = 33_600


def hit_under_coredig(process):
    with Beside(
        process.pid, "break tick --log @rdi", "continue", output=subprocess.DEVNULL
    ) as tool:
        tool.wait_until_continued()
        elapsed = process.ask(f"tick {HITS}")["elapsed_us"]
        tool.finish(interrupt=True)
    return elapsed / HITS


def hit_under_gdb(process):
    steps = ["-ex", r'dprintf *tick,"%ld\n",$rdi', "-ex", "continue", "-ex", "detach"]
    with subprocess.Popen(
        ["gdb", "-batch", "-nx", "-p", str(process.pid), *steps],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as gdb:
        wait_until(lambda: status(process.pid, "TracerPid") != "0", "gdb")
        process.ask("tick 1")
        time.sleep(1)
        elapsed = process.ask(f"tick {HITS}")["elapsed_us"]
        gdb.terminate()
    return elapsed / HITS


def measure_logged_stop(folder, table):
    with Process(compile_native("ticker.c", folder / "ticker", "gcc", "-O1"), folder) as process:
        ours, theirs = medians(
            lambda: hit_under_coredig(process), lambda: hit_under_gdb(process), rounds=3
        )
    table.at_most(
        "a logged stop, over gdb's dprintf",
        ours / theirs,
        0.2,
        "x",
        f"{ours:.0f} us; gdb {theirs:.0f} us",
    )


def measure_tracing(folder, table, collector):
    with Process(publish("Workload", 10, collector), folder) as process:
        traced_costs, plain_costs = [], []
        trial = 20_000_000
        steps = int(
            trial
            * (1e6 / COLLECTIONS_A_SECOND)
            / (process.ask(f"steady 10 {trial}")["elapsed_us"] / 10)
        )

        def work(costs):
            report = process.ask(f"steady {COLLECTIONS_A_SECOND} {steps}")
            costs.append(report["collecting_us"] / COLLECTIONS_A_SECOND)
            return report["elapsed_us"]

        def traced():
            with Beside(process.pid, "gctrace") as tool:
                tool.next_row("gctrace.start")
                elapsed = work(traced_costs)
                assert len(tool.finish(interrupt=True).rows("gctrace")) == COLLECTIONS_A_SECOND
            return elapsed

        ratio, alone = paired_ratio(traced, lambda: work(plain_costs), rounds=31)
    rate = COLLECTIONS_A_SECOND * 1e6 / alone
    added = statistics.median(traced_costs) - statistics.median(plain_costs)
    table.at_most(
        f"gctrace's slowdown, {collector} collector",
        100 * (ratio - 1),
        1,
        "%",
        f"{rate:.0f} collections a second, each {added:.0f} us longer",
    )


def measure_snapshot(folder, table):
    with Process(
        publish("Workload"), folder, f"keep {CHAINS_IN_A_GIGABYTE}", "compact", "beat"
    ) as process:

        def stall(dump):
            process.ask("calm")
            dump()
            time.sleep(0.05)
            (folder / "dump").unlink()
            return process.ask("report")["longest_stall_us"] / 1e6

        def snapshot():
            with Beside(process.pid, f"snapshot {folder}/dump") as tool:
                tool.finish()

        ours, createdump, gcore = medians(
            lambda: stall(snapshot),
            lambda: stall(lambda: process.dump("createdump")),
            lambda: stall(lambda: process.dump("gcore")),
            rounds=3,
        )
    table.at_most(
        "snapshot's pause, over the shorter of the others'",
        ours / min(createdump, gcore),
        0.5,
        "x",
        f"{ours:.2f} s; createdump {createdump:.2f} s, gcore {gcore:.2f} s; 1 GiB heap",
    )


def measure(folder, table):
    def fresh(name):
        (folder / name).mkdir()
        return folder / name

    measure_logged_stop(fresh("stop"), table)
    for collector in ("workstation", "server"):
        measure_tracing(fresh(collector), table, collector)
    measure_snapshot(fresh("snapshot"), table)
