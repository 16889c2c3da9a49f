"""Dumps that are packed, odd or away from their files give the same answers as clean ones."""

import contextlib
import functools
import http.server
import os
import shutil
import struct
import subprocess
import threading
from pathlib import Path

import pexpect
import pytest

from ..harness import corefile, packing
from ..harness.live import status, wait_until
from ..harness.programs import COREDIG, TIMEOUT, Process, compile_native, crash_native, publish
from ..harness.samples import sample_dump
from ..harness.tools import by, column, coredig, failure, gdb_values, row, rows

LOADER = "/lib64/ld-linux-x86-64.so.2"


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, **options
    ).stdout


def functions(target, *options):
    return column("function", rows(target, "stack", *options))


@pytest.fixture(scope="module")
def clean(shared_folder):
    return sample_dump("nativeaot", shared_folder(), "kernel")


@pytest.fixture(scope="module")
def host(shared_folder):
    return compile_native("host.c", shared_folder() / "host", "gcc")


def check_host(target, *options):
    assert {"report_and_wait", "main"} <= set(functions(target, *options))
    assert row(target, "print answer", *options)["number"] == 42


@pytest.mark.parametrize("packer", ["zstd", "lz4", "xz -0", "gzip -1", "apport", "cat"])
def test_a_packed_core_from_a_file_or_a_pipe(clean, tmp_path, packer):
    packed = tmp_path / "unnamed"
    if packer == "apport":
        packed.write_bytes(packing.apport(clean.core.read_bytes()))
    else:
        packed.write_bytes(run(*packer.split(), input=clean.core.read_bytes()))
    command = ["--json", "-e", "histogram; stack --all"]
    expected = run(COREDIG, clean.core, *command)
    assert run(COREDIG, packed, *command) == expected
    assert run(COREDIG, "-", *command, input=packed.read_bytes()) == expected
    assert rows(clean, f"diff {packed}") == []


