"""A program that coredig starts is as safe, and as it would be, without coredig."""

import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest

from ..harness.java import classes
from ..harness.live import wait_until
from ..harness.programs import COREDIG, TIMEOUT, compile_native, jdk, publish
from ..harness.tools import Result, column, coredig
from ..harness.trouble import DOTNET, JAVA, QUICK, over


@pytest.fixture(scope="module")
def ticker(shared_folder):
    folder = shared_folder()
    compile_native("without_perf.c", folder / "without_perf", "gcc")
    return compile_native("ticker.c", folder / "ticker", "gcc", "-O0")


def without_perf(ticker, *words, stdin="", status=0):
    command = [ticker.with_name("without_perf"), COREDIG, "--json", *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == status, done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def test_it_has_the_users_limit_on_descriptors():
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))

    result = coredig("-e", "continue", "--run", "sh", "-c", "ulimit -Sn", preexec_fn=lower)
    assert result.out.splitlines()[0] == "200"


def test_unsafe_breakpoints_need_consent(ticker):
    run = ["-e", "break main; continue; print total", "--run", ticker]
    assert "set unsafe-breakpoints on" in without_perf(ticker, *run, status=1).err
    result = without_perf(ticker, "-e", "set unsafe-breakpoints on", *run)
    assert column("function", result.rows("continue")) == ["main"]


@over(DOTNET[1], DOTNET[2], QUICK, JAVA[1])
def test_without_breakpoints_it_is_caught_at_its_start_and_its_end(program, ticker):
    is_java = program.runtime == "hotspot"
    words = (
        [jdk(program.version) / "java", *program.options, "-cp", classes(), "App"]
        if is_java
        else [publish("App", *program)]
    )
    order = "App$Order" if is_java else "Shop.Order"
    counts = ["-e", f"info; histogram --type {order}", "--at-exit", f"histogram --type {order}"]
    result = without_perf(ticker, *counts, "--run", *words)
    assert result.rows("info")[0]["runtime"] == program.runtime
    assert column("count", result.rows("histogram"))[-1] >= 1000
    assert "a little after its start" in result.err and "using unsafe" not in result.err


@pytest.mark.parametrize("waiting", [["-e", "continue"], ["--at-exit", "info"]])
def test_it_outlives_coredig_where_perf_is_forbidden(ticker, waiting):
    generator = random.Random(6)
    for _ in range(15):
        with subprocess.Popen(
            [ticker.with_name("without_perf"), COREDIG, *waiting, "--run", ticker],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as tool:
            children = f"/proc/{tool.pid}/task/{tool.pid}/children"
            wait_until(lambda: open(children).read(), "the program to be launched")
            time.sleep(generator.choice([0.003, 0.03]) * generator.random())
            os.kill(tool.pid, signal.SIGKILL)
            out, _ = tool.communicate("tick 3\nfarewell\n", timeout=TIMEOUT)
        *reports, last = out.splitlines()
        assert [json.loads(line)["total"] for line in reports] == [0, 6, 6] and last == "farewell"
