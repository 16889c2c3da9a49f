"""The prompt, through a pseudo-terminal."""

import os
import re
import signal
import subprocess
import time

import pytest

from ..harness.terminal import Terminal
from ..harness.tools import COREDIG


@pytest.fixture
def terminal(app, tmp_path):
    with Terminal(tmp_path, app.core) as opened:
        yield opened


def test_opening_says_what_this_is(app, terminal):
    assert f".NET Native AOT {app.report['version']}, workstation collector" in terminal.banner
    assert re.search(r"heap +[\d.]+ KiB in \d+ regions", terminal.banner)
    assert "no crash" in terminal.banner and "histogram" in terminal.banner


def test_a_failure_does_not_end_the_session(terminal):
    assert "did you mean `verify`" in terminal.run("verfy")
    assert "42" in terminal.run("print 6 * 7")
    terminal.child.sendeof()
    assert terminal.wait() == 0


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("histo", "histogram "),
        ("!dumphe", "!dumpheap "),
        ("dumpheap -stri", "dumpheap -strings "),
        ("dumpheap -type Coup", "dumpheap -type Coupon+Rule "),
        ("objects --gen", "objects --generation "),
        ("objects --type Shop.Cart+Co", "objects --type Shop.Cart+Coupon+Rule "),
        ("x App!WKS::gc_heap::total_phy", "x App!WKS::gc_heap::total_physical_mem "),
        ("dt WKS::gc_mechanisms_st", "dt WKS::gc_mechanisms_store "),
        ("print Shop.Store.Cus", "print Shop.Store.Customers "),
        ("histogram | head | sort by", "histogram | head | sort bytes "),
        ("help gener", "help generations "),
    ],
)
def test_completion(terminal, typed, completed):
    terminal.child.send(typed + "\t")
    terminal.child.expect_exact(completed[len(typed) :])
    assert (terminal.child.before + terminal.child.after).replace("\a", "").endswith(completed)


def test_history_is_saved(app, tmp_path):
    with Terminal(tmp_path, app.core) as first:
        first.run("print 1234 + 1")
    with Terminal(tmp_path, app.core) as second:
        assert "1235" in second.run("\x10")


def test_ctrl_c_cancels_the_command_and_the_line(terminal):
    terminal.child.sendline("objects | memory 100 | whatis | memory 100 | count")
    time.sleep(0.5)
    terminal.child.sendintr()
    assert "interrupted" in terminal.expect_prompt()
    terminal.child.send("half a li")
    terminal.child.expect_exact("half a li")
    terminal.child.sendintr()
    terminal.expect_prompt()
    assert "42" in terminal.run("print 42")


@pytest.mark.slow
def test_long_work_shows_progress(terminal):
    terminal.child.sendline("objects | memory 1 | memory 60 | memory 60 | memory 60 | count")
    terminal.child.expect(r"listing objects \[#* *\] +\d+%")
    terminal.child.sendintr()
    terminal.expect_prompt()


def test_ctrl_c_in_a_batch_exits_130(app):
    slow = "objects | memory 100 | whatis | memory 100 | count"
    with subprocess.Popen(
        [COREDIG, app.core, "-e", "echo ready", "-e", slow],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as batch:
        batch.stdout.readline()
        os.kill(batch.pid, signal.SIGINT)
        assert batch.wait(60) == 130


def test_colour_only_where_wanted(app, tmp_path):
    with Terminal(tmp_path, app.core, NO_COLOR="") as coloured:
        assert "\x1b[1m" in coloured.run("regions")
    with Terminal(tmp_path, app.core) as plain:
        assert "\x1b[1m" not in plain.run("regions")


def test_long_output_is_paged(app, tmp_path):
    with Terminal(tmp_path, app.core, PAGER="sed s/^/paged:/") as paged:
        assert "paged:" not in paged.run("regions")
        assert paged.run("objects --type Shop.Order").count("paged:") == 1001


def test_tables_fit_the_terminal_and_say_when_they_are_cut(terminal):
    lines = terminal.run("histogram").splitlines()
    assert any(re.match(r"The top 25 of \d+ rows", line) for line in lines)
    lines = terminal.run("histogram | head 1000").splitlines()[2:]
    assert len(lines) > 100 and max(map(len, lines)) <= terminal.COLUMNS
    assert any("..." in line for line in lines)
