"""Profiles that outlive the command which started them."""

import os
import signal
import stat
import time
from pathlib import Path

import pytest

from ..harness.live import is_free, status, wait_until
from ..harness.time_spent import NATIVE, start
from ..harness.tools import by, coredig, failure


@pytest.fixture
def process(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with start(NATIVE, tmp_path, "sleep") as started:
        yield started


def sockets(folder):
    return list(folder.glob("coredig-*/*"))


def ask(process, command):
    return coredig("-p", process.pid, "--json", "-e", command, status=(0, 3))


def seconds(process):
    return ask(process, "profile status").rows("profile.summary")[0]["seconds"]


def detached_id(process):
    """The id of the copy of coredig that this test has left behind."""
    for each in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if f"-p\0{process.pid}\0" in each.read_text():
                return int(each.parent.name)
        except (OSError, UnicodeError):
            pass


def test_later_commands_find_it(process, tmp_path):
    ask(process, "profile start wall --detach --threads")
    (socket,) = sockets(tmp_path)
    assert is_free(process.pid) and stat.S_IMODE(socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    assert "already" in failure("-p", process.pid, "-e", "profile start --detach")
    wait_until(lambda: seconds(process) > 0.3, "some samples")
    first = by("function", ask(process, "profile dump").rows("profile"))

    # Samples that cannot be written are kept.
    assert "cannot" in failure("-p", process.pid, "-e", "profile stop --output /dev/full")
    last = by(
        "function", ask(process, f"profile stop --output {tmp_path}/a.folded").rows("profile")
    )
    assert 300_000 * 0.9 < first["idle"]["total"] < last["idle"]["total"]
    assert '"spender";' in (tmp_path / "a.folded").read_text()
    assert sockets(tmp_path) == []
    wait_until(lambda: not detached_id(process), "the profile's end")
    assert "nothing is being sampled" in failure("-p", process.pid, "-e", "profile status")


def test_it_ends_with_its_target_and_writes_its_file(process, tmp_path):
    ask(process, f"profile start wall --detach --output {tmp_path}/last.folded")
    wait_until(lambda: seconds(process) > 0.3, "some samples")
    process.child.kill()
    wait_until(lambda: not detached_id(process), "the profile's end")
    assert ";most;" in (tmp_path / "last.folded").read_text() and sockets(tmp_path) == []


def test_a_file_that_cannot_be_written_at_the_end_is_written_later(process, tmp_path):
    output = tmp_path / "out" / "late.folded"
    output.parent.mkdir()
    ask(process, f"profile start wall --detach --output {output}")
    copy = detached_id(process)
    output.parent.rmdir()
    wait_until(lambda: seconds(process) > 0.2, "some samples")
    os.kill(copy, signal.SIGTERM)
    wait_until(lambda: status(copy, "Threads") == "1", "the sampler to end")
    output.parent.mkdir()
    wait_until(output.exists, "the profile")


def test_one_that_was_killed_is_no_obstacle(process):
    ask(process, "profile start --detach")
    os.kill(detached_id(process), signal.SIGKILL)
    wait_until(lambda: not detached_id(process), "the profile's end")
    assert is_free(process.pid)
    assert "nothing is being sampled" in failure("-p", process.pid, "-e", "profile dump")
    ask(process, "profile start --detach; profile stop")


@pytest.mark.slow
def test_a_rolling_profile_forgets(process):
    ask(process, "profile start wall --detach --keep 1s")
    time.sleep(2.5)
    result = ask(process, "profile stop")
    (summary,) = result.rows("profile.summary")
    assert 1 <= summary["seconds"] < 1.6
    idle = by("function", result.rows("profile"))["idle"]["total"]
    assert idle == pytest.approx(summary["seconds"] * 1e6, rel=0.3)


def test_a_folder_that_others_can_enter_is_refused(process, tmp_path):
    (tmp_path / f"coredig-{os.geteuid()}").mkdir(mode=0o755)
    assert "yours alone" in failure("-p", process.pid, "-e", "profile start --detach")


def test_a_batch_says_that_it_drops_a_running_profile(process):
    assert "--detach" in coredig("-p", process.pid, "-e", "profile start").err
    assert coredig("-p", process.pid, "-e", "profile start; profile stop | count").err == ""
