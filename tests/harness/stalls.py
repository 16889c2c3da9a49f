"""Runs the two services that hang in ordinary ways: Stalls on ASP.NET Core, and on Tomcat.

Both obey these commands, and answer with each named thread's id and its managed id:
    hang NAMES   starts these hangs, each in a request
    sound NAMES  has the same threads take the same locks over and over, without the fault
    await        leaves async methods or futures pending
    starve       blocks all workers of a pool but one, with a long queue behind them
    count        tells how many requests have been served, and the pool's own figures
The JVM's also obeys these:
    park COUNT   parks virtual threads, a quarter of them in another place
    wander PATHS parks a thread after each path of calls, such as p0312, or v0312 if virtual
    pin          has two virtual threads wait where they may be pinned
    resume       has a virtual thread with a deep stack run again after a sleep
    safepoint    has one thread hold up a collection, after which it answers no more
"""

import contextlib
import time
from pathlib import Path
from typing import NamedTuple

from .incidents import start_tomcat
from .programs import TIMEOUT, Process, publish
from .tools import coredig


class Wait(NamedTuple):
    """A lock of None has no field of the program's own."""

    kind: str
    lock: object = None
    holder: object = None


class Hang(NamedTuple):
    waits: dict  # It goes by the names of the threads.
    is_deadlock: bool = True


DOTNET_HANGS = {
    "monitors": Hang(
        {
            "payer": Wait("monitor", "Bank.ledger", "auditor"),
            "auditor": Wait("monitor", "Bank.accounts", "payer"),
        }
    ),
    "read-write": Hang(
        {
            "pricer": Wait("read-write lock", "Hangs.Stock", "stocker"),
            "stocker": Wait("read-write lock", "Hangs.Prices", "pricer"),
        }
    ),
    "upgrade": Hang(
        {
            "editor": Wait("read-write lock", "Bank.rates", "viewer"),
            "viewer": Wait("monitor", "Hangs.Menu", "editor"),
        }
    ),
    "mutex": Hang(
        {
            "printer": Wait("monitor", "Hangs.Spool", "spooler"),
            "spooler": Wait("mutex", "Hangs.Printer", "printer"),
        }
    ),
    "task": Hang(
        {
            "reporter": Wait("task", None, "renderer"),
            "renderer": Wait("monitor", "Hangs.Report", "reporter"),
        }
    ),
    "join": Hang(
        {
            "stopper": Wait("join", None, "flusher"),
            "flusher": Wait("monitor", "Hangs.Shutdown", "stopper"),
        }
    ),
    "class": Hang(
        {
            "watcher": Wait("class initialisation", "Settings", "loader"),
            "loader": Wait("monitor", "Hangs.Files", "watcher"),
        }
    ),
    "semaphore": Hang(
        {name: Wait("semaphore", "Bank.connections") for name in ("query", "late query")}, False
    ),
    "abandoned": Hang(
        {
            "exporter": Wait("monitor", "Hangs.Import", "importer"),
            "archivist": Wait("read-write lock", "Hangs.Archive", "importer"),
        },
        False,
    ),
    "signals": Hang(
        {
            "opener": Wait("event", "Hangs.Opened"),
            "warmer": Wait("event", "Hangs.Warm"),
            "usher": Wait("semaphore", "Hangs.Seats"),
            "assembler": Wait("latch", "Hangs.Parts"),
            "listener": Wait("condition", "Hangs.Inbox"),
            "caller": Wait("task", "Hangs.Reply"),
        },
        False,
    ),
}

