"""Runs coredig beside a live process that a test is driving."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from .guest import GUEST_TIMEOUT, guest_of
from .programs import HOST_PROCESSOR, TIMEOUT, coredig_for
from .tools import Result

READ_CALLS = {"x86_64": 0, "arm64": 63}


def wait_until(condition, what, timeout=TIMEOUT / 3):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.002)


def read_proc(pid, name):
    path = Path(f"/proc/{pid}/{name}")
    return guest.read_text(path) if (guest := guest_of(pid)) else path.read_text()


def status(pid, key):
    for line in read_proc(pid, "status").splitlines():
        if line.startswith(key + ":"):
            return line.split()[1]
    raise KeyError(key)


def cpu_seconds(pid):
    fields = read_proc(pid, "stat").rsplit(")", 1)[1].split()
    user, system = map(int, fields[11:13])
    return (user + system) / os.sysconf("SC_CLK_TCK")


def is_reading_input(pid):
    """Whether a thread is in read(0, ...)."""
    if guest := guest_of(pid):
        calls = guest.run("sh", "-c", f"cat /proc/{pid}/task/*/syscall").stdout.splitlines()
        return any(each.startswith(f"{READ_CALLS['arm64']} 0x0 ") for each in calls)
    reading = f"{READ_CALLS[HOST_PROCESSOR]} 0x0 "
    calls = Path(f"/proc/{pid}/task").glob("*/syscall")
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return any(each.read_text().startswith(reading) for each in calls)
    return False


def is_free(pid):
    """Running or sleeping, and untraced."""
    return status(pid, "State") in "RSD" and status(pid, "TracerPid") == "0"


class Beside:
    """coredig in the background, with JSON output. It runs in a guest if the process does."""

    def __init__(self, pid, *commands, prefix=(), output=subprocess.PIPE):
        self.target = pid
        self.seen = ""
        words = [word for command in commands for word in ("-e", command)]
        command = [*prefix, coredig_for(pid), "-p", str(pid), "--json", *words]
        options = dict(stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, bufsize=0)
        guest = guest_of(pid)
        self.timeout = GUEST_TIMEOUT if guest else TIMEOUT
        self.child = (
            guest.start(*command, **options) if guest else subprocess.Popen(command, **options)
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.child.returncode is None:
            self.child.kill()
            self.child.communicate()

    @property
    def has_output(self):
        return bool(select.select([self.child.stdout], [], [], 0)[0])

    def next_row(self, table):
        while line := self.child.stdout.readline().decode():
            self.seen += line
            if json.loads(line)["table"] == table:
                return json.loads(line)
        raise AssertionError(f"no {table} row: {self.child.stderr.read()}")

    def wait_until_continued(self):
        """The process is traced and asleep again only once `continue` has armed it."""
        wait_until(
            lambda: status(self.target, "TracerPid") != "0" and status(self.target, "State") == "S",
            "continue",
            self.timeout / 3,
        )
        time.sleep(0.05)

    def finish(self, interrupt=False, statuses=(0,)):
        if interrupt:
            self.child.send_signal(signal.SIGINT)
        out, err = self.child.communicate(timeout=self.timeout)
        assert self.child.returncode in statuses, (self.child.returncode, err)
        return Result(self.child.returncode, self.seen + (out or b"").decode(), err.decode())
