"""What is particular to CoreCLR on Windows, against the programs' reports and ClrMD.

The tests that hold on any system take these dumps as `planted`, or list a variant of their own."""

import shutil

import pytest

from ..harness import windows
from ..harness.diagnosis import check_first
from ..harness.programs import TIMEOUT, Process, Variant, publish
from ..harness.reference import EVERY_HEAP_IN_USE, check_against_clrmd
from ..harness.tools import by, column, row, rows
from ..harness.trouble import over
from .test_crash import check_chain
from .test_windows_nativeaot import crash

pytestmark = pytest.mark.exhaustive

BUILDS = [
    Variant(8, "server", "windows_coreclr"),
    Variant(9, "workstation", "windows_coreclr"),
    Variant(10, "workstation", "windows_coreclr"),
]
# The runtime has dispatched exceptions in managed code since .NET 9.
CRASHING = BUILDS[::2]


@over(*BUILDS)
def test_objects_roots_and_frames_are_clrmds(program, tmp_path):
    with Process(publish("App", *program), tmp_path, environment=EVERY_HEAP_IN_USE) as process:
        dump = process.dump("full")
    assert check_against_clrmd(dump) == set()
    threads = rows(dump, "threads")
    assert [each["name"] for each in threads if each["role"] == "finalizer"] == [".NET Finalizer"]
    modules = rows(dump, "modules")
    assert len(set(column("address", modules))) == len(modules)
    assert by("module", modules)["App.dll"]["debug_file"].endswith("App.pdb")


def check_unhandled(dump):
    check_chain(dump)
    check_first(dump, "crash", "Shop.OrderException", "Program.Checkout", severity="critical")


def check_fail_fast(dump):
    failure = row(dump, "crash")
    assert (failure["reason"], failure["message"]) == ("FailFast", "the till is on fire")
    assert failure["function"] == "Program.Obey"


CHECKS = {"throw": check_unhandled, "failfast": check_fail_fast}


@over(*CRASHING)
@pytest.mark.parametrize("command", CHECKS)
def test_a_crash_that_windows_reports(program, tmp_path, command):
    CHECKS[command](crash(program, tmp_path, command))


@pytest.mark.parametrize("program, command", zip(CRASHING, ("failfast", "throw")), ids=["8", "10"])
def test_a_crash_that_createdump_writes(program, tmp_path, command):
    settings = {
        "DOTNET_DbgEnableMiniDump": "1",
        "DOTNET_DbgMiniDumpType": "4",
        "DOTNET_DbgMiniDumpName": windows.windows_path(tmp_path / "dump"),
        "WINEDLLOVERRIDES": f"{windows.UNUSED};dbgcore=n;dbghelp=n,b",
    }
    # createdump takes Microsoft's writer only from its own folder, and wine's takes minutes.
    executable = publish("App", *program)
    folder = tmp_path / executable.parts[-3] / executable.parts[-2]
    shutil.copytree(executable.parent, folder)
    for name in ("dbghelp.dll", "dbgcore.dll"):
        shutil.copy(windows.tool(name), folder)
    with Process(folder / executable.name, tmp_path, environment=settings) as process:
        process.send(command)
        process.child.wait(4 * TIMEOUT)
        dump = process.as_dump(tmp_path / "dump")
    CHECKS[command](dump)


@over(*CRASHING)
@pytest.mark.parametrize(
    "command, function, exception, access",
    [
        ("null", "Program.Peek", "System.NullReferenceException", "read"),
        ("wild", "Program.Poke", "System.AccessViolationException", "write"),
    ],
)
def test_a_hardware_fault(program, tmp_path, command, function, exception, access):
    failure = row(crash(program, tmp_path, command), "crash")
    assert (failure["function"], failure["exception"]) == (function, exception)
    assert (failure["signal"], failure["code"]) == ("STATUS_ACCESS_VIOLATION", access)
