"""Profiles, against programs that split their work in known shares, perf and pprof."""

import os
import re
import signal
import subprocess
import time

import pytest

from ..harness.live import Beside, cpu_seconds, is_free, wait_until
from ..harness.programs import COREDIG, Process, compile_native
from ..harness.sources import exhaustive
from ..harness.terminal import Terminal
from ..harness.tools import by, column, coredig, failure, row
from ..harness.trouble import DOTNET, JAVA, QUICK, start

SHARES = {"most": 60, "some": 30, "least": 10}
# What the JVM has inlined into the running method has no frame.
APART = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Split::*")


def profile(process, command):
    result = coredig("-p", process.pid, "--json", "-e", command, status=(0, 3))
    (summary,) = result.rows("profile.summary")
    return {each["function"].lower(): each for each in result.rows("profile")}, summary


def check_shares(found, prefix):
    whole = sum(found[prefix + name]["total"] for name in SHARES)
    for name, share in SHARES.items():
        assert 100 * found[prefix + name]["total"] / whole == pytest.approx(share, abs=5)


@pytest.fixture(scope="module")
def split(shared_folder):
    return compile_native("split.c", shared_folder() / "split", "gcc", "-O2")


@pytest.fixture
def busy(split, tmp_path):
    with Process(split, tmp_path) as process:
        yield process


@pytest.mark.slow
@pytest.mark.parametrize(
    "program", [QUICK, JAVA[2], *exhaustive(DOTNET[0], DOTNET[2], JAVA[0])], ids=str
)
def test_cpu(program, tmp_path):
    program = program._replace(flags=APART) if program.runtime == "hotspot" else program
    with start(program, tmp_path, DOTNET_TieredCompilation="0") as process:
        process.ask("split cpu")
        time.sleep(0.5)
        found, summary = profile(process, "profile cpu --duration 5 --frequency 499")
    check_shares(found, "split.")
    assert found["split.work"]["kind"] == "managed" and found["split.work"]["self_percent"] > 40
    assert summary["broken"] < summary["samples"] / 20


def test_a_thread_that_begins_later_is_sampled(tmp_path):
    with start(QUICK, tmp_path) as process:
        with Beside(process.pid, "profile start; counters --interval 0.1; profile stop") as tool:
            tool.next_row("counters")
            assert is_free(process.pid)
            process.ask("split cpu")
            before = cpu_seconds(process.pid)
            wait_until(lambda: cpu_seconds(process.pid) > before + 0.5, "the new thread to work")
            found = by("function", tool.finish(interrupt=True).rows("profile"))
    assert found["Split.Most"]["total"] > 3


@pytest.mark.slow
def test_perf_and_pprof_agree(busy, tmp_path):
    packed = tmp_path / "cpu.pb.gz"
    found, summary = profile(busy, f"profile cpu --duration 5 --frequency 499 --output {packed}")
    check_shares(found, "")
    data = tmp_path / "perf.data"
    record = [
        "perf",
        "record",
        "--no-buildid-cache",
        "-e",
        "cpu-clock:u",
        "-o",
        data,
        "-p",
        str(busy.pid),
    ]
    subprocess.run([*record, "sleep", "1"], check=True, capture_output=True)
    report = subprocess.check_output(["perf", "report", "--stdio", "-i", data], text=True)
    theirs = re.findall(r"([\d.]+)%.* \[\.\] (\w+)", report)[:3]
    assert [name for _, name in theirs] == list(found)[:3]
    assert all(
        found[name]["self_percent"] == pytest.approx(float(share), abs=5) for share, name in theirs
    )

    environment = {**os.environ, "GOCACHE": str(tmp_path / "go"), "PPROF_TMPDIR": str(tmp_path)}
    command = ["go", "tool", "pprof", "-top", "-sample_index=samples", packed]
    listing = subprocess.check_output(command, text=True, env=environment)
    assert f"{sum(each['self'] for each in found.values())} total" in listing
    assert re.search(rf"^ *{found['most']['self']} .* most$", listing, re.M)


def test_folded_stacks_and_their_difference(busy, tmp_path):
    folded = tmp_path / "a.folded"
    found, summary = profile(busy, f"profile cpu --duration 0.5 --frequency 499 --output {folded}")
    stacks = dict(line.rsplit(" ", 1) for line in folded.read_text().splitlines())
    for unsampled in ("[unaccounted]", "[kernel]"):
        stacks.pop(unsampled, None)
    assert sum(map(int, stacks.values())) == summary["samples"]
    assert any(re.fullmatch(r"_start;.*;main;most", stack) for stack in stacks)
    (tmp_path / "b.folded").write_text("m;a 30\nm;b 10\n")
    (tmp_path / "c.folded").write_text("m;a 50\r\nm;c;c 50\r\n")
    changes = coredig("--json", "-e", "profile diff b.folded c.folded", cwd=tmp_path).rows()
    assert {each["function"]: (each["total"], each["self_change"]) for each in changes} == {
        "c": (50, 50),
        "a": (50, -25),
        "b": (0, -25),
        "m": (100, 0),
    }
    assert "is not text" in failure("-e", f"profile diff {folded} {COREDIG}")


