"""A paused process never waits for whoever reads coredig's output, and signals always work."""

import os
import signal
import subprocess

import pytest

from ..harness.live import Beside, is_free, status, wait_until
from ..harness.programs import COREDIG, TIMEOUT, Process, compile_native, publish
from ..harness.terminal import Terminal
from ..harness.tools import Result

LINKS = 100_000
LISTING = "objects --type Link"


@pytest.fixture(scope="module")
def process(shared_folder):
    with Process(publish("Workload"), shared_folder(), f"keep {LINKS // 1000}") as running:
        yield running


def await_release(process, has_begun):
    """Once coredig has output, it has paused the process; nothing has read that output."""
    wait_until(has_begun, "the output to begin")
    wait_until(lambda: is_free(process.pid), "the process to be let go")
    assert process.ask("tick 3")["ticks"] == 3


def has_output(tool):
    return lambda: tool.has_output


@pytest.mark.parametrize(
    "commands",
    [
        LISTING,
        f"pause; {LISTING}; resume",
        f"pause; {LISTING}",
        f"{LISTING} | !cat",
        f"{LISTING} | save /dev/stdout",
    ],
)
def test_rows_wait_in_a_spool(process, commands):
    with Beside(process.pid, commands) as tool:
        await_release(process, has_output(tool))
        assert len(tool.finish().rows("objects")) == LINKS


def test_a_scripts_own_writes_and_messages_wait_too(process, tmp_path):
    (tmp_path / "list.lua").write_text(
        f"""for row in dig.rows("{LISTING}") do
                io.write(row.address, "\\n")
                io.stderr:write(row.address, "\\n")
            end"""
    )
    with Beside(process.pid, f"source {tmp_path}/list.lua") as tool:
        await_release(process, has_output(tool))
        result = tool.finish()
    assert len(result.out.split()) == LINKS and result.out == result.err


def test_a_named_pipe_that_has_no_reader_yet(process, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with Beside(process.pid, f"{LISTING} | save {tmp_path}/pipe; echo saved") as tool:
        await_release(process, has_output(tool))
        assert len((tmp_path / "pipe").read_text().splitlines()) == LINKS
        tool.finish()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("commands", [LISTING, f"pause; {LISTING} | !cat; threads"])
def test_a_signal_ends_the_wait(process, commands, ending):
    with Beside(process.pid, commands) as tool:
        wait_until(has_output(tool), "the output to begin")
        tool.child.send_signal(ending)
        assert tool.child.wait(TIMEOUT / 3) == (130 if ending == signal.SIGINT else -ending)
        tool.child.stdout.close()
        tool.child.stderr.close()
    assert is_free(process.pid)


def test_ctrl_z_lets_go_of_a_process_that_the_user_paused(process):
    with Beside(process.pid, f"pause; {LISTING} | !cat") as tool:
        wait_until(has_output(tool), "the output to begin")
        tool.child.send_signal(signal.SIGTSTP)
        wait_until(lambda: status(tool.child.pid, "State") == "T", "coredig to be suspended")
        assert is_free(process.pid)
        tool.child.send_signal(signal.SIGCONT)
        assert len(tool.finish().rows("objects")) == LINKS


def test_the_pager_does_not_hold_a_running_process(process, tmp_path):
    go = tmp_path / "go"
    pager = f"echo paging; until [ -e {go} ]; do sleep 0.05; done; grep -c Link"
    with Terminal(tmp_path, "-p", process.pid, PAGER=pager) as terminal:
        terminal.run("resume")
        terminal.child.sendline(LISTING)
        terminal.child.expect("paging")
        await_release(process, lambda: True)
        go.touch()
        assert str(LINKS) in terminal.expect_prompt()


@pytest.mark.slow
@pytest.mark.parametrize("has_disk", [True, False])
def test_more_than_memory_allows(tmp_path, has_disk):
    """Without a disk the spool has at most 256 MiB, and these rows take more."""
    folder = tmp_path / "spool"
    if has_disk:
        folder.mkdir()
    with Process(publish("Workload"), tmp_path, "keep 3000") as process, Beside(
        process.pid, LISTING, prefix=["env", f"TMPDIR={folder}"]
    ) as tool:
        await_release(process, has_output(tool))
        if has_disk and "sanitized" not in COREDIG:
            assert int(status(tool.child.pid, "VmHWM")) < 100 << 10
        with open(tmp_path / "rows", "w") as rows:
            subprocess.run(["cat"], stdin=tool.child.stdout, stdout=rows, timeout=TIMEOUT)
        result = tool.finish(statuses=(0 if has_disk else 3,))
    count = int(subprocess.check_output(["grep", "-c", '^{"table":"objects".*}$', rows.name]))
    last = subprocess.check_output(["tail", "-n", "1", rows.name], text=True)
    assert (count == 3_000_000) == has_disk
    if not has_disk:
        assert count > 100_000 and "fell too far behind" in result.err
        assert Result(3, last, "").rows("partial")


def test_a_streamed_snapshot_is_given_up(process):
    with Beside(process.pid, "snapshot - --stream") as tool:
        await_release(process, has_output(tool))
        assert tool.child.wait(TIMEOUT) == 1
        assert b"nothing has read the snapshot" in tool.child.communicate()[1]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_continue_hears_a_signal_while_threads_come_and_go(tmp_path, ending):
    with Process(compile_native("ticker.c", tmp_path / "ticker", "gcc"), tmp_path) as ticker:
        ticker.send("threads 2000000000")
        for _ in range(10):
            with Beside(ticker.pid, "pause; echo held; continue") as tool:
                tool.next_row("echo")
                before = int(status(ticker.pid, "voluntary_ctxt_switches"))
                wait_until(
                    lambda: int(status(ticker.pid, "voluntary_ctxt_switches")) > before + 50,
                    "threads to be made",
                )
                tool.child.send_signal(ending)
                assert tool.child.wait(TIMEOUT / 3) == (0 if ending == signal.SIGINT else -ending)
                tool.child.communicate()
