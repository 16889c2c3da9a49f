"""Managed crashes and stacks."""

import re

import pytest

from ..harness.programs import Process, Variant, require_kernel_dumps
from ..harness.tools import by, column, gdb, row, rows

CREATEDUMP_ON_CRASH = {"DOTNET_DbgEnableMiniDump": "1", "DOTNET_DbgMiniDumpType": "4"}


def crash(build, folder, command):
    require_kernel_dumps()
    with Process(build, folder) as process:
        process.send(command)
        return process.wait_for_core()


def place_pattern(variant):
    return r"Program\.cs:\d+" if "lines" in variant.features else r"App(\.exe)?"


def check_chain(dump):
    outer, inner = rows(dump, "crash")
    assert (outer["exception"], outer["message"], outer["function"], outer["thread"]) == (
        "Shop.OrderException",
        "order 7 failed",
        "Program.Checkout",
        dump.main_thread,
    )
    assert (inner["exception"], inner["message"]) == (
        "System.InvalidOperationException",
        "card declined for order 7",
    )
    assert [frame.split()[0] for frame in inner["stack"]] == [
        "Program.Charge<T>",
        "Program.Checkout",
    ]
    assert re.fullmatch(
        rf"Program\.(Main|Obey) \({place_pattern(dump.variant)}\)", outer["stack"][1]
    )
    return outer


@pytest.mark.any_processor
def test_unhandled_exception_chain(build, tmp_path):
    dump = crash(build, tmp_path, "throw")
    assert check_chain(dump)["signal"] == "SIGABRT"
    assert (
        by("thread", rows(dump, "threads"))[dump.report["pid"]]["exception"]
        == "Shop.OrderException"
    )
    assert rows(dump, "verify") == []
    if "dwarf" in dump.variant.features:
        check_lines(dump)


def check_lines(dump):
    # Where gdb gives a managed frame a line, coredig gives the same one.
    expected = re.findall(
        r"(0x[0-9a-f]+) in (?:App|S_P_CoreLib)_.* at \S*/(\w+\.cs):(\d+)", gdb(dump, "bt")
    )
    shown = by("address", rows(dump, "stack --managed"))
    assert len(expected) > 5
    for address, file, line in expected:
        frame = shown[hex(int(address, 16))]
        assert (frame["file"].rsplit("/")[-1], frame["line"]) == (file, int(line))
        assert re.fullmatch(r"(System|Program)\.[\w.<>]+", frame["function"])


@pytest.mark.any_processor
def test_dump_written_by_the_runtime_itself(build, tmp_path):
    core = tmp_path / "own.core"
    settings = {**CREATEDUMP_ON_CRASH, "DOTNET_DbgMiniDumpName": str(core)}
    if Variant.of(build).major == 6:
        settings = {name.replace("DOTNET_", "COMPlus_"): value for name, value in settings.items()}
    with Process(build, tmp_path, environment=settings) as process:
        process.send("throw")
        process.child.wait()
        check_chain(process.as_dump(core))


@pytest.mark.any_processor
def test_fail_fast(build, tmp_path):
    failure = row(crash(build, tmp_path, "failfast"), "crash")
    assert (failure["reason"], failure["message"], failure["exception"]) == (
        "FailFast",
        "the till is on fire",
        None,
    )
    assert any(frame.startswith("Program.Main") for frame in failure["stack"])


@pytest.mark.parametrize("command, function", [("null", "Program.Peek"), ("wild", "Program.Poke")])
@pytest.mark.any_processor
def test_a_stack_goes_on_past_a_hardware_fault(build, tmp_path, command, function):
    frames = rows(crash(build, tmp_path, command), "stack")
    functions = column("function", frames)
    faulted, *callers = functions[functions.index("<signal handler called>") + 1 :]
    assert faulted == function and "Program.Main" in callers and "__libc_start_main" in callers[-2]
    assert frames[-1]["module"] == "App"


def test_a_running_process_has_no_crash(app):
    assert rows(app, "crash") == []


@pytest.mark.any_runtime
def test_equal_stacks_are_merged(planted):
    threads = rows(planted, "threads")
    groups = [frame for frame in rows(planted, "stack --group") if frame["frame"] == 0]
    assert sorted(int(thread) for group in groups for thread in group["threads"].split()) == sorted(
        column("thread", threads)
    )
    work = 'function == "Planted.Work" || function == "App.work"'
    workers = row(planted, f"stack --group | where {work} | select count")
    assert workers["count"] == 4


def test_methods_are_found_by_name(planted):
    instructions = rows(planted, "disassemble Planted.Work")
    assert set(column("function", instructions)) == {"Planted.Work"}
    frames = rows(planted, 'stack --all | where function == "Planted.Work"')
    assert frames[0]["address"] in column("address", instructions)


def test_calls_name_their_methods(app):
    assert "Program.Charge<T>" in column("symbol", rows(app, "disassemble Program.Checkout"))
