"""A heap that is traced from its roots, beside one that is walked."""

from ..harness.java import JavaProcess, Jvm
from ..harness.tools import COREDIG, row
from .measure import medians, seconds

OBJECTS = 10_000_000


def measure(folder, table):
    dumps = []
    for collector in ("Z", "G1"):
        (folder / collector).mkdir()
        jvm = Jvm(25, collector, ("-Xmx1g", "-XX:-UseCompressedOops"))
        with JavaProcess(jvm, folder / collector, "Crowd", str(OBJECTS)) as process:
            dumps.append(process.dump("snapshot"))
        assert row(dumps[-1], "histogram --type Crowd")["count"] == OBJECTS
    traced, walked = medians(
        lambda: seconds([COREDIG, dumps[0].core, "-e", "leaks"]),
        lambda: seconds([COREDIG, dumps[1].core, "-e", "leaks"]),
    )
    detail = f"{traced:.3f} s; G1 {walked:.3f} s"
    table.at_most("leaks under ZGC, beside G1", traced / walked, 2, "x", detail)
