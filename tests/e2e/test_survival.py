"""Dumps that are cut off, damaged, hostile or too large, and a machine that runs short."""

import csv
import gzip
import io
import json
import os
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from ..harness import corefile
from ..harness.programs import COREDIG, TIMEOUT, Process, compile_native
from ..harness.samples import SAMPLES, WINDOWS_SAMPLES, sample_dump
from ..harness.sources import exhaustive
from ..harness.tools import by, coredig, failure, rows

IS_SANITIZED = "sanitized" in COREDIG
MEBIBYTE = 1 << 20


@pytest.fixture(scope="module")
def clean(shared_folder):
    return sample_dump("nativeaot", shared_folder(), "kernel")


def offset_of(dump, address):
    return next(corefile.pieces(dump.core, int(address, 16), 1))[0]


@pytest.mark.parametrize("place, threads", [(200, 0), (0.5, 1), (0.999, 5)])
def test_cut_off_in_the_headers_or_the_notes(clean, tmp_path, place, threads):
    with open(clean.core, "rb") as file:
        start, size = struct.unpack("<72xQ16xQ", file.read(104))
    cut = corefile.cut(clean, tmp_path, place if place > 1 else start + int(size * place))
    result = coredig(cut, "--json", "-e", "info; threads", status=3)
    assert all(word in result.err for word in ("lacks at least", "ulimit -c", "systemd", "disk"))
    assert len(result.rows("threads")) >= threads
    assert "in its header" in failure(corefile.cut(clean, tmp_path, 30), "-e", "info", status=2)


def test_gcores_notes_come_last(tmp_path):
    dump = sample_dump("nativeaot", tmp_path, "gcore")
    with open(dump.core, "rb") as file:
        (notes,) = struct.unpack("<72xQ", file.read(80))
    cut = corefile.cut(dump, tmp_path, notes)
    result = coredig(cut, dump.executable, "--json", "-e", "histogram", status=3)
    assert by("type", result.rows("histogram"))["Shop.Order"]["count"] == 1000


def test_cut_off_in_the_heap(clean, tmp_path):
    orders = rows(clean, "objects --type Shop.Order")
    cut = corefile.cut(clean, tmp_path, offset_of(clean, orders[600]["address"]))
    result = coredig(cut, "--json", "-e", "objects --type Shop.Order", status=3)
    assert result.rows("objects") == orders[:600] and "cut off" in result.err
    assert result.rows("partial")[0]["bytes_skipped"] > 400 * orders[0]["size"]


def test_rows_saved_from_a_cut_off_dump_say_so(clean, tmp_path):
    cut = corefile.cut(clean, tmp_path, clean.core.stat().st_size - 4096)
    coredig(cut, "-e", f"maps | save {tmp_path}/maps.json", status=3)
    last = json.loads((tmp_path / "maps.json").read_text().splitlines()[-1])
    assert last["table"] == "partial" and "cut off" in last["cause"]


@pytest.mark.slow
def test_regions_are_salvaged_when_the_collectors_variables_are_gone(tmp_path):
    dump = sample_dump("coreclr", tmp_path, "kernel")
    library = by("module", rows(dump, "modules"))["libcoreclr.so"]
    cut = corefile.cut(dump, tmp_path, offset_of(dump, library["address"]))
    result = coredig(cut, "--json", "-e", "histogram", status=3)
    found = by("type", result.rows("histogram"))
    assert "salvaged" in result.err
    assert all(found[name]["count"] >= count for name, count in dump.report["counts"].items())
    assert found["Shop.Order"]["count"] < 3000
    assert "cut off" in failure(cut, "-e", "leaks")


def elf_header(width=2, order="<", kind=4, machine=62):
    start = b"\x7fELF" + bytes([width, 1 if order == "<" else 2, 1]) + bytes(9)
    return start + struct.pack(f"{order}HH", kind, machine) + bytes(100)


