"""Native faults and fatal errors beneath each runtime, dumped and live."""

import re

import pytest

from ..harness.diagnosis import check_first
from ..harness.guest import GUEST_TIMEOUT
from ..harness.live import Beside
from ..harness.programs import ROOT, TIMEOUT, require_kernel_dumps
from ..harness.tools import by, column, coredig, row, rows
from ..harness.trouble import DOTNET, GUESTS, JAVA, MUSL, QUICK, over, start
from .test_crash import CREATEDUMP_ON_CRASH

SOURCE = (ROOT / "tests/programs/native/codec.c").read_text().splitlines()
FAULT_LINE = next(number for number, line in enumerate(SOURCE, 1) if "// the fault" in line)


def crash(program, folder, command, dumper="kernel", **environment):
    require_kernel_dumps()
    core = folder / "own.core"
    if dumper == "own":
        environment.update(CREATEDUMP_ON_CRASH, DOTNET_DbgMiniDumpName=str(core))
    with start(program, folder, **environment) as process:
        process.send(command)
        process.child.wait(GUEST_TIMEOUT if process.guest else TIMEOUT)
        return process.as_dump(core) if dumper == "own" else process.wait_for_core()


def check_fault(found, program, how):
    assert (found["signal"], found["function"], found["line"], found["module"]) == (
        "SIGSEGV",
        "put_sample",
        FAULT_LINE,
        "libcodec.so",
    )
    assert found["arguments"].startswith(f"output = {found['fault_address']}")
    assert found["arguments"].endswith(", sample = 7")
    address, lies_in = {
        "null": ("0x18", "null"),
        "wild": ("0x12345678000", "unmapped"),
        "constant": (found["fault_address"], "read-only"),
    }[how]
    assert (found["fault_address"], found["lies_in"]) == (address, lies_in)
    functions = [frame.split()[0] for frame in found["stack"]]
    caller = "Trouble.obey" if program.runtime == "hotspot" else "Program.Encode"
    assert functions[:2] == ["put_sample", f"codec_{how}"] and caller in functions[2:6]


@over(*DOTNET, *GUESTS, *MUSL, *JAVA)
@pytest.mark.parametrize("how, dumper", [("null", "kernel"), ("constant", "own")])
def test_a_fault_in_a_library(program, tmp_path, how, dumper):
    # The JVM's own way is the kernel's.
    dumper = "kernel" if program.runtime == "hotspot" else dumper
    dump = crash(program, tmp_path, f"native {how}", dumper)
    check_fault(row(dump, "crash"), program, how)
    check_first(dump, "crash", "SIGSEGV", "put_sample", severity="critical")
    assert row(dump, "frame")["function"] == "put_sample"
    assert by("name", rows(dump, "locals"))["sample"]["number"] == 7
    assert {"Order", "Trouble$Order"} & set(column("type", rows(dump, "stackobjects")))


@over(DOTNET[1], QUICK, JAVA[0])
@pytest.mark.parametrize("how, message", [("assert", "sample < 0"), ("free", "double free")])
def test_an_abort_has_glibcs_message(program, tmp_path, how, message):
    dump = crash(program, tmp_path, f"native {how}")
    check_first(dump, "crash", "abort", f"codec_{how}")
    found = row(dump, "crash")
    assert (found["reason"], found["signal"], found["function"], found["arguments"]) == (
        "abort",
        "SIGABRT",
        f"codec_{how}",
        "sample = 7",
    )
    assert message in found["message"]


@over(*MUSL)
def test_stacks_go_through_musls_abort(program, tmp_path):
    found = row(crash(program, tmp_path, "native assert"), "crash")
    assert (found["reason"], found["function"]) == ("abort", "codec_assert")


@over(*MUSL)
def test_an_unhandled_exception_on_musl(program, tmp_path):
    dump = crash(program, tmp_path, "throw")
    found = row(dump, "crash")
    assert (found["reason"], found["message"]) == ("unhandled exception", "no stock")
    assert "memset" not in column("function", rows(dump, "stack --all"))
    assert rows(dump, "verify") == []