def test_annotate(busy):
    result = coredig(
        "-p", busy.pid, "--json", "-e", "profile cpu --duration 0.5 --frequency 499; annotate most"
    )
    code = result.rows("annotate")
    assert sum(column("samples", code)) == by("function", result.rows("profile"))["most"]["self"]
    assert sum(column("percent", code)) == pytest.approx(100, abs=1)
    hottest = max(code, key=lambda each: each["samples"])
    assert "SHARE(most" in hottest["text"] and code[0] != hottest
    assert "profile cpu" in failure("-p", busy.pid, "-e", "annotate most")


def test_the_count_of_lost_samples_survives_head(busy):
    result = coredig("-p", busy.pid, "-e", "profile cpu --duration 0.3 | sort -total | head 1")
    _, _, summary = result.out.splitlines()
    assert re.search(r"samples of .*; \d+ lost, \d+ with broken stacks", summary)


def test_broken_stacks_are_partial_after_any_stage(tmp_path):
    program = compile_native("split.c", tmp_path / "split", "gcc", "-O2", "-DBROKEN")
    with Process(program, tmp_path) as process:
        command = "profile cpu --duration 0.5 --frequency 499 | count"
        result = coredig("-p", process.pid, "-e", command, status=3)
    assert re.fullmatch(r"\d+\n", result.out) and "could not be followed" in result.err
    assert re.search(r"^warning: .* [1-9][\d,]* with broken stacks", result.err, re.M)


def test_stat(busy):
    began, before = time.monotonic(), cpu_seconds(busy.pid)
    counts = row(None, "stat --duration 1", "-p", busy.pid)
    used = cpu_seconds(busy.pid) - before
    # While coredig starts and ends, the one thread uses at most the time that passes.
    uncounted = time.monotonic() - began - counts["seconds"]
    assert counts["seconds"] >= 1 and counts["cpu_seconds"] > 0
    assert used - uncounted - 0.05 < counts["cpu_seconds"] <= 1.2 * used + 0.02
    assert counts["page_faults"] == 0
    has_cycles = subprocess.run(
        ["perf", "stat", "-e", "cycles", "true"], capture_output=True, text=True
    )
    assert (counts["cycles"] is None) == ("not supported" in has_cycles.stderr)


def test_status_and_dump_leave_it_sampling_at_99_hertz(busy):
    steps = [f"counters --interval 0.1; profile {each}" for each in ("status", "dump", "stop")]
    before = cpu_seconds(busy.pid)
    with Beside(busy.pid, "profile start", *steps) as tool:
        counts = []
        for _ in steps:
            tool.next_row("counters")
            goal = cpu_seconds(busy.pid) + 0.3
            wait_until(lambda: cpu_seconds(busy.pid) > goal, "the program to work")
            tool.child.send_signal(signal.SIGINT)
            counts.append(tool.next_row("profile.summary")["samples"])
        functions = column("function", tool.finish().rows("profile"))
    assert counts[0] < counts[1] < counts[2] and functions.count("most") == 2
    assert 0.9 * 99 * 0.7 < counts[2] < (cpu_seconds(busy.pid) - before) * 99 * 1.5


def test_at_the_prompt(busy, tmp_path):
    with Terminal(tmp_path, "-p", busy.pid) as terminal:
        terminal.child.sendline("profile top")
        for _ in range(2):
            terminal.child.expect(r"(?s)Ctrl-C ends.*?most")
        terminal.child.sendintr()
        terminal.child.sendline("profile start; profile status; profile stop; profile dump")
        terminal.child.expect("nothing is being sampled")


def test_where_perf_is_forbidden(busy, tmp_path):
    forbidder = compile_native("without_perf.c", tmp_path / "without_perf", "gcc")
    for command in ("profile cpu", "stat"):
        done = subprocess.run(
            [forbidder, COREDIG, "-p", str(busy.pid), "-e", command], capture_output=True, text=True
        )
        assert done.returncode == 1 and "seccomp" in done.stderr
    assert ".folded" in failure("-p", busy.pid, "-e", "profile cpu --output x.png")
    assert "profile stop" in failure(
        "-p", busy.pid, "-e", "profile start --output x.html", cwd=tmp_path
    )
    assert "no runtime" in failure("-p", busy.pid, "-e", "profile alloc")
