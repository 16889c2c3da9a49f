"""A JVM's core, beside jhsdb."""

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import jdk
from ..harness.tools import COREDIG, row
from .measure import medians, seconds

OBJECTS = 2_000_000

# jhsdb takes over a minute for each export.
ROUNDS = 1


def measure(folder, table):
    with JavaProcess(Jvm(17, "G1"), folder, "Crowd", str(OBJECTS)) as process:
        dump = process.dump("kernel")
    assert row(dump, "histogram --type Crowd")["count"] == OBJECTS
    jmap = [jdk(17) / "jhsdb", "jmap", "--exe", dump.executable, "--core", dump.core]
    for name, ours, theirs in (
        ("histogram", "histogram", ["--histo"]),
        (
            "export",
            f"export {folder}/ours.hprof",
            ["--binaryheap", "--dumpfile", folder / "theirs.hprof"],
        ),
    ):
        fast, slow = medians(
            lambda: seconds([COREDIG, dump.core, "-e", ours]),
            lambda: seconds(jmap + theirs),
            rounds=ROUNDS,
        )
        detail = f"{fast:.3f} s; jhsdb {slow:.3f} s"
        table.at_least(f"{name}, beside jhsdb jmap {theirs[0]}", slow / fast, 100, "x", detail)
