"""Threads that begin during a trace, in a process that knows them by other ids than coredig."""

import subprocess
from pathlib import Path

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import Beside
from ..harness.programs import Process, Unavailable, publish

pytestmark = pytest.mark.slow


@pytest.fixture
def unshare():
    words = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        raise Unavailable("namespaces cannot be made here")
    return [*words, "--kill-child"]


def threads_of(pid):
    return {int(each.name) for each in Path(f"/proc/{pid}/task").iterdir()}


def trace_a_late_thread(outer, command):
    """The line of a collection that the thread asked for. It has an id of this namespace."""
    pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
    with Beside(pid, "gctrace --stacks") as tool:
        tool.next_row("gctrace.start")
        earlier = threads_of(pid)
        outer.ask(command)
        line = tool.next_row("gctrace")
        assert line["thread"] in threads_of(pid) - earlier
        tool.finish(interrupt=True)
    return line


@pytest.mark.parametrize("jvm", [Jvm(17, "G1"), Jvm(25, "Serial")], ids=str)
def test_on_the_jvm(jvm, unshare, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "induce", prefix=unshare) as outer:
        line = trace_a_late_thread(outer, "spin")
    assert any(frame.startswith("Workload.spin") for frame in line["stack"])


@pytest.mark.parametrize("variant", [("workstation", "aot"), ("server", "coreclr")], ids="-".join)
def test_on_dotnet(variant, unshare, tmp_path):
    with Process(publish("Workload", 10, *variant), tmp_path, prefix=unshare) as outer:
        line = trace_a_late_thread(outer, "thrash")
    assert any("Thrash" in frame for frame in line["stack"])
