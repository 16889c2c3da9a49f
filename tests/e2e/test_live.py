"""Attaching, launching, pausing and breakpoints."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from ..harness.live import Beside, is_free, status, wait_until
from ..harness.programs import Process, Unavailable, Variant, compile_native, publish
from ..harness.terminal import Terminal
from ..harness.tools import COREDIG, by, column, coredig, failure


@pytest.fixture(scope="module")
def built(shared_folder):
    folder = shared_folder()
    compile_native("without_perf.c", folder / "without_perf", "gcc")
    return compile_native("ticker.c", folder / f"tick{os.getpid()}", "gcc", "-O0")


@pytest.fixture
def ticker(built, tmp_path):
    with Process(built, tmp_path) as process:
        yield process


def live_rows(process, command):
    return coredig("-p", process.pid, "--json", "-e", command).rows()


def test_inspection_is_as_on_a_core(build, tmp_path):
    with Process(build, tmp_path) as process:
        customers = process.report["addresses"]["customers"]
        commands = (
            f"histogram; gc; generations; machine; verify; object {customers};"
            f"roots --kind static; retained {customers}; path {customers}"
        )
        if "names" in Variant.of(build).features:
            commands += "; statics Shop.*; object Shop.Store.Customers"
        live = live_rows(process, commands)
        frames = live_rows(process, "stack --all --managed")
        assert is_free(process.pid)
        assert live == coredig(process.dump("createdump"), "--json", "-e", commands).rows()
    counts = {each["type"]: each["count"] for each in live if each["table"] == "histogram"}
    assert counts.items() >= process.report["counts"].items()
    assert column("function", frames).count("Planted.Work") == 4


@pytest.mark.any_processor
def test_a_heap_command_lets_the_collection_finish(workload, tmp_path):
    with Process(workload, tmp_path, "keep 100", "thrash", "bustle") as process:
        for _ in range(5):
            (links,) = live_rows(process, "verify; histogram --type Link")
            assert links["count"] == process.report["links"]


def test_collections_with_no_gap_between_them(workload, tmp_path):
    with Process(workload, tmp_path, "keep 300") as process:
        process.send("spin")
        for _ in range(3):
            (links,) = live_rows(process, "verify; histogram --type Link")
            assert links["count"] == process.report["links"] and is_free(process.pid)


def test_a_breakpoint_on_a_managed_method(workload, tmp_path):
    with Process(workload, tmp_path, "tick 1") as process, Beside(
        process.pid, "break Program.Tick if @rdi == 3", "continue", "stack --managed"
    ) as tool:
        tool.wait_until_continued()
        process.send("tick 5")
        functions = column("function", tool.finish().rows("stack"))
    assert (functions[0], "Program.Main" in functions) == ("Program.Tick", True)


@pytest.mark.any_processor
def test_busy_threads_unwind_wherever_they_are_paused(workload, tmp_path):
    with Process(workload, tmp_path, "bustle", "beat") as process:
        process.send("small\n" * 1000)
        frames = live_rows(process, "stack --all --managed;" * 40)
    assert column("function", frames).count("Program.Main") == 40


def test_by_name(built, ticker, tmp_path):
    assert coredig("-p", built.name, "--json", "-e", "info").rows()[0]["pid"] == ticker.pid
    (tmp_path / "second").mkdir()
    with Process(built, tmp_path / "second") as second:
        line = failure("-p", built.name, "-e", "info", status=2)
        assert str(ticker.pid) in line and str(second.pid) in line
    assert "no process is called" in failure("-p", "no-such-program", "-e", "info", status=2)
    assert "there is no process" in failure("-p", "99999999", "-e", "info", status=2)


def test_a_script_does_not_keep_the_process_paused_while_it_waits(ticker):
    with subprocess.Popen(
        [COREDIG, "-p", str(ticker.pid)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as script:
        print("print total", file=script.stdin, flush=True)
        assert script.stdout.readline().split()[0] == "0"
        assert ticker.ask("tick 3")["total"] == 6


def test_conditions_and_commands(ticker):
    with Beside(
        ticker.pid,
        "break tick if @rdi % 4 == 0 do { print total; stack 2; continue }",
        "continue --count 2",
        "breakpoints",
    ) as tool:
        tool.wait_until_continued()
        assert ticker.ask("tick 20")["total"] == 210
        result = tool.finish()
    assert column("number", result.rows("print")) == [1 + 2 + 3, sum(range(8))]
    assert column("function", result.rows("stack")) == ["tick", "obey"] * 2
    assert result.rows("breakpoints")[0]["hits"] == 2


def test_logging_follows_new_threads(ticker):
    with Beside(ticker.pid, "break tick --log @rdi", "continue") as tool:
        tool.wait_until_continued()
        ticker.ask("threads 100")
        ticker.send("exit 7")
        *logged, end = tool.finish().rows("continue")
    assert column("number", logged) == list(range(1, 101))
    assert len(set(column("thread", logged))) == 100
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", end["time"])
    assert (end["event"], end["value"]) == ("exit", f"process {ticker.pid} exited with status 7")
    assert ticker.child.wait() == 7


def test_watch(ticker):
    with Beside(ticker.pid, "ba w8 total if total > 5", "g", "k 1", "bc *", "bl") as tool:
        tool.wait_until_continued()
        ticker.ask("tick 5")
        result = tool.finish()
    assert column("number", result.rows("continue")) == [6]
    assert column("function", result.rows("stack")) == ["tick"]
    assert result.rows("breakpoints") == []


def test_a_fifth_breakpoint_is_refused(ticker):
    line = failure("-p", ticker.pid, "-e", "bp tick; bp obey; bp serve; watch total; bp main")
    assert "only 4 breakpoint slots" in line
    assert "is not code" in failure("-p", ticker.pid, "-e", "break total")


def test_exec(ticker):
    with Beside(ticker.pid, "break tick", "continue", "info", "print total") as tool:
        tool.wait_until_continued()
        ticker.ask("exec")
        result = tool.finish()
    assert column("event", result.rows("continue")) == ["exec"]
    assert result.rows("info")[0]["command_line"].endswith(" again")
    assert "breakpoints are deleted" in result.err
    assert ticker.ask("tick 2")["total"] == 3


def test_a_process_whose_main_thread_has_exited(ticker):
    with Beside(ticker.pid, "break tick", "continue", "resume", "threads") as tool:
        tool.wait_until_continued()
        ticker.ask("orphan")
        wait_until(lambda: status(ticker.pid, "State") == "Z", "the main thread to exit")
        assert ticker.ask("tick 1")["total"] == 1
        result = tool.finish()
    assert column("function", result.rows("continue")) == ["tick"]
    assert len(result.rows("threads")) == 1
    assert live_rows(ticker, "print total")[0]["number"] == 1


def test_a_stopped_process_stays_stopped(ticker):
    os.kill(ticker.pid, signal.SIGSTOP)
    wait_until(lambda: status(ticker.pid, "State") == "T", "the stop")
    ticker.send("tick 1")
    assert live_rows(ticker, "break tick; continue --duration 0.2; print total")[-1]["number"] == 0
    wait_until(lambda: status(ticker.pid, "State") == "T", "the stop to last")
    os.kill(ticker.pid, signal.SIGCONT)
    assert ticker.read_report()["total"] == 1


def test_a_fatal_signal_reaches_a_traced_process(ticker):
    with Beside(ticker.pid, "break tick", "continue", "stack") as tool:
        tool.wait_until_continued()
        os.kill(ticker.pid, signal.SIGTERM)
        assert "was ended by SIGTERM" in tool.finish(statuses=(1,)).err
    assert ticker.child.wait() == -signal.SIGTERM


def test_another_tracer_is_named(ticker):
    with Beside(ticker.pid, "break tick", "continue") as first:
        first.wait_until_continued()
        assert f"already traced by coredig (pid {first.child.pid})" in failure(
            "-p", ticker.pid, "-e", "stack"
        )


def test_a_missing_capability_is_named(ticker):
    if os.geteuid() != 0:
        pytest.skip("only root can run coredig as another user")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        done = subprocess.run(
            [shutil.copy(COREDIG, folder), "-p", str(ticker.pid), "-e", "stack"],
            user=65534,
            capture_output=True,
            text=True,
        )
    assert (
        done.returncode == 2
        and "belongs to user 0, and coredig lacks CAP_SYS_PTRACE" in done.stderr
    )


@pytest.mark.parametrize("form", ["aot", "coreclr"])
def test_a_process_in_a_container(form, tmp_path):
    """Its program exists only in its own mounts, and it knows its threads by other ids."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        raise Unavailable("namespaces cannot be made here")
    private = tmp_path / "private"
    private.mkdir()
    script = f'mount -t tmpfs none {private} && cp "${{0%/*}}"/* {private} && exec {private}/App'
    with Process(
        publish("App", form=form), tmp_path, prefix=[*unshare, "sh", "-c", script]
    ) as outer:
        pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        result = coredig(
            "-p",
            pid,
            "--json",
            "-e",
            f"gc; threads; histogram --type Shop.Order; snapshot {tmp_path}/core",
        )
    assert (outer.report["pid"], list(private.iterdir())) == (1, [])
    assert result.rows("gc")[0]["index"] == outer.report["index"]
    assert by("thread", result.rows("threads"))[int(pid)]["managed"]
    assert result.rows("histogram")[0]["count"] == 1000
    assert coredig(tmp_path / "core", "--json", "-e", "threads").rows()[0]["managed"]


