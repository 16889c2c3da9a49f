"""A JVM's heap of a thousand million objects, whose graph does not fit in this much memory."""

from ..harness.java import JavaProcess, Jvm
from ..harness.tools import COREDIG, by
from .heaps import PATIENCE
from .measure import observe

OBJECTS = 1_000_000_000
OBJECT_SIZE = 16
# The tree fits in eden, so nothing is collected.
OPTIONS = (
    "-XX:+UseCompactObjectHeaders",
    "-Xms17g",
    "-Xmx17g",
    "-Xmn16500m",
    "-XX:SurvivorRatio=100",
)


def measure(folder, table):
    with JavaProcess(Jvm(25, "Serial"), folder, "Tree", str(OBJECTS), options=OPTIONS) as process:
        dump = process.dump("snapshot", timeout=PATIENCE)
    counted = observe([COREDIG, dump.core, "--json", "-e", "histogram"], 0.02)
    assert by("type", counted.rows())["Tree"]["count"] == OBJECTS
    run = observe([COREDIG, dump.core, "--json", "-e", "leaks | head 1"], 0.1)
    leak = run.rows()[0]
    assert (leak["holder"], leak["count"]) == ("Tree.root", OBJECTS)
    assert leak["retained"] == OBJECTS * OBJECT_SIZE
    for name, each in (("histogram", counted), ("leaks", run)):
        detail = f"{each.memory / OBJECTS:.1f} B an object, in memory and files"
        table.add(f"{name}, {OBJECTS:,} objects", each.seconds, "completes", True, " s", detail)