@pytest.mark.parametrize(
    "contents, name",
    [
        (b"MDMP\x93\xa7", "a minidump that is cut off"),
        (b"PAGEDU64", "a dump of the Windows kernel"),
        (b"\xcf\xfa\xed\xfe\x07\0\0\x01", "Mach-O"),
        (elf_header(machine=243), "64-bit core of RISC-V"),
        (elf_header(width=1, machine=3), "32-bit core of x86"),
        (elf_header(order=">", machine=22), "s390"),
        (b"\x14\0\0\0!FastSerialization.1", "gcdump"),
        (b"FLR\0\0\2\0\1", "JFR"),
        (elf_header(kind=3), "program or library"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_wrong_kind_of_file_is_named(tmp_path, contents, name):
    for packed in (contents, gzip.compress(contents)):
        (tmp_path / "core").write_bytes(packed)
        assert name in failure(tmp_path / "core", "-e", "info", status=2)


def test_a_dump_that_shrinks_while_it_is_open(clean, tmp_path):
    dump = corefile.copy(clean, tmp_path)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    own_handler = {**os.environ, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":handle_sigbus=0"}
    with subprocess.Popen([COREDIG, dump.core], text=True, env=own_handler, **pipes) as child:
        print("echo open", file=child.stdin, flush=True)
        assert child.stdout.readline() == "open\n"
        os.truncate(dump.core, 4096)
        _, message = child.communicate("histogram\n")
    assert child.returncode == 1 and "cut short" in message


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def test_no_room_for_output_or_for_unpacking(clean, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full:
        for output, cause in ((full, "No space left"), (writer, "Broken pipe")):
            command = [COREDIG, clean.core, "-e", "objects"]
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            assert done.returncode == 1 and cause in done.stderr
    os.close(writer)
    (tmp_path / "core.gz").write_bytes(gzip.compress(clean.core.read_bytes(), 1))
    small = limited(resource.RLIMIT_FSIZE, MEBIBYTE)
    assert "TMPDIR" in failure(tmp_path / "core.gz", "-e", "info", status=2, preexec_fn=small)


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs its own memory")
def test_exhausted_memory(clean):
    statuses = set()
    for size in range(5 * MEBIBYTE, 60 * MEBIBYTE, 3 * MEBIBYTE):
        cap = limited(resource.RLIMIT_DATA, size)
        words = [clean, "-e", "stack --all; leaks; statics; source triage"]
        result = coredig(*words, status=(0, 1, 2, 3), preexec_fn=cap)
        assert result.status == 0 or "memory" in result.err.lower()
        statuses.add(result.status)
    assert 1 in statuses


def refused_at_once(*arguments, status, **options):
    def cap():
        limited(resource.RLIMIT_CPU, 5)()
        if not IS_SANITIZED:
            limited(resource.RLIMIT_DATA, 512 * MEBIBYTE)()

    return failure(*arguments, status=status, preexec_fn=cap, **options)


def test_input_past_each_limit_is_refused_at_once(clean, tmp_path):
    many = corefile.with_more_segments(clean, tmp_path, 1, declared=(1 << 22) + 1)
    assert "4194304 segments" in refused_at_once(many, "-e", "info", status=2)

    start = bytearray(clean.core.read_bytes()[:MEBIBYTE])
    huge = start.copy()
    struct.pack_into("<Q", huge, 64 + 56 + 32, 1 << 45)
    (tmp_path / "huge.gz").write_bytes(gzip.compress(huge))
    assert "bytes to unpack" in refused_at_once(tmp_path / "huge.gz", "-e", "info", status=2)

    thread = struct.pack("<III8s", 5, 336, 1, b"CORE") + bytes(336)
    struct.pack_into("<Q16xQ", start, 72, len(start), len(thread) * ((1 << 18) + 1))
    (tmp_path / "threads").write_bytes(start + thread * ((1 << 18) + 1))
    assert "262144 threads" in refused_at_once(tmp_path / "threads", "-e", "info", status=2)

    for text, words in (
        ("print " + "-(" * 5000 + "1" + ")" * 5000, "nested over"),
        ("print (int " + "*" * 5000 + ")0", "nested over"),
        ("{" * 100 + "echo" + "}" * 100, "nested over"),
        ("echo " + "x" * MEBIBYTE, "1 MiB"),
        ("{\n" + "a\n" * MEBIBYTE, "1 MiB"),
        ("echo" + " | head 1" * 100, "100 stages"),
    ):
        assert words in refused_at_once(status=1, stdin=text)
    assert "1 MiB" in refused_at_once("-x", "/dev/zero", status=1)
    (tmp_path / "long.lua").write_bytes(b" " * (16 * MEBIBYTE + 1))
    assert "16 MiB" in refused_at_once("-x", tmp_path / "long.lua", status=1)


HOSTILE = b'=\x1b[2J\xff",\r\x07\xc2\x9b'


def check_inert(dump, command):
    text, as_json, as_csv = (
        subprocess.run([COREDIG, dump.core, *form, "-e", command], capture_output=True)
        for form in (["--color", "never"], ["--json"], ["--csv"])
    )
    for done in (text, as_json, as_csv):
        shown = (done.stdout + done.stderr).decode()
        assert "[2J" in shown and all(each.isprintable() or each == "\n" for each in shown)
    assert coredig(dump, "--json", "-e", command, status=(0, 3)).rows()
    table = list(csv.reader(io.StringIO(as_csv.stdout.decode())))
    assert len({len(line) for line in table}) == 1
    assert not any(cell.startswith("=") for line in table for cell in line)


def test_hostile_names_of_threads_and_files(tmp_path):
    host = compile_native("host.c", tmp_path / "host", "gcc")
    program = shutil.copy(host, tmp_path / os.fsdecode(HOSTILE))
    with Process(program, tmp_path, "name", HOSTILE) as process:
        dump = process.dump("snapshot")
    for command in ("threads", "modules", "maps", "stack", "info", "rss"):
        check_inert(dump, command)


def test_hostile_names_of_types_and_lone_surrogates(tmp_path):
    dump = sample_dump("stripped", tmp_path)
    dump = corefile.replaced(dump, tmp_path, b"Customer", HOSTILE[:8])
    lone = struct.pack("<8H", 0xD800, 0x1B, *b"[2J", 0xDC00, 0, 0x202E)
    dump = corefile.replaced(dump, tmp_path, '=naïve "'.encode("utf-16-le"), lone)
    check_inert(dump, "histogram")
    check_inert(dump, f"object {dump.address('awkward')}")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("sample", [*SAMPLES, *exhaustive(*WINDOWS_SAMPLES)])
def test_seeded_damage(sample, tmp_path, request):
    """The full run is 500 for each sample of Linux, under the sanitizers: `make test-all`."""
    matrix = request.config.getoption("matrix")
    count = 500 if IS_SANITIZED and matrix != "quick" else 10
    done = subprocess.run(
        [Path(COREDIG).with_name("damage"), "0", str(count)],
        env={**os.environ, "COREDIG_FUZZ_DUMP": str(sample_dump(sample, tmp_path).core)},
        capture_output=True,
        text=True,
        timeout=TIMEOUT * count,
    )
    last = done.stdout.splitlines()[-1]
    assert done.returncode == 0, f"{last}: {done.stderr}"
    assert int(last.removeprefix("noticed ")) > 0
