"""Command files, the shipped inspections, the heap gate, and the examples of docs/scripting.md."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ..harness import trouble
from ..harness.java import JavaDump, JavaProcess, Jvm, classes, read_log
from ..harness.live import Beside
from ..harness.programs import COREDIG, ROOT, Process, Variant, compile_native, jdk, publish
from ..harness.tools import by, column, coredig, failure, row, rows
from ..harness.trouble import DOTNET, JAVA, QUICK, over

PAGE = (ROOT / "docs/scripting.md").read_text()
CLEAN = r"""# A check \
set n = (histogram --type Shop.Order | sum count)
echo é $n \
  orders
{
assert $n == $want
}
"""
FROM_WINDOWS = CLEAN.replace("\n", " \t\r\n")


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def shell(text, folder, **variables):
    path = f"{Path(COREDIG).parent}:{os.environ['PATH']}"
    return subprocess.check_output(
        ["bash", "-eo", "pipefail", "-c", text],
        cwd=folder,
        env={**os.environ, "PATH": path, **variables},
        stdin=subprocess.DEVNULL,
        text=True,
    )


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN.encode(),
        FROM_WINDOWS.encode("utf-8-sig"),
        FROM_WINDOWS.encode("utf-16"),
        FROM_WINDOWS.encode("utf-16-le"),
        b"\xfe\xff" + FROM_WINDOWS.encode("utf-16-be"),
        re.sub(r"set|histogram|type|sum|echo|assert", lambda m: m[0].upper(), CLEAN)
        .replace(" ", "\t")
        .encode(),
    ],
    ids=["clean", "crlf", "utf-16", "utf-16-le", "utf-16-be", "upper-case"],
)
def test_a_command_file_however_it_was_saved(app, tmp_path, contents):
    path = tmp_path / 'my "check".dig'
    path.write_bytes(contents)
    assert coredig(app, "-x", path, "-D", "want=1000").out == "é 1000 orders\n"
    message = failure(app, "-x", path, "-D", "want=3", status=4)
    assert '".dig:5: ' in message and "the left is 1000 and the right is 3" in message
    piped = subprocess.run(
        [COREDIG, app.core, "-D", "want=1000"], input=contents, capture_output=True
    )
    assert (piped.returncode, piped.stdout.decode()) == (0, "é 1000 orders\n")


def test_lua_saved_on_windows(tmp_path):
    (tmp_path / "a.lua").write_bytes('#!/bin/x\r\nprint("é")\r\nerror("z")'.encode("utf-16"))
    result = coredig("-x", tmp_path / "a.lua", status=1)
    assert result.out == "é\n" and "a.lua:3: z" in result.err


def test_the_documented_command_file(app, tmp_path):
    (tmp_path / "orders.dig").write_text(*examples("dig"))
    (tmp_path / "orders.dig").chmod(0o700)
    assert shell(f"./orders.dig {app.core}", tmp_path).startswith("1000 orders\n")


def test_the_documented_lua(app, tmp_path):
    spending, command, live = [tmp_path / f"{name}.lua" for name in ("spending", "command", "live")]
    for path, text in zip((spending, command, live), examples("lua"), strict=True):
        path.write_text(text)
    spent = by("name", coredig(app, "--json", "-x", spending).rows("spending"))
    assert len(spent) == 4 and spent["Grace"]["spent"] == sum(range(1, 1000, 5)) * 1.5
    assert sum(column("count", coredig(app, "--json", "-x", command).rows())) == 333
    words = ["-x", live, "--run", publish("Workload"), "induce 0", "induce 2"]
    assert "gen2 induced" in coredig(*words, cwd=tmp_path).out
    assert row(tmp_path / "gen2.core", "gc")["generation"] == "gen2"


@pytest.mark.slow
def test_the_documented_triage_of_a_folder(tmp_path):
    (tmp_path / "dumps").mkdir()
    for number, (program, command) in enumerate(
        [
            (QUICK, "native null"),
            (QUICK, "native wild"),
            (QUICK, "native null"),
            (DOTNET[1], "recurse"),
            (DOTNET[1], "recurse"),
            (DOTNET[1], "throw"),
            (JAVA[0], "native wild"),
            (JAVA[0], "native wild"),
        ]
    ):
        folder = tmp_path / str(number)
        folder.mkdir()
        with trouble.start(program, folder) as process:
            process.send(command)
            shutil.move(process.wait_for_core().core, tmp_path / f"dumps/{number}.core")
    groups = json.loads(shell(examples("sh")[0], tmp_path))
    signatures = {
        "".join(sorted(Path(file).stem for file in each["files"])): each["signature"]
        for each in groups
    }
    assert sorted(signatures) == ["02", "1", "34", "5", "67"]
    assert "InvalidOperationException: Program.Obey" in signatures["5"]
    assert "no stock" in (tmp_path / "dumps/5.core.txt").read_text()
    assert len(coredig(tmp_path / "dumps/0.core", "-x", "crash-signature").out.splitlines()) == 1


def test_the_documented_gate(tmp_path):
    shell(examples("sh")[1], tmp_path, APP=str(publish("Workload")))
    assert '"table":"histogram"' in (tmp_path / "baseline.json").read_text()


def command_line(program):
    if program.runtime == "hotspot":
        return [jdk(program.version) / "java", *program.options, "-cp", classes(), "Workload"]
    return [publish("Workload", *program)]


@over(
    Variant(8, "server"),
    Variant(9, "workstation", "stripped"),
    QUICK,
    Variant(8, "workstation", "coreclr"),
    *JAVA,
)
def test_the_gate_fails_on_growth_and_on_failure(program, tmp_path):
    def gate(command, *arguments, status):
        words = ["--at-exit", command, "--run", *command_line(program), *arguments]
        return coredig(*words, cwd=tmp_path, status=status).err

    check = "set growth = (diff base.json --live | sum bytes_delta); assert $growth < 1MiB"
    gate("histogram --live | save base.json", "keep 1", status=0)
    gate(check, "keep 1", "exit 0", status=0)
    assert "is false" in gate(check, "keep 200", status=4)
    assert "exited with status 7" in gate(check, "keep 1", "exit 7", status=1)


def test_the_gate_follows_a_wrapper_and_notices_a_kill(tmp_path):
    ticker = compile_native("ticker.c", tmp_path / "ticker", "gcc")
    words = ["--json", "--at-exit", "print total", "--run", "sh", "-c"]
    assert coredig(*words, f"exec {ticker}", stdin="tick 4\n").rows()[0]["number"] == 10
    assert "not inspected" in coredig(*words, "kill -9 $$", status=1).err
    assert "--run" in failure("--at-exit", "info", status=2)


def test_the_gate_outlasts_a_slow_end(tmp_path):
    """In some runs the thread that gives the memory back is one that is still traced."""
    ticker = compile_native("ticker.c", tmp_path / "ticker", "gcc")
    for _ in range(4):
        orders = "fill\nidlers 500\nexit 7\n"
        result = coredig("--at-exit", "echo", "--run", ticker, stdin=orders, status=1)
        assert "exited with status 7" in result.err


@pytest.mark.any_runtime
def test_triage_and_the_budget(planted):
    is_dotnet = not isinstance(planted, JavaDump)
    lacks_records = is_dotnet and "records" not in planted.variant.features
    # The load contexts of .NET 6 are not read.
    is_partial = lacks_records or is_dotnet and planted.variant.major == 6
    result = coredig(planted, "--json", "-x", "triage", status=3 if is_partial else 0)
    of_records = set() if lacks_records else {"machine", "gc", "generations"}
    assert set(column("table", result.rows())) >= {
        "info",
        "histogram",
        "leaks",
        "stack",
        *of_records,
    }
    order = "App$Order" if isinstance(planted, JavaDump) else "Shop.Order"
    budget = [planted, "--json", "-x", "heap-budget", "-D", f"type={order}"]
    assert coredig(*budget, "-D", "count=1000").rows()[0]["used"] == 1000
    assert "count is 1000, over 999" in coredig(*budget, "-D", "count=999", status=4).err
    assert "bytes is" in coredig(planted, "-x", "heap-budget", "-D", "bytes=1KiB", status=4).err


def test_triage_of_a_c_program(tmp_path):
    with Process(compile_native("ticker.c", tmp_path / "ticker", "gcc"), tmp_path) as process:
        assert "serve" in coredig("-p", process.pid, "-x", "triage").out


@over(DOTNET[0], QUICK, JAVA[1])
def test_oversized_collections(program, tmp_path):
    with trouble.start(program, tmp_path) as process:
        assert rows(None, "source oversized-collections", "-p", process.pid) == []
        process.ask("grow room")
        found = rows(None, "source oversized-collections", "-p", process.pid)
    assert [(each["count"], each["capacity"]) for each in found] == [(3, 100_000)]


def test_reasons_and_a_snapshot_on_a_collection(tmp_path):
    with Process(publish("Workload"), tmp_path) as process:
        with Beside(
            process.pid, "set count = 3; set seconds = 60; pause; echo go; source gc-reasons"
        ) as beside:
            beside.next_row("echo")
            for command in ("induce 2", "small", "induce 2"):
                process.ask(command)
            found = beside.finish().rows("gc-reasons")
        assert {each["reason"]: each["count"] for each in found} == {"induced": 2, "alloc_soh": 1}
        setup = f'set reason = "induced"; set file = "{tmp_path}/x.core"; pause; echo go'
        with Beside(process.pid, setup, "source snapshot-on-gc") as beside:
            beside.next_row("echo")
            process.ask("small")
            index = process.ask("induce 1")["last"]["index"]
            assert beside.finish().rows("snapshot-on-gc")[0]["index"] == index
    assert row(tmp_path / "x.core", "gc")["index"] == index


@pytest.mark.slow
def test_a_snapshot_on_a_collection_of_a_jvm(tmp_path):
    with JavaProcess(Jvm(21, "G1"), tmp_path, "Workload") as process:
        setup = f'set reason = "System.gc()"; set file = "{tmp_path}/x.core"; pause; echo go'
        with Beside(process.pid, setup, "source snapshot-on-gc") as beside:
            beside.next_row("echo")
            process.ask("churn 200")
            process.ask("induce")
            (taken,) = beside.finish().rows("snapshot-on-gc")
    assert "System.gc()" in read_log(process.log)[taken["index"]].text
    assert rows(tmp_path / "x.core", "verify") == []
