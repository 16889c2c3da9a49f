"""Stops a process at a chosen moment or a random one. A stopped process cannot run on to rest, so
`coredig -p` reads it as an outside dumper would have caught it."""

import contextlib
import random
import signal
import subprocess
import time

from .live import cpu_seconds, status, wait_until
from .programs import TIMEOUT, with_debug_file
from .tools import coredig


@contextlib.contextmanager
def _until_resumed(process):
    wait_until(lambda: status(process.pid, "State") == "T", "the process to stop")
    yield
    process.child.send_signal(signal.SIGCONT)


def stopped(process):
    process.child.send_signal(signal.SIGSTOP)
    return _until_resumed(process)


def stopped_at(process, function, command=None, skip=0):
    """The command leads the process into the function, which it first passes `skip` times."""
    steps = [
        "handle all nostop noprint pass",
        f"break {function}",
        f"ignore 1 {skip}",
        *([f"shell echo {command} > /proc/{process.pid}/fd/0"] if command else []),
        "continue",
        "delete",
        f"shell kill -STOP {process.pid}",
        # Detaching may send SIGCONT, to be rid of gdb's own stops. So gdb ends without that.
        "shell kill -KILL $PPID",
    ]
    # A script ends at its first error, such as a function that does not exist.
    script = process.folder.parent / "steps.gdb"
    script.write_text("\n".join(steps))
    program = with_debug_file(process.executable)
    done = subprocess.run(
        ["gdb", "-batch", "-nx", "--readnever", program, "-p", str(process.pid), "-x", script],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert "hit Breakpoint 1" in done.stdout, done.stdout + done.stderr
    return _until_resumed(process)


def look_at_random_moments(process, command, moments):
    """The process gets a processor between two moments, however busy the machine is."""
    pauses = random.Random(1)
    for _ in range(moments):
        used = cpu_seconds(process.pid)
        wait_until(lambda: cpu_seconds(process.pid) > used, "the process to run on")
        time.sleep(pauses.uniform(0, 0.02))
        with stopped(process):
            result = coredig("-p", process.pid, "--json", "-e", command, status=(0, 1, 3))
        assert result.status != 1 or "middle of a collection" in result.err, result.err
        yield result


def count_at_random_moments(process, type_name, moments):
    """The count of the type at each moment, or None where the heap was refused."""
    counts = []
    for result in look_at_random_moments(process, f"histogram --type {type_name}", moments):
        found = sum(each["count"] for each in result.rows("histogram"))
        counts.append(None if result.status == 1 else found)
    return counts
