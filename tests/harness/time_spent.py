"""Starts the programs called Time, which measure for themselves where their time goes."""

import time

import pytest

from .java import JavaProcess
from .live import Beside
from .programs import Process, compile_native, publish
from .tools import by

NATIVE = "native"
SITES = ("most", "some", "least")


def start(program, folder, way):
    if program == NATIVE:
        flags = ("-O1", "-fno-omit-frame-pointer")
        return Process(compile_native("time.c", folder / "time", "gcc", *flags), folder, way)
    # An emulated coredig takes milliseconds to read a sleeper's stack.
    shortest_sleep = "30" if program.processor else "3"
    if program.runtime == "hotspot":
        return JavaProcess(program, folder, "Time", way, shortest_sleep)
    return Process(publish("Time", *program), folder, way, shortest_sleep)


def profile_beside(process, options, seconds, prefix=()):
    """Profiles until the program has spent so long at its sites.

    Gives the rows by their last names, the summary, and the microseconds that the program measured.
    """
    if process.guest:
        # An emulated coredig unwinds few stacks in a second.
        seconds *= 10
    steps = f"profile start {options}; echo on; counters --interval 1000; profile stop"
    with Beside(process.pid, steps, prefix=prefix) as tool:
        tool.next_row("echo")
        before = process.ask("")
        after = before
        while sum(after[site] - before[site] for site in SITES) < seconds * 1e9:
            time.sleep(0.1)
            after = process.ask("")
        result = tool.finish(interrupt=True, statuses=(0, 3))
    # On a busy machine coredig gets to read fewer sleeps, and may be just partial for that.
    (summary,) = result.rows("profile.summary")
    assert summary["unaccounted_percent"] < 10, result.err
    assert result.status == 0 or "unaccounted for" in result.err, result.err
    rows = {
        name.lower().removeprefix("time."): each
        for name, each in by("function", result.rows("profile")).items()
    }
    return (
        rows,
        summary,
        {site: (after[site] - before[site]) / 1000 for site in SITES},
    )


def check_shares(rows, measured):
    whole = sum(rows[site]["total"] for site in SITES)
    for site in SITES:
        share = 100 * measured[site] / sum(measured.values())
        assert 100 * rows[site]["total"] / whole == pytest.approx(share, abs=3), site
