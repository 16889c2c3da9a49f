"""Stepping through a live process's collections, tracing them and counting them."""

import contextlib
import os
import re
import select
import signal
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest

from ..harness.live import Beside, is_free, status, wait_until
from ..harness.programs import TIMEOUT, Process, Variant, compile_native, publish
from ..harness.terminal import Terminal
from ..harness.tools import by, column, coredig

GENERATIONS = ("gen0", "gen1", "gen2", "loh", "poh")


def check_against(line, reported):
    assert line["generation"] == f"gen{reported['generation']}"
    assert (line["background"], line["compacting"]) == (
        reported["background"],
        reported["compacting"],
    )
    for moment in ("before", "after"):
        assert [line[f"{name}_{moment}"] for name in GENERATIONS] == reported[moment]
        assert line[moment] == sum(reported[moment])
    # The runtime times only a part of the pause.
    assert line["pause_us"] >= reported["pause_us"]


def await_lines(tool, awaited):
    """Reads on until each of these collections has had its line."""
    awaited = set(awaited)
    while awaited:
        assert select.select([tool.child.stdout], [], [], TIMEOUT)[0], f"no line for {awaited}"
        awaited.discard(tool.next_row("gctrace")["index"])


def has_breakpoints(tool):
    """It opens them only while the process is paused, so nothing runs unseen once it has one."""
    with contextlib.suppress(FileNotFoundError):
        descriptors = Path(f"/proc/{tool.child.pid}/fd").iterdir()
        return any("perf_event" in os.readlink(each) for each in descriptors)
    return False


def time_of(sample):
    return datetime.fromisoformat(sample["time"].replace("Z", "+00:00"))


@pytest.mark.needs("dwarf")
def test_a_breakpoint_on_the_collector(workload, tmp_path):
    with Process(workload, tmp_path, "induce 2") as process, Terminal(
        tmp_path, "-p", process.pid
    ) as terminal:
        scope = "SVR" if process.report["server"] else "WKS"
        assert f"{scope}::gc_heap::gc1" in terminal.run(f"bp Workload!{scope}::gc_heap::gc1")
        process.send("induce 0")
        assert "break" in terminal.run("g")
        assert re.search(r"0 .*gc_heap::gc1.*\n.*gc_heap::garbage_collect", terminal.run("k 5"))
        settings = terminal.run(f"dt Workload!{scope}::gc_heap::settings")
        terminal.run("detach")
        last = process.read_report()["last"]
    assert f"{{m_val = {last['index']}}}" in settings
    assert re.search(rf"condemned_generation +int +{last['generation']}", settings)
    assert re.search(r"reason +gc_reason +reason_induced\s", settings)


@pytest.mark.any_processor
def test_stepping(workload, tmp_path):
    with Process(workload, tmp_path, "keep 500", "compact") as process:
        first = process.report["collections"][0] + 1
        commands = [
            "pause",
            "echo held",
            "gc next",
            "gc finish",
            "histogram --type Link",
            "gc next",
            "histogram --type Link",
            "gc next",
            "gc finish",
        ]
        with Beside(process.pid, *commands) as tool:
            # After each of these rows the process is held until the next step has been armed.
            steps = {"induce 0": "echo", "compact": "histogram", "background 0": "histogram"}
            for command, table in steps.items():
                tool.next_row(table)
                process.ask(command)
            result = tool.finish()
    assert [
        (each["index"] - first, each["reason"], each["in_progress"]) for each in result.rows("gc")
    ] == [
        (0, "induced", True),
        (0, "induced", False),
        (1, "induced_compacting", True),
        (2, "induced_noforce", True),
        (2, "induced_noforce", False),
    ]
    assert [each["compacting"] is None for each in result.rows("gc")[:2]] == [True, False]
    assert column("count", result.rows("histogram")) == [500_000] * 2
    assert "ran on a little" in result.err


