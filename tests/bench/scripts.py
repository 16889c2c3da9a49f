"""Lua loops that read a field of every object."""

from ..harness.programs import Process, publish
from ..harness.tools import COREDIG, coredig
from .measure import medians, seconds

OBJECTS = 3_000_000
LOOPS = {
    "dig.objects": "for node in dig.objects(nodes) do",
    "dig.rows and dig.object": "for row in dig.rows(nodes) do local node = dig.object(row.address)",
}
SCRIPT = """
local nodes, parents = "objects --type Node<*>", 0
{loop}
    parents = parents + (node.Left and 1 or 0)
end
print(parents)
"""


def measure(folder, table):
    with Process(publish("Crowd"), folder, str(OBJECTS)) as process:
        dump = process.dump("snapshot")
    script = folder / "loop.lua"
    for name, loop in LOOPS.items():
        script.write_text(SCRIPT.format(loop=loop))
        assert int(coredig(dump, "-x", script).out) == OBJECTS // 2
        (taken,) = medians(lambda: seconds([COREDIG, dump.core, "-x", script]), rounds=3)
        rate = OBJECTS / taken / 1e6
        table.at_least(f"Lua, a field each, by {name}", rate, 1, " million/s", f"{taken:.2f} s")
