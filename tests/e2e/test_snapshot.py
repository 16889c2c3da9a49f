"""Snapshots, and what becomes of a process when coredig is killed."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ..harness.live import Beside, is_free, status, wait_until
from ..harness.programs import Process, Variant, compile_native, publish
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, failure, gdb, row, rows

COUNTED_SIGNAL = 40


def snapshot(process, core, options=""):
    (result,) = coredig("-p", process.pid, "--json", "-e", f"snapshot {core} {options}").rows()
    return process.as_dump(core), result


@pytest.mark.parametrize("options", ["", "--stream"])
def test_it_opens_without_the_binaries(build, options, tmp_path):
    shutil.copytree(build.parent, tmp_path / "deployed")
    with Process(tmp_path / "deployed/App", tmp_path) as process:
        dump, result = snapshot(process, tmp_path / "core", options)
        assert is_free(process.pid)
    shutil.rmtree(tmp_path / "deployed")
    assert (result["buffered"] > 0, result["streamed"] > 0) == (not options, bool(options))
    assert dump.core.stat().st_mode & 0o777 == 0o600

    (tmp_path / "empty").mkdir()
    elsewhere = ("--sysroot", tmp_path / "empty")
    histogram = by("type", rows(dump, "histogram", *elsewhere))
    assert {name: histogram[name]["count"] for name in dump.report["counts"]} == dump.report[
        "counts"
    ]
    assert rows(dump, "verify", *elsewhere) == rows(dump, "crash") == []
    assert row(dump, "gc", *elsewhere)["index"] == dump.report["index"]
    if "names" in Variant.of(build).features:
        assert row(dump, 'print Shop.Store.Customers["Ada"].Id', *elsewhere)["number"] == 1
    assert column("function", rows(dump, "stack --all", *elsewhere)).count("Planted.Work") == 4
    modules = rows(dump, "modules | where path != null", *elsewhere)
    assert set(column("binary", modules)) - {None} == {str(dump.core)}
    assert set(column("problem", modules)) == {None}


def test_other_tools_open_it_and_untouched_pages_stay_so(tmp_path):
    with Process(compile_native("ticker.c", tmp_path / "ticker", "gcc"), tmp_path) as process:
        process.ask("tick 4")
        before = [int(status(process.pid, key)) for key in ("VmRSS", "VmPTE")]
        dump, result = snapshot(process, tmp_path / "core")
        assert [int(status(process.pid, key)) for key in ("VmRSS", "VmPTE")] == pytest.approx(
            before, abs=16
        )
    assert result["size"] == dump.core.stat().st_size > 1 << 30
    assert result["on_disk"] < 16 << 20
    answers = gdb(dump, "print total", "print (int)sparse[1 << 29] + sparse[12345]", "backtrace")
    assert "$1 = 10\n$2 = 42\n" in answers and " in serve (" in answers
    assert " serve\n" in subprocess.check_output(
        ["eu-stack", "--core", dump.core, "-e", dump.executable], text=True
    )
    assert "leaves it out" in failure(dump, "-e", "print *secret")


def test_it_keeps_the_names_of_threads(tmp_path):
    with Process(publish("Workload"), tmp_path) as process:
        dump, _ = snapshot(process, tmp_path / "core")
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        names = {int(task.name): (task / "comm").read_text().rstrip("\n") for task in tasks}
    assert {each["thread"]: each["name"] for each in rows(dump, "threads")} == names


def test_it_spares_a_program(tmp_path):
    ticker = compile_native("ticker.c", tmp_path / "ticker", "gcc")
    contents = ticker.read_bytes()
    with Process(ticker, tmp_path) as process:
        assert "would be lost" in failure("-p", process.pid, "-e", f"snapshot {ticker}")
    assert ticker.read_bytes() == contents


def test_it_is_taken_between_collections(workload, tmp_path):
    with Process(workload, tmp_path, "keep 100", "thrash", "bustle") as process:
        dump, _ = snapshot(process, tmp_path / "core")
    assert row(dump, "verify; histogram --type Link")["count"] == 100_000


def test_a_failure_leaves_nothing_half_written(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "core").write_text("an earlier snapshot")
    with Process(publish("App"), tmp_path) as process:
        for options in ("", "--stream"):
            result = coredig(
                "-p",
                process.pid,
                "-e",
                f"snapshot {folder}/core {options}",
                status=1,
                preexec_fn=small_disk,
            )
            assert "cannot write" in result.err and is_free(process.pid)
    assert [(each.name, each.read_text()) for each in folder.iterdir()] == [
        ("core", "an earlier snapshot")
    ]


@pytest.fixture
def small_cgroup():
    for parent, limit in (
        ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        ("/sys/fs/cgroup", "memory.max"),
    ):
        group = Path(parent) / f"coredig-test-{os.getpid()}"
        if not os.access(parent, os.W_OK) or not (group.parent / "cgroup.procs").exists():
            continue
        group.mkdir()
        try:
            if (group / limit).exists():
                (group / limit).write_text(str(200 << 20))
                yield group
                return
        finally:
            group.rmdir()
    pytest.skip("a cgroup with a memory limit cannot be made here")


def test_it_streams_when_the_cgroup_lacks_headroom(small_cgroup, tmp_path):
    join = ["sh", "-c", f'echo $$ > {small_cgroup}/cgroup.procs && exec "$0" "$@"']
    with Process(publish("Workload"), tmp_path, "keep 3000", prefix=join) as process:
        dump, result = snapshot(process, tmp_path / "core")
    assert result["buffered"] == 0 and result["streamed"] > 90 << 20
    machine = row(dump, "machine")
    assert (machine["physical_memory"], machine["limited_by"]) == (200 << 20, "container")


@pytest.mark.slow
@pytest.mark.parametrize("kills, processor", [(50, ""), *exhaustive((200, ""), (50, "arm64"))])
def test_killing_coredig_never_harms_the_process(kills, processor, tmp_path):
    activities = {
        "attaching": ["stack; resume; " * 500],
        "paused": ["pause", "objects | whatis | whatis | count; " * 500],
        "at a breakpoint": [
            "break Program.Tick --log @sp",
            "watch WKS::gc_heap::settings.gc_index do { stack; continue }",
            "continue",
        ],
        "tracing": ["gctrace --stacks"],
        "taking a snapshot": [f"snapshot {tmp_path}/core; " * 200],
    }
    generator = random.Random(3)
    sent = 0
    workload = publish("Workload", processor=processor)
    with Process(workload, tmp_path, "keep 100", "bustle") as process:
        for moment in range(kills):
            name, commands = list(activities.items())[moment % len(activities)]
            with Beside(process.pid, *commands, output=subprocess.DEVNULL) as tool:
                wait_until(lambda: status(process.pid, "TracerPid") != "0", name)
                deadline = (
                    time.monotonic() + generator.choice([0.001, 0.01, 0.1]) * generator.random()
                )
                while True:
                    process.child.send_signal(COUNTED_SIGNAL)
                    sent += 1
                    if time.monotonic() >= deadline:
                        break
                    time.sleep(0.0005)
                tool.child.kill()
                tool.finish(statuses=(-signal.SIGKILL,))
            ticks = process.ask("report")["ticks"]
            wait_until(lambda: process.ask("report")["ticks"] > ticks, f"progress after {name}")
            wait_until(lambda: process.ask("report")["signals"] == sent, f"signals after {name}")
            assert status(process.pid, "TracerPid") == "0"
        # No kill has left a thread's debug slots off.
        traced = coredig("-p", process.pid, "--json", "-e", "gctrace --count 3")
        assert len(traced.rows("gctrace")) == 3
    # A kill just as one snapshot replaces another may leave both, but never half of one.
    # A guest's file system cannot make a file without a name.
    for left in tmp_path.glob("core" if processor else "core*"):
        assert coredig(left, "--json", "-e", "verify").rows() == []


def unpacked_beside(packed):
    subprocess.run(["zstd", "-q", "-d", packed], check=True)
    return packed.with_suffix("")


def test_a_compressed_snapshot_is_read_without_a_temporary_copy(tmp_path):
    with Process(publish("Workload"), tmp_path, "keep 500") as process:
        packed = process.dump("snapshot", "dump.zst").core
    commands = ("--json", "-e", "crash; stack --all; histogram; leaks; verify")
    no_room = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    assert coredig(packed, *commands, env=no_room) == coredig(unpacked_beside(packed), *commands)


@pytest.mark.exhaustive
def test_many_frames_go_to_a_temporary_file(tmp_path):
    with Process(publish("Workload"), tmp_path, "keep 6000") as process:
        packed = process.dump("snapshot", "dump.zst").core
    plain = unpacked_beside(packed)
    no_room = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    assert coredig(packed, "-e", "histogram", env=no_room) == coredig(plain, "-e", "histogram")
    assert "set TMPDIR" in failure(packed, "-e", "leaks", env=no_room)
    assert coredig(packed, "-e", "leaks; verify") == coredig(plain, "-e", "leaks; verify")
