"""The container of Windows dumps, on synthetic files. test_windows_crashes.py has real ones."""

import gzip
import random
import struct
import subprocess
import zipfile

import pytest

from ..harness import corefile, minidump, packing
from ..harness.minidump import DATA, NTDLL, PAGE, PROGRAM, STACK, Thread, example, system_call
from ..harness.programs import COREDIG, TIMEOUT, compile_native, crash_native
from ..harness.tools import by, column, coredig, failure, row, rows

GIBIBYTE = 1 << 30
FULL_DUMP = "take a full dump, with Task Manager"
FAULTING = {"rip": PROGRAM + PAGE, "rsp": STACK + 3 * PAGE + 0x100, "rax": 0x18, "rdi": 9}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.dmp"


def partial_rows(path, command):
    """The images have no unwind data, so every stack ends early."""
    answer = coredig(path, "--json", "-e", command, status=(0, 3)).rows()
    return [each for each in answer if each["table"] != "partial"]


def word_at(path, address):
    return row(path, f"memory {address:#x} 1")["number"]


@pytest.mark.parametrize("is_full", [True, False])
def test_the_process_and_its_machine(path, is_full):
    example(is_full=is_full).write(path)
    info = row(path, "info")
    assert (info["format"], info["system"]) == ("minidump", "windows")
    assert (info["pid"], info["system_version"]) == (minidump.PID, "10.0.22631")
    assert info["command_line"] == minidump.COMMAND_LINE
    assert info["executable"] == "C:\\Program Files\\Büro\\shop.exe"
    assert any(FULL_DUMP in line for line in info["lacks"] or []) != is_full
    machine = row(path, "machine")
    assert (machine["physical_memory"], machine["cpu_count"]) == (16 * GIBIBYTE, 12)
    threads = [(each["thread"], each["name"]) for each in partial_rows(path, "threads")]
    assert threads == [(100, "Größe 😀"), (104, None)]
    assert column("number", rows(path, "registers rdi r15 gs_base")) == [7, 15, minidump.TEB]
    assert word_at(path, DATA + 8 * 77) == 77
    assert rows(path, "crash") == []


def test_modules_with_their_versions(path):
    example().write(path)
    modules = by("module", rows(path, "modules"))
    assert {name: each["version"] for name, each in modules.items()} == {
        "shop.exe": "1.2.3.4",
        "ntdll.dll": "10.0.22621.2506",
    }
    gone = row(path, "modules --unloaded")
    assert (gone["module"], gone["address"], gone["size"]) == (
        "plugin.dll",
        "0x7ff900000000",
        20480,
    )


def test_the_map_has_what_was_reserved_and_not_what_was_free(path):
    example().write(path)
    maps = by("address", rows(path, "maps"))
    starts = [STACK, STACK + 2 * PAGE, STACK + 3 * PAGE, DATA, PROGRAM + PAGE]
    assert [(maps[hex(at)]["permissions"], maps[hex(at)]["present"]) for at in starts] == [
        ("---", 0),
        ("---", 0),
        ("rw-", PAGE),
        ("r--", PAGE),
        ("r-x", PAGE),
    ]
    assert hex(DATA + PAGE) not in maps
    assert "reserved" in failure(path, "-e", f"memory {STACK:#x} 1")


def test_a_small_dumps_ranges_may_overlap_and_begin_anywhere(path):
    text = bytes(range(1, 200))
    pieces = [(3, 50), (40, 120), (60, 70), (120, 150)]
    memory = [(DATA + start, text[start:end]) for start, end in reversed(pieces)]
    example(is_full=False, regions=[], memory=memory).write(path)
    lines = column("value", rows(path, f"memory {DATA + 3:#x} 147 --size 1"))
    assert bytes.fromhex(" ".join(lines)) == text[3:150]
    assert FULL_DUMP in failure(path, "-e", "histogram")
    assert "a full dump has" in failure(path, "-e", f"memory {DATA + 150:#x} 1")


