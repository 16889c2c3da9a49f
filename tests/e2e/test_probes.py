"""A probe reports each hit once, and leaves the thread fit for the next, on each processor."""

import pytest

from ..harness.live import Beside, is_free
from ..harness.programs import Process, compile_native
from ..harness.sources import exhaustive
from ..harness.tools import column, coredig, failure

TOTALS = [1, 3, 6, 10, 15]
BOTH = ["break tick --log @ARGUMENT", "watch total --log total"]


class Ticker:
    def __init__(self, process, prefix):
        self.process, self.prefix = process, prefix
        self.argument = "x0" if process.guest else "rdi"

    def beside(self, *commands):
        """The process is held until the probes of the last command are armed."""
        consent = ["set unsafe-breakpoints on"] if self.prefix else []
        words = [each.replace("ARGUMENT", self.argument) for each in commands]
        tool = Beside(self.process.pid, *consent, "pause", "echo", *words, prefix=self.prefix)
        tool.next_row("echo")
        return tool


@pytest.fixture(scope="module", params=["", *exhaustive("arm64", "arm64_bookworm")])
def built(request, shared_folder):
    folder, processor = shared_folder(), request.param
    compile_native("without_perf.c", folder / "without_perf", "gcc", processor=processor)
    flags = ["-O0", *(["-mno-outline-atomics"] if processor else [])]
    return (
        compile_native("ticker.c", folder / "ticker", "gcc", *flags, processor=processor),
        processor,
    )


@pytest.fixture(params=["safe", "unsafe"])
def ticker(request, built, tmp_path):
    program, processor = built
    with Process(program, tmp_path, processor=processor) as process:
        yield Ticker(process, [program.with_name("without_perf")] * (request.param == "unsafe"))


def logged(ticker, command, probes, count):
    with ticker.beside(*probes, f"continue --count {count}") as tool:
        ticker.process.ask(command)
        return column("number", tool.finish().rows("continue"))


def test_a_breakpoint_stops_before_and_a_watch_after(ticker):
    assert logged(ticker, "tick 3", BOTH, 6) == [1, 1, 2, 3, 3, 6]


def test_new_threads_have_the_probes(ticker):
    assert logged(ticker, "threads 3", BOTH, 6) == [1, 1, 2, 3, 3, 6]


def test_a_thread_that_was_left_at_a_hit_meets_later_probes(ticker):
    for done in range(3):
        assert logged(ticker, "tick 1", BOTH[:1], 1) == [1]
        assert logged(ticker, "tick 1", BOTH[1:], 1) == [2 * done + 2]
    assert is_free(ticker.process.pid)


def test_an_atomic_addition_is_watched_and_ends(ticker):
    assert logged(ticker, "atomic 5", BOTH[1:], 5) == TOTALS


def test_a_watched_store_just_before_a_system_call(ticker):
    assert logged(ticker, "call 5", BOTH[1:], 5) == TOTALS


def test_a_swap_that_gives_up_leaves_the_watch_on(ticker):
    with ticker.beside("watch --access total if total == 1", "continue") as tool:
        assert ticker.process.ask("swap 5")["total"] == 0
        ticker.process.send("swap 0")
        (function,) = column("function", tool.finish().rows("continue"))
    assert function.startswith("swap_if_equal")


def test_a_breakpoint_just_behind_a_watched_store(ticker):
    with ticker.beside("watch total", "continue", "print (long)@pc") as tool:
        ticker.process.ask("tick 1")
        (behind,) = column("number", tool.finish().rows("print"))
    probes = ["watch total --log total", f"break {behind:#x} --log 0"]
    assert logged(ticker, "tick 2", probes, 4) == [2, 0, 4, 0]


@pytest.mark.parametrize(
    "probe, expected", zip(BOTH, ([1, 2, 3, 4, 5], TOTALS)), ids=("break", "watch")
)
def test_a_handler_at_a_hit_neither_repeats_nor_hides_one(ticker, probe, expected):
    """The signal is sent while the thread stands at the first hit."""
    first = probe.split(" --log")[0]
    waiting = "print " + probe.split("--log ")[1]
    signal = f"echo | !kill -USR1 {ticker.process.pid}"
    held = [first, "continue", waiting, signal, "delete 1", probe, "continue --count 4"]
    with ticker.beside(*held) as tool:
        ticker.process.send("tick 5")
        result = tool.finish()
    assert column("number", result.rows("print") + result.rows("continue")[1:]) == expected
    assert ticker.process.read_report()["signals"] == 1


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "function, word", [("getpid", "svc"), ("swap_if_equal", "ldxr"), ("swap_if_equal", "stxr")]
)
def test_what_cannot_be_stepped_over_takes_no_breakpoint_on_arm64(function, word, tmp_path):
    program = compile_native("ticker.c", tmp_path / "ticker", "gcc", processor="arm64")
    with Process(program, tmp_path) as process:
        code = coredig("-p", process.pid, "--json", "-e", f"disassemble {function}").rows()
        (address,) = [each["address"] for each in code if each["instruction"].startswith(word)]
        assert "could end or stall" in failure("-p", process.pid, "-e", f"break {address}")
