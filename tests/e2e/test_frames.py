"""Frames, their variables, and the faults of a C program, against gdb and the program's source."""

import re
import signal
import subprocess

import pytest

from ..harness.processors import PROCESSORS
from ..harness.programs import ROOT, compile_native, crash_native
from ..harness.tools import by, column, coredig, failure, gdb, row, rows

SOURCE = (ROOT / "tests/programs/native/locals.c").read_text().splitlines()
FAULT_LINE = next(number for number, line in enumerate(SOURCE, 1) if "// the fault" in line)
FUNCTIONS = ["store", "innermost", "overwritten", "outermost", "main"]
BUILDS = [
    ("gcc", "-O0"),
    ("gcc", "-O2"),
    ("gcc", "-O2", "-gdwarf-4"),
    ("clang", "-O0"),
    ("clang", "-O2"),
]
BUILDS_FOR_ARM64 = [
    pytest.param("arm64", ("gcc", "-O2", "-mbranch-protection=standard"), marks=pytest.mark.slow),
    pytest.param("arm64_bookworm", ("gcc", "-O0"), marks=pytest.mark.exhaustive),
    pytest.param("arm64_16k", ("clang", "-O2"), marks=pytest.mark.exhaustive),
]


@pytest.fixture(scope="module")
def plain(shared_folder):
    return compile_native("locals.c", shared_folder() / "locals", "gcc")


@pytest.fixture(scope="module", params=PROCESSORS[:2])
def anywhere(request, shared_folder):
    output = shared_folder() / "locals"
    return compile_native("locals.c", output, "gcc", processor=request.param), request.param


@pytest.fixture(scope="module")
def crashed(plain, shared_folder):
    return crash_native(plain, shared_folder())


def normalised(value):
    """Without what only one of the two adds: a character beside its number, a string's address."""
    value = re.sub(r"<optimized out>|<synthetic pointer>|unknown", "gone", value or "unknown")
    value = re.sub(r"(\d+) '.*?'", r"\1", value)
    return re.sub(r'0x[0-9a-f]+ (".*")', r"\1", value).replace("[", "{").replace("]", "}")


@pytest.mark.parametrize(
    "processor, compiler",
    [*(("", each) for each in BUILDS), *BUILDS_FOR_ARM64],
    ids=lambda each: each or "host" if isinstance(each, str) else " ".join(each),
)
def test_locals_agree_with_gdb(processor, compiler, tmp_path):
    program = compile_native("locals.c", tmp_path / "locals", *compiler, processor=processor)
    dump = crash_native(program, tmp_path, processor=processor)
    assert column("function", rows(dump, "stack 5")) == FUNCTIONS
    compared = []
    for number in range(len(FUNCTIONS)):
        text = gdb(dump, f"frame {number}", "echo :\\n", "info args", "info locals")
        theirs = re.findall(r"^(\w+) = (.*)$", text.split("\n:\n")[1], re.M)
        ours = coredig(dump, "--json", "-e", f"frame {number}; locals").rows("locals")
        assert sorted((each["name"], normalised(each["value"])) for each in ours) == sorted(
            (name, normalised(value)) for name, value in theirs
        )
        compared += ours
    assert sum(each["value"] is not None for each in compared) > 12
    assert any(column("optimised_out", compared)) == ("-O2" in compiler)


def test_expressions_see_the_selected_frame(crashed):
    assert row(crashed, "print doubled + value")["number"] == 21
    values = coredig(
        crashed,
        "--json",
        "-e",
        "up; print count; print span.end; frame 3; print kept.end; down; print samples[1]",
    ).rows("print")
    assert column("number", values) == [7, -4, 110, 12]
    assert "doubled" in failure(crashed, "-e", "frame 2; print doubled")
    assert "only" in failure(crashed, "-e", "frame 99")
    names = coredig(crashed, "--json", "-e", "frame 3; info args").rows("locals")
    assert column("name", names) == ["seed", "label"]


def test_registers_are_the_selected_frames(crashed):
    expected = re.search(r"= (0x\w+)", gdb(crashed, "frame 3", "print/x $rsp"))[1]
    shown = by("name", coredig(crashed, "--json", "-e", "frame 3; registers").rows("registers"))
    assert shown["rsp"]["value"] == expected and "rax" not in shown


def test_source_lines(crashed, tmp_path):
    assert row(crashed, "frame")["text"] == SOURCE[FAULT_LINE - 1]
    assert f"> {FAULT_LINE:4}  {SOURCE[FAULT_LINE - 1]}" in coredig(crashed, "-e", "frame").out
    moved = compile_native("locals.c", tmp_path / "moved", "gcc", f"-ffile-prefix-map={ROOT}=/gone")
    dump = crash_native(moved, tmp_path)
    assert row(dump, "frame")["text"] is None
    folder = ROOT / "tests/programs/native"
    assert row(dump, "frame", "--debug-dir", folder)["text"] == SOURCE[FAULT_LINE - 1]