def test_rss_says_what_the_dump_records(path):
    counted = "counted 5.0 MiB as resident, at most 9.0 MiB so far, and 3.0 MiB as committed"
    result = coredig(example().write(path), "-e", "rss")
    assert counted in result.out and "`snapshot`" not in result.err
    assert by("owner", rows(path, "rss"))["thread stacks"]["resident"] == PAGE

    owners = by("owner", partial_rows(example(is_full=False).write(path), "rss"))
    assert (owners["thread stacks"]["resident"], owners["thread stacks"]["committed"]) == (
        None,
        PAGE,
    )
    assert FULL_DUMP in coredig(path, "-e", "rss", status=3).err
    assert FULL_DUMP in failure(path, "-e", f"rss --diff {path}")

    (total,) = partial_rows(example(is_full=False, regions=[]).write(path), "rss")
    assert (total["resident"], total["committed"]) == (5 << 20, None)
    example(is_full=False, regions=[], counters=None).write(path)
    assert FULL_DUMP in failure(path, "-e", "rss")


def test_waits_are_told_by_the_numbers_that_do_not_change(path):
    waits = {0x34: "sleep", 0x6: "I/O", 0x4: "work", 0x1D0: "unexplained"}
    stubs = b"".join(system_call(number).ljust(0x20, b"\xcc") for number in waits)
    places = [NTDLL + PAGE + 0x20 * index + 0x14 for index in range(len(waits))]
    threads = [Thread(id, {"rip": place, "rsp": DATA}) for id, place in enumerate(places, 1)]
    threads.append(Thread(9, {}))
    example(is_full=False, threads=threads, memory=[(NTDLL + PAGE, stubs)]).write(path)
    assert column("waits_for", partial_rows(path, "threads")) == [*waits.values(), "unexplained"]


@pytest.mark.parametrize(
    "code, parameters, expected",
    [
        (0xC0000005, [1, 0x18], ("STATUS_ACCESS_VIOLATION", "write", 0x18, "null")),
        (0xC0000005, [1, DATA], ("STATUS_ACCESS_VIOLATION", "write", DATA, "read-only")),
        (
            0xC0000005,
            [0, DATA + PAGE],
            ("STATUS_ACCESS_VIOLATION", "read", DATA + PAGE, "unmapped"),
        ),
        (0xC0000005, [0, STACK], ("STATUS_ACCESS_VIOLATION", "read", STACK, "protected")),
        (0xC0000005, [8, 0], ("STATUS_ACCESS_VIOLATION", "execute", 0, "null")),
        (0xC0000005, [0, 2**64 - 1], ("STATUS_ACCESS_VIOLATION", None, None, None)),
        (0xC0000006, [0, NTDLL, 1], ("STATUS_IN_PAGE_ERROR", "read", NTDLL, None)),
        (0xC0000409, [2], ("STATUS_STACK_BUFFER_OVERRUN", "FAST_FAIL_STACK_COOKIE_CHECK_FAILURE")),
        (0xC0000409, [2**40], ("STATUS_STACK_BUFFER_OVERRUN", None, None)),
        (0xE0434352, [0x80131509], ("CLR_EXCEPTION", None, None)),
        (0xC0000374, [], ("STATUS_HEAP_CORRUPTION", None, None)),
        (0xE0001234, [], ("0xe0001234", None, None)),
    ],
)
def test_exceptions_by_name(path, code, parameters, expected):
    example(exception=(104, code, parameters, FAULTING)).write(path)
    (crash,) = partial_rows(path, "crash")
    address = crash["fault_address"] and int(crash["fault_address"], 16)
    assert (crash["signal"], crash["code"], address, crash["lies_in"])[: len(expected)] == expected
    assert (crash["reason"], crash["thread"]) == ("signal", 104)
    assert f"({code:#x})" in crash["message"]


def test_the_exceptions_context_is_its_threads(path):
    example(exception=(104, 0xC0000005, [1, 0x18], FAULTING)).write(path)
    (crash,) = partial_rows(path, "crash")
    assert crash["instruction"] == "mov dword ptr [rax], edi"
    assert crash["registers"] == "rax = 0x18, rdi = 0x9"
    assert row(path, "registers rip")["number"] == FAULTING["rip"]
    summary = "The process crashed: STATUS_ACCESS_VIOLATION at the address 0x18 (null) in shop"
    assert partial_rows(path, "diagnose")[0]["summary"].startswith(summary)
    page = path.with_suffix(".html")
    coredig(path, "-e", f"report {page}", status=(0, 3))
    assert "STATUS_ACCESS_VIOLATION" in page.read_text()


def test_a_small_dump_says_why_its_runtime_cannot_be_read(path):
    dump = example(is_full=False)
    dump.modules.append((0x7FF8_0000_0000, PAGE, "C:\\shop\\coreclr.dll", (10, 0, 1226, 42308)))
    assert "full dump" in failure(dump.write(path), "-e", "histogram")
    assert "full dump" in coredig(path, "-e", "stack", status=3).err


