"""Real crashes of a native program under wine, as Microsoft's writer dumps them."""

import subprocess

import pytest

from ..harness import windows
from ..harness.cache import ROOT, ask_script
from ..harness.programs import Process
from ..harness.sources import exhaustive
from ..harness.tools import coredig, row

pytestmark = pytest.mark.slow

# Each way has its exception, its kind of access, what is at its address, and the function to blame.
WAYS = {
    "null": ("STATUS_ACCESS_VIOLATION", "write", "null", "store"),
    "constant": ("STATUS_ACCESS_VIOLATION", "write", "read-only", "store"),
    "divide": ("STATUS_INTEGER_DIVIDE_BY_ZERO", None, None, "divide"),
    "throw": ("CPP_EXCEPTION", None, None, "sell"),
}


# The tools' names may end in their version.
BUILD = """
source "$1/scripts/dev/common.sh"
clang --target=x86_64-pc-windows-msvc -g -gcodeview -ffreestanding -fno-stack-protector \\
    -fasynchronous-unwind-tables -c "$1/tests/programs/native/windows_fault.cpp" -o fault.obj
printf 'LIBRARY ucrtbase.dll\\nEXPORTS\\n_CxxThrowException\\n' >throw.def
"$(find_program llvm-dlltool)" -m i386:x86-64 -d throw.def -l throw.lib
"$(find_program lld-link)" "/libpath:$2" /nodefaultlib /debug /entry:start /subsystem:console \\
    fault.obj {kernel32,ucrt,formatting,throw}.lib /out:fault.exe
"""


@pytest.fixture(scope="module")
def program(shared_folder):
    folder = shared_folder()
    libraries = ask_script("windows-kit", "libraries")
    subprocess.run(["bash", "-ec", BUILD, "build", ROOT, libraries], cwd=folder, check=True)
    return folder / "fault.exe"


def dump_with_exception(process, kind):
    core, report = process.folder.parent / kind, process.report
    words = [report["pid"], windows.DUMP_TYPES[kind], report["thread"], report["pointers"]]
    windows.run(windows.tool("write_dump.exe"), windows.windows_path(core), *words)
    return process.as_dump(core)


def check_crash(dump, way, *options):
    (crash,) = coredig(dump, "--json", "-e", "crash", *options, status=(0, 3)).rows("crash")
    name, access, lies_in, function = WAYS[way]
    assert (crash["signal"], crash["code"], crash["function"]) == (name, access, function)
    assert crash["reason"] == "signal"
    assert crash["thread"] == dump.report["thread"]
    assert f"({dump.report['code']:#x})" in crash["message"]
    assert crash["lies_in"] == lies_in
    if way == "constant":
        assert int(crash["fault_address"], 16) == dump.report["constant"]
    if way == "throw":
        assert "of type shop::out_of_stock" in crash["message"]
    assert crash["stack"][1].startswith("work (windows_fault.cpp:")


@pytest.mark.parametrize("way", ["null", "throw", *exhaustive("constant", "divide")])
def test_a_crash_whether_or_not_the_dump_records_it(program, tmp_path, way):
    """createdump records none, and neither does Task Manager."""
    with Process(program, tmp_path, way) as process:
        dumps = [dump_with_exception(process, "full"), process.dump("full")]
    for dump in dumps:
        check_crash(dump, way)


def test_a_small_dump_takes_code_from_the_programs_file(program, tmp_path):
    with Process(program, tmp_path, "null") as process:
        dump = dump_with_exception(process, "mini")
    check_crash(dump, "null", "--debug-dir", program.parent)
    assert row(dump, "print constant", "--debug-dir", program.parent)["value"] == "7"
    assert any("take a full dump" in line for line in row(dump, "info")["lacks"])