@pytest.mark.parametrize(
    "how, reason, name, code, lies_in, function",
    [
        ("null", "signal", "SIGSEGV", "SEGV_MAPERR", "null", "store"),
        ("handled", "signal", "SIGSEGV", None, "null", "store"),
        ("protected", "signal", "SIGSEGV", "SEGV_ACCERR", "protected", "store"),
        ("truncated", "signal", "SIGBUS", "BUS_ADRERR", "past the end of a file", "store"),
        ("data", "signal", "SIGSEGV", "SEGV_ACCERR", "not executable", "sink"),
        ("divide", "signal", "SIGFPE", "FPE_INTDIV", None, "main"),
        ("recurse", "stack overflow", "SIGSEGV", "SEGV_MAPERR", "guard page", "descend"),
    ],
)
def test_faults_are_told_apart(anywhere, tmp_path, how, reason, name, code, lies_in, function):
    program, processor = anywhere
    dump = crash_native(program, tmp_path, how, processor=processor)
    crash = row(dump, "crash")
    is_arm64 = row(dump, "info")["architecture"] == "arm64"
    if how == "divide" and is_arm64:
        # That processor divides by zero without a fault, so the program goes on to its usual one.
        reason, name, code, lies_in, function = "signal", "SIGSEGV", "SEGV_MAPERR", "null", "store"
    keys = ("reason", "signal", "code", "lies_in", "function")
    assert tuple(crash[key] for key in keys) == (reason, name, code, lies_in, function)
    assert any(frame.startswith("main (") for frame in crash["stack"])
    if lies_in == "null":
        assert (crash["fault_address"], crash["line"]) == ("0x40", FAULT_LINE)
        instruction, registers = (
            (r"str w\d+, \[x\d+\]", r"x\d+ = 0xe, x\d+ = 0x40")
            if is_arm64
            else (r"mov dword ptr \[(r\w+)\], e\w+", r"r\w+ = 0x40, r\w+ = 0xe")
        )
        assert re.fullmatch(instruction, crash["instruction"])
        assert re.fullmatch(registers, crash["registers"])
    if how == "recurse":
        assert len(crash["stack"]) < 10
        assert re.search(r"that frame [\d,]{6,} times", "".join(crash["stack"]))


def test_frames_without_symbols_have_offsets_and_fold(plain, tmp_path):
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, plain], check=True)
    dump = crash_native(stripped, tmp_path)
    lines = row(dump, "crash")["stack"]
    offset = re.fullmatch(r"stripped\+(0x[0-9a-f]+)", lines[0])[1]
    named = subprocess.check_output(["addr2line", "-f", "-e", plain, offset], text=True)
    assert named.split()[0] == FUNCTIONS[0]
    # The first function is inlined in the second.
    assert lines[1] == f"... ({len(FUNCTIONS[2:])} more frames in stripped)"


def test_continue_stops_before_the_process_dies(plain, tmp_path):
    commands = f"continue; crash; print doubled; snapshot {tmp_path}/core; continue"
    result = coredig("--json", "-e", commands, "--run", plain, cwd=tmp_path)
    stop, end = result.rows("continue")
    assert (stop["event"], stop["function"], end["event"]) == ("crash", "store", "exit")
    assert signal.SIGSEGV.name in end["value"] and result.rows("print")[0]["number"] == 14
    assert rows(tmp_path / "core", "crash") == result.rows("crash")


def test_a_breakpoint_sees_locals(plain, tmp_path):
    commands = f"break {FUNCTIONS[2]} --log calls; continue --count 1"
    result = coredig("--json", "-e", commands, "--run", plain, cwd=tmp_path)
    assert "calls = 9" in column("value", result.rows("continue"))


def test_threads_unwind_from_inside_clone_without_symbols(tmp_path):
    """glibc has no unwind rules there. Both the parent and the child come to gdb's breakpoint."""
    ticker = compile_native("ticker.c", tmp_path / "ticker", "gcc", "-static")
    code = subprocess.check_output(["objdump", "--disassemble=__clone3", ticker], text=True)
    after_call = re.search(r"syscall\s+(\w+):", code)[1]
    subprocess.run(["strip", "--keep-symbol=main", ticker], check=True)
    steps = [f"break *0x{after_call}", "run", "gcore first", "continue", "gcore second"]
    subprocess.run(
        ["gdb", "-batch", "-nx", *(f"-ex={step}" for step in steps), ticker],
        input=b"threads 1\n",
        cwd=tmp_path,
        capture_output=True,
    )
    stacks = [rows(tmp_path / name, "stack") for name in ("first", "second")]
    child, parent = sorted(stacks, key=len)
    assert column("address", child) == [parent[0]["address"]] == [f"0x{after_call}"]
    assert "main" in column("function", parent)
