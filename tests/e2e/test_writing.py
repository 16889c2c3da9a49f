"""Where results are written: never over a dump or a program, and through links and pipes."""

import gzip
import json
import os
import re
import shutil
import subprocess

import pytest

from ..harness import packing
from ..harness.java import JavaProcess
from ..harness.programs import COREDIG, TIMEOUT, Process, compile_native, publish
from ..harness.samples import SAMPLES
from ..harness.tools import column, coredig, failure, row, rows


@pytest.fixture(scope="module")
def ticker(shared_folder):
    folder = shared_folder()
    with Process(compile_native("ticker.c", folder / "ticker", "gcc"), folder) as process:
        yield process


@pytest.fixture(scope="module")
def small_core(shared_folder):
    folder = shared_folder()
    with Process(compile_native("host.c", folder / "host", "gcc"), folder) as process:
        return process.dump("gcore").core.read_bytes()


def pack(packer, contents):
    if packer == "apport":
        return packing.apport(contents)
    return subprocess.check_output(packer.split(), input=contents)


def check_spared(app, ticker, path):
    contents = path.read_bytes()
    for command in (f"maps | save {path}", f"report {path}", f"dominators --output {path}"):
        assert "would be lost" in failure(app, "-e", command)
    for command in (f"snapshot {path}", f"profile cpu --duration 0.01 --output {path}"):
        assert "would be lost" in failure("-p", ticker.pid, "-e", command)
    assert path.read_bytes() == contents


@pytest.mark.parametrize("packer", ["zstd", "lz4", "xz -0", "gzip -1", "apport", "cat"])
def test_a_dump_is_never_replaced(app, ticker, small_core, tmp_path, packer):
    path = tmp_path / "dump.html"
    path.write_bytes(pack(packer, small_core))
    check_spared(app, ticker, path)
    assert "would be lost" in failure(path, "-e", f"maps | save {path}")
    (tmp_path / "link.html").symlink_to(path)
    check_spared(app, ticker, tmp_path / "link.html")
    path.write_bytes(path.read_bytes()[:100])
    check_spared(app, ticker, path)


def test_nor_is_one_that_is_cut_off_inside_its_magic_number(app, ticker, small_core, tmp_path):
    stored = gzip.compress(small_core[:8192], compresslevel=0)
    path = tmp_path / "dump.html"
    path.write_bytes(stored[: stored.index(b"\x7fELF") + 2])
    check_spared(app, ticker, path)


@pytest.mark.parametrize("name", ["App.dll", "App.pdb", "libcoreclr.so"])
def test_a_programs_file_is_never_replaced(app, ticker, tmp_path, name):
    shutil.copy(publish("App", form="coreclr").with_name(name), tmp_path / "file.html")
    check_spared(app, ticker, tmp_path / "file.html")


def test_a_snapshot_replaces_only_snapshots(ticker, small_core, tmp_path):
    for name in ("app.core", "app.core.zst"):
        for total in (1, 2):
            before = ticker.ask("tick 1")["total"]
            coredig("-p", ticker.pid, "-e", f"snapshot {tmp_path}/{name}")
            assert row(tmp_path / name, "print total")["number"] == before >= total
        assert "would be lost" in failure(tmp_path / name, "-e", f"maps | save {tmp_path}/{name}")
    (tmp_path / "app.2.core").write_bytes(small_core)
    assert "app.2.core is a dump" in failure(
        "-p", ticker.pid, "-e", f"snapshot {tmp_path}/app.core --keep 3"
    )
    assert (tmp_path / "app.2.core").read_bytes() == small_core


def test_a_profile_replaces_an_earlier_one(ticker, tmp_path):
    path = tmp_path / "cpu.pb.gz"
    for _ in range(2):
        coredig("-p", ticker.pid, "-e", f"profile cpu --duration 0.01 --output {path}")
        assert b"samples" in gzip.decompress(path.read_bytes())


@pytest.mark.slow
def test_an_export_replaces_only_exports(tmp_path):
    with JavaProcess(SAMPLES["hotspot"], tmp_path) as process:
        process.jcmd("GC.heap_dump", str(tmp_path / "jvm.hprof"))
        process.jcmd("GC.heap_dump", "-gz=1", str(tmp_path / "jvm.hprof.gz"))
        dump = process.dump("snapshot", "dump.zst")
    for name in ("jvm.hprof", "jvm.hprof.gz", "dump.zst"):
        assert "would be lost" in failure(dump, "-e", f"export {tmp_path}/{name}")
    sizes = column("size", rows(dump, f"export {tmp_path}/own; export {tmp_path}/own"))
    piped = subprocess.run([COREDIG, dump.core, "-e", "export /dev/stdout"], capture_output=True)
    assert sizes == [len(piped.stdout)] * 2 and b"count" in piped.stderr


def saved(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_link_is_followed(app, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "first").symlink_to("folder/second")
    (tmp_path / "folder/second").symlink_to("../real")
    for command in ("maps", "threads"):
        coredig(app, "-e", f"{command} | save {tmp_path}/first")
        assert saved((tmp_path / "real").read_text()) == rows(app, command)
        assert (tmp_path / "first").is_symlink() and (tmp_path / "folder/second").is_symlink()
    (tmp_path / "loop").symlink_to("loop")
    assert "symbolic links" in failure(app, "-e", f"maps | save {tmp_path}/loop")
    assert "directory" in failure(app, "-e", f"maps | save {tmp_path}/folder")


def test_another_users_link_in_a_shared_folder_is_not_followed(app, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can make a link for another user")
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    (shared / "rows.json").symlink_to(tmp_path / "mine")
    os.lchown(shared / "rows.json", 65534, 65534)
    assert "another user's link" in failure(app, "-e", f"maps | save {shared}/rows.json")
    assert not (tmp_path / "mine").exists()


def test_standard_output_gets_the_file_alone(app, tmp_path):
    link = tmp_path / "link"
    link.symlink_to("/proc/self/fd/1")
    with open(tmp_path / "out", "w") as out:
        command = f"echo first; maps | save {link}; echo last"
        subprocess.run([COREDIG, app.core, "-e", command], stdout=out, check=True)
    first, *middle, last = (tmp_path / "out").read_text().splitlines()
    assert (first, saved("\n".join(middle)), last) == ("first", rows(app, "maps"), "last")
    assert link.is_symlink()
    page = coredig(app, "-e", f"report {link}").out
    assert page.lower().startswith("<!doctype") and page.endswith("</script>\n")


@pytest.mark.parametrize("command", ["maps | save {}", "report {}", "dominators --output {}"])
def test_a_named_pipe_is_written_to_once(app, tmp_path, command):
    coredig(app, "-e", command.format(tmp_path / "file"))
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "copy", "w") as copy, subprocess.Popen(
        ["timeout", str(TIMEOUT), "cat", tmp_path / "pipe"], stdout=copy
    ):
        coredig(app, "-e", command.format(tmp_path / "pipe"))
    assert (tmp_path / "copy").stat().st_size == (tmp_path / "file").stat().st_size


@pytest.mark.parametrize("command", ["maps | save {}", "snapshot {}"])
def test_a_file_is_synced_before_it_gets_its_name(ticker, tmp_path, command):
    recorder = compile_native("syncs.c", tmp_path / "syncs.so", "gcc", "-shared", "-fPIC")
    environment = {**os.environ, "LD_PRELOAD": str(recorder)}
    environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    calls = coredig("-p", ticker.pid, "-e", command.format(tmp_path / "new"), env=environment).err
    assert re.fullmatch(r"(fsync file\n)+linkat\nfsync folder\n", calls)
