"""What a snapshot must have, and what it must not."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ..harness.corefile import replaced
from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, Process, compile_native, publish
from ..harness.tools import by, column, coredig, row, rows

SECRET = bytes(letter ^ 1 for letter in b"the combination is 1234")
ARGUMENTS = ["--first", "a b", "", "é" * 60, "--password=swordfish"]


def test_memory_that_is_marked_while_it_prepares_is_left_out(tmp_path):
    with Process(compile_native("secrets.c", tmp_path / "secrets", "gcc"), tmp_path) as process:
        dump = process.dump("snapshot")
    left_out = rows(dump, 'maps | where permissions == "rw-" && present == 0')
    assert len(left_out) > 1 and SECRET not in dump.core.read_bytes()


def test_an_argument_that_is_wiped_after_attaching_is_left_out(tmp_path):
    program = compile_native("secrets.c", tmp_path / "secrets", "gcc")
    core = tmp_path / "core"
    with Process(program, tmp_path, "swordfish") as process:
        wipe = f"echo wipe > /proc/{process.pid}/fd/0"
        wait = f"while grep -q swordfish /proc/{process.pid}/cmdline; do sleep 0.01; done"
        steps = ["-e", f"info | !cat; {wipe}; {wait}", "-e", f"snapshot {core}"]
        assert "swordfish" in coredig("-p", process.pid, *steps).out
    assert row(core, "info")["command_line"] == f"{program} xxxxxxxxx"


def start_with_arguments(folder):
    return Process(compile_native("pool.c", folder / "pool", "gcc"), folder, *ARGUMENTS)


@pytest.mark.parametrize("dumper", ["snapshot", "kernel", "gcore"])
def test_the_command_line_is_whole_but_not_published(dumper, tmp_path):
    with start_with_arguments(tmp_path) as process:
        dump = process.dump(dumper)
    assert row(dump, "info")["command_line"] == " ".join([str(dump.executable), *ARGUMENTS])
    coredig(dump, "-e", f"report {tmp_path}/report.html")
    assert "swordfish" not in (tmp_path / "report.html").read_text()


def test_a_command_line_that_the_stack_does_not_prove_is_shown_as_cut(tmp_path):
    with start_with_arguments(tmp_path) as process:
        dump = process.dump("kernel")
    split = replaced(dump, tmp_path, b"\0--first\0a b\0", b"\0--first\0a\0b\0")
    whole = " ".join([str(dump.executable), *ARGUMENTS]).encode()
    assert row(split, "info")["command_line"] == whole[:79].decode(errors="replace").strip() + "…"


def test_a_program_that_gcore_names_alone_is_shown_as_cut_without_proof(tmp_path):
    with start_with_arguments(tmp_path) as process:
        dump = process.dump("gcore")
    split = replaced(dump, tmp_path, b"\0--first\0a b\0", b"\0--first\0a\0b\0")
    assert row(split, "info")["command_line"].endswith("…")


@pytest.mark.slow
def test_it_carries_a_composite_image(tmp_path):
    deployed = shutil.copytree(publish("Composite", form="coreclr").parent, tmp_path / "deployed")
    assert (deployed / "Composite.r2r.dll").exists()
    with Process(deployed / "Composite", tmp_path) as process:
        dump = process.dump("snapshot")
    shutil.rmtree(deployed)
    functions = column("function", rows(dump, "stack --all --managed"))
    assert {"Program.Wait", "Program.Main"} <= set(functions)


@pytest.mark.slow
def test_it_carries_a_jvms_archive_of_classes(tmp_path):
    """A JVM that need not move the archive never writes to half of it."""
    unmoved = ("-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0")
    with JavaProcess(Jvm(25, "G1", unmoved), tmp_path) as process:
        assert "classes.jsa" in Path(f"/proc/{process.pid}/maps").read_text()
        dump = process.dump("snapshot")
    (tmp_path / "empty").mkdir()
    histogram = by("type", rows(dump, "histogram", "--sysroot", tmp_path / "empty"))
    counts = dump.report["counts"]
    assert {name: histogram[name]["count"] for name in counts} == counts


def test_a_compressed_one_keeps_the_roots_of_a_frame_with_untouched_pages(tmp_path):
    source = re.findall(r"^```c\n(.*?)^```", (ROOT / "docs/plugins.md").read_text(), re.M | re.S)
    plugin = tmp_path / "pool.so"
    command = ["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}", "-xc", "-", "-o", plugin]
    subprocess.run(command, input="\n".join(source), text=True, check=True)
    program = compile_native(
        "roomy_frame.c", tmp_path / "program", "gcc", "-fno-stack-clash-protection"
    )
    with Process(program, tmp_path) as process:
        dumps = [process.dump("snapshot", name) for name in ("core", "core.zst")]
    for dump in dumps:
        assert row(dump, "histogram --live", "--plugin", plugin)["count"] == 2
    plain, compressed = (
        rows(dump, 'rss --parts | where owner == "thread stacks"') for dump in dumps
    )
    assert compressed == plain