@pytest.mark.any_processor
def test_a_line_for_each_collection(workload, tmp_path):
    expected = {
        "small": "alloc_soh",
        "large": "alloc_loh",
        "induce 0": "induced",
        "induce 2": "induced",
        "compact": "induced_compacting",
    }
    with Process(workload, tmp_path, "keep 3000", "compact", "compact") as process, Beside(
        process.pid, "gctrace --stacks"
    ) as tool:
        before = process.report["collections"]
        compacted = time.monotonic()
        assert tool.next_row("gctrace.start")["method"] == "breakpoints"
        reports = {}
        spans = []

        def collect(command):
            first = process.report["collections"][0] + 1
            began = time.monotonic()
            indices = range(first, process.ask(command)["collections"][0] + 1)
            await_lines(tool, indices)
            spans.append((indices, time.monotonic() - began))
            reports[command] = (first, process.ask("report"))
            return reports[command]

        for command in [*expected, "background 0", "background 0"]:
            collect(command)
            if command == "small":
                took_a_second = time.monotonic() - compacted > 0.9
        # A background collection may be over before the program gets to run another beside it.
        for _ in range(20):
            index, report = collect("background 1")
            if report["last_background"]["index"] == index < report["collections"][0]:
                break
        result = tool.finish(interrupt=True)
        after = process.ask("report")["collections"]

    lines = by("index", result.rows("gctrace"))
    assert sorted(column("index", result.rows("gctrace"))) == list(
        range(before[0] + 1, after[0] + 1)
    )
    assert column("generation", lines.values()).count("gen2") == after[2] - before[2]
    for command, (index, report) in reports.items():
        assert lines[index]["reason"] == expected.get(command, "induced_noforce")
        check_against(lines[report["last"]["index"]], report["last"])
    # However busy the machine, a command's pauses lie between asking and reading their lines.
    for indices, seconds in spans:
        assert sum(lines[index]["pause_us"] for index in indices) <= seconds * 1e6
    for each in lines.values():
        assert each["thread"] == process.pid and 0 <= each["suspend_us"] <= each["pause_us"], str(
            each
        )

    place = "Program.cs:" if "lines" in Variant.of(workload).features else "Workload"
    index, report = reports["background 1"]
    check_against(lines[index], report["last_background"])
    assert lines[index]["background"] and not lines[index + 1]["background"]
    small, large = (lines[reports[command][0]] for command in ("small", "large"))
    assert (small["function"], large["exhausted"]) == ("Program.AllocateUntilCollection", "loh")
    # A second after its last collection, the workstation collector does not wait for the budget.
    may_be_early = (took_a_second or process.guest) and not process.report["server"]
    assert small["exhausted"] in GENERATIONS[:3] or (may_be_early and not small["exhausted"])
    # .NET 6 optimises Main at once, for its loops, and records no IL offset for its call of Obey.
    caller = "Obey" if Variant.of(workload).major == 6 else "Main"
    assert any(frame.startswith(f"Program.{caller} ({place}") for frame in small["stack"])

    summary = {(each["by"], each["key"]): each for each in result.rows("gctrace.summary")}
    pauses = sorted(column("pause_us", lines.values()))
    whole = summary["all", None]
    assert (whole["count"], whole["missed"], whole["max_us"], whole["total_us"]) == (
        len(lines),
        0,
        pauses[-1],
        sum(pauses),
    )
    assert whole["p50_us"] == pauses[(len(pauses) - 1) // 2]
    assert summary["reason", "induced_compacting"]["count"] == 1
    assert summary["function", "Program.AllocateUntilCollection"]["count"] >= 2


@pytest.mark.parametrize("form", ["aot", "coreclr"])
def test_a_pause_includes_the_time_until_coredig_saw_it(form, tmp_path):
    workload = publish("Workload", form=form)
    with Process(workload, tmp_path, "compact") as process, Beside(process.pid, "gctrace") as tool:
        tool.next_row("gctrace.start")
        tool.child.send_signal(signal.SIGSTOP)
        wait_until(lambda: status(tool.child.pid, "State") == "T", "coredig to be stopped")
        process.send("induce 0")
        wait_until(lambda: status(process.pid, "State") == "t", "the first probe")
        time.sleep(0.2)
        tool.child.send_signal(signal.SIGCONT)
        reported = process.read_report()["last"]
        lines = by("index", tool.finish(interrupt=True).rows("gctrace"))
    assert lines[reported["index"]]["pause_us"] >= reported["pause_us"] >= 200_000


def test_a_starved_trace_still_names_the_trigger(workload, tmp_path):
    """A whole collection may pass while coredig waits for a processor."""
    with Process(workload, tmp_path, "compact") as process, Beside(process.pid, "gctrace") as tool:
        tool.next_row("gctrace.start")
        os.sched_setaffinity(tool.child.pid, {min(os.sched_getaffinity(0))})
        os.setpriority(os.PRIO_PROCESS, tool.child.pid, os.getpriority(os.PRIO_PROCESS, 0) + 5)
        for _ in range(40):
            await_lines(tool, [process.ask("small")["collections"][0]])
        functions = column("function", tool.finish(interrupt=True).rows("gctrace"))
    # Now and then one of the runtime's own threads allocates first.
    assert functions.count("Program.AllocateUntilCollection") >= 38


def test_a_launched_program_is_traced_from_its_first_collection(workload):
    result = coredig("--json", "-e", "gctrace", "--run", workload, "induce 0", "induce 2")
    assert [(each["index"], each["reason"]) for each in result.rows("gctrace")] == [
        (1, "induced"),
        (2, "induced"),
    ]
    assert "exited with status 0" in result.err


def test_polling_never_stops_the_process_and_counts_what_it_missed(workload, tmp_path):
    with Process(workload, tmp_path, "keep 200", "compact") as process, Beside(
        process.pid, "gctrace --poll"
    ) as tool:
        before = process.report["collections"][0]
        tool.next_row("gctrace.start")
        report = process.ask("compact")
        line = tool.next_row("gctrace")
        assert is_free(process.pid)
        tool.child.send_signal(signal.SIGSTOP)
        wait_until(lambda: status(tool.child.pid, "State") == "T", "coredig to be stopped")
        after = process.ask("steady 10 1")["collections"][0]
        tool.child.send_signal(signal.SIGCONT)
        while tool.next_row("gctrace")["index"] < after:
            continue
        result = tool.finish(interrupt=True, statuses=(3,))
    check_against(line, report["last"])
    assert (line["pause_us"], line["reason"], line["thread"]) == (
        report["last"]["pause_us"],
        "induced_compacting",
        None,
    )
    whole = result.rows("gctrace.summary")[0]
    assert whole["missed"] >= 7 and whole["count"] + whole["missed"] == after - before


def test_without_perf_it_polls_and_says_so(tmp_path):
    launcher = compile_native("without_perf.c", tmp_path / "without_perf", "gcc")
    with Process(publish("Workload"), tmp_path) as process, Beside(
        process.pid, "gctrace --count 1", prefix=[launcher]
    ) as tool:
        assert tool.next_row("gctrace.start")["method"] == "polling"
        process.ask("induce 1")
        result = tool.finish()
    assert "polling" in result.err and column("generation", result.rows("gctrace")) == ["gen1"]


def test_the_summary_counts_the_rows_that_head_took(tmp_path):
    with Process(publish("Workload"), tmp_path, "bustle") as process:
        result = coredig("-p", process.pid, "--json", "-e", "gctrace | head 2")
    whole = result.rows("gctrace.summary")[0]
    pauses = column("pause_us", result.rows("gctrace"))
    assert (whole["count"], whole["total_us"]) == (2, sum(pauses))


def test_ctrl_z_during_a_trace(tmp_path):
    with Process(publish("Workload"), tmp_path) as process, Beside(
        process.pid, "gctrace --count 1"
    ) as tool:
        tool.next_row("gctrace.start")
        tool.child.send_signal(signal.SIGTSTP)
        wait_until(lambda: status(tool.child.pid, "State") == "T", "coredig to be suspended")
        assert not has_breakpoints(tool)
        process.ask("induce 0")
        tool.child.send_signal(signal.SIGCONT)
        wait_until(lambda: has_breakpoints(tool), "the trace to go on")
        process.ask("induce 1")
        result = tool.finish(statuses=(3,))
    assert (
        column("index", result.rows("gctrace")),
        result.rows("gctrace.summary")[0]["missed"],
    ) == ([2], 1)


@pytest.mark.any_processor
def test_counters(workload, tmp_path):
    # .NET 6 keeps no sum of its pauses.
    knows_pauses = Variant.of(workload).major > 6
    with Process(workload, tmp_path, "keep 500", "compact") as process, Beside(
        process.pid, "counters --interval 0.1"
    ) as tool:
        samples = [tool.next_row("counters")]
        before = process.report
        process.ask("keep 1000")
        after = process.ask("compact")
        finished = datetime.now(timezone.utc)
        # Samples wait in the pipe, and one from within a collection looks idle too.
        while time_of(samples[-1]) < finished:
            samples.append(tool.next_row("counters"))
        # The runtime may still end a thread, or give memory back.
        for _ in range(200):
            assert status(process.pid, "TracerPid") == "0"
            last = tool.next_row("counters")
            samples.append(last)
            resident = int(status(process.pid, "VmRSS")) * 1024
            if (
                (last["gc_percent"], last["allocation_rate"]) == (0 if knows_pauses else None, 0)
                and last["thread_count"] == int(status(process.pid, "Threads"))
                and last["resident"] == pytest.approx(resident, rel=0.1)
            ):
                break
        else:
            pytest.fail(f"no sample agrees with the idle process: {last}")
        tool.finish(interrupt=True)
    assert any(column("gc_percent", samples)) == knows_pauses
    assert [last[f"gen{number}_collections"] for number in range(3)] == after["collections"]
    assert [last["gen1_size"], last["gen2_size"]] == after["last"]["after"][1:3]
    assert last["committed"] >= last["heap_size"] >= sum(after["last"]["after"])
    allocated = after["allocated"] - before["allocated"]
    # The rate is null when the runtime's total fell, as it does on taking back unused space.
    sampled = sum(
        (later["allocation_rate"] or 0) * (time_of(later) - time_of(earlier)).total_seconds()
        for earlier, later in zip(samples, samples[1:])
    )
    assert allocated / 3 < sampled < allocated * 1.1
    assert max(column("cpu_percent", samples)) > 0


def test_a_trace_fits_120_columns(tmp_path):
    with Process(publish("Workload"), tmp_path, "bustle") as process, Terminal(
        tmp_path, "-p", process.pid, columns=120
    ) as terminal:
        lines = terminal.run("gctrace --count 3 --stacks").splitlines()
    assert max(map(len, lines)) <= 120
    assert sum("induced" in line and "Program.Bustle" in line for line in lines) == 3


def test_counters_refresh_in_place_on_a_terminal(tmp_path):
    with Process(publish("Workload"), tmp_path, "bustle") as process, Terminal(
        tmp_path, "-p", process.pid
    ) as terminal:
        screen = terminal.run("counters --interval 0.2 --count 4")
        assert terminal.child.after == "coredig (running)> "
    assert len(re.findall(r"\x1b\[\d+A", screen)) == 3
    assert re.search(r"gen0_collections +[\d,]+  ▁[▁-█]{2}█", screen)


@pytest.mark.slow
def test_ctrl_c_loses_no_collection_that_has_ended(tmp_path):
    with Process(publish("Workload", 10, "server"), tmp_path) as process:
        for _ in range(10):
            with Beside(process.pid, "gctrace") as tool:
                tool.next_row("gctrace.start")
                process.ask("steady 5 1000")
                assert len(tool.finish(interrupt=True).rows("gctrace")) == 5
