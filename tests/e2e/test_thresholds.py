"""Snapshots that wait for a condition, that are compressed or streamed, and the static build."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ..harness import cgroup
from ..harness.diagnosis import check_first
from ..harness.programs import COREDIG, ROOT, TIMEOUT, Dump, Process, Unavailable, compile_native
from ..harness.sources import exhaustive
from ..harness.tools import coredig, failure, gdb_numbers, row, rows
from ..harness.trouble import DOTNET, JAVA, QUICK, over, start

MEBIBYTE = 1 << 20
LIMIT = 256 * MEBIBYTE


def start_in(group, program, folder):
    """The runtime is told of more memory than it has, so that the kernel stops it first."""
    if program.runtime == "hotspot":
        program = program._replace(flags=("-Xmx1g", "-Xmn16m"))
    return start(program, folder, prefix=group.prefix, DOTNET_GCHeapHardLimit="40000000")


def watch(*words, prefix=(), **options):
    command = [*prefix, COREDIG, "--json", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "program, name",
    [
        (QUICK, "app.core.zst"),
        (JAVA[0], "app.core"),
        *exhaustive((DOTNET[1], "app.core"), (JAVA[2], "app.zst")),
    ],
    ids=str,
)
def test_a_leak_is_caught_before_the_kill(program, name, tmp_path):
    core = tmp_path / name
    with cgroup.limited_to(LIMIT) as group, start_in(group, program, tmp_path) as process:
        command = f"echo watching; snapshot {core} --when 'cgroup > 80%'"
        with watch("-p", process.pid, "-e", command, prefix=group.prefix) as watcher:
            watcher.stdout.readline()
            process.send("grow forever")
            taken = json.loads(watcher.stdout.readline())
            assert watcher.wait(TIMEOUT) == 0
        assert process.child.wait(TIMEOUT) == -signal.SIGKILL and group.kills == 1
    assert 0.8 * LIMIT < taken["reading"] < LIMIT and taken["buffered"] == 0
    assert rows(core, "leaks")[0]["holder"] == "Growth.Backlog"
    check_first(core, "near_limit", "container", "Growth.Backlog")


@pytest.mark.slow
def test_a_snapshot_does_not_push_the_process_over(tmp_path):
    with cgroup.limited_to(LIMIT // 2) as group, start_in(group, DOTNET[1], tmp_path) as process:
        for _ in range(2):
            process.ask("grow objects")
        process.ask("grow threads")
        for path, status in (
            (tmp_path / "app.core", 0),
            (Path(f"/dev/shm/{group.folder.name}"), 1),
        ):
            with watch("-p", process.pid, "-e", f"snapshot {path}", prefix=group.prefix) as watcher:
                (result,) = map(json.loads, watcher.stdout)
            assert (watcher.returncode, path.exists()) == (status, status == 0)
        assert "on a disk" in result["message"]
        assert group.kills == 0 and process.ask("stumble")


@over(QUICK, DOTNET[0], JAVA[1])
@pytest.mark.parametrize("gauge", ["rss", "heap"])
def test_it_waits_for_the_condition(program, tmp_path, gauge):
    core = tmp_path / "app.core"
    with start(program, tmp_path) as process:
        now = row(None, "counters --count 1 --interval 0.01", "-p", process.pid)
        bound = now["resident" if gauge == "rss" else "heap_size"] + 16 * MEBIBYTE
        command = f"snapshot {core} --when '{gauge} > {bound}'"
        assert rows(None, f"{command} --duration 0.3", "-p", process.pid) == []
        with watch("-p", process.pid, "-e", command) as watcher:
            time.sleep(0.3)
            assert "TracerPid:\t0\n" in Path(f"/proc/{process.pid}/status").read_text()
            assert not core.exists()
            process.ask("grow objects")
            assert json.loads(watcher.stdout.read())["reading"] > bound
    assert rows(core, "leaks")[0]["holder"] == "Growth.Backlog"


def test_files_rotate_and_restarts_are_followed(tmp_path):
    sleeper = shutil.copy("/bin/sleep", tmp_path / f"nap{os.getpid()}")
    command = f"snapshot {tmp_path}/app.core.zst --when 'rss > 1' --keep 2"
    ids = []
    watcher = None
    try:
        for _ in range(3):
            with subprocess.Popen([sleeper, "60"]) as child:
                watcher = watcher or watch("-p", sleeper.name, "-e", command)
                ids.append(json.loads(watcher.stdout.readline())["pid"])
                child.kill()
            assert ids[-1] == child.pid
    finally:
        watcher.send_signal(signal.SIGINT)
        rest, _ = watcher.communicate()
    assert (watcher.returncode, rest) == (0, "")
    kept = {path.name: row(path, "info")["pid"] for path in tmp_path.glob("app*")}
    assert kept == {"app.core.zst": ids[2], "app.1.core.zst": ids[1]}


@over(QUICK, JAVA[0])
@pytest.mark.parametrize("options", ["", "--compress", "--stream"])
def test_a_stream_is_the_same_dump(program, tmp_path, options):
    streamed = tmp_path / "streamed"
    with start(program, tmp_path) as process:
        command = f"pause; snapshot - {options}; snapshot {tmp_path}/plain"
        done = subprocess.run(
            [COREDIG, "-p", str(process.pid), "-e", command], capture_output=True, check=True
        )
    streamed.write_bytes(done.stdout)
    assert b"pause_us" in done.stderr and len(done.stdout) < (tmp_path / "plain").stat().st_size
    if options == "--compress":
        subprocess.run(["zstd", "-qt", streamed], check=True)
    else:
        dumps = [Dump(path, process.executable, {}) for path in (streamed, tmp_path / "plain")]
        assert gdb_numbers(dumps[0], "*(long*)$sp") == gdb_numbers(dumps[1], "*(long*)$sp")
    for command in ("histogram", "leaks", "stack --all"):
        assert rows(streamed, command) == rows(tmp_path / "plain", command)


def test_requests_that_cannot_be_met(tmp_path):
    ticker = compile_native("ticker.c", tmp_path / "ticker", "gcc")
    with Process(ticker, tmp_path, reports=False) as process:
        for command, cause in {
            "snapshot x --when 'rss < 1'": "such as",
            "snapshot x --when 'rss > 200%'": "such as",
            "snapshot x --keep 0": "1 to",
            "snapshot - --keep 2": "file's name",
            "echo hello; snapshot -": "other text",
            "snapshot /nowhere/x --when 'rss > 1TiB'": "cannot write",
        }.items():
            assert cause in failure("-p", process.pid, "-e", command, cwd=tmp_path)
    result = coredig(
        "-e", f"snapshot {tmp_path}/x --when 'rss > 1TiB'", "--run", "sleep", "0.2", status=1
    )
    assert "ended before" in result.err


@pytest.mark.slow
def test_the_static_build_alone_in_an_empty_root(tmp_path):
    if os.geteuid() != 0:
        raise Unavailable("an empty root needs root")
    build = ROOT / "build"
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run(["make", "-s", "-C", ROOT, "static"], check=True, env=environment)
    root = tmp_path / "root"
    (root / "proc").mkdir(parents=True)
    shutil.copy(build / "coredig-static", root / "coredig")
    inside = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"',
    ]

    def run(*words):
        command = [*inside, root, "/coredig", "--json", *map(str, words)]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    with start(QUICK, tmp_path) as process:
        process.ask("grow objects")
        run("-p", process.pid, "-e", "snapshot /app.core.zst")
    assert run("/app.core.zst", "-e", "leaks")[0]["holder"] == "Growth.Backlog"
    assert "Program.Main" in [
        each["function"] for each in run("/app.core.zst", "-e", "stack --all")
    ]
    assert sorted(path.name for path in root.iterdir()) == ["app.core.zst", "coredig", "proc"]