def test_launch(built):
    result = coredig(
        "--json",
        "-e",
        "break tick --log @rdi; continue",
        "--run",
        built,
        "--json",
        stdin="tick 3\nexit 5\n",
    )
    assert column("number", result.rows("continue")[:3]) == [1, 2, 3]
    assert result.rows()[-1]["value"].endswith("exited with status 5")
    assert '"total": 6' in result.err
    assert "is not in PATH" in failure("-e", "info", "--run", "no-such-program", status=2)


def test_variables_outlive_the_process(built):
    count = "break tick --log @rdi; set n = (continue | count); set n = $n - 1"
    words = ["-e", f"{count}; assert $n == 3; print total", "--run", built]
    result = coredig(*words, stdin="tick 3\nexit 0\n", status=1)
    assert "exited with status 0" in result.err
    words[1] = f"{count}; assert $n == 4"
    assert "the left is 3" in coredig(*words, stdin="tick 3\nexit 0\n", status=4).err


def test_without_perf_breakpoints_need_consent(built, ticker):
    without_perf = [built.with_name("without_perf")]
    with Beside(ticker.pid, "break tick", prefix=without_perf) as tool:
        message = tool.finish(statuses=(1,)).err
    assert "seccomp" in message and "set unsafe-breakpoints on" in message and "SIGKILL" in message

    commands = [
        "set unsafe-breakpoints on",
        "break tick --log @rdi",
        "watch total --log total",
        "continue --count 6",
    ]
    with Beside(ticker.pid, *commands, prefix=without_perf) as tool:
        tool.wait_until_continued()
        assert ticker.ask("threads 50")["total"] == 1275
        result = tool.finish()
    assert column("number", result.rows("continue")) == [1, 1, 2, 3, 3, 6]
    assert "using unsafe breakpoints" in result.err

    gate = ["-e", "set unsafe-breakpoints on", "--at-exit", "echo inspected", "--run", built]
    gated = subprocess.run(
        [*without_perf, COREDIG, *gate], input="", capture_output=True, text=True, check=True
    )
    assert "inspected" in gated.stdout and "using unsafe breakpoints" in gated.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_unsafe_breakpoints_are_cleared_on_every_exit_that_can_be_caught(built, ticker, ending):
    commands = ["set unsafe-breakpoints on", "break tick if @rdi < 0", "continue"]
    with Beside(ticker.pid, *commands, prefix=[built.with_name("without_perf")]) as tool:
        tool.wait_until_continued()
        ticker.send("tick 1000000")
        wait_until(lambda: int(status(ticker.pid, "voluntary_ctxt_switches")) > 200, "hits")
        tool.child.send_signal(ending)
        tool.finish(statuses=(0 if ending == signal.SIGINT else -ending,))
    assert ticker.read_report()["total"] == 500000500000