def test_the_unpacked_file_is_sparse_private_and_nameless(clean, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    spare = tmp_path / "spare"
    spare.mkdir()
    with subprocess.Popen(
        [COREDIG, tmp_path / "pipe"], env={"TMPDIR": str(spare)}, stdin=subprocess.PIPE
    ) as child:
        (tmp_path / "pipe").write_bytes(clean.core.read_bytes()[:-4096])
        maps = Path(f"/proc/{child.pid}/maps")
        wait_until(lambda: str(spare) in maps.read_text(), "the dump to be mapped")
        (place,) = [line.split()[0] for line in maps.read_text().splitlines() if str(spare) in line]
        if os.geteuid() == 0:
            file = os.stat(f"/proc/{child.pid}/map_files/{place}")
            assert file.st_mode & 0o77 == 0 and file.st_blocks * 512 < file.st_size / 2
        assert list(spare.iterdir()) == []
        child.kill()


def with_a_wrong_bit(packed):
    """A bit may change nothing, or make the stream seem short, so zstd judges each in turn."""
    for place in range(len(packed) // 2, len(packed)):
        changed = bytearray(packed)
        changed[place] ^= 1
        if b"checksum" in subprocess.run(["zstd", "-t"], input=changed, capture_output=True).stderr:
            return changed
    raise AssertionError("zstd noticed no change")


def test_unpacking_shows_progress(clean, tmp_path):
    contents = clean.core.read_bytes()
    os.mkfifo(tmp_path / "pipe")
    words = [str(tmp_path / "pipe"), "-e", "quit"]
    child = pexpect.spawn(COREDIG, words, env={**os.environ, "TERM": "xterm"}, timeout=TIMEOUT)
    with contextlib.closing(child), open(tmp_path / "pipe", "wb") as pipe:
        # Only work that takes a while shows progress, so the pieces come slowly until it has.
        for start in range(0, len(contents), 1 << 18):
            pipe.write(contents[start : start + (1 << 18)])
            if child.expect([r"unpacking \[#* *\] +\d+%", pexpect.TIMEOUT], timeout=0.1) == 0:
                break
        else:
            pytest.fail("no progress was shown")


def test_a_packed_core_that_is_cut_or_damaged(clean, tmp_path):
    packed = bytearray(run("gzip", "-1", input=clean.core.read_bytes()))
    (tmp_path / "cut").write_bytes(packed[: len(packed) * 9 // 10])
    assert "cut off" in coredig(tmp_path / "cut", "-e", "info", status=3).err
    (tmp_path / "bad").write_bytes(with_a_wrong_bit(run("zstd", input=clean.core.read_bytes())))
    assert "damaged" in failure(tmp_path / "bad", "-e", "info", status=2)
    (tmp_path / "report").write_text("ProblemType: Crash\nSignal: 11\n")
    assert "without a core" in failure(tmp_path / "report", status=2)


def test_more_segments_than_the_header_can_count(clean, tmp_path):
    many = corefile.with_more_segments(clean, tmp_path, 70_000)
    assert row(many, "maps | count")["count"] == row(clean, "maps | count")["count"] + 70_000
    assert rows(many, "histogram") == rows(clean, "histogram")


@pytest.mark.slow
def test_five_thousand_threads(host, tmp_path):
    with Process(host, tmp_path, "threads", "5000") as process:
        for thread in os.listdir(f"/proc/{process.pid}/task"):
            wait_until(lambda: status(thread, "State") == "S", "the thread to park")
        dump = process.dump("kernel")
    assert row(dump, 'stack --all | where function == "park" | count')["count"] == 5000


@pytest.mark.parametrize("dumper", ["kernel", "gcore", "createdump"])
def test_without_the_list_of_files(tmp_path, dumper):
    dump = sample_dump("nativeaot", tmp_path, dumper)
    note = struct.pack("<I", corefile.NT_FILE) + b"CORE"
    unlisted = corefile.replaced(dump, tmp_path, note, b"????CORE")
    for command in ("histogram", "stack --all", "modules | select address build_id"):
        assert rows(unlisted, command) == rows(dump, command)


def test_a_name_without_an_end(host, tmp_path):
    with Process(host, tmp_path, "name", "n" * 15, "x" * 100) as process:
        dump = process.dump("kernel")
    start = dump.core.read_bytes().index(b"n" * 15 + b"\0")
    with open(dump.core, "r+b") as file:
        file.seek(start)
        file.write(b"m" * 96)
    assert row(dump, "info")["command_line"] == "m" * 80 + "…"
    check_host(dump)


@pytest.mark.parametrize("how", ["twice", "loader", "script", "odd path"])
@pytest.mark.parametrize("dumper", ["kernel", "snapshot"])
def test_however_it_was_started(host, tmp_path, how, dumper):
    program = Path(shutil.copy(host, tmp_path / ("mój program é" if how == "odd path" else "host")))
    script = tmp_path / "script"
    script.write_text(f"#!{program}\n")
    script.chmod(0o700)
    prefix = [LOADER] if how == "loader" else []
    with Process(script if how == "script" else program, tmp_path, how, prefix=prefix) as process:
        dump = process.dump(dumper)
    check_host(dump)
    assert row(dump, "info")["executable"] == str(program)
    assert column("path", rows(dump, "modules")).count(str(program)) == 1


@pytest.fixture
def orphan(host, tmp_path):
    """A core whose program has gone from where it ran."""
    program = Path(shutil.copy(host, tmp_path / "host"))
    with Process(program, tmp_path) as process:
        dump = process.dump("kernel")
    program.unlink()
    return dump


def test_a_binary_beside_the_core(host, orphan):
    shutil.copy(host, orphan.core.parent)
    check_host(orphan)


def test_links_stay_inside_the_sysroot(host, orphan, tmp_path):
    root = tmp_path / "root"
    place = root / orphan.executable.relative_to("/")
    place.parent.mkdir(parents=True)
    for link in (host, Path("../" * 20 + str(host)), Path("host")):
        place.symlink_to(link)
        assert row(orphan, "modules host", "--sysroot", root)["binary"] is None
        place.unlink()
    (root / "store").mkdir()
    shutil.copy(host, root / "store/real")
    (root / "current").symlink_to("/store")
    place.symlink_to("/current/../store/real")
    check_host(orphan, "--sysroot", root)


def test_another_build_is_not_used(orphan, tmp_path):
    compile_native("host.c", orphan.executable, "gcc", "-O1")
    module = row(orphan, "modules host", "--debug-dir", tmp_path / "run")
    assert module["binary"] is None and "another build" in module["problem"]
    assert module["build_id"] in module["problem"]
    assert {str(orphan.executable), f"{tmp_path}/run/host"} <= set(module["tried"])
    assert f"{tmp_path}/host\n" in coredig(orphan, "-e", "modules host").out


def test_a_pipe_or_a_device_that_a_dump_names_is_not_opened(orphan):
    os.mkfifo(orphan.executable)
    opened = threading.Thread(target=lambda: open(orphan.executable, "w").close(), daemon=True)
    opened.start()
    (orphan.core.parent / "host").symlink_to("/dev/zero")
    assert row(orphan, "modules host")["binary"] is None
    assert opened.is_alive()
    open(orphan.executable).close()
    opened.join()


def test_debuginfod(host, orphan, tmp_path):
    served = tmp_path / "served/buildid" / row(orphan, "modules host")["build_id"]
    served.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", host, served / "debuginfo")
    run("strip", host, "-o", served / "executable")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
        }
        frames = coredig(orphan, "--json", "-e", "stack", env=environment).rows()
        server.shutdown()
    assert by("function", frames)["report_and_wait"]["file"].endswith("host.c")


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["id", "no-id"])
def test_a_live_binary_that_was_replaced(tmp_path, flags):
    program = compile_native("host.c", tmp_path / "host", "gcc", *flags)
    with Process(program, tmp_path) as process:
        program.unlink()
        check_host(None, "-p", process.pid)
        compile_native("ticker.c", program, "gcc", *flags)
        check_host(None, "-p", process.pid)


def share_with_dwz(program):
    twin = shutil.copy(program, program.with_name("twin"))
    run("dwz", "-m", program.with_name("shared.dwz"), "-M", "/gone/shared.dwz", program, twin)


@pytest.mark.parametrize(
    "form", ["-gdwarf-4 -gz=zlib", "-gdwarf-5 -gz=zlib", "-gz=zlib-gnu", "dwz"]
)
def test_forms_of_debug_data(tmp_path, form):
    flags = [] if form == "dwz" else form.split()
    dump = crash_native(compile_native("fault.c", tmp_path / "fault", "gcc", *flags), tmp_path)
    (size,) = gdb_values(dump, "sizeof(job)")
    if form == "dwz":
        share_with_dwz(dump.executable)
    assert row(dump, "print sizeof(job) + first.next->id")["number"] == int(size) + 2
    assert (
        rows(dump, "stack")[0]["line"] == 32
        and by("name", rows(dump, "locals"))["value"]["number"] == 1
    )


def test_mini_debug_info(tmp_path):
    dump = crash_native(compile_native("fault.c", tmp_path / "fault", "gcc"), tmp_path)
    mini = tmp_path / "mini"
    run("objcopy", "--only-keep-debug", dump.executable, mini)
    run("objcopy", "--strip-debug", mini)
    run("xz", mini)
    run("strip", dump.executable)
    assert "store" not in functions(dump)
    run("objcopy", "--add-section", f".gnu_debugdata={mini}.xz", dump.executable)
    assert functions(dump)[:2] == ["store", "main"]


@pytest.mark.parametrize("linking", [[], ["-static"]], ids=["dynamic", "static"])
def test_musl(tmp_path, linking):
    dump = crash_native(
        compile_native("fault.c", tmp_path / "fault", "musl-gcc", *linking), tmp_path
    )
    crash = row(dump, "crash")
    assert (crash["function"], crash["fault_address"]) == ("store", "0x1230")
    assert column("function", rows(dump, "stack --all")).count("work") == 3


@pytest.mark.slow
@pytest.mark.parametrize("dumper", ["kernel", "snapshot"])
def test_a_native_aot_library_in_a_c_host(host, tmp_path, dumper):
    with Process(host, tmp_path, "library", publish("Library").with_suffix(".so")) as process:
        dump = process.dump(dumper)
    assert row(dump, "histogram --type Ticket")["count"] == 50_000
    assert rows(dump, "leaks")[0]["holder"] == "Library.Tickets"
    names = [
        name for name in functions(dump) if name in ("report_and_wait", "Library.Serve", "main")
    ]
    assert names == ["report_and_wait", "Library.Serve", "main"]