def test_a_stack_overflow(path):
    """Under wine, no handler has room to report a real one."""
    example(exception=(100, 0xC00000FD, [1, STACK + 3 * PAGE - 8], FAULTING)).write(path)
    (crash,) = partial_rows(path, "crash")
    assert (crash["reason"], crash["signal"]) == ("stack overflow", "STATUS_STACK_OVERFLOW")


def test_a_dump_without_a_map_does_not_say_what_was_unmapped(path):
    exception = (100, 0xC0000005, [0, STACK], FAULTING)
    example(is_full=False, regions=[], exception=exception).write(path)
    (crash,) = partial_rows(path, "crash")
    assert (crash["reason"], crash["lies_in"]) == ("signal", None)


@pytest.mark.parametrize("code, registers", [(0x80000003, {}), (0x0517A7ED, FAULTING)])
def test_a_dump_that_was_asked_for_is_no_crash(path, code, registers):
    assert rows(example(exception=(100, code, [], registers)).write(path), "crash") == []


def test_memory_beyond_four_gibibytes_of_the_file(path):
    far = DATA + 5 * GIBIBYTE
    memory = [
        (DATA, 5 * GIBIBYTE),
        (far, struct.pack("<Q", 42)),
        (far + PAGE, struct.pack("<Q", 43)),
    ]
    example(memory=memory, regions=[]).write(path)
    assert [word_at(path, at) for at in (far - 8, far, far + PAGE)] == [0, 42, 43]
    assert by("address", rows(path, "maps"))[hex(DATA)]["present"] == 5 * GIBIBYTE + 8


