"""`profile alloc --live` on CoreCLR, which goes through the runtime's diagnostic socket."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..harness.live import Beside, is_free, wait_until
from ..harness.programs import TIMEOUT, Process, Variant, publish
from ..harness.tools import by, coredig, failure

NEWEST = Variant(10, "workstation", "coreclr")
OTHERS = [
    Variant(version, collector, "coreclr")
    for version in (8, 9, 10)
    for collector in ("workstation", "server")
    if (version, collector) != (10, "workstation")
]
# A small youngest generation gives many collections for little work.
SETTINGS = {"DOTNET_GCgen0size": "1000000", "DOTNET_TieredCompilation": "0"}
STEPS = 5_000_000
LIVE = "profile alloc --live --duration 0.1"
exhaustive = pytest.mark.exhaustive


def start(folder, variant=NEWEST, prefix=(), **settings):
    """The process has a TMPDIR of its own, whose name has a space."""
    temporary = folder / "t mp"
    temporary.mkdir()
    environment = {**SETTINGS, "TMPDIR": "../t mp", **settings}
    return Process(publish("Survivors", *variant), folder, environment=environment, prefix=prefix)


def is_streaming(pid):
    """The kernel lists the socket once, and again for each of its connections."""
    return Path("/proc/net/unix").read_text().count(f"/dotnet-diagnostic-{pid}-") > 1


@contextmanager
def sampling(pid, options="", output=""):
    steps = f"profile start alloc --live {options}", "counters", f"profile stop {output}"
    with Beside(pid, *steps) as tool:
        tool.next_row("counters")
        yield tool


def survivors(tool, statuses=(0,)):
    return by("function", tool.finish(interrupt=True, statuses=statuses).rows("profile"))


def live_bytes(found, site):
    return found.get(f"Survivors.{site}", {"self": 0})["self"]


def check_leak(found, report):
    """There is a sample for each 100 KB, so the margin is four standard deviations."""
    margin = 4 * (report["leaked"] * 102_400) ** 0.5
    assert live_bytes(found, "Leak") == pytest.approx(report["leaked"], abs=margin)
    assert live_bytes(found, "Cache") == pytest.approx(report["cached"], rel=0.75)
    assert live_bytes(found, "Churn") < 300_000
    sites = [name for name, each in found.items() if each["kind"] == "managed"]
    assert sites[0] == "Survivors.Leak"


@pytest.mark.slow
@pytest.mark.parametrize(
    "variant",
    [NEWEST, *(pytest.param(each, marks=exhaustive) for each in OTHERS)],
    ids=lambda each: f"{each.version}-{each.collector}",
)
def test_the_leaking_site_is_first(variant, tmp_path):
    packed = tmp_path / "live.pb.gz"
    with start(tmp_path, variant) as process:
        with sampling(process.pid, output=f"--output {packed}") as tool:
            for collection in ("background", "gc", "sweep", "background"):
                process.ask(f"run {STEPS}")
                process.ask(collection)
            report = process.ask(f"thread {STEPS}")
            found = survivors(tool)
        assert report["background"] > 0 and is_free(process.pid)
        wait_until(lambda: not is_streaming(process.pid), "the session to end")
    check_leak(found, report)
    assert found["Item"]["kind"] == "type"
    assert "inuse_space" in coredig("-e", f"profile diff {packed} {packed}").out


@exhaustive
@pytest.mark.parametrize("variant", [OTHERS[0], OTHERS[-1]], ids=("8", "10-server"))
def test_large_objects_and_what_is_dropped(variant, tmp_path):
    with start(tmp_path, variant) as process, sampling(process.pid) as tool:
        for step in ("large 100", "background", "large 100", "compact-large", f"run {STEPS}"):
            process.ask(step)
        report = process.ask("drop")
        found = survivors(tool)
    assert live_bytes(found, "LeakLarge") == pytest.approx(report["large"], rel=0.1)
    assert live_bytes(found, "ChurnLarge") == live_bytes(found, "Leak") == 0


@exhaustive
def test_dumps_of_one_thread_while_it_allocates(tmp_path):
    with start(tmp_path) as process:
        process.ask("spin 1000000000 20")
        steps = ["counters --count 3", "profile dump", "counters --count 3", "profile stop"]
        command = ";".join(["profile start alloc --live --threads --thread maker", *steps])
        result = coredig("-p", process.pid, "--json", "-e", command)
    rows = result.rows("profile")
    first, second = (each["self"] for each in rows if each["function"] == "Survivors.Leak")
    threads = {each["function"] for each in rows if each["kind"] == "thread"}
    assert 0 < first < second and len(threads) == 1 and "maker" in threads.pop()


@exhaustive
def test_in_namespaces_of_its_own(tmp_path):
    script = f'mount -t tmpfs none "{tmp_path}/t mp" && exec "$0"'
    prefix = ["unshare", "-rmpfT", "--monotonic=99999", "--mount-proc", "--kill-child"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    with start(tmp_path, prefix=[*prefix, "sh", "-c", script]) as process:
        pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        assert process.report["pid"] == 1 and not list((tmp_path / "t mp").iterdir())
        with sampling(pid) as tool:
            report = process.ask(f"run {5 * STEPS}")
            check_leak(survivors(tool), report)


def test_the_process_runs_on_if_coredig_is_killed(tmp_path):
    with start(tmp_path) as process, sampling(process.pid) as tool:
        assert is_streaming(process.pid)
        tool.child.kill()
        wait_until(
            lambda: process.ask("run 100000") and not is_streaming(process.pid),
            "the session to end",
        )


@exhaustive
def test_the_process_can_exit_while_coredig_is_suspended(tmp_path):
    with start(tmp_path) as process, sampling(process.pid) as tool:
        tool.child.send_signal(signal.SIGSTOP)
        process.ask(f"run {STEPS // 4}")
        process.child.stdin.close()
        process.child.stdin = None
        assert process.child.wait(TIMEOUT) == 0


@exhaustive
def test_a_broken_stream_voids_the_samples(tmp_path):
    with start(tmp_path) as process, sampling(process.pid) as tool:
        process.ask(f"run {STEPS}")
        tool.child.send_signal(signal.SIGSTOP)
        wait_until(
            lambda: process.ask("run 100000") and not is_streaming(process.pid),
            "the session to end",
        )
        tool.child.send_signal(signal.SIGCONT)
        result = tool.finish(interrupt=True, statuses=(3,))
    assert not result.rows("profile") and "events" in result.err


def test_a_socket_that_is_not_the_processs_own(tmp_path, monkeypatch):
    with start(tmp_path) as process, socket.socket(socket.AF_UNIX) as other:
        (path,) = (tmp_path / "t mp").glob("dotnet-diagnostic-*")
        if os.geteuid() == 0:
            os.chown(path, 12345, -1)
            assert "user owns" in failure("-p", process.pid, "-e", LIVE)
        path.unlink()
        assert "has been deleted" in failure("-p", process.pid, "-e", LIVE)
        monkeypatch.chdir(path.parent)
        other.bind(path.name)
        other.listen()
        assert "another process listens" in failure("-p", process.pid, "-e", LIVE)
        connection, _ = other.accept()
        with connection:
            assert connection.recv(1) == b""


def test_without_diagnostics(tmp_path):
    with start(tmp_path, DOTNET_EnableDiagnostics="0") as process:
        assert "DOTNET_EnableDiagnostics" in failure("-p", process.pid, "-e", LIVE)


@exhaustive
def test_a_runtime_that_does_not_answer(tmp_path):
    with start(tmp_path) as process:
        process.child.send_signal(signal.SIGSTOP)
        assert "does not answer" in failure("-p", process.pid, "-e", LIVE)
        process.child.send_signal(signal.SIGCONT)
        assert process.ask("run 1000")["steps"] == 1000


@exhaustive
def test_a_process_that_has_ended(tmp_path):
    with start(tmp_path) as process:
        steps = "profile start alloc --live", "counters", "profile stop"
        with Beside(process.pid, *steps) as tool:
            tool.next_row("counters")
            process.ask("run 1000000")
            process.child.kill()
            result = tool.finish(statuses=(3,))
    assert not result.rows("profile") and "ended" in result.err
