"""Plain C and C++ cores, against gdb and the programs' source."""

import re
import shutil
import subprocess

import pytest

from ..harness.processors import PROCESSORS
from ..harness.programs import ROOT, compile_native, crash_native
from ..harness.tools import by, column, coredig, failure, gdb, gdb_numbers, gdb_values, row, rows


def line_of(source, comment):
    lines = (ROOT / "tests/programs/native" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


@pytest.fixture(
    scope="module",
    params=[
        "g++ -O2 -gdwarf-5",
        "g++ -O0 -gdwarf-3 -no-pie",
        "clang++ -O2 -gdwarf-5",
        "clang++ -O0 -gdwarf-4",
        pytest.param("arm64: g++ -O2 -mbranch-protection=standard", marks=pytest.mark.slow),
        pytest.param("arm64_16k: clang++ -O0 -no-pie", marks=pytest.mark.exhaustive),
    ],
)
def shapes(request, shared_folder):
    folder = shared_folder()
    guest, _, command = request.param.rpartition(": ")
    program = compile_native("shapes.cpp", folder / "shapes", *command.split(), processor=guest)
    return crash_native(program, folder, processor=guest)


@pytest.fixture(scope="module", params=PROCESSORS)
def fault(request, shared_folder):
    folder = shared_folder()
    program = compile_native("fault.c", folder / "fault", "gcc", "-O1", processor=request.param)
    return crash_native(program, folder, processor=request.param)


def test_members(shapes):
    members = by("field", rows(shapes, "type geometry::square"))
    numbers = [
        "closed",
        "tilt",
        "wide",
        "serial",
        "references",
        "instances",
        "radius_bits",
        "colour",
    ]
    assert [members[name]["number"] for name in numbers] == gdb_numbers(
        shapes, *(f"geometry::square.{name}" for name in numbers)
    )
    placed = ["name", "serial", "references", "colour", "corners", "radius", "label", "next"]
    assert [members[name]["offset"] for name in placed] == gdb_numbers(
        shapes,
        *(f"(char *)&geometry::square.{name} - (char *)&geometry::square" for name in placed),
    )
    assert members["name"]["value"].endswith(' "unit square"')
    assert members["next"]["value"].endswith(" <geometry::square>")
    assert members["on_change"]["type"] == "void (*)(int)"
    assert members["tilt"]["bits"] == "1:5"
    assert {
        name: members[name]["value"] for name in ("colour", "corners", "radius", "label", "area")
    } == {
        "colour": "invisible",
        "corners": "{coordinates = {{1, 2}, {3, 4}}}",
        "radius": "1.5",
        "label": '"sq"',
        "area": "0.1",
    }


@pytest.mark.parametrize(
    "expression",
    [
        "geometry::square.next->next->corners.coordinates[1][0] * 10 + geometry::square.tilt",
        "sizeof(geometry::Shape) + sizeof(geometry::square.corners)",
        "geometry::square.next->references + geometry::Counted::instances",
        "*(unsigned char *)&geometry::square.area",
        "&geometry::square.corners.coordinates[1][1] - &geometry::square.corners.coordinates[0][0]",
        "geometry::square.colour == geometry::Colour::invisible ? (short)70000 : 2",
        "((geometry::Points<unsigned long, 2> *)&geometry::square.corners)->coordinates[0][1]",
    ],
)
def test_expressions(shapes, expression):
    # gdb finds these names only in quotes.
    quoted = re.sub(r"geometry::(Counted::\w+|Colour::\w+|Points<.*?>)", r"'\g<0>'", expression)
    assert [row(shapes, f"print (long)({expression})")["number"]] == gdb_numbers(shapes, quoted)


def test_inlined_and_signal_frames(shapes):
    frames = rows(shapes, "stack")
    names = column("function", frames)
    first = names.index("<signal handler called>")
    assert names[first - 1 : first + 4] == [
        "give_up",
        names[first],
        "geometry::poke",
        "geometry::draw",
        "main",
    ]
    poke, draw = frames[first + 1 : first + 3]
    assert (poke["inlined"], poke["line"]) == (True, line_of("shapes.cpp", "// the fault"))
    assert (draw["inlined"], draw["line"]) == (False, line_of("shapes.cpp", "// the inlined call"))
    assert names[-1] == "_start"


def test_a_native_fault(fault):
    crash = row(fault, "crash")
    assert (crash["signal"], crash["fault_address"], crash["function"], crash["exception"]) == (
        "SIGSEGV",
        "0x1230",
        "store",
        None,
    )
    assert crash["stack"][0] == f"store (fault.c:{line_of('fault.c', '// the fault')})"
    assert row(fault, "info")["runtime"] == "native"
    assert row(fault, "machine")["physical_memory"] is None
    assert "no runtime that coredig knows" in failure(fault, "-e", "histogram")


def test_a_call_through_null(fault, tmp_path):
    dump = crash_native(fault.executable, tmp_path, "call", processor=fault.processor)
    assert [(frame["function"]) for frame in rows(dump, "stack 2")] == [None, "main"]


def test_threads_and_registers(fault):
    threads = rows(fault, "threads")
    assert sorted(column("thread", threads)) == sorted(
        map(int, re.findall(r"LWP (\d+)", gdb(fault, "info threads")))
    )
    assert column("signal", threads) == ["SIGSEGV", None, None, None]
    assert row(fault, 'stack --group | where function == "work"')["count"] == 3
    registers = by("name", rows(fault, "registers"))
    names = [name for name in registers if name not in ("orig_rax", "eflags", "pstate")]
    assert [registers[name]["number"] for name in names] == [
        number % 2**64 for number in gdb_numbers(fault, *(f"${name}" for name in names))
    ]
    worker = threads[2]["thread"]
    assert rows(fault, f"thread {worker}; stack 1")[-1]["thread"] == worker


def test_disassembly(fault):
    expected = re.findall(
        r"(0x[0-9a-f]+) <\+\d+>:\t([\w.]+)",
        gdb(fault, "set disassembly-flavor intel", "disassemble main"),
    )
    shown = rows(fault, "disassemble main")
    # Capstone 4 does not use this alias of arm64's.
    mnemonics = [each["instruction"].split()[0].replace("movz", "mov") for each in shown]
    assert list(zip(column("address", shown), mnemonics)) == [
        (hex(int(address, 16)), mnemonic) for address, mnemonic in expected
    ]
    named = set(column("symbol", shown))
    assert {"store", "first", "work"} <= named and not any("$" in str(name) for name in named)


def test_stacks_agree_with_gdb(fault):
    text = gdb(fault, "set backtrace past-main", "thread apply all frame apply all -q print/x $pc")
    expected = re.findall(r"= (0x\w+)", text)
    assert sorted(column("address", rows(fault, "stack --all"))) == sorted(expected)


def test_what_lies_between_a_modules_segments_is_not_its_own(fault):
    vdso = re.search(r"AT_SYSINFO_EHDR .* (0x\w+)", gdb(fault, "info auxv"))[1]
    assert row(fault, f"whatis {vdso}")["module"] == "[vdso]"
    (loader,) = rows(fault, 'modules | where matches(module, "ld-*")')
    own = rows(fault, f'maps | where path == "{loader["path"]}"')
    assert row(fault, f"whatis {own[-1]['address']}")["module"] == loader["module"]
    counted = row(fault, f'rss --parts | where part == "{loader["path"]}"')
    zeroed = int(loader["address"], 16) + loader["size"] - int(own[-1]["end"], 16)
    assert counted["committed"] == sum(column("size", own)) + zeroed


def test_read_only_pages_come_from_the_executable(fault):
    address = int(row(fault, "symbols fault!greeting")["address"], 16)
    home = row(fault, f"maps | where address <= {address} && {address} < end")
    # On arm64 so small a program has its constants in its first page, which a core has.
    assert home["present"] == 0 or home["offset"] == 0
    assert [row(fault, "print greeting")["value"]] == gdb_values(fault, "greeting")
    assert row(fault, "print first.next->id")["number"] == 2


def test_missing_memory_is_an_error_with_its_address(fault):
    (error,) = coredig(fault, "--json", "-e", "print *(job *)0x1230", status=1).rows()
    assert (error["code"], error["address"]) == ("missing_memory", "0x1230")


@pytest.fixture
def stripped(tmp_path):
    """A crashed program whose debug file has been split off, into a folder of its own."""
    program = compile_native(
        "fault.c", tmp_path / "fault", "gcc", "-O1", "-Wl,--build-id=0xabcdef0123456789"
    )
    debug = tmp_path / "symbols" / "split.sym"
    debug.parent.mkdir()
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program], check=True)
    return crash_native(program, tmp_path), debug


def test_debug_files_are_found_by_link_folder_and_build_id(stripped, tmp_path):
    dump, debug = stripped
    assert "--debug-dir" in failure(dump, "-e", "print first.id")
    assert row(dump, "stack 1")["function"] is None
    assert row(dump, "print first.id", "--debug-dir", debug.parent)["number"] == 1

    by_id = tmp_path / "store/.build-id/ab/cdef0123456789.debug"
    by_id.parent.mkdir(parents=True)
    shutil.copy(debug, by_id)
    assert row(dump, "modules fault", "--debug-dir", tmp_path / "store")["debug_file"] == str(by_id)

    shutil.copy(debug, tmp_path)
    assert row(dump, "stack 1")["function"] == "store"


def test_a_debug_file_of_another_build_is_not_used(stripped, tmp_path):
    dump, debug = stripped
    compile_native("fault.c", tmp_path / debug.name, "gcc", "-O0")
    assert "from another build" in failure(dump, "-e", "print first.id")
