"""Builds the test programs, runs them and dumps them."""

import functools
import json
import os
import resource
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 60


class Unavailable(Exception):
    """This machine cannot make the input: a skip, but a failure under CI."""


@functools.cache
def publish(name, version=10, collector="workstation"):
    done = subprocess.run(
        [ROOT / "scripts/dev/publish", name, str(version), collector],
        capture_output=True,
        text=True,
    )
    if "SDK was found" in done.stderr:
        raise Unavailable(done.stderr)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def compile_native(source, output, compiler, *flags):
    subprocess.run(
        [compiler, "-g", "-pthread", *flags, ROOT / "tests/programs/native" / source, "-o", output],
        check=True,
    )
    return output


def require_kernel_dumps():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if pattern.startswith("|") or "/" in pattern:
        raise Unavailable(
            f"core_pattern is {pattern}, so a core would not land in the test's folder"
        )
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        raise Unavailable("the hard limit on the size of cores is not unlimited")


def allow_cores():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


@dataclass
class Dump:
    core: Path
    executable: Path
    report: dict

    def address(self, name):
        return self.report["addresses"][name]


class Process:
    """A program that reports a line of JSON when it is ready, and after each command."""

    def __init__(self, executable, folder, *arguments, environment=None, reports=True, prefix=()):
        self.executable = executable
        self.folder = Path(folder) / "run"
        self.folder.mkdir()
        self.child = subprocess.Popen(
            [*prefix, executable, *arguments],
            cwd=self.folder,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            preexec_fn=allow_cores,
        )
        self.pid = self.child.pid
        self.report = self.read_report() if reports else {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.kill()
        self.child.communicate()

    def read_report(self):
        self.report = json.loads(self.child.stdout.readline())
        return self.report

    def send(self, command):
        print(command, file=self.child.stdin, flush=True)

    def ask(self, command):
        self.send(command)
        return self.read_report()

    def as_dump(self, core):
        return Dump(core, self.executable, self.report)

    def wait_for_core(self):
        self.child.wait(TIMEOUT)
        cores = list(self.folder.iterdir())
        assert len(cores) == 1, f"expected one core, found {cores}"
        return self.as_dump(cores[0])

    def dump(self, dumper, name="dump"):
        core = self.folder.parent / name
        if dumper == "kernel":
            require_kernel_dumps()
            self.child.send_signal(signal.SIGABRT)
            return self.wait_for_core()
        if dumper == "gcore":
            command = [
                "gdb",
                "-batch",
                "-nx",
                "--readnever",
                "-p",
                self.pid,
                "-ex",
                f"gcore {core}",
            ]
        else:
            kind = "--full" if dumper == "createdump" else "--withheap"
            command = [self.executable.parent / "createdump", kind, "--name", core, self.pid]
        subprocess.run(list(map(str, command)), check=True, capture_output=True, timeout=TIMEOUT)
        return self.as_dump(core)

    def dump_at(self, function, command):
        """Dumps the process when the command has led it into the function."""
        core = self.folder.parent / "dump"
        steps = [
            "handle all nostop noprint pass",
            f"break {function}",
            f"shell echo {command} > /proc/{self.pid}/fd/0",
            "continue",
            "delete",
            f"gcore {core}",
        ]
        subprocess.run(
            [
                "gdb",
                "-batch",
                "-nx",
                "-p",
                str(self.pid),
                *(word for step in steps for word in ("-ex", step)),
            ],
            check=True,
            capture_output=True,
            timeout=TIMEOUT,
        )
        return self.as_dump(core)


def crash_native(executable, folder, *arguments):
    require_kernel_dumps()
    with Process(executable, folder, *arguments, reports=False) as process:
        return process.wait_for_core()