def test_a_reader_that_stalls_does_not_stall_the_process(ticker):
    with Beside(ticker.pid, "break tick --log @rdi", "continue") as tool:
        tool.wait_until_continued()
        assert ticker.ask("tick 100000")["total"] == 5000050000
        assert "may have been missed" in tool.finish(interrupt=True, statuses=(3,)).err


def test_the_prompt_shows_the_state_and_ctrl_z_lets_go(ticker, tmp_path):
    with Terminal(tmp_path, "-p", ticker.pid) as terminal:
        assert (terminal.child.after, status(ticker.pid, "State")) == ("coredig (paused)> ", "t")
        terminal.run("resume")
        assert "3" in terminal.run("print total + 3")
        assert terminal.child.after == "coredig (running)> " and is_free(ticker.pid)

        terminal.child.sendline("bp tick; g")
        wait_until(
            lambda: status(ticker.pid, "TracerPid") != "0" and status(ticker.pid, "State") == "S",
            "continue",
        )
        terminal.child.sendintr()
        terminal.expect_prompt()
        assert terminal.child.after == "coredig (paused)> "

        terminal.child.sendcontrol("z")
        wait_until(lambda: status(terminal.child.pid, "State") == "T", "coredig to be suspended")
        assert ticker.ask("tick 2")["total"] == 3
        terminal.child.kill(signal.SIGCONT)
        terminal.expect_prompt()
        assert terminal.child.after == "coredig (running)> "
        terminal.run("detach")
        assert terminal.child.after == "coredig> "
