"""Free blocks and pins, against SOS, the JDK's log and the programs' sources."""

import re

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.tools import by, column, failure, row, rows
from .test_leaks import dump_of
from .test_loaders import contexts, sos  # noqa: F401


def test_holes_are_the_free_objects_of_sos(contexts):  # noqa: F811
    theirs = []
    listed = re.findall(
        r"^ +(\w+) +\w+ +([\d,]+) Free$", sos(contexts, "dumpheap -type Free"), re.M
    )
    for address, size in sorted((int(a, 16), int(s.replace(",", ""))) for a, s in listed):
        if theirs and sum(theirs[-1]) == address:
            address, size = theirs[-1][0], theirs.pop()[1] + size
        theirs.append((address, size))
    found = rows(contexts, "holes")
    assert theirs and sorted((int(each["address"], 16), each["size"]) for each in found) == theirs
    assert column("size", found) == sorted(column("size", found), reverse=True)
    assert rows(contexts, "dumpheap -type Free") == found
    free = sum(size for _, size in theirs)
    assert sum(column("size", rows(contexts, "dumpheap -stat -type Free"))) == free
    assert sum(column("free", rows(contexts, "regions"))) == free


def test_pins_by_handles_and_by_a_local(contexts):  # noqa: F811
    report = contexts.report
    large = rows(contexts, f"holes --min-size 0n{report['hole_size']}")
    pinned = column("next_type", [each for each in large if each["pinned"]])
    assert pinned.count("System.Int16[]") == 1
    # A wedge that begins a new allocation buffer may have no hole before it.
    assert report["wedges"] / 2 < pinned.count("Contexts.Wedge") <= report["wedges"]
    handles = sos(contexts, "gchandles -type Pinned")
    objects = set(re.findall(r"^\w+ +Pinned +(\w+)", handles, re.M))
    # A local may also pin null, or a buffer on the stack.
    objects.update(re.findall(r"-> (\w+) .*\(pinned\)", sos(contexts, "clrstack -all -gc")))
    for region in rows(contexts, "regions"):
        inside = range(int(region["address"], 16), int(region["end"], 16))
        assert region["pins"] == sum(int(each, 16) in inside for each in objects)
    assert set(column("pins", rows(contexts, "regions --bounds"))) == {None}


def test_dead_large_objects_leave_holes_that_nothing_pins(tmp_path):
    # Of 200 arrays of 100,000 bytes, the program keeps every tenth.
    dump = dump_of(tmp_path, "holes")
    found = rows(dump, "holes --generation loh --min-size 0n100000")
    assert sum(column("size", found)) == pytest.approx(180 * 100_000, rel=0.01)
    assert {(each["next_type"], each["pinned"]) for each in found} == {("System.Byte[]", False)}


@pytest.mark.slow
@pytest.mark.parametrize("version", [17, 25])
def test_humongous_regions_are_still_old(version, tmp_path):
    log = tmp_path / "heap.log"
    with JavaProcess(Jvm(version, "G1"), tmp_path, options=[f"-Xlog:gc+heap:{log}"]) as process:
        dump = process.dump("snapshot")
    count = int(re.findall(r"Humongous regions: \d+->(\d+)", log.read_text())[-1])
    humongous = row(dump, 'regions | where kind == "humongous"')
    assert (humongous["committed"], humongous["generation"]) == (count << 20, "old")
    large = by("type", rows(dump, "objects --generation old --min-size 0n1000000"))["App$Order[]"]
    assert large["address"] == humongous["address"] and humongous["pins"] is None
    if version == 17:
        assert humongous["free"] is None and "ordinary objects" in failure(dump, "-e", "holes")
    else:
        assert humongous["free"] == humongous["size"] - large["size"]