def test_a_dump_that_was_cut_off(path):
    contents = example().write(path).read_bytes()
    path.write_bytes(contents[: -PAGE // 2])
    result = coredig(path, "--json", "-e", f"memory {DATA + 8:#x} 1", status=3)
    assert result.rows()[0]["number"] == 1
    assert "lacks at least its last 2.0 KiB (copy it again" in result.rows()[-1]["cause"]
    line = failure(path, "-e", f"memory {DATA + PAGE - 8:#x} 1")
    assert "cut off" in line and "ulimit" not in line


PACKERS = {
    "zip": lambda contents: packing.zipped(
        folder=b"", notes=b"text", dump=contents, pdb=b"x" * 999
    ),
    "stored": lambda contents: packing.zipped(zipfile.ZIP_STORED, dump=contents),
    "gzip": gzip.compress,
}


@pytest.mark.parametrize("packer", [*PACKERS, "zstd", "xz", "lz4", "cat"])
@pytest.mark.parametrize("is_full", [True, False])
def test_packed_dumps(path, packer, is_full):
    noise = random.Random(1).randbytes(75 * PAGE)
    contents = example(is_full=is_full, memory=[(DATA, noise)]).write(path).read_bytes()
    if packer in PACKERS:
        packed = PACKERS[packer](contents)
    else:
        packed = subprocess.run(packer, input=contents, capture_output=True, check=True).stdout
    path.write_bytes(packed)
    last = DATA + len(noise) - 8
    expected = int.from_bytes(noise[-8:], "little")
    assert word_at(path, last) == expected
    words = [COREDIG, "-", "-e", f"memory {last:#x} 1"]
    piped = subprocess.run(words, input=packed, capture_output=True, check=True, timeout=TIMEOUT)
    assert f"{expected:016x}" in piped.stdout.decode()
    path = path.rename(path.with_suffix(".html"))
    for command in (f"maps | save {path}", f"report {path}"):
        assert "would be lost" in failure(path, "-e", command)
    assert path.read_bytes() == packed


def test_a_core_in_a_zip(path, tmp_path):
    dump = crash_native(compile_native("fault.c", tmp_path / "fault", "gcc"), tmp_path)
    small = corefile.shortened(dump.core.read_bytes(), PAGE)
    path.write_bytes(packing.zipped(program=dump.executable.read_bytes(), core=small))
    assert row(path, "registers rip") == row(dump, "registers rip")
    info = row(path, "info")
    assert (info["format"], info["system"]) == ("core", "linux")


def test_zip_archives_that_cannot_serve(path):
    dump = example().write(path).read_bytes()
    stored = packing.zipped(zipfile.ZIP_STORED, dump=dump)
    for contents, words in [
        (packing.zipped(notes=b"text"), "has no core dump or minidump"),
        (packing.zipped(first=dump, notes=b"text", second=dump), "more than one dump"),
        (stored[:2000] + b"damage" + stored[2006:], "is damaged"),
        (stored[:8] + b"\x09" + stored[9:], "unzip -p"),  # Deflate64
        (stored[:6] + b"\x01" + stored[7:], "encrypted"),
    ]:
        path.write_bytes(contents)
        assert words in failure(path, "-e", "info", status=2)
    path.write_bytes(packing.zipped(notes=b"text"))
    assert "would be lost" in failure("-e", f"help | save {path}")


def test_a_zip_that_was_cut_off_gives_partial_results(path):
    noise = random.Random(1).randbytes(75 * PAGE)
    dump = example(memory=[(DATA, noise)]).write(path).read_bytes()
    path.write_bytes(packing.zipped(dump=dump)[:-5000])
    assert "ends before its checksum" in coredig(path, "-e", "maps", status=3).err


def test_a_packed_dump_that_claims_too_much_is_refused_at_once(path):
    contents = example(memory=[(DATA, b"x" * 0x777)]).write(path).read_bytes()
    huge = contents.replace(struct.pack("<2Q", DATA, 0x777), struct.pack("<2Q", DATA, 1 << 45))
    path.write_bytes(gzip.compress(huge))
    assert "coredig's limit" in failure(path, "-e", "info", status=2)


@pytest.mark.parametrize(
    "changes, name",
    [
        ({"processor": 0}, "a 32-bit process on x86"),
        ({"processor": 12}, "a process on arm64"),
        ({"modules": [(NTDLL, PAGE, "C:\\Windows\\System32\\WOW64.dll", (1,) * 4)]}, "WOW64"),
        ({"platform": 0x8201}, "a minidump of Linux, from Breakpad"),
        ({"platform": 0x8101, "processor": 12}, "a minidump of macOS"),
    ],
)
def test_other_minidumps_are_named(path, changes, name):
    assert name in failure(example(**changes).write(path), "-e", "info", status=2)


@pytest.mark.parametrize(
    "name, version", [("clr.dll", (4, 8, 9261, 0)), ("mscorwks.dll", (2, 0, 1, 1))]
)
def test_the_framework_is_named_and_has_the_native_commands(path, name, version):
    dump = example()
    dump.modules.append((0x7FF8_0000_0000, PAGE, f"C:\\Windows\\Microsoft.NET\\{name}", version))
    info = row(dump.write(path), "info")
    assert (info["runtime"], info["version"]) == ("netframework", ".".join(map(str, version)))
    line = failure(path, "-e", "histogram")
    assert ".NET Framework" in line and "native commands" in line
    assert column("thread", partial_rows(path, "threads")) == [100, 104]


@pytest.mark.parametrize("is_full", [True, False])
def test_seeded_damage_to_the_container(path, is_full):
    """Any status will do but a signal's or a sanitizer's, and any line but a silent failure."""
    dump = example(is_full=is_full, exception=(104, 0xC0000005, [1, 0x18], FAULTING))
    sound = dump.write(path).read_bytes()
    places = [at for at in range(4, len(dump.file) - 4) if any(sound[at : at + 4])]
    commands = "info; modules; maps; threads; stack --all; crash; rss; diagnose".split("; ")
    outcomes = set()
    for seed in range(60):
        chance = random.Random(seed)
        damaged = bytearray(sound)
        for at in chance.sample(places[: chance.choice([200, 2000, None])], 1 + seed % 8):
            damaged[at : at + 4] = chance.choice([bytes(4), b"\xff" * 4, chance.randbytes(4)])
        path.write_bytes(damaged[: chance.choice([None, None, chance.randrange(4, len(sound))])])
        words = [word for each in commands for word in ("-e", each)]
        result = coredig(path, "--json", *words, status=(0, 1, 2, 3))
        assert result.rows() or result.err.startswith("error: "), seed
        outcomes.add(result.status)
    assert {2, 3} <= outcomes


def test_an_unloaded_module_that_is_repeated_counts_once(tmp_path):
    example = minidump.example()
    example.unloaded *= 70_000
    assert row(example.write(tmp_path / "a.dmp"), "modules --unloaded")["module"] == "plugin.dll"