PLATFORM_HANGS = {
    "monitors": DOTNET_HANGS["monitors"],
    "mixed": Hang(
        {
            "printer": Wait("monitor", "Hangs.SPOOL", "spooler"),
            "spooler": Wait("lock", "Hangs.PRINTER", "printer"),
        }
    ),
    "read-write": Hang(
        {
            "pricer": Wait("read-write lock", "Hangs.STOCK", "stocker"),
            "stocker": Wait("read-write lock", "Hangs.PRICES", "pricer"),
        }
    ),
    "upgrade": Hang({"editor": Wait("read-write lock", "Bank.rates", "editor")}),
    "task": Hang(
        {
            "reporter": Wait("task", None, "renderer"),
            "renderer": Wait("monitor", "Hangs.REPORT", "reporter"),
        }
    ),
    "future": Hang(
        {
            "cashier": Wait("task", None, "adder"),
            "adder": Wait("monitor", "Hangs.BASKET", "cashier"),
        }
    ),
    "join": Hang(
        {
            "stopper": Wait("join", None, "flusher"),
            "flusher": Wait("monitor", "Hangs.SHUTDOWN", "stopper"),
        }
    ),
    "class": Hang(
        {
            "watcher": Wait("class initialisation", "Settings", "loader"),
            "loader": Wait("monitor", "Hangs.FILES", "watcher"),
        }
    ),
    "reentry": Hang(
        {
            "consumer": Wait("monitor", "Hangs.SHELF", "producer"),
            "producer": Wait("monitor", "Hangs.TALLY", "consumer"),
        }
    ),
    "semaphore": Hang({"query": Wait("semaphore", "Bank.connections")}, False),
    "abandoned": Hang({"exporter": Wait("lock", "Hangs.IMPORT", "importer")}, False),
    "signals": Hang(
        {
            "assembler": Wait("latch", "Hangs.PARTS"),
            "listener": Wait("condition", "Hangs.INBOX"),
            "taker": Wait("condition", "Hangs.ORDERS"),
            "caller": Wait("task", "Hangs.REPLY"),
        },
        False,
    ),
}

VIRTUAL_HANGS = {
    "virtual": Hang(
        {
            "shopper": Wait("lock", "Hangs.COUPONS", "promoter"),
            "promoter": Wait("lock", "Hangs.CART", "shopper"),
        }
    ),
    "half-virtual": Hang(
        {
            "planner": Wait("monitor", "Hangs.TRUCKS", "driver"),
            "driver": Wait("lock", "Hangs.ROUTES", "planner"),
        }
    ),
}


def hangs_of(variant):
    if "windows" in variant.features:
        # Only the kernel knows who holds a mutex there.
        return {name: hang for name, hang in DOTNET_HANGS.items() if name != "mutex"}
    if variant.runtime != "hotspot":
        return DOTNET_HANGS
    return {**PLATFORM_HANGS, **(VIRTUAL_HANGS if variant.version > 17 else {})}


def start_stalls(variant, folder):
    if variant.runtime != "hotspot":
        return Process(publish("Stalls", *variant), folder)
    # Pinned threads must not use up the carriers of a small machine.
    carriers = "-Djdk.virtualThreadScheduler.parallelism=8"
    return start_tomcat(variant, folder, "Incidents.Stalls", [carriers])


def task_of(service, name):
    """The thread's folder in /proc. Under wine, its id on Windows is its name there."""
    tasks = Path(f"/proc/{service.pid}/task")
    if not service.is_windows:
        return tasks / str(service.report[name][0])
    for task in tasks.iterdir():
        # The pool's threads come and go.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if (task / "comm").read_text() == f"{service.report[name][0]}\n":
                return task
    raise AssertionError(f"no thread is called {name}")


def await_rest(service, names):
    """Waits until the kernel has had these threads asleep twice in a row, with no switch between.

    A thread that is virtual, or that wakes now and then, is only given the time."""

    def switches(name):
        with open(task_of(service, name) / "status") as status:
            lines = [line for line in status if "ctxt_switches" in line or "State" in line]
        return lines if "sleeping" in lines[0] else object()

    deadline = time.monotonic() + TIMEOUT
    while not set(names) <= set(service.ask("count")):
        assert time.monotonic() < deadline, "some threads never began"
        time.sleep(0.05)
    virtual = {name for hang in VIRTUAL_HANGS.values() for name in hang.waits} - {"driver"}
    for name in set(names) - virtual:
        while True:
            before = switches(name)
            time.sleep(0.01)
            if before == switches(name):
                break
            assert time.monotonic() < deadline, f"{name} never came to rest"


def dump_whole_stacks(service):
    """Takes a snapshot in which no thread is halfway into or out of a Java frame.

    The service is under load, so now and then one is, and its stack is rightly partial."""
    for _ in range(3):
        dump = service.dump("snapshot")
        result = coredig(dump, "-e", "stack --all | count", status=(0, 3))
        if "entering or leaving its frame" not in result.err:
            return dump
    raise AssertionError(result.err)


def json_tables(dump, command, status=0):
    """Gives the rows of each table."""
    tables = {}
    for each in coredig(dump, "--json", "-e", command, status=status).rows():
        tables.setdefault(each["table"], []).append(each)
    return tables