@over(*DOTNET, *GUESTS, *MUSL)
def test_a_stack_overflow_is_folded(program, tmp_path):
    dump = crash(program, tmp_path, "recurse")
    found = row(dump, "crash")
    assert found["reason"] == "stack overflow" and len(found["stack"]) < 20
    check_first(dump, "crash", "stack overflow", "Program.P")
    assert {frame.split()[0] for frame in found["stack"][:2]} == {"Program.Ping", "Program.Pong"}
    assert re.search(r"those 2 frames \d,\d{3} times", "".join(found["stack"]))
    for command in ("stack", "stack --all", "stack --group"):
        text = coredig(dump, "-e", command).out
        assert text.count("Program.Ping") < 5 and "times in all" in text
    page = tmp_path / "report.html"
    coredig(dump, "-e", f"report {page}")
    assert 0 < page.read_text().count("Program.Ping") < 20


@over(*DOTNET, *GUESTS, *MUSL)
def test_out_of_memory_has_the_collectors_record(program, tmp_path):
    # The limit is in hexadecimal, which Native AOT takes only without a prefix.
    dump = crash(program, tmp_path, "hoard", DOTNET_GCHeapHardLimit="4000000")
    holder = "Program.Hoard" if "names" in program.features else "(static at"
    check_first(dump, "out_of_memory", "2.9 MiB", "limit of 64.0 MiB", holder, "System.Byte[]")
    found = row(dump, "crash")
    assert (found["reason"], found["exception"]) == ("out of memory", "System.OutOfMemoryException")
    assert 3_000_000 < found["requested"] < 3_000_100
    # The server collector records either of two reasons, from run to run.
    reasons = "limit|freed too little" if program.collector == "server" else "limit"
    assert re.search(reasons, found["detail"])
    assert found["function"] == "Program.Obey"


@over(*DOTNET[1:3], QUICK, *MUSL)
def test_fail_fast_names_who_asked(program, tmp_path):
    dump = crash(program, tmp_path, "failfast")
    first = check_first(dump, "crash", "FailFast", "Program.Obey")
    assert "on fire" not in first["summary"]
    found = row(dump, "crash")
    assert (found["reason"], found["function"]) == ("FailFast", "Program.Obey")


def stop_at(program, folder, command):
    """The rows of `continue`, and of `crash` once that has stopped."""
    with start(program, folder) as process:
        with Beside(process.pid, "continue", "crash", "histogram | count") as tool:
            tool.wait_until_continued()
            process.ask("stumble")
            process.send(command)
            result = tool.finish()
        assert process.child.wait(TIMEOUT) < 0
    assert column("event", result.rows("continue")) == ["crash"]
    assert result.rows("count")[0]["count"] > 10
    return result.rows("crash")[0]


@over(*DOTNET, *MUSL, *JAVA)
def test_continue_passes_routine_signals_and_stops_at_a_fault(program, tmp_path):
    check_fault(stop_at(program, tmp_path, "native wild"), program, "wild")


@over(*DOTNET, *MUSL)
def test_continue_stops_at_an_unhandled_exception(program, tmp_path):
    found = stop_at(program, tmp_path, "throw")
    assert (found["reason"], found["message"]) == ("unhandled exception", "no stock")


@over(DOTNET[1], QUICK, *GUESTS)
def test_managed_frames_have_locals_or_say_why_not(program, tmp_path):
    dump = crash(program, tmp_path, "native null")
    (frame,) = rows(dump, 'stack | where function == "Program.Encode"')
    has_names = "names" in program.features
    result = coredig(dump, "-e", f"frame {frame['frame']}; locals", status=0 if has_names else 1)
    assert "order" in result.out if has_names else "stackobjects" in result.err
