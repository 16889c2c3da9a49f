"""What is particular to Native AOT on Windows, against the programs' reports and their PDBs.

The tests that hold on any system take these dumps as `planted`, or list a variant of their own."""

import re

import pytest

from ..harness.diagnosis import check_first
from ..harness.ilc import dump_compiler
from ..harness.programs import Process, Variant, publish, with_debug_file
from ..harness.tools import by, column, coredig, row, rows
from ..harness.trouble import WINDOWS, over, start
from .test_collector import check_against_report
from .test_crash import check_chain

pytestmark = pytest.mark.exhaustive

CRASHING = [
    Variant(10, "workstation", "windows_aot"),
    Variant(9, "server", "windows_stripped"),
    Variant(8, "workstation", "windows_stripped"),
]
WITHOUT_SYMBOLS = [
    Variant(8, "workstation", "windows_stripped"),
    Variant(9, "server", "windows_stripped"),
    Variant(10, "server", "windows_stripped"),
]


def crash(program, folder, command):
    with Process(publish("App", *program), folder) as process:
        process.send(command)
        return process.wait_for_core()


@over(*CRASHING)
def test_an_unhandled_exception(program, tmp_path):
    dump = crash(program, tmp_path, "throw")
    check_chain(dump)
    main = by("thread", rows(dump, "threads"))[dump.main_thread]
    assert main["exception"] == "Shop.OrderException"
    assert rows(dump, "verify") == []
    check_first(dump, "crash", "Shop.OrderException", "Program.Checkout", severity="critical")


@over(*CRASHING)
def test_fail_fast(program, tmp_path):
    failure = row(crash(program, tmp_path, "failfast"), "crash")
    assert (failure["reason"], failure["message"], failure["exception"]) == (
        "FailFast",
        "the till is on fire",
        None,
    )
    assert any(frame.startswith("Program.Main") for frame in failure["stack"])


@over(*CRASHING)
@pytest.mark.parametrize("command, function", [("null", "Program.Peek"), ("wild", "Program.Poke")])
def test_a_stack_goes_on_past_a_hardware_fault(program, tmp_path, command, function):
    dump = crash(program, tmp_path, command)
    functions = column("function", rows(dump, "stack"))
    assert "Program.Main" in functions[functions.index(function) :]
    assert functions[-1].endswith("RtlUserThreadStart")
    assert rows(dump, "crash")[0]["function"] == function


@over(*WITHOUT_SYMBOLS, Variant(9, "workstation", "windows_coreclr"))
def test_the_heaps_limit_is_told_from_the_physical_memory(program, tmp_path):
    limit = 200 << 20
    environment = {"DOTNET_PROCESSOR_COUNT": "7", "DOTNET_GCHeapHardLimit": f"{limit:x}"}
    with Process(publish("App", *program), tmp_path, environment=environment) as process:
        dump = process.dump("full")
    assert (dump.report["cpu_count"], dump.report["available_memory"]) == (7, limit)
    check_against_report(dump)
    assert row(dump, "machine")["physical_memory"] > limit


@over(*WITHOUT_SYMBOLS)
def test_what_is_known_without_the_pdb_is_what_the_pdb_says(program, tmp_path):
    with Process(publish("App", *program), tmp_path) as process:
        dump = process.dump("full")
    folder = with_debug_file(dump.executable).parent

    def both(command, key):
        return by(key, rows(dump, command)), by(key, rows(dump, command, "--debug-dir", folder))

    bare, named = both("layout", "name")
    derived = [name for name, each in bare.items() if each["source"] in ("disassembly", "search")]
    assert sum(named[name]["source"] in ("symbols", "pdb") for name in derived) >= 9
    # With symbols, the runtime's own flag stands for the collector's.
    del bare["GCHeap::GcInProgress"]
    known = {name: each["number"] for name, each in bare.items() if each["source"]}
    assert known == {name: named[name]["number"] for name in known}

    bare, named = both("settings", "name")
    assert len(bare) > 30 and bare.items() <= named.items()
    bare, named = both("histogram --live", "type")
    assert bare == named
    bare, named = both("stack --all --managed", "address")
    known = {address: each["function"] for address, each in bare.items() if each["function"]}
    assert bare.keys() == named.keys() and {"Program.Main", "Planted.Work"} <= set(known.values())
    assert known == {address: named[address]["function"] for address in known}


@over(*WINDOWS)
def test_tasks_on_the_systems_pool(program, tmp_path):
    with start(program, tmp_path) as process:
        process.ask("await")
        result = coredig(process.dump("full"), "--json", "-e", "tasks")
    waiting = [(each["function"], each["count"]) for each in result.rows("tasks") if each["async"]]
    names = ("Fetch", "Handle", "Serve", "Pause", "Poll")
    assert waiting == [(f"Hangs.{name}", count) for name, count in zip(names, (5, 5, 5, 1, 1))]
    (pool,) = result.rows("tasks.pool")
    assert (pool["workers"], pool["busy"], pool["queued"], pool["starved"]) == (None, 0, 0, False)


def test_microsofts_own_compiler(tmp_path):
    """Microsoft's linker made this program, with the server collector."""
    dump = dump_compiler(tmp_path)
    assert rows(dump, "verify") == []
    info = row(dump, "info")
    assert info["version"].startswith("8.0.")
    assert (info["collector"], info["lacks"]) == ("server", None)
    names = column("type", rows(dump, "histogram"))
    assert len(names) > 100 and "ILCompiler.ILCompilerRootCommand" in names
    # A name that the metadata lacks would be the compiler's mangled one.
    assert not [name for name in names if not name or re.match(r"0x|S_P_|ilc_", name)]
    assert "ILCompiler.Program..ctor" in column("function", rows(dump, "stack --all --managed"))
    assert any(each["exact"] for each in rows(dump, "roots --kind stack"))
